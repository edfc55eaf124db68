"""What one HTML page declares, read as a browser reads it."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

import orjson
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from w3lib.encoding import to_unicode
from xxhash import xxh3_64_intdigest

from sitemapsmith.clean.directives import is_addressed
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.failures import Failure
from sitemapsmith.model.records import Markup, PageRecord, Wanted
from sitemapsmith.pages.addresses import Joiner, page_encoding
from sitemapsmith.pages.content import UNSEEN, content_hash, main_part
from sitemapsmith.pages.declarations import (
    Attributes,
    Declarations,
    is_canonical_link,
    is_hreflang_link,
)
from sitemapsmith.pages.fingerprint import read_fingerprint
from sitemapsmith.pages.shapes import is_dated
from sitemapsmith.pages.traits import read_traits
from sitemapsmith.text.messages import Message, cause_of

MAX_PAGE_BYTES = 15 << 20
MAX_PAGE_TAGS = 500_000  # the parser takes up to 300 bytes for each
DECLARING_BYTES = 2 << 20  # what Google reads of a page
MAX_OPEN_ELEMENTS = 10_000
TAG_END = r"""(?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+>"""

_SMALL_PAGE_BYTES = 150_000
_CONTAINER = re.compile(
    rb"(?i)<(/?)(?:div|span|section|article|ul|ol|dl|table|blockquote|font|b|i|em|strong|center)[\s>]"
)
# Each selector of a list is tried on every element, and those inside :is() only on the few left.
_DECLARING = "html, title, base, meta, link, script[type], time:is(.updated, .dt-updated)"
_LINKS = (
    "[href]:is(a, area, link[rel=next], link[rel=prev], link[rel=index], "
    "link[rel=search]:not([type]))"
)
_FRAMES = ("frame", "iframe")
_DOCUMENT = re.compile(rb"(?i)<(?:!doctype\s+html|html|head|body|frameset)[\s>]")
_HEAD_TAG = re.compile(rb"(?i)\s*<(?:title|meta|link|base)[\s>]")  # the tags round it are optional
_DATA = re.compile(
    rb"\s*(?:\Z|[\[{]\s*[\"\[{\]}]|(?:<\?xml[^>]*>\s*)*<(?:rss|feed|rsd|rdf:|urlset|oembed|manifest))"
)
_TAG_END = re.compile(TAG_END.encode())
_FIRST_TAGS = re.compile(rb"(?:<?[^<]*+){%d}+" % MAX_PAGE_TAGS)


def read_page(
    data: bytes,
    url: str,
    wanted: Wanted,
    engine: str,
    content_type: str | None = None,
    inward: Callable[[str], str] = str,
    file: str | None = None,
) -> PageRecord:
    """A page has a `content_type` if it was served. `inward` turns staging's addresses into the
    real site's.
    """
    blank = PageRecord(inward(url), file, engine=engine)
    try:
        return _read_page(data, url, wanted, blank, content_type, inward)
    except Exception as error:  # whatever the parser trips over, the other pages can be read
        return unreadable(blank.url, error)._replace(file=file)


def unreadable(url: str, cause: Exception | Message) -> PageRecord:
    """Nothing is known of such a page, so it keeps any entry that it has."""
    why = cause if isinstance(cause, Message) else cause_of(cause)
    return PageRecord(url, outage=Failure(Message("cannot be read: {why}", why=why)))


def _read_page(
    data: bytes,
    url: str,
    wanted: Wanted,
    blank: PageRecord,
    content_type: str | None,
    inward: Callable[[str], str],
) -> PageRecord:
    encoding = page_encoding(data, content_type)
    data = _first_tags(data)
    start = _as_utf8(data[:DECLARING_BYTES], encoding)
    markup = _markup_of(start)
    if not any(wanted):
        start = whole = _declaring_part(start)
    else:
        whole = _as_utf8(data, encoding) if len(data) > DECLARING_BYTES else start
    if _is_too_deep(whole):
        raise ValueError(Message("over {limit} elements are never closed", limit=MAX_OPEN_ELEMENTS))
    tree, joiner = LexborHTMLParser(start, scripting=True), Joiner(url, encoding, inward)
    found = Declarations(blank, joiner)
    found.fields["markup"] = markup
    _read_declarations(found, tree)
    if whole is not start:
        del tree  # so that only one large tree is held at a time
        tree = LexborHTMLParser(whole, scripting=True)
    if any(wanted):
        _read_body(found, tree, whole, wanted)
    if joiner.damaged:
        found.fields["damaged_links"] = len(joiner.damaged)
    return found.record()


def _markup_of(data: bytes) -> Markup:
    if _DATA.match(data):
        return Markup.DATA
    return Markup.DOCUMENT if _HEAD_TAG.match(data) or _DOCUMENT.search(data) else Markup.FRAGMENT


def require_selector(selector: str) -> None:
    try:
        LexborHTMLParser("<p>").css(selector)
    except SelectolaxError:
        raise UsageError(
            Message(
                "--content {selector} is no CSS selector. Name an element, as in article or "
                "'#post'.",
                selector=selector,
            )
        ) from None


def styles_and_scripts(data: bytes, url: str) -> list[str]:
    tree, joiner = LexborHTMLParser(data[:DECLARING_BYTES]), Joiner(url, "utf-8", str)
    nodes = tree.css("link[rel=stylesheet][href], script[src]")
    return list(
        filter(None, (joiner(n.attrs.get("href") or n.attrs.get("src") or "") for n in nodes))
    )


def _first_tags(data: bytes) -> bytes:
    has_too_many = len(data) > MAX_PAGE_TAGS and data.count(b"<") > MAX_PAGE_TAGS
    first = _FIRST_TAGS.match(data) if has_too_many else None
    return first[0] if first else data


def _as_utf8(data: bytes, encoding: str) -> bytes:
    text = data if encoding == "utf-8" else to_unicode(data, encoding).encode()
    return text.removeprefix(b"\xef\xbb\xbf")


def _read_declarations(found: Declarations, tree: LexborHTMLParser) -> None:
    nodes = [(node, node.attributes) for node in tree.css(_DECLARING)]
    if href := next((a["href"] for node, a in nodes if node.tag == "base" and a.get("href")), None):
        found.joiner.rebase(href)
    fields, structured_date, times = found.fields, None, set()
    for node, attributes in nodes:
        tag = node.tag
        if tag == "meta":
            _read_meta(found, attributes)
        elif tag == "link":
            _read_link(found, node, attributes)
        elif tag == "time":
            times.add(attributes.get("datetime"))
        elif tag == "html":
            fields["lang"] = attributes.get("lang")
        elif tag == "title":
            fields["title"] = fields.get("title") or node.text()[:200]
        elif "ld+json" in (attributes.get("type") or "").lower():
            structured_date = structured_date or _structured_date(node.text())
    # A list of posts has a time for each, and none of them is its own.
    only_time = times.pop() if len(times) == 1 else None
    fields["modified"] = fields.get("modified") or structured_date or only_time


def _is_too_deep(data: bytes) -> bool:
    """Tell whether a large page nests its elements too deeply to be parsed quickly.

    Parsing takes time by the square of the depth.
    """
    if len(data) < _SMALL_PAGE_BYTES:
        return False
    steps = (-1 if slash else 1 for slash in _CONTAINER.findall(data))
    depths = accumulate(steps, lambda depth, step: max(depth + step, 0), initial=0)
    return max(depths) > MAX_OPEN_ELEMENTS


def _declaring_part(data: bytes) -> bytes:
    """Cut the page after its last tag that can declare anything. The rest cannot move that tag."""
    lowered = data.lower()
    last = max(map(lowered.rfind, (b"<meta", b"<link", b"<base")))
    if (time := lowered.rfind(b"<time", max(last, 0))) > 0 and b"updated" in lowered:
        last = time
    if (structured := lowered.rfind(b"ld+json")) > last:
        last = lowered.find(b"</script", structured)
    last = max(last, lowered.find(b"</title")) if last >= 0 else last
    end = _TAG_END.match(data, last) if last >= 0 else None
    return data[: end.end()] if end else data


def _read_meta(found: Declarations, attributes: Attributes) -> None:
    content = attributes.get("content")
    if not content:
        return
    name = (attributes.get("name") or attributes.get("property") or "").strip().lower()
    if is_addressed(name, found.get("engine")):
        found.read_robots_directives(content)
    elif name == "article:modified_time":
        found.fields["modified"] = content
    elif (attributes.get("http-equiv") or "").lower() == "refresh":
        found.read_refresh(content)


def _read_link(found: Declarations, node: LexborNode, attributes: Attributes) -> None:
    is_canonical = is_canonical_link(attributes)
    if not is_canonical and not is_hreflang_link(attributes):
        return
    href = (attributes.get("href") or "").strip()
    if node.parent is None or node.parent.tag != "head":
        found.fields["misplaced_links"] = found.get("misplaced_links") + 1
    elif is_canonical:
        found.read_canonical(href)
    else:
        link = found.hreflang_link(attributes["hreflang"] or "", href)
        found.fields.setdefault("head_links", []).append(link)


def _structured_date(text: str) -> str | None:
    def things(value: Any) -> Iterator[dict[str, Any]]:
        # Only what the page is about: a comment or a related article has a date of its own.
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield item
                yield from things(item.get("@graph") or item.get("mainEntity"))

    with suppress(orjson.JSONDecodeError, RecursionError):
        dates = (thing.get("dateModified") for thing in things(orjson.loads(text)))
        return next((found for found in dates if isinstance(found, str) and found), None)
    return None


def _read_body(found: Declarations, tree: LexborHTMLParser, data: bytes, wanted: Wanted) -> None:
    fields, joiner, title = found.fields, found.joiner, found.get("title")
    if wanted.traits:
        # The steps below need parts that this one takes out of its tree.
        is_shared = wanted != Wanted(traits=True)
        own_tree = LexborHTMLParser(data, scripting=True) if is_shared else tree
        fields["traits"] = read_traits(found.record(), own_tree, joiner).packed()
    if wanted.links:
        hrefs = [node.attrs.get("href") for node in tree.css(_LINKS)]
        hrefs += [node.attrs.get("src") for name in _FRAMES for node in tree.tags(name)]
        fields["links"] = joiner.all(filter(None, dict.fromkeys(hrefs)))
    if wanted.selector and (parts := [node.clone() for node in tree.css(wanted.selector)]):
        for part in parts:
            part.strip_tags(UNSEEN, recursive=True)
        fields["selected"] = content_hash("", *parts)
    if wanted.images or wanted.content:
        main = main_part(tree, as_copy=wanted.fingerprint)
        if wanted.images:
            # A lazily loaded image keeps its address aside, behind a placeholder.
            sources = (img.attrs.get("data-src") or img.attrs.get("src") for img in main.css("img"))
            fields["images"] = joiner.all(filter(None, sources))
        fields["content"] = content_hash(title, main) if wanted.content else None
    if wanted.fingerprint:
        # A long page at a plain address that names its canonical needs no close look.
        url = found.get("url")
        is_plain = "?" not in url and not is_dated(url)
        may_be_brief = is_plain and bool(found.get("canonical")) and not wanted.content
        fields["fingerprint"] = read_fingerprint(tree, url, joiner, may_be_brief)
        fields["body"] = xxh3_64_intdigest(data)
