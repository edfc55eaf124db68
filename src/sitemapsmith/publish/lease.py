"""This module locks a store that has no locks, by a small file that its holder keeps rewriting.

A file that stays the same for `SECONDS` is a dead holder's, so no two clocks have to agree.
"""

import errno
import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread
from typing import NamedTuple, Protocol

from sitemapsmith.text.messages import Message

SECONDS = 30.0
LOCK_NAME = ".sitemapsmith.lock"
# In each span of `SECONDS`, the holder rewrites the file and a waiter reads it so many times.
RENEWALS, _LOOKS = 6, 30

_log = logging.getLogger(__name__)


class Held(NamedTuple):
    data: bytes
    tag: str


class LockFile(Protocol):
    def read(self) -> Held | None: ...

    def write(self, data: bytes, over: str | None) -> None:
        """Write the file, or raise `FileExistsError` if its tag is known not to be `over`."""

    def remove(self) -> None: ...


class Lease:
    def __init__(self, file: LockFile, location: str) -> None:
        self._file, self._location = file, location
        self._holder, self._writes = uuid.uuid4().hex.encode(), 0
        self._renewed_at, self._is_lost, self._renewing = 0.0, False, Lock()

    @contextmanager
    def held(self) -> Iterator[None]:
        self._take()
        is_done = Event()
        renewer = Thread(target=self._renew_until, args=[is_done], daemon=True)
        renewer.start()
        try:
            yield
        finally:
            is_done.set()
            renewer.join()
            with suppress(OSError):  # then it expires
                self.confirm()
                self._file.remove()

    def confirm(self) -> None:
        """Call before each change. A build that was stalled may have lost its turn."""
        if self._is_lost or time.time() - self._renewed_at > SECONDS / 2:
            self._renew()

    def _take(self) -> None:
        seen, since = None, 0.0
        while True:
            found = self._file.read()
            if found and found != seen:
                if seen is None:
                    _log.warning("Waiting for another build to finish with %s.", self._location)
                seen, since = found, time.monotonic()
            is_free = not found or self._is_ours(found) or time.monotonic() - since > SECONDS
            if is_free and self._claim(found.tag if found else None):
                return
            time.sleep(SECONDS / _LOOKS)

    def _claim(self, over: str | None) -> bool:
        try:
            self._write(over)
        except (FileExistsError, FileNotFoundError):
            return False
        try:
            self._write(None)  # a store that goes by conditions refuses this
        except FileExistsError:
            return True
        # This one does not, so of the builds that wrote at one moment, the last has the lock.
        time.sleep(SECONDS / _LOOKS)
        return self._is_ours(self._file.read())

    def _renew_until(self, is_done: Event) -> None:
        while not is_done.wait(SECONDS / RENEWALS):
            with suppress(OSError):  # `confirm` tries again, and tells the build
                self._renew()

    def _renew(self) -> None:
        with self._renewing:
            found = None if self._is_lost else self._file.read()
            if found and self._is_ours(found):
                self._write(found.tag)
                return
            self._is_lost = True
            raise OSError(
                errno.ENOLCK, Message("this build stalled, and another has taken its turn")
            )

    def _write(self, over: str | None) -> None:
        started, self._writes = time.time(), self._writes + 1
        self._file.write(b"%s %d" % (self._holder, self._writes), over)
        self._renewed_at = started

    def _is_ours(self, found: Held | None) -> bool:
        """Tell whether the lock that was found names this build as its holder.

        A write whose answer was lost has been made all the same.
        """
        return found is not None and found.data.startswith(self._holder)
