"""Running work on several cores: in threads, or in the one kind of process pool that jobs use."""

import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from threading import Thread
from typing import TypeVar

from sitemapsmith.model.errors import IncompleteError
from sitemapsmith.text.messages import Message

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each worker holds a partition in memory, and past four the interpreter's lock is the limit.
WORKERS = min(os.cpu_count() or 1, 4)
_TASKS_AHEAD = 4 * WORKERS  # for processes, whose tasks are small
_ITEMS_WORTH_PROCESSES = 12
_IDLE_SECONDS = 10  # a worker with no task ends, and the next task starts another
_SECONDS_BETWEEN_LOOKS = 0.5  # at whether a worker's parent is still there


def map_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int = WORKERS
) -> Iterator[Result]:
    """Work as `map` does, in threads. Polars and zlib release the interpreter's lock."""
    pool = ThreadPoolExecutor(workers)
    try:
        yield from _map_ahead(pool, work, items, workers)  # each item that waits takes memory
    finally:
        pool.shutdown(cancel_futures=True)


def map_in_processes(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Work as `map` does, in processes. A few items are not worth starting those for."""
    remaining = iter(items)
    first = list(islice(remaining, _ITEMS_WORTH_PROCESSES))
    pool = process_pool() if len(first) == _ITEMS_WORTH_PROCESSES else None
    if pool is None:
        yield from map(work, chain(first, remaining))
        return
    try:
        yield from _map_ahead(pool, work, chain(first, remaining), _TASKS_AHEAD)
    except BrokenExecutor:
        remedy = Message("If the system ran out of memory, give the job more.")
        raise IncompleteError(
            Message("A worker process was killed. {remedy}", remedy=remedy)
        ) from None
    finally:
        pool.shutdown()


def process_pool(workers: int = WORKERS) -> Executor | None:
    """Start a pool. Return None where there can be no other process, or it would gain nothing."""
    from multiprocessing import current_process

    # A frozen application would start itself again in place of Python.
    is_python = bool(sys.executable) and not getattr(sys, "frozen", False)
    if WORKERS == 1 or current_process().daemon or not is_python:
        return None
    # Or else glibc gives each page's tree back to the system, and asks again for the next.
    env = {"MALLOC_TOP_PAD_": str(4 << 20)}
    try:
        # Unlike the standard pool, loky's does not run the caller's script again in each worker.
        from loky import ProcessPoolExecutor

        pool: Executor = ProcessPoolExecutor(
            workers, timeout=_IDLE_SECONDS, initializer=_set_up_worker, env=env
        )
        with _interrupts_held_back():
            pool.submit(int)  # the first task starts the workers
    except (OSError, ImportError, NotImplementedError):  # AWS Lambda has no semaphores
        return None
    return pool


def _map_ahead(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """Items are drawn in the caller's thread, and only so many ahead."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _set_up_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process says "Interrupted", once
    Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()


def _end_with_parent(parent: int) -> None:
    """A worker that outlived a killed job would hold that job's output pipes open."""
    while os.getppid() == parent:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    os._exit(1)


@contextmanager
def _interrupts_held_back() -> Iterator[None]:
    """A process that starts in here is safe from Ctrl-C even before it can ignore that itself."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing.resource_tracker import ensure_running

    ensure_running()  # if the first worker started it, it would let interrupts through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
