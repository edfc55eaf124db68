"""This module refuses a build that would lose much of the live sitemap.

It first looks for *addresses* that would go: an entry point, or a child that someone else added to
the index. Then it compares the *pages* themselves, so new pages make up for none that are lost.
Pages are counted in *parts*: the whole sitemap, each section and each language, and with several
sources each family of paths.

1. If a sample shows that every section plainly keeps most of its pages, the build passes.
2. Otherwise all live pages are read. One *stays* if the plan has a page with its *stem*, which is
   its path without its case or an ending such as `/index.html`.
3. A part *shrinks* if it has at least `GUARDED_URLS` pages, and under half of them stay.
4. A part that shrinks may only have been renamed. It passes if `_RENAMED_SHARE` of its pages stay,
   or have their *leaf*, the last segment, in a new address. Any other refuses the build.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Protocol, TypeVar

import polars as pl

from sitemapsmith.bulk.columns import by_locale, count_parts, lasting_keys
from sitemapsmith.bulk.keys import KeySet, count_among
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.bulk.workers import map_in_threads
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import RefusedError
from sitemapsmith.model.page import Page
from sitemapsmith.model.results import RowNoun
from sitemapsmith.model.sections import FAMILY, LANGUAGE, SECTION, WHOLE, Part
from sitemapsmith.model.stamp import prefix_in
from sitemapsmith.publish.live import LiveSitemap, pages_pile
from sitemapsmith.text.messages import Message, any_of, first_of, joined, sentences, verbatim

Result = TypeVar("Result")
PageTest = Callable[[pl.DataFrame], pl.Series]

# A smaller part may shrink freely, unless it is a section that the build lacks altogether.
GUARDED_URLS = 20
# This share of a renamed part has to be found again. A few pages come and go on any day.
_RENAMED_SHARE = 0.9
# A sample of this size is never a tenth off by chance, so this share of it is plainly over half.
_FEWEST_SAMPLED, _PLAINLY_MOST = 1000, 0.7
_NAMED, _NAMED_SECTIONS = 5, 30  # how many losses a message names
_STEM, _LEAF = "stem", "leaf"  # columns of `lasting_keys`
_KINDS = (WHOLE, SECTION, LANGUAGE)


class Planned(Protocol):
    """This is what a build is about to publish."""

    parts: Counter[Part]
    sections: set[str]

    def lasting_keys(self, columns: Sequence[str], prefixes: Mapping[str, str]) -> pl.DataFrame:
        """Return these keys of its pages. For a section in `prefixes`, take one file's only."""


@dataclass
class Sources:
    """This holds what a build learns of its sources as it reads them."""

    are_several: bool = False
    has_the_output: bool = False  # the output folder is one of them
    row_noun: RowNoun = RowNoun.ROW
    only_section: str | None = None
    empty: list[str] = field(default_factory=list)
    served: dict[str, list[Page]] = field(default_factory=dict)  # by folder, if none is stored


class Guard:
    """A guard compares one build's plan with the live sitemap."""

    def __init__(self, live: LiveSitemap, site: Site, sources: Sources) -> None:
        self._live, self._site, self._sources = live, site, sources
        self._kinds = [*_KINDS, FAMILY] if sources.are_several else list(_KINDS)

    @property
    def urls_before(self) -> int:
        own = sum(file.stamp.urls for file in self._live.urlsets.values())
        return own + sum(map(len, self._other_piles))

    def refuse_losses(self, planned: Planned) -> None:
        losses = [*self._lost_addresses(planned.parts), *self._lost_pages(planned)]
        if losses:
            raise RefusedError(
                Message(
                    "{losses} Nothing was published. Check that the source is whole; if the loss "
                    "is meant, add --allow-shrink.",
                    losses=sentences(*losses[:_NAMED]),
                )
            )

    def _lost_addresses(self, planned: Counter[Part]) -> Iterator[Message]:
        live, location = self._live, self._live.store.location
        for name in live.own_entry_points:
            last = name.rpartition("/")[2]
            if name == last and Part(WHOLE, "") not in planned:
                yield (
                    Message(
                        "{location}/{name} would go: a site on several hosts has a folder for "
                        "each, which has to be served as that host's root.",
                        location=location,
                        name=name,
                    )
                )
            elif last != live.name:
                yield (
                    Message(
                        "{location}/{name} would go, as this build writes {new_name}. Add --name "
                        "{last} to keep the address that search engines know.",
                        location=location,
                        name=name,
                        new_name=live.name,
                        last=last,
                    )
                )
            elif (
                live.ours[name].stamp.has_files_url and live.roots[0].files_url == live.roots[0].url
            ):
                yield (
                    Message(
                        "{location}/{name} names its files at an address of their own, and the "
                        "new one would not. Give --files-url again.",
                        location=location,
                        name=name,
                    )
                )
        if children := live.children_of_others():
            yield Message(
                "The live index names sitemaps that the new one would not: {children}. Give each "
                "to --link-sitemap to keep it.",
                children=first_of(children, _NAMED),
            )

    def _lost_pages(self, planned: Planned) -> Iterator[Message]:
        if not self.urls_before or self._sample_stays(planned):
            return
        sources = self._sources
        stays = partial(_has, _STEM, KeySet(planned.lasting_keys([_STEM], {})))
        before, kept = self._count(stays)
        lost = sum(count - kept[part] for part, count in before.items() if part.kind == WHOLE)
        if lost and sources.empty:
            yield (
                Message(
                    "There is no row in {empty}, and {lost} of the {urls:live URL} would go.",
                    empty=any_of(map(verbatim, sources.empty)),
                    lost=lost,
                    urls=self.urls_before,
                )
            )
        # Another tool's sitemap has no sections, so none of its pages is known to be this one's.
        if lost and sources.only_section and self._other_piles:
            yield (
                Message(
                    "The live sitemap is another tool's, and --only-section would drop {urls:URL} "
                    "of it. Build everything once, and then by section.",
                    urls=lost,
                )
            )
            return
        guarded = [
            part
            for part, count in before.items()
            if shrinks(count, kept[part], 1 if self._is_dropped(part, planned) else GUARDED_URLS)
        ]
        if guarded:
            moved = self._count_renamed(planned, stays)
            parts = [p for p in guarded if kept[p] + moved[p] < before[p] * _RENAMED_SHARE]
            yield from self._in_words(parts, before, kept, planned)

    def _sample_stays(self, planned: Planned) -> bool:
        """Tell whether each section plainly keeps most of its pages, which saves reading them all.

        A hash chooses a page's file, so a section's first file is a fair sample of it. It is too
        small a sample of a language or a family.
        """
        files = self._live.urlsets
        has_languages = self._site.locales or any(file.has_links for file in files.values())
        firsts = [name for name in files if "1" not in prefix_in(name)]
        if has_languages or FAMILY in self._kinds or self._other_piles or len(firsts) == len(files):
            return False
        if any(prefix_in(name) and files[name].stamp.urls < _FEWEST_SAMPLED for name in firsts):
            return False
        prefixes = {str(files[name].section): prefix_in(name) for name in firsts}
        stems = KeySet(planned.lasting_keys([_STEM], prefixes))
        samples = (_has(_STEM, stems, self._live.own_pages(name)) for name in firsts)
        return all(stays.sum() >= len(stays) * _PLAINLY_MOST for stays in samples)

    def _is_dropped(self, part: Part, planned: Planned) -> bool:
        """Tell whether the build lacks this section altogether. It may be another team's."""
        keys = self._live.sections_by_word
        return part.kind == SECTION and keys[part.name] not in planned.sections

    def _count_renamed(self, planned: Planned, stays: PageTest) -> Counter[Part]:
        """Count the pages of each part that go, but have their leaf in a new address.

        Pages may end alike, as /shop/1 and /news/1 do. Then each needs a new address of its own.
        """

        def lost_leaves(pages: pl.DataFrame) -> pl.Series:
            return _keys(_LEAF, pages.filter(~stays(pages)))

        live = KeySet(self._map_pages(partial(_keys, _STEM)))
        stems, leaves = planned.lasting_keys([_STEM, _LEAF], {})
        new = leaves.filter(~live.has(stems))
        lost = pl.concat(self._map_pages(lost_leaves))
        renamed = KeySet([lost.filter(count_among(lost, [new]) >= count_among(lost, [lost]))])
        _, moved = self._count(lambda pages: _has(_LEAF, renamed, pages) & ~stays(pages))
        return moved

    def _in_words(
        self, parts: list[Part], before: Counter[Part], kept: Counter[Part], planned: Planned
    ) -> Iterator[Message]:
        parts = sorted(parts, key=lambda part: (self._kinds.index(part.kind), part.name))
        if small := [part for part in parts if before[part] < GUARDED_URLS]:
            names = (
                Message("{name} ({count:URL})", name=part.name, count=before[part])
                for part in small[:_NAMED_SECTIONS]
            )
            yield Message(
                "This build lacks {count:live section}: {names}. To replace one section and keep "
                "the others, give --only-section.",
                count=len(small),
                names=joined(", ", names),
            )
        for part in (part for part in parts if part not in small):
            loss = Message(
                "{part} {before} URLs, and this build would leave {after}",
                part=self._subject(part),
                before=before[part],
                after=kept[part],
            )
            if (others := planned.parts[part] - kept[part]) > 0:
                yield Message("{loss}, beside {count:new one}.", loss=loss, count=others)
            else:
                yield Message("{loss}.", loss=loss)
            if part.kind == WHOLE and not part.name:
                return  # its parts would only say the same again

    @cached_property
    def _other_piles(self) -> list[Pile]:
        served = [pages_pile(pages, folder) for folder, pages in self._sources.served.items()]
        return served or list(self._live.foreign_piles())

    def _map_pages(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        """Apply `work` to all the live pages, a file at a time, so that few are held at once."""
        own = self._live.own_pages
        yield from map_in_threads(lambda name: work(self._located(own(name))), self._live.urlsets)
        for pile in self._other_piles:
            yield from pile.map(lambda pages: work(self._located(pages)))

    def _located(self, pages: pl.DataFrame) -> pl.DataFrame:
        """Give each page that has no links the language of its path."""
        languages, locales = pages[LANGUAGE].clone(), self._site.locales
        lacking = pages.with_row_index().filter(languages.is_null()).select("index", key="url")
        for number, found in by_locale(lacking, locales):
            languages = languages.scatter(found["index"], locales[number].codes[0].lower())
        return pages.with_columns(languages)

    def _count(self, test: PageTest) -> tuple[Counter[Part], Counter[Part]]:
        """Count the live pages of each part, and then those of them that pass the test."""

        def counts(pages: pl.DataFrame) -> tuple[Counter[Part], Counter[Part]]:
            if FAMILY in self._kinds:
                pages = pages.with_columns(_keys(FAMILY, pages))
            passing = pages.filter(test(pages))
            return count_parts(pages, self._kinds), count_parts(passing, self._kinds)

        every, passed = Counter[Part](), Counter[Part]()
        for of_every, of_passed in self._map_pages(counts):
            every.update(of_every)
            passed.update(of_passed)
        return every, passed

    def _subject(self, part: Part) -> Message:
        if part.kind == SECTION:
            return Message("The section {name} has", name=part.name)
        if part.kind == LANGUAGE:
            return Message("The language {name} has", name=part.name)
        if part.kind == FAMILY:
            return Message("The family {name} has", name=part.name)
        if self._live.left_alone:
            return Message("The section {name} has", name=str(self._sources.only_section))
        if part.name in self._sources.served:
            return Message("The sitemap that the site serves lists")
        return Message(
            "{location}/{entry_point} lists",
            location=self._live.store.location,
            entry_point=self._live.entry_points(part.name)[0],
        )


def _keys(name: str, pages: pl.DataFrame) -> pl.Series:
    """Return each page's stem, leaf or family."""
    return pages.select(lasting_keys(pl.col("url"))[name].alias(name)).to_series()


def _has(name: str, keys: KeySet, pages: pl.DataFrame) -> pl.Series:
    return keys.has(_keys(name, pages))


def shrinks(before: int, kept: int, fewest_guarded: int = GUARDED_URLS) -> bool:
    """Tell whether something that is large enough to be guarded keeps under half of its pages."""
    return before >= fewest_guarded and kept * 2 < before
