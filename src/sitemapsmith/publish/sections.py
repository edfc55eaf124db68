"""This module decides which live files a build of one section replaces, rebuilds or leaves alone.

Sections are *tied* where they share a page, a link or a locale's path, since one build of
everything would then merge or link their entries. `Sections` scans the live files for those three
things, and `tied_to` follows them from the new pages until it reaches no further section.
"""

from collections import defaultdict
from collections.abc import Container, Iterable
from functools import partial
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.columns import by_locale, comparison_keys, shared_parts
from sitemapsmith.bulk.keys import digests
from sitemapsmith.bulk.workers import map_in_threads
from sitemapsmith.clean.languages import clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import RefusedError, UsageError
from sitemapsmith.model.results import SitemapFile
from sitemapsmith.model.sections import DEFAULT_SECTION, long_word, plain_word
from sitemapsmith.model.stamp import section_in
from sitemapsmith.publish.entry_lines import LOC_IN_LINE, DamagedFileError, entry_lines
from sitemapsmith.publish.live import LiveSitemap, OwnFile, folder_of
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.packing import unpacked_size

_NONE = pl.Series(dtype=pl.UInt64)


class Ties(NamedTuple):
    """These are the digests of some pages, of their links, and of the paths that locales share."""

    pages: pl.Series
    linked: pl.Series
    paths: pl.Series

    @property
    def all(self) -> pl.Series:
        return pl.concat(self)


class _Scan(NamedTuple):
    ties: Ties
    size: int  # of the file, in bytes once it is unpacked


def ties_of(keys: pl.Series, linked_keys: pl.Series, site: Site) -> Ties:
    located = by_locale(pl.concat([keys, linked_keys]).to_frame("key"), site.locales)
    # The last character keeps a shared path from being taken for some page's whole key.
    paths = (digests(shared_parts(rows["key"], site.locales[n]) + "\0") for n, rows in located)
    return Ties(digests(keys), digests(linked_keys), pl.concat([_NONE, *paths]))


def joined(ties: Iterable[Ties]) -> Ties:
    parts = [Ties(_NONE, _NONE, _NONE), *ties]
    return Ties(*(pl.concat(column) for column in zip(*parts, strict=True)))


class Sections:
    """This sorts the live files by section, for a build of the `own` one.

    Sections go by their keys. `new_pages` are the digests of the pages that the build has.
    """

    def __init__(
        self, live: LiveSitemap, site: Site, own: str, new_pages: pl.Series, is_split: bool
    ) -> None:
        self._live, self._own = live, own
        self._refuse_other_addresses()
        self._refuse_missing_files()
        self.files: defaultdict[str, list[str]] = defaultdict(list)  # by section
        for name, file in live.urlsets.items():
            self.files[own if _is_news_of(file, own) else file.stamp.section_key].append(name)
        # The section's old pages matter only to the links that others have to them.
        others = [name for section in self.files.keys() - {own} for name in self.files[section]]
        names = list(others)
        if any(live.ours[name].has_links for name in others):
            names += self.files.get(own, [])
        scan = partial(self._scan, site, set(others))
        self._scans = dict(zip(names, map_in_threads(scan, names), strict=True))
        for section in self.files.keys() - {own}:
            if self._is_own_by_its_pages(section, new_pages, is_split):
                self.files[own] += self.files.pop(section)
        self.ties = {section: self._ties_of(section) for section in self.files}

    def words_of_others(self) -> dict[str, str]:
        """Return the word that each of the other sections has in its files' names."""
        words = {}
        for key in self.files.keys() - {self._own}:
            named = self._live.ours[self.files[key][0]].section or ""
            words[key] = long_word(key) if named.startswith(long_word(key)) else plain_word(key)
        return words

    def tied_to(self, new: Ties) -> list[str]:
        """Return the other sections that have to be built again along with these new pages."""
        reached = [new.all, self.ties[self._own].pages] if self._own in self.ties else [new.all]
        apart = sorted(self.files.keys() - {self._own})
        # Pages in the entry point itself have to move out, as that becomes an index.
        entry_points = set(self._live.own_entry_points)
        tied = [section for section in apart if entry_points.intersection(self.files[section])]
        reached += (self.ties[section].all for section in tied)
        while reached:
            shared = pl.concat(reached).implode()
            further = [s for s in apart if s not in tied and self.ties[s].all.is_in(shared).any()]
            tied += further
            reached = [self.ties[section].all for section in further]
        return tied

    def untouched(self, tied: Iterable[str]) -> list[SitemapFile]:
        sections = self.files.keys() - {self._own, *tied}
        return [self._as_it_is(name) for section in sections for name in self.files[section]]

    def _ties_of(self, section: str) -> Ties:
        return joined(self._scans[name].ties for name in self.files[section] if name in self._scans)

    def _is_own_by_its_pages(self, section: str, new_pages: pl.Series, is_split: bool) -> bool:
        """Tell whether a live section of an older release is really the one that is being built.

        Release 0.2.0 stored only a name's spelling, and 0.1.0 only a file's name. So `c` may be C++
        or C, and `docs-de` a language of `docs` or a section. Their pages tell which.
        """
        word, file = plain_word(self._own), self._live.ours[self.files[section][0]]
        prefix = "" if self._own == DEFAULT_SECTION else f"{word}-"
        code = language_suffix(file, prefix) if section.startswith(prefix) else ""
        is_language = is_split and code and not file.stamp.part_of
        if section != word and not (is_language and not clean_language(code).issue):
            return False
        pages = self._ties_of(section).pages
        return int(pages.is_in(new_pages.implode()).sum()) * 2 > len(pages)

    def _as_it_is(self, name: str) -> SitemapFile:
        (url, lastmod), urls = self._live.children[name], self._live.ours[name].stamp.urls
        return SitemapFile(name, url, urls, self._scans[name].size, lastmod, changed=False)

    def _scan(self, site: Site, others: Container[str], name: str) -> _Scan:
        """Read a file's ties and its size. Of the section's own files, only the pages count."""
        data, ties = self._live.store.read(name) or b"", []
        has_links = name in others and self._live.ours[name].has_links
        try:
            for lines in entry_lines(data, must_be_whole=name in others):
                locs = lines.select(LOC_IN_LINE).to_series()
                hrefs = _hrefs(lines["line"]) if has_links else locs.clear()
                further = hrefs.filter(~hrefs.is_in(locs.implode()))
                ties.append(ties_of(_keys(locs), _keys(further), site))
        except DamagedFileError:
            raise self._lost_file(name, Message("cut off or damaged")) from None
        return _Scan(joined(ties), unpacked_size(name, data))

    def _refuse_missing_files(self) -> None:
        """A file that is gone has no stamp, so only its name can say that it is this section's."""
        live, word = self._live, plain_word(self._own)
        is_taken = live.sections_by_word.get(word, self._own) not in (self._own, word)
        for name in sorted(live.children.keys() - live.ours.keys()):
            if section_in(name) not in (None, long_word(self._own) if is_taken else word):
                raise self._lost_file(
                    name, Message("damaged") if name in live.foreign else Message("missing")
                )

    def _lost_file(self, name: str, state: Message) -> RefusedError:
        return RefusedError(
            Message(
                "The live index names {location}/{name}, which is {state}, so its pages would be "
                "lost. Nothing was published. Restore that file, build its section first, or "
                "build everything.",
                location=self._live.store.location,
                name=name,
                state=state,
            )
        )

    def _refuse_other_addresses(self) -> None:
        live = self._live
        starts = {root.folder: root.files_url for root in live.roots}
        for name, file in live.urlsets.items():
            start = starts.get(folder_of(name))
            loc = live.children[name].loc if file.section else None
            if start is None or (loc and folder_of(loc) != start):
                raise UsageError(
                    Message(
                        "The live sitemap has {loc}, which is not where this build would put it. "
                        "With --only-section, give the same --base-url, --locale and --files-url "
                        "as for the other sections. To change those, build everything.",
                        loc=loc or name,
                    )
                )


def _is_news_of(file: OwnFile, section: str) -> bool:
    """Tell whether a file has a section's articles. Release 0.1.0 said so only in its name."""
    word = "news" if section == DEFAULT_SECTION else f"{section}-news"
    return file.has_news and not file.stamp.part_of and file.section == word


def language_suffix(file: OwnFile, prefix: str) -> str:
    """Return what follows `prefix`, and the word for news, in a child's section."""
    rest = str(section_in(file.stamp.name)).removeprefix(prefix)
    return rest.removeprefix("news").removeprefix("-") if file.has_news else rest


def _hrefs(lines: pl.Series) -> pl.Series:
    """A cluster's members have the very same links, so each set is taken apart once."""
    start = lines.str.find("<xhtml:link", literal=True)
    sets = lines.to_frame().select(pl.first().str.slice(start)).to_series().drop_nulls().unique()
    pieces = sets.str.split('" href="').list.slice(1).explode().drop_nulls()
    return pieces.str.splitn('"', 2).struct[0]


def _keys(escaped: pl.Series) -> pl.Series:
    return comparison_keys(escaped.str.replace_many({"&amp;": "&", "&apos;": "'"}))
