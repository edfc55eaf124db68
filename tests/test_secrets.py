"""A secret reaches no sitemap, report, state file or exception."""

import pickle
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
from servers import Reply, redirect
from support import BASE, entries, found, page, run, urlset, write

from sitemapsmith import IncompleteError, Page, Site, SitemapsmithError, build, check, read

SECRET = "Zq8LmXw3RtYv9KpB2nHd"
QUERIES = [
    f"password={SECRET}",
    f"a=1&Access_Token={SECRET}",
    f"token={SECRET}",
    f"token=eyJhbGciOiJIUzI1NiJ9.{SECRET}",
    f"client_secret={SECRET}",
    f"refresh_token={SECRET}",
    f"api-key={SECRET}",
    f"X-Amz-Security-Token={SECRET}",
    f"next=%2Faccount%3Faccess_token%3D{SECRET}",
]


def stored():
    """All that the files here hold, with what state files compress laid open."""
    data = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    pieces = [data]
    for start in range(len(data)):
        if data[start : start + 2] == b"\x78\x01":
            with suppress(zlib.error):
                pieces.append(zlib.decompressobj().decompress(data[start:]))
    return b"".join(pieces).decode("latin-1")


@pytest.mark.parametrize("query", QUERIES)
def test_a_url_with_a_secret_is_left_out_and_reported(query):
    done = run("build", "-", "--base-url", BASE, "--report", "r.jsonl", stdin=f"/a\n/b?{query}\n")
    assert list(entries("public")) == ["/a"]
    assert "credentials" in done.stderr
    assert SECRET not in done.stderr + stored()


@pytest.mark.parametrize("query", QUERIES)
def test_check_reports_a_secret_and_holds_none(query):
    sitemap = write("sitemap.xml", urlset("/a", f"/b?{query}".replace("&", "&amp;")))
    report = check(sitemap, auth=f"kim:{SECRET}", headers=[f"X-Key: {SECRET}"])
    assert found(report) == {"credentials"}
    assert SECRET.encode() not in pickle.dumps(report)


@pytest.mark.parametrize(
    "query",
    [
        "token=ETH",
        "from_token=wrapped-bitcoin-cash",
        "secret=garden",
        "password=",
        "key=2009165802",
    ],
)
def test_a_parameter_that_is_no_secret_is_part_of_a_page(built, query):
    assert built([f"/a?{query}"], strict=True).urls == [f"/a?{query}"]


def test_a_secret_can_be_kept_or_dropped_by_name(built):
    url = f"/a?token={SECRET}"
    assert built([url], keep_params=["token"]).urls == [url]
    assert built([url], drop_params=["token"]).urls == ["/a"]


def test_no_secret_is_published_in_an_image_or_an_alternate(built):
    url = f"/b?password={SECRET}"
    done = built([Page("/a", images=[url], alternates={"ko": "/a", "en": url})])
    assert (done.urls, len(done.notes("credentials"))) == (["/a"], 2)
    assert SECRET not in stored()


@pytest.mark.parametrize("password", [SECRET, f"'two {SECRET}'"])
def test_a_connection_string_is_masked(password):
    done = run("build", f"host=db user=shop password={password} dbname=shop", "--base-url", BASE)
    assert done.returncode == 2
    assert "postgresql://" in done.stderr
    assert SECRET not in done.stderr


def staging_site(serve):
    """Its first link carries the token on; the others need it all the same."""
    pages = {
        "/": page("", "", f"/a?token={SECRET}", "/b?page=2", f"/out?password={SECRET}"),
        "/a": page(f'<link rel="canonical" href="/a?token={SECRET}">', "", "/old"),
        "/b?page=2": page(),
        "/old": redirect(f"/new?token={SECRET}"),
        "/new": page(),
    }

    def answer(request):
        path = request.path.removesuffix(f"token={SECRET}")
        if path == request.path:
            return Reply(status=403)
        reply = pages.get(path[:-1], Reply(status=404))
        return Reply(reply, headers={"ETag": '"1"'}) if isinstance(reply, str) else reply

    return serve({"*": answer})


def test_a_token_in_the_start_address_goes_to_staging_and_nowhere_else(serve, built):
    start = f"{staging_site(serve).url}/?token={SECRET}"
    with pytest.raises(IncompleteError) as stopped:
        built(start, max_pages=2)
    assert "/b?page=2" in stored()
    assert SECRET not in stored() + str(stopped.value)
    done = built(start, lastmod="content")
    assert done.urls == ["/", "/a", "/b?page=2", "/new"]
    assert [note["input"] for note in done.notes("credentials")] == [f"{BASE}/out?password=***"]
    assert SECRET not in stored()


@pytest.mark.parametrize("site", [None, Site(BASE)])
def test_an_exception_holds_no_secret(serve, site):
    with pytest.raises(SitemapsmithError) as raised:
        build(f"{serve().url}/?token={SECRET}", site)
    assert SECRET not in repr(raised.value) + repr(raised.value.notes)


def test_a_reading_holds_no_secret(serve):
    address = f"/sitemap.xml?X-Amz-Signature={SECRET}&X-Amz-Date=1"
    server = serve({address: urlset(f"<url><loc> {BASE}/a?password={SECRET} </loc></url>")})
    reading = read(server.url + address)
    assert (len(list(reading)), len(reading.faults)) == (1, 1)
    assert SECRET not in repr((reading.faults, reading.files))
