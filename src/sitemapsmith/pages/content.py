"""A page's main content, apart from what a template puts round it.

Stored states hold these hashes, so a change to what is hashed needs a new state version.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from sitemapsmith.model.facts import PageFacts

UNSEEN = ["script", "style", "template"]
MEDIA = "img, iframe, frame, video, audio, source, embed, object, [style*='url(']"

_SOURCES = ("data-src", "data-original", "src", "srcset", "data", "style")
_ONLY_DIGITS = bytes(byte if byte in b"0123456789" else ord(" ") for byte in range(256))
_NEVER_CONTENT = (
    "script, style, noscript, template, nav, aside, footer, "
    "[role=navigation], [role=contentinfo], [role=complementary]"
)
# On a page with no <main>, these usually mark the template's parts.
_TEMPLATE_NAMES = ("header", "footer", "nav", "navbar", "menu", "gnb", "lnb", "sidebar")
_TEMPLATE = "body > header, body > div > header, [role=banner], " + ", ".join(
    f"#{name}, .{name}" for name in _TEMPLATE_NAMES
)


def main_part(tree: LexborHTMLParser, as_copy: bool = False) -> LexborNode:
    """Takes what is never content out of it, and so out of the tree unless it is a copy."""
    main = tree.css_first("main, [role=main]")
    part = main or tree.body or tree.root
    assert part is not None
    if as_copy:
        part = part.clone()  # selectolax cannot copy a whole tree that has some doctypes
    for node in reversed(part.css(_NEVER_CONTENT if main else f"{_NEVER_CONTENT}, {_TEMPLATE}")):
        if node.mem_id != part.mem_id:
            node.decompose(recursive=False)
    return part


def content_hash(title: str, main: LexborNode) -> str:
    images = (_image_name(image.attrs.get("src") or "") for image in main.css("img"))
    words = [*title.split(), *main.text(separator=" ").split(), *images]
    return xxh3_64_hexdigest(" ".join(words).encode())


def wording_hash(main: LexborNode) -> int:
    return xxh3_64_intdigest(re.sub(r"[\d\s]+", "", main.text()).encode())


def _image_name(source: str) -> str:
    """The start of the file's name: build tools put their hashes after it, or in place of it."""
    start = re.split(r"[._?#-]", source.partition("?")[0].rpartition("/")[2])[0]
    return "image" if len(start) >= 8 and re.search(r"\d", start) else f"image:{start}"


def read_likeness(facts: PageFacts, tree: LexborHTMLParser) -> None:
    """Sets `likeness` and `numbers`, by which a crawl finds the pages that may be one.

    The tree has to be without what is `UNSEEN`.
    """
    text = f"{facts.title} {tree.body.text(separator=' ') if tree.body else ''}".encode()
    media = " ".join(map(media_source, tree.css(MEDIA)))
    facts.likeness = xxh3_64_intdigest(text.translate(None, b"0123456789, \t\r\n") + media.encode())
    facts.numbers = b" ".join(text.translate(_ONLY_DIGITS, b",").split()).decode()


def media_source(node: LexborNode) -> str:
    """A lazily loaded image keeps its address aside, behind a placeholder."""
    attributes = node.attributes
    return next(filter(None, map(attributes.get, _SOURCES)), "")
