"""A crawl gives the same, wherever its pages are parsed, and leaves no worker behind."""

import os
import signal
import subprocess
import sys
import time
from multiprocessing import active_children

import pytest
from servers import Reply
from support import BASE, COMMAND, canonical, entries, hreflang, page, posix_only, snapshot, write

from sitemapsmith.bulk import workers
from sitemapsmith.pages.crawl import parsing

SECRET = "c2VjcmV0LXRva2VuLTEyMzQ1Njc4OTA"
URLS = ["/", "/a", "/b", "/d?q=%B0%A1", "/old?q=1"]
MANY = [f"/item/{number}" for number in range(3 * parsing.PAGES_WORTH_A_PROCESS)]


@pytest.fixture
def parsed_here(monkeypatch):
    """Has the first page start a worker. Lists the pages that are parsed without it."""
    paths, parse = [], parsing.Parser.parse

    def noted(self, page):
        paths.append("/" + page.address.split("/", 3)[3])
        return parse(self, page)

    def started_pool(**size):
        """The worker has made its imports, so it is ready before the home page is read."""
        if pool := workers.process_pool(**size):
            pool.submit(parsing.Unparsed, b"", "", "", None).result()
        return pool

    monkeypatch.setattr(parsing.Parser, "parse", noted)
    monkeypatch.setattr(parsing, "process_pool", started_pool)
    monkeypatch.setattr(parsing, "PAGES_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(workers, "WORKERS", 2)
    return paths


def slow(reply):
    return lambda request: time.sleep(0.2) or reply


def varied_site(serve):
    server = serve()
    korean = '<title>옛</title><a href="/d?q=가">d</a>'.encode("euc-kr")
    server.routes |= {
        "/": page("", "", f"{server.url}/a", "b", "/copy", "/old?q=1", f"/c?api_key={SECRET}"),
        "/a": slow(page(hreflang(ko="/a", en="/b"), '<img src="/a.jpg">', f"/e?api_key={SECRET}")),
        "/b": page(hreflang(ko="/a", en="/b")),
        "/copy": page(canonical(f"{server.url}/a")),
        "/old?q=1": slow(Reply(korean, headers={"Content-Type": "text/html; charset=euc-kr"})),
        "/d?q=%B0%A1": page(),
    }
    return server


def test_a_worker_gives_what_the_thread_gives(serve, built, parsed_here, monkeypatch):
    server = varied_site(serve)
    by_worker = built(server.url, images=True)
    assert {"/a", "/old?q=1"}.isdisjoint(parsed_here)
    assert active_children() == []
    monkeypatch.setattr(parsing, "PAGES_WORTH_A_PROCESS", 1000)
    by_thread = built(server.url, images=True)
    assert by_worker.urls == URLS
    assert snapshot(by_worker.out) == snapshot(by_thread.out)
    assert by_worker.report == by_thread.report
    assert SECRET not in str(by_worker.report)
    assert "/e?api_key=***" in str(by_worker.report)


@posix_only
@pytest.mark.parametrize("is_busy", [False, True])
def test_a_crawl_goes_on_when_its_worker_dies(serve, built, parsed_here, is_busy):
    def stopping(request):
        time.sleep(0.2)
        os.kill(active_children()[0].pid, signal.SIGSTOP if is_busy else signal.SIGKILL)
        return page("", "A long page. " * 50_000)  # more than a pipe holds

    def killing(request):
        time.sleep(0.6)
        for worker in active_children():
            os.kill(worker.pid, signal.SIGKILL)
        return page()

    server = serve({"/": page("", "", "/a", "/b"), "/a": stopping, "/b": killing})
    assert built(server.url).urls == ["/", "/a", "/b"]
    assert {"/a", "/b"} <= set(parsed_here)


@pytest.mark.parametrize(("name", "value"), [("executable", ""), ("frozen", True)])
def test_a_crawl_goes_on_where_no_worker_can_start(
    serve, built, parsed_here, monkeypatch, name, value
):
    monkeypatch.setattr(sys, name, value, raising=False)
    assert built(varied_site(serve).url).urls == URLS
    assert set(URLS) <= set(parsed_here)


def test_a_crawl_with_an_access_token_parses_where_the_token_is(serve, built, parsed_here):
    last = f"/b?token={SECRET}"
    routes = {f"/?token={SECRET}": page("", "", f"/a?token={SECRET}"), last: page()}
    server = serve(routes | {f"/a?token={SECRET}": slow(page("", "", last))})
    assert built(f"{server.url}/?token={SECRET}").urls == ["/", "/a", "/b"]
    assert {"/a", "/b"}.isdisjoint(server.paths)


def test_a_script_needs_no_main_guard(serve):
    server = serve({"/": page("", "", *MANY)} | dict.fromkeys(MANY, slow(page())))
    call = f"sitemapsmith.build({server.url!r}, site={BASE!r}, out='out', concurrency=16)"
    script = write("job.py", f"import sitemapsmith\nprint('started')\n{call}\n")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("started\n", "")
    assert len(entries("out")) == len(MANY) + 1


@posix_only
@pytest.mark.parametrize("after", [parsing.PAGES_WORTH_A_PROCESS + 20, len(MANY) - 20])
def test_ctrl_c_stops_the_crawl_and_its_worker(serve, after):
    """A terminal sends it to the worker too, whether that is still starting or at work."""
    server = serve({"/": page("", "", *MANY)} | dict.fromkeys(MANY, slow(page())))
    command = [*COMMAND, "build", server.url, "--base-url", BASE, "--out", "out"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as crawl:
        while len(server.requests) < after and crawl.poll() is None:
            time.sleep(0.005)
        os.killpg(crawl.pid, signal.SIGINT)
        errors = crawl.communicate(timeout=8)[1]  # a worker that stayed would hold the pipe open
    assert (crawl.returncode, len(errors.splitlines())) == (130, 1), errors
