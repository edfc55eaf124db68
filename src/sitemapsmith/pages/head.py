"""Replacing a page's hreflang links, and no other byte."""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser

from sitemapsmith.pages.addresses import page_encoding
from sitemapsmith.pages.declarations import is_hreflang_link
from sitemapsmith.pages.html import TAG_END
from sitemapsmith.policy.head import link_tag

_OPAQUE = "script|style|title|textarea|noscript|template|noframes|iframe|xmp"
_TOKEN = re.compile(
    rf"<!--(?:-?>|.*?(?:--!?>|\Z))|<[!?][^>]*>"
    rf"|<(?P<opaque>{_OPAQUE})(?=[\s/>]).*?(?:</(?P=opaque)(?=[\s/>])[^>]*>|\Z)"
    rf"|<(?P<name>/?[a-z][^\s/>]*){TAG_END}",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_HEAD_ELEMENTS = set("html head title meta link script style base noscript template".split())
_BLANK = " \t\n\r\f"


def with_head_links(data: bytes, links: Sequence[tuple[str, str]]) -> bytes:
    # Tags and cleaned URLs are ASCII, so any other encoding can pass through as Latin-1.
    name = page_encoding(data)
    codec = name if name.startswith("utf-16") else "latin-1"
    text = data.decode(codec, "surrogatepass")
    old, head_end, charset_at = _survey(text)
    # Links in front of the charset could push it out of the first 1,024 bytes.
    anchor = next((span for span in old[:1] if charset_at < span[0] < head_end), None)
    at = anchor[0] if anchor else head_end
    line = re.search(r"(\r?\n[ \t]*)[^\n]*\Z", text[max(0, at - 2000) : at])
    between = line[1] if line else ""
    end = " />" if re.search(r"(?i)<(?:meta|link)\s[^>]*/>", text[:head_end]) else ">"
    tags = [link_tag(code, url)[:-1] + end for code, url in links]

    edits = [(*_with_its_line(text, *span), "") for span in old if span != anchor or not tags]
    if tags and anchor:
        edits.append((*anchor, between.join(tags)))
    elif tags:
        edits.append((at, at, "".join(between + tag for tag in tags)))
    for start, stop, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[stop:]
    return text.encode(codec, "surrogatepass")


def _survey(text: str) -> tuple[list[tuple[int, int]], int, int]:
    """Find where the hreflang links are, where the head's last element ends, and its charset."""
    old = []
    head_end = position = len(text) - len(text.removeprefix("\xef\xbb\xbf").removeprefix("\ufeff"))
    charset_at, in_head = -1, True
    for token in _TOKEN.finditer(text, position):
        name, lowered = (token["opaque"] or token["name"] or "").lower(), token[0][:4000].lower()
        if name == "link" and "hreflang" in lowered:
            node = LexborHTMLParser(token[0]).css_first("link")
            if node and is_hreflang_link(node.attributes):
                old.append(token.span())
        # Without scripts, an image or a frame in <noscript> ends the head as well.
        hides_body = name == "noscript" and re.search("<(?!/?(noscript|link|style|meta))", lowered)
        if text[position : token.start()].strip(_BLANK) or hides_body:
            in_head = False
        in_head &= not name or name in _HEAD_ELEMENTS
        position = token.end()
        if in_head:
            head_end = position if name or lowered.startswith("<!doctype") else head_end
            charset_at = token.start() if name == "meta" and "charset" in lowered else charset_at
    return old, head_end, charset_at


def _with_its_line(text: str, start: int, end: int) -> tuple[int, int]:
    """A link that has a line to itself takes the line with it."""
    before = re.search(r"\r?\n[ \t]*\Z", text[max(0, start - 200) : start])
    ends_its_line = text[end : end + 1] in "\r\n"
    return (start - len(before[0]) if before and ends_its_line else start), end
