import gc

import polars as pl
import pytest
from lxml import etree
from strategies import RICH
from support import BASE, SHARED, needs_shared, snapshot, urlset_files, xml_bytes
from usp.tree import sitemap_from_str

from sitemapsmith import News, Page, UsageError, Video
from sitemapsmith.model.limits import PROFILES, Limits


def numbered(count, **fields):
    return [Page(f"{BASE}/p/{number}", **fields) for number in range(count)]


def test_one_file_holds_50000_and_one_more_makes_an_index(built):
    assert [file.name for file in built(numbered(50_000)).result.files] == ["sitemap.xml"]
    done = built(numbered(50_001))
    assert [path.suffix for path in urlset_files(done.out)] == [".gz", ".gz"]
    assert len(done.entries) == 50_001


@pytest.mark.parametrize("profile", PROFILES)
def test_twenty_languages_split_by_bytes(built, profile):
    codes = "ko en ja zh de fr es it pt ru ar th vi id tr nl pl sv da fi".split()
    pages = [f"{BASE}/{code}/products/item-{number}" for number in range(2500) for code in codes]
    done = built(pages, locales={code: f"/{code}/" for code in codes}, profile=profile)
    files = {path.name: xml_bytes(path) for path in urlset_files(done.out)}
    assert sum(data.count(b"<url>") for data in files.values()) == 50_000
    assert sum(map(len, files.values())) > 52_428_800
    assert max(map(len, files.values())) <= PROFILES[profile].bytes
    assert {name.endswith(".gz") for name in files} == {profile != "naver"}
    assert {f.name: f.bytes for f in done.result.files if not f.is_index} == {
        n: len(d) for n, d in files.items()
    }


@pytest.mark.parametrize("base", [f"{BASE}/help", f"{BASE}/help/"])
def test_a_base_with_a_path(built, base):
    done = built(["a", "/help/b", "/blog/a", "/helper"], base, max_urls=1)
    assert done.urls == ["/help/a", "/help/b"]
    assert (done.out / "sitemap.xml").read_text().count(f"<loc>{BASE}/help/sitemap-") == 2
    assert len(done.notes("out-of-scope")) == 2


def test_an_international_host(built):
    done = built(
        ["https://한글.example/a", "https://xn--bj0bj06e.example/b"], "https://한글.example/"
    )
    assert done.urls == ["https://xn--bj0bj06e.example/a", "https://xn--bj0bj06e.example/b"]


def test_sections_and_languages_name_the_files(built):
    pages = [
        Page("/a", section="상품", lang="ko"),
        Page("/b", section="../Blog Posts"),
        Page("/c", lang="en-GB"),
        "/d",
    ]
    names = {
        url: entry.file
        for url, entry in built(pages, split_by_language=True, gzip=False).entries.items()
    }
    assert names == {
        "/a": "sitemap-sangpum-ko.xml",
        "/b": "sitemap-blog-posts.xml",
        "/c": "sitemap-en-gb.xml",
        "/d": "sitemap-pages.xml",
    }


def test_news_splits_at_1000_and_leaves_other_pages_alone(built):
    done = built([*numbered(1500, news=RICH[2].news), *(f"/{number}" for number in range(3000))])
    counts = {file.name: file.urls for file in done.result.files if not file.is_index}
    assert counts.pop("sitemap-pages.xml.gz") == 3000
    assert sum(counts.values()) == 1500
    assert max(counts.values()) <= 1000


def test_an_index_entry_has_its_files_newest_date(built):
    dates = ["2025-03-10T01:00:00+09:00", "2025-03-09T20:00:00+00:00", "2025-01-01"]
    done = built(
        [
            *(Page(f"/{n}", text, section="a") for n, text in enumerate(dates)),
            Page("/z", section="b"),
        ]
    )
    index = etree.parse(done.out / "sitemap.xml").getroot()
    assert [entry.findtext("{*}lastmod") for entry in index] == [dates[1], None]


def test_a_new_page_changes_its_own_file_only(built):
    pages = numbered(1000)
    before = snapshot(built(pages, max_urls=100, out="site").out)
    for number in range(25):
        pages.append(f"/new/{number}")
        done = built(pages, max_urls=100, out="site")
        after = snapshot(done.out)
        changed = {name for name in after if after[name] != before.get(name)}
        assert changed == {file.name for file in done.result.files if file.changed}
        assert len(changed - {"sitemap.xml"}) == 1 + len(done.result.removed) <= 2
        before = after


def test_no_rows_wait_for_the_garbage_collector(built):
    """The command collects seldom, so a frame in a reference cycle would stay for the whole build."""
    pages = [Page(f"/{n}", lang=["ko", "en"][n % 2], group=n // 2) for n in range(100)]
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        built(pages, max_urls=10)
        gc.collect()
        assert [item for item in gc.garbage if type(item) in (pl.DataFrame, pl.Series)] == []
    finally:
        gc.set_debug(0)
        gc.garbage.clear()


def test_too_many_files_make_several_indexes(built, monkeypatch):
    monkeypatch.setitem(PROFILES, "default", Limits(5, 52_428_800, gzip=True))
    done = built(numbered(12), max_urls=1)
    indexes = [
        (done.out / address.rpartition("/")[2]).read_text() for address in done.result.submit
    ]
    assert [index.count(".xml.gz</loc>") for index in indexes] == [5, 5, 2]
    assert not any(".xml</loc>" in index for index in indexes)


def test_limits_can_only_be_lowered_and_must_hold_an_entry(built):
    with pytest.raises(UsageError, match="only lower"):
        built(["/a"], max_urls=50_001)
    with pytest.raises(UsageError, match="Raise --max-bytes"):
        built(["/a"], max_bytes=100)


def test_faulty_extensions_cost_no_page(built):
    long = Video(
        "/t.jpg", "t", "d" * 2049, player_loc="/p", duration=0, tags=list(map(str, range(40)))
    )
    images = ["data:image/png;base64,AA", *(f"/{number}.png" for number in range(1001))]
    done = built(
        [Page("/a", images=images, videos=[long, Video("/t.jpg", "t", "d", "/a")], news=News("n"))]
    )
    element = done.entries["/a"].element
    assert [
        len(element.findall(f".//{{*}}{tag}"))
        for tag in ("image", "video", "tag", "duration", "news")
    ] == [1000, 1, 32, 0, 0]
    assert {
        "bad-video",
        "bad-news",
        "too-many-images",
        "invalid-url",
        "video-text-too-long",
    } <= done.rules


def test_duplicates_unite_their_images(built):
    done = built(
        [Page("/a", images=["/1.png", "/2.png"]), Page("/a", images=["/2.png", "/3.png"]), "/a"]
    )
    assert [loc.text[-5:] for loc in done.entries["/a"].element.findall("{*}image/{*}loc")] == [
        "1.png",
        "2.png",
        "3.png",
    ]


@needs_shared
@pytest.mark.parametrize("max_urls", [1, 50_000])
def test_every_extension_validates(built, max_urls):
    done = built(RICH, max_urls=max_urls, x_default="en", stylesheet=True)
    assert not [
        note for note in done.report if note["action"] != "changed" and note["rule"] != "old-news"
    ]
    for file in done.result.files:
        schema = "siteindex.xsd" if file.is_index else "all.xsd"
        etree.XMLSchema(etree.parse(SHARED / "schemas" / schema)).assertValid(
            etree.fromstring(xml_bytes(done.out / file.name))
        )


def test_another_parser_reads_the_same(built):
    done = built(RICH, x_default="en")
    pages = sitemap_from_str((done.out / "sitemap.xml").read_text("utf-8")).all_pages()
    theirs = {page.url: dict(page.alternates or ()) for page in pages}
    assert theirs == {
        BASE + url: {c: BASE + href for c, href in links.items()}
        for url, links in done.links.items()
    }
    assert len(theirs[f"{BASE}/en/a"]) == 3
