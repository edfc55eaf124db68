"""Parsing a crawl's pages while its requests go on.

The first pages are parsed on a thread. Once they prove to be many, a worker process takes over.
It only saves time: if it cannot start, or dies, the thread parses its pages. The worker imports
this module and has to stay small, so nothing here imports the HTTP client.
"""

import asyncio
import pickle
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from sitemapsmith.bulk.workers import process_pool
from sitemapsmith.clean.url_cleaner import UrlCleaner
from sitemapsmith.model.records import PageRecord, Wanted
from sitemapsmith.pages.html import read_page
from sitemapsmith.text.secrets import MASK
from sitemapsmith.web.staging import Inward

PAGES_WORTH_A_PROCESS = 50
# Handing over a task costs as much as parsing a page, so a task has the pages that are at hand.
_MOST_PAGES_A_TASK = 8


class Unparsed(NamedTuple):
    """A page's HTML as it was served, and what to take from it."""

    data: bytes
    address: str
    content_type: str
    wanted: Wanted


@dataclass(frozen=True, eq=False)
class Parser:
    """Turns a served page into its record, with the real site's addresses and no secret."""

    client_inward: Inward
    cleaner: UrlCleaner
    engine: str

    def inward(self, url: str) -> str:
        """Every address in a page's record passes here, so that none is stored with a secret."""
        return self.cleaner.without_secrets(self.client_inward(url))

    def parse(self, page: Unparsed) -> PageRecord:
        record = read_page(
            page.data, page.address, page.wanted, self.engine, page.content_type, self.inward
        )
        secret_links = [link for link in record.links if MASK in link]
        return record._replace(secret_links=secret_links) if secret_links else record


class ParserPool:
    """Runs a `Parser` off the event loop: on a thread, or in a worker process."""

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._thread = ThreadPoolExecutor(1)
        self._worker: _Worker | None = None
        self._may_start_worker = False
        self._pages = 0

    @contextmanager
    def with_worker(self) -> Iterator[None]:
        """Let a worker process start within the block, and end it afterwards."""
        # An access token remembers the links that it was taken off, and the client needs that here.
        self._may_start_worker = not self._parser.client_inward.token
        self._pages = 0
        try:
            yield
        finally:
            self._may_start_worker = False
            if self._worker:
                self._worker.close()
                self._worker = None

    async def parse(self, page: Unparsed) -> PageRecord:
        self._pages += 1
        is_due = self._may_start_worker and self._pages == PAGES_WORTH_A_PROCESS
        # One worker parses as fast as the event loop can request, so more would only take memory.
        if is_due and (pool := process_pool(workers=1)):
            self._worker = _Worker(pool, self._parser)
        if self._worker and (record := await self._worker.parse(page)):
            return record
        # The parser releases the interpreter's lock, so requests go on while it works.
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, self._parser.parse, page)


class _Worker:
    """Hands pages to a process pool, several at a time."""

    def __init__(self, pool: Executor, parser: Parser) -> None:
        self._pool = pool
        self._pickled_parser = pickle.dumps(parser)
        self._next_pages: list[Unparsed] = []  # of the task that is yet to be handed over
        self._next_task: asyncio.Task[list[PageRecord] | None] | None = None
        self._start_up = asyncio.create_task(self._run([]))

    async def parse(self, page: Unparsed) -> PageRecord | None:
        """Return None while the process starts, and once it has died."""
        if not self._start_up.done():
            return None
        if self._next_task is None or len(self._next_pages) == _MOST_PAGES_A_TASK:
            # The task starts on the event loop's next turn, so more pages can join it until then.
            self._next_pages = []
            self._next_task = asyncio.create_task(self._run(self._next_pages))
        place = len(self._next_pages)
        self._next_pages.append(page)
        records = await asyncio.shield(self._next_task)
        return records[place] if records else None

    def close(self) -> None:
        self._pool.shutdown()

    async def _run(self, pages: list[Unparsed]) -> list[PageRecord] | None:
        if pages is self._next_pages:
            self._next_task = None
        try:
            future = self._pool.submit(_parse_all, self._pickled_parser, pages)
            # The pool cannot report a dead worker to a future that was cancelled.
            return await asyncio.shield(asyncio.wrap_future(future))
        except (BrokenExecutor, RuntimeError, OSError):  # the pool is broken, or has been closed
            return None


def _parse_all(pickled_parser: bytes, pages: list[Unparsed]) -> list[PageRecord]:
    return list(map(_unpickled(pickled_parser).parse, pages))


@lru_cache(maxsize=1)
def _unpickled(pickled_parser: bytes) -> Parser:
    """The worker keeps one parser, because resolved links are remembered for each parser."""
    parser: Parser = pickle.loads(pickled_parser)
    return parser
