"""The HTML report in Chromium, held to the JSON of the same check."""

import csv
import subprocess
import unicodedata
from collections import Counter
from pathlib import Path
from urllib.parse import quote, unquote

import pytest
from support import BASE, entry, missing, page, program, site_folder, urlset, write

from sitemapsmith import check

LANGUAGES = "ar da de en es fi fr he hu id it ja ko nl pl ru si sv uk vi zh".split()
PRODUCT = f"{BASE}/en/{quote('상품')}/7"
ATTACK = "/x&lt;/script&gt;&lt;img src=x onerror=document.title='hacked'&gt;"


@pytest.fixture
def report():
    """600 English pages that do not link back, and one page in 21 languages that none has."""
    rows = []
    for number in range(600):
        pair = {code: f"/{code}/{quote('상품')}/{number}" for code in ("ko", "en")}
        rows += [entry(pair["ko"], **pair), entry(pair["en"], en=pair["en"])]
    rows.append(entry("/ko/all", **{code: f"/{code}/all" for code in LANGUAGES}))
    rows.append(entry("/ko/far", ko="/ko/far", th="https://example.co.th/far"))
    rows += [ATTACK, "javascript:alert(1)", "=1+1", f"/{'long' * 80}#top", "/%ed%95%9c#a", "/한글"]
    write("private/folder/sitemap.xml", urlset(*rows))
    return check(Path("private/folder").absolute(), output="report.html")


@pytest.fixture
def view(browser):
    problems = []

    def opened(width=1280, name="report.html"):
        tab = browser.new_page(viewport={"width": width, "height": 800})
        tab.on("console", lambda message: problems.append(message.text))
        tab.on("pageerror", lambda error: problems.append(error.message))
        tab.on("request", lambda r: r.url.startswith(("file:", "blob:")) or problems.append(r.url))
        tab.goto(Path(name).absolute().as_uri())
        tab.locator("body.ready").wait_for()
        return tab

    yield opened
    assert problems == []


def downloaded(tab, within="#filter"):
    with tab.expect_download() as download:
        tab.locator(f"{within} [data-action=download]").click()
    with Path(download.value.path()).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def keys(rows):
    return Counter((row["rule"], row["url"].lstrip("'"), row["page"].lstrip("'")) for row in rows)


def expected(findings):
    return Counter((finding.rule, finding.url or "", finding.page or "") for finding in findings)


def test_the_download_is_the_csv_report_and_has_what_json_has(report, view):
    rows = downloaded(view())
    assert keys(rows) == expected(report.findings)
    check("private/folder", output="report.csv")
    with Path("report.csv").open(encoding="utf-8-sig", newline="") as file:
        assert rows == list(csv.DictReader(file))


def test_every_page_of_one_fault_can_be_counted_seen_copied_and_downloaded(report, view):
    tab, own = view(), [f for f in report.findings if f.rule == "hreflang-no-return"]
    tab.context.grant_permissions(["clipboard-read"])
    selector = "[data-rule=hreflang-no-return]"
    assert tab.locator(f"{selector} .count").inner_text() == "Findings: 620. Pages: 601."
    assert keys(downloaded(tab, selector)) == expected(own)
    tab.locator(f"{selector} [data-action=copy]").click()
    assert set(tab.evaluate("navigator.clipboard.readText()").split()) == {f.page for f in own}
    while (more := tab.locator(f"{selector} [data-action=more]")).is_visible():
        more.click()
    assert tab.locator(f"{selector} li:visible").count() == len(own)


@pytest.mark.parametrize(
    "typed",
    [
        PRODUCT,
        unquote(PRODUCT),
        PRODUCT.lower(),
        unicodedata.normalize("NFD", unquote(PRODUCT)),
        BASE + quote(unicodedata.normalize("NFD", "/en/상품/7")),
        " http://example.com/en/상품/7/?utm_source=mail#reviews ",
    ],
)
def test_any_spelling_of_an_address_finds_all_about_its_page(report, view, typed):
    tab = view()
    tab.fill("#query", typed)
    assert keys(downloaded(tab)) == expected(
        f for f in report.findings if PRODUCT in (f.url, f.page)
    )
    assert tab.locator("#pages h3").all_inner_texts() == [unquote(PRODUCT)]
    assert tab.locator("#pages [data-field=listed]").inner_text() == "yes"
    assert "%" not in tab.locator("#problems").inner_text()


def test_counts_follow_a_filter_that_lives_in_the_address(report, view):
    tab = view()
    start = tab.locator("#problems").inner_text()
    tab.locator("#query").press_sequentially("품/59")
    own = [f for f in report.findings if "품/59" in unquote(f"{f.url} {f.page}")]
    counts = Counter(finding.severity for finding in own)
    assert keys(downloaded(tab)) == expected(own)
    assert tab.locator("#filter .count").all_inner_texts() == [
        str(counts[name]) for name in ("error", "warning", "advice")
    ]
    assert f"Findings: {len(own)}." in tab.locator("#status").inner_text()
    tab.uncheck("[value=advice]")
    tab.reload()
    assert keys(downloaded(tab)) == expected(f for f in own if f.severity != "advice")

    tab.locator("[data-action=clear]").click()
    assert tab.locator("#problems").inner_text() == start
    for _ in range(2):
        tab.go_back()
    assert (tab.input_value("#query"), keys(downloaded(tab))) == ("품/59", expected(own))
    tab.go_back()
    assert tab.locator("#problems").inner_text() == start


def test_the_grid_opens_by_keyboard_and_keeps_its_labels(report, view):
    tab = view(width=500)
    own = [f for f in report.findings if f.rule == "hreflang-no-return"]
    cells = {
        gap.get_attribute("data-links"): gap.inner_text() for gap in tab.locator("#grid .gap").all()
    }
    targets = Counter(finding.url.split("/")[3] for finding in own)
    assert cells == {f"ko {code}": str(count) for code, count in targets.items()}
    assert tab.locator("#grid [data-links='ko th']").inner_text() == "not checked"

    tab.locator("#grid").evaluate("grid => grid.scrollTo(9999, 0)")
    grid, label = (tab.locator(name).bounding_box() for name in ("#grid", "#grid th[scope=row]"))
    assert tab.locator("#grid").evaluate("grid => grid.scrollLeft") > 100
    assert abs(label["x"] - grid["x"]) < 3
    tab.locator("#grid [data-links='ko en'] a").press("Enter")
    tab.locator("#status:focus").wait_for()
    assert keys(downloaded(tab)) == expected(f for f in own if f.url.startswith(f"{BASE}/en/"))
    tab.locator("#grid [data-links='ko th'] a").click()
    tab.locator("#status", has_text="ko to th").wait_for()
    assert [row["rule"] for row in downloaded(tab)] == ["hreflang-not-verified"]


def test_a_rule_that_was_ignored_shows_no_zero_in_the_grid(report, view):
    check("private/folder", ignore=["hreflang-no-return"], output="report.html")
    assert view().locator("#grid [data-links='ko en']").inner_text() == "not checked"


@pytest.mark.parametrize("width", [1280, 360])
def test_text_stays_text_and_fits_the_screen(report, view, width):
    tab = view(width)
    links = tab.locator("#problems a").evaluate_all("links => links.map(link => link.protocol)")
    assert set(links) == {"https:"}
    assert "javascript:alert(1)" in tab.locator("#problems").inner_text()
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert "private" not in tab.locator("body").inner_text() + str(downloaded(tab))
    tab.fill("#query", "onerror")
    assert (
        "/x</script><img src=x onerror=" in tab.locator("#problems li:visible").first.inner_text()
    )
    assert tab.title() == "Sitemap check: www.example.com"


def test_a_printed_report_stands_alone(report, view):
    if not subprocess.check_output([program("fc-list"), ":lang=ko"]):
        missing("a Korean font")
    view().pdf(path="report.pdf")
    command = [program("pdftotext"), "-layout", "report.pdf", "-"]
    text = " ".join(
        subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout.split()
    )
    assert "Give every language version the same full set of language links." in text
    assert f"{BASE}/ko/상품/3" in text and "Not printed: 610 more." in text
    assert set(text.partition("Missing return links")[2].split()) >= set(LANGUAGES) - {"ko"}


def test_the_cause_leads_and_the_pictures_count_every_page(wrong_canonicals, view):
    check(wrong_canonicals, pages=True, output="report.html")
    tab = view()
    assert tab.locator(".lead").first.inner_text() == "Errors affect 12 of 13 pages."
    first = tab.locator("#problems article").first
    assert (
        "page-not-canonical" in first.locator("h3").inner_text()
        and first.locator(".fix").is_visible()
    )
    assert "hreflang-bad-target (8)" in first.locator("details:not([open]) summary").inner_text()

    def rows(name):
        return [row.split() for row in tab.locator(f"#{name} tbody tr").all_inner_texts()]

    assert tab.locator(".legend b").all_inner_texts() == ["12", "1"]
    assert rows("sections") == [["/docs/", "12", "12"], ["Others", "1", "0"]]
    assert rows("languages")[:3] == [[code, "4", "4"] for code in ("en", "ja", "ko")]
    assert rows("coverage") == [["ko", "4", "100%"]]
    assert tab.locator("#grid [data-links='ja en']").inner_text() == "not checked"
    assert tab.locator("#grid [data-links='ko en']").inner_text() == "0"


def test_files_are_brief_unless_one_is_near_a_limit(view):
    site_folder(
        {"sitemap.xml": urlset(*(f"/{number}" for number in range(9))), "index.html": page()}
    )
    for limit, listed in ((100, []), (10, ["sitemap.xml"])):
        check("dist", max_urls=limit, output="report.html")
        tab = view()
        assert f"A file may hold {limit} URLs and 52.4 MB." in tab.locator("#files").inner_text()
        assert tab.locator("#files th[scope=row]").all_inner_texts() == listed
        assert tab.locator("#nothing").is_visible()


def test_past_its_limit_it_says_so_and_every_problem_keeps_a_share(report, view, monkeypatch):
    monkeypatch.setattr("sitemapsmith.reports.html_data.MAX_FINDINGS", 100)
    monkeypatch.setattr("sitemapsmith.reports.html_data.MAX_PAGES", 50)
    check("private/folder", output="report.html")
    tab = view()
    rows, notices = downloaded(tab), tab.locator("header .cut").all_inner_texts()
    assert {row["rule"] for row in rows} == {finding.rule for finding in report.findings}
    assert f"holds {len(rows)} of the {len(report.findings):,} findings" in notices[0]
    assert len(rows) <= 100 and "details of 50 of the" in notices[1]


def test_data_in_many_batches_gives_the_same_findings(report, view, monkeypatch):
    held = downloaded(view())
    monkeypatch.setattr("sitemapsmith.reports.html_data.ROWS_A_BATCH", 20)
    check(Path("private/folder").absolute(), output="report.html")
    assert len(held) == len(report.findings)
    assert downloaded(view()) == held


def test_pages_that_are_noted_a_few_at_a_time_give_the_same_report(report, monkeypatch):
    monkeypatch.setattr("sitemapsmith.rules.inventory.BYTES_CLEANED_AT_ONCE", 5000)
    again = check(Path("private/folder").absolute(), output="again.html")
    assert again.inventory.whole().equals(report.inventory.whole())
