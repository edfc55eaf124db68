"""How each page fared in a check, and the sums behind a report's pictures.

`page_outcomes` gives a row for each page, and `tally` sums the rows that look alike. The bars, the
translation coverage and the grid of return links are all worked out from that small tally.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.bulk.spool import conformed
from sitemapsmith.bulk.storage import detached
from sitemapsmith.clean.languages import X_DEFAULT, link_order
from sitemapsmith.model.rules import Severity
from sitemapsmith.policy.returns import BAD_TARGET, NO_RETURN, NOT_STATED, NOT_VERIFIED
from sitemapsmith.rules.findings import Report

MAX_LANGUAGES = 80
_DRAWN = ("outcome", "section", "language", "languages")
UNCHECKED_RULES = (NOT_VERIFIED.name, BAD_TARGET.name)  # no return link is looked for after these


class PageOutcome(StrEnum):
    ERRORS = "Has errors"
    WARNINGS = "Has warnings"
    KNOWN = "Has only known faults"
    FINE = "No errors or warnings"
    NOT_FOR_SEARCH = "Not listed, and not for search"


class Bar(NamedTuple):
    name: str | None
    counts: dict[PageOutcome, int]

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def with_errors(self) -> int:
        return self.counts.get(PageOutcome.ERRORS, 0)


class TranslationCoverage(NamedTuple):
    language: str
    pages: int
    untranslated: int  # those that name no version in another language
    of_largest: int  # how many pages of the largest language it has a version of


class GridCell(NamedTuple):
    """A cell counts the links from pages of one language to pages of another."""

    missing: int  # those that have no return link
    unchecked: int  # those that have a finding which says why not
    is_checked: bool
    has_links: bool


def page_outcomes(report: Report) -> Pile:
    """Return the inventory with each page's `outcome` and its count of findings by severity."""
    assert report.inventory is not None
    pages = _with_pages_of(report.groups, report.inventory.indexed("page"))

    def counts(groups: Iterable[FindingGroup]) -> pl.Series:
        return pages.count_matches((group.rows for group in groups), on="page")

    for severity in Severity:
        own = counts(group for group in report.groups if group.severity == severity)
        pages = pages.with_columns(**{severity.value: own})
    known = counts(g for g in report.known_groups or () if g.severity != Severity.ADVICE)
    outcome = pl.coalesce(
        pl.when(test).then(pl.lit(outcome.value))
        for outcome, test in {
            PageOutcome.ERRORS: pl.col(Severity.ERROR) > 0,
            PageOutcome.WARNINGS: pl.col(Severity.WARNING) > 0,
            PageOutcome.KNOWN: pl.col("known") > 0,
            PageOutcome.NOT_FOR_SEARCH: ~pl.col("is_listed") & pl.col("is_unfit"),
            PageOutcome.FINE: pl.lit(True),
        }.items()
    )
    return pages.with_columns(known=known).with_columns(outcome=outcome)


def _with_pages_of(groups: Sequence[FindingGroup], inventory: Pile) -> Pile:
    """Add the pages that only findings name."""
    if not groups:
        return inventory
    findings = Pile.end_to_end([group.rows for group in groups])
    others = findings.anti_join(inventory, on="page").where(pl.col("page").is_not_null())
    schema = next(inventory.frames()).schema
    frames = (rows.with_columns(is_listed=False) for rows in others.distinct("page").frames("page"))
    unlisted = Pile.of(conformed(rows, schema) for rows in frames)
    return Pile.end_to_end([inventory, unlisted.indexed("page")])


def tally(pages: Pile) -> pl.DataFrame:
    """Return the `count` of each set of pages that are alike in all that is drawn."""
    is_indexable = ~pl.col("is_unfit").fill_null(False)

    def counted(rows: pl.DataFrame) -> pl.DataFrame:
        return detached(rows.group_by(*_DRAWN, is_indexable=is_indexable).len("count"))

    return pl.concat(pages.map(counted, *_DRAWN, "is_unfit"))


def _counts(pages: pl.DataFrame, *columns: str) -> pl.DataFrame:
    return pages.group_by(columns).agg(pl.sum("count"))


def whole_bar(pages: pl.DataFrame, name: str | None = None) -> Bar:
    counts = dict(_counts(pages, "outcome").rows())
    return Bar(name, {outcome: counts[outcome] for outcome in PageOutcome if outcome in counts})


def bars(pages: pl.DataFrame, column: str, most: int) -> list[Bar]:
    """Return a bar for each of the column's commonest values, and a nameless one for the rest."""
    sizes = _counts(pages, column).drop_nulls().sort("count", column, descending=[True, False])
    names = sizes[column].head(most)
    found = [whole_bar(pages.filter(pl.col(column) == name), name) for name in names]
    rest = pages.filter(~pl.col(column).is_in(names.implode()).fill_null(False))
    if found and rest.height:
        found.append(whole_bar(rest))
    return found


def coverage(pages: pl.DataFrame) -> list[TranslationCoverage]:
    """Only pages that can be indexed count, since no other can be anyone's translation."""
    fit = pages.filter("is_indexable", pl.col("language").is_not_null())
    totals, untranslated, links = Counter[str](), Counter[str](), _links(fit)
    for language, codes, count in _link_sets(fit):
        totals[language] += count
        if codes <= {language, X_DEFAULT}:
            untranslated[language] += count
    ordered = sorted(totals, key=lambda code: (-totals[code], code))[:MAX_LANGUAGES]
    # Counting from both ends leaves out a version that is named but cannot be indexed.
    shared = {code: min(links[code, ordered[0]], links[ordered[0], code]) for code in ordered}
    return [
        TranslationCoverage(code, totals[code], untranslated[code], shared[code])
        for code in ordered
    ]


def return_grid(report: Report, pages: pl.DataFrame) -> dict[str, dict[str, GridCell]]:
    """Return the cells by the language that a link is from, and then by the one that it is to."""
    missing, unchecked = _pairs(report, NO_RETURN.name), _pairs(report, *UNCHECKED_RULES)
    links, from_fit = _links(pages), _links(pages.filter("is_indexable"))
    known = _pairs(report, *UNCHECKED_RULES, known=True)
    pairs = {*links, *missing, *unchecked}
    sources, targets = (sorted({pair[end] for pair in pairs}, key=link_order) for end in (0, 1))

    def cell(pair: tuple[str, str]) -> GridCell:
        is_ruled_out = {NO_RETURN.name, *UNCHECKED_RULES}.intersection(report.ignored)
        is_checked = not is_ruled_out and from_fit[pair] > unchecked[pair] + known[pair]
        return GridCell(
            missing=missing[pair],
            unchecked=unchecked[pair],
            is_checked=is_checked or pair in missing,
            has_links=pair in pairs,
        )

    return {source: {code: cell((source, code)) for code in targets} for source in sources}


def _link_sets(pages: pl.DataFrame) -> Iterator[tuple[str, set[str], int]]:
    for language, codes, count in _counts(pages, "language", "languages").iter_rows():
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
            for codes, count in _language_counts(group):
                source, target = codes.split(" ")
                pairs[source, target] += count
    return pairs


def _language_counts(group: FindingGroup) -> Iterator[tuple[str, int]]:
    for rows in group.rows.frames("languages"):
        yield from rows["languages"].drop_nulls().value_counts().iter_rows()
