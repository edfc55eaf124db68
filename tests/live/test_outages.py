"""A listed page leaves only on evidence about that page."""

import gzip
import shutil
import uuid
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import Reply, redirect
from support import BASE, canonical, entries, page, run, snapshot, urlset, write

from sitemapsmith import IncompleteError, RefusedError, build

NOINDEX = "<meta name=robots content=noindex>"
NOTICE = page(NOINDEX, "<h1>서비스 점검 중입니다</h1>")


def own_page(path, *links, head=""):
    return page(head, f"The page at {path}", *links)


def shop(hubs=4, items=49):
    """A home page, hubs, and items that only their hub links to."""
    routes = {"/": own_page("/", *(f"/h{hub}/" for hub in range(hubs)))}
    for hub in range(hubs):
        paths = [f"/h{hub}/{item}" for item in range(items)]
        routes |= {f"/h{hub}/": own_page(f"/h{hub}/", *paths)} | {p: own_page(p) for p in paths}
    return routes


def cut_gzip(request):
    data = gzip.compress(own_page(request.path).encode())
    return Reply(data[: len(data) // 2], headers={"Content-Encoding": "gzip"})


FAILURES = {
    "403": Reply(page("", "No entry"), 403),
    "401": Reply(status=401),
    "202": Reply("<script>challenge()</script>", 202),
    "503": Reply(status=503),
    "empty": Reply(""),
    "gzip": cut_gzip,
    "/maintenance": redirect("/maintenance", 302),
    "/login": lambda request: redirect(f"/login?next={quote(request.path, safe='')}", 302),
    "/wait": redirect("/wait", 307),
    "notice": lambda request: page("", f"Checking your browser. Ray {id(request)}"),
    "same body": page(NOINDEX, "Wir sind gleich wieder da"),
    "same listable body": page("", "Wir sind gleich wieder da"),
}
CAUSES = {"/maintenance": "ends in HTTP 503", "same listable body": "same body"}


def substitutes(request):
    if request.path == "/maintenance":
        return Reply(status=503)
    is_there = request.path.startswith(("/login", "/wait"))
    return own_page(request.path) if is_there else Reply(status=404)


@pytest.fixture
def live(serve, built, monkeypatch):
    """A site of 201 pages, whose sitemap is published in `site`."""
    monkeypatch.setattr("sitemapsmith.web.pace.MAX_SLOWDOWN_SECONDS", 0)
    server = serve(shop() | {"*": substitutes})
    server.before = snapshot(built(server.url, out="site").out)
    return server


def items(count):
    return [f"/h{number % 4}/{number // 4}" for number in range(count)]


@pytest.mark.parametrize("way", FAILURES)
def test_many_pages_going_one_way_are_an_outage(live, built, way):
    live.routes |= dict.fromkeys(items(80), FAILURES[way])
    with pytest.raises(IncompleteError, match=f"(40|79|80) with .*{CAUSES.get(way, way)}"):
        built(live.url, out="site")
    assert snapshot("site") == live.before
    built(live.url, out="site", allow_partial=True)
    assert snapshot("site") == live.before


def test_a_notice_in_the_sites_own_template_is_an_outage(live, built):
    live.routes |= {path: page(NOINDEX, f"Gleich zurück: {path}", *items(20)) for path in items(80)}
    with pytest.raises(IncompleteError, match="80 with noindex and the title"):
        built(live.url, out="site")


@pytest.mark.parametrize(
    "answer", [lambda request: redirect(f"/wait/{uuid.uuid4().hex}", 302), redirect("/wait")]
)
def test_pages_that_are_sent_to_new_addresses_alike_stay(live, built, answer):
    live.routes |= dict.fromkeys(items(15), answer)
    assert len(built(live.url, out="site").notes("page-unreachable")) == 15
    assert snapshot("site") == live.before


def test_retired_pages_may_go_to_one_that_is_listed(live, built):
    live.routes |= dict.fromkeys(items(15), redirect("/h0/"))
    assert set(built(live.url, out="site", strict=True).urls) == shop().keys() - set(items(15))


def test_the_command_exits_3_and_a_real_removal_can_be_confirmed(live):
    live.routes |= dict.fromkeys(items(80), FAILURES["403"])
    command = ["build", live.url, "--base-url", BASE, "--out", "site"]
    done = run(*command)
    assert (done.returncode, snapshot("site")) == (3, live.before)
    assert "80 with HTTP 403" in done.stderr
    assert "201 before, 121 after" in run(*command, "--allow-shrink").stderr


@pytest.mark.parametrize(
    "failures",
    [
        {"/h0/": NOTICE, "/h1/": NOTICE},
        {"/h0/": FAILURES["same body"], "/h1/": FAILURES["same body"]},
        {"/h0/": [Reply(status=404), shop()["/h0/"]]},
        {"/h0/": [redirect("/wait", 302), shop()["/h0/"]]},
        {"/h0/": cut_gzip},
    ],
)
def test_what_lies_behind_a_failing_hub_stays(live, built, failures):
    live.routes |= {path: list(r) if isinstance(r, list) else r for path, r in failures.items()}
    built(live.url, out="site")
    assert snapshot("site") == live.before


@pytest.mark.parametrize(
    ("answer", "rule"),
    [
        *((Reply(status=status), "page-broken") for status in (403, 404, 410)),
        (own_page("/h0/", head=NOINDEX), "page-noindex"),
        (FAILURES["/login"], "page-redirects"),
    ],
)
def test_one_page_leaves_on_its_own_answer(live, built, answer, rule):
    live.routes["/h0/"] = answer
    done = built(live.url, out="site")
    assert set(done.urls) == shop().keys() - {"/h0/"}
    assert [note["input"] for note in done.notes(rule)] == [f"{BASE}/h0/"]


def test_many_pages_may_go_or_move_each_in_its_own_right(live, built):
    gone, moved = items(80)[:40], items(80)[40:]
    live.routes |= dict.fromkeys(gone, page(NOINDEX, "Product not found"))
    live.routes |= {path: redirect(f"/new{path}") for path in moved}
    live.routes |= {f"/new{path}": own_page(path) for path in moved}
    expected = shop().keys() - {*gone, *moved} | {f"/new{path}" for path in moved}
    assert set(built(live.url, out="site").urls) == expected


def test_a_first_crawl_that_meets_a_wall_publishes_nothing(serve, built):
    server = serve(shop() | dict.fromkeys(["/sitemap.xml", *items(80)], FAILURES["403"]))
    with pytest.raises(IncompleteError, match=r"80 of 201 pages.*403.*--exclude"):
        built(server.url, out="site")
    assert len(built(server.url, out="site", allow_partial=True).urls) == 121
    assert len(built(server.url, out="site").urls) == 121


def test_the_served_sitemap_is_the_live_one(serve, built):
    routes = shop() | {"/": own_page("/", *items(9)), "/sitemap.xml": urlset(*shop())}
    server = serve(routes)
    done = built(server.url)
    assert (set(done.urls), done.result.urls_before) == (shop().keys(), 201)
    server.routes = {path: routes[path] for path in ("/", "/sitemap.xml", *items(9))}
    with pytest.raises(RefusedError, match=r"serves lists 201 URLs.*leave 10"):
        built(server.url)


@pytest.mark.parametrize(("robots", "status"), [("", 503), (f"Sitemap: {BASE}/sitemap.xml", 403)])
def test_a_served_sitemap_that_cannot_be_had_stops_the_build(serve, built, robots, status):
    server = serve({"/": page(), "/robots.txt": robots, "/sitemap.xml": Reply(status=status)})
    with pytest.raises(IncompleteError, match=f"live sitemap cannot be had.*{status}"):
        built(server.url)


def test_a_listed_file_that_is_no_html_stays_while_it_answers(serve, built):
    pdf = Reply("%PDF", headers={"Content-Type": "application/pdf"})
    server = serve({"/": page(), "/a.pdf": pdf})
    write("site/sitemap_index.xml", urlset("/", "/a.pdf", "/b.pdf"))
    assert built(server.url, out="site", strict=True).urls == ["/", "/a.pdf"]


def test_whatever_gave_no_page_is_asked_again(serve, built):
    failures = dict.fromkeys(items(30), Reply(status=500)) | {
        "/h0/40": Reply(status=403),
        "/h0/41": Reply(status=404),
        "/h0/42": FAILURES["/login"],
        "/h0/43": FAILURES["same body"],
    }
    server = serve(shop() | failures | {"*": substitutes})
    with pytest.raises(IncompleteError):
        built(server.url)
    server.routes, server.requests = shop(), []
    assert set(built(server.url).urls) == shop().keys()
    assert set(server.paths) & shop().keys() == failures.keys()


def test_a_canonical_that_redirects_back_is_set_aside(serve, built):
    routes = {"/": page("", "", "/guide"), "/guide": redirect("/guide/")}
    done = built(serve(routes | {"/guide/": page(canonical("/guide"))}).url)
    assert done.urls == ["/", "/guide/"]
    assert "redirects back" in done.notes("bad-canonical")[0]["message"]


def test_a_page_that_speaks_of_maintenance_is_no_notice(serve, built):
    article = page("", "How we plan scheduled maintenance. " * 30)
    assert built(serve({"/": page("", "", "/a"), "/a": article}).url, strict=True).urls == [
        "/",
        "/a",
    ]


def test_rebuilding_does_not_lead_further_into_a_trap(serve, built):
    def calendar(request):
        month = request.path.partition("=")[2]
        return page("", "", f"/calendar?month={int(month) + 1}") if month else Reply(status=404)

    server = serve({"/": page("", "", "/calendar?month=1"), "*": calendar})
    assert built(server.url, out="site").urls == built(server.url, out="site").urls


SMALL = shop(hubs=3, items=9)


@pytest.fixture
def small(serve, monkeypatch):
    monkeypatch.setattr("sitemapsmith.web.pace.MAX_SLOWDOWN_SECONDS", 0)
    return serve()


@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(list(FAILURES)), st.sets(st.sampled_from(list(SMALL)), min_size=2)
        ),
        min_size=1,
        max_size=3,
    ),
    st.booleans(),
)
def test_no_failure_costs_a_page_that_still_exists(small, troubles, is_served):
    """One page alone that turns 403 or noindex has said so itself, so each trouble takes two."""
    shutil.rmtree("site", ignore_errors=True)
    for path in Path().glob("*.crawl"):
        path.unlink()
    small.routes = SMALL | {"*": substitutes}
    if is_served:
        small.routes["/sitemap.xml"] = urlset(*SMALL)
    else:
        write("site/sitemap.xml", urlset(*SMALL))
    taken = set()
    for way, paths in troubles:
        if len(paths - taken) > 1:
            small.routes |= dict.fromkeys(paths - taken, FAILURES[way])
            taken |= paths
    before = snapshot("site")
    try:
        build(small.url, BASE, out="site")
    except IncompleteError:
        assert snapshot("site") == before
    else:
        assert entries("site").keys() == SMALL.keys()
