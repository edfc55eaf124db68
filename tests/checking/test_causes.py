"""A report leads with what to fix first, and folds under it what follows from it."""

import csv
import io
import json
import re
from pathlib import Path

import pytest
from lxml import etree
from support import (
    BASE,
    document,
    entry,
    page,
    run,
    short,
    site_folder,
    urlset,
    write,
)

from sitemapsmith import check
from sitemapsmith.rules.catalog import all_rules
from sitemapsmith.rules.causes import RULES_NAMED

HANGUL = "%EC%86%8C%EA%B0%9C"


def test_the_cause_comes_first_and_json_keeps_each_finding(wrong_canonicals):
    text = run("check", wrong_canonicals, "--pages").stdout
    assert text.splitlines()[0] == "Errors affect 12 pages."
    assert text.splitlines()[1].endswith("show another page instead (page-not-canonical).")
    assert re.findall(r"(?m)^error: .* - (.*)", text) == ["page-not-canonical (4)"]
    assert "found on 4 pages, and affects 8 more. All of them match: /ja/docs/**" in text
    assert re.search(r"(?m)^  Leads to: .* hreflang-bad-target \(8\)", text)

    output = json.loads(run("check", wrong_canonicals, "--pages", "--format", "json").stdout)
    effects = [finding for finding in output["findings"] if finding["cause"]]
    assert {(f["rule"], f["cause"]) for f in effects} == {
        ("hreflang-bad-target", "page-not-canonical")
    }
    assert [f["cause_url"] for f in effects] == [f["url"] for f in effects] and len(effects) == 8
    assert output == check(wrong_canonicals, pages=True).to_dict()


def test_the_other_forms_fold_it_too(wrong_canonicals):
    def printed(form):
        return run("check", wrong_canonicals, "--pages", "--format", form).stdout

    assert re.findall(r"(?m)^#### error.*`(.*)`", printed("markdown")) == ["page-not-canonical"]
    failures = etree.fromstring(printed("junit").encode()).findall(".//failure")
    assert [failure.getparent().get("name") for failure in failures] == ["page-not-canonical"]
    assert "hreflang-bad-target (8)" in failures[0].text
    rules = [row["rule"] for row in csv.DictReader(io.StringIO(printed("csv")))]
    assert rules[:12] == ["page-not-canonical"] * 4 + ["hreflang-bad-target"] * 8


def test_a_chain_of_causes_ends_at_the_first_and_takes_the_worst_severity():
    pair = {"en": "/", "ko": "/ko/%5Bslug%5D"}
    site_folder({"index.html": page(), "sitemap.xml": urlset(entry("/", **pair), pair["ko"])})
    report = check("dist", pages=True, ignore=["hreflang-no-default"])
    assert {(f.rule, f.cause) for f in report.findings} == {
        ("placeholder", None),
        ("page-broken", "placeholder"),
        ("hreflang-bad-target", "placeholder"),
    }
    assert re.findall(r"(?m)^(error|warning): ", run("check", "dist", "--pages").stdout) == [
        "error"
    ]


def test_a_duplicate_follows_from_either_spelling_and_a_stranger_from_nothing():
    write("s.xml", urlset("/a?utm_source=x", "/a", "/b", "/b"))
    causes = {short(f.url): f.cause for f in check("s.xml").findings if f.rule == "duplicate-url"}
    assert causes == {"/a": "tracking-parameter", "/b": None}


def test_an_unlisted_page_follows_from_the_redirect_that_is_listed_in_its_place():
    files = {"index.html": page("", "", "/new.html"), "new.html": page()}
    files["old.html"] = page('<meta http-equiv=refresh content="0;url=/new.html">')
    site_folder(files | {"sitemap.xml": urlset("/", "/old.html")})
    (unlisted,) = (f for f in check("dist", pages=True).findings if f.rule == "page-not-listed")
    assert (unlisted.cause, unlisted.cause_url) == ("page-redirects", f"{BASE}/old.html")


def test_an_error_of_a_whole_file_comes_before_those_of_pages():
    write("s.xml", "\n" + urlset("a", "b", "/c"))
    lines = run("check", "s.xml").stdout.splitlines()
    assert lines[0] == "Errors affect 1 sitemap file as a whole. Errors affect 2 pages."
    assert lines[1].endswith("(malformed-xml).")


@pytest.mark.parametrize(
    ("paths", "said"),
    [
        ([f"/{code}/tags/a" for code in ("ko", "en", "ja")], "All of them match: /*/tags/a"),
        ([f"/{HANGUL}/{n}" for n in range(9)] + ["/x"], "9 of them match: /소개/**"),
        ([f"/board.php?id={n}" for n in range(3)], "All of them match: /board.php?id=*"),
        (["/a/1", "/b/2", "/c/3"], ""),
    ],
)
def test_the_pattern_that_the_pages_share(paths, said):
    text = run("check", write("s.xml", urlset(*(f"{path}#top" for path in paths)))).stdout
    assert f"  It is found on {len(paths)} pages. {said}".rstrip() in text.splitlines()


def test_the_rules_and_their_plain_words():
    assert all_rules().keys() >= RULES_NAMED
    for rule in all_rules().values():
        if rule.subject != "build":
            assert not re.search(r"--\w|\bbuild\b|\bBuilding\b", f"{rule.title} {rule.remedy}"), (
                rule
            )


@pytest.mark.parametrize("form", ["text", "markdown", "github", "junit", "csv"])
def test_people_read_hangul_and_no_direction_mark(form):
    write("s.xml", urlset(f"/{HANGUL}%E2%80%AE%C0?utm_source=a", f"/{HANGUL}%E2%80%AE-x\u200f#a"))
    text = run("check", "s.xml", "--format", form).stdout.replace("%25", "%")
    assert "/소개%E2%80%AE-x\\u200f#a" in text
    assert not {"\u202e", "\u200f"} & set(text)
    assert f"/{HANGUL}%E2%80%AE-x" in run("check", "s.xml", "--format", "json").stdout


def test_a_builds_summary_shows_hangul_and_its_report_stays_exact():
    write("urls.txt", f"/{HANGUL}?utm_source=a\n")
    done = run(
        "build", "urls.txt", "--base-url", "https://xn--hq1bm8jm9l.kr", "--report", "r.jsonl"
    )
    assert "/소개?utm_source=a -> https://도메인.kr/소개\n" in done.stderr
    assert f"xn--hq1bm8jm9l.kr/{HANGUL}" in Path("r.jsonl").read_text()


def test_github_leads_with_one_annotation_for_each_rule():
    many = [f"p/{number}" for number in range(60)]
    write("s.xml", urlset("/", *many, entry("/a", "<lastmod>x</lastmod>"), "http://localhost/a"))
    lines = run("check", "s.xml", "--format", "github").stdout.splitlines()
    rules = re.findall(r"(?m)^::error title=([\w-]+)", "\n".join(lines))
    assert rules[:4] == ["relative-url", "bad-lastmod", "localhost", "relative-url"]
    assert "It is found on 60 pages." in lines[0]


def test_markdown_fits_a_comment_and_keeps_text_as_text():
    long = [f"/{number}/{'소개' * 100}?utm_source=a#`@kim<b>" for number in range(2000)]
    write("s.xml", urlset(*(url.replace("<", "&lt;") for url in long)))
    text = run("check", "s.xml", "--format", "markdown").stdout
    outside_code = re.sub(r"`` .*? ``|`[^`]*`", "", text)
    assert len(text) < 65_536 and "@kim" in text
    assert "@kim" not in outside_code and "<b>" not in outside_code


@pytest.mark.parametrize("where", ["disk", "web"])
def test_a_link_has_its_own_line(serve, where):
    link = '<xhtml:link rel="alternate"\n hreflang="{}" href="{}"/>'
    links = [("en", f"{BASE}/a"), ("ko", f"{BASE}/ko?a=1&amp;b=2"), ("jp", f"{BASE}/ja")]
    lines = ["<url>", f"<loc>{BASE}/a</loc>", *(link.format(*pair) for pair in links)]
    lines += ["<image:image>", "<image:loc>/a.jpg</image:loc></image:image></url>", entry("/b")]
    xml = document("urlset", lines)
    target = write("s.xml", xml) if where == "disk" else serve({"/s.xml": xml}).url + "/s.xml"
    found = {f.rule: f.line for f in check(target, BASE, ignore=["not-in-robots"]).findings}
    assert found == {
        "hreflang-no-default": 4,
        "hreflang-not-verified": 7,
        "hreflang-bad-code": 9,
        "relative-url": 12,
    }
