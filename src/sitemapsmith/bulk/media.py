"""The types of a video and of a news article in a column."""

from dataclasses import fields

import polars as pl

from sitemapsmith.model.page import News, Video

VIDEO = pl.Struct({field.name: pl.String for field in fields(Video)} | {"tags": pl.List(pl.String)})
NEWS = pl.Struct({field.name: pl.String for field in fields(News)})
