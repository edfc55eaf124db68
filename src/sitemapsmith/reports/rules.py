"""Writing the list of rules, and the explanation of one, for `explain`."""

from collections.abc import Iterator
from textwrap import indent, wrap

from sitemapsmith.model.rules import Rule, Subject
from sitemapsmith.reports.words import Words
from sitemapsmith.rules.catalog import all_rules

_COLUMNS = {"en": 88, "ko": 52}  # a Korean letter takes two


def rule_list(words: Words) -> Iterator[str]:
    for subject in Subject:
        yield f"{words(subject)}:"
        for rule in (rule for rule in all_rules().values() if rule.subject == subject):
            yield f"  {rule.name:28}{words(str(rule.severity)):9}{words(rule.title)}"


def explanation(rule: Rule, words: Words) -> str:
    fix = words("Fix: {remedy}", remedy=f"{words(rule.remedy)} {words(rule.tip)}".strip())
    heading = f"{rule.name} ({words(str(rule.severity))}): {words(rule.title)}"
    width = _COLUMNS[words.language]
    texts = (
        "\n".join(wrap(text, width, break_on_hyphens=False)) for text in (words(rule.reason), fix)
    )
    examples = ((words("Bad:"), rule.bad), (words("Good:"), rule.good))
    return "\n\n".join(
        [heading, *texts, *(f"{name}\n{indent(xml, '  ')}" for name, xml in examples)]
    )
