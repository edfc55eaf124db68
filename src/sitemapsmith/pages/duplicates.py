"""Whether a page is another one again. Taking two pages for one is the worse mistake."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property, lru_cache

from sitemapsmith.clean.documents import names_a_file
from sitemapsmith.clean.site import Site
from sitemapsmith.model.records import Fingerprint, PageRecord
from sitemapsmith.pages import blocks
from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.pages.shapes import (
    Address,
    is_default,
    is_for_one_visit,
    is_numeric,
    name_of,
    names_in,
    usual_name,
    value_of,
)
from sitemapsmith.pages.site_model import SUBSTANCE, SiteModel

_MOST_NAMES = 4  # more unrelated addresses with one text are a frame that scripts fill, or a wall
_LONGEST_LABEL = 120  # what a view may add to its page, as "No products match" is
_NEW_SHARE, _FEWEST_WORDS, _FEWEST_VIEWS = 0.2, 2, 3
_FEW_LINKS, _FEWEST_BYTES = 4, 40


class Relation(Enum):
    COPY = auto()  # it has the same text, pictures and links
    VIEW = auto()  # it is the other page sorted, filtered, skinned or set for print
    ALIKE = auto()  # it looks the same, but may be a page of its own


def relation_of(page: PageRecord, plain: PageRecord, model: SiteModel) -> Relation | None:
    """`plain` has the address that is to be preferred."""
    if not (page.fingerprint and plain.fingerprint) or not _titles_agree(page.title, plain.title):
        return None
    if in_other_language(page, plain, model.site):
        return None
    pair = _Pair(page, plain, model)
    if not pair.address.extends(pair.plain_address):
        return pair.by_paths()
    return pair.by_parameters() or (Relation.VIEW if pair.is_switched() else None)


def retells(page: PageRecord, other: PageRecord, model: SiteModel) -> bool:
    """Whether it only shows a part of a page that has the same ID, as a version for print does."""
    if not _is_fuller(other, page) or in_other_language(page, other, model.site):
        return False
    pair = _Pair(page, other, model)
    return pair.address.base != pair.plain_address.base and pair.adds_nothing(spare_words=1)


def _is_fuller(page: PageRecord, other: PageRecord) -> bool:
    """Whether it shows more, at an address that is no longer. Either alone may mislead."""

    def size(record: PageRecord) -> int:
        shown = record.fingerprint or Fingerprint()
        return len(shown.text) + len(shown.items)

    def words(record: PageRecord) -> int:
        address = Address.of(record.url)
        return address.path.count("/") + sum(not is_numeric(pair) for pair in address.pairs)

    return size(page) > size(other) and words(page) <= words(other)


def in_other_language(page: PageRecord, other: PageRecord, site: Site) -> bool:
    """Such pages are never one, even if their text is."""

    def marks(record: PageRecord) -> tuple[object, ...]:
        name, locale = usual_name(record.url), site.locale_of(record.url)
        own_codes = {code for code, url in record.alternates if usual_name(url) == name}
        return (record.lang or "").lower().replace("_", "-"), locale and locale.codes, own_codes

    if (own := marks(page)) != marks(other):
        return True
    first, second = (Address.of(record.url).languages for record in (page, other))
    # An address that names no language is in the one that its page declares.
    declared = str(own[0]).partition("-")[0]
    is_named_once = not (first and second) and {c.partition("-")[0] for c in first | second} == {
        declared
    }
    return first != second and not is_named_once


def _titles_agree(title: str, plain: str) -> bool:
    """A skin for phones may leave a word or two out of a title."""
    words, all_words = blocks.WORD.findall(title), blocks.WORD.findall(plain)
    missing = len(all_words) - len(words)
    return words == all_words or (0 < missing <= min(2, len(words)) and {*words} < {*all_words})


class _Pair:
    def __init__(self, page: PageRecord, plain: PageRecord, model: SiteModel) -> None:
        assert page.fingerprint and plain.fingerprint
        self.address, self.plain_address = Address.of(page.url), Address.of(plain.url)
        self._page, self._plain, self._model = page, plain, model
        self._shown, self._plain_shown = page.fingerprint, plain.fingerprint
        self._is_extension = self.address.extends(self.plain_address)
        self._is_skin = self._is_extension and self._shown.styles != self._plain_shown.styles
        self._dropped = self.address.beyond(self.plain_address) if self._is_extension else ()
        self._text, self._plain_text = self._text_of(page), self._text_of(plain)
        self._items, self._plain_items = (
            list(map(model.steady, shown.items)) for shown in (self._shown, self._plain_shown)
        )

    def by_paths(self) -> Relation | None:
        """For addresses of which neither has just the other's parameters and more."""
        page, plain, shown = self._page, self._plain, self._shown
        if self._text != self._plain_text or {*page.alternates} != {*plain.alternates}:
            return None
        is_same_frame = shown.frame == self._plain_shown.frame
        if self._items != self._plain_items and not is_same_frame:
            return Relation.VIEW if self._is_a_way_into_it() else None
        if is_same_frame and usual_name(page.url) == usual_name(plain.url):
            return Relation.COPY
        is_same_markup = shown.markup == self._plain_shown.markup
        if not is_same_markup and {*self._targets(shown)} != {*self._targets(self._plain_shown)}:
            return Relation.VIEW if self._is_a_way_into_it() else None
        if is_same_frame and (self._is_titled_by_path() or self._is_an_echo()):
            return Relation.COPY
        size = blocks.size_of([*shown.text, *self._model.template.own(shown.items)])
        if size >= SUBSTANCE and is_same_frame and self._can_be_a_copy():
            return Relation.COPY
        return Relation.ALIKE if size >= _FEWEST_BYTES else None

    def by_parameters(self) -> Relation | None:
        # A page that shows nothing cannot be known by it.
        if not (self._text[1:] or self._items) or self._may_be_a_frame():
            return None
        if self._is_skin:
            return Relation.VIEW if self.adds_nothing() else None
        links, plain_links = self._targets(self._shown), self._targets(self._plain_shown)
        has_same_items = self._items == self._plain_items
        if links == plain_links or (has_same_items and {*links} == {*plain_links}):
            if self._has_same_text():
                # A page's link to itself is not among its items.
                is_same_frame = self._shown.frame == self._plain_shown.frame
                is_same = has_same_items or (
                    is_same_frame and {*self._items} < {*self._plain_items}
                )
                return Relation.COPY if is_same else Relation.VIEW if links else None
            return Relation.VIEW if {*self._text} <= {*self._plain_text} else None
        if not self._new_links and self._adds_only_labels():
            return Relation.VIEW
        is_other_layout = not all(map(is_numeric, self._dropped)) and self.adds_nothing()
        return Relation.VIEW if is_other_layout else None

    def is_switched(self) -> bool:
        """Whether only its list is its own, and its parameters make views of other pages."""
        names = names_in(self._dropped)
        return all(map(self._makes_views_elsewhere, names)) and self._adds_only_labels()

    def _makes_views_elsewhere(self, name: str) -> bool:
        model, base = self._model, self.address.base
        samples = [r for r in model.samples_with(name) if Address.of(r.url).base != base]
        views = sum(_is_a_view_by(name, record, model) for record in samples)
        return views >= max(_FEWEST_VIEWS, len(samples) / 2)

    def adds_nothing(self, spare_words: int = 0) -> bool:
        """Whether the other page has all that this one shows, apart from its template's words."""
        shown, model = self._shown, self._model
        further = [b for _, page in self._further_pages for b in (*page.text, *page.items)]
        others = [*self._plain_text, *self._plain_items, *map(model.steady, further)]
        known = blocks.words_in(others)
        usual = model.usual_words(self.address.shape) | model.usual_words(self.address.route)
        if self._is_skin:
            usual = usual.union(*map(model.usual_words, self._dropped))
        own = list(
            map(model.steady, model.template.own([self._page.title, *shown.text, *shown.items]))
        )
        words = blocks.words_in(own) - usual - self.address.ids
        prices = blocks.words_in(filter(blocks.is_price, [*self._text, *self._items]))
        is_marked = not (prices <= known and blocks.words_in([shown.heading]) <= known | usual)
        # A long text that starts alike and ends otherwise is another text.
        is_marked |= not {*map(blocks.start_of, {*own} - {*others})}.isdisjoint(
            map(blocks.start_of, others)
        )
        has_news = len(words - known) > max(_NEW_SHARE * len(words), spare_words)
        if is_marked or has_news or self._leads_elsewhere():
            return False
        # Another template has other sizes of picture.
        may_add_pictures = self._is_skin or (
            not self._is_extension and self.address.ids <= self.plain_address.ids
        )
        if not may_add_pictures and not {*filter(blocks.is_picture, own)} <= {*others}:
            return False
        return self._is_skin or sum(map(str.isalpha, words & known)) >= _FEWEST_WORDS

    def _text_of(self, record: PageRecord) -> list[str]:
        assert record.fingerprint
        return list(map(self._model.steady, (record.title, *record.fingerprint.text)))

    def _has_same_text(self) -> bool:
        """A title that ends in "page 1" may stand for one that ends in "page"."""
        defaults = {value_of(pair) or "1" for pair in self._dropped if is_default(pair)}
        return len(self._text) == len(self._plain_text) and all(
            own == plain or [word for word in own.split() if word not in defaults] == plain.split()
            for own, plain in zip(self._text, self._plain_text, strict=True)
        )

    @cached_property
    def _further_pages(self) -> list[tuple[Address, Fingerprint]]:
        """The rest of the plain page's list, unless this page is a part of that itself."""
        is_a_view = not all(map(is_numeric, self._dropped))
        return self._model.further_pages(self._plain) if is_a_view else []

    @cached_property
    def _link_names(self) -> frozenset[str]:
        """The parameters that choose where a link leads. A page hands its own on to its links."""
        links = (*self._plain_shown.links, *self._plain_shown.neighbours)
        used = names_in(pair for link in links if "?" in link for pair in Address.of(link).pairs)
        own = (pair for link in self._shown.links for pair in Address.of(link).pairs)
        ids = names_in(pair for pair in own if is_numeric(pair) and not is_default(pair))
        return (used | ids) - names_in(self._dropped)

    def _targets(self, shown: Fingerprint, unless: frozenset[str] = frozenset()) -> list[Address]:
        names, plain = self._link_names - unless, self.plain_address
        targets = (_target(link, names) for link in (*shown.links, *shown.neighbours))
        own = (t._replace(base=plain.base) if t.base == self.address.base else t for t in targets)
        pairs = {*self.address.pairs, *plain.pairs}
        return [t for t in own if t.base != plain.base or not pairs.issuperset(t.pairs)]

    @cached_property
    def _new_links(self) -> set[Address]:
        """Those that no page of the plain one's list has, apart from links to its neighbours."""
        plain, further = self.plain_address, self._further_pages
        paging = names_in(pair for address, _ in further for pair in address.beyond(plain))
        links = set(self._targets(self._shown, paging))
        for shown in (self._plain_shown, *(shown for _, shown in further)):
            links.difference_update(self._targets(shown, paging))
        return {link for link in links if not plain.is_neighbour(link.url)}

    def _leads_elsewhere(self) -> bool:
        """Whether it has a download of its own, or a list of other things."""
        links = [link for link in self._new_links if link.ids.isdisjoint(self.plain_address.ids)]
        has_a_list = self._is_extension and sum(bool(link.ids) for link in links) >= _FEW_LINKS
        return has_a_list or any(names_a_file(link.url) for link in links)

    def _adds_only_labels(self) -> bool:
        """Whether its further text only says which part of a list is shown."""
        further = (block for _, shown in self._further_pages for block in shown.text)
        added = {*self._text} - {*self._plain_text, *map(self._model.steady, further)}
        known = set(map(blocks.wording_of, self._plain_text))
        new = [b for b in added if blocks.wording_of(b) not in known or blocks.is_price(b)]
        # With a number in the address, a few new words may be a whole post.
        is_chosen = any(is_numeric(pair) and not is_default(pair) for pair in self._dropped)
        return not new or (not is_chosen and self._are_labels(new))

    def _are_labels(self, new: Sequence[str]) -> bool:
        headings = {blocks.wording_of(s.heading) for s in (self._shown, self._plain_shown)} - {""}
        is_marked = any(blocks.is_picture(block) or blocks.is_price(block) for block in new)
        return len(headings) < 2 and not is_marked and blocks.size_of(new) < _LONGEST_LABEL

    def _may_be_a_frame(self) -> bool:
        """Scripts may fill one frame with a product or a post, by its ID."""
        shown, model = self._shown, self._model
        if not shown.has_script or shown.neighbours or model.template.own(shown.items):
            return False
        pairs = self._dropped if model.template.own(shown.text) else self.address.pairs
        numbers = names_in(filter(is_numeric, pairs))
        return any(model.chooses_among_many(self.address, name) for name in numbers)

    def _is_a_way_into_it(self) -> bool:
        """As a link to one reply of a thread is: one script gives the same text for both."""
        own = self._model.template.own(self._shown.text)
        is_related = (
            self.address.base == self.plain_address.base and blocks.size_of(own) >= SUBSTANCE
        )
        return is_related and bool(self._shown.neighbours) and self.adds_nothing()

    def _is_titled_by_path(self) -> bool:
        """As /wiki/Mug and /index.php?title=Mug are."""
        name = self.plain_address.base.rpartition("/")[2]
        return bool(name) and name in map(value_of, self.address.pairs)

    def _has_related_path(self) -> bool:
        stem, plain = (stem_and_ending(record.url)[0] for record in (self._page, self._plain))
        return stem.startswith(f"{plain}/") or stem.rpartition("/")[2] == plain.rpartition("/")[2]

    def _is_an_echo(self) -> bool:
        """A relative link that resolves anew at each depth leads to one page again and again."""
        plain_links = {*self._plain_shown.links, *self._plain_shown.neighbours}
        has_relative_links = not plain_links.issuperset(self._shown.links)
        return (
            has_relative_links and self._page.body == self._plain.body and self._has_related_path()
        )

    def _can_be_a_copy(self) -> bool:
        """For pages with one text, where their addresses do not say that they are one."""
        page, plain, model = self._page, self._plain, self._model
        if self.address.shape == self.plain_address.shape and (
            self.address.ids or self.address.pairs
        ):
            return False  # two IDs are two records
        # An application sends the very same bytes for all its routes.
        is_other_route = usual_name(self.address.base) != usual_name(self.plain_address.base)
        is_application = self._shown.has_script and page.body == plain.body and is_other_route
        is_unlinked = model.identity(page.url) in model.unlinked
        # A wall gives one text for several listed pages.
        are_listed = all(model.identity(record.url) in model.vouched for record in (page, plain))
        is_walled = page.status and are_listed and model.count_alike(page) > 2
        is_crowd = model.count_alike(page) > _MOST_NAMES and not self._has_related_path()
        return not (is_walled or is_crowd or (is_application and not is_unlinked))


def _is_a_view_by(name: str, page: PageRecord, model: SiteModel) -> bool:
    urls = (url for url in model.plainer(page.url) if name not in Address.of(url).names)
    plainer = (plain for plain in map(model.record_of, urls) if plain and plain.fingerprint)
    return any(
        _Pair(page, plain, model).by_parameters() == Relation.VIEW
        for plain in plainer
        if _titles_agree(page.title, plain.title)
    )


@lru_cache(maxsize=1 << 14)
def _target(link: str, names: frozenset[str]) -> Address:
    def counts(pair: str) -> bool:
        return name_of(pair) in names and not (is_for_one_visit(pair) or pair.endswith("="))

    address = Address.of(link)
    return Address(address.base, tuple(sorted(set(filter(counts, address.pairs)))))
