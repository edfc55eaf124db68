"""Every line of input is listed, merged, or reported with its place."""

from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BASE, short, write

from sitemapsmith import Page, UsageError
from sitemapsmith.sources import text


def remarks(done, rule="bad-row"):
    return [(note["line"], note["action"]) for note in done.notes(rule)]


@pytest.mark.parametrize("block_bytes", [text.BLOCK_BYTES, 24])
@pytest.mark.parametrize(("name", "separator"), [("p.csv", ","), ("p.tsv", "\t")])
@pytest.mark.parametrize(
    "table",
    [
        'loc,title\n/a,"Best mug\n/b,Cup\n/c,Monitor 27"\n',
        'title,loc\n"Best mug,/a\nCup,/b\nMonitor 27",/c\n',
        'loc,title\n/a,"Best mug\n/b,Cup\n/c,Monitor\n',
        'loc,title\na,"Best mug\nb,Cup\nc,Monitor 27"\n',
    ],
)
def test_an_unpaired_quote_swallows_no_row(built, monkeypatch, name, separator, table, block_bytes):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    done = built(write(name, table.replace(",", separator)))
    assert (done.urls, remarks(done)) == (["/a", "/b", "/c"], [(2, "warning")])


@pytest.mark.parametrize(
    "table",
    [
        'loc,title\n/a,"Best mug,\nin blue, or red"\n/b,Cup\n',
        'loc,title\na,"Best mug\nblue, red\nand more"\nb,Cup\n',
        'loc,pictures\n/a,"/1.png\n/2.png\n/3.png"\n/b,\n',
        'title,loc\n"Best mug\nin blue",/a\nCup,/b\n',
        'loc,text\n/a,"Sizes\nS/M, L/XL"\n/b,Cup\n',
        'loc,text,price\n/a,"Sizes\nS/M\nL/XL\n빨강/파랑\nand more",5\n/b,"A\nB/C\nD/E\nF",7\n',
    ],
)
def test_a_true_cell_of_several_lines_is_one(built, table):
    done = built(write("p.csv", table))
    assert (done.urls, remarks(done)) == (["/a", "/b"], [])


@pytest.mark.parametrize(
    ("end", "dates", "action"),
    [("/pro", {}, "left out"), ("/product,2025-03-0", {"/product": None}, "warning")],
)
def test_a_file_that_is_cut_off(built, end, dates, action):
    done = built(write("p.csv", f"loc,lastmod,lang\n/a,2025-03-09,ko\n{end}"))
    assert done.dates == {"/a": "2025-03-09"} | dates
    assert (remarks(done), done.result.rows) == ([(3, action)], 2)
    assert "cut off" in done.notes("bad-row")[0]["message"]


ANALYTICS = "# ----\n# Pages\n# Account: Shop\n# Property: Shop\n# ----\n#\n# All Users\n# Start\n# End\n{}\n/about/,10\n/b/,9\n/c/,8\n/d/,7\n/e/,6\n"


def test_comment_lines_above_the_header(built):
    assert built(write("p.csv", ANALYTICS.format("Page path,Views"))).urls[0] == "/about/"
    assert len(built(write("p.csv", ANALYTICS.format("Seitenpfad,Aufrufe"))).urls) == 5


@pytest.mark.parametrize("name", ["p.txt", "p.csv"])
@pytest.mark.parametrize("line", ["/{}|Mug", "/{},Mug", "/{};10", "/{}\tBig mug", "/{},/a.png"])
def test_columns_with_no_header_are_not_glued_into_the_url(built, name, line):
    with pytest.raises(UsageError, match="several columns but no header"):
        built(write(name, "".join(f"{line.format(path)}\n" for path in "abc")))


@pytest.mark.parametrize("name", ["p.txt", "p.csv"])
@pytest.mark.parametrize(
    "url", ["/map/37.5,127.{}", "/c/red,blue/{}", "/p;color={}", "/kubek,p{}.html"]
)
def test_a_url_that_holds_a_separator_stays_whole(built, name, url):
    urls = [url.format(number) for number in range(3)]
    assert built(write(name, "\n".join(urls))).urls == urls


def test_a_header_of_one_name_says_that_the_lines_are_whole_unless_they_hold_values(built):
    assert built(write("p.txt", "loc\n/a,b\n/c,d\n")).urls == ["/a,b", "/c,d"]
    with pytest.raises(UsageError, match="several columns"):
        built(write("p.txt", "Pages\n/a,2025-03-09\n/b,2025-03-10\n"))


def saved_as(name, rows):
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(name)
        return Path(name)
    return write(name, "".join(",".join(row) + "\n" for row in rows))


@pytest.mark.parametrize("name", ["p.csv", "p.xlsx"])
@pytest.mark.parametrize("header", [["loc", "x", "title"], ["ko", "en", "title"]])
def test_a_row_with_no_url_is_counted_and_reported(built, name, header):
    done = built(saved_as(name, [header, ["/a", "", "Mug"], ["", "", ""], ["", "", "Cup"]]))
    assert (done.result.rows, remarks(done, "invalid-url")) == (2, [(4, "left out")])


def test_a_url_above_the_header_is_reported(built):
    done = built(write("p.csv", "/first,\nloc,title\n/a,Mug\n"))
    assert (done.urls, remarks(done)) == (["/a"], [(1, "skipped")])


def test_a_name_with_a_top_level_domain_is_a_host(built):
    done = built(
        ["partner.nl/x", "shop.museum", "board/list.do", "main.do?a=1", "a.html", "run.pl/x"]
    )
    assert done.urls == ["/a.html", "/board/list.do", "/main.do?a=1", "/run.pl/x"]
    assert [note["input"] for note in done.notes("host-mismatch")] == [
        "partner.nl/x",
        "shop.museum",
    ]
    assert [note["input"] for note in done.report if note["action"] == "warning"] == ["run.pl/x"]


def ods(*cells):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    rows = "".join(
        f'<table:table-row><table:table-cell/><table:table-cell office:value-type="string" {formula}>'
        f"<text:p>{content}</text:p></table:table-cell></table:table-row>"
        for content, formula in cells
    )
    gap = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    with ZipFile("p.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {spaces}/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/xlink"><office:body>'
            f'<office:spreadsheet><table:table table:name="A">{gap}{rows}</table:table></office:spreadsheet>'
            "</office:body></office:document-content>",
        )
    return Path("p.ods")


def test_links_in_an_opendocument_sheet(built):
    link = (f'<text:a xlink:href="{BASE}/mug">머그컵</text:a>', "")
    formula = ("Cup", f'table:formula=\'of:=HYPERLINK("{BASE}/cup";"Cup")\'')
    assert built(ods(("URL", ""), link, ("/a", ""), formula)).urls == ["/a", "/cup", "/mug"]


def test_a_label_in_a_format_whose_links_cannot_be_read(built):
    book = xlwt.Workbook()
    sheet = book.add_sheet("A")
    for row, value in enumerate(["URL", "/a", "Mugs/cups"]):
        sheet.write(row, 0, value)
    book.save("p.xls")
    done = built(Path("p.xls"))
    assert (done.urls, remarks(done)) == (["/a"], [(3, "left out")])


def test_hyperlink_formulas(built):
    rows = [["title", "URL"], ["A", "/a"], ["Mug", f'=HYPERLINK("{BASE}/mug","Mug")']]
    assert built(saved_as("p.xlsx", rows)).urls == ["/a", "/mug"]
    with pytest.raises(UsageError, match=r"p\.xlsx:4: a HYPERLINK formula"):
        built(saved_as("p.xlsx", [*rows, ["cup", f'=HYPERLINK("{BASE}/"&A4,"Cup")']]))


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("2025-03-09-05:00", "2025-03-09"),
        ("2025-03-09+09:00", "2025-03-09"),
        ("2025-03-09 10:00:00 CST", "2025-03-09"),
        ("2025-03-09 10:00:00 IST", "2025-03-09"),
        ("2025-03-09 10:00:00 PDT", "2025-03-09T10:00:00-07:00"),
        ("Marathon 5, 2025", None),
        ("Monster 5 Mar 2025", None),
        ("Sept 5, 2025", "2025-09-05"),
    ],
)
def test_no_time_zone_or_date_is_invented(built, given, written):
    assert built([Page("/a", given)], timezone="Asia/Seoul").dates == {"/a": written}


def feed(*dates):
    items = (
        f"<item><link>{BASE}/{n}</link><pubDate>{day}</pubDate></item>"
        for n, day in enumerate(dates)
    )
    return write("feed.xml", f"<rss><channel>{''.join(items)}</channel></rss>")


def test_a_feeds_dates_are_settled_as_a_tables_are(built):
    assert built(feed("03/09/2025", "03/25/2025")).dates == {"/0": "2025-03-09", "/1": "2025-03-25"}
    with pytest.raises(UsageError, match="--date-order"):
        built(feed("03/09/2025"))


def test_an_atom_entrys_page(built):
    entries = (
        '<entry><link href="a.pdf" type="application/pdf"/><link href="a" type="text/html"/></entry>'
        '<entry xml:base="/news/"><link href="b"/></entry>'
    )
    atom = f'<feed xmlns="http://www.w3.org/2005/Atom" xml:base="{BASE}/blog/">{entries}</feed>'
    assert built(write("feed.xml", atom)).urls == ["/blog/a", "/news/b"]


CELLS = {
    "loc": lambda n: f"/shop/item-{n}",
    "title": lambda n: ["Mug", "Big cup", "", "Tea pot"][n % 4],
    "memo": lambda n: ['"Red, blue"', "New", '"Two\nlines"', ""][n % 4],
    "lastmod": lambda n: "2025-03-09",
}
ROWS = 8


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(["title", "memo", "lastmod"]), min_size=1, max_size=3, unique=True),
    st.integers(0, 3),
    st.sampled_from(",\t;"),
    st.sampled_from(["quote", "separator", "line end", "cut"]),
    st.randoms(use_true_random=False),
)
def test_one_slip_anywhere_loses_no_url_unseen(built, others, url_column, separator, slip, random):
    names = [*others[:url_column], "loc", *others[url_column:]]
    rows = [names, *([CELLS[name](number) for name in names] for number in range(ROWS))]
    records = [separator.join(row) + "\n" for row in rows]
    at = random.randrange(slip in ("cut", "line end"), ROWS + 1)  # half a header is a whole list
    position = random.randrange(len(records[at]))
    start, end = records[at][:position], records[at][position:]
    inserted = {"quote": '"', "separator": separator, "line end": "\n"}.get(slip)
    records[at:] = [start + inserted + end, *records[at + 1 :]] if inserted else [start]
    try:
        done = built(write("p.csv", "".join(records)))
    except UsageError:
        return
    reported = {note["line"] for note in done.report if note["action"] != "changed"}
    mended = {short(note["result"]): note["line"] for note in done.notes("unescaped-url")}
    line, expected = 1 + records[0].count("\n"), set()
    for number, record in enumerate(records[1:]):
        lines = set(range(line, line + len(record.splitlines())))
        expected.add(url := CELLS["loc"](number))
        assert (
            url in done.urls or lines & {*reported, *mended.values()} or not record.strip(separator)
        )
        line += record.count("\n")
    doubted = {short(n["result"]) for n in done.notes("relative-url") if n["line"] in reported}
    strays = set(done.urls) - expected - doubted - mended.keys()
    # Half of a URL that a line end breaks may look whole; then only the other half is reported.
    assert not strays or (slip == "line end" and reported)
