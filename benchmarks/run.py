"""Every job beside its peer, then every path at three sizes. Prints Markdown tables.

`python run.py WORD...` runs only the jobs whose names hold one of the words, or the table
`goals` or `paths`.
"""

import compileall
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from timing import BASE, HERE, OUT, WORK, Job, data, measure, script

sys.path.append(str(HERE.parent / "tests"))
import servers

import sitemapsmith

MILLION = 1_000_000
ROWS, PAGES = (100, 100_000, MILLION), (100, 2_000, 20_000)
LOCALES = {code: f"/{code}/" for code in ("ko", "en", "ja", "zh", "de")}
NAMED = {"ko": "/ko/item/{item}/*", "en": "/en/products/*-{item}"}
START = "/ko/item-0/"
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
def built(name, size=MILLION):
    return Job("build", data(name, size)).command(3 if size <= MILLION else 1)


@cache
def peer(name, *arguments):
    return measure(
        script(f"peers/{name}.py", *arguments), 3 if name in ("writer", "lxml_loop") else 1
    )


def writer():
    return peer("writer", data("flat.csv", MILLION), BASE, OUT)


def sitemap_js():
    if not (WORK / "node_modules/sitemap").exists():
        raise MissingError("sitemap.js")
    return measure(
        [
            program("node"),
            HERE / "peers/sitemap.mjs",
            WORK,
            data("clusters.csv", MILLION),
            BASE,
            OUT,
        ],
        3,
    )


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


def reading(command, name, other):
    index = f"{data(name, MILLION)}/sitemap.xml"
    return Job(command, index).command(3), peer(other, index)


def crawl(address):
    return Job("build", address + START, concurrency=16)


def crawl_with_delay():
    with generated_site(5000, 0.05) as address:
        cost = crawl(address).command()
    return cost, cost._replace(seconds=5000 * 0.05 / 16, megabytes=0)


def large_crawl():
    with generated_site(200_000, 0) as address:
        return crawl(address).command(), None


def large_board():
    with generated_site(200_000, 0) as address:
        cost = Job("build", f"{address}/view.php?no=0", concurrency=16).command()
    listed = sum(1 for _ in sitemapsmith.read(OUT))
    if listed != 200_000:
        sys.exit(f"The board has 200,000 pages, and its sitemap {listed:,}.")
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
    ours = measure(
        [sys.executable, "-m", "django", "build_sitemap", "--out", OUT], env=environment, cwd=folder
    )
    return ours, measure(script("peers/django_view.py"), env=environment, cwd=folder)


def spark(size):
    program("java")
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    return Job("spark", data("clusters.csv", size)).library()._replace(megabytes=0), built(
        "clusters.csv", size
    )


# Each gives our cost and the other's. A goal with "faster" is met from above; "within", from below.
GOALS = [
    ("Build 1M, flat", "xml-sitemap-writer", "faster 3", lambda: (built("flat.csv"), writer())),
    ("Build 1M, hreflang", "sitemap.js 10", "faster 7", lambda: (built("clusters.csv"), sitemap_js())),
    ("Build 1M, every row untidy", "our flat build", "within 4", lambda: (built("untidy.csv"), built("flat.csv"))),
    ("Build 10M, hreflang", "our 1M", "within 13", lambda: (built("clusters.csv", 10 * MILLION), built("clusters.csv"))),
    ("Rebuild 1M, flat", "its first build", "within", lambda: rebuilding("flat.csv")),
    ("Rebuild 1M, hreflang", "its first build", "within", lambda: rebuilding("clusters.csv")),
    ("Rebuild 1M, two sources", "its first build", "within", lambda: rebuilding("flat.csv", "flat.txt")),
    ("Build 100 URLs", "importing Polars", "within 2", lambda: (Job("build", data("flat.csv", 100)).command(15), measure([sys.executable, "-c", "import polars"], 15))),
    ("Build 1M, Python objects", "xml-sitemap-writer", "faster 1", lambda: (Job("objects", data("flat.csv", MILLION)).library(3), writer())),
    ("Build 1M, PostgreSQL", "the same CSV", "within 2", lambda: (postgresql(MILLION).command(3), built("flat.csv"))),
    ("Django, 200,000 items in two languages", "its sitemap view", "faster 3", django),
    ("Read 1M, flat", "Scrapy's parser", "faster 2.5", lambda: reading("read", "flat.sitemap", "scrapy_read")),
    ("Read 1M, hreflang", "Scrapy's parser", "faster 2.5", lambda: reading("read", "clusters.sitemap", "scrapy_read")),
    ("Check 1M, flat", "ultimate-sitemap-parser's read", "faster 4", lambda: reading("check", "flat.sitemap", "usp_read")),
    ("Check 1M, hreflang", "ultimate-sitemap-parser's read", "faster 4", lambda: reading("check", "clusters.sitemap", "usp_read")),
    ("Read 1M, files of 100 URLs", "Scrapy's parser", "faster", lambda: reading("read", "daily", "scrapy_read")),
    ("Check 1M, files of 100 URLs", "ultimate-sitemap-parser's read", "faster", lambda: reading("check", "daily", "usp_read")),
    ("Read 1M, CDATA", "Scrapy's parser", "faster", lambda: reading("read", "cdata", "scrapy_read")),
    ("Check 1M, CDATA", "ultimate-sitemap-parser's read", "faster", lambda: reading("check", "cdata", "usp_read")),
    ("Read 1M, videos", "Scrapy's parser", "faster", lambda: reading("read", "videos.sitemap", "scrapy_read")),
    ("Check 1M, videos", "ultimate-sitemap-parser's read", "faster", lambda: reading("check", "videos.sitemap", "usp_read")),
    ("Folder of 20,000 pages", "an lxml.html loop", "faster 2", lambda: (Job("build", data("site", 20_000)).command(3), peer("lxml_loop", data("site", 20_000)))),
    ("Crawl 5,000 pages from nginx", "Scrapy", "faster 4", lambda: (crawl(served(5000)).command(3), peer("scrapy_crawl", served(5000) + START, 5000))),
    ("Crawl 5,000 pages, 50 ms each", "what 16 connections allow", "faster 0.85", crawl_with_delay),
    ("Crawl 200,000 pages", "", "", large_crawl),
    ("Crawl a board of 200,000 pages with no canonicals", "", "", large_board),
    ("Pair 1M by named parts", "plain patterns", "within 1.3", lambda: (Job("build", data("translated.txt", MILLION), locale=NAMED).command(5), Job("build", data("mirrored.txt", MILLION), locale={"ko": "/ko/", "en": "/en/"}).command(5))),
    ("Match 20,000 pages in each of two languages", "", "", lambda: (Job("match", data("unpaired", 40_000)).command(), None)),
    ("Spark on these cores, 1M", "the same CSV without Spark", "within", lambda: spark(MILLION)),
    ("Spark on these cores, 10M", "the same CSV without Spark", "within", lambda: spark(10 * MILLION)),
]  # fmt: skip


def of(command, name, **options):
    return lambda size: Job(command, data(name, size), **options)


def repairing(name):
    return lambda size: Job("build", f"{data(name, size)}/sitemap.xml")


def comparing(command, **options):
    return lambda size: Job(
        command, data("flat.sitemap", size), data("timestamps.sitemap", size), **options
    )


PATHS = [
    *((f"build {name}", ROWS, of("build", name)) for name in (
        "flat.csv", "flat.txt", "flat.tsv", "flat.parquet", "flat.xlsx", "records.jsonl", "clusters.csv", "untidy.csv",
        "shuffled.csv", "raw_korean.csv", "duplicates.csv", "forty.csv", "sheet.csv", "one_section.csv",
        "timestamps.csv", "declared.jsonl", "images.jsonl", "videos.jsonl", "records.json", "crawled.csv",
        "merchant.tsv", "merchant.xml",
    )),
    ("build untidy.csv --report", ROWS, of("build", "untidy.csv", report=str(WORK / "report.jsonl"))),
    ("build by a template and --where", ROWS, of("build", "handles.csv", column={"loc": "/products/{Handle}"}, where="Status=active")),
    ("build by --locale", ROWS, of("build", "clusters.txt", locale=LOCALES)),
    ("build SQLite", ROWS, lambda size: Job("build", f"sqlite:///{data('flat.db', size)}", query="select * from pages")),
    ("build PostgreSQL", ROWS, postgresql),
    ("build --changes", ROWS, with_changes),
    ("build --only-section beside a large one", ROWS, one_section),
    ("build from a sitemap", ROWS, repairing("clusters.sitemap")),
    ("build from files of 100 URLs", ROWS, repairing("daily")),
    *((f"read {form}", ROWS, of("read", "clusters.sitemap", format=form)) for form in ("text", "jsonl", "csv")),
    ("check hreflang", ROWS, of("check", "clusters.sitemap")),
    *((f"check faulty, {form}", ROWS, of("check", "faulty", format=form)) for form in ("text", "json", "junit", "github", "markdown", "html")),
    *((f"check faulty, {form}", PAGES, of("check", "faulty", format=form)) for form in ("csv", "xlsx")),
    ("check faulty --baseline", PAGES, against_baseline),
    ("diff", ROWS, comparing("diff")),
    ("notify --dry-run", ROWS, comparing("notify", key="0123456789abcdef", dry_run=True, endpoint="http://127.0.0.1:9/")),
    ("build a folder", PAGES, of("build", "site")),
    ("build a folder --images", PAGES, of("build", "site", images=True)),
    ("match a folder", PAGES, of("match", "unpaired")),
    ("tags", PAGES, of("tags", "site")),
    ("check a folder --pages", PAGES, lambda size: Job("check", with_sitemap(size), pages=True)),
    ("build by crawling", PAGES, lambda size: crawl(served(size))),
    ("build --verify", PAGES, verifying),
    ("diff --verify", PAGES, migrating),
    ("check live --pages", PAGES, lambda size: with_sitemap(size) and Job("check", served(size) + "/sitemap.xml", pages=True, concurrency=16)),
]  # fmt: skip


@cache
def with_sitemap(size):
    measure([sys.executable, "-m", "sitemapsmith", "build", data("site", size), "--base-url", BASE])
    return data("site", size)


def goal_row(name, other, goal, costs):
    ours, theirs = costs()
    if theirs is None:
        return [name, ours, "", "", ""]
    kind, _, figure = goal.partition(" ")
    ratio = theirs.seconds / ours.seconds if kind == "faster" else ours.seconds / theirs.seconds
    is_met = not figure or (ratio >= float(figure) if kind == "faster" else ratio <= float(figure))
    verdict = f"{figure}×{'' if is_met else ', **missed**'}" if figure else ""
    return [
        name,
        ours,
        f"{other}: {theirs}",
        f"{ratio:.2f}× {'as fast' if kind == 'faster' else 'the time'}",
        verdict,
    ]


def path_row(name, sizes, job_for):
    costs = [job_for(size).command() for size in sizes]
    # A format is the command's alone, so the library is timed once, with the first.
    is_repeat = job_for(sizes[0]).options.get("format", "text") != "text"
    library = (
        "" if is_repeat else " / ".join(f"{job_for(size).library().seconds:.2f}" for size in sizes)
    )
    seconds = " / ".join(f"{cost.seconds:.2f}" for cost in costs)
    label = name + (" †" if sizes == PAGES else "")
    return [
        label,
        seconds,
        library,
        f"{costs[2].seconds / costs[1].seconds:.1f}×",
        f"{costs[2].megabytes:,}",
    ]


def table(title, header, jobs, row_of):
    words = sys.argv[1:]
    chosen = [job for job in jobs if not words or title in words or any(w in job[0] for w in words)]
    if chosen:
        print(f"\n| {' | '.join(header)} |\n{'| --- ' * len(header)}|")
    for job in chosen:
        try:
            cells = row_of(*job)
        except MissingError as error:
            cells = [job[0], f"skipped: no {error}"]
        print(f"| {' | '.join(str(cell).removesuffix(', 0 MB') for cell in cells)} |", flush=True)


if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    # An installed package has its bytecode, even where PYTHONDONTWRITEBYTECODE is set.
    compileall.compile_dir(Path(sitemapsmith.__file__).parent, quiet=1)
    with stack:
        table("goals", ["Job", "sitemapsmith", "Beside", "Ratio", "Goal"], GOALS, goal_row)
        table(
            "paths", ["Path", "Command, s", "Library, s", "Last step", "Peak, MB"], PATHS, path_row
        )
