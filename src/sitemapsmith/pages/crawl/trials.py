"""The requests that a crawl makes of its own accord, to learn what no link shows."""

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

_FAILURES = 2  # in a row, after which a trial is no longer made on that shape of address
_MOST_IMPOSSIBLE, _REMEMBERED_PAGES = 12, 64
_IMPOSSIBLE_ID, _IMPOSSIBLE_NAME = "2147480009", "sitemapsmith-no-such-page"


class Trials:
    def __init__(
        self, fetch: Callable[[str], Awaitable[PageRecord]], model: SiteModel, known: Frontier
    ) -> None:
        self._fetch, self._model, self._known = fetch, model, known
        self._failures: Counter[tuple[str, str]] = Counter()  # by shape, and parameter
        self._ignored: dict[tuple[str, str], bool] = {}  # the same
        self._recounted: Counter[str] = Counter()  # by shape
        self._compared: Counter[str] = Counter()  # in vain, by shape
        self._shortest: dict[str, tuple[int, str]] = {}  # a page, by the impossible address like it
        self._asked: set[str] = set()
        self._plain_pages: dict[str, PageRecord] = {}  # the last that were tried, by URL

    async def with_counters(self, record: PageRecord) -> PageRecord:
        """Where only numbers part a page from a plainer one, asking again shows which count."""
        model = self._model
        if not _is_comparable(record, model):
            return record
        others = map(model.record_of, [*model.plainer(record.url), *model.other_names(record.url)])
        for other in filter(None, others):
            record = await self._recount(record, other)
        return record

    async def with_changing_lines(self, record: PageRecord) -> PageRecord | None:
        """Where one line parts a page from its plain one, that line may change by itself."""
        model, shape = self._model, Address.of(record.url).shape
        if "?" not in record.url or self._compared[shape] >= _FAILURES:
            return None
        for plain in filter(None, map(model.record_of, model.plainer(record.url))):
            if plain.title == record.title and _differ_in_one_line(record, plain):
                if not (_is_comparable(record, model) and is_listed(record, model)):
                    return None
                lines: list[str] = []
                # Such a line may tell of the crawl's own last request, so one page comes twice.
                for page in (plain, record, plain):
                    lines += changed_lines(_text_of(page), _text_of(await self._fetch(page.url)))
                self._compared[shape] += not model.counters.add(lines)
                return record._replace(counters=[*record.counters, *lines])
        return None

    async def plainest(self, record: PageRecord) -> PageRecord | None:
        """The site may never link to a page's plain address, so each parameter is left out."""
        if "?" not in record.url or not _is_comparable(record, self._model):
            return None
        address = Address.of(record.url)
        untried = (
            name for name in address.names if self._failures[address.shape, name] < _FAILURES
        )
        if not any(self._is_worth_asking(address.without({name}).url) for name in untried):
            return None
        found = classify(record, self._model)
        if found and (found.rank != Rank.LISTED or found.kind != Kind.COPY):
            return None
        best, shape = record, address.shape
        for pair in reversed(address.pairs):
            plain, trial = Address.of(best.url).without({name_of(pair)}), (shape, name_of(pair))
            if self._failures[trial] >= _FAILURES or not self._is_worth_asking(plain.url):
                continue
            other = await self._plain_page(plain.url)
            if await self._stands_for(other, record, pair):
                best, self._failures[trial] = other, 0
            else:
                self._failures[trial] += 1
        return None if best is record else best

    def note(self, record: PageRecord) -> None:
        is_home = record.url in self._model.site.roots
        shown = record.fingerprint
        if shown and not (shown.is_brief or is_home or is_ruled_out(record, self._model)):
            size = blocks.size_of(shown.text)
            address = impossible_address(record.url)
            self._shortest[address] = min(
                self._shortest.get(address, (size, record.url)), (size, record.url)
            )

    async def ask_for_missing_pages(self) -> None:
        """What a site answers for an address that cannot exist, it answers for a deleted page."""
        for address, (_, url) in sorted(self._shortest.items(), key=lambda item: item[1]):
            if len(self._asked) >= _MOST_IMPOSSIBLE:
                break
            record = self._model.record_of(url)
            if address not in self._asked and record and may_be_missing(record, self._model):
                self._asked.add(address)
                self._model.add_missing(await self._fetch(address))
        self._shortest.clear()

    async def _plain_page(self, url: str) -> PageRecord:
        """Many addresses share one plain form, such as a bare view.php."""
        if url not in self._plain_pages:
            self._plain_pages[url] = await self._fetch(url)
            if len(self._plain_pages) > _REMEMBERED_PAGES:
                del self._plain_pages[next(iter(self._plain_pages))]
        return self._plain_pages[url]

    def _is_worth_asking(self, url: str) -> bool:
        """An address that the crawl has met is compared in any case."""
        return self._model.site.wants(url) and url not in self._known

    async def _stands_for(self, plain: PageRecord, record: PageRecord, pair: str) -> bool:
        if not await self._is_same_page(record, plain):
            return False
        if self._known.has_met_shape_of(plain.url) or not is_numeric(pair):
            return True
        # A bare view.php may show the latest post, so another number has to give it too.
        address = Address.of(plain.url)
        trial = address.shape, name_of(pair)
        if trial not in self._ignored:
            other = re.sub(r"\d+$", lambda number: str(int(number[0][:18]) + 1), pair)
            longer = await self._fetch(Address(address.base, (*address.pairs, other)).url)
            self._ignored[trial] = await self._is_same_page(longer, plain)
        return self._ignored[trial]

    async def _is_same_page(self, record: PageRecord, plain: PageRecord) -> bool:
        if is_ruled_out(plain, self._model):
            return False
        await self._recount(record, plain)
        return relation_of(record, plain, self._model) in (Relation.COPY, Relation.VIEW)

    async def _recount(self, record: PageRecord, other: PageRecord) -> PageRecord:
        model, shape = self._model, Address.of(record.url).shape
        if self._recounted[shape] >= _FAILURES or not _differ_in_numbers(record, other, model):
            return record
        again = await self._fetch(record.url)
        counters = list(changed_places(_blocks_of(record), _blocks_of(again)))
        self._recounted[shape] += not model.counters.add(counters)
        return record._replace(counters=[*record.counters, *counters])


def impossible_address(url: str) -> str:
    """One of the same shape, where a number chooses the page, and else one in the same folder."""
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
    return len(list(changed_lines(_text_of(record), _text_of(other)))) == 2


def _differ_in_numbers(record: PageRecord, other: PageRecord, model: SiteModel) -> bool:
    if blocks.wording_of(record.title) != blocks.wording_of(other.title):
        return False
    own, others = ({*map(model.steady, _blocks_of(page))} for page in (record, other))
    return not {*map(blocks.wording_of, own - others)}.isdisjoint(
        map(blocks.wording_of, others - own)
    )
