import json
import shutil
from pathlib import Path

import pytest
from servers import Reply
from support import BASE, entry, index, run, short, urlset, write

from sitemapsmith import UsageError, build, notify

KEY = "0123456789abcdef"


@pytest.fixture
def sitemaps():
    new = urlset(
        "/same",
        entry("/changed", "<lastmod>2025-03-09</lastmod>"),
        "/added",
        "https://example.kr/a",
    )
    return write("old.xml", urlset("/same", "/changed", "/removed")), write("new.xml", new)


def test_changes_go_by_host(serve, sitemaps):
    engine = serve({"/indexnow": [Reply(status=429), Reply(status=202)]})
    done = run(
        "notify",
        *sitemaps,
        "--key",
        KEY,
        "--endpoint",
        f"{engine.url}/indexnow",
        "--auth",
        "kim:pw",
    )
    assert done.returncode == 0
    assert KEY not in done.stdout + done.stderr
    assert not any(headers["Authorization"] for _, headers, _ in engine.requests)
    assert [json.loads(body) for _, _, body in engine.requests[1:]] == [
        {"host": "example.kr", "key": KEY, "urlList": ["https://example.kr/a"]},
        {
            "host": "www.example.com",
            "key": KEY,
            "urlList": [f"{BASE}/added", f"{BASE}/changed", f"{BASE}/removed"],
        },
    ]


def test_urls_are_sent_as_a_crawler_asks_for_them():
    listed = ["HTTPS://WWW.Example.com:443/소개#top", BASE, "https://kim:hunter2@www.example.com/a"]
    new = write("new.txt", "\n".join(listed))
    done = run("notify", write("old.xml", urlset()), new, "--key", KEY, "--dry-run")
    assert {f"{BASE}/", f"{BASE}/%EC%86%8C%EA%B0%9C"} < set(done.stdout.split())
    assert "1 URL: not sent: not absolute, or with credentials" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr


def test_batches_of_10000(serve):
    engine = serve({"*": ""})
    new = write("new.xml", urlset(*(f"/{number}" for number in range(10_001))))
    results = notify(
        write("old.xml", urlset()), new, key=KEY, endpoint=engine.url, key_location="/k.txt"
    )
    assert [(len(result.urls), result.accepted) for result in results] == [
        (10_000, True),
        (1, True),
    ]
    assert json.loads(engine.requests[0][2])["keyLocation"] == f"{BASE}/k.txt"


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "malformed"),
        (403, "/KEY.txt"),
        (422, "not of this host"),
        (429, "later"),
        (500, "HTTP 500"),
    ],
)
def test_each_refusal_has_a_plain_message(serve, sitemaps, status, words):
    result = notify(*sitemaps, key=KEY, endpoint=serve({"*": Reply(status=status)}).url)[0]
    assert not result.accepted
    assert words in result.message


def test_when_nothing_is_sent(serve, sitemaps):
    engine = serve({"*": Reply(status=403)})
    options = ["--key", KEY, "--endpoint", engine.url]
    assert len(run("notify", *sitemaps, *options, "--dry-run").stdout.split()) == 4
    assert run("notify", "old.xml", "old.xml", *options).returncode == 0
    assert run("notify", "old.xml", write("cut.xml", index("/gone.xml")), *options).returncode == 3
    assert run("notify", *sitemaps, *options, "--key", "short").returncode == 2
    assert engine.requests == []
    assert run("notify", *sitemaps, *options).returncode == 3


def test_making_a_key():
    key = run("notify", "--make-key", ".").stdout.strip()
    assert Path(f"{key}.txt").read_text() == key
    assert len(bytes.fromhex(key)) == 16


@pytest.mark.parametrize("command", [["diff"], ["notify", "--key", KEY, "--dry-run"]])
@pytest.mark.parametrize("writer", ["ours", "theirs"])
def test_a_copy_of_an_index_is_not_taken_for_the_old_sitemap(command, writer):
    if writer == "ours":
        build(["/a", "/b"], BASE, out=".", max_urls=1)
    else:
        write("sitemap.xml", index("/pages.xml")), write("pages.xml", urlset("/a"))
    shutil.copy("sitemap.xml", "old.xml")
    done = run(*command, "old.xml", "sitemap.xml")
    assert (done.returncode, "copy the whole folder" in done.stderr) == (2, True)
    assert run(*command, ".", "sitemap.xml").returncode == 0


def test_a_copied_index_is_told_by_its_stamp_beside_a_live_site(serve):
    build(["/a", "/b"], BASE, out=".", max_urls=1)
    shutil.copy("sitemap.xml", "old.xml")
    with pytest.raises(UsageError, match="copy the whole folder"):
        notify("old.xml", serve({"/sitemap.xml": urlset("/a")}).url, key=KEY, dry_run=True)


@pytest.mark.parametrize(
    ("location", "site", "key_url", "sent"),
    [
        ("k.txt", None, f"{BASE}/k.txt", ["/blog/a", "/shop/a", "https://example.kr/a"]),
        ("k.txt", f"{BASE}/shop/", f"{BASE}/shop/k.txt", ["/shop/a", "https://example.kr/a"]),
        (f"{BASE}/shop/k.txt", None, f"{BASE}/shop/k.txt", ["/shop/a"]),
    ],
)
def test_a_key_covers_only_its_own_folder_and_host(serve, location, site, key_url, sent):
    engine, urls = serve({"*": ""}), ["/blog/a", "/shop/a", "https://example.kr/a"]
    old, new = write("old.xml", urlset()), write("new.xml", urlset(*urls, "/a?password=hunter2"))
    results = notify(old, new, site, key=KEY, endpoint=engine.url, key_location=location)
    messages = {(message := json.loads(body))["host"]: message for _, _, body in engine.requests}
    assert messages["www.example.com"]["keyLocation"] == key_url
    assert sorted(short(url) for message in messages.values() for url in message["urlList"]) == sent
    unsent = [short(url) for result in results if not result.accepted for url in result.urls]
    assert sorted(unsent) == sorted({*urls, "/a?password=***"} - set(sent))
