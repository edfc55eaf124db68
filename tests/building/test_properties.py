import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import BASE, snapshot, urlset_files, xml_bytes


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
