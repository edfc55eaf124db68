"""Cleaning a page's images, videos and news."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

import orjson
import polars as pl

from sitemapsmith.bulk.columns import clean_urls, key_of
from sitemapsmith.bulk.issues import Issues, View
from sitemapsmith.clean import urls
from sitemapsmith.clean.media import Medium, clean_news, clean_video
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import News, Video
from sitemapsmith.pipeline.schemas import VALUES
from sitemapsmith.pipeline.tables import Table
from sitemapsmith.pipeline.urls import report_flags


def with_media(rows: pl.DataFrame, table: Table, site: Site, issues: Issues) -> pl.DataFrame:
    if table.images is not None:
        owners = rows.select("row", "place", on=key_of())
        images = table.images.join(owners, "row", maintain_order="left")
        images = images.hstack(clean_urls(images["loc"], site.cleaner, page=False))
        images = report_flags(images, urls.UNUSABLE, issues, "image")
        images = images.filter(pl.struct("row", key_of().hash()).is_first_distinct())
        lists = images.group_by("row").agg(images="url")
        rows = rows.join(lists, "row", "left", maintain_order="left")

    faulty: defaultdict[Issue, list[int]] = defaultdict(list)  # a row once for each such medium

    def kept(cleaned: tuple[Medium | None, list[Issue]], at: int) -> Medium | None:
        for issue in cleaned[1]:
            faulty[issue].append(at)
        return cleaned[0]

    def videos_of(videos: Sequence[Video], at: int, url: str) -> list[Medium] | None:
        cleaned = filter(None, [kept(clean_video(video, url, site), at) for video in videos])
        return list({orjson.dumps(video): video for video in cleaned}.values()) or None

    for name, given in table.batch.columns.items():
        media = cast(Sequence[Sequence[Video] | News | None], given)
        texts = []
        for at, (row, url) in enumerate(rows.select("row", "url").iter_rows()):
            medium = media[row]
            if isinstance(medium, News):
                cleaned: object = kept(clean_news(medium, site), at)
            else:
                cleaned = medium and videos_of(medium, at, url)
            # Polars makes structs from JSON many times sooner than from dicts.
            texts.append(orjson.dumps(cleaned).decode() if cleaned else None)
        if issues.view is View.NOTES:  # a check has no more use for them
            column = pl.Series(name, texts, pl.String)
            rows = rows.with_columns(column.str.json_decode(VALUES[name]))
    places = rows.select("place", "loc", "url")
    for issue, numbers in faulty.items():
        issues.add(issue, places[numbers])
    return rows
