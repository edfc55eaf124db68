"""Local copies of what lies in a bucket, for the libraries that need a real file."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Literal

from sitemapsmith.model.errors import IncompleteError
from sitemapsmith.web.bucket_paths import AnyPath, BucketPath


@dataclass(frozen=True)
class Download:
    """It opens as the `copy`, and goes by the `original`'s name in messages."""

    original: BucketPath
    copy: Path

    def __str__(self) -> str:
        return str(self.original)

    def __fspath__(self) -> str:
        return os.fspath(self.copy)

    @property
    def name(self) -> str:
        return self.original.name

    @property
    def suffix(self) -> str:
        return self.original.suffix

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        return self.copy.open(mode)

    def is_file(self) -> bool:
        return self.copy.is_file()


LocalFile = Path | Download


@contextmanager
def downloaded(path: BucketPath) -> Iterator[Download]:
    with TemporaryDirectory() as folder:
        copy = Path(folder, f"copy{path.suffix}")
        _fetch(path, copy)
        yield Download(path, copy)


def mirror(top: BucketPath, folder: Path, is_read: Callable[[str], bool]) -> None:
    """Copy a prefix into a folder. A file that will not be read is left empty."""
    from sitemapsmith.web.s3 import CONNECTIONS

    names = {path.key.removeprefix(top.prefix) for path in top.rglob("*")}
    # A key is any text, so it could lead out of the folder, or be a folder's name as well.
    names = {name for name in names if not {"", ".", ".."} & set(name.split("/"))}
    names -= {str(parent) for name in names for parent in Path(name).parents}

    def copy(name: str) -> None:
        if (path := folder / name).resolve().is_relative_to(folder.resolve()):
            with top.asking():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
            if is_read(name):
                _fetch(top / name, path)

    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        list(pool.map(copy, sorted(names)))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def working_copy(path: AnyPath | None) -> Iterator[Path | None]:
    """A file to make, change or remove. However the block ends, the bucket then gets the same."""
    if not isinstance(path, BucketPath):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy, tag = Path(folder, "copy"), None
        with suppress(FileNotFoundError):
            tag = _fetch(path, copy)
        before = copy.read_bytes()
        try:
            yield copy
        except BaseException:
            with suppress(IncompleteError):  # the error that stopped the job is the one to report
                _put_back(path, copy, before, tag)
            raise
        _put_back(path, copy, before, tag)


def _fetch(path: BucketPath, copy: Path) -> str:
    """Returns the ETag."""
    with path.asking(), copy.open("wb") as file:
        return str(path.s3.get(path.key, file)["ETag"])


def _put_back(path: BucketPath, copy: Path, before: bytes, tag: str | None) -> None:
    try:
        if not copy.exists():
            if tag:
                path.s3.delete(path.key)
        elif (data := copy.read_bytes()) != before:
            path.s3.put_over(tag, path.key, data)
    except OSError as error:
        raise IncompleteError(
            f"The job is done, but {path} cannot be saved: {error.strerror}. Check the access "
            "there, and give each job a --state of its own."
        ) from None
