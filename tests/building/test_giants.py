import re
from dataclasses import replace

import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import BASE, entry, snapshot, urlset, write

from sitemapsmith import Site, check
from sitemapsmith.pipeline import giants, shapes, units
from sitemapsmith.policy.hreflang import resolve

COPIES = 12
HOMES = {"ko": "/", "en": "/en/"}
POSTS = [f"post/{number}" for number in range(60)]


def treat_any_cluster_as_giant(patch):
    for name, value in (("GIANT_ROWS", 1), ("_ROW_BYTES", 0), ("_TWINS_A_CORE_ROW", 1)):
        patch.setattr(giants, name, value)
    patch.setattr(units, "HUB_ROWS", COPIES - 2)


def copied(page, number, own_groups):
    """The home pages and /a are the same for every copy, and so become hubs."""

    def own(url):
        return re.sub("(?<=/)(?=b|한|%ed|q)", f"{number}/", url)

    return replace(
        page,
        loc=own(page.loc),
        alternates={code: own(url) for code, url in page.alternates.items()},
        group=f"{page.group} {number}" if page.group in own_groups else page.group,
    )


@given(strategies.pages, strategies.options, st.sets(st.integers(1, 4)))
def test_taking_a_giant_cluster_apart_changes_no_file_and_no_note(built, pages, options, groups):
    pages += [copied(page, number, groups) for number in range(COPIES) for page in pages]

    def results():
        done = built(pages, **options)
        return snapshot(done.out), sorted(map(str, done.report))

    whole = results()
    with pytest.MonkeyPatch.context() as patch:
        treat_any_cluster_as_giant(patch)
        assert results() == whole


def with_the_home_pages_links():
    return [entry(home + post, **HOMES) for post in ("", *POSTS) for home in HOMES.values()]


def falling_back_to_a_home_page():
    sets = ({"ko": f"/{post}", "en": f"/en/{post}", "ja": "/ja/"} for post in ("", *POSTS))
    return [entry(links[code], **links) for links in sets for code in HOMES]


@pytest.mark.parametrize("locales", [None, HOMES])
@pytest.mark.parametrize(
    ("entries", "rule"),
    [
        (with_the_home_pages_links, "hreflang-no-self"),
        (falling_back_to_a_home_page, "hreflang-no-return"),
    ],
)
def test_a_template_that_ties_a_whole_site_together(monkeypatch, entries, rule, locales):
    site, sitemap = Site(BASE, locales=locales), write("sitemap.xml", urlset(*entries()))
    whole, sizes = check(sitemap, site).to_dict(), []
    treat_any_cluster_as_giant(monkeypatch)
    monkeypatch.setattr(
        shapes, "resolve", lambda claims, site: sizes.append(len(claims)) or resolve(claims, site)
    )
    assert check(sitemap, site).to_dict() == whole
    assert whole["summary"]["rules"][rule] >= 2 * len(POSTS)
    assert max(sizes) <= 30
