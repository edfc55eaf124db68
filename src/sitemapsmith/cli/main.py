"""The commands. Each imports its job only when it runs, so that `--help` is quick."""

import io
import os
import sys
from pathlib import Path
from typing import Any

import click

import sitemapsmith
from sitemapsmith.cli.options import require_site, split_arguments, with_options
from sitemapsmith.cli.settings import load_defaults
from sitemapsmith.cli.terminal import progress_bar, say
from sitemapsmith.core.errors import SitemapsmithError
from sitemapsmith.core.page import Source
from sitemapsmith.reports.build import note_lines, summary_lines

_INTERRUPTED, _PIPE_CLOSED = 130, 141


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
            list(map(Source, sources)), require_site(site), progress=progress, **options
        )
    say(summary_lines(result))


def main() -> None:
    # Data is UTF-8 everywhere. Messages follow the console, whatever it cannot show.
    if isinstance(sys.stdout, io.TextIOWrapper) and isinstance(sys.stderr, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")
        sys.stderr.reconfigure(errors="backslashreplace")
    try:
        status = cli.main(prog_name="sitemapsmith", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except SitemapsmithError as error:
        say([*note_lines(error.notes), f"Error: {error}"])
        status = error.exit_status
    except (click.Abort, KeyboardInterrupt):
        say(["Interrupted."])
        status = _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = _PIPE_CLOSED
    sys.exit(status)
