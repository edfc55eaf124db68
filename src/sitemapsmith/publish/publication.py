"""The order and the guards of publishing, the same for every store."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from sitemapsmith.core.errors import RefusedError, UsageError
from sitemapsmith.core.limits import ENTRY_POINT
from sitemapsmith.core.stamp import label_in, read_stamp
from sitemapsmith.publish.robots import with_sitemap_lines
from sitemapsmith.publish.store import Store

GUARDED_URLS = 100
_HEAD_BYTES = 2048


@dataclass(frozen=True)
class Stager:
    """Stages a file if it differs from the live one, and says whether it does."""

    store: Store
    foreign: frozenset[str]
    dry_run: bool

    def __call__(self, name: str, data: bytes) -> bool:
        if name in self.foreign and name.rpartition("/")[2] != ENTRY_POINT:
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

    def __init__(self, store: Store, dry_run: bool) -> None:
        self._store, self._dry_run = store, dry_run
        names = store.names()
        with ThreadPoolExecutor(8) as pool:  # each look into a bucket takes a round trip
            heads = pool.map(lambda name: store.read(name, _HEAD_BYTES), names)
            counts = {
                name: _stamped_urls(name, head) for name, head in zip(names, heads, strict=True)
            }
        self._ours = {name: urls for name, urls in counts.items() if urls is not None}
        self.write = Stager(store, frozenset(counts.keys() - self._ours.keys()), dry_run)

    def refuse_shrinking(self, urls: Mapping[str, int], count: Callable[[str], int]) -> None:
        """`urls` is the new count for each folder; `count` reads a sitemap that is not ours."""
        live: dict[str, int] = {}
        for name, listed in self._ours.items():
            folder = name[: name.rfind("/") + 1]
            if label_in(name) is None and folder + ENTRY_POINT in self._ours:
                live[folder] = live.get(folder, 0) + listed
        for folder in urls:
            if folder + ENTRY_POINT in self.write.foreign:
                live[folder] = count(folder + ENTRY_POINT)
        for folder, before in live.items():
            after = urls.get(folder, 0)
            if before >= GUARDED_URLS and after * 2 < before:
                raise RefusedError(
                    f"{self._store.location}/{folder}{ENTRY_POINT} lists {before:,} URLs, and this "
                    f"build would leave {after:,}. Nothing was published. Check that the source "
                    "is whole; if so, add --allow-shrink."
                )

    def stage_robots(self, folder: str, addresses: Iterable[str]) -> list[str]:
        name = folder + "robots.txt"
        data = with_sitemap_lines(self._store.read(name) or b"", addresses)
        return [name] if self.write(name, data) else []

    def finish(self, changed: Sequence[str], kept: Iterable[str]) -> list[str]:
        """Make `changed` live in their order, then remove our files that are not `kept`."""
        # Entry points go first, so that none is ever left naming a file that has gone.
        stale = sorted(self._ours.keys() - set(kept), key=lambda name: (bool(label_in(name)), name))
        if not self._dry_run:
            for name in changed:
                self._store.commit(name)
            for name in stale:
                self._store.remove(name)
        return stale


def _stamped_urls(name: str, head: bytes | None) -> int | None:
    if head and head.startswith(b"\x1f\x8b"):
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
        except zlib.error:
            return None
    found = read_stamp(head or b"")
    return found[1] if found and found[0] == name else None
