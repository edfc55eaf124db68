"""Writes the reference pages that come from the code."""

from pathlib import Path

import click

from sitemapsmith.cli.commands import cli
from sitemapsmith.model.rules import Subject
from sitemapsmith.rules.catalog import all_rules

NOTICE = "<!-- Written by `make docs`. -->\n"
TITLES = {"url": "URL", "hreflang": "hreflang", "build": "Build only"}


def commands_page():
    context = click.Context(
        cli, info_name="sitemapsmith", terminal_width=100, **cli.context_settings
    )
    page = (
        f"{NOTICE}\n# Commands\n\nData goes to standard output; summaries and progress go to standard error. "
        "Every option can also stand\nin [the settings](settings.md).\n\n"
        f"```text\n{cli.get_help(context)}\n```\n"
    )
    for name, command in cli.commands.items():
        help_text = command.get_help(click.Context(command, context, name))
        page += f"\n## {name}\n\n```text\n{help_text}\n```\n"
    return page


def rules_page():
    page = (
        f"{NOTICE}\n# Rules\n\n`check` reports these, and `build` uses the same names for what it mends. "
        "Where search engines accept a\nmild case of an error, such as a date with no day, it is a warning.\n\n"
        "In an example, `[name]` starts a file, `[name: 404]` gives its status, and `{9 times}` repeats what\n"
        "follows, with `{n}` counting.\n"
    )
    for subject in Subject:
        page += f"\n## {TITLES.get(subject, subject.title())}\n"
        for rule in (rule for rule in all_rules().values() if rule.subject == subject):
            about = f"{rule.reason} {rule.remedy} {rule.tip}".strip()
            page += (
                f"\n### {rule.name}\n\n**{rule.severity.title()}: {rule.title}.** {about}\n\n"
                f"<details><summary>Bad, then good</summary>\n\n```xml\n{rule.bad}\n```\n\n"
                f"```xml\n{rule.good}\n```\n\n</details>\n"
            )
    return page


PAGES = {"commands.md": commands_page, "rules.md": rules_page}

if __name__ == "__main__":
    for name, make in PAGES.items():
        (Path(__file__).parent / "reference" / name).write_text(make(), "utf-8", newline="\n")
