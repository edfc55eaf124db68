import itertools
import os
import select
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from support import BASE, COMMAND, entries, posix_only, run, snapshot, write

from sitemapsmith import IncompleteError, Page, RefusedError, UsageError, build

OPTIONS = ["--base-url", BASE, "--max-urls", "40"]

# Runs the real command, and kills it just before its nth change to the folder.
KILLER = """
import os, sys
from sitemapsmith.cli.main import main
left = int(sys.argv.pop(1))
def watch(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and "site" in os.fspath(arguments[0]).split(os.sep):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(watch)
main()
"""


def listing(name, numbers):
    return write(name, "".join(f"{BASE}/p/{number}\n" for number in numbers))


def kill_at(step, *arguments):
    command = [sys.executable, "-c", KILLER, str(step), "build", *arguments, *OPTIONS]
    return subprocess.run([*command, "--out", "site"], capture_output=True).returncode


def fresh(source, *options):
    shutil.rmtree("fresh", ignore_errors=True)
    assert run("build", source, *OPTIONS, *options, "--out", "fresh").returncode == 0
    return snapshot("fresh")


@posix_only
@pytest.mark.parametrize(
    ("old", "new"), [(range(30), range(60)), (range(60), range(5, 95)), (range(60), range(30))]
)
def test_kill_at_every_step(old, new):
    listing("old.txt", old), listing("new.txt", new)
    expected = fresh("new.txt")
    for step in itertools.count(1):
        shutil.rmtree("site", ignore_errors=True)
        build("old.txt", BASE, out="site", max_urls=40)
        status = kill_at(step, "new.txt")
        assert {f"/p/{number}" for number in set(old) & set(new)} <= entries("site").keys()
        build("new.txt", BASE, out="site", max_urls=40)
        assert snapshot("site") == expected
        if status == 0:
            break
        assert status == -9
    assert step > 3


@posix_only
def test_a_full_disk_changes_nothing():
    import resource

    def allow_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1200, 1200))

    run("build", listing("old.txt", range(60)), *OPTIONS, "--out", "site")
    before = snapshot("site")
    new = listing("new.txt", range(900))
    done = run("build", new, *OPTIONS, "--out", "site", preexec_fn=allow_small_files)
    assert done.returncode == 3
    assert "Cannot write to site" in done.stderr
    assert snapshot("site") == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_temporary_folder_changes_nothing(built, monkeypatch):
    before = snapshot(built(["/a"], out="site").out)
    monkeypatch.setattr("sitemapsmith.bulk.memory.budget", lambda: 1)
    monkeypatch.setattr("tempfile.TemporaryFile", partial(Path("/dev/full").open, "r+b"))
    with pytest.raises(IncompleteError, match=r"No space left.*TMPDIR"):
        built(["/b"], out="site")
    assert snapshot("site") == before


def test_a_source_that_raises_changes_nothing(built):
    def pages():
        yield from (f"/{number}" for number in range(40_000))
        raise ConnectionError

    before = snapshot(built(["/a"], out="site").out)
    with pytest.raises(ConnectionError):
        built(pages(), out="site")
    assert snapshot("site") == before


def test_builds_at_once_take_turns():
    sources = [listing(f"{size}.txt", range(size)) for size in (1500, 2000, 2900)]
    expected = [fresh(source) for source in sources]
    builds = [subprocess.Popen([*COMMAND, "build", s, *OPTIONS, "--out", "site"]) for s in sources]
    assert [process.wait() for process in builds] == [0, 0, 0]
    assert snapshot("site") in expected


def test_stale_files_go_and_other_peoples_stay(built):
    built([f"/{number}" for number in range(90)], out="site", max_urls=10, stylesheet=True)
    theirs = {
        "sitemap-press.xml": b"<urlset/>",
        "sitemap-old.xml": Path("site/sitemap.xml").read_bytes(),
    }
    for name, data in theirs.items():
        write(f"site/{name}", data)
    built(["/a"], out="site", allow_shrink=True)
    assert snapshot("site") == snapshot(built(["/a"]).out) | theirs


def test_a_host_that_has_gone_is_removed(built):
    built(
        ["/a", "https://example.kr/a"], out="site", locales={"en": "/", "ko": "https://example.kr/"}
    )
    built(["/a"], out="site")
    assert os.listdir("site") == ["sitemap.xml"]  # noqa: PTH208


def test_someone_elses_file_is_not_overwritten(built):
    write("site/sitemap-press.xml", "<urlset/>")
    with pytest.raises(UsageError, match="not written by sitemapsmith"):
        built([Page("/a", section="press")], out="site", gzip=False)
    assert snapshot("site") == {"sitemap-press.xml": b"<urlset/>"}


def test_unchanged_files_are_not_rewritten(built):
    def identities():
        built([f"/{number}" for number in range(50)], out="site", max_urls=10, robots=True)
        return {
            path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path("site").iterdir()
        }

    assert identities() == identities()


@posix_only
def test_the_web_server_can_read_whatever_the_umask():
    run("build", listing("p.txt", range(50)), *OPTIONS, "--robots", "--out", "a/site", umask=0o077)
    assert {path.stat().st_mode & 0o777 for path in Path("a/site").iterdir()} == {0o644}
    assert Path("a/site").stat().st_mode & 0o777 == Path("a").stat().st_mode & 0o777 == 0o755


def test_shrinking_by_over_half_is_refused(built):
    pages = [f"/{number}" for number in range(100)]
    before = snapshot(built(pages, out="site", max_urls=30).out)
    with pytest.raises(RefusedError, match=r"lists 100 URLs.*49.*--allow-shrink"):
        built(pages[:49], out="site")
    assert snapshot("site") == before
    assert len(built(pages[:49], out="site", allow_shrink=True).urls) == 49


def test_no_url_is_an_error():
    done = run("build", write("p.txt", "https://other.example/a"), *OPTIONS)
    assert done.returncode == 2
    assert "host-mismatch" in done.stderr
    assert "The source is empty" in run("build", write("p.txt", ""), *OPTIONS).stderr
    assert not Path("public").exists()


@pytest.mark.parametrize(("option", "status"), [("--dry-run", 0), ("--strict", 1)])
def test_nothing_is_written(option, status):
    assert (
        run("build", write("p.txt", "/a\nmailto:a@b.c"), *OPTIONS, "--robots", option).returncode
        == status
    )
    assert not Path("public").exists()


def test_strict_accepts_what_was_only_mended_or_excluded(built):
    assert built(["/a#x", "/b"], strict=True, exclude=["/b"]).urls == ["/a"]


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (b"#DaumWebMasterTool:\xb0\xa1\r\nUser-agent: *", b"\r\nSitemap: %s\r\n"),
        (b"Sitemap: https://www.example.com/sitemap.xml.gz\n", b"Sitemap: %s\n"),
        (b"sitemap:https://www.example.com/sitemap.xml # ours", b""),
    ],
)
def test_robots_keeps_every_other_byte(built, before, added):
    robots = write("site/robots.txt", before)
    built(["/a"], out="site", robots=True)
    assert robots.read_bytes() == before + added.replace(b"%s", f"{BASE}/sitemap.xml".encode())


@pytest.mark.parametrize("report", ["public/report.jsonl", "p.txt"])
def test_a_report_is_not_served_and_overwrites_no_source(report):
    assert run("build", write("p.txt", "/a"), *OPTIONS, "--report", report).returncode == 2
    assert Path("p.txt").read_text() == "/a"


@posix_only
def test_a_page_that_changes_section_is_listed_wherever_the_kill_falls():
    rows = "loc,section\n/a,a\n/b,b\n/c,c\n/one,{}\n/two,{}\n"
    write("old.csv", rows.format(*"ab")), write("new.csv", rows.format(*"ba"))
    expected = fresh("new.csv")
    for step in itertools.count(1):
        shutil.rmtree("site", ignore_errors=True)
        build("old.csv", BASE, out="site")
        status = kill_at(step, "new.csv")
        assert len(entries("site")) == 5
        kill_at(step, "new.csv")  # a second kill meets what the first one left
        assert len(entries("site")) == 5
        assert build("new.csv", BASE, out="site").urls_before == 5
        assert snapshot("site") == expected
        if status == 0:
            break
    assert step > 6


@posix_only
def test_a_build_that_waits_for_the_lock_says_so():
    import fcntl

    Path("site").mkdir()
    handle = os.open("site", os.O_RDONLY)
    fcntl.flock(handle, fcntl.LOCK_EX)
    command = [*COMMAND, "build", listing("p.txt", [1]), *OPTIONS, "--out", "site"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert select.select([process.stderr], [], [], 60)[0]
            assert "Waiting for another build" in process.stderr.readline()
        finally:
            os.close(handle)
        process.communicate()
    assert (process.returncode, list(entries("site"))) == (0, ["/p/1"])


def test_a_robots_txt_that_is_no_plain_text_is_left_alone(built):
    robots = write("site/robots.txt", "User-agent: *", "utf-16")
    before = robots.read_bytes()
    with pytest.raises(UsageError, match="would damage it"):
        built(["/a"], out="site", robots=True)
    assert snapshot("site") == {"robots.txt": before}
