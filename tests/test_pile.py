"""A pile's relational operations give what Polars gives, in memory and from the disk."""

import random

import polars as pl
import pytest

from sitemapsmith.bulk import memory
from sitemapsmith.bulk.keys import paired
from sitemapsmith.bulk.pile import Pile


@pytest.fixture(autouse=True, params=[64 * 2000, memory.MOST_BYTES], ids=["on disk", "in memory"])
def budget(request, monkeypatch):
    monkeypatch.setattr(memory, "budget", lambda: request.param)


def table(name, numbers):
    """Some keys are repeated, and some are null."""
    keys = random.Random(name).choices([None, *(f"/page/{n}" for n in numbers)], k=400)
    return pl.DataFrame({"key": keys}).with_row_index(name)


def pile(rows):
    return Pile.of(rows.iter_slices(50))


LEFT, RIGHT = table("left", range(90)), table("right", range(60, 150))


@pytest.mark.parametrize("how", ["semi", "anti"])
def test_keeping_rows_by_anothers_keys(how):
    kept = getattr(pile(LEFT).indexed("key"), f"{how}_join")(pile(RIGHT), on="key")
    assert kept.whole().equals(LEFT.join(RIGHT, "key", how, maintain_order="left"))


def test_a_join_takes_the_first_match():
    firsts = RIGHT.unique("key", keep="first")
    joined = pile(LEFT).join(pile(RIGHT), ["right"], on="key")
    assert joined.whole().equals(LEFT.join(firsts, "key", "left", maintain_order="left"))


@pytest.mark.parametrize("keep", ["first", "last"])
def test_distinct_rows(keep):
    rows = LEFT.drop_nulls()
    expected = rows.unique("key", keep=keep, maintain_order=True)
    assert pile(rows).distinct("key", keep).whole().equals(expected)
    assert pile(LEFT).count_distinct("key") == expected.height


def test_counting_matches():
    theirs = RIGHT["key"].drop_nulls().to_list()
    counts = pile(LEFT).count_matches([pile(RIGHT)] * 2, on="key")
    assert counts.to_list() == [2 * theirs.count(key) for key in LEFT["key"]]


def test_equal_rows_keep_their_order_in_a_sort():
    assert pile(LEFT).sort("key").whole().equals(LEFT.sort("key", maintain_order=True))


def test_an_index_goes_with_the_column_that_is_replaced():
    assert pile(LEFT).indexed("key").with_columns(key=pl.lit("one")).count_distinct("key") == 1


def test_each_key_pairs_with_only_one_other():
    left, right = paired(pl.Series(["a", "a", "a", None]), pl.Series([None, "a", "b", "a"]))
    assert (left.arg_true().to_list(), right.arg_true().to_list()) == ([0, 1], [1, 3])
