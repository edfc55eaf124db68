"""Parsed elements to entries: any spelling, order or namespace, with a fault for what is wrong."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from lxml.etree import _Element

from sitemapsmith.model.issues import Fault
from sitemapsmith.model.limits import EXTENSION_NS, SITEMAP_NS
from sitemapsmith.model.page import News, Video
from sitemapsmith.xml.events import NO_EXTENSIONS, Document, Entries, Extensions
from sitemapsmith.xml.feeds import item_date, item_url
from sitemapsmith.xml.videos import VIDEO_ATTRIBUTES, VIDEO_TAGS, video_of

_VALUES = ("lastmod", "changefreq", "priority")
_ENTRY_TAGS = ("loc", *_VALUES)
_EXTENSION_PREFIXES = {"link": "xhtml", "image": "image", "video": "video", "news": "news"}
_RETIRED = {
    "image": {"caption", "title", "geo_location", "license"},
    "video": {"category", "gallery_loc", "price", "tvshow", "id", "content_segment_loc"},
    "news": {"access", "genres", "keywords", "stock_tickers"},
}


@lru_cache(maxsize=1024)
def split_tag(tag: str) -> tuple[str, str]:
    namespace, _, name = tag.rpartition("}")
    return namespace[1:], name


def _text(element: _Element) -> str:
    return (element.text or "").strip()


class EntryCollector:
    """Gathers one file's entries, a run at a time."""

    def __init__(
        self, document: Document, entry_name: str, report: Callable[[Fault], None]
    ) -> None:
        self._document, self._entry_name, self._report = document, entry_name, report
        self._rows: list[tuple[Any, ...]] = []
        self._said: set[str] = set()
        self._offset = 0

    def add(self, root: _Element, first_line: int) -> None:
        self._offset = first_line - 1
        if self._document.kind in ("rss", "feed"):
            for item in root.iter(f"{{*}}{self._entry_name}"):
                self._add_feed_item(item)
            return
        for element in root:
            if split_tag(element.tag)[1] == self._entry_name:
                self._check_namespace(element, root)
                self._add_entry(element)
            else:
                self._unknown(element, root)
        if _text(root) or any((element.tail or "").strip() for element in root):
            self._fault("unknown-tag", "text between the entries", root)

    def take(self) -> Entries | None:
        if not self._rows:
            return None
        locs, lastmods, changefreqs, priorities, lines, extensions = zip(*self._rows, strict=True)
        self._rows = []
        has_extensions = any(found is not NO_EXTENSIONS for found in extensions)
        find_extensions = (lambda: extensions) if has_extensions else None
        return Entries(
            self._document, locs, lastmods, changefreqs, priorities, lambda: lines, find_extensions
        )

    def _add_entry(self, entry: _Element) -> None:
        locs = []
        values: dict[str, str] = {}
        found: dict[str, list[Any]] = {}
        self._check_form(entry, _ENTRY_TAGS, has_extensions=True)
        for child in entry:
            namespace, name = split_tag(child.tag)
            if name == "loc":
                locs.append(child)
            elif name in _VALUES:
                if name in values:
                    self._fault("repeated-tag", f"a second <{name}>", child)
                values.setdefault(name, _text(child))
            elif name in _EXTENSION_PREFIXES:
                expected = EXTENSION_NS[_EXTENSION_PREFIXES[name]]
                if namespace != expected:
                    self._once("wrong-namespace", f"<{name}> belongs in {expected}", child)
                if name == "news" and name in found:
                    self._fault("repeated-tag", "a second <news:news>", child)
                if value := getattr(self, f"_{name}")(child):
                    found.setdefault(name, []).append(value)
            else:
                self._unknown(child, entry)
        if not any(map(_text, locs)):
            self._fault("missing-tag", f"a <{self._entry_name}> with no <loc>", entry)
            locs = [entry] if "/" in _text(entry) else []
        extensions = NO_EXTENSIONS
        if found:
            links, images, videos, news = (
                tuple(found.get(name, ())) for name in _EXTENSION_PREFIXES
            )
            extensions = Extensions(links, images, videos, news[0] if news else None)
        for number, loc in enumerate(locs):
            url = _text(loc)
            if loc is not entry and len(loc):
                self._fault("unknown-tag", "a tag inside <loc>", loc, unread=True)
            elif url:
                if number:
                    self._fault("repeated-tag", "a second <loc>", loc, url)
                if url != loc.text and loc is not entry:
                    self._fault("url-spelling", "has white space round it", loc, url)
                self._rows.append((url, *map(values.get, _VALUES), self._line(loc), extensions))
                values, extensions = {}, NO_EXTENSIONS

    def _link(self, link: _Element) -> tuple[str, str] | None:
        code, href = link.get("hreflang"), (link.get("href") or "").strip()
        if code is None:
            return None  # such as a link to a mobile or an app version
        if not href or "alternate" not in (link.get("rel") or "").lower().split():
            self._fault("missing-tag", 'an hreflang link needs rel="alternate" and an href', link)
        return (code.strip(), href) if href else None

    def _image(self, image: _Element) -> str | None:
        loc = self._children(image, "image", ("loc",)).get("loc")
        if loc is None or not _text(loc):
            self._fault("missing-tag", "an image with no <image:loc>", image)
            return None
        return _text(loc)

    def _video(self, video: _Element) -> Video:
        return video_of(
            (
                name,
                child.get(VIDEO_ATTRIBUTES[name]) if name in VIDEO_ATTRIBUTES else None,
                _text(child),
            )
            for name, child in self._known(video, "video", VIDEO_TAGS)
        )

    def _news(self, news: _Element) -> News:
        children = self._children(news, "news", ("publication", "publication_date", "title"))
        if (publication := children.pop("publication", None)) is not None:
            children |= self._children(publication, "news", ("name", "language"))
        return News(**{name: _text(child) for name, child in children.items()})

    def _children(self, parent: _Element, prefix: str, known: Sequence[str]) -> dict[str, _Element]:
        """The first of each name."""
        return dict(reversed(list(self._known(parent, prefix, known))))

    def _known(
        self, parent: _Element, prefix: str, known: Sequence[str]
    ) -> Iterator[tuple[str, _Element]]:
        self._check_form(parent, known)
        seen = set()
        for child in parent:
            name = split_tag(child.tag)[1]
            if name in known:
                if name in seen and name != "tag":
                    self._fault("repeated-tag", f"a second <{prefix}:{name}>", child)
                seen.add(name)
                yield name, child
            elif name in _RETIRED[prefix]:
                self._once("retired-tag", f"Google no longer reads <{prefix}:{name}>", child)
            else:
                self._fault("unknown-tag", f"<{prefix}:{name}> is not known", child)

    def _check_form(
        self, parent: _Element, order: Sequence[str], has_extensions: bool = False
    ) -> None:
        """The schema wants these children in their parent's namespace, and in this order."""
        latest, latest_name = 0, ""
        for child in parent:
            name = split_tag(child.tag)[1]
            if name in order:
                self._check_namespace(child, parent)
            elif not (has_extensions and name in _EXTENSION_PREFIXES):
                continue
            rank = order.index(name) if name in order else len(order)
            if rank >= latest:
                latest, latest_name = rank, name
            elif self._document.is_in_order:
                self._document.is_in_order = False
                self._fault("tag-order", f"<{name}> belongs before <{latest_name}>", child)

    def _check_namespace(self, element: _Element, parent: _Element) -> None:
        (namespace, name), expected = split_tag(element.tag), split_tag(parent.tag)[0]
        if namespace != expected:
            self._once("wrong-namespace", f"<{name}> belongs in {expected or SITEMAP_NS}", element)

    def _add_feed_item(self, item: _Element) -> None:
        found = item_url(item)
        if found is None:
            self._fault("missing-tag", f"an <{self._entry_name}> with no link", item, mild=True)
            return
        url, element = found
        self._rows.append((url, item_date(item), None, None, self._line(element), NO_EXTENSIONS))

    def _unknown(self, element: _Element, parent: _Element) -> None:
        namespace, name = split_tag(element.tag)
        holds_page = any(
            split_tag(inner.tag)[1].lower() == "loc" and split_tag(inner.tag)[0] == namespace
            for inner in element.iter()
        )
        # The protocol lets other namespaces extend it.
        if namespace == split_tag(parent.tag)[0] or holds_page:
            self._fault("unknown-tag", f"<{name}> does not belong here", element, unread=holds_page)

    def _line(self, element: _Element) -> int:
        return self._offset + (element.sourceline or 1)  # type: ignore[operator]

    def _fault(
        self, rule: str, message: str, at: _Element, url: str | None = None, **flags: bool
    ) -> None:
        self._report(Fault(rule, message, self._document.name, self._line(at), url, **flags))

    def _once(self, rule: str, message: str, at: _Element) -> None:
        if message not in self._said:
            self._said.add(message)
            self._fault(rule, message, at)
