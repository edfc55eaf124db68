"""A Django project with no lasting disk."""

import itertools
import sys
from contextlib import suppress
from pathlib import Path

import django
import httpx
import pytest
from adapters.projects import environment, manage
from servers import free_port, running
from support import BASE, entries, found, posix_only, snapshot, write

from sitemapsmith import Page, build, check

FILL = """
from shop.models import Product
Product.objects.bulk_create(Product(slug=f"머그-{{n}}", updated=f"2025-03-0{{n % 9 + 1}}") for n in range({}, {}))
"""
SETTINGS = """
import os, sys
from shop.settings import *

ROOT_URLCONF = "served"
STORAGES = {{"default": {storage!r}}}
SITEMAPSMITH = {{"base_url": {url!r}, "storage": "default", "name": "sitemap_index.xml", "max_urls": 50, "stylesheet": True}}
DATABASES["default"]["NAME"] = "file:shop.db?mode=ro"

def refuse_writes(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and arguments[0] != os.devnull
    if (writes or event in ("os.mkdir", "os.rename", "os.remove")) and {is_read_only}:
        raise OSError(30, "Read-only file system", arguments[0])

sys.dont_write_bytecode = True
sys.addaudithook(refuse_writes)
"""
URLS = """
from django.urls import include, path
from shop.urls import urlpatterns as own

urlpatterns = [path("", include("sitemapsmith.contrib.django.urls")), *own]
"""
# It has no paths, cannot rename, and overwrites nothing. Like those for Google and Azure, it
# inflates what it reads, and like the second it lists whole paths.
PLAIN = """
import gzip
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, Storage

disk = FileSystemStorage("media")

class Plain(Storage):
    _save, delete, exists = disk._save, disk.delete, disk.exists

    def _open(self, name, mode):
        with disk.open(name) as file:
            return ContentFile(gzip.decompress(file.read()) if name.endswith(".gz") else file.read())

    def listdir(self, path):
        return [], [path + name for name in disk.listdir(path)[1]]
"""


@pytest.fixture(params=["s3", "disk", "plain"])
def storage(request):
    if request.param == "s3":
        options = {"bucket_name": request.getfixturevalue("bucket").name, "location": "www"}
        return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options | {"gzip": True}}
    if request.param == "disk":
        return {
            "BACKEND": "django.core.files.storage.FileSystemStorage",
            "OPTIONS": {"location": "media"},
        }
    return {"BACKEND": "plain.Plain"}


@posix_only
def test_the_view_serves_what_the_command_has_stored(storage):
    def publish(start, end):
        manage("shell", "-c", FILL.format(start, end)).check_returncode()
        done = manage("build_sitemap", "--settings", "settings")
        assert done.returncode == 0, done.stderr
        return done.stderr

    port = free_port()
    url, is_read_only = f"http://127.0.0.1:{port}", "S3" in storage["BACKEND"]
    write("settings.py", SETTINGS.format(storage=storage, url=url, is_read_only=is_read_only))
    write("served.py", URLS), write("plain.py", PLAIN)
    manage("migrate", "--run-syncdb").check_returncode()
    publish(0, 60)
    server = [
        sys.executable,
        "-m",
        "django",
        "runserver",
        "--noreload",
        "--settings",
        "settings",
        port,
    ]
    with running(server, port, env=environment()), httpx.Client(base_url=url) as client:
        report = check(f"{url}/sitemap_index.xml")
        assert (report.urls, found(report)) == (122, set())
        top, child = client.get("/sitemap_index.xml"), client.get(report.files[-1].name)
        assert top.headers["Content-Type"] == "application/xml; charset=utf-8"
        assert (child.headers["Content-Type"], child.content[:2]) == (
            "application/gzip",
            b"\x1f\x8b",
        )
        assert client.get("/sitemap.css").headers["Content-Type"].startswith("text/css")
        assert top.headers["Content-Length"] == str(len(top.content))
        head = client.head("/sitemap_index.xml")
        assert head.headers["ETag"] == top.headers["ETag"]
        if django.VERSION >= (5, 2):  # the development server of 4.2 removes this header
            assert head.headers["Content-Length"] == str(len(top.content))

        assert "written" not in publish(0, 0)
        unchanged = {"If-None-Match": top.headers["ETag"]}
        assert client.get("/sitemap_index.xml", headers=unchanged).status_code == 304
        if "plain" not in storage["BACKEND"]:
            since = {"If-Modified-Since": top.headers["Last-Modified"]}
            assert client.get("/sitemap_index.xml", headers=since).status_code == 304
        for path in ("/sitemap-none.xml.gz", "/.sitemapsmith.lock", "/sitemap_index.xml%0A"):
            assert client.get(path).status_code == 404
        assert client.post("/sitemap_index.xml").status_code == 405

        publish(60, 200)
        assert client.get("/sitemap_index.xml", headers=unchanged).status_code == 200
        assert check(f"{url}/sitemap_index.xml").urls == 402
    assert Path("media").exists() != is_read_only


def test_a_storage_that_does_not_exist():
    done = manage("build_sitemap", "--storage", "nowhere")
    assert (done.returncode, "The storage nowhere cannot be used" in done.stderr) == (2, True)


class Killed(BaseException):
    pass


def test_a_storage_that_cannot_rename_is_whole_wherever_a_build_dies(monkeypatch):
    from django.conf import settings
    from django.core.files.storage import InMemoryStorage

    from sitemapsmith.contrib.django.storage import StorageStore

    class Mortal(InMemoryStorage):
        left = -1

        def step(self):
            self.left -= self.left > 0
            if not self.left:
                raise Killed

        def _save(self, name, content):
            self.step()
            return super()._save(name, content)

        def delete(self, name):
            self.step()
            super().delete(name)

    def sections(first, second):
        return [
            Page("/a", section="a"),
            Page("/1", section=first),
            Page("/2", section=second),
            Page("/b", section="b"),
        ]

    def served(store, folder):
        for name in store.names():
            write(f"{folder}/{name}", store.read(name))
        return folder

    if not settings.configured:
        settings.configure()
    monkeypatch.setattr("sitemapsmith.publish.lease.SECONDS", 0.05)
    monkeypatch.setattr("sitemapsmith.publish.lease.RENEWALS", 0.001)
    build(sections("b", "a"), BASE, out="folder")
    for step in itertools.count(1):
        store = StorageStore(storage := Mortal(), "maps")
        build(sections("a", "b"), BASE, out=store)
        storage.left = step
        with suppress(Killed):
            build(sections("b", "a"), BASE, out=store)
        has_died, storage.left = not storage.left, -1
        assert len(entries(served(store, f"killed{step}"))) == 4
        build(sections("b", "a"), BASE, out=store)
        assert snapshot(served(store, f"next{step}")) == snapshot("folder")
        assert sorted(storage.listdir("maps")[1]) == store.names()
        if not has_died:
            break
    assert step > 20
