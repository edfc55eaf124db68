"""Reading a page's `Traits`, by which `match` finds its translations.

Most of them are marks. A mark is a token that a translation is likely to keep, such as a number,
a term, an image or a link, in a form that is the same in every language.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from urllib.parse import unquote
from zlib import crc32

from anyascii import anyascii
from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapsmith.clean.languages import SWITCHER_LABELS
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.model.records import PageRecord
from sitemapsmith.model.traits import MarkKind, Traits
from sitemapsmith.pages.addresses import Joiner
from sitemapsmith.pages.content import main_part
from sitemapsmith.text.secrets import hide_secrets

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

_LATIN = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ"
# Korean joins its particles to a Latin word, so a word also ends where its script does.
_TOKEN = re.compile(
    rf"(?P<number>[0-9]+(?:[.,][0-9]+)*(?![{_LATIN}_0-9]))"
    rf"|(?P<latin>[{_LATIN}0-9]+(?:[._][{_LATIN}0-9]+)*)|[^\W\d_{_LATIN}]{{2,}}"
)
_LATIN_RUN = re.compile(f"[{_LATIN}0-9][{_LATIN}0-9._,]*")
_OTHER_WORDS = 100
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:[.,][0-9]{3})+")
_STEM_LETTERS = 5  # so that related languages share words, as in accessibility and accessibilité
_SYLLABIC = "\u3000"  # from here on, a letter is a syllable
_LONGEST_MARK = 80
_KNOWN_WORDS = 200_000
_LANGUAGE = r"(?:en|eng|ko|kr|kor|ja|jp|zh|cn|de|fr|fra|es|it|pt|ru|nl|vi)(?:[-_][a-z]{2})?"
_LANGUAGE_PART = re.compile(rf"(?<![^/._=-]){_LANGUAGE}(?:[/._&-]|$)")
_IMAGE_ENDING = re.compile(r"(?:[-_]\d+x\d*|@\dx|-scaled)*\.\w+$")
_WRAPPED_IMAGE = re.compile(r"(?<![^?&=])[^?&=]+\.(?:jpe?g|png|gif|webp|avif|svg)")


def read_traits(record: PageRecord, tree: LexborHTMLParser, joiner: Joiner) -> Traits:
    """Read the traits. That takes all but the main content out of the tree."""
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
    marks.update(MarkKind.TITLE + one[1:] for one in titled if _DIGIT.search(one))
    marks.add(f"{MarkKind.OUTLINE}{crc32(tags.encode())}")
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
    """Yield the marks in what the page tells machines of itself."""
    for node in tree.css(_DESCRIBING):
        attributes = node.attributes
        key = attributes.get("property") or attributes.get("itemprop") or ""
        found = [(key, attributes.get("content") or "")]
        for key, value in _STRUCTURED.findall(node.text()) if node.tag == "script" else found:
            if key == "og:image":
                yield image_mark(value)
            elif key in ("datePublished", "article:published_time"):
                yield MarkKind.DATE + value[:10]
            elif _PRODUCT_KEY.fullmatch(key) and value.strip():
                yield mark(MarkKind.PRODUCT, value.strip())
    for node in tree.css("input[type=hidden][value], [itemprop=sku]"):
        attributes = node.attributes
        key = (attributes.get("name") or attributes.get("itemprop") or "").removesuffix("[]")
        if _PRODUCT_KEY.fullmatch(key) and (value := attributes.get("value") or node.text()):
            yield mark(MarkKind.PRODUCT, value.strip())


def _of_elements(main: LexborNode) -> Iterator[str | None]:
    for node in main.css("[id], a[name]"):
        yield mark(MarkKind.ANCHOR, node.attrs.get("id") or node.attrs.get("name") or "")
    for node in main.css("img, iframe, video, source"):
        yield image_mark(node.attrs.get("data-src") or node.attrs.get("src") or "")
    for node in main.css("[style*='url(']"):
        yield from map(image_mark, _BACKGROUND.findall(node.attrs.get("style") or ""))
    for node in main.css("time[datetime]"):
        yield MarkKind.DATE + (node.attrs.get("datetime") or "")[:10]
    for node in main.css("code, pre, kbd"):
        lines = map(str.strip, node.text().split("\n", 20)[:20])
        yield from (mark(MarkKind.CODE, line) for line in lines if len(line) > 2)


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


class _WordMarks(dict[str, tuple[str, ...]]):
    """Most words have been seen before, and a plain dict finds them fastest."""

    def __missing__(self, word: str) -> tuple[str, ...]:
        marks = tuple(filter(None, map(_token_mark, _TOKEN.finditer(word))))
        if len(self) > _KNOWN_WORDS:
            self.clear()
        if len(word) <= _LONGEST_MARK:  # Japanese and Chinese have no spaces
            self[word] = marks
        return marks


_word_marks = _WordMarks()


def text_marks(text: str) -> set[str]:
    """Words in another script mostly show the language, for which the first few are enough."""
    words = text.split(maxsplit=_OTHER_WORDS)
    if len(words) > _OTHER_WORDS:
        rest = words.pop()
        is_latin = len(rest.encode()) < len(rest) * 1.2
        words += rest.split() if is_latin else _LATIN_RUN.findall(rest)
    return set(chain.from_iterable(map(_word_marks.__getitem__, words)))


def _token_mark(token: re.Match[str]) -> str | None:
    text = token[0]
    if token.lastgroup == "number":
        plain = re.sub("[.,]", "", text) if _THOUSANDS.fullmatch(text) else text.replace(",", ".")
        return mark(MarkKind.NUMBER, plain if "." in plain else plain.lstrip("0") or "0")
    if token.lastgroup is None:
        return MarkKind.OTHER_WORD + text[: 2 if text > _SYLLABIC else _STEM_LETTERS].lower()
    if not text.isalpha() or not text[1:].islower():
        return mark(MarkKind.TERM, text.lower()) if len(text) > 1 else None
    kind = MarkKind.WORD if text[0].islower() else MarkKind.NAME
    return kind + anyascii(text[:_STEM_LETTERS]).lower() if len(text) > 2 else None


def image_mark(source: str) -> str | None:
    """Return the file's name, without a size or a language. A short one keeps its folder."""
    if not source or source.startswith("data:"):
        return None
    address = unquote(source).lower()
    path = (_WRAPPED_IMAGE.findall(address) or [address])[-1]  # as behind an image proxy
    *folders, name = _LANGUAGE_PART.sub("", _IMAGE_ENDING.sub("", path)).strip("/._-").split("/")
    return mark(MarkKind.IMAGE, "/".join([*folders[-1:], name]) if len(name) < 8 else name)


@lru_cache(maxsize=1 << 12)
def link_mark(url: str) -> str:
    """A translation links to the same page, or to that page in its own language."""
    address, _, query = unquote(hide_secrets(url).partition("//")[2]).lower().partition("?")
    kept = "" if "://" in query or not query else f"?{query}"  # a share button names this page
    plain = _LANGUAGE_PART.sub("", address.removeprefix("www.") + kept)
    return mark(MarkKind.OUTSIDE_LINK, plain.rstrip("/"))


def mark(kind: MarkKind, text: str) -> str:
    half = _LONGEST_MARK // 2
    return kind + (text if len(text) <= _LONGEST_MARK else f"{text[:half]}…{text[-half:]}")
