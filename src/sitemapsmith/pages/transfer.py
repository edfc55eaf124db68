"""A page's facts on their way from another process."""

from dataclasses import fields
from operator import attrgetter
from typing import Any

from sitemapsmith.model.facts import PageFacts

# A tuple pickles several times faster than an object with fifty fields.
FactValues = tuple[Any, ...]
_values = attrgetter(*(field.name for field in fields(PageFacts)))


def values_of(facts: PageFacts) -> FactValues:
    return _values(facts)


def facts_from(values: FactValues) -> PageFacts:
    return PageFacts(*values)
