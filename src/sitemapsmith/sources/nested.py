"""This module takes alternates, images, videos and news in the forms that programs give them.

This is the edge where values may be of any type, and whatever fails to convert is reported.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import partial
from typing import Any, TypeVar

import orjson

from sitemapsmith.bulk.cells import cell_text
from sitemapsmith.clean.fields import FIELDS, Type
from sitemapsmith.model.batch import Batch, Column
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import Links, News, Video
from sitemapsmith.sources.rows import DOUBTFUL_ROW
from sitemapsmith.text.messages import Message

Medium = TypeVar("Medium", Video, News)
_BETWEEN_URLS = re.compile(r"(?:[,;|]\s*|\s+)(?=https?://|/)")
_FIELD_NAMES = {kind: {field.name for field in fields(kind)} for kind in (Video, News)}


def nested_batch(file: str, columns: dict[str, Column]) -> Batch:
    """Return a batch of these columns, with the nested ones in the form that the stages take."""
    batch = Batch(file, columns)
    link_sets: dict[Links, Links] = {}  # pages with the same links share one object
    readers: dict[Type, Callable[[Any], object]] = {
        Type.LINKS: lambda value: link_sets.setdefault(pairs := _pairs(value), pairs),
        Type.URLS: image_locs,
        Type.VIDEOS: _videos,
        Type.NEWS: partial(_medium, News),
    }

    def read(name: str, reader: Callable[[Any], object]) -> Iterator[object]:
        previous = result = None
        for row, value in enumerate(batch.values(name)):
            try:
                if value != previous:  # a cluster's members mostly follow each other
                    result = reader(_parsed(value)) if value else None
                    previous = value
                yield result
            except (TypeError, ValueError, AttributeError):
                problem = Message("its {name} field is not in the documented form", name=name)
                loc = cell_text(batch.locs[row])
                batch.issues.append(Issue(DOUBTFUL_ROW, problem, file, batch.lines[row], loc))
                yield None

    for field in FIELDS:
        if field.is_nested and field.name in columns and any(batch.values(field.name)):
            columns[field.name] = list(read(field.name, readers[field.type]))
        elif field.is_nested:
            columns.pop(field.name, None)
    return batch


def _parsed(value: Any) -> Any:
    """SQLite and some exports hold JSON as text."""
    return orjson.loads(value) if type(value) is str and value.startswith(("[", "{")) else value


def _first(record: Mapping[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if key in record), None)


def _pairs(alternates: Any) -> Links:
    if type(alternates) is dict or isinstance(alternates, Mapping):
        return tuple(alternates.items())
    pairs = (
        (_first(link, "hreflang", "lang", "key"), _first(link, "href", "url", "loc", "value"))
        if isinstance(link, Mapping)
        else link
        for link in alternates
    )
    return tuple((code, href) for code, href in pairs)


def image_locs(images: Any) -> Sequence[Any]:
    if type(images) in (list, tuple) and set(map(type, images)) == {str}:
        return images  # type: ignore[no-any-return]
    if isinstance(images, str):
        return _BETWEEN_URLS.split(images)
    listed = [images] if isinstance(images, Mapping) else images
    return [_first(one, "loc", "url", "src") if isinstance(one, Mapping) else one for one in listed]


def _videos(videos: Any) -> Sequence[Video | dict[str, Any]]:
    """Dicts that have only a video's own fields stay as they are, which saves most of the time."""
    if type(videos) is list and all(map(_is_plain_video, videos)):
        return videos
    listed = [videos] if isinstance(videos, Video | Mapping) else videos
    return [_medium(Video, video) for video in listed]


def _is_plain_video(video: Any) -> bool:
    is_known = type(video) is dict and _FIELD_NAMES[Video].issuperset(video)
    return is_known and ("tags" not in video or type(video["tags"]) is list)


def _medium(kind: type[Medium], value: Any) -> Medium:
    if isinstance(value, kind):
        return value
    # The XML nests a news article's name and language, and names each tag singly.
    tags = value.get("tags") or value.get("tag") or ()
    flat = {**value, **(value.get("publication") or {})}
    flat["tags"] = [tags] if isinstance(tags, str) else list(tags)
    return kind(**{name: flat[name] for name in flat.keys() & _FIELD_NAMES[kind]})
