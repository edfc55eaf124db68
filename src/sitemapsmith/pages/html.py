"""What one HTML page declares, read as a browser reads it."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

import orjson
from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import to_unicode
from xxhash import xxh3_64_intdigest

from sitemapsmith.clean.directives import is_addressed
from sitemapsmith.model.facts import PageFacts, Wanted
from sitemapsmith.pages import declarations
from sitemapsmith.pages.addresses import Joiner, page_encoding
from sitemapsmith.pages.content import UNSEEN, content_hash, main_part, read_likeness, wording_hash
from sitemapsmith.pages.declarations import Attributes
from sitemapsmith.pages.notices import read_stand_in_signs
from sitemapsmith.pages.purposes import (
    announces_an_error,
    leaves_after_an_alert,
    may_say_it_is_gone,
    read_purpose,
)
from sitemapsmith.pages.traits import read_traits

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
_HEADING = re.compile(rb"<h1[^<>]*+>([^<]{0,200}+)")
_TAG_END = re.compile(TAG_END.encode())
_FIRST_TAGS = re.compile(rb"(?:<?[^<]*+){%d}+" % MAX_PAGE_TAGS)


def read_page(
    data: bytes,
    url: str,
    wanted: Wanted,
    engine: str,
    content_type: str | None = None,
    inward: Callable[[str], str] = str,
) -> PageFacts:
    """A page has a `content_type` if it was served. `inward` turns staging's addresses into the
    real site's.
    """
    try:
        return _read_page(data, url, wanted, engine, content_type, inward)
    except Exception as error:  # whatever the parser trips over, the other pages can be read
        return unreadable(inward(url), error)


def unreadable(url: str, cause: Exception | str) -> PageFacts:
    """Nothing is known of such a page, so it keeps any entry that it has."""
    return PageFacts(url, outage=f"cannot be read: {getattr(cause, 'strerror', None) or cause}")


def _read_page(
    data: bytes,
    url: str,
    wanted: Wanted,
    engine: str,
    content_type: str | None,
    inward: Callable[[str], str],
) -> PageFacts:
    facts = PageFacts(inward(url), engine=engine)
    encoding = page_encoding(data, content_type)
    data = _first_tags(data)
    start = _as_utf8(data[:DECLARING_BYTES], encoding)
    if not any(wanted):
        start = whole = _declaring_part(start)
    else:
        whole = _as_utf8(data, encoding) if len(data) > DECLARING_BYTES else start
    if _is_too_deep(whole):
        return unreadable(facts.url, f"over {MAX_OPEN_ELEMENTS:,} elements are never closed")
    tree, joiner = LexborHTMLParser(start, scripting=True), Joiner(url, encoding, inward)
    _read_declarations(facts, tree, joiner)
    if whole is not start:
        del tree  # so that only one large tree is held at a time
        tree = LexborHTMLParser(whole, scripting=True)
    if any(wanted):
        _read_body(facts, tree, whole, wanted, joiner, is_served=content_type is not None)
    facts.damaged_links = len(joiner.damaged)
    return facts


def soft_404_in_file(data: bytes, facts: PageFacts) -> str | None:
    """Taking a body apart is slow, so it waits for a sign in the bytes, title or heading."""
    found = _HEADING.search(data)
    heading = found[1].decode(errors="replace") if found else ""
    if not (may_say_it_is_gone(data) or announces_an_error(facts.title, heading)):
        return None
    return read_page(data, facts.url, Wanted(links=True), facts.engine, "text/html").soft_404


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


def _read_declarations(facts: PageFacts, tree: LexborHTMLParser, joiner: Joiner) -> None:
    declaring = tree.css(_DECLARING)
    nodes = [(node, node.attributes) for node in declaring]
    if href := next((a["href"] for node, a in nodes if node.tag == "base" and a.get("href")), None):
        joiner.rebase(href)
    structured_date, times = None, set()
    for node, attributes in nodes:
        tag = node.tag
        if tag == "meta":
            _read_meta(facts, attributes, joiner)
        elif tag == "link":
            _read_link(facts, node, attributes, joiner)
        elif tag == "time":
            times.add(attributes.get("datetime"))
        elif tag == "html":
            facts.lang = attributes.get("lang")
        elif tag == "title":
            facts.title = facts.title or node.text()[:200]
        elif "ld+json" in (attributes.get("type") or "").lower():
            structured_date = structured_date or _structured_date(node.text())
    # A list of posts has a time for each, and none of them is its own.
    facts.modified = facts.modified or structured_date or (times.pop() if len(times) == 1 else None)


def _is_too_deep(data: bytes) -> bool:
    """Parsing takes time by the square of the depth."""
    if len(data) < _SMALL_PAGE_BYTES:
        return False
    marks = (-1 if slash else 1 for slash in _CONTAINER.findall(data))
    depths = accumulate(marks, lambda depth, mark: max(depth + mark, 0), initial=0)
    return max(depths) > MAX_OPEN_ELEMENTS


def _declaring_part(data: bytes) -> bytes:
    """The page up to its last tag that can declare anything. What follows cannot move that tag."""
    lowered = data.lower()
    last = max(map(lowered.rfind, (b"<meta", b"<link", b"<base")))
    if (time := lowered.rfind(b"<time", max(last, 0))) > 0 and b"updated" in lowered:
        last = time
    if (structured := lowered.rfind(b"ld+json")) > last:
        last = lowered.find(b"</script", structured)
    last = max(last, lowered.find(b"</title")) if last >= 0 else last
    end = _TAG_END.match(data, last) if last >= 0 else None
    return data[: end.end()] if end else data


def _read_meta(facts: PageFacts, attributes: Attributes, joiner: Joiner) -> None:
    content = attributes.get("content")
    if not content:
        return
    name = (attributes.get("name") or attributes.get("property") or "").strip().lower()
    if is_addressed(name, facts.engine):
        declarations.read_robots_directives(facts, content)
    elif name == "article:modified_time":
        facts.modified = content
    elif (attributes.get("http-equiv") or "").lower() == "refresh":
        declarations.read_refresh(facts, content, joiner)


def _read_link(facts: PageFacts, node: LexborNode, attributes: Attributes, joiner: Joiner) -> None:
    is_canonical = declarations.is_canonical_link(attributes)
    if not is_canonical and not declarations.is_hreflang_link(attributes):
        return
    href = (attributes.get("href") or "").strip()
    if node.parent is None or node.parent.tag != "head":
        facts.stray_links += 1
    elif is_canonical:
        declarations.read_canonical(facts, href, joiner)
    else:
        link = declarations.hreflang_link(facts, attributes["hreflang"] or "", href, joiner)
        facts.head_links = [*facts.head_links, link]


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


def _read_body(
    facts: PageFacts,
    tree: LexborHTMLParser,
    data: bytes,
    wanted: Wanted,
    joiner: Joiner,
    is_served: bool,
) -> None:
    if wanted.traits:
        # The steps below need parts that this one takes out of its tree.
        is_shared = sum(wanted) > 1 or is_served
        own_tree = LexborHTMLParser(data, scripting=True) if is_shared else tree
        facts.traits = read_traits(facts, own_tree, joiner).packed()
    if wanted.links:
        hrefs = [node.attrs.get("href") for node in tree.css(_LINKS)]
        hrefs += [node.attrs.get("src") for name in _FRAMES for node in tree.tags(name)]
        written = list(filter(None, dict.fromkeys(hrefs)))
        facts.links = joiner.all(written)
        facts.markup = xxh3_64_intdigest("\n".join(written).encode())
    # A page that names its canonical has said which page it is, so it is compared with none.
    is_compared = is_served and not facts.canonical
    if is_served or wanted.content:
        facts.has_script = tree.css_first("script") is not None
    if is_served:
        has_alert = facts.has_script and leaves_after_an_alert(tree, data, len(facts.links))
        tree.strip_tags(UNSEEN, recursive=True)
        read_purpose(facts, tree, has_alert)
        read_stand_in_signs(facts, tree, data)
    if is_compared:
        facts.html = data
        read_likeness(facts, tree)
    if wanted.images or wanted.content or wanted.wording or is_compared:
        main = main_part(tree)
        if wanted.images:
            # A lazily loaded image keeps its address aside, behind a placeholder.
            sources = (img.attrs.get("data-src") or img.attrs.get("src") for img in main.css("img"))
            facts.images = joiner.all(filter(None, sources))
        facts.content = content_hash(facts.title, main) if wanted.content else None
        facts.wording = wording_hash(main) if wanted.wording else 0
        if is_compared or wanted.content:
            main.strip_tags(["a"], recursive=True)
            facts.own_text = len(main.text(strip=True))
