"""The order of publishing, the same for every store."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.stamp import held_name, is_entry_point, section_in
from sitemapsmith.publish.live import LiveSitemap
from sitemapsmith.publish.robots import with_sitemap_lines
from sitemapsmith.publish.store import Store


@dataclass(frozen=True)
class Stager:
    """Stages a file if it differs from the live one, and says whether it does."""

    store: Store
    foreign: frozenset[str]
    dry_run: bool

    def __call__(self, name: str, data: bytes) -> bool:
        if name in self.foreign and not is_entry_point(name):
            raise UsageError(
                f"{self.store.location}/{name} was not written by sitemapsmith, and this build "
                "needs its name. Move that file away, or rename the section."
            )
        if self.store.holds(name, data):
            return False
        if not self.dry_run:
            self.store.stage(name, data)
        return True


class Publication:
    """One build's turn at a store. Make it while holding the store's lock."""

    def __init__(self, live: LiveSitemap, dry_run: bool) -> None:
        self._live, self._store, self._dry_run = live, live.store, dry_run
        self.write = Stager(live.store, live.foreign, dry_run)

    def stage_robots(self, folder: str, addresses: Iterable[str]) -> list[str]:
        name = folder + "robots.txt"
        where = f"{self._store.location}/{name}"
        data = with_sitemap_lines(self._store.read(name) or b"", list(addresses), where)
        return [name] if self.write(name, data) else []

    def finish(self, changed: Sequence[str], kept: Sequence[str], pages_move: bool) -> list[str]:
        """Make `changed` live in their order, then remove our files that are not `kept`.

        `pages_move` says that a page may have left one child for another.
        """
        # Entry points go first, so that none is ever left naming a file that has gone.
        unwanted = self._live.ours.keys() - set(kept)
        stale = sorted(unwanted, key=lambda name: (bool(section_in(name)), name))
        if self._dry_run:
            return stale
        replaced = [name for name in changed if name in self._live.urlsets and section_in(name)]
        held: list[str] = []
        if pages_move and sum(bool(section_in(name)) for name in changed) > 1:
            held, indexes = self._hold(replaced)
            restored = [name for name in indexes if name in kept and name not in changed]
            for name in restored:
                self._store.stage(name, self._live.indexes[name])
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
        endings = {_ending(name): _ending(held_name(name)) for name in children}
        indexes = []
        for name, data in self._live.indexes.items():
            bridge = re.sub(rb"/[^/<]*</loc>", lambda found: endings.get(found[0], found[0]), data)
            if bridge != data:
                self._store.put(name, bridge)
                indexes.append(name)
        return list(map(held_name, children)), indexes


def _ending(child: str) -> bytes:
    return f"/{child.rpartition('/')[2]}</loc>".encode()
