"""Faults of other tools' sitemaps and pages, as a build mends them and a check names them."""

import pytest
from support import BASE, canonical, entry, found, hreflang, index, page, site_folder, urlset, write

from sitemapsmith import RefusedError, build, check, read


def test_a_link_that_is_returned_beats_one_that_is_not(built):
    pair = {"en": "/cats", "de": "/de/katzen"}
    rival = f'<xhtml:link rel="alternate" hreflang="de" href="{BASE}/de/cats"/>'
    source = write("s.xml", urlset(entry("/cats", rival, **pair), entry("/de/katzen", **pair)))
    assert built(source).links == {"/cats": pair, "/de/katzen": pair}
    assert found(check(source), "hreflang-conflict") == ["/de/cats"]


def test_links_that_a_conflict_voids_add_no_page(built):
    rival = f'<xhtml:link rel="alternate" hreflang="de" href="{BASE}/de/b"/>'
    source = write("s.xml", urlset(entry("/a", rival, en="/a", de="/de/a")))
    assert built(source).links == {"/a": {}}


@pytest.mark.parametrize(
    "tag",
    [
        '<xhtml:link rel="alternate" media="only screen" href="https://m.example.com/a"/>',
        '<m:mobile xmlns:m="http://www.google.com/schemas/sitemap-mobile/1.0"/>',
    ],
)
def test_what_a_build_cannot_keep_is_reported(built, tag):
    source = write("s.xml", urlset(entry("/a", tag)))
    assert "not kept" in built(source).notes("unknown-tag")[0]["message"]
    assert check(source).findings == []


def test_a_host_with_no_dot_is_a_fault_and_is_moved(built):
    source = write("s.xml", urlset("http://default/", "http://default/a"))
    assert found(check(source)) == {"localhost"}
    assert built(source).urls == ["/", "/a"]


def test_a_site_in_a_folder_whose_home_is_an_index_file():
    source = write("s.xml", urlset("/repo/index.html", "/repo/a.html"))
    assert build(source).submit == [f"{BASE}/repo/sitemap.xml"]


def test_a_slash_policy_that_goes_against_the_canonicals(built):
    site_folder({"a.html": page(canonical("/a"))})
    (note,) = built("dist", trailing_slash="add").notes("bad-canonical")
    assert (note["action"], "--trailing-slash" in note["message"]) == ("warning", True)
    with pytest.raises(RefusedError):
        built("dist", trailing_slash="add", strict=True)


def test_a_link_with_no_host():
    head = hreflang(en=f"{BASE}/", de="http:///de/a")
    listed = urlset(entry("/", en="/", de="http:///de/a"))
    report = check(site_folder({"index.html": page(head), "sitemap.xml": listed}), pages=True)
    messages = [finding.message for finding in report.findings if finding.severity != "advice"]
    assert messages == ["alternate: has no host between // and its path"] * 2


def test_canonicals_on_the_host_without_www():
    files = {"index.html": page(canonical("https://example.com/")), "sitemap.xml": urlset("/")}
    (finding,) = check(site_folder(files), BASE, pages=True).findings
    assert (finding.rule, "on https://example.com," in finding.message) == ("bad-canonical", True)


@pytest.mark.parametrize(
    ("folder", "child", "listed", "rules"),
    [
        ("dist", "/public_html/s-1.xml", "/a", {"missing-child"}),
        ("dist", "/repo/s-1.xml", "/repo/a", set()),
        ("dist/maps", "/maps/s-1.xml", "/a", {"out-of-scope"}),
    ],
)
def test_a_child_that_the_folder_has_at_another_path(folder, child, listed, rules):
    files = {"sitemap.xml": index(child), "s-1.xml": urlset(listed)}
    assert found(check(site_folder(files, folder))) == rules


def test_a_list_of_items_is_read_but_is_no_sitemap():
    source = write("p.xml", f"<items><item><link>{BASE}/a</link></item></items>")
    assert [page.loc for page in read(source)] == [f"{BASE}/a"]
    assert found(check(source)) == {"not-a-sitemap"}
