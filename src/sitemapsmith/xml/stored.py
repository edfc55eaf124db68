"""This module opens a sitemap in the folder or bucket that a build is about to publish to."""

import io
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import IO

from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import Page
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.file_sources import FileRef, UnavailableError, path_names


class StoredSitemap:
    """This is the `FileSource` for a store, which `read` reads by name."""

    is_whole_site = True
    origin = None
    hosts = ()

    def __init__(self, read: Callable[[str], bytes | None], name: str, root: str = "") -> None:
        """`root` is the folder that stands for the top of the site."""
        self._read, self._name = read, name
        self._folders = list(dict.fromkeys([name[: name.rfind("/") + 1], root]))

    def pages(self, others: Collection[str] = ()) -> Iterator[Page]:
        from sitemapsmith.xml.walk import pages_in  # most builds need no XML parser

        return pages_in(self, others)

    def missing_children(self, others: Collection[str]) -> list[str]:
        from sitemapsmith.xml.walk import MISSING_CHILD, Walk

        issues = (event for event in Walk(self, others=others) if isinstance(event, Issue))
        return [issue.url for issue in issues if issue.rule == MISSING_CHILD.unread and issue.url]

    def entry_points(self) -> list[FileRef]:
        return [FileRef(self._name, None)]

    def child(self, loc: str, parent: FileRef) -> FileRef:
        return FileRef("/" + "/".join(path_names(loc)), loc)

    def open(self, ref: FileRef, upcoming: Sequence[FileRef]) -> IO[bytes]:
        names = path_names(ref.name)
        tails = ("/".join(names[start:]) for start in range(len(names)))
        endings = (folder + tail for tail in tails for folder in self._folders)
        others = (ending for ending in endings if ending != self._name)
        for name in others if ref.address else [ref.name]:
            with suppress(OSError):
                if (data := self._read(name)) is not None:
                    return io.BytesIO(data)
        raise UnavailableError(Message("no such file"))

    def robots(self) -> None:
        return None
