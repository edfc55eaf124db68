"""Local copies of what lies in a bucket, for the libraries that need a real file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Literal

from sitemapsmith.model.errors import IncompleteError
from sitemapsmith.text.messages import Message, cause_of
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
        fetch(path, copy)
        yield Download(path, copy)


@contextmanager
def working_copy(path: AnyPath | None) -> Iterator[Path | None]:
    """Give a file to change or remove. However the block ends, the bucket then gets the same."""
    if not isinstance(path, BucketPath):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy, tag = Path(folder, "copy"), None
        with suppress(FileNotFoundError):
            tag = fetch(path, copy)["ETag"]
        before = copy.read_bytes()
        try:
            yield copy
        except BaseException:
            with suppress(IncompleteError):  # the error that stopped the job is the one to report
                _put_back(path, copy, before, tag)
            raise
        _put_back(path, copy, before, tag)


def fetch(path: BucketPath, copy: Path) -> dict[str, Any]:
    """Download the object, and return its headers."""
    with path.asking(), copy.open("wb") as file:
        return path.s3.get(path.key, file)


def _put_back(path: BucketPath, copy: Path, before: bytes, tag: str | None) -> None:
    try:
        if not copy.exists():
            if tag:
                path.s3.delete(path.key)
        elif (data := copy.read_bytes()) != before:
            path.s3.put_over(tag, path.key, data)
    except OSError as error:
        raise IncompleteError(
            Message(
                "The job is done, but {path} cannot be saved: {cause}. Check the access there, "
                "and give each job a --state of its own.",
                path=str(path),
                cause=cause_of(error),
            )
        ) from None
