"""Pages, headers and robots.txt are read as their specifications and Google say."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from servers import Reply
from support import BASE, canonical, found, page, posix_only, site_folder, urlset, write

from sitemapsmith import IncompleteError, check

BARE_HTML = {"Content-Type": "text/html"}


def crawl(serve, built, home, **routes):
    return built(serve({"/": home, "*": page(), "/robots.txt": ""} | routes).url)


@pytest.mark.parametrize(
    ("robots", "path", "is_allowed"),
    [
        ("User-agent: *\nDisallow: /b?c=%BA%F1%B9%D0", "/b?c=%B0%F8%C1%F6", True),
        ("User-agent: *\nDisallow: /b?c=%ba%f1%b9%d0", "/b?c=%BA%F1%B9%D0", False),
        ("User-agent: *\nDisallow: /비밀", "/%eb%b9%84%eb%b0%80/a", False),
        ("User-agent: Google\nDisallow: /a", "/a", True),
        ("User-agent: Googlebot/2.1\nDisallow: /a", "/a", False),
        ("User-agent: *\nAllow: /page\nDisallow: /*.htm", "/page.htm", False),
        ("User-agent: *\nAllow: /a***\nDisallow: /abc", "/abc", True),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", True),
        ("User-agent: *\nDisallow: /*.php$", "/a.php/b.php", False),
        ("User-agent: *\nDisallow: /*.php$", "/a.php?b", True),
        ("User-agent: *\nDisallow: /d/\nAllow: /d/index.html", "/d/", True),
        (
            "\ufeffuser agent: googlebot\rCrawl-delay: 0\rUser-agent: b\rDisallow /a # c",
            "/a",
            False,
        ),
        ("Disallow: /a\nUser-agent: *\nDisallow:", "/a", True),
        (f"User-agent: *\nDisallow: /{'*a' * 200}b", "/" + "a" * 900, True),
    ],
    ids=lambda value: str(value)[:50],
)
def test_robots_txt(serve, built, robots, path, is_allowed):
    done = crawl(serve, built, page("", "", path), **{"/robots.txt": robots})
    assert (path in done.urls) == is_allowed


def test_any_2xx_is_a_robots_txt(serve, built):
    robots = Reply("User-agent: *\nDisallow: /a", 203)
    assert crawl(serve, built, page("", "", "/a"), **{"/robots.txt": robots}).urls == ["/"]


def test_a_page_that_only_the_engine_may_fetch_is_not_checked_and_stays(serve, built):
    robots = "User-agent: *\nDisallow: /a\n\nUser-agent: Googlebot\nAllow: /"
    routes = {
        "/": page("", "", "/a", "/a2"),
        "/robots.txt": robots,
        "/sitemap.xml": urlset("/", "/a"),
    }
    server = serve(routes)
    report = check(server.url, BASE, pages=True)
    assert (found(report), found(report, "page-not-checked")) == (set(), ["/a"])
    assert "page-orphan" in report.remarks[0]
    done = built(server.url)
    assert done.urls == ["/", "/a"]
    actions = {note["input"]: note["action"] for note in done.notes("page-not-checked")}
    assert actions == {f"{BASE}/a": "kept", f"{BASE}/a2": "left out"}
    assert "/a" not in server.paths


def test_the_naver_profile_judges_as_yeti(built):
    files = {
        name: page(f"<meta name={name[:-5]} content=noindex>")
        for name in ("yeti.html", "googlebot.html")
    }
    site_folder(files | {"index.html": page("", "", *files), "sitemap.xml": urlset("/")})
    write("dist/robots.txt", "User-agent: Yeti\nDisallow: /")
    assert not found(check("dist", pages=True), "page-blocked")
    assert {"page-blocked", "sitemap-blocked"} <= found(check("dist", pages=True, profile="naver"))
    write("dist/robots.txt", "User-agent: *\nDisallow: /\nUser-agent: Yeti\nAllow: /")
    assert built("dist", profile="naver").urls == ["/", "/googlebot.html"]


def test_a_site_that_lets_only_yeti_in_says_how_to_let_us_in(serve, built):
    server = serve({"/robots.txt": "User-agent: *\nDisallow: /\nUser-agent: Yeti\nAllow: /"})
    with pytest.raises(IncompleteError, match=r"lets Yeti fetch it.*User-agent: sitemapsmith"):
        built(server.url, profile="naver")


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ('<meta name=description content="Why charset=euc-kr is bad">', "utf-8"),
        ("<script>'<meta charset=euc-kr>'</script>", "utf-8"),
        (f"<script>{' ' * 20_000}</script><meta charset=euc-kr>", "cp949"),
        ('<meta content="text/html; charset=euc-kr" http-equiv=Content-Type>', "cp949"),
    ],
    ids=lambda value: value[:30],
)
def test_a_pages_encoding(serve, built, head, encoding):
    home = Reply(page(head, "", "/소개").encode(encoding), headers=BARE_HTML)
    assert crawl(serve, built, home).urls == ["/", "/%EC%86%8C%EA%B0%9C"]


def test_a_link_that_cannot_be_decoded_is_not_published(serve, built):
    done = crawl(
        serve, built, Reply(page("", "", "/소개", "/a").encode("cp949"), headers=BARE_HTML)
    )
    assert done.urls == ["/", "/a"]
    assert [note["action"] for note in done.notes("page-encoding")] == ["warning"]


def test_a_letter_that_the_encoding_lacks(serve, built):
    home = Reply(page("<meta charset=euc-kr>", "", "/s?q=caf&eacute;&amp;a=1"), headers=BARE_HTML)
    assert crawl(serve, built, home).urls == ["/", "/s?q=caf%26%23233%3B&a=1"]


PAST, FUTURE = "Friday, 25-Jun-10 15:00:00 PST", "2999-01-01"
CANONICAL = '</>; rel="canonical"'


@pytest.mark.parametrize(
    ("head", "headers", "rule"),
    [
        *(
            (f'<link rel=canonical href="/" {name}=x>', {}, None)
            for name in ("hreflang", "lang", "media", "type")
        ),
        (f"<!--{' ' * 2_000_000}-->{canonical('/')}", {}, "page-not-canonical"),
        (f"<!--{' ' * 2_200_000}-->{canonical('/')}", {}, None),
        (f'<meta name=robots content="unavailable_after: {PAST}">', {}, "page-noindex"),
        ('<meta name=robots content="unavailable_after: 2020-09-21, follow">', {}, "page-noindex"),
        (f'<meta name=robots content="unavailable_after: {FUTURE}">', {}, None),
        ("", {"X-Robots-Tag": f"googlebot: unavailable_after: {PAST}"}, "page-noindex"),
        ("", {"Refresh": "0; url=/"}, "page-redirects"),
        ("", {"Refresh": "600"}, None),
        ("", {"Link": CANONICAL}, "page-not-canonical"),
        ("", {"Link": f'{CANONICAL}; anchor="/other"'}, None),
        ("", {"Link": f'{CANONICAL}; anchor="/a"'}, "page-not-canonical"),
        ("", {"Link": f"{CANONICAL}; rel=next"}, "page-not-canonical"),
        ("", {"Link": "</>; rel=next; rel=canonical"}, None),
        ("", {"Link": r'</>; title="a \"b, </>; rel=canonical"; rel=next'}, None),
        ("", {"Link": r'</>; title="5\" pot"; rel=canonical'}, "page-not-canonical"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_what_hides_a_page(serve, built, head, headers, rule):
    done = crawl(serve, built, page("", "", "/a"), **{"/a": Reply(page(head), headers=headers)})
    assert (done.rules, "/a" in done.urls) == ({rule} - {None}, rule is None)


def test_links_past_what_google_reads_are_still_followed(serve, built):
    assert crawl(serve, built, page("", " " * 3_000_000, "/a")).urls == ["/", "/a"]


@posix_only
def test_a_retry_after_date_with_no_zone_is_gmt(serve, built):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "PST8")  # as local time, the date would be eight hours off
        time.tzset()
        soon = f"{datetime.now(UTC) + timedelta(seconds=1):%a %b %d %H:%M:%S %Y}"
        busy = Reply(status=503, headers={"Retry-After": soon})
        done = crawl(serve, built, page("", "", "/a"), **{"/a": [busy, page()]})
    time.tzset()
    assert done.urls == ["/", "/a"]
