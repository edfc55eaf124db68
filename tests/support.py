"""Helpers for all tests. Output is parsed here with lxml, not with the product's reader."""

import gzip
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pytest
from lxml import etree

from sitemapsmith import Site, build
from sitemapsmith.reports.words import Words

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")

PROJECT = Path(__file__).resolve().parent.parent
SHARED = PROJECT.parent / "shared"
BASE = "https://www.example.com"
LINKED = "/blog/posts.xml"  # another system's sitemap, whose pages `entries` leaves out
COMMAND = [sys.executable, "-m", "sitemapsmith"]

needs_shared = pytest.mark.usefixtures("shared_files")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or limits")


def missing(what):
    """A real part that is missing skips its tests, but fails them in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")


def program(name, *folders):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, folders)])
    return shutil.which(name, path=path) or missing(name)


def run(*arguments, stdin=None, **details):
    details.setdefault("timeout", 120)
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", **details)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def write(name, content, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def xml_bytes(path):
    data = Path(path).read_bytes()
    return gzip.decompress(data) if str(path).endswith(".gz") else data


def snapshot(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def locs_of(path):
    return [loc.text for loc in etree.fromstring(xml_bytes(path)).iterfind("*/{*}loc")]


def urlset_files(folder, name="sitemap.xml"):
    entry = Path(folder) / name
    root = etree.fromstring(xml_bytes(entry))
    if root.tag.endswith("urlset"):
        return [entry]
    children = (loc.text for loc in root.iter("{*}loc") if loc.text != BASE + LINKED)
    return [entry.with_name(loc.rpartition("/")[2]) for loc in children]


@dataclass
class Entry:
    lastmod: str | None
    links: dict
    file: str
    element: object


def entries(folder, name="sitemap.xml"):
    """Each published URL, without the base, and its entry."""
    found = {}
    for path in urlset_files(folder, name):
        for url in etree.fromstring(xml_bytes(path)):
            links = [(a.get("hreflang"), short(a.get("href"))) for a in url.findall("{*}link")]
            loc = short(url.findtext("{*}loc"))
            assert loc not in found
            assert len(dict(links)) == len(links)
            found[loc] = Entry(url.findtext("{*}lastmod"), dict(links), path.name, url)
    return found


def short(url):
    return url.removeprefix(BASE)


@dataclass
class Built:
    result: object
    out: Path
    report: list

    @property
    def entries(self):
        return entries(self.out)

    @property
    def urls(self):
        return sorted(self.entries)

    @property
    def links(self):
        return {url: entry.links for url, entry in self.entries.items()}

    @property
    def dates(self):
        return {url: entry.lastmod for url, entry in self.entries.items()}

    @property
    def rules(self):
        return {note["rule"] for note in self.report}

    def notes(self, rule):
        return [note for note in self.report if note["rule"] == rule]


class Builder:
    """Builds into a new folder each time. Keywords go to `Site` or to `build`, as they fit."""

    def __init__(self, folder):
        self.folder, self.count = folder, 0

    def __call__(self, source, base=BASE, **options):
        self.count += 1
        out = Path(options.pop("out", self.folder / f"out{self.count}"))
        report = self.folder / f"report{self.count}.jsonl"
        keywords = inspect.signature(Site).parameters
        site = Site(base, **{name: options.pop(name) for name in list(options) if name in keywords})
        result = build(source, site, out=out, report=report, **options)
        return Built(result, out, [json.loads(line) for line in report.read_bytes().splitlines()])


NAMESPACES = (
    'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xhtml="http://www.w3.org/1999/xhtml" '
    'xmlns:image="http://www.google.com/schemas/sitemap-image/1.1" '
    'xmlns:video="http://www.google.com/schemas/sitemap-video/1.1" '
    'xmlns:news="http://www.google.com/schemas/sitemap-news/0.9"'
)


def document(tag, lines):
    """The first of the lines is line 3."""
    body = "\n".join(lines)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<{tag} {NAMESPACES}>\n{body}\n</{tag}>\n'


def absolute(url):
    return BASE + url if url.startswith("/") else url


def entry(url, more="", **links):
    tags = "".join(
        f'<xhtml:link rel="alternate" hreflang="{code.replace("_", "-")}" href="{absolute(href)}"/>'
        for code, href in links.items()
    )
    return f"<url><loc>{absolute(url)}</loc>{more}{tags}</url>"


def urlset(*items):
    return document("urlset", [item if item.startswith("<") else entry(item) for item in items])


def index(*urls):
    return document(
        "sitemapindex", [f"<sitemap><loc>{absolute(url)}</loc></sitemap>" for url in urls]
    )


def found(report, rule=None):
    """The rules above advice that a report has, or one rule's URLs."""
    if rule:
        return sorted(short(f.url or "") for f in report.findings if f.rule == rule)
    return {finding.rule for finding in report.findings if finding.severity != "advice"}


def page(head="", body="", *links):
    anchors = "".join(f'<a href="{href}">link</a>' for href in links)
    return f"<!doctype html>\n<html>\n<head>\n  <title>T</title>{head}\n</head>\n<body>{body}{anchors}</body></html>"


def hreflang(**links):
    return "".join(
        f'\n  <link rel="alternate" hreflang="{c.replace("_", "-")}" href="{href}">'
        for c, href in links.items()
    )


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def site_folder(files, folder="dist"):
    """From names, or from names and their contents."""
    for name in files:
        write(f"{folder}/{name}", files[name] if isinstance(files, dict) else page())
    return Path(folder)


KOREAN = Words("ko")


def english_left_in(korean):
    """Two lower-case words in a row, apart from what a message quotes of the input or of a library."""
    own = re.sub(
        r"'.*'|(XML 오류|첫 부분|응답이 없습니다): .*|meta refresh|html lang",
        "",
        korean,
        flags=re.S,
    )
    return re.findall(r"(?<!\S)[a-z']+ [a-z]+(?!\S)", own)
