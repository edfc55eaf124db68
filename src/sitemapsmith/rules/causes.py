"""Which findings follow from which, and the order in which to mend them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.findings import FindingGroup, count_pages
from sitemapsmith.bulk.hashes import hashed
from sitemapsmith.bulk.lookup import Lookup
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.model.rules import Rule, Severity

_PAGE, _TARGET = "page", "target"
_ANYWHERE, _IN_ENTRY = pl.lit(True), pl.col(_TARGET).is_null()
_IN_LINKS = ~_IN_ENTRY
_OF_A_CAUSE = ("page_hash", "url", "cause", "cause_url", "under", "is_known")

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
    """One thing to mend: some findings of one rule, and the `effects` that go with them."""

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
    """Fills in `cause` and `cause_url`. Adds `under`, the number of the cause's group, unless that
    finding `is_known`, and so is not shown.
    """
    groups = [group.with_columns(under=pl.lit(None, pl.UInt32)) for group in groups]
    for row in _CONSEQUENCES:
        effects = [n for n, group in enumerate(groups) if group.rule.name in row.rules.split()]
        if effects and any(group.rule.name in row.causes.split() for group in groups):
            causes = Lookup(Pile.of(_causes(groups, row)))
            key = pl.when(pl.col("cause").is_null()).then(hashed(pl.col(row.at)))
            for number in effects:
                rows = groups[number].rows
                keys = (part.select(key).to_series() for part in rows.frames("cause", row.at))
                groups[number] = replace(groups[number], rows=rows.filled(causes.frames(keys)))
    return groups


def _causes(groups: Sequence[FindingGroup], row: _Consequence) -> Iterator[pl.DataFrame]:
    is_first, is_new = pl.col("cause").is_null(), ~pl.col("is_known")
    for name in row.causes.split():
        for number, group in enumerate(groups):
            if group.rule.name == name:
                own_number = pl.when(is_first & is_new).then(pl.lit(number, pl.UInt32))
                for part in group.rows.where(row.among).frames(*_OF_A_CAUSE):
                    yield part.select(
                        key="page_hash",
                        cause=pl.coalesce("cause", pl.lit(name)),
                        cause_url=pl.coalesce("cause_url", "url"),
                        under=pl.coalesce("under", own_number),
                    )


def problems_of(groups: Sequence[FindingGroup]) -> list[Problem]:
    """For the groups that `with_causes` gave, in the same order. The most pressing comes first."""
    effects: list[list[FindingGroup]] = [[] for _ in groups]
    for group in groups:
        for number in group.rows.values(pl.col("under").drop_nulls().unique()).unique():
            effects[number].append(group.where(pl.col("under") == number))
    owns = (group.where(pl.col("under").is_null()) for group in groups)
    problems = [Problem(own, follow) for own, follow in zip(owns, effects, strict=True) if own]
    return sorted(problems, key=_urgency)


def _urgency(problem: Problem) -> tuple[int, bool, int, str]:
    # An error with no page is one of a whole file, which can cost every page in it.
    is_of_file = not problem.pages and problem.severity == Severity.ERROR
    return list(Severity).index(problem.severity), not is_of_file, -problem.pages, problem.rule.name
