"""The shrink guard covers each source, section and language, and whatever sitemap is live."""

import gzip
import re
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support import BASE, entries, index, run, snapshot, urlset, write

from sitemapsmith import News, Page, RefusedError, UsageError

LOCALES = {"ko": "/", "en": "/en/"}


def paths(folder, count):
    return [f"{folder}{number}" for number in range(count)]


def table(name, urls):
    return write(name, "\n".join(["loc", *urls, ""]))


@pytest.fixture
def refused(built):
    """Asserts that a build into `site` changes nothing, and that --allow-shrink lets it."""

    def build_twice(source, message, **options):
        before = snapshot("site")
        with pytest.raises(RefusedError, match=f"{message}.*--allow-shrink"):
            built(source, out="site", **options)
        assert snapshot("site") == before
        return built(source, out="site", allow_shrink=True, **options)

    return build_twice


def test_a_source_with_no_rows(built, refused):
    sources = [table("a.csv", paths("/a", 600)), table("b.csv", paths("/b", 400))]
    built(sources, out="site")
    table("b.csv", [])
    refused(sources, r"no row in b\.csv, and 400 of the 1,000 live URLs")


def test_an_empty_source_that_loses_nothing_is_a_warning(built):
    built(["/a", "/한글?a=1&b=2"], out="site")
    done = built([Path("site/sitemap.xml"), write("new.txt", "")], out="site")
    assert [(note["file"], note["action"]) for note in done.report] == [("new.txt", "warning")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("/shop/", "/blog/"),
        ("/ko/shop/", "/ko/blog/"),
        ("/item-", "/post-"),
        ("/v?item=", "/v?post="),
    ],
)
def test_a_source_that_has_lost_most_of_its_rows(built, refused, first, second):
    sources = [table("a.csv", paths(first, 600)), table("b.csv", paths(second, 400))]
    built(sources, out="site")
    table("b.csv", paths(second, 10))
    refused(sources, re.escape(f"family {second}… has 400 URLs, and this build would leave 10"))


def shop_and_blog(posts, section="blog"):
    return [*paths("/p", 100), *(Page(url, section=section) for url in paths("/b", posts))]


def test_a_section(built, refused):
    built(shop_and_blog(20), out="site")
    refused(shop_and_blog(9), "section blog has 20 URLs, and this build would leave 9")


@pytest.mark.parametrize("layout", [{}, {"max_urls": 50}, {"split_by_language": True}])
@pytest.mark.parametrize("english", ["/en/", "/en/only-"])
def test_a_language_by_its_locale(built, refused, layout, english):
    korean, options = paths("/", 100), {"locales": LOCALES, **layout}
    built(korean + paths(english, 20), out="site", **options)
    refused(korean + paths(english, 9), "language en has 20 URLs", **options)


def test_a_language_by_its_column(built, refused):
    def pages(english):
        counts = {"ko": 100, "en-GB": english}
        return [Page(f"/{c}{n}", lang=c, group=n) for c in counts for n in range(counts[c])]

    built(pages(40), out="site", x_default="en-GB")
    refused(pages(0), "language en-gb has 40 URLs, and this build would leave 0")


@pytest.mark.parametrize("memory_bytes", [1, 1 << 30], ids=["on disk", "in memory"])
def test_a_part_that_is_only_renamed_or_is_small_or_loses_half_may_go(
    built, monkeypatch, memory_bytes
):
    monkeypatch.setattr("sitemapsmith.bulk.memory.budget", lambda: memory_bytes)
    both = paths("/", 30) + paths("/en/", 30)
    built(shop_and_blog(38) + both, out="site", locales=LOCALES)
    for pages in (
        shop_and_blog(38, "posts"),
        shop_and_blog(19, "posts"),
        shop_and_blog(1, "posts"),
    ):
        assert len(built(pages + both, out="site").urls) == len(pages + both)


def test_every_summary_gives_the_count_before_and_after():
    def summary(count, *options):
        return run("build", table("p.csv", paths("/", count)), "--base-url", BASE, *options)

    assert "0 before, 99 after" in summary(99).stderr
    assert (summary(1).returncode, len(entries("public"))) == (1, 99)
    assert "99 before, 1 after" in summary(1, "--allow-shrink", "--dry-run").stderr


THEIRS = urlset(*paths("/", 1000))


@pytest.mark.parametrize(
    "files",
    [
        {"sitemap-index.xml": index("/sitemap-0.xml"), "sitemap-0.xml": THEIRS},
        {"sitemap.xml.gz": gzip.compress(THEIRS.encode())},
        {"sitemap.xml": THEIRS, "sitemap.xml.gz": gzip.compress(THEIRS.encode())},
        {"robots.txt": f"Sitemap: {BASE}/maps/all.xml", "maps/all.xml": THEIRS},
    ],
    ids="+".join,
)
def test_another_tools_sitemap_under_any_name(built, refused, files):
    for name, content in files.items():
        write(f"site/{name}", content)
    assert refused(paths("/", 3), "lists 1,000 URLs").result.urls_before == 1000
    assert built(paths("/", 3), out="site").result.urls_before == 3


def test_an_index_whose_children_are_elsewhere(refused):
    write("site/sitemap.xml", index("https://cdn.example.net/maps/a.xml", "/blog/wp-sitemap.xml"))
    refused(["/a"], r"cdn\.example\.net/maps/a\.xml, .*/blog/wp-sitemap\.xml")


def test_a_child_that_someone_added_to_our_index(built, refused):
    ours = built(paths("/", 3), out="site", max_urls=2).out / "sitemap.xml"
    added = f"<sitemap><loc>{BASE}/blog/sitemap.xml</loc></sitemap></sitemapindex>"
    write(ours, ours.read_text().replace("</sitemapindex>", added))
    refused(paths("/", 3), r"/blog/sitemap\.xml", max_urls=2)


def test_the_root_sitemap_is_not_lost_to_a_second_host(built, refused):
    built(["/a"], out="site")
    locales = {"en": "/", "ko": "https://example.kr/"}
    refused(["/a", "https://example.kr/a"], r"site/sitemap\.xml would go", locales=locales)
    assert (
        "example.kr/sitemap.xml goes" in built(["/a"], out="site", locales=locales).result.hints[0]
    )


def test_damaged_and_missing_live_files_do_not_stop_their_repair(built):
    pages = paths("/", 30) + paths("/en/", 30)
    before = snapshot(built(pages, out="site", locales=LOCALES, max_urls=40).out)
    name = max(name for name in before if name.endswith(".gz"))
    write(f"site/{name}", before[name][:-30])
    Path("site", min(before)).unlink()
    assert snapshot(built(pages, out="site", locales=LOCALES, max_urls=40).out) == before


@pytest.mark.parametrize(
    "new",
    [
        paths("/undefined/", 51),
        paths("/products/x", 100),
        paths("/products/", 49) + paths("/x", 90),
    ],
)
def test_other_pages_make_up_for_none_that_go(built, refused, new):
    built(paths("/products/", 100), out="site")
    refused(new, r"lists 100 URLs, and this build would leave \d+, beside \d+ new ones")


@pytest.mark.parametrize("folder", ["/shop/", "/en/products/", "/view.php?id="])
def test_a_rename_that_keeps_the_count_and_the_last_segments(built, folder):
    built(paths("/products/", 100), out="site")
    assert len(built(paths(folder, 100)[3:], out="site").urls) == 97


def test_pages_that_end_alike_are_not_all_renamed_to_a_few(built, refused):
    built([f"/products/{n}/view" for n in range(100)], out="site")
    refused([f"/undefined/{n}/view" for n in range(51)], "lists 100 URLs")


def test_articles_come_and_go(built):
    news = News("Daily", "ko", datetime.now(UTC), "A title")
    for day in "ab":
        done = built([Page(url, news=news) for url in paths(f"/{day}", 30)], out="site")
    assert done.urls[0] == "/b0"


def test_pages_that_gave_a_crawler_no_answer_keep_their_entries(built):
    built([Page(url, "2025-03-09") for url in paths("/", 100)], out="site")
    rows = (f"/{n},{200 if n > 45 else 404 if n == 45 else (429, 503)[n % 2]}" for n in range(100))
    done = built(write("crawl.csv", "\n".join(["Address,Status Code", *rows, ""])), out="site")
    assert (len(done.urls), "/45" in done.urls, done.dates["/0"]) == (99, False, "2025-03-09")
    assert len(done.notes("page-unreachable")) == 45


@pytest.mark.parametrize("name", ["feed.xml", "feed.xml.gz"])
def test_a_name_that_is_a_feeds(built, name):
    feed = (
        b"<?xml version='1.0'?><!-- <urlset> --><rss><channel><title>News</title></channel></rss>"
    )
    file = write(f"site/{name}", data := gzip.compress(feed) if name.endswith(".gz") else feed)
    with pytest.raises(UsageError, match=f"{name} is no XML sitemap"):
        built(["/a"], out="site", name=name, allow_shrink=True)
    assert file.read_bytes() == data
    write(file, urlset("/a"))
    assert built(["/a"], out="site", name=name).result.published


@pytest.mark.parametrize(("kept", "is_refused"), [(8000, False), (4200, False), (3900, True)])
def test_a_section_that_is_large_enough_to_be_judged_by_a_sample(built, kept, is_refused):
    small = [Page(url, section="blog") for url in paths("/b", 30)]
    built(paths("/p", 8000) + small, out="site", max_urls=3000)
    new = paths("/p", kept) + paths("/undefined/x", 8000 - kept) + small
    with pytest.raises(RefusedError) if is_refused else nullcontext():
        built(new, out="site", max_urls=3000)
    with pytest.raises(RefusedError, match="section blog"):
        built(sorted(set(entries("site")) - {p.loc for p in small}), out="site", max_urls=3000)
