"""The size of an HTML report of 100,000 findings, and how soon Chromium opens and filters it."""

import random
import shutil
import time
from urllib.parse import quote

from data import write_sitemap
from setups import program
from timing import BASE, WORK, Job

FINDINGS = 100_000
QUERIES = ("e", "example", "상품/12", f"{BASE}/nothing?at=all", "")
FILTERING = """text => {
    const box = document.querySelector("#query"), start = performance.now();
    box.value = text;
    box.dispatchEvent(new Event("input"));
    document.body.offsetHeight;
    return performance.now() - start;
}"""

chance = random.Random(5)
SYLLABLES = [chr(0xAC00 + chance.randrange(11_172)) for _ in range(900)]
WORDS = ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))) for _ in range(20_000)]


def address():
    return BASE + quote(f"/상품/{chance.randrange(10**7)}/{'-'.join(chance.choices(WORDS, k=4))}")


def bad_date():
    return f"<loc>{address()}</loc><lastmod>2025/03/{chance.randint(1, 28):02}</lastmod>"


def no_return_link():
    own, other = address(), f"{BASE}/en/{chance.getrandbits(64):x}"
    links = {"ko": own, "x-default": own, "en": other}
    tags = (
        f'<xhtml:link rel="alternate" hreflang="{code}" href="{href}"/>'
        for code, href in links.items()
    )
    return f"<loc>{own}</loc>{''.join(tags)}"


def own_session():
    return f"<loc>{address()};jsessionid={chance.getrandbits(128):032X}</loc>"


FAULTS = {
    "A bad date": bad_date,
    "No return link": no_return_link,
    "A session ID of its own": own_session,
}

HEADER = ["Every URL has", "Checking and writing", "Size", "Opening", "Slowest filter"]


def row(name, entry):
    from playwright.sync_api import sync_playwright  # so late that no other job's peak counts it

    folder, report, chromium = WORK / "findings", WORK / "report.html", program("chromium")
    shutil.rmtree(folder, ignore_errors=True)
    write_sitemap([f"<url>{entry()}</url>\n" for _ in range(FINDINGS)], folder, 25_000)
    cost = Job("check", folder, output=report).command()
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        start = time.perf_counter()
        tab.goto(report.as_uri())
        tab.wait_for_selector("body.ready")
        opening = time.perf_counter() - start
        slowest = max(tab.evaluate(FILTERING, text) for text in QUERIES)
    size = report.stat().st_size / 1e6
    return [
        name,
        f"{cost.seconds:.1f} s",
        f"{size:.1f} MB",
        f"{opening:.1f} s",
        f"{slowest:.0f} ms",
    ]
