"""Parquet files whose row groups are too large to read at once."""

from datetime import date
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest
from support import BASE, run, snapshot, write

from sitemapsmith.bulk import memory
from sitemapsmith.model.options import TableOptions
from sitemapsmith.sources import parquet
from sitemapsmith.sources.files import file_batches
from sitemapsmith.sources.parquet_footer import row_groups

ROWS = 600
FLAT = pl.DataFrame(
    {
        "about": [f"Words on {n} " * 20 if n % 100 else " " for n in range(ROWS)],
        "^stock.*$": [n if n == 300 else None for n in range(ROWS)],
        "url": [f"/{n}#top" if n % 50 else None for n in range(ROWS)],
        "lastmod": [date(2025, 3, n % 28 + 1) if n % 50 else None for n in range(ROWS)],
    }
)
NESTED = pl.DataFrame(
    {
        "loc": f"/{n}#top",
        "images": [f"/{n}/{k}.jpg" for k in range(n % 7)],
        "alternates": [{"hreflang": "ko", "href": f"/{n}"}],
    }
    for n in range(ROWS)
)


def stored(frame, group_rows=ROWS):
    pq.write_table(frame.to_arrow(), "p.parquet", row_group_size=group_rows, compression="none")
    return Path("p.parquet")


@pytest.fixture
def reads(monkeypatch):
    """The number of rows and the columns of each read."""
    asked, collect = [], pl.LazyFrame.collect

    def watched(query, *arguments, **options):
        frame = collect(query, *arguments, **options)
        if "Parquet SCAN" in query.explain(optimized=False):
            asked.append((frame.height, frame.columns))
        return frame

    monkeypatch.setattr(pl.LazyFrame, "collect", watched)
    return asked


def outcome(done):
    notes = [(note["rule"], note["line"], note["message"]) for note in done.report]
    hints = [hint.partition(": ")[2] for hint in done.result.hints]
    return snapshot(done.out), sorted(notes), hints, done.result.rows


@pytest.mark.parametrize("frame", [FLAT, NESTED], ids=["flat", "nested"])
@pytest.mark.parametrize("group_rows", [7, 250, ROWS])
def test_slices_give_what_the_whole_table_gives(built, monkeypatch, frame, group_rows):
    whole = outcome(built(frame))
    monkeypatch.setattr(parquet, "SLICE_BYTES", 3000)
    assert outcome(built(stored(frame, group_rows))) == whole


def test_a_row_with_no_url_is_reported_if_any_other_cell_is_filled(built, monkeypatch):
    monkeypatch.setattr(parquet, "SLICE_BYTES", 3000)
    notes = built(stored(FLAT)).report
    left_out = [note["line"] for note in notes if note["action"] == "left out"]
    assert sorted(left_out) == [51, 151, 251, 301, 351, 451, 551]


@pytest.mark.parametrize(("slice_bytes", "slices"), [(1 << 20, 1), (1, 32)])
def test_a_group_is_read_in_slices_but_never_in_very_many(
    built, monkeypatch, reads, slice_bytes, slices
):
    monkeypatch.setattr(parquet, "SLICE_BYTES", slice_bytes)
    built(stored(NESTED))
    counts = [count for count, _ in reads if count != parquet.SAMPLE_ROWS]
    assert (len(counts), sum(counts)) == (slices, ROWS)


def test_an_unused_column_that_is_too_large_is_never_read(built, monkeypatch, reads):
    monkeypatch.setattr(memory, "budget", lambda: 100_000)
    assert len(built(stored(FLAT.drop_nulls("url"))).urls) == 588
    assert {name for _, names in reads for name in names} == {"^stock.*$", "url", "lastmod"}


@pytest.mark.parametrize(("large", "small"), [("Page", "where"), ("en", "url"), ("where", "n")])
def test_a_large_column_that_the_header_depends_on_is_looked_into(built, monkeypatch, large, small):
    urls, words = [f"/{n}" for n in range(ROWS)], FLAT["about"]
    if large == "where":
        frame = pl.DataFrame({large: [url * 60 for url in urls], small: range(ROWS)})
    else:
        frame = pl.DataFrame({large: words, small: urls})
    whole = outcome(built(frame))
    monkeypatch.setattr(memory, "budget", lambda: 100_000)
    assert outcome(built(stored(frame))) == whole


@pytest.mark.parametrize("writer", ["pyarrow", "polars"])
def test_the_footer_is_read_as_pyarrow_reads_it(writer):
    path = stored(NESTED, 30)
    if writer == "polars":
        NESTED.write_parquet(path, row_group_size=30)
    with path.open("rb") as file:
        groups = row_groups(file)
    footer = pq.read_metadata(path)
    assert len(groups) == footer.num_row_groups == 20
    for number, group in enumerate(groups):
        theirs = footer.row_group(number)
        loc, images, codes, hrefs = (theirs.column(at).total_compressed_size for at in range(4))
        assert group.rows == range(number * 30, number * 30 + 30)
        assert group.stored == {"loc": loc, "images": images, "alternates": codes + hrefs}


def test_large_rows_that_lie_together_are_spread_over_batches(monkeypatch):
    monkeypatch.setattr("sitemapsmith.sources.frames.BATCH_ROWS", 10)
    images = [[f"/{n}/{k}.jpg" for k in range(100 if n < 20 else 0)] for n in range(ROWS)]
    path = stored(NESTED.select("loc").with_columns(images=pl.Series(images)))
    batches = [batch for batch in file_batches(path, TableOptions()) if batch.rows]
    assert [line for batch in batches for line in batch.lines] == list(range(1, ROWS + 1))
    assert max(sum(map(bool, batch.values("images"))) for batch in batches) <= 3


ENDLESS_TIMES = [
    pl.Series([2**63 - 1, 1741478400 * 10**6, 1 - 2**63]).cast(pl.Datetime("us", "Asia/Seoul")),
    pl.Series([2**31 - 1, 20156, 1 - 2**31], dtype=pl.Int32).cast(pl.Date),
]


@pytest.mark.parametrize("times", ENDLESS_TIMES, ids=["times", "days"])
@pytest.mark.parametrize("form", [stored, pl.DataFrame], ids=["file", "frame"])
def test_infinity_in_an_unused_column_does_no_harm(built, times, form):
    frame = pl.DataFrame({"url": ["/a", "/b", None], "valid_to": times})
    done = built(form(frame.with_columns(offer=pl.struct("valid_to"))))
    assert done.urls == ["/a", "/b"]
    assert [note["line"] for note in done.report if note["action"] == "left out"] == [3]


@pytest.mark.parametrize("times", ENDLESS_TIMES, ids=["times", "days"])
@pytest.mark.parametrize("more", [{}, {"images": [["/a.jpg"]] * 3}], ids=["flat", "nested"])
def test_infinity_is_no_date_of_change(built, times, more):
    done = built(stored(pl.DataFrame({"url": ["/a", "/b", "/c"], "lastmod": times, **more})))
    assert done.urls == ["/a", "/b", "/c"]
    assert [note["line"] for note in done.report if note["rule"] == "bad-lastmod"] == [1, 3]
    assert b"<lastmod>2025-03-09" in (done.out / "sitemap.xml").read_bytes()


def test_a_writer_that_leaves_out_each_columns_path(built):
    pq.write_table(pl.DataFrame({"url": ["/a", "/b"]}).to_arrow(), "p.parquet", store_schema=False)
    data = Path("p.parquet").read_bytes()
    # In Thrift: the next field is a list of one name, and the codec follows it.
    path, codec_without_it = b"\x19\x18\x03url\x15", b"\x25"
    assert data.count(path) == 1
    length = int.from_bytes(data[-8:-4], "little") - len(path) + 1
    data = data.replace(path, codec_without_it)[:-8] + length.to_bytes(4, "little") + b"PAR1"
    assert built(write("p.parquet", data)).urls == ["/a", "/b"]


def test_a_damaged_page_gives_one_line():
    urls = pl.DataFrame({"url": [f"/{n}" for n in range(40)]}).to_arrow()
    pq.write_table(urls, "p.parquet", compression="none", use_dictionary=False)
    data = Path("p.parquet").read_bytes()
    write("p.parquet", data.replace(b"\x02\x00\x00\x00/7", b"\xff\xff\xff\x7f/7"))
    done = run("build", "p.parquet", "--base-url", BASE)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
