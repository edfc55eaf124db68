"""What a build says that it has read."""

import json

import pytest
from support import BASE, page, run, site_folder, urlset, write


@pytest.fixture(autouse=True)
def sources():
    site_folder({"index.html": page(), "a.html": page()})
    write("p.txt", "/b\n/c\n")
    write("old.xml", urlset("/d", "/e"))


def build(*arguments):
    return run("build", *arguments, "--base-url", BASE, "--out", "site")


@pytest.mark.parametrize(
    ("given", "counts"),
    [
        ("p.txt", "2 URLs from 2 rows."),
        ("dist", "2 URLs from 2 pages."),
        ("old.xml", "2 URLs from 2 entries."),
        ("dist p.txt", "4 URLs from 4 items."),
    ],
)
def test_what_was_read_is_counted_by_its_own_name(given, counts):
    assert counts in build(*given.split()).stderr


def test_a_crawl_counts_pages(serve):
    server = serve({"/": page("", "", "/a"), "/a": page()})
    assert "2 URLs from 2 pages." in run("build", server.url).stderr


def test_a_refusal_has_the_same_word():
    assert "Every page was left out" in build("dist", "--include", "/none/*").stderr


def test_the_json_has_rows_for_any_source():
    result = json.loads(build("dist", "--format", "json").stdout)
    assert (result["rows"], "row_noun" in result) == (2, False)
