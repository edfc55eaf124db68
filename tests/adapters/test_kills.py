"""What a build promises holds for every layout, in a folder and in a bucket."""

import itertools
import shutil
import subprocess
import sys
import time

import pytest
from support import BASE, LINKED, entries, locs_of, posix_only, snapshot, urlset, write

from sitemapsmith import IncompleteError, Site, build
from sitemapsmith.publish import lease
from sitemapsmith.publish.stores import store_at
from sitemapsmith.web.bucket_paths import any_path

pytestmark = posix_only

# Runs the real command, and kills it just before its nth change to the output.
KILLER = """
import os, sys
from sitemapsmith.cli.main import main
from sitemapsmith.publish import lease
from sitemapsmith.web.s3 import S3

left, lease.SECONDS = int(sys.argv.pop(1)), float(sys.argv.pop(1))
def step(name):
    global left
    left -= ".sitemapsmith-" not in name and not name.endswith(".lock")
    if left == 0:
        os.kill(os.getpid(), 9)
def watch(event, arguments):
    if event in ("os.rename", "os.remove") and "site" in os.fspath(arguments[0]).split(os.sep):
        step(os.fspath(arguments[event == "os.rename"]))
def call(s3, method, real=S3.call, **arguments):
    if method in ("put_object", "copy_object", "delete_object"):
        step(arguments["Key"])
    return real(s3, method, **arguments)
sys.addaudithook(watch)
S3.call = call
main()
"""
LAYOUT = {
    "name": "sitemap-index.xml",
    "files_url": "https://cdn.example.net/",
    "link_sitemaps": [LINKED],
}
FLAGS = ["--name", LAYOUT["name"], "--files-url", LAYOUT["files_url"], "--link-sitemap", LINKED]
FLAGS += ["--base-url", BASE, "--locale", "ko=/", "--locale", "en=/en/", "--max-urls", "8"]
SITE = Site(BASE, locales={"ko": "/", "en": "/en/"})


class Folder:
    out = "site"

    def snapshot(self):
        return snapshot("site")

    def restore(self, files):
        shutil.rmtree("site", ignore_errors=True)
        for name, data in files.items():
            write(f"site/{name}", data)


@pytest.fixture(params=["folder", "bucket"])
def place(request):
    place = Folder() if request.param == "folder" else request.getfixturevalue("bucket")
    place.restore({LINKED[1:]: urlset("/blog/a").encode()})
    return place


def start(place, source, *flags, step=-1, seconds=lease.SECONDS):
    command = [sys.executable, "-c", KILLER, str(step), str(seconds), "build", source, *FLAGS]
    return subprocess.Popen(
        [*command, "--out", place.out, *flags], stderr=subprocess.PIPE, text=True
    )


def finished(process):
    errors = process.communicate(timeout=120)[1]
    assert "Traceback" not in errors, errors
    return process.returncode


def table(name, **sections):
    rows = (f"{path},{section}\n" for section, paths in sections.items() for path in paths)
    return str(write(name, "loc,section\n" + "".join(rows)))


def whole(source):
    shutil.rmtree("whole", ignore_errors=True)
    write(f"whole{LINKED}", urlset("/blog/a"))
    build(source, SITE, out="whole", max_urls=8, **LAYOUT)
    return snapshot("whole")


def listed(place):
    shutil.rmtree("seen", ignore_errors=True)
    for name, data in place.snapshot().items():
        write(f"seen/{name}", data)
    assert locs_of(f"seen/{LAYOUT['name']}")[-1] == BASE + LINKED
    return entries("seen", LAYOUT["name"]).keys()


@pytest.mark.parametrize("flags", [[], ["--only-section", "ko"]], ids=["whole", "section"])
def test_kill_at_every_step(place, flags, monkeypatch):
    monkeypatch.setattr(lease, "SECONDS", 0.3)
    others = {"en": [f"/en/{n}" for n in range(5)], "shop": ["/mug"]}
    old = table("old.csv", ko=[f"/{n}" for n in range(4)], **others)
    new = table("new.csv", ko=[f"/{n}" for n in range(1, 12)], **others)
    before, expected = whole(old), whole(new)
    staying = {"/1", "/2", "/3", *others["en"], "/mug"}
    options = {"out": place.out, "max_urls": 8, **LAYOUT}
    for step in itertools.count(1):
        place.restore(before)
        status = finished(start(place, new, *flags, step=step, seconds=5))
        assert staying <= listed(place)
        # Another team comes first, and has to live with what the kill has left.
        build(new, SITE, only_section="shop", **options)
        assert staying <= listed(place)
        build(new, SITE, only_section="ko" if flags else None, **options)
        assert place.snapshot() == expected
        if status == 0:
            break
        assert status == -9
    assert step > 6


def test_teams_that_build_at_once_keep_each_others_sections(place):
    sections = {name: [f"/{name}/{n}" for n in range(20)] for name in ("blog", "docs", "shop")}
    sections["en"] = [f"/en/docs/{n}" for n in range(5)]
    source = table("all.csv", **sections)
    store = store_at(any_path(place.out))
    with store.lock():  # so that all of them want it at the same moment
        builds = [start(place, source, "--only-section", name) for name in sections]
        assert all("Waiting for another build" in process.stderr.readline() for process in builds)
    assert list(map(finished, builds)) == [0] * 4
    assert place.snapshot() == whole(source)


def test_a_lock_is_kept_for_as_long_as_its_holder_lives(bucket, monkeypatch):
    monkeypatch.setattr(lease, "SECONDS", 2)
    bucket.restore({LINKED[1:]: urlset("/blog/a").encode()})
    with store_at(any_path(bucket.out)).lock():
        process = start(bucket, table("p.csv", a=["/a"]), seconds=2)
        assert "Waiting for another build" in process.stderr.readline()
        time.sleep(5)
        assert bucket.snapshot().keys() == {LINKED[1:], lease.LOCK_NAME}
    assert (finished(process), list(listed(bucket))) == (0, ["/a"])


def test_a_build_that_stalled_past_its_lock_changes_nothing_more(bucket, monkeypatch):
    monkeypatch.setattr(lease, "SECONDS", 0.6)
    build(["/a"], BASE, out=bucket.out)
    theirs = bucket.snapshot() | {
        lease.LOCK_NAME: b"theirs",
        ".sitemapsmith-sitemap.xml": b"staged",
    }

    def stall(stage, *_):
        if stage == "Writing":
            bucket.restore(theirs)
            time.sleep(0.7)

    with pytest.raises(IncompleteError, match="another has taken its turn"):
        build(["/a", "/b"], BASE, out=bucket.out, progress=stall)
    assert bucket.snapshot() == theirs
