"""What `--lastmod content` follows: a page's own content, without what stands round it."""

from collections.abc import Container
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from sitemapsmith.model.records import PageRecord
from sitemapsmith.pages import blocks
from sitemapsmith.pages.site_model import SiteModel


class Version(NamedTuple):
    text: str | None  # how the page was read, a colon, and a hash of what was read
    is_whole: bool = True  # nothing of its main part was left aside


def version_of(
    record: PageRecord, model: SiteModel, template: Container[str], selector: str | None
) -> Version:
    shown = record.fingerprint
    if shown is None:  # a document, or a page that a release before fingerprints has stored
        return Version(record.content)
    method = blocks.short_hash(selector) if selector else ""
    if record.selected:
        return Version(f"{method}:{record.selected}", is_whole=False)
    every = [*shown.text, *shown.items]
    steady = filter(None, map(model.steady, every))
    own = [block for block in steady if block not in template or blocks.is_price(block)]
    # A page that only lists others of its kind has nothing else to go by.
    listed = shown.neighbours if not set(own) - {shown.heading} else ()
    words = [record.title, *map(_without_address, own), *listed]
    content = xxh3_64_hexdigest(" ".join(words).encode(errors="replace"))
    return Version(f"{method}:{content}", is_whole=own == every and not shown.neighbours)


def has_changed(stored: str | None, now: Version, record: PageRecord) -> bool:
    """A page that is read in another way than last time is not known to have changed."""
    if stored == now.text:
        return False
    if ":" not in (stored or ""):
        # Earlier releases hashed the whole main part, with its lists and its counters.
        return now.is_whole and stored != record.content
    return str(stored).partition(":")[0] == str(now.text).partition(":")[0]


def _without_address(block: str) -> str:
    """A picture goes by its name, as build tools change the rest of its address."""
    return block.rpartition(" ")[0] if blocks.is_picture(block) else block
