"""Keeping users' text as text."""

import re

from sitemapsmith.text.secrets import hide_secrets

XML_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}

NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_PRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_xml(text: str) -> str:
    """Text for an element or attribute, on one line, without characters that XML forbids."""
    for character, entity in XML_ENTITIES.items():
        text = text.replace(character, entity)
    return text if text.isprintable() else " ".join(NOT_XML.sub("", text).split())


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor, start a line or reverse what follows."""
    if text.isprintable():
        return text
    return _NOT_PRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def not_a_formula(text: str) -> str:
    """A CSV cell that a spreadsheet will not run."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def encodable(text: str) -> str:
    """A file name that is not UTF-8 holds characters that Polars and JSON writers refuse."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def shown_name(location: str) -> str:
    """A path or an address, as reports give it."""
    return encodable(hide_secrets(location))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def place(file: str, line: int | None) -> str:
    return f"{file}:{line}" if line else file


def shorten(text: str, width: int = 110) -> str:
    """Both ends of a long text: a URL's faults are mostly at one or the other."""
    half = width // 2
    return text if len(text) <= width else f"{text[: half - 1]}…{text[-half:]}"
