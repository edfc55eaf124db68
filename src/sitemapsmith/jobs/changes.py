"""--changes: what a build's staged files change in the live sitemap, as `diff` would find it."""

import io
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from sitemapsmith.bulk.hashes import are_among, hash_set
from sitemapsmith.bulk.pile import Pile, PileWriter
from sitemapsmith.bulk.workers import map_in_threads
from sitemapsmith.clean.addresses import Root
from sitemapsmith.jobs.comparing import compared
from sitemapsmith.jobs.publishing import Publishing
from sitemapsmith.jobs.sides import SideWriter
from sitemapsmith.model.batch import Document, Events
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.limits import EXTENSION_NS, SITEMAP_NS, USUAL_NAMES
from sitemapsmith.model.options import HttpOptions, StrPath
from sitemapsmith.model.results import ChangeCount
from sitemapsmith.publish.changes import ChangesFile, piled
from sitemapsmith.publish.guard import Sources
from sitemapsmith.publish.live import LiveSitemap, entry_lines, folder_of
from sitemapsmith.publish.store import Store, staged_name
from sitemapsmith.text.secrets import holds_secret
from sitemapsmith.xml.document import read_document
from sitemapsmith.xml.stored import Stored
from sitemapsmith.xml.walk import Walk

_PREFIXES = "".join(f' xmlns:{prefix}="{name}"' for prefix, name in EXTENSION_NS.items())


class ChangeRecorder:
    def __init__(self, location: StrPath, timeout: float) -> None:
        self._file, self._timeout = ChangesFile(location), timeout
        self._file.read()  # what is wrong with it is told before the work starts

    def record(self, publishing: Publishing, sources: Sources) -> None:
        """Before any file goes live, so that a build which is killed loses no change."""
        live = publishing.live
        urlsets = [file for file in publishing.files if not file.is_index]
        staged = {file.name for file in urlsets if file.changed}
        replaced = live.urlsets.keys() - {file.name for file in urlsets if not file.changed}
        olds, news = SideWriter(), SideWriter()

        def compare_file(name: str) -> None:
            old, new = _differing_lines(live.store, replaced, staged, name)
            olds.add_events(_events_in(old))
            news.add_events(_events_in(new))

        list(map_in_threads(compare_file, sorted(replaced | staged)))
        new_folders = {folder_of(file.name) for file in urlsets}.intersection(live.other_folders)
        for root in (root for root in live.roots if root.folder in new_folders):
            olds.add_events(self._first_time(root, publishing, sources))
        found = compared(olds.side(), news.side())
        found = found.without(holds_secret, ["removed"])  # another tool may have listed them
        added, removed, changed = found.counts.values()
        found = replace(found, unchanged=sum(file.urls for file in urlsets) - added - changed)
        with self._file.locked():
            self._file.write(unsent := piled(self._file.read(), found))
        publishing.changes = ChangeCount(added, removed, changed, sum(unsent.counts.values()))

    def _first_time(self, root: Root, publishing: Publishing, sources: Sources) -> Events:
        """What was live, where the output has no sitemap of ours."""
        for event in self._earlier_sitemap(root, publishing.live, sources):
            if isinstance(event, Issue) and event.rule.is_unread:
                publishing.hint(
                    f"--changes: {event.file} cannot be read whole ({event.message}). The pages "
                    "that were not read count as added, and none of them as removed."
                )
            yield event

    def _earlier_sitemap(self, root: Root, live: LiveSitemap, sources: Sources) -> Events:
        """A new checkout has none, or only the one that its generator has just written."""
        # Any other that robots.txt names stays live, so its pages are not removed.
        main_names = {root.folder + name for name in (live.name, *USUAL_NAMES)}
        name = next(filter(main_names.__contains__, live.entry_points(root.folder)), None)
        if name and not sources.has_the_output:
            yield from Walk(Stored(live.store.read, name, root.folder), others=live.linked)
            return
        from sitemapsmith.xml.remote import open_web

        with open_web(root.url + live.name, None, HttpOptions(timeout=self._timeout)) as web:
            if web.start()[0].status not in (404, 410):
                yield from Walk(web, others=live.linked)


def _differing_lines(
    store: Store, replaced: Collection[str], staged: Collection[str], name: str
) -> tuple[Pile, Pile]:
    """Of the live file and of the staged one. Few entries change, so only those are parsed."""

    def pieces(location: str | None) -> Iterator[pl.DataFrame]:
        data = store.read(location) if location else None
        for lines in entry_lines(name, data or b""):
            yield lines.with_columns(hash=pl.col("line").hash())

    old = list(pieces(name if name in replaced else None))
    old_hashes, new_hashes, new = _hashes(old), list[pl.DataFrame](), PileWriter()
    for lines in pieces(staged_name(name) if name in staged else None):
        new.add(_not_among(lines, old_hashes))
        new_hashes.append(lines[["hash"]])
    return Pile.of(map(partial(_not_among, hashes=_hashes(new_hashes)), old)), new.pile()


def _hashes(pieces: list[pl.DataFrame]) -> pl.Series:
    return hash_set([pl.concat(lines["hash"] for lines in pieces)])


def _not_among(lines: pl.DataFrame, hashes: pl.Series) -> pl.DataFrame:
    return lines[["line"]].filter(~are_among(lines["hash"], hashes))


def _events_in(lines: Pile) -> Events:
    for frame in lines.frames():
        entries = "\n".join(frame["line"].to_list())
        text = f'<urlset xmlns="{SITEMAP_NS}"{_PREFIXES}>\n{entries}\n</urlset>'
        yield from read_document(io.BytesIO(text.encode()), Document(""))
