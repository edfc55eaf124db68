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
    return "\n\n".join(
        [
            f"{rule.name} ({rule.severity})",
            fill(rule.reason, 88),
            fill(f"Fix: {rule.remedy}", 88),
            f"Bad:\n{indent(rule.bad, '  ')}",
            f"Good:\n{indent(rule.good, '  ')}",
        ]
    )
