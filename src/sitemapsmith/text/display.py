"""These functions keep users' text as text, wherever it is shown."""

import re
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote

from sitemapsmith.text.encoding import LETTER_ESCAPES
from sitemapsmith.text.secrets import hide_secrets

XML_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}

NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_UNPRINTABLE = r"\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
_NOT_PRINTABLE = re.compile(rf"[{_UNPRINTABLE}\ud800-\udfff]")
# These count as letters, but show nothing.
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0"
_URL_IN_TEXT = re.compile(r"https?://\S+")
_PUNYCODE = re.compile(r"(?<=[/.])xn--([a-z0-9-]+)")
_HANGUL_NAME = re.compile(r"[0-9a-z-]*[가-힣][가-힣0-9a-z-]*")

FORMULA_STARTS = ("=", "+", "-", "@")
# Text in which this finds nothing is legible as it is.
MAY_BE_ILLEGIBLE = f"%[89A-Fa-f]|xn--|[{_UNPRINTABLE}]"


def escape_xml(text: str) -> str:
    """Escape text for XML. It comes out on one line, without the characters that XML forbids."""
    for character, entity in XML_ENTITIES.items():
        text = text.replace(character, entity)
    return text if text.isprintable() else " ".join(NOT_XML.sub("", text).split())


def printable(text: str) -> str:
    """Return text that cannot move a terminal's cursor, start a line or reverse what follows."""
    if text.isprintable():
        return text
    return _NOT_PRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def legible_url(url: str) -> str:
    """Show a URL with letters in place of their escapes. What cannot be seen stays escaped."""
    if "%" in url:
        url = LETTER_ESCAPES.sub(lambda run: _visible_letters(run[0]), url)
    if "xn--" in url:
        scheme_and_host = "/".join(url.split("/", 3)[:3])
        url = _PUNYCODE.sub(_hangul_label, scheme_and_host) + url[len(scheme_and_host) :]
    return printable(url)


def legible(text: str) -> str:
    """Make every address in a text legible. A file's name stays as it is on disk."""
    return printable(_URL_IN_TEXT.sub(lambda url: legible_url(url[0]), text))


@lru_cache(maxsize=1 << 16)
def _visible_letters(escapes: str) -> str:
    try:
        letters = bytes.fromhex(escapes.replace("%", "")).decode()
    except UnicodeError:
        return escapes
    return "".join(c if c.isprintable() and c not in _BLANK_LETTERS else quote(c) for c in letters)


def _hangul_label(label: re.Match[str]) -> str:
    """Other scripts have letters that pass for Latin ones, so their names stay as they are."""
    with suppress(UnicodeError):
        if _HANGUL_NAME.fullmatch(name := label[1].encode().decode("punycode")):
            return name
    return label[0]


def not_a_formula(text: str) -> str:
    """Return a CSV cell that a spreadsheet will not run."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def encodable(text: str) -> str:
    """A file name that is not UTF-8 holds characters that Polars and JSON writers refuse."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def shown_name(location: str) -> str:
    """Return a path or an address, as reports give it."""
    return encodable(hide_secrets(location))


def plural(count: int, noun: str) -> str:
    several = re.sub("(?<=[^aeiou])y$", "ie", noun) + "s"
    return f"{count:,} {noun if count == 1 else several}"


def place(file: str, line: int | None) -> str:
    return f"{file}:{line}" if line else file


def shorten(text: str, width: int = 110) -> str:
    """Keep both ends of a long text, since a URL's faults are mostly at one or the other."""
    half = width // 2
    return text if len(text) <= width else f"{text[: half - 1]}…{text[-half:]}"
