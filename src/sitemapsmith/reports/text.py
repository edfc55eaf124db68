"""Writing a check's report for a terminal, and as a comment on a pull request."""

from collections.abc import Iterator

from sitemapsmith.reports.brief import Brief
from sitemapsmith.reports.markdown import code, fitting, prose
from sitemapsmith.rules.causes import Problem

_EXAMPLES = 3


def as_text(brief: Brief) -> Iterator[str]:
    words, problems = brief.words, brief.report.problems
    if problems:
        yield "\n".join(filter(None, [" ".join(brief.headline()), brief.first_step()])) + "\n\n"
    for problem in problems:
        rule = problem.rule
        lines = [" ".join([brief.extent(problem), *(brief.pattern(problem) or ())])]
        lines += brief.examples(problem.own, _EXAMPLES)
        lines += (words("Leads to: {what}", what=brief.named(group)) for group in problem.effects)
        lines.append(
            words("Fix: {remedy}", remedy=f"{words(rule.remedy)} {words(rule.tip)}".strip())
        )
        yield f"{words(problem.severity)}: {brief.named(problem.own)}\n"
        yield "".join(f"  {line}\n" for line in lines) + "\n"
    yield from (f"{line}\n" for line in brief.totals())


def as_markdown(brief: Brief) -> Iterator[str]:
    yield fitting(lambda count: _paragraphs(brief, count))


def _paragraphs(brief: Brief, count: int) -> Iterator[str]:
    yield f"### {brief.heading}: {code(brief.site)} - {brief.verdict}"
    yield prose(" ".join(filter(None, [*brief.headline(), brief.first_step()])))
    for problem in brief.report.problems:
        yield from _problem(brief, problem, count)
    yield prose(" ".join(brief.totals()))


def _problem(brief: Brief, problem: Problem, count: int) -> Iterator[str]:
    words, rule, found = brief.words, problem.rule, len(problem.own)
    yield f"#### {words(problem.severity)}: {prose(words(rule.title))} - `{rule.name}` ({found:,})"
    said = [brief.extent(problem)]
    if pattern := brief.pattern(problem):
        said += [pattern[0], code(pattern[1])]
    yield " ".join(said)
    for group in problem.effects:
        what = f"{prose(words(group.rule.title))} - `{group.rule.name}` ({len(group):,})"
        yield words("Leads to: {what}", what=what)
    yield prose(words("Fix: {remedy}", remedy=words(rule.remedy)))
    if count:
        summary = words("{count} of {total:finding}", count=min(count, found), total=found)
        yield f"<details><summary>{summary}</summary>"
        yield "\n".join(f"- {code(line)}" for line in brief.examples(problem.own, count))
        yield "</details>"
