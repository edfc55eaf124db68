"""The rule catalogue, for a terminal and for the docs."""

from collections.abc import Iterator
from textwrap import fill, indent

from sitemapsmith.model.rules import Rule, Subject
from sitemapsmith.rules.catalog import all_rules


def rule_list() -> Iterator[str]:
    for subject in Subject:
        yield f"{subject}:"
        rules = (rule for rule in all_rules().values() if rule.subject == subject)
        yield from (f"  {rule.name:28}{rule.severity}" for rule in rules)


def explanation(rule: Rule) -> str:
    paragraphs = [f"{rule.name} ({rule.severity})", rule.reason, f"Fix: {rule.remedy}"]
    examples = [f"Bad:\n{indent(rule.bad, '  ')}", f"Good:\n{indent(rule.good, '  ')}"]
    return "\n\n".join([*(fill(text, 88) for text in paragraphs), *examples])
