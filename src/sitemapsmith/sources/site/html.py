"""What one HTML page declares, read as a browser reads it."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import Any
from urllib.parse import quote

import orjson
import webencodings
from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode
from xxhash import xxh3_64_intdigest

from sitemapsmith.core.robots import AGENT
from sitemapsmith.sources.site.content import content_hash, main_part, wording_hash
from sitemapsmith.sources.site.facts import PageFacts, Wanted

MAX_PAGE_BYTES = 15 << 20  # what Google reads of a page
MAX_OPEN_ELEMENTS = 10_000
ROBOT_NAMES = ("robots", "googlebot", AGENT)
TAG_END = r"""(?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+>"""

_LONGEST_REDIRECT_DELAY = 30  # a longer refresh is a session's time-out
_SHELL_CHARACTERS = 200
_SMALL_PAGE_BYTES = 150_000
_CONTAINER = re.compile(
    rb"(?i)<(/?)(?:div|span|section|article|ul|ol|dl|table|blockquote|font|b|i|em|strong|center)[\s>]"
)
_TAG_END = re.compile(TAG_END.encode())
_CHARSET = re.compile(rb"""(?is)<!--.*?-->|<meta\s[^>]*?charset\s*=\s*["']?\s*([\w:.-]+)""")
_REFRESH = re.compile(r"""(?is)\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?(.+?)["']?\s*$""")
_ABSOLUTE = ("https://", "http://")
_ROOTED = ("/", *_ABSOLUTE)


def page_encoding(data: bytes, charset: str | None = None) -> Any:
    """By the HTML Standard: a BOM, the server's word, then a meta tag."""
    declared = charset and webencodings.lookup(charset)
    if not declared:
        label = next((found[1] for found in _CHARSET.finditer(data, 0, 8192) if found[1]), b"")
        declared = not label.lower().startswith(b"utf") and webencodings.lookup(label.decode())
    return webencodings.decode(data[:3], declared or webencodings.UTF8)[1]


def read_page(
    data: bytes,
    url: str,
    wanted: Wanted,
    charset: str | None = None,
    inward: Callable[[str], str] = str,
) -> PageFacts:
    """`inward` turns the addresses of staging into those of the real site."""
    encoding = page_encoding(data, charset)
    if encoding.name != "utf-8" or data.startswith(b"\xef\xbb\xbf"):
        data = webencodings.decode(data, encoding)[0].encode()
    data = data if any(wanted) else _declaring_part(data)
    if _is_too_deep(data):
        return PageFacts(
            inward(url), broken=f"over {MAX_OPEN_ELEMENTS:,} elements are never closed"
        )
    tree = LexborHTMLParser(data, scripting=True)
    nodes = [
        (node, node.attributes) for node in tree.css("html, title, base, meta, link, script[type]")
    ]
    href = next((a["href"] for node, a in nodes if node.tag == "base" and a.get("href")), None)
    resolver = Resolver(
        (href and _resolve(url, href, encoding.name, str)) or url, encoding.name, inward
    )

    facts = PageFacts(inward(url))
    structured_date = None
    for node, attributes in nodes:
        tag = node.tag
        if tag == "meta":
            _read_meta(facts, attributes, resolver)
        elif tag == "link":
            _read_link(facts, node, attributes, resolver)
        elif tag == "html":
            facts.lang = attributes.get("lang")
        elif tag == "title":
            facts.title = facts.title or node.text()[:200]
        elif "ld+json" in (attributes.get("type") or "").lower():
            structured_date = structured_date or _structured_date(node.text())
    facts.modified = facts.modified or structured_date
    if any(wanted):
        _read_body(facts, tree, wanted, resolver)
    return facts


@lru_cache(maxsize=1 << 15)
def _resolve(base: str, href: str, encoding: str, inward: Callable[[str], str]) -> str | None:
    """The URL that a browser requests: its query in the page's encoding, its path in UTF-8."""
    href = href.partition("#")[0]
    if not href.isascii() and not encoding.startswith("utf"):
        path, mark, query = href.partition("?")
        data = webencodings.lookup(encoding).codec_info.encode(query, "xmlcharrefreplace")[0]
        href = path + mark + quote(data, safe="%&=+/?:@!$'()*,;[] \t\r\n")
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    return inward(url) if url.startswith(_ABSOLUTE) else None


class Resolver:
    def __init__(self, base: str, encoding: str, inward: Callable[[str], str]) -> None:
        self._base, self._encoding, self._inward = base, encoding, inward
        self._root = base[: base.index("/", 8) + 1]

    def __call__(self, href: str) -> str | None:
        """A web address, or None."""
        # Most links do not depend on the page that they are on, so one answer serves all pages.
        base = self._root if href.startswith(_ROOTED) else self._base
        return _resolve(base, href, self._encoding, self._inward)


def is_hreflang_link(attributes: Mapping[str, str | None]) -> bool:
    """A feed's link may have a language too, but it is no version of the page."""
    return (
        "hreflang" in attributes
        and "alternate" in (attributes.get("rel") or "").lower().split()
        and "html" in (attributes.get("type") or "html").lower()
    )


def read_robots_directives(facts: PageFacts, text: str) -> None:
    directives = set(re.split(r"[\s,;]+", re.sub(r"[\w-]+:\s*\w+", "", text.lower())))
    facts.noindex |= bool(directives & {"noindex", "none"})
    facts.nofollow |= bool(directives & {"nofollow", "none"})


def read_canonical(facts: PageFacts, href: str, resolver: Resolver) -> None:
    url = resolver(href)
    if url is None:
        facts.bad_canonical = f"its canonical, {href[:200]}, is no web address"
    elif facts.bad_canonical is None and facts.canonical in (None, url):
        facts.canonical = url
    else:
        facts.canonical, facts.bad_canonical = None, "it has canonical links that disagree"


def hreflang_link(facts: PageFacts, code: str, href: str, resolver: Resolver) -> tuple[str, str]:
    if not href.lower().startswith(_ABSOLUTE):
        facts.relative_links = [*facts.relative_links, href]
    return code.strip(), resolver(href) or href


def _is_too_deep(data: bytes) -> bool:
    """Parsing takes time by the square of the depth."""
    if len(data) < _SMALL_PAGE_BYTES:
        return False
    marks = (-1 if slash else 1 for slash in _CONTAINER.findall(data))
    return (
        max(accumulate(marks, lambda depth, mark: max(depth + mark, 0), initial=0))
        > MAX_OPEN_ELEMENTS
    )


def _declaring_part(data: bytes) -> bytes:
    """The page up to its last tag that can declare anything. What follows cannot move that tag."""
    lowered = data.lower()
    last = max(map(lowered.rfind, (b"<meta", b"<link", b"<base")))
    if (structured := lowered.rfind(b"ld+json")) > last:
        last = lowered.find(b"</script", structured)
    last = max(last, lowered.find(b"</title")) if last >= 0 else last
    end = _TAG_END.match(data, last) if last >= 0 else None
    return data[: end.end()] if end else data


def _read_meta(facts: PageFacts, attributes: Mapping[str, str | None], resolver: Resolver) -> None:
    content = attributes.get("content")
    if not content:
        return
    name = (attributes.get("name") or attributes.get("property") or "").strip().lower()
    if name in ROBOT_NAMES:
        read_robots_directives(facts, content)
    elif name == "article:modified_time":
        facts.modified = content
    elif (attributes.get("http-equiv") or "").lower() == "refresh":
        refresh = _REFRESH.match(content[:4096])
        if refresh and int(refresh[1]) <= _LONGEST_REDIRECT_DELAY:
            facts.redirect = facts.redirect or resolver(refresh[2])


def _read_link(
    facts: PageFacts, node: LexborNode, attributes: Mapping[str, str | None], resolver: Resolver
) -> None:
    is_canonical = "canonical" in (attributes.get("rel") or "").lower().split()
    if not is_canonical and not is_hreflang_link(attributes):
        return
    href = (attributes.get("href") or "").strip()
    if node.parent is None or node.parent.tag != "head":
        facts.stray_links += 1
    elif is_canonical:
        read_canonical(facts, href, resolver)
    else:
        link = hreflang_link(facts, attributes["hreflang"] or "", href, resolver)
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
    facts: PageFacts, tree: LexborHTMLParser, wanted: Wanted, resolver: Resolver
) -> None:
    if wanted.links:
        anchors = tree.css("a[href], area[href], link[rel=next], link[rel=prev]")
        hrefs = [node.attrs.get("href") for node in anchors]
        hrefs += [node.attrs.get("src") for node in tree.tags("frame")]
        written = list(filter(None, dict.fromkeys(hrefs)))
        facts.links = list(filter(None, map(resolver, written)))
        facts.markup = xxh3_64_intdigest("\n".join(written).encode())
        if len(facts.links) < 3 and tree.body and tree.css_first("script"):
            tree.strip_tags(["script", "style", "noscript"])
            facts.is_shell = len(tree.body.text(strip=True)) < _SHELL_CHARACTERS
    if wanted.images or wanted.content or wanted.wording:
        main = main_part(tree)
        if wanted.images:
            # A lazily loaded image keeps its address aside, behind a placeholder.
            sources = (
                image.attrs.get("data-src") or image.attrs.get("src") for image in main.css("img")
            )
            facts.images = list(filter(None, map(resolver, filter(None, sources))))
        facts.content = content_hash(facts.title, main) if wanted.content else None
        facts.wording = wording_hash(main) if wanted.wording else 0
