"""Reading the next files of a large sitemap on other cores."""

import sys
from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from sitemapsmith.bulk import memory
from sitemapsmith.bulk.workers import WORKERS, map_in_threads
from sitemapsmith.model.batch import Batch, Document, Event, Events
from sitemapsmith.xml import runs
from sitemapsmith.xml.file_sources import FileRef

_BYTES_WORTH_LOADING = 20 << 20  # reading them in columns saves what loading Polars takes
_READERS = min(WORKERS, 2)  # each holds the interpreter's lock for nearly half of its time
_PARTS_AHEAD = 5


class OpenFile(NamedTuple):
    ref: FileRef
    document: Document
    events: Events
    failure: str | None = None  # why it could not be opened


class ReadAhead:
    def __init__(self) -> None:
        self.in_columns = "polars" in sys.modules

    def of(self, files: Iterator[OpenFile], count: int) -> Iterator[OpenFile]:
        """The files in order. Each has to be read before the next is asked for."""
        for number, file in enumerate(files, 1):
            yield file
            size = file.document.bytes
            if size >= runs.FEWEST_FOR_COLUMNS:
                self.in_columns |= size * (count - number) >= _BYTES_WORTH_LOADING
                if self.in_columns:
                    break
        else:
            return
        yield from map_in_threads(_begun, files, _READERS)


def _begun(file: OpenFile) -> OpenFile:
    """With its first events read: as many as there is room for, while they come in columns."""
    room, read = _PARTS_AHEAD * memory.part_bytes() // _READERS, deque[Event]()
    for event in file.events:
        read.append(event)
        in_python = not isinstance(event, Batch) or isinstance(event.locs, list | tuple)
        if in_python or file.document.bytes > room or memory.is_tight():
            break
    return file._replace(events=chain((read.popleft() for _ in range(len(read))), file.events))
