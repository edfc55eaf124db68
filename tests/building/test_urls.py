import re
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BASE, short, write

from sitemapsmith import Site, UsageError
from sitemapsmith.bulk.columns import clean_urls
from sitemapsmith.clean import urls
from sitemapsmith.text.encoding import comparison_key

LINES = Path(__file__).with_name("urls.tsv").read_text("utf-8").splitlines()[1:]
CASES = [line.split("\t") for line in LINES]


@pytest.mark.parametrize(("given_url", "listed_as", "why"), CASES, ids=[c[2] for c in CASES])
def test_case(built, given_url, listed_as, why):
    done = built(write("list.txt", f"{BASE}/zz\n{given_url}\n"))
    assert set(done.urls) - {"/zz"} == ({short(listed_as)} if listed_as else set())
    if given_url != listed_as:
        assert {note["line"] for note in done.report} == {2}
    assert any(note["action"] == "left out" for note in done.report) == (not listed_as)
    assert "secret" not in str(done.report)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" /a\u00a0", "/a"),
        ("\\a\\b", "/a/b"),
        ("https:/www.example.com/a", "/a"),
        ("example.com", "/"),
        ("https://www.example.com./a", "/a"),
        ("board.php?id=1", "/board.php?id=1"),
        ("v1.2/docs", "/v1.2/docs"),
        ("/a/%2e%2e/b", "/b"),
        ("/a?", "/a"),
        ("/a?CFID=3", "/a?CFID=3"),
        ("/a?next=/b?utm_source=x", "/a?next=/b?utm_source=x"),
        ("/?s=samsung-galaxy-s24-ultra-512gb", "/?s=samsung-galaxy-s24-ultra-512gb"),
        ("/a?session=123e4567-e89b-12d3-a456-426614174000", "/a"),
        ("/a?sid=20250309123456789", "/a?sid=20250309123456789"),
        ("/wiki/(A(B))/x", "/wiki/(A(B))/x"),
        ("shop.example.com/a", None),
        ("help@example.com", None),
        ("http://localhost:3000/a", None),
        ("javascript:void(0)", None),
        ("Total pages 12", None),
        ("#N/A", None),
        ("/a\t2025-03-09", None),
        ("https://", None),
    ],
)
def test_more_spellings(built, text, expected):
    assert set(built(["/zz", text]).urls) - {"/zz"} == ({expected} if expected else set())


def test_spellings_of_one_page_merge_and_keep_one_of_them(built):
    done = built(["/%ed%95%9c", "/%ED%95%9C", "/한", "/~a", "/%7Ea", "/A", "/a"])
    assert done.urls == ["/%7Ea", "/%ED%95%9C", "/A", "/a"]
    assert len(done.notes("duplicate-url")) == 3


def test_parameters_can_be_kept_or_dropped(built):
    done = built(
        ["/a?utm_id=1&sort=x&f_a=1&page=2"], keep_params=["utm_id"], drop_params=["sort", "f_*"]
    )
    assert done.urls == ["/a?utm_id=1&page=2"]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("add", ["/", "/a/", "/b/?x=1", "/c.pdf"]), ("remove", ["/", "/a", "/b?x=1", "/c.pdf"])],
)
def test_trailing_slash(built, policy, expected):
    pages = [BASE + path for path in ("/", "/a", "/a/", "/b/?x=1", "/c.pdf")]
    assert built(pages, trailing_slash=policy).urls == expected


def test_globs_match_paths_as_typed(built):
    pages = [
        "/admin",
        "/admin/a/b",
        "/administer",
        "/검색/가",
        "/검색/가/나",
        "/x/y.pdf?v=1",
        "/%ea%b2%80%ec%83%89/z",
    ]
    done = built(pages, exclude=["/admin/**", "/검색/*", "*.pdf"])
    assert done.urls == ["/%EA%B2%80%EC%83%89/%EA%B0%80/%EB%82%98", "/administer"]
    assert built(pages, include=["/검색/?"]).result.urls == 2


def test_session_values_are_hidden_in_notes(built):
    done = built(["/a;jsessionid=1A530637289A03B07199A44E8D531427?PHPSESSID=k3j4h5g6f7d8s9a0"])
    assert done.notes("session-id")[0]["input"] == "/a;jsessionid=***?PHPSESSID=***"


@pytest.mark.parametrize(
    ("base", "advice"),
    [
        ("www.example.com", "https://www.example.com"),
        ("https://www.example.com/sitemap.xml", "a folder"),
        ("https://kim:secret@example.com", "credentials"),
    ],
)
def test_bad_base_url(base, advice):
    with pytest.raises(UsageError, match=advice) as caught:
        Site(base)
    assert "secret" not in str(caught.value)


PIECES = [
    *"/ / / ? & = # % . .. ; ( ) [ ' + a B 한 %2e %2F %ed %7E %41 \\ : @ s= sid= CFID=1 CFTOKEN=2".split(),
    *[
        " ",
        "\n",
        "\x00",
        "utm_a=1",
        "GCLID",
        ";jsessionid=X1",
        "%3Bjsessionid%3D",
        "keep=1",
        "drop",
    ],
    *["(S(lit3py55t21z5v55vlm25s55))", "9f86d081884c7d659a2feaa0c55ad015", "help/", "x" * 1020],
]
STARTS = [
    "",
    "/",
    BASE,
    f"{BASE}/",
    f"{BASE}/help/",
    "http://EXAMPLE.com:80/",
    "https://cdn.example.net/",
    "//",
]
untidy_urls = st.builds(
    lambda start, pieces: start + "".join(pieces),
    st.sampled_from(STARTS),
    st.lists(st.sampled_from(PIECES), max_size=7),
)
sites = st.builds(
    Site,
    st.sampled_from([BASE, f"{BASE}/help"]),
    trailing_slash=st.sampled_from(["keep", "add", "remove"]),
    keep_params=st.just(["keep"]),
    drop_params=st.just(["drop"]),
)


@settings(max_examples=300)
@given(st.lists(untidy_urls, min_size=10), sites, st.booleans())
def test_cleaning_twice_changes_nothing(texts, site, is_page):
    for text in texts:
        url, flags = site.cleaner.clean(text, is_page)
        if not flags & urls.UNUSABLE:
            assert site.cleaner.clean(url, is_page) == (url, flags & urls.ELSEWHERE)
            assert re.fullmatch(r"([A-Za-z0-9._~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})+", url)
            assert (url == text) == (not flags & ~urls.ELSEWHERE)


@settings(max_examples=300)
@given(st.lists(untidy_urls, min_size=10), sites, st.booleans())
def test_the_bulk_shortcut_agrees_with_the_cleaner(texts, site, is_page):
    texts += [site.cleaner.clean(text)[0] for text in texts]
    bulk = clean_urls(pl.Series(texts), site.cleaner, page=is_page)
    for text, (url, flags, key) in zip(texts, bulk.rows(), strict=True):
        assert (url, flags) == site.cleaner.clean(text, is_page)
        assert flags & urls.UNUSABLE or (key or url) == comparison_key(url)
