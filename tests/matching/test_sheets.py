"""The sheet: as `match` writes it, as a person changes it, and as `tags` and `build` read it."""

import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
from bilingual import (
    SITE,
    article,
    files,
    folder,
    paired,
    pairs_of,
    paragraphs,
    plain,
    row_with,
    rows_in,
    save,
    slug,
    url,
)
from support import BASE, entries, found, program, run, site_folder, snapshot, write

from sitemapsmith import RefusedError, UsageError, build, check, match, tags
from sitemapsmith.model.sheet import memory_of
from sitemapsmith.text.encoding import comparison_key, readable_url

SOURCES = [Path("dist"), Path("pairs.csv")]


@pytest.fixture
def sheet():
    match(folder(ko=range(10), en=range(2, 12)), SITE, output="pairs.csv")
    return rows_in("pairs.csv")


def in_heads():
    return {frozenset(map(plain, links.values())) for links in tags("dist", SITE).links.values()}


def test_a_second_run_changes_nothing(sheet):
    before = Path("pairs.csv").read_bytes()
    for source in ("dist", SOURCES):
        match(source, SITE, output="pairs.csv")
        assert Path("pairs.csv").read_bytes() == before
    assert before.startswith(
        b"\xef\xbb\xbfen,ko,basis,confidence,evidence,untranslated,doubtful,memory"
    )


def empty_a_cell(rows):
    row_with(rows, 2, "ko")["en"] = ""
    return pairs_of(range(3, 10))


def part_a_row(rows):
    rows.append({"en": BASE + url(2, "en")})
    return empty_a_cell(rows)


def swap_two_cells(rows):
    one, other = row_with(rows, 2, "ko"), row_with(rows, 3, "ko")
    one["en"], other["en"] = other["en"], one["en"]
    swapped = {frozenset([url(a, "ko"), url(b, "en")]) for a, b in ((2, 3), (3, 2))}
    return pairs_of(range(4, 10)) | swapped


def fill_a_cell(rows):
    row_with(rows, 0, "ko")["en"] = url(11, "en")
    return pairs_of(range(2, 10)) | {frozenset([url(0, "ko"), url(11, "en")])}


@pytest.mark.parametrize("is_in_heads", [False, True])
@pytest.mark.parametrize("change", [empty_a_cell, part_a_row, swap_two_cells, fill_a_cell])
def test_a_persons_decisions_stand(sheet, change, is_in_heads):
    if is_in_heads:
        tags("dist", SITE, "pairs.csv", write=True)
    expected = change(sheet)
    save("pairs.csv", sheet)
    with pytest.raises(UsageError, match="a person's changes"):
        match("dist", SITE, output="pairs.csv")
    for _ in range(2):
        assert paired(match(SOURCES, SITE, output="pairs.csv")) == expected
    notes = tags("dist", SITE, "pairs.csv", write=True).notes
    assert not [group for group in notes if group.example.action.is_fault]
    assert (in_heads(), tags("dist", SITE, "pairs.csv").outdated) == (expected, [])
    build(SOURCES, SITE, strict=True)
    assert found(check("dist", SITE, pages=True)) == {"page-orphan"}  # these pages have no links


def test_a_new_translation_fills_its_cell_and_a_persons_columns_stay(sheet):
    row_with(sheet, 0, "ko")["담당"] = "=1+1\n둘째 줄"
    row_with(sheet, 3, "ko")["reference"] = "https://example.org/brief"
    save("pairs.csv", sheet)
    site_folder(files(en=[0]))
    assert paired(match(SOURCES, SITE, output="pairs.csv")) == pairs_of([0, *range(2, 10)])
    rows = rows_in("pairs.csv")
    assert row_with(rows, 0, "en")["담당"] == "'=1+1\n둘째 줄"
    assert build("pairs.csv", SITE, strict=True).urls == 21


def test_a_page_that_is_gone_is_linked_by_nobody_and_kept_in_sight(sheet):
    shutil.rmtree(f"dist{url(2, 'en')}")
    done = tags("dist", SITE, "pairs.csv", write=True)
    assert (in_heads(), "no such file" in done.notes[0].example.message) == (
        pairs_of(range(3, 10)),
        True,
    )
    for _ in range(2):
        match(SOURCES, SITE, output="pairs.csv")
        row = row_with(rows_in("pairs.csv"), 2, "ko")
        assert (row["en"], row["doubtful"]) == ("", BASE + url(2, "en"))
    site_folder(files(en=[2]))
    assert paired(match(SOURCES, SITE)) == pairs_of(range(2, 10))


def test_the_wrong_folder_does_not_empty_the_sheet(sheet):
    shutil.rmtree("dist")
    folder(ko=[2], en=[2])
    with pytest.raises(RefusedError, match="18 of the sheet's 20 pages"):
        match(SOURCES, SITE, output="pairs.csv")
    assert rows_in("pairs.csv") == sheet
    assert len(match(SOURCES, SITE, allow_shrink=True).rows) == 1


def test_rows_outside_the_globs_stay(sheet):
    done = run(
        "match", *SOURCES, "--base-url", BASE, "--exclude", "/en/**", "--output", "pairs.csv"
    )
    assert (done.returncode, done.stdout, rows_in("pairs.csv")) == (0, "", sheet)


def test_a_hand_made_sheet_is_filled_in_but_its_rows_stay_apart():
    folder(ko=range(8), en=range(8))
    write("pairs.csv", f"한국어;English\n{url(0, 'ko')};\n{url(1, 'ko')};\n;{url(1, 'en')}\n")
    done = match(SOURCES, BASE)
    assert paired(done) == pairs_of([0, *range(2, 8)])
    assert sum("separate rows" in row.evidence for row in done.rows) == 1


def test_a_page_with_two_partners_is_refused(sheet):
    row_with(sheet, 0, "ko")["en"] = url(5, "en")
    save("pairs.csv", sheet)
    with pytest.raises(UsageError, match=r"pairs.csv:\d+: .* also in the row at pairs.csv:\d+"):
        match(SOURCES, SITE)


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("pairs.txt", "end in"),
        ("no/pairs.csv", "folder that exists"),
        ("dist/pairs.csv", "served"),
        ("urls.csv", "would be lost"),
    ],
)
def test_an_output_that_would_do_harm(output, cause):
    folder(ko=[1], en=[1]), write("urls.csv", "loc\n/a\n")
    with pytest.raises(UsageError, match=cause):
        match([Path("dist"), Path("urls.csv")], SITE, output=output)


def test_a_workbook_is_read_like_the_csv_and_runs_no_formula(sheet):
    row_with(sheet, 3, "ko")["note"] = "{=1+1}"
    save("pairs.csv", sheet)
    expected = match(SOURCES, SITE, output="pairs.xlsx")
    cells = [cell for row in openpyxl.load_workbook("pairs.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert (
        match([Path("dist"), Path("pairs.xlsx")], SITE, output="pairs.xlsx").rows == expected.rows
    )
    build("pairs.xlsx", SITE, out="a", strict=True), build("pairs.csv", SITE, out="b", strict=True)
    assert snapshot("a") == snapshot("b")


def test_a_language_whose_first_page_is_far_down(built):
    rows = [f"/a{n},/ko/a{n},{'/id/a' * (n == 150)},,/elsewhere{n}" for n in range(151)]
    done = built(write("pairs.csv", "\n".join(["en,ko,id,evidence,doubtful", *rows, ""])))
    assert (len(done.urls), done.links["/id/a"]["id"]) == (303, "/id/a")


@pytest.mark.parametrize(
    ("table", "urls"),
    [
        ("loc,en,ja,memory\n/pc,/en/pc,/ja/pc,16GB", ["/en/pc", "/ja/pc", "/pc"]),
        ("loc,en,ja,doubtful\n/pc,/en/pc,/ja/pc,no", ["/en/pc", "/ja/pc", "/pc"]),
        ("id,no,url,memory\n1,7,/pc,16GB", ["/pc"]),
        ("id,no,Link target,evidence,confidence\n1,7,/pc,x,0.5", ["/pc"]),
    ],
)
def test_another_table_may_have_a_column_of_the_same_name(built, table, urls):
    assert built(write("export.csv", f"{table}\n")).urls == urls


def test_tags_takes_any_source_of_pairs():
    folder(ko=range(2), en=range(2))
    write("groups.csv", f"loc,lang,group\n{url(0, 'ko')[:-1]},ko,7\n{url(0, 'en')},en,7\n")
    declared = {"loc": url(1, "ko"), "alternates": {code: url(1, code) for code in ("ko", "en")}}
    tags("dist", BASE, [Path("groups.csv"), declared], write=True)
    assert in_heads() == pairs_of(range(2))
    with pytest.raises(UsageError, match="no rows"):
        tags("dist", BASE, write("empty.csv", ""), write=True)


def test_no_secret_is_evidence():
    link = '<a href="https://user:hunter2@example.org/a?access_token=hunter2">→</a></main>'
    pages = {
        f"{code}/{slug(50, code)}.html": article(50, code).replace("</main>", link)
        for code in ("ko", "en")
    }
    site_folder(files(ko=range(20), en=range(20)) | pages)
    done = run("match", "dist", "--base-url", BASE)
    assert ("example.org" in done.stdout, "hunter2" in done.stdout + done.stderr) == (True, False)


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/%EC%86%8C%ea%b0%9c", "/소개"),
        ("/a%20b%2F%25", None),
        ("/%BC%D2%B0%B3", None),
        ("/%E2%80%AE", None),
        ("/%E1%84%89%E1%85%A9", None),
        ("/%C2%A0", None),
    ],
)
def test_a_readable_url_is_the_same_page(path, shown):
    assert readable_url(path) == (shown or path)
    assert comparison_key(SITE.own_url(readable_url(path))) == comparison_key(BASE + path)


def test_the_memory_of_a_url_never_changes():
    assert memory_of(f"{BASE}/%ec%86%8c%ea%b0%9c") == "m1dbcc53273f"


def test_a_hugo_site_with_translated_slugs():
    write(
        "hugo.toml",
        f'baseURL = "{BASE}/"\ndefaultContentLanguage = "ko"\n[languages.ko]\ncontentDir = "content/ko"\n[languages.en]\ncontentDir = "content/en"',
    )
    frame = '<!doctype html><html lang="{{ .Lang }}"><head><title>{{ .Title }}</title></head><body><main>%s</main></body></html>'
    write("layouts/_default/single.html", frame % "<h1>{{ .Title }}</h1>{{ .Content }}")
    write(
        "layouts/_default/list.html",
        frame % '{{ range .Pages }}<a href="{{ .RelPermalink }}">{{ .Title }}</a>{{ end }}',
    )
    for code, numbers in {"ko": range(14), "en": range(2, 16)}.items():
        for number in numbers:
            text = "\n\n".join(
                [f"![](/photo-{slug(number, 'picture')}.jpg)", *paragraphs(number, code)]
            )
            write(
                f"content/{code}/{slug(number, code)}.md",
                f"---\ntitle: {slug(number, code)}\n---\n{text}",
            )
    subprocess.run([program("hugo"), "--quiet", "--destination", "dist"], check=True)
    write("sitemapsmith.toml", f'base-url = "{BASE}"')
    steps = [
        "match dist --output pairs.xlsx",
        "tags dist pairs.xlsx --write",
        "tags dist pairs.xlsx --check",
        "build dist",
    ]
    assert [run(*step.split()).returncode for step in steps] == [0] * 4
    assert not [
        f
        for f in check("dist", BASE, pages=True).findings
        if "hreflang" in f.rule and f.severity != "advice"
    ]
    links = {
        plain(address): plain(entry.links.get("en", ""))
        for address, entry in entries("dist").items()
    }
    expected = [url(number, "en") if number > 1 else "" for number in range(14)]
    assert [links[f"/{slug(number, 'ko')}/"] for number in range(14)] == expected
