"""The docs' examples, run in order. Every address in them is swapped for a server on loopback.

A block marked `output` is what the example before it prints, and `…` in it stands for any text.
"""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl, quote

import pytest
from servers import Reply, redirect
from support import (
    BASE,
    PROJECT,
    canonical,
    entry,
    index,
    page,
    posix_only,
    program,
    site_folder,
    urlset,
    write,
)

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w+)([^\n]*)\n(.*?)^```$")
WITH_EXAMPLES = [
    path for path in PAGES if re.search("(?m)^```(sh|python)", path.read_text("utf-8"))
]
STAGING = "https://staging.example.com"
SITE = {"index.html": page("", "", "/en/"), "en/index.html": page("", "", "/")}


def titled(title, body, *links, head=""):
    return page(head, f"<main>{body}</main>", *links).replace("<title>T", f"<title>{title}")


def board(request):
    """A list of three posts, each of which also opens with the list's parameters."""
    path, _, query = request.path.partition("?")
    start, post = "/bbs/board.php?bo_table=notice", dict(parse_qsl(query)).get("wr_id")
    if path == "/bbs/login.php":
        return titled("로그인", '<form method=post><input name=id><input type="password"></form>')
    if not request.path.startswith(start):
        return Reply(status=404)
    if post in ("1", "2", "3"):
        return titled(f"공지 {post}", f"<p>{post}월의 배송 일정을 알려 드립니다.</p>", start)
    if post:
        return Reply(status=404)
    posts = (f"{start}&wr_id={n}{more}" for n in (1, 2, 3) for more in ("", "&page=1"))
    return titled("공지사항", "<h1>공지사항</h1>", *posts, "/bbs/login.php")


def stage(name, live, staging):
    """Gives the folder `dist` and the two sites what a page's text says that they have."""
    if name in ("crawl.md", "quickstart.ko.md"):
        start = "/bbs/board.php?bo_table=notice"
        live.routes |= {"*": board, "/": page("", "", "/en/", start)}
    if name == "quickstart.ko.md":
        paths = ["/", "/en/", start, *(f"{start}&amp;wr_id={n}" for n in (1, 2, 4))]
        live.routes["/products.xml"] = urlset(*(live.url + path for path in paths))
    if name == "reports.md":
        pairs = [{code: f"{live.url}/{code}/docs/{n}" for code in ("en", "ko")} for n in "abcd"]
        urls = [live.url + "/", *(url for pair in pairs for url in pair.values())]
        entries = (entry(url, **p, x_default=p["en"]) for p in pairs for url in p.values())
        live.routes |= {"/": page("", "", *urls), "/products.xml": urlset(urls[0], *entries)}
        for pair in pairs:
            for url in pair.values():
                live.routes[url.removeprefix(live.url)] = titled(
                    url, "", head=canonical(pair["en"])
                )
    if name in ("exports.md", "migrations.md"):
        live.routes["/english"] = staging.routes["/english"] = redirect("/en/")
    if name == "migrations.md":
        write("old.xml", urlset("/old", entry("/en/", "<lastmod>2025-03-09</lastmod>")))
        live.routes["/products.xml"] = urlset("/", entry("/en/", "<lastmod>2025-04-01</lastmod>"))
    if name == "static-sites.md":
        site_folder({"draft.html": page('<meta name="robots" content="noindex">')})
    if name == "matching.md":
        shared = '<img src="/blue-mug.jpg"><p>{} 350 ml, 18,000</p><p>MUG-2041</p>'
        site_folder(
            {
                "index.html": titled("홈", "<p>머그 가게입니다.</p>", quote("/요금/")),
                "en/index.html": titled("Home", "<p>This is the mug shop.</p>", "/en/pricing/"),
                "요금/index.html": titled("요금", shared.format("파란 머그의 가격")),
                "en/pricing/index.html": titled("Pricing", shared.format("The blue mug costs")),
                "행사/index.html": titled("행사", "<p>봄맞이 행사를 엽니다.</p>"),
            }
        )


def assert_shown(shown, printed):
    pattern = ".*".join(map(re.escape, re.split(r"(?m)^ *…\n|…", shown)))
    assert re.fullmatch(pattern, printed, re.DOTALL), f"The example prints:\n{printed}"


def prepare(name, text, request, environment):
    if "s3://my-site" in text:
        request.getfixturevalue("s3").makedirs("my-site", exist_ok=True)
        environment |= {
            name: value for name, value in os.environ.items() if name.startswith("AWS_")
        }
    if "DATABASE_URL" in text:
        import psycopg

        environment["DATABASE_URL"] = request.getfixturevalue("database")
        with psycopg.connect(environment["DATABASE_URL"]) as connection:
            connection.execute(
                "create table products as select '/a' path, now() updated_at, true published"
            )
    if "--render" in text:
        program("chromium")
    if name == "spark.md":
        program("java")
        environment |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    if "manage.py" in text:
        environment |= {
            "DJANGO_SETTINGS_MODULE": "shop_settings",
            "PYTHONPATH": os.pathsep.join(
                filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")])
            ),
        }
        write(
            "manage.py",
            "import django, sys\nfrom django.core import management as m\ndjango.setup()\nm.call_command('migrate', run_syncdb=True, verbosity=0)\nm.execute_from_command_line(sys.argv)",
        )


@posix_only
@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.name)
def test_examples(path, serve, request):
    routes = {f"/{name}".removesuffix("index.html"): body for name, body in SITE.items()}
    live, engine, elsewhere = serve(dict(routes)), serve({"*": Reply()}), serve()
    live.routes["/sitemap.xml"] = index(f"{live.url}/products.xml")
    live.routes["/products.xml"] = urlset(f"{live.url}/", f"{live.url}/en/")
    staging = serve(routes | {"/sitemap.xml": urlset("/", "/en/")})
    live.routes["/blog/wp-sitemap.xml"] = index(f"{live.url}/blog/posts.xml")
    site_folder(SITE), write("old.xml", urlset("/old", "<url><loc>/relative</loc></url>"))
    write("examples/shop.csv", (PROJECT / "examples/shop.csv").read_bytes())
    # Any request that an example made to the outside would end at this proxy.
    environment = os.environ | {
        "http_proxy": elsewhere.url,
        "https_proxy": elsewhere.url,
        "no_proxy": "127.0.0.1",
    }
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    text = path.read_text("utf-8")
    prepare(path.name, text, request, environment)
    stage(path.name, live, staging)

    printed = ""
    for kind, about, code in BLOCK.findall(text):
        if about == " output":
            for server, address in ((live, BASE), (staging, STAGING)):
                host = server.url.removeprefix("http://")
                printed = printed.replace(server.url, address)
                printed = printed.replace(host, address.removeprefix("https://"))
            assert_shown(code, printed.removeprefix("\ufeff"))
            continue
        details = dict(pair.split("=") for pair in about.split())
        commands = [[sys.executable, "-c", code]] if kind == "python" and not details else []
        if details:
            code = (
                code.replace(BASE, live.url) if path.name == "ci.md" else code
            )  # it asks the site
            write(details["file"], code, details.get("encoding", "utf-8"))
        for line in code.replace("\\\n", "").splitlines() if kind == "sh" else ():
            uncontacted = (
                "" if re.search("--verify|--changes|--link-sitemap", line) else "(?<!--base-url )"
            )
            line = re.sub(uncontacted + re.escape(BASE), live.url, line)
            line = line.replace(STAGING, staging.url)
            line = line.replace(" notify ", f" notify --endpoint {engine.url} ")
            if " notify " in line:
                write("old.xml", urlset("/old"))
            commands += [] if line.startswith(("pip ", "make ")) else [["sh", "-c", line]]
        printed = ""
        for command in commands:
            done = subprocess.run(
                command,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
            assert done.returncode == command[-1].endswith("# exit 1"), f"{command}\n{done.stdout}"
            printed += done.stdout
    assert elsewhere.requests == []


def test_the_readme_shows_its_first_run_whole():
    outputs = [
        code for _, about, code in BLOCK.findall(PAGES[0].read_text("utf-8")) if about == " output"
    ]
    assert outputs and "…" not in outputs[0]


def test_generated_pages_are_current():
    for name, make in runpy.run_path(str(PROJECT / "docs/generate.py"))["PAGES"].items():
        assert (PROJECT / "docs/reference" / name).read_text("utf-8") == make(), "run make docs"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(
        r"\]\(([^)#]*)#?([^)]*)\)", BLOCK.sub("", path.read_text("utf-8"))
    ):
        linked = path.parent / target if target else path
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
