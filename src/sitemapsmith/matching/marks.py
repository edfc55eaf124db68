"""Weigh how much the marks of two pages say that one is the other's translation.

A *mark* is a token that a translation keeps, such as a number, a name or an image. Its first
character is its kind. The weights are those of record linkage (Fellegi and Sunter, 1969). A mark
that both pages have counts for them, the more the rarer it is. One that only one has counts against
them, the more surely this site's translations keep such marks. `MarkIndex` weighs both.

`Clashes` looks at the few marks that tell the pages of a series apart, such as two releases or two
colours of one product.
"""

import itertools
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from math import log
from sys import intern
from typing import NamedTuple

from sitemapsmith.model.traits import MarkKind

Pair = tuple[int, int]  # a page of the first language, and one of the second

WORDS = (MarkKind.WORD, MarkKind.NAME, MarkKind.OTHER_WORD)
# The share of such marks that a translation keeps, until the site's own pairs have shown it.
_KEPT: dict[str, float] = dict.fromkeys(MarkKind, 0.8) | {
    MarkKind.WORD: 0.3,
    MarkKind.NAME: 0.5,
    MarkKind.OTHER_WORD: 0.3,
    MarkKind.ANCHOR: 0.5,
    MarkKind.ADDRESS: 0.5,
    MarkKind.OUTLINE: 0.5,
    MarkKind.PRODUCT: 0.9,
    MarkKind.DATE: 0.9,
    MarkKind.TITLE: 0.9,
}
_MOST_KEPT = 0.98
_KIND_PRIOR, _MARK_PRIOR = 20, 3  # how many observations an assumption is worth
_SLIGHT_WEIGHT = 5  # about what one rare mark weighs; so much is shared by chance
_RARE = 4  # pages
_LOOKUPS_A_PAGE = 250  # so that no step compares all pairs

LONGER_TITLE = "+"  # one has all the numbers of the other, and more, as in "2.2" and "2.2 rc1"
# How often translations differ in each, until the site's own pairs have shown it.
_USUAL_RATES: dict[str, float] = {
    MarkKind.TITLE: 0.02,
    LONGER_TITLE: 0.2,
    MarkKind.PRODUCT: 0.05,
    MarkKind.DATE: 0.05,
    MarkKind.IMAGE: 0.1,
}
_PRIOR = 10  # how many pairs that assumption is worth
_LEAST_RATE = 0.01


class Overlap(NamedTuple):
    shared: float
    missing: float

    @property
    def share(self) -> float:
        return self.shared / (self.shared + self.missing + _SLIGHT_WEIGHT)

    @property
    def balance(self) -> float:
        """Return a number from -1 to 1, which is 0 where nothing is known."""
        return (self.shared - self.missing) / (self.shared + self.missing + _SLIGHT_WEIGHT)


class _Side:
    """This holds the pages of one language. A mark that both languages have goes by its number."""

    def __init__(self, tally: "_Tally", shared: Sequence[str]) -> None:
        self.counts = [tally.counts[tally.numbers[mark]] for mark in shared]
        # The kinds of a page's rare marks that the other language lacks. A page that has many
        # has no translation. Most words are like that, so they say nothing.
        unshared_kinds = [
            mark[0] if tally.counts[own] <= _RARE and mark[0] not in WORDS else ""
            for mark, own in tally.numbers.items()
        ]
        renumbered = [-1] * len(unshared_kinds)
        for number, mark in enumerate(shared):
            renumbered[tally.numbers[mark]], unshared_kinds[tally.numbers[mark]] = number, ""
        self.unshared = ["".join(map(unshared_kinds.__getitem__, own)) for own in tally.pages]
        self.marks = [
            array("I", [n for n in map(renumbered.__getitem__, own) if n >= 0])
            for own in tally.pages
        ]
        self.pages_with = [array("I") for _ in shared]
        is_looked_up = [count <= _LOOKUPS_A_PAGE for count in self.counts]
        for page, numbers in enumerate(self.marks):
            for number in filter(is_looked_up.__getitem__, numbers):
                self.pages_with[number].append(page)


class _Tally:
    """This counts all the marks of one language, under numbers of its own."""

    def __init__(self, pages: Iterable[Iterable[str]]) -> None:
        self.numbers = defaultdict[str, int](itertools.count().__next__)
        self.pages = [array("I", map(self.numbers.__getitem__, marks)) for marks in pages]
        self.counts = Counter(chain.from_iterable(self.pages))


class MarkIndex:
    def __init__(self, first: Iterable[Iterable[str]], second: Iterable[Iterable[str]]) -> None:
        """Index the marks of each page of both languages."""
        tallies = _Tally(first), _Tally(second)
        self._names = sorted(tallies[0].numbers.keys() & tallies[1].numbers.keys())
        self._sides = _Side(tallies[0], self._names), _Side(tallies[1], self._names)
        self.learn([])

    def learn(self, pairs: Sequence[Pair]) -> None:
        """Weigh the marks by what these translations have kept."""
        self._gains = [0.0] * len(self._names)
        self._spared = [0.0] * len(self._names)  # what a mark does not cost, if both have it
        self._stakes: list[list[float]] = []  # what each page loses if it shares nothing
        kept = Counter(chain.from_iterable(map(self._shared, pairs)))
        for at, (side, other) in enumerate((self._sides, self._sides[::-1])):
            by_kind, by_mark = self._kept_shares(side, [pair[at] for pair in pairs], kept)
            chances = [min(count / (len(other.marks) + 1), _MOST_KEPT) for count in other.counts]
            losses = [max(log((1 - u) / (1 - m)), 0) for m, u in zip(by_mark, chances, strict=True)]
            for number, (share, chance) in enumerate(zip(by_mark, chances, strict=True)):
                self._gains[number] += max(log(share / chance), 0) / 2
                self._spared[number] += losses[number]
            kind_losses = {kind: -log(1 - share) for kind, share in by_kind.items()}
            self._stakes.append([
                sum(map(losses.__getitem__, marks)) + sum(map(kind_losses.__getitem__, unshared))
                for marks, unshared in zip(side.marks, side.unshared, strict=True)
            ])  # fmt: skip

    def likely_partners(self, side: int, page: int) -> dict[int, float]:
        """Return the other language's pages that have this one's rarest marks, with gains."""
        other, gains = self._sides[1 - side], dict[int, float]()
        lookups = 0
        for number in sorted(self._sides[side].marks[page], key=other.counts.__getitem__):
            lookups += other.counts[number]
            if lookups > _LOOKUPS_A_PAGE:
                break
            gain = self._gains[number]
            for partner in other.pages_with[number]:
                gains[partner] = gains.get(partner, 0) + gain
        return gains

    def overlap(self, pair: Pair) -> Overlap:
        shared = self._shared(pair)
        stake = self._stakes[0][pair[0]] + self._stakes[1][pair[1]]
        missing = stake - sum(map(self._spared.__getitem__, shared))
        return Overlap(sum(map(self._gains.__getitem__, shared)), max(missing, 0))

    def shared_marks(self, pair: Pair) -> list[tuple[str, float]]:
        """Return the marks that both pages have, each with its gain, the greatest first."""
        numbers = sorted(sorted(self._shared(pair)), key=self._gains.__getitem__, reverse=True)
        return [(self._names[number], self._gains[number]) for number in numbers]

    def _shared(self, pair: Pair) -> set[int]:
        return set(self._sides[0].marks[pair[0]]).intersection(self._sides[1].marks[pair[1]])

    def _kept_shares(
        self, side: _Side, pages: list[int], kept: Counter[int]
    ) -> tuple[dict[str, float], list[float]]:
        """Return how often these pages' translations keep their marks, by kind and by mark."""
        seen = Counter(chain.from_iterable(side.marks[page] for page in pages))
        seen_kinds = Counter("".join(side.unshared[page] for page in pages))
        kept_kinds = Counter[str]()
        for number, count in seen.items():
            if side.counts[number] <= _RARE:  # a template's marks would outvote the pages' own
                seen_kinds[self._names[number][0]] += count
                kept_kinds[self._names[number][0]] += kept[number]
        by_kind = {
            kind: _blended(kept_kinds[kind], seen_kinds[kind], share, _KIND_PRIOR)
            for kind, share in _KEPT.items()
        }
        # A mark that one pair alone has would only confirm that pair.
        by_mark = [
            _blended(kept[number], count, by_kind[name[0]], _MARK_PRIOR)
            if (count := seen.get(number, 0)) > 1
            else by_kind[name[0]]
            for number, name in enumerate(self._names)
        ]
        return by_kind, by_mark


def _blended(kept: int, seen: int, assumed: float, worth: int) -> float:
    return min((kept + assumed * worth) / (seen + worth), _MOST_KEPT)


def naming_marks(marks: Iterable[str]) -> tuple[str, ...]:
    return tuple([intern(mark) for mark in marks if mark[0] in _USUAL_RATES])


class Clashes:
    """Two pages clash in a kind of mark if each has one that the other lacks."""

    def __init__(self, first: list[tuple[str, ...]], second: list[tuple[str, ...]]) -> None:
        """Take the `naming_marks` of each page of both languages."""
        self._sides = first, second
        self._template: set[str] = set()
        for pages in self._sides:
            counts = Counter(chain.from_iterable(pages))
            self._template |= {mark for mark in counts if counts[mark] > max(len(pages) / 2, 3)}
        self.learn([])

    def learn(self, pairs: Sequence[Pair]) -> None:
        """A site may well give each language its own product numbers, or publish it later."""
        clashes = Counter(chain.from_iterable(map(self.kinds, pairs)))
        chances = Counter(chain.from_iterable(self._common_kinds(*self._marks(p)) for p in pairs))
        chances[LONGER_TITLE] = chances[MarkKind.TITLE] + clashes[LONGER_TITLE]
        self._costs = {
            kind: -log(max((clashes[kind] + rate * _PRIOR) / (chances[kind] + _PRIOR), _LEAST_RATE))
            for kind, rate in _USUAL_RATES.items()
        }

    def excuse(self, kinds: Iterable[str]) -> None:
        self._costs |= dict.fromkeys(kinds, 0)

    def kinds(self, pair: Pair) -> set[str]:
        first, second = self._marks(pair)
        kinds = self._common_kinds(first - second, second - first)
        is_longer = MarkKind.TITLE not in kinds and any(
            m[0] == MarkKind.TITLE for m in first ^ second
        )
        return kinds | {LONGER_TITLE} if is_longer else kinds

    def cost(self, pair: Pair) -> float:
        return sum(map(self._costs.__getitem__, sorted(self.kinds(pair))))

    def _marks(self, pair: Pair) -> tuple[set[str], set[str]]:
        first, second = self._sides[0][pair[0]], self._sides[1][pair[1]]
        return set(first) - self._template, set(second) - self._template

    @staticmethod
    def _common_kinds(first: set[str], second: set[str]) -> set[str]:
        return {mark[0] for mark in first} & {mark[0] for mark in second}
