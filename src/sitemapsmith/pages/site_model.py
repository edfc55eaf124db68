"""What only a whole site shows of its pages. It is filled from their records, and reads nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from functools import lru_cache
from itertools import filterfalse

from sitemapsmith.clean.site import Site
from sitemapsmith.model.records import Fingerprint, Identity, Markup, PageRecord
from sitemapsmith.pages import blocks, wording
from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.pages.shapes import Address, is_numeric, name_of, plainness, usual_name
from sitemapsmith.pages.template import Template
from sitemapsmith.text.encoding import comparison_key

_REMEMBERED_RECORDS, _REMEMBERED_BLOCKS = 64, 1 << 14
_REMEMBERED_LISTS = 8
SUBSTANCE = 100  # so many bytes of text show that a page is more than a frame
_MANY_VALUES = 4
_SAMPLED_A_SHAPE, _FEWEST_OF_A_SHAPE = 8, 3
_MOST_ALIKE = 8  # of the pages with one content, so many of the plainest are known by name
_STATUS_NAME = re.compile(r"/(?:40[0134]|410|50[0234x]|_not-found)(?:\.[a-z-]{2,5})?$")
_THREE_DIGITS = re.compile(r"/\d{3}$")


class SiteModel:
    """`record_of` gives the record of a URL that was added."""

    def __init__(
        self,
        site: Site,
        record_of: Callable[[str], PageRecord | None] = lambda url: None,
        identity: Identity = comparison_key,
        ignores_canonical: bool = False,
    ) -> None:
        self.site, self.ignores_canonical, self._key_of = site, ignores_canonical, identity
        self._first_names: dict[str, str] = {}  # by the URL that gives the very same file
        self._first_keys: dict[str, str] = {}
        self.record_of = lru_cache(_REMEMBERED_RECORDS)(record_of)
        self.has_documents = False  # its home page is a whole document
        self.vouched: Container[str] = ()  # by identity: what a sitemap of the site lists
        self.omitted: Container[str] = ()  # by identity: what its own, complete sitemap leaves out
        self.unlinked: Container[str] = ()  # by identity: what no link from the home page leads to
        self.has_navigation = False  # its links lead far enough for their lack to be a sign
        self.in_traps: Container[str] = ()  # the URLs of an endless run that show nothing new
        self.steady = lru_cache(_REMEMBERED_BLOCKS)(self._steady)
        self.template = Template(self.steady)
        self._counters: set[str] = set()
        self._missing: dict[int, str] = {}  # an address that has no page, by what it is given
        self._added: set[int] = set()
        self._alike: defaultdict[int, list[str]] = defaultdict(list)
        self._contents: Counter[int] = Counter()
        self._wordings: Counter[int] = Counter()
        self._values: Counter[int] = Counter()
        self._series: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._numbered_folders: set[str] = set()
        self._forms: Counter[tuple[str, str]] = Counter()
        self._shapes: Counter[str] = Counter()
        self._samples: defaultdict[str, list[str]] = defaultdict(list)  # by shape or pair
        self._by_id: defaultdict[str, list[tuple[str, str, str | None]]] = defaultdict(list)
        self._fingerprints = lru_cache(_REMEMBERED_LISTS)(self._fingerprints_of)
        self._common_words = lru_cache(_REMEMBERED_RECORDS)(self._common_words_of)

    def identity(self, url: str) -> str:
        """The same for all the URLs that give one file."""
        key = self._key_of(url)
        return self._first_keys.get(key, key)

    def meet(self, url: str) -> None:
        """Takes note of an address, whether or not it is ever requested."""
        if "?" in url:
            address = Address.of(url)
            for name in map(name_of, filter(is_numeric, address.pairs)):
                self._values[hash((address.without({name}), name))] += 1
        elif _THREE_DIGITS.search(stem := stem_and_ending(url)[0]) and not _is_a_status(stem):
            self._numbered_folders.add(stem[:-3])

    def add(self, record: PageRecord) -> None:
        self.record_of.cache_clear()
        self.add_counters(record.counters)
        if record.url == self.site.base_url:
            self.has_documents = record.markup == Markup.DOCUMENT
        shown, url = record.fingerprint, record.url
        if shown is None or hash(url) in self._added:
            return
        self._added.add(hash(url))
        self.template.add(record.title, shown, is_home=url in self.site.roots)
        self._add_name(record)
        content = self.content_of(record)
        self._contents[content] += 1
        self._wordings[_wording_of(record)] += 1
        for alike in (self._alike[self._text_of(record)], self._alike[hash(usual_name(url))]):
            alike.append(url)
            if len(alike) > _MOST_ALIKE:
                alike.remove(max(alike, key=plainness))
        address = Address.of(url)
        self._shapes[address.shape] += 1
        for group in (address.shape, *filterfalse(is_numeric, address.pairs)):
            if shown.frame and len(self._samples[group]) < _SAMPLED_A_SHAPE:
                self._samples[group].append(url)
        if shown.frame and len(ids := address.ids) == 1:
            known = self._by_id[min(ids)]
            known.append((url, wording.title_parts(record.title)[0], record.lang))
            if len(known) > _MOST_ALIKE:
                known.remove(max(known, key=lambda page: plainness(page[0])))
        self._forms.update((address.shape, form) for form in self.template.own_forms(shown))
        for name in map(name_of, filter(is_numeric, address.pairs)):
            self._series[address.without({name}).url, blocks.wording_of(record.title)].append(url)

    def _add_name(self, record: PageRecord) -> None:
        """Servers give one file for /a/ and for /a/index.html."""
        others = filter(None, map(self.record_of, self.other_names(record.url)))
        names = [record.url, *(other.url for other in others if other.body == record.body)]
        first, *seconds = sorted(names, key=plainness) if names[1:] else names
        for url in seconds:
            self._first_names[url], self._first_keys[self._key_of(url)] = first, self._key_of(first)

    def first_name(self, url: str) -> str | None:
        return self._first_names.get(url)

    def add_counters(self, counters: Sequence[str]) -> bool:
        """Says whether any of them is new."""
        if is_new := not self._counters.issuperset(counters):
            self._counters.update(counters)
            self.steady.cache_clear()
        return is_new

    def add_missing(self, record: PageRecord) -> None:
        """What the site answers for an address that cannot exist."""
        if record.fingerprint:
            known = self._missing.get(content := self.content_of(record), record.url)
            self._missing[content] = min(known, record.url, key=plainness)

    def missing_page_like(self, record: PageRecord) -> str | None:
        """An address that cannot exist, and that is answered with the same as this one."""
        return self._missing.get(self.content_of(record)) if self._missing else None

    def content_of(self, record: PageRecord) -> int:
        """The same for pages whose main parts show the same."""
        shown = record.fingerprint or Fingerprint()
        return hash((record.title, *map(self.steady, shown.text), *map(self.steady, shown.items)))

    def count_alike(self, record: PageRecord) -> int:
        """How many pages show the same, with this one."""
        return self._contents[self.content_of(record)]

    def count_in_same_words(self, record: PageRecord) -> int:
        """The same, if numbers are left aside."""
        return self._wordings[_wording_of(record)]

    def is_most_of_the_site(self, record: PageRecord) -> bool:
        return self.count_alike(record) * 2 > len(self._added)

    def alike(self, record: PageRecord) -> list[str]:
        """Other pages that have the same text, or another usual name of its address."""
        urls = {*self._alike.get(self._text_of(record), ()), *self.other_names(record.url)}
        return sorted(urls - {record.url}, key=self.preference)

    def other_names(self, url: str) -> list[str]:
        return [other for other in self._alike.get(hash(usual_name(url)), ()) if other != url]

    def preference(self, url: str) -> tuple[object, ...]:
        return self.identity(url) in self.unlinked, plainness(url)

    def plainer(self, url: str) -> Iterator[str]:
        """The pages whose addresses have only some of this one's parameters."""
        urls = (plain.url for plain in Address.of(url).with_fewer_pairs())
        return (plain for plain in urls if hash(plain) in self._added)

    def further_pages(self, record: PageRecord) -> list[tuple[Address, Fingerprint]]:
        """Those that add one number to its address and have its title, as a list's pages do."""
        urls = self._series.get((record.url, blocks.wording_of(record.title)), ())
        return self._fingerprints(tuple(urls)) if urls else []

    def with_same_id(self, record: PageRecord) -> Iterator[str]:
        """The pages of other shapes that have one of its numbers, and whose titles it repeats."""
        address, shown = Address.of(record.url), record.fingerprint
        for number in sorted(address.ids) if shown and shown.frame else ():
            for url, name, lang in self._by_id.get(number, ()):
                if name in record.title and lang == record.lang and url != record.url:
                    yield from [url] if Address.of(url).shape != address.shape else ()

    def usual_words(self, group: str) -> set[str]:
        """Those on most pages of one shape, or with one pair, and so of their own template."""
        return self._common_words(tuple(self._samples.get(group, ())))

    def chooses_among_many(self, address: Address, name: str) -> bool:
        """Whether the site has many addresses that differ from this one only in that number."""
        return self._values[hash((address.without({name}), name))] >= _MANY_VALUES

    def is_one_of_many_forms(self, url: str, form: str) -> bool:
        """Whether most pages of its shape have this form, as when there is one for each item."""
        shape = Address.of(url).shape
        return self._forms[shape, form] >= max(3, self._shapes[shape] / 2)

    def is_in_a_numbered_run(self, url: str) -> bool:
        return stem_and_ending(url)[0][:-3] in self._numbered_folders

    def _text_of(self, record: PageRecord) -> int:
        """A list has little text, so there the words of the whole page count too."""
        shown = record.fingerprint or Fingerprint()
        frame = shown.frame if blocks.size_of(shown.text) < SUBSTANCE else 0
        return hash((record.title, frame, *map(self.steady, shown.text)))

    def _fingerprints_of(self, urls: tuple[str, ...]) -> list[tuple[Address, Fingerprint]]:
        records = filter(None, map(self.record_of, urls))
        return [(Address.of(r.url), r.fingerprint) for r in records if r.fingerprint]

    def _common_words_of(self, urls: tuple[str, ...]) -> set[str]:
        records = filter(None, map(self.record_of, urls))
        pages = ([r.title, *shown.text, *shown.items] for r in records if (shown := r.fingerprint))
        counts = Counter(word for page in pages for word in blocks.words_in(page))
        often = max(_FEWEST_OF_A_SHAPE, len(urls) / 2)
        return {word for word, count in counts.items() if count >= often}

    def _steady(self, block: str) -> str:
        """The block without the numbers that change by themselves."""
        if not blocks.FIGURE.search(block):
            return block
        if self._counters:
            places = iter(counter_places(block))
            block = blocks.FIGURE.sub(
                lambda n: "" if next(places) in self._counters else n[0], block
            )
        return wording.without_counters(block)


def _wording_of(record: PageRecord) -> int:
    return hash((blocks.wording_of(record.title), record.fingerprint and record.fingerprint.frame))


def _is_a_status(stem: str) -> bool:
    return stem.endswith("/200") or _STATUS_NAME.search(stem) is not None


def has_status_name(url: str) -> bool:
    return _STATUS_NAME.search(stem_and_ending(url)[0]) is not None


def counter_places(block: str) -> list[str]:
    """A name for each number in the block, which stays the same when the number changes."""
    words = blocks.wording_of(block)
    return [f"{place} {words}" for place, _ in enumerate(blocks.FIGURE.finditer(block))]
