"""Looking for the plainest address of a page that was reached with a query."""

import re
from collections.abc import Iterator
from itertools import combinations

from sitemapsmith.model.facts import PageFacts
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.pages.crawl.frontier import Frontier
from sitemapsmith.pages.crawl.ledger import Ledger
from sitemapsmith.pages.crawl.lessons import Lessons
from sitemapsmith.pages.crawl.queries import Address, is_default, name_of, names_in
from sitemapsmith.pages.crawl.sameness import (
    SUBSTANCE,
    Likeness,
    Sameness,
    is_comparable,
    offers_of,
    title_words,
    titles_agree,
)

_MOST_COMBINED = 10
_REMEMBERED_TITLES = 10_000


class Variants:
    def __init__(self, fetcher: Fetcher, ledger: Ledger, lessons: Lessons, known: Frontier) -> None:
        self._site = fetcher.site
        self._ledger, self._lessons, self._known = ledger, lessons, known
        self._sameness = Sameness(fetcher, lessons)
        self._titles: dict[str, str | None] = {}  # of the plain addresses that were asked for
        self._specific: dict[str, bool] = {}  # by kind of page
        self._ignored: dict[tuple[str, str], bool] = {}  # by kind of page, and name

    async def plainest(self, facts: PageFacts) -> str | None:
        if "?" not in facts.url or not facts.html or not is_comparable(facts):
            return None
        best = address = Address.of(facts.url)
        tried = set()
        for plain in self._known_plainer(address):
            tried.add(plain)
            if await self._are_one(facts, plain):
                return plain.url
        # The site may never link to the plain address.
        for names in self._likely_idle(address):
            plain = best.without(names)
            if plain != best and plain not in tried and await self._are_one(facts, plain):
                best = plain
            tried.add(plain)
        return best.url if best != address else None

    def _known_plainer(self, address: Address) -> Iterator[Address]:
        sizes = range(len(address.pairs) if len(address.pairs) <= _MOST_COMBINED else 0)
        subsets = (pairs for size in sizes for pairs in combinations(address.pairs, size))
        plainer = (Address(address.base, pairs) for pairs in dict.fromkeys(subsets))
        return (plain for plain in plainer if plain.url in self._known)

    def _likely_idle(self, address: Address) -> Iterator[frozenset[str]]:
        """The likely ones all at once, then those of them that are no numbers, then each alone."""
        idle, is_sorting = self._lessons.idle, self._sameness.is_sorting
        likely = [
            p for p in address.pairs if p.endswith("=") or is_sorting(p) or name_of(p) in idle
        ]
        yield names_in(likely)
        yield names_in(pair for pair in likely if is_default(pair) or not pair[-1].isdigit())
        yield from (names_in([pair]) for pair in reversed(address.pairs))

    async def _are_one(self, facts: PageFacts, plain: Address) -> bool:
        address, lessons, site = Address.of(facts.url), self._lessons, self._site
        is_unwanted = site.excludes(plain.url) or (
            site.wants(facts.url) and not site.wants(plain.url)
        )
        if is_unwanted or not lessons.is_worth_trying(address, plain):
            return False
        other = await self._rival(facts, plain)
        if other and other.outage:
            return False
        likeness = await self._sameness.of(facts, other) if other else None
        is_usual = plain.url in self._known or lessons.is_usual(plain)
        if other and likeness and (is_usual or await self._can_stand_for(other, address)):
            lessons.are_one(address, plain, offers_of(other), likeness == Likeness.IDENTICAL)
            return True
        lessons.are_two(address, plain)
        return False

    async def _rival(self, facts: PageFacts, plain: Address) -> PageFacts | None:
        """The plain page as it is now, unless its title is known to be another."""
        title, known = title_words(facts), self._ledger.facts_of(plain.url)
        if known and not known.is_inferred and not titles_agree(title, title_words(known)):
            return None
        if not titles_agree(title, self._titles.get(plain.url, title)):
            return None
        other = await self._sameness.fetch(plain.url)
        if other.outage and plain.url in self._known:
            return other
        if len(self._titles) > _REMEMBERED_TITLES:
            self._titles.clear()
        self._titles[plain.url] = title_words(other)
        return None if other.outage else other  # an address that nobody uses may well fail

    async def _can_stand_for(self, page: PageFacts, address: Address) -> bool:
        """An address of a form that the site does not use needs more proof.

        A bare view.php may show the latest post, so another value has to give the same page too.
        """
        plain = Address.of(page.url)
        if page.has_script and not await self._is_specific(page):
            return False
        for pair in address.beyond(plain):
            key = plain.kind, name_of(pair)
            if key not in self._ignored and not pair.endswith("="):
                pairs = *plain.pairs, self._lessons.other_value(pair) or _made_up(pair)
                longer = await self._sameness.fetch(Address(plain.base, pairs).url)
                again = await self._sameness.fetch(plain.url)
                self._ignored[key] = bool(await self._sameness.of(longer, again))
            if not self._ignored.get(key, True):
                return False
        return True

    async def _is_specific(self, page: PageFacts) -> bool:
        """Whether it is more than a frame that scripts fill: its siblings show something else."""
        plain = Address.of(page.url)
        others = [
            (pair, other) for pair in plain.pairs if (other := self._lessons.other_value(pair))
        ]
        if others and plain.kind not in self._specific:
            siblings = (
                Address(plain.base, (*plain.without({name_of(old)}).pairs, new))
                for old, new in others
            )
            answers = [await self._sameness.fetch(sibling.url) for sibling in siblings]
            self._specific[plain.kind] = all(
                (a.likeness, a.numbers) != (page.likeness, page.numbers) for a in answers
            )
        has_an_id = re.search(r"//[^/]*/.*\d", page.url) is not None
        return self._specific.get(plain.kind, has_an_id or page.own_text >= 2 * SUBSTANCE)


def _made_up(pair: str) -> str:
    return (
        re.sub(r"\d+$", lambda n: str(int(n[0]) + 1), pair)
        if re.search(r"=\d{1,9}$", pair)
        else f"{pair}x"
    )
