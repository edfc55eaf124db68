"""Running work on several cores."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each worker holds a partition in memory, and past four the interpreter's lock is the limit.
WORKERS = min(os.cpu_count() or 1, 4)
_TASKS_AHEAD = 4 * WORKERS  # for processes, whose tasks are small
_ITEMS_WORTH_PROCESSES = 12
_IDLE_SECONDS = 10  # a worker whose parent was killed goes by itself


def map_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int = WORKERS
) -> Iterator[Result]:
    """Like `map`, for work in Polars or zlib, which release the interpreter's lock."""
    pool = ThreadPoolExecutor(workers)
    try:
        yield from _map_ahead(pool, work, items, workers)  # each item that waits takes memory
    finally:
        pool.shutdown(cancel_futures=True)


def map_in_processes(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, for work in Python. A few items are not worth starting processes for."""
    from multiprocessing import current_process

    remaining = iter(items)
    first = list(islice(remaining, _ITEMS_WORTH_PROCESSES))
    if len(first) < _ITEMS_WORTH_PROCESSES or WORKERS == 1 or current_process().daemon:
        yield from map(work, chain(first, remaining))
        return
    # Unlike the standard pool, loky's does not run the caller's script again in each worker.
    from loky import ProcessPoolExecutor

    # Or else glibc gives each page's tree back to the system, and asks again for the next.
    env = {"MALLOC_TOP_PAD_": str(4 << 20)}
    pool = ProcessPoolExecutor(
        WORKERS, timeout=_IDLE_SECONDS, initializer=_ignore_interrupts, env=env
    )
    try:
        yield from _map_ahead(pool, work, chain(first, remaining), _TASKS_AHEAD)
    finally:
        pool.shutdown()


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


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process says "Interrupted", once
