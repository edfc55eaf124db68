"""Compare whether two pages have the same blocks, in the same order, at about the same lengths.

A long paragraph has a long translation, in any two languages (Gale and Church, 1993).
"""

from collections.abc import Sequence
from math import log
from statistics import median
from typing import NamedTuple

from rapidfuzz.distance import Indel

from sitemapsmith.matching.marks import Pair

_PADDING = 15  # bytes; a short text's length varies most
_STEP = 0.5  # of a length's logarithm; a translation's mostly lies within half of this


class Layout(NamedTuple):
    tags: str
    lengths: Sequence[int]


class LayoutAgreement(NamedTuple):
    share: float  # of the blocks that agree in kind, order and length
    blocks: int


class Layouts:
    def __init__(self, first: list[Layout], second: list[Layout]) -> None:
        self._sides = first, second
        self.learn([])

    def learn(self, pairs: Sequence[Pair]) -> None:
        """Find how much longer the second language's texts are."""
        ratios = [_size(self._sides[1][b]) / _size(self._sides[0][a]) for a, b in pairs]
        self._scales = 1.0, 1 / median([*ratios, 1.1])
        self._spelled: dict[tuple[int, int], tuple[str, str]] = {}

    def agreement(self, pair: Pair) -> LayoutAgreement:
        first, second = self._sides[0][pair[0]], self._sides[1][pair[1]]
        spellings = zip(self._spellings(0, pair[0]), self._spellings(1, pair[1]), strict=True)
        return LayoutAgreement(
            sum(Indel.normalized_similarity(*both) for both in spellings) / 2,
            min(len(first.tags), len(second.tags)),
        )

    def _spellings(self, side: int, page: int) -> tuple[str, str]:
        """Spell a page twice, with a letter for each block's tag and length.

        Lengths are rounded to steps, and the second spelling is half a step off. So two close
        lengths get the same letter in at least one of them.
        """
        if (side, page) not in self._spelled:
            (tags, lengths), scale = self._sides[side][page], self._scales[side]
            steps = [
                (ord(tag) << 6) + log(length * scale + _PADDING) / _STEP
                for tag, length in zip(tags, lengths, strict=True)
            ]
            low, high = ("".join([chr(int(step + by)) for step in steps]) for by in (0, 0.5))
            self._spelled[side, page] = low, high
        return self._spelled[side, page]


def _size(layout: Layout) -> int:
    return sum(layout.lengths) + _PADDING
