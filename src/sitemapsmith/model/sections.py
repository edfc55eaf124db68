"""A section is known by a key, and a word stands for it in its files' names.

Names such as C++ and C# have one spelling in plain ASCII. So a *key* is that spelling, followed by
a hash of the name wherever the two differ, as in `c~0f3a91c2`.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

DEFAULT_SECTION = "pages"
_KEY = re.compile("[a-z0-9]+(?:-[a-z0-9]+)*~[0-9a-f]{8}")
# A whole sitemap goes by its folder in the output. A family of URLs that start alike stands for a
# source, because a published file does not say which source gave a page.
WHOLE, SECTION, LANGUAGE, FAMILY = "whole", "section", "language", "family"


@dataclass
class Taken:
    """A build of one section cannot use these, because other live sections have them."""

    words: dict[str, str] = field(default_factory=dict)  # each key's word, such as docs
    names: set[str] = field(default_factory=set)  # the names of files that stay, such as docs-de


def section_key(name: str, spelling: str) -> str:
    """A name that is a key already stays as it is."""
    return name if name == spelling or _KEY.fullmatch(name) else f"{spelling}~{_hash(name)}"


def plain_word(key: str) -> str:
    return key.partition("~")[0]


def long_word(key: str) -> str:
    """Return the word for a section whose plain word another one has."""
    spelling, _, hashed = key.partition("~")
    return f"{spelling}-{hashed or _hash(key)}"


def file_words(keys: Iterable[str], taken: Mapping[str, str]) -> dict[str, str]:
    """Give each key a word of its own. `taken` has the sections whose words are settled."""
    words = {DEFAULT_SECTION: DEFAULT_SECTION, **taken}
    used = set(words.values())
    for key in sorted(set(keys) - words.keys()):
        words[key] = long_word(key) if plain_word(key) in used else plain_word(key)
        used.add(words[key])
    return words


def names_apart(
    wanted: Collection[tuple[str, str]], taken: Collection[str]
) -> dict[tuple[str, str], str]:
    """Maps each pair of a key and the file name that it wants to the name that it gets.

    A name is a word with any news or language added. So the German pages of `docs` want the same
    one as the section `docs-de`. Then the later section goes by its long word, in all its names.
    """
    names, used = {}, set(taken)
    ordered = sorted(wanted, key=lambda pair: (pair[0] != DEFAULT_SECTION, pair))
    for key, pairs in groupby(ordered, key=lambda pair: pair[0]):
        own = [name for _, name in pairs]
        is_free = used.isdisjoint(own)
        for name in own:
            added = f"-{name}-".removeprefix(f"-{plain_word(key)}-").strip("-")
            names[key, name] = name if is_free else f"{long_word(key)}-{added}".strip("-")
        used.update(names[key, name] for name in own)
    return names


def _hash(name: str) -> str:
    return f"{crc32(name.encode(errors='surrogatepass')):08x}"


class Part(NamedTuple):
    """A part of a sitemap, such as a section or a language, must not shrink by mistake."""

    kind: str
    name: str
