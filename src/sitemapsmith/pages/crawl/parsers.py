"""Where a crawl's pages are parsed: on a thread, or in a process once they prove to be many."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from sitemapsmith.model.records import PageRecord, Wanted
from sitemapsmith.pages.crawl.parser_process import ParserProcess, can_have_process
from sitemapsmith.pages.crawl.parsing import Parser

PAGES_WORTH_A_PROCESS = 50


class Parsers:
    def __init__(self, parser: Parser) -> None:
        self._parser, self._thread = parser, ThreadPoolExecutor(1)
        self._process: ParserProcess | None = None
        self._may_start_process, self._pages = False, 0

    @asynccontextmanager
    async def with_process(self) -> AsyncIterator[None]:
        """A process may start in here, and has ended afterwards."""
        self._may_start_process, self._pages = can_have_process(self._parser), 0
        try:
            yield
        finally:
            process, self._process, self._may_start_process = self._process, None, False
            if process:
                await process.close()

    async def parse(self, data: bytes, address: str, kind: str, wanted: Wanted) -> PageRecord:
        self._pages += 1
        if self._may_start_process and self._pages == PAGES_WORTH_A_PROCESS:
            self._process = ParserProcess(self._parser)
        if self._process and (record := await self._process.parse(data, address, kind, wanted)):
            return record
        # The parser releases the interpreter's lock, so requests go on while it works.
        return await asyncio.get_running_loop().run_in_executor(
            self._thread, self._parser.parse, data, address, kind, wanted
        )
