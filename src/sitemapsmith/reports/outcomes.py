"""How each page fared, and the sums that a report draws."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.findings import PAGE_HASH, FindingGroup
from sitemapsmith.bulk.hashes import are_among, are_first, hash_set, in_runs
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.bulk.spool import conformed
from sitemapsmith.bulk.storage import detached
from sitemapsmith.clean.languages import X_DEFAULT, link_order
from sitemapsmith.model.rules import Severity
from sitemapsmith.policy.returns import BAD_TARGET, NO_RETURN, NOT_STATED, NOT_VERIFIED
from sitemapsmith.rules.findings import Report
from sitemapsmith.rules.inventory import CAN_BE_INDEXED

MAX_LANGUAGES = 80
_DRAWN = ("outcome", "section", "language", "languages")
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


def page_outcomes(report: Report) -> Pile:
    """The inventory, with each page's `outcome`, and its number of findings at each severity."""
    assert report.inventory is not None
    pages = _with_pages_of(report.groups, report.inventory)
    hashes = pages.values(PAGE_HASH)
    # Looking for them in order is several times as fast.
    order = hashes.arg_sort()
    hashes = hashes.gather(order)

    def counts(groups: Iterable[FindingGroup]) -> pl.Series:
        total = pl.zeros(len(hashes), pl.UInt32, eager=True)
        for found in map(pl.Series.sort, in_runs(group.rows["page_hash"] for group in groups)):
            total += found.search_sorted(hashes, "right") - found.search_sorted(hashes, "left")
        return total.clone().scatter(order, total)

    for severity in Severity:
        own = counts(group for group in report.groups if group.severity == severity)
        pages = pages.with_columns(**{severity.value: own})
    known = counts(g for g in report.known_groups or () if g.severity != Severity.ADVICE)
    outcome = pl.coalesce(
        pl.when(test).then(pl.lit(outcome.value))
        for outcome, test in {
            Outcome.ERRORS: pl.col(Severity.ERROR) > 0,
            Outcome.WARNINGS: pl.col(Severity.WARNING) > 0,
            Outcome.KNOWN: pl.col("known") > 0,
            Outcome.NOT_FOR_SEARCH: ~pl.col("is_listed") & (pl.col("verdict") != CAN_BE_INDEXED),
            Outcome.FINE: pl.lit(True),
        }.items()
    )
    return pages.with_columns(known=known).with_columns(outcome=outcome)


def _with_pages_of(groups: Sequence[FindingGroup], inventory: Pile) -> Pile:
    """Adds the pages that only findings name."""
    schema, met = next(inventory.frames()).schema, hash_set([inventory.values(PAGE_HASH)])
    piles, unmet = [inventory], hash_set(group.rows["page_hash"] for group in groups)
    unmet = unmet.filter(~are_among(unmet, met))
    for group in groups if len(unmet) else ():
        if (is_unmet := are_among(hashes := group.rows["page_hash"], unmet)).any():
            rows = group.rows.where(is_unmet & are_first(hashes)).frames("page")
            piles.append(Pile.of(conformed(r.with_columns(is_listed=False), schema) for r in rows))
            unmet = unmet.filter(~are_among(unmet, hash_set([hashes])))
    return Pile.end_to_end(piles)


def tally(pages: Pile) -> pl.DataFrame:
    """The `count` of the pages that are alike in all that is drawn. The functions below take it."""
    is_indexable = pl.col("verdict").fill_null(CAN_BE_INDEXED) == CAN_BE_INDEXED

    def counted(rows: pl.DataFrame) -> pl.DataFrame:
        return detached(rows.group_by(*_DRAWN, is_indexable=is_indexable).len("count"))

    return pl.concat(pages.map(counted, *_DRAWN, "verdict"))


def _counts(pages: pl.DataFrame, *columns: str) -> pl.DataFrame:
    return pages.group_by(columns).agg(pl.sum("count"))


def whole_bar(pages: pl.DataFrame, name: str | None = None) -> Bar:
    counts = dict(_counts(pages, "outcome").rows())
    return Bar(name, {outcome: counts[outcome] for outcome in Outcome if outcome in counts})


def bars(pages: pl.DataFrame, column: str, most: int) -> list[Bar]:
    """The largest values of the column. A last bar with no name has all the other pages."""
    sizes = _counts(pages, column).drop_nulls().sort("count", column, descending=[True, False])
    names = sizes[column].head(most)
    found = [whole_bar(pages.filter(pl.col(column) == name), name) for name in names]
    rest = pages.filter(~pl.col(column).is_in(names.implode()).fill_null(False))
    return found + [whole_bar(rest)] * bool(rest.height and found)


def coverage(pages: pl.DataFrame) -> list[Coverage]:
    """Only pages that can be indexed count, since no other can be anyone's translation."""
    fit = pages.filter("is_indexable", pl.col("language").is_not_null())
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
    links, from_fit = _links(pages), _links(pages.filter("is_indexable"))
    known = _pairs(report, *UNCHECKED_RULES, known=True)
    pairs = {*links, *missing, *unchecked}
    sources, targets = (sorted({pair[end] for pair in pairs}, key=link_order) for end in (0, 1))

    def cell(pair: tuple[str, str]) -> Cell:
        is_ruled_out = {NO_RETURN.name, *UNCHECKED_RULES}.intersection(report.ignored)
        is_checked = not is_ruled_out and from_fit[pair] > unchecked[pair] + known[pair]
        return Cell(missing[pair], unchecked[pair], is_checked or pair in missing, pair in pairs)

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
