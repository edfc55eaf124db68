"""Where a JSON document keeps its pages: in a list, or in an object that has a key for each."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sitemapsmith.clean.fields import field_named
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import TableOptions
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import looks_like_url, may_be_url
from sitemapsmith.sources.header import SAMPLE_ROWS
from sitemapsmith.sources.records import mapping_columns

Steps = tuple[str | int, ...]  # a key of an object, or 0 for the only item of a list
OWN_KEY = "#key"  # how --column names the key under which an object has a record

_MAX_DEPTH = 5
_MAKES_A_URL = re.compile("(?i).*(?:slug|handle|url|path|link).*")


class Collection(NamedTuple):
    steps: Steps
    value: list[Any] | dict[str, Any]

    def __str__(self) -> str:
        """As jq writes it."""
        return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in self.steps) or "."

    @property
    def is_named_for_pages(self) -> bool:
        """Beside `pages` or `posts`, a list of `tags` or of `errors` is no rival."""
        name = str(self.steps[-1]) if self.steps else "pages"
        return field_named(name) == "loc" or name == "posts"

    def first_records(self, choice: Choice) -> list[Any]:
        return list(records_of(self.value, choice))[:SAMPLE_ROWS]

    def has_pages(self, choice: Choice) -> bool:
        records, is_list = self.first_records(choice), isinstance(self.value, list)
        if is_list and self.is_named_for_pages and all(isinstance(r, str) for r in records):
            return True  # they may be bare names
        return sum(is_page(record, choice) for record in records) * 2 > len(records)


def pages_in(document: object, file: str, choice: Choice) -> Collection | None:
    """None if the document is itself one page."""
    found = _candidates(document, choice)
    if len(found) > 1:
        raise UsageError(
            f"{file} has several lists of URLs: {', '.join(map(str, found[:8]))}. "
            f"Take out the one to list, as with: jq '{found[0]}' {file}"
        )
    if not found and not is_page(document, choice):
        raise UsageError(
            f"{file} has no list of URLs, or of pages with a URL.{_advice(document, file)}"
        )
    return found[0] if found else None


def records_of(part: list[Any] | dict[str, Any], choice: Choice) -> Iterable[object]:
    if isinstance(part, list):
        return part
    return (_record(key, value, choice) for key, value in part.items())


def is_page(value: object, choice: Choice) -> bool:
    if not isinstance(value, dict):
        return isinstance(value, str) and may_be_url(value)
    has_list = any(field_named(key) == "loc" and isinstance(value[key], list) for key in value)
    (loc,) = Batch("", mapping_columns([value], choice)).values("loc")
    return not has_list and (isinstance(loc, str) or (loc is not None and bool(choice.templates)))


def _record(key: str, value: object, choice: Choice) -> object:
    fields = value if isinstance(value, dict) else {}
    if OWN_KEY in choice.cells:
        return {OWN_KEY: key, **fields}
    if not looks_like_url(key):
        return value
    if isinstance(value, str) and looks_like_url(value):
        return None  # as in a map of redirects, either could be the page
    return {**fields, "loc": key}


def _candidates(document: object, choice: Choice) -> list[Collection]:
    every = list(_collections(document, ()))
    lists = [found for found in every if isinstance(found.value, list)]
    named = [found for found in lists if found.is_named_for_pages]
    # If the posts have no URL, it is not the authors' home pages that are meant.
    lacks_urls = any(found.value and not found.has_pages(choice) for found in named if found.steps)
    keyed = [] if is_page(document, choice) else [c for c in every if isinstance(c.value, dict)]
    for choices in (named, [] if lacks_urls else lists, [] if lacks_urls else keyed):
        if found := [one for one in choices if one.has_pages(choice)]:
            return [one for one in found if not any(_is_inside(one, other) for other in found)]
    return []


def _is_inside(one: Collection, other: Collection) -> bool:
    return one.steps != other.steps and one.steps[: len(other.steps)] == other.steps


def _collections(value: object, steps: Steps) -> Iterator[Collection]:
    if not isinstance(value, list | dict) or len(steps) > _MAX_DEPTH:
        return
    yield Collection(steps, value)
    if isinstance(value, list):
        if len(value) == 1:  # Ghost wraps its whole export in such a list
            yield from _collections(value[0], (*steps, 0))
        return
    for key, inner in value.items():
        # `images` and `alternates` hold URLs too, and so may any part of a page.
        if field_named(key) in (None, "loc") and not looks_like_url(key):
            yield from _collections(inner, (*steps, key))


def _advice(document: object, file: str) -> str:
    """An option that has been tried on the document."""
    plain, every = Choice(TableOptions()), list(_collections(document, ()))
    every.sort(key=lambda c: (not (c.steps and c.is_named_for_pages), -len(c.value)))
    for collection in every:
        records = collection.first_records(plain)
        if not records or not all(isinstance(record, dict) for record in records):
            continue
        keys = [key for key, value in records[0].items() if isinstance(value, str | int)]
        others = [OWN_KEY] if isinstance(collection.value, dict) else keys
        if not (likely := [*filter(_MAKES_A_URL.fullmatch, keys), *others]):
            continue
        template = f"/{{{likely[0]}}}"
        option = "--column " + shlex.quote(f"loc={template}")
        advice = f" Make each URL from a key, as in {option}. The keys: {', '.join(keys[:20])}."
        found = _candidates(document, Choice(TableOptions(columns={"loc": template})))
        if [one.steps for one in found] == [collection.steps]:
            return advice
        return f" Take out the records to list, as with: jq '{collection}' {file}.{advice}"
    return ""
