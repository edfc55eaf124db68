import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import BASE, entries, run, snapshot

from sitemapsmith import IncompleteError, UsageError


def test_typed_columns(database, built):
    query = """
        select '/50%:' || lang as url, lang, 7 as "group", date '2025-03-09' as updated_at, 0.50 as priority,
               array['/i.png'] as images
        from unnest(array['ko', 'en']) lang;"""
    done = built(database, query=query)
    assert done.links["/50%25:ko"] == {"en": "/50%25:en", "ko": "/50%25:ko"}
    assert [node.text for node in done.entries["/50%25:ko"].element.iter() if node.text][1:] == [
        "2025-03-09",
        "0.5",
        f"{BASE}/i.png",
    ]


def test_it_streams_from_a_cursor_on_the_server(database, built):
    assert built(database, query="select '/' || count(*) as loc from pg_cursors").urls == ["/1"]


def test_it_cannot_write(database, built):
    import psycopg

    with psycopg.connect(database, autocommit=True) as connection:
        connection.execute("create sequence counter")
        for query in (
            "select '/' || nextval('counter') as loc",
            "select 1; commit; select nextval('counter')",
        ):
            with pytest.raises(UsageError, match="--query failed"):
                built(database, query=query)
        assert connection.execute("select is_called from counter").fetchone() == (False,)


def test_a_query_that_fails_midway_publishes_nothing(database, built):
    before = snapshot(built(["/a"], out="site").out)
    with pytest.raises(IncompleteError, match=r"midway.*division by zero"):
        built(
            database,
            out="site",
            query="select '/' || n || 1 / (99999 - n) as loc from generate_series(1, 99999) n",
        )
    assert snapshot("site") == before


@pytest.mark.parametrize(
    ("password", "query", "status"),
    [
        ("hunter2", "select '/a#' as url", 0),
        ("hunter2", "selekt", 2),
        ("hunter2x", "select 1", 3),
        ("a@hunter2", "select 1", 2),
    ],
)
def test_the_password_appears_nowhere(database, password, query, status):
    environment = os.environ | {"SHOP": database.replace("hunter2", password)}
    done = run(
        "build",
        "env:SHOP",
        "--query",
        query,
        "--base-url",
        BASE,
        "--report",
        "r.jsonl",
        env=environment,
    )
    assert done.returncode == status
    assert "hunter2" not in done.stdout + done.stderr + str(snapshot("."))


def test_sqlite(built):
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.executescript(
            """create table t (url, alternates); insert into t values ('/a', '{"ko": "/a", "en": "/b"}');"""
        )
    before = Path("shop.db").read_bytes()
    assert (
        run(
            "build", "sqlite:///shop.db", "--query", "select * from t", "--base-url", BASE
        ).returncode
        == 0
    )
    assert entries("public")["/b"].links == {"ko": "/a", "en": "/b"}
    for address, query, words in [
        ("shop.db", "drop table t", "readonly"),
        ("shop.db", None, "needs a query"),
        ("none.db", "select 1", "does not exist"),
    ]:
        with pytest.raises(UsageError, match=words):
            built(f"sqlite:///{address}", query=query)
    assert (Path("shop.db").read_bytes(), Path("none.db").exists()) == (before, False)


@pytest.mark.parametrize(
    ("module", "arguments", "extra"),
    [("sqlalchemy", ["sqlite:///a.db"], "sql"), ("botocore", ["-", "--out", "s3://bucket"], "s3")],
)
def test_a_missing_extra_gives_the_install_command(module, arguments, extra):
    code = f"import sys; sys.modules['{module}'] = None; from sitemapsmith.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "build", *arguments, "--base-url", BASE],
        input="",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert done.stderr.endswith(f'pip install ".[{extra}]"\n')


def test_pymysql_streams_and_a_driver_that_buffers_is_named(mysql, built):
    query = "select concat('/', if(seq < 99999, seq, exp(seq))) as loc from seq_1_to_{}"
    # Rows came before the error did, which they do not through a buffer.
    with pytest.raises(IncompleteError, match="midway"):
        built(f"mysql+pymysql://{mysql}", query=query.format(99999))
    assert built(f"mysql+pymysql://{mysql}", query=query.format(3)).result.hints == []
    done = built(f"mysql+mysqlconnector://{mysql}", query=query.format(3))
    assert (len(done.urls), "whole result in memory" in done.result.hints[0]) == (3, True)


def test_it_cannot_write_to_mariadb(mysql, built):
    with pytest.raises(UsageError, match="READ ONLY"):
        built(f"mysql+pymysql://{mysql}", query="delete from mysql.db returning db as loc")
