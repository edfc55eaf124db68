"""A page's images, videos and news, cleaned and written as XML."""

from collections import defaultdict

import polars as pl

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.bulk.columns import escape_urls
from sitemapsmith.clean import urls
from sitemapsmith.clean.media import clean_news, clean_video
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Action, Remark
from sitemapsmith.model.limits import MAX_IMAGES
from sitemapsmith.model.page import News, Video
from sitemapsmith.pipeline.fields import drop_flagged, with_clean_urls
from sitemapsmith.pipeline.journal import NoteRows, noted
from sitemapsmith.text.display import escape_xml

TOO_MANY_IMAGES = Remark("too-many-images", Action.WARNING, f"image: past the {MAX_IMAGES:,}th")
# The schema's order.
_VIDEO_TAGS = (
    "thumbnail_loc title description content_loc player_loc duration expiration_date rating "
    "view_count publication_date tags family_friendly restriction requires_subscription uploader "
    "platform live"
).split()


def with_extensions(
    rows: pl.DataFrame, batch: Batch, site: Site, notes: list[NoteRows]
) -> pl.DataFrame:
    if batch.images is not None:
        images = batch.images.join(rows.select("row", "place"), "row", maintain_order="left")
        rows = rows.join(_images(images, site, notes), "row", "left", maintain_order="left")
    if batch.media:
        rows = rows.join(_media(rows, batch, site, notes), "row", "left", maintain_order="left")
    return rows


def _images(images: pl.DataFrame, site: Site, notes: list[NoteRows]) -> pl.DataFrame:
    images = with_clean_urls(images, "href", site, page=False)
    images = drop_flagged(images, "href", urls.UNUSABLE, notes, "image")
    images = images.unique(["row", "id"], keep="first", maintain_order=True)
    if images["row"].unique_counts().gt(MAX_IMAGES).any():
        fits = pl.int_range(pl.len()).over("row") < MAX_IMAGES
        notes += noted(TOO_MANY_IMAGES, images.filter(~fits))
        images = images.filter(fits)
    xml = "<image:image><image:loc>" + escape_urls(images["url"]) + "</image:loc></image:image>"
    by_page = images.select("row", images=xml).group_by("row").agg("images")
    return by_page.with_columns(pl.col("images").list.join(""))


def _media(rows: pl.DataFrame, batch: Batch, site: Site, notes: list[NoteRows]) -> pl.DataFrame:
    page_urls = dict(rows.select("row", "url").rows())
    remarked: defaultdict[Remark, list[int]] = defaultdict(list)
    written = []
    for row, videos, news in batch.media:
        if row not in page_urls:
            continue
        cleaned = [clean_video(video, page_urls[row], site) for video in videos]
        article, news_remarks = clean_news(news, site) if news else (None, [])
        for kept, remarks in [*cleaned, (article, news_remarks)]:
            for remark in remarks:
                outcome = "" if kept else ", so it was dropped"
                remarked[remark._replace(message=remark.message + outcome)].append(row)
        videos_xml = "".join(dict.fromkeys(_video_xml(video) for video, _ in cleaned if video))
        written.append((row, videos_xml or None, _news_xml(article) if article else None))
    for remark, numbers in remarked.items():
        # A page with several such videos is in `numbers` once for each.
        owners = pl.DataFrame({"row": numbers}, {"row": pl.UInt32})
        notes += noted(remark, owners.join(rows, "row", maintain_order="left"))
    schema = {"row": pl.UInt32, "videos": pl.String, "news": pl.String}
    return pl.DataFrame(written, schema, orient="row")


def _element(tag: str, text: object, attribute: str = "") -> str:
    return f"<{tag}{attribute}>{escape_xml(str(text))}</{tag}>"


def _video_xml(video: Video) -> str:
    elements = []
    for name in _VIDEO_TAGS:
        value, attribute = getattr(video, name), ""
        if name == "tags":
            elements += [_element("video:tag", tag) for tag in value]
        elif value:
            if name in ("restriction", "platform"):
                relationship, value = value.split(" ", 1)
                attribute = f' relationship="{relationship}"'
            elif name == "uploader" and video.uploader_info:
                attribute = f' info="{escape_xml(video.uploader_info)}"'
            elements.append(_element(f"video:{name}", value, attribute))
    return f"<video:video>{''.join(elements)}</video:video>"


def _news_xml(news: News) -> str:
    publication = _element("news:name", news.name) + _element("news:language", news.language)
    return (
        f"<news:news><news:publication>{publication}</news:publication>"
        + _element("news:publication_date", news.publication_date)
        + _element("news:title", news.title)
        + "</news:news>"
    )
