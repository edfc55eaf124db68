import gzip
import json
from datetime import date
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import polars as pl
import pytest
from support import BASE, entries, run, write

from sitemapsmith import Page, Source, UsageError
from sitemapsmith.sources import text

EXPECTED = {"/%EA%B0%80": "2025-03-09", "/r,s": None}
TABLES = {
    "plain.csv": 'loc,lastmod\n/가,2025-03-09\n"/r,s",\n',
    "crawler.csv": '"Address","Title","Last Modified"\r\n"/가","a ""b""\nc","2025-03-09"\r\n"/r,s","",""',
    "korean.csv": "\ufeff상품 목록;;\n\n번호;주소;수정일\n1;/가;2025. 3. 9.\n;;\n2;/r,s;\n",
    "titled.csv": 'sep=,\nPages\nURL , UPDATED_AT\n/가, 2025-03-09\n\n"/r,s"\n',
    "joined.tsv": "url\tlastmod\n/가\t2025-03-09\t\nurl\tlastmod\n/r,s\t\n",
    "old-mac.txt": "URL\t수정일\r/가\t2025-03-09\r/r,s\r",
    "lines.jsonl": '{"URL": "/가", "lastmod": "2025-03-09", "title": 1}\n\n"/r,s"\n',
}


@pytest.mark.parametrize("block_bytes", [text.BLOCK_BYTES, 64])
@pytest.mark.parametrize("name", TABLES)
def test_tables_as_people_save_them(built, monkeypatch, name, block_bytes):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    done = built(write(name, TABLES[name]))
    assert done.dates == EXPECTED
    assert "bad-row" not in done.rules


def test_encodings(built):
    table = "주소\t수정일\n/가\t2025-03-09\n/r,s\t\n"
    assert built(write("excel.txt", table, "utf-16")).dates == EXPECTED
    assert built(write("packed.tsv.gz", gzip.compress(table.encode()))).dates == EXPECTED
    legacy = write("legacy.tsv", table, "cp949")
    assert built(legacy, encoding="cp949").dates == EXPECTED
    with pytest.raises(UsageError, match=r"legacy.tsv:1: .*--encoding cp949"):
        built(legacy)


@pytest.mark.parametrize(
    "content", ["/a,b\n\n/c\n", 'URL\n"/a,b"\n/c', "목록\n/a,b\n# done\n/c\n/c"]
)
@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
def test_one_column(built, name, content):
    assert built(write(name, content)).urls == ["/a,b", "/c"]


def test_a_faulty_row_costs_only_itself(built):
    rows = 'loc,lastmod\n/a,2025-01-01\n"/b,2025-01-01\n/c,\n/d,e,2025-01-01\n,2025-01-01\n/f,\n'
    done = built(write("p.csv", rows))
    assert done.urls == ["/a", "/c", "/f"]
    assert sorted(note["line"] for note in done.report if note["action"] == "left out") == [3, 5, 6]


def test_faulty_json_lines(built):
    done = built(
        write("p.jsonl", '{"loc": "/a"}\n{"loc": \n[1]\n{"x": 1}\n{"loc": "/b", "alternates": 3}')
    )
    assert done.urls == ["/a", "/b"]
    assert sorted(note["line"] for note in done.report if note["action"] != "changed") == [
        2,
        3,
        4,
        5,
    ]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("From,Into\n/a,/b\n", {}, "--column loc=HEADER.*From, Into"),
        ("url,pic\n/a,/1.png\n", {"columns": {"imgs": "pic"}}, "--column takes loc"),
        ("/a,2025-01-01\n/b,2025-01-02\n", {}, "no header"),
        ("url,Edited\n/a,\n", {"columns": {"lastmod": "Edit"}}, "Did you mean Edited"),
        ("url,URL\n/a,/b\n", {}, "two columns"),
    ],
)
def test_unclear_headers(built, content, options, message):
    with pytest.raises(UsageError, match=message):
        built(write("p.csv", content), **options)


def test_columns_can_be_named(built):
    table = write("p.csv", "url,Target,When,Memo\n/x,/a,2025-01-01,\n")
    done = built(table, columns={"url": "target", "lastmod": "When"})
    assert done.dates == {"/a": "2025-01-01"}
    assert "url, Memo" in done.result.hints[0]


def test_workbook(built):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("상품")
    rows = [[], [None, "상품 목록"], [None, "주소", "수정일", "lang", "group"]]
    rows += [[None, "/a", date(2025, 3, 9), "ko", 7], [], [None, "/b", 45725, "en", "7"]]
    for row in rows:
        sheet.append(row)
    book.create_sheet("more")["B3"] = "/c"
    book.save("p.xlsx")
    done = built(Path("p.xlsx"))
    assert done.dates == {"/a": "2025-03-09", "/b": "2025-03-09", "/c": None}
    assert done.links["/a"] == {"ko": "/a", "en": "/b"}
    places = {(note["file"], note["line"]) for note in done.notes("relative-url")}
    assert places == {("p.xlsx[상품]", 4), ("p.xlsx[상품]", 6), ("p.xlsx[more]", 3)}
    assert built(Path("p.xlsx"), sheet="more").urls == ["/c"]


def test_a_link_in_a_workbook_stands_for_its_target(built):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet["C2"], sheet["D2"] = "주소", "section"
    cells = {"C3": "머그컵", "C4": "/typed-over", "D4": "Shop"}
    for place, label in cells.items():
        sheet[place], sheet[place].hyperlink = label, f"{BASE}/{place}"
    book.save("p.xlsx")
    done = built(Path("p.xlsx"))
    assert done.urls == ["/C3", "/typed-over"]
    assert (done.out / "sitemap-shop.xml.gz").exists()


@pytest.mark.parametrize("damaged", [b"PK\x01\x02", b"PK\x05\x06"], ids=["directory", "end"])
def test_a_damaged_workbook(built, damaged):
    openpyxl.Workbook().save("p.xlsx")
    with pytest.raises(UsageError, match="Save it again"):
        built(write("p.xlsx", Path("p.xlsx").read_bytes().replace(damaged, b"XXXX")))


def test_a_language_may_be_given_by_its_name(built):
    done = built(write("p.csv", "주소,언어,그룹\n/a,한국어,1\n/b,ENGLISH,1\n/c,Klingon?,1\n"))
    assert done.links["/a"] == {"ko": "/a", "en": "/b"}
    actions = {note["input"]: note["action"] for note in done.notes("hreflang-bad-code")}
    assert actions == {"한국어": "changed", "ENGLISH": "changed", "Klingon?": "warning"}


def test_parquet(built):
    flat = {
        "URL": ["/a", "/b"],
        "lastmod": [date(2025, 3, 9), None],
        "lang": ["ko", "en"],
        "group": [7.0, 7.0],
    }
    pl.DataFrame(flat).write_parquet("flat.parquet")
    nested = [
        {
            "loc": "/c",
            "alternates": [{"hreflang": "ja", "href": "/c"}, {"hreflang": "en", "href": "/b"}],
            "images": ["/i.png"],
        }
    ]
    pl.DataFrame(nested).write_parquet("nested.parquet")
    done = built([Path("flat.parquet"), Source("nested.parquet")])
    assert done.dates["/a"] == "2025-03-09"
    assert done.links["/a"] == {"ko": "/a", "en": "/b", "ja": "/c"}
    assert done.entries["/c"].element.findtext("{*}image/{*}loc") == f"{BASE}/i.png"


@pytest.mark.parametrize("name", ["p.xlsx", "p.parquet", "p.csv.gz"])
def test_a_damaged_file_is_a_usage_error(built, name):
    with pytest.raises(UsageError, match=name):
        built(write(name, b"PK\x03\x04 not whole"))


def test_python_objects_and_files_merge(built):
    done = built(["/a", {"url": "/b"}, Page("/c"), write("p.txt", "/d"), 5])
    assert done.urls == ["/a", "/b", "/c", "/d"]
    assert len(done.notes("bad-row")) == 1
    assert built(f"/{number}" for number in range(3)).urls == ["/0", "/1", "/2"]


def test_file_names_in_a_list_are_not_taken_for_urls(built):
    with pytest.raises(UsageError, match="Path"):
        built([str(write("p.csv", "/a"))])


@pytest.mark.parametrize("content", ["/a\n", "url,lastmod\n/a,\n", json.dumps({"loc": "/a"})])
def test_standard_input(content):
    assert run("build", "-", "--base-url", BASE, stdin=content).returncode == 0
    assert list(entries("public")) == ["/a"]


@pytest.mark.parametrize("content", ["about\nlinks\nteam\n", "/about\nlinks\n/team\n"])
def test_a_page_named_like_a_header_is_a_page(built, content):
    assert built(write("list.txt", content)).urls == ["/about", "/links", "/team"]


def test_empty_cells_beside_a_list(built):
    assert built(write("list.csv", "/a,,\n/b,,\n")).urls == ["/a", "/b"]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_document_that_is_larger_than_a_block(built, monkeypatch, indent):
    pages = [{"loc": f"/머그/{number}", "images": ["/a.jpg"]} for number in range(700)]
    document = {"errors": [1] * 900, "data": {"count": 700, "pages": pages}, "next": None}
    text = json.dumps(document, indent=indent, ensure_ascii=False)
    monkeypatch.setattr("sitemapsmith.sources.text.BLOCK_BYTES", 1000)
    monkeypatch.setattr("sitemapsmith.text.json_stream.PIECE_BYTES", 700)
    assert len(built(write("pages.json", text)).urls) == 700
    with pytest.raises(UsageError, match=r"pages\.json:\d+: this is not JSON"):
        built(write("pages.json", text[:-3000]))


@pytest.mark.parametrize("name", ["report.zip", "pages.xlsx"])
def test_an_archive_that_inflates_too_far_is_refused(built, monkeypatch, name):
    monkeypatch.setattr("sitemapsmith.sources.files.MAX_INFLATED_BYTES", 100)
    with ZipFile(name, "w") as archive:
        archive.writestr("pages.csv", "loc\n" + "/a\n" * 100)
    with pytest.raises(UsageError, match="inflates to over"):
        built(name)
