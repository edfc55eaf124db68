"""Nights of a job from PostgreSQL to a bucket, on a machine that keeps nothing."""

import json

import psycopg
from servers import Reply
from support import run

QUERY = "select path as loc, updated as lastmod from nightly"


def test_a_failed_notify_loses_no_change(database, bucket, serve, monkeypatch):
    site, engine = serve(), serve({"/indexnow": Reply()})
    changes = f"s3://{bucket.name}/jobs/changes.json"
    monkeypatch.setenv("DATABASE_URL", database)

    def night(*statements, answer=200):
        with psycopg.connect(database) as connection:
            for statement in statements:
                connection.execute(statement)
        options = ["--base-url", site.url, "--out", bucket.out, "--max-urls", "100"]
        done = run("build", "env:DATABASE_URL", "--query", QUERY, *options, "--changes", changes)
        assert done.returncode == 0, done.stderr
        engine.routes["/indexnow"] = Reply(status=answer)
        engine.requests.clear()
        options = ["--key", "0123456789abcdef", "--endpoint", f"{engine.url}/indexnow"]
        status = run("notify", "--changes", changes, *options).returncode
        sent = (url for _, _, body in engine.requests for url in json.loads(body)["urlList"])
        return status, sorted(url.removeprefix(site.url) for url in sent)

    rows = (
        "select '/p/' || n path, date '2025-01-01' + n % 9 updated from generate_series(1, 500) n"
    )
    assert night(f"create table nightly as {rows}") == (0, sorted(f"/p/{n}" for n in range(1, 501)))
    first = night(
        "update nightly set updated = '2025-06-01' where path in ('/p/1', '/p/2')",
        "delete from nightly where path = '/p/3'",
        "insert into nightly values ('/p/머그', '2025-06-01')",
        answer=403,
    )
    assert first[0] == 3
    second = night(
        "update nightly set updated = '2025-06-02' where path in ('/p/2', '/p/4')",
        "delete from nightly where path = '/p/5'",
    )
    assert second == (0, ["/p/%EB%A8%B8%EA%B7%B8", "/p/1", "/p/2", "/p/3", "/p/4", "/p/5"])
    assert night() == (0, [])
