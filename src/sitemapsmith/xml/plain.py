"""The quick way through a run of entries that are all written in the usual way.

It accepts only what it can prove well-formed, and means by it what `elements` would.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate, compress, repeat

from sitemapsmith.clean.fields import TAG_NAMES
from sitemapsmith.model.batch import Batch, Document
from sitemapsmith.model.page import Links, Video
from sitemapsmith.text.display import XML_ENTITIES
from sitemapsmith.xml.plain_forms import NESTED_STARTS, SPACE, extension_forms, plain_text
from sitemapsmith.xml.videos import video_of

_S = SPACE
_VALUES = "".join(f"(?:<{tag}>([^<]+)</{tag}>{_S})?+" for tag in TAG_NAMES)
_TAGS = r"((?:<(?:xhtml:|/?image:|/?video:)[^>]*+>[^<]*+)++)?+"
_ENTRY = re.compile(f"<url>{_S}<loc>([^<]+)</loc>{_S}{_TAGS}{_VALUES}{_TAGS}</url>({_S})")
_COLUMNS = _ENTRY.groups + 1

_CODES = re.compile(r'hreflang="(?<=\shreflang=")([^"]*)')
_HREFS = re.compile(r'href="(?<=\shref=")([^"]*)')
_IMAGES = re.compile("<image:loc>([^<]*)")
_VIDEO_EDGE = re.compile("</?video:video>")
_VIDEO_CHILDREN = re.compile(r'<video:(\w++)(?: \w++="([^"]*+)")?+>([^<]*+)')


def plain_entries(
    run: str, lines: range, document: Document, namespaces: Mapping[str, str]
) -> Batch | None:
    """The run starts on `lines.start` and ends on `lines.stop`."""
    if (text := plain_text(run)) is None:
        return None
    parts = _ENTRY.split(text)
    if len(parts) == 1 or parts[0].strip(" \t\n") or any(parts[_COLUMNS::_COLUMNS]):
        return None
    locs, before, *columns, tags, gaps = (parts[column::_COLUMNS] for column in range(1, _COLUMNS))
    distinct_values = [set(column) - {None} for column in columns]
    values = "".join(map("".join, distinct_values))
    all_locs = " ".join(locs)
    if not _is_bare(values) or "&" in values or " " in values:
        return None
    if not _is_bare(all_locs) or all_locs.count(" ") >= len(locs):
        return None
    if "&" in all_locs:
        locs = _unescape(all_locs).split(" ")

    batch = Batch(document.name, {"loc": locs}, documents=[document], is_plain=True)
    batch.columns |= compress(zip(TAG_NAMES, columns, strict=True), distinct_values)
    batch.columns["line"] = partial(_lines, text, lines, [parts[0], *gaps])
    if any(before):
        valued = map(any, zip(*columns, strict=True))
        if document.is_in_order and any(compress(before, valued)):
            return None  # the careful way reports that, once for the file
        tags = [(first or "") + (second or "") for first, second in zip(before, tags, strict=True)]
    if any(tags):
        distinct = "\0".join(set(tags) - {None, ""})
        allowed = "".join(f"{form}|" for form in extension_forms(namespaces).values())
        if "\0" in text or not re.fullmatch(rf"(?:{allowed}\x00)*+", distinct):
            return None
        for name, start in NESTED_STARTS.items():
            if start in distinct:
                batch.columns[name] = partial(_read_each_once, NESTED_READERS[name], tags)
    return batch


def _is_bare(text: str) -> bool:
    return text.isprintable() and "]]>" not in text


def _unescape(text: str) -> str:
    if "&" not in text:
        return text
    for character, entity in reversed(XML_ENTITIES.items()):
        text = text.replace(entity, character)
    return text


def _lines(text: str, lines: range, gaps: list[str]) -> Sequence[int]:
    """`gaps` is the white space before each entry, and after the last."""
    breaks = list(map(str.count, gaps, repeat("\n")))
    if sum(breaks) != len(lines):  # some lie inside entries
        breaks = list(map(str.count, text.split("<loc>"), repeat("\n")))
    return list(accumulate(breaks, initial=lines.start))[1:-1]


def _read_each_once(read: Callable[[str], object], tags: list[str]) -> list[object]:
    values = {text: read(text) if text else None for text in dict.fromkeys(tags)}
    return list(map(values.__getitem__, tags))


def _links(text: str) -> Links:
    if "<video:" in text:  # a description may hold what looks like a link's attribute
        text = "".join(_VIDEO_EDGE.split(text)[::2])
    hrefs = _HREFS.findall(text)
    urls = map(_unescape, hrefs) if "&" in text else hrefs
    return tuple(zip(_CODES.findall(text), urls, strict=True))


def _images(text: str) -> tuple[str, ...]:
    locs = _IMAGES.findall(text)
    return tuple(map(_unescape, locs) if "&" in text else locs)


def _videos(text: str) -> tuple[Video, ...]:
    videos = []
    for part in _VIDEO_EDGE.split(text)[1::2]:
        children = _VIDEO_CHILDREN.findall(part)
        if "&" in part:
            children = [(name, _unescape(value), _unescape(text)) for name, value, text in children]
        videos.append(video_of(children))
    return tuple(videos)


# Each takes the extension tags of one entry.
NESTED_READERS: dict[str, Callable[[str], object]] = {
    "alternates": _links,
    "images": _images,
    "videos": _videos,
}
