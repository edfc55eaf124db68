"""A section's key, and the word that stands for it in its files' names.

Names such as C++ and C# have one spelling in plain ASCII. So a *key* is that spelling, followed by
a hash of the name wherever the two differ, as in `c~0f3a91c2`.
"""

import re
from collections.abc import Iterable, Mapping
from zlib import crc32

DEFAULT_SECTION = "pages"
_KEY = re.compile("[a-z0-9]+(?:-[a-z0-9]+)*~[0-9a-f]{8}")


def section_key(name: str, spelling: str) -> str:
    """A name that is a key already stays as it is."""
    return name if name == spelling or _KEY.fullmatch(name) else f"{spelling}~{_hash(name)}"


def plain_word(key: str) -> str:
    return key.partition("~")[0]


def long_word(key: str) -> str:
    """For a section whose plain word another one has."""
    spelling, _, hashed = key.partition("~")
    return f"{spelling}-{hashed or _hash(key)}"


def file_words(keys: Iterable[str], taken: Mapping[str, str]) -> dict[str, str]:
    """A word of its own for each key. `taken` has the sections whose words are settled."""
    words = {DEFAULT_SECTION: DEFAULT_SECTION, **taken}
    used = set(words.values())
    for key in sorted(set(keys) - words.keys()):
        words[key] = long_word(key) if plain_word(key) in used else plain_word(key)
        used.add(words[key])
    return words


def _hash(name: str) -> str:
    return f"{crc32(name.encode(errors='surrogatepass')):08x}"
