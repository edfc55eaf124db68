"""What `match` pairs, and what it does not."""

import runpy
import sys
import tarfile
from pathlib import Path

import pytest
from bilingual import (
    SITE,
    WORDS,
    article,
    files,
    folder,
    paired,
    pairs_of,
    paragraphs,
    plain,
    slug,
    url,
)
from support import BASE, PROJECT, SHARED, hreflang, needs_shared, run, site_folder, write

from sitemapsmith import IncompleteError, Site, Source, UsageError, match
from sitemapsmith.matching.finding import marks_in_words
from sitemapsmith.matching.marks import MarkIndex
from sitemapsmith.model.traits import MarkKind
from sitemapsmith.pages.traits import image_mark, link_mark, text_marks
from sitemapsmith.text.encoding import percent_encode


def test_pages_pair_by_content_and_the_rest_stay_alone():
    found = match(folder(ko=range(30), en=range(10, 45)), SITE)
    assert paired(found) == paired(found, "content") == pairs_of(range(10, 30))
    assert {code: count.untranslated for code, count in found.languages.items()} == {
        "en": 15,
        "ko": 10,
    }
    first = found.rows[0]
    assert (
        first.confidence >= 0.95,
        "the image" in first.evidence,
        "the number" in first.evidence,
    ) == (True,) * 3


def test_sides_with_no_page_in_common_pair_nothing():
    assert paired(match(folder(ko=range(60), en=range(60, 120)), SITE)) == set()


def test_every_language_joins_one_row():
    found = match(folder(ko=range(12), en=range(8), ja=range(4, 10)), BASE)
    expected = (
        pairs_of(range(4))
        | pairs_of(range(4, 8), ("ko", "en", "ja"))
        | pairs_of([8, 9], ("ko", "ja"))
    )
    assert paired(found) == expected


def test_two_pages_alike_are_doubtful_and_build_ignores_them(built):
    site_folder(files(ko=range(9), en=range(9)) | {"en/alike.html": article(0, "en", more="More")})
    found = match("dist", SITE, output="pairs.csv")
    assert paired(found) == pairs_of(range(1, 9))
    (row,) = (row for row in found.rows if row.doubtful)
    assert (list(map(plain, row.doubtful)), "fits nearly as well" in row.evidence) == (
        [url(0, "ko")],
        True,
    )
    done = built(Path("pairs.csv"), strict=True)
    assert (len(done.urls), sum(map(bool, done.links.values())), done.result.hints) == (19, 16, [])


@pytest.mark.parametrize(
    "differing",
    [
        lambda n: {"image": f"colour-{n}"},
        lambda n: {"head": f'<script type="application/ld+json">{{"sku": "MUG-{n}"}}</script>'},
        lambda n: {"head": f'<meta property="article:published_time" content="2025-03-0{n}">'},
    ],
)
def test_two_of_a_series_are_not_paired(differing):
    def page(number, code, variant):
        return article(number, code, **differing(variant))

    pages = {
        f"{url(n, code)[1:]}index.html": page(n, code, n)
        for code in ("ko", "en")
        for n in range(1, 9)
    }
    pages |= {"ko/a.html": page(20, "ko", 1), "en/b.html": page(20, "en", 2)}
    assert paired(match(site_folder(pages), SITE)) == pairs_of(range(1, 9))


def test_a_site_may_date_its_translations_later():
    def dated(number, code):
        day = f"{2020 + (code == 'en')}-03-{number + 1:02}"
        return article(number, code, f'<meta property="article:published_time" content="{day}">')

    pages = {
        f"{url(n, code)[1:]}index.html": dated(n, code) for code in ("ko", "en") for n in range(25)
    }
    assert paired(match(site_folder(pages), SITE)) == pairs_of(range(25))


def test_links_between_paired_pages_tell_two_pages_alike_apart():
    pages = {}
    for code in ("ko", "en"):
        for number in range(12):
            ending = (
                f'<a href="{url(100 + number % 2, code)}">→</a></main>' if number < 6 else "</main>"
            )
            pages[f"{url(number, code)[1:]}index.html"] = article(number, code).replace(
                "</main>", ending
            )
        pages |= {
            f"{url(n, code)[1:]}index.html": article(100, code, more=slug(n, code))
            for n in (100, 101)
        }
    assert paired(match(site_folder(pages), SITE)) == pairs_of([*range(12), 100, 101])


@pytest.mark.parametrize(
    "link",
    [
        '<a hreflang="{code}" href="{href}">→</a>',
        '<a href="{href}"> {name} </a>',
        '<select><option value="{href}">{name}</select>',
    ],
)
def test_a_switcher_counts_if_it_leads_back(link):
    def page(number, code, href):
        other = {"ko": ("en", "English"), "en": ("ko", "한국어")}[code]
        return article(number, code, more=link.format(code=other[0], name=other[1], href=href))

    pages = {
        "ko/index.html": page(1, "ko", "/en/start/"),
        "en/start/index.html": page(2, "en", "/ko/"),
    }
    pages |= {"ko/a.html": page(3, "ko", "/en/b.html"), "en/b.html": page(4, "en", "/ko/a.html")}
    pages |= {"ko/alone.html": page(5, "ko", "/en/start/"), "en/lone.html": page(6, "en", "/ko/")}
    found = match(site_folder(pages), SITE)
    assert (
        paired(found)
        == paired(found, "switcher")
        == {frozenset(["/ko/", "/en/start/"]), frozenset(["/ko/a.html", "/en/b.html"])}
    )
    assert not any(row.doubtful for row in found.rows)


def test_what_is_declared_comes_first_and_outranks_content():
    links = hreflang(ko=f"{BASE}/ko/x.html", en=f"{BASE}/en/y.html")
    pages = {
        "ko/x.html": article(50, "ko", links),
        "en/y.html": article(51, "en", links),
        "en/z.html": article(50, "en"),
    }
    pages |= {"ko/faq.html": article(52, "ko"), "en/faq.html": article(53, "en")}
    found = match(site_folder(files(ko=range(5), en=range(5)) | pages), SITE)
    assert [row.basis for row in found.rows] == ["declared", "pattern", *["content"] * 5, None]
    assert plain(found.rows[-1].pages["en"]) == "/en/z.html"


@pytest.mark.parametrize(("code", "text"), [("ko", "en"), ("en", "ko"), ("fr", "en"), ("en", "fr")])
def test_a_copy_that_is_not_translated_is_marked(code, text):
    pages = files(**{code: range(6), text: range(7)}) | {
        f"{code}/waiting.html": article(6, text, lang=code)
    }
    marked = [row for row in match(site_folder(pages), BASE).rows if row.untranslated]
    assert [(row.untranslated, plain(row.pages[code])) for row in marked] == [
        ([code], f"/{code}/waiting.html")
    ]


@pytest.mark.parametrize("lang", [None, "ko", "en", " "])
@pytest.mark.parametrize(
    ("ko", "en", "patterns"),
    [
        ("{}.html", "en/{}.html", {"en": ["/en/"], "ko": ["/"]}),
        ("kor/{}.html", "eng/{}.html", {"en": ["/eng/"], "ko": ["/kor/"]}),
        ("docs/ko/{}.html", "docs/{}.html", {"en": ["/docs/"], "ko": ["/docs/ko/"]}),
        ("{}.ko.html", "{}.html", {"en": ["/"], "ko": ["/{path}.ko.html"]}),
        ("{}.html", "{}.html", {}),
    ],
)
def test_the_languages_are_found(ko, en, patterns, lang):
    forms = {"ko": ko, "en": en}
    pages = {
        forms[code].format(slug(n, code)): article(n, code, lang=lang)
        for code in forms
        for n in range(8)
    }
    found = match(site_folder(pages), BASE)
    assert found.locales == patterns
    rows = [{code: plain(address)[1:] for code, address in row.pages.items()} for row in found.rows]
    expected = [{code: forms[code].format(slug(n, code)) for code in forms} for n in range(8)]
    assert sorted(rows, key=lambda row: row["ko"]) == sorted(expected, key=lambda row: row["ko"])


def test_a_folder_of_copies_is_still_its_language():
    pages = {
        f"{code}/{n}a.html": article(n, "en", lang=" ") for code in ("en", "ja") for n in range(6)
    }
    found = match(site_folder(pages), BASE)
    assert [row.untranslated for row in found.rows] == [["ja"]] * 6


def test_a_department_is_no_language():
    pages = {
        f"{place}{n}a.html": article(n, "en")
        for place, n in zip(["", "it/", "hr/"] * 5, range(15), strict=True)
    }
    with pytest.raises(UsageError, match="Every page seems to be in en"):
        match(site_folder(pages), BASE)


def test_a_page_on_a_subject_of_its_own_is_no_language():
    subject = "".join(f"<p>{slug(n, 'subject')}</p>" for n in range(60))
    pages = {f"tool{n}.html": article(n, "en") for n in range(12)}
    pages["tool1-am.html"] = article(20, "en").replace("<main>", f"<main>{subject}")
    with pytest.raises(UsageError, match="Every page seems to be in en"):
        match(site_folder(pages), BASE)


@pytest.mark.parametrize("terms", [[], WORDS["en"][:7]])
def test_one_translated_page_is_a_language(terms):
    pages = {f"tool{n}.html": article(n, "en") for n in range(12)}
    translation = article(1, "fr", lang="en").replace("<main>", f"<main><p>{' '.join(terms)}</p>")
    found = match(site_folder(pages | {"tool1-fr.html": translation}), BASE)
    assert found.locales == {"en": ["/"], "fr": ["/{path}-fr.html"]}


def test_the_printed_options_state_the_languages():
    places = [f"v{version}/{code}" for version in (1, 2) for code in ("ko", "en")]
    site_folder({f"{place}/a.html": article(int(place[1]), place[3:]) for place in places})
    done = run("match", "dist", "--base-url", BASE)
    assert "--locale 'en=/{part1}/en/' --locale 'ko=/{part1}/ko/'" in done.stderr
    assert f"{BASE}/v2/en/a.html,{BASE}/v2/ko/a.html,pattern" in done.stdout


@pytest.mark.parametrize("shift", [0, 3])
def test_numbers_in_addresses_count_only_if_the_content_bears_them_out(shift):
    pages = {f"ko/news/{n}.html": article(n, "ko") for n in range(12)}
    pages |= {f"en/news/{n}.html": article(n + shift, "en") for n in range(12)}
    pages |= {"ko/news/99.html": article(98, "ko"), "en/news/99.html": article(99, "en")}
    found = match(site_folder(pages), BASE)
    numbers = [(n + shift, n) for n in range(12 - shift)] + [(99, 99)] * (not shift)
    assert paired(found) == {
        frozenset([f"/ko/news/{k}.html", f"/en/news/{e}.html"]) for k, e in numbers
    }
    assert (bool(found.locales), "would pair them wrongly" in " ".join(found.hints)) == (
        not shift,
        bool(shift),
    )


def served(code_numbers):
    routes = {percent_encode(url(n, code)): article(n, code) for code, n in code_numbers}
    return routes | {
        "/": article(99, "en", more="".join(f'<a href="{path}">→</a>' for path in routes))
    }


def test_a_crawl_goes_on_where_it_stopped(serve):
    server = serve(served((code, n) for code in ("ko", "en") for n in range(8)))
    with pytest.raises(IncompleteError, match="max-pages"):
        match(server.url, SITE, max_pages=9)
    server.requests.clear()
    assert paired(match(server.url, SITE)) == pairs_of(range(8))
    assert (len(server.paths) < 14, list(Path().iterdir())) == (True, [])


def test_a_list_is_read_only_with_verify(serve):
    listed = [(code, n) for code in ("ko", "en") for n in range(6)]
    server = serve(served(listed))
    write("urls.txt", "\n".join([*(url(n, code) for code, n in listed), "/en/gone/"]))
    site = Site(server.url, locales={"ko": "/ko/", "en": "/en/"})
    unread = match("urls.txt", site)
    assert (paired(unread), "--verify" in unread.hints[0], server.paths) == (set(), True, [])
    assert [row.basis for row in match("urls.txt", site, verify=True).rows] == ["content"] * 6


def test_languages_on_hosts_of_their_own(serve, monkeypatch):
    hosts = {"ko": "http://127.0.0.1:9", "en": "http://127.0.0.2:9"}
    routes = {}
    for code, host in hosts.items():
        routes |= {f"{host}/{slug(n, code + 'x')}": article(n, code) for n in range(6)}
        links = "".join(f'<a href="{address}">→</a>' for address in routes if host in address)
        routes[f"{host}/"] = article(50, code, more=links)
    monkeypatch.setenv("http_proxy", serve(routes).url)
    found = match([Source(host) for host in hosts.values()])
    assert found.locales == {"en": ["http://127.0.0.2:9/"], "ko": ["/"]}
    assert [len(row.pages) for row in found.rows] == [2] * 7


def test_no_step_compares_all_pairs(monkeypatch):
    """Even where pages are all alike."""
    compared, overlap = [], MarkIndex.overlap
    monkeypatch.setattr(MarkIndex, "overlap", lambda *given: compared.append(1) or overlap(*given))
    text = "".join(f"<p>{one}" for one in paragraphs(1, "en"))
    site_folder({f"{code}/{slug(n, code)}.html": text for code in ("ko", "en") for n in range(200)})
    assert paired(match("dist", SITE)) == set()
    assert 0 < len(compared) < 200 * 60


@pytest.mark.parametrize(
    ("marks", "one", "other"),
    [
        (text_marks, "1,500 3.5 USB-C", "1.500 3,5 (USB-C)"),
        (lambda text: {mark for mark in text_marks(text) if mark[0] != "x"}, "API 03", "API를 3월"),
        (image_mark, "/en/img/blue-mug_en-300x200.png", "/_next/image?url=%2Fblue-mug.jpg&w=64"),
        (link_mark, "https://www.example.org/en-us/a/", "http://example.org/ko/a"),
    ],
)
def test_marks_are_the_same_in_every_language(marks, one, other):
    assert marks(one) == marks(other) != marks("https://example.org/other")


@needs_shared
@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("mkdocs-bit-axon", "https://skyoo2003.github.io/bit-axon/"),
        ("starlight-moderngraphtool", "https://potatosalad775.github.io/modernGraphTool/docs/"),
    ],
)
def test_real_manuals_with_their_addresses_hidden(name, base, monkeypatch):
    with tarfile.open(SHARED / f"corpus/sites/{name}.tar.xz") as archive:
        archive.extractall(filter="data")
    monkeypatch.setattr(sys, "path", [str(PROJECT / "benchmarks"), *sys.path])
    benchmark = runpy.run_path(str(PROJECT / "benchmarks/matching.py"))
    pages, truth = benchmark["true_pairs"](
        Path(name), Site(base, locales={"en": "/", "ko": "/ko/"})
    )
    draws = [benchmark["counts_for"](pages, truth, base, 1 / 7, seed)[0] for seed in range(5)]
    right, found, true = (sum(draw[key] for draw in draws) for key in ("right", "found", "true"))
    assert right == found >= 0.95 * true > 100


@pytest.mark.parametrize(
    ("kind", "texts", "words"),
    [
        (MarkKind.NUMBER, ["18000"], "the number 18000"),
        (MarkKind.NUMBER, ["18000", "2041"], "the numbers 18000 and 2041"),
        (MarkKind.NUMBER, ["18000", "2041", "7"], "the numbers 18000, 2041 and 1 more"),
        (MarkKind.TITLE, ["3", "4"], "the numbers in the title 3 and 4"),
        (MarkKind.PRODUCT, ["a1", "b2"], "the product IDs a1 and b2"),
        (MarkKind.LINK_TO, ["/a"], "1 link to a paired page"),
        (MarkKind.LINK_TO, ["/a", "/b"], "2 links to a paired page"),
    ],
)
def test_evidence_agrees_in_number(kind, texts, words):
    assert marks_in_words(kind, texts) == words
