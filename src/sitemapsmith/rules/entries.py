"""The URL and Values rules, which look at one entry at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

import polars as pl

from sitemapsmith.bulk.columns import clean_urls, key_of, to_the_hour
from sitemapsmith.clean import dates, urls
from sitemapsmith.clean.media import clean_news, clean_video
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.values import clean_changefreq, clean_priority
from sitemapsmith.model.issues import Action, Fault, Remark
from sitemapsmith.model.limits import MAX_IMAGES
from sitemapsmith.rules.findings import FindingLog
from sitemapsmith.sources.nested import images_frame
from sitemapsmith.xml.events import Extensions

# A UTF-8 sequence or a space, encoded twice. A lone %252F may well be meant.
_ENCODED_TWICE = "^[^?]*(?:%25[C-Fc-f][0-9A-Fa-f]%25[89ABab]|%2520)"
_NO_SECONDS = rf"{dates.W3C_DATE}T\d\d:\d\d{dates.W3C_ZONE}"
_NEWS_DATE = re.compile(f"{dates.W3C_FORMS}|{_NO_SECONDS}")
# Valid as W3C Datetime or by the schema, but not by both.
_HALF_VALID = {
    f"{dates.W3C_NO_DAY}|{_NO_SECONDS}": "W3C Datetime, but the schema wants a day, and seconds",
    f"{dates.W3C_DATE}{dates.W3C_TIME}": "a time with no zone",
    f"{dates.W3C_DATE}{dates.W3C_ZONE}": "a zone with no time",
}
_NEWS_DAYS = 2


def with_clean_urls(rows: pl.DataFrame, site: Site, *, page: bool = True) -> pl.DataFrame:
    """Adds to `url` its `clean` form, its `flags` and an `id`, by which pages are compared."""
    cleaned = clean_urls(rows["url"], site.cleaner, page=page)
    return rows.hstack(cleaned.select("flags", clean="url", id=key_of().hash()))


def flagged(rows: pl.DataFrame, spared: int = 0) -> Iterator[tuple[Remark, pl.DataFrame]]:
    """What the cleaner would change, and the rows where it would."""
    present = rows["flags"].bitwise_or()
    assert isinstance(present, int | None)
    for flag, remark in urls.REMARKS.items():
        # RFC 3986 section 6.2.3 makes an empty path and / the same, so that is no fault.
        if flag & (present or 0) & ~spared & ~urls.NO_PATH:
            yield remark, rows.filter(pl.col("flags") & flag != 0)


def check_urls(rows: pl.DataFrame, log: FindingLog, subject: str = "", spared: int = 0) -> None:
    for remark, faulty in flagged(rows, spared):
        log.add_rows(remark.rule, faulty, subject + remark.message)
    if rows["url"].str.contains("%25", literal=True).any():
        twice = rows.filter(pl.col("url").str.contains(_ENCODED_TWICE))
        log.add_rows("double-encoded", twice, subject + "percent-encoded twice")


def check_values(rows: pl.DataFrame, log: FindingLog) -> None:
    _check_column(rows, "lastmod", to_the_hour(rows["lastmod"])[0], _lastmod_remark, log)
    _check_column(
        rows, "changefreq", rows["changefreq"], lambda text: clean_changefreq(text)[1], log
    )
    _check_column(rows, "priority", rows["priority"], lambda text: clean_priority(text)[1], log)


def check_extensions(
    rows: pl.DataFrame, extensions: Sequence[Extensions], site: Site, log: FindingLog
) -> None:
    images = images_frame([found.images for found in extensions])
    if images is not None:
        owners = rows.select("file", "line")[images["row"]]
        check_urls(
            with_clean_urls(owners.with_columns(url=images["href"]), site, page=False),
            log,
            "image: ",
        )
    with_media = {
        row: found
        for row, found in enumerate(extensions)
        if found.videos or found.news or len(found.images) > MAX_IMAGES
    }
    pages = rows.select("file", "line", "url", "clean")[list(with_media)].iter_rows()
    for (file, line, url, clean), found in zip(pages, with_media.values(), strict=True):
        for rule, message in _media_faults(found, clean, site):
            log.add(Fault(rule, message, file, line, url))


def _media_faults(found: Extensions, page_url: str, site: Site) -> Iterator[tuple[str, str]]:
    if len(found.images) > MAX_IMAGES:
        yield "too-many-images", f"{len(found.images):,} images"
    for video in found.videos:
        cleaned, remarks = clean_video(video, page_url, site)
        yield from ((remark.rule, remark.message) for remark in remarks)
        for name in ("thumbnail_loc", "content_loc", "player_loc"):
            given = getattr(video, name)
            is_changed = given and given != getattr(cleaned, name, None)
            if is_changed and site.cleaner.clean(given, False)[1] & urls.RELATIVE:
                yield "relative-url", f"the video's {name} is not an absolute URL"
    if found.news:
        news, remarks = clean_news(found.news, site)
        yield from ((remark.rule, remark.message) for remark in remarks)
        if news and news.language != found.news.language:
            yield "bad-news", f"write its language as {news.language}"
        if news and not _NEWS_DATE.fullmatch(str(found.news.publication_date)):
            yield "bad-news", f"write its date as {news.publication_date}"
        # A day's grace, for the zones between the publisher and us.
        oldest = dates.latest_plausible().date() - timedelta(days=_NEWS_DAYS + 1)
        if news and str(news.publication_date) < oldest.isoformat():
            yield "old-news", f"published {news.publication_date}"


def _lastmod_remark(text: str) -> Remark | None:
    if value := dates.parse_w3c(text):
        return dates.clean_lastmod(text, value, None, dates.latest_plausible())[1]
    for form, message in _HALF_VALID.items():
        if re.fullmatch(form, text) and (len(text) < 10 or dates.parse_w3c(text[:10])):
            return dates.RESPELLED._replace(message=message)
    return dates.RESPELLED._replace(action=Action.WARNING)


def _check_column(
    rows: pl.DataFrame,
    column: str,
    texts: pl.Series,
    judge: Callable[[str], Remark | None],
    log: FindingLog,
) -> None:
    """A value that `build` would only respell is a mild fault."""
    judged: dict[Remark, list[str]] = {}
    for text in texts.unique().drop_nulls().to_list():
        if text and (remark := judge(text)):
            judged.setdefault(remark, []).append(text)
    for remark, values in judged.items():
        message = pl.format("'{}' is {}", pl.col(column).str.head(60), pl.lit(remark.message))
        mild = remark.action == Action.CHANGED
        log.add_rows(remark.rule, rows.filter(texts.is_in(values)), message, mild=mild)
