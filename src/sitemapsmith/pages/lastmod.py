"""Where a page's date comes from: the page, its file, git, or a change in its own content.

The clock gives a date only to a page whose content has changed since the last published build.
"""

import os
import sqlite3
import subprocess
from collections.abc import Callable, Container, Mapping
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.records import PageRecord
from sitemapsmith.pages import blocks
from sitemapsmith.pages.site_model import SiteModel
from sitemapsmith.pages.state import StateFormat, pack_record, unpack_record
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message

# Takes a page's record, the URL that it is listed as, and the model of its site.
LastmodOf = Callable[[PageRecord, str, SiteModel], str | None]

# What a page held before, and the date that it got when that changed.
_VERSIONS = "versions (url text, content text, lastmod text, replaced text, unique (url, content))"
# The blocks that many pages have had, and whether each was taken for a part of the template.
_BLOCKS = "blocks (hash text primary key, is_template integer)"
CONTENT_STATE = StateFormat(
    0x534D5331,
    ("pages (url text primary key, content text, lastmod text, facts blob)", _VERSIONS, _BLOCKS),
    version=5,
    # A key that a page's record lacks has a default.
    migrations=dict.fromkeys((1, 3), (f"create table {_VERSIONS}", f"create table {_BLOCKS}")),
)
_FEWEST_PAGES = 5  # a block of the template is on at least so many pages
_NOTED_SHARE = 0.2  # the verdict on a block is stored once it is on this share of the pages
_KEPT_VERSIONS = 20  # of one page, and so of builds in a row that are not deployed
# Gives the lastmod of each page in the sitemap that the site serves, by its key.
ServedDates = Callable[[], Mapping[str, date | str | None]]


def declared_date(record: PageRecord, url: str, model: SiteModel) -> str | None:
    return record.modified


def no_date(record: PageRecord, url: str, model: SiteModel) -> None:
    return None


def file_times(site: Site) -> LastmodOf:
    def date_of(record: PageRecord, url: str, model: SiteModel) -> str:
        seconds = Path(record.file or "").stat().st_mtime
        moment = datetime.fromtimestamp(seconds, site.timezone or UTC)
        return moment.isoformat(timespec="seconds")

    return date_of


def commit_times(folder: Path) -> LastmodOf:
    if _git(folder, "rev-parse", "--is-shallow-repository").strip() == b"true":
        raise UsageError(
            Message(
                "--lastmod git: {folder} is in a shallow clone, where every file seems new. Run "
                "git fetch --unshallow; in GitHub Actions, check out with fetch-depth: 0.",
                folder=folder,
            )
        )
    command = "log --format=%x01%cI --name-only --no-renames --no-show-signature --relative -z -- ."
    log = _git(folder, *command.split())
    dates: dict[Path, str] = {}
    for commit in log.split(b"\x01")[1:]:
        moment, *names = commit.replace(b"\0\n", b"\0").split(b"\0")
        for name in filter(None, names):
            dates.setdefault(folder / os.fsdecode(name), moment.decode())
    if not dates:
        remedy = Message("For a generator's output, use --lastmod content.")
        raise UsageError(
            Message(
                "--lastmod git: no file in {folder} is committed. {remedy}",
                folder=folder,
                remedy=remedy,
            )
        )
    return lambda record, *_: dates.get(Path(record.file or ""))


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        command = ["git", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise UsageError(Message("--lastmod git needs git, which is not installed.")) from None
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UsageError(
            Message("--lastmod git in {folder}: {cause}", folder=folder, cause=cause)
        ) from None


class ContentDates:
    """Dates by comparing with the last published build. Commit the database after publishing."""

    def __init__(
        self, database: sqlite3.Connection, site: Site, served: ServedDates, selector: str | None
    ) -> None:
        self._database, self._served, self._selector = database, cache(served), selector
        self._now = datetime.now(site.timezone or UTC).isoformat(timespec="seconds")
        self._is_first_run = not database.execute("select 1 from pages").fetchone()
        self._template_of = cache(self._template)
        self._pages = self._selected = 0

    def __call__(self, record: PageRecord, url: str, model: SiteModel) -> str | None:
        query = "select content, lastmod from pages where url = ?"
        known = self._database.execute(query, [url]).fetchone()
        version = _version_of(record, model, self._template_of(model), self._selector)
        self._pages += 1
        if record.selected is not None:
            self._selected += 1
        if not known:
            lastmod = record.modified or (None if self._is_first_run else self._now)
        elif _has_changed(known[0], version, record):
            lastmod = self._date_of_change(url, version.text)
            self._keep_version(url, *known)
        else:
            lastmod = known[1] or record.modified
        kept = pack_record(record) if record.validators else None
        row = [url, version.text, lastmod, kept]
        self._database.execute("replace into pages values (?, ?, ?, ?)", row)
        return lastmod

    def hints(self) -> list[Message]:
        if not self._selector or self._selected == self._pages:
            return []
        return [
            Message(
                "--content {selector} is not on {lacking} of {total:page}, which go by their main "
                "part.",
                selector=self._selector,
                lacking=self._pages - self._selected,
                total=self._pages,
            )
        ]

    def _template(self, model: SiteModel) -> set[str]:
        """Return the blocks on most pages. Each is judged once, or all the pages would change."""
        known = dict(self._database.execute("select * from blocks"))
        pages, found = model.template.pages, set()
        for block, count in model.template.counts.items():
            key = blocks.short_hash(block)
            is_template = count >= _FEWEST_PAGES and count * 2 > pages
            if key not in known and count > 1 and count >= pages * _NOTED_SHARE:
                self._database.execute("replace into blocks values (?, ?)", [key, is_template])
            if known.get(key, is_template):
                found.add(block)
        return found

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

    def last_seen(self, url: str) -> PageRecord | None:
        """Return the page as it was, if the server gave a way to ask whether it has changed."""
        row = self._database.execute("select facts from pages where url = ?", [url]).fetchone()
        return unpack_record(row[0]) if row and row[0] else None


class ContentVersion(NamedTuple):
    text: str | None  # how the page was read, a colon, and a hash of what was read
    is_whole: bool = True  # nothing of its main part was left aside


def _version_of(
    record: PageRecord, model: SiteModel, template: Container[str], selector: str | None
) -> ContentVersion:
    shown = record.fingerprint
    if shown is None:  # a document, or a page that a release before fingerprints has stored
        return ContentVersion(record.content)
    method = blocks.short_hash(selector) if selector else ""
    if record.selected:
        return ContentVersion(f"{method}:{record.selected}", is_whole=False)
    every = [*shown.text, *shown.items]
    steady = filter(None, map(model.steady, every))
    own = [block for block in steady if block not in template or blocks.is_price(block)]
    # A page that only lists others of its kind has nothing else to go by.
    listed = shown.neighbours if not set(own) - {shown.heading} else ()
    words = [record.title, *map(_without_address, own), *listed]
    content = xxh3_64_hexdigest(" ".join(words).encode(errors="replace"))
    return ContentVersion(f"{method}:{content}", is_whole=own == every and not shown.neighbours)


def _has_changed(stored: str | None, now: ContentVersion, record: PageRecord) -> bool:
    """A page that is read in another way than last time is not known to have changed."""
    if stored == now.text:
        return False
    if ":" not in (stored or ""):
        # Earlier releases hashed the whole main part, with its lists and its counters.
        return now.is_whole and stored != record.content
    return str(stored).partition(":")[0] == str(now.text).partition(":")[0]


def _without_address(block: str) -> str:
    """A picture goes by its name, as build tools change the rest of its address."""
    return block.rpartition(" ")[0] if blocks.is_picture(block) else block
