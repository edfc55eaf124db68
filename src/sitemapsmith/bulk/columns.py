"""The scalar cleaners of `core`, applied to whole columns but called only where needed."""

from itertools import repeat

import polars as pl

from sitemapsmith.core.encoding import KEY_DIFFERS, comparison_key
from sitemapsmith.core.limits import MAX_URL_LENGTH
from sitemapsmith.core.text import XML_ENTITIES
from sitemapsmith.core.urls import UNUSABLE, UrlCleaner

_MINUTES = ":[0-5][0-9]:[0-5][0-9]"


def clean_urls(texts: pl.Series, cleaner: UrlCleaner, *, page: bool = True) -> pl.DataFrame:
    """`url`, `flags`, and the comparison `key` where it is not the URL itself."""
    start, suspect = cleaner.tidy_patterns(page=page)
    urls, flags = texts, pl.zeros(len(texts), pl.UInt32, eager=True)
    keys = pl.Series(dtype=pl.String).extend_constant(None, len(texts))
    misfits = ~texts.str.contains(start) | (texts.str.len_bytes() > MAX_URL_LENGTH)
    # One scan settles most rows; only the others are asked which pattern they matched.
    doubtful = (misfits | texts.str.contains(f"{suspect}|{KEY_DIFFERS}")).arg_true()
    untidy = doubtful.filter(
        misfits.gather(doubtful) | texts.gather(doubtful).str.contains(suspect)
    )
    if len(untidy):
        results = list(map(cleaner.clean, texts.gather(untidy).to_list(), repeat(page)))
        urls = texts.clone().scatter(untidy, [result[0] for result in results])
        flags = flags.scatter(untidy, [result[1] for result in results])
    is_usable = (flags.gather(doubtful) & UNUSABLE) == 0
    respelled = doubtful.filter(urls.gather(doubtful).str.contains(KEY_DIFFERS) & is_usable)
    if len(respelled):
        keys = keys.scatter(respelled, list(map(comparison_key, urls.gather(respelled).to_list())))
    return pl.DataFrame({"url": urls, "flags": flags, "key": keys})


def key_of() -> pl.Expr:
    return pl.coalesce("key", "url")


def to_the_hour(times: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Timestamps without their minutes, and the minutes. Few distinct values are left to parse."""
    if not times.str.contains(":", literal=True).any():
        return times, None
    return times.str.replace(rf"{_MINUTES}(?:\.[0-9]+)?", ":00:00"), times.str.extract(_MINUTES, 0)


def escape_urls(urls: pl.Series) -> pl.Series:
    """A cleaned URL holds no other character that XML escapes."""
    if not urls.str.contains("[&']").any():
        return urls
    return urls.str.replace_many({character: XML_ENTITIES[character] for character in "&'"})


def recency(lastmods: pl.Series) -> pl.Series:
    """Text that sorts dates by their moment, whatever their zone. `lastmod_of` undoes it."""
    if not (lastmods.str.len_bytes() > 10).any():
        return lastmods
    moments = lastmods.str.replace("Z", "+00:00", literal=True).str.to_datetime(
        "%Y-%m-%dT%H:%M:%S%:z", time_zone="UTC", strict=False
    )
    return (moments.dt.replace_time_zone(None).cast(pl.String) + "|" + lastmods).fill_null(lastmods)


def lastmod_of(recency: str) -> str:
    return recency.rpartition("|")[2]
