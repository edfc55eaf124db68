"""Turn groups, locale patterns and declared alternates into rows for the hreflang resolver.

Each row gets a label, which only brings related claims together. Wherever two labels meet on one
page, `merge` joins them. So a label need not be right; one that a cluster shares saves work.
"""

from functools import reduce
from operator import xor

import polars as pl

from sitemapsmith.bulk.columns import by_locale, key_of, shared_parts
from sitemapsmith.bulk.issues import Issues, View
from sitemapsmith.bulk.spool import conformed
from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.pipeline.schemas import PAGES, PAIRS
from sitemapsmith.pipeline.tables import Table
from sitemapsmith.pipeline.urls import has_flag, is_wanted, report_flags, with_clean_urls
from sitemapsmith.pipeline.values import clean_column
from sitemapsmith.policy.claims import BAD_CODE
from sitemapsmith.policy.verdict import Mention
from sitemapsmith.text.messages import Message

_PATH_SEED, _GROUP_SEED = 1, 2
_URL = ("url", "loc", "key", "id", "place")
_IS_LANGUAGE = ~pl.col("code").is_in([X_DEFAULT, BAD_CODE])


def claims_of(
    rows: pl.DataFrame, table: Table, site: Site, issues: Issues
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the rows as PAGES, with the further rows that their claims need, and the PAIRS."""
    links = _usable_links(rows, table, site, issues) if table.links.height else None
    group = pl.col("group").str.strip_chars() if "group" in rows else pl.lit(None, pl.String)
    rows = rows.with_columns(
        is_own=True,
        mention=Mention.NONE if "seen" in rows else Mention.ROW,
        group=pl.when(~group.is_in(NO_VALUE)).then(group.hash(_GROUP_SEED)),
        lang=pl.col("lang") if "lang" in rows else pl.lit(None, pl.String),
    )
    # A row that makes its page a group's x-default belongs with that group, not with its own path.
    is_default = pl.col("lang").eq_missing(X_DEFAULT)
    rows = _with_paths(rows, site, ~is_default).with_columns(label=pl.coalesce("path", "group"))
    further, pairs = [], PAIRS.to_frame()
    if links is not None:
        rows, links, pairs = _declared(rows, links, table.batch.has_every_page)
        further.append(links)
    alone = pl.when(pl.col("lang").is_not_null()).then("id")
    rows = rows.with_columns(label=pl.coalesce("label", alone))
    if site.locales:
        # A page that has no ordinary row here still has its place among the locales.
        named = pl.concat(part.select(_URL) for part in (rows.filter(is_default), *further))
        if named.height:
            named = named.join(rows.filter(~is_default), "id", "anti").unique("id")
        located = _with_paths(named, site, pl.lit(True)).drop_nulls("path")
        further.append(located.with_columns(label="path", is_own=False, mention=Mention.NONE))
        further.append(rows.select("label", id="group").drop_nulls().unique())
    pages = pl.concat(conformed(part, PAGES) for part in (rows, *further))
    is_kept = pl.col("loc") != pl.col("url") if issues.view == View.FINDINGS else pl.lit(False)
    pages = pages.with_columns(loc=pl.when(is_kept).then("loc"))
    return pages, pairs.filter(pl.col("label") != pl.col("home"))


def _with_paths(rows: pl.DataFrame, site: Site, among: pl.Expr) -> pl.DataFrame:
    """Add the number of the `locale` that each URL fits, and its `path`."""
    rows = rows.with_columns(locale=pl.lit(None, pl.UInt16), path=pl.lit(None, pl.UInt64))
    if not site.locales:
        return rows
    locales, paths = rows["locale"], rows["path"]
    left = rows.with_row_index().select("index", key=key_of(), among=among).filter("among")
    for number, found in by_locale(left, site.locales):
        shared = shared_parts(found["key"], site.locales[number])
        locales = locales.scatter(found["index"], number)
        paths = paths.scatter(found["index"], shared.hash(_PATH_SEED))
    return rows.with_columns(locales, paths)


def _usable_links(rows: pl.DataFrame, table: Table, site: Site, issues: Issues) -> pl.DataFrame:
    """A set's URLs and codes are cleaned once, and its issues go to each row that has it."""
    of_sets = Issues(issues.view)
    links = table.links.with_columns(place="set")
    links = with_clean_urls(links, site, table.batch.alias_of, of_sets, are_links=True)
    links = links.filter(is_wanted(site)) if site.include or site.exclude else links
    links = clean_column(links, "code", clean_language, of_sets, no_value=())
    links = report_flags(links, urls.UNUSABLE, of_sets, Message("alternate"))
    for rule, _, found in of_sets.found:
        owners = rows.select("place", "set", "loc", on=key_of())
        found = owners.join(found, left_on="set", right_on="place")
        url = pl.when(pl.col("value").is_null()).then("url").otherwise("loc")
        texts = {name: name for name in ("message", "value", "result")}
        issues.add_each(rule, found, url=url, target="page", **texts)
    return links.drop("place").with_columns(pl.col("code").fill_null(BAD_CODE))


def _declared(
    rows: pl.DataFrame, links: pl.DataFrame, has_every_page: bool
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return three frames about the declared alternates.

    The first is the rows, with their `link_set` and the `code` that it gives them. The second has a
    row for each further link. The third pairs the labels that declare one set.
    """
    # A sum of hashes is the same for the same links, in any order and from any batch.
    sets = links.group_by("set").agg(
        link_set=(pl.col("code").hash() ^ pl.col("id")).hash().sum(),
        least=pl.when(_IS_LANGUAGE).then("id").min(),
    )
    own = links.filter(_IS_LANGUAGE).select("code", member=_mixed("set", "id")).unique("member")
    rows = rows.with_columns(member=_mixed("set", "id")).join(own, "member", "left")
    rows = rows.join(sets, "set", "left")
    declares = pl.col("link_set").is_not_null()
    rows = rows.with_columns(label=pl.coalesce("label", "least", pl.when(declares).then("id")))

    declarers = rows.filter(declares).group_by("link_set", "label").agg(pl.min("set", "place"))
    pairs = declarers.select("label", home=pl.min("label").over("link_set"))
    declarers = declarers.group_by("link_set").min()
    # In a sound cluster, the members' own rows have said it all already.
    said = _mixed("link_set", "id", "code")
    links = links.join(declarers, "set").filter(
        ~said.is_in(rows.select(said).to_series().implode())
    )
    asks_nothing = (pl.col("code") == BAD_CODE) | has_every_page
    inner = pl.when(asks_nothing).then(Mention.NONE).otherwise(Mention.ALTERNATE)
    is_away = has_flag(urls.ELSEWHERE | urls.UNUSABLE)
    mention = pl.when(is_away).then(Mention.EXTERNAL).otherwise(inner)
    return rows, links.with_columns(is_own=False, mention=mention), pairs


def _mixed(*columns: str) -> pl.Expr:
    """Hash several columns into one number, on which rows are matched much sooner."""
    return reduce(xor, (pl.col(name).hash(seed) for seed, name in enumerate(columns)))
