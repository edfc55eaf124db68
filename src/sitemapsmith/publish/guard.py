"""Refusing a build that would lose much of the live sitemap."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import polars as pl

from sitemapsmith.bulk.columns import count_parts, page_marks
from sitemapsmith.bulk.hashes import are_among
from sitemapsmith.bulk.locales import by_locale
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.bulk.workers import map_in_threads
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import RefusedError
from sitemapsmith.model.page import Page
from sitemapsmith.model.parts import FAMILY, LANGUAGE, SECTION, WHOLE, Part
from sitemapsmith.publish.live import LiveSitemap, pages_pile
from sitemapsmith.text.display import plural

Result = TypeVar("Result")

GUARDED_URLS = 20
_NAMED = 5  # how many losses a message names
_KINDS = (WHOLE, SECTION, LANGUAGE)

# Gives these columns of the planned pages' `page_marks`.
MarksOf = Callable[[Sequence[str]], pl.DataFrame]


@dataclass
class Sources:
    """What a build learns of its sources as it reads them."""

    are_several: bool = False
    has_the_output: bool = False  # the output folder is one of them
    row_noun: str = "row"  # what people call the things that they hold
    only_section: str | None = None
    empty: list[str] = field(default_factory=list)
    served: dict[str, list[Page]] = field(default_factory=dict)  # by folder, if none is stored


class Guard:
    """Counts say where a loss may lie. Only then are the pages themselves compared, since a
    section that was renamed or a language that lost its links has lost no page.
    """

    def __init__(self, live: LiveSitemap, site: Site, sources: Sources) -> None:
        self._live, self._site, self._sources = live, site, sources

    @property
    def urls_before(self) -> int:
        return sum(count for part, count in self._quick_counts.items() if part.kind == WHOLE)

    def refuse_losses(self, planned: Counter[Part], marks_of: MarksOf) -> None:
        losses = [*self._lost_addresses(planned), *self._lost_pages(planned, marks_of)]
        if losses:
            raise RefusedError(
                f"{' '.join(losses[:_NAMED])} Nothing was published. Check that the source is "
                "whole; if the loss is meant, add --allow-shrink."
            )

    def _lost_addresses(self, planned: Counter[Part]) -> Iterator[str]:
        live, location = self._live, self._live.store.location
        for name in live.own_entry_points:
            last = name.rpartition("/")[2]
            if name == last and Part(WHOLE, "") not in planned:
                yield (
                    f"{location}/{name} would go: a site on several hosts has a folder for "
                    "each, which has to be served as that host's root."
                )
            elif last != live.name:
                yield (
                    f"{location}/{name} would go, as this build writes {live.name}. "
                    f"Add --name {last} to keep the address that search engines know."
                )
            elif (
                live.ours[name].stamp.has_files_url and live.roots[0].files_url == live.roots[0].url
            ):
                yield (
                    f"{location}/{name} names its files at an address of their own, and the new "
                    "one would not. Give --files-url again."
                )
        if children := live.children_of_others():
            more = f" and {len(children) - _NAMED:,} more" if len(children) > _NAMED else ""
            yield (
                f"The live index names sitemaps that the new one would not: "
                f"{', '.join(children[:_NAMED])}{more}. Give each to --link-sitemap to keep it."
            )

    def _lost_pages(self, planned: Counter[Part], marks_of: MarksOf) -> Iterator[str]:
        sources = self._sources
        # Another tool's sitemap has no sections, so none of its pages is known to be this one's.
        may_lose_any = not (sources.only_section and self._other_piles)
        is_doubtful = sources.are_several or not may_lose_any
        if not self.urls_before or not (is_doubtful or self._seems_to_shrink(planned)):
            return
        families = [FAMILY] if sources.are_several else []
        new, kinds = marks_of(["mark", *families]), [*_KINDS, *families]
        planned = planned + count_parts(new, families)
        before, kept = self._compare(new["mark"].sort(), kinds)
        lost = sum(count - kept[part] for part, count in before.items() if part.kind == WHOLE)
        if lost and sources.empty:
            yield (
                f"There is no row in {' or '.join(sources.empty)}, and {lost:,} of the "
                f"{plural(self.urls_before, 'live URL')} would go."
            )
        if lost and not may_lose_any:
            yield (
                f"The live sitemap is another tool's, and --only-section would drop "
                f"{plural(lost, 'URL')} of it. Build everything once, and then by section."
            )
            return
        for part in sorted(before, key=lambda part: (kinds.index(part.kind), part.name)):
            after = planned[part] if part.kind == WHOLE else max(planned[part], kept[part])
            if shrinks(before[part], after):
                subject = self._subject(part)
                yield f"{subject} {before[part]:,} URLs, and this build would leave {after:,}."
                if part.kind == WHOLE and before[part] == self.urls_before:
                    return  # its parts would only say the same again

    def _seems_to_shrink(self, planned: Counter[Part]) -> bool:
        before = self._quick_counts
        if any(file.has_links for file in self._live.urlsets.values()) or self._site.locales:
            before = sum(self._map_pages(_counted), Counter())
        return any(shrinks(count, planned[part]) for part, count in before.items())

    @cached_property
    def _quick_counts(self) -> Counter[Part]:
        return sum(self._map_other_pages(_counted), self._live.stamped_counts())

    @cached_property
    def _other_piles(self) -> list[Pile]:
        served = [pages_pile(pages, folder) for folder, pages in self._sources.served.items()]
        return served or list(self._live.foreign_piles())

    def _map_pages(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        """Over all the live pages. Only sums leave a worker, so few pages are held at a time."""
        yield from map_in_threads(
            lambda load: work(self._located(load())), self._live.own_loaders()
        )
        yield from self._map_other_pages(work)

    def _map_other_pages(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        for pile in self._other_piles:
            yield from pile.map(lambda pages: work(self._located(pages)))

    def _located(self, pages: pl.DataFrame) -> pl.DataFrame:
        """A page with no links has the language that its path gives it."""
        languages, locales = pages[LANGUAGE].clone(), self._site.locales
        lacking = pages.with_row_index().filter(languages.is_null()).select("index", key="url")
        for number, found in by_locale(lacking, locales):
            languages = languages.scatter(found["index"], locales[number].codes[0].lower())
        return pages.with_columns(languages)

    def _compare(
        self, marks: pl.Series, kinds: Iterable[str]
    ) -> tuple[Counter[Part], Counter[Part]]:
        """The live pages of each part, and how many of them are among the sorted `marks`."""

        def counts(frame: pl.DataFrame) -> tuple[Counter[Part], Counter[Part]]:
            pages = frame.with_columns(**page_marks(pl.col("url")))
            staying = pages.filter(are_among(pages["mark"], marks))
            return count_parts(pages, kinds), count_parts(staying, kinds)

        before, kept = Counter[Part](), Counter[Part]()
        for live, staying in self._map_pages(counts):
            before.update(live)
            kept.update(staying)
        return before, kept

    def _subject(self, part: Part) -> str:
        if part.kind != WHOLE:
            return f"The {part.kind} {part.name} has"
        if self._live.left_alone:
            return f"The section {self._sources.only_section} has"
        if part.name in self._sources.served:
            return "The sitemap that the site serves lists"
        return f"{self._live.store.location}/{self._live.entry_points(part.name)[0]} lists"


def _counted(pages: pl.DataFrame) -> Counter[Part]:
    return count_parts(pages, _KINDS)


def shrinks(before: int, after: int) -> bool:
    return before >= GUARDED_URLS and after * 2 < before
