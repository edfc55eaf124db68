import itertools
import re
import subprocess
import threading
import time
import uuid
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import pytest
from servers import Reply, nginx, redirect
from support import (
    BASE,
    COMMAND,
    canonical,
    entries,
    hreflang,
    page,
    program,
    run,
    site_folder,
    snapshot,
    urlset,
    write,
)

from sitemapsmith import IncompleteError, RefusedError, UsageError, build, read


def links(*hrefs):
    return page("", "", *hrefs)


def flat_site(count):
    return {"/": links(*(f"/p{n}" for n in range(count)))} | {
        f"/p{n}": page() for n in range(count)
    }


def test_the_base_is_where_the_start_lands(serve):
    server = serve({"/": redirect("/ko/"), "/ko/": links("faq.html"), "/ko/faq.html": page()})
    assert run("build", serve({"/": redirect(server.url)}).url).returncode == 0
    assert sorted(entries("public")) == [f"{server.url}/ko/", f"{server.url}/ko/faq.html"]
    assert [path.name for path in Path().iterdir()] == ["public"]
    assert server.requests[0][1]["User-Agent"].startswith("sitemapsmith/")


def test_a_start_in_a_folder_keeps_to_it(serve):
    server = serve({"/docs": redirect("/docs/"), "/docs/": links("a", "/blog"), "*": page()})
    assert build(f"{server.url}/docs").submit == [f"{server.url}/docs/sitemap.xml"]
    assert "/blog" not in server.paths


def test_base_href(serve, built):
    server = serve({"/": page('<base href="/shop/">', "", "cups"), "/shop/cups": page()})
    assert built(server.url).urls == ["/", "/shop/cups"]


def test_a_query_in_the_pages_encoding(serve, built):
    legacy = Reply(
        links("/서울?q=서울").encode("euc-kr"),
        headers={"Content-Type": "text/html; charset=EUC-KR"},
    )
    server = serve({"/": legacy, "/%EC%84%9C%EC%9A%B8?q=%BC%AD%BF%EF": page()})
    assert built(server.url).urls == ["/", "/%EC%84%9C%EC%9A%B8?q=%BC%AD%BF%EF"]


def test_session_ids_do_not_multiply_pages(serve, built):
    def answer(request):
        if request.path == "/b":
            return redirect(f"/b;jsessionid={uuid.uuid4().hex}", 302)
        return links(*(f"{path};jsessionid={uuid.uuid4().hex}" for path in ("/", "/a", "/b")))

    server = serve({"*": answer, "/robots.txt": ""})
    assert built(server.url).urls == ["/", "/a", "/b"]
    assert sorted(path for path in server.paths if ";" not in path) == [
        "/",
        "/a",
        "/b",
        "/robots.txt",
        "/sitemap.xml",
    ]


def test_only_final_indexable_canonical_pages(serve, built):
    routes = {
        "/": links(
            *"/hidden /header /others /copy /old /gone /no /shut /a.png /file /loop mailto:a@b.c".split()
        ),
        "/hidden": page("<meta name=robots content=noindex>", "", "/behind-noindex"),
        "/header": Reply(page(), headers={"X-Robots-Tag": "googlebot: noindex"}),
        "/others": Reply(
            page(),
            headers={
                "X-Robots-Tag": "otherbot: noindex",
                "Link": '</ja>; rel=alternate; hreflang="ja"',
            },
        ),
        "/copy": page(canonical("/original")),
        "/old": redirect("/new"),
        "/loop": redirect("/loop"),
        "/gone": Reply(status=410),
        "/shut": page("<meta name=robots content=nofollow>", "", "/behind-nofollow"),
        "/new": page(hreflang(en="/old", ko="/ko")),
        "/file": Reply("%PDF", headers={"Content-Type": "application/pdf"}),
        "/a.png": Reply("PNG", headers={"Content-Type": "image/png"}),
        "/robots.txt": "User-agent: *\nDisallow: /no",
        "*": page(),
    }
    server = serve(routes)
    done = built(server.url)
    assert done.urls == "/ /behind-noindex /ja /ko /new /original /others /shut".split()
    assert done.links["/ko"] == {"en": "/new", "ko": "/ko"}
    assert not {"/no", "/behind-nofollow"} & set(server.paths)


def test_locale_hosts(serve, built):
    korean, stranger = serve({"/": links("/a"), "/a": page()}), serve()
    english = serve({"/": links("/a", stranger.url), "/a": page()})
    done = built(english.url, english.url, locales={"en": "/", "ko": korean.url})
    assert [len(page.alternates) for page in read(done.out)] == [2] * 4
    assert stranger.requests == []


def test_staging_gives_production_addresses(serve, built):
    real = serve()

    def answer(request):
        if request.headers["Authorization"] != "Basic a2ltOnB3" or not request.headers["X-Key"]:
            return Reply(status=401)
        body = page(canonical(staging.url + request.path), "", f"{real.url}/a", f"{staging.url}/b")
        return Reply(body, headers={"X-Robots-Tag": "noindex"})

    staging = serve({"*": answer, "/robots.txt": "User-agent: *\nDisallow: /"})
    with pytest.raises(IncompleteError, match=r"robots\.txt.*--ignore-robots"):
        built(staging.url, real.url)
    with pytest.raises(IncompleteError, match=r"401.*--auth"):
        built(staging.url, real.url, ignore_robots=True)
    done = built(staging.url, real.url, auth="kim:pw", headers=["X-Key: 1"], ignore_robots=True)
    assert (done.urls, real.requests) == ([real.url + path for path in ("/", "/a", "/b")], [])
    with pytest.raises(UsageError, match="for staging"):
        built(staging.url, staging.url, ignore_robots=True)


MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()


def endless(request):
    path, _, query = request.path.partition("?")
    number = int(re.findall(r"-?\d+", request.path + " 0")[0])
    if path.startswith("/loop/"):
        return links("more/", "other/")
    if path == "/calendar":
        days = (f"/calendar?month={number}&day={day}" for day in range(3))
        return page("", MONTHS[number % 12], f"?month={number + 1}", f"?month={number - 1}", *days)
    if path == "/shop":
        chosen = dict(parse_qsl(query))
        filters = (chosen | {name: value} for name in "abcdef" for value in "xyz")
        return page("", f"Chosen: {query}", *("?" + urlencode(more) for more in filters))
    if path.startswith("/archive/"):
        return links(f"/post/{number}", *[f"/archive/{number + 1}"] * (number < 1200))
    return links(f"/empty/{number + 1}") if path.startswith("/empty/") else page()


@pytest.mark.parametrize(
    ("start", "named", "most"),
    [
        ("/loop/", "repeats", 40),
        ("/calendar?month=0", "calendar", 400),
        ("/shop", "filters", 700),
        ("/empty/1", "no end", 1100),
    ],
)
def test_a_trap_ends_and_is_named(serve, built, start, named, most):
    server = serve({"/": links(start, "/rest"), "*": endless, "/robots.txt": ""})
    done = built(server.url)
    assert named in done.notes("crawl-trap")[0]["message"]
    assert {"/rest", start} <= set(done.urls)
    assert len(set(server.paths)) < most
    assert len(server.requests) < 2.5 * most  # a page with a query is compared with plainer ones


def test_a_long_archive_is_covered_whole(serve, built):
    done = built(serve({"/": links("/archive/1"), "*": endless, "/robots.txt": ""}).url)
    assert (len(done.urls), done.rules) == (2401, set())


def test_a_board_with_several_parameters_is_no_trap(serve, built):
    posts = [
        f"/board.php?bo_table=b{board}&wr_id={n}&page={n // 20}"
        for board in range(4)
        for n in range(200)
    ]
    assert len(built(serve({"/": links(*posts), "*": page()}).url).urls) == 801


def test_429_is_waited_out(serve, built):
    server = serve(
        {"/": links("/a"), "/a": [Reply(status=429, headers={"Retry-After": "1"}), page()]}
    )
    start = time.monotonic()
    assert built(server.url).urls == ["/", "/a"]
    assert time.monotonic() - start >= 1


@pytest.mark.parametrize(
    ("robots", "options"), [("User-agent: *\nCrawl-delay: 0.1", {}), ("", {"rate": 10})]
)
def test_requests_are_spaced_on_request(serve, built, robots, options):
    start = time.monotonic()
    built(serve(flat_site(6) | {"/robots.txt": robots}).url, **options)
    assert time.monotonic() - start >= 0.6


def test_concurrency_is_bounded(serve, built):
    active, peaks = [], []

    def answer(_):
        active.append(1), peaks.append(len(active)), time.sleep(0.05), active.pop()
        return page()

    built(serve({"/": flat_site(20)["/"], "*": answer}).url)
    assert max(peaks) == 4


def slow_body(request):
    request.wfile.write(
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 999\r\n\r\n"
    )
    for _ in range(60):
        request.wfile.write(b" ")
        time.sleep(0.05)


def cut_body(request):
    request.wfile.write(
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 999\r\n\r\n<p>"
    )


@pytest.mark.parametrize("failure", [Reply(status=503), lambda _: None, slow_body, cut_body])
def test_an_outage_is_not_a_deletion(serve, built, failure):
    dated = '<meta property="article:modified_time" content="2025-03-09">'
    routes = flat_site(9) | {
        "/p1": page(dated + hreflang(en="/p1", ko="/p2"), "", "/deep"),
        "/deep": page(),
    }
    server = serve(routes)
    before = snapshot(built(server.url, out="site").out)
    routes["/p1"] = failure
    done = built(server.url, out="site", timeout=0.5)
    assert snapshot("site") == before
    assert done.notes("page-unreachable")[0]["message"].endswith("its entry is kept")
    routes["/p1"] = Reply(status=404)
    assert {"/p1", "/deep"} & set(built(server.url, out="site").urls) == {"/deep"}


def test_with_no_earlier_output_the_served_sitemap_is_the_past(serve, built):
    server = serve(
        flat_site(9)
        | {"/p1": Reply(status=500), "/p2": Reply(status=500), "/sitemap.xml": urlset("/p1")}
    )
    assert {"/p1", "/p2"} & set(built(server.url).urls) == {"/p1"}


def test_many_failures_publish_nothing(serve, built):
    routes = flat_site(20)
    server = serve(routes)
    before = snapshot(built(server.url, out="site").out)
    routes |= {f"/p{n}": Reply(status=502) for n in range(8)}
    with pytest.raises(IncompleteError, match=r"8 of 21 pages failed.*--allow-partial"):
        built(server.url, out="site")
    assert (
        snapshot("site")
        == snapshot(built(server.url, out="site", allow_partial=True).out)
        == before
    )


def test_a_site_that_is_down_is_left_in_peace(serve, built):
    server = serve({"/": flat_site(500)["/"], "/robots.txt": "", "*": Reply(status=500)})
    with pytest.raises(IncompleteError):
        built(server.url)
    assert len(set(server.paths)) < 60


def test_a_failing_robots_txt_allows_nothing(serve, built):
    server = serve(flat_site(2) | {"/robots.txt": Reply(status=503)})
    with pytest.raises(IncompleteError, match=r"robots\.txt"):
        built(server.url)
    assert not {"/", "/p0"} & set(server.paths)


def test_a_page_limit_publishes_nothing_until_it_is_raised(serve):
    server = serve(flat_site(20))
    done = run("build", server.url, "--base-url", BASE, "--max-pages", "5")
    assert (done.returncode, Path("public").exists()) == (3, False)
    assert run("build", server.url, "--base-url", BASE).returncode == 0
    assert (len(entries("public")), server.paths.count("/p0")) == (21, 1)


def test_an_endless_body_is_cut(serve, built):
    def flood(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html>")
        for _ in range(100):
            request.wfile.write(b" " * (1 << 20))
        finished.append(True)

    finished = []
    assert (built(serve({"/": links("/a"), "/a": flood}).url).urls, finished) == (["/", "/a"], [])


@pytest.mark.parametrize("stop", ["kill", "interrupt"])
def test_an_interrupted_crawl_resumes(serve, stop):
    counter, halfway = itertools.count(), threading.Event()

    def answer(_):
        time.sleep(0.03)
        if next(counter) == 150:
            halfway.set()
        return page()

    server = serve({"/": flat_site(200)["/"], "*": answer})
    command = ["build", server.url, "--base-url", BASE]
    with subprocess.Popen([*COMMAND, *command], stderr=subprocess.PIPE) as process:
        assert halfway.wait(60)
        process.kill() if stop == "kill" else process.send_signal(2)
        assert b"Traceback" not in process.stderr.read()
    assert not Path("public").exists()
    server.requests.clear()
    assert "Went on from" in run(*command).stderr
    assert len(server.requests) < 120
    assert len(entries("public")) == 201
    assert [path.name for path in Path().iterdir()] == ["public"]


def test_content_dates_use_conditional_requests_to_nginx(built):
    site_folder(
        {"index.html": links("a.html", "b.html"), "a.html": page("", "A"), "b.html": page("", "B")}
    )
    with nginx(program("nginx"), "dist", "nginx") as address:
        assert (
            set(built(address).dates.values())
            == set(built(address, lastmod="content").dates.values())
            == {None}
        )
        (
            write("dist/a.html", page("", "Better")),
            write("dist/b.html", page("", "B<footer>2027</footer>")),
        )
        dates = built(address, lastmod="content").dates
    assert {url for url, date in dates.items() if date} == {"/a.html"}
    assert len(dates) == 3
    assert Path("nginx/access.log").read_text().count('" 304 ') == 1


def test_a_finished_crawl_is_not_reused_after_a_refusal(serve, built):
    server = serve({"/": page("<link rel=canonical href=x:y>")})
    with pytest.raises(RefusedError):
        built(server.url, strict=True)
    server.routes["/"] = page()
    assert built(server.url, strict=True).urls == ["/"]


def test_one_broken_section_does_not_stop_the_crawl(serve, built):
    server = serve(flat_site(400) | {f"/p{n}": Reply(status=500) for n in range(100, 130)})
    assert len(built(server.url).urls) == 371


def test_a_page_nested_without_end_is_not_parsed(serve, built):
    done = built(serve({"/": links("/a"), "/a": "<div>" * 1_000_000}).url)
    assert "never closed" in done.notes("page-unreachable")[0]["message"]


def test_tokens_in_addresses_stay_out_of_the_report(serve, built):
    server = serve(
        {
            "/?token=hunter2": links("/tags/vue.js", "/a"),
            "/a": redirect("/gone?token=hunter2"),
            "/tags/vue.js": page(),
        }
    )
    done = built(f"{server.url}/?token=hunter2")
    assert "/tags/vue.js" in done.urls
    assert {"page-redirects", "page-broken"} <= done.rules
    assert "hunter2" not in str(done.report)
