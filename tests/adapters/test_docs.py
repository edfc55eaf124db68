"""The docs' examples, run in order. Every address in them is swapped for a server on loopback."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from servers import Reply
from support import BASE, PROJECT, index, page, posix_only, program, site_folder, urlset, write

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w+)([^\n]*)\n(.*?)^```$")
WITH_EXAMPLES = [
    path for path in PAGES if re.search("(?m)^```(sh|python)", path.read_text("utf-8"))
]
SITE = {"index.html": page("", "", "/en/"), "en/index.html": page("", "", "/")}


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
            "PYTHONPATH": str(Path(__file__).parent),
        }
        write(
            "manage.py",
            "import django, sys\nfrom django.core import management as m\ndjango.setup()\nm.call_command('migrate', run_syncdb=True)\nm.execute_from_command_line(sys.argv)",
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

    for kind, about, code in BLOCK.findall(text):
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
            line = line.replace("https://staging.example.com", staging.url)
            line = line.replace(" notify ", f" notify --endpoint {engine.url} ")
            if " notify " in line:
                write("old.xml", urlset("/old"))
            commands += [["sh", "-c", line]] if re.search("sitemapsmith |manage.py", line) else []
        for command in commands:
            done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
            assert done.returncode == command[-1].endswith("# exit 1"), (
                f"{command}\n{done.stdout}{done.stderr}"
            )
    assert elsewhere.requests == []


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
