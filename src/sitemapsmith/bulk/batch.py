"""What a source hands to the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from sitemapsmith.model.issues import Note
from sitemapsmith.model.page import News, Video

FLAT_FIELDS = ("loc", "lastmod", "lang", "group", "section", "changefreq", "priority")
NESTED_FIELDS = ("alternates", "images", "videos", "news")
BATCH_ROWS = 60_000


@dataclass
class Batch:
    """Some rows of one source, as they were written. `row` below is an index into `rows`.

    A source of many files names each row's own in a `file` column.
    """

    file: str
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)  # `line`, and flat fields as text
    alternates: pl.DataFrame | None = None  # set, code, href; `rows` then has each page's `set`
    images: pl.DataFrame | None = None  # row, href
    media: list[tuple[int, Sequence[Video], News | None]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)  # advice for the summary
    date_column: str = "lastmod"
    # A folder or a crawl has seen every page, so an alternate that is no row does not exist.
    has_every_page: bool = False
    rows_left_out: int = 0  # those that only `notes` tell of
    unfit: pl.Series | None = None  # the keys of pages that a folder or a crawl has ruled out
    chosen_columns: set[str] = field(default_factory=set)  # the keys of --column that it has
