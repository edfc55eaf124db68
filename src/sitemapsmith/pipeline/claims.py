"""From groups, locale patterns and declared alternates to one kind of row: a claim.

A claim says that a URL is some language of some group. Groups that claim the same URL are
merged later, so the labels here need not be right; they only save work when they are.
"""

import polars as pl

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.bulk.columns import key_of
from sitemapsmith.core import urls
from sitemapsmith.core.languages import X_DEFAULT, clean_language
from sitemapsmith.core.notes import Action, Remark
from sitemapsmith.core.site import Site
from sitemapsmith.core.values import NO_VALUE
from sitemapsmith.pipeline.fields import (
    clean_values,
    drop_flagged,
    stripped,
    with_clean_urls,
)
from sitemapsmith.pipeline.journal import NoteRows, noted
from sitemapsmith.pipeline.rows import Kind, as_rows

NOT_ITSELF = Remark(
    "hreflang-no-self",
    Action.WARNING,
    "its alternates give its own language to another page, so they were not used",
)
LOCALE_WINS = Remark(
    "hreflang-locale-mismatch", Action.WARNING, "declared under a code that --locale overrules"
)
EXTERNAL = Remark(
    "hreflang-not-verified",
    Action.KEPT,
    "an alternate outside this site, whose own sitemap has to link back",
)
_PATH_SEED, _GROUP_SEED = 1, 2
_IS_LANGUAGE = pl.col("code") != X_DEFAULT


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


def claims_of(rows: pl.DataFrame, batch: Batch, site: Site, notes: list[NoteRows]) -> pl.DataFrame:
    """The pages' own claims, and those that they make for their alternates."""
    given = pl.col("group").str.strip_chars() if "group" in rows else pl.lit(None, pl.String)
    rows = with_path_groups(rows, site).with_columns(
        given_group=pl.when(~given.is_in(NO_VALUE)).then(given.hash(_GROUP_SEED)),
        lang=pl.col("lang") if "lang" in rows else pl.lit(None, pl.String),
    )
    rows = rows.with_columns(
        kind=Kind.OWN,
        code=pl.coalesce("lang", _locale_code(site)),
        group=pl.coalesce("given_group", "path_group"),
        by_path=pl.col("given_group").is_null() & pl.col("path_group").is_not_null(),
    )
    more = [_further_codes(rows.filter(pl.col("lang").is_null()), site)]
    if batch.alternates is not None:
        links = _links(rows, batch.alternates, site, notes)
        labels = links.filter(_IS_LANGUAGE).group_by("row").agg(declared=_label().min())
        rows = rows.join(labels, "row", "left", maintain_order="left")
        own_label = pl.when(pl.col("code").is_not_null()).then(_label())
        declared = pl.coalesce("given_group", pl.min_horizontal("declared", own_label))
        rows = rows.with_columns(declared=pl.when(pl.col("declared").is_not_null()).then(declared))
        more += _declared_claims(rows, links, batch, site, notes)
        rows = rows.with_columns(group=pl.coalesce("group", "declared"))
    return pl.concat(as_rows(part) for part in (rows, *more))


def _label() -> pl.Expr:
    return pl.coalesce("path_group", "id")


def _locale_code(site: Site, index: int = 0) -> pl.Expr:
    codes = [(*locale.codes[index:], None)[0] for locale in site.locales]
    return pl.lit(pl.Series(codes or [None], dtype=pl.String)).gather(pl.col("locale"))


def _further_codes(rows: pl.DataFrame, site: Site) -> pl.DataFrame:
    """Several codes may share a pattern, such as en and en-GB."""
    most = max((len(locale.codes) for locale in site.locales), default=1)
    further = [rows.with_columns(code=_locale_code(site, index)) for index in range(1, most)]
    return _bare(pl.concat([rows.clear(), *further]).drop_nulls("code"), Kind.LINK)


def _bare(rows: pl.DataFrame, kind: Kind | pl.Expr) -> pl.DataFrame:
    return rows.select("url", "key", "id", "place", "code", "group", "by_path", kind=kind)


def _links(
    rows: pl.DataFrame, alternates: pl.DataFrame, site: Site, notes: list[NoteRows]
) -> pl.DataFrame:
    """The declared links that can be used, with their URLs and codes clean."""
    owners = rows.select("row", "place", owner="id", owner_code="code")
    links = alternates.fill_null("").join(owners, "row", maintain_order="left")
    links = clean_values(links, "code", stripped(clean_language), notes, no_value=()).drop_nulls(
        "code"
    )
    targets = with_clean_urls(links.select(pl.col("href").unique()), "href", site)
    links = links.join(with_path_groups(targets, site), "href", maintain_order="left")
    links = drop_flagged(links.filter("wanted"), "href", urls.UNUSABLE, notes, "alternate")

    names_itself = (pl.col("id") == pl.col("owner")).any()
    gives_away = (pl.col("code") == pl.col("owner_code")).any()
    wrong = links.group_by("row").agg(wrong=gives_away & ~names_itself).filter("wrong")
    notes += noted(NOT_ITSELF, rows.join(wrong, "row", "semi"))
    links = links.join(wrong, "row", "anti", maintain_order="left")

    if site.locales:
        allowed = pl.lit(pl.Series([locale.codes for locale in site.locales]))
        overruled = _IS_LANGUAGE & ~allowed.gather("locale").list.contains(pl.col("code"))
        links = links.with_columns(given="code", overruled=overruled.fill_null(False))
        links = links.with_columns(
            code=pl.when("overruled").then(_locale_code(site)).otherwise("code")
        )
        message = pl.format("declared as {}, but --locale makes it {}", "given", "code")
        notes += noted(LOCALE_WINS, links.filter("overruled"), message=message)
    return links


def _declared_claims(
    rows: pl.DataFrame, links: pl.DataFrame, batch: Batch, site: Site, notes: list[NoteRows]
) -> list[pl.DataFrame]:
    groups = rows.select("row", group=pl.coalesce("declared", "group")).drop_nulls()
    links = links.join(groups, "row", maintain_order="left")
    links = links.unique(["id", "code", "group", "url"], keep="first").with_columns(by_path=False)
    is_external = pl.col("flags") & urls.ELSEWHERE != 0
    notes += noted(EXTERNAL, links.filter(is_external))
    inner = Kind.LINK if batch.has_every_page else Kind.IMPLIED
    kind = pl.when(is_external).then(Kind.EXTERNAL).otherwise(inner)

    # An alternate with no row of its own still has its place among the locales.
    located = links.filter(pl.col("path_group").is_not_null() & (kind == Kind.IMPLIED))
    located = located.join(rows, "id", "anti").with_columns(
        code=_locale_code(site), group="path_group", by_path=True
    )
    # A page is in the group that it declares, besides the one that its path gives it.
    declaring = rows.filter(pl.col("declared") != pl.col("group"))
    return [
        _bare(links, kind),
        _bare(located, Kind.LINK),
        _further_codes(located, site),
        _bare(declaring.with_columns(group="declared", by_path=False), Kind.LINK),
    ]
