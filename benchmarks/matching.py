"""The precision and recall of `match` on a built bilingual site. Prints a Markdown row.

`python matching.py FOLDER --base-url URL --locale en=/ --locale ko=/ko/ [--include GLOB]`

The true pairs are those that the site's hreflang links and the patterns give. A copy of the site
is made with random URLs, no language links, and a share of each language's pages removed.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

from hiding import hide

from sitemapsmith import Site, match
from sitemapsmith.model.options import PageOptions
from sitemapsmith.model.records import Wanted
from sitemapsmith.pages.folder import SiteFolder

HIDDEN = "https://www.example.com"


def true_pairs(folder, site):
    """Each language's files by URL, and the pairs of URLs."""
    source = SiteFolder(folder, site, PageOptions())
    pages = source.pages(Wanted(), lambda *_: None, sitemap=())
    files = {source.identity(record.url): record.file for record in pages}
    found = match(folder, site)
    by_language = {code: {} for code in sorted(found.languages)}
    for row in found.rows:
        for code, url in row.pages.items():
            by_language[code][url] = files[source.identity(url)]
    stated = (row for row in found.rows if row.basis in ("declared", "pattern"))
    return by_language, {frozenset(row.pages.values()) for row in stated}


def counts_for(pages, truth, base_url, removed, seed):
    with tempfile.TemporaryDirectory() as folder:
        names = hide(pages, base_url, Path(folder), removed, seed)
        start = time.perf_counter()
        found = match(folder, Site(HIDDEN, locales={code: f"/{code}/" for code in pages}))
        seconds = time.perf_counter() - start
    urls = {HIDDEN + name: url for url, name in names.items()}
    pairs = {frozenset(map(urls.get, row.pages.values())) for row in found.rows if row.basis}
    left = {pair for pair in truth if pair <= names.keys()}
    mistakes = [("wrong", *pair) for pair in pairs - left] + [
        ("missed", *pair) for pair in left - pairs
    ]
    return Counter(
        true=len(left), found=len(pairs), right=len(pairs & left), seconds=seconds
    ), mistakes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--base-url", default=HIDDEN)
    parser.add_argument("--locale", action="append", required=True, help="twice, as CODE=PATTERN")
    parser.add_argument("--include", action="append", default=[])
    parser.add_argument("--removed", type=float, default=1 / 7, help="the share of each language")
    parser.add_argument("--draws", type=int, default=5, help="how often to draw those pages")
    parser.add_argument("--mistakes", action="store_true", help="list them")
    given = parser.parse_args()
    locales = dict(text.split("=", 1) for text in given.locale)
    site = Site(given.base_url, locales=locales, include=given.include)
    pages, truth = true_pairs(given.folder, site)
    total = Counter()
    for seed in range(given.draws):
        counts, mistakes = counts_for(pages, truth, site.base_url, given.removed, seed)
        total.update(counts)
        for mistake in sorted(mistakes) if given.mistakes else ():
            print(*mistake)
    right, found, true = total["right"], total["found"], total["true"]
    print(
        f"| {given.folder.name} | {true:,} | {found - right:,} | {right / max(found, 1):.2%} "
        f"| {right / max(true, 1):.2%} | {total['seconds'] / given.draws:.1f} s |"
    )


if __name__ == "__main__":
    main()
