"""Each rule's bad example breaks it, and its good example does not."""

import gzip
import re
import shlex
from datetime import date
from pathlib import Path

import pytest
from servers import Reply
from support import BASE, document, write

from sitemapsmith.cli.commands import cli
from sitemapsmith.rules.catalog import all_rules


def repeated(found):
    return "".join(found[2].replace("{n}", str(n)) for n in range(int(found[1])))


def files_of(example):
    text = re.sub(
        r"\{(\d+) times\} (<.*|[^<]*)", repeated, example.replace("{today}", str(date.today()))
    )
    parts = re.split(
        r"(?m)^\[([\w./]+)(?:: (.*))?\]$\n?",
        text if text.startswith("[") else f"[sitemap.xml]\n{text}",
    )
    for name, how, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if tag := re.match("<(url|sitemap)>", body):
            body = document({"url": "urlset", "sitemap": "sitemapindex"}[tag[1]], [body])
        yield name, (how or "").split(), body.encode()


def rules_broken(example, serve, capsys):
    routes, options, sources = {}, [], set()
    for name, how, body in files_of(example):
        for _ in range(how.count("gzip")):
            body = gzip.compress(body)
        if name == "options":
            options = shlex.split(body.decode())
        elif name.startswith("dist/"):
            write(name, body)
        elif name.startswith(("pages.", "site/")):
            sources.add(write(name, body).parts[0])
        else:
            status = int(how[0]) if how and how[0].isdigit() else 200
            headers = {"Location": how[1]} if status == 301 else {}
            routes["/" + name.removesuffix("index.html")] = Reply(body, status, headers)
    if sources:
        cli(
            ["build", *sorted(sources), "--base-url", BASE, "--report", "r.jsonl", *options],
            standalone_mode=False,
        )
        return re.findall(r'"rule":"(.*?)"', Path("r.jsonl").read_text("utf-8"))
    options += ["--pages"] * ("/" in routes)
    target = serve(routes).url if routes else "dist"
    cli(
        ["check", target, "--base-url", BASE, "--format", "json", *options],
        standalone_mode=False,
    )
    return re.findall(r'"rule":"(.*?)"', capsys.readouterr().out)


@pytest.mark.parametrize("name", all_rules())
@pytest.mark.parametrize("which", ["bad", "good"])
def test_example(serve, capsys, name, which):
    assert (name in rules_broken(getattr(all_rules()[name], which), serve, capsys)) == (
        which == "bad"
    )
