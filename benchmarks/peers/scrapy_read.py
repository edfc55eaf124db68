"""Scrapy's sitemap parser: print every URL under a local index."""

import sys
from pathlib import Path

from scrapy.utils.gz import gunzip
from scrapy.utils.sitemap import Sitemap

index = Path(sys.argv[1])
for child in Sitemap(index.read_bytes()):
    data = gunzip(index.with_name(child["loc"].rpartition("/")[2]).read_bytes())
    sys.stdout.writelines(f"{entry['loc']}\n" for entry in Sitemap(data))
