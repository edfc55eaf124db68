"""What a crawl makes of redirects, headers, codings, and addresses that look like something else."""

import gzip
import uuid
import zlib
from pathlib import Path

import brotli
import pytest
from servers import Reply, redirect
from support import BASE, canonical, found, hreflang, page, site_folder, urlset, write, zstd

from sitemapsmith import IncompleteError, Site, build, check

PNG = Reply("PNG", headers={"Content-Type": "image/png"})


@pytest.mark.parametrize(
    "moves",
    [{"/en/": "/en/shop/", "/ko/": "/ko/shop/"}, {f"/?go={n}": f"/post/{n}" for n in range(8)}],
)
def test_listed_addresses_that_redirect_for_now_to_pages_of_their_own(serve, built, moves):
    routes = {old: redirect(new, 302) for old, new in moves.items()}
    routes |= {new: page("", f"All about {new}") for new in moves.values()}
    site = serve(routes | {"/": page("", "Home"), "/sitemap.xml": urlset("/", *moves)})
    assert built(site.url).urls == ["/", *moves.values()]


def test_a_challenge_with_a_new_address_and_text_each_time_is_still_an_outage(serve, built):
    def answer(request):
        if request.path.startswith("/gate/"):
            return page("", f"Your ticket is {request.path}")
        return redirect(f"/gate/{uuid.uuid4().hex}", 302)

    listed = [f"/{number}" for number in range(8)]
    routes = {"/": page("", "Home"), "/sitemap.xml": urlset("/", *listed), "/robots.txt": ""}
    with pytest.raises(IncompleteError, match="outage"):
        built(serve(routes | {"*": answer}).url)


def selector_site(serve, status):
    routes = {"/": redirect("/en/", status)}
    for name in ("", "a"):
        paths = {code: f"/{code}/{name}" for code in ("en", "ko")}
        head = hreflang(**{code: BASE + path for code, path in paths.items()}, x_default=f"{BASE}/")
        routes |= {path: page(head, f"Page {path}", "/en/a") for path in paths.values()}
    return serve(routes)


@pytest.mark.parametrize("verify", [False, True])
def test_an_x_default_that_sends_each_visitor_to_a_language(serve, built, verify):
    site = selector_site(serve, 307)
    done = built(site.url, strict=True)
    site.routes["/sitemap.xml"] = Path(done.out, "sitemap.xml").read_text()
    if verify:
        done = built(f"{site.url}/sitemap.xml", verify=True, strict=True)
    assert {url: links["x-default"] for url, links in done.links.items()} == dict.fromkeys(
        ["/en/", "/en/a", "/ko/", "/ko/a"], "/"
    )
    assert found(check(site.url, BASE, pages=True)) == set()


def test_an_x_default_that_has_moved_for_good_is_followed(serve, built):
    assert built(selector_site(serve, 301).url).links["/ko/"]["x-default"] == "/en/"


def test_a_selector_is_no_language_version(serve, built):
    done = built(selector_site(serve, 302).url, locales={"ja": "/", "en": "/en/", "ko": "/ko/"})
    assert done.links["/ko/"] == {"en": "/en/", "ko": "/ko/", "x-default": "/"}


def test_pages_whose_names_end_like_files(serve, built):
    pages = ["/docs/package.json", *(f"/wiki/File:Mug{number}.png" for number in range(20))]
    pictures = [f"/wiki/images/{number}/Mug.png" for number in range(60)]
    routes = {path: page("", f"All about {path}") for path in pages}
    site = serve(routes | dict.fromkeys(pictures, PNG) | {"/": page("", "Home", *pictures, *pages)})
    done = built(site.url, strict=True)
    assert done.urls == ["/", *sorted(pages)]
    assert len(set(site.paths) & set(pictures)) == 5
    assert len(done.notes("not-a-page")) == 60


@pytest.mark.parametrize("answer", [Reply(status=403), Reply(status=500), None])
def test_files_that_fail_or_give_the_front_page_are_no_pages_and_no_outage(serve, built, answer):
    home = page("", "Our mugs", *(f"/files/{n}/terms.pdf" for n in range(20)), "/a.zip")
    assert built(
        serve(
            {"/": home, "/robots.txt": "", "/sitemap.xml": Reply(status=404), "*": answer or home}
        ).url
    ).urls == ["/"]


def test_a_home_page_that_is_only_an_iframe(serve, built):
    routes = {"/": page("", '<iframe src="/main"></iframe>'), "/main": page("", "Main", "/a", "/b")}
    site = serve(routes | {"/a": page("", "First"), "/b": page("", "Second")})
    assert built(site.url).urls == ["/", "/a", "/b", "/main"]


@pytest.mark.parametrize(
    ("directives", "is_listed"),
    [
        ("noarchive, googlebot: noindex", False),
        ("bingbot: nofollow, googlebot: noindex", False),
        ("googlebot: nofollow, badbot: nofollow, noindex", True),
        ("bingbot: noindex", True),
        ("none", False),
        ("NOINDEX;NOFOLLOW", False),
        ("max-image-preview:none, max-snippet: -1", True),
        ("max-snippet:20, noindex", False),
        ("unavailable_after: Fri, 25 Jun 2010 15:00:00 GMT", False),
        ("unavailable_after: Fri, 25 Jun 2100 15:00:00 GMT, noindex", False),
        ("unavailable_after: 2100-06-25T15:00:00+09:00, noindex", False),
        ("bingbot: unavailable_after: 2010-06-25", True),
    ],
)
def test_a_directive_means_the_same_wherever_it_stands(serve, built, directives, is_listed):
    site = serve(
        {"/": page("", "Home", "/a"), "/a": Reply(page(), headers={"X-Robots-Tag": directives})}
    )
    meta = page(f'<meta name="robots" content="{directives}">')
    folder = site_folder({"index.html": page(), "a/index.html": meta})
    export = write("p.csv", f'url,X-Robots-Tag 1\n/,\n/a,"{directives}"\n')
    assert [len(built(source).urls) for source in (site.url, folder, export)] == [1 + is_listed] * 3


def test_an_exports_directives_are_read_as_the_profiles_robot(built):
    export = write("p.csv", "url,robots\n/,None\n/a,yeti: noindex\n")
    assert (built(export).urls, built(export, profile="naver").urls) == (["/", "/a"], ["/"])


def raw_deflate(data):
    return zlib.compress(data, wbits=-15)


CODINGS = [
    ("br", brotli.compress),
    ("deflate", raw_deflate),
    ("deflate", zlib.compress),
    ("zstd", zstd.compress),
    ("gzip, br", lambda data: brotli.compress(gzip.compress(data))),
]


@pytest.mark.parametrize(("coding", "compress"), CODINGS)
def test_codings_that_were_not_asked_for(serve, built, coding, compress):
    body = compress(page("", "Mugs " * 500_000, "/a", "/cut").encode())
    headers = {"Content-Encoding": coding}
    routes = {"/": Reply(body, headers=headers), "/cut": Reply(body[:-3], headers=headers)}
    done = built(serve(routes | {"/a": page("", "First")}).url)
    assert done.urls == ["/", "/a"]
    assert "cut off" in done.notes("page-unreachable")[0]["message"]


def test_an_answer_with_many_headers(serve, built):
    headers = {f"X-Debug-{number}": "1" for number in range(130)}
    assert built(serve({"/": Reply(page("", "Home"), headers=headers)}).url).urls == ["/"]


TALKS = [
    f"/talks?session={uuid.UUID(int=n * 0x1B2C3D4E5F6A7B8C9D0E1F2A3B4C5D).hex}" for n in (1, 2)
]


def test_ids_that_look_like_sessions_and_choose_the_page(serve, built):
    routes = dict(zip(TALKS, (page("", "Keynote"), page("", "Workshop")), strict=True))
    site = serve(routes | {"/": page("", "Home", *TALKS), "/talks": page("", "All talks")})
    done = built(site.url)
    assert done.urls == ["/", *TALKS]
    site.routes["/sitemap.xml"] = Path(done.out, "sitemap.xml").read_text()
    assert found(check(site.url, BASE, pages=True)) == set()
    assert built(f"{site.url}/sitemap.xml", verify=True).urls == done.urls
    site.routes["/"] = page("", "Home")
    assert built(site.url, out=done.out).urls == done.urls


def test_what_a_crawl_learns_does_not_change_the_callers_site(serve):
    site, server = Site(BASE), serve({"/": page("", "Home", TALKS[0]), TALKS[0]: page("", "Talk")})
    assert build(server.url, site).urls == 2
    assert build(TALKS, site, out="listed").urls == 1


@pytest.mark.parametrize(
    "with_id",
    [
        lambda path: page("", "Forum"),
        lambda path: page("", "Your session has expired"),
        lambda path: page("", "Hello, Kim", path.replace("/talks", "/account")),
        lambda path: page(canonical("/talks"), f"Forum {path}"),
        lambda path: page("", f"Forum {uuid.uuid4()}"),
    ],
    ids=["same page", "expired", "logged in", "canonical", "never the same"],
)
def test_a_true_session_id_is_still_removed(serve, built, with_id):
    routes = {"/": page("", "Home", *TALKS), "/talks": page("", "Forum"), "/robots.txt": ""}
    routes["*"] = lambda request: (
        with_id(request.path) if "?" in request.path else Reply(status=404)
    )
    site = serve(routes)
    assert built(site.url).urls == ["/", "/talks"]
