"""Keeping a panic of Polars off the terminal. Rust prints it before Python can catch it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from threading import Lock

_STDERR = 2
_ONE_AT_A_TIME = Lock()


@contextmanager
def without_panic_lines() -> Iterator[None]:
    """What the process writes to standard error is held back, and shown unless the block fails."""
    with _ONE_AT_A_TIME, ExitStack() as stack:
        try:
            held = stack.enter_context(TemporaryFile())
            terminal = stack.enter_context(os.fdopen(os.dup(_STDERR), "wb", buffering=0))
        except OSError:  # there is no disk to write to, or no standard error
            yield
            return
        os.dup2(held.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(terminal.fileno(), _STDERR)
        held.seek(0)
        with suppress(OSError):
            terminal.writelines(held)
