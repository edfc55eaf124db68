"""An address as a path and its parameters, and what these say by themselves."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sitemapsmith.clean.languages import language_of_folder
from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.text.encoding import comparison_key

FRONT_PAGE = re.compile(r"(?i)(?<!/)(?:/(?:index|default|home|main)(?:\.\w{2,5})?){1,2}$")

_NUMBER = re.compile(r"%..|(\d+)")
_SORTING = re.compile(
    r"(?i)(?:[^=]*(?:sort|order|정렬)(?:_?(?:by|method|type|dir|key))?=.+|.*[=_.+-](?:asc|desc))"
)
_LANGUAGE_NAME = re.compile(
    r"(?i).*(?:lang(?:uage)?|locale|country|region)(?:_?(?:code|cd|id|type))?|hl|lng"
)
_WORDS_TOO = ("id", "no", "to", "is", "my", "or", "as", "so", "am", "an", "be")


class Address(NamedTuple):
    base: str  # all before the query
    pairs: tuple[str, ...]  # each is name=value

    @classmethod
    def of(cls, url: str) -> "Address":
        base, _, query = url.partition("?")
        return cls(base, tuple(filter(None, query.split("&"))))

    @property
    def url(self) -> str:
        return f"{self.base}?{'&'.join(self.pairs)}" if self.pairs else self.base

    @property
    def names(self) -> frozenset[str]:
        return names_in(self.pairs)

    @property
    def route(self) -> str:
        """The same for paths that one script is likely to serve."""
        folder, _, last = self.base.removesuffix("/").rpartition("/")
        start = self.base.index("/", 8)
        if len(folder) <= start or re.search(r"\.(?!html?$)", last):
            return self.base[:start] + _without_numbers(self.base[start:])
        return f"{folder[:start]}{_without_numbers(folder[start:])}/*"

    @property
    def kind(self) -> str:
        """The same for pages that differ only in an ID or a slug. `act=view` is no `act=list`."""
        return f"{self.route}?{_without_numbers('&'.join(sorted(self.pairs)))}"

    def without(self, names: Collection[str]) -> "Address":
        return Address(self.base, tuple(p for p in self.pairs if name_of(p) not in names))

    def beyond(self, plainer: "Address") -> tuple[str, ...]:
        """The pairs that the other lacks."""
        return tuple(pair for pair in self.pairs if pair not in plainer.pairs)

    def extends(self, plainer: "Address") -> bool:
        return self.base == plainer.base and set(plainer.pairs) < set(self.pairs)

    @property
    def languages(self) -> frozenset[str]:
        """Whatever in it may stand for a language or a country."""
        folders = self.base.split("/")[3:]
        names = [*folders[:-1], folders[-1].partition(".")[0], *folders[-1].split(".")[1:-1]]
        found = {
            name
            for name in names
            if re.fullmatch(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?|eng|kor|jpn|chn", name)
        }
        for name, _, value in (pair.partition("=") for pair in self.pairs):
            is_code = value not in _WORDS_TOO and language_of_folder(value)
            found |= {value} if value and (is_code or _LANGUAGE_NAME.fullmatch(name)) else set()
        return frozenset(code.lower().replace("_", "-") for code in found)


def usual_name(url: str, has_front_pages: bool = True) -> tuple[str, ...]:
    """The same for addresses that servers usually take for one, such as /a/ and /a/index.php."""
    stem = stem_and_ending(url)[0]
    stem = FRONT_PAGE.sub("", stem) if has_front_pages else stem
    return stem, *sorted(Address.of(comparison_key(url)).pairs)


def name_of(pair: str) -> str:
    return pair.partition("=")[0]


def names_in(pairs: Iterable[str]) -> frozenset[str]:
    return frozenset(map(name_of, pairs))


def is_default(pair: str) -> bool:
    """Such a value often says only what a page does anyway, as page=1 does."""
    return "=" in pair and pair.partition("=")[2] in ("", "0", "1")


def marks_of(pairs: Iterable[str]) -> frozenset[str]:
    """What page=2 does says much of page=3, and nothing of page=1."""
    return frozenset(pair if is_default(pair) else name_of(pair) for pair in pairs)


def is_sorting(pair: str) -> bool:
    return _SORTING.fullmatch(pair) is not None


def _without_numbers(text: str) -> str:
    return _NUMBER.sub(lambda found: "#" if found[1] else found[0], text)
