"""Turn a source's batch into frames, with its values still as they were written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from operator import attrgetter, itemgetter
from typing import Any, cast

import orjson
import polars as pl

from sitemapsmith.bulk.cells import VIDEO, owners, text_series
from sitemapsmith.bulk.issues import LINES_A_FILE
from sitemapsmith.bulk.slices import in_runs
from sitemapsmith.clean.fields import FLAT_NAMES
from sitemapsmith.clean.media import one_line
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.failures import failure_from
from sitemapsmith.model.page import REPEAT_SEPARATOR, Video
from sitemapsmith.model.records import Observation
from sitemapsmith.text.messages import message_from
from sitemapsmith.xml.plain_columns import TagColumn

_LINKS = pl.Schema({"set": pl.UInt32, "code": pl.String, "loc": pl.String})


@dataclass
class Table:
    rows: pl.DataFrame  # `row`, `place` and the flat fields; `set` and `seen` if the batch has them
    links: pl.DataFrame  # _LINKS: the links of each distinct `set`, once
    images: pl.DataFrame | None  # `row` and `loc`
    videos: pl.DataFrame | None  # `row`, and the fields of a `Video` that any has, as text
    source: int  # the number of the batch's file
    batch: Batch  # less the columns that are frames now


def tabulate(batch: Batch, number_of: Callable[[str], int]) -> Table:
    """Make the frames. This runs where the source is read, as Python would slow the stages'
    threads.
    """
    source = number_of(batch.file)
    names = [name for name in (*FLAT_NAMES, "file") if name in batch.columns]
    rows = pl.DataFrame({name: text_series(batch.values(name)) for name in names})
    files = pl.lit(source, pl.UInt64)
    if "file" in rows:
        in_turn, runs = in_runs(rows["file"])
        numbers = {file: number_of(file) for file in in_turn.unique(maintain_order=True)}
        files = pl.lit(in_turn.replace_strict(numbers, return_dtype=pl.UInt64).gather(runs))
    lines = pl.Series(batch.lines, dtype=pl.UInt64).fill_null(0)
    rows = rows.with_columns(place=files * LINES_A_FILE + lines).drop("file", strict=False)
    if "seen" in batch.columns:
        seen = batch.observations
        texts = {one: _as_text(one) for one in set(seen)}
        rows = rows.with_columns(seen=pl.Series(list(map(texts.get, seen)), dtype=pl.String))

    links = _LINKS.to_frame()
    if "alternates" in batch.columns:
        sets, links = _link_sets(batch)
        rows = rows.with_columns(set=sets)
    images = _images(batch.values("images")) if "images" in batch.columns else None
    videos = _videos(batch.values("videos")) if "videos" in batch.columns else None
    rest = replace(batch, columns={"news": batch.values("news")} if "news" in batch.columns else {})
    return Table(rows.with_row_index("row"), links, images, videos, source, rest)


def _images(column: Sequence[object]) -> pl.DataFrame:
    if isinstance(column, TagColumn):
        return column.images()
    lists = [locs or () for locs in cast(list[list[str] | None], column)]
    locs = text_series(list(chain.from_iterable(lists))).fill_null("")
    return pl.DataFrame({"row": owners(map(len, lists)), "loc": locs})


def _videos(column: Sequence[object]) -> pl.DataFrame:
    if isinstance(column, TagColumn):
        return column.videos()
    lists = [videos or () for videos in cast(list[list[Video | dict[str, Any]] | None], column)]
    frame, fields = owners(map(len, lists)).to_frame("row"), list(VIDEO.to_schema())
    values_of = attrgetter(*fields)
    videos = [
        video if isinstance(video, dict) else dict(zip(fields, values_of(video), strict=True))
        for video in chain.from_iterable(lists)
    ]
    for name in set().union(*videos):
        values = list(map(dict.get, videos, repeat(name)))
        if name == "tags" and any(values):
            tags = [[given] if isinstance(given, str) else given or () for given in values]
            each = {"at": owners(map(len, tags)), name: _texts(list(chain.from_iterable(tags)))}
            by_video = pl.DataFrame(each).group_by("at").agg(name)
            frame = frame.with_row_index("at").join(by_video, "at", "left", maintain_order="left")
        elif name != "tags" and values.count(None) < len(values):
            frame = frame.with_columns(_texts(values).alias(name))
    return frame.drop("at", strict=False)


def _texts(values: list[object]) -> pl.Series:
    if set(map(type, values)) - {str, type(None)}:
        values = [None if value is None else str(value) for value in values]
    try:
        return pl.Series(values, dtype=pl.String)
    except UnicodeError:  # a lone surrogate
        return pl.Series(list(map(one_line, values)))


def _as_text(seen: Observation) -> str:
    """Most pages are fit, and so short a text takes no memory of its own."""
    return orjson.dumps([] if seen == Observation() else seen, default=tuple).decode()


def observation_from(text: str) -> Observation:
    """Undo `_as_text`. Its arrays are failures, and its objects are messages."""

    def field(value: Any) -> Any:
        if isinstance(value, list):
            return failure_from(value)
        return message_from(value) if isinstance(value, dict) else value

    return Observation(*map(field, orjson.loads(text)))


def _link_sets(batch: Batch) -> tuple[pl.Series, pl.DataFrame]:
    """A cluster's members mostly share one object, so that its links are cleaned once."""
    link_sets = batch.link_sets
    if isinstance(link_sets, TagColumn):
        return link_sets.numbers, link_sets.links()
    identities = pl.Series(list(map(id, link_sets)), dtype=pl.UInt64)
    firsts = identities.arg_unique()
    sets = [link_sets[row] or () for row in firsts.to_list()]
    pairs = list(chain.from_iterable(sets))
    codes, locs = (text_series(list(map(itemgetter(side), pairs))) for side in (0, 1))
    if not batch.documents and codes.str.contains(REPEAT_SEPARATOR, literal=True).any():
        codes = codes.str.replace(f"{REPEAT_SEPARATOR}[0-9]+$", "")
    links = pl.DataFrame([firsts.gather(owners(map(len, sets))), codes.fill_null(""), locs], _LINKS)
    numbers = identities.replace_strict(identities.gather(firsts), firsts)
    return numbers, links.drop_nulls("loc")
