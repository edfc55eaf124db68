"""Finding out whether an address is only a longer one for a page that has a plainer one."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import combinations

from sitemapsmith.clean.site import Site
from sitemapsmith.model.facts import PageFacts, Wanted
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.pages.crawl.ledger import Ledger
from sitemapsmith.pages.crawl.lessons import Lessons
from sitemapsmith.pages.crawl.outlines import Comparison, Outline
from sitemapsmith.pages.crawl.queries import (
    Address,
    is_default,
    is_sorting,
    name_of,
    names_in,
    usual_name,
)

SUBSTANCE = 100  # so many letters of its own show that a page is more than a frame
_MOST_COMBINED = 10
_WITNESSES = 3
_REMEMBERED_TITLES = 10_000


def is_comparable(facts: PageFacts) -> bool:
    """Whether it is a page that would be listed, and that shows enough to know it by."""
    is_unfit = facts.noindex or facts.redirect or facts.soft_404 or facts.is_form
    return bool(facts.likeness and facts.body) and not (is_unfit or facts.is_shell)


def language_marks(facts: PageFacts, site: Site) -> tuple[object, ...]:
    """Pages that differ in any of these are never one, even if their text is."""
    declared = (facts.lang or "").lower().replace("_", "-")
    in_address = Address.of(facts.url).languages - {declared, declared.partition("-")[0]}
    name = usual_name(facts.url)
    own_codes = frozenset(code for code, url in facts.alternates if usual_name(url) == name)
    return declared, in_address, site.locale_of(facts.url), own_codes


def offers_of(facts: PageFacts) -> list[str]:
    own, start = Address.of(facts.url), facts.url.partition("?")[0] + "?"
    links = (Address.of(link) for link in facts.links if link.startswith(start))
    pairs = (pair for link in links if link.extends(own) for pair in link.beyond(own))
    return sorted(names_in(pair for pair in pairs if not is_default(pair)))


class Variants:
    """`is_known` says whether the site has named an address."""

    def __init__(
        self, fetcher: Fetcher, ledger: Ledger, lessons: Lessons, is_known: Callable[[str], bool]
    ) -> None:
        self._fetcher, self._ledger, self._lessons, self._is_known = (
            fetcher,
            ledger,
            lessons,
            is_known,
        )
        self._site = fetcher.site
        self._titles: dict[str, str | None] = {}  # of the addresses that only we thought of
        self._sorting_names: set[str] = set()  # such as the field that goes with order=asc
        self._switches: dict[str, bool] = {}  # by pair

    async def plainest(self, facts: PageFacts) -> str | None:
        if "?" not in facts.url or not facts.html or not is_comparable(facts):
            return None
        address, outline = Address.of(facts.url), lru_cache(1)(lambda: Outline.of(facts))
        tried = set()
        for plain in self._known_plainer(address):
            tried.add(plain)
            if await self._are_one(facts, outline, plain):
                return plain.url
        # The site may never link to the plain address. Likely parameters go first, all at once.
        best = address
        likely = [
            p
            for p in address.pairs
            if is_default(p) or self._is_sorting(p) or name_of(p) in self._lessons.idle
        ]
        words = (pair for pair in likely if is_default(pair) or not pair[-1].isdigit())
        for names in (
            names_in(likely),
            names_in(words),
            *({name} for name in map(name_of, reversed(address.pairs))),
        ):
            plain = best.without(names)
            if plain != best and plain not in tried and await self._are_one(facts, outline, plain):
                best = plain
            tried.add(plain)
        return best.url if best != address else None

    def _is_sorting(self, pair: str) -> bool:
        return is_sorting(pair) or name_of(pair) in self._sorting_names

    def _known_plainer(self, address: Address) -> Iterator[Address]:
        if len(address.pairs) <= _MOST_COMBINED:
            sizes = range(len(address.pairs))
            subsets = (pairs for size in sizes for pairs in combinations(address.pairs, size))
            plainer = (Address(address.base, pairs) for pairs in dict.fromkeys(subsets))
            yield from (plain for plain in plainer if self._is_known(plain.url))

    async def _are_one(
        self, facts: PageFacts, outline: Callable[[], Outline], plain: Address
    ) -> bool:
        address, lessons = Address.of(facts.url), self._lessons
        if not lessons.is_worth_trying(address, plain) or self._site.excludes(plain.url):
            return False
        if self._site.wants(facts.url) and not self._site.wants(plain.url):
            return False
        other = await self._rival(facts, plain)
        if other and other.outage:
            return False
        if other and is_comparable(other) and self._may_be_one(facts, other):
            first, rival = outline(), Outline.of(other)
            is_identical = await self._verdict(first, rival, first)
            if is_identical is None and is_comparable(again := await self._fetch(facts.url)):
                is_identical = await self._verdict(first, rival, Outline.of(again))
            if is_identical is not None:
                lessons.are_one(address, plain, offers_of(other), is_identical)
                return True
        lessons.are_two(address, plain)
        return False

    async def _rival(self, facts: PageFacts, plain: Address) -> PageFacts | None:
        """The plain page as it is now, unless its title is known to be another."""
        title = _title_words(facts)
        known = self._ledger.facts_of(plain.url)
        if known and not known.is_inferred and _title_words(known) != title:
            return None
        if self._titles.get(plain.url, title) != title:
            return None
        other = await self._fetch(plain.url)
        if len(self._titles) > _REMEMBERED_TITLES:
            self._titles.clear()
        self._titles[plain.url] = _title_words(other)
        # An address that nobody uses may well make a script fail.
        return None if other.outage and not self._is_known(plain.url) else other

    def _may_be_one(self, facts: PageFacts, other: PageFacts) -> bool:
        if _title_words(facts) != _title_words(other):
            return False
        if language_marks(facts, self._site) != language_marks(other, self._site):
            return False
        if not facts.has_script:
            return True
        # Scripts may fill one frame with a product or a post, by its ID.
        address, plain = Address.of(facts.url), Address.of(other.url)
        names = names_in(address.beyond(plain)).difference(offers_of(other))
        is_named = (
            plain.pairs or re.search(r"/[^/]*\d", plain.base[8:]) or self._is_known(plain.url)
        )
        is_a_page = bool(is_named) or other.own_text >= 2 * SUBSTANCE
        return is_a_page and not any(self._lessons.chooses(address, name) for name in names)

    async def _verdict(self, first: Outline, plain: Outline, second: Outline) -> bool | None:
        """True if they are identical, False if they are two views of one page, else None."""
        comparison = Comparison(first, plain, second)
        if comparison.is_identical():
            return True
        address = Address.of(first.facts.url)
        dropped = address.beyond(Address.of(plain.facts.url))
        others = [pair for pair in dropped if not (is_default(pair) or self._is_sorting(pair))]
        is_sorted = any(map(self._is_sorting, dropped)) and not any(p[-1].isdigit() for p in others)
        if comparison.is_reordered():
            self._sorting_names |= names_in(others)
            return False
        # The page's own links, or many values side by side, mark a parameter that leads on.
        offers = offers_of(plain.facts)
        leads_on = any(n in offers or self._lessons.chooses(address, n) for n in names_in(others))
        is_a_view = (
            (is_sorted and comparison.has_other_items())
            or (not leads_on and comparison.has_other_neighbours())
            or (
                len(dropped) == 1
                and comparison.has_other_skin()
                and await self._is_switch(dropped[0], plain)
            )
        )
        return False if is_a_view else None

    async def _is_switch(self, pair: str, page: Outline) -> bool:
        """Whether the pair gives some other page another skin too, as device=mobile does."""
        if pair not in self._switches:
            links = (
                Address.of(url) for url in filter(None, map(self._site.own_url, page.facts.links))
            )
            others = (
                link
                for link in links
                if name_of(pair) not in link.names and link.url != page.facts.url
            )
            is_switch = False
            for link in [link for link in dict.fromkeys(others) if self._is_known(link.url)][
                :_WITNESSES
            ]:
                urls = Address(link.base, (*link.pairs, pair)).url, link.url
                answers = [await self._fetch(url) for url in urls]
                if all(map(is_comparable, answers)):
                    skinned, plain = map(Outline.of, answers)
                    is_switch = Comparison(skinned, plain, skinned).has_other_skin()
                if is_switch:
                    break
            self._switches[pair] = is_switch
        return self._switches[pair]

    async def _fetch(self, url: str) -> PageFacts:
        return await self._fetcher.fetch(url, Wanted(links=True))


def _title_words(facts: PageFacts) -> str | None:
    return re.sub(r"[\d\s]+", "", facts.title) if is_comparable(facts) else None
