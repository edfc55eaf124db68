"""--only-section: a section's own pages, and the live pages of the sections that are tied to it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager

import polars as pl

from sitemapsmith.bulk.cells import rows_where, text_series
from sitemapsmith.bulk.columns import clean_urls, key_of
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.values import clean_section
from sitemapsmith.jobs.carried import Outdated, among, carried_batches
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import LayoutOptions
from sitemapsmith.model.page import Page
from sitemapsmith.model.results import SitemapFile
from sitemapsmith.model.sections import Taken
from sitemapsmith.model.stamp import section_in
from sitemapsmith.publish.live import LiveSitemap
from sitemapsmith.publish.sections import Sections, Ties, joined, ties_of
from sitemapsmith.sources.section_rows import SectionRows, in_section
from sitemapsmith.text.display import plural

Turn = Callable[[Site], AbstractContextManager[LiveSitemap]]


class OneSection:
    def __init__(self, given: str, layout: LayoutOptions) -> None:
        if not (key := clean_section(given)[0]):
            raise UsageError("--only-section needs a name with a letter or a digit, such as docs.")
        self.name, self.key, self.rows, self._layout = given, key, SectionRows(key), layout
        self.untouched: list[SitemapFile] = []
        self.taken = Taken()  # known once the batches are drawn
        self._ties: list[Ties] = []
        self._declaring: list[pl.Series] = []  # the pages that have alternates, as in `Ties`
        self._groups = [pl.Series(dtype=pl.String)]

    def may_have(self, page: Page, keys: Mapping[str, str]) -> bool:
        """Whether a live page could be this section's. `keys` goes by the words in files' names."""
        return page.section is None or keys.get(page.section, page.section) == self.key

    def batches(self, own: Iterable[Batch], site: Site, turn: Turn) -> Iterator[Batch]:
        """The store's `turn` is taken only once the sources have been read."""
        for batch in own:
            yield self._noted(batch, site) if batch.rows and not batch.skipped else batch
        if self._ties:
            with turn(site) as live:
                yield from self._tied_batches(live, site)
        elif known := ", ".join(sorted(self.rows.others)[:10]):
            yield Batch("", hints=[f"No row is of the section {self.name}, but of: {known}."])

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
        outdated = Outdated(new.pages, targets, pl.concat([new.linked, grouped]), before)
        for section in tied:
            shared, word = 0, self.taken.words[section]
            for name in sections.files[section]:
                for batch in carried_batches(live, name, word, site, outdated):
                    shared += len(among(text_series(batch.locs), new.pages))
                    yield batch
            yield Batch("", hints=[self._about_sharing(word, shared)] * bool(shared))

    def _claims_of_others(self, live: pl.Series, site: Site) -> Iterator[Batch]:
        """A published file does not have the groups that pair its pages with the new ones."""
        groups = pl.concat(self._groups).implode()
        for batch in self.rows.grouped:
            batch = rows_where(batch, _groups(batch).is_in(groups).fill_null(False))
            if batch.rows:
                yield rows_where(batch, _ties_of(batch, site).pages.is_in(live.implode()))

    def _about_sharing(self, section: str, count: int) -> str:
        return (
            f"The section {section} lists {plural(count, 'page')} of this one too, and each is "
            f"listed once. If they are moving here, build {self.name} again once {section} has "
            "dropped them."
        )


def _groups(batch: Batch) -> pl.Series:
    return text_series(batch.values("group")).str.strip_chars()


def _ties_of(batch: Batch, site: Site) -> Ties:
    def keys(texts: Sequence[object]) -> pl.Series:
        cleaned = clean_urls(text_series(texts).fill_null(""), site.cleaner)
        return cleaned.select(key_of()).to_series()

    link_sets = {id(links): links for links in batch.link_sets if links}.values()
    return ties_of(keys(batch.locs), keys([href for links in link_sets for _, href in links]), site)
