"""How far a crawl has come, kept so that an interrupted one can go on."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sitemapsmith.model.facts import PageFacts
from sitemapsmith.pages.state import StateFormat, open_state, pack_facts, unpack_facts
from sitemapsmith.web.bucket_paths import AnyPath

CRAWL_STATE = StateFormat(
    0x534D5343,
    (
        "about (settings text, saved real)",
        "pages (url text unique, run integer, failed integer default 0, facts blob, "
        "depth integer default 0)",
        "traps (shape text primary key, url text, reason text)",
    ),
    version=4,
    migrations={
        # Version 1 named no engine, counted fewer answers as failed, and had no depths.
        1: (
            "update about set settings = settings || ' Googlebot'",
            "update pages set failed = null",
            "alter table pages add depth integer default 0",
        )
    },
)
# Older progress describes a site that has moved on, such as to the next nightly build.
MAX_AGE_SECONDS = 12 * 3600
_SAVE_EVERY_SECONDS = 0.25


class Ledger:
    def __init__(self, database: sqlite3.Connection, path: Path | None, settings: str) -> None:
        self._database, self._path = database, path
        about = database.execute("select settings, saved from about").fetchone()
        if not about or about[0] != settings or time.time() - about[1] > MAX_AGE_SECONDS:
            for table in ("about", "pages", "traps"):
                database.execute(f"delete from {table}")
            database.execute("insert into about values (?, ?)", [settings, time.time()])
        database.create_function("gave_no_page", 1, lambda data: _gave_no_page(unpack_facts(data)))
        database.execute(
            "update pages set facts = null, failed = 0 "
            "where facts is not null and coalesce(failed, gave_no_page(facts))"
        )
        database.commit()
        # A kill loses nothing that was committed; only a power cut could.
        database.execute("pragma synchronous = off")
        self._saved_at = time.monotonic()

    def known(self) -> Iterator[tuple[str, int, int, bool]]:
        """Each URL, its barren streak, its depth, and whether it is done."""
        query = "select url, run, depth, facts is not null from pages order by rowid"
        return self._database.execute(query)

    def traps(self) -> dict[str, tuple[str, str]]:
        rows = self._database.execute("select * from traps")
        return {shape: (url, why) for shape, url, why in rows}

    def queued(self, url: str, streak: int, depth: int) -> None:
        query = "insert into pages (url, run, depth) values (?, ?, ?)"
        self._database.execute(
            f"{query} on conflict do update set depth = ?", [url, streak, depth, depth]
        )

    def done(self, facts: PageFacts, traps: dict[str, tuple[str, str]]) -> None:
        values = [pack_facts(facts), _gave_no_page(facts), facts.url]
        self._database.execute("update pages set facts = ?, failed = ? where url = ?", values)
        if time.monotonic() - self._saved_at > _SAVE_EVERY_SECONDS:
            self.save(traps)

    def forget(self, url: str) -> None:
        self._database.execute("update pages set facts = null where url = ?", [url])

    def save(self, traps: dict[str, tuple[str, str]]) -> None:
        rows = ((shape, *found) for shape, found in traps.items())
        self._database.executemany("insert or ignore into traps values (?, ?, ?)", rows)
        self._database.execute("update about set saved = ?", [time.time()])
        self._database.commit()
        self._saved_at = time.monotonic()

    def pages(self) -> Iterator[tuple[PageFacts, int]]:
        query = "select facts, run from pages where facts is not null"
        for data, streak in self._database.execute(query):
            yield unpack_facts(data), streak

    def facts_of(self, url: str) -> PageFacts | None:
        row = self._database.execute("select facts from pages where url = ?", [url]).fetchone()
        return unpack_facts(row[0]) if row and row[0] else None

    def is_waiting(self, url: str) -> bool:
        query = "select 1 from pages where url = ? and facts is null"
        return self._database.execute(query, [url]).fetchone() is not None

    def discard(self) -> None:
        """The crawl is over, so the next one has to see the site afresh."""
        self._database.close()
        if self._path:
            self._path.unlink()


def _gave_no_page(facts: PageFacts) -> bool:
    """Such an answer may come from the very trouble that stopped the crawl, so it is not reused."""
    is_unasked = facts.is_blocked or facts.is_off_limits
    is_no_page = facts.outage or facts.broken or facts.soft_404 or facts.denial or facts.is_form
    return bool(is_no_page or facts.redirect or facts.noindex or is_unasked)


@contextmanager
def open_ledger(path: AnyPath | None = None, settings: str = "") -> Iterator[Ledger]:
    """Earlier progress counts only if it was made under the same `settings`."""
    with open_state(path, CRAWL_STATE) as state:
        yield Ledger(*state, settings)
