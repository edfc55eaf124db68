"""Other people's sitemaps, read from ../shared. Nothing in them is ever requested."""

import csv

import pytest
from support import SHARED, found, needs_shared

from sitemapsmith import check

pytestmark = needs_shared
RULES_BY_LABEL = {
    "loc not absolute": "relative-url",
    "relative hreflang href": "relative-url",
    "localhost": "localhost",
    "duplicate loc": "duplicate-url",
    "no entries": "empty-sitemap",
    "no self hreflang": "hreflang-no-self",
    "whitespace round loc": "url-spelling",
    "5 origins": "host-mismatch",
    "whitespace before declaration": "malformed-xml",
    "not well-formed": "malformed-xml",
    "raw ampersand": "malformed-xml",
    "hreflang code us": "hreflang-bad-code",
    "fragment in loc": "fragment",
}


def manifest(folder):
    path = SHARED / "corpus" / folder / "manifest.tsv"
    rows = (
        csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t")
        if path.exists()
        else ()
    )
    return [pytest.param(path.parent / row["file"], row, id=row["file"]) for row in rows]


@pytest.mark.parametrize(("path", "about"), manifest("fixtures"))
def test_fixture(path, about):
    report = check(path)
    if about["expected_urls"] == "reject":
        assert not report.complete
        assert "malformed-xml" in found(report)
    elif about["expected_urls"]:
        assert report.files[0].entries == int(about["expected_urls"])
    else:
        assert report.urls > 0


@pytest.mark.parametrize(("path", "about"), manifest("published"))
def test_published(path, about):
    report = check(path)
    assert (report.files[0].kind, report.files[0].entries) == (about["kind"], int(about["locs"]))
    labels = about["faults_model_labelled"]
    expected = {rule for label, rule in RULES_BY_LABEL.items() if label in labels}
    assert bool(expected) == bool(labels)
    assert expected <= found(report)
    # The corpus holds an index without its children.
    errors = {finding.rule for finding in report.findings if finding.severity == "error"}
    assert errors - {"missing-child"} <= expected
