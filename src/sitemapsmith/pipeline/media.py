"""Cleaning a page's images, videos and news."""

from collections import defaultdict
from collections.abc import Sequence

import orjson
import polars as pl

from sitemapsmith.bulk.columns import clean_urls, key_of
from sitemapsmith.bulk.issues import Issues, View
from sitemapsmith.clean import urls
from sitemapsmith.clean.media import clean_news
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import News
from sitemapsmith.pipeline.schemas import VALUES
from sitemapsmith.pipeline.tables import Table
from sitemapsmith.pipeline.urls import report_flags
from sitemapsmith.pipeline.videos import clean_videos, video_lists


def with_media(rows: pl.DataFrame, table: Table, site: Site, issues: Issues) -> pl.DataFrame:
    if table.images is not None:
        owners = rows.select("row", "place", on=key_of())
        images = table.images.join(owners, "row", maintain_order="left")
        images = images.hstack(clean_urls(images["loc"], site.cleaner, page=False))
        images = report_flags(images, urls.UNUSABLE, issues, "image")
        images = images.filter(pl.struct("row", key_of().hash()).is_first_distinct())
        lists = images.group_by("row").agg(images="url")
        rows = rows.join(lists, "row", "left", maintain_order="left")

    if table.videos is not None:
        videos = clean_videos(table.videos, rows, site, issues)
        if issues.view is View.NOTES:  # a check has no more use for them
            rows = rows.join(video_lists(videos), "row", "left", maintain_order="left")
    if "news" in table.batch.columns:
        rows = _with_news(rows, table.batch.values("news"), site, issues)
    return rows


def _with_news(
    rows: pl.DataFrame, articles: Sequence[object], site: Site, issues: Issues
) -> pl.DataFrame:
    faulty: defaultdict[Issue, list[int]] = defaultdict(list)
    texts = []
    for at, article in enumerate(map(articles.__getitem__, rows["row"].to_list())):
        cleaned, found = clean_news(article, site) if isinstance(article, News) else (None, [])
        for issue in found:
            faulty[issue].append(at)
        # Polars makes structs from JSON many times sooner than from dicts.
        texts.append(orjson.dumps(cleaned).decode() if cleaned else None)
    places = rows.select("place", "loc", "url")
    for issue, numbers in faulty.items():
        issues.add(issue, places[numbers])
    if issues.view is not View.NOTES:
        return rows
    return rows.with_columns(pl.Series("news", texts, pl.String).str.json_decode(VALUES["news"]))
