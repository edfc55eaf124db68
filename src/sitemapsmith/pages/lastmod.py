"""Where a page's date comes from. Never from the clock, unless its content has changed."""

import os
import sqlite3
import subprocess
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.facts import PageFacts
from sitemapsmith.pages.state import StateFormat, pack_facts, unpack_facts

# Takes a page's facts and the URL that it is listed as.
LastmodOf = Callable[[PageFacts, str], str | None]

CONTENT_STATE = StateFormat(
    0x534D5331,
    ("pages (url text primary key, content text, lastmod text, facts blob)",),
    version=3,
    migrations={1: ()},  # a key that a page's facts lack has a default
)


def declared_date(facts: PageFacts, url: str) -> str | None:
    return facts.modified


def no_date(facts: PageFacts, url: str) -> None:
    return None


def file_times(site: Site) -> LastmodOf:
    def date_of(facts: PageFacts, url: str) -> str:
        seconds = Path(facts.file or "").stat().st_mtime
        moment = datetime.fromtimestamp(seconds, site.timezone or UTC)
        return moment.isoformat(timespec="seconds")

    return date_of


def commit_times(folder: Path) -> LastmodOf:
    if _git(folder, "rev-parse", "--is-shallow-repository").strip() == b"true":
        raise UsageError(
            f"--lastmod git: {folder} is in a shallow clone, where every file seems new. "
            "Run git fetch --unshallow; in GitHub Actions, check out with fetch-depth: 0."
        )
    command = "log --format=%x01%cI --name-only --no-renames --no-show-signature --relative -z -- ."
    log = _git(folder, *command.split())
    dates: dict[Path, str] = {}
    for commit in log.split(b"\x01")[1:]:
        date, *names = commit.replace(b"\0\n", b"\0").split(b"\0")
        for name in filter(None, names):
            dates.setdefault(folder / os.fsdecode(name), date.decode())
    if not dates:
        remedy = "For a generator's output, use --lastmod content."
        raise UsageError(f"--lastmod git: no file in {folder} is committed. {remedy}")
    return lambda facts, _: dates.get(Path(facts.file or ""))


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        command = ["git", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise UsageError("--lastmod git needs git, which is not installed.") from None
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UsageError(f"--lastmod git in {folder}: {cause}") from None


class ContentDates:
    """Dates by comparing with the last published build. Commit the database after publishing."""

    def __init__(self, database: sqlite3.Connection, site: Site) -> None:
        self._database = database
        self._now = datetime.now(site.timezone or UTC).isoformat(timespec="seconds")
        self._is_first_run = not database.execute("select 1 from pages").fetchone()

    def __call__(self, facts: PageFacts, url: str) -> str | None:
        query = "select content, lastmod from pages where url = ?"
        known = self._database.execute(query, [url]).fetchone()
        if known:
            is_same = known[0] == facts.content
            lastmod: str | None = (known[1] or facts.modified) if is_same else self._now
        else:
            lastmod = facts.modified or (None if self._is_first_run else self._now)
        kept = pack_facts(facts) if facts.validators else None
        row = [url, facts.content, lastmod, kept]
        self._database.execute("replace into pages values (?, ?, ?, ?)", row)
        return lastmod

    def last_seen(self, url: str) -> PageFacts | None:
        """The page as it was, if the server gave a way to ask whether it has changed."""
        row = self._database.execute("select facts from pages where url = ?", [url]).fetchone()
        return unpack_facts(row[0]) if row and row[0] else None
