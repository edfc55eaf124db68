"""What the sitemap of a site's generator knows that its pages do not say.

A build replaces that file, so the stamp of ours records what was taken over. The next build on the
same folder then takes the same from ours, and nothing that came from elsewhere.
"""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from sitemapsmith.clean import dates
from sitemapsmith.clean.documents import names_a_document
from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.page import Links
from sitemapsmith.model.records import Identity
from sitemapsmith.model.stamp import read_stamp
from sitemapsmith.text.display import shown_name
from sitemapsmith.text.messages import Message, all_of, verbatim
from sitemapsmith.web.bucket_paths import AnyPath
from sitemapsmith.xml.disk import head_of, own_entry_point
from sitemapsmith.xml.strays import foreign_sitemaps, read_strays

DATES, LINKS, SPELLING = "dates", "hreflang", "spelling"
CHOICE = "pages"  # which pages it leaves out, and which documents it lists
_KEPT_NAMES = {DATES: Message("dates"), LINKS: verbatim("hreflang")}
_BUILD_SECONDS = 60  # dates that all lie within so long are those of the build
_NAMED_FILES = 8  # in a hint


class GeneratorEntry(NamedTuple):
    spelling: str | None = None
    lastmod: str | None = None
    links: Links = ()


class GeneratorSitemap:
    def __init__(self, folder: AnyPath, site: Site, identity: Identity) -> None:
        self.used: set[str] = set()  # what some page has taken from it
        self._folder, self._site, self._identity = folder, site, identity
        self._entries: dict[str, GeneratorEntry] = {}  # by identity
        self._staying: dict[str, list[str]] = {}  # the URLs of each file that is not replaced
        top, foreign = own_entry_point(folder), foreign_sitemaps(folder)
        kept = stamp.kept if top and (stamp := read_stamp(head_of(top))) else frozenset()
        self.has_choice = bool(foreign) or CHOICE in kept
        self.documents: dict[str, None] = {}  # their URLs
        entries: list[GeneratorEntry] = []
        for stray in read_strays(folder, foreign, site) if foreign else ():
            self._staying |= {name: [] for name in stray.files}
            for batch in stray.batches:
                entries += (own := list(self._entries_in(batch)))
                self._staying[batch.file] += (str(entry.spelling) for entry in own)
        if _are_build_times([entry.lastmod for entry in entries if entry.lastmod]):
            entries = [entry._replace(lastmod=None) for entry in entries]
        for entry in entries:
            self._add(str(entry.spelling), entry)
        for stray in read_strays(folder, [top], site) if top and kept else ():
            for url, lastmod, links in (
                e for batch in stray.batches for e in self._entries_in(batch)
            ):
                spelling, lastmod = (
                    url if SPELLING in kept else None,
                    lastmod if DATES in kept else None,
                )
                self._add(
                    str(url), GeneratorEntry(spelling, lastmod, links if LINKS in kept else ())
                )

    def get(self, url: str) -> GeneratorEntry | None:
        return self._entries.get(self._identity(url)) if self._entries else None

    @property
    def identities(self) -> Collection[str]:
        return self._entries.keys()

    def omits(self, url: str) -> bool:
        return self.has_choice and bool(self._entries) and self.get(url) is None

    def hints(
        self, is_listed: Callable[[str], object], needed: Collection[str]
    ) -> Iterator[Message]:
        """`needed` names the files that the build replaces, or links to."""
        for name in needed:
            self._staying.pop(shown_name(str(self._folder / name)), None)
        if self.used - {SPELLING, CHOICE}:
            kinds = all_of(name for kind, name in _KEPT_NAMES.items() if kind in self.used)
            yield Message(
                "The {kinds} of the generator's sitemap were kept, where the pages have none.",
                kinds=kinds,
            )
        if self._staying:
            unfit = {url for urls in self._staying.values() for url in urls if not is_listed(url)}
            names = ", ".join(list(self._staying)[:_NAMED_FILES])
            if len(self._staying) > _NAMED_FILES:
                names += ", …"
            stay = Message("Other sitemaps stay in the folder")
            if unfit:
                stay = Message(
                    "{stay}, and list {count:URL} that this one leaves out",
                    stay=stay,
                    count=len(unfit),
                )
            yield Message("{stay}: {names}. Delete them after this build.", stay=stay, names=names)

    def _entries_in(self, batch: Batch) -> Iterator[GeneratorEntry]:
        site = self._site.wherever(batch.locs)
        for loc, lastmod, links in zip(
            batch.locs, batch.values("lastmod"), batch.link_sets, strict=True
        ):
            if url := site.own_url(loc):
                hrefs = ((code, site.cleaner.clean(href)[0]) for code, href in links or ())
                yield GeneratorEntry(
                    url, _if_plausible(lastmod), tuple(starmap(self._recoded, hrefs))
                )

    def _recoded(self, code: str, url: str) -> tuple[str, str]:
        """Return the link with its URL's --locale code, if the generator gave it another.

        A generator's ko-KR is no rival to --locale ko.
        """
        locale = self._site.locale_of(url)
        if locale and clean_language(code).code not in (X_DEFAULT, *locale.codes):
            return locale.codes[0], url
        return code, url

    def _add(self, url: str, entry: GeneratorEntry) -> None:
        """Store a generator's entry, filling in only the values that earlier ones lacked.

        An earlier file's word stands.
        """
        key = self._identity(url)
        if self.has_choice and names_a_document(url):
            self.documents[url] = None
        known = self._entries.get(key, GeneratorEntry())
        values = known.spelling or entry.spelling, known.lastmod or entry.lastmod
        self._entries[key] = GeneratorEntry(*values, known.links or entry.links)


@lru_cache(maxsize=4096)
def _if_plausible(text: object) -> str | None:
    """Hugo gives the year 1 to a page that has no date."""
    if not isinstance(text, str) or len(set((readings := dates.readings(text)).values())) != 1:
        return None
    value = next(iter(readings.values()))
    return text if dates.clean_lastmod(text, value, None, dates.latest_plausible())[0] else None


def _are_build_times(texts: list[str]) -> bool:
    """Tell whether all pages have one date, or the times at which their entries were written."""
    distinct = set(texts)
    if len(distinct) == 1 or not any("." in text and ".000" not in text for text in distinct):
        return len(distinct) == 1
    moments = [next(iter(dates.readings(text).values()), None) for text in (min(texts), max(texts))]
    first, last = (
        moment.timestamp() if isinstance(moment, datetime) else None for moment in moments
    )
    return first is not None and last is not None and last - first < _BUILD_SECONDS
