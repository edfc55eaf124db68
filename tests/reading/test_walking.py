import asyncio
import gzip
import socket

import pytest
from servers import Reply, redirect
from support import BASE, found, index, run, short, urlset, write

from sitemapsmith import IncompleteError, UsageError, check, read


def locs(*arguments, **options):
    return [short(page.loc) for page in read(*arguments, **options)]


def test_a_tangled_index_is_read_once():
    write("sitemap.xml", index("/a.xml", "/other.xml", "/a.xml", "/gone.xml"))
    write("other.xml", index("/sitemap.xml", "/b.xml"))
    write("a.xml", urlset("/a")), write("b.xml", urlset("/b"))
    done = run("read", "sitemap.xml")
    assert (done.returncode, done.stdout.split()) == (3, [f"{BASE}/a", f"{BASE}/b"])
    assert found(check("sitemap.xml")) == {
        "duplicate-child",
        "index-cycle",
        "missing-child",
        "nested-index",
    }


def test_local_children_are_the_files_beside_the_index(monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    write(
        "site/sitemap.xml",
        index(
            "/docs/ko/sitemap.xml",
            "/docs/en/sitemap.xml",
            "/../secret.xml",
            "file:///%2e%2e/%2e%2e/x/secret.xml",
        ),
    )
    write("site/ko/sitemap.xml", urlset("/docs/ko/a")), write("secret.xml", urlset("/secret"))
    report = check("site")
    assert (report.urls, len(found(report, "missing-child"))) == (1, 3)


def test_children_can_be_picked():
    write("sitemap.xml", index("/sitemap-posts.xml", "/sitemap-gone.xml"))
    write("sitemap-posts.xml", urlset("/a"))
    assert locs("sitemap.xml", children="*post*") == ["/a"]
    with pytest.raises(UsageError, match="No child"):
        locs("sitemap.xml", children="*product*")


def test_a_folder_for_each_host(built):
    out = built(
        ["/a", "https://example.kr/a"], locales={"en": "/", "ko": "https://example.kr/"}, max_urls=1
    ).out
    assert sorted(locs(out)) == ["/a", "https://example.kr/a"]
    assert {finding.rule for finding in check(out).findings} == {"hreflang-no-default"}
    assert found(check(out / "example.kr"), "hreflang-not-verified") == ["/a"]


def test_a_site_is_found_through_robots_then_the_usual_name(serve):
    server = serve(
        {"/": "<html>", "/sitemap.xml": urlset("/usual"), "/named.xml": urlset("/named")}
    )
    assert locs(server.url) == ["/usual"]
    server.routes["/robots.txt"] = f"Sitemap: {server.url}/named.xml"
    assert locs(server.url) == ["/named"]
    assert locs(f"{server.url}/sitemap.xml") == ["/usual"]


def test_redirects_retries_and_content_encoding(serve):
    packed = Reply(
        gzip.compress(gzip.compress(urlset("/a").encode())), headers={"Content-Encoding": "gzip"}
    )
    server = serve({"/sitemap.xml": redirect("/서울.xml".encode().decode("latin-1"))})
    server.routes["/%EC%84%9C%EC%9A%B8.xml"] = [Reply(status=503), lambda _: None, packed]
    assert locs(f"{server.url}/sitemap.xml") == ["/a"]


def test_staging_stands_in_and_the_real_site_is_never_contacted(serve):
    real = serve()
    staging = serve(
        {
            "/sitemap.xml": index(f"{real.url}/a.xml", f"{real.url}/moved.xml"),
            "/a.xml": urlset(f"{real.url}/a"),
            "/moved.xml": redirect(f"{real.url}/b.xml"),
            "/b.xml": urlset(f"{real.url}/b"),
        }
    )
    report = check(staging.url, real.url)
    assert (report.urls, found(report), real.requests) == (2, set(), [])


def test_a_html_page_at_the_sitemaps_address(serve):
    with pytest.raises(IncompleteError, match="HTML page"):
        locs(serve({"*": "<!doctype html><div id=app></div>"}).url)


def test_it_works_inside_an_event_loop(serve):
    async def main():
        return locs(serve({"/sitemap.xml": urlset("/a")}).url)

    assert asyncio.run(main()) == ["/a"]


def test_proxy_variables(serve, monkeypatch):
    site = serve()
    proxy = serve({f"{site.url}/sitemap.xml": urlset("/a")})
    monkeypatch.setenv("http_proxy", proxy.url)
    assert (locs(f"{site.url}/sitemap.xml"), site.requests) == (["/a"], [])
