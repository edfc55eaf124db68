"""How each page fared, and the sums that a report draws."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import polars as pl

from sitemapsmith.clean.languages import X_DEFAULT, link_order
from sitemapsmith.model.rules import Severity
from sitemapsmith.policy.returns import BAD_TARGET, NO_RETURN, NOT_STATED, NOT_VERIFIED
from sitemapsmith.rules.findings import Report
from sitemapsmith.rules.inventory import CAN_BE_INDEXED

MAX_LANGUAGES = 80
UNCHECKED_RULES = (NOT_VERIFIED.name, BAD_TARGET.name)  # no return link is looked for after these


class Outcome(StrEnum):
    ERRORS = "Has errors"
    WARNINGS = "Has warnings"
    KNOWN = "Has only known faults"
    FINE = "No errors or warnings"
    NOT_FOR_SEARCH = "Not listed, and not for search"


class Bar(NamedTuple):
    name: str | None
    counts: dict[Outcome, int]

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def with_errors(self) -> int:
        return self.counts.get(Outcome.ERRORS, 0)


class Coverage(NamedTuple):
    language: str
    pages: int
    untranslated: int  # those that name no version in another language
    of_largest: int  # how many pages of the largest language it has a version of


class Cell(NamedTuple):
    """The links from pages of one language to pages of another."""

    missing: int  # those that have no return link
    unchecked: int  # those that have a finding which says why not
    is_checked: bool
    has_links: bool


def page_outcomes(report: Report) -> pl.DataFrame:
    """The inventory, with each page's `outcome`, and its number of findings at each severity."""
    assert report.inventory is not None
    pages = report.inventory
    for severity in Severity:
        own = [group.rows["page"] for group in report.groups if group.severity == severity]
        found = pl.concat([pages["page"].clear(), *own]).drop_nulls()
        counts = found.value_counts(name=severity.value)
        pages = pages.join(counts, "page", "full", coalesce=True)
    pages = pages.with_columns(
        pl.col(list(map(str, Severity))).fill_null(0), pl.col("is_listed").fill_null(False)
    )
    known = (g.rows["page"] for g in report.known_groups or () if g.severity != Severity.ADVICE)
    has_known = pl.col("page").is_in(pl.concat([pages["page"].clear(), *known]).implode())
    outcome = pl.coalesce(
        pl.when(test).then(pl.lit(outcome.value))
        for outcome, test in {
            Outcome.ERRORS: pl.col(Severity.ERROR) > 0,
            Outcome.WARNINGS: pl.col(Severity.WARNING) > 0,
            Outcome.KNOWN: has_known,
            Outcome.NOT_FOR_SEARCH: ~pl.col("is_listed") & (pl.col("verdict") != CAN_BE_INDEXED),
            Outcome.FINE: pl.lit(True),
        }.items()
    )
    return pages.with_columns(outcome=outcome).sort("page")


def whole_bar(pages: pl.DataFrame, name: str | None = None) -> Bar:
    counts = dict(pages["outcome"].value_counts().rows())
    return Bar(name, {outcome: counts[outcome] for outcome in Outcome if outcome in counts})


def bars(pages: pl.DataFrame, column: str, most: int) -> list[Bar]:
    """The largest values of the column. A last bar with no name has all the other pages."""
    sizes = (
        pages[column].drop_nulls().value_counts().sort("count", column, descending=[True, False])
    )
    names = sizes[column].head(most)
    found = [whole_bar(pages.filter(pl.col(column) == name), name) for name in names]
    rest = pages.filter(~pl.col(column).is_in(names.implode()).fill_null(False))
    return found + [whole_bar(rest)] * bool(rest.height and found)


def coverage(pages: pl.DataFrame) -> list[Coverage]:
    """Only pages that can be indexed count, since no other can be anyone's translation."""
    fit = pages.filter(_is_indexable(), pl.col("language").is_not_null())
    totals, untranslated, links = Counter[str](), Counter[str](), _links(fit)
    for language, codes, count in _link_sets(fit):
        totals[language] += count
        untranslated[language] += count * (codes <= {language, X_DEFAULT})
    ordered = sorted(totals, key=lambda code: (-totals[code], code))[:MAX_LANGUAGES]
    # Counting from both ends leaves out a version that is named but cannot be indexed.
    shared = {code: min(links[code, ordered[0]], links[ordered[0], code]) for code in ordered}
    return [Coverage(code, totals[code], untranslated[code], shared[code]) for code in ordered]


def return_grid(report: Report, pages: pl.DataFrame) -> dict[str, dict[str, Cell]]:
    """By the language that a link is from, and then by the one that it is to."""
    missing, unchecked = _pairs(report, NO_RETURN.name), _pairs(report, *UNCHECKED_RULES)
    links, from_fit = _links(pages), _links(pages.filter(_is_indexable()))
    known = _pairs(report, *UNCHECKED_RULES, known=True)
    pairs = {*links, *missing, *unchecked}
    sources, targets = (sorted({pair[end] for pair in pairs}, key=link_order) for end in (0, 1))

    def cell(pair: tuple[str, str]) -> Cell:
        is_ruled_out = {NO_RETURN.name, *UNCHECKED_RULES}.intersection(report.ignored)
        is_checked = not is_ruled_out and from_fit[pair] > unchecked[pair] + known[pair]
        return Cell(missing[pair], unchecked[pair], is_checked or pair in missing, pair in pairs)

    return {source: {code: cell((source, code)) for code in targets} for source in sources}


def _is_indexable() -> pl.Expr:
    return pl.col("verdict").fill_null(CAN_BE_INDEXED) == CAN_BE_INDEXED


def _link_sets(pages: pl.DataFrame) -> Iterator[tuple[str, set[str], int]]:
    for language, codes, count in pages.group_by("language", "languages").len().iter_rows():
        yield language or NOT_STATED, set((codes or "").split()), count


def _links(pages: pl.DataFrame) -> Counter[tuple[str, str]]:
    links = Counter[tuple[str, str]]()
    for language, codes, count in _link_sets(pages):
        # An x-default is mostly a second name for a version, whose link counts under its language.
        links.update({(language, code): count for code in codes - {language, X_DEFAULT}})
    return links


def _pairs(report: Report, *rules: str, known: bool = False) -> Counter[tuple[str, str]]:
    pairs = Counter[tuple[str, str]]()
    for group in (report.known_groups or ()) if known else report.groups:
        if group.rule.name in rules:
            for codes, count in group.rows["languages"].drop_nulls().value_counts().iter_rows():
                source, target = codes.split(" ")
                pairs[source, target] += count
    return pairs
