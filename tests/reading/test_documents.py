import gzip
import io
import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BASE, NAMESPACES, entry, found, run, urlset, write

from sitemapsmith import IncompleteError, check, read
from sitemapsmith.clean.fields import NESTED_NAMES, TAG_NAMES
from sitemapsmith.clean.media import one_line
from sitemapsmith.model.batch import Coverage, Document
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.limits import SITEMAP_NS
from sitemapsmith.pipeline.tables import tabulate
from sitemapsmith.sources.sitemap import sitemap_batches
from sitemapsmith.xml import bytestream, document, walk
from sitemapsmith.xml.plain_columns import TagColumn

URLS = [f"{BASE}/소개?a=1&region=kr&copy=2", f"{BASE}/b"]
CLEAN = urlset(*(url.replace("&", "&amp;") for url in URLS))
PREFIXED = (
    CLEAN.replace("<url", "<s:url")
    .replace("</url", "</s:url")
    .replace("loc>", "s:loc>")
    .replace("xmlns=", "xmlns:s=")
)
SPELLINGS = {
    "clean": (CLEAN, None),
    "BOM": ("\ufeff" + CLEAN, None),
    "CRLF": (CLEAN.replace("\n", "\r\n"), None),
    "blank lines first": ("\n\n" + CLEAN, "malformed-xml"),
    "a warning first": ("<br /><b>Warning</b>: x\n" + CLEAN, "malformed-xml"),
    "text after": (CLEAN + "<script>x()</script>", "malformed-xml"),
    "two documents": (urlset(URLS[0].replace("&", "&#38;")) + urlset(URLS[1]), "malformed-xml"),
    "CDATA": (urlset(*(f"<url><loc><![CDATA[{url}]]></loc></url>" for url in URLS)), None),
    "an entry in a comment": (CLEAN.replace("</urlset>", f"<!-- {entry('/old')} & -->\n</urlset>"), None),
    "prefixes": (PREFIXED, None),
    "wrong namespace": (CLEAN.replace("http://www.sitemaps", "https://www.sitemaps"), "wrong-namespace"),
    "no namespace": (CLEAN.replace(SITEMAP_NS, ""), "wrong-namespace"),
    "undeclared prefix": (CLEAN.replace(NAMESPACES, SITEMAP_NS).replace("/b</loc>", "/b</loc><x:y/>"), "malformed-xml"),
    "raw ampersands": (urlset(*URLS), "malformed-xml"),
    "UTF-16": (CLEAN.replace("UTF-8", "UTF-16").encode("utf-16"), "not-utf8"),
    "EUC-KR": (CLEAN.replace("UTF-8", "EUC-KR").encode("euc-kr"), "not-utf8"),
    "gzip": (gzip.compress(CLEAN.encode()), None),
    "gzip twice": (gzip.compress(gzip.compress(CLEAN.encode())), "bad-gzip"),
    "gzip in two members": (gzip.compress(CLEAN[:99].encode()) + gzip.compress(CLEAN[99:].encode()), None),
    "text": ("\n".join(URLS) + "\n\n", None),
    "RSS": (f"<rss><channel><link>/</link><item><link>{URLS[0].replace('&', '&amp;')}</link></item><item><guid>{URLS[1]}</guid></item></channel></rss>", None),
    "Atom": (f'<feed xmlns="http://purl.org/atom/ns#"><entry><link rel="edit" href="/e"/><link href="{URLS[0]}"/></entry><entry><link rel="alternate" href="{URLS[1]}"/></entry></feed>', "malformed-xml"),
}  # fmt: skip


@pytest.fixture(params=["whole", "in pieces"])
def pieces(request, monkeypatch):
    if request.param == "in pieces":
        monkeypatch.setattr(bytestream, "PIECE_BYTES", 67)
        monkeypatch.setattr(document, "START_CHARACTERS", 420)


@pytest.mark.parametrize("name", ["sitemap.xml", "sitemap.xml.gz"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_url_comes_out_exact(pieces, name, spelling):
    content, rule = SPELLINGS[spelling]
    reading = read(write(name, content))
    assert [page.loc for page in reading] == URLS
    assert {fault.rule for fault in reading.faults} - {"unknown-tag"} == ({rule} if rule else set())


def test_a_raw_ampersand_halfway_has_its_line(pieces):
    urls = [f"/{number}?a&amp;b" for number in range(50)]
    reading = read(write("s.xml", urlset(*urls[:20], "/x?a&region=kr&copy;", *urls[20:])))
    pages = list(reading)
    assert (pages[20].loc, pages[21].loc) == (f"{BASE}/x?a&region=kr&copy;", f"{BASE}/20?a&b")
    assert [page.line for page in pages] == list(range(3, 54))
    assert [(fault.rule, fault.line) for fault in reading.faults] == [("malformed-xml", 23)]


def test_bytes_that_are_not_utf8_keep_their_value():
    reading = read(write("s.xml", urlset("/서울").encode("euc-kr")))
    assert [page.loc for page in reading] == [f"{BASE}/%BC%AD%BF%EF"]
    assert [(fault.rule, fault.line) for fault in reading.faults] == [("not-utf8", 3)]


@pytest.mark.parametrize(
    "content",
    [
        urlset("/a", "/b", "/cut-off").partition("-off")[0],
        urlset("/a", "/x<y", "/b"),
        urlset("/a", f"<url><loc>{BASE}/open</loc>", "/b"),
        urlset("/a", f"<URL><LOC>{BASE}/x</LOC></URL>", "/b"),
        gzip.compress(urlset("/a", "/b").encode())[:-5],
    ],
)
def test_damage_costs_only_itself_and_is_never_taken_for_whole(content):
    done = run("read", write("s.xml", content))
    assert (done.returncode, done.stdout.split()) == (3, [f"{BASE}/a", f"{BASE}/b"])
    with pytest.raises(IncompleteError):
        list(read("s.xml"))
    assert check("s.xml").exit_status == 3


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<!DOCTYPE html>\n<html><body>App</body></html>", "HTML page"),
        ("", "empty"),
        ("Not Found", "Not Found"),
    ],
)
@pytest.mark.parametrize("command", ["read", "check"])
def test_what_is_no_sitemap_is_never_zero_urls(command, content, words):
    done = run(command, write("sitemap.xml", content))
    assert done.returncode == 3
    assert words in done.stdout + done.stderr
    assert "0 URLs" not in done.stdout + done.stderr


def test_every_field_is_read():
    more = "<lastmod>2025-03-09</lastmod><changefreq>daily</changefreq><priority>0.5</priority>"
    more += "<image:image><image:loc>/i.png?a&amp;b</image:loc></image:image>"
    (page,) = read(write("s.xml", urlset(entry("/a", more, ko="/a"))))
    assert (page.lastmod, page.priority, page.file) == (date(2025, 3, 9), 0.5, "s.xml")
    assert json.loads(run("read", "s.xml", "--format", "jsonl").stdout) == {
        "loc": f"{BASE}/a",
        "lastmod": "2025-03-09",
        "changefreq": "daily",
        "priority": 0.5,
        "alternates": {"ko": f"{BASE}/a"},
        "images": ["/i.png?a&b"],
        "file": "s.xml",
        "line": 3,
    }


def test_text_stays_text_in_a_terminal_and_a_spreadsheet():
    write("s.xml", urlset("=cmd|x", "/a&#10;b&#x9b;"))
    assert run("read", "s.xml").stdout == f"=cmd|x\n{BASE}/a\\nb\\x9b\n"
    assert run("read", "s.xml", "--format", "csv").stdout.splitlines()[1].startswith("'=cmd|x,")


def test_standard_input():
    assert run("read", "-", stdin=CLEAN).stdout.split() == URLS


def events_of(data):
    rows, faults = [], []
    for event in document.read_document(io.BytesIO(data), Document("s.xml")):
        if isinstance(event, Issue):
            faults.append(event)
        else:
            columns = (event.values(name) for name in ("loc", "line", *TAG_NAMES, *NESTED_NAMES))
            rows += ([value or None for value in row] for row in zip(*columns, strict=True))
    return rows, faults


VIDEO = (
    "<video:video>\n<video:title> 린넨 &amp;lt; </video:title>"
    '<video:description>A hreflang="ja" href="/c"</video:description>'
    '<video:player_loc allow_embed="yes">/p</video:player_loc>'
    "<video:tag>a</video:tag><video:tag></video:tag>"
    '<video:restriction relationship="deny">US</video:restriction>'
    '<video:uploader info="/u?a&amp;b">Shop</video:uploader></video:video>'
)
SEED = urlset(
    entry(
        "/소개?x&amp;y", "<lastmod>2025-03-09</lastmod><priority>0.5</priority>", ko="/a", en="/b"
    ),
    entry("/b", "\n <image:image>\n<image:loc>/i.png</image:loc></image:image>", ko="/a"),
    entry("/v", VIDEO + "<video:video></video:video>", ko="/v"),
    "<url><loc><![CDATA[/c?x&y&amp;z]]></loc><lastmod><![CDATA[2025-03-09]]></lastmod></url>",
).encode()
JUNK = [*(bytes([byte]) for byte in b"<>&\"'/ \n\t\0\x0b\xff:="), b"]]>", b"<!--", b"-->", b"<![CDATA[", b"&#0;", b"&#65;", b"</url>", b"<url>", b"<?x?>", b"<priority>1</priority>", b"<video:title>2</video:title>", b"\xef\xbf\xbe", b"\xc2\xa0", b""]  # fmt: skip
edits = st.lists(
    st.tuples(st.integers(0, len(SEED)), st.integers(0, 3), st.sampled_from(JUNK)), max_size=3
)


def test_the_seed_takes_the_quick_way(monkeypatch):
    monkeypatch.setattr(document.EntryCollector, "add", lambda _, root, __: slow.extend(root))
    slow = []
    rows, faults = events_of(SEED)
    links, _, (video, _), _ = rows[2][-4:]
    assert (slow, faults, links) == ([], [], (("ko", f"{BASE}/v"),))
    assert (video.title, video.tags) == ("린넨 &lt;", ["a", ""])
    assert (video.uploader_info, video.restriction) == ("/u?a&b", "deny US")


def edited(changes):
    data = SEED
    for position, length, junk in changes:
        data = data[: len(data) - position] + junk + data[len(data) - position + length :]
    return data


@settings(max_examples=1500)
@given(edits)
def test_the_quick_reader_agrees_with_the_full_one_and_neither_crashes(changes):
    data = edited(changes)
    quick = events_of(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(document, "plain_entries", lambda *_: None)
        assert events_of(data) == quick


def frames_of(data):
    """What the stages get of each entry: its links, its images and its videos."""
    events = document.read_document(io.BytesIO(data), Document("s.xml"))
    (batch,) = sitemap_batches(events, "s.xml", Coverage.WHOLE)
    if not batch.rows:
        return None
    table = tabulate(batch, lambda _: 0)
    links = []
    if "set" in table.rows:
        linked = table.rows.join(table.links, "set", maintain_order="left_right")
        links = linked.select("row", "code", "loc_right").rows()
    videos = [
        {
            name: one_line(value) if isinstance(value, str) else value
            for name, value in video.items()
            if value
        }
        for video in ([] if table.videos is None else table.videos.to_dicts())
    ]
    return links, [] if table.images is None else table.images.rows(), videos


@settings(max_examples=300)
@given(edits)
def test_reading_in_columns_agrees_with_reading_one_by_one(changes):
    data = edited(changes)
    one_by_one = events_of(data), frames_of(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(document, "FEWEST_FOR_COLUMNS", 0)
        assert (events_of(data), frames_of(data)) == one_by_one


def test_the_seed_is_read_in_columns_if_it_is_large(monkeypatch):
    monkeypatch.setattr(document, "FEWEST_FOR_COLUMNS", 0)
    (batch,) = document.read_document(io.BytesIO(SEED), Document("s.xml"))
    assert {type(batch.columns[name]) for name in ("alternates", "images", "videos")} == {TagColumn}


@pytest.mark.parametrize("gap", ["", "\n", "\n\t\t"])
@pytest.mark.parametrize("links_come_first", [False, True])
def test_large_files_read_ahead_give_the_same_pages_in_order(monkeypatch, gap, links_come_first):
    def page(number):
        link = f'<xhtml:link rel="alternate" hreflang="en" href="{BASE}/en/{number // 2}?a&amp;b"/>'
        tags = [f"<lastmod>2025-03-{number % 28 + 1:02}</lastmod>", link * (number % 3 > 0)]
        odd = "<!-- odd -->" * (number == 700)
        return gap.join(
            [
                "<url>",
                f"<loc>{BASE}/머그/{number}</loc>",
                *tags[:: -1 if links_come_first else 1],
                odd,
                "</url>",
            ]
        )

    names = [f"{number}.xml" for number in range(6)]
    for number, name in enumerate(names):
        write(name, urlset(*map(page, range(number * 300, number * 300 + 300))))
    children = "".join(
        f"<sitemap><loc>{BASE}/{name}</loc></sitemap>"
        for name in [*names[:4], "lost.xml", *names[4:]]
    )
    index = write("sitemap.xml", f'<sitemapindex xmlns="{SITEMAP_NS}">{children}</sitemapindex>')

    def results():
        pages = []
        with pytest.raises(IncompleteError, match=r"lost\.xml"):
            pages += (page.to_dict() for page in read(index))
        return pages, check(index, BASE).to_dict()

    monkeypatch.setattr(bytestream, "PIECE_BYTES", 2000)
    monkeypatch.setattr(document, "START_CHARACTERS", 2000)
    one_by_one = results()
    monkeypatch.setattr(document, "FEWEST_FOR_COLUMNS", 100)
    monkeypatch.setattr(walk, "FEWEST_FOR_COLUMNS", 100)
    monkeypatch.setattr(document, "MOST_FOR_COLUMNS", 15_000)
    assert results() == one_by_one
    assert len(one_by_one[0]) == 1800


def test_an_oversized_sitemap_is_read_and_reported():
    rows = (entry(f"/{'p' * 150}/{number}") for number in range(510_000))
    report = check(write("s.xml", urlset(*rows)))
    assert report.files[0].bytes > 100_000_000
    assert (report.urls, report.complete, found(report)) == (
        510_000,
        True,
        {"too-large", "too-many-urls"},
    )


@pytest.mark.parametrize("name", ["unicode_escape", "idna", "rot13", "iso-2022-kr"])
def test_a_declared_encoding_that_is_none(name):
    assert found(check(write("s.xml", urlset(r"/\ud800").replace("UTF-8", name)))) == {"not-utf8"}


def test_a_table_is_not_taken_for_a_text_sitemap():
    assert found(check(write("p.csv", f"url,date\n{BASE}/a,2025-03-09"))) == {"not-a-sitemap"}
