"""The addresses that proved to give one page, such as /, /index.php and /home."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from sitemapsmith.clean.origins import origin_of
from sitemapsmith.model.facts import PageFacts, Wanted
from sitemapsmith.model.issues import Issue
from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.pages.crawl.ledger import Ledger
from sitemapsmith.pages.crawl.queries import FRONT_PAGE, Address, usual_name
from sitemapsmith.pages.crawl.sameness import SUBSTANCE, is_comparable, language_marks
from sitemapsmith.pages.crawl.traps import shape_of
from sitemapsmith.policy.verdict import DUPLICATE_PAGE
from sitemapsmith.text.encoding import comparison_key

# More addresses than this with one text are a frame that scripts fill, or a wall.
MOST_NAMES = 4
_PREFERRED_ENDINGS = ("/", ".html")  # the names that a folder's pages get


class _Page(NamedTuple):
    url: str
    numbers: str
    marks: int  # a hash of all else that has to be the same
    body: int
    markup: int
    own_text: int
    has_script: bool
    is_comparable: bool


async def second_names(ledger: Ledger, fetcher: Fetcher, listed: Container[str]) -> dict[str, str]:
    """For each URL that gave the same page as a plainer one, that one. Both are keys.

    Of the `listed` ones with one text and unrelated addresses, only one is given up.
    """
    names, uses = {}, Counter[int]()
    for facts, _ in ledger.pages():
        if facts.same_as:
            names[comparison_key(facts.url)] = comparison_key(facts.same_as)
        elif facts.body:
            uses[_likeness(facts)] += 1
    shared = {likeness for likeness, count in uses.items() if count > 1}
    groups: defaultdict[int, list[_Page]] = defaultdict(list)
    for facts, _ in ledger.pages() if shared else ():
        if facts.body and not facts.same_as and _likeness(facts) in shared:
            groups[_likeness(facts)].append(_page_of(facts, fetcher))
    while groups:
        likeness, pages = groups.popitem()
        changing = await _changing_numbers(likeness, pages, fetcher)
        alike = defaultdict(list)
        for page in pages:
            steady = (n for at, n in enumerate(page.numbers.split()) if at not in changing)
            alike[hash((page.marks, *steady))].append(page)
        for same in alike.values():
            names.update(_pairs(same, listed) if len(same) > 1 else ())
    for key, plainer in names.items():
        while plainer in names and names[plainer] != key:
            plainer = names[key] = names[plainer]
    return names


def merge_issues(names: Mapping[str, str], ledger: Ledger, file: str) -> Iterator[Issue]:
    for facts, _ in ledger.pages() if names else ():
        plainer = names.get(comparison_key(facts.url))
        if plainer and not facts.canonical:
            why = "gives the same page as a plainer address"
            why = "not fetched, as its parameters change no such page" if facts.is_inferred else why
            yield Issue(DUPLICATE_PAGE, why, file, None, facts.url, result=plainer)


def _likeness(facts: PageFacts) -> int:
    return facts.likeness if is_comparable(facts) else facts.body


def _page_of(facts: PageFacts, fetcher: Fetcher) -> _Page:
    marks: tuple[object, ...] = origin_of(facts.url), facts.noindex, facts.canonical
    marks += (*facts.alternates, *language_marks(facts, fetcher.site))
    shown = facts.body, facts.markup, facts.own_text, facts.has_script
    return _Page(facts.url, facts.numbers, hash(marks), *shown, is_comparable(facts))


async def _changing_numbers(likeness: int, pages: Sequence[_Page], fetcher: Fetcher) -> set[int]:
    """The places of the counters and clocks. The page that was fetched first is asked again."""
    if len({page.numbers for page in pages}) == 1 or len({shape_of(p.url) for p in pages}) == 1:
        return set()
    again = await fetcher.fetch(pages[0].url, Wanted(links=True))
    before, after = pages[0].numbers.split(), again.numbers.split()
    if again.likeness != likeness or len(before) != len(after):
        return set()
    return {at for at, number in enumerate(before) if number != after[at]}


def _pairs(pages: list[_Page], listed: Container[str]) -> Iterator[tuple[str, str]]:
    """Each second name among pages that show the same, and its first."""
    firsts: dict[object, _Page] = {}
    for page in sorted(pages, key=_plainness):
        first = firsts.setdefault(usual_name(page.url, page.is_comparable), page)
        if first is not page:
            yield comparison_key(page.url), comparison_key(first.url)
    plainest, *others = firsts.values()
    if len(firsts) <= MOST_NAMES and plainest.is_comparable:
        keys = [comparison_key(page.url) for page in others if _is_copy(page, plainest)]
        if sum(key in listed for key in keys) < 2:
            yield from ((key, comparison_key(plainest.url)) for key in keys)


def _is_copy(page: _Page, plainest: _Page) -> bool:
    address, plain = Address.of(page.url), Address.of(plainest.url)
    if address.extends(plain):
        return page.markup == plainest.markup
    if address.base == plain.base or shape_of(page.url) == shape_of(plainest.url):
        return False  # two IDs are two records
    if plain.base.rpartition("/")[2] in (pair.partition("=")[2] or None for pair in address.pairs):
        return True  # /wiki/Mug and /index.php?title=Mug
    # An application sends the very same bytes for all its routes.
    is_application = page.has_script and page.body == plainest.body
    return page.own_text >= SUBSTANCE and not is_application


def _plainness(page: _Page) -> tuple[object, ...]:
    stem, ending = stem_and_ending(page.url)
    is_front_page = FRONT_PAGE.search(stem) is not None
    pairs = len(Address.of(page.url).pairs)
    return pairs, is_front_page, ending not in _PREFERRED_ENDINGS, len(page.url), page.url
