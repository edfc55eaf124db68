"""The totals of a check, in words."""

from sitemapsmith.model.rules import Severity
from sitemapsmith.rules.findings import Report
from sitemapsmith.text.display import plural


def totals(report: Report) -> list[str]:
    if not report.complete and not report.urls:
        return ["Incomplete: the sitemap could not be read."]
    pages = "" if report.pages is None else f" and {plural(report.pages, 'page')}"
    lines = [
        *report.remarks,
        f"Checked {plural(report.urls, 'URL')} in {plural(len(report.files), 'file')}{pages}: "
        f"{plural(report.count(Severity.ERROR), 'error')}, "
        f"{plural(report.count(Severity.WARNING), 'warning')}, "
        f"{report.count(Severity.ADVICE):,} advice.",
    ]
    return lines if report.complete else [*lines, "Incomplete: some of it could not be read."]
