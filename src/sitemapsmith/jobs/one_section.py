"""--only-section: a section's own pages, and the live pages of the sections that are tied to it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

import polars as pl

from sitemapsmith.bulk.cells import rows_where, text_series
from sitemapsmith.bulk.columns import clean_urls, comparison_keys, key_of
from sitemapsmith.clean import urls
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.values import clean_section
from sitemapsmith.model.batch import Batch, Coverage
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import LayoutOptions
from sitemapsmith.model.page import Links, Page
from sitemapsmith.model.results import SitemapFile
from sitemapsmith.model.stamp import DEFAULT_SECTION
from sitemapsmith.publish.live import LiveSitemap
from sitemapsmith.publish.sections import Sections, Ties, joined, language_suffix, ties_of
from sitemapsmith.sources.section_rows import SectionRows
from sitemapsmith.text.display import plural
from sitemapsmith.xml.stored import Stored

Turn = Callable[[Site], AbstractContextManager[LiveSitemap]]


class OneSection:
    def __init__(self, given: str, layout: LayoutOptions) -> None:
        if not (name := clean_section(given)[0]):
            raise UsageError("--only-section needs a name with a letter or a digit, such as docs.")
        self.name, self.rows, self._layout = name, SectionRows(name), layout
        self.untouched: list[SitemapFile] = []

    def may_have(self, page: Page) -> bool:
        """Whether a live page could be this section's. One of a language is named for that too."""
        is_default = self.name == DEFAULT_SECTION
        return is_default or not page.section or f"{page.section}-".startswith(f"{self.name}-")

    def batches(self, own: Iterable[Batch], site: Site, turn: Turn) -> Iterator[Batch]:
        """The store's `turn` is taken only once the sources have been read."""
        ties, groups = list[Ties](), [pl.Series(dtype=pl.String)]
        for batch in own:
            if batch.rows and not batch.skipped:
                ties.append(_ties_of(batch, site))
                groups += [_groups(batch)] if "group" in batch.columns else []
                batch = _in_section(batch, self.name)
            yield batch
        if not ties:
            known = ", ".join(sorted(self.rows.others)[:10])
            yield Batch(
                "", hints=[f"No row is of the section {self.name}, but of: {known}."] * bool(known)
            )
            return
        with turn(site) as live:
            sections = Sections(live, site, self.name, self._layout.split_by_language)
            theirs = joined(t for name, t in sections.ties.items() if name != self.name).pages
            claims = list(self._claims_of_others(pl.concat(groups), theirs, site))
            new = joined(ties)
            tied = sections.tied_to(joined([new, *(_ties_of(batch, site) for batch in claims)]))
            self.untouched = sections.untouched(tied)
            live.left_alone = {file.name for file in self.untouched}
            for name in live.own_entry_points:
                self._layout.kept |= live.ours[name].stamp.kept
            yield from claims
            before = sections.ties.get(self.name, joined([])).pages
            gone = before.filter(~before.is_in(pl.concat([new.all, theirs]).implode()))
            for section in tied:
                yield Batch("", hints=list(self._shared(section, sections.ties[section], new)))
                for name in sections.files[section]:
                    carried = _carried(live, name, section, site)
                    yield from (_without_links_to(gone, batch) for batch in carried)

    def _claims_of_others(self, groups: pl.Series, live: pl.Series, site: Site) -> Iterator[Batch]:
        """A published file does not have the groups that pair its pages with the new ones."""
        for batch in self.rows.grouped:
            batch = rows_where(batch, _groups(batch).is_in(groups.implode()).fill_null(False))
            if batch.rows:
                batch = rows_where(batch, _ties_of(batch, site).pages.is_in(live.implode()))
                yield from [batch] * bool(batch.rows)

    def _shared(self, section: str, theirs: Ties, new: Ties) -> Iterator[str]:
        if count := int(theirs.pages.is_in(new.pages.implode()).sum()):
            yield (
                f"The section {section} lists {plural(count, 'page')} of this one too, and each is "
                f"listed once. If they are moving here, build {self.name} again once {section} has "
                "dropped them."
            )


def _in_section(batch: Batch, section: str) -> Batch:
    """The default section has no name, so that it yields a page to any other."""
    names = pl.repeat(
        None if section == DEFAULT_SECTION else section, batch.rows, dtype=pl.String, eager=True
    )
    if (
        batch.documents
        and text_series(batch.values("section")).count()
        and section != DEFAULT_SECTION
    ):
        return batch  # its files' names keep the languages apart
    return replace(batch, columns={**batch.columns, "section": names})


def _groups(batch: Batch) -> pl.Series:
    return text_series(batch.values("group")).str.strip_chars()


def _ties_of(batch: Batch, site: Site) -> Ties:
    def keys(texts: Sequence[object]) -> pl.Series:
        cleaned = clean_urls(text_series(texts).fill_null(""), site.cleaner)
        return cleaned.select(key_of()).to_series()

    link_sets = {id(links): links for links in batch.link_sets if links}.values()
    return ties_of(keys(batch.locs), keys([href for links in link_sets for _, href in links]), site)


def _carried(live: LiveSitemap, name: str, section: str, site: Site) -> Iterator[Batch]:
    """A live file's pages, as rows that give the same entries again."""
    from sitemapsmith.sources.sitemap import refusing_unread, sitemap_batches
    from sitemapsmith.xml.walk import Walk

    file, prefix = live.ours[name], "" if section == DEFAULT_SECTION else f"{section}-"
    is_named_for_more = file.section not in (None, section)
    language = language_suffix(file, prefix) if is_named_for_more else None
    events = refusing_unread(Walk(Stored(live.store.read, name)))
    for batch in sitemap_batches(events, name, Coverage.WHOLE):
        if not batch.rows:
            continue
        locs = text_series(batch.locs)
        cleaned = clean_urls(locs, site.cleaner)
        is_altered = (cleaned["url"] != locs) | (
            cleaned["flags"] & (urls.UNUSABLE | urls.ELSEWHERE) > 0
        )
        if is_altered.any():
            raise UsageError(
                f"The section {section} shares pages or links with this one, and this build's "
                f"options would change its URL {locs.filter(is_altered)[0]}. Give both sections "
                "the same --base-url, --trailing-slash, --keep-param and --drop-param."
            )
        columns = {**batch.columns, "section": [None] * batch.rows}
        columns |= {"lang": [language] * batch.rows} if language else {}
        carried = replace(batch, columns=columns, coverage=None, issues=[], has_every_page=True)
        yield _in_section(replace(carried, is_counted=False, is_carried=True), section)


def _without_links_to(gone: pl.Series, batch: Batch) -> Batch:
    link_sets = {id(links): links for links in batch.link_sets if links}
    hrefs = pl.Series([href for links in link_sets.values() for _, href in links], dtype=pl.String)
    dead = set(hrefs.filter(comparison_keys(hrefs).hash().is_in(gone.implode())))

    def living(links: Links) -> Links | None:
        left = tuple(link for link in links if link[1] not in dead)
        return left if left == links or len({href for _, href in left}) > 1 else None

    if not dead:
        return batch
    mended = {number: living(links) for number, links in link_sets.items()}
    alternates = [mended.get(id(links)) for links in batch.link_sets]
    return replace(batch, columns={**batch.columns, "alternates": alternates})
