"""What `clean` does for one URL, locale or date, done for a whole column.

A pattern settles most rows at once, and the plain function is called only for the others.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import repeat
from operator import itemgetter, or_

import polars as pl

from sitemapsmith.clean.locales import Locale
from sitemapsmith.clean.url_cleaner import UrlCleaner
from sitemapsmith.clean.urls import RELATIVE, UNESCAPED, UNUSABLE
from sitemapsmith.model.limits import MAX_URL_LENGTH
from sitemapsmith.model.sections import FAMILY, Part
from sitemapsmith.text.encoding import KEY_DIFFERS, NEEDS_ENCODING, comparison_key, percent_encode
from sitemapsmith.text.secrets import MASK_SIGNS

_COMPOSED_LETTERS = "가-힣ぁ-ゖァ-ヺー一-鿿"
_MINUTES = ":[0-5][0-9]:[0-5][0-9]"
_NO_SECONDS = "^([^:]*[T ][0-9]{1,2})(:[0-5][0-9])([^:0-9]|$)"  # as Excel saves a time
# The top folder below any language's, or else whatever comes before the page's number.
_FAMILIES = ("^((?:/[a-z]{2}(?:-[A-Za-z]+)?)?/[^/?]*/)", "^((?:%..|[^0-9%])+)[0-9]")


def clean_urls(texts: pl.Series, cleaner: UrlCleaner, *, page: bool = True) -> pl.DataFrame:
    """Return each text's `url` and `flags`, and its comparison `key` where that is not the URL."""
    start, suspect = cleaner.tidy_patterns(page=page)

    def untidy(texts: pl.Series, pattern: str = suspect) -> pl.Series:
        is_long = texts.str.len_bytes() > MAX_URL_LENGTH
        is_own = texts.str.starts_with(cleaner.roots[0])  # mostly so, and seen much sooner
        starts_well = is_own if is_own.all() else texts.str.contains(start)
        return ~starts_well | is_long | texts.str.contains(pattern)

    # One scan settles most rows.
    doubtful = untidy(texts, f"{suspect}|{KEY_DIFFERS}").arg_true()
    flags = pl.zeros(len(texts), pl.UInt32, eager=True)
    keys = pl.Series(dtype=pl.String).extend_constant(None, len(texts))
    if doubtful.is_empty():
        return pl.DataFrame({"url": texts, "flags": flags, "key": keys})

    given = texts.gather(doubtful)
    urls, found = _plainly_mended(given, cleaner.origin)
    if len(rest := untidy(urls).arg_true()):
        results = list(map(cleaner.clean, given.gather(rest).to_list(), repeat(page)))
        urls = urls.scatter(rest, list(map(itemgetter(0), results)))
        found = found.scatter(rest, list(map(itemgetter(1), results)))
    if len(respelled := (urls.str.contains(KEY_DIFFERS) & ((found & UNUSABLE) == 0)).arg_true()):
        respellings = list(map(comparison_key, urls.gather(respelled).to_list()))
        keys = keys.scatter(doubtful.gather(respelled), respellings)
    urls, flags = texts.clone().scatter(doubtful, urls), flags.scatter(doubtful, found)
    return pl.DataFrame({"url": urls, "flags": flags, "key": keys})


def _plainly_mended(texts: pl.Series, origin: str) -> tuple[pl.Series, pl.Series]:
    """Mend two faults that whole exports have: no origin, and raw Korean, Japanese or Chinese.

    The result counts only where it is then tidy; any other row goes to the cleaner as it came.
    """
    is_relative = texts.str.starts_with("/") & ~texts.str.starts_with("//")
    urls = (origin + texts).zip_with(is_relative, texts) if is_relative.any() else texts.clone()
    is_raw = urls.str.contains(f"[{_COMPOSED_LETTERS}]")
    if is_raw.any():
        letters = urls.filter(is_raw).str.replace_all(f"[^{_COMPOSED_LETTERS}]+", "").unique()
        escapes = {letter: percent_encode(letter) for letter in set("".join(letters.to_list()))}
        urls = urls.str.replace_many(escapes)
    relative = pl.when(is_relative).then(RELATIVE).otherwise(0)
    raw = pl.when(is_raw).then(UNESCAPED).otherwise(0)
    return urls, pl.select((relative | raw).cast(pl.UInt32)).to_series()


def masked(texts: pl.Series, masks: Mapping[str, str]) -> pl.Series:
    """Hide the secrets in the texts, by one of the sets of masks in `text.secrets`."""
    if not texts.count():
        return texts
    suspects = texts.filter(reduce(or_, map(texts.str.contains, MASK_SIGNS)))
    if suspects.str.contains("|".join(f"(?:{pattern})" for pattern in masks)).any():
        for pattern, mask in masks.items():
            texts = texts.str.replace_all(pattern, "${1}" + mask)
    return texts


def comparison_keys(urls: pl.Series) -> pl.Series:
    """Return keys that are the same however a URL is escaped, even if it was not cleaned."""
    respelled = urls.str.contains(f"{NEEDS_ENCODING}|{KEY_DIFFERS}").arg_true()
    texts = urls.gather(respelled).to_list()
    keys = {url: comparison_key(percent_encode(url)) for url in set(texts)}
    return urls.clone().scatter(respelled, list(map(keys.__getitem__, texts))) if keys else urls


def key_of() -> pl.Expr:
    return pl.coalesce("key", "url")


def by_locale(keys: pl.DataFrame, locales: Sequence[Locale]) -> Iterator[tuple[int, pl.DataFrame]]:
    """Yield the number of each locale, and the rows whose `key` fits it and none before it."""
    for number, locale in enumerate(locales):
        fits = keys.select(pl.all_horizontal(map(pl.col("key").str.contains, locale.matchers)))
        if (mask := fits.to_series()).any():
            yield number, keys.filter(mask)
            keys = keys.filter(~mask)


def shared_parts(keys: pl.Series, locale: Locale) -> pl.Series:
    """Return a text for each key that is the same where `Locale.shared_part` is."""
    captured = (keys.str.extract_groups(finder).struct.unnest() for finder in locale.finders)
    groups = {group.name: group.fill_null("") for frame in captured for group in frame}
    shared = keys.str.replace(locale.start_cut, "")
    if "path" in groups:
        shared = groups["path"] + shared
    for expression, replacement in locale.cuts:
        shared = shared.str.replace(expression, replacement)
    for name in locale.pattern.names:
        shared = shared + name + groups[locale.pattern.group_of(name)]
    return shared


def lasting_keys(urls: pl.Expr) -> dict[str, pl.Expr]:
    """Return what stays of a page's URL when a site is rearranged, and the page's family.

    The `stem` stays when its host or its ending is respelled, and the `leaf` when it moves to
    another folder. Both are digests.
    """
    path = urls.str.replace("^[^/]*//[^/]*", "")
    stem = path.str.replace(r"(?:/index)?(?:\.x?html?)?/?$", "").str.to_lowercase()
    family = pl.coalesce(path.str.extract(pattern) for pattern in _FAMILIES)
    leaf = stem.str.extract("([^/=]*)$")
    return {"stem": stem.hash(), "leaf": leaf.hash(), FAMILY: family.fill_null("/") + "…"}


def count_parts(pages: pl.DataFrame, kinds: Iterable[str]) -> Counter[Part]:
    """Count the pages in each part of a site. `pages` has a column for each kind of part."""
    counts = ((kind, pages[kind].drop_nulls().value_counts().rows()) for kind in kinds)
    return Counter({Part(kind, name): count for kind, rows in counts for name, count in rows})


def to_the_hour(times: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Split timestamps into hours and minutes, so that few distinct values are left to parse."""
    distinct = times.unique()
    if not distinct.str.contains(":", literal=True).any():
        is_numeric = distinct.str.contains("^[0-9]{10}").any()
        return _numbers_to_the_hour(times) if is_numeric else (times, None)
    hours = times.str.replace(rf"{_MINUTES}(?:\.[0-9]+)?", ":00:00")
    minutes = times.str.extract(_MINUTES, 0)
    if minutes.count() < times.count():
        hours = hours.str.replace(_NO_SECONDS, "${1}:00${3}")
        minutes = minutes.fill_null(times.str.extract(_NO_SECONDS, 2) + ":00")
    return hours, minutes


def _numbers_to_the_hour(times: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Split Unix times in seconds or milliseconds, and times such as 20250309140500."""
    is_unix = times.str.contains(r"^(?:1[1-9]|[2-9][0-9])[0-9]{8}(?:[0-9]{3})?(?:\.[0-9]+)?$")
    is_compact = times.str.contains("^[0-9]{10}[0-5][0-9][0-5][0-9]$")
    text = pl.lit(times).str
    seconds = pl.when(is_unix).then(text.head(10)).cast(pl.Int64)
    compact = pl.when(is_compact).then(times).str
    minutes = pl.from_epoch(seconds).dt.to_string(":%M:%S")
    hours, minutes_past = pl.select(
        hours=pl.coalesce(
            (seconds // 3600 * 3600).cast(pl.String), compact.head(10) + "0000", times
        ),
        minutes=minutes.fill_null(pl.format(":{}:{}", compact.slice(10, 2), compact.tail(2))),
    )
    return hours.alias(times.name), minutes_past


def moments(dates: pl.Expr) -> pl.Expr:
    """Return W3C dates and times as Unix times. A day counts from its start in UTC."""
    zoned = dates.str.replace("Z", "+00:00", literal=True)
    times = zoned.str.to_datetime("%Y-%m-%dT%H:%M:%S%:z", time_zone="UTC", strict=False)
    return pl.coalesce(times.dt.epoch("s"), dates.str.to_date("%F", strict=False).dt.epoch("s"))


def latest(dates: pl.Series) -> pl.Expr:
    """Pick the latest in this column of clean dates, whatever their zones and their order."""
    column = pl.col(dates.name)
    has_times = (dates.str.len_bytes() > 10).any()
    if not has_times or dates.drop_nulls().str.slice(19).n_unique() == 1:  # one zone
        return column.max()
    # Between two spellings of one moment, the zone decides: +09:00 counts as 900.
    zone = column.str.slice(19).str.replace(":", "", literal=True).cast(pl.Int64, strict=False)
    return column.max_by(moments(column) * 10_000 + zone.fill_null(-1500))
