"""Each command calls its job in the library, and prints the result."""

import sys
from pathlib import Path
from typing import Any, get_args

import click

import sitemapsmith
from sitemapsmith.cli.options import GroupedCommand, split_arguments, with_options
from sitemapsmith.cli.settings import load_defaults
from sitemapsmith.cli.terminal import progress_bar, say, show, show_json
from sitemapsmith.model.errors import SitemapsmithError
from sitemapsmith.model.options import Language
from sitemapsmith.model.page import Source
from sitemapsmith.reports.summaries import (
    build_lines,
    failed_build,
    hint_lines,
    language_lines,
    match_lines,
    note_lines,
    repair_lines,
)
from sitemapsmith.reports.words import Words
from sitemapsmith.text.display import plural


def _printed_form(options: dict[str, Any]) -> Any:
    """The form to print, or None if the job writes to --output."""
    form = None if "output" in options else options.get("format", "text")
    if form == "xlsx" and sys.stdout.isatty():
        raise click.UsageError("A workbook needs a file. Add --output report.xlsx.")
    return form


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
@cli.command(cls=GroupedCommand)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    help="json also prints the result for a scheduler, even if the build is refused.",
)
def build(sources: tuple[str, ...], form: str, **arguments: Any) -> None:
    """Build a sitemap and publish it.

    A SOURCE is a list of URLs, a table, a folder of HTML or a sitemap, on disk or at s3://; a
    site's address; a database's address; or - for standard input.
    """
    try:
        site, options = split_arguments(arguments)
        with progress_bar() as progress:
            given = list(map(Source, sources))
            result = sitemapsmith.build(given, site, progress=progress, **options)
    except SitemapsmithError as error:
        if form == "json":
            show_json(failed_build(error, arguments["out"]))
        raise
    if form == "json":
        show_json(result.to_dict())
    say(build_lines(result, Words(options.get("language", "en"))))


@with_options()
@cli.command()
@click.argument("target")
def check(target: str, **arguments: Any) -> int:
    """Check a sitemap against every rule.

    TARGET is a file, a folder, a sitemap's address or a site's address.
    """
    from sitemapsmith.reports.brief import Brief
    from sitemapsmith.reports.formats import check_output

    site, options = split_arguments(arguments)
    form, language = _printed_form(options), options.get("language", "en")
    with progress_bar() as progress:
        report = sitemapsmith.check(target, site, progress=progress, **options)
    if form:
        sys.stdout.buffer.writelines(check_output(report, form, language))
    if form not in ("text", "json", "github"):
        say(Brief(report, Words(language)).totals())
    return report.exit_status


@with_options("base_url")
@cli.command()
@click.argument("target")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "jsonl", "csv"]),
    default="text",
    help="The form of the output. Default: text.",
)
def read(target: str, form: str, **arguments: Any) -> None:
    """Print a sitemap's pages.

    TARGET is a file, a folder, a sitemap's address or a site's address.
    """
    from sitemapsmith.reports.pages import PAGE_FORMATS

    site, options = split_arguments(arguments)
    reading = sitemapsmith.read(target, site, **options)
    try:
        sys.stdout.buffer.writelines(PAGE_FORMATS[form](reading.entries))
    finally:
        reading.close()
        say(repair_lines(reading.faults, reading.fault_counts))
    say(f"Not read: {url}, which another system serves." for url in reading.skipped_links)
    urls = sum(file.entries for file in reading.files if not file.is_index)
    say([f"Read {plural(urls, 'URL')} from {plural(len(reading.files), 'file')}."])


@with_options("base_url")
@cli.command()
@click.argument("old")
@click.argument("new")
def diff(old: str, new: str, **arguments: Any) -> int:
    """List the pages that differ between two sitemaps, or other sources.

    + is added, - removed and ~ changed.
    """
    from sitemapsmith.jobs.diff.formats import as_text, diff_output, difference_totals

    site, options = split_arguments(arguments)
    form, words = _printed_form(options), Words(options.get("language", "en"))
    with progress_bar() as progress:
        found = sitemapsmith.diff(old, new, site, progress=progress, **options)
    if form == "text":
        sys.stdout.writelines(as_text(found, words, is_for_people=sys.stdout.isatty()))
    elif form:
        sys.stdout.buffer.writelines(diff_output(found, form, words.language))
    hints = hint_lines(found.hints, words)
    say([*note_lines(found.notes, words), *hints, *difference_totals(found, words)])
    return 0 if found.ok else 1


@with_options()
@cli.command()
@click.argument("folder")
@click.argument("pairs", metavar="[SOURCE...]", nargs=-1)
@click.option("--check", "verify", is_flag=True, help="Exit 1 if any file's links are out of date.")
def tags(folder: str, pairs: tuple[str, ...], verify: bool, **arguments: Any) -> int:
    """Print, write or verify the hreflang links in each page's head.

    FOLDER is a built site. A SOURCE gives further pairs, as the sheet of match does.
    """
    from sitemapsmith.policy.head import link_tag

    site, options = split_arguments(arguments)
    write = options.get("write")
    if write and verify:
        raise click.UsageError("Give --write or --check, not both.")
    with progress_bar() as progress:
        sources = list(map(Source, pairs)) or None
        found = sitemapsmith.tags(folder, site, sources, progress=progress, **options)
    if write or verify:
        show(found.outdated)
    else:
        for file, links in found.links.items():
            show([file, *(f"  {link_tag(*link)}" for link in links.items())])
    state = "written" if write else "out of date"
    total = f"{plural(len(found.links), 'translated page')}; "
    total += f"{plural(len(found.outdated), 'file')} {state}."
    words = Words("en")
    remarks = [*note_lines(found.notes, words), *hint_lines(found.hints, words)]
    say([*remarks, *language_lines(found.languages, words), total])
    return int(verify and bool(found.outdated))


@with_options()
@cli.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
def match(sources: tuple[str, ...], **arguments: Any) -> None:
    """Find the translations, and write a sheet of them.

    A SOURCE is a folder of HTML, a site's address, or a list with --verify. With an earlier sheet
    as a further SOURCE, the decisions in it stand.
    """
    from sitemapsmith.reports.sheet import sheet_text

    site, options = split_arguments(arguments)
    with progress_bar() as progress:
        found = sitemapsmith.match(list(map(Source, sources)), site, progress=progress, **options)
    if "output" not in options:
        sys.stdout.buffer.write(sheet_text(found).encode())
    say(match_lines(found))


@with_options("base_url", "keep_params")
@cli.command()
@click.argument("old", required=False)
@click.argument("new", required=False)
@click.option(
    "--make-key",
    metavar="FOLDER",
    help="Write a new key's file into this folder or s3://bucket/prefix, and send nothing.",
)
def notify(old: str | None, new: str | None, make_key: str | None, **arguments: Any) -> int:
    """Send IndexNow the URLs that builds have changed, or that differ between two sitemaps."""
    if make_key:
        path = sitemapsmith.make_key(make_key)
        show([path.stem])
        say([f"Wrote the key's file into {make_key}. Publish it, then pass the key with --key."])
        return 0
    typed = click.ParameterSource.COMMANDLINE
    if old and click.get_current_context().get_parameter_source("changes") != typed:
        arguments["changes"] = None  # the settings name it for other runs
    if not (old and new) and not arguments["changes"]:
        raise click.UsageError("Give OLD and NEW, or --changes FILE, or --make-key FOLDER.")
    site, options = split_arguments(arguments)
    results = sitemapsmith.notify(old, new, site, **options)
    if options.get("dry_run"):
        show(url for result in results for url in result.urls)
    lines = [f"{sent.host}: {plural(len(sent.urls), 'URL')}: {sent.message}." for sent in results]
    say(lines or ["Nothing has changed."])
    return 0 if options.get("dry_run") or all(result.accepted for result in results) else 3


@cli.command()
@click.argument("rule", required=False)
@click.option(
    "--language",
    type=click.Choice(get_args(Language), case_sensitive=False),
    default="en",
    help="The language of the explanation. Default: en.",
)
def explain(rule: str | None, language: Language) -> None:
    """Give a rule's reason, remedy and examples, or list the rules."""
    from sitemapsmith.reports.rules import explanation, rule_list
    from sitemapsmith.rules.catalog import rule_named

    words = Words(language)
    print(explanation(rule_named(rule), words) if rule else "\n".join(rule_list(words)))
