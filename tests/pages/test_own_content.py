"""--lastmod content follows a page's own content, and not what stands round it."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from sites import as_files, framed, site_of, word
from support import BASE, site_folder

from sitemapsmith import UsageError
from sitemapsmith.model.records import Wanted
from sitemapsmith.pages.html import read_page


class Board:
    """It has no <main>, and shows its list under each post and its latest posts on every page."""

    def __init__(self):
        self.posts, self.views, self.price = 30, Counter(), "12,000"

    def pages(self):
        lists = {f"/board?page={n}" if n > 1 else "/board": self.list(n) for n in (1, 2, 3, 4)}
        lists = {path: html for path, html in lists.items() if "<tr>" in html}
        posts = {f"/board?no={n}": self.post(n) for n in range(1, self.posts + 1)}
        home = '<a href="/board">Board</a>'
        return {
            path: self.framed(path, html) for path, html in ({"/": home} | lists | posts).items()
        }

    def framed(self, path, body):
        side = f'<a href="/board?no={self.posts}">{word(self.posts)}</a><p>오늘 {self.views.total()}</p>'
        title = word(path.partition("no=")[2]) or "Board"
        return f"<!doctype html><title>{title}</title><div>{body}</div><div id=x>{side}</div>"

    def list(self, number):
        newest = self.posts - 10 * (number - 1)
        rows = (
            f'<tr><td>{n}<td><a href="/board?no={n}">{word(n)}</a><td>손님<td>{self.views[n]}'
            for n in range(newest, max(newest - 10, 0), -1)
        )
        turns = "".join(
            f'<a href="/board?page={n + 1}">{n + 1}</a>' for n in range(1, (self.posts + 9) // 10)
        )
        return f"<div><div>Total {self.posts}건</div><table>{''.join(rows)}</table>{turns}</div>"

    def post(self, number):
        price = f"<p>{self.price}원</p>" if number == 5 else ""
        views = f"<span>조회 수</span><b>{self.views[number]}</b>"
        return f"<h1>{word(number)}</h1>{views}<p>{word(number * 77)}</p>{price}{self.list(1)}"


def dated(done):
    return {url for url, date in done.dates.items() if date}


def test_only_a_new_post_its_lists_and_an_edit_get_dates(built, serve):
    board = Board()
    server = serve(board.pages())

    def after_a_change():
        server.routes = board.pages()
        return dated(built(server.url, lastmod="content"))

    assert after_a_change() == set()
    board.views.update([3, 3, 28, 29])
    assert after_a_change() == set()
    board.price = "13,000"
    assert after_a_change() == {"/board?no=5"}
    board.posts += 1
    lists = {"/", "/board", "/board?page=2", "/board?page=3", "/board?page=4"}
    assert after_a_change() == {"/board?no=5", "/board?no=31", *lists}


def shop(text="Soft", quote="One"):
    shutil.rmtree("dist", ignore_errors=True)
    pages = {"/a/": framed("A", f"<article>{text}</article><p>{quote}</p>")}
    return site_folder(as_files(site_of(pages)))


def test_a_selector_says_where_the_content_is(built):
    built(shop(), lastmod="content")
    done = built(shop(quote="Two"), lastmod="content", content="article")
    assert dated(done) == set()
    assert "--content article is not on 2 of 3 pages" in done.result.hints[0]
    assert dated(built(shop(quote="Three"), lastmod="content", content="article")) == set()
    assert dated(built(shop("Softer"), lastmod="content", content="article")) == {"/a/"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lastmod": "content", "content": "a[["}, "no CSS selector"),
        ({"content": "a"}, "no effect"),
    ],
)
def test_a_selector_that_cannot_work(built, options, cause):
    with pytest.raises(UsageError, match=cause):
        built(shop(), **options)


def test_an_upgrade_dates_only_what_is_known_to_be_edited(built, serve):
    board = Board()
    pages = board.pages() | {"/": framed("Home", '<p>Hello</p><a href="/board">Board</a>')}
    server = serve(pages)
    built(server.url, lastmod="content", state="s")
    with closing(sqlite3.connect("s")) as database, database:
        for path, html in pages.items():
            whole = read_page(
                html.encode(), BASE + path, Wanted(content=True), "", "text/html; charset=utf-8"
            ).content
            database.execute("update pages set content = ? where url = ?", [whole, BASE + path])
    board.views.update([3, 28])
    server.routes = board.pages() | {"/": pages["/"].replace("Hello", "Welcome")}
    assert dated(built(server.url, lastmod="content", state="s")) == {"/"}
