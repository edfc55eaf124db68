"""An error is true, and no rule switches off unseen."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from servers import Reply
from support import (
    BASE,
    SHARED,
    absolute,
    canonical,
    entry,
    found,
    hreflang,
    index,
    needs_shared,
    page,
    run,
    site_folder,
    urlset,
    write,
)

from sitemapsmith import check

NOINDEX = "<meta name=robots content=noindex>"
SITEMAP_NS = "http://www.sitemaps.org/schemas/sitemap/0.9"
HOMES = {"en": f"{BASE}/", "ko": f"{BASE}/ko/"}


def news(language="ko", when=None, title="<news:title>Rain</news:title>"):
    return (
        "<news:news><news:publication><news:name>Daily</news:name>"
        f"<news:language>{language}</news:language></news:publication>"
        f"<news:publication_date>{when or date.today()}</news:publication_date>{title}</news:news>"
    )


def video(title="<video:title>Care</video:title>", player=f"{BASE}/player"):
    return (
        f"<video:video><video:thumbnail_loc>{BASE}/t.jpg</video:thumbnail_loc>{title}"
        f"<video:description>Linen</video:description><video:player_loc>{player}</video:player_loc>"
        "</video:video>"
    )


def served(serve, files):
    return serve({f"/{name}".removesuffix("index.html"): body for name, body in files.items()}).url


@pytest.mark.parametrize("where", ["folder", "live"])
@pytest.mark.parametrize("in_sitemap", [HOMES, {}], ids=["both carriers", "head only"])
@pytest.mark.parametrize(
    ("fault", "rule"), [(NOINDEX, "page-noindex"), (canonical("/"), "page-not-canonical")]
)
def test_a_translation_that_cannot_be_indexed_still_links_back(
    serve, where, in_sitemap, fault, rule
):
    files = {
        "index.html": page(hreflang(**HOMES), "", "/ko/"),
        "ko/index.html": page(hreflang(**HOMES) + fault),
        "sitemap.xml": urlset(entry("/", **in_sitemap), entry("/ko/", **in_sitemap)),
    }
    target = site_folder(files) if where == "folder" else served(serve, files)
    assert found(check(target, BASE, pages=True)) == {rule, "hreflang-bad-target"}


PATHS = {"en": "/en.html", "ko": "/ko.html", "ja": "/ja.html"}
versions = st.fixed_dictionaries(
    {
        "fault": st.sampled_from(["", NOINDEX, canonical("/")]),
        "names": st.sets(st.sampled_from(list(PATHS))),
        "is_listed": st.sampled_from([True, True, False]),
        "has_head_links": st.booleans(),
    }
)


@given(st.fixed_dictionaries(dict.fromkeys(PATHS, versions)))
def test_the_pages_do_not_change_which_return_links_are_missing_between_sound_pages(site):
    files, listed = {"index.html": page()}, ["/"]
    for code, version in site.items():
        links = {name: absolute(PATHS[name]) for name in sorted({code, *version["names"]})}
        is_listed = version["is_listed"] or not version["fault"]
        files[PATHS[code]] = page(version["fault"] + hreflang(**links) * version["has_head_links"])
        listed += [entry(PATHS[code], **links)] * is_listed
    folder = site_folder(files | {"sitemap.xml": urlset(*listed)})
    unfit = [PATHS[code] for code, version in site.items() if version["fault"]]
    without, with_pages = (
        sorted(
            (f.url, f.message)
            for f in check(folder, BASE, pages=pages).findings
            if f.rule == "hreflang-no-return"
            and (pages or not any(path in f.url + f.message for path in unfit))
        )
        for pages in (False, True)
    )
    assert with_pages == without


def test_an_unlisted_page_that_fails_is_reported_with_what_was_found(serve):
    routes = {"/": page("", "", "/down", "/new"), "/down": Reply(status=500), "/new": page()}
    server = serve(routes | {"/alone": page(), "/sitemap.xml": urlset("/", "/alone")})
    report = check(server.url, BASE, pages=True)
    assert {rule: found(report, rule) for rule in found(report)} == {
        "page-unreachable": ["/down"],
        "page-not-listed": ["/new"],
    }
    done = run("check", server.url, "--base-url", BASE, "--pages")
    assert done.returncode == 3
    assert "Not checked: page-orphan, as 1 page could not be read" in done.stdout


def test_a_partly_read_sitemap_names_the_rule_that_it_stops():
    site_folder(
        {"index.html": page(), "sitemap.xml": index("/a.xml", "/gone.xml"), "a.xml": urlset("/")}
    )
    assert "Not checked: page-not-listed" in check("dist", pages=True).remarks[0]


@pytest.mark.parametrize("count", [1, 4, 5])
def test_a_lone_file_in_one_language_is_not_verified(count):
    entries = (entry(f"/ko/{n}", ko=f"/ko/{n}", en=f"/en/{n}") for n in range(count))
    report = check(write("ko.xml", urlset(*entries)))
    assert (found(report), len(found(report, "hreflang-not-verified"))) == (set(), count)


def test_an_index_on_another_host_with_its_children_beside_it(serve):
    maps = serve()
    site = serve({"/": page(), "/robots.txt": f"Sitemap: {maps.url}/shop/index.xml"})
    maps.routes |= {
        "/shop/index.xml": index(f"{maps.url}/shop/a.xml"),
        "/shop/a.xml": urlset(f"{site.url}/"),
        "/b.xml": urlset(f"{site.url}/b"),
    }
    assert found(check(site.url)) == set()
    maps.routes["/shop/index.xml"] = index(f"{maps.url}/shop/a.xml", f"{maps.url}/b.xml")
    assert found(check(site.url), "child-out-of-scope") == [f"{maps.url}/b.xml"]


@pytest.mark.parametrize(
    "content",
    [
        urlset(entry("/a", news(when=f"{date.today()}T01:20+09:00"))),
        urlset(),
        urlset(entry("/a", video(f"<video:title>{'가' * 150}</video:title>", f"{BASE}/a#video-2"))),
    ],
    ids=["news date", "no news today", "video"],
)
def test_what_google_accepts_is_no_finding(content):
    assert found(check(write("news-sitemap.xml", content), BASE)) == set()


def test_an_empty_file_that_is_not_for_news_is_still_an_error():
    assert found(check(write("sitemap.xml", urlset()), BASE)) == {"empty-sitemap"}


def test_a_month_is_w3c_datetime():
    report = check(write("sitemap.xml", urlset(entry("/a", "<lastmod>2025-03</lastmod>"))))
    assert report.ok
    assert "'2025-03' is W3C Datetime, but" in report.findings[0].message


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("zh-Hant", "zh-tw"),
        ("zh-Hans", "zh-cn"),
        ("zh_TW", "zh-tw"),
        ("ko-KR", "ko"),
        ("qqz", None),
        ("jp", None),
    ],
)
def test_news_languages(built, given, written):
    sitemap = write("news.xml", urlset(entry("/a", news(given))))
    assert found(check(sitemap)) == {"bad-news"}
    assert built(sitemap).entries["/a"].element.findtext(".//{*}language") == written


def test_a_videos_title_and_its_players_fragment_are_kept(built):
    title, player = "가" * 150, "https://player.example/embed#id=7"
    sitemap = write(
        "v.xml", urlset(entry("/a", video(f"<video:title>{title}</video:title>", player)))
    )
    element = built(sitemap, strict=True).entries["/a"].element
    assert (element.findtext(".//{*}title"), element.findtext(".//{*}player_loc")) == (
        title,
        player,
    )


def test_a_repair_counts_each_video_that_it_drops(built):
    faulty = video(title="", player="javascript:play()")
    done = built(write("v.xml", urlset(*(entry(f"/{n}", faulty * 3 + video()) for n in range(45)))))
    (group,) = done.result.notes
    assert (group.count, len(done.notes("bad-video"))) == (135, 135)
    assert group.example.message.endswith("so it is void")


LOC, LASTMOD = f"<loc>{BASE}/a</loc>", "<lastmod>2025-03-09</lastmod>"
INVALID = {
    "no namespace": (urlset(f'<url xmlns="">{LOC}</url>'), "wrong-namespace"),
    "root alone prefixed": (
        f'<s:urlset xmlns:s="{SITEMAP_NS}"><url>{LOC}</url></s:urlset>',
        "wrong-namespace",
    ),
    "lastmod first": (urlset(f"<url>{LASTMOD}{LOC}</url>"), "tag-order"),
    "extension first": (urlset(entry("/a", video() + LASTMOD)), "tag-order"),
    "two articles": (urlset(entry("/a", news() * 2)), "repeated-tag"),
    "two news titles": (
        urlset(entry("/a", news(title="<news:title>A</news:title>" * 2))),
        "repeated-tag",
    ),
    "two video titles": (
        urlset(entry("/a", video("<video:title>A</video:title>" * 2))),
        "repeated-tag",
    ),
}


@pytest.mark.parametrize("name", INVALID)
def test_strict_passes_no_invalid_file_and_a_repair_mends_it(built, name):
    content, rule = INVALID[name]
    report = check(write("s.xml", content), strict=True)
    assert (found(report), report.ok) == ({rule}, False)
    assert check(built("s.xml").out, strict=True).ok


@needs_shared
@given(
    st.lists(
        st.sampled_from([LOC, LASTMOD, "<priority>1</priority>", video()]), min_size=1, max_size=4
    )
)
def test_strict_agrees_with_the_schema_on_the_tags_of_an_entry(tags):
    path = write("s.xml", urlset(f"<url>{''.join(tags)}</url>"))
    schema = etree.XMLSchema(file=str(SHARED / "schemas/all.xsd"))
    assert check(path, BASE, strict=True).ok == schema.validate(etree.parse(path))
