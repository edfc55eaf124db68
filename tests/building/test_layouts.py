"""--name, --link-sitemap and --files-url."""

import gzip
from pathlib import Path

import pytest
from servers import Reply
from support import (
    BASE,
    LINKED,
    found,
    index,
    locs_of,
    page,
    run,
    site_folder,
    snapshot,
    urlset,
    write,
)

from sitemapsmith import Page, RefusedError, Site, UsageError, build, check, diff, read
from sitemapsmith.model.limits import PROFILES

PAGES = [f"/{number}" for number in range(30)]
NAMES = ["sitemap_index.xml", "sitemap-index.xml", "sitemap.xml.gz", "google.xml"]
CDN = "https://cdn.example.net/maps/"


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("max_urls", [None, 10])
def test_a_sitemap_of_another_name_is_found_and_built_again(name, max_urls):
    options = {"name": name, "max_urls": max_urls}
    result = build(PAGES, BASE, out="site", robots=True, **options)
    assert result.submit == [f"{BASE}/{name}"]
    assert Path("site/robots.txt").read_text() == f"Sitemap: {BASE}/{name}\n"
    Path("site/robots.txt").unlink()
    assert "sitemap.xml" not in snapshot("site")
    assert len(list(read("site"))) == check("site").urls == 30
    assert found(check("site")) == set()
    build(f"site/{name}", BASE, out="again", **options)
    assert snapshot("again") == snapshot("site")
    with pytest.raises(RefusedError, match=f"site/{name} lists 30 URLs"):
        build(PAGES[:5], BASE, out="site", **options)


@pytest.mark.parametrize("name", NAMES)
def test_a_name_that_is_forgotten_does_not_take_the_address_away(name):
    build(PAGES, BASE, out="site", name=name, max_urls=10)
    before = snapshot("site")
    with pytest.raises(RefusedError, match=f"Add --name {name}"):
        build(PAGES, BASE, out="site", max_urls=10)
    assert snapshot("site") == before
    build(PAGES, BASE, out="site", allow_shrink=True)
    assert list(snapshot("site")) == ["sitemap.xml"]


def test_the_name_replaces_that_tools_index_and_no_other_file():
    theirs = {"sitemap.xml": urlset("/0"), "post-sitemap.xml": urlset(*PAGES)}
    site_folder(theirs | {"sitemap_index.xml": index("/post-sitemap.xml")}, "site")
    with pytest.raises(RefusedError, match=r"sitemap_index\.xml lists"):
        build(PAGES[:5], BASE, out="site", name="sitemap_index.xml")
    build(PAGES, BASE, out="site", name="sitemap_index.xml")
    assert {name: Path("site", name).read_text() for name in theirs} == theirs
    assert {page.file for page in read("site")} == {str(Path("site/sitemap_index.xml"))}


@pytest.mark.parametrize("name", ["../a.xml", "maps/a.xml", "a.txt", "", "지도.xml", ".a.xml"])
def test_a_name_that_is_no_plain_file_name(name):
    with pytest.raises(UsageError, match="--name is a file name"):
        build(PAGES, BASE, name=name)


def test_a_name_that_a_section_needs():
    with pytest.raises(UsageError, match="the file of the section index"):
        build([Page("/a", section="index")], BASE, name="sitemap-index.xml", gzip=False)
    assert snapshot("public") == {}


def test_a_generators_dates_outlast_a_second_run_under_any_name():
    dated = [f"<url><loc>{BASE}/{n}.html</loc><lastmod>2025-03-0{n}</lastmod></url>" for n in "12"]
    site_folder({"1.html": page(), "2.html": page(), "sitemap-index.xml": urlset(*dated)})
    for _ in range(2):
        result = build("dist", BASE, name="sitemap-index.xml")
        assert [str(page.lastmod) for page in read("dist")] == ["2025-03-01", "2025-03-02"]
        assert not any("Other sitemaps" in hint for hint in result.hints)


@pytest.fixture
def blog(serve):
    site = serve()
    site.routes["/blog/posts.xml"] = urlset(f"{site.url}/blog/a")
    site.routes["/blog/wp-sitemap.xml"] = index(f"{site.url}/blog/posts.xml")
    return site


def test_a_linked_sitemap_stands_in_the_index_and_stays_the_other_systems(blog):
    link, options = f"{blog.url}/blog/posts.xml", {"link_sitemaps": ["/blog/posts.xml"]}
    assert build(PAGES, blog.url, out="site", strict=True, **options).urls == 30
    assert locs_of("site/sitemap.xml") == [f"{blog.url}/sitemap-pages.xml.gz", link]
    report = check("site", blog.url)
    assert (report.ok, report.remarks) == (
        True,
        (f"Not checked: {link}, which another system serves.",),
    )
    assert (len(list(read("site"))), bool(diff("site", "site"))) == (30, False)

    blog.routes |= {f"/{name}": data for name, data in snapshot("site").items()}
    assert (check(blog.url).urls, found(check(blog.url))) == (31, set())
    assert build(f"{blog.url}/sitemap.xml", out="again", **options).urls == 30
    with pytest.raises(RefusedError, match=f"{link}. Give each to --link-sitemap"):
        build(PAGES, blog.url, out="site")


def test_a_link_in_the_folder_is_read_there_and_its_pages_are_no_loss():
    theirs = {
        "blog/sitemap.xml": urlset(*(f"/blog{path}" for path in PAGES)),
        "a.xml": urlset("/0"),
    }
    site_folder(theirs | {"sitemap.xml": index("/a.xml", "/blog/sitemap.xml")}, "site")
    with pytest.raises(RefusedError):
        build(["/0"], BASE, out="site")
    assert build(["/0"], BASE, out="site", link_sitemaps="/blog/sitemap.xml").urls_before == 1
    assert (check("site").urls, found(check("site"))) == (31, set())


def test_a_link_is_not_taken_for_our_own_file_of_that_name(serve):
    site = serve({"/blog/sitemap-a.xml.gz": gzip.compress(urlset("/x").encode())})
    link = f"{site.url}/blog/sitemap-a.xml.gz"
    for first, second in ("ab", "ba"):
        pages = [Page("/1", section=first), Page("/2", section=second)]
        build(pages, site.url, out="site", link_sitemaps=[link])
    assert locs_of("site/sitemap.xml")[2:] == [link]
    assert found(check("site", site.url)) == set()


@pytest.mark.parametrize("robots", ["--robots", "there", None])
def test_a_linked_index_goes_into_robots_txt(blog, robots):
    link = f"{blog.url}/blog/wp-sitemap.xml"
    if robots == "there":
        write("site/robots.txt", "# ours\n")
    arguments = ["--base-url", blog.url, "--out", "site", "--link-sitemap", "/blog/wp-sitemap.xml"]
    arguments += ["--robots"] * (robots == "--robots")
    done = run("build", write("p.txt", "/a"), *arguments)
    assert (done.returncode, "nested-index: it is an index" in done.stderr) == (0, True)
    assert locs_of("site/sitemap.xml") == [f"{blog.url}/a"]
    assert f"Submit {link}" in done.stderr
    assert (f"Sitemap: {link}\n".encode() in snapshot("site").get("robots.txt", b"")) == bool(
        robots
    )
    assert run("build", "p.txt", *arguments, "--strict").returncode == (0 if robots else 1)


@pytest.mark.parametrize("answer", [Reply(status=404), page()])
def test_a_new_link_that_leads_to_no_sitemap(serve, answer):
    with pytest.raises(UsageError, match="leads to no sitemap"):
        build(PAGES, serve({"/b.xml": answer}).url, link_sitemaps=["/b.xml"])
    assert snapshot("public") == {}


def test_an_outage_leaves_each_link_where_it_was(blog):
    options = {"link_sitemaps": ["/blog/posts.xml", "/blog/wp-sitemap.xml"], "robots": True}
    build(PAGES, blog.url, out="site", **options)
    before = snapshot("site")
    blog.routes = {"*": Reply(status=503)}
    result = build(PAGES, blog.url, out="site", **options)
    assert snapshot("site") == before
    assert "missing-child" in {group.example.rule for group in result.notes}


def test_a_link_gets_no_credentials_and_may_hold_none(blog):
    build(PAGES, blog.url, link_sitemaps=["/blog/posts.xml"], auth="kim:hunter2")
    assert [headers["Authorization"] for _, headers, _ in blog.requests] == [None]
    for link in (blog.url.replace("//", "//kim:hunter2@") + "/a.xml", "/sitemap.xml"):
        with pytest.raises(UsageError, match="--link-sitemap") as error:
            build(PAGES, blog.url, link_sitemaps=[link])
        assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("files_url", [CDN, f"{BASE}/maps/"])
def test_files_elsewhere_need_the_line_in_robots_txt(files_url):
    write("site/robots.txt", "")
    result = build(PAGES, BASE, out="site", files_url=files_url.rstrip("/"))
    assert locs_of("site/sitemap.xml") == [f"{files_url}sitemap-pages.xml.gz"]
    assert f"Sitemap: {BASE}/sitemap.xml Add that line" in result.hints[0]
    assert found(check("site")) == {"child-out-of-scope" if files_url == CDN else "out-of-scope"}
    build(PAGES, BASE, out="site", files_url=files_url, robots=True)
    assert (check("site").urls, found(check("site"))) == (30, set())
    with pytest.raises(RefusedError, match="Give --files-url again"):
        build(PAGES, BASE, out="site")


def test_files_on_another_server_pass_a_check_of_the_live_site(serve):
    site, cdn = serve(), serve()
    build(PAGES, site.url, out="site", files_url=f"{cdn.url}/maps/", robots=True, max_urls=10)
    for name, data in snapshot("site").items():
        server, folder = (cdn, "/maps") if name.endswith(".gz") else (site, "")
        server.routes[f"{folder}/{name}"] = data
    assert (check(site.url).urls, found(check(site.url))) == (30, set())


def test_each_host_has_its_folder_of_files():
    site = Site(BASE, locales={"en": "/", "ko": "https://example.kr/"})
    build(["/a", "https://example.kr/a"], site, out="site", files_url=CDN, name="map.xml")
    assert locs_of("site/example.kr/map.xml") == [f"{CDN}example.kr/sitemap-pages.xml.gz"]
    assert len(list(read("site"))) == 2


def test_further_indexes_are_named_after_the_first_which_has_the_links(monkeypatch):
    monkeypatch.setitem(PROFILES, "naver", PROFILES["naver"]._replace(urls=4))
    write(f"site{LINKED}", urlset("/blog/a"))
    options = {"profile": "naver", "max_urls": 1, "name": "map.xml.gz", "link_sitemaps": [LINKED]}
    result = build(PAGES[:5], BASE, out="site", **options)
    assert result.submit == [f"{BASE}/map.xml.gz", f"{BASE}/map_2.xml.gz"]
    assert locs_of("site/map.xml.gz")[3:] == [BASE + LINKED]
    assert len(list(read("site"))) == 6
    assert "map_2.xml.gz" in build(PAGES[:3], BASE, out="site", **options).removed
