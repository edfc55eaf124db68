"""The rows of the tables: each job beside its peer, and every path at three sizes."""

import sys

import setups as s
from setups import MILLION, built, ours
from timing import HERE, WORK, Job, data, measure, script

ROWS, PAGES = (100, 100_000, MILLION), (100, 2_000, 20_000)
LOCALES = {code: f"/{code}/" for code in ("ko", "en", "ja", "zh", "de")}
NAMED = {"ko": "/ko/item/{item}/*", "en": "/en/products/*-{item}"}


def reading(name, runs=1):
    return lambda: (ours("read", name), s.scrapy_read(name, runs))


def checking(name):
    return lambda: (ours("check", name), s.xmllint(name))


def beside_flat(name):
    return lambda: (built(name), built("flat.csv"))


# Each gives our cost and the other's. A goal with "faster" is met from above; "within", from below.
# A third figure is the most that our files may take, in times the other's bytes.
PEERS = [
    ("Build 1M, flat", "xml-sitemap-writer", "faster 4 1.5", lambda: (built("flat.csv"), s.writer())),
    ("Build 1M, flat", "sitemap-rs (native)", "faster", lambda: (built("flat.csv"), s.sitemap_rs("flat.csv"))),
    ("Build 1M, hreflang", "sitemap.js", "faster 10 1.5", lambda: (built("clusters.csv"), s.sitemap_js())),
    ("Build 1M, hreflang", "sitemap-rs (native)", "faster", lambda: (built("clusters.csv"), s.sitemap_rs("clusters.csv"))),
    ("Build 1M, Python objects", "xml-sitemap-writer", "faster 1", lambda: (Job("objects", data("flat.csv", MILLION)).library(3), s.writer())),
    ("Django, 200,000 items in two languages", "its sitemap view", "faster 3", s.django),
    ("Check 1M, flat", "xmllint (native)", "faster 1", checking("flat.sitemap")),
    ("Check 1M, hreflang", "xmllint (native)", "faster 1.6", checking("clusters.sitemap")),
    ("Check 1M, indented with CDATA", "xmllint (native)", "faster", checking("cdata")),
    ("Check 1M, files of 100 URLs", "xmllint (native)", "faster", checking("daily")),
    ("Read 1M, flat", "Scrapy's parser", "faster 9", reading("flat.sitemap", 3)),
    ("Read 1M, hreflang", "Scrapy's parser", "faster 9", reading("clusters.sitemap")),
    ("Read 1M, indented with CDATA", "Scrapy's parser", "faster", reading("cdata")),
    ("Read 1M, files of 100 URLs", "Scrapy's parser", "faster", reading("daily")),
    ("Read 1M, videos", "Scrapy's parser", "faster", reading("videos.sitemap")),
    ("Crawl 5,000 pages", "Scrapy", "faster 4", lambda: (s.small_crawl(), s.scrapy_crawl())),
    ("Crawl 5,000 pages", "wget2 (native)", "faster", lambda: (s.small_crawl(), s.wget2())),
    ("Check a folder's 20,000 pages", "lychee (native)", "faster 3", lambda: (s.folder_check(), s.lychee())),
    ("Build from a folder of 20,000 pages", "an lxml.html loop", "faster 2", lambda: (Job("build", data("site", 20_000)).command(3), measure(script("peers/lxml_loop.py", data("site", 20_000))))),
]  # fmt: skip

OWN = [
    ("Build 1M videos", "flat", "within 5", beside_flat("videos.jsonl")),
    ("Check 1M videos", "flat", "within 5", lambda: (ours("check", "videos.sitemap"), ours("check", "flat.sitemap"))),
    ("Build 1M, Unix-time dates", "flat", "within 5", beside_flat("unix_times.csv")),
    ("Build 1M, every row untidy", "flat", "within 4", beside_flat("untidy.csv")),
    ("Build 1M, PostgreSQL", "flat", "within 2", lambda: (s.postgresql(MILLION).command(3), built("flat.csv"))),
    ("Build 10M, hreflang", "1M", "within 11", lambda: (built("clusters.csv", 10 * MILLION), built("clusters.csv"))),
    ("Build 100 URLs", "importing Polars", "within 2", lambda: (Job("build", data("flat.csv", 100)).command(15), measure([sys.executable, "-c", "import polars"], 15))),
    ("Rebuild 1M, flat", "its first build", "within", lambda: s.rebuilding("flat.csv")),
    ("Rebuild 1M, hreflang", "its first build", "within", lambda: s.rebuilding("clusters.csv")),
    ("Rebuild 1M, two sources", "its first build", "within", lambda: s.rebuilding("flat.csv", "flat.txt")),
    ("Pair 1M by named parts", "plain patterns", "within 1.3", lambda: (Job("build", data("translated.txt", MILLION), locale=NAMED).command(3), Job("build", data("mirrored.txt", MILLION), locale={"ko": "/ko/", "en": "/en/"}).command(3))),
    ("Crawl 5,000 pages, 50 ms each", "what 16 connections allow", "faster 0.85", s.crawl_with_delay),
    ("Crawl 200,000 pages", "", "", s.large_crawl),
    ("Crawl a board of 50,000 pages with no canonicals", "", "", s.large_board),
    ("Match 20,000 pages in each of two languages", "", "", lambda: (Job("match", data("unpaired", 40_000)).command(), None)),
    ("Spark on these cores, 1M", "without Spark", "within", lambda: s.spark(MILLION)),
]  # fmt: skip


def of(command, name, **options):
    return lambda size: Job(command, data(name, size), **options)


def repairing(name):
    return lambda size: Job("build", f"{data(name, size)}/sitemap.xml")


def comparing(command, **options):
    return lambda size: Job(
        command, data("flat.sitemap", size), data("timestamps.sitemap", size), **options
    )


MANY_CORES = {"start": [HERE / "many_cores.py"]}
PATHS = [
    *((f"build {name}", ROWS, of("build", name)) for name in (
        "flat.csv", "flat.txt", "flat.tsv", "flat.parquet", "flat.xlsx", "records.jsonl", "records.json",
        "clusters.csv", "untidy.csv", "shuffled.csv", "raw_korean.csv", "duplicates.csv", "forty.csv", "sheet.csv",
        "one_section.csv", "timestamps.csv", "declared.jsonl", "images.jsonl", "videos.jsonl", "crawled.csv",
        "merchant.tsv", "merchant.xml", "long_urls.csv", "one_page.csv", "one_group.csv", "galleries.jsonl",
    )),
    ("build clusters.csv, as on 64 cores", ROWS, of("build", "clusters.csv", **MANY_CORES)),
    ("build untidy.csv --report", ROWS, of("build", "untidy.csv", report=str(WORK / "report.jsonl"))),
    ("build by a template and --where", ROWS, of("build", "handles.csv", column={"loc": "/products/{Handle}"}, where="Status=active")),
    ("build by --locale", ROWS, of("build", "clusters.txt", locale=LOCALES)),
    ("build SQLite", ROWS, lambda size: Job("build", f"sqlite:///{data('flat.db', size)}", query="select * from pages")),
    ("build PostgreSQL", ROWS, s.postgresql),
    ("build a Polars frame", ROWS, of("frame", "flat.parquet")),
    ("build to a bucket", ROWS, s.to_a_bucket),
    ("build --changes", ROWS, s.with_changes),
    ("build --only-section beside a large one", ROWS, s.one_section),
    ("build from a sitemap", ROWS, repairing("clusters.sitemap")),
    ("build from files of 100 URLs", ROWS, repairing("daily")),
    *((f"read {form}", ROWS, of("read", "clusters.sitemap", format=form)) for form in ("text", "jsonl", "csv")),
    ("read to a frame", ROWS, of("to_frame", "flat.sitemap")),
    ("check hreflang", ROWS, of("check", "clusters.sitemap")),
    ("check hreflang, as on 64 cores", ROWS, of("check", "clusters.sitemap", **MANY_CORES)),
    ("check the home page's links on every page", ROWS, of("check", "homebound")),
    ("check the same under --locale", ROWS, of("check", "homebound", locale={"ko": "/", "en": "/en/"})),
    ("check translations that fall back to a home page", ROWS, of("check", "fallback")),
    *((f"check faulty, {form}", ROWS, of("check", "faulty", format=form)) for form in ("text", "json", "junit", "github", "markdown", "html")),
    *((f"check faulty, {form}", PAGES, of("check", "faulty", format=form)) for form in ("csv", "xlsx")),
    ("check faulty --baseline", PAGES, s.against_baseline),
    ("diff", ROWS, comparing("diff")),
    ("notify --dry-run", ROWS, comparing("notify", key="0123456789abcdef", dry_run=True, endpoint="http://127.0.0.1:9/")),
    ("build a folder", PAGES, of("build", "site")),
    ("build a folder --images", PAGES, of("build", "site", images=True)),
    ("match a folder", PAGES, of("match", "unpaired")),
    ("tags", PAGES, of("tags", "site")),
    ("check a folder --pages", PAGES, lambda size: Job("check", s.with_sitemap(size), pages=True)),
    ("build by crawling", PAGES, lambda size: s.crawl(s.served(size))),
    ("build --verify", PAGES, s.verifying),
    ("diff --verify", PAGES, s.migrating),
    ("check live --pages", PAGES, lambda size: s.with_sitemap(size) and Job("check", s.served(size) + "/sitemap.xml", pages=True, concurrency=16)),
]  # fmt: skip
