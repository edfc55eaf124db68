"""The memory budget, and work that is too large for it."""

import polars as pl
import pytest
from strategies import RICH
from support import BASE, snapshot

from sitemapsmith import Page, Video, read
from sitemapsmith.bulk import memory, spool
from sitemapsmith.model.batch import Batch, Coverage, Document
from sitemapsmith.pipeline import driver
from sitemapsmith.pipeline.schemas import bucketed
from sitemapsmith.sources.sitemap import sitemap_batches
from sitemapsmith.xml.plain_columns import TagColumn

MIB = 1 << 20


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/", {"memory.max": 256 * MIB}, 256),
        ("0::/", {"memory.max": "max"}, 512),
        ("0::/", {"memory.max": 4096 * MIB}, 512),
        ("0::/pod/job", {"pod/job/memory.max": "max", "pod/memory.max": 300 * MIB}, 300),
        # Under cgroup v1, a container sees its host's name for the group, and the group as the top.
        (
            "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1",
            {"memory/memory.limit_in_bytes": 400 * MIB},
            400,
        ),
        (None, {}, 512),
    ],
)
def test_the_budget_is_the_containers_limit_where_that_is_lower(
    tmp_path, monkeypatch, own, files, expected
):
    for name, limit in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{limit}\n")
    if own:
        (tmp_path / "own").write_text(f"{own}\n")
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    assert memory.budget.__wrapped__() == expected * MIB


def calls_of(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(name) or function(*given))
    return calls


PAGES = [Page(f"/{n % 2900}", lang=["ko", "en", "ja"][n % 3], group=n // 3) for n in range(3000)]


def test_rows_partly_in_memory_and_partly_on_disk_give_the_same_bytes(built, monkeypatch):
    in_memory = snapshot(built(PAGES + RICH, max_urls=500).out)
    writes = calls_of(monkeypatch, spool, "write_buckets")
    monkeypatch.setattr("sitemapsmith.sources.records.BATCH_ROWS", 400)
    monkeypatch.setattr(memory, "part_bytes", lambda: 20_000)
    monkeypatch.setattr(memory, "is_tight", lambda: len(writes) < 3)
    assert snapshot(built(PAGES + RICH, max_urls=500).out) == in_memory
    assert len(writes) >= 3


def test_a_site_that_is_spread_over_more_buckets_gives_the_same_bytes(built, monkeypatch):
    in_memory = snapshot(built(PAGES + RICH, max_urls=500).out)
    fanouts = []

    def spread(rows, *hashes, fanout):
        fanouts.append(fanout)
        return bucketed(rows, *hashes, fanout=fanout)

    monkeypatch.setattr(driver, "bucketed", spread)
    monkeypatch.setattr(memory, "budget", lambda: 60_000)
    assert snapshot(built(PAGES + RICH, max_urls=500).out) == in_memory
    assert fanouts


@pytest.mark.parametrize("budget", [2000, 512 * MIB], ids=["on disk", "in memory"])
def test_videos_with_different_fields_are_merged_for_one_page(built, monkeypatch, budget):
    monkeypatch.setattr(memory, "budget", lambda: budget)
    usual = {"thumbnail_loc": "/t.jpg", "title": "Mug", "description": "A mug"}
    played, stored = (
        Video(**usual, player_loc="/p", tags=["a"]),
        Video(**usual, content_loc="/v.mp4"),
    )
    done = built(
        [
            Page("/a", videos=[played]),
            {"loc": "/a", "videos": [stored, played]},
            Page("/a", videos=[stored]),
        ]
    )
    (page,) = read(done.out)
    assert [(video.content_loc, video.player_loc, video.tags) for video in page.videos] == [
        (None, f"{BASE}/p", ["a"]),
        (f"{BASE}/v.mp4", None, []),
    ]


def test_two_large_runs_of_long_urls_are_not_joined_in_one_batch():
    file = Document("sitemap.xml", kind="urlset")
    locs = [pl.Series(["a" * size * MIB]) for size in (9, 6, 3, 9)]
    runs = [Batch("", {"loc": loc}, documents=[file]) for loc in locs]
    assert [batch.rows for batch in sitemap_batches(runs, "", Coverage.WHOLE)] == [1, 2, 1]


def test_long_links_count_towards_the_size_of_a_batch():
    file = Document("sitemap.xml", kind="urlset")
    links = TagColumn("alternates", pl.Series(["a" * 7 * MIB]), pl.Series([0], dtype=pl.UInt32))
    runs = [Batch("", {"loc": ["/a"], "alternates": links}, documents=[file])] * 2
    assert [batch.rows for batch in sitemap_batches(runs, "", Coverage.WHOLE)] == [1, 1]
