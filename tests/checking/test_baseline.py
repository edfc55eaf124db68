"""With a baseline, a check speaks only of what is new."""

import json
from pathlib import Path

import pytest
from support import BASE, PROJECT, entry, index, page, run, site_folder, urlset, write

from sitemapsmith import Site, UsageError, check

LEGACY = [f"legacy/{number}" for number in range(3000)]


def record(target, **options):
    check(target, BASE, output="known.json", **options)


@pytest.mark.parametrize("form", ["text", "github", "junit", "markdown", "csv", "json"])
def test_one_new_fault_among_thousands(form):
    record(write("s.xml", urlset(*LEGACY)))
    arguments = "check", "s.xml", "--base-url", BASE, "--baseline", "known.json", "--format", form
    write("s.xml", urlset("/", *reversed(LEGACY)))
    assert run(*arguments).returncode == 0
    write("s.xml", urlset(*LEGACY[2:], "fresh/1"))
    done = run(*arguments)
    shown = str(json.loads(done.stdout)["findings"]) if form == "json" else done.stdout
    assert (done.returncode, "fresh/1" in shown, "legacy/" in shown) == (1, True, False)
    if form != "json":
        assert "1 new, 2,998 known, 2 fixed." in done.stdout + done.stderr


def test_a_weekly_job_can_keep_its_own_output_as_the_baseline():
    record(write("s.xml", urlset("a")))
    write("s.xml", urlset("a", "b"))
    weeks = [check("s.xml", BASE, baseline="known.json", output="known.json") for _ in range(2)]
    assert [(len(week.findings), week.known, week.fixed) for week in weeks] == [
        (1, 1, 0),
        (0, 2, 0),
    ]
    assert weeks[1].to_dict() == json.loads(Path("known.json").read_text())


def test_a_week_when_the_site_is_down_costs_the_baseline_nothing():
    write("a.xml", urlset("a", "b"))
    record(write("sitemap.xml", index("/a.xml")))
    Path("a.xml").rename("away")
    assert check("sitemap.xml", BASE, baseline="known.json", output="known.json").exit_status == 3
    Path("away").rename("a.xml")
    report = check("sitemap.xml", BASE, baseline="known.json")
    assert (report.ok, report.known) == (True, 2)


def test_a_url_is_known_in_any_spelling_and_with_any_session():
    record(write("s.xml", urlset("/%EC%86%8C#a", "/a;jsessionid=1A530637289A03B07199A44E8D531427")))
    write("t.xml", urlset("/%ec%86%8c#a", "/a;jsessionid=0F530637289A03B07199A44E8D5314FF", "/b#a"))
    report = check("t.xml", baseline="known.json")
    assert ([f.url for f in report.findings], report.known) == ([f"{BASE}/b#a"], 2)


def test_findings_with_no_url_are_known_by_their_number():
    nameless = "<url><lastmod>2025-03-09</lastmod></url>"
    record(write("s.xml", urlset("/a", nameless, nameless)))
    reports = [
        check(write("s.xml", urlset("/a", "/b", *[nameless] * count)), baseline="known.json")
        for count in (1, 2, 3)
    ]
    assert [(len(r.findings), r.known, r.fixed) for r in reports] == [
        (0, 1, 1),
        (0, 2, 0),
        (1, 2, 0),
    ]


def test_what_was_not_read_is_never_known_and_never_fixed():
    write("a.xml", urlset("a"))
    record(write("sitemap.xml", index("/a.xml", "/gone.xml")))
    Path("a.xml").unlink()
    report = check("sitemap.xml", BASE, baseline="known.json")
    assert (report.exit_status, len(report.findings), report.fixed) == (3, 2, None)


def test_what_was_not_looked_for_is_not_fixed():
    site_folder({"index.html": page(), "sitemap.xml": urlset("/", "/old/gone", "/b#top")})
    record("dist", pages=True)
    assert check("dist", baseline="known.json").fixed is None
    site = Site(BASE, exclude=["/old/**"])
    report = check("dist", site, pages=True, ignore=["fragment"], baseline="known.json")
    assert (report.known, report.fixed) == (1, 0)


def test_a_new_effect_of_a_known_cause_is_shown_by_itself():
    pair = {"en": "/a.html", "ko": "/gone.html"}
    files = {"index.html": page("", "", "/a.html"), "a.html": page()}
    record(site_folder(files | {"sitemap.xml": urlset("/", "/a.html", "/gone.html")}), pages=True)
    write("dist/sitemap.xml", urlset("/", entry("/a.html", **pair), "/gone.html"))
    done = run("check", "dist", "--pages", "--baseline", "known.json")
    assert done.returncode == 1
    assert done.stdout.splitlines()[1].endswith("(hreflang-bad-target).")


def test_a_baseline_from_the_first_release():
    released = PROJECT / "tests/released/baseline"
    report = check(released / "site", BASE, pages=True, baseline=released / "known.json")
    assert (report.findings, report.known > 15) == ([], True)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_baseline_as_powershell_saves_it(encoding):
    record(write("s.xml", urlset("소개")))
    write("known.json", Path("known.json").read_text("utf-8"), encoding)
    assert check("s.xml", BASE, baseline="known.json").ok


@pytest.mark.parametrize(
    "content",
    [None, "", '{"findings": [', "[]", '{"added": []}', '{"findings": [1]}', '{"findings": {}}',
     '{"findings": [{"rule": 1}]}', '{"findings": [{"url": "a"}]}', "[" * 100_000],
    ids=range(10),
)  # fmt: skip
def test_a_bad_baseline_is_refused_with_the_remedy(content):
    if content is not None:
        write("known.json", content)
    with pytest.raises(UsageError, match=r"known\.json.*--format json --output known\.json"):
        check(write("s.xml", urlset("/")), baseline="known.json")


def test_new_pages_that_lack_a_return_link_from_a_known_target():
    def sitemap(*names):
        linking = (entry(f"/{name}", en=f"/{name}", ko="/ko") for name in names)
        return write("s.xml", urlset("/ko", *linking))

    record(sitemap("a", "gone"))
    report = check(sitemap("a", "b", "c"), BASE, baseline="known.json")
    new = [finding.page for finding in report.findings if finding.rule == "hreflang-no-return"]
    assert sorted(new) == [f"{BASE}/b", f"{BASE}/c"]


def test_new_urls_whose_tokens_are_masked_alike():
    urls = [f"/reset?access_token=hunter{number}" for number in range(3)]
    record(write("s.xml", urlset("/", urls[0])))
    report = check(write("s.xml", urlset("/", *urls)), BASE, baseline="known.json")
    assert ([finding.rule for finding in report.findings], report.known) == (["credentials"] * 2, 1)
