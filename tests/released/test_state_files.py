"""What earlier versions stored opens whole.

The files beside this one were written for `ROUTES` behind a proxy: version 1 by release 0.1.0
(commit 00ae8b1), and the others by release 0.2.0 (commit b098c25).
`content-N.state` is from a build with --lastmod content.
`crawl-N.state` is from one that --max-pages 4 stopped, with --concurrency 1, while /shut answered 403.
"""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from servers import Reply
from support import hreflang, page

# Progress counts only for the address that it was made at. Every request goes to the proxy.
START = "http://127.0.0.1:9/"
DATED = '<meta property="article:modified_time" content="2025-03-09">'
ROUTES = {
    "": page("", "Home", "/en", "/shut", "/ko", "/last"),
    "en": page(DATED + hreflang(en="/en", ko="/ko"), "Mug"),
    "ko": page(hreflang(en="/en", ko="/ko"), "머그"),
    "shut": page("", "Open"),
    "last": page("", "Last"),
}


def answer(request):
    name = request.path.removeprefix(START)
    if name not in ROUTES:
        return Reply(status=404)
    if request.headers["If-None-Match"] == '"1"':
        return Reply(status=304)
    return Reply(ROUTES[name], headers={"ETag": '"1"'})


@pytest.fixture
def proxy(serve, monkeypatch):
    server = serve({"*": answer})
    monkeypatch.setenv("http_proxy", server.url)
    return server


@pytest.mark.parametrize("version", [1, 3])
def test_content_state(proxy, built, version):
    shutil.copy(Path(__file__).with_name(f"content-{version}.state"), "s")
    for _ in range(2):
        proxy.requests.clear()
        done = built(START, lastmod="content", state="s")
        assert done.dates == dict.fromkeys(["/", "/ko", "/last", "/shut"]) | {"/en": "2025-03-09"}
        assert done.links["/ko"] == {"en": "/en", "ko": "/ko"}
        assert sum(bool(headers["If-None-Match"]) for _, headers, _ in proxy.requests) == 5


@pytest.mark.parametrize("version", [1, 4])
def test_crawl_progress(proxy, built, version):
    shutil.copy(Path(__file__).with_name(f"crawl-{version}.state"), "s.crawl")
    with closing(sqlite3.connect("s.crawl")) as database, database:
        database.execute("update about set saved = ?", [time.time()])
    done = built(START, state="s")
    assert (len(done.urls), done.links["/ko"]) == (5, {"en": "/en", "ko": "/ko"})
    asked = {path.removeprefix(START) for path in proxy.paths}
    assert asked == {"shut", "last", "robots.txt", "sitemap.xml", "sitemapsmith-no-such-page"}
