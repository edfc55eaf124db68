"""xml-sitemap-writer: CSV to gzip files."""

import csv
import sys
from pathlib import Path

from xml_sitemap_writer import XMLSitemap

source, base_url, out = sys.argv[1:]
Path(out).mkdir()
with open(source, encoding="utf-8", newline="") as file, XMLSitemap(out, base_url) as sitemap:  # noqa: PTH123
    rows = csv.reader(file)
    next(rows)
    for loc, lastmod in rows:
        sitemap.add_url(loc[len(base_url) :], lastmod=lastmod)
