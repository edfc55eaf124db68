"""Pages on their way from another process, or to a temporary file. Never a stored format."""

import pickle
from dataclasses import fields
from operator import attrgetter
from typing import Any

from zlib_ng import zlib_ng

from sitemapsmith.model.facts import PageFacts

# A tuple pickles several times faster than an object with fifty fields.
FactValues = tuple[Any, ...]
_values = attrgetter(*(field.name for field in fields(PageFacts)))


def values_of(facts: PageFacts) -> FactValues:
    return _values(facts)


def facts_from(values: FactValues) -> PageFacts:
    return PageFacts(*values)


def compressed(value: object) -> bytes:
    """For what has to wait. A site's URLs are so alike that they shrink to a tenth."""
    return zlib_ng.compress(pickle.dumps(value), 1)


def decompressed(data: bytes) -> Any:
    return pickle.loads(zlib_ng.decompress(data))
