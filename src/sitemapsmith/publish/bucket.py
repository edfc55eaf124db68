"""An S3 bucket as a store. An object is replaced whole, so staging one already makes it live."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from sitemapsmith.core.errors import UsageError, missing_extra
from sitemapsmith.publish.store import may_be_host

try:
    import fsspec
    import s3fs  # noqa: F401
    from botocore.exceptions import BotoCoreError
except ImportError:
    raise missing_extra("s3", "--out s3://") from None

# No Content-Encoding for .gz: a client would inflate it unasked, and still see the name .gz.
_CONTENT_TYPES = {
    "xml": "application/xml; charset=utf-8",
    "gz": "application/gzip",
    "css": "text/css; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
}


class BucketStore:
    def __init__(self, location: str) -> None:
        self.location = location.rstrip("/")
        self._root = self.location.removeprefix("s3://")
        if (
            "@" in self._root.partition("/")[0]
            or ":" in self._root.partition("/")[0]
            or not self._root
        ):
            raise UsageError(
                "--out takes s3://BUCKET/PREFIX. Credentials and the endpoint come from "
                "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
            )
        self._filesystem: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_filesystem": None}

    def lock(self) -> AbstractContextManager[None]:
        return nullcontext()

    def names(self) -> list[str]:
        top = self._list("")
        hosts = [name for name, is_file in top.items() if not is_file and may_be_host(name)]
        found = top | {
            name: is_file for host in hosts for name, is_file in self._list(host).items()
        }
        files = (name for name, is_file in found.items() if is_file)
        return sorted(name for name in files if name.rpartition("/")[2].startswith("sitemap"))

    def read(self, name: str, length: int = -1) -> bytes | None:
        with self._s3() as s3, suppress(FileNotFoundError):
            path = f"{self._root}/{name}"
            if length < 0:
                return bytes(s3.cat_file(path))
            # A range is an error for an empty object.
            return bytes(s3.cat_file(path, start=0, end=length)) if s3.size(path) else b""
        return None

    def holds(self, name: str, data: bytes) -> bool:
        with self._s3() as s3, suppress(FileNotFoundError):
            about = s3.info(f"{self._root}/{name}")
            digest = hashlib.md5(data, usedforsecurity=False).hexdigest()
            # An ETag is the MD5 only of a plain upload, so a mismatch proves nothing.
            return about["size"] == len(data) and (
                digest in about.get("ETag", "") or self.read(name) == data
            )
        return False

    def stage(self, name: str, data: bytes) -> None:
        with self._s3() as s3:
            s3.pipe_file(
                f"{self._root}/{name}", data, ContentType=_CONTENT_TYPES[name.rpartition(".")[2]]
            )

    def commit(self, name: str) -> None:
        pass

    def remove(self, name: str) -> None:
        with self._s3() as s3:
            s3.rm_file(f"{self._root}/{name}")

    def tidy(self) -> None:
        pass

    def _list(self, folder: str) -> dict[str, bool]:
        """Each name in the folder, and whether it is a file."""
        with self._s3() as s3, suppress(FileNotFoundError):
            entries = s3.ls(f"{self._root}/{folder}".rstrip("/"), detail=True)
            return {e["name"].removeprefix(f"{self._root}/"): e["type"] == "file" for e in entries}
        return {}

    @contextmanager
    def _s3(self) -> Iterator[Any]:
        try:
            self._filesystem = self._filesystem or fsspec.filesystem(
                "s3", use_listings_cache=False, skip_instance_cache=True
            )
            yield self._filesystem
        except BotoCoreError as error:
            raise OSError(str(error)) from None
