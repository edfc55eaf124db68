"""What a folder holds at once is bounded, and the bounds change no result."""

from pathlib import Path

import pytest
from support import BASE, hreflang, page, site_folder, snapshot

from sitemapsmith import IncompleteError, Site
from sitemapsmith.model.options import PageOptions
from sitemapsmith.model.records import PageRecord, Wanted
from sitemapsmith.pages import blobs, folder, seen
from sitemapsmith.pages.site_model import SiteModel


def galleries():
    pages = {}
    for number in range(6):
        images = "".join(f'<img src="https://cdn.example.com/{number}/{n}.jpg">' for n in range(9))
        links = hreflang(ko=f"/ko/{number}/", en=f"/en/{number}/")
        pages |= {f"{code}/{number}/index.html": page(links, images) for code in ("ko", "en")}
    return site_folder(pages)


@pytest.mark.parametrize("field", ["images", "head_links", "sitemap_links"])
def test_a_batch_counts_images_and_links(monkeypatch, field):
    monkeypatch.setattr(seen, "URLS_A_BATCH", 30)
    urls = [f"{BASE}/other/{number}" for number in range(9)]
    values = urls if field == "images" else [("ko", url) for url in urls]
    pages = seen.SeenPages("dist", SiteModel(Site(BASE)))
    pages.add(PageRecord(f"{BASE}/{number}", **{field: values}) for number in range(7))
    assert [batch.rows for batch in pages.batches()] == [3, 3, 1]


def test_a_task_counts_bytes(monkeypatch):
    monkeypatch.setattr(folder, "BYTES_A_TASK", 250)
    site_folder({f"{number}.html": "x" * 100 for number in range(7)})
    counts = []
    source = folder.SiteFolder(Path("dist"), Site(BASE), PageOptions())
    list(source.pages(Wanted(), lambda step, done, *_: counts.append(done)))
    assert counts == [3, 6, 7]


def test_small_batches_from_the_disk_give_the_same_sitemap(built, monkeypatch):
    source = galleries()
    whole = built(source, images=True)
    monkeypatch.setattr(seen, "URLS_A_BATCH", 1)
    monkeypatch.setattr(blobs, "HELD_IN_MEMORY", 1)
    pieces = built(source, images=True)
    assert snapshot(pieces.out) == snapshot(whole.out)
    assert snapshot(pieces.out)["sitemap.xml"].count(b"<image:loc>") == 12 * 9
    assert pieces.links["/ko/5/"] == {"ko": "/ko/5/", "en": "/en/5/"}


def test_a_temporary_file_that_cannot_be_written_names_the_remedy(built, monkeypatch, tmp_path):
    monkeypatch.setattr(blobs, "HELD_IN_MEMORY", 1)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(IncompleteError, match="set TMPDIR"):
        built(galleries())


def test_a_site_with_other_hosts_does_not_remember_the_urls_of_its_original():
    site = Site(BASE).with_hosts(["example.de"])
    assert site.own_url("https://example.de/a") == "https://example.de/a"
    assert site.with_base_only().own_url("https://example.de/a") is None
