"""A check's report as text, JSON, JUnit XML or GitHub annotations."""

from collections.abc import Iterator

import orjson

from sitemapsmith.model.issues import Finding
from sitemapsmith.model.rules import Severity
from sitemapsmith.reports.html import as_html
from sitemapsmith.reports.totals import totals
from sitemapsmith.rules.findings import Report
from sitemapsmith.text.display import escape_xml, place, plural, printable, shorten

_EXAMPLES_ON_SCREEN = 3
_EXAMPLES_IN_CI = 50
_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.ADVICE: "notice"}


def _example(finding: Finding) -> str:
    url = f"{shorten(finding.url)}  " if finding.url else ""
    return printable(f"{place(finding.file, finding.line)}  {url}{shorten(finding.message, 200)}")


def _as_text(report: Report) -> Iterator[str]:
    for group in report.groups:
        yield f"{group.severity}: {group.rule.name} ({len(group):,})\n"
        yield from (f"  {_example(finding)}\n" for finding in group.first(_EXAMPLES_ON_SCREEN))
        yield f"  Fix: {group.rule.remedy}\n\n"
    yield from (f"{line}\n" for line in totals(report))


def _as_json(report: Report) -> Iterator[str]:
    yield '{"findings": ['
    separator = "\n"
    for group in report.groups:
        for rows in group.slices():
            yield separator + rows.write_ndjson()[:-1].replace("\n", ",\n")
            separator = ",\n"
    yield f'\n], "summary": {orjson.dumps(report.summary()).decode()}}}\n'


def _as_junit(report: Report) -> Iterator[str]:
    """A test case for each rule that has findings, and one for having read everything."""
    failures = sum(report.fails(group.severity) for group in report.groups)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n'
    yield (
        f'<testsuite name="{escape_xml(report.target)}" tests="{len(report.groups) + 1}" '
        f'failures="{failures}" errors="{int(not report.complete)}">\n'
    )
    error = "" if report.complete else f'<error message="{escape_xml(" ".join(totals(report)))}"/>'
    yield f'<testcase classname="sitemapsmith" name="read whole">{error}</testcase>\n'
    for group in report.groups:
        lines = [*map(_example, group.first(_EXAMPLES_IN_CI)), f"Fix: {group.rule.remedy}"]
        count = plural(len(group), "finding")
        tag = "failure" if report.fails(group.severity) else "system-out"
        attributes = f' message="{count}"' if tag == "failure" else ""
        text = "\n".join([count, *map(escape_xml, lines)])
        yield (
            f'<testcase classname="sitemapsmith.{group.severity}" name="{group.rule.name}">'
            f"<{tag}{attributes}>{text}</{tag}></testcase>\n"
        )
    yield "</testsuite>\n</testsuites>\n"


def _as_github(report: Report) -> Iterator[str]:
    for group in report.groups:
        start = f"::{_GITHUB_LEVELS[group.severity]} title={group.rule.name}"
        for finding in group.first(_EXAMPLES_IN_CI):
            file = _command_text(finding.file).replace(":", "%3A").replace(",", "%2C")
            line = f",line={finding.line}" if finding.line else ""
            text = f"{finding.url or ''} {finding.message}. Fix: {group.rule.remedy}".lstrip()
            yield f"{start},file={file}{line}::{_command_text(text)}\n"
        if len(group) > _EXAMPLES_IN_CI:
            yield f"{start}::{len(group) - _EXAMPLES_IN_CI:,} more; --format json lists all.\n"
    yield from (f"{line}\n" for line in totals(report))


def _command_text(text: str) -> str:
    return printable(text).replace("%", "%25")


REPORT_FORMATS = {"text": _as_text, "json": _as_json, "junit": _as_junit, "github": _as_github}
REPORT_FORMATS["html"] = as_html
