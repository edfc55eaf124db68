"""A block is one short text that stands for a run of words, a picture or a form on a page.

A long run of words is cut, and ends in a hash of the whole. Hashes are written in letters, so
that every digit in a block is one that a visitor sees.
"""

import re
from collections.abc import Iterable

from xxhash import xxh3_64_hexdigest

PICTURE, FORM = "\x01", "\x02"  # such a block starts with one of these
PASSWORD_FORM = f"{FORM}password "
LONGEST_WHOLE = 120
_KEPT_START = 60  # a block that is cut keeps so many characters
_CUT = "\x03"
_CUT_BYTES = 100  # and has one `_CUT` for so many bytes that it lost
_MOST_CUTS = 10

_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_NOT_WORDS = re.compile(f"[{PICTURE}{FORM}][^\0]*")
FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
WORD = re.compile(r"[^\W\d_]+")
_WORD_OR_FIGURE = re.compile(f"{WORD.pattern}|{FIGURE.pattern}")
_PRICE = re.compile(r"[$¢£¥₩€₹₽₫฿￦￥]\s?\d|\d\s?(?:[$£¥₩€₹₽₫원円元]|(?i:won|krw|usd|eur|jpy)\b)")


def short_hash(text: str) -> str:
    return _hash_of(text.encode(errors="replace"))


def _hash_of(data: bytes) -> str:
    return xxh3_64_hexdigest(data)[:10].translate(_AS_LETTERS)


def cut_of(text: bytes) -> str:
    start = text[: 4 * _KEPT_START].decode(errors="ignore")[:_KEPT_START]
    lost = min(max((len(text) - _KEPT_START) // _CUT_BYTES, 1), _MOST_CUTS)
    return f"{start}{_CUT * lost}{_hash_of(text)}"


def size_of(blocks: Iterable[str]) -> int:
    """Estimate their words' bytes, which weigh Korean and English more alike than letters do."""
    text = _NOT_WORDS.sub("", "\0".join(blocks)).replace("\0", "")
    return len(text.encode(errors="replace")) + text.count(_CUT) * _CUT_BYTES


def is_words(block: str) -> bool:
    return not block.startswith((PICTURE, FORM))


def is_whole(block: str) -> bool:
    """Tell whether it is words, and all of them."""
    return is_words(block) and _CUT not in block


def is_picture(block: str) -> bool:
    return block.startswith(PICTURE)


def is_price(block: str) -> bool:
    return _PRICE.search(block) is not None


def start_of(block: str) -> str:
    return block.partition(_CUT)[0]


def words_in(texts: Iterable[str]) -> set[str]:
    """Return their words and numbers. Of a block that is cut, only the start is known."""
    starts = map(start_of, filter(is_words, texts))
    return set(_WORD_OR_FIGURE.findall(" ".join(starts)))


def wording_of(block: str) -> str:
    """Return the block without its numbers."""
    return " ".join(FIGURE.sub("", block).split())
