"""What some services and policies demand. A server in front of moto plays each of them."""

import gzip
import http.client
import os
import time
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from adapters.projects import manage
from servers import Reply
from support import BASE, found, hreflang, page, write

from sitemapsmith import IncompleteError, build, check, read


def refusal(status, code):
    return Reply(f"<Error><Code>{code}</Code><Message>No.</Message></Error>", status)


@pytest.fixture
def service(s3, serve, monkeypatch):
    """Starts a server that passes on each request, unless `rule` has an answer to it."""
    moto = urlsplit(os.environ["AWS_ENDPOINT_URL"]).netloc

    def start(rule, missing=None):
        def answer(request):
            if reply := rule(request):
                return reply
            connection = http.client.HTTPConnection(moto)
            headers = {n: v for n, v in request.headers.items() if n.lower() != "expect"}
            connection.request(request.command, request.path, request.body, headers)
            passed = connection.getresponse()
            if passed.status == 404 and missing:
                return missing
            own = {name.title(): value for name, value in passed.getheaders()}
            return Reply(passed.read(), passed.status, own)

        server = serve({"*": answer})
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        return server

    return start


def test_one_write_a_second_to_a_key(service, bucket):
    written = {}

    def like_r2(request):
        if request.command == "PUT":
            if time.monotonic() - written.get(request.path, -9) < 1:
                return refusal(429, "ServiceUnavailable")
            written[request.path] = time.monotonic()
        return None

    service(like_r2)
    for url in ("/a", "/b"):
        build([url], BASE, out=bucket.out)
    assert [page.loc for page in read(bucket.out)] == [f"{BASE}/b"]


@pytest.mark.parametrize("may_list", [True, False])
def test_the_right_to_list_only_a_prefix(service, bucket, may_list):
    def policy(request):
        address = urlsplit(request.path)
        is_listing = unquote(address.path).strip("/") == bucket.name
        is_allowed = may_list and parse_qs(address.query).get("prefix", [""])[0].startswith("www/")
        return refusal(403, "AccessDenied") if is_listing and not is_allowed else None

    service(policy, missing=refusal(403, "AccessDenied"))
    if may_list:
        build(["/a"], BASE, out=bucket.out, robots=True)
        assert sorted(bucket.snapshot()) == ["robots.txt", "sitemap.xml"]
    else:
        with pytest.raises(IncompleteError, match="s3:ListBucket"):
            build(["/a"], BASE, out=bucket.out)


def test_a_django_storages_checksum_class_and_encryption(service, bucket):
    stored_as = {"StorageClass": "STANDARD_IA", "ServerSideEncryption": "AES256"}
    options = {"bucket_name": bucket.name, "object_parameters": stored_as}
    storage = {"default": {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}}
    write("settings.py", f"from shop.settings import *\nSTORAGES = {storage!r}")
    server = service(lambda request: None)
    manage("migrate", "--run-syncdb").check_returncode()
    manage("build_sitemap", "--settings", "settings", "--storage", "default").check_returncode()
    # Every write of an object, whether an upload, a copy or the lock, says how to store it.
    writes = [
        (path, headers)
        for path, headers, body in server.requests
        if body or "x-amz-copy-source" in headers
    ]
    assert {path.rpartition("/")[2] for path, _ in writes} >= {".sitemapsmith.lock", "sitemap.xml"}
    for _, headers in writes:
        names = [name.lower() for name in headers]
        assert (
            sum(name == "content-md5" or name.startswith("x-amz-checksum-") for name in names) < 2
        )
        assert headers["x-amz-storage-class"] == "STANDARD_IA"
        assert headers["x-amz-server-side-encryption"] == "AES256"


def test_a_buckets_pages_are_judged_as_it_would_serve_them(bucket, built):
    def put(key, text, **headers):
        body = gzip.compress(text.encode()) if "ContentEncoding" in headers else text.encode()
        headers.setdefault("ContentType", "text/html")
        bucket.s3.call_s3("put_object", Bucket=bucket.name, Key=f"www/{key}", Body=body, **headers)

    pair = {"en": "/about", "ko": "/ko.html"}
    links = hreflang(**{code: BASE + path for code, path in pair.items()})
    put("index.html", page("", "Home", "/about", "/about/team", "/docs/"), ContentEncoding="gzip")
    put("hidden.html", page("<meta name=robots content=noindex>"), ContentEncoding="gzip")
    put("ko.html", page(links, "소개"), ContentEncoding="gzip")
    put("about", page(links, "About"))
    put("about/team", page("", "Team"))
    put("docs/", page("", "Docs"))
    put("LICENSE", "MIT", ContentType="text/plain")
    put("old.html", page("", "Old"), WebsiteRedirectLocation="/about")
    put("older", "", ContentType="binary/octet-stream", WebsiteRedirectLocation="/about")
    done = built(bucket.out)
    assert done.links == {
        "/about": pair,
        "/ko.html": pair,
        "/": {},
        "/about/team": {},
        "/docs/": {},
    }
    assert [note["file"] for note in done.notes("page-redirects")] == [
        f"{bucket.out}/{key}" for key in ("old.html", "older")
    ]
    build(bucket.out, BASE)
    assert found(check(bucket.out, pages=True)) == set()
