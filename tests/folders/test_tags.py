import gzip
import re
from pathlib import Path

import brotli
import pytest
from support import BASE, found, hreflang, page, posix_only, run, site_folder, snapshot, zstd

from sitemapsmith import Site, UsageError, check, head_tags, link_header, tags, translations

OPTIONS = ["--base-url", BASE, "--locale", "en=/", "--locale", "ko=/ko/", "--x-default", "en"]
SITE = Site(BASE, locales={"en": "/", "ko": "/ko/"}, x_default="en")
FEED = '<link rel="alternate" hreflang="ko" type="application/rss+xml" href="/feed">'
PAGES = {
    "plain": page().encode(),
    "CRLF in EUC-KR": page("<meta charset=euc-kr>", "서울").replace("\n", "\r\n").encode("euc-kr"),
    "UTF-16": page("", "서울").encode("utf-16"),
    "BOM": ("\ufeff" + page()).encode(),
    "stale links": page(hreflang(ja="/ja/", ko="./") + "\n" + FEED).encode(),
    "links in the body": page("", "<p>x" + hreflang(ko="/ko/a.html") + "\n").encode(),
    "a head that ends early": page("<img src=p>" + hreflang(ko="/x")).encode(),
    "text in the head": page("Warning: x").encode(),
    "a pixel": page("<noscript><img src=p></noscript>").encode(),
    "decoys": page(
        "<!-- </head> --><script>'</head><link hreflang=x rel=alternate>'</script>"
    ).encode(),
    "minified": b"<!doctype html><meta charset=utf-8><link href=/x hreflang=ja rel=alternate><title>a</title><p>b",
    "no head": b"<!doctype html><p>Only text",
    "capitals": b"<HTML><HEAD><META NAME='a' CONTENT='b>c'/></HEAD><BODY>x</BODY></HTML>",
}
EXPECTED = {"en": f"{BASE}/a.html", "ko": f"{BASE}/ko/a.html", "x-default": f"{BASE}/a.html"}


def without_links(data):
    text = data.decode("utf-16" if data.startswith(b"\xff\xfe") else "latin-1")
    return re.sub(
        r"(\r?\n *)?<link (rel=\"alternate\" hreflang=\"[\w-]+\" href|href=/x)[^>]*>", "", text
    )


@pytest.mark.parametrize("name", PAGES)
def test_writing_keeps_every_other_byte_and_satisfies_chromium(browser, built, name):
    files = {"index.html": page("", "", "/a.html"), "a.html": page(), "ko/a.html": PAGES[name]}
    path = site_folder(files) / "ko/a.html"
    assert len(tags("dist", SITE, write=True).outdated) == 2
    written = path.read_bytes()
    assert without_links(written) == without_links(PAGES[name])
    assert (b"\r\n" not in PAGES[name]) or written.count(b"\n") == written.count(b"\r\n")
    assert (tags("dist", SITE, write=True).outdated, path.read_bytes()) == ([], written)

    for scripts in (True, False):
        tab = browser.new_page(java_script_enabled=scripts)
        tab.goto(path.absolute().as_uri())
        links = tab.evaluate(
            "[...document.head.querySelectorAll('link[hreflang]:not([type])')].map(l => [l.hreflang, l.href])"
        )
        assert links == [list(link) for link in EXPECTED.items()]
    built("dist", out="dist", locales={"en": "/", "ko": "/ko/"}, x_default="en")
    assert found(check("dist", pages=True)) == set()


def test_print_check_and_write():
    before = snapshot(site_folder(["a.html", "ko/a.html", "alone.html"]))
    assert (
        f'  <link rel="alternate" hreflang="ko" href="{BASE}/ko/a.html">'
        in run("tags", "dist", *OPTIONS).stdout
    )
    assert run("tags", "dist", *OPTIONS, "--check").returncode == 1
    assert snapshot("dist") == before
    assert run("tags", "dist", *OPTIONS, "--write").returncode == 0
    assert run("tags", "dist", *OPTIONS, "--check").returncode == 0
    assert [name for name, data in snapshot("dist").items() if data == before[name]] == [
        "alone.html"
    ]


def test_an_untranslated_page_loses_only_links_known_to_be_wrong():
    files = {
        "self.html": page(hreflang(en=f"{BASE}/self.html")),
        "abroad.html": page(hreflang(de="https://example.de/")),
        "stale.html": page(hreflang(en="/stale.html", ko="/ko/stale.html")),
    }
    tags(site_folder(files), BASE, write=True)
    assert snapshot("dist") == {
        name: text.encode() for name, text in (files | {"stale.html": page()}).items()
    }


@posix_only
def test_permissions_are_kept():
    site_folder(["a.html", "ko/a.html"])
    Path("dist/a.html").chmod(0o640)
    tags("dist", SITE, write=True)
    assert Path("dist/a.html").stat().st_mode & 0o777 == 0o640


def test_a_server_renders_the_same_set(built):
    versions = translations('/ko/소개?a=1&b="><x&utm_id=1', ["en"], SITE)
    built_links = built(
        list(versions.values()), locales={"en": "/", "ko": "/ko/"}, x_default="en"
    ).links
    query = "%EC%86%8C%EA%B0%9C?a=1&b=%22%3E%3Cx"
    assert built_links[f"/{query}"] == {
        "en": f"/{query}",
        "ko": f"/ko/{query}",
        "x-default": f"/{query}",
    }
    assert link_header(versions, SITE) == ", ".join(
        f'<{BASE}{url}>; rel="alternate"; hreflang="{code}"'
        for code, url in built_links[f"/{query}"].items()
    )
    assert head_tags(versions, SITE).splitlines()[1] == (
        f'<link rel="alternate" hreflang="ko" href="{BASE}/ko/{query.replace("&", "&amp;")}">'
    )
    assert (
        head_tags({"en": "/a"}, SITE)
        == link_header({"en": "/a", "ko": "/x\r\nSet-Cookie: a"}, SITE)
        == ""
    )


@pytest.mark.parametrize(
    "paths",
    [
        ("/a.html", "/a.ja.html", "/a.html?lang=fr"),
        ("/b/", "/b/index.ja.html", "/b/?lang=fr"),
        ("/?x=1", "/index.ja.html?x=1", "/?x=1&lang=fr"),
    ],
)
def test_translations_under_each_kind_of_pattern(paths):
    patterns = {"en": "/", "ja": "/{path}.ja.html", "fr": "/{path}?lang=fr"}
    expected = {code: BASE + path for code, path in zip(patterns, paths, strict=True)}
    assert [translations(path, patterns, Site(BASE, locales=patterns)) for path in paths] == [
        expected
    ] * 3


def linked(*link_sets):
    """A file for each page of each set, with that set in its head."""
    return {
        url.removeprefix("/") + "index.html" * url.endswith("/"): page(
            hreflang(**{name: BASE + href for name, href in links.items()})
        )
        for links in link_sets
        for code, url in links.items()
        if code != "x_default"
    }


RIGHT_LINKS = {
    "a file beside a folder of its name": linked(
        {"ko": "/docs.html", "en": "/en/guide.html"}, {"ko": "/docs/", "en": "/en/manual/"}
    ),
    "one language selector": {"index.html": page()}
    | linked(*({"en": f"/en/{n}.html", "ko": f"/ko/{n}.html", "x_default": "/"} for n in "ab")),
    "two pages claim one code": linked(
        {"en": "/b.html", "ko": "/ko.html"}, {"en": "/a.html", "ko": "/ko.html"}
    ),
    "a translation that is a PDF": {
        "a.html": page(hreflang(en=f"{BASE}/a.html", ko=f"{BASE}/a.pdf")),
        "a.pdf": "%PDF",
    },
}


@pytest.mark.parametrize("name", RIGHT_LINKS)
def test_no_link_that_may_be_right_is_deleted(name):
    before = snapshot(site_folder(RIGHT_LINKS[name]))
    result = tags("dist", BASE, write=True)
    assert (result.outdated, snapshot("dist")) == ([], before)
    is_warned = any(group.example.action == "warning" for group in result.notes)
    assert is_warned == (name != "a file beside a folder of its name")


def test_a_link_to_an_excluded_page_is_not_deleted():
    before = snapshot(site_folder(linked({"en": "/a.html", "ko": "/ko/a.html"})))
    tags("dist", Site(BASE, exclude=["/ko/**"]), write=True)
    assert snapshot("dist") == before


@pytest.mark.parametrize(("ending", "codec"), [(".gz", gzip), (".br", brotli), (".zst", zstd)])
def test_compressed_copies_are_written_too(ending, codec):
    site, old = Site(BASE, locales={"ko": "/", "en": "/en/"}), codec.compress(page().encode())
    site_folder({"a.html": page(), "en/a.html": page(), f"a.html{ending}": old})
    copy = Path(f"dist/a.html{ending}")
    for _ in range(2):  # the second time, only the copy is outdated
        assert str(copy) in tags("dist", site).outdated
        assert copy.read_bytes() == old
        tags("dist", site, write=True)
        assert codec.decompress(copy.read_bytes()) == Path("dist/a.html").read_bytes()
        assert tags("dist", site).outdated == []
        copy.write_bytes(old)


@pytest.mark.parametrize(
    "origin", ["http://app:8000", "http://10.0.0.5", "https://shop.herokuapp.com"]
)
def test_behind_a_proxy_the_path_counts(origin):
    site = Site(BASE, locales={"ko": "/", "en": "/en/"})
    assert translations(f"{origin}/en/a", ["ko"], site) == {"en": f"{BASE}/en/a", "ko": f"{BASE}/a"}
    by_host = Site(BASE, locales={"en": "/", "ko": "https://example.kr/"})
    with pytest.raises(UsageError, match="X-Forwarded-Host"):
        translations(f"{origin}/a", ["ko"], by_host)
