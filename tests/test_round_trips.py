"""`build`, `read`, `check` and `diff` together."""

import json
import os
import sys
from pathlib import Path

import pytest
import strategies
from hypothesis import given
from strategies import RICH
from support import BASE, entries, entry, found, index, run, short, snapshot, urlset, write

from sitemapsmith import IncompleteError, Page, RefusedError, check, diff, read


@given(strategies.pages, strategies.options)
def test_what_build_publishes_reads_and_checks(built, pages, options):
    done = built(pages, **options)
    pages = {short(page.loc): page for page in read(done.out)}
    assert {
        url: {c: short(href) for c, href in page.alternates.items()} for url, page in pages.items()
    } == done.links
    assert {
        url: page.lastmod and page.lastmod.isoformat() for url, page in pages.items()
    } == done.dates
    limits = {name: options[name] for name in options.keys() & {"max_urls", "max_bytes"}}
    # An x-default that several clusters share cannot link back to all, as the build says too.
    assert found(check(done.out, **limits)) <= done.rules & {
        "identical-lastmod",
        "hreflang-no-return",
    }


def test_extensions_survive_every_way_round(built):
    out = built(RICH).out
    assert found(check(out)) == {"old-news"}
    as_json = write("p.jsonl", run("read", out, "--format", "jsonl").stdout)
    for source in (out / "sitemap.xml", read(out), as_json):
        assert snapshot(built(source).out) == snapshot(out)


def test_repair_needs_no_base_url():
    rows = [
        entry("/en?a=1&b=2", en="/en?a=1&b=2", ko_KR="/소개"),
        "/x;jsessionid=ABC",
        "http://example.com/x",
    ]
    write("old.xml", "\n" + urlset(*rows))
    done = run("build", "old.xml")
    assert "malformed-xml" in done.stderr
    assert sorted(entries("public")) == ["/%EC%86%8C%EA%B0%9C", "/en?a=1&b=2", "/x"]
    assert found(check("public")) == set()


def test_append(built):
    built([Page(f"/{number}", section="old") for number in range(9)], out="public", max_urls=4)
    write("new.csv", "loc,lastmod\n/1,2025-03-09\n/new,")
    done = built([Path("public/sitemap.xml"), Path("new.csv")], out="public", max_urls=4)
    assert (len(done.urls), done.dates["/1"]) == (10, "2025-03-09")
    assert done.entries["/1"].file.startswith("sitemap-old.")


def test_a_partly_read_source_publishes_nothing(built):
    write("a.xml", urlset("/a"))
    with pytest.raises(IncompleteError, match=r"gone\.xml"):
        built(write("old.xml", index("/a.xml", "/gone.xml")), out="public")
    assert not Path("public").exists()


def test_another_tools_sitemap_is_guarded_against_shrinking(built):
    write("public/sitemap.xml", index("/ko/sitemap.xml", "/gone.xml"))
    write("public/ko/sitemap.xml", urlset(*(f"/ko/{number}" for number in range(100))))
    with pytest.raises(RefusedError, match="lists 100 URLs"):
        built(["/a"], out="public")


def test_diff_however_each_is_split(built):
    same = [Page("/한", "2025-03-09T09:00:00+09:00", priority=0.5, images=["/1.png", "/2.png"])]
    new = built(
        [
            *same,
            Page("/b", "2025-04-01"),
            "/new",
            Page("/c", alternates={"en": "/c", "de": "https://example.de/"}),
        ],
        max_urls=1,
    ).out
    images = "".join(
        f"<image:image><image:loc>{BASE}/{n}.png</image:loc></image:image>" for n in (2, 1)
    )
    first = entry("/한", f"<lastmod>2025-03-09T00:00:00Z</lastmod><priority>.50</priority>{images}")
    write("old.xml", urlset(first, "/b", "/c", "/gone"))
    done = run("diff", "old.xml", new)
    assert done.stdout.replace(BASE, "") == "+ /new\n- /gone\n~ /b (lastmod)\n~ /c (alternates)\n"
    assert (done.returncode, done.stderr) == (0, "1 added, 1 removed, 2 changed, 1 unchanged.\n")
    assert json.loads(run("diff", "old.xml", new, "--format", "json").stdout)["added"] == [
        f"{BASE}/new"
    ]
    assert not diff(new, new)
    assert len(diff(write("empty.xml", urlset()), new).added) == 4


def test_diff_says_nothing_of_a_partly_read_sitemap():
    done = run("diff", write("old.xml", urlset("/a")), write("new.xml", index("/gone.xml")))
    assert (done.returncode, done.stdout) == (3, "")


def test_rows_of_many_files_keep_their_own_file(built):
    write("old/sitemap.xml", index("/a.xml", "/sub/b.xml"))
    write("old/a.xml", urlset(entry("/1", "<lastmod>25/03/2025</lastmod>")))
    write("old/sub/b.xml", urlset("/sub/2", entry("/3#top", "<lastmod>04/03/2025</lastmod>")))
    places = {(f.rule, Path(f.file).name, short(f.url)) for f in check("old").findings}
    assert places == {
        ("bad-lastmod", "a.xml", "/1"),
        *((rule, "b.xml", "/3#top") for rule in ("bad-lastmod", "fragment", "out-of-scope")),
    }
    done = built(Path("old/sitemap.xml"))
    assert done.dates == {"/1": "2025-03-25", "/3": "2025-03-04", "/sub/2": None}
    assert [(Path(note["file"]).name, note["line"]) for note in done.notes("fragment")] == [
        ("b.xml", 4)
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_folder_whose_name_is_not_utf8():
    folder = os.fsdecode("사이트".encode("cp949"))
    sitemap = write(f"{folder}/sitemap.xml", index("/a.xml"))
    write(f"{folder}/a.xml", urlset("/a#top"))
    commands = [["check", folder, "--format", form] for form in ("json", "junit", "html")]
    commands += [
        ["read", folder, "--format", "jsonl"],
        ["build", sitemap],
        ["diff", folder, "public"],
    ]
    for command in commands:
        done = run(*command)
        assert (done.returncode, f"{BASE}/a#top" in done.stdout + done.stderr) == (0, True)
