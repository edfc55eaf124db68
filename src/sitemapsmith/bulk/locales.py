"""`clean.locales` for whole columns of comparison keys."""

from collections.abc import Iterator, Sequence

import polars as pl

from sitemapsmith.clean.locales import Locale


def by_locale(keys: pl.DataFrame, locales: Sequence[Locale]) -> Iterator[tuple[int, pl.DataFrame]]:
    """The number of each locale, and the rows whose `key` fits it and none before it."""
    for number, locale in enumerate(locales):
        fits = keys.select(pl.all_horizontal(map(pl.col("key").str.contains, locale.matchers)))
        if (mask := fits.to_series()).any():
            yield number, keys.filter(mask)
            keys = keys.filter(~mask)


def shared_parts(keys: pl.Series, locale: Locale) -> pl.Series:
    """A text that is the same where `Locale.shared_part` is."""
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
