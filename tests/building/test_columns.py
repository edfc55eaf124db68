"""Which column holds what, and which values rule a page out."""

import csv
import io
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import BASE, write

from sitemapsmith import UsageError
from sitemapsmith.sources import text

DESCRIPTION = "\n".join(
    ["<div>", *(f'<p><a href="/care/{n}">Care</a></p>' for n in range(6)), "</div>"]
)


def table(rows, separator=",", **details):
    csv.writer(
        file := io.StringIO(), delimiter=separator, lineterminator="\n", **details
    ).writerows(rows)
    return write("p.csv", file.getvalue())


@pytest.mark.parametrize("block_bytes", [text.BLOCK_BYTES, 100])
def test_a_shops_export_with_descriptions_in_html(built, monkeypatch, block_bytes):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    rows = [[f"M-{n}", "Mug", DESCRIPTION, f"mug-{n}"] for n in range(30)]
    source = table([["sku", "name", "description", "url_key"], *rows])
    with pytest.raises(UsageError, match=r"--column.*sku, name, description, url_key"):
        built(source)
    done = built(source, columns={"loc": "url_key"})
    assert (done.urls, done.notes("bad-row")) == (sorted(f"/{row[3]}" for row in rows), [])


def test_no_line_of_markup_becomes_a_url(built):
    assert built(write("list.txt", "/a\nMugs</p>\nin<br>blue\n")).urls == ["/a"]


LINES = [
    '<p>Blue, 12" high</p>',
    "",
    "/inside",
    "link",
    "url;title",
    "/in,side",
    "a\tb|c",
    *(f"{start}{separator}24" for start in ("/inside", "Height") for separator in ",;\t|"),
    "/in;side;x;y",
    f"{BASE}/inside",
    "머그",
]
CELLS = st.builds(
    lambda lines, times: "\n".join(lines * times),
    st.lists(st.sampled_from(LINES), max_size=5),
    st.sampled_from([1, 1, 1, 40, 3000]),
)


@settings(max_examples=150)
@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=5),
    st.integers(1, 3),
    st.integers(0, 3),
    st.sampled_from([("url", "/page/{}"), ("Permalink", BASE + "/{}"), ("url_key", "page-{}")]),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([text.BLOCK_BYTES, 5000]),
)
def test_quoted_cells_of_any_length_give_no_url(
    built, cells, width, at, column, separator, quoting, block_bytes
):
    name, pattern = column
    # Where no column is named for them, one that holds URLs is rightly taken for the pages'.
    assume(
        name != "url_key"
        or not any(re.fullmatch(r"(/|http).*\s*", c.strip()) for row in cells for c in row)
    )
    rows = [["name", "description", "memo"][:width], *(row[:width] for row in cells)]
    urls = [name, *map(pattern.format, range(len(cells)))]
    source = table(
        [[*row[:at], url, *row[at:]] for row, url in zip(rows, urls, strict=True)],
        separator,
        quoting=quoting,
    )
    expected = sorted("/" + url.removeprefix(BASE).lstrip("/") for url in urls[1:])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block_bytes)
        try:
            done = built(source)
        except UsageError:
            assert name == "url_key"
            done = built(source, columns={"loc": name})
    assert done.urls == expected


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "cells",
    [
        ["Weight 200\nHeight,12\nWidth,8", "plain"],
        ["see\n/2.jpg,/3.jpg?v=2", "plain"],
        ["Sizes\nM,about 12", "Sizes\nL,about 14"],
        ["Sizes\nM,about 12", "red, or blue"],
    ],
)
def test_a_quoted_cell_that_ends_in_a_number_is_one_cell(built, cells, separator):
    mug, cup = (cell.replace(",", separator) for cell in cells)
    source = table([["slug", "details"], ["mug", mug], ["cup", cup], ["pot", "plain"]], separator)
    assert built(source, columns={"loc": "slug"}).urls == ["/cup", "/mug", "/pot"]


def test_the_header_is_the_line_with_the_columns_that_were_named(built):
    source = write("p.csv", "slug,state\n머그,on\ncup,off\n머그,on\n")
    done = built(source, columns={"loc": "/goods/{slug}"})
    assert done.urls == ["/goods/%EB%A8%B8%EA%B7%B8", "/goods/cup"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", "url,title\n/b,Cup\n/a,Mug, blue\n"),
        ("p.csv", "url,title\n/b,Cup\n/a,Mug,blue\n"),
        ("p.csv", "title;url\nCup;/b\n머그;파랑;/a\n"),
        ("p.csv", "url,title,status\n/b,Cup,200\n/a,Mug, blue,200\n/c,Pot,404\n"),
        ("p.jsonl", '{"url": "/b"}\n{"url": "/a", "title": "Mug",}\n'),
        ("p.jsonl", '{"url": "/b"}\n{"images": ["/a.jpg",], "url": "/a"}\n'),
        ("p.jsonl", '{"url": "/b"}\n{"url": "/a", "title": "12" mug"}\n'),
    ],
)
def test_a_damaged_row_whose_url_is_whole(built, name, text):
    done = built(write(name, text))
    assert (done.urls, [note["action"] for note in done.notes("bad-row")]) == (
        ["/a", "/b"],
        ["warning"],
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", "url,title\n/b,Cup\n/wiki/Paris,Texas,A city\n"),
        ("p.csv", "url,title,status\n/b,Cup,200\n/a,Mug,blue,404\n"),
        ("p.jsonl", '{"url": "/b"}\n{"url": "/a/12"-mug"}\n'),
        ("p.jsonl", '{"url": "/b"}\n{"url": "/a\n'),
    ],
)
def test_a_damaged_row_whose_url_or_status_is_in_doubt(built, name, text):
    done = built(write(name, text))
    assert (done.urls, [note["action"] for note in done.notes("bad-row")]) == (["/b"], ["left out"])


@pytest.mark.parametrize(
    ("column", "unknown", "ruling"),
    [
        ("Post Status", "Live", "Draft"),
        ("Post Status", "공개", "비공개"),
        ("Content Type", "Video/Podcast", "video/mp4"),
        ("Indexable", "Not sure", "No"),
        ("Indexability Status", "No issues", "Canonicalised"),
        ("Indexability Status", "Allowed by robots.txt", "Blocked by robots.txt"),
        ("Indexability Status", "No redirect", "Redirected"),
        ("post_type", "shop_item", "shop_order"),
    ],
)
def test_only_a_value_that_is_known_to_rules_a_page_out(built, column, unknown, ruling):
    rows = [["url", column], ["/a", unknown], ["/b", unknown], ["/c", "n/a"], ["/d", ruling]]
    done = built(table(rows))
    assert done.urls == ["/a", "/b", "/c"]
    assert [hint.partition(": not known")[0] for hint in done.result.hints] == [
        f"{column}: {unknown}"
    ]


FROG = {
    "German": ("Adresse,Inhaltstyp,Status-Code,Status,Indexierbarkeit,Indexierbarkeitsstatus,Canonical-Link-Element 1", "Indexierbar", "Nicht indexierbar"),
    "Spanish": ("Dirección,Tipo de contenido,Código de respuesta,Respuesta,Indexabilidad,Estado de indexabilidad,Elemento de enlace canónico 1", "Indexable", "No indexable"),
    "Italian": ("Indirizzo,Tipo di contenuto,Codice di stato,Stato,Indicizzabilità,Stato di indicizzabilità,Elemento di link canonical 1", "Indicizzabile", "Non indicizzabile"),
    "Portuguese": ("Endereço,Tipo de conteúdo,Código de status,Status,Indexabilidade,Status de indexabilidade,Elemento de link canônico 1", "Indexável", "Não indexável"),
    "no known names": ("Eins,Zwei,Drei,Vier,Fünf,Sechs,Sieben", "Indexable", "Non-Indexable"),
}  # fmt: skip


@pytest.mark.parametrize("language", FROG)
def test_screaming_frog_in_other_languages(built, language):
    header, yes, no = FROG[language]
    html = "text/html; charset=utf-8"
    rows = [
        ["/", html, 200, "OK", yes, "", "/"],
        ["/a", html, 200, "OK", yes, "", "/a"],
        ["/logo.png", "image/png", 200, "OK", yes, "", ""],
        ["/old", html, 301, "Moved Permanently", no, "", ""],
        ["/gone", html, 404, "Not Found", no, "", ""],
        ["/hidden", html, 200, "OK", no, "noindex", "/hidden"],
        ["/copy", html, 200, "OK", no, "", "/a"],
    ]
    done = built(
        table([header.split(","), *([BASE + r[0], *r[1:6], r[6] and BASE + r[6]] for r in rows)])
    )
    assert done.urls == ["/", "/a"]
    assert done.rules >= {"not-a-page", "page-redirects", "page-broken", "page-noindex"}


def test_a_price_of_200_is_no_status(built):
    assert built(table([["url", "price"], ["/a", 200], ["/b", 404]])).urls == ["/a", "/b"]


@pytest.mark.parametrize("text", ["Path 1,URL\nhttps/,385\n", 'Reason,Pages\nNot found,"1,385"\n'])
def test_a_column_of_counts_holds_no_urls(built, text):
    with pytest.raises(UsageError, match="no column is known to hold"):
        built(write("p.csv", text))


@pytest.mark.parametrize(
    "text",
    [
        "Address,HTML hreflang 1,HTML hreflang 1 URL,HTML hreflang 2,HTML hreflang 2 URL\n"
        "/a,en,/a,bn,/bn/a\n/bn/a,bn,/bn/a,en,/a\n/alone,,,,\n",
        "HTML hreflang 2 URL,HTML hreflang 1,HTML hreflang 2,HTML hreflang 1 URL,Address\n"
        "/bn/a,en,bn,/a,/a\n/a,bn,en,/bn/a,/bn/a\n,,,,/alone\n",
        "en_path,bn_path\n/a,/bn/a\n/alone,\n",
    ],
)
def test_columns_of_links(built, text):
    pair = {"bn": "/bn/a", "en": "/a"}
    assert built(write("p.csv", text)).links == {"/a": pair, "/bn/a": pair, "/alone": {}}


def test_a_cell_whose_lines_all_look_like_rows_is_one_cell_with_a_warning(built):
    done = built(write("p.csv", 'url,title\n/a,"Mug\n/b,Cup\n/c,Pot"\n'))
    assert (done.urls, [note["action"] for note in done.notes("bad-row")]) == (["/a"], ["warning"])
