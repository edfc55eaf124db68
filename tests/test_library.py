"""The library as an editor, a type checker and a calling program meet it."""

import inspect
import io
import json
import logging
import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from servers import Reply
from support import BASE, hreflang, index, page, run, site_folder, urlset, write

import sitemapsmith
from sitemapsmith import Page, Site, UsageError, build, check, diff, notify, read, tags

JOBS = [build, check, read, diff, tags, notify, Site]
MISTAKES = {
    "max_url=3": "Did you mean max_urls",
    "gzip='no'": "gzip .* is True or False, not 'no'",
    "dry_run='no'": "dry_run .* is True or False",
    "profile='navr'": "one of default, naver",
    "max_urls=1.5": "a whole number above zero",
    "out=io.BytesIO()": "is a path, not this BytesIO",
    "columns=['loc']": "a dict of texts",
    "headers={'Cookie': 'hunter2'}": r"a list of texts, not this dict\.$",
    "progress=True": "a function",
}


@pytest.mark.parametrize("job", JOBS)
def test_every_option_is_a_typed_and_documented_keyword(job):
    lines = re.findall(r"(?m)^    ([\w, ]+): \w", inspect.getdoc(job))
    parameters = inspect.signature(job).parameters
    assert {name for line in lines for name in line.split(", ")} == parameters.keys()
    assert all(p.annotation is not p.empty for p in parameters.values())


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_run_refuses_a_wrong_keyword(mistake):
    with pytest.raises(UsageError, match=MISTAKES[mistake]):
        build(["/a"], BASE, **eval(f"dict({mistake})", {"io": io}))
    assert not list(Path().iterdir())


def test_mypy_refuses_the_same_keywords_and_takes_a_right_program():
    wrong = [f"build(['/a'], 'https://example.com', {mistake})" for mistake in MISTAKES]
    right = [
        "import io; from sitemapsmith import BuildResult, Page, Site, build, check, read",
        "site = Site('https://example.com', locales={'ko': '/'}, trailing_slash='add')",
        "done: BuildResult = build([Page('/a'), '/b', {'loc': '/c'}], site, gzip=False)",
        "rules: list[str] = [finding.rule for finding in check('public').findings]",
        "with read('public') as pages: urls: list[str] = [page.loc for page in pages]",
    ]
    program = write("program.py", "\n".join([*right, *wrong]))
    done = subprocess.run([sys.executable, "-m", "mypy", program], capture_output=True, text=True)
    lines = {int(line) for line in re.findall(r"(?m)^program.py:(\d+): error", done.stdout)}
    assert lines == set(range(len(right) + 1, len(right) + len(wrong) + 1)), done.stdout


def test_none_is_the_default_and_one_text_is_a_list_of_one():
    assert build(["/a", "/b"], Site(BASE, exclude="/b"), strict=None, timeout=None).urls == 1


def test_results_are_exported_and_turn_into_plain_dicts():
    result = build([Page("/a#top", date(2025, 3, 9))], BASE)
    report = check(write("old.xml", urlset("/b#top")))
    site_folder({"a.html": page(hreflang(en="/a.html", ko="/b.html")), "b.html": page()})
    (sent,) = notify(write("none.xml", urlset()), "public", key="0123456789", dry_run=True)
    results = [result, result.files[0], result.notes[0], result.notes[0].example, report]
    results += [report.findings[0], diff("old.xml", "public"), tags("dist", BASE), sent]
    for value in (*results, next(read("public"))):
        assert getattr(sitemapsmith, type(value).__name__) is type(value)
        assert json.loads(json.dumps(value.to_dict())) == value.to_dict()
    assert (result.to_dict()["urls"], result.to_dict()["notes"][0]["example"]["action"]) == (
        1,
        "changed",
    )
    assert report.to_dict() == json.loads(run("check", "old.xml", "--format", "json").stdout)
    assert all(getattr(sitemapsmith, name) for name in sitemapsmith.__all__)


def test_a_reading_can_be_closed(serve):
    children = {f"/{n}.xml": urlset(f"/{n}a", f"/{n}b") for n in range(20)}
    server = serve(children | {"/sitemap.xml": index(*children)})
    with read(f"{server.url}/sitemap.xml", BASE) as pages:
        assert next(pages).loc == f"{BASE}/0a"
    assert (list(pages), next(pages, None)) == ([], None)
    assert len(server.requests) < 10


def test_progress_and_retries_go_to_logging_with_no_secret(serve, caplog):
    replies = iter([Reply(status=502), Reply(urlset("/a"))])
    server = serve({"*": lambda request: next(replies)})
    with caplog.at_level(logging.INFO, "sitemapsmith"):
        build(f"{server.url}/sitemap.xml?password=hunter2", BASE)
    assert "HTTP 502; asking again" in caplog.text
    assert "Writing: 1 of 1" in caplog.text
    assert "hunter2" not in caplog.text


def test_a_list_of_sources_may_hold_a_generator_or_a_list_of_pages(built):
    file = write("a.txt", "/a\n")
    done = built([file, (Page(f"/made/{n}") for n in range(2)), ["/b", Page("/c")], "/d"])
    assert done.urls == ["/a", "/b", "/c", "/d", "/made/0", "/made/1"]
    assert built(["/a", iter(["/b"])]).urls == ["/a", "/b"]


def test_rows_that_are_no_pages_are_named_in_the_error(built):
    with pytest.raises(UsageError, match="a tuple, not a URL, a dict or a page"):
        built(iter([("/a", "2025-03-09")]))


def test_an_option_of_the_site_is_not_taken_for_a_misspelling():
    with pytest.raises(UsageError, match=r"no option 'timezone'\. Give it to Site\(\)"):
        sitemapsmith.build(["/a"], BASE, timezone="Asia/Seoul")
