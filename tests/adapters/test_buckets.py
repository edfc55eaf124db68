import errno
import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers import free_port
from support import BASE, entries, snapshot, urlset, write

from sitemapsmith import IncompleteError, Page, RefusedError, Site, UsageError, build
from sitemapsmith.publish.bucket import BucketStore
from sitemapsmith.web.s3 import S3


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


def is_public(bucket, name):
    grants = bucket.s3.call_s3("get_object_acl", Bucket=bucket.name, Key=f"www/{name}")["Grants"]
    return any(grant["Grantee"].get("URI", "").endswith("/AllUsers") for grant in grants)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_robots_txt_keeps_its_access_headers_and_content(bucket, pack):
    headers = {"CacheControl": "max-age=60", "ContentType": "text/plain", "Metadata": {"by": "ops"}}
    headers |= {} if pack is bytes else {"ContentEncoding": "gzip"}
    place = {"Bucket": bucket.name, "Key": "www/robots.txt"}
    bucket.s3.call_s3("put_object", **place, Body=pack(b"# ours\n"), ACL="public-read", **headers)
    build(["/a"], BASE, out=bucket.out, robots=True)
    stored = bucket.snapshot()["robots.txt"]
    text = stored if pack is bytes else gzip.decompress(stored)
    assert text == f"# ours\nSitemap: {BASE}/sitemap.xml\n".encode()
    assert headers.items() <= bucket.s3.call_s3("head_object", **place).items()
    assert (is_public(bucket, "robots.txt"), is_public(bucket, "sitemap.xml")) == (True, False)


def sections(first, second):
    return [
        Page("/a", section="a"),
        Page("/b", section="b"),
        Page("/1", section=first),
        Page("/2", section=second),
    ]


def test_a_public_sitemap_stays_public_and_whole_after_every_step(bucket, monkeypatch):
    theirs = {"Bucket": bucket.name, "Key": "www/sitemap.xml", "Body": urlset("/a").encode()}
    bucket.s3.call_s3("put_object", **theirs, ACL="public-read")
    build(sections("a", "b"), BASE, out=bucket.out)
    real_call, steps = S3.call, []

    def watched(store, method, *arguments, **keywords):
        answer = real_call(store, method, *arguments, **keywords)
        if method in ("put_object", "copy_object", "delete_object"):
            steps.append(folder := f"step{len(steps)}")
            for name, data in bucket.snapshot().items():
                write(f"{folder}/{name}", data)
            listed = entries(folder)
            assert len(listed) == 4
            assert all(
                is_public(bucket, n) for n in ("sitemap.xml", *(e.file for e in listed.values()))
            )
        return answer

    monkeypatch.setattr(S3, "call", watched)
    build(sections("b", "a"), BASE, out=bucket.out)
    build(sections("b", "a"), BASE, out="folder")
    assert (len(steps) > 8, bucket.snapshot()) == (True, snapshot("folder"))


def test_the_cache_header_and_the_acl_reach_files_that_have_not_changed(bucket):
    def cache_of(name):
        return bucket.s3.call_s3("head_object", Bucket=bucket.name, Key=f"www/{name}").get(
            "CacheControl"
        )

    build(pages(3), BASE, out=bucket.out, max_urls=2, robots=True)
    options = {"max_urls": 2, "robots": True, "cache_control": "max-age=60", "acl": "public-read"}
    build(pages(3), BASE, out=bucket.out, **options)
    for name in bucket.snapshot():
        expected = (None, False) if name == "robots.txt" else ("max-age=60", True)
        assert (cache_of(name), is_public(bucket, name)) == expected
    assert not any(file.changed for file in build(pages(3), BASE, out=bucket.out, **options).files)
    build(pages(9), BASE, out=bucket.out, max_urls=2)
    assert (cache_of("sitemap.xml"), is_public(bucket, "sitemap.xml")) == ("max-age=60", True)


def test_a_buckets_options_are_refused_for_a_folder_and_hold_no_second_header():
    with pytest.raises(UsageError, match="--acl has no effect here"):
        build(["/a"], BASE, acl="public-read")
    with pytest.raises(UsageError, match="one line"):
        build(["/a"], BASE, out="s3://bucket", cache_control="a\r\nSet-Cookie: b")


@pytest.mark.parametrize("conditions", ["ignored", "refused"])
def test_builds_take_turns_on_a_service_without_conditional_writes(bucket, monkeypatch, conditions):
    real_call = S3.call

    def call(s3, method, **arguments):
        if [
            arguments.pop(n) for n in ("IfMatch", "IfNoneMatch") if n in arguments
        ] and conditions == "refused":
            raise OSError(errno.ENOTSUP, "NotImplemented")
        return real_call(s3, method, **arguments)

    monkeypatch.setattr(S3, "call", call)
    monkeypatch.setattr("sitemapsmith.publish.lease.SECONDS", 15)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: build([f"/{n}"], BASE, out=bucket.out, only_section=n), "abc"))
    build([Page(f"/{name}", section=name) for name in "abc"], BASE, out="folder")
    assert bucket.snapshot() == snapshot("folder")


def test_a_dead_builds_lock_expires_where_an_etag_has_no_quotes(bucket, monkeypatch):
    real_call = S3.call

    def like_ceph(s3, method, **arguments):
        if '"' in arguments.get("IfMatch", ""):
            raise FileExistsError
        return real_call(s3, method, **arguments)

    monkeypatch.setattr(S3, "call", like_ceph)
    monkeypatch.setattr("sitemapsmith.publish.lease.SECONDS", 0.5)
    bucket.restore({".sitemapsmith.lock": b"a dead build's"})
    build(["/a"], BASE, out=bucket.out)
    assert list(bucket.snapshot()) == ["sitemap.xml"]
