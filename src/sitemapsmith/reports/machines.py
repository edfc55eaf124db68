"""Writing a check's report for programs: JSON, JUnit XML and GitHub's annotations."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import chain, zip_longest

import orjson
import polars as pl

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.model.issues import Finding
from sitemapsmith.model.rules import Severity
from sitemapsmith.reports.brief import Brief
from sitemapsmith.rules.causes import Problem
from sitemapsmith.text.display import escape_xml, plural, printable, shorten

_EXAMPLES = 50
_LONGEST_LINE = 1000  # GitHub cuts an annotation at 4,096 characters, and the fix comes last
_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.ADVICE: "notice"}


def as_json(brief: Brief) -> Iterator[str | bytes]:
    report = brief.report
    yield '{"findings": '
    yield from _json_list(report.groups)
    if report.known_groups is not None:
        yield ', "known": '
        yield from _json_list(report.known_groups)
        yield ', "unchecked": ['
        yield from _json_items(report.unchecked) if report.unchecked else ()
        yield "]"
    yield f', "summary": {orjson.dumps(report.summary()).decode()}}}\n'


def _json_list(groups: Sequence[FindingGroup]) -> Iterator[str | bytes]:
    yield "["
    separator = "\n"
    for rows in chain.from_iterable(group.slices() for group in groups):
        yield separator
        yield _json_objects(rows[Finding.__slots__], b",\n")
        separator = ",\n"
    yield "\n]"


def _json_items(rows: Pile) -> Iterator[bytes]:
    for number, frame in enumerate(rows.frames()):
        if number:
            yield b","
        yield _json_objects(frame, b",")


def _json_objects(rows: pl.DataFrame, separator: bytes) -> bytes:
    rows.write_ndjson(lines := BytesIO())
    return lines.getvalue().replace(b"\n", separator, rows.height - 1)[:-1]


def as_junit(brief: Brief) -> Iterator[str]:
    """Yield a test case for each problem, and one for having read everything."""
    report, words = brief.report, brief.words
    failures = sum(report.fails(problem.severity) for problem in report.problems)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n'
    yield (
        f'<testsuite name="{escape_xml(report.target)}" tests="{len(report.problems) + 1}" '
        f'failures="{failures}" errors="{int(not report.complete)}">\n'
    )
    error = "" if report.complete else f'<error message="{escape_xml(" ".join(brief.totals()))}"/>'
    yield f'<testcase classname="sitemapsmith" name="read whole">{error}</testcase>\n'
    for problem in report.problems:
        lines = [brief.named(problem.own), *brief.examples(problem.own, _EXAMPLES)]
        lines += _effects(brief, problem)
        lines.append(words("Fix: {remedy}", remedy=words(problem.rule.remedy)))
        tag, attributes = "system-out", ""
        if report.fails(problem.severity):
            tag, attributes = "failure", f' message="{plural(len(problem.own), "finding")}"'
        text = "\n".join(map(escape_xml, lines))
        yield (
            f'<testcase classname="sitemapsmith.{problem.own.severity}" name="{problem.rule.name}">'
            f"<{tag}{attributes}>{text}</{tag}></testcase>\n"
        )
    yield "</testsuite>\n</testsuites>\n"


def as_github(brief: Brief) -> Iterator[str]:
    """GitHub shows ten of each level, so every rule gets one before any gets a second."""
    words, problems = brief.words, brief.report.problems
    causes = [
        _annotations(brief, p.own, p.severity, _EXAMPLES, [brief.extent(p), *_effects(brief, p)])
        for p in problems
    ]
    yield from (next(annotations) for annotations in causes)
    said = {problem.rule.name for problem in problems}
    for problem in problems:
        for group in (group for group in problem.effects if group.rule.name not in said):
            said.add(group.rule.name)
            why = words("It follows from {rule}.", rule=problem.rule.name)
            yield next(_annotations(brief, group, group.severity, 1, [why]))
    yield from filter(None, chain.from_iterable(zip_longest(*causes)))
    yield from (f"{line}\n" for line in brief.totals())


def _effects(brief: Brief, problem: Problem) -> list[str]:
    return [brief.words("Leads to: {what}", what=brief.named(group)) for group in problem.effects]


def _annotations(
    brief: Brief, group: FindingGroup, severity: Severity, count: int, about: list[str]
) -> Iterator[str]:
    """Yield an annotation for each finding. The first also says what is known `about` them all."""
    words, start = brief.words, f"::{_GITHUB_LEVELS[severity]} title={group.rule.name}"
    fix = words("Fix: {remedy}", remedy=words(group.rule.remedy))
    lead = [f"{words(group.rule.title)}.", *about]
    for rows in brief.rows(group, count):
        for file, line, url, message in rows["file", "line", "readable_url", "message"].rows():
            name = _command_text(file).replace(":", "%3A").replace(",", "%2C")
            lines = [*lead, shorten(f"{url or ''} {message}.".lstrip(), _LONGEST_LINE), fix]
            text, lead = "%0A".join(map(_command_text, lines)), []
            yield f"{start},file={name}{f',line={line}' if line else ''}::{text}\n"
    if len(group) > count:
        more = words("{count} more; --format json lists all.", count=len(group) - count)
        yield f"{start}::{more}\n"


def _command_text(text: str) -> str:
    return printable(text).replace("%", "%25")
