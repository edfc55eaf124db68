"""Trials: the requests that a crawl makes of its own accord, to learn what no link shows.

There are four, and each answers one question:

- `with_counters`: two addresses show the same but for some numbers. Are those view counters? The
  page is requested again, and the numbers that have changed are ignored from then on.
- `with_changing_lines`: they show the same but for one line, such as who is online. Does that line
  change by itself? Both pages are requested again.
- `plainest`: does the page need all its parameters? It is requested without each of them, since
  the site may never link to its plain address.
- `ask_for_missing_pages`: what does the site answer for a page that is gone? At the end of the
  crawl, addresses that cannot exist are requested, one for each kind that `note` has been shown.

The first three stop for a shape of address once they have taught nothing a few times. What the
trials learn goes into the site model, so `classify` needs no requests of its own.
"""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

from sitemapsmith.model.records import Kind, PageRecord, Rank
from sitemapsmith.pages import blocks
from sitemapsmith.pages.classify import classify, is_listed, is_ruled_out, may_be_missing
from sitemapsmith.pages.crawl.frontier import Frontier
from sitemapsmith.pages.duplicates import Relation, relation_of
from sitemapsmith.pages.shapes import Address, is_numeric, name_of
from sitemapsmith.pages.site_model import SiteModel
from sitemapsmith.pages.template import changed_lines, changed_places

_MOST_FAILURES = 2  # a trial that has taught nothing so often is no longer made on that shape
_MOST_IMPOSSIBLE_ADDRESSES = 12  # a whole crawl requests no more of them
_REMEMBERED_PLAIN_PAGES = 64  # many addresses share one plain form, such as a bare view.php
_LONGEST_ID = 18  # digits; no more of a number are read
_IMPOSSIBLE_ID = "2147480009"  # it is too high for any post, but still fits a 32-bit column
_IMPOSSIBLE_NAME = "sitemapsmith-no-such-page"


class Trials:
    """Makes the trials of one crawl. `frontier` tells which addresses the crawl has met."""

    def __init__(
        self, fetch: Callable[[str], Awaitable[PageRecord]], model: SiteModel, frontier: Frontier
    ) -> None:
        self._fetch = fetch
        self._model = model
        self._frontier = frontier
        self._counter_failures: Counter[str] = Counter()  # by shape
        self._line_failures: Counter[str] = Counter()  # by shape
        # These two go by a shape and the name of a parameter.
        self._parameter_failures: Counter[tuple[str, str]] = Counter()  # in a row
        self._ignores_number: dict[tuple[str, str], bool] = {}
        self._plain_pages: dict[str, PageRecord] = {}  # the last that were tried, by URL
        # Each impossible address has the size and the URL of the shortest real page like it.
        self._shortest_like: dict[str, tuple[int, str]] = {}
        self._impossible_asked: set[str] = set()

    # Numbers that change by themselves.

    async def with_counters(self, record: PageRecord) -> PageRecord:
        """Return the record, with any counters that part it from a plainer page."""
        model = self._model
        if not _is_comparable(record, model):
            return record
        others = map(model.record_of, [*model.plainer(record.url), *model.other_names(record.url)])
        for other in filter(None, others):
            record = await self._find_counters(record, other)
        return record

    async def _find_counters(self, record: PageRecord, other: PageRecord) -> PageRecord:
        model, shape = self._model, Address.of(record.url).shape
        if self._counter_failures[shape] >= _MOST_FAILURES:
            return record
        if not _differ_in_numbers(record, other, model):
            return record
        again = await self._fetch(record.url)
        counters = list(changed_places(_blocks_of(record), _blocks_of(again)))
        if not model.counters.add(counters):
            self._counter_failures[shape] += 1
        return record._replace(counters=[*record.counters, *counters])

    # Lines that change by themselves.

    async def with_changing_lines(self, record: PageRecord) -> PageRecord | None:
        """Return the record with such lines among its counters, or None if no trial was made."""
        model, shape = self._model, Address.of(record.url).shape
        if "?" not in record.url or self._line_failures[shape] >= _MOST_FAILURES:
            return None
        plainer = filter(None, map(model.record_of, model.plainer(record.url)))
        plain = next((other for other in plainer if _differ_in_one_line(record, other)), None)
        if plain is None or not (_is_comparable(record, model) and is_listed(record, model)):
            return None
        lines: list[str] = []
        # Such a line may tell of the crawl's own last request, so one page comes twice.
        for page in (plain, record, plain):
            lines += changed_lines(_text_of(page), _text_of(await self._fetch(page.url)))
        if not model.counters.add(lines):
            self._line_failures[shape] += 1
        return record._replace(counters=[*record.counters, *lines])

    # Parameters that a page does not need.

    async def plainest(self, record: PageRecord) -> PageRecord | None:
        """Return the same page at the plainest address that the crawl has not met, if any."""
        if "?" not in record.url or not _is_comparable(record, self._model):
            return None
        address = Address.of(record.url)
        shape = address.shape
        if not any(self._is_worth_leaving_out(name, address, shape) for name in address.names):
            return None
        found = classify(record, self._model)
        # A page that only looks like another may still have a plainer address of its own.
        if found and (found.kind, found.rank) != (Kind.COPY, Rank.LISTED):
            return None
        best = record
        for pair in reversed(address.pairs):
            name, shortest = name_of(pair), Address.of(best.url)
            if not self._is_worth_leaving_out(name, shortest, shape):
                continue
            plain = await self._plain_page(shortest.without({name}).url)
            if await self._stands_for(plain, record, pair):
                best = plain
                self._parameter_failures[shape, name] = 0
            else:
                self._parameter_failures[shape, name] += 1
        return None if best is record else best

    def _is_worth_leaving_out(self, name: str, address: Address, shape: str) -> bool:
        if self._parameter_failures[shape, name] >= _MOST_FAILURES:
            return False
        url = address.without({name}).url
        # An address that the crawl has met is compared in any case.
        return self._model.site.wants(url) and url not in self._frontier

    async def _plain_page(self, url: str) -> PageRecord:
        if url not in self._plain_pages:
            self._plain_pages[url] = await self._fetch(url)
            if len(self._plain_pages) > _REMEMBERED_PLAIN_PAGES:
                del self._plain_pages[next(iter(self._plain_pages))]
        return self._plain_pages[url]

    async def _stands_for(self, plain: PageRecord, record: PageRecord, pair: str) -> bool:
        """Tell whether `plain`, whose address lacks `pair`, can be listed in the record's place."""
        if not await self._is_same_page(record, plain):
            return False
        if self._frontier.has_met_shape_of(plain.url) or not is_numeric(pair):
            return True
        # A bare view.php may show the latest post, so another number has to give it too.
        address = Address.of(plain.url)
        key = address.shape, name_of(pair)
        if key not in self._ignores_number:
            other = re.sub(r"\d+$", lambda number: str(int(number[0][:_LONGEST_ID]) + 1), pair)
            longer = await self._fetch(Address(address.base, (*address.pairs, other)).url)
            self._ignores_number[key] = await self._is_same_page(longer, plain)
        return self._ignores_number[key]

    async def _is_same_page(self, record: PageRecord, plain: PageRecord) -> bool:
        if is_ruled_out(plain, self._model):
            return False
        await self._find_counters(record, plain)
        return relation_of(record, plain, self._model) in (Relation.COPY, Relation.VIEW)

    # The site's answer for a missing page.

    def note(self, record: PageRecord) -> None:
        """Remember the shortest page of each kind, which is the likeliest to be an error page."""
        is_home = record.url in self._model.site.roots
        shown = record.fingerprint
        if shown and not (shown.is_brief or is_home or is_ruled_out(record, self._model)):
            page = blocks.size_of(shown.text), record.url
            address = _impossible_address(record.url)
            self._shortest_like[address] = min(self._shortest_like.get(address, page), page)

    async def ask_for_missing_pages(self) -> None:
        """What a site answers for an address that cannot exist, it answers for a deleted page."""
        asked = self._impossible_asked
        for address, (_, url) in sorted(self._shortest_like.items(), key=lambda item: item[1]):
            if len(asked) >= _MOST_IMPOSSIBLE_ADDRESSES:
                break
            record = self._model.record_of(url)
            if address not in asked and record and may_be_missing(record, self._model):
                asked.add(address)
                self._model.add_missing(await self._fetch(address))
        self._shortest_like.clear()


def _impossible_address(url: str) -> str:
    """Make one up: of the same shape if a number chooses the page, or else in the same folder."""
    address = Address.of(url)
    if numbers := list(filter(is_numeric, address.pairs)):
        names = set(map(name_of, numbers))
        made_up = (f"{name}={_IMPOSSIBLE_ID}" for name in sorted(names))
        return Address(address.base, (*address.without(names).pairs, *made_up)).url
    folder, _, name = address.base.removesuffix("/").rpartition("/")
    if address.path == "/":
        folder = address.base.removesuffix("/")
    return f"{folder}/{_IMPOSSIBLE_ID if name.isdigit() else _IMPOSSIBLE_NAME}"


def _is_comparable(record: PageRecord, model: SiteModel) -> bool:
    """A page that names its canonical has said which page it is."""
    return bool(record.fingerprint) and not (record.canonical or is_ruled_out(record, model))


def _text_of(record: PageRecord) -> Sequence[str]:
    return record.fingerprint.text if record.fingerprint else ()


def _blocks_of(record: PageRecord) -> list[str]:
    shown = record.fingerprint
    return [record.title, *shown.text, *shown.items] if shown else []


def _differ_in_one_line(record: PageRecord, other: PageRecord) -> bool:
    if record.title != other.title:
        return False
    # A changed line is there twice: as the one page has it, and as the other does.
    return len(list(changed_lines(_text_of(record), _text_of(other)))) == 2


def _differ_in_numbers(record: PageRecord, other: PageRecord, model: SiteModel) -> bool:
    """Tell whether some block has the same words on both pages, but other numbers."""
    if blocks.wording_of(record.title) != blocks.wording_of(other.title):
        return False
    own = set(map(model.steady, _blocks_of(record)))
    others = set(map(model.steady, _blocks_of(other)))
    own_wordings = set(map(blocks.wording_of, own - others))
    return not own_wordings.isdisjoint(map(blocks.wording_of, others - own))
