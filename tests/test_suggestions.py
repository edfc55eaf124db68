"""An option that a message suggests works. Each test takes it from the message, and runs it."""

import json
import re
import shlex
from pathlib import Path

import pytest
from servers import Reply
from support import BASE, canonical, entries, page, run, site_folder, urlset, write

from sitemapsmith import build, read

ON_SITE = ("--base-url", BASE)


def suggested(done, option, count=1):
    """The option and its value, as a shell would take them from the message."""
    found = re.findall(rf"{option} (?:'[^']+'|\S*[^\s.,;])", done.stderr)
    assert len(found) >= count, done.stderr
    return [word for text in found[-count:] for word in shlex.split(text)]


def flag(done, option):
    assert re.search(rf"{option}\b", done.stderr), done.stderr
    return option


def listed(*arguments, out="public"):
    done = run("build", *arguments)
    assert done.returncode == 0, done.stderr
    return sorted(entries(out))


def post(slug, status="published"):
    return {"id": "5f", "title": "A post", "slug": slug, "status": status, "canonical_url": None}


GHOST = {
    "db": [
        {
            "meta": {"version": "5.0"},
            "data": {
                "posts": [post("a"), post("b"), post("secret", "draft")],
                "tags": [{"slug": "news"}] * 5,
                "users": [{"slug": "kim", "website": f"{BASE}/kim"}],
            },
        }
    ]
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ghost.json", json.dumps(GHOST)),
        ("keyed.json", json.dumps({"a": {"title": "A"}, "b": {"title": "B"}})),
        ("records.json", json.dumps([{"n": 1, "handle": "a"}, {"n": 2, "handle": "b"}])),
        ("urls.csv", "Blue mug,/a\nRed cup,/b\n"),
        ("slugs.csv", "a,1200\nb,900\n"),
    ],
)
def test_the_column_of_a_file_that_names_none(name, text):
    refused = run("build", write(name, text), *ON_SITE)
    assert refused.returncode == 2
    assert listed(name, *ON_SITE, *suggested(refused, "--column")) == ["/a", "/b"]


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("sku,url_key\n1,a\n2,b\n", "url_key"),
        ("a,Blue mug\nb,Red cup\n", "#1"),
        ("URL\n385\n12\n", "URL"),
    ],
)
def test_a_template_with_the_users_own_header(text, header):
    refused = run("build", write("p.csv", text), *ON_SITE)
    assert (refused.returncode, header in refused.stderr) == (2, True)
    option = [word.replace("HEADER", header) for word in suggested(refused, "--column")]
    assert len(listed("p.csv", *ON_SITE, *option)) == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.json", json.dumps({"/a": {"title": "A"}, "/b": {"title": "B"}})),
        ("p.json", json.dumps({"one": {"url": "/a"}, "two": {"url": "/b"}})),
        ("p.json", json.dumps({"site": "Shop", "routes": {"/a": True, "/b": True}})),
        ("p.xml", "<items><item><link>/a</link></item><item><link>/b</link></item></items>"),
    ],
)
def test_these_need_only_the_base_url(name, text):
    refused = run("build", write(name, text))
    assert listed(name, *suggested(refused, "--base-url")) == ["/a", "/b"]


def test_no_base_url_is_asked_for_where_it_would_not_help():
    done = run("build", write("p.xml", "<catalog><book/></catalog>"))
    assert ("not-a-sitemap" in done.stderr, "--base-url" in done.stderr) == (True, False)


def test_the_locales_of_a_sheet_on_several_domains():
    hosts = [BASE, "https://example.at", "https://example.ch/de", "https://example.ch/fr"]
    rows = [",".join(f"{host}/{name}" for host in hosts) for name in ("tasse", "teller")]
    first = run(
        "build", write("p.csv", "\n".join(["de-de,de-at,de-ch,fr-ch", *rows, ""])), *ON_SITE
    )
    options = [flag(first, "--allow-shrink"), *suggested(first, "--locale", 4)]
    assert run("build", "p.csv", *ON_SITE, *options, "--strict").returncode == 0
    assert [len(page.alternates) for page in read("public")] == [4] * 8


def test_the_condition_for_a_value_that_is_not_known():
    first = run("build", write("p.csv", "url,Post Status\n/a,publish\n/b,On hold\n"), *ON_SITE)
    assert listed("p.csv", *ON_SITE, *suggested(first, "--where")) == ["/a"]


def test_the_order_of_a_date():
    refused = run("build", write("p.csv", "url,lastmod\n/a,03/09/2025\n"), *ON_SITE)
    assert listed("p.csv", *ON_SITE, *suggested(refused, "--date-order")) == ["/a"]


def test_the_encoding():
    refused = run("build", write("p.csv", "주소\n/a\n", "cp949"), *ON_SITE)
    assert listed("p.csv", *ON_SITE, *suggested(refused, "--encoding")) == ["/a"]


def test_the_private_address_of_a_sitemap():
    refused = run("build", write("s.xml", urlset("http://default/a")))
    assert listed("s.xml", *suggested(refused, "--base-url")) == ["/a"]
    assert (
        run("build", "s.xml", *suggested(refused, "--base-url", 2)[:2], "--out", "o").returncode
        == 0
    )


def test_what_the_guard_suggests():
    build([f"/{n}" for n in range(30)], BASE, out="public", name="map.xml")
    refused = run("build", write("p.txt", "/1\n"), *ON_SITE)
    options = [*suggested(refused, "--name"), flag(refused, "--allow-shrink")]
    assert run("build", "p.txt", *ON_SITE, *options).returncode == 0
    assert [page.loc for page in read("public/map.xml")] == [f"{BASE}/1"]


def test_a_section_for_a_whole_build_by_mistake():
    build(["/docs"], BASE, out="public", only_section="docs")
    refused = run("build", write("p.txt", "/shop\n"), *ON_SITE)
    assert listed("p.txt", *ON_SITE, flag(refused, "--only-section"), "shop") == ["/docs", "/shop"]


def test_an_export_of_an_outage():
    rows = "".join(f"/{n},{200 if n < 2 else 503}\n" for n in range(9))
    refused = run("build", write("p.csv", f"url,status code\n{rows}"), *ON_SITE)
    assert refused.returncode == 3
    assert listed("p.csv", *ON_SITE, flag(refused, "--allow-partial")) == ["/0", "/1"]


def test_canonicals_of_another_site():
    site_folder({"index.html": page(canonical("https://old.example.org/"))})
    refused = run("build", "dist", *ON_SITE)
    assert listed("dist", *ON_SITE, flag(refused, "--ignore-canonical"), out="dist") == ["/"]


def test_a_public_token(serve):
    path, engine = "/coin?token=0x6B175474E89094C44Da98b954EedeAC495271d0F", serve({"/": Reply()})
    build(["/"], BASE, out="public")
    first = run("build", write("p.txt", f"/\n{path}\n"), *ON_SITE)
    keep = flag(first, "--keep-param"), "token"
    assert listed("p.txt", *ON_SITE, *keep, "--changes", "c.json") == ["/", path]
    notify = "notify", "--changes", "c.json", "--key", "0123456789", "--endpoint", engine.url
    refused = run(*notify)
    assert (refused.returncode, engine.requests, "0x6B" in refused.stderr) == (3, [], False)
    assert run(*notify, flag(refused, "--keep-param"), "token").returncode == 0
    assert json.loads(engine.requests[0][2])["urlList"] == [BASE + path]
    assert json.loads(Path("c.json").read_text())["added"] == []


def test_staging_that_keeps_robots_out(serve):
    staging = serve({"/": page("", "Home"), "/robots.txt": "User-agent: *\nDisallow: /"})
    refused = run("build", staging.url)
    options = flag(refused, "--ignore-robots"), flag(refused, "--base-url"), BASE
    assert listed(staging.url, *options) == ["/"]


def test_a_crawl_that_is_cut_short(serve):
    site = serve({"/": page("", "Home", "/a"), "/a": page("", "A")})
    refused = run("build", site.url, "--max-pages", "1")
    done = run("build", site.url, "--max-pages", "1", flag(refused, "--allow-partial"))
    assert (refused.returncode, done.returncode) == (3, 0)
