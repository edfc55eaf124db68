"""--locale with named parts."""

import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import BASE, entries, run, write

from sitemapsmith import Site, UsageError, check, head_tags, translations
from sitemapsmith.bulk.columns import by_locale, shared_parts
from sitemapsmith.text.encoding import percent_encode


def pairs(done):
    return {(links["ko"], links["en"]) for links in done.links.values() if links}


# Each case has the patterns, the pages that pair, and pages that must not.
CASES = [
    ("/ko/item/{id}/*", "/en/item/{id}/*", "/ko/item/17/머그 /en/item/17/mug", "/ko/item/1/컵 /en/item/171/cup /ko/item/17/머그/후기"),
    ("/상품/{item}/*", "/en/products/*-{item}", "/상품/17/머그/ /en/products/blue-2-mug-17", "/상품/2/컵 /en/products/2"),
    ("/{번호}-*", "/en/{번호}-*.html", "/17-파란-머그 /en/17-blue-mug.html", "/1-컵 /en/1-cup"),
    ("/view.php?no={post}", "/en/read?id={post}", "/view.php?no=7 /en/read?id=7", "/view.php?no=8&page=2 /en/read?id=8 /view.php?uno=9 /en/read?id=9"),
    ("/b.php?table=news&no={post}", "/b.php?no={post}&table=news_en", "/b.php?no=7&page=2&table=news /b.php?page=2&table=news_en&no=7", "/b.php?table=qna&no=8 /b.php?table=news_en&no=8"),
    ("/?p={post}&title=*", "/en/?p={post}&title=*", "/?p=7&title=머그 /en/?title=mug&p=7", "/a?p=8&title=a /en/?p=8&title=a"),
    ("/docs/{version}/ko/{path}", "/docs/{version}/en/{path}", "/docs/2.1/ko/a/b /docs/2.1/en/a/b", "/docs/1/ko/c /docs/2/en/c"),
    ("/docs/{version}/ko/", "/en/docs/{Version}/", "/docs/2/ko /en/docs/2/", "/docs/2/ko/a /en/docs/2/b"),
    ("/상품/{item}/", "/en/p/{item}", "/상품/mug/ /en/p/mug", "/상품/cup/reviews /en/p/cup"),
    ("/product/*/{no}/**", "/en/product/*/{no}/**", "/product/머그/17/category/4/ /en/product/mug/17/", "/product/컵/4/ /en/product/cup/5/"),
    ("/ko/{id}", "/en/p/{id}", "/ko/7/index.html /en/p/7", "/ko/8/a.html /en/p/8"),
    ("/{year}/{slug}", "/en/{slug}/{year}", "/2025/a /en/a/2025", "/x/y /en/x/y"),
    ("/ko/{id}/*", "/en/{item}/*", "", "/ko/1/a /en/1/a"),
    ("/ko/blog/*", "/en/blog/*", "", "/ko/blog/a /en/blog/b"),
]  # fmt: skip


@pytest.mark.parametrize(("ko", "en", "paired", "others"), CASES)
def test_pages_pair_where_their_parts_agree(built, ko, en, paired, others):
    locales, pair = {"ko": ko, "en": en}, tuple(map(percent_encode, paired.split()))
    done = built([*paired.split(), *others.split()], locales=locales)
    assert pairs(done) == ({pair} if pair else set())
    site = Site(BASE, locales=locales)
    assert not [f for f in check(done.out, site).findings if f.severity != "advice"]
    if pair:
        assert head_tags(dict(zip(("ko", "en"), pair, strict=True)), site).count("<link") == 2


def test_a_code_has_several_patterns_and_the_summary_counts_what_is_left():
    write(
        "a.txt",
        "/ /en/ /faq /en/faq /notice /item/17/머그 /en/item/17/mug /item/2/컵".replace(" ", "\n"),
    )
    plain = ["build", "a.txt", "--base-url", BASE, "--locale", "ko=/", "--locale", "en=/en/"]
    assert "With no translation: 1 of 3 pages in en, 3 of 5 pages in ko." in run(*plain).stderr
    done = run(
        *plain,
        "--locale",
        "ko=/item/{id}/*",
        "--locale",
        "en=/en/item/{id}/*",
        "--locale",
        "ja=/ja/",
    )
    counts = "0 of 3 pages in en, 0 of 0 pages in ja, 2 of 5 pages in ko."
    assert (counts in done.stderr, "Hint" in done.stderr) == (True, False)
    by_options = entries("public")["/en/item/17/mug"].links
    write(
        "sitemapsmith.toml",
        '[locale]\nko = ["/", "/item/{id}/*"]\nen = ["/en/", "/en/item/{id}/*"]',
    )
    run("build", "a.txt", "--base-url", BASE, "--out", "other")
    assert entries("other")["/en/item/17/mug"].links == by_options
    assert by_options["ko"] == percent_encode("/item/17/머그")


def test_links_to_itself_are_no_translation(built):
    locales = {"en": "/en/", "en-GB": "/en/", "ko": "/"}
    result = built(["/en/a", "/en/b", "/b"], locales=locales, x_default="en").result
    assert result.to_dict()["languages"] == {
        "en": {"pages": 2, "untranslated": 1},
        "ko": {"pages": 1, "untranslated": 0},
    }
    assert built(["/a"]).result.languages == {}


def test_a_fixed_start_or_parameter_outranks_a_part(built):
    locales = {"ko": "/{shelf}/item/{id}", "en": "/en/", "fr": "/{path}?lang=fr"}
    counts = built(
        ["/en/item/1", "/en/item/1?lang=fr", "/a/item/1"], locales=locales
    ).result.languages
    assert [count.pages for count in counts.values()] == [1, 1, 1]


@pytest.mark.parametrize(
    ("ko", "en", "hint"),
    [
        ("/ko/{id}", "/en/{item}", "only ko has a pattern with {id}"),
        (["/상품/{id}", "/글/{id}"], ["/en/p/{id}", "/en/post/{id}"], "a name of its own"),
    ],
)
def test_names_that_cannot_be_meant_get_a_hint(built, ko, en, hint):
    assert hint in " ".join(built(["/a"], locales={"ko": ko, "en": en}).result.hints)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("/en/{id}/{id}", "twice"),
        (r"/en/{id:\d+}", "one word"),
        ("/en/{id", "one word"),
        ("/en/{a}{b}", "two parts touch"),
        ("https://{lang}.example.com/", "a host cannot"),
        ("/en/?p={path}", "cannot be in the query"),
        ("/*" * 9, "at most 8"),
        ([1], "dict of texts"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(UsageError, match=cause):
        Site(BASE, locales={"en": pattern})


def test_translations_fills_in_the_parts_but_invents_no_slug():
    site = Site(BASE, locales={"ko": ["/", "/글/{no}/*"], "en": ["/en/", "/en/read?id={no}"]})
    assert translations("/글/7/머그", ["en"], site)["en"] == f"{BASE}/en/read?id=7"
    assert translations("/en/faq", ["ko"], site)["ko"] == f"{BASE}/faq"
    with pytest.raises(UsageError, match="real URLs"):
        translations("/en/read?id=7", ["ko"], site)


def joined(pieces, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


patterns = st.builds(
    "/{}{}".format,
    joined(["a/", "{x}/", "{y}-", "*-", "*/", "**/", "{path}", "{x}", "*", ".html"], 3),
    st.sampled_from(["", "", "?n={y}", "?l=a", "?l=a&n=*"]),
)
keys = st.builds(
    f"{BASE}/{{}}{{}}".format,
    joined(["a/", "b/", "a-", "1", "/", ".html", "index"], 5),
    st.sampled_from(["", "", "?n=1", "?l=a", "?n=2&l=a", "?l=a&p=1&n=1"]),
)


@settings(max_examples=200)
@given(patterns, patterns, st.lists(keys, min_size=30, max_size=30, unique=True))
def test_columns_pair_as_the_plain_functions_do(ko, en, urls):
    try:
        site = Site(BASE, locales={"ko": ko, "en": en})
    except UsageError:
        assume(False)
    plain = {url: (own, own.shared_part(url)) for url in urls if (own := site.locale_of(url))}
    bulk = {
        url: (site.locales[number], shared)
        for number, found in by_locale(pl.DataFrame({"key": urls}), site.locales)
        for url, shared in zip(
            found["key"], shared_parts(found["key"], site.locales[number]), strict=True
        )
    }
    assert {url: plain[url][0] for url in plain} == {url: bulk[url][0] for url in bulk}
    both = {(plain[url][1], bulk[url][1]) for url in plain}
    assert len(both) == len(dict(both)) == len({text for _, text in both})
