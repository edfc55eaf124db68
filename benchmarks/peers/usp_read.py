"""ultimate-sitemap-parser: count the pages under a local index."""

import gzip
import sys
from pathlib import Path

from usp.tree import sitemap_from_str

index = Path(sys.argv[1])
count = 0
for child in index.parent.glob("*.xml.gz"):
    sitemap = sitemap_from_str(gzip.decompress(child.read_bytes()).decode())
    count += sum(1 for _ in sitemap.all_pages())
print(count)
