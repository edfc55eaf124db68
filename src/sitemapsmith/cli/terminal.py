"""Data goes to standard output; summaries and progress go to standard error."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sitemapsmith.model.options import Progress
from sitemapsmith.model.plain import Json
from sitemapsmith.text.display import legible, printable
from sitemapsmith.text.secrets import hide_secrets

SECONDS_BETWEEN_LINES = 10


def show(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{printable(line)}\n" for line in lines)


def show_json(value: Json) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=True))


def say(lines: Iterable[str]) -> None:
    sys.stdout.flush()
    for line in lines:
        print(legible(hide_secrets(line)), file=sys.stderr)


def _progress_lines() -> Progress:
    """For a log, which has to show now and then that a long job is alive, and what it is at."""
    last = time.monotonic()

    def show(stage: str, done: int, total: int | None, detail: str) -> None:
        nonlocal last
        if time.monotonic() - last >= SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            count = f"{done:,} {detail}" if detail or not total else f"{done:,} of {total:,}"
            print(legible(hide_secrets(f"{stage}: {count}".rstrip())), file=sys.stderr, flush=True)

    return show


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}"),
        rich.BarColumn(),
        rich.TextColumn("{task.fields[count]}", markup=False),
        rich.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        tasks: dict[str, rich.TaskID] = {}

        def show(stage: str, done: int, total: int | None, detail: str) -> None:
            count = f"{done:,} {detail}" if detail or not total else f"{done / total:.0%}"
            if stage not in tasks:
                for task in tasks.values():
                    bar.update(task, visible=False)
                tasks[stage] = bar.add_task(stage, total=total, count=count)
            bar.update(tasks[stage], completed=done, total=total, count=count)

        yield show
