"""The entry point turns a command's end, whatever it is, into a message and an exit status."""

import gc
import io
import os
import sys
from typing import Any

import click

from sitemapsmith.bulk.workers import WORKERS
from sitemapsmith.cli.commands import cli
from sitemapsmith.cli.options import LANGUAGE
from sitemapsmith.cli.terminal import say
from sitemapsmith.model.errors import IncompleteError, SitemapsmithError
from sitemapsmith.reports.summaries import error_lines
from sitemapsmith.reports.words import Words
from sitemapsmith.text.messages import Message, cause_of

_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main() -> None:
    # Data is UTF-8 everywhere. Messages follow the console, whatever it cannot show.
    if isinstance(sys.stdout, io.TextIOWrapper) and isinstance(sys.stderr, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")
        sys.stderr.reconfigure(errors="backslashreplace")
    # Jobs make millions of small objects and few cycles; frequent collections only cost time.
    gc.set_threshold(200_000, 20, 20)
    # With one arena, Polars' threads reuse each other's freed memory: a tenth less at the peak.
    os.environ["_RJEM_MALLOC_CONF"] = ",".join(
        filter(None, ["narenas:1", os.environ["_RJEM_MALLOC_CONF"]])
    )
    # Each of those threads takes memory, and more of them than workers gain nothing.
    if (os.cpu_count() or 1) > WORKERS:
        os.environ.setdefault("POLARS_MAX_THREADS", str(WORKERS))
    status = _run()
    gc.freeze()  # which spares the last collection
    sys.exit(status)


def _run() -> int:
    meta: dict[str, Any] = {}
    try:
        # Click's own main exits 1 on a closed pipe, and on Windows expands globs like /admin/**.
        with cli.make_context("sitemapsmith", sys.argv[1:]) as context:
            meta = context.meta
            status = cli.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show(shown := io.StringIO())
        say(shown.getvalue().splitlines())
        return error.exit_code
    except SitemapsmithError as error:
        say(error_lines(error, Words(meta.get(LANGUAGE, "en"))))
        return error.exit_status
    except KeyboardInterrupt:
        say(["Interrupted."])
        return _INTERRUPTED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        where = error.filename or Message("The output")
        stop = IncompleteError(Message("{where}: {cause}.", where=where, cause=cause_of(error)))
        say(error_lines(stop, Words(meta.get(LANGUAGE, "en"))))
        return stop.exit_status
    return int(status or 0)
