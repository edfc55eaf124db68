"""An address as a path and its parameters, and the shape that it shares with others."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple
from urllib.parse import unquote

from sitemapsmith.clean.languages import language_of_folder
from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.policy.front_page import FRONT_PAGE
from sitemapsmith.text.encoding import comparison_key

NUMBER, SLUG = "#", "*"  # a shape has these in place of what varies

_ESCAPE = re.compile("%..")
_DIGITS = re.compile(r"\d+")
_SCRIPT = re.compile(r"\.(?!html?$)[a-z]{2,5}$")
_NUMBERED_WORD = re.compile(r"[A-Za-z]*[-_.]?#(?:\.html?)?")
_SHORT_WORD = re.compile(r"[A-Za-z_]{1,12}")
_NUMERIC = re.compile(r"-?\d[\d_.-]*")
_LANGUAGE_NAME = re.compile(
    r"(?i).*(?:lang(?:uage)?|locale|country|region)(?:_?(?:code|cd|id|type))?|hl|lng"
)
_WORDS_TOO = ("id", "no", "to", "is", "my", "or", "as", "so", "am", "an", "be")
_KEY = re.compile(r"(?=.*\d)[A-Za-z0-9]{24,}")
_DATED = re.compile(
    r"(?i)(?:year|month|week|day|date)=|[/=](?:19|2\d)\d\d(?:[-/][01]?\d|[01]\d|&)|=1\d{9}(?:&|$)"
)
_MOST_COMBINED = 8


class Address(NamedTuple):
    base: str  # all before the query
    pairs: tuple[str, ...]  # each is name=value

    @classmethod
    def of(cls, url: str) -> "Address":
        base, _, query = url.partition("?")
        return cls(base, tuple(filter(None, query.split("&"))) if query else ())

    @property
    def url(self) -> str:
        return f"{self.base}?{'&'.join(self.pairs)}" if self.pairs else self.base

    @property
    def path(self) -> str:
        return self.base[self.base.index("/", 8) :]

    @property
    def names(self) -> frozenset[str]:
        return names_in(self.pairs)

    @property
    def route(self) -> str:
        """A route is shared by the paths that one script is likely to serve."""
        return _route_of(self.base)

    @property
    def shape(self) -> str:
        """A shape is shared by the addresses that differ only in their IDs, slugs and values."""
        if not self.pairs:
            return self.route
        return f"{self.route}?{'&'.join(sorted(set(map(_shape_of_pair, self.pairs))))}"

    def without(self, names: Collection[str]) -> "Address":
        return Address(self.base, tuple(p for p in self.pairs if name_of(p) not in names))

    def beyond(self, plainer: "Address") -> tuple[str, ...]:
        """Return the pairs that the other lacks."""
        return tuple(pair for pair in self.pairs if pair not in plainer.pairs)

    def extends(self, plainer: "Address") -> bool:
        return self.base == plainer.base and set(plainer.pairs) < set(self.pairs)

    def with_fewer_pairs(self) -> Iterator["Address"]:
        """Yield the addresses with only some of its parameters, the plainest first."""
        sizes = range(len(self.pairs) if len(self.pairs) <= _MOST_COMBINED else 2)
        return (Address(self.base, kept) for n in sizes for kept in combinations(self.pairs, n))

    def is_neighbour(self, link: str) -> bool:
        """Tell whether the link leads to another page like this one, as from a post to the next."""
        other = Address.of(link)
        if other.base != self.base:
            # Top pages such as /about and /contact are no neighbours, unless they are numbered.
            is_in_a_series = self.route.count("/") > 3 or NUMBER in self.route
            return other.route == self.route and is_in_a_series
        own, others = (names_in(filter(is_numeric, address.pairs)) for address in (self, other))
        # With a further number, it leads to an item of this page.
        return others <= own and not others.isdisjoint(names_in(self.beyond(other)))

    @property
    def ids(self) -> frozenset[str]:
        """These are its numbers. Where it has several, a last 1 is likely to be a default."""
        numbers = _DIGITS.findall(_ESCAPE.sub(" ", self.url[self.url.index("/", 8) :]))
        return frozenset(numbers[:-1] if numbers[1:] and self.url.endswith("=1") else numbers)

    @property
    def languages(self) -> frozenset[str]:
        """These are the parts of it that may stand for a language or a country."""
        folders = self.base.split("/")[3:]
        names = [*folders[:-1], folders[-1].partition(".")[0], *folders[-1].split(".")[1:-1]]
        found = {
            name
            for name in names
            if re.fullmatch(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?|eng|kor|jpn|chn", name)
        }
        for name, _, value in (pair.partition("=") for pair in self.pairs):
            is_code = value not in _WORDS_TOO and language_of_folder(value)
            if value and (is_code or _LANGUAGE_NAME.fullmatch(name)):
                found.add(value)
        return frozenset(code.lower().replace("_", "-") for code in found)


@lru_cache(maxsize=1 << 14)
def _route_of(base: str) -> str:
    scheme, _, host, *segments = base.removesuffix("/").split("/")
    parts: list[str] = []
    for segment in segments:
        letters = _DIGITS.sub(NUMBER, _ESCAPE.sub("x", segment))
        if NUMBER in letters and not _SCRIPT.search(segment):
            parts.append(letters if _NUMBERED_WORD.fullmatch(letters) else NUMBER)
        else:
            parts.append(segment)
    if len(parts) > 1 and NUMBER not in parts[-1] and not _SCRIPT.search(parts[-1]):
        # After an ID, a short word names something to do with it, as in /item/7/edit.
        is_a_verb = NUMBER in "".join(parts) and _SHORT_WORD.fullmatch(parts[-1])
        parts[-1] = parts[-1] if is_a_verb else SLUG
    return f"{scheme}//{host}/{'/'.join(parts)}"


def _shape_of_pair(pair: str) -> str:
    name, separator, value = pair.partition("=")
    if not separator:
        return _DIGITS.sub(NUMBER, name)
    return f"{name}={NUMBER if is_numeric(pair) else SLUG if value else ''}"


@lru_cache(maxsize=1 << 10)
def usual_name(url: str) -> tuple[str, ...]:
    """Return one key for addresses that servers usually take for one, as /a/ and /a/index.php."""
    stem = stem_and_ending(url)[0]
    if stem.count("//") > 1:
        stem = re.sub("(?<!:)//+", "/", stem)
    pairs = sorted(Address.of(comparison_key(url)).pairs) if "?" in url else ()
    return FRONT_PAGE.sub("", stem.removesuffix("/page/1")), *pairs


def plainness(url: str) -> tuple[object, ...]:
    """Of several addresses for one page, the least is the one to list."""
    stem, ending = stem_and_ending(url)
    has_front_name = FRONT_PAGE.search(stem) is not None
    # A folder's pages get these endings.
    is_usual = ending in ("/", ".html")
    return len(Address.of(url).pairs), has_front_name, not is_usual, len(url), url


def is_dated(url: str) -> bool:
    return _DATED.search(url, url.index("/", 8)) is not None


def name_of(pair: str) -> str:
    return pair.partition("=")[0]


def value_of(pair: str) -> str:
    return pair.partition("=")[2]


def names_in(pairs: Iterable[str]) -> frozenset[str]:
    return frozenset(map(name_of, pairs))


def is_numeric(pair: str) -> bool:
    return _NUMERIC.fullmatch(value_of(pair)) is not None


def is_default(pair: str) -> bool:
    """Such a value often says only what a page does anyway, as page=1 does."""
    return "=" in pair and value_of(pair) in ("", "0", "1")


def is_for_one_visit(pair: str) -> bool:
    """Tell whether it says where to return to, or holds a key that was just made up."""
    return holds_an_address(pair) or _KEY.fullmatch(value_of(pair)) is not None


def holds_an_address(pair: str) -> bool:
    """Tell whether its value is an address, as that of next=/account is."""
    return unquote(unquote(value_of(pair))).startswith(("/", "./", "http:", "https:"))
