import pytest
from servers import Reply
from support import BASE, canonical, found, page, program, urlset

from sitemapsmith import UsageError, check

APP = """
fetch("/api", {method: "POST", body: "{}"}).then((answer) => answer.json()).then((paths) => {
  if (location.pathname == "/moved") return location.replace("/b");
  document.body.innerHTML = paths.map((path) => `<a href="${path}">x</a><img src="/i.png">`).join("");
  if (location.pathname == "/private") document.head.innerHTML += "<meta name=robots content=noindex>";
  if (location.pathname == "/a") document.head.innerHTML +=
    "<link rel=alternate hreflang=en href=/a><link rel=alternate hreflang=ko href=/ko>";
});
"""


@pytest.fixture
def app(serve):
    real = serve()
    routes = {
        "*": page(f'<script src="{real.url}/app.js"></script>', "<div id=app></div>"),
        "/robots.txt": "",
    }
    routes["/app.js"] = Reply(APP, headers={"Content-Type": "text/javascript"})
    routes["/api"] = Reply(
        '["/a", "/private", "/moved"]', headers={"Content-Type": "application/json"}
    )
    return serve(routes), real


def test_a_plain_crawl_of_a_shell_suggests_rendering(app, built):
    done = built(app[0].url)
    assert done.urls == ["/"]
    assert "--render" in done.result.hints[0]


def test_links_and_heads_from_scripts(app, built):
    staging, real = app
    done = built(staging.url, real.url, render=True, chromium=program("chromium"))
    assert done.urls == [real.url + path for path in ("/", "/a", "/b", "/ko")]
    assert list(done.links[f"{real.url}/ko"]) == ["en", "ko"]
    assert (real.requests, "/i.png" in staging.paths) == ([], False)


def test_a_missing_browser(app, built):
    with pytest.raises(UsageError, match="--chromium"):
        built(app[0].url, render=True, chromium="no-such-browser")


def test_a_check_compares_pages_as_their_scripts_leave_them(serve):
    def filled(path, text):
        script = f"<script>document.querySelector('main').textContent = '{text * 9}'</script>"
        return page(canonical(BASE + path), f"<main></main>{script}")

    routes = {"/a": filled("/a", "mugs "), "/b": filled("/b", "mugs "), "/c": filled("/c", "jugs ")}
    server = serve(routes | {"/": page("", "", *routes), "/sitemap.xml": urlset("/", *routes)})
    report = check(server.url, BASE, pages=True, render=True, chromium=program("chromium"))
    assert found(report, "duplicate-page") == ["/b"]
