"""The locale that each URL fits, and the group that its path puts it in."""

import polars as pl

from sitemapsmith.bulk.columns import key_of
from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Action, Remark
from sitemapsmith.pipeline.journal import NoteRows, noted
from sitemapsmith.pipeline.rows import Kind, bare_claims

LOCALE_WINS = Remark("hreflang-locale-mismatch", Action.WARNING, "")
_PATH_SEED = 1


def with_path_groups(rows: pl.DataFrame, site: Site) -> pl.DataFrame:
    """Adds the number of the `locale` that each URL fits, and its `path_group`."""
    rows = rows.with_columns(locale=pl.lit(None, pl.UInt16), path_group=pl.lit(None, pl.UInt64))
    if not site.locales:
        return rows
    locales, groups = rows["locale"], rows["path_group"]
    left = rows.select(key=key_of()).with_row_index()
    for number, locale in enumerate(site.locales):
        fits = left["key"].str.contains(locale.matcher)
        if not fits.any():
            continue
        found, left = left.filter(fits), left.filter(~fits)
        shared = found["key"]
        for pattern, replacement in locale.cuts:
            shared = shared.str.replace(pattern, replacement)
        locales = locales.scatter(found["index"], number)
        groups = groups.scatter(found["index"], shared.hash(_PATH_SEED))
    return rows.with_columns(locales, groups)


def locale_code(site: Site, index: int = 0) -> pl.Expr:
    codes = [(*locale.codes[index:], None)[0] for locale in site.locales]
    return pl.lit(pl.Series(codes or [None], dtype=pl.String)).gather(pl.col("locale"))


def further_codes(rows: pl.DataFrame, site: Site) -> list[pl.DataFrame]:
    """Several codes may share a pattern, such as en and en-GB."""
    most = max((len(locale.codes) for locale in site.locales), default=1)
    coded = (rows.with_columns(code=locale_code(site, index)) for index in range(1, most))
    return [bare_claims(part.drop_nulls("code"), Kind.LINK) for part in coded]


def is_overruled(column: str, site: Site) -> pl.Expr:
    """Whether the code in `column` is a language that the URL's locale does not stand for."""
    allowed = pl.lit(pl.Series([(*locale.codes, X_DEFAULT) for locale in site.locales]))
    is_allowed = allowed.gather("locale").list.contains(pl.col(column))
    return (pl.col(column).is_not_null() & ~is_allowed).fill_null(False)


def overruled_notes(rows: pl.DataFrame, column: str, site: Site) -> list[NoteRows]:
    message = pl.format("declared as {}, but --locale makes it {}", column, locale_code(site))
    return noted(LOCALE_WINS, rows, message=message)
