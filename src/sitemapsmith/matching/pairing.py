"""Pair the pages of two languages by their content.

1. A trial on a sample (`_SAMPLE_PAGES`) learns what this site's translations keep.
2. Each page is compared with the few `_CANDIDATES` that share its rarest marks: by their marks,
   their layout, their links to pages that are already paired, and any clash.
3. Two pages that each fit the other best are a `Proposal`, and its `Signs` give a confidence.
4. The sure pairs become evidence for the pages that they link to, for up to `_ROUNDS` rounds.

A pair is joined from a confidence of `SURE`, and shown as a doubt from `DOUBTFUL`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from heapq import nlargest
from math import exp, log1p, sqrt
from sys import intern
from typing import NamedTuple, TypeVar

from sitemapsmith.matching.layout import LayoutAgreement, Layouts
from sitemapsmith.matching.marks import Clashes, MarkIndex, Overlap, Pair
from sitemapsmith.matching.pages import SitePage
from sitemapsmith.model.traits import MarkKind

Item = TypeVar("Item")

SURE, DOUBTFUL = 0.95, 0.2
CLEAR_LEAD, LINKS_DISAGREE = 0.25, -0.4
_MOST_IN_DOUBT = 0.75

_CANDIDATES = 4  # for each page
_SAMPLE_PAGES = 1500  # a sample shows well enough what a site's translations keep
_TRAINING_CONFIDENCE = 0.8
_UNSEEN_RIVALS_SCORE = 0.35  # what a rival that was not compared may reach
_ROUNDS = 3
_SETTLED = 0.002  # a round that changes no more than this share of the pairs is the last


class Signs(NamedTuple):
    """These are the measures from which the confidence in a pair is computed."""

    share: float  # of the marks' weight that both pages have
    links: float  # whether the paired pages that they link to, and are linked from, agree
    lengths: float  # how alike the blocks' lengths are, the more the more blocks there are
    lead: float  # over the next best partner of either page
    clash: float

    @property
    def confidence(self) -> float:
        odds = _BIAS + sum(weight * sign for weight, sign in zip(_WEIGHTS, self, strict=True))
        # Two editions of one text would each pass, so only a clear lead or their links decide.
        is_in_doubt = self.lead < CLEAR_LEAD or self.links < LINKS_DISAGREE
        return min(1 / (1 + exp(-odds)), _MOST_IN_DOUBT if is_in_doubt else 1)


# A logistic regression on the sites that docs/matching.md names as tuned on.
_WEIGHTS, _BIAS = Signs(share=5.6, links=4.0, lengths=3.1, lead=5.3, clash=-1.8), -3.9


class Candidate(NamedTuple):
    """This is the result of comparing two pages."""

    overlap: Overlap
    links: Overlap
    agreement: LayoutAgreement
    clash: float

    @property
    def score(self) -> float:
        """Return a number that only ranks a page's candidates."""
        return (
            self.overlap.share + self.links.balance / 4 + self.agreement.share / 2 - self.clash / 30
        )


class Proposal(NamedTuple):
    """Each of these two pages fits the other best."""

    pair: Pair
    candidate: Candidate
    signs: Signs

    @property
    def confidence(self) -> float:
        return self.signs.confidence


class Pairing:
    def __init__(self, first: Sequence[SitePage], second: Sequence[SitePage]) -> None:
        self._sides = first, second
        self._content = MarkIndex(*(map(SitePage.marks, pages) for pages in self._sides))
        self._layouts = Layouts(*([page.layout for page in pages] for pages in self._sides))
        self.clashes = Clashes(*([page.naming_marks for page in pages] for pages in self._sides))
        self._links = self._link_index([])

    def run(self, known: Collection[Pair], open_pages: Sequence[Collection[int]]) -> list[Proposal]:
        """`open_pages` are those of each language that still lack the other.

        Each round decides afresh, with the last one's pairs as evidence for the pages beside them.
        """
        self._learn(known)
        taken = [set(range(len(self._sides[side]))).difference(open_pages[side]) for side in (0, 1)]
        compared: dict[Pair, Candidate] = {}
        sure: list[Pair] = []
        for _ in range(_ROUNDS):
            self._links = self._link_index([*known, *sure])
            compared = {
                pair: own._replace(links=self._links.overlap(pair))
                for pair, own in compared.items()
            }
            left = [set(open_pages[side]) - {pair[side] for pair in sure} for side in (0, 1)]
            compared |= self._compared(left)
            proposals = list(self._proposals(compared, taken))
            before, sure = sure, sorted(p.pair for p in proposals if p.confidence >= SURE)
            if len(set(sure) ^ set(before)) <= len(sure) * _SETTLED:
                break
        return [proposal for proposal in proposals if proposal.confidence >= DOUBTFUL]

    def shared_marks(self, pair: Pair) -> list[tuple[str, float]]:
        return self._content.shared_marks(pair) + self._links.shared_marks(pair)

    def _learn(self, known: Collection[Pair]) -> None:
        """A trial on a sample shows what this site's translations keep."""
        pages = _sample(range(len(self._sides[1])))
        trial = list(self._proposals(self._rivalry([[], pages]), taken=((), ())))
        # What very many pairs clash in, though all else agrees, is the site's habit.
        alike = (p.pair for p in trial if p.signs._replace(clash=0).confidence >= SURE)
        clashes = Counter(kind for pair in alike for kind in self.clashes.kinds(pair))
        if habits := [kind for kind in clashes if clashes[kind] > max(len(pages) / 4, 2)]:
            self.clashes.excuse(habits)
            trial = list(self._proposals(self._rivalry([[], pages]), taken=((), ())))
        pairs = {p.pair for p in trial if p.confidence >= _TRAINING_CONFIDENCE}
        pairs.update(_sample(sorted(known)))
        # An untranslated copy keeps everything, so it shows nothing of what a translation keeps.
        training_pairs = [
            (a, b) for a, b in sorted(pairs) if not self._sides[1][b].repeats(self._sides[0][a])
        ]
        for part in (self._content, self._layouts, self.clashes):
            part.learn(training_pairs)

    def _rivalry(self, pages: Sequence[Iterable[int]]) -> dict[Pair, Candidate]:
        """Compare these pages with their candidates, and the best of those with their own."""
        compared = self._compared(pages)
        best = {pairs[0][0] for pairs in _ranked(compared, 1).values()}
        return compared | self._compared([best, []])

    def _compared(self, pages: Sequence[Iterable[int]]) -> dict[Pair, Candidate]:
        pairs = set()
        for side in (0, 1):
            for page in pages[side]:
                gains = self._content.likely_partners(side, page)
                for partner, gain in self._links.likely_partners(side, page).items():
                    gains[partner] = gains.get(partner, 0) + gain
                for partner in nlargest(_CANDIDATES, gains, key=gains.__getitem__):
                    pairs.add((partner, page) if side else (page, partner))
        return {pair: self._candidate(pair) for pair in sorted(pairs)}

    def _candidate(self, pair: Pair) -> Candidate:
        content, links = self._content.overlap(pair), self._links.overlap(pair)
        return Candidate(content, links, self._layouts.agreement(pair), self.clashes.cost(pair))

    def _proposals(
        self, compared: dict[Pair, Candidate], taken: Sequence[Collection[int]]
    ) -> Iterator[Proposal]:
        """A page that is taken is still a rival: it shows that there are pages alike."""
        firsts, seconds = _ranked(compared, 0), _ranked(compared, 1)
        for pair, *others in firsts.values():
            best, *further = seconds[pair[1]]
            if best == pair and pair[0] not in taken[0] and pair[1] not in taken[1]:
                own = compared[pair]
                rival = max(
                    [
                        _UNSEEN_RIVALS_SCORE,
                        *(compared[other].score for other in others[:1] + further[:1]),
                    ]
                )
                lengths = (own.agreement.share - 0.5) * log1p(own.agreement.blocks)
                lead = sqrt(max(own.score - rival, 0))
                yield Proposal(
                    pair, own, Signs(own.overlap.share, own.links.balance, lengths, lead, own.clash)
                )

    def _link_index(self, pairs: Sequence[Pair]) -> MarkIndex:
        """A link to or from either page of a pair is the same mark."""
        numbers = {
            self._sides[side][pair[side]]: n for n, pair in enumerate(pairs) for side in (0, 1)
        }
        marks: defaultdict[SitePage, list[str]] = defaultdict(list)
        for page in (page for pages in self._sides for page in pages if numbers):
            for target in page.links:
                if target in numbers:
                    marks[page].append(intern(f"{MarkKind.LINK_TO}{numbers[target]}"))
                if page in numbers:
                    marks[target].append(intern(f"{MarkKind.LINK_FROM}{numbers[page]}"))
        # A list is a fraction of a set's size, and each makes room as the index takes it in.
        sides = ((sorted(set(marks.pop(page, ()))) for page in pages) for pages in self._sides)
        index = MarkIndex(*sides)
        index.learn(_sample(pairs))
        return index


def _ranked(compared: dict[Pair, Candidate], side: int) -> dict[int, list[Pair]]:
    """Return the pairs of each page of one language, the best first."""
    ranked = defaultdict(list)
    for pair in sorted(compared, key=lambda pair: compared[pair].score, reverse=True):
        ranked[pair[side]].append(pair)
    return ranked


def _sample(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: len(items) // _SAMPLE_PAGES + 1]
