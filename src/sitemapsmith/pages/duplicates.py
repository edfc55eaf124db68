"""Comparing two pages, to tell whether one is the other again.

Taking two pages for one is the worse mistake, so any real difference ends a comparison. Pages with
other titles or in other languages are never one. Past that, their addresses decide how much proof
is needed:

- One address is the other with more parameters, as /list?sort=new and /list are. That suggests one
  page, so the longer one is a COPY if it shows the same, and a VIEW if it shows nothing new. See
  `_PagePair.by_parameters`, and then `is_view_by_precedent`.
- The addresses are unrelated. Then the text has to be the same, and there has to be enough of it to
  rule out an empty frame. See `_PagePair.by_paths`.

`retells` covers one more case: a shorter version under another path, such as one for print.

Pages are compared by their fingerprints, without their counters. A fingerprint's `text` is the
main part's prose and pictures, its `items` are the labels of the links in that part, and its
`frame` is a hash of the whole page, menus included. `classify` decides what a relation leads to.
"""

from collections.abc import Iterable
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

# Pages at unrelated addresses.
_FEWEST_BYTES = 40  # pages with less text are not even called alike
_MOST_COPIES = 4  # more addresses with one text are a frame that scripts fill, or a wall
_MOST_LISTED_COPIES = 2  # the same, among live pages that a sitemap lists

# Views of a page.
_WORDS_A_TITLE_MAY_LACK = 2  # a skin for phones may shorten a title
_LONGEST_LABELS = 120  # a view may add so many bytes to its page, as in "No products match"
_MOST_NEW_WORDS = 0.2  # another layout may have this share of words that its page lacks
_FEWEST_SHARED_WORDS = 2  # with fewer words in common, nothing shows that the pages are related
_LINKS_OF_A_LIST = 4  # so many new links with IDs are a list of other things
_FEWEST_PRECEDENTS = 3  # a parameter is known to make views once it does on so many other pages


class Relation(Enum):
    COPY = auto()  # it has the same text, pictures and links
    VIEW = auto()  # it is the other page sorted, filtered, skinned or set for print
    ALIKE = auto()  # it looks the same, but may be a page of its own


def relation_of(page: PageRecord, plain: PageRecord, model: SiteModel) -> Relation | None:
    """Tell what `page` is to `plain`, which has the address that is to be preferred."""
    if not (page.fingerprint and plain.fingerprint) or not _titles_agree(page.title, plain.title):
        return None
    if in_other_language(page, plain, model.site):
        return None
    pages = _PagePair(page, plain, model)
    if not pages.adds_parameters:
        return pages.by_paths()
    if relation := pages.by_parameters():
        return relation
    return Relation.VIEW if pages.is_view_by_precedent() else None


def retells(page: PageRecord, other: PageRecord, model: SiteModel) -> bool:
    """Tell whether it only shows a part of a page with the same ID, as a print version does."""
    if not _is_fuller(other, page) or in_other_language(page, other, model.site):
        return False
    pages = _PagePair(page, other, model)
    has_other_path = pages.address.base != pages.plain_address.base
    return has_other_path and pages.adds_nothing(spare_words=1)


def in_other_language(page: PageRecord, other: PageRecord, site: Site) -> bool:
    """Tell whether two pages differ in the language that they declare or their URLs name.

    Such pages are never one, even if their text is.
    """

    def declared(record: PageRecord) -> tuple[str, object, set[str]]:
        """Return its language by its own tag, by --locale and by its hreflang links."""
        name, locale = usual_name(record.url), site.locale_of(record.url)
        own_codes = {code for code, url in record.alternates if usual_name(url) == name}
        return (record.lang or "").lower().replace("_", "-"), locale and locale.codes, own_codes

    own = declared(page)
    if own != declared(other):
        return True
    first, second = Address.of(page.url).languages, Address.of(other.url).languages
    if first == second:
        return False
    if first and second:
        return True
    # An address that names no language is in the one that its page declares.
    return {code.partition("-")[0] for code in first | second} != {own[0].partition("-")[0]}


def _is_fuller(page: PageRecord, other: PageRecord) -> bool:
    """Tell whether it shows more, at an address that is no longer. Either alone may mislead."""

    def size(record: PageRecord) -> int:
        shown = record.fingerprint or Fingerprint()
        return len(shown.text) + len(shown.items)

    def words_in_address(record: PageRecord) -> int:
        address = Address.of(record.url)
        return address.path.count("/") + sum(not is_numeric(pair) for pair in address.pairs)

    return size(page) > size(other) and words_in_address(page) <= words_in_address(other)


def _titles_agree(title: str, plain: str) -> bool:
    """Tell whether the titles have the same words, or the first lacks just a few."""
    words, plain_words = blocks.WORD.findall(title), blocks.WORD.findall(plain)
    if words == plain_words:
        return True
    missing = len(plain_words) - len(words)
    return 0 < missing <= min(_WORDS_A_TITLE_MAY_LACK, len(words)) and {*words} < {*plain_words}


class _PagePair:
    """Compares a page with a plainer one. Each `plain` attribute is of that other page."""

    def __init__(self, page: PageRecord, plain: PageRecord, model: SiteModel) -> None:
        assert page.fingerprint and plain.fingerprint
        self._model = model
        self._page, self._plain = page, plain
        self.address, self.plain_address = Address.of(page.url), Address.of(plain.url)
        self._shown, self._plain_shown = page.fingerprint, plain.fingerprint
        self._text = self._steady([page.title, *self._shown.text])
        self._plain_text = self._steady([plain.title, *self._plain_shown.text])
        self._items = self._steady(self._shown.items)
        self._plain_items = self._steady(self._plain_shown.items)
        self._has_same_frame = self._shown.frame == self._plain_shown.frame
        self.adds_parameters = self.address.extends(self.plain_address)
        self._added_pairs = self.address.beyond(self.plain_address) if self.adds_parameters else ()
        # A skin is a parameter that gives the page other style sheets.
        self._is_skin = self.adds_parameters and self._shown.styles != self._plain_shown.styles

    def _steady(self, shown: Iterable[str]) -> list[str]:
        return list(map(self._model.steady, shown))

    # Unrelated addresses.

    def by_paths(self) -> Relation | None:
        """Compare pages of which neither has just the other's address with more parameters."""
        page, plain, shown = self._page, self._plain, self._shown
        if self._text != self._plain_text or {*page.alternates} != {*plain.alternates}:
            return None
        if self._has_same_frame and usual_name(page.url) == usual_name(plain.url):
            return Relation.COPY
        has_other_items = self._items != self._plain_items and not self._has_same_frame
        if has_other_items or self._has_other_links():
            return Relation.VIEW if self._is_a_way_into_it() else None
        if self._has_same_frame and (self._is_titled_by_path() or self._repeats_at_each_depth()):
            return Relation.COPY
        size = blocks.size_of([*shown.text, *self._model.template.own(shown.items)])
        if size >= SUBSTANCE and self._has_same_frame and self._can_be_a_copy():
            return Relation.COPY
        return Relation.ALIKE if size >= _FEWEST_BYTES else None

    def _has_other_links(self) -> bool:
        """Links that are written alike count as the same, even if they are relative."""
        if self._shown.markup == self._plain_shown.markup:
            return False
        return {*self._targets(self._shown)} != {*self._targets(self._plain_shown)}

    def _is_a_way_into_it(self) -> bool:
        """A link to one reply of a thread gives that thread again, from the same script."""
        own = self._model.template.own(self._shown.text)
        if self.address.base != self.plain_address.base or blocks.size_of(own) < SUBSTANCE:
            return False
        return bool(self._shown.neighbours) and self.adds_nothing()

    def _is_titled_by_path(self) -> bool:
        """A parameter may hold the other page's name, as in /index.php?title=Mug for /wiki/Mug."""
        name = self.plain_address.base.rpartition("/")[2]
        return bool(name) and name in map(value_of, self.address.pairs)

    def _repeats_at_each_depth(self) -> bool:
        """A relative link that resolves anew at each depth leads to one page again and again."""
        plain_links = {*self._plain_shown.links, *self._plain_shown.neighbours}
        has_relative_links = not plain_links.issuperset(self._shown.links)
        has_same_bytes = self._page.body == self._plain.body
        return has_relative_links and has_same_bytes and self._has_related_path()

    def _has_related_path(self) -> bool:
        """Tell whether it lies below the plain page, or has the same last name."""
        stem, plain = stem_and_ending(self._page.url)[0], stem_and_ending(self._plain.url)[0]
        return stem.startswith(f"{plain}/") or stem.rpartition("/")[2] == plain.rpartition("/")[2]

    def _can_be_a_copy(self) -> bool:
        """Rule out the other reasons why pages at unrelated addresses may have one text."""
        page, plain, model = self._page, self._plain, self._model
        has_values = self.address.ids or self.address.pairs
        if has_values and self.address.shape == self.plain_address.shape:
            return False  # two IDs are two records
        # An application sends the very same bytes for all its routes.
        is_other_route = usual_name(self.address.base) != usual_name(self.plain_address.base)
        is_application = self._shown.has_script and page.body == plain.body and is_other_route
        if is_application and model.identity(page.url) not in model.unlinked:
            return False
        # A wall gives one text for several listed pages.
        are_listed = all(model.identity(record.url) in model.vouched for record in (page, plain))
        if page.status and are_listed and model.count_alike(page) > _MOST_LISTED_COPIES:
            return False
        return model.count_alike(page) <= _MOST_COPIES or self._has_related_path()

    # An address with more parameters.

    def by_parameters(self) -> Relation | None:
        """Compare a page whose address only adds parameters to the plain one's."""
        # A page that shows nothing but its title cannot be known by what it shows.
        if not (self._shown.text or self._items) or self._may_be_a_frame():
            return None
        if self._is_skin:
            return Relation.VIEW if self.adds_nothing() else None
        links, plain_links = self._targets(self._shown), self._targets(self._plain_shown)
        has_same_items = self._items == self._plain_items
        if links == plain_links or (has_same_items and {*links} == {*plain_links}):
            return self._with_same_links(has_links=bool(links))
        if not self._new_links and self._adds_only_labels():
            return Relation.VIEW  # it is sorted or filtered
        is_other_layout = self._adds_a_word and self.adds_nothing()
        return Relation.VIEW if is_other_layout else None

    def _with_same_links(self, has_links: bool) -> Relation | None:
        if not self._has_same_text():
            return Relation.VIEW if {*self._text} <= {*self._plain_text} else None
        if self._items == self._plain_items:
            return Relation.COPY
        # A page's link to itself is not among its items.
        if self._has_same_frame and {*self._items} < {*self._plain_items}:
            return Relation.COPY
        return Relation.VIEW if has_links else None

    def is_view_by_precedent(self) -> bool:
        """Tell whether only its list is its own, and its parameters make views of other pages."""
        names = names_in(self._added_pairs)
        return all(map(self._makes_views_elsewhere, names)) and self._adds_only_labels()

    def _makes_views_elsewhere(self, name: str) -> bool:
        model, base = self._model, self.address.base
        samples = [r for r in model.samples_with(name) if Address.of(r.url).base != base]
        views = sum(_is_a_view_by(name, record, model) for record in samples)
        return views >= max(_FEWEST_PRECEDENTS, len(samples) / 2)

    @property
    def _adds_a_word(self) -> bool:
        """A word, as in sort=new, asks for a view. A number may choose a post or a later page."""
        return not all(map(is_numeric, self._added_pairs))

    def _may_be_a_frame(self) -> bool:
        """Scripts may fill one frame with a product or a post, by its ID."""
        shown, model = self._shown, self._model
        if not shown.has_script or shown.neighbours or model.template.own(shown.items):
            return False
        pairs = self._added_pairs if model.template.own(shown.text) else self.address.pairs
        numbers = names_in(filter(is_numeric, pairs))
        return any(model.chooses_among_many(self.address, name) for name in numbers)

    # What the page's text adds to the plain one's.

    def _has_same_text(self) -> bool:
        """A title that ends in "page 1" may stand for one that ends in "page"."""
        defaults = {value_of(pair) or "1" for pair in self._added_pairs if is_default(pair)}
        return len(self._text) == len(self._plain_text) and all(
            own == plain or [word for word in own.split() if word not in defaults] == plain.split()
            for own, plain in zip(self._text, self._plain_text, strict=True)
        )

    def adds_nothing(self, spare_words: int = 0) -> bool:
        """Tell whether the plain page has all that this one shows, apart from template words."""
        shown = self._shown
        further = (b for _, page in self._further_pages for b in (*page.text, *page.items))
        plain_blocks = {*self._plain_text, *self._plain_items, *self._steady(further)}
        plain_words = blocks.words_in(plain_blocks)
        usual_words = self._usual_words()
        own = self._steady(self._model.template.own([self._page.title, *shown.text, *shown.items]))
        words = blocks.words_in(own) - usual_words - self.address.ids

        # Another price or another heading makes another page, however alike the rest is.
        prices = blocks.words_in(filter(blocks.is_price, [*self._text, *self._items]))
        heading = blocks.words_in([shown.heading])
        if not (prices <= plain_words and heading <= plain_words | usual_words):
            return False
        # A long text that starts alike and ends otherwise is another text.
        new_starts = set(map(blocks.start_of, set(own) - plain_blocks))
        if not new_starts.isdisjoint(map(blocks.start_of, plain_blocks)):
            return False
        if len(words - plain_words) > max(_MOST_NEW_WORDS * len(words), spare_words):
            return False
        if self._leads_elsewhere():
            return False
        if self._is_skin:
            return True
        # Another path's template has other sizes of picture, unless that path has a further ID.
        may_add_pictures = not self.adds_parameters and self.address.ids <= self.plain_address.ids
        if not may_add_pictures and any(map(blocks.is_picture, set(own) - plain_blocks)):
            return False
        return sum(map(str.isalpha, words & plain_words)) >= _FEWEST_SHARED_WORDS

    def _usual_words(self) -> set[str]:
        """Return the words of the template that pages of this shape, route or skin share."""
        groups = [self.address.shape, self.address.route]
        if self._is_skin:
            groups += self._added_pairs
        return set[str]().union(*map(self._model.usual_words, groups))

    def _adds_only_labels(self) -> bool:
        """Tell whether its further text only says which part of a list is shown."""
        further = (block for _, shown in self._further_pages for block in shown.text)
        added = {*self._text} - {*self._plain_text, *self._steady(further)}
        known = set(map(blocks.wording_of, self._plain_text))
        new = [b for b in added if blocks.wording_of(b) not in known or blocks.is_price(b)]
        if not new:
            return True
        # With a number in the address, a few new words may be a whole post.
        if any(is_numeric(pair) and not is_default(pair) for pair in self._added_pairs):
            return False
        if any(blocks.is_picture(block) or blocks.is_price(block) for block in new):
            return False
        headings = {blocks.wording_of(s.heading) for s in (self._shown, self._plain_shown)} - {""}
        return len(headings) <= 1 and blocks.size_of(new) < _LONGEST_LABELS

    @cached_property
    def _further_pages(self) -> list[tuple[Address, Fingerprint]]:
        """A sorted view may show items from any page of the plain one's list, so all count."""
        return self._model.further_pages(self._plain) if self._adds_a_word else []

    # What the page's links add to the plain one's.

    def _leads_elsewhere(self) -> bool:
        """Tell whether it has a download of its own, or a list of other things."""
        links = [link for link in self._new_links if link.ids.isdisjoint(self.plain_address.ids)]
        if self.adds_parameters and sum(bool(link.ids) for link in links) >= _LINKS_OF_A_LIST:
            return True
        return any(names_a_file(link.url) for link in links)

    @cached_property
    def _new_links(self) -> set[Address]:
        """These are on no page of the plain one's list, and do not lead to its neighbours."""
        plain, further = self.plain_address, self._further_pages
        paging = names_in(pair for address, _ in further for pair in address.beyond(plain))
        links = set(self._targets(self._shown, without=paging))
        for shown in (self._plain_shown, *(shown for _, shown in further)):
            links.difference_update(self._targets(shown, without=paging))
        return {link for link in links if not plain.is_neighbour(link.url)}

    def _targets(self, shown: Fingerprint, without: frozenset[str] = frozenset()) -> list[Address]:
        """Return where a page's links lead, in a form that is the same on both pages.

        Links back to either of the two pages are left out.
        """
        names, plain = self._link_names - without, self.plain_address
        targets = (_target(link, names) for link in (*shown.links, *shown.neighbours))
        own = (t._replace(base=plain.base) if t.base == self.address.base else t for t in targets)
        pairs = {*self.address.pairs, *plain.pairs}
        return [t for t in own if t.base != plain.base or not pairs.issuperset(t.pairs)]

    @cached_property
    def _link_names(self) -> frozenset[str]:
        """These parameters choose where a link leads. Those that a page hands on do not."""
        links = (*self._plain_shown.links, *self._plain_shown.neighbours)
        used = names_in(pair for link in links if "?" in link for pair in Address.of(link).pairs)
        own = (pair for link in self._shown.links for pair in Address.of(link).pairs)
        ids = names_in(pair for pair in own if is_numeric(pair) and not is_default(pair))
        return (used | ids) - names_in(self._added_pairs)


def _is_a_view_by(name: str, page: PageRecord, model: SiteModel) -> bool:
    """Tell whether the page is a view of some page whose address lacks that parameter."""
    urls = (url for url in model.plainer(page.url) if name not in Address.of(url).names)
    plainer = (plain for plain in map(model.record_of, urls) if plain and plain.fingerprint)
    return any(
        _PagePair(page, plain, model).by_parameters() == Relation.VIEW
        for plain in plainer
        if _titles_agree(page.title, plain.title)
    )


@lru_cache(maxsize=1 << 14)
def _target(link: str, names: frozenset[str]) -> Address:
    """Reduce a link to those of its parameters that are named and have a lasting value."""

    def counts(pair: str) -> bool:
        return name_of(pair) in names and not (is_for_one_visit(pair) or pair.endswith("="))

    address = Address.of(link)
    return Address(address.base, tuple(sorted(set(filter(counts, address.pairs)))))
