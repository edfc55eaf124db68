import os
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support import page, program, site_folder, write

from sitemapsmith import RefusedError, UsageError

STATE = Path("sitemapsmith-www.example.com.state")


def test_the_declared_date_or_none(built):
    graph = (
        '{"@graph": [{"comment": {"dateModified": "2020-01-01"}}, {"dateModified": "2025-03-10"}]}'
    )
    files = {
        "a.html": page(
            '<meta property="article:modified_time" content="2025-03-09T10:00:00+09:00">'
        ),
        "b.html": page("", f'<script type="application/ld+json">{graph}</script><p>More'),
        "c.html": page('<script type="application/ld+json">{broken</script>'),
    }
    assert built(site_folder(files)).dates == {
        "/a.html": "2025-03-09T10:00:00+09:00",
        "/b.html": "2025-03-10",
        "/c.html": None,
    }


def test_file_times_on_request(built):
    os.utime(site_folder(["a.html"]) / "a.html", (0, 1741500000))
    assert built("dist", lastmod="mtime").dates == {"/a.html": "2025-03-09T06:00:00+00:00"}


def git(*arguments, date="2025-01-01T09:00:00+09:00"):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(
        [program("git"), *identity, *arguments],
        env=os.environ | {"GIT_COMMITTER_DATE": date},
        check=True,
    )


def test_git(built):
    site_folder(["a.html", "서울/index.html"])
    with pytest.raises(UsageError, match="--lastmod git"):
        built("dist", lastmod="git")
    git("init", "-q"), git("add", "dist"), git("commit", "-qm", "one")
    write("dist/a.html", page("", "changed"))
    git("commit", "-qam", "two", date="2025-02-02T09:00:00+09:00")
    site_folder(["new.html"])
    assert built("dist", lastmod="git").dates == {
        "/%EC%84%9C%EC%9A%B8/": "2025-01-01T09:00:00+09:00",
        "/a.html": "2025-02-02T09:00:00+09:00",
        "/new.html": None,
    }
    git("clone", "-q", "--depth=1", Path.cwd().as_uri(), "shallow")
    with pytest.raises(UsageError, match="shallow clone"):
        built("shallow/dist", lastmod="git")


def dressed(text, build, wrapper="main"):
    body = f'<header>Menu {build}</header><nav>{build}</nav><{wrapper}>{text}<img src="/a.{build * 8}.png"></{wrapper}>'
    return page(
        f'<script src="/app.{build}.js"></script>', f'{body}<div class="footer">Built {build}</div>'
    )


@pytest.mark.parametrize("wrapper", ["main", "div"])
def test_only_a_change_of_content_moves_the_date(built, wrapper):
    def dates(build, **texts):
        site_folder({f"{name}.html": dressed(text, build, wrapper) for name, text in texts.items()})
        return built("dist", lastmod="content", out="dist").dates

    assert (
        dates("1", a="A", b="B") == dates("2", a="A", b="B") == {"/a.html": None, "/b.html": None}
    )
    third = dates("3", a="A", b="Better", c="New")
    assert third["/a.html"] is None
    assert abs(datetime.fromisoformat(third["/b.html"]) - datetime.now(UTC)).total_seconds() < 60
    assert third["/c.html"] == third["/b.html"]
    assert dates("4", a="A", b="Better", c="New") == third
    assert [path.name for path in Path().glob("sitemapsmith*")] == [STATE.name]


def test_state_moves_only_after_a_good_publish(built):
    site_folder({"a.html": page("", "A"), "b.html": page("<link rel=canonical href=x:y>")})
    built("dist", lastmod="content", dry_run=True)
    assert not STATE.exists()
    built("dist", lastmod="content")
    before = STATE.read_bytes()
    write("dist/a.html", page("", "Better"))
    with pytest.raises(RefusedError):
        built("dist", lastmod="content", strict=True)
    assert STATE.read_bytes() == before


def test_a_state_of_version_1_opens(built):
    with closing(sqlite3.connect(STATE)) as database:
        database.executescript(
            "pragma application_id = 1397576497; pragma user_version = 1;"
            "create table pages (url text primary key, content text, lastmod text, facts blob);"
            "insert into pages values ('https://www.example.com/a.html', '4cb6b7f08c6fc396', '2025-03-09', null);"
        )
    assert built(site_folder({"a.html": dressed("A", "1")}), lastmod="content").dates == {
        "/a.html": "2025-03-09"
    }


def test_a_state_that_cannot_be_used_is_left_alone(built):
    site_folder(["a.html"])
    with pytest.raises(UsageError, match="would be served"):
        built("dist", lastmod="content", out="dist", state="dist/state")
    with pytest.raises(UsageError, match="no state file"):
        built("dist", lastmod="content", state=write("notes.txt", "x" * 999))
    built("dist", lastmod="content")
    with closing(sqlite3.connect(STATE)) as database:
        database.execute("pragma user_version = 99")
    with pytest.raises(UsageError, match="newer"):
        built("dist", lastmod="content")
    assert Path("notes.txt").read_text() == "x" * 999
