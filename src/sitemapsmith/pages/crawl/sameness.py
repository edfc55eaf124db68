"""Whether two addresses give one page. Taking two pages for one is the worse mistake."""

import re
from enum import Enum, auto
from itertools import islice

from sitemapsmith.clean.site import Site
from sitemapsmith.model.facts import PageFacts, Wanted
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.pages.crawl.lessons import Lessons
from sitemapsmith.pages.crawl.outlines import Comparison, Outline, is_abridged
from sitemapsmith.pages.crawl.queries import (
    Address,
    is_default,
    is_sorting,
    name_of,
    names_in,
    usual_name,
)

SUBSTANCE = 100  # so many letters of its own show that a page is more than a frame
_WITNESSES = 3


class Likeness(Enum):
    IDENTICAL = auto()
    VIEW = auto()  # it is sorted otherwise, has another skin, or stands among other neighbours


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
    locale = site.locale_of(facts.url)
    return declared, in_address, locale and locale.codes, own_codes


def offers_of(facts: PageFacts) -> list[str]:
    own, start = Address.of(facts.url), facts.url.partition("?")[0] + "?"
    last = own.pairs[-1] if own.pairs else ""  # which most other pages' addresses lack
    links = (Address.of(link) for link in facts.links if last in link and link.startswith(start))
    pairs = (pair for link in links if link.extends(own) for pair in link.beyond(own))
    return sorted(names_in(pair for pair in pairs if not is_default(pair)))


def title_words(facts: PageFacts) -> str | None:
    return " ".join(re.sub(r"\d+", " ", facts.title).split()) if is_comparable(facts) else None


def titles_agree(longer: str | None, plain: str | None) -> bool:
    """For what `title_words` gives."""
    if longer is None or plain is None:
        return False
    return longer.replace(" ", "") == plain.replace(" ", "") or is_abridged(longer, plain)


class Sameness:
    def __init__(self, fetcher: Fetcher, lessons: Lessons) -> None:
        self._fetcher, self._site, self._lessons = fetcher, fetcher.site, lessons
        self._sorting_names: set[str] = set()  # those that were seen to reorder a list
        self._switches: dict[str, bool] = {}  # by pair

    async def fetch(self, url: str) -> PageFacts:
        return await self._fetcher.fetch(url, Wanted(links=True))

    def is_sorting(self, pair: str) -> bool:
        return is_sorting(pair) or name_of(pair) in self._sorting_names

    async def of(self, longer: PageFacts, plain: PageFacts) -> Likeness | None:
        """`plain` has to be the later answer. None means that they may be two pages."""
        if not self._may_be_one(longer, plain):
            return None
        first, rival = Outline.of(longer), Outline.of(plain)
        if likeness := await self._compared(first, rival, first):
            return likeness
        again = await self.fetch(longer.url)
        return (
            await self._compared(first, rival, Outline.of(again)) if is_comparable(again) else None
        )

    def _may_be_one(self, longer: PageFacts, plain: PageFacts) -> bool:
        if not titles_agree(title_words(longer), title_words(plain)):
            return False
        if language_marks(longer, self._site) != language_marks(plain, self._site):
            return False
        # Scripts may fill one frame with a product or a post, by its ID.
        address, own = Address.of(longer.url), Address.of(plain.url)
        names = names_in(address.beyond(own)).difference(offers_of(plain))
        return not (
            longer.has_script and any(self._lessons.chooses(address, own, n) for n in names)
        )

    async def _compared(self, first: Outline, plain: Outline, second: Outline) -> Likeness | None:
        comparison = Comparison(first, plain, second)
        if comparison.is_identical():
            return Likeness.IDENTICAL
        address, own = Address.of(first.facts.url), Address.of(plain.facts.url)
        dropped = address.beyond(own)
        others = [pair for pair in dropped if not (is_default(pair) or self.is_sorting(pair))]
        has_number = any(pair[-1].isdigit() for pair in others)
        if comparison.is_reordered():
            self._sorting_names |= set() if has_number else names_in(others)
            return Likeness.VIEW
        if any(map(self.is_sorting, dropped)) and not has_number and comparison.has_other_items():
            return Likeness.VIEW
        # The page's own links, or many values side by side, mark a parameter that leads on.
        offers, names = offers_of(plain.facts), names_in(others)
        leads_on = any(
            name in offers or self._lessons.chooses(address, own, name) for name in names
        )
        if not leads_on and comparison.has_other_neighbours():
            return Likeness.VIEW
        has_other_skin = len(dropped) == 1 and comparison.has_other_skin()
        return (
            Likeness.VIEW if has_other_skin and await self._is_switch(dropped[0], plain) else None
        )

    async def _is_switch(self, pair: str, page: Outline) -> bool:
        """Whether the pair gives some other page another skin too, as device=mobile does."""
        if pair not in self._switches:
            urls = dict.fromkeys(filter(None, map(self._site.own_url, page.facts.links)))
            links = (
                Address.of(url) for url in urls if url != page.facts.url and self._site.wants(url)
            )
            others = (link for link in links if name_of(pair) not in link.names)
            for link in islice(others, _WITNESSES):
                skinned = await self.fetch(Address(link.base, (*link.pairs, pair)).url)
                if is_comparable(skinned) and is_comparable(plain := await self.fetch(link.url)):
                    first = Outline.of(skinned)
                    if Comparison(first, Outline.of(plain), first).has_other_skin():
                        self._switches[pair] = True
                        break
        return self._switches.setdefault(pair, False)
