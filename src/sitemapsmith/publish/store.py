"""This module defines a *store*: the place that serves the files, as publishing sees it."""

from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol, runtime_checkable

STAGED = ".sitemapsmith-"  # the start of a name that is not live yet
# No Content-Encoding goes with .gz: a client would inflate it unasked, and still see the name .gz.
_CONTENT_TYPES = {
    "xml": "application/xml; charset=utf-8",
    "gz": "application/gzip",
    "css": "text/css; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
    "json": "application/json",
}


class FileVersion(NamedTuple):
    """This tells one version of a live file from the next."""

    modified: float | None  # in Unix time
    tag: str  # it changes when the file does


@runtime_checkable
class Store(Protocol):
    """Names are relative and use `/`. A store is sent to Spark's executors, so it is picklable."""

    location: str

    def lock(self) -> AbstractContextManager[None]:
        """Keep other builds out."""

    def names(self) -> list[str]:
        """List the files that `may_be_ours`, at the top and in the folders that `may_be_host`."""

    def read(self, name: str, length: int = -1) -> bytes | None: ...

    def version(self, name: str) -> FileVersion | None: ...

    def holds(self, name: str, data: bytes) -> bool:
        """Tell whether the live file is already as writing these bytes would leave it."""

    def stage(self, name: str, data: bytes) -> None:
        """Do all of writing the file that can fail. Staging a file twice does no harm."""

    def commit(self, name: str) -> None:
        """Make a staged file live, whole."""

    def put(self, name: str, data: bytes) -> None:
        """Replace a live file at once, and leave alone what is staged for it."""

    def copy(self, name: str, other: str) -> None:
        """Give a live file's bytes a second name."""

    def remove(self, name: str) -> None: ...


def staged_name(name: str, start: str = STAGED) -> str:
    folder, slash, last = name.rpartition("/")
    return folder + slash + start + last


def tidy(store: Store) -> None:
    """Remove what this build, or a killed one, staged and never committed."""
    for name in store.names():
        if name.rpartition("/")[2].startswith(STAGED):
            store.remove(name)


def content_type(name: str) -> str:
    return _CONTENT_TYPES.get(name.rpartition(".")[2], "application/octet-stream")


def may_be_host(folder: str) -> bool:
    return not folder.startswith(".") and ("." in folder or folder.startswith("localhost"))


def may_be_ours(name: str) -> bool:
    last = name.rpartition("/")[2]
    return last.startswith(("sitemap", STAGED)) or last.endswith((".xml", ".xml.gz"))
