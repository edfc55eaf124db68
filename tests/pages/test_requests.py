"""A crawl spends its requests where new pages come from."""

from calendar import month_name, monthrange
from itertools import count
from urllib.parse import urlencode

import pytest
from servers import redirect
from sites import COMMENT_BOX, framed, held_back, links, others, scripted, site_of, word
from support import BASE, canonical

from sitemapsmith.cli import terminal

POSTS = [f"/board/{n}" for n in range(100, 193)]
VIEWS = [{"sort": "hits"}, {"order": "up"}, {"style": "cards"}, {"category": 7}, {"page": 2}]


def copying_board(path, given):
    """Each page copies its query into its links, and its canonical drops the query."""

    def link(target, more=()):
        query = urlencode(given | dict(more))
        return f"{target}?{query}" if query else target

    views = [link(path, view) for view in VIEWS]
    if path == "/board":
        return framed("Board", links(*map(link, POSTS), *views), canonical("/board"))
    if path in POSTS:
        actions = links(*views, link("/write"), link(f"{path}/delete"), link("/board"))
        return framed(word(path[-3:]), f"<p>{word(path[-2:])}</p>{actions}", canonical(path))
    return path == "/write" and (redirect("/write", 302) if given else framed("Write", COMMENT_BOX))


def test_a_board_that_copies_its_query_into_its_links(built, serve):
    server = serve(scripted(copying_board, "/board"))
    done = built(server.url)
    assert others(done) == sorted(["/board", *POSTS])
    assert len(server.requests) <= 300 + 5 * len(done.urls)
    assert not any("delete" in path for path in server.paths)
    assert "were not requested" in " ".join(done.result.hints)
    asked, server.requests = sorted(server.paths), []
    built(server.url, concurrency=1)
    assert sorted(server.paths) == asked


ACTIONS = [
    "/post/7/delete",
    "/index.php?act=dispBoardDelete&id=7",
    "/poll.php?vote=3",
    "/accounts/logout/",
    "/member.php?action=logout",
    "/?add-to-cart=59",
    "/basket/add/59/",
]


def test_links_that_do_something_are_named_and_not_requested(built, serve):
    server = serve(site_of({}, *ACTIONS))
    assert sum(held_back(built(server.url)).values()) == len(ACTIONS)
    assert not set(ACTIONS) & set(server.paths)
    server.routes[ACTIONS[0]] = framed("Delete", "<p>A poem</p>")
    assert others(built(server.url, keep=["/post/**"])) == ACTIONS[:1]


@pytest.mark.parametrize(
    "path", ["/board.php?table=vote&id=5", "/vote/123", "/election/2024/vote/"]
)
def test_a_page_about_an_action_is_requested(built, serve, path):
    assert others(built(serve(site_of({path: framed("Polls", "<p>Who won</p>")})).url)) == [path]


def test_a_line_that_changes_by_itself_makes_no_second_page(built, serve):
    def online(path, _):
        return path == "/online" and framed(
            "Online", f"<p>A guest reads {word(min(next(turns), 3))}</p>"
        )

    turns = count()
    assert others(built(serve(scripted(online, "/online", "/online?skin=pc")).url)) == ["/online"]


def calendar(path, given):
    if path != "/calendar.php":
        return None
    year, month = int(given.get("year", 2027)), int(given.get("month", 1))
    if year > 9999:
        return None
    if "day" in given:
        return framed(
            "Calendar", f"<p>{given['day']} {month_name[month]} {year}</p><p>No events</p>"
        )
    months = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
    turns = "".join(f'<a href="?year={y}&month={m + 1}">{month_name[m + 1]}</a>' for y, m in months)
    days = (
        f'<td><a href="?year={year}&month={month}&day={day + 1}">{day + 1}</a>'
        for day in range(monthrange(year, month)[1])
    )
    return framed(
        "Calendar", f"<p>{month_name[month]} {year}</p>{turns}<table>{''.join(days)}</table>"
    )


def test_an_endless_calendar(built, serve):
    server = serve(scripted(calendar, "/calendar.php"))
    done = built(server.url)
    assert others(done) == ["/calendar.php"]
    assert len(server.requests) < 150
    assert "calendar" in done.notes("crawl-trap")[0]["message"]


def test_a_shape_is_not_given_up_for_its_first_few(built, serve):
    def post(path, given):
        number = int(given.get("id", 999))
        head = "" if number % 20 == 0 else "<meta name=robots content=noindex>"
        return number < 200 and framed(word(number), f"<p>{word(number)}</p>", head)

    done = built(serve(scripted(post, *(f"/view?id={n}" for n in range(200)))).url)
    assert others(done) == sorted(f"/view?id={n}" for n in range(0, 200, 20))


@pytest.mark.parametrize(("seconds", "is_logged"), [(0, True), (600, False)])
def test_a_log_gets_a_line_now_and_then(built, serve, monkeypatch, capsys, seconds, is_logged):
    monkeypatch.setattr(terminal, "SECONDS_BETWEEN_LINES", seconds)
    monkeypatch.setattr("sitemapsmith.pages.crawl.crawler.SECONDS_BETWEEN_REPORTS", 0)
    with terminal.progress_bar() as progress:
        built(serve(scripted(copying_board, "/board")).url, BASE, progress=progress)
    assert ("errors; now mostly /board/*" in capsys.readouterr().err) == is_logged
