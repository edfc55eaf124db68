"""A process that parses pages while the crawl's own goes on with the requests.

A pool's threads would cost the event loop as much time as they save, so this one has plain pipes.
"""

import asyncio
import os
import pickle
import sys
from collections import deque
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from sitemapsmith.model.records import PageRecord, Wanted
from sitemapsmith.pages.crawl.parsing import GREETING, LENGTH, Parser

_PROGRAM = "from sitemapsmith.pages.crawl.parsing import main; main()"
_PIPE_BYTES = 1 << 20  # so that the process has its next pages while the event loop is busy


class ParserProcess:
    """It only saves time: a page that it fails on, for whatever reason, is left to the caller."""

    def __init__(self, parser: Parser) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._requests: asyncio.StreamWriter | None = None  # while it is ready
        self._waiting: deque[asyncio.Future[PageRecord | None]] = deque()
        self._task = asyncio.create_task(self._run(parser))

    async def parse(
        self, data: bytes, address: str, content_type: str, wanted: Wanted
    ) -> PageRecord | None:
        if self._requests is None or self._requests.is_closing():
            return None
        reply: asyncio.Future[PageRecord | None] = asyncio.Future()
        self._waiting.append(reply)
        self._requests.write(pickle.dumps((data, address, content_type, *wanted)))
        return await reply

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.communicate()

    async def _run(self, parser: Parser) -> None:
        try:
            with suppress(EOFError, OSError, NotImplementedError):
                process = self._process = await _start()
                assert process.stdin and process.stdout
                process.stdin.write(pickle.dumps(parser))
                if await process.stdout.readexactly(len(GREETING)) == GREETING:
                    self._requests = process.stdin
                    await self._receive(process.stdout)
        finally:
            self._requests = None
            while self._waiting:
                self._answer(None)

    async def _receive(self, replies: asyncio.StreamReader) -> None:
        while True:
            (length,) = LENGTH.unpack(await replies.readexactly(LENGTH.size))
            self._answer(pickle.loads(await replies.readexactly(length)))

    def _answer(self, record: PageRecord | None) -> None:
        if not (reply := self._waiting.popleft()).cancelled():
            reply.set_result(record)


def can_have_process(parser: Parser) -> bool:
    """A frozen application would start itself again in place of Python."""
    is_python = bool(sys.executable) and not getattr(sys, "frozen", False)
    return is_python and parser.can_be_copied and (os.cpu_count() or 1) > 1


async def _start() -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-c", _PROGRAM),
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        pipesize=_PIPE_BYTES,
        start_new_session=True,  # Ctrl-C is for the crawl to answer
    )
