"""s3://BUCKET/KEY, to be read as a `Path` is."""

import errno
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, Literal, Self

from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.options import StrPath
from sitemapsmith.text.messages import Message, cause_of

if TYPE_CHECKING:
    from sitemapsmith.web.s3 import S3

_SCHEME = "s3://"
_HELD_BYTES = 16 << 20  # a larger download waits on disk


def is_bucket(location: object) -> bool:
    return str(location).lower().startswith(_SCHEME)


@dataclass(frozen=True, order=True)
class BucketPath:
    """Paths that come from one another share a client, and remember each listing.

    Where the bucket cannot be asked, that is an `IncompleteError`, and never taken for a no.
    """

    bucket: str
    key: str  # with no slash at either end
    s3: "S3" = field(compare=False, repr=False)
    _listings: dict[str, dict[str, bool]] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def parse(cls, location: str) -> Self:
        from sitemapsmith.web.s3 import S3

        bucket, _, key = location[len(_SCHEME) :].partition("/")
        if not re.fullmatch(r"[\w.-]+", bucket, re.ASCII):
            raise UsageError(
                Message(
                    "A bucket's address is s3://BUCKET/PREFIX. Credentials and the endpoint come "
                    "from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
                )
            )
        return cls(bucket, key.strip("/"), S3(bucket))

    def __str__(self) -> str:
        return f"{_SCHEME}{self.bucket}/{self.key}".rstrip("/")

    def __truediv__(self, name: str) -> Self:
        return self.joinpath(name)

    def joinpath(self, *names: str) -> Self:
        return replace(self, key="/".join(filter(None, [self.key, *names])))

    def at(self, location: str) -> Self:
        """Return another path in the same bucket, from its text."""
        return replace(self, key=location[len(_SCHEME) :].partition("/")[2])

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def parent(self) -> Self:
        return replace(self, key=self.key.rpartition("/")[0])

    @property
    def prefix(self) -> str:
        """The keys inside it start with this."""
        return f"{self.key}/" if self.key else ""

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def is_file(self) -> bool:
        if not self.key or self.parent.key in self._listings:
            return self._listings.get(self.parent.key, {}).get(self.name, False)
        with self.asking():
            try:
                self.s3.call("head_object", Key=self.key)
            except FileNotFoundError:
                return False
            except PermissionError:  # with access to one prefix, the prefix itself is forbidden
                return not self._listing() and self.parent._listing().get(self.name, False)
        return True

    def is_dir(self) -> bool:
        if self.key and self.parent.key in self._listings:
            return self._listings[self.parent.key].get(self.name) is False
        return not self.is_file() and (bool(self._listing()) or not self.key)

    def iterdir(self) -> Iterator[Self]:
        return map(self.joinpath, self._listing())

    def rglob(self, pattern: str) -> Iterator[Self]:
        """Return the files at any depth whose names match."""
        with self.asking():
            paths = (replace(self, key=key) for key in self.s3.list(self.prefix, is_deep=True).keys)
        return (path for path in paths if fnmatchcase(path.name, pattern))

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        file = tempfile.SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115
        try:
            with self.asking():
                self.s3.get(self.key, file)
        except BaseException:
            file.close()
            raise
        file.seek(0)
        return file

    def head(self, length: int) -> bytes:
        with self.asking():
            return self.s3.read(self.key, length)

    @contextmanager
    def asking(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno == errno.ENOENT:
                raise
            raise IncompleteError(
                Message(
                    "Cannot read {path}: {cause}. Check the address, the AWS credentials and "
                    "AWS_ENDPOINT_URL.",
                    path=str(self),
                    cause=cause_of(error),
                )
            ) from None

    def _listing(self) -> dict[str, bool]:
        """Return each name in it, and whether that is a file's."""
        if self.key not in self._listings:
            with self.asking():
                keys, folders = self.s3.list(self.prefix)
            found = dict.fromkeys(folders, False) | dict.fromkeys(keys, True)
            names = {key[len(self.prefix) :].rstrip("/"): found[key] for key in found}
            self._listings[self.key] = {name: names[name] for name in sorted(names) if name}
        return self._listings[self.key]


AnyPath = Path | BucketPath


def any_path(location: StrPath) -> AnyPath:
    text = os.fspath(location)
    return BucketPath.parse(text) if is_bucket(text) else Path(text)


def is_inside(location: object, folder: object) -> bool:
    """Tell whether it is that folder, or lies in it. Either may be in a bucket."""
    if is_bucket(location) or is_bucket(folder):
        inner, outer = (f"{str(path)[len(_SCHEME) :].rstrip('/')}/" for path in (location, folder))
        return is_bucket(location) == is_bucket(folder) and inner.startswith(outer)
    return Path(str(location)).resolve().is_relative_to(Path(str(folder)).resolve())


def local_path(location: StrPath, what: Message | str) -> Path:
    if is_bucket(location):
        raise UsageError(
            Message(
                "{what} has to be on this machine, and {location} is in a bucket.",
                what=what,
                location=location,
            )
        )
    return Path(location)
