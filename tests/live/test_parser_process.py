"""A crawl gives the same, wherever its pages are parsed."""

import asyncio
import os
import sys

import pytest
from servers import Reply
from support import BASE, canonical, hreflang, page, snapshot

from sitemapsmith.pages.crawl import parsers
from sitemapsmith.pages.crawl.parser_process import ParserProcess

SECRET = "c2VjcmV0LXRva2VuLTEyMzQ1Njc4OTA"


@pytest.fixture
def processes(monkeypatch):
    """Has the first page start a process, and wait for it. Lists each page that one gave back."""
    given, parse = [], ParserProcess.parse

    async def once_started(self, *arguments):
        while not (self._requests or self._task.done()):
            await asyncio.sleep(0.01)
        facts = await parse(self, *arguments)
        given.extend([(self._process, facts.url)] if facts else [])
        return facts

    monkeypatch.setattr(ParserProcess, "parse", once_started)
    monkeypatch.setattr(parsers, "PAGES_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    return given


def varied_site(serve):
    server = serve()
    server.routes |= {
        "/": page("", "", f"{server.url}/a", "b", "/copy", "/old?q=1", f"/c?api_key={SECRET}"),
        "/a": page(hreflang(ko="/a", en="/b"), '<img src="/a.jpg">'),
        "/b": page(hreflang(ko="/a", en="/b")),
        "/copy": page(canonical(f"{server.url}/a")),
        "/old?q=1": Reply(
            '<title>옛</title><a href="/d?q=가">d</a>'.encode("euc-kr"),
            headers={"Content-Type": "text/html; charset=euc-kr"},
        ),
        "/d?q=%B0%A1": page(),
    }
    return server


URLS = ["/", "/a", "/b", "/d?q=%B0%A1", "/old?q=1"]


def test_a_process_gives_what_the_thread_gives(serve, built, processes, monkeypatch):
    server = varied_site(serve)
    by_process = built(server.url, images=True)
    assert {url for _, url in processes} == {BASE + url for url in [*URLS, "/copy"]}
    assert all(process.returncode is not None for process, _ in processes)
    monkeypatch.setattr(parsers, "PAGES_WORTH_A_PROCESS", 1000)
    by_thread = built(server.url, images=True)
    assert by_process.urls == URLS
    assert snapshot(by_process.out) == snapshot(by_thread.out)
    assert by_process.report == by_thread.report
    assert SECRET not in str(by_process.report)
    assert "api_key=***" in str(by_process.report)


def test_a_crawl_goes_on_when_its_process_dies(serve, built, processes, monkeypatch):
    parse = ParserProcess.parse

    async def broken_after_one(self, *arguments):
        if processes and self._process.returncode is None and self._requests:
            self._process.stdin.write(b"no pickle\n")
        return await parse(self, *arguments)

    monkeypatch.setattr(ParserProcess, "parse", broken_after_one)
    assert built(varied_site(serve).url).urls == URLS
    assert [url for _, url in processes] == [f"{BASE}/"]


def test_a_crawl_goes_on_when_no_process_starts(serve, built, processes, monkeypatch):
    monkeypatch.setattr(sys, "executable", "no-such-python")
    assert built(varied_site(serve).url).urls == URLS
    assert processes == []


def test_a_crawl_with_a_ticket_keeps_its_pages_where_the_ticket_is(serve, built, processes):
    server = serve(
        {f"/?token={SECRET}": page("", "", f"/a?token={SECRET}"), f"/a?token={SECRET}": page()}
    )
    assert built(f"{server.url}/?token={SECRET}").urls == ["/", "/a"]
    assert "/a" not in server.paths
    assert processes == []
