"""`diff --verify`, and `diff` between sources of any kind."""

import csv
import json
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest
from servers import Reply, free_port, nginx, redirect
from support import (
    BASE,
    KOREAN,
    canonical,
    english_left_in,
    entry,
    index,
    page,
    program,
    run,
    site_folder,
    urlset,
    write,
)

from sitemapsmith import IncompleteError, UsageError, diff

HANGUL = "/%EC%86%8C%EA%B0%9C"
OUTCOMES = {
    "/moved": "moved", "/two-hops": "moved", "/instant": "moved", "/to-pdf": "moved",
    "/index.html": "moved", "/temporary": "temporary", "/then-temporary": "temporary",
    "/delayed": "temporary", "/to-home": "to-home", "/to-korean-home": "to-home",
    "/to-noindex": "to-unindexable", "/to-copy": "to-unindexable", "/to-blocked": "to-unindexable",
    "/to-unlisted": "to-unlisted", "/still-live": "still-live", "/gone": "gone", "/missing": "broken",
    "/to-missing": "broken", "/to-gone": "broken", "/loop": "broken", "/soft": "broken",
    "/crash": "broken", "/busy": "not-checked", "/private": "not-checked", "/away": "not-checked",
    "/blocked-old": "not-checked", "/with-session": "moved",
}  # fmt: skip


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """A name that is looked up would be a request to a site that the test did not set up."""
    looked_up, real = [], socket.getaddrinfo

    def resolve(host, *more, **named):
        if host != "127.0.0.1":
            looked_up.append(host)
            raise socket.gaierror("no name is to be looked up")
        return real(host, *more, **named)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    yield
    assert looked_up == []


def outcomes(found):
    return {"/" + move.url.split("/", 3)[3]: move.outcome for move in found.moves}


@pytest.mark.parametrize("has_new_origin", [False, True])
def test_each_outcome(serve, has_new_origin):
    old, third = serve(), serve()
    new = serve() if has_new_origin else old

    def to(path, status=301):
        return redirect(new.url + path, status)

    def refresh(seconds):
        return page(f'<meta http-equiv=refresh content="{seconds};url={new.url}/new">')

    robots = {"/robots.txt": "User-agent: *\nDisallow: /blocked"}
    new.routes |= robots | dict.fromkeys(["/", "/ko/", "/unlisted", HANGUL.lower()], page())
    new.routes |= {"/new": page(canonical("/new")), "/copy": page(canonical("/new"))}
    new.routes |= {"/hidden": page("<meta name=robots content=noindex>"), "/410": Reply(status=410)}
    new.routes["/a.pdf"] = Reply("%PDF", headers={"Content-Type": "application/pdf"})
    old.routes |= robots | {
        "/moved": to(HANGUL.lower()), "/two-hops": redirect("/moved", 308), "/instant": refresh(0),
        "/to-pdf": to("/a.pdf"), "/index.html": to("/"), "/temporary": to("/new", 302),
        "/then-temporary": redirect("/temporary"), "/delayed": refresh(5), "/to-home": to("/"),
        "/to-korean-home": to("/ko/"), "/to-noindex": to("/hidden"), "/to-copy": to("/copy"),
        "/to-blocked": to("/blocked"), "/to-unlisted": to("/unlisted"), "/still-live": page(),
        "/gone": Reply(status=410), "/to-missing": to("/nowhere"), "/to-gone": to("/410"),
        "/loop": redirect("/loop2"), "/loop2": redirect("/loop"), "/crash": Reply(status=500),
        "/soft": "<title>Page not found</title>", "/busy": Reply(status=503),
        "/with-session": to("/new;jsessionid=1A530637289A03B07199A44E8D531427"),
        "/private": Reply(status=403), "/away": redirect(f"{third.url}/a"),
    }  # fmt: skip
    write("old.xml", urlset(*(old.url + path for path in OUTCOMES), f"{third.url}/foreign"))
    listed = ["/", "/ko/", "/new", HANGUL, "/a.pdf", "/hidden", "/copy", "/blocked"]
    found = diff("old.xml", write("new.xml", urlset(*(new.url + p for p in listed))), verify=True)

    assert outcomes(found) == OUTCOMES | {"/foreign": "not-checked"}
    assert (found.ok, third.requests, new.paths.count("/new")) == (False, [], 1)
    move = next(move for move in found.moves if move.url.endswith("/two-hops"))
    assert (move.target, [hop.status for hop in move.hops]) == (
        new.url + HANGUL.lower(),
        [308, 301, 200],
    )
    assert [
        m.reason for m in found.moves if m.reason and english_left_in(KOREAN.of(m.reason))
    ] == []


@pytest.fixture
def staging(serve):
    routes = {
        "/old": redirect(HANGUL),
        "/absolute": redirect(BASE + HANGUL),
        "/gone": Reply(status=410),
    }
    write("old.xml", urlset("/", *routes))
    return serve(routes | {"/": page(), HANGUL: page(canonical(BASE + HANGUL))})


@pytest.mark.parametrize("lists", ["the real site", "itself"])
@pytest.mark.parametrize("named_by", ["address", "file"])
def test_staging_answers_for_the_real_site(staging, lists, named_by):
    origin = BASE if lists == "the real site" else staging.url
    staging.routes["/sitemap.xml"] = sitemap = urlset(f"{origin}/", origin + HANGUL)
    new = staging.url if named_by == "address" else write("new.xml", sitemap)
    site = BASE if lists == "itself" else staging.url if named_by == "file" else None
    found = diff("old.xml", new, site, verify=True)
    assert outcomes(found) == {"/old": "moved", "/absolute": "moved", "/gone": "gone"}
    assert (found.ok, found.added, found.unchanged) == (True, [BASE + HANGUL], 1)
    assert found.hints == [f"The pages of {BASE}/ were asked for at {staging.url}/."]


def test_the_command_and_its_forms(staging):
    staging.routes["/sitemap.xml"] = urlset("/", HANGUL)
    arguments = "diff", "old.xml", staging.url, "--base-url", BASE, "--verify"
    assert run(*arguments).returncode == 0
    del staging.routes["/gone"]
    done = run(*arguments)
    assert (done.returncode, done.stdout.splitlines()[1]) == (1, f"- {BASE}/gone  broken  404")
    assert f"- {BASE}/old  moved  301 -> {BASE}/소개 200" in done.stdout
    assert "2 moved: " in done.stderr

    moves = json.loads(run(*arguments, "--format", "json").stdout)["moves"]
    assert {name: moves[2][name] for name in ("url", "outcome", "target")} == {
        "url": f"{BASE}/old", "outcome": "moved", "target": BASE + HANGUL,
    }  # fmt: skip
    for name in ("r.csv", "r.xlsx", "r.md"):
        assert run(*arguments, "--output", name, "--language", "ko").returncode == 1
    with Path("r.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["outcome"] for row in csv.DictReader(file)] == ["broken", "moved", "moved", ""]
    assert f"{BASE}/소개" in list(openpyxl.load_workbook("r.xlsx")["페이지"].values)[2]
    assert "`broken` (1): 오류로 끝납니다" in Path("r.md").read_text("utf-8")


def test_credentials_go_to_the_new_site_alone(serve):
    new = serve({"/a": page()})
    old = serve({"/a": redirect(f"{new.url}/a")})
    write("old.xml", urlset(old.url.replace("//", "//kim:hunter2@") + "/a", f"{old.url}/b"))
    found = diff("old.xml", write("new.xml", urlset(f"{new.url}/a")), verify=True, auth="a:b")
    assert "hunter2" not in str(found.moves) and found.moves[-1].outcome == "moved"
    assert [all("Authorization" in h for _, h, _ in s.requests) for s in (old, new)] == [
        False,
        True,
    ]
    assert not any("Authorization" in headers for _, headers, _ in old.requests)


def test_a_site_that_is_down_or_a_limit_leaves_urls_unchecked(serve):
    down = f"http://127.0.0.1:{free_port()}"
    write("old.xml", urlset(*(f"{down}/{number}" for number in range(500))))
    found = diff("old.xml", write("new.xml", urlset()), verify=True)
    assert (set(outcomes(found).values()), found.ok) == ({"not-checked"}, False)

    server = serve({"*": Reply(status=410)})
    write("old.xml", urlset(*(f"{server.url}/{number}" for number in range(3))))
    found = diff("old.xml", "new.xml", verify=True, max_pages=2)
    assert list(outcomes(found).values()) == ["gone", "gone", "not-checked"]


def test_a_search_console_export_against_a_sitemap():
    rows = [
        f"{BASE}/소개,10,1%",
        f"{BASE}/소개#reviews,3,1%",
        f"{BASE}/old,2,1%",
        "https://blog.example.com/a,1,1%",
    ]
    write("Pages.csv", "\n".join(["인기 페이지,클릭수,CTR", *rows]) + "\n")
    write("s.xml", urlset(entry(HANGUL, "<lastmod>2025-03-09</lastmod>"), "/new"))
    assert diff("Pages.csv", "s.xml").to_dict() == {
        "added": [f"{BASE}/new"],
        "removed": ["https://blog.example.com/a", f"{BASE}/old"],
        "changed": {},
        "unchanged": 1,
    }


@pytest.mark.parametrize("kind", ["table", "database", "python", "folder"])
def test_any_source_on_either_side(kind):
    rows = [("/", "2025-03-09"), ("/a.html", "2025-03-10")]
    sources = {
        "table": write("t.csv", "loc;lastmod\n" + "".join(f"{loc};{day}\n" for loc, day in rows)),
        "database": "sqlite:///shop.db",
        "python": [{"loc": loc, "lastmod": day} for loc, day in rows],
        "folder": site_folder({
            loc[1:] or "index.html": page(f'<meta property="article:modified_time" content="{day}">')
            for loc, day in rows
        }),
    }  # fmt: skip
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("create table pages (loc, lastmod)")
        database.executemany("insert into pages values (?, ?)", rows)
    options = {"query": "select * from pages"} if kind == "database" else {}
    day = "<lastmod>2025-03-09</lastmod>"
    write("s.xml", urlset(entry("/", day), entry("/a.html", day), "/b"))
    forth, back = diff(sources[kind], "s.xml", **options), diff("s.xml", sources[kind], **options)
    assert (forth.added, forth.removed, back.removed) == ([f"{BASE}/b"], [], [f"{BASE}/b"])
    assert forth.changed == back.changed == {f"{BASE}/a.html": ["lastmod"]}


def test_an_export_of_the_old_site_keeps_its_origin(serve):
    new = serve({"/a": page()})
    old = serve({"/a": redirect(f"{new.url}/a")})
    write("old.csv", f"URL\n{old.url}/a\n")
    found = diff("old.csv", write("new.xml", urlset(f"{new.url}/a")), new.url, verify=True)
    assert [(move.url, move.outcome) for move in found.moves] == [(f"{old.url}/a", "moved")]


def test_what_cannot_be_compared_is_refused():
    write("s.xml", urlset("/a"))
    with pytest.raises(UsageError, match="--sheet has no effect"):
        diff("s.xml", "s.xml", sheet="Pages")
    with pytest.raises(UsageError, match="--base-url"):
        diff(write("a.csv", "loc\n/a\n"), "a.csv")
    with pytest.raises(UsageError, match=r"export\.csv has no URL"):
        diff(write("export.csv", "Top pages,Clicks\n"), "s.xml")
    with pytest.raises(IncompleteError, match=r"cut\.csv:3"):
        diff(write("cut.csv", "loc,lastmod\n/a,2025-03-09\n/b"), "s.xml")
    with pytest.raises(UsageError, match="nothing to follow"):
        diff(write("empty.xml", urlset()), "s.xml", verify=True)


def test_the_redirects_of_a_real_nginx():
    rules = """
        rewrite ^/board/(\\d+)$ /posts/$1.html permanent;
        location = /about { return 301 /소개/; }
        location = /sale { return 410; }
        location = /event { return 302 /; }
    """
    site_folder(["index.html", "소개/index.html", "posts/7.html", "docs/index.html"])
    write("old.xml", urlset("/board/7", "/board/8", "/about", "/sale", "/event", "/docs"))
    write("dist/sitemap.xml", urlset("/", f"{HANGUL}/", "/posts/7.html", "/docs/"))
    with nginx(program("nginx"), "dist", "nginx", rules=rules) as address:
        found = diff("old.xml", "dist", address, verify=True)
    assert outcomes(found) == {
        "/about": "moved", "/board/7": "moved", "/board/8": "broken", "/docs": "moved",
        "/event": "to-home", "/sale": "gone",
    }  # fmt: skip


def test_a_section_that_is_named_like_a_language_is_no_home_page(serve):
    korean, english = (page().replace("<html>", f"<html lang={code}>") for code in ("ko", "en-US"))
    moves = {"/help": "/cs/", "/hr/": "/", "/ko/": "/", "/en/old": "/en/"}
    pages = {"/": korean, "/cs/": korean, "/en/": english}
    server = serve(pages | {path: redirect(target) for path, target in moves.items()})
    write("old.xml", urlset(*(server.url + path for path in moves)))
    found = diff("old.xml", write("new.xml", urlset(*(server.url + p for p in pages))), verify=True)
    assert outcomes(found) == {
        "/help": "moved",
        "/hr/": "to-home",
        "/ko/": "moved",
        "/en/old": "to-home",
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_list_of_paths_lies_on_the_other_sides_site(encoding):
    found = diff(write("old.txt", "/소개\n/old\n", encoding), write("s.xml", urlset(HANGUL)))
    assert (found.added, found.removed, found.unchanged) == ([], [f"{BASE}/old"], 1)


def test_the_output_replaces_no_child_of_either_side():
    child = write("new/a.xml", urlset("/"))
    new = write("new/sitemap.xml", index("/a.xml"))
    with pytest.raises(UsageError, match="Put it elsewhere"):
        diff(write("old.xml", urlset("/a")), new, format="json", output=child)
    assert child.read_text() == urlset("/")
