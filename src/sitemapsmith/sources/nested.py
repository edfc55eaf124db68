"""Alternates, images, videos and news, in the forms that programs and exports give them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from dataclasses import fields
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar

import orjson
import polars as pl

from sitemapsmith.bulk.batch import NESTED_FIELDS, Batch
from sitemapsmith.model.issues import Action, Note
from sitemapsmith.model.page import News, Video
from sitemapsmith.sources.cells import text_series

Medium = TypeVar("Medium", Video, News)
Pairs = tuple[tuple[Any, Any], ...]
_BETWEEN_URLS = re.compile(r"(?:[,;|]\s*|\s+)(?=https?://|/)")
_FIELD_NAMES = {kind: {field.name for field in fields(kind)} for kind in (Video, News)}


def add_nested(batch: Batch, columns: Mapping[str, Sequence[Any]]) -> None:
    def read(name: str, convert: Callable[[Any], Any]) -> Iterator[Any]:
        for row, value in enumerate(columns[name]):
            try:
                yield convert(_parsed(value) if type(value) is str else value) if value else ()
            except (TypeError, ValueError, AttributeError):
                line, loc = batch.rows.select("line", "loc").row(row)
                problem = f"its {name} field is not in the documented form"
                batch.notes.append(Note("bad-row", Action.WARNING, problem, batch.file, line, loc))
                yield ()

    present = {name for name, values in columns.items() if name in NESTED_FIELDS and any(values)}
    if "alternates" in present:
        numbers: dict[Pairs, int] = {}
        sets = read("alternates", lambda value: numbers.setdefault(_pairs(value), len(numbers)))
        set_column = pl.Series(
            [None if number == () else number for number in sets], dtype=pl.UInt32
        )
        batch.rows = batch.rows.with_columns(set=set_column)
        batch.alternates = links_frame(list(numbers))
    if "images" in present:
        batch.images = images_frame(list(read("images", _image_locs)))
    if present & {"videos", "news"}:
        nothing = [()] * batch.rows.height
        videos = read("videos", _videos) if "videos" in present else nothing
        news = read("news", lambda value: _medium(News, value)) if "news" in present else nothing
        media = enumerate(zip(videos, news, strict=True))
        batch.media = [
            (row, found, article or None) for row, (found, article) in media if found or article
        ]


def links_frame(link_sets: Sequence[Pairs]) -> pl.DataFrame | None:
    """The `set`, `code` and `href` of every link, where `set` is an index into `link_sets`."""
    pairs = list(chain.from_iterable(link_sets))
    if not pairs:
        return None
    codes, hrefs = (text_series(list(map(itemgetter(side), pairs))) for side in (0, 1))
    return pl.DataFrame({"set": owners(link_sets), "code": codes, "href": hrefs}).drop_nulls("href")


def images_frame(image_sets: Sequence[Sequence[Any]]) -> pl.DataFrame | None:
    hrefs = list(chain.from_iterable(image_sets))
    return pl.DataFrame({"row": owners(image_sets), "href": text_series(hrefs)}) if hrefs else None


def owners(sets: Sequence[Sized]) -> pl.Series:
    """For each member of each set, the set's index."""
    sizes = pl.DataFrame({"size": list(map(len, sets))}).with_row_index().filter(pl.col("size") > 0)
    return sizes.select(pl.col("index").repeat_by("size").explode()).to_series()


def _parsed(text: str) -> Any:
    """SQLite and some exports hold JSON as text."""
    return orjson.loads(text) if text.startswith(("[", "{")) else text


def _first(record: Mapping[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if key in record), None)


def _pairs(alternates: Any) -> Pairs:
    if type(alternates) is dict or isinstance(alternates, Mapping):
        return tuple(alternates.items())
    if (
        type(alternates) is tuple
        and set(map(type, alternates)) == {tuple}
        and set(map(len, alternates)) == {2}
    ):
        return alternates
    pairs = (
        (_first(link, "hreflang", "lang", "key"), _first(link, "href", "url", "loc", "value"))
        if isinstance(link, Mapping)
        else link
        for link in alternates
    )
    return tuple((code, href) for code, href in pairs)


def _image_locs(images: Any) -> Sequence[Any]:
    if type(images) in (list, tuple) and set(map(type, images)) == {str}:
        return images  # type: ignore[no-any-return]
    if isinstance(images, str):
        return _BETWEEN_URLS.split(images)
    listed = [images] if isinstance(images, Mapping) else images
    return [
        _first(image, "loc", "url", "src") if isinstance(image, Mapping) else image
        for image in listed
    ]


def _videos(videos: Any) -> list[Video]:
    listed = [videos] if isinstance(videos, Video | Mapping) else videos
    return [_medium(Video, video) for video in listed]


def _medium(kind: type[Medium], value: Any) -> Medium:
    if isinstance(value, kind):
        return value
    # The XML nests a news article's name and language, and names each tag singly.
    tags = value.get("tags") or value.get("tag") or ()
    flat = {
        **value,
        **(value.get("publication") or {}),
        "tags": [tags] if isinstance(tags, str) else list(tags),
    }
    return kind(**{name: flat[name] for name in flat.keys() & _FIELD_NAMES[kind]})
