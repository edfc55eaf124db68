"""A plain loop that only parses each page of a folder."""

import sys
from pathlib import Path

import lxml.html

for path in Path(sys.argv[1]).rglob("*.html"):
    lxml.html.fromstring(path.read_bytes())
