"""What only a whole site shows of its pages. It is filled from their records, and reads nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator
from functools import lru_cache
from itertools import chain, filterfalse

from sitemapsmith.clean.site import Site
from sitemapsmith.model.records import Fingerprint, Identity, Markup, PageRecord
from sitemapsmith.pages import blocks, wording
from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.pages.shapes import Address, is_numeric, name_of, plainness, usual_name
from sitemapsmith.pages.template import SAMPLED_PAGES, Counters, Template
from sitemapsmith.text.encoding import comparison_key

SUBSTANCE = 100  # so many bytes of text show that a page is more than a frame
_BESIDE_A_FORM = 300  # a page with fewer bytes of its own has little but its form
_MANY_VALUES = 4  # a number with so many values at one address is likely to be an ID
_FEWEST_OF_A_SHAPE = 3  # fewer pages show no pattern
_KNOWN_BY_NAME = 8  # of the pages that have something in common
_LONGEST_LIST = 2000  # pages of it that a sorted view is compared with
_REMEMBERED_RECORDS = 64
_REMEMBERED_LISTS = 8
_STATUS_NAME = re.compile(r"/(?:40[0134]|410|50[0234x]|_not-found)(?:\.[a-z-]{2,5})?$")
_YEAR = re.compile(r"(?:19|20)\d\d")
_THREE_DIGITS = re.compile(r"/\d{3}$")
_MAY_END_IN_THREE_DIGITS = re.compile(r"/\d{3}[/.]?\D*$")


class _Plainest:
    """Holds, for each key, the plainest few of the URLs that were added with it."""

    def __init__(self) -> None:
        self._urls: dict[int, tuple[str, ...]] = {}

    def add(self, key: object, url: str) -> None:
        urls = (*self._urls.get(number := hash(key), ()), url)
        if len(urls) > _KNOWN_BY_NAME:
            urls = tuple(sorted(urls, key=_plainness))[:-1]
        self._urls[number] = urls

    def __getitem__(self, key: object) -> tuple[str, ...]:
        return self._urls.get(hash(key), ())


_plainness = lru_cache(1 << 10)(plainness)


class SiteModel:
    """Indexes a site's pages by what they have in common.

    `record_of` gives the record of a URL that was added, and `key_of` a URL's key.
    """

    def __init__(
        self,
        site: Site,
        record_of: Callable[[str], PageRecord | None] = lambda url: None,
        key_of: Identity = comparison_key,
        ignores_canonical: bool = False,
    ) -> None:
        self.site, self.ignores_canonical, self._key_of = site, ignores_canonical, key_of
        self.record_of = lru_cache(_REMEMBERED_RECORDS)(record_of)
        self.counters = Counters()
        self.steady = self.counters.steady
        self.template = Template(self.steady)
        self._has_a_document = self._has_bare_home = False

        # These are for the folder or the crawl to fill in. The first four go by identity.
        self.vouched: Container[str] = ()  # what a sitemap of the site lists
        self.omitted: Container[str] = ()  # what its own, complete sitemap leaves out
        self.unlinked: Container[str] = ()  # what no link from the home page leads to
        self.outdated: Container[str] = ()  # those of them whose own links lead nowhere
        self.has_neglected_sitemap = False  # it leaves out pages that ask to be found
        self.has_navigation = False  # its links lead far enough for their lack to be a sign
        self.in_traps: Container[str] = ()  # the URLs of an endless run that show nothing new

        self._added: set[int] = set()  # hashes of URLs
        self._by_name, self._by_text, self._by_id = _Plainest(), _Plainest(), _Plainest()
        self._first_names: dict[str, str] = {}  # by a URL that gives the very same file
        self._first_keys: dict[str, str] = {}
        self._contents: Counter[int] = Counter()
        self._wordings: Counter[int] = Counter()
        self._missing: dict[int, str] = {}  # an address that has no page, by what it is given
        self._values: Counter[int] = Counter()  # of a parameter, at one address
        self._series: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._numbers_in: defaultdict[str, set[str]] = defaultdict(set)  # a few, by folder
        self._title_parts: Counter[str] = Counter()  # of the pages that the template has sampled
        # The first few URLs of each shape, route, pair and name of a parameter.
        self._samples: defaultdict[str, list[str]] = defaultdict(list)
        self._fingerprints = lru_cache(_REMEMBERED_LISTS)(self._fingerprints_of)
        self._common_words = lru_cache(_REMEMBERED_RECORDS)(self._common_words_of)

    # Filling it.

    def meet(self, url: str) -> None:
        """Take note of an address, whether or not it is ever requested."""
        if "?" in url:
            address = Address.of(url)
            for name in map(name_of, filter(is_numeric, address.pairs)):
                self._values[hash((address.without({name}), name))] += 1
        elif _MAY_END_IN_THREE_DIGITS.search(url):
            stem = stem_and_ending(url)[0]
            if _THREE_DIGITS.search(stem) and not (stem.endswith("/200") or has_status_name(url)):
                numbers = self._numbers_in[stem[:-3]]
                if len(numbers) < _FEWEST_OF_A_SHAPE:
                    numbers.add(stem[-3:])

    def add(self, record: PageRecord) -> None:
        self.record_of.cache_clear()
        shown, url = record.fingerprint, record.url
        if record.counters:
            self.counters.add(record.counters)
        if url == self.site.base_url:
            self._has_bare_home = record.markup != Markup.DOCUMENT
        self._has_a_document |= bool(shown) and record.markup == Markup.DOCUMENT
        if shown is None or hash(url) in self._added:
            return
        self._added.add(hash(url))
        self._add_name(record)
        self._by_text.add(self._text_of(record), url)
        if not shown.is_brief:
            if self.template.pages < SAMPLED_PAGES:
                self._title_parts.update(set(wording.title_parts(record.title)))
            self.template.add(record.title, shown, is_home=url in self.site.roots)
            self._contents[self.content_of(record)] += 1
            self._wordings[_wording_of(record)] += 1
            self._add_to_its_shape(record)

    def add_missing(self, record: PageRecord) -> None:
        """Take note of what the site answers for an address that cannot exist."""
        if record.fingerprint:
            known = self._missing.get(content := self.content_of(record), record.url)
            self._missing[content] = min(known, record.url, key=plainness)

    def _add_name(self, record: PageRecord) -> None:
        """Index a page by its usual name, and point identical aliases at the plainest URL.

        Servers give one file for /a/ and for /a/index.html.
        """
        name = usual_name(record.url)
        if others := self._by_name[name]:
            same = (r.url for r in map(self.record_of, others) if r and r.body == record.body)
            first, *seconds = sorted([record.url, *same], key=plainness)
            self._first_names |= dict.fromkeys(seconds, first)
            self._first_keys |= dict.fromkeys(map(self._key_of, seconds), self._key_of(first))
        self._by_name.add(name, record.url)

    def _add_to_its_shape(self, record: PageRecord) -> None:
        address, url = Address.of(record.url), record.url
        words = list(filterfalse(is_numeric, address.pairs))
        for group in {address.shape, address.route, *words, *map(name_of, words)}:
            if len(self._samples[group]) < _KNOWN_BY_NAME:
                self._samples[group].append(url)
        for name in map(name_of, filter(is_numeric, address.pairs)):
            self._series[address.without({name}).url, blocks.wording_of(record.title)].append(url)
        if _ends_in_an_id(address) and (title := self._name_of(record)):
            self._by_id.add((address.ids, record.lang, _first_word(title)), url)

    # Addresses.

    def identity(self, url: str) -> str:
        """Return the same key for all the URLs that give one file."""
        key = self._key_of(url)
        return self._first_keys.get(key, key)

    def first_name(self, url: str) -> str | None:
        """Return a plainer name of the very same file."""
        return self._first_names.get(url)

    def other_names(self, url: str) -> list[str]:
        """Return the pages at addresses that servers usually take for this one."""
        return [other for other in self._by_name[usual_name(url)] if other != url]

    def plainer(self, url: str) -> Iterator[str]:
        """Return the pages whose addresses have only some of this one's parameters."""
        urls = (plain.url for plain in Address.of(url).with_fewer_pairs())
        return (plain for plain in urls if hash(plain) in self._added)

    def preference(self, url: str) -> tuple[object, ...]:
        """Of several addresses for one page, the least is the one to list."""
        return self.identity(url) in self.unlinked, plainness(url)

    def chooses_among_many(self, address: Address, name: str) -> bool:
        """Tell whether many of the site's addresses differ from this one only in that number."""
        return self._values[hash((address.without({name}), name))] >= _MANY_VALUES

    def is_in_a_numbered_run(self, url: str) -> bool:
        return len(self._numbers_in.get(stem_and_ending(url)[0][:-3], ())) >= _FEWEST_OF_A_SHAPE

    # What pages have in common.

    @property
    def has_documents(self) -> bool:
        """Tell whether its pages are whole documents, going by the home page if there is one."""
        return self._has_a_document and not self._has_bare_home

    def content_of(self, record: PageRecord) -> int:
        """Return the same hash for pages whose main parts show the same."""
        shown = record.fingerprint or Fingerprint()
        return hash((record.title, *map(self.steady, shown.text), *map(self.steady, shown.items)))

    def count_alike(self, record: PageRecord) -> int:
        """Count the pages that show the same as this one, itself included."""
        return self._contents[self.content_of(record)]

    def count_in_same_words(self, record: PageRecord) -> int:
        """Count the pages that show the same as this one, if numbers are left aside."""
        return self._wordings[_wording_of(record)]

    def is_most_of_the_site(self, record: PageRecord) -> bool:
        return self.count_alike(record) * 2 > len(self._added)

    def missing_page_like(self, record: PageRecord) -> str | None:
        """Return an address that cannot exist, and that is answered with the same as this one."""
        return self._missing.get(self.content_of(record)) if self._missing else None

    def alike(self, record: PageRecord) -> list[str]:
        """Return the pages to prefer that have its text, or another usual name of its address."""
        urls = {*self._by_text[self._text_of(record)], *self.other_names(record.url)} - {record.url}
        better = (url for url in urls if self.preference(url) < self.preference(record.url))
        return sorted(better, key=self.preference)

    def with_same_id(self, record: PageRecord) -> Iterator[PageRecord]:
        """Yield the pages of other shapes that have its numbers, and whose names its title has."""
        address = Address.of(record.url)
        words = dict.fromkeys(map(_first_word, wording.title_parts(record.title)))
        indexed = (url for word in words for url in self._by_id[address.ids, record.lang, word])
        urls = chain(self._items_above(address), indexed)
        others = (self.record_of(url) for url in urls if Address.of(url).shape != address.shape)
        return (r for r in others if r and (name := self._name_of(r)) and name in record.title)

    def samples_with(self, name: str) -> Iterator[PageRecord]:
        """Return the first pages whose addresses give that parameter a word."""
        return filter(None, map(self.record_of, self._samples.get(name, ())))

    def further_pages(self, record: PageRecord) -> list[tuple[Address, Fingerprint]]:
        """Return its list's later pages: they add one number to its address, and have its title."""
        urls = self._series.get((record.url, blocks.wording_of(record.title)), ())
        return self._fingerprints(tuple(urls[:_LONGEST_LIST])) if urls else []

    def usual_words(self, group: str) -> set[str]:
        """Return the words on most pages of one shape, route or pair: those of its template."""
        return self._common_words(tuple(self._samples.get(group, ())))

    def is_one_of_many_forms(self, url: str, form: str) -> bool:
        """Tell whether most pages of its shape have this form and little else."""
        samples = tuple(self._samples.get(Address.of(url).shape, ()))
        count = sum(
            form in shown.text and blocks.size_of(self.template.own(shown.text)) < _BESIDE_A_FORM
            for _, shown in self._fingerprints(samples)
        )
        return count >= max(_FEWEST_OF_A_SHAPE, len(samples) / 2)

    def _name_of(self, record: PageRecord) -> str | None:
        """Return the first part of its title that is not the site's own name."""
        most = max(_FEWEST_OF_A_SHAPE, self.template.pages / 2)
        parts = filter(blocks.WORD.search, wording.title_parts(record.title))
        return next((part for part in parts if self._title_parts[part] < most), None)

    def _items_above(self, address: Address) -> Iterator[str]:
        """Yield the pages above it with the same IDs, as /item/7/ is above /item/7/reviews/."""
        folder = address.base.removesuffix("/")
        while (folder := folder.rpartition("/")[0]).count("/") > 2:
            if Address.of(folder).ids == address.ids != frozenset():
                yield from (url for url in (f"{folder}/", folder) if hash(url) in self._added)

    def _text_of(self, record: PageRecord) -> tuple[object, ...]:
        """A list has little text, so there the words of the whole page count too."""
        shown = record.fingerprint or Fingerprint()
        if shown.is_brief:
            return record.title, *shown.text
        frame = shown.frame if blocks.size_of(shown.text[:SUBSTANCE]) < SUBSTANCE else 0
        return record.title, frame, *map(self.steady, shown.text)

    def _fingerprints_of(self, urls: tuple[str, ...]) -> list[tuple[Address, Fingerprint]]:
        records = filter(None, map(self.record_of, urls))
        return [(Address.of(r.url), r.fingerprint) for r in records if r.fingerprint]

    def _common_words_of(self, urls: tuple[str, ...]) -> set[str]:
        records = filter(None, map(self.record_of, urls))
        pages = ([r.title, *shown.text, *shown.items] for r in records if (shown := r.fingerprint))
        counts = Counter(word for page in pages for word in blocks.words_in(page))
        often = max(_FEWEST_OF_A_SHAPE, len(urls) / 2)
        return {word for word, count in counts.items() if count >= often}


def has_status_name(url: str) -> bool:
    return _STATUS_NAME.search(stem_and_ending(url)[0]) is not None


def _ends_in_an_id(address: Address) -> bool:
    """The number of a version's folder, or of a year's archive, is in many pages' addresses."""
    folder = Address.of(address.base.removesuffix("/").rpartition("/")[0] + "/")
    own = address.ids if address.path == "/" else address.ids - folder.ids
    return not all(map(_YEAR.fullmatch, own))


def _wording_of(record: PageRecord) -> int:
    return hash((blocks.wording_of(record.title), record.fingerprint and record.fingerprint.frame))


def _first_word(text: str) -> str:
    return text.strip().partition(" ")[0]
