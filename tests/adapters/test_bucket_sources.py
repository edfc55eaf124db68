"""Whatever a job takes from a disk, it takes from a bucket."""

import gzip
import io
import json
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from servers import Reply, free_port
from support import (
    BASE,
    entries,
    entry,
    found,
    index,
    page,
    run,
    site_folder,
    snapshot,
    urlset,
    write,
)

from sitemapsmith import IncompleteError, Page, Site, UsageError, build, check, diff, read

PAGES = [Page(f"/{number}", section="ab"[number % 2]) for number in range(30)]


@pytest.mark.parametrize("name", ["sitemap.xml", "map.xml.gz"])
def test_read_check_diff_and_build_take_a_sitemap(bucket, name):
    for out in (bucket.out, "folder"):
        build(PAGES, BASE, out=out, name=name, max_urls=10)
    for target in (bucket.out, f"{bucket.out}/", f"{bucket.out}/{name}"):
        assert list(read(target)) == list(read("folder"))
        assert (check(target).urls, found(check(target))) == (30, set())
        assert not diff("folder", target)
    assert diff(bucket.out, ["/0", "/new"]).added == [f"{BASE}/new"]
    build([Path(write("more.txt", "/new")), *read(bucket.out)], BASE, out="folder", name=name)
    done = run("build", f"{bucket.out}/{name}", "more.txt", "--out", bucket.out, "--name", name)
    assert (done.returncode, bucket.snapshot()) == (0, snapshot("folder"))


def test_a_finding_names_its_object_and_line(bucket):
    bucket.restore(
        {
            "sitemap_index.xml": index("/maps/a.xml", "/gone.xml").encode(),
            "maps/a.xml": urlset("/a", entry("/b?utm_source=x")).encode(),
            "ko/sitemap.xml": urlset("/ko/a").encode(),
            "robots.txt": gzip.compress(b"User-agent: *\nDisallow: /maps/"),
        }
    )
    places = {f.rule: (f.file.removeprefix(bucket.out), f.line) for f in check(bucket.out).findings}
    assert places["tracking-parameter"] == ("/maps/a.xml", 4)
    assert places["missing-child"] == ("/sitemap_index.xml", 4)
    assert {"unnamed-sitemap", "sitemap-blocked"} <= places.keys()


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def parquet(rows):
    pl.DataFrame(rows[1:], rows[0], orient="row").write_parquet(file := io.BytesIO())
    return file.getvalue()


def csv(rows):
    return "".join(",".join(row) + "\n" for row in rows).encode()


TABLES = {
    "상품 목록.csv": csv,
    "a.csv.gz": lambda rows: gzip.compress(csv(rows)),
    "a.xlsx": workbook,
    "a.parquet": parquet,
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_keeps_its_name_in_notes(bucket, built, name):
    bucket.restore({name: TABLES[name]([["loc", "lastmod"], ["/a", "2025-03-09"]])})
    done = built(f"{bucket.out}/{name}")
    assert done.dates == {"/a": "2025-03-09"}
    assert {note["file"] for note in done.report} == {f"{bucket.out}/{name}"}
    bucket.restore({name: b"\xff\xfe\xff"})
    with pytest.raises(UsageError, match=f"{bucket.out}/{name}"):
        built(f"{bucket.out}/{name}")


def test_a_prefix_of_pages_is_read_as_a_folder_is(bucket):
    files = {
        "index.html": page("", "", "/소개/", "/gone", "/a.pdf"),
        "소개/index.html": page("", "About", "/"),
        "draft.html": page('<meta name="robots" content="noindex">'),
        "a.pdf": "%PDF",
    }
    odd_keys = {"../up.html": b"", "소개": b"", "a//b.html": b""}
    bucket.restore(snapshot(site_folder(files)) | odd_keys)
    results = [build(source, BASE, robots=True) for source in (bucket.out, "dist")]
    assert bucket.snapshot() == snapshot("dist") | odd_keys
    assert results[0].notes[0].example.file == f"{bucket.out}/draft.html"
    there, here = (
        [(f.rule, f.url, f.file.removeprefix(target)) for f in check(target, pages=True).findings]
        for target in (bucket.out, "dist")
    )
    assert there == here == [("link-broken", f"{BASE}/gone", "/index.html")]
    with pytest.raises(UsageError, match="needs a folder on this machine"):
        build(bucket.out, BASE, lastmod="mtime")


def test_what_cannot_be_had_is_not_taken_for_absent(bucket, monkeypatch):
    bucket.restore({"sitemap.xml": urlset("/a").encode()})
    with pytest.raises(UsageError, match=f"does not exist. Did you mean {bucket.out}/sitemap.xml"):
        check(f"{bucket.out}/sitemap.xlm")
    with pytest.raises(IncompleteError, match="there is no bucket no-such-bucket"):
        check("s3://no-such-bucket/sitemap.xml")
    done = run("read", "s3://kim:hunter2@bucket/a")
    assert (done.returncode, "hunter2" in done.stderr) == (2, False)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    done = run("read", bucket.out)
    assert (done.returncode, "Could not connect" in done.stderr) == (3, True)


def test_content_dates_from_a_state_in_a_bucket(bucket):
    state = f"s3://{bucket.name}/jobs/site.state"

    def dates(text, **options):
        site_folder({"a.html": page("", "same"), "b.html": page("", text)})
        build("dist", BASE, out="site", lastmod="content", state=state, **options)
        return {url: bool(found.lastmod) for url, found in entries("site").items()}

    assert dates("old") == {"/a.html": False, "/b.html": False}
    saved = bucket.s3.cat_file(state)
    dates("new", dry_run=True)
    assert bucket.s3.cat_file(state) == saved
    assert dates("new") == {"/a.html": False, "/b.html": True}
    assert not list(Path().glob("*.state"))
    with pytest.raises(UsageError, match="would be served"):
        build("dist", BASE, out=bucket.out, lastmod="content", state=f"{bucket.out}/a.state")


def test_a_state_that_another_job_has_saved_meanwhile_is_not_overwritten(bucket):
    state = f"{bucket.out}/site.state"

    def other_job(*_):
        bucket.s3.pipe_file(state, b"theirs")

    with pytest.raises(IncompleteError, match="another job has changed it"):
        build(site_folder(["a.html"]), BASE, lastmod="content", state=state, progress=other_job)
    assert bucket.snapshot() == {"site.state": b"theirs"}


def test_a_crawl_goes_on_from_its_progress_in_a_bucket(bucket, serve):
    paths = [f"/{number}" for number in range(20)]
    site = serve(
        {
            "/": page("", "", *paths),
            **{path: page("", path) for path in paths[:10]},
            "*": Reply(status=503),
        }
    )
    site.routes["/robots.txt"] = site.routes["/sitemap.xml"] = Reply(status=404)
    with pytest.raises(IncompleteError):
        build(site.url, state=f"{bucket.out}/site.state")
    assert list(bucket.snapshot()) == ["site.state.crawl"]
    site.routes |= {path: page("", path) for path in paths}
    site.requests.clear()
    assert build(site.url, state=f"{bucket.out}/site.state").urls == 21
    assert ("/0" in site.paths, bucket.snapshot()) == (False, {})


def test_a_key_is_as_public_as_the_sitemap(bucket):
    build(["/a"], Site(BASE), out=bucket.out, name="map.xml", acl="public-read")
    key = run("notify", "--make-key", bucket.out).stdout.strip()
    assert bucket.snapshot()[f"{key}.txt"] == key.encode()
    grants = bucket.s3.call_s3("get_object_acl", Bucket=bucket.name, Key=f"www/{key}.txt")["Grants"]
    assert "AllUsers" in json.dumps(grants)


@pytest.mark.parametrize(
    "arguments",
    [
        "build p.txt --report",
        "check a.xml --output",
        "check a.xml --baseline",
        "match p.txt --output",
        "tags",
    ],
)
def test_what_a_bucket_cannot_be_is_not_said_to_be_missing(arguments):
    write("p.txt", "/a"), write("a.xml", urlset("/a"))
    done = run(*arguments.split(), "s3://bucket/a.csv", "--base-url", BASE)
    assert (done.returncode, "has to be on this machine" in done.stderr) == (2, True)
