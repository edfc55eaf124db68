"""What tells the pages of a series apart, such as two releases or two colours of one product."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from math import log
from sys import intern

from sitemapsmith.matching.overlap import Pair
from sitemapsmith.model.traits import Kind

LONGER_TITLE = "+"  # one has all the numbers of the other, and more, as in "2.2" and "2.2 rc1"
# How often translations differ in each, until the site's own pairs have shown it.
_USUAL_RATES: dict[str, float] = {
    Kind.TITLE: 0.02, LONGER_TITLE: 0.2, Kind.PRODUCT: 0.05, Kind.DATE: 0.05, Kind.IMAGE: 0.1,
}  # fmt: skip
_PRIOR = 10  # how many pairs that assumption is worth
_LEAST_RATE = 0.01


def naming_marks(marks: Iterable[str]) -> tuple[str, ...]:
    return tuple([intern(mark) for mark in marks if mark[0] in _USUAL_RATES])


class Clashes:
    """Two pages clash in a kind of mark if each has one that the other lacks."""

    def __init__(self, first: list[tuple[str, ...]], second: list[tuple[str, ...]]) -> None:
        """Takes each page's `naming_marks`."""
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
        chances[LONGER_TITLE] = chances[Kind.TITLE] + clashes[LONGER_TITLE]
        self._costs = {
            kind: -log(max((clashes[kind] + rate * _PRIOR) / (chances[kind] + _PRIOR), _LEAST_RATE))
            for kind, rate in _USUAL_RATES.items()
        }

    def excuse(self, kinds: Iterable[str]) -> None:
        self._costs |= dict.fromkeys(kinds, 0)

    def kinds(self, pair: Pair) -> set[str]:
        first, second = self._marks(pair)
        kinds = self._common_kinds(first - second, second - first)
        is_longer = Kind.TITLE not in kinds and any(m[0] == Kind.TITLE for m in first ^ second)
        return kinds | {LONGER_TITLE} if is_longer else kinds

    def cost(self, pair: Pair) -> float:
        return sum(map(self._costs.__getitem__, sorted(self.kinds(pair))))

    def _marks(self, pair: Pair) -> tuple[set[str], set[str]]:
        first, second = self._sides[0][pair[0]], self._sides[1][pair[1]]
        return set(first) - self._template, set(second) - self._template

    @staticmethod
    def _common_kinds(first: set[str], second: set[str]) -> set[str]:
        return {mark[0] for mark in first} & {mark[0] for mark in second}
