"""A check's report for a terminal."""

from collections.abc import Iterator

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.reports.brief import Brief
from sitemapsmith.text.display import place, shorten

_EXAMPLES = 3


def as_text(brief: Brief) -> Iterator[str]:
    words, problems = brief.words, brief.report.problems
    if problems:
        yield "\n".join(filter(None, [" ".join(brief.headline()), brief.first_step()])) + "\n\n"
    for problem in problems:
        rule = problem.rule
        lines = [" ".join([brief.extent(problem), *(brief.pattern(problem) or ())])]
        lines += examples(brief, problem.own, _EXAMPLES)
        lines += (words("Leads to: {what}", what=named(brief, group)) for group in problem.effects)
        lines.append(
            words("Fix: {remedy}", remedy=f"{words(rule.remedy)} {words(rule.tip)}".strip())
        )
        yield f"{words(problem.severity)}: {named(brief, problem.own)}\n"
        yield "".join(f"  {line}\n" for line in lines) + "\n"
    yield from (f"{line}\n" for line in brief.totals())


def named(brief: Brief, group: FindingGroup) -> str:
    return f"{brief.words(group.rule.title)} - {group.rule.name} ({len(group):,})"


def examples(brief: Brief, group: FindingGroup, count: int) -> Iterator[str]:
    for rows in brief.rows(group, count):
        for file, line, url, message in rows["file", "line", "readable_url", "message"].rows():
            about = f"{shorten(url)}  " if url else ""
            yield f"{place(file, line)}  {about}{shorten(message, 240)}"
