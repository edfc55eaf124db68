"""How fast one host is asked."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime

MAX_WAIT_SECONDS = 120
FIRST_BACKOFF_SECONDS = 0.5
MAX_SLOWDOWN_SECONDS = 0.5


class Pace:
    def __init__(self, interval: float) -> None:
        self.interval = interval
        self._slowdown = 0.0
        self._next_turn = 0.0

    async def wait(self) -> None:
        while (delay := self._next_turn - time.monotonic()) > 0:
            await asyncio.sleep(delay)
        self._next_turn = time.monotonic() + max(self.interval, self._slowdown)

    def slow_down(self, pause: float) -> None:
        """The host said that it is busy: every request waits, and later ones are spaced out."""
        self._next_turn = max(self._next_turn, time.monotonic() + pause)
        slower = max(self._slowdown * 1.5, FIRST_BACKOFF_SECONDS / 10)
        self._slowdown = min(slower, MAX_SLOWDOWN_SECONDS)

    def recover(self) -> None:
        self._slowdown = self._slowdown * 0.8 if self._slowdown > 0.005 else 0


def retry_after(header: str | None) -> float | None:
    """Return the seconds that a Retry-After header asks for (RFC 9110 section 10.2.3)."""
    if header is None:
        return None
    with suppress(ValueError, OverflowError):
        if header.strip().isdigit():
            return float(header)
        moment = parsedate_to_datetime(header)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
    return None
