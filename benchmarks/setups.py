"""What the jobs and their peers need round them: servers, earlier output and command lines."""

import os
import shutil
import subprocess
import sys
import urllib.request
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from timing import BASE, HERE, OUT, WORK, Cost, Job, data, measure, script

sys.path.append(str(HERE.parent / "tests"))
import servers

import sitemapsmith

MILLION = 1_000_000
START = "/ko/item-0/"
SCHEMA = HERE.parent.parent / "shared/schemas/all.xsd"
stack = ExitStack()


class MissingError(Exception):
    pass


def program(name, *folders):
    found = shutil.which(
        name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, folders)])
    )
    if not found:
        raise MissingError(name)
    return found


@cache
def served(size):
    rules = "rewrite ^/old(/.*)$ $1 permanent;"
    return stack.enter_context(
        servers.nginx(program("nginx"), data("site", size), WORK / f"nginx-{size}", rules=rules)
    )


@contextmanager
def generated_site(size, delay):
    port = servers.free_port()
    with servers.running(script("serve.py", port, size, delay), port):
        yield f"http://127.0.0.1:{port}"


@cache
def postgresql(size):
    initdb = Path(program("initdb", *servers.POSTGRESQL_FOLDERS)).resolve()
    address = stack.enter_context(servers.postgresql(initdb, "bench"))
    statements = [
        "create table pages (loc text, lastmod date)",
        rf"\copy pages from '{data('flat.csv', size)}' csv header",
        "vacuum pages",
    ]
    subprocess.run(
        [initdb.with_name("psql"), "-q", address, *(f"--command={s}" for s in statements)],
        check=True,
    )
    return Job("build", address, query="select * from pages")


@cache
def s3():
    """moto's server, and an environment in which a build finds it and nothing else."""
    port = servers.free_port()
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    stack.enter_context(servers.running(command, port, **quiet))
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "bench")
    os.environ |= {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    request = urllib.request.Request(f"http://127.0.0.1:{port}/bench", method="PUT")
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
    return "s3://bench"


def to_a_bucket(size):
    return Job("build", data("flat.csv", size), out=f"{s3()}/{os.urandom(4).hex()}")


@cache
def built(name, size=MILLION):
    return Job("build", data(name, size)).command(3 if size <= MILLION else 1)


def index_of(name):
    return f"{data(name, MILLION)}/sitemap.xml"


@cache
def ours(command, name):
    return Job(command, index_of(name)).command(3)


@cache
def writer():
    return measure(script("peers/writer.py", data("flat.csv", MILLION), BASE, OUT), 3)


def sitemap_js():
    if not (WORK / "node_modules/sitemap").exists():
        raise MissingError("sitemap.js")
    arguments = WORK, data("clusters.csv", MILLION), BASE, OUT
    return measure([program("node"), HERE / "peers/sitemap.mjs", *arguments], 3)


def sitemap_rs(name):
    if not (driver := os.environ.get("SITEMAP_RS")):
        raise MissingError("SITEMAP_RS")
    return measure([driver, data(name, MILLION), BASE, OUT], 3)


def scrapy_read(name, runs=1):
    return measure(script("peers/scrapy_read.py", index_of(name)), runs)


def xmllint(name):
    if not SCHEMA.exists():
        raise MissingError("schema")
    return measure(script("peers/xmllint.py", program("xmllint"), index_of(name), SCHEMA), 3)


def scrapy_crawl():
    return measure(script("peers/scrapy_crawl.py", served(5000) + START, 5000), 3)


def wget2():
    options = "-q -r -l 0 -nd --delete-after --max-threads 16 --ignore-tags=img/src,link/href"
    return measure([program("wget2"), *options.split(), served(5000) + START], 3, (0, 8))


def lychee():
    """The generated site has no images or styles, and a check of ours does not ask for them."""
    folder, found = with_sitemap(20_000), program("lychee", Path(sys.executable).parent)
    options = "--offline --no-progress --max-concurrency 1024 --host-concurrency 128 --host-request-interval 0s"
    return measure(
        [found, *options.split(), "--exclude", r"\.(jpg|css)$", "--root-dir", folder, folder], 3
    )


@cache
def folder_check():
    return Job("check", with_sitemap(20_000), pages=True).command(3)


@cache
def small_crawl():
    return crawl(served(5000)).command(3)


def rebuilding(*names):
    """Over its own earlier output, which the shrink guard has to count."""
    job = Job(
        "build", *(data(name, size) for name, size in zip(names, (MILLION, 100), strict=False))
    )
    first = job.command(3)
    return job.command(3, keeps_output=True), first


def with_changes(size):
    """Every page's date changes, which is the most work for it."""
    (changes := WORK / "changes.json").unlink(missing_ok=True)
    return Job(
        "build", data("timestamps.csv", size), live=data("flat.sitemap", size), changes=str(changes)
    )


def one_section(size):
    """A hundred pages join a large sitemap, which stays as it is."""
    (source := WORK / "docs.txt").write_text("".join(f"/docs/{number}\n" for number in range(100)))
    return Job("build", str(source), live=data("one_section.sitemap", size), only_section="docs")


def crawl(address):
    return Job("build", address + START, concurrency=16)


def crawl_with_delay():
    with generated_site(5000, 0.05) as address:
        cost = crawl(address).command()
    return cost, Cost(5000 * 0.05 / 16)


def large_crawl():
    with generated_site(200_000, 0) as address:
        return crawl(address).command(), None


def large_board():
    with generated_site(50_000, 0) as address:
        cost = Job("build", f"{address}/view.php?no=0", concurrency=16).command()
    listed = sum(1 for _ in sitemapsmith.read(OUT))
    if listed != 50_000:
        sys.exit(f"The board has 50,000 pages, and its sitemap {listed:,}.")
    return cost, None


def verifying(size):
    """The site is served at the address of its sitemap, so that stands in for the base URL."""
    with_sitemap(size)
    return Job("build", f"{served(size)}/sitemap.xml", verify=True, concurrency=16)


def against_baseline(size):
    known = WORK / f"{size}-known.json"
    Job("check", data("faulty", size), output=str(known)).command()
    return Job("check", data("faulty", size), baseline=str(known))


def migrating(size):
    """Every page has moved out of /old/, and nginx redirects to it."""
    old = WORK / f"{size}-old.txt"
    paths = (page.loc.removeprefix(BASE) for page in sitemapsmith.read(with_sitemap(size)))
    old.write_text("".join(f"{BASE}/old{path}\n" for path in paths), "utf-8")
    return Job("diff", str(old), f"{served(size)}/sitemap.xml", verify=True, concurrency=16)


def django():
    folder = WORK / "django"
    environment = os.environ | {
        "PYTHONPATH": str(HERE.parent / "tests/adapters"),
        "DJANGO_SETTINGS_MODULE": "shop.settings",
    }
    if not folder.exists():
        folder.mkdir()
        measure(script("peers/django_view.py", 200_000), env=environment, cwd=folder)
    cost = measure(
        [sys.executable, "-m", "django", "build_sitemap", "--out", OUT], env=environment, cwd=folder
    )
    return cost, measure(script("peers/django_view.py"), env=environment, cwd=folder)


def spark(size):
    program("java")
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    return Job("spark", data("clusters.csv", size)).library(), built("clusters.csv", size)


@cache
def with_sitemap(size):
    measure([sys.executable, "-m", "sitemapsmith", "build", data("site", size), "--base-url", BASE])
    return data("site", size)
