"""Working out which findings follow from which, and the order in which to mend them.

`_CONSEQUENCES` lists the rules whose findings can follow from those of others. `with_causes` joins
each such finding to the first cause on the same page, and `problems_of` then files it under the
group of that cause. A *problem* is what is left of a group, with all that was filed under it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.findings import FindingGroup, count_pages
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.model.rules import Rule, Severity

_PAGE, _TARGET = "page", "target"
_ANYWHERE, _IN_ENTRY = pl.lit(True), pl.col(_TARGET).is_null()
_IN_LINKS = ~_IN_ENTRY
_CAUSE_COLUMNS = ("cause", "cause_url", "under")

_NO_PAGES_ADDRESS = "placeholder doubled-slash double-encoded repeated-address non-page-listed"
_SECOND_SPELLINGS = (
    "session-id tracking-parameter dropped-parameter fragment host-mismatch relative-url "
    "repeated-address double-escaped trailing-slash url-spelling unescaped-url"
)
_MOVED = "page-redirects page-not-canonical"
_UNFIT = f"page-broken soft-404 page-noindex page-blocked page-is-form {_MOVED}"
_VOID_LINKS = "localhost invalid-url credentials url-too-long"


class _Consequence(NamedTuple):
    """A finding of `rules` follows from one of `causes` on its own page, or on its target."""

    rules: str
    at: str
    causes: str
    among: pl.Expr = _ANYWHERE


# A rule gets its own causes before it serves as one, so each finding is given the first cause.
_CONSEQUENCES = (
    _Consequence(f"page-broken soft-404 {_MOVED}", _PAGE, _NO_PAGES_ADDRESS, _IN_ENTRY),
    _Consequence("duplicate-url", _PAGE, _SECOND_SPELLINGS, _IN_ENTRY),
    _Consequence("page-orphan", _PAGE, f"{_NO_PAGES_ADDRESS} duplicate-page", _IN_ENTRY),
    _Consequence("page-not-listed", _TARGET, _MOVED),
    _Consequence("link-broken", _TARGET, "page-broken soft-404 page-redirects"),
    _Consequence("hreflang-bad-target", _TARGET, _UNFIT),
    _Consequence("hreflang-not-verified", _TARGET, "host-mismatch localhost", _IN_ENTRY),
    _Consequence("hreflang-no-self", _PAGE, "hreflang-bad-code hreflang-outside-head"),
    _Consequence("hreflang-no-self", _PAGE, _VOID_LINKS, _IN_LINKS),
    _Consequence("hreflang-no-return", _TARGET, "hreflang-outside-head page-not-listed"),
    _Consequence("hreflang-no-return", _TARGET, _VOID_LINKS, _IN_LINKS),
    _Consequence("hreflang-carriers-disagree", _PAGE, "hreflang-bad-code hreflang-outside-head"),
    _Consequence("hreflang-html-lang", _PAGE, "hreflang-bad-code hreflang-unsupported-code"),
)
RULES_NAMED = {name for row in _CONSEQUENCES for name in f"{row.rules} {row.causes}".split()}


@dataclass(frozen=True, eq=False)
class Problem:
    """A problem is one thing to mend: some findings of one rule, and their `effects`."""

    own: FindingGroup
    effects: list[FindingGroup]

    @property
    def rule(self) -> Rule:
        return self.own.rule

    @property
    def groups(self) -> list[FindingGroup]:
        return [self.own, *self.effects]

    @property
    def severity(self) -> Severity:
        return min((group.severity for group in self.groups), key=list(Severity).index)

    @cached_property
    def pages(self) -> int:
        return count_pages(self.groups)


def with_causes(groups: Sequence[FindingGroup]) -> list[FindingGroup]:
    """Fill in `cause` and `cause_url`, and add `under`, the number of the cause's group.

    `under` stays null if the cause is known from a baseline, since it is then not shown.
    """
    groups = [group.with_columns(under=pl.lit(None, pl.UInt32)) for group in groups]
    for row in _CONSEQUENCES:
        effects = [n for n, group in enumerate(groups) if group.rule.name in row.rules.split()]
        if effects and (causes := _causes(groups, row)):
            key = pl.when(pl.col("cause").is_null()).then(row.at)
            for number in effects:
                rows = groups[number].rows.join(causes, _CAUSE_COLUMNS, on=key, other_on="page")
                groups[number] = replace(groups[number], rows=rows)
    return groups


def _causes(groups: Sequence[FindingGroup], row: _Consequence) -> Pile | None:
    """Return the findings that can be the cause, with the values that their effects are to get."""
    is_shown_as_cause = pl.col("cause").is_null() & ~pl.col("is_known")
    piles = [
        group.rows.where(row.among).with_columns(
            cause=pl.coalesce("cause", pl.lit(name)),
            cause_url=pl.coalesce("cause_url", "url"),
            under=pl.coalesce("under", pl.when(is_shown_as_cause).then(pl.lit(number, pl.UInt32))),
        )
        for name in row.causes.split()
        for number, group in enumerate(groups)
        if group.rule.name == name
    ]
    return Pile.end_to_end(piles) if piles else None


def problems_of(groups: Sequence[FindingGroup]) -> list[Problem]:
    """Return the problems, most pressing first. The groups have to keep `with_causes`' order."""
    effects: list[list[FindingGroup]] = [[] for _ in groups]
    for group in groups:
        for number in group.rows.unique(pl.col("under")):
            effects[number].append(group.where(pl.col("under") == number))
    owns = (group.where(pl.col("under").is_null()) for group in groups)
    problems = [Problem(own, follow) for own, follow in zip(owns, effects, strict=True) if own]
    return sorted(problems, key=_urgency)


def _urgency(problem: Problem) -> tuple[int, bool, int, str]:
    # An error with no page is one of a whole file, which can cost every page in it.
    is_of_file = not problem.pages and problem.severity == Severity.ERROR
    return list(Severity).index(problem.severity), not is_of_file, -problem.pages, problem.rule.name
