"""How far a crawl has come, kept so that an interrupted one can go on."""

import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from sitemapsmith.model.records import PageRecord
from sitemapsmith.pages.state import StateFormat, open_state, pack_record, unpack_record
from sitemapsmith.web.bucket_paths import AnyPath

# Earlier versions kept no fingerprints, and a page with a query cannot be judged without one.
_FROM_4 = (
    "update pages set facts = null where instr(url, '?')",
    "update pages set failed = 0, run = 0",
    "alter table pages rename column failed to is_spared",
    "delete from traps",
)
CRAWL_STATE = StateFormat(
    0x534D5343,
    (
        "about (settings text, saved real)",
        "pages (url text unique, run integer, is_spared integer default 0, facts blob, "
        "depth integer default 0)",
        "traps (shape text primary key, url text, reason text)",
    ),
    version=5,
    migrations={
        # Version 1 named no engine, and had no depths.
        1: (
            "update about set settings = settings || ' Googlebot'",
            "alter table pages add depth integer default 0",
            *_FROM_4,
        ),
        4: _FROM_4,
    },
)
# Older progress describes a site that has moved on, such as to the next nightly build.
MAX_AGE_SECONDS = 12 * 3600
_SAVE_EVERY_SECONDS = 0.25


class CrawlState:
    """Holds each address that was met, and its record once it has one, in a SQLite database."""

    def __init__(self, database: sqlite3.Connection, path: Path | None, settings: str) -> None:
        self._database, self._path = database, path
        about = database.execute("select settings, saved from about").fetchone()
        if not about or about[0] != settings or time.time() - about[1] > MAX_AGE_SECONDS:
            for table in ("about", "pages", "traps"):
                database.execute(f"delete from {table}")
            database.execute("insert into about values (?, ?)", [settings, time.time()])
        database.commit()
        # A kill loses nothing that was committed; only a power cut could.
        database.execute("pragma synchronous = off")
        self._saved_at = time.monotonic()

    def known(self) -> Iterator[tuple[str, int, int, bool]]:
        """Yield each URL, its trap depth, its depth, and whether it is done."""
        query = "select url, run, depth, facts is not null from pages order by rowid"
        return self._database.execute(query)

    def traps(self) -> dict[str, tuple[str, str]]:
        rows = self._database.execute("select * from traps")
        return {shape: (url, why) for shape, url, why in rows}

    def queued(self, url: str, trap_depth: int, depth: int) -> None:
        query = "insert into pages (url, run, depth) values (?, ?, ?)"
        self._database.execute(
            f"{query} on conflict do update set depth = ?", [url, trap_depth, depth, depth]
        )

    def done(self, record: PageRecord, traps: Mapping[str, tuple[str, str]]) -> None:
        values = [pack_record(record), not record.is_requested, record.url]
        self._database.execute("update pages set facts = ?, is_spared = ? where url = ?", values)
        if time.monotonic() - self._saved_at > _SAVE_EVERY_SECONDS:
            self.save(traps)

    def forget(self, url: str) -> None:
        self._database.execute("update pages set facts = null where url = ?", [url])

    def save(self, traps: Mapping[str, tuple[str, str]]) -> None:
        rows = ((shape, *found) for shape, found in traps.items())
        self._database.executemany("insert or ignore into traps values (?, ?, ?)", rows)
        self._database.execute("update about set saved = ?", [time.time()])
        self._database.commit()
        self._saved_at = time.monotonic()

    def pages(self) -> Iterator[tuple[PageRecord, int]]:
        """Yield each stored record with its trap depth."""
        query = "select facts, run from pages where facts is not null"
        for data, trap_depth in self._database.execute(query):
            yield unpack_record(data), trap_depth

    def record_of(self, url: str) -> PageRecord | None:
        row = self._database.execute("select facts from pages where url = ?", [url]).fetchone()
        return unpack_record(row[0]) if row and row[0] else None

    def is_waiting(self, url: str) -> bool:
        return self._has(url, "facts is null")

    def was_spared(self, url: str) -> bool:
        return self._has(url, "is_spared")

    def _has(self, url: str, condition: str) -> bool:
        query = f"select 1 from pages where url = ? and {condition}"
        return self._database.execute(query, [url]).fetchone() is not None

    def discard(self) -> None:
        """The crawl is over, so the next one has to see the site afresh."""
        self._database.close()
        if self._path:
            self._path.unlink()


@contextmanager
def open_crawl_state(path: AnyPath | None = None, settings: str = "") -> Iterator[CrawlState]:
    """Earlier progress counts only if it was made under the same `settings`."""
    with open_state(path, CRAWL_STATE) as state:
        yield CrawlState(*state, settings)
