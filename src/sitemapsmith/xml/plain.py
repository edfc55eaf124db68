"""This module defines a *plain* entry, and reads a run of them without an XML parser.

A plain entry is written as most generators write it: `<url>`, its `<loc>`, its other values in the
schema's order, and any links, images and videos under their usual prefixes. It has no comment, no
other attribute, and no reference but XML's own five.

The reader accepts only what it can prove well-formed, and means by it what `elements` would. If
anything in a run is not plain, it returns None and lxml reads that run, so it never has a fault to
report. Property tests hold it to lxml, and hold `plain_columns`, which uses the same forms, to it.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate, compress, permutations, repeat

from sitemapsmith.clean.fields import TAG_NAMES
from sitemapsmith.model.batch import Batch, Document
from sitemapsmith.model.limits import EXTENSION_NS
from sitemapsmith.model.page import Links, Video
from sitemapsmith.text.display import XML_ENTITIES
from sitemapsmith.xml.videos import VIDEO_ATTRIBUTES, VIDEO_TAGS, video_of

SPACE = r"[ \t\n]*+"
# A URL has no white space, and nothing that XML forbids.
URL = r'[^"<>\x00-\x20\x7f-\xa0\u1680\u2000-\u205f\u3000\ufffe\uffff]++'
# Each nested field's tags start so.
NESTED_STARTS = {"alternates": "<xhtml:", "images": "<image:", "videos": "<video:"}

_ATTRIBUTES = ('rel="alternate"', 'hreflang="[A-Za-z0-9_-]++"', f'href="{URL}"')
_LINK = "|".join(r"[ \t\n]++".join(order) for order in permutations(_ATTRIBUTES))
_TEXT = r"[^<>\x00-\x08\x0b-\x1f\ufffe\uffff]*+"
_VIDEO = "".join(
    rf'(?:<video:{name}(?: {VIDEO_ATTRIBUTES.get(name, "allow_embed")}="{URL}")?+>'
    rf"{_TEXT}</video:{name}>{SPACE}){'*' if name == 'tag' else '?'}+"
    for name in VIDEO_TAGS
)
_EXTENSIONS = {
    "xhtml": rf"<xhtml:link[ \t\n]++(?:{_LINK}){SPACE}/>",
    "image": rf"<image:image>{SPACE}<image:loc>{URL}</image:loc>{SPACE}</image:image>",
    "video": rf"<video:video>{SPACE}{_VIDEO}</video:video>",
}
_WHOLE_CDATA = re.compile(r"><!\[CDATA\[([^<>\]]*+)\]\]>(?=</)")
_OTHER_REFERENCE = re.compile("&(?!amp;|lt;|gt;|quot;|apos;)")

_VALUES = "".join(f"(?:<{tag}>([^<]+)</{tag}>{SPACE})?+" for tag in TAG_NAMES)
_TAGS = r"((?:<(?:xhtml:|/?image:|/?video:)[^>]*+>[^<]*+)++)?+"
_ENTRY = re.compile(f"<url>{SPACE}<loc>([^<]+)</loc>{SPACE}{_TAGS}{_VALUES}{_TAGS}</url>({SPACE})")
# Splitting at `_ENTRY` gives so many parts for each entry: its groups, and the text that follows.
_PARTS = _ENTRY.groups + 1

_CODES = re.compile(r'hreflang="(?<=\shreflang=")([^"]*)')
_HREFS = re.compile(r'href="(?<=\shref=")([^"]*)')
_IMAGES = re.compile("<image:loc>([^<]*)")
_VIDEO_EDGE = re.compile("</?video:video>")
_VIDEO_CHILDREN = re.compile(r'<video:(\w++)(?: \w++="([^"]*+)")?+>([^<]*+)')


def extension_forms(namespaces: Mapping[str, str]) -> dict[str, str]:
    """Return the pattern of each extension that the file declares. Any other is malformed."""
    declared = (name for name in _EXTENSIONS if namespaces.get(name) == EXTENSION_NS[name])
    return {name: _EXTENSIONS[name] + SPACE for name in declared}


def plain_text(text: str) -> str | None:
    """Return the text if it has no reference but XML's own five, or else None.

    A CDATA section that is an element's whole value is unwrapped. Any other fits no form.
    """
    if "!" in text and "<![CDATA[" in text:  # one letter is found far sooner
        parts = _WHOLE_CDATA.split(text)
        parts[1::2] = [">" + value.replace("&", "&amp;") for value in parts[1::2]]
        text = "".join(parts)
    return None if "&" in text and _OTHER_REFERENCE.search(text) else text


def plain_entries(
    run: str, lines: range, document: Document, namespaces: Mapping[str, str]
) -> Batch | None:
    """Return the entries of a run, or None unless all are plain.

    The run starts on `lines.start` and ends on `lines.stop`. Columns that not every job looks at
    are given as functions.
    """
    if (text := plain_text(run)) is None:
        return None
    parts = _ENTRY.split(text)
    if len(parts) == 1 or parts[0].strip(" \t\n") or any(parts[_PARTS::_PARTS]):
        return None  # something lies outside the plain entries
    locs, before, *columns, tags, gaps = (parts[group::_PARTS] for group in range(1, _PARTS))

    # The values are tested all at once, as a call for each entry would take most of the time.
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
    if any(before):  # some extension tags come before the plain values
        valued = map(any, zip(*columns, strict=True))
        if document.is_in_order and any(compress(before, valued)):
            return None  # lxml's way reports that, once for the file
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
    """Return the line of each `<loc>`. `gaps` is the white space round the entries."""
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


# Each of these takes the extension tags of one entry.
NESTED_READERS: dict[str, Callable[[str], object]] = {
    "alternates": _links,
    "images": _images,
    "videos": _videos,
}
