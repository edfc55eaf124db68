"""A cluster with far more pages than languages is reported once, and keeps its sound links."""

import random
from itertools import product

import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BASE, entry, found, snapshot, urlset, write

from sitemapsmith import Page, Site, check
from sitemapsmith.bulk import memory
from sitemapsmith.pipeline import clusters as giants

HOMES = {"ko": "/", "en": "/en/"}
POSTS = [f"post/{number}" for number in range(600)]
PAIRS = [{code: home + post for code, home in HOMES.items()} for post in POSTS]


def linked(*clusters):
    return {links[code]: links for links in clusters for code in links if code != "x-default"}


def unlinked(*clusters):
    return {url: {} for url in linked(*clusters)}


def declaring(clusters, **more):
    return [entry(links[code], **links | more) for links in clusters for code in HOMES]


def assert_one_conflict(done, pages):
    (note,) = done.notes("hreflang-conflict")
    assert f"{pages:,}" in note["message"]
    return note


def built_and_checked(built, entries, pages, **options):
    sitemap, site = write("sitemap.xml", urlset(*entries)), Site(BASE, **options)
    done, report = built(sitemap, **options), check(sitemap, site)
    note = assert_one_conflict(done, pages)
    (finding,) = (finding for finding in report.findings if finding.severity == "error")
    assert (finding.message, finding.line) == (note["message"], note["line"])
    assert check(done.out, site).ok
    return done


@pytest.mark.parametrize("locales", [None, HOMES])
def test_every_page_repeats_the_home_pages_links(built, locales):
    entries = [entry(url, **HOMES) for url in linked(HOMES, *PAIRS)]
    done = built_and_checked(built, entries, 1202, locales=locales)
    assert done.links == linked(HOMES) | (linked(*PAIRS) if locales else unlinked(*PAIRS))


@pytest.mark.parametrize("locales", [None, HOMES | {"ja": "/ja/"}])
def test_missing_translations_fall_back_to_a_home_page(built, locales):
    homes = HOMES | {"ja": "/ja/"}
    entries = [*declaring([HOMES, *PAIRS], ja="/ja/"), entry("/ja/", **homes)]
    assert built_and_checked(built, entries, 1203, locales=locales).links == linked(homes, *PAIRS)


@pytest.mark.parametrize("locales", [None, HOMES | {"ja": "/ja/"}])
def test_a_page_that_only_a_dropped_link_names_stays_listed(built, locales):
    done = built_and_checked(built, declaring(PAIRS, ja="/ja/"), 1201, locales=locales)
    assert done.links == linked(*PAIRS) | {"/ja/": {}}


@pytest.mark.parametrize("default", [lambda links: links["en"], lambda _: "/choose"])
def test_the_sound_clusters_in_a_giant_keep_their_x_default(built, default):
    clusters = [links | {"x-default": default(links)} for links in PAIRS]
    done = built(write("sitemap.xml", urlset(*declaring(clusters, ja="/ja/"))))
    assert_one_conflict(done, 1201)
    assert {url: links for url, links in done.links.items() if links} == linked(*clusters)


@pytest.mark.parametrize("locales", [None, HOMES])
def test_one_group_holds_the_whole_site(built, locales):
    pages = [Page(url, lang=code, group="shop") for links in PAIRS for code, url in links.items()]
    done = built(pages, locales=locales)
    assert_one_conflict(done, 1200)
    assert done.links == (linked(*PAIRS) if locales else unlinked(*PAIRS))
    assert {code: count.pages for code, count in done.result.languages.items()} == (
        dict.fromkeys(HOMES, 600) if locales else {}
    )


def test_every_group_has_the_same_home_page(built):
    clusters = [links | {"ja": "/ja/", "x-default": links["en"]} for links in PAIRS]
    pages = [Page(url, lang=c, group=links["ko"]) for links in clusters for c, url in links.items()]
    done = built(pages)
    assert_one_conflict(done, 1201)
    sound = (links | {"x-default": links["en"]} for links in PAIRS)
    assert done.links == linked(*sound) | {"/ja/": {}}


def test_one_long_chain(built):
    codes = ("ko", "en")
    entries = [
        entry(f"/{n}", **{codes[n % 2]: f"/{n}", codes[1 - n % 2]: f"/{n + 1}"})
        for n in range(1200)
    ]
    assert built_and_checked(built, entries, 1201).links == {f"/{n}": {} for n in range(1201)}


@pytest.mark.parametrize(("pages", "conflicts"), [(1000, 1000), (1001, 1)])
def test_up_to_the_limit_each_page_is_reported(built, pages, conflicts):
    done = built([Page(f"/{number}", lang="ko", group=1) for number in range(pages)])
    assert len(done.notes("hreflang-conflict")) == conflicts


def test_sound_clusters_with_many_languages_and_one_x_default_are_no_giant(built):
    regions = "US GB CA AU NZ IE ZA IN SG DE FR ES IT".split()
    codes = list(map("-".join, product(["en", "de", "fr"], regions)))
    clusters = [{code: f"/{code}/{n}" for code in codes} | {"x-default": "/"} for n in range(40)]
    pages = [Page(url, alternates=links) for url, links in linked(*clusters).items()]
    done = built(pages)
    assert not done.notes("hreflang-conflict")
    assert done.links == linked(*clusters) | {"/": {}}


def test_each_giant_is_reported_and_other_clusters_are_left_alone():
    entries = [entry(f"/{top}/{n}", ko=f"/{top}/0") for top in "ab" for n in range(1001)]
    report = check(write("sitemap.xml", urlset(*entries, entry("/c", ko="/c", en="/en/c"))), BASE)
    assert found(report, "hreflang-conflict") == ["/a/0", "/b/0"]
    assert found(report, "hreflang-not-verified") == ["/en/c"]


def test_the_order_of_the_rows_and_their_partitions_change_nothing(built, monkeypatch):
    clusters = [links | {"ja": "/ja/", "x-default": "/"} for links in (HOMES, *PAIRS)]
    pages = [Page(links[code], alternates=links) for links in clusters for code in HOMES]
    pages += [Page(links["ko"], lang="ko", group=n) for n, links in enumerate(PAIRS[:5])]
    expected = snapshot(built(pages).out)
    random.Random(1).shuffle(pages)
    monkeypatch.setattr("sitemapsmith.sources.records.BATCH_ROWS", 300)
    monkeypatch.setattr(memory, "part_bytes", lambda: 50_000)
    done = built(pages)
    assert_one_conflict(done, 1203)
    assert snapshot(done.out) == expected


@settings(max_examples=60)
@given(strategies.pages, strategies.options, st.randoms())
def test_any_giant_keeps_its_pages_and_only_links_that_return(built, pages, options, order):
    whole = built(pages, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(giants, "MOST_PAGES", 2)
        patch.setattr(giants, "MOST_PAGES_A_LANGUAGE", 0)
        done = built(pages, **options)
        order.shuffle(pages)
        assert snapshot(built(pages, **options).out) == snapshot(done.out)
    links = done.links
    assert set(whole.urls) <= set(links)
    for url, own in links.items():
        assert not own or url in own.values()
        assert all(links[other] == own for code, other in own.items() if code != "x-default")
