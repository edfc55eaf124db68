"""Finding a page's main part by its markup, and hashing what that part shows."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode
from xxhash import xxh3_64_hexdigest

UNSEEN = ["script", "style", "template"]

_NEVER_CONTENT = (
    "script, style, noscript, template, nav, aside, footer, "
    "[role=navigation], [role=contentinfo], [role=complementary]"
)
# On a page with no <main>, these usually name the template's parts.
_TEMPLATE_NAMES = ("header", "footer", "nav", "navbar", "menu", "gnb", "lnb", "sidebar")
_TEMPLATE = "body > header, body > div > header, [role=banner], " + ", ".join(
    f"#{name}, .{name}" for name in _TEMPLATE_NAMES
)


def main_part(tree: LexborHTMLParser, as_copy: bool = False) -> LexborNode:
    """Return the main part without its menus and scripts. Only `as_copy` leaves the tree whole."""
    main = tree.css_first("main, [role=main]")
    part = main or tree.body or tree.root
    assert part is not None
    if as_copy:
        part = part.clone()  # selectolax cannot copy a whole tree that has some doctypes
    for node in reversed(part.css(_NEVER_CONTENT if main else f"{_NEVER_CONTENT}, {_TEMPLATE}")):
        if node.mem_id != part.mem_id:
            node.decompose(recursive=False)
    return part


def content_hash(title: str, *parts: LexborNode) -> str:
    """Stored states hold these hashes, so what is hashed must not change."""
    sources = (image.attrs.get("src") or "" for part in parts for image in part.css("img"))
    text = " ".join(part.text(separator=" ") for part in parts)
    words = [*title.split(), *text.split(), *map(picture_name, sources)]
    return xxh3_64_hexdigest(" ".join(words).encode())


def picture_name(source: str) -> str:
    """Name a picture by the start of its file's name, as build tools add hashes to the rest."""
    start = re.split(r"[._?#-]", source.partition("?")[0].rpartition("/")[2])[0]
    return "image" if len(start) >= 8 and re.search(r"\d", start) else f"image:{start}"
