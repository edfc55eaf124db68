"""Built sites, as their generators leave them."""

from pathlib import Path

import pytest
from support import (
    BASE,
    entry,
    found,
    hreflang,
    index,
    page,
    run,
    site_folder,
    snapshot,
    urlset,
    write,
)

from sitemapsmith import Site, check, tags

NOINDEX = "<meta name=robots content=noindex>"
PAIR = {"ko": "/mug.html", "en": "/en/the-mug.html"}


def dated(url, date, **links):
    return entry(url, f"<lastmod>{date}</lastmod>", **links)


@pytest.fixture
def generated():
    """The sitemap has dates and hreflang, and the pages have none."""
    sitemap = urlset(
        dated("/", "2025-03-01", ko="/", en="/en/draft.html"),
        dated("/mug.html", "2025-03-02", **PAIR),
        dated("/en/the-mug.html", "0001-01-01T00:00:00+00:00", **PAIR),
        dated("/en/draft.html", "2025-03-04"),
    )
    files = {
        "index.html": page("", "", *PAIR.values()),
        "mug.html": page(),
        "en/the-mug.html": page(),
    }
    return site_folder(files | {"en/draft.html": page(NOINDEX), "sitemap.xml": sitemap})


def test_the_spelling_of_the_sites_own_links(built):
    home = hreflang(ko=BASE, en="/en")
    files = {"index.html": page(home, "", "/about", "/blog", "/old.html"), "en.html": page(home)}
    files |= dict.fromkeys(["about.html", "blog.html", "blog/unlinked.html", "old.html"], page())
    done = built(site_folder(files))
    assert done.urls == ["/", "/about", "/blog", "/blog/unlinked", "/en", "/old.html"]
    assert done.links["/"] == {"en": "/en", "ko": "/"}


def test_one_mistyped_link_changes_no_spelling(built):
    files = dict.fromkeys(["a.html", "b.html", "c.html"], page())
    done = built(site_folder(files | {"index.html": page("", "", "/a.html", "/b.html", "/c")}))
    assert done.urls == ["/", "/a.html", "/b.html", "/c.html"]


def test_the_spelling_of_the_generators_sitemap(built):
    site_folder({"a.html": page(), "b/index.html": page(), "sitemap.xml": urlset("/a", "/b")})
    for _ in range(2):
        assert built("dist", out="dist").urls == ["/a", "/b"]


@pytest.mark.parametrize("lastmod", ["declared", "content"])
def test_dates_and_hreflang_outlive_the_generators_sitemap(built, generated, lastmod):
    first = built(generated, out=generated, lastmod=lastmod, strict=True)
    assert first.dates == {"/": "2025-03-01", "/mug.html": "2025-03-02", "/en/the-mug.html": None}
    assert first.links == {"/": {}} | dict.fromkeys(PAIR.values(), PAIR)
    before = snapshot(generated)
    built(generated, out=generated, lastmod=lastmod)
    assert snapshot(generated) == before
    assert check(generated, pages=True, strict=True).exit_status == 0


def test_tags_and_locales_agree_with_the_generators_pairs(built, generated):
    locales = {"ko-KR": "/", "en": "/en/"}
    assert len(tags(generated, Site(BASE, locales=locales), write=True).outdated) == 2
    done = built(generated, out=generated, locales=locales, strict=True)
    assert done.links["/mug.html"] == {"en": PAIR["en"], "ko-KR": PAIR["ko"]}


def test_a_build_keeps_nothing_that_came_from_its_own_options(built):
    folder = site_folder(["a.html", "en/a.html"])
    assert built(folder, out=folder, locales={"ko": "/", "en": "/en/"}, lastmod="mtime").links[
        "/a.html"
    ]
    done = built(folder, out=folder)
    assert (done.links["/a.html"], done.dates["/a.html"]) == ({}, None)


@pytest.mark.parametrize(
    "dates", [["2025-03-09"] * 2, ["2025-03-09T01:00:00.120Z", "2025-03-09T01:00:01.340Z"]]
)
def test_the_time_of_the_build_is_no_date(built, dates):
    sitemap = urlset(*map(dated, ["/", "/a.html"], dates))
    done = built(site_folder({"index.html": page(), "a.html": page(), "sitemap.xml": sitemap}))
    assert set(done.dates.values()) == {None}


def test_the_generators_other_sitemaps_are_named_and_checked(built):
    files = {
        "index.html": page(),
        "draft.html": page(NOINDEX),
        "sitemap-0.xml": urlset("/", "/draft.html"),
    }
    folder = site_folder(files | {"sitemap-index.xml": index("/sitemap-0.xml")})
    (hint,) = built(folder, out=folder).result.hints
    assert all(words in hint for words in ("sitemap-index.xml", "sitemap-0.xml", "1 URL"))
    report = check(folder, pages=True)
    assert found(report) == {"page-noindex", "unnamed-sitemap"}
    assert [Path(f.file).name for f in report.findings if f.rule == "page-noindex"] == [
        "sitemap-0.xml"
    ]


def test_a_languages_sitemap_that_nothing_names_is_one_finding():
    korean = [f"/ko/{n}.html" for n in range(9)]
    files = {url[1:]: page() for url in korean} | {"index.html": page("", "", *korean)}
    site_folder(files | {"sitemap.xml": urlset("/"), "ko/sitemap.xml": urlset(*korean)})
    (finding,) = check("dist", pages=True).findings
    assert (finding.rule, "9 URLs" in finding.message) == ("unnamed-sitemap", True)


def test_fallbacks_shells_and_routes_are_no_pages(built):
    def shell(title):
        return f'<title>{title}</title><div id="root"></div><noscript>Turn it on</noscript><script src="/a.js"></script>'

    files = dict.fromkeys(["index.html", "offline.html"], shell("Shop")) | {
        "app/index.html": shell("App")
    }
    files |= dict.fromkeys(
        ["200.html", "blog/[slug].html", "[...all]/index.html", "[공지].html", "rooms/200.html"],
        page(),
    )
    done = built(site_folder(files | {"prices/index.html": shell("Prices")}))
    assert done.urls == ["/", "/%5B%EA%B3%B5%EC%A7%80%5D.html", "/prices/", "/rooms/200.html"]


def test_generated_pages_pass_a_strict_check():
    names = ["tags/index.html", "categories/index.html", "page/2/index.html", "all.html"]
    files = dict.fromkeys(names, page()) | {
        "index.html": page('<link rel="index" href="all.html">')
    }
    site_folder(files | {"sitemap.xml": urlset("/", "/tags/", "/categories/", "/all.html")})
    assert check("dist", pages=True, strict=True).exit_status == 0


def test_a_switcher_that_falls_back_to_the_home_page(built):
    home = page(hreflang(ko="/", en="/en/"))
    done = built(
        site_folder(
            {
                "index.html": home,
                "en/index.html": home,
                "en/a.html": page(hreflang(ko="/", en="/en/a.html")),
            }
        )
    )
    assert done.links == {"/en/a.html": {}} | {
        url: {"en": "/en/", "ko": "/"} for url in ("/", "/en/")
    }
    assert [note["input"] for note in done.notes("hreflang-conflict")] == [f"{BASE}/en/a.html"]


def test_the_locale_hint_goes_by_the_heads(built):
    def korean(head=""):
        return page(head).replace("<html>", '<html lang="ko-KR">')

    links = hreflang(ko="/", en="/en/")
    folder = site_folder({"index.html": korean(links), "en/index.html": page(links)})
    assert built(folder).result.hints == []
    site_folder({"a.html": korean(), "en/a.html": page()})
    assert built(folder).result.hints[0].endswith("--locale ko=/ --locale en=/en/")


def test_documents_on_request(built):
    files = dict.fromkeys(["index.html", "약관.hwp", "a.PDF", "private/b.pdf", "c.zip"], "x")
    folder = site_folder(files | {"robots.txt": "User-agent: *\nDisallow: /private/"})
    assert built(folder).urls == ["/"]
    assert built(folder, documents=True).urls == ["/", "/%EC%95%BD%EA%B4%80.hwp", "/a.PDF"]
    built(folder, documents=True, lastmod="content")
    write("dist/a.PDF", "y")
    dates = built(folder, documents=True, lastmod="content").dates
    assert [url for url in dates if dates[url]] == ["/a.PDF"]


def test_a_languages_sitemap_whose_pages_are_all_listed_is_only_to_be_deleted(built):
    files = {"index.html": page(), "ko/index.html": page(), "ko/sitemap.xml": urlset("/ko/")}
    folder = site_folder(files | {"sitemap.xml": index("/ko/sitemap.xml")})
    built(folder, out=folder)
    report = run("check", folder).stdout
    assert "it lists no URL of its own" in report
    assert "Fix: Delete the file. Only if it alone lists pages" in report
