"""Parsing a crawl's pages while its requests go on.

The first pages are parsed on a thread. Once they prove to be many, a worker process takes over.
It only saves time: while it starts or is behind, and if it dies, the thread parses the pages. The
worker imports this module and has to stay small, so nothing here imports the HTTP client.
"""

import asyncio
import gc
import pickle
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import zip_longest
from typing import NamedTuple

from sitemapsmith.bulk.workers import process_pool
from sitemapsmith.clean.url_cleaner import UrlCleaner
from sitemapsmith.model.records import PageRecord, Wanted
from sitemapsmith.pages.html import read_page
from sitemapsmith.text.secrets import MASK
from sitemapsmith.web.staging import Inward

PAGES_WORTH_A_PROCESS = 50
# Handing over a task costs as much as parsing a page, so a busy worker gets many pages in one.
_PAGES_A_TASK = 24
_BACKLOG_BYTES = 2 << 20  # requests may run so far ahead of the worker

_Reply = asyncio.Future[PageRecord | None]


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
        self._waiting_bytes = 0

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

    @property
    def has_room(self) -> bool:
        """Tell whether the worker can take a page, so that the next request need not wait."""
        return self._worker is not None and self._waiting_bytes < _BACKLOG_BYTES

    async def parse(self, page: Unparsed) -> PageRecord:
        self._pages += 1
        is_due = self._may_start_worker and self._pages == PAGES_WORTH_A_PROCESS
        # One worker parses about as fast as the event loop can request, and more take memory.
        if is_due and (pool := process_pool(workers=1)):
            self._worker = _Worker(pool, self._parser)
        is_for_worker = self.has_room
        self._waiting_bytes += len(page.data)
        try:
            if self._worker and is_for_worker and (record := await self._worker.parse(page)):
                return record
            # The parser releases the interpreter's lock, so requests go on while it works.
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._thread, self._parser.parse, page)
        finally:
            self._waiting_bytes -= len(page.data)


class _Worker:
    """Hands pages to a process pool: at once if that is idle, and else when a task is full."""

    def __init__(self, pool: Executor, parser: Parser) -> None:
        self._pool = pool
        self._pickled_parser = pickle.dumps(parser)
        self._held: list[tuple[Unparsed, _Reply]] = []  # for the next task
        self._running_tasks = 0
        self._is_ready = False
        self._hand_over()  # the answer to an empty task shows that the process has started

    async def parse(self, page: Unparsed) -> PageRecord | None:
        """Return None while the process starts, and once it has failed."""
        if not self._is_ready:
            return None
        reply: _Reply = asyncio.Future()
        self._held.append((page, reply))
        if not self._running_tasks or len(self._held) == _PAGES_A_TASK:
            self._hand_over()
        return await reply

    def close(self) -> None:
        self._pool.shutdown()

    def _hand_over(self) -> None:
        pages, replies = [page for page, _ in self._held], [reply for _, reply in self._held]
        self._held = []
        task: asyncio.Future[list[PageRecord]] = asyncio.Future()
        try:
            task = asyncio.wrap_future(self._pool.submit(_parse_all, self._pickled_parser, pages))
        except (RuntimeError, OSError) as error:  # the pool is broken, or has been closed
            task.set_exception(error)
        self._running_tasks += 1
        task.add_done_callback(partial(self._answer, replies))

    def _answer(self, replies: list[_Reply], task: asyncio.Future[list[PageRecord]]) -> None:
        self._running_tasks -= 1
        self._is_ready = task.exception() is None
        for reply, record in zip_longest(replies, task.result() if self._is_ready else ()):
            if not reply.cancelled():
                reply.set_result(record)
        if self._held and not self._running_tasks:
            self._hand_over()


def _parse_all(pickled_parser: bytes, pages: list[Unparsed]) -> list[PageRecord]:
    return list(map(_unpickled(pickled_parser).parse, pages))


@lru_cache(maxsize=1)
def _unpickled(pickled_parser: bytes) -> Parser:
    """The worker keeps one parser, because resolved links are remembered for each parser."""
    parser: Parser = pickle.loads(pickled_parser)
    gc.freeze()  # the pool collects garbage every second, and need not go through the modules
    return parser
