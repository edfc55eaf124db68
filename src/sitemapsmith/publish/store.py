"""What publishing needs of the place that serves the files."""

from contextlib import AbstractContextManager
from typing import Protocol

STAGED = ".sitemapsmith-"  # the start of a name that is not live yet


class Store(Protocol):
    """Names are relative and use `/`. A store is sent to Spark's executors, so it is picklable."""

    location: str

    def lock(self) -> AbstractContextManager[None]:
        """Keep other builds out, where that is possible."""

    def names(self) -> list[str]:
        """The files named `sitemap*`, at the top and in folders that could be a host's."""

    def read(self, name: str, length: int = -1) -> bytes | None: ...

    def holds(self, name: str, data: bytes) -> bool:
        """Whether the live file has exactly these bytes."""

    def stage(self, name: str, data: bytes) -> None:
        """Do all of writing the file that can fail. Staging a file twice does no harm."""

    def commit(self, name: str) -> None:
        """Make a staged file live, whole."""

    def put(self, name: str, data: bytes) -> None:
        """Replace a live file at once, and leave alone what is staged for it."""

    def copy(self, name: str, other: str) -> None:
        """Give a live file's bytes a second name."""

    def remove(self, name: str) -> None: ...

    def tidy(self) -> None:
        """Remove what this build, or a killed one, staged and never committed."""


def may_be_host(folder: str) -> bool:
    return not folder.startswith(".") and ("." in folder or folder.startswith("localhost"))
