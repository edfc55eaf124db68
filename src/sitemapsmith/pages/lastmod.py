"""Where a page's date comes from. Never from the clock, unless its content has changed."""

import os
import sqlite3
import subprocess
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path

from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.facts import PageFacts
from sitemapsmith.pages.state import StateFormat, pack_facts, unpack_facts
from sitemapsmith.text.encoding import comparison_key

# Takes a page's facts and the URL that it is listed as.
LastmodOf = Callable[[PageFacts, str], str | None]

# What a page held before, and the date that it got when that changed.
_VERSIONS = "versions (url text, content text, lastmod text, replaced text, unique (url, content))"
CONTENT_STATE = StateFormat(
    0x534D5331,
    ("pages (url text primary key, content text, lastmod text, facts blob)", _VERSIONS),
    version=4,
    # A key that a page's facts lack has a default.
    migrations=dict.fromkeys((1, 3), (f"create table {_VERSIONS}",)),
)
_KEPT_VERSIONS = 20  # of one page, and so of builds in a row that are not deployed
# Gives the lastmod of each page in the sitemap that the site serves, by its key.
ServedDates = Callable[[], Mapping[str, date | str | None]]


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
        moment, *names = commit.replace(b"\0\n", b"\0").split(b"\0")
        for name in filter(None, names):
            dates.setdefault(folder / os.fsdecode(name), moment.decode())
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

    def __init__(self, database: sqlite3.Connection, site: Site, served: ServedDates) -> None:
        self._database, self._served = database, cache(served)
        self._now = datetime.now(site.timezone or UTC).isoformat(timespec="seconds")
        self._is_first_run = not database.execute("select 1 from pages").fetchone()

    def __call__(self, facts: PageFacts, url: str) -> str | None:
        query = "select content, lastmod from pages where url = ?"
        known = self._database.execute(query, [url]).fetchone()
        if not known:
            lastmod = facts.modified or (None if self._is_first_run else self._now)
        elif known[0] == facts.content:
            lastmod = known[1] or facts.modified
        else:
            lastmod = self._date_of_change(url, facts.content)
            self._keep_version(url, *known)
        kept = pack_facts(facts) if facts.validators else None
        row = [url, facts.content, lastmod, kept]
        self._database.execute("replace into pages values (?, ?, ?, ?)", row)
        return lastmod

    def _date_of_change(self, url: str, content: str | None) -> str | None:
        """A page that is back at an earlier version has not changed, if no later one went live."""
        query = "select lastmod, replaced from versions where url = ? and content = ?"
        earlier = self._database.execute(query, [url, content]).fetchone()
        if not earlier or comparison_key(url) not in self._served():
            return self._now
        lastmod: str | None = earlier[0]
        replaced = datetime.fromisoformat(earlier[1])
        served = self._served()[comparison_key(url)]
        # Any date that a change was given is a time with a zone.
        if isinstance(served, datetime) and served.tzinfo and served >= replaced:
            return self._now
        return lastmod

    def _keep_version(self, url: str, content: str | None, lastmod: str | None) -> None:
        row = [url, content, lastmod, self._now]
        self._database.execute("replace into versions values (?, ?, ?, ?)", row)
        old = "select rowid from versions where url = ? order by rowid desc limit -1 offset ?"
        self._database.execute(
            f"delete from versions where rowid in ({old})", [url, _KEPT_VERSIONS]
        )

    def last_seen(self, url: str) -> PageFacts | None:
        """The page as it was, if the server gave a way to ask whether it has changed."""
        row = self._database.execute("select facts from pages where url = ?", [url]).fetchone()
        return unpack_facts(row[0]) if row and row[0] else None
