"""`build --changes`: recording what the staged files change in the live sitemap.

Our files have an entry a line, and few entries change. So only the lines that differ between a live
file and its staged successor are parsed, and those are compared as `diff` would. If the site shows
that the last build was never deployed, the comparison is with the served sitemap instead.
"""

import io
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import polars as pl

from sitemapsmith.bulk.columns import comparison_keys
from sitemapsmith.bulk.keys import KeySet, digests
from sitemapsmith.bulk.pile import Pile, PileWriter
from sitemapsmith.bulk.workers import map_in_threads
from sitemapsmith.clean.addresses import Root
from sitemapsmith.clean.site import Site
from sitemapsmith.inputs.deployed import is_unread, served_events
from sitemapsmith.jobs.build.publishing import Publishing
from sitemapsmith.jobs.changes_file import ChangesFile, LastBuild, piled
from sitemapsmith.jobs.diff.compare import compared
from sitemapsmith.jobs.diff.difference import Difference
from sitemapsmith.jobs.diff.sides import Side, SideWriter
from sitemapsmith.model.batch import Document, Events
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.limits import EXTENSION_NS, SITEMAP_NS, USUAL_NAMES
from sitemapsmith.model.options import StrPath
from sitemapsmith.model.results import ChangeCount, SitemapFile
from sitemapsmith.publish.entry_lines import LOC_IN_LINE, entry_lines
from sitemapsmith.publish.folder import FolderStore
from sitemapsmith.publish.guard import Sources
from sitemapsmith.publish.live import LiveSitemap, folder_of
from sitemapsmith.publish.store import Store, staged_name
from sitemapsmith.text.display import escape_xml
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.document import read_document
from sitemapsmith.xml.stored import StoredSitemap
from sitemapsmith.xml.walk import Walk

_PREFIXES = "".join(f' xmlns:{prefix}="{name}"' for prefix, name in EXTENSION_NS.items())


class ChangeRecorder:
    def __init__(self, location: StrPath, timeout: float) -> None:
        self._file, self._timeout = ChangesFile(location), timeout
        self._file.read()  # what is wrong with it is told before the work starts

    def record(self, publishing: Publishing, sources: Sources, site: Site) -> None:
        """Record the changes. Call it before any file goes live, so that a kill loses none."""
        live = publishing.live
        urlsets = [file for file in publishing.files if not file.is_index]
        with self._file.locked():
            earlier, last = self._file.read(), self._file.last_build()
            served = self._served(live) if last else None
            if last and served and not _shows(served, last):
                earlier, found = last.earlier, compared(served, _side_of(live.store, urlsets))
            else:
                found = self._against_the_output(publishing, urlsets, sources)
            # Another tool may have listed secrets.
            found = found.without(site.cleaner.holds_secret, ["removed"])
            added, removed, changed = found.counts.values()
            found = replace(found, unchanged=sum(file.urls for file in urlsets) - added - changed)
            # What lies in a bucket is live at once, but a folder has yet to be deployed.
            url = next(found.each_url(), None) if isinstance(live.store, FolderStore) else None
            this = LastBuild(url, _line_of(url, live.store, urlsets), earlier) if url else None
            self._file.write(unsent := piled(earlier, found), this)
        publishing.changes = ChangeCount(added, removed, changed, sum(unsent.counts.values()))

    def _against_the_output(
        self, publishing: Publishing, urlsets: list[SitemapFile], sources: Sources
    ) -> Difference:
        live = publishing.live
        staged = {file.name for file in urlsets if file.changed}
        replaced = live.urlsets.keys() - {file.name for file in urlsets if not file.changed}
        olds, news = SideWriter(), SideWriter()

        def compare_file(name: str) -> None:
            old, new = _differing_lines(live.store, replaced, staged, name)
            olds.add_events(_events_in(old.frames()))
            news.add_events(_events_in(new.frames()))

        list(map_in_threads(compare_file, sorted(replaced | staged)))
        new_folders = {folder_of(file.name) for file in urlsets}.intersection(live.other_folders)
        for root in (root for root in live.roots if root.folder in new_folders):
            olds.add_events(self._first_time(root, publishing, sources))
        return compared(olds.side(), news.side())

    def _served(self, live: LiveSitemap) -> Side | None:
        """Return the served sitemap, unless it cannot be had whole or ours is served elsewhere."""
        pages, unread = SideWriter(), list[object]()

        def watched(root: Root) -> Events:
            for event in served_events(root.url + live.name, self._timeout, live.linked):
                if is_unread(event):
                    unread.append(event)
                yield event

        for root in live.roots:
            pages.add_events(watched(root))
        side = pages.side()
        return None if unread or (live.own_entry_points and not side.pages) else side

    def _first_time(self, root: Root, publishing: Publishing, sources: Sources) -> Events:
        """Yield what was live at a root for which the output has no sitemap of ours."""
        for event in self._earlier_sitemap(root, publishing.live, sources):
            if isinstance(event, Issue) and is_unread(event):
                publishing.hint(
                    Message(
                        "--changes: {file} cannot be read whole ({message}). The pages that were "
                        "not read count as added, and none of them as removed.",
                        file=event.file,
                        message=event.message,
                    )
                )
            yield event

    def _earlier_sitemap(self, root: Root, live: LiveSitemap, sources: Sources) -> Events:
        """Read it from the output, or from the site: a new checkout has at most its generator's."""
        # Any other that robots.txt names stays live, so its pages are not removed.
        main_names = {root.folder + name for name in (live.name, *USUAL_NAMES)}
        name = next(filter(main_names.__contains__, live.entry_points(root.folder)), None)
        if name and not sources.has_the_output:
            return iter(Walk(StoredSitemap(live.store.read, name, root.folder), others=live.linked))
        return served_events(root.url + live.name, self._timeout, live.linked)


def _shows(served: Side, build: LastBuild) -> bool:
    """Return whether the build was deployed. It was so whole or not at all, so one entry tells."""
    key = KeySet([comparison_keys(pl.Series([build.url]))])
    entry = replace(served, pages=served.pages.semi_join(key, on="key"))
    built = SideWriter()
    built.add_events(_events_in([pl.DataFrame({"line": [build.line or ""]})]))
    return not compared(entry, built.side())


def _new_lines(store: Store, urlsets: Iterable[SitemapFile]) -> Iterator[pl.DataFrame]:
    for file in urlsets:
        yield from entry_lines(
            store.read(staged_name(file.name) if file.changed else file.name) or b""
        )


def _side_of(store: Store, urlsets: Iterable[SitemapFile]) -> Side:
    pages = SideWriter()
    pages.add_events(_events_in(_new_lines(store, urlsets)))
    return pages.side()


def _line_of(url: str, store: Store, urlsets: Iterable[SitemapFile]) -> str | None:
    for lines in _new_lines(store, sorted(urlsets, key=lambda file: not file.changed)):
        if len(found := lines.filter(LOC_IN_LINE == escape_xml(url))):  # noqa: SIM300
            return str(found["line"][0])
    return None


def _differing_lines(
    store: Store, replaced: Collection[str], staged: Collection[str], name: str
) -> tuple[Pile, Pile]:
    """Return the lines that only the live file has, and those that only the staged one has."""

    def pieces(location: str | None) -> Iterator[pl.DataFrame]:
        data = store.read(location) if location else None
        for lines in entry_lines(data or b""):
            yield lines.with_columns(key=digests(lines["line"]))

    old = list(pieces(name if name in replaced else None))
    old_keys = KeySet(lines["key"] for lines in old)
    only_new, new_key_columns = PileWriter(), list[pl.Series]()
    for lines in pieces(staged_name(name) if name in staged else None):
        only_new.add(lines[["line"]].filter(~old_keys.has(lines["key"])))
        new_key_columns.append(lines["key"])
    new_keys = KeySet(new_key_columns)
    only_old = Pile.of(lines[["line"]].filter(~new_keys.has(lines["key"])) for lines in old)
    return only_old, only_new.pile()


def _events_in(lines: Iterable[pl.DataFrame]) -> Events:
    for frame in lines:
        entries = "\n".join(frame["line"].to_list())
        text = f'<urlset xmlns="{SITEMAP_NS}"{_PREFIXES}>\n{entries}\n</urlset>'
        yield from read_document(io.BytesIO(text.encode()), Document(""))
