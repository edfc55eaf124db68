"""Reading a page's `Traits`, by which `match` finds its translations."""

import re
from collections.abc import Iterator
from zlib import crc32

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapsmith.clean.languages import SWITCHER_LABELS
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.model.records import PageRecord
from sitemapsmith.model.traits import Kind, Traits
from sitemapsmith.pages.addresses import Joiner
from sitemapsmith.pages.content import main_part
from sitemapsmith.pages.marks import image_mark, link_mark, mark, text_marks

MAX_BLOCKS = 1000
_MAX_MARKUP = 400_000  # characters; the start of a longer page tells it from all others
_CODE_BLOCK, _IMAGE_BLOCK = "c", "i"
_BLOCK_LETTERS = {f"h{level}": str(level) for level in range(1, 7)}
_BLOCK_LETTERS |= {
    "li": "l",
    "dt": "l",
    "td": "t",
    "th": "t",
    "pre": _CODE_BLOCK,
    "img": _IMAGE_BLOCK,
}
_BLOCK_TAGS = "|".join([*_BLOCK_LETTERS, "p", "div", "dd", "section", "blockquote", "figcaption"])
_INLINE_TAG = re.compile(rf"<(?!(?:{_BLOCK_TAGS})[ >])[^>]*>")
_BLOCK_TAG = re.compile(r"<(\w+)[^>]*>")
_PREFORMATTED = re.compile(r"<pre[ >](?:[^<]++|<(?!/pre>))*+")
_SWITCHER = "a[hreflang], a[lang], [class*=lang i], [id*=lang i]"
_MOST_SWITCHES = 40  # an element with more links only has the page's language as its class
_CURRENT = "a[aria-current], a[class*=active], a.current, li.active > a, li[class*=current] > a"
_MOST_CURRENT = 3
_SEQUENCE = "[rel=prev][href], [rel=next][href], [rel=up][href]"
_DESCRIBING = "meta[property], meta[itemprop], script[type*=json]"
_PRODUCT_KEYS = r"sku|mpn|gtin\d*|isbn|product_?(?:id|no|code)|goods_?no|it_id|retailer_item_id"
_PRODUCT_KEY = re.compile(rf"(?i)(?:product:)?(?:{_PRODUCT_KEYS})")
_STRUCTURED = re.compile(rf'(?i)"({_PRODUCT_KEYS}|datePublished)"\s*:\s*"?([^",}}]+)')
_DIGIT = re.compile("[0-9]")
_BACKGROUND = re.compile(r"""url\(\s*["']?([^"')]+)""")


def read_traits(record: PageRecord, tree: LexborHTMLParser, joiner: Joiner) -> Traits:
    """Takes all but the main content out of the tree."""
    anchors = tree.css("a[href], option[value*='/']")
    switches = set(filter(None, map(joiner, _switcher_hrefs(tree, anchors))))
    neighbours = [node.attrs.get("href") for node in _neighbours(tree, anchors)]
    marks = set(_described(tree))
    main = main_part(tree)
    marks.update(_of_elements(main))
    hrefs = dict.fromkeys([*(node.attrs.get("href") for node in main.css("a[href]")), *neighbours])
    urls = dict.fromkeys(filter(None, (joiner(h) for h in hrefs if h and not h.startswith("#"))))
    own_host = origin_of(record.url) + "/"
    marks.update(link_mark(url) for url in urls if not url.startswith(own_host))

    blocks = _blocks(main)
    tags = "".join(letter for letter, _ in blocks)
    marks |= text_marks(" ".join([text for _, text in blocks]))
    titled = text_marks(record.title)
    marks.update(Kind.TITLE + one[1:] for one in titled if _DIGIT.search(one))
    marks.add(f"{Kind.OUTLINE}{crc32(tags.encode())}")
    data = [text.encode() for _, text in blocks]
    return Traits(
        sorted(filter(None, marks)),
        [url for url in urls if url.startswith(own_host)],
        sorted(switches),
        tags,
        list(map(len, data)),
        [
            0 if letter == _CODE_BLOCK or b" " not in text else crc32(text)
            for letter, text in zip(tags, data, strict=True)
        ],
    )


def _switcher_hrefs(tree: LexborHTMLParser, anchors: list[LexborNode]) -> Iterator[str]:
    for switcher in tree.css(_SWITCHER):
        if (
            switcher.tag not in ("html", "body")
            and len(own := switcher.css("a[href]")) <= _MOST_SWITCHES
        ):
            yield from (node.attrs.get("href") or "" for node in own)
    for node in anchors:
        if node.text(strip=True).lower() in SWITCHER_LABELS:
            yield node.attrs.get("href") or node.attrs.get("value") or ""


def _neighbours(tree: LexborHTMLParser, anchors: list[LexborNode]) -> list[LexborNode]:
    """A menu is the same on every page, but the links on either side of this page's are not."""
    current = {node.mem_id for node in tree.css(_CURRENT)[-_MOST_CURRENT:]}
    places = [at for at, node in enumerate(anchors) if node.mem_id in current] if current else []
    beside = [node for at in places for node in anchors[max(at - 1, 0) : at + 2]]
    return beside + tree.css(_SEQUENCE)


def _described(tree: LexborHTMLParser) -> Iterator[str | None]:
    """What the page tells machines of itself."""
    for node in tree.css(_DESCRIBING):
        attributes = node.attributes
        key = attributes.get("property") or attributes.get("itemprop") or ""
        found = [(key, attributes.get("content") or "")]
        for key, value in _STRUCTURED.findall(node.text()) if node.tag == "script" else found:
            if key == "og:image":
                yield image_mark(value)
            elif key in ("datePublished", "article:published_time"):
                yield Kind.DATE + value[:10]
            elif _PRODUCT_KEY.fullmatch(key) and value.strip():
                yield mark(Kind.PRODUCT, value.strip())
    for node in tree.css("input[type=hidden][value], [itemprop=sku]"):
        attributes = node.attributes
        key = (attributes.get("name") or attributes.get("itemprop") or "").removesuffix("[]")
        if _PRODUCT_KEY.fullmatch(key) and (value := attributes.get("value") or node.text()):
            yield mark(Kind.PRODUCT, value.strip())


def _of_elements(main: LexborNode) -> Iterator[str | None]:
    for node in main.css("[id], a[name]"):
        yield mark(Kind.ANCHOR, node.attrs.get("id") or node.attrs.get("name") or "")
    for node in main.css("img, iframe, video, source"):
        yield image_mark(node.attrs.get("data-src") or node.attrs.get("src") or "")
    for node in main.css("[style*='url(']"):
        yield from map(image_mark, _BACKGROUND.findall(node.attrs.get("style") or ""))
    for node in main.css("time[datetime]"):
        yield Kind.DATE + (node.attrs.get("datetime") or "")[:10]
    for node in main.css("code, pre, kbd"):
        lines = map(str.strip, node.text().split("\n", 20)[:20])
        yield from (mark(Kind.CODE, line) for line in lines if len(line) > 2)


def _blocks(main: LexborNode) -> list[tuple[str, str]]:
    """The parser's own markup is regular, and quicker to split than its nodes are to walk."""
    markup = (main.html or "")[:_MAX_MARKUP].replace("<br>", " ").replace("&nbsp;", " ")
    markup = _PREFORMATTED.sub(lambda found: "<pre>" + _BLOCK_TAG.sub("", found[0]), markup)
    pieces = _BLOCK_TAG.split("<p>" + _INLINE_TAG.sub("", markup))
    blocks, letter = [], ""
    for tag, text in zip(pieces[1::2], pieces[2::2], strict=True):
        # A list item's paragraph is that item, and text after an image is a paragraph.
        letter = _BLOCK_LETTERS.get(tag) or letter
        if letter == _IMAGE_BLOCK:
            blocks.append((letter, ""))
            letter = ""
        if text and not text.isspace():
            blocks.append((letter or "p", " ".join(text.split())))
            letter = ""
    return blocks[:MAX_BLOCKS]
