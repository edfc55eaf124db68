"""Faults that real generators make, and that look sound to a schema."""

import pytest
from support import BASE, document, entry, found, urlset, write

from sitemapsmith import check

IMAGE = "<image:image><image:loc>{}</image:loc></image:image>"


@pytest.mark.parametrize("tag", ["<lastmod></lastmod>", "<lastmod/>", "<lastmod> </lastmod>"])
def test_an_empty_date(built, tag):
    sitemap = write("a.xml", urlset(entry("/a", tag), "/b"))
    assert found(check(sitemap), "bad-lastmod") == ["/a"]
    assert not check(sitemap).ok
    assert [note["action"] for note in built(sitemap).notes("bad-lastmod")] == ["warning"]

    child = f"<sitemap><loc>{BASE}/a.xml</loc>{tag}</sitemap>"
    index = write("sitemap.xml", document("sitemapindex", [child]))
    assert found(check(index), "bad-lastmod") == ["/a", "/a.xml"]


@pytest.mark.parametrize(
    ("path", "rule", "published"),
    [
        ("//garden/", "doubled-slash", None),
        ("/shop//garden", "doubled-slash", None),
        (f"/{BASE}/a", "repeated-address", "/a"),
        (f"{BASE}/a", "repeated-address", "/a"),
        ("/https:/www.example.com/a", "repeated-address", "/a"),
        (f"/{BASE}/{BASE}/a?b=1", "repeated-address", "/a?b=1"),
        ("/https://cdn.example.net/a", "repeated-address", None),
        ("/p?a=1&amp;b=2", "double-escaped", "/p?a=1&b=2"),
        ("/p?a=1&amp;amp;b=2", "double-escaped", "/p?a=1&b=2"),
        ("/p?a=1&#038;b=2", "double-escaped", "/p?a=1&b=2"),
        ("/p?a=1&amp%3Bb=2", "double-escaped", "/p?a=1&b=2"),
        ("/blog/[slug]", "placeholder", "/blog/%5Bslug%5D"),
        ("/%5B%5B...all%5D%5D/x", "placeholder", None),
        ("/:id", "placeholder", None),
        ("/{{ url }}", "placeholder", "/%7B%7B%20url%20%7D%7D"),
        ("/p?id=$%7Bid%7D", "placeholder", None),
        ("/posts/%3Cint:pk%3E/", "placeholder", None),
        ("/404.html", "non-page-listed", None),
        ("/ko/404/", "non-page-listed", None),
        ("/apple-icon.png", "non-page-listed", None),
        ("/manifest.webmanifest", "non-page-listed", None),
    ],
)
def test_an_address_that_is_no_page(built, path, rule, published):
    loc = (BASE + path).replace("&", "&amp;")
    sitemap = write("s.xml", urlset("/", f"<url><loc>{loc}</loc></url>"))
    report = check(sitemap, BASE)
    assert found(report, rule) == [path]
    assert found(report) - {"unescaped-url"} == {rule}
    build = built(sitemap)
    assert build.urls == ["/", published or path]
    is_mended = published and rule != "placeholder"
    assert [note["action"] for note in build.notes(rule)] == ["changed" if is_mended else "warning"]


def test_the_address_twice_in_an_image_and_under_a_base_path(built):
    base = f"{BASE}/repo"
    sitemap = write(
        "s.xml", urlset(entry(f"{base}/{base}/a", IMAGE.format(f"{base}/{base}/a.jpg")))
    )
    assert len(found(check(sitemap, base), "repeated-address")) == 2
    image = built(sitemap, base).entries["/repo/a"].element.findtext("{*}image/{*}loc")
    assert image == f"{base}/a.jpg"


@pytest.mark.parametrize(
    "paths",
    [
        ["/web/2020/https://www.example.com/a", "/go?to=https://www.example.com//a"],
        ["/%5B%EA%B3%B5%EC%A7%80%5D", "/%5B2024%5D-review", "/list?a%5Bb%5D=1", "/a:b"],
        ["/p?q=%7B%22a%22:%7B%22b%22:1%7D%7D", "/p?amp=1&amp;b=2", "/tom&amp;jerry"],
        ["/403", "/404", "/405", "/500"],
        ["/rooms/404", "/http-404.html", "/500-recipes"],
        ["/wiki/File:Mug.png", "/wiki/File%3AMug.jpg", "/view?f=/a.png", "/tags/vue.js", "/a.pdf"],
    ],
)
def test_pages_that_only_look_like_those(paths):
    image = IMAGE.format(f"{BASE}/cdn-cgi/image/w=80/{BASE}/a.jpg")
    assert check(write("s.xml", urlset(*paths, entry("/", image)))).findings == []
