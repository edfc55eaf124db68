"""One job through the library. Its argument is the job as JSON: name, arguments and options."""

import csv
import json
import sys
from collections import deque
from datetime import date
from pathlib import Path

import sitemapsmith


def objects(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        yield from (sitemapsmith.Page(loc, date.fromisoformat(day)) for loc, day in rows)


name, arguments, options = json.loads(sys.argv[1])
options.pop("format", None)
if "column" in options:
    options["columns"] = options.pop("column")
site = sitemapsmith.Site(options.pop("base_url"), locales=options.pop("locale", None))
if name == "objects":
    sitemapsmith.build(objects(*arguments), site, **options)
elif name == "frame":
    import polars

    sitemapsmith.build(polars.read_parquet(*arguments), site, **options)
elif name == "to_frame":
    sitemapsmith.read(*arguments, site).to_frame()
elif name == "spark":
    from pyspark.sql import SparkSession

    from sitemapsmith.contrib.spark import build

    settings = {"spark.ui.enabled": "false", "spark.driver.memory": "4g"}
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    build(session.read.csv(*arguments, header=True), site, **options)
elif name == "read":
    deque(sitemapsmith.read(*arguments, site, **options), maxlen=0)
else:
    getattr(sitemapsmith, name)(*arguments, site, **options)
