"""`build --only-section` builds one section's pages, and leaves the others' files alone.

A section that shares a page or a link with it has to be built again too. Its live pages are
carried through the same stages as the new rows, so that there is no second way to merge.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.cells import rows_where, text_series
from sitemapsmith.bulk.columns import clean_urls, comparison_keys, key_of
from sitemapsmith.bulk.keys import digests
from sitemapsmith.clean import urls
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.values import clean_section
from sitemapsmith.model.batch import Batch, Coverage
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import LayoutOptions
from sitemapsmith.model.page import Links, Page
from sitemapsmith.model.results import SitemapFile
from sitemapsmith.model.sections import DEFAULT_SECTION, Taken
from sitemapsmith.model.stamp import section_in
from sitemapsmith.publish.live import LiveSitemap
from sitemapsmith.publish.sections import Sections, Ties, joined, language_suffix, ties_of
from sitemapsmith.sources.section_rows import SectionRows, in_section
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.stored import StoredSitemap

Turn = Callable[[Site], AbstractContextManager[LiveSitemap]]


class OneSection:
    def __init__(self, given: str, layout: LayoutOptions) -> None:
        if not (key := clean_section(given)[0]):
            raise UsageError(
                Message("--only-section needs a name with a letter or a digit, such as docs.")
            )
        self.name, self.key, self.rows, self._layout = given, key, SectionRows(key), layout
        self.untouched: list[SitemapFile] = []
        self.taken = Taken()  # known once the batches are drawn
        self._ties: list[Ties] = []
        self._declaring: list[pl.Series] = []  # the pages that have alternates, as in `Ties`
        self._groups = [pl.Series(dtype=pl.String)]

    def may_have(self, page: Page, keys: Mapping[str, str]) -> bool:
        """Say whether a live page could be this section's. `keys` is by the words in file names."""
        return page.section is None or keys.get(page.section, page.section) == self.key

    def batches(self, own: Iterable[Batch], site: Site, turn: Turn) -> Iterator[Batch]:
        """The store's `turn` is taken only once the sources have been read."""
        for batch in own:
            yield self._noted(batch, site) if batch.rows and not batch.skipped else batch
        if self._ties:
            with turn(site) as live:
                yield from self._tied_batches(live, site)
        elif known := ", ".join(sorted(self.rows.others)[:10]):
            yield Batch(
                "",
                hints=[
                    Message(
                        "No row is of the section {name}, but of: {known}.",
                        name=self.name,
                        known=known,
                    )
                ],
            )

    def _noted(self, batch: Batch, site: Site) -> Batch:
        self._ties.append(ties := _ties_of(batch, site))
        if "alternates" in batch.columns:
            self._declaring.append(ties.pages.filter(list(map(bool, batch.link_sets))))
        if "group" in batch.columns:
            self._groups.append(_groups(batch))
        # A sitemap of ours has its files' names as sections, which keeps the languages apart.
        is_named = any(document.section for document in batch.documents)
        return batch if is_named else in_section(batch, self.key)

    def _tied_batches(self, live: LiveSitemap, site: Site) -> Iterator[Batch]:
        new = joined(self._ties)
        sections = Sections(live, site, self.key, new.pages, self._layout.split_by_language)
        self.taken.words |= sections.words_of_others()
        theirs = joined(ties for key, ties in sections.ties.items() if key != self.key).pages
        claims = list(self._claims_of_others(theirs, site))
        tied = sections.tied_to(joined([new, *(_ties_of(batch, site) for batch in claims)]))
        self.untouched = sections.untouched(tied)
        live.left_alone = {file.name for file in self.untouched}
        self.taken.names |= {str(section_in(name)) for name in live.left_alone}
        for name in live.own_entry_points:
            self._layout.kept |= live.ours[name].stamp.kept
        yield from claims
        if not tied:
            return
        before = sections.ties.get(self.key, joined([])).pages
        gone = before.filter(~before.is_in(new.all.implode()))
        grouped = joined(_ties_of(batch, site) for batch in self.rows.grouped).pages
        targets = pl.concat([gone, *self._declaring])
        outdated = _Outdated(new.pages, targets, pl.concat([new.linked, grouped]), before)
        for section in tied:
            shared, word = 0, self.taken.words[section]
            for name in sections.files[section]:
                for batch in _carried_batches(live, name, word, site, outdated):
                    shared += len(_among(text_series(batch.locs), new.pages))
                    yield batch
            if shared:
                yield Batch("", hints=[self._about_sharing(word, shared)])

    def _claims_of_others(self, live: pl.Series, site: Site) -> Iterator[Batch]:
        """A published file does not have the groups that pair its pages with the new ones."""
        groups = pl.concat(self._groups).implode()
        for batch in self.rows.grouped:
            batch = rows_where(batch, _groups(batch).is_in(groups).fill_null(False))
            if batch.rows:
                yield rows_where(batch, _ties_of(batch, site).pages.is_in(live.implode()))

    def _about_sharing(self, section: str, count: int) -> Message:
        return Message(
            "The section {section} lists {pages:page} of this one too, and each is listed once. "
            "If they are moving here, build {name} again once {section} has dropped them.",
            section=section,
            pages=count,
            name=self.name,
        )


def _groups(batch: Batch) -> pl.Series:
    return text_series(batch.values("group")).str.strip_chars()


def _ties_of(batch: Batch, site: Site) -> Ties:
    def keys(texts: Sequence[object]) -> pl.Series:
        cleaned = clean_urls(text_series(texts).fill_null(""), site.cleaner)
        return cleaned.select(key_of()).to_series()

    link_sets = {id(links): links for links in batch.link_sets if links}.values()
    return ties_of(keys(batch.locs), keys([href for links in link_sets for _, href in links]), site)


class _Outdated(NamedTuple):
    """The pages about which the new source overrules the other sections' live files.

    Each is a series of digests, as in `Ties`.
    """

    listed: pl.Series  # the pages that it has rows for
    targets: pl.Series  # those that have gone, or that declare their own translations
    pages: pl.Series  # the pages of others whose translations it gives,
    their_targets: pl.Series  # and all that it had, so that those lose every link to it


def _carried_batches(
    live: LiveSitemap, name: str, word: str, site: Site, outdated: _Outdated
) -> Iterator[Batch]:
    """Yield a live file's pages as rows. `word` stands for its section in the file's name."""
    from sitemapsmith.sources.sitemap import refusing_unread, sitemap_batches
    from sitemapsmith.xml.walk import Walk

    file, prefix = live.ours[name], "" if word == DEFAULT_SECTION else f"{word}-"
    language = None if file.section in (None, word) else language_suffix(file, prefix)
    events = refusing_unread(Walk(StoredSitemap(live.store.read, name)))
    for batch in sitemap_batches(events, name, Coverage.WHOLE):
        if batch.rows:
            _refuse_respelling(text_series(batch.locs), word, site)
            batch = _without_pages_named_as_translations(batch, outdated.listed)
            columns = dict(batch.columns)
            columns |= {"lang": [language] * batch.rows} if language else {}
            if "alternates" in columns:
                columns["alternates"] = _current_links(batch, outdated)
            rows = Batch(name, columns, documents=batch.documents, has_every_page=True)
            rows = replace(rows, is_carried=True, is_counted=False)
            yield in_section(rows, file.stamp.section_key)


def _refuse_respelling(locs: pl.Series, section: str, site: Site) -> None:
    cleaned = clean_urls(locs, site.cleaner)
    is_lost = cleaned["flags"] & (urls.UNUSABLE | urls.ELSEWHERE) > 0
    if len(altered := locs.filter(is_lost | (cleaned["url"] != locs))):
        raise UsageError(
            Message(
                "The section {section} shares pages or links with this one, and this build's "
                "options would change its URL {url}. Give both sections the same --base-url, "
                "--trailing-slash, --keep-param and --drop-param.",
                section=section,
                url=altered[0],
            )
        )


def _without_pages_named_as_translations(batch: Batch, listed: pl.Series) -> Batch:
    """A page may be in a section only because a translation there names it. A row outranks that."""
    locs = text_series(batch.locs)
    shared = _among(locs, listed)
    sets = {loc: links for loc, links in zip(locs, batch.link_sets, strict=True) if loc in shared}
    hrefs = {loc: {href for _, href in links or ()} for loc, links in sets.items()}
    own = _among(pl.Series(list(set().union(*hrefs.values())), dtype=pl.String), listed)
    return rows_where(batch, ~locs.is_in([loc for loc in hrefs if hrefs[loc] - own]))


def _among(texts: pl.Series, pages: pl.Series) -> set[str]:
    return set(texts.filter(digests(comparison_keys(texts)).is_in(pages.implode())))


def _current_links(batch: Batch, outdated: _Outdated) -> list[Links | None]:
    named = {href for links in batch.link_sets for _, href in links or ()}
    hrefs = pl.Series(list(named), dtype=pl.String)
    targets, their_targets = _among(hrefs, outdated.targets), _among(hrefs, outdated.their_targets)
    pages = _among(text_series(batch.locs), outdated.pages)
    return [
        _without(links, their_targets if loc in pages else targets)
        for loc, links in zip(batch.locs, batch.link_sets, strict=True)
    ]


def _without(links: Links | None, hrefs: set[str]) -> Links | None:
    if not links or not any(href in hrefs for _, href in links):
        return links
    left = tuple(link for link in links if link[1] not in hrefs)
    return left if len({href for _, href in left}) > 1 else None
