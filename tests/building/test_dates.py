from datetime import UTC, date, datetime

import pytest
from support import write

from sitemapsmith import Page, UsageError

SPELLINGS = [
    *("2025-03-09", "2025/3/9", "2025. 3. 9.", "2025년 3월 9일", "20250309", "9 Mar 2025", "45725"),
    *("March 9th, 2025", "09-Mar-25", "2025年3月9日", "2025.03.09 (일)", "Sunday, March 9, 2025"),
    *("2025-03-09 14:05:00", "2025-03-09T14:05", date(2025, 3, 9), datetime(2025, 3, 9, 14, 5)),
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_spellings_of_a_day(built, text):
    assert built([Page("/a", text)]).dates == {"/a": "2025-03-09"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2025-03-09 14:05:00", "2025-03-09T14:05:00+09:00"),
        ("2025-03-09 오후 2:05:07", "2025-03-09T14:05:07+09:00"),
        ("Mar 9, 2025 2:05 PM", "2025-03-09T14:05:00+09:00"),
        ("2025-03-09T14:05:07.123Z", "2025-03-09T14:05:07+00:00"),
        ("2025-03-09 14:05:07+05:30", "2025-03-09T14:05:07+05:30"),
        ("2025-03-09 9:05", "2025-03-09T09:05:00+09:00"),
        ("2025-03-09T14:05+05:30", "2025-03-09T14:05:00+05:30"),
        ("2025-03-09 14:05:7", "2025-03-09T14:05:07+09:00"),
        ("2025년 3월 9일 14시 5분 +05:30", "2025-03-09T14:05:00+05:30"),
        ("2025-03-09 14:05:07+00", "2025-03-09T14:05:07+00:00"),
        ("Sun, 09 Mar 2025 14:05:07 GMT", "2025-03-09T14:05:07+00:00"),
        (datetime(2025, 3, 9, 14, 5, tzinfo=UTC), "2025-03-09T14:05:00+00:00"),
        ("2025-03-09", "2025-03-09"),
        ("1741529107", "2025-03-09T14:05:07+00:00"),
        ("1741529107999", "2025-03-09T14:05:07+00:00"),
        ("1741529107.5", "2025-03-09T14:05:07+00:00"),
        ("1000000001", "2001-09-09T01:46:41+00:00"),
        ("20250309140507", "2025-03-09T14:05:07+09:00"),
    ],
)
def test_times(built, text, expected):
    assert built([Page("/a", text)], timezone="Asia/Seoul").dates == {"/a": expected}


def test_an_ambiguous_column_names_the_option(built):
    table = write("p.csv", "URL,Last Modified\n/a,03/09/2025\n/b,2025-01-01\n")
    with pytest.raises(UsageError, match=r"p.csv:2: '03/09/2025' .*'Last Modified'.*--date-order"):
        built(table)
    assert built(table, date_order="dmy").dates["/a"] == "2025-09-03"
    assert built(table, date_order="mdy").dates["/a"] == "2025-03-09"


def test_a_late_row_settles_the_order(built):
    pages = [Page(f"/{number}", "03/09/2025") for number in range(20_000)]
    assert set(built([*pages, Page("/z", "03/25/2025")]).dates.values()) == {
        "2025-03-09",
        "2025-03-25",
    }


def test_empty_impossible_and_future_dates(built):
    texts = ["", "2025-02-30", "2999-01-01", "0001-01-01T00:00:00Z", "yesterday"]
    done = built([Page(f"/{number}", text) for number, text in enumerate(texts, 1)])
    assert set(done.dates.values()) == {None}
    assert sorted(note["line"] for note in done.notes("bad-lastmod")) == [2, 4, 5]
    assert [note["line"] for note in done.notes("future-lastmod")] == [3]


@pytest.mark.parametrize("step", [1, -1])
def test_the_later_date_wins(built, step):
    texts = {
        "/a": ["2025-03-09", "2025-04-01", None],
        "/b": ["2025-03-10T01:00:00+09:00", "2025-03-09T20:00:00Z"],
    }
    pages = [Page(url, text) for url in texts for text in texts[url]]
    assert built(pages[::step]).dates == {"/a": "2025-04-01", "/b": "2025-03-09T20:00:00+00:00"}


def test_changefreq_and_priority(built):
    done = built(
        [Page("/a", changefreq="Daily", priority="0,8"), Page("/b", changefreq="often", priority=2)]
    )
    assert [child.text for child in done.entries["/a"].element][1:] == ["daily", "0.8"]
    assert len(done.entries["/b"].element) == 1
    assert {"bad-changefreq", "bad-priority"} <= done.rules
