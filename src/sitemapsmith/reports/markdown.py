"""A check's report as a comment on a pull request."""

import re
from collections.abc import Callable, Iterator

from sitemapsmith.reports.brief import Brief
from sitemapsmith.reports.text import examples
from sitemapsmith.rules.causes import Problem

_MAX_CHARACTERS = 60_000  # GitHub refuses a comment of over 65,536
_EXAMPLES = (10, 3, 1, 0)


def as_markdown(brief: Brief) -> Iterator[str]:
    yield fitting(lambda count: _paragraphs(brief, count))


def fitting(paragraphs_with: Callable[[int], Iterator[str]]) -> str:
    """The text with as many examples of each kind as a comment has room for."""
    for count in _EXAMPLES:
        text = "\n\n".join(paragraphs_with(count)) + "\n"
        if len(text) <= _MAX_CHARACTERS:
            break
    return text


def code(text: str) -> str:
    """Within it, nothing is markup, a mention or a link."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def prose(text: str) -> str:
    """For our own sentences, which speak of tags and may name an address."""
    parts = re.split(r"(https?://\S*[^\s.,])", text)
    parts[::2] = (re.sub(r"[\\`*_<>\[\]&#@|]", r"\\\g<0>", part) for part in parts[::2])
    parts[1::2] = map(code, parts[1::2])
    return "".join(parts)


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
        yield "\n".join(f"- {code(line)}" for line in examples(brief, problem.own, count))
        yield "</details>"
