"""The commands. Each imports its job only when it runs, so that `--help` is quick."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import sitemapsmith
from sitemapsmith.cli.options import site_from, split_arguments, with_options
from sitemapsmith.cli.settings import load_defaults
from sitemapsmith.cli.terminal import progress_bar, say, show
from sitemapsmith.core.page import Source
from sitemapsmith.core.text import plural
from sitemapsmith.reports.summaries import build_lines, difference_lines, repair_lines


def _format(*choices: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(
        "--format",
        "form",
        type=click.Choice(choices),
        default="text",
        help="The form of the output. Default: text.",
    )


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(sitemapsmith.__version__, prog_name="sitemapsmith")
@click.option(
    "--config",
    type=Path,
    metavar="FILE",
    help="The settings. Default: sitemapsmith.toml or pyproject.toml in this folder.",
)
@click.pass_context
def cli(context: click.Context, config: Path | None) -> None:
    """Build, check and read XML sitemaps for multilingual sites.

    Exit status: 0 done, 1 faults found, 2 wrong usage or input, 3 could not finish.
    """
    context.default_map = load_defaults(config, cli.commands)


@with_options()
@cli.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
def build(sources: tuple[str, ...], **arguments: Any) -> None:
    """Build a sitemap and publish it.

    A SOURCE is a list of URLs, a table, a folder of HTML, a sitemap, a site's address, a
    database's address, or - for standard input.
    """
    site, options = split_arguments(arguments)
    with progress_bar() as progress:
        result = sitemapsmith.build(
            list(map(Source, sources)), site_from(site), progress=progress, **options
        )
    say(build_lines(result))


@with_options()
@cli.command()
@click.argument("target")
@_format("text", "json", "junit", "github", "html")
def check(target: str, form: str, **arguments: Any) -> int:
    """Check a sitemap against every rule.

    TARGET is a file, a folder, a sitemap's address or a site's address.
    """
    from sitemapsmith.reports.findings import REPORT_FORMATS
    from sitemapsmith.reports.verdict import verdict

    site, options = split_arguments(arguments)
    with progress_bar() as progress:
        report = sitemapsmith.check(target, site_from(site), progress=progress, **options)
    sys.stdout.writelines(REPORT_FORMATS[form](report))
    if form in ("junit", "html"):
        say(verdict(report))
    return report.exit_status


@with_options(site="base")
@cli.command()
@click.argument("target")
@_format("text", "jsonl", "csv")
def read(target: str, form: str, **arguments: Any) -> None:
    """Print a sitemap's pages.

    TARGET is a file, a folder, a sitemap's address or a site's address.
    """
    from sitemapsmith.reports.pages import PAGE_FORMATS

    site, options = split_arguments(arguments)
    reading = sitemapsmith.read(target, site_from(site), **options)
    try:
        sys.stdout.buffer.writelines(PAGE_FORMATS[form](reading.entries))
    finally:
        say(repair_lines(reading.faults, reading.fault_counts))
    urls = sum(file.entries for file in reading.files if not file.is_index)
    say([f"Read {plural(urls, 'URL')} from {plural(len(reading.files), 'file')}."])


@with_options(site="base")
@cli.command()
@click.argument("old")
@click.argument("new")
@_format("text", "json")
def diff(old: str, new: str, form: str, **arguments: Any) -> None:
    """List the pages added (+), removed (-) and changed (~) between two sitemaps."""
    site, options = split_arguments(arguments)
    found = sitemapsmith.diff(old, new, site_from(site), **options)
    if form == "json":
        print(json.dumps(vars(found)))
    else:
        show(difference_lines(found.added, found.removed, found.changed))
    counts = {name: len(getattr(found, name)) for name in ("added", "removed", "changed")}
    say(
        [
            ", ".join(
                f"{count:,} {name}"
                for name, count in (counts | {"unchanged": found.unchanged}).items()
            )
            + "."
        ]
    )


@cli.command()
@click.argument("rule", required=False)
def explain(rule: str | None) -> None:
    """Give a rule's reason, remedy and examples, or list the rules."""
    from sitemapsmith.reports.rules import explanation, rule_list
    from sitemapsmith.rules.catalog import rule_named

    print(explanation(rule_named(rule)) if rule else "\n".join(rule_list()))
