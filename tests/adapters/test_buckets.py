import pytest
from servers import free_port
from support import BASE, snapshot

from sitemapsmith import IncompleteError, RefusedError, Site, build
from sitemapsmith.publish.bucket import BucketStore


def pages(count):
    return [f"/{number}" for number in range(count)]


@pytest.fixture
def changes(monkeypatch):
    """Each upload and removal, in order."""
    made = []
    for name in ("stage", "remove"):
        real = getattr(BucketStore, name)
        monkeypatch.setattr(
            BucketStore,
            name,
            lambda store, *given, name=name, real=real: (
                real(store, *given),
                made.append((name, given[0])),
            ),
        )
    return made


def test_content_types(bucket):
    build(pages(3), BASE, out=bucket.out, max_urls=1, robots=True, stylesheet=True)
    types = {
        name.rpartition(".")[2]: bucket.s3.info(f"{bucket.path}/{name}")["ContentType"]
        for name in bucket.snapshot()
    }
    assert {end: kind.partition(";")[0] for end, kind in types.items()} == {
        "xml": "application/xml", "gz": "application/gzip", "css": "text/css", "txt": "text/plain",
    }  # fmt: skip


def test_children_then_the_index_then_stale_files(bucket, changes):
    theirs = {"sitemap-press.xml": b"<urlset/>", "sitemap-empty.xml": b"", "a/sitemap.xml": b"x"}
    bucket.s3.pipe({f"{bucket.path}/{name}": data for name, data in theirs.items()})
    build(pages(60), BASE, out=bucket.out, max_urls=40)
    changes.clear()
    build(pages(60), BASE, out=bucket.out, max_urls=40)
    assert changes == []
    build(pages(120), BASE, out=bucket.out, max_urls=40)
    at = changes.index(("stage", "sitemap.xml"))
    assert ({kind for kind, _ in changes[:at]}, {kind for kind, _ in changes[at + 1 :]}) == (
        {"stage"},
        {"remove"},
    )
    build(pages(120), BASE, out="folder", max_urls=40)
    assert bucket.snapshot() == snapshot("folder") | theirs


def test_the_guards_come_before_any_upload(bucket, changes):
    build(pages(100), BASE, out=bucket.out, max_urls=40)
    changes.clear()
    with pytest.raises(RefusedError):
        build(pages(49), BASE, out=bucket.out)
    build(pages(200), BASE, out=bucket.out, dry_run=True)
    assert changes == []


def test_a_prefix_for_each_host(bucket):
    site = Site(BASE, locales={"en": "/", "ko": "https://example.kr/"})
    build(["/a", "https://example.kr/a"], site, out=bucket.out)
    build(["/a"], site, out=bucket.out)
    assert list(bucket.snapshot()) == ["www.example.com/sitemap.xml"]


def test_a_missing_bucket_or_server(s3, monkeypatch):
    with pytest.raises(IncompleteError, match="s3://no-such-bucket"):
        build(["/a"], BASE, out="s3://no-such-bucket")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(IncompleteError, match="Could not connect"):
        build(["/a"], BASE, out="s3://bucket")
