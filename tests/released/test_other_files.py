"""The files in `0.2.0` were written by that release (commit b098c25), and still work."""

import shutil
from pathlib import Path

from support import BASE

from sitemapsmith import check, notify

RELEASED = Path(__file__).with_name("0.2.0")


def test_a_file_of_changes():
    changes = shutil.copy(RELEASED / "changes.json", ".")
    (sent,) = notify(changes=changes, key="0123456789abcdef", dry_run=True)
    assert sent.urls == [f"{BASE}/new", f"{BASE}/dated", f"{BASE}/gone"]


def test_a_sheet_of_pairs(built):
    links = built(RELEASED / "pairs.csv").links
    assert (len(links), links["/en/b"]) == (5, {"en": "/en/b", "ko": "/b"})


def test_a_baseline():
    site = RELEASED.with_name("baseline") / "site"
    report = check(site, BASE, pages=True, baseline=RELEASED / "known.json")
    assert (report.findings, report.known > 15) == ([], True)
