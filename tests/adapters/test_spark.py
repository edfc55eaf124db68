import csv
import os
import random
from pathlib import Path

import pytest
from support import BASE, entries, snapshot

from sitemapsmith import IncompleteError, RefusedError, Site, UsageError, build
from sitemapsmith.contrib import spark as on_spark
from sitemapsmith.pipeline.driver import Pipeline

SITE = Site(
    BASE, locales={"ko": "/", "en": "/en/", "ja": "/ja/"}, x_default="en", timezone="Asia/Seoul"
)


def untidy_rows(count):
    pick = random.Random(1).choice
    for number in range(count):
        item, code = number // 3 % 160_000, ("ko", "en", "ja")[number % 3]
        start = pick(
            ["", BASE, "http://example.com", "www.example.com"] * 30 + ["https://other.example"]
        )
        path = f"{'' if code == 'ko' else f'/{code}'}/{pick(['상품', '%EC%83%81%ED%92%88', '%ec%83%81%ed%92%88'])}/{item}"
        end = pick(["", "#top", "?utm_source=a", ";jsessionid=ABC123"])
        date = pick(
            [
                "",
                "2025-03-09",
                "2025. 3. 10.",
                "2025-03-11 14:05:00",
                "03/09/2025",
                "03/25/2025",
                "soon",
            ]
        )
        grouped = item % 2
        yield (
            start + path + end,
            date,
            code if grouped else "",
            (item if number % 997 else item + 2) if grouped else "",
            "shop" * (item % 5 == 0),
        )


def test_csv_postgresql_and_spark_give_the_same_bytes(spark, database, bucket):
    import psycopg

    with Path("rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("loc", "lastmod", "lang", "group", "section"), *untidy_rows(500_000)]
        )
    with psycopg.connect(database) as connection:
        connection.execute(
            'create table pages (loc text, lastmod text, lang text, "group" int, section text)'
        )
        with connection.cursor().copy("copy pages from stdin (format csv, header)") as copy:
            copy.write(Path("rows.csv").read_bytes())
    frame = spark.read.csv(str(Path("rows.csv").absolute()), header=True).repartition(3)
    builders = {
        "csv": lambda out: build("rows.csv", SITE, out=out),
        "postgresql": lambda out: build(
            database, SITE, out=out, query="select * from pages order by md5(loc)"
        ),
        "spark": lambda out: on_spark.build(frame, SITE, out=out),
    }
    counts = []
    for name, builder in builders.items():
        Path(name).mkdir()
        counts.append(
            {
                (group.example.rule, group.example.action): group.count
                for group in builder(name).notes
            }
        )
        builder(bucket.out)
        assert bucket.snapshot() == snapshot(name) == snapshot("csv"), name
        bucket.s3.rm(bucket.path, recursive=True)
    assert len(snapshot("csv")) > 8
    assert counts[0] == counts[1] == counts[2]
    assert {"hreflang-conflict", "duplicate-url", "bad-lastmod"} <= {rule for rule, _ in counts[0]}
    parents = spark.sparkContext.parallelize(range(20), 20).map(lambda _: os.getppid()).collect()
    assert len(set(parents)) >= 2


def test_a_retried_task_does_no_harm(spark, monkeypatch, tmp_path):
    real_map = Pipeline.map

    def failing_map(pipeline, stage, *arguments):
        def failing_once(part):
            from pyspark import TaskContext

            outcome = stage(part)
            if TaskContext.get().attemptNumber() == 0:
                (tmp_path / f"failed in {type(stage).__name__}").touch()
                raise OSError("lost after the work was done")
            return outcome

        return real_map(pipeline, failing_once, *arguments)

    monkeypatch.setattr(Pipeline, "map", failing_map)
    rows = [
        (f"/{code}/{number}", [f"/{number}.png"]) for number in range(50) for code in ("en", "ja")
    ]
    Path("site").mkdir()
    result = on_spark.build(
        spark.createDataFrame(rows, "url string, images array<string>"),
        SITE,
        out="site",
        max_urls=20,
    )
    monkeypatch.setattr(Pipeline, "map", real_map)
    build(
        [{"loc": loc, "images": images} for loc, images in rows], SITE, out="expected", max_urls=20
    )
    assert snapshot("site") == snapshot("expected")
    assert result.rows == 100
    assert (tmp_path / "failed in Render").exists()


def test_a_column_per_language_across_partitions(spark):
    Path("site").mkdir()
    on_spark.build(
        spark.createDataFrame(
            [(f"/{n}", f"/x{n}") for n in range(9)], "ko string, en string"
        ).repartition(3),
        BASE,
        out="site",
    )
    assert all(entries("site")[f"/{n}"].links == {"ko": f"/{n}", "en": f"/x{n}"} for n in range(9))


def test_named_parts_pair_across_partitions(spark):
    site = Site(BASE, locales={"ko": "/상품/{item}/*", "en": ["/en/", "/en/products/*-{item}"]})
    urls = [f"/상품/{n}/머그" for n in range(40)] + [f"/en/products/mug-{n}" for n in range(5, 50)]
    Path("site").mkdir()
    frame = spark.createDataFrame([(url,) for url in urls], "loc string").repartition(3)
    counts = on_spark.build(frame, site, out="site").languages
    build(urls, site, out="expected")
    assert snapshot("site") == snapshot("expected")
    assert (counts["ko"].untranslated, counts["en"].untranslated) == (5, 10)


def test_giant_clusters_give_the_same_bytes_and_notes(spark):
    rows = [(f"/all/{n}", "ko", "all") for n in range(1100)]
    for n in range(600):
        rows += [(f"/{n}", "ko", f"{n}"), (f"/en/{n}", "en", f"{n}"), ("/ja/", "ja", f"{n}")]
    Path("site").mkdir()
    frame = spark.createDataFrame(rows, "loc string, lang string, group string").repartition(3)
    results = [
        on_spark.build(frame, BASE, out="site"),
        build([dict(zip(frame.columns, row, strict=True)) for row in rows], BASE, out="expected"),
    ]
    assert snapshot("site") == snapshot("expected")
    assert entries("site")["/7"].links == {"ko": "/7", "en": "/en/7"}
    for result in results:
        assert [g.count for g in result.notes if g.example.rule == "hreflang-conflict"] == [2]


def test_refusals(spark):
    Path("site").mkdir()
    frame = spark.createDataFrame([("/a", "03/09/2025")], "loc string, lastmod string")
    cases = [
        (frame, {"report": "r.jsonl"}, "no option 'report'"),
        (frame, {"out": "no-such-folder"}, "every executor"),
        (frame, {}, "--date-order"),
        (frame.select("lastmod"), {}, "no column"),
        (frame.select("loc"), {"max_bytes": 100}, "--max-bytes"),
        (frame.limit(0), {}, "No URL"),
    ]
    for rows, options, words in cases:
        with pytest.raises(UsageError, match=words):
            on_spark.build(rows, BASE, **{"out": "site"} | options)
    with pytest.raises(IncompleteError, match="Spark job failed"):
        on_spark.build(frame.selectExpr("string(raise_error(loc)) as loc"), BASE, out="site")
    assert snapshot("site") == {}


def test_the_guard_tells_a_renamed_section_from_a_lost_one(spark, tmp_path):
    def build_with(section, posts):
        rows = [(f"/p{n}", None) for n in range(60)] + [(f"/b{n}", section) for n in range(posts)]
        frame = spark.createDataFrame(rows, "loc string, section string")
        return on_spark.build(frame, BASE, out=str(tmp_path))

    build_with("blog", 30)
    assert build_with("posts", 30).urls_before == 90
    with pytest.raises(RefusedError, match="section posts has 30 URLs"):
        build_with("posts", 3)


def test_the_layouts_and_a_buckets_headers(spark, bucket):
    layout = {"name": "sitemap-index.xml", "files_url": "https://cdn.example.net/", "max_urls": 9}
    urls = [f"/{number}" for number in range(30)]
    frame = spark.createDataFrame([(url,) for url in urls], "loc string")
    on_spark.build(frame, BASE, out=bucket.out, cache_control="max-age=60", **layout)
    build(urls, BASE, out="folder", **layout)
    assert bucket.snapshot() == snapshot("folder")
    for name in bucket.snapshot():
        about = bucket.s3.call_s3("head_object", Bucket=bucket.name, Key=f"www/{name}")
        assert about["CacheControl"] == "max-age=60"
    with pytest.raises(UsageError, match=r"use sitemapsmith\.contrib\.spark"):
        build(frame, BASE)
