"""This module makes a folder a store. Each file is written beside its place, and then renamed."""

import logging
import os
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from sitemapsmith.publish.store import STAGED, FileVersion, may_be_host, may_be_ours, staged_name

_log = logging.getLogger(__name__)


def write_beside(path: Path, data: bytes | Iterable[bytes], mode: int | None = None) -> Path:
    """Write a hidden file that can replace `path` in one rename. Without `mode`, as `path` is."""
    temporary = path.with_name(f"{STAGED}{uuid.uuid4().hex}")
    try:
        with temporary.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        if mode is None and path.exists():
            status = path.stat()
            mode = status.st_mode
            if sys.platform != "win32":
                with suppress(PermissionError):
                    os.chown(temporary, status.st_uid, status.st_gid)
        if mode is not None:
            temporary.chmod(mode)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    return temporary


def replace_file(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Change a file in one step, keeping its permissions and any link that leads to it."""
    path = path.resolve()
    write_beside(path, data).replace(path)


class FolderStore:
    def __init__(self, path: Path) -> None:
        self.location = str(path)
        self._root = path.absolute()

    @contextmanager
    def lock(self) -> Iterator[None]:
        _make_folder(self._root)
        with _lock_of(self._root) as take:
            if not take(waits=False):
                _log.warning("Waiting for another build to finish with %s.", self.location)
                take(waits=True)
            yield

    def names(self) -> list[str]:
        hosts = [path for path in self._root.glob("*") if may_be_host(path.name) and path.is_dir()]
        paths = (path for folder in (self._root, *hosts) for path in folder.glob("*"))
        wanted = (path for path in paths if may_be_ours(path.name) and path.is_file())
        return sorted(path.relative_to(self._root).as_posix() for path in wanted)

    def read(self, name: str, length: int = -1) -> bytes | None:
        with suppress(FileNotFoundError), (self._root / name).open("rb") as file:
            return file.read(length)
        return None

    def version(self, name: str) -> FileVersion | None:
        with suppress(FileNotFoundError):
            status = (self._root / name).stat()
            return FileVersion(status.st_mtime, f"{status.st_mtime_ns:x}-{status.st_size:x}")
        return None

    def holds(self, name: str, data: bytes) -> bool:
        return self.read(name, len(data) + 1) == data

    def stage(self, name: str, data: bytes) -> None:
        path = self._target(name)
        _make_folder(path.parent)
        # Whatever the umask, the web server has to read it. robots.txt stays as its owner set it.
        mode = None if path.name == "robots.txt" and path.exists() else 0o644
        write_beside(path, data, mode).replace(_staged(path))

    def commit(self, name: str) -> None:
        path = self._target(name)
        _staged(path).replace(path)

    def put(self, name: str, data: bytes | Iterable[bytes]) -> None:
        write_beside(self._root / name, data, 0o644).replace(self._root / name)

    def copy(self, name: str, other: str) -> None:
        self.put(other, (self._root / name).read_bytes())

    def remove(self, name: str) -> None:
        path = self._root / name
        path.unlink(missing_ok=True)
        self._remove_if_empty(path.parent)

    def _target(self, name: str) -> Path:
        path = self._root / name
        return path.resolve() if path.name == "robots.txt" else path

    def _remove_if_empty(self, folder: Path) -> None:
        if folder != self._root:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def _lock_of(folder: Path) -> Iterator[Callable[..., bool]]:
    """Give a function that takes the lock, waiting for it or not, and says whether it has."""
    if sys.platform == "win32":
        from filelock import FileLock

        # Windows cannot lock a folder; this file goes when the lock does.
        lock = FileLock(folder / ".sitemapsmith.lock")
        release = lock.release

        def acquire(waits: bool) -> None:
            lock.acquire(blocking=waits)
    else:
        import fcntl

        handle = os.open(folder, os.O_RDONLY)
        release = partial(os.close, handle)

        def acquire(waits: bool) -> None:
            fcntl.flock(handle, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))

    def take(waits: bool) -> bool:
        with suppress(BlockingIOError, TimeoutError):
            acquire(waits)
            return True
        return False

    try:
        yield take
    finally:
        release()


def _staged(path: Path) -> Path:
    return path.with_name(staged_name(path.name))


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
