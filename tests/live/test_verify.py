"""--verify: the URLs of a list or a sitemap, judged by the live site."""

from pathlib import Path

import pytest
from servers import Reply, redirect
from support import canonical, entry, page, run, snapshot, urlset, write

from sitemapsmith import IncompleteError, build, check, read

ROUTES = {
    "/": page("", "", "/ok", "/unlisted", "/new", "/original", "/ko"),
    "/old": redirect("/older", 302),
    "/older": redirect("/new"),
    "/retired": redirect("/"),
    "/copy": page(canonical("/original")),
    "/hidden": page("<meta name=robots content=noindex>"),
    "/soft": "<title>Lost</title><script>alert('Gone'); history.back()</script>",
    "/a.pdf": Reply("%PDF", headers={"Content-Type": "application/pdf"}),
    "/feed/": Reply("<rss/>", headers={"Content-Type": "application/rss+xml"}),
    "/robots.txt": "User-agent: *\nDisallow: /shut",
    **dict.fromkeys(["/ok", "/new", "/original", "/unlisted", "/ko", "/shut"], page()),
}
LISTED = ["/ok", "/old", "/retired", "/copy", "/hidden", "/soft", "/gone", "/shut", "/a.pdf"]


@pytest.fixture
def site(serve):
    return serve(dict(ROUTES))


def paths(site, folder="site"):
    return sorted(found.loc.removeprefix(site.url) for found in read(folder))


def test_a_list_gives_its_indexable_pages_and_their_targets(site, serve):
    stranger = serve()
    site.routes["/away"] = redirect(stranger.url)
    source = write("p.txt", "\n".join([*LISTED, "/feed/", "/away", f"{stranger.url}/a", ""]))
    done = run("build", source, "--base-url", site.url, "--out", "site", "--verify")
    assert (done.returncode, "from 12 rows" in done.stderr) == (0, True)
    assert paths(site) == ["/", "/a.pdf", "/new", "/ok", "/original"]
    assert (stranger.requests, {"/unlisted", "/shut"} & set(site.paths)) == ([], set())
    assert sorted(path.name for path in Path().iterdir()) == ["p.txt", "site"]


def test_a_target_takes_over_the_row(site, built):
    table = "url,lastmod,lang,group\n/old,2025-03-09,en,1\n/ko,,ko,1\n/retired,2025-03-01,en,2\n"
    done = built(write("p.csv", table), site.url, verify=True)
    new, korean, home = (site.url + path for path in ("/new", "/ko", "/"))
    assert done.dates == {new: "2025-03-09", korean: None, home: None}
    assert done.links[korean] == {"en": new, "ko": korean}


def test_what_an_export_rules_out_is_not_fetched(site, built):
    table = "url,status,on\n/ok,200,y\n/new,404,y\n/ko,200,n\n"
    assert len(built(write("p.csv", table), site.url, verify=True, where=["on=y"]).urls) == 1
    assert site.paths == ["/robots.txt", "/ok"]


def test_repair_mends_what_check_finds(site):
    pair = {"en": f"{site.url}/copy", "ko": f"{site.url}/ko"}
    rows = [site.url + path for path in ("/", "/unlisted", *LISTED) if path != "/copy"]
    draft = write("draft.xml", urlset(*rows, *(entry(url, **pair) for url in pair.values())))
    assert check(draft, site.url).exit_status == 0
    assert site.requests == []
    rules = {finding.rule for finding in check(draft, site.url, verify=True).findings}
    assert rules >= {
        "page-redirects",
        "page-not-canonical",
        "page-noindex",
        "page-broken",
        "page-blocked",
    }
    build(draft, site.url, out="site", verify=True)
    assert check("site/sitemap.xml", site.url, verify=True, strict=True).exit_status == 0
    assert [found.alternates["en"] for found in read("site") if found.alternates] == [
        f"{site.url}/original"
    ] * 2
    assert not list(Path().glob("*.state*"))


def test_pages_with_none_beside_the_file_suggests_verify():
    done = run("check", write("draft.xml", urlset("/a")), "--pages")
    assert (done.returncode, "--verify" in done.stderr) == (2, True)


@pytest.mark.parametrize("answer", [Reply(status=500), Reply(status=403), redirect("/wait", 302)])
@pytest.mark.parametrize("is_published", [True, False])
def test_an_outage_publishes_nothing(serve, answer, is_published):
    urls = [f"/p{n}" for n in range(12)]
    server = serve({"/wait": page(), "/p0": page(), "/robots.txt": "", "*": answer})
    Path("site").mkdir()
    if is_published:
        build(urls, server.url, out="site")
    before = snapshot("site")
    with pytest.raises(IncompleteError):
        build(urls, server.url, out="site", verify=True)
    assert snapshot("site") == before


def test_a_page_that_fails_keeps_its_entry(site, built):
    site.routes["/busy"] = Reply(status=503)
    done = built(["/ok", "/new", "/ko", "/busy"], site.url, verify=True)
    assert len(done.urls) == 4
    assert [note["action"] for note in done.notes("page-unreachable")] == ["warning"]


def test_both_go_on_where_they_stopped(serve):
    urls = [f"/p{n}" for n in range(20)]
    server = serve({"/": page("", "", *urls), "/robots.txt": "", "*": page()})
    with pytest.raises(IncompleteError, match="--max-pages"):
        build(["/", *urls], server.url, out="site", verify=True, max_pages=8)
    assert build(["/", *urls], server.url, out="site", verify=True).urls == 21
    assert server.paths.count("/p0") == 1
    server.requests.clear()
    assert check("site", server.url, verify=True, max_pages=8).exit_status == 3
    assert check("site", server.url, verify=True, strict=True).exit_status == 0
    assert server.paths.count("/") == 1


@pytest.mark.parametrize(
    "job", ["check --verify", "check --pages", "build", "build --verify", "match --verify"]
)
def test_a_private_address_is_named_as_the_reason_to_give_a_base_url(site, job):
    done = run(*job.split(), write("draft.xml", urlset(f"{site.url}/ok")))
    assert (done.returncode, site.requests) == (2, [])
    assert f"URLs are on {site.url}, which is private" in done.stderr
    assert f"add --base-url {site.url} " in done.stderr


def test_the_base_url_that_is_advised_for_a_private_address_serves(site):
    draft = write("draft.xml", urlset(f"{site.url}/ok"))
    assert run("check", draft, "--verify", "--base-url", site.url).returncode == 0
    assert "/ok" in site.paths
