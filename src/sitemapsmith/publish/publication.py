"""This module makes staged files live, in an order that is safe at every step for every store."""

import gzip
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.stamp import held_name, section_in
from sitemapsmith.publish.live import LiveSitemap, inflated_robots
from sitemapsmith.publish.store import Store
from sitemapsmith.text.display import escape_xml
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.packing import packed, unpacked

_HEAD_BYTES = 1 << 14
_FIRST_TAG = re.compile(rb"<(?:[\w.-]+:)?(\w+)")


@dataclass(frozen=True)
class Stager:
    """A stager stages a file if it differs from the live one, and says whether it does."""

    store: Store
    foreign: frozenset[str]  # not to be replaced
    dry_run: bool

    def __call__(self, name: str, data: bytes) -> bool:
        if name in self.foreign:
            raise UsageError(
                Message(
                    "{location}/{name} was not written by sitemapsmith, and this build needs its "
                    "name. Move that file away, or rename the section.",
                    location=self.store.location,
                    name=name,
                )
            )
        if self.store.holds(name, data):
            return False
        if not self.dry_run:
            self.store.stage(name, data)
        return True


class Publication:
    """A publication is one build's turn at a store. Make it while holding the store's lock."""

    def __init__(self, live: LiveSitemap, dry_run: bool) -> None:
        self._live, self._store, self._dry_run = live, live.store, dry_run
        self._entry_points = {root.folder + live.name for root in live.roots}
        for name in sorted(live.foreign & self._entry_points):
            if live.name != ENTRY_POINT and not _is_sitemap(live.store.read(name, _HEAD_BYTES)):
                raise UsageError(
                    Message(
                        "{location}/{name} is no XML sitemap, and --name would replace it. "
                        "Nothing was published. Choose another name, or move that file away.",
                        location=live.store.location,
                        name=name,
                    )
                )
        self.write = Stager(live.store, foreign=live.foreign - self._entry_points, dry_run=dry_run)

    def stage_robots(self, folder: str, addresses: Iterable[str]) -> list[str]:
        name = folder + "robots.txt"
        where = f"{self._store.location}/{name}"
        data = _with_sitemap_lines(self._store.read(name) or b"", list(addresses), where)
        return [name] if self.write(name, data) else []

    def finish(self, changed: Sequence[str], kept: Sequence[str], pages_move: bool) -> list[str]:
        """Make `changed` live in their order, then remove our files that are not `kept`.

        `pages_move` says that a page may have left one child for another.
        """
        # Entry points go first, so that none is ever left naming a file that has gone.
        unwanted = self._live.ours.keys() - set(kept)
        stale = sorted(unwanted, key=lambda name: (bool(self._live.ours[name].section), name))
        if self._dry_run:
            return stale
        children = [name for name in changed if section_in(name) and name not in self._entry_points]
        held: list[str] = []
        if pages_move and len(children) > 1:
            urlsets = self._live.urlsets
            held, indexes = self._hold([name for name in children if name in urlsets])
            restored = [name for name in indexes if name in kept and name not in changed]
            for name in restored:
                self._store.stage(name, packed(name, [self._live.indexes[name]]))
            changed = [*changed, *restored]
        for name in changed:
            self._store.commit(name)
        for name in dict.fromkeys([*stale, *held]):
            self._store.remove(name)
        return stale

    def _hold(self, children: list[str]) -> tuple[list[str], list[str]]:
        """Point the live indexes at copies of these children, which no rename then disturbs.

        Without this, a page would be in no file between losing its old one and gaining its new.
        Returns the copies, and the indexes that now name them.
        """
        for name in children:
            self._store.copy(name, held_name(name))
        locs = (escape_xml(self._live.children[name].loc) for name in children)
        copies = {loc.encode(): held_name(loc).encode() for loc in locs}
        indexes = []
        for name, data in self._live.indexes.items():
            bridge = re.sub(rb"(?<=<loc>)[^<]*", lambda loc: copies.get(loc[0], loc[0]), data)
            if bridge != data:
                self._store.put(name, packed(name, [bridge]))
                indexes.append(name)
        return list(map(held_name, children)), indexes


def _with_sitemap_lines(stored: bytes, addresses: Sequence[str], where: str) -> bytes:
    """Return robots.txt with a line for each address that it lacks, and every other byte kept."""
    before = robots = inflated_robots(stored)
    if re.search(rb"[\x00-\x08]", robots):
        raise UsageError(
            Message(
                "{where} is not plain text, so --robots would damage it. Nothing was published. "
                "Add this line to it yourself: Sitemap: {address}",
                where=where,
                address=addresses[0],
            )
        )
    named = re.findall(rb"(?im)^(?:\xef\xbb\xbf)?[ \t]*sitemap[ \t]*:[ \t]*([^\s#]+)", robots)
    newline = b"\r\n" if b"\r\n" in robots else b"\n"
    for address in map(str.encode, addresses):
        if address not in named:
            if robots and not robots.endswith((b"\n", b"\r")):
                robots += newline
            robots += b"Sitemap: " + address + newline
    if robots == before:
        return stored
    return robots if before == stored else gzip.compress(robots, mtime=0)


def _is_sitemap(start: bytes | None) -> bool:
    """An empty file counts, as replacing it loses nothing."""
    text = unpacked(start or b"", _HEAD_BYTES).replace(b"\0", b"")
    root = _FIRST_TAG.search(re.sub(rb"(?s)<!--.*?-->", b"", text))
    return root[1] in (b"urlset", b"sitemapindex") if root else not (start or b"").strip()
