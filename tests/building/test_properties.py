from dataclasses import replace

import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import BASE, entry, snapshot, urlset, urlset_files, write, xml_bytes

from sitemapsmith import check
from sitemapsmith.pipeline import giants, shapes
from sitemapsmith.policy.hreflang import resolve


@given(strategies.pages, strategies.options)
def test_every_link_returns_and_no_file_passes_a_limit(built, pages, options):
    done = built(pages, **options)
    links = done.links
    for url, own in links.items():
        assert not own or url in own.values()
        assert all(links[other] == own for code, other in own.items() if code != "x-default")
        if links.get(own.get("x-default"), own) != own:
            warned = [n for n in done.notes("hreflang-no-return") if n["action"] == "warning"]
            assert BASE + own["x-default"] in [note["input"] for note in warned]
    for data in map(xml_bytes, urlset_files(done.out)):
        assert len(data) <= options.get("max_bytes", 52_428_800)
        assert 1 <= data.count(b"<url>") <= options.get("max_urls", 50_000)


@given(strategies.pages, strategies.options, st.randoms())
def test_row_order_and_group_labels_are_irrelevant(built, pages, options, random):
    first = snapshot(built(pages, **options).out)
    random.shuffle(pages)
    for page in pages:
        page.group = page.group and f"renamed {page.group}"
    assert snapshot(built(pages, **options).out) == first


def treat_any_cluster_as_giant(patch):
    for name, value in (("GIANT_ROWS", 1), ("_ROW_BYTES", 0), ("_TWINS_A_CORE_ROW", 1)):
        patch.setattr(giants, name, value)


@given(strategies.pages, strategies.options)
def test_taking_a_giant_cluster_apart_changes_no_file_and_no_note(built, pages, options):
    pages += [
        replace(page, loc=f"/twin/{kind}/{n}")
        for kind, page in enumerate(pages[:2])
        for n in range(15)
    ]

    def results():
        done = built(pages, **options)
        return snapshot(done.out), sorted(map(str, done.report))

    whole = results()
    with pytest.MonkeyPatch.context() as patch:
        treat_any_cluster_as_giant(patch)
        assert results() == whole


def test_a_template_that_gives_every_page_the_home_pages_links(monkeypatch):
    links = {"ko": "/", "en": "/en/"}
    paths = ["/", "/en/", *(f"/post/{number}" for number in range(40))]
    sitemap = write("sitemap.xml", urlset(*(entry(path, **links) for path in paths)))
    whole, sizes = check(sitemap).to_dict(), []
    treat_any_cluster_as_giant(monkeypatch)
    monkeypatch.setattr(
        shapes, "resolve", lambda claims, site: sizes.append(len(claims)) or resolve(claims, site)
    )
    assert check(sitemap).to_dict() == whole
    assert whole["summary"]["rules"]["hreflang-no-self"] == 40
    assert max(sizes) == 8
