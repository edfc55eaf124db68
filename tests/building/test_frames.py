"""A program's tables as sources, and a reading as a frame."""

from collections import namedtuple
from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sqlalchemy
from sqlalchemy.orm import Session
from support import BASE, snapshot, urlset, write

from sitemapsmith import News, Page, UsageError, Video, build, diff, read
from sitemapsmith.model.options import TableOptions
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.frames import table_batches

COLUMNS = {
    "URL": ["/a", "/머그", "/c"],
    "updated_at": [date(2025, 3, 9), None, date(2025, 3, 1)],
    "lang": ["en", "ko", None],
    "group": [7, 7, None],
    "priority": [0.5, None, 1.0],
}
ROWS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]
Row = namedtuple("Row", COLUMNS)


def queried(take):
    engine = sqlalchemy.create_engine("sqlite://")
    # pandas asks for a later SQLAlchemy than we do, so it gets the driver's own connection.
    with engine.connect() as connection:
        pd.DataFrame(COLUMNS).to_sql("pages", connection.connection.driver_connection, index=False)
    return take(Session(engine).execute(sqlalchemy.text("select * from pages")))


TABLES = {
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas, indexed": lambda: pd.DataFrame(COLUMNS).set_index("URL"),
    "pandas, filtered": lambda: pd.DataFrame(ROWS * 2).iloc[3:],
    "pandas, nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas, categories": lambda: pd.DataFrame(COLUMNS).astype({"lang": "category"}),
    "pandas, times": lambda: pd.DataFrame(COLUMNS).astype({"updated_at": "datetime64[ns]"}),
    "pandas, chunks": lambda: (pd.DataFrame([row]) for row in ROWS),
    "Polars": lambda: pl.DataFrame(COLUMNS),
    "Polars, lazy": lambda: pl.LazyFrame(COLUMNS),
    "Polars, in a list": lambda: [pl.DataFrame(ROWS[:2]), ROWS[2]],
    "Arrow": lambda: pa.table(COLUMNS),
    "Arrow, a batch": lambda: pa.record_batch(COLUMNS),
    "Arrow, a stream": lambda: pa.table(COLUMNS).to_reader(1),
    "a result": lambda: queried(lambda result: result),
    "a result's mappings": lambda: queried(lambda result: result.mappings()),
    "a result's rows": lambda: queried(lambda result: result.all()),
    "named tuples": lambda: [Row(**row) for row in ROWS],
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_gives_what_its_rows_do(built, kind):
    done = built(TABLES[kind]())
    assert snapshot(done.out) == snapshot(built(ROWS).out)
    assert not diff(done.out, TABLES[kind]())
    assert done.links["/a"].keys() == {"en", "ko"}
    assert not any(group.example.action.is_fault for group in done.result.notes)


@pytest.mark.parametrize(
    "make", [pd.Series, pl.Series, pa.array, lambda urls: pa.chunked_array([urls])]
)
def test_a_lone_column_is_of_urls(built, make):
    assert built(make(["/a", "/b"])).urls == ["/a", "/b"]


def test_a_results_first_column(built):
    assert len(built(queried(lambda result: result.scalars())).urls) == 3


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_is_not_copied_row_by_row(built, make, monkeypatch):
    """Only the few rows that a header is told by become Python objects."""
    frame, sizes = make({"loc": [f"/{n}" for n in range(5000)], "on": [True, False] * 2500}), []
    for kind, name in ((pl.Series, "to_list"), (pd.Series, "to_list")):
        real = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda s, real=real: (sizes.append(len(s)), real(s))[1])
    assert sum(batch.rows for batch in table_batches(frame, "", Choice(TableOptions()))) == 5000
    assert 0 < max(sizes) < 1000
    assert len(built(frame, where={"on": "true"}).urls) == 2500


def test_pandas_dicts_keep_their_own_keys(built):
    links = [{"ko": "/a", "en": "/en/a"}, {"ko": "/b", "ja": "/ja/b"}, float("nan")]
    done = built(pd.DataFrame({"loc": ["/a", "/b", "/c"], "alternates": links}))
    assert (done.links["/b"], done.links["/c"]) == (links[1], {})


def test_a_table_with_no_urls_names_its_columns():
    with pytest.raises(UsageError, match="price"):
        build(pl.DataFrame({"price": [1], "stock": [2]}), BASE)
    with pytest.raises(UsageError, match="The source is empty"):
        build(pd.DataFrame(), BASE)


def test_a_reading_is_a_frame_that_builds_the_same_again(built):
    video = Video("/t.png", "Title", "About", "/v.mp4", duration=9, tags=["a", "b"], live=False)
    pages = [
        Page("/a", "2025-03-09T10:00:00+09:00", "en", 1, "shop", "daily", 0.5, images=["/1.png"]),
        Page("/가", date(2025, 3, 1), "ko", 1, videos=[video]),
        Page("/n", news=News("Daily", "ko", datetime.now(UTC), "A title")),
    ]
    out = built(pages).out
    frame = read(out).to_frame()
    row = frame.filter(section="shop").row(0, named=True)
    assert (row["loc"], row["priority"], row["images"]) == (f"{BASE}/a", 0.5, [f"{BASE}/1.png"])
    assert row["alternates"][0] == {"hreflang": "en", "href": f"{BASE}/a"}
    for source in (frame, frame.to_pandas(), frame.to_arrow()):
        assert snapshot(built(source).out) == snapshot(out)
    assert not diff(out, frame)


def test_a_reading_that_has_begun_gives_no_part_of_a_frame():
    reading = read(write("a.xml", urlset("/a", "/b")))
    next(reading)
    with pytest.raises(UsageError, match="has begun"):
        reading.to_frame()
    assert read(write("b.xml", urlset())).to_frame().shape == (0, 11)
