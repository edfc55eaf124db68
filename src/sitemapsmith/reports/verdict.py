"""The totals of a check, in figures and in words."""

from typing import Any

from sitemapsmith.model.issues import Severity
from sitemapsmith.rules.findings import Report
from sitemapsmith.text.display import plural


def summary(report: Report) -> dict[str, Any]:
    rules: dict[str, int] = {}
    for group in report.groups:
        rules[group.rule.name] = rules.get(group.rule.name, 0) + len(group)
    return {
        "target": report.target,
        "site": report.site,
        "ok": report.ok,
        "complete": report.complete,
        "files": len(report.files),
        "urls": report.urls,
        "pages": report.pages,
        "errors": report.count(Severity.ERROR),
        "warnings": report.count(Severity.WARNING),
        "advice": report.count(Severity.ADVICE),
        "rules": rules,
        "remarks": report.remarks,
    }


def verdict(report: Report) -> list[str]:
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
