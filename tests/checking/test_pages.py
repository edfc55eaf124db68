"""The page rules give the same findings for a folder and for a live site."""

import pytest
from servers import Reply, redirect
from support import BASE, canonical, entry, found, hreflang, page, run, site_folder, urlset, write

from sitemapsmith import Site, check

PAIR = {"en": f"{BASE}/en.html", "ko": f"{BASE}/ko.html"}
LISTED = "gone hidden copy moved blocked orphan en ko".split()
LINKS = [f"/{name}.html" for name in ("hidden", "copy", "moved", "en", "unlisted", "admin/a")]
FILES = {
    "index.html": page("", "", *LINKS, "/a.pdf"),
    "hidden.html": page("<meta name=robots content=noindex>"),
    "copy.html": page(canonical("/")),
    "moved.html": page('<meta http-equiv=refresh content="0;url=/">'),
    "en.html": page(hreflang(**PAIR, ja=f"{BASE}/hidden.html")),
    "ko.html": page(hreflang(ko=PAIR["ko"])).replace("<html>", "<html lang=en>"),
    **dict.fromkeys(["blocked.html", "orphan.html", "unlisted.html", "admin/a.html"], page()),
    "a.pdf": "%PDF",
    "robots.txt": "User-agent: *\nDisallow: /blocked",
    "sitemap.xml": urlset("/", "/a.pdf", *(f"/{name}.html" for name in LISTED)),
}


@pytest.mark.parametrize("where", ["folder", "live"])
def test_every_kind_of_page_fault(serve, where):
    routes = {f"/{name}".removesuffix("index.html"): body for name, body in FILES.items()}
    routes["/a.pdf"] = Reply("%PDF", headers={"Content-Type": "application/pdf"})
    target = site_folder(FILES) if where == "folder" else serve(routes).url
    report = check(target, Site(BASE, exclude=["/admin/**"]), pages=True)
    assert {rule: found(report, rule) for rule in found(report)} == {
        "page-broken": ["/gone.html"],
        "page-noindex": ["/hidden.html"],
        "page-not-canonical": ["/copy.html"],
        "page-redirects": ["/moved.html"],
        "page-blocked": ["/blocked.html"],
        "page-not-listed": ["/unlisted.html"],
        "page-orphan": ["/orphan.html"],
        "hreflang-bad-target": ["/hidden.html"],
        "hreflang-no-return": ["/ko.html"],
        "hreflang-html-lang": ["/ko.html"],
    }


def test_the_three_carriers_count_equally(serve):
    links = {code: f"{BASE}/{code}" for code in ("en", "ko", "ja")}
    header = ", ".join(f'<{url}>; rel="alternate"; hreflang={code}' for code, url in links.items())
    routes = {"/": page("", "", "/en"), "/en": page(), "/ko": page(hreflang(**links))}
    routes["/ja"] = Reply(page(), headers={"Link": header})
    routes["/sitemap.xml"] = urlset("/", entry("/en", **links), "/ko", "/ja")
    server = serve(routes)
    assert found(check(server.url, BASE, pages=True)) == set()
    routes["/ja"].body = page(hreflang(ja=links["ja"], en=links["en"]))
    assert found(check(server.url, BASE, pages=True)) == {"hreflang-carriers-disagree"}


def test_statuses_and_redirect_chains(serve):
    routes = {
        "/a": redirect("/b"),
        "/b": redirect("/c", 302),
        "/x": redirect("/y"),
        "/y": redirect("/x"),
    }
    routes |= {"/down": Reply(status=500), "/sitemap.xml": urlset("/a", "/x", "/down")}
    report = check(serve(routes).url + "/sitemap.xml", BASE, pages=True)
    messages = {finding.url: finding.message.replace(BASE, "") for finding in report.findings}
    assert messages[f"{BASE}/a"] == "301 to /b, then 302 to /c, then HTTP 404"
    assert messages[f"{BASE}/x"].endswith("a loop")
    assert (messages[f"{BASE}/down"], report.exit_status) == ("HTTP 500", 3)


def test_a_sample_says_so(serve):
    server = serve(
        {
            "*": page("", "", "/other"),
            "/robots.txt": "",
            "/sitemap.xml": urlset(*(f"/{n}" for n in range(100))),
        }
    )
    done = run("check", f"{server.url}/sitemap.xml", "--base-url", BASE, "--pages", "--sample", "7")
    assert (done.returncode, len(server.requests)) == (0, 7 + 3)
    assert "a sample of 7 of the 100" in done.stdout


def test_translations_that_link_only_each_other_are_orphans():
    files = {
        "index.html": page(),
        "en.html": page(hreflang(**PAIR)),
        "ko.html": page(hreflang(**PAIR)),
    }
    site_folder(files | {"sitemap.xml": urlset("/", "/en.html", "/ko.html")})
    assert found(check("dist", pages=True), "page-orphan") == ["/en.html", "/ko.html"]


def test_a_listed_404_html_that_only_sends_visitors_on_is_no_broken_page():
    leaves = page('<script>location.replace("/")</script>', "")
    site_folder({"index.html": page("", "Mugs", "/404.html"), "404.html": leaves})
    write("dist/sitemap.xml", urlset(entry(f"{BASE}/"), entry(f"{BASE}/404.html")))
    rules = {finding.rule for finding in check("dist", BASE, pages=True).findings}
    assert "not-a-page" in rules
    assert "page-broken" not in rules
