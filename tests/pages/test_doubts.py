"""A guess is named, can be overruled, and never goes against a sitemap or a list."""

import json
import shlex
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sites import (
    COMMENT_BOX,
    PASSWORD_BOX,
    STORY,
    as_files,
    framed,
    held_back,
    others,
    site_of,
    word,
)
from support import BASE, canonical, entries, hreflang, page, run, site_folder, urlset, write

from sitemapsmith import RefusedError, Site, Source, check

NOINDEX = "<meta name=robots content=noindex>"
FORMS = [f"/item/{n}/reviews/add/" for n in range(4)]
SHOP = site_of(
    {f"/item/{n}/": framed(word(n), f"<p>{n},000원</p>") for n in range(4)}
    | {path: framed(f"Review {word(at)}", COMMENT_BOX) for at, path in enumerate(FORMS)}
)


def test_the_summary_and_the_json_give_the_option_that_settles_it(source_of):
    command = ["build", source_of(SHOP), "--base-url", BASE, "--out"]
    done = run(*command, "first", "--format", "json")
    (doubt,) = json.loads(done.stdout)["doubtful"]
    assert doubt == {
        "pattern": "/item/*/reviews/add/",
        "count": 4,
        "example": BASE + FORMS[0],
        "listed": False,
        "reason": "it has little else, and the site has many forms like it",
        "settle": "--keep '/item/*/reviews/add/'",
    }
    refused = run(*command, "strict", "--strict")
    assert refused.returncode == 1
    assert "Doubtful:\n  4 like /item/*/reviews/add/: held back; --keep" in refused.stderr
    for options, count in (
        (shlex.split(doubt["settle"]), 10),
        (["--exclude", doubt["pattern"]], 6),
    ):
        done = run(*command, f"out{count}", "--strict", *options)
        assert (done.returncode, len(entries(f"out{count}"))) == (0, count)
        assert "Doubtful" not in done.stderr


def test_the_live_sitemap_and_a_list_each_outweigh_a_guess(built, source_of):
    source = source_of(SHOP)
    built(FORMS[:1], out="site")
    done = built([Source(str(source)), Source(str(write("list.txt", FORMS[1])))], out="site")
    assert set(FORMS) & set(done.urls) == set(FORMS[:2])
    assert {(d.listed, d.count) for d in done.result.doubtful} >= {(False, 2)}
    assert sum(d.count for d in done.result.doubtful if d.listed) == 2
    assert all(d.settle.startswith("--exclude") for d in done.result.doubtful if d.listed)


def test_a_page_that_a_list_brings_back_has_its_date_and_links(built, source_of):
    head = hreflang(en="/login/", ko="/ko/login/")
    head += '<meta property="article:modified_time" content="2025-03-09">'
    pages = {path: framed("Login", PASSWORD_BOX, head) for path in ("/login/", "/ko/login/")}
    source = Source(str(source_of(site_of(pages))))
    done = built([source, Source(str(write("list.txt", "\n".join(pages))))])
    assert done.dates["/login/"] == "2025-03-09"
    assert done.links["/login/"].keys() >= {"en", "ko"}
    assert others(built(source)) == []
    assert not {rule for rule in built(source).rules if rule.startswith("hreflang")}


def test_the_option_settles_a_query_with_no_names(built, serve):
    pages = {f"/index.php?login-{n}.html": framed("Login", PASSWORD_BOX) for n in range(3)}
    source = serve(site_of(pages)).url
    assert held_back(built(source)) == {"/index.php?login-*.html": 3}
    kept = built(source, keep=["/index.php?login-*.html"], strict=True)
    assert others(kept) == sorted(pages)


def test_the_sites_own_sitemap_outweighs_a_guess(built, source_of):
    done = built(source_of(SHOP | {"/sitemap.xml": urlset(*SHOP)}), strict=True)
    assert (done.urls, held_back(done)) == (sorted(SHOP), {})


def test_keep_beats_what_is_proven_but_not_what_is_declared(built, source_of):
    pages = {
        "/x/part.html": "<p>Only a part</p>",
        "/x/copy/": framed("About us", f"<p>{STORY}</p>"),
        "/x/hidden/": framed("Hidden", head=NOINDEX),
    }
    source = source_of(site_of(pages))
    assert others(built(source)) == []
    done = built(source, keep=["/x/**", "/y/**"])
    assert others(done) == ["/x/copy/", "/x/part.html"]
    assert done.result.hints == [
        f"--keep cannot list 1 page that the site rules out, such as {BASE}/x/hidden/: marked noindex.",
        "--keep /y/** matches no URL.",
    ]
    assert others(built(source, keep=["/x/**"], exclude=["/x/copy/"])) == ["/x/part.html"]


def test_a_check_keeps_what_a_build_keeps(built):
    folder = site_folder(as_files(site_of({"/404.html": framed("Room 404", "<p>With a view</p>")})))
    built(folder, out=folder, keep=["/404.html"])
    sites = Site(BASE), Site(BASE, keep=["/404.html"])
    assert [check(folder, site, pages=True, strict=True).exit_status for site in sites] == [1, 0]


def test_a_pattern_fits_no_page_that_is_sure(built):
    pages = {f"/docs/old-{name}.html": framed(name, "<p>As it was</p>") for name in ("a", "b")}
    files = as_files(site_of({"/docs/old-town.html": framed("The old town", STORY)}) | pages)
    assert held_back(built(site_folder(files))) == dict.fromkeys(pages, 1)


def test_a_strict_build_publishes_nothing_while_a_page_is_held_back(built):
    with pytest.raises(RefusedError) as refusal:
        built(site_folder(as_files(SHOP)), strict=True)
    assert [doubt.count for doubt in refusal.value.result.doubtful] == [4]


def test_a_folder_that_is_an_empty_shell_gets_the_hint(built):
    shell = page('<script src="/app.js"></script>', '<div id="root"></div>')
    assert "--render" in built(site_folder({"index.html": shell})).result.hints[0]


BODIES = [
    ("A story", STORY),
    ("About us", f"<p>{STORY}</p>"),
    ("Page not found", "<p>Try the menu.</p>"),
    ("Page not found", "<p>A shirt for 9,000원</p>"),
    ("Login", PASSWORD_BOX),
    ("Write to us", COMMENT_BOX),
    ("Moved", "<script>location.replace('/about/')</script>"),
    ("Empty", ""),
]
PATHS = ["/a/", "/b.html", "/login/", "/old/a/", "/403.html", "/item/1/edit/", "/item/2/edit/"]
HEADS = ["", "", "", NOINDEX, canonical("/about/")]
CONTENTS = st.one_of(
    st.builds(
        lambda shown, head: framed(*shown, head), st.sampled_from(BODIES), st.sampled_from(HEADS)
    ),
    st.sampled_from(["<p>A part</p>", '{"a": 1}']),
)
pages = st.dictionaries(st.sampled_from(PATHS), CONTENTS)
CHOICE_RULES = {"page-not-listed", "duplicate-page", "soft-404", "page-is-form", "not-a-page"}
CHOICE_RULES |= {"page-broken", "page-noindex", "page-redirects", "page-not-canonical"}


def faults_of_choice(report):
    faults = (finding for finding in report.findings if finding.severity != "advice")
    return [finding for finding in faults if finding.rule in CHOICE_RULES]


@given(pages)
def test_a_folder_and_its_crawl_classify_each_page_alike(built, serve, pages):
    def verdicts(done):
        return done.urls, sorted(
            (n["input"], n["rule"], n["action"], n["message"]) for n in done.report
        )

    shutil.rmtree("dist", ignore_errors=True)
    site = site_of(pages)
    assert verdicts(built(site_folder(as_files(site)))) == verdicts(built(serve(site).url))


@given(pages, pages, st.booleans())
def test_a_check_finds_no_fault_in_the_choice_of_a_build(built, serve, linked, unlinked, is_served):
    shutil.rmtree("dist", ignore_errors=True)
    site = unlinked | site_of(linked)
    if is_served:
        server = serve(site)
        server.routes["/sitemap.xml"] = (built(server.url).out / "sitemap.xml").read_text()
        target = server.url
    else:
        target = built(site_folder(as_files(site)), out="dist").out
    assert faults_of_choice(check(target, BASE, pages=True, strict=True)) == []
