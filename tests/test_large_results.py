"""Findings, pages and changes that do not fit in memory give the same results from the disk."""

import errno
import json
import pickle
import random
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest
from support import BASE, canonical, entry, page, site_folder, urlset, write

from sitemapsmith import IncompleteError, RefusedError, Site, build, check, diff, notify
from sitemapsmith.bulk.storage import ScratchFile

TINY_BUDGET = 64 * 1500


@pytest.fixture
def both_ways(monkeypatch):
    """What a job gives, once that has proved the same in memory and on disk."""
    files, open_file = [], ScratchFile.__init__
    monkeypatch.setattr(ScratchFile, "__init__", lambda file: files.append(open_file(file)))

    def result_of(job):
        files.clear()
        in_memory = job()
        assert not files
        with monkeypatch.context() as patch:
            patch.setattr("sitemapsmith.bulk.memory.budget", lambda: TINY_BUDGET)
            for name in ("part_bytes", "held_bytes"):  # the stages run as before
                patch.setattr(f"sitemapsmith.bulk.memory.{name}", lambda: 1 << 24)
            patch.setattr("sitemapsmith.text.json_stream.PIECE_BYTES", 700)
            assert job() == in_memory
        assert files
        return in_memory

    return result_of


def faulty_entries(numbers):
    entries = ["<url><lastmod>2025-03-09</lastmod></url>"] * 3
    for n in numbers:
        entries += [
            entry(f"/ko/item/{n}", f"<lastmod>2025/03/{n % 9}</lastmod>", en=f"/en/item/{n}"),
            entry(f"/ko/item/{n};jsessionid=A1B2"),
            entry(f"/en/item/{n}", en=f"/en/item/{n}", zz_zz=f"/zz/{n}", ko=f"/ko/item/{n % 7}"),
            entry(f"/소개/{n % 5}?password=hunter{n}"),
        ]
    random.Random(1).shuffle(entries)
    return entries


def written(path):
    if path.suffix != ".xlsx":
        return path.read_bytes()
    with zipfile.ZipFile(path) as book:
        return b"".join(book.read(name) for name in book.namelist() if "worksheets" in name)


def report(name, target="s.xml", site=BASE, **options):
    check(target, site, output=name, **options)
    return written(Path(name))


@pytest.mark.parametrize("form", "text json junit github markdown html csv xlsx".split())
def test_every_form_of_a_report(both_ways, form, monkeypatch):
    monkeypatch.setattr("sitemapsmith.reports.html_data.MAX_FINDINGS", 100)
    monkeypatch.setattr("sitemapsmith.reports.html_data.MAX_PAGES", 50)
    write("s.xml", urlset(*faulty_entries(range(30))))
    text = both_ways(lambda: report(f"report.{form}", format=form))
    assert b"duplicate-url" in text and b"hunter" not in text


@pytest.mark.parametrize(("old", "new"), [("\n", ""), ("><", ">\n<")])
def test_a_sitemap_on_one_line_and_one_with_a_line_for_each_tag(both_ways, old, new):
    write("s.xml", urlset(*faulty_entries(range(30))).replace(old, new))
    findings = json.loads(both_ways(lambda: report("report.json")))["findings"]
    assert sum(finding["cause"] == "session-id" for finding in findings) == 30


def test_pages_and_what_follows_from_them(both_ways):
    files = {f"ko/{n}.html": page(canonical("/en/0.html"), "", f"/gone/{n}") for n in range(20)}
    files |= {f"en/{n}.html": page() for n in range(25)}
    links = [{code: f"/{code}/{n}.html" for code in ("en", "ko")} for n in range(20)]
    entries = [entry(path, **own) for own in links for path in own.values()]
    site_folder(files | {"sitemap.xml": urlset(*entries)})
    assert b"hreflang-bad-target" in both_ways(lambda: report("r.xlsx", "dist", pages=True))


@pytest.mark.parametrize("indent", [None, 2])
def test_a_baseline(both_ways, indent):
    known = check(write("s.xml", urlset(*faulty_entries(range(30)))), BASE).to_dict()
    write("known.json", json.dumps(known, indent=indent))
    write("s.xml", urlset(*faulty_entries(range(10, 40))))
    site, options = Site(BASE, exclude="/en/item/3*"), {"ignore": "session-id"}
    found = json.loads(
        both_ways(lambda: report("r.json", site=site, baseline="known.json", **options))
    )
    assert all([found["findings"], found["known"], found["unchecked"], found["summary"]["fixed"]])


def pages(numbers, day):
    return [
        {"loc": f"/소개/{n}", "lastmod": f"2025-03-{day + n % 2 * day:02}", "priority": 0.5}
        | ({"priority": day / 10} if n % 3 else {})
        for n in numbers
    ]


@pytest.mark.parametrize("form", ["text", "json", "markdown", "csv", "xlsx"])
def test_every_form_of_a_diff(both_ways, form):
    repeats = [entry(f"/{n % 20}", f"<priority>0.{n % 7}</priority>") for n in range(60)]
    write("old.xml", urlset(*repeats, *(f"/{n}" for n in range(20, 90))))
    new = [{"loc": f"/{n}", "priority": 0.9} for n in range(10, 60)] + pages(range(70), 1)

    def compare():
        found = diff("old.xml", new, BASE, output=f"diff.{form}", format=form)
        return found, written(Path(f"diff.{form}"))

    found, _ = both_ways(compare)
    assert (len(found.added), len(found.removed), len(found.changed)) == (70, 40, 50)


def test_changes_pile_up_and_are_sent(both_ways, serve):
    base = serve().url

    def nights():
        shutil.rmtree("site", ignore_errors=True)
        build(pages(range(90), 1), base, out="site")
        write("changes.json", "")
        for numbers, day in ((range(20, 120), 2), (range(10, 110), 5)):
            build(pages(numbers, day), base, out="site", changes="changes.json")
        sent = notify(
            changes="changes.json", key="0123456789", dry_run=True, endpoint="http://127.0.0.1:9/"
        )
        return Path("changes.json").read_text(), sent

    text, (sent,) = both_ways(nights)
    changes = json.loads(text)
    assert text == json.dumps(changes, indent=2) + "\n"
    assert [len(changes[kind]) for kind in ("added", "removed", "changed")] == [30, 20, 70]
    assert len(sent.urls) == 120


def test_the_guard_counts_each_page_of_another_tools_sitemap_once(both_ways):
    write("site/sitemap.xml", urlset(*(f"/item/{n % 150}" for n in range(200))))

    def refusal():
        with pytest.raises(RefusedError) as refused:
            build([f"/item/{n}" for n in range(30)], BASE, out="site")
        return str(refused.value)

    assert "lists 150 URLs, and this build would leave 30." in both_ways(refusal)


def test_a_builds_notes_as_a_workbook(both_ways):
    def notes():
        build([f"/item/{n}?utm_source=mail" for n in range(50)], BASE, report="notes.xlsx")
        return written(Path("notes.xlsx"))

    assert both_ways(notes).count(b"tracking-parameter") == 50


def test_results_can_be_sent_to_another_process(both_ways):
    write("s.xml", urlset(*faulty_entries(range(30))))

    def copies():
        results = check("s.xml", BASE), diff("s.xml", ["/a"], BASE)
        return [pickle.loads(pickle.dumps(result)).to_dict() for result in results]

    assert both_ways(copies)[1]["added"] == [f"{BASE}/a"]


def test_a_full_disk_is_named(monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write("s.xml", urlset(*faulty_entries(range(30))))
    check("s.xml", BASE, output="known.json")
    monkeypatch.setattr("sitemapsmith.bulk.memory.budget", lambda: TINY_BUDGET)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    for options in ({}, {"baseline": "known.json"}):
        with pytest.raises(IncompleteError, match=r"No space left on device.*set TMPDIR"):
            check("s.xml", BASE, **options)
