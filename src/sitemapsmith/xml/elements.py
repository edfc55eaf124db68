"""This module takes the entries from what lxml has parsed, and reports what is wrong in them.

It accepts any spelling, order or namespace, and the items of RSS and Atom feeds too.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urljoin

from lxml.etree import _Element

from sitemapsmith.clean import dates
from sitemapsmith.clean.fields import TAG_NAMES
from sitemapsmith.clean.urls import URL_SPELLING
from sitemapsmith.model import examples as ex
from sitemapsmith.model.batch import Batch, Document
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.limits import EXTENSION_NS, SITEMAP_NS
from sitemapsmith.model.page import News, Video
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.bytestream import OnIssue
from sitemapsmith.xml.videos import VIDEO_ATTRIBUTES, VIDEO_TAGS, video_of

WRONG_NAMESPACE = Rule(
    "wrong-namespace", Subject.FILE, Severity.ERROR, Action.CHANGED,
    title="A sitemap file declares the wrong format",
    reason="A namespace is a name, compared letter for letter. Tags in another one mean nothing.",
    remedy="Copy the namespace exactly: http, with www, and no final slash.",
    bad=ex.urlset().replace("http://www.sitemaps", "https://www.sitemaps"),
    good=ex.urlset(),
)  # fmt: skip
MISSING_TAG = Rule(
    "missing-tag", Subject.FILE, Severity.ERROR, Action.WARNING,
    title="Entries lack a required part",
    reason="A required tag or attribute is absent, so the entry or link is void.",
    remedy="Add it, or remove the entry.",
    bad=ex.lines(ex.entry("/a"), "<url><lastmod>2025-03-09</lastmod></url>"),
)  # fmt: skip
REPEATED_TAG = Rule(
    "repeated-tag", Subject.FILE, Severity.ERROR, Action.WARNING,
    title="Entries give the same value twice",
    reason="An entry has each of loc, lastmod, changefreq and priority once at most, and one news "
    "article. A video or an article has each of its values once.",
    remedy="Give each page its own url element.",
    bad=ex.entry("/a", f"<loc>{ex.SITE}/b</loc>"),
    good=ex.lines(ex.entry("/a"), ex.entry("/b")),
)  # fmt: skip
TAG_ORDER = Rule(
    "tag-order", Subject.FILE, Severity.WARNING, Action.CHANGED,
    title="The parts of an entry are in the wrong order",
    reason="The schema fixes the order of the tags, so a validator refuses the file. It is "
    "reported once for a file.",
    remedy="Write loc, lastmod, changefreq and priority in that order, and then any extensions.",
    tip="Building from this sitemap does so.",
    bad=f"<url><lastmod>2025-03-09</lastmod><loc>{ex.SITE}/a</loc></url>",
    good=ex.entry("/a", "<lastmod>2025-03-09</lastmod>"),
)  # fmt: skip
UNKNOWN_TAG = Rule(
    "unknown-tag", Subject.FILE, Severity.WARNING, Action.WARNING,
    title="Entries have parts that search engines do not know",
    reason="Search engines skip a tag that they do not know. It is often a misspelling.",
    remedy="Correct the tag, or remove it.",
    bad=ex.entry("/a", "<lastmodified>2025-03-09</lastmodified>"),
    good=ex.entry("/a", "<lastmod>2025-03-09</lastmod>"),
)  # fmt: skip
RETIRED_TAG = Rule(
    "retired-tag", Subject.VALUES, Severity.ADVICE, Action.CHANGED,
    title="The sitemap has details that Google no longer reads",
    reason="Google has stopped reading this tag.",
    remedy="Remove the tag.",
    tip="Building from this sitemap does so.",
    bad=ex.entry("/a", ex.image("/a.jpg", "<image:title>Mug</image:title>")),
    good=ex.entry("/a", ex.image("/a.jpg")),
)  # fmt: skip

_ENTRY_TAGS = ("loc", *TAG_NAMES)
_EXTENSION_PREFIXES = {"link": "xhtml", "image": "image", "video": "video", "news": "news"}
_EXTENSION_FIELDS = {"link": "alternates", "image": "images", "video": "videos"}
_RETIRED = {
    "image": {"caption", "title", "geo_location", "license"},
    "video": {"category", "gallery_loc", "price", "tvshow", "id", "content_segment_loc"},
    "news": {"access", "genres", "keywords", "stock_tickers"},
}

ITEM_TAGS = "item tags"  # the column that holds the other tags of a feed's items
_LONGEST_TAG = 4096


@lru_cache(maxsize=1024)
def split_tag(tag: str) -> tuple[str, str]:
    namespace, _, name = tag.rpartition("}")
    return namespace[1:], name


def _text(element: _Element) -> str:
    return (element.text or "").strip()


class EntryCollector:
    """This gathers one file's entries, a run at a time."""

    def __init__(self, document: Document, entry_name: str, report: OnIssue) -> None:
        self._document, self._entry_name, self._report = document, entry_name, report
        self._rows: list[dict[str, object]] = []
        self._said: set[Message] = set()
        self._offset = 0
        self._entry: _Element | None = None  # the one that is being read

    def add(self, root: _Element, first_line: int) -> None:
        self._offset = first_line - 1
        if self._document.kind in ("rss", "feed"):
            for item in root.iter(f"{{*}}{self._entry_name}"):
                self._add_feed_item(item)
            return
        for element in root:
            if split_tag(element.tag)[1] == self._entry_name:
                self._check_namespace(element, root)
                self._entry = element
                self._add_entry(element)
                self._entry = None
            else:
                self._unknown(element, root)
        if _text(root) or any((element.tail or "").strip() for element in root):
            self._fault(UNKNOWN_TAG, Message("text between the entries"), root)

    def take(self) -> Batch | None:
        rows, self._rows = self._rows, []
        batch = Batch(self._document.name, documents=[self._document])
        batch.columns = {name: [row.get(name) for row in rows] for name in set().union(*rows)}
        return batch if rows else None

    def _add_entry(self, entry: _Element) -> None:
        locs = []
        values: dict[str, object] = {}
        found: dict[str, list[object]] = {}
        self._check_form(entry, _ENTRY_TAGS, has_extensions=True)
        for child in entry:
            namespace, name = split_tag(child.tag)
            if name == "loc":
                locs.append(child)
            elif name in TAG_NAMES:
                if name in values:
                    self._fault(REPEATED_TAG, Message("a second <{name}>", name=name), child)
                values.setdefault(name, _text(child))
            elif name in _EXTENSION_PREFIXES:
                expected = EXTENSION_NS[_EXTENSION_PREFIXES[name]]
                if namespace != expected:
                    self._once(
                        WRONG_NAMESPACE,
                        Message("<{name}> belongs in {expected}", name=name, expected=expected),
                        child,
                    )
                if name == "news" and name in found:
                    self._fault(REPEATED_TAG, Message("a second <news:news>"), child)
                if value := getattr(self, f"_{name}")(child):
                    found.setdefault(name, []).append(value)
            else:
                self._unknown(child, entry)
        if not any(map(_text, locs)):
            self._fault(
                MISSING_TAG,
                Message("a <{entry_name}> with no <loc>", entry_name=self._entry_name),
                entry,
            )
            locs = [entry] if "/" in _text(entry) else []
        for name, items in found.items():
            values[_EXTENSION_FIELDS.get(name, name)] = items[0] if name == "news" else tuple(items)
        for number, loc in enumerate(locs):
            url = _text(loc)
            if loc is not entry and len(loc):
                self._fault(UNKNOWN_TAG.unread, Message("a tag inside <loc>"), loc)
            elif url:
                if number:
                    self._fault(REPEATED_TAG, Message("a second <loc>"), loc, url)
                if url != loc.text and loc is not entry:
                    self._fault(URL_SPELLING, Message("has white space round it"), loc, url)
                self._rows.append(values | {"loc": url, "line": self._line(loc)})
                values = {}

    def _link(self, link: _Element) -> tuple[str, str] | None:
        code, href = link.get("hreflang"), (link.get("href") or "").strip()
        if code is None:
            message = Message("a link with no hreflang, such as to a mobile version, is not kept")
            self._fault(UNKNOWN_TAG.with_severity(None), message, link)
            return None
        if not href or "alternate" not in (link.get("rel") or "").lower().split():
            self._fault(
                MISSING_TAG, Message('an hreflang link needs rel="alternate" and an href'), link
            )
        return (code.strip(), href) if href else None

    def _image(self, image: _Element) -> str | None:
        loc = self._children(image, "image", ("loc",)).get("loc")
        if loc is None or not _text(loc):
            self._fault(MISSING_TAG, Message("an image with no <image:loc>"), image)
            return None
        return _text(loc)

    def _video(self, video: _Element) -> Video:
        return video_of(
            (name, child.get(VIDEO_ATTRIBUTES.get(name, "_")), _text(child))
            for name, child in self._known(video, "video", VIDEO_TAGS)
        )

    def _news(self, news: _Element) -> News:
        children = self._children(news, "news", ("publication", "publication_date", "title"))
        if (publication := children.pop("publication", None)) is not None:
            children |= self._children(publication, "news", ("name", "language"))
        return News(**{name: _text(child) for name, child in children.items()})

    def _children(self, parent: _Element, prefix: str, known: Sequence[str]) -> dict[str, _Element]:
        """Return the first child of each known name."""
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
                    self._fault(
                        REPEATED_TAG,
                        Message("a second <{prefix}:{name}>", prefix=prefix, name=name),
                        child,
                    )
                seen.add(name)
                yield name, child
            elif name in _RETIRED[prefix]:
                self._once(
                    RETIRED_TAG,
                    Message("Google no longer reads <{prefix}:{name}>", prefix=prefix, name=name),
                    child,
                )
            else:
                self._fault(
                    UNKNOWN_TAG,
                    Message("<{prefix}:{name}> is not known", prefix=prefix, name=name),
                    child,
                )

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
                self._once(
                    TAG_ORDER,
                    Message(
                        "<{name}> belongs before <{latest_name}>",
                        name=name,
                        latest_name=latest_name,
                    ),
                    child,
                )

    def _check_namespace(self, element: _Element, parent: _Element) -> None:
        (namespace, name), expected = split_tag(element.tag), split_tag(parent.tag)[0]
        if namespace != expected:
            self._once(
                WRONG_NAMESPACE,
                Message(
                    "<{name}> belongs in {expected}", name=name, expected=expected or SITEMAP_NS
                ),
                element,
            )

    def _add_feed_item(self, item: _Element) -> None:
        found = _item_url(item)
        if found is None:
            self._fault(
                MISSING_TAG.mild,
                Message("an <{entry_name}> with no link", entry_name=self._entry_name),
                item,
            )
            return
        url, element = found
        values = {"lastmod": _item_date(item), ITEM_TAGS: _item_tags(item)}
        self._rows.append({"loc": url, "line": self._line(element), **values})

    def _unknown(self, element: _Element, parent: _Element) -> None:
        namespace, name = split_tag(element.tag)
        inner_tags = (split_tag(inner.tag) for inner in element.iter())
        holds_page = any((space, tag.lower()) == (namespace, "loc") for space, tag in inner_tags)
        if name == "sitemap" and self._entry_name == "url":
            message = Message(
                "a <sitemap> belongs in an index, so search engines do not follow it here"
            )
            self._fault(UNKNOWN_TAG, message, element, (element.findtext("{*}loc") or "").strip())
            return
        if namespace == split_tag(parent.tag)[0] or holds_page:
            rule = UNKNOWN_TAG.unread if holds_page else UNKNOWN_TAG
            self._fault(rule, Message("<{name}> does not belong here", name=name), element)
        else:  # the protocol lets other namespaces extend it, so only a build has a loss to tell
            rule = UNKNOWN_TAG.with_severity(None).with_action(Action.CHANGED)
            self._once(
                rule, Message("<{name}> is of an extension that is not kept", name=name), element
            )

    def _line(self, element: _Element) -> int:
        return self._offset + (element.sourceline or 1)  # type: ignore[operator]

    def _fault(self, rule: Rule, message: Message, at: _Element, url: str | None = None) -> None:
        if url is None and self._entry is not None:
            url = (self._entry.findtext("{*}loc") or "").strip() or None
        self._report(Issue(rule, message, self._document.name, self._line(at), url))

    def _once(self, rule: Rule, message: Message, at: _Element) -> None:
        """Report a fault of the whole file, at whichever entry shows it first."""
        if message not in self._said:
            self._said.add(message)
            self._report(Issue(rule, message, self._document.name, self._line(at)))


def _item_url(item: _Element) -> tuple[str, _Element] | None:
    """Return a feed item's URL, and the element that holds it."""
    links = [e for e in item.iterchildren("{*}link") if e.get("rel", "alternate") == "alternate"]
    links.sort(key=lambda link: "html" not in link.get("type", "html"))
    guids = [guid for guid in item.iterchildren("{*}guid") if guid.get("isPermaLink") != "false"]
    for element in links + guids:
        if url := (element.get("href") or element.text or "").strip():
            with suppress(ValueError):
                url = urljoin(element.base, url) if element.base and "://" not in url else url
            return url, element
    return None


def _item_date(item: _Element) -> str | None:
    """A date such as 03/09/2025 stays as it is, for the file's other dates to settle."""
    # WordPress writes a date of zeros for a post that was never published.
    if (modified := item.findtext("{*}post_modified_gmt", "").strip()) > "1":
        return f"{modified.replace(' ', 'T')}+00:00"
    texts = (item.findtext(f"{{*}}{name}") for name in ("updated", "modified", "pubDate", "date"))
    text = next(filter(None, texts), "").strip()
    meanings = set(map(dates.readings(text).get, dates.DATE_ORDERS))
    moment = meanings.pop()
    return dates.format_date(moment, None) if moment and not meanings else text or None


def _item_tags(item: _Element) -> dict[str, str]:
    """Return an item's short texts by their tags' local names, with a line for each repeat."""
    tags: dict[str, str] = {}
    for child in item:
        name, text = child.tag.rpartition("}")[2], child.text
        if name == "postmeta":
            name, text = child.findtext("{*}meta_key", ""), child.findtext("{*}meta_value")
        if len(text := (text or "").strip()) < _LONGEST_TAG:
            tags[name] = f"{tags[name]}\n{text}" if name in tags else text
    return tags
