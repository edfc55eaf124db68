"""From what a caller passes as a source to the batches that it holds."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.core.errors import UsageError, did_you_mean
from sitemapsmith.core.options import Options
from sitemapsmith.core.page import Page, Source
from sitemapsmith.core.site import Site
from sitemapsmith.sources.files import ROW_SUFFIXES, STDIN, file_batches
from sitemapsmith.sources.records import record_batches


@dataclass(frozen=True)
class Inputs:
    locations: list[str]
    records: Iterable[object]

    @classmethod
    def of(cls, source: Any) -> "Inputs":
        """A string alone is a location. In an iterable it is a URL."""
        if isinstance(source, str | os.PathLike | Source):
            return cls([_location(source)], ())
        if isinstance(source, Page | Mapping):
            return cls([], [source])
        if not isinstance(source, Iterable):
            raise UsageError(
                f"A source is a path, an address or an iterable of pages, not {source!r}."
            )
        if not isinstance(source, list | tuple) or not source:
            return cls([], source)
        if all(
            isinstance(s, str) and s.endswith(ROW_SUFFIXES) and Path(s).is_file() for s in source
        ):
            raise UsageError(
                f"In a list, a string is a URL. To read that file, pass Path({source[0]!r})."
            )
        kinds = tuple(k for k in set(map(type, source)) if issubclass(k, os.PathLike | Source))
        if not kinds:
            return cls([], source)
        locations = [_location(item) for item in source if isinstance(item, kinds)]
        return cls(locations, [item for item in source if not isinstance(item, kinds)])

    def batches(self, site: Site, options: Options) -> Iterator[Batch]:
        for location in self.locations:
            yield from file_batches(Path(location), options)
        yield from record_batches(enumerate(self.records, 1), "<python>", options.columns)


def _location(source: str | os.PathLike[str] | Source) -> str:
    location = source.location if isinstance(source, Source) else os.fspath(source)
    path = Path(location)
    if location != STDIN and "://" not in location and not path.exists():
        siblings = (str(sibling) for sibling in path.parent.glob("*"))
        raise UsageError(f"{location} does not exist.{did_you_mean(location, siblings)}")
    return location
