"""Clean a page's images, videos and news by Google's rules, a column at a time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial, reduce

import orjson
import polars as pl

from sitemapsmith.bulk.cells import VIDEO
from sitemapsmith.bulk.columns import clean_urls, comparison_keys, key_of, masked
from sitemapsmith.bulk.issues import Issues, View
from sitemapsmith.bulk.messages import filled, packed, text_value
from sitemapsmith.bulk.spool import conformed
from sitemapsmith.clean import media, urls
from sitemapsmith.clean.media import clean_news
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import News
from sitemapsmith.pipeline.schemas import VALUES
from sitemapsmith.pipeline.tables import Table
from sitemapsmith.pipeline.urls import report_flags
from sitemapsmith.text.messages import Message, any_of, verbatim
from sitemapsmith.text.secrets import MASKS

_FIELDS = pl.Schema(VIDEO.to_schema())
_REQUIRED = ("thumbnail_loc", "title", "description")
_LOCATIONS = ("content_loc", "player_loc")
_URLS = ("thumbnail_loc", "uploader_info", *_LOCATIONS)
_NONE = pl.lit(None, pl.String)


def with_media(rows: pl.DataFrame, table: Table, site: Site, issues: Issues) -> pl.DataFrame:
    if table.images is not None:
        owners = rows.select("row", "place", on=key_of())
        images = table.images.join(owners, "row", maintain_order="left")
        images = images.hstack(clean_urls(images["loc"], site.cleaner, page=False))
        images = report_flags(images, urls.UNUSABLE, issues, Message("image"))
        images = images.filter(pl.struct("row", key_of().hash()).is_first_distinct())
        lists = images.group_by("row").agg(images="url")
        rows = rows.join(lists, "row", "left", maintain_order="left")

    if table.videos is not None:
        videos = _clean_videos(table.videos, rows, site, issues)
        if issues.view is View.NOTES:  # a check has no more use for them
            rows = rows.join(_video_lists(videos), "row", "left", maintain_order="left")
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


def _clean_videos(
    given: pl.DataFrame, pages: pl.DataFrame, site: Site, issues: Issues
) -> pl.DataFrame:
    """Return the `row` and the fields of each video that can be published."""
    videos = given.join(pages.select("row", "place", "loc", "url"), "row", maintain_order="left")
    names = [name for name in _FIELDS if name in videos and name != "tags"]
    for name in names:
        videos = videos.with_columns(_cleaned(_one_line(videos[name]), videos["url"], site))
    videos = _without_void(videos, issues)

    for name in names:
        _report(videos, pl.col(f"{name} fault"), issues)
        if name in _URLS and name.endswith("_loc"):
            relative = videos.filter(pl.col(f"{name} is relative"), pl.col(name).is_not_null())
            message = Message("the video's {name} is not an absolute URL", name=name)
            issues.add(Issue(urls.RELATIVE_URL, message), relative)
    if "description" in videos:
        videos = _with_short_descriptions(videos, issues)
    if "tags" in videos:
        videos = _with_clean_tags(videos, issues)
    return videos.select("row", *(name for name in _FIELDS if name in videos))


def _video_lists(videos: pl.DataFrame) -> pl.DataFrame:
    """Return each `row` with the list of its `videos`, none of them twice."""
    if videos["row"].n_unique() < videos.height:
        videos = videos.unique(maintain_order=True)
    whole = conformed(videos, _FIELDS).to_struct("videos")
    return pl.DataFrame([videos["row"].set_sorted(), whole]).group_by("row").agg("videos")


def _one_line(texts: pl.Series) -> pl.Series:
    """An empty text becomes null."""
    odd = texts.str.contains(media.ODD_SPACING).arg_true()
    return _mended(texts, odd, media.one_line).replace("", None)


def _mended(texts: pl.Series, at: pl.Series, mend: Callable[[str], str | None]) -> pl.Series:
    if at.is_empty():
        return texts
    given = texts.gather(at).to_list()
    results = {text: mend(text) for text in set(given)}
    return texts.clone().scatter(at, pl.Series(list(map(results.get, given)), dtype=pl.String))


def _cleaned(given: pl.Series, page_urls: pl.Series, site: Site) -> list[pl.Series]:
    """Return a field's values, null where they are not valid, and the `fault` of each such one."""
    name, values, more = given.name, given, []
    is_the_page = pl.repeat(False, len(given), eager=True)
    if name in _URLS:
        found = clean_urls(given.fill_null(site.base_url), site.cleaner, page=False)
        is_usable = given.is_not_null() & (found["flags"] & urls.UNUSABLE == 0)
        values = found.select(pl.when(is_usable).then("url")).to_series()
        more.append((found["flags"] & urls.RELATIVE != 0).alias(f"{name} is relative"))
        if name in _LOCATIONS:
            is_the_page = is_usable & (
                found.select(key_of()).to_series() == comparison_keys(page_urls)
            )
        if (
            name == "player_loc"
            and (has_fragment := given.str.contains("#.").fill_null(False)).any()
        ):
            players = _mended(given, has_fragment.arg_true(), partial(media.player_url, site=site))
            values, is_the_page = (
                players.zip_with(has_fragment, values),
                is_the_page & ~has_fragment,
            )
    elif check := media.VIDEO_VALUES.get(name):
        results = {text: check(text, site) for text in given.unique().drop_nulls().to_list()}
        values = given.replace_strict(results, default=None, return_dtype=pl.String)

    rows = pl.DataFrame({"given": given, "value": values, "is_the_page": is_the_page})
    fault = pl.when("is_the_page").then(_said(Message("{name} is the page itself", name=name)))
    if values.null_count() > given.null_count():
        shown = pl.lit(masked(given, MASKS)).str.head(60)
        invalid = filled(
            Message("{name} '{value}' is not valid", name=name), value=text_value(shown)
        )
        fault = fault.when(pl.col("value").is_null()).then(invalid)  # type: ignore[assignment]
    kept = pl.when(~pl.col("is_the_page")).then("value")
    return [*rows.select(kept.alias(name), fault.alias(f"{name} fault")), *more]


def _without_void(videos: pl.DataFrame, issues: Issues) -> pl.DataFrame:
    """A video that lacks what Google requires gets one issue, which says why."""

    def column(name: str) -> pl.Expr:
        return pl.col(name) if name in videos else _NONE

    def both(first: pl.Expr, second: pl.Expr) -> pl.Expr:
        longer = filled(Message("{first}, and its {second}"), first=first, second=second)
        return pl.coalesce(longer, first, second)

    def missing(name: Message | str) -> pl.Expr:
        return _said(Message("{name} is missing", name=name))

    lacks = {name: column(name).is_null() for name in _REQUIRED}
    causes = {name: column(f"{name} fault").fill_null(missing(name)) for name in _REQUIRED}
    lacks["location"] = pl.coalesce(map(column, _LOCATIONS)).is_null()
    faults = reduce(both, (column(f"{name} fault") for name in _LOCATIONS))
    causes["location"] = faults.fill_null(missing(any_of(map(verbatim, _LOCATIONS))))

    is_void = pl.any_horizontal(lacks.values())
    if (void := videos.filter(is_void)).is_empty():
        return videos
    why = reduce(both, [pl.coalesce(pl.when(lacks[name]).then(causes[name])) for name in lacks])
    _report(void, filled(Message("{why}, so it is void"), why=why), issues)
    return videos.filter(~is_void)


def _with_short_descriptions(videos: pl.DataFrame, issues: Issues) -> pl.DataFrame:
    text, most = pl.col("description"), media.MAX_DESCRIPTION
    if (long := videos.filter(text.str.len_chars() > most)).is_empty():
        return videos
    message = Message("the video's description is over {most} characters", most=most)
    issues.add(Issue(media.VIDEO_TEXT_TOO_LONG, message), long)
    return videos.with_columns(text.str.head(most).str.strip_chars_end(" "))


def _with_clean_tags(videos: pl.DataFrame, issues: Issues) -> pl.DataFrame:
    videos, most = videos.with_row_index("at"), media.MAX_TAGS
    each = videos.select("at", "tags").explode("tags")
    lists = each.with_columns(_one_line(each["tags"])).drop_nulls().group_by("at").agg("tags")
    videos = videos.drop("tags").join(lists, "at", "left", maintain_order="left")
    many = videos.filter(pl.col("tags").list.len() > most)
    _report(many, _said(Message("tags number over {most}", most=most)), issues)
    return videos.with_columns(pl.col("tags").list.head(most))


def _report(videos: pl.DataFrame, problem: pl.Expr, issues: Issues) -> None:
    """Report each video whose `problem` is not null."""
    faulty = videos.select("place", "loc", "url", problem=problem).drop_nulls("problem")
    message = filled(Message("the video's {why}"), why=pl.col("problem"))
    issues.add_each(media.BAD_VIDEO, faulty, message=message)


def _said(message: Message) -> pl.Expr:
    return pl.lit(packed(message))
