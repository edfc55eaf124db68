"""Reports as CSV and as workbooks, and the file that a report goes into."""

import csv
from pathlib import Path

import openpyxl
import pytest
from support import (
    BASE,
    entry,
    index,
    page,
    run,
    short,
    site_folder,
    snapshot,
    urlset,
    write,
)

from sitemapsmith import UsageError, check

HANGUL = "%EC%86%8C%EA%B0%9C"


HOSTILE = ["=1+1", "-2+3", "@SUM(A1)", "&lt;r&gt;&lt;t&gt;x&lt;/t&gt;&lt;/r&gt;"]


def test_csv_opens_in_excel():
    write("s.xml", urlset(f"/{HANGUL}#a", *(f"<url><loc>{text}</loc></url>" for text in HOSTILE)))
    run("check", "s.xml", "--output", "r.CSV")
    with Path("r.CSV").open(encoding="utf-8", newline="") as file:
        assert file.read(1) == "\ufeff"
        rows = list(csv.DictReader(file))
    assert len(rows) == len(check("s.xml").findings)
    assert (f"{BASE}/{HANGUL}#a", f"{BASE}/소개#a") in [(r["url"], r["readable_url"]) for r in rows]
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]


def test_the_workbook(wrong_canonicals):
    sitemap = wrong_canonicals / "sitemap.xml"
    more = "".join(f"<url><loc>{text}</loc></url>" for text in HOSTILE) + entry(f"/{HANGUL}")
    write(sitemap, sitemap.read_text().replace("</urlset>", f"{more}</urlset>"))
    report = check(wrong_canonicals.absolute(), pages=True, output="r.xlsx")
    book = openpyxl.load_workbook("r.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert book.sheetnames == ["Summary", "Findings", "Pages"]
    assert all(sheet.auto_filter.ref for sheet in book)
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert {"=1+1", "<r><t>x</t></r> "} <= {cell.value for cell in cells}
    assert not [cell.value for cell in cells if str(wrong_canonicals.absolute()) in str(cell.value)]
    assert book["Findings"].max_row - 1 == len(report.findings)
    names, *rows = book["Pages"].values
    pages = {short(row[0]): dict(zip(names, row, strict=True)) for row in rows}
    assert pages["/소개"]["State"] == "no such file in the site's folder"
    japanese = pages["/ja/docs/t0.html"]
    assert japanese["Canonical address"] == f"{BASE}/en/docs/t0.html"
    assert (japanese["Language"], japanese["Language links"], japanese["Section"]) == (
        "ja",
        "en ja ko",
        "docs",
    )


def test_a_workbook_has_live_statuses_and_goes_on_in_further_sheets(serve, monkeypatch):
    monkeypatch.setattr("sitemapsmith.reports.tables.EXCEL_ROWS", 12)
    paths = [f"/gone-{letter}" for letter in "abcdefghijklmno"]
    server = serve({"/": page(), "/sitemap.xml": urlset("/", *paths)})
    check(server.url, BASE, pages=True, output="r.xlsx")
    book = openpyxl.load_workbook("r.xlsx")
    rows = [row for name in ("Pages", "Pages 2") for row in list(book[name].values)[1:]]
    assert [(short(row[0]), row[3]) for row in rows] == [("/", 200), *((p, 404) for p in paths)]


@pytest.mark.parametrize("name", ["r.csv", "r.xlsx"])
@pytest.mark.parametrize("is_refused", [False, True])
def test_a_builds_report_by_its_name(name, is_refused):
    write("urls.txt", f"{BASE}/{HANGUL}?utm_source=a\n=1+1\n")
    done = run(
        "build", "urls.txt", "--base-url", BASE, "--report", name, *["--strict"] * is_refused
    )
    assert done.returncode == is_refused
    if name == "r.csv":
        with Path(name).open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file))
    else:
        rows = list(openpyxl.load_workbook(name).active.values)
    inputs = {row[2]: row[6] for row in rows[1:]}
    assert inputs == {
        "tracking-parameter": f"{BASE}/소개?utm_source=a",
        "invalid-url": "'" * (name == "r.csv") + "=1+1",
    }


@pytest.mark.parametrize(
    ("target", "output", "said"),
    [
        ("dist/sitemap.xml", "dist/sitemap.xml", "Put it elsewhere"),
        ("dist/sitemap.xml", "dist/a.xml", "Put it elsewhere"),
        ("dist/sitemap.xml", "dist/index.html", "Put it elsewhere"),
        ("dist/sitemap.xml", "dist/robots.txt", "Put it elsewhere"),
        ("dist", "dist/index.html", "Put it elsewhere"),
        ("dist", "none/r.html", "does not exist"),
        ("dist", ".", "is a folder"),
    ],
)
def test_a_report_replaces_nothing_that_was_checked(target, output, said):
    files = {"sitemap.xml": index("/a.xml"), "a.xml": urlset("/"), "index.html": page()}
    before = snapshot(site_folder(files | {"robots.txt": "User-agent: *"}))
    with pytest.raises(UsageError, match=said):
        check(target, pages=output.endswith(".html"), output=output, format="html")
    assert snapshot("dist") == before


def test_an_output_needs_a_form_and_a_command_of_its_own():
    assert (
        "needs a --format" in run("check", write("s.xml", urlset("/")), "--output", "r.pdf").stderr
    )
    write("sitemapsmith.toml", 'output = "pairs.xlsx"')
    assert "for one command" in run("check", "s.xml").stderr


def test_a_site_that_cannot_be_told_gets_no_made_up_address():
    report = check(write("s.xml", urlset("a")), output="r.xlsx")
    pages = list(openpyxl.load_workbook("r.xlsx")["Pages"].values)[1:]
    assert [finding.page for finding in report.findings] == [row[0] for row in pages] == ["/a"]


def test_a_page_with_a_known_fault_is_not_called_fine():
    check(write("s.xml", urlset("/a#top", "/b")), output="known.json")
    check("s.xml", baseline="known.json", output="r.xlsx")
    book = openpyxl.load_workbook("r.xlsx")
    outcomes = [row[1] for row in list(book["Pages"].values)[1:]]
    assert outcomes == ["Has only known faults", "No errors or warnings"]
    assert "No new errors" in book["Summary"]["A3"].value
