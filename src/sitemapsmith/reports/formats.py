"""Choosing the writer for each form of a check's report."""

from collections.abc import Callable, Iterator

from sitemapsmith.model.options import Language, ReportFormat
from sitemapsmith.reports import machines, spreadsheets, text
from sitemapsmith.reports.brief import Brief
from sitemapsmith.reports.cells import encoded
from sitemapsmith.reports.words import Words
from sitemapsmith.rules.findings import Report

SHOW_PAGES = ("html", "xlsx")
_SENT_ON = ("html", "xlsx", "csv", "markdown")


def _as_html(brief: Brief) -> Iterator[str]:
    from sitemapsmith.reports.html import as_html  # no other form needs Jinja

    return as_html(brief)


_WRITERS: dict[ReportFormat, Callable[[Brief], Iterator[str | bytes]]] = {
    "text": text.as_text,
    "markdown": text.as_markdown,
    "json": machines.as_json,
    "junit": machines.as_junit,
    "github": machines.as_github,
    "csv": spreadsheets.as_csv,
    "xlsx": spreadsheets.as_xlsx,
    "html": _as_html,
}


def check_output(report: Report, form: ReportFormat, language: Language) -> Iterator[bytes]:
    brief = Brief(report, Words(language), is_sent_on=form in _SENT_ON)
    return map(encoded, _WRITERS[form](brief))
