"""Writing a check's report as CSV and as a workbook."""

from collections.abc import Iterator

import polars as pl

from sitemapsmith.bulk.pile import Pile
from sitemapsmith.model.rules import Severity
from sitemapsmith.reports.brief import Brief
from sitemapsmith.reports.cells import legible_texts, legible_urls, mapped
from sitemapsmith.reports.outcomes import page_outcomes
from sitemapsmith.reports.tables import Column, Sheet, csv_text, workbook

CSV_COLUMNS = "severity rule title url readable_url message page file line cause fix".split()
_URL_WIDTH = 70


def as_csv(brief: Brief) -> Iterator[str]:
    return csv_text(CSV_COLUMNS, _findings(brief))


def as_xlsx(brief: Brief) -> Iterator[bytes]:
    pages = page_outcomes(brief.report)
    yield workbook([_summary(brief, len(pages)), _finding_sheet(brief), _page_sheet(brief, pages)])


def _findings(brief: Brief) -> Iterator[pl.DataFrame]:
    """Yield the findings by problem. What follows from a problem comes next, and has its fix."""
    words = brief.words
    for problem in brief.report.problems:
        for group in problem.groups:
            title, fix = pl.lit(words(group.rule.title)), pl.lit(words(problem.rule.remedy))
            yield from (rows.with_columns(title=title, fix=fix) for rows in brief.rows(group))


def _summary(brief: Brief, total: int) -> Sheet:
    words = brief.words
    columns = {
        "order": Column(words("Order"), 9),
        "severity": Column(words("Severity")),
        "title": Column(words("Problem"), 44, wraps=True),
        "rule": Column(words("Rule"), 26),
        "pages": Column(words("Pages"), 11),
        "affected": Column(words("Pages affected"), 17),
        "findings": Column(words("Findings")),
        "effects": Column(words("Leads to"), 28, wraps=True),
        "pattern": Column(words("Pattern"), 24, wraps=True),
        "fix": Column(words("How to fix it"), 60, wraps=True),
    }
    rows = [
        (
            number,
            words(problem.severity),
            words(problem.rule.title),
            problem.rule.name,
            problem.own.pages,
            problem.pages,
            len(problem.own),
            ", ".join(f"{group.rule.name} ({len(group):,})" for group in problem.effects),
            " ".join(brief.pattern(problem) or ()),
            words(problem.rule.remedy),
        )
        for number, problem in enumerate(brief.report.problems, 1)
    ]
    lead = [f"{brief.site}: {brief.verdict}", brief.heading, " ".join(brief.headline(total))]
    lead += filter(None, [brief.first_step(), *brief.totals()])
    return Sheet(words("Summary"), columns, [pl.DataFrame(rows, list(columns), orient="row")], lead)


def _finding_sheet(brief: Brief) -> Sheet:
    words = brief.words
    columns = {
        "severity": Column(words("Severity")),
        "title": Column(words("Problem"), 44),
        "rule": Column(words("Rule"), 24),
        "readable_url": Column(words("Address"), _URL_WIDTH),
        "message": Column(words("Details"), 70),
        "readable_page": Column(words("Found on"), _URL_WIDTH),
        "cause": Column(words("Cause"), 22),
        "file": Column(words("File"), 28),
        "line": Column(words("Line"), 9),
        "url": Column(words("Exact address"), _URL_WIDTH),
    }
    frames = (rows.with_columns(mapped(rows["severity"], words)) for rows in _findings(brief))
    return Sheet(words("Findings"), columns, frames)


def _page_sheet(brief: Brief, pages: Pile) -> Sheet:
    words = brief.words
    columns = {
        "address": Column(words("Address"), _URL_WIDTH),
        "outcome": Column(words("Outcome"), 24),
        "listed": Column(words("In the sitemap"), 17),
        "status": Column(words("HTTP status"), 15),
        "verdict": Column(words("State"), 34),
        "canonical": Column(words("Canonical address"), _URL_WIDTH),
        "language": Column(words("Language")),
        "languages": Column(words("Language links"), 24),
        "section": Column(words("Section"), 16),
        Severity.ERROR.value: Column(words("Errors"), 10),
        Severity.WARNING.value: Column(words("Warnings")),
        Severity.ADVICE.value: Column(words("Advice"), 10),
    }
    frames = (_for_people(brief, rows) for rows in pages.sorted_frames("page"))
    return Sheet(words("Pages"), columns, frames)


def _for_people(brief: Brief, pages: pl.DataFrame) -> pl.DataFrame:
    words = brief.words
    return pages.with_columns(
        address=legible_urls(pages["page"]),
        outcome=mapped(pages["outcome"], words),
        listed=pl.when("is_listed").then(pl.lit(words("yes"))).otherwise(pl.lit(words("no"))),
        verdict=legible_texts(brief.verdicts(pages)).fill_null(words("not checked")),
        canonical=legible_urls(pages["canonical"]),
        section=legible_urls(pages["section"]),
    )
