"""No single page takes a job down. One that cannot be read is named, and keeps its live entry."""

import builtins
import errno
import sys
from pathlib import Path
from subprocess import run as run_process

import pytest
from support import BASE, entries, entry, page, posix_only, site_folder, urlset, write

from sitemapsmith import IncompleteError, Page, Site, build, check, match, tags

PUBLIC = 'html PUBLIC "-//W3C//DTD {}//EN"'
# The forms that the HTML Standard allows, calls obsolete, or names for its three modes.
DOCTYPES = [
    "html",
    'html SYSTEM "about:legacy-compat"',
    "html SYSTEM 'about:legacy-compat'",
    *(PUBLIC.format(name) for name in ("HTML 4.0", "HTML 4.01", "HTML 3.2 Final")),
    PUBLIC.format("HTML 4.0") + ' "http://www.w3.org/TR/REC-html40/strict.dtd"',
    PUBLIC.format("HTML 4.01") + ' "http://www.w3.org/TR/html4/strict.dtd"',
    PUBLIC.format("HTML 4.01 Transitional") + ' "http://www.w3.org/TR/html4/loose.dtd"',
    PUBLIC.format("HTML 4.01 Frameset"),
    PUBLIC.format("XHTML 1.0 Strict") + ' "http://www.w3.org/TR/xhtml1/DTD/xhtml1-strict.dtd"',
    PUBLIC.format("XHTML 1.0 Transitional"),
    PUBLIC.format("XHTML 1.1") + ' "http://www.w3.org/TR/xhtml11/DTD/xhtml11.dtd"',
    'html PUBLIC "-//IETF//DTD HTML 2.0//EN"',
    'html SYSTEM "http://www.ibm.com/data/dtd/v11/ibmxhtml1-transitional.dtd"',
    'html PUBLIC "HTML"',
    'html PUBLIC ""',
    "",
]
BILINGUAL = Site(BASE, locales={"ko": "/", "en": "/en/"})


def test_every_doctype_in_every_job(serve, built):
    # These words have the page taken apart, to see whether it is an error page.
    text = "<p>Once a module is found, the server loads it at the start.</p>" * 20
    files = {
        f"{folder}{number}.html": page("", f"{text} {folder}{number}").replace(
            "doctype html", f"DOCTYPE {doctype}"
        )
        for number, doctype in enumerate(DOCTYPES)
        for folder in ("", "en/")
    }
    files["index.html"] = page("", "", *(f"/{name}" for name in files))
    site_folder(files)
    assert len(tags("dist", BILINGUAL, write=True).outdated) == len(files) - 1
    assert len(match("dist", BILINGUAL).rows) == len(DOCTYPES) + 1
    build("dist", BILINGUAL, strict=True)
    assert (len(entries("dist")), check("dist", pages=True).ok) == (len(files), True)
    site = serve({f"/{name}": text for name, text in files.items()} | {"/": files["index.html"]})
    assert len(built(site.url).urls) == len(files)


def deny(monkeypatch, name):
    real_open = builtins.open

    def opened(file, *arguments, **keywords):
        if str(file).endswith(name):
            raise PermissionError(errno.EACCES, "Permission denied", file)
        return real_open(file, *arguments, **keywords)

    monkeypatch.setattr(builtins, "open", opened)


def trip_the_parser(monkeypatch, name):
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    def parser(data, **keywords):
        if b"Second" in data:
            raise SelectolaxError("Can't parse HTML")
        return LexborHTMLParser(data, **keywords)

    write(f"dist/{name}", page("<meta name=about content=Second>"))
    monkeypatch.setattr("sitemapsmith.pages.html.LexborHTMLParser", parser)


def nest_without_end(monkeypatch, name):
    write(f"dist/{name}", "<div>" * 100_000 + "<meta>")


@pytest.mark.parametrize("damage", [deny, trip_the_parser, nest_without_end])
def test_a_file_that_cannot_be_read_keeps_its_entry(built, monkeypatch, damage):
    site_folder(["index.html", "b.html"])
    build(["/", Page("/b.html", "2025-03-09")], BASE, out="live")
    damage(monkeypatch, "b.html")
    done = built("dist", out="live")
    assert done.dates == {"/": None, "/b.html": "2025-03-09"}
    assert "cannot be read" in done.notes("page-unreachable")[0]["message"]
    (note,) = built("dist").notes("page-unreachable")
    assert (note["file"], note["action"]) == (str(Path("dist/b.html")), "left out")
    write("dist/sitemap.xml", urlset("/", "/b.html"))
    assert check("dist", pages=True).exit_status == 3


def test_a_folder_that_mostly_cannot_be_read_is_not_published(built, monkeypatch):
    site_folder(["index.html", *(f"{number}-shut.html" for number in range(5))])
    deny(monkeypatch, "shut.html")
    with pytest.raises(IncompleteError, match=r"5 of its 6 pages.*Permission denied"):
        built("dist")


def test_a_crawled_page_that_cannot_be_read_keeps_its_entry(built, serve, monkeypatch):
    trip_the_parser(monkeypatch, "b.html")
    home = page("", "Home", "/a", "/b")
    site = serve({"/": home, "/a": page("", "First"), "/b": Path("dist/b.html").read_text()})
    write("live/sitemap.xml", urlset(entry("/b", "<lastmod>2025-03-09</lastmod>")))
    assert built(site.url, out="live").dates == {"/": None, "/a": None, "/b": "2025-03-09"}


def test_a_page_that_cannot_take_its_tags_does_not_stop_the_others(monkeypatch):
    site_folder(["a.html", "en/a.html"])
    real_replace = Path.replace

    def replace(path, target):
        if target.parent.name == "dist":
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_replace(path, target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(IncompleteError, match=r"a\.html: Permission denied"):
        tags("dist", BILINGUAL, write=True)
    assert "hreflang" in Path("dist/en/a.html").read_text()


WITHOUT_SEMAPHORES = """
import _multiprocessing, sitemapsmith

class SemLock(_multiprocessing.SemLock):
    def __new__(cls, *arguments):
        raise OSError(38, "Function not implemented")

_multiprocessing.SemLock = SemLock
print(sitemapsmith.build("dist", "https://www.example.com").urls)
"""


@posix_only
def test_a_large_folder_where_there_are_no_semaphores():
    site_folder([f"p/{number}-a.html" for number in range(3000)])
    done = run_process([sys.executable, "-c", WITHOUT_SEMAPHORES], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("3000\n", "")


PEAK = """
import re, sys, sitemapsmith
try:
    print(sitemapsmith.build(sys.argv[1], "https://www.example.com").urls)
except sitemapsmith.IncompleteError as error:
    print(error)
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10)
"""


def result_and_peak(source):
    done = run_process([sys.executable, "-c", PEAK, source], capture_output=True, text=True)
    result, mebibytes = done.stdout.splitlines()
    return result, int(mebibytes)


@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak from /proc")
def test_huge_pages_and_entries_keep_to_the_budget(serve):
    table = "<table>" + ("<tr>" + "<td>12</td>" * 10 + "</tr>") * 85_000
    pages = {f"/{name}": page("", f"<h1>{name}</h1>{table}") for name in "abcde"}
    urls, peak = result_and_peak(serve(pages | {"/": page("", "Home", *pages)}).url)
    assert (urls, peak < 512) == ("6", True)
    error, peak = result_and_peak(write("s.xml", urlset(entry("/a", "<b/>" * 5_000_000))))
    assert ("over 200,000 tags" in error, peak < 512) == (True, True)
