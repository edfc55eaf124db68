"""The files in `0.2.0` were written by that release (commit b098c25), and still work."""

import shutil
from pathlib import Path

from support import BASE, entries

from sitemapsmith import build, check, notify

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


def test_sections_whose_names_were_stored_only_by_their_spelling():
    shutil.copytree(RELEASED / "sections", "site")
    build(["/sharp"], BASE, out="site", only_section="C#")
    build(["/goods/1", "/goods/2", "/goods/3"], BASE, out="site", only_section="상품")
    build(["/goods/4"], BASE, out="site", only_section="상품")
    files = {url: entry.file for url, entry in entries("site").items()}
    assert sorted(files) == ["/cpp/1", "/cpp/2", "/de/d", "/goods/4", "/sharp"]
    assert (files["/cpp/1"], files["/goods/4"]) == ("sitemap-c.xml", "sitemap-sangpum.xml.gz")
