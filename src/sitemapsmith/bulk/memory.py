"""How much memory a job may take. Each part that holds data takes a share of it."""

import mmap
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from sitemapsmith.bulk.workers import WORKERS

MOST_BYTES = 512 << 20

_OWN_PAGES = Path("/proc/self/statm")
OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# The folder and the file of a limit, by the controller's name in cgroup v2 and in v1.
_LIMIT_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}


@cache
def budget() -> int:
    """Return `MOST_BYTES`, or the container's limit where that is lower."""
    limits = [MOST_BYTES]
    for file in _limit_files():
        with suppress(OSError, ValueError):  # a group with no limit has no file, or says "max"
            limits.append(int(file.read_text()))
    return min(limits)


def scaled(size: int) -> int:
    """Scale a size that suits the usual budget to this one, but not so far as to cost time."""
    return max(size * budget() // MOST_BYTES, size // 4, 1)


def part_bytes() -> int:
    """Return the bytes of rows for one worker at a time. Its work takes several times as much."""
    return max(budget() // 40, 1)


def held_bytes() -> int:
    """Return the bytes of rows that may wait in memory for the next stage."""
    return budget() * 3 // 4


def is_tight() -> bool:
    """Return whether the process has left its workers hardly an eighth of the budget each."""
    return _used_bytes() > budget() * (1 - WORKERS / 7.5)


def is_nearly_spent() -> bool:
    return _used_bytes() > budget() * (1 - WORKERS / 15)


def _used_bytes() -> int:
    with suppress(OSError):  # only Linux tells
        return int(_OWN_PAGES.read_text().split()[1]) * mmap.PAGESIZE
    return 0


def _limit_files() -> list[Path]:
    """Return the files of this process's cgroup and of those above it, as any of them can bind."""
    files: list[Path] = []
    with suppress(OSError):  # only Linux has them
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controller, own = line.split(":", 2)
            if controller in _LIMIT_FILES:
                folder, name = _LIMIT_FILES[controller]
                group = PurePosixPath(own.lstrip("/"))
                files += (CGROUPS / folder / each / name for each in (group, *group.parents))
    return files
