"""This module percent-encodes URLs, and gives the key by which two spellings are one page."""

import re
import string
from functools import lru_cache
from unicodedata import is_normalized
from urllib.parse import unquote

# RFC 3986 section 3.3 allows these in a path segment, besides letters, digits and escapes.
SEGMENT_PUNCTUATION = "-._~!$&'()*+,;=:@"
_ALLOWED = string.ascii_letters + string.digits + SEGMENT_PUNCTUATION + "/?%"
# Hexadecimal digits become 0, other allowed characters -, and forbidden ones !.
_KINDS = dict.fromkeys(_ALLOWED, "-") | dict.fromkeys(string.hexdigits, "0") | {"%": "%"}
_KIND_OF_BYTE = "".join(_KINDS.get(chr(byte), "!") for byte in range(256)).encode()
_FORBIDDEN_RUN = re.compile(f"([^{re.escape(_ALLOWED)}]+)")
_BARE_PERCENT = re.compile("%(?![0-9A-Fa-f][0-9A-Fa-f])")
NEEDS_ENCODING = f"[^{re.escape(_ALLOWED)}]|%[0-9A-Fa-f]?(?:[^0-9A-Fa-f]|$)"

# Encoders disagree on these, and servers read both spellings alike.
_SAME_WHEN_ESCAPED = string.ascii_letters + string.digits + "-._~!'()*"
_UNESCAPED = {f"%{ord(character):02X}": character for character in _SAME_WHEN_ESCAPED}
_ESCAPE_RUN = re.compile("(%..(?:%..)*)")
LETTER_ESCAPES = re.compile("(?i)(?:%[89A-F][0-9A-F])+")
KEY_DIFFERS = "%(?:[a-f]|.[a-f]|" + "|".join(escape[1:] for escape in _UNESCAPED) + ")"


@lru_cache(maxsize=1 << 16)
def _escape(run: str) -> str:
    return "%" + run.encode("utf-8", "surrogateescape").hex("%").upper()


def percent_encode(text: str) -> str:
    """Encode what a path or query may not hold. Existing escapes stay: they may not be UTF-8."""
    if text.isascii():
        kinds = text.encode().translate(_KIND_OF_BYTE)
        if ord("!") not in kinds and kinds.count(b"%") == kinds.count(b"%00"):
            return text
    if "%" in text:
        text = _BARE_PERCENT.sub("%25", text)
    parts = _FORBIDDEN_RUN.split(text)
    parts[1::2] = map(_escape, parts[1::2])
    return "".join(parts)


@lru_cache(maxsize=1 << 16)
def _compared_escapes(run: str) -> str:
    escapes = (run[start : start + 3].upper() for start in range(0, len(run), 3))
    return "".join(_UNESCAPED.get(escape, escape) for escape in escapes)


def comparison_key(url: str) -> str:
    """Return a cleaned URL without its differences of escaping. The key is never published."""
    if "%" not in url:
        return url
    parts = _ESCAPE_RUN.split(url)
    parts[1::2] = map(_compared_escapes, parts[1::2])
    return "".join(parts)


def readable_url(url: str) -> str:
    """Return a URL with letters in place of their escapes. Cleaning it gives the same page."""
    return LETTER_ESCAPES.sub(lambda run: _letters(run[0]), url) if "%" in url else url


@lru_cache(maxsize=1 << 16)
def _letters(run: str) -> str:
    text = unquote(run, errors="surrogateescape")
    return text if text.isprintable() and is_normalized("NFKC", text) else run
