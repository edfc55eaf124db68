"""Cleaning a column of URLs, whether of pages, of links or of images."""

import polars as pl

from sitemapsmith.bulk.columns import clean_urls, key_of
from sitemapsmith.bulk.issues import Issues, View
from sitemapsmith.clean import urls
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import AliasOf
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action
from sitemapsmith.text.encoding import comparison_key


def has_flag(flags: int) -> pl.Expr:
    return pl.col("flags") & flags != 0


def with_clean_urls(
    rows: pl.DataFrame, site: Site, alias_of: AliasOf | None, issues: Issues, *, are_links: bool
) -> pl.DataFrame:
    """Adds to `loc` its `url`, `flags`, `key` and `id`.

    A URL that stands for a page that was seen gets that page's key, and so merges with it.
    """
    rows = rows.hstack(clean_urls(rows["loc"].fill_null(""), site.cleaner))
    if alias_of is None:
        return rows.with_columns(id=key_of().hash())
    own = rows.filter(~has_flag(urls.UNUSABLE | urls.ELSEWHERE))["url"].unique()
    aliases = {url: alias for url in own if (alias := alias_of(url, are_links))}
    targets = {url: alias.url for url, alias in aliases.items()}
    aliased = pl.col("url")
    if spared := [url for url, alias in aliases.items() if alias.spares_default]:
        is_default = pl.col("code").str.to_lowercase().str.contains("^ *x.?default *$")
        aliased = pl.when(~(is_default & aliased.is_in(spared))).then(aliased)
    found = ((url, alias.issue) for url, alias in aliases.items() if alias.issue)
    result = pl.col("url").replace(targets)
    issues.add_by(rows.select(aliased).to_series(), found, rows, url="loc", result=result)
    keys = {url: comparison_key(target) for url, target in targets.items()}
    key = aliased.replace_strict(keys, default=pl.col("key"), return_dtype=pl.String)
    return rows.with_columns(key=key).with_columns(id=key_of().hash())


def is_wanted(site: Site) -> pl.Expr:
    """Whether --include and --exclude let a URL through."""
    wanted = pl.lit(True)
    if site.include:
        wanted &= key_of().str.contains(site.include) | has_flag(urls.ELSEWHERE)
    return wanted & ~key_of().str.contains(site.exclude) if site.exclude else wanted


def report_flags(rows: pl.DataFrame, fatal: int, issues: Issues, subject: str = "") -> pl.DataFrame:
    """The rows that are left. A `subject`, such as an image, costs no page its entry."""
    # A row that a build leaves out gets one note. A check has more to say, if there is any URL.
    dropped = fatal if issues.view == View.NOTES else urls.INVALID | urls.NO_HOST
    present = rows.select(pl.col("flags").bitwise_or()).item() or 0
    for flag in sorted(urls.ISSUES, key=lambda flag: not flag & fatal):
        if not flag & present or flag & urls.ELSEWHERE & ~fatal:
            continue
        rule, message = urls.ISSUES[flag][:2]
        if subject:
            rule = rule.with_action(Action.WARNING) if flag & fatal else rule
            message = f"{subject}: {message}"
        result = {} if flag & fatal else {"result": "url"}
        issues.add(Issue(rule, message), rows.filter(has_flag(flag)), url="loc", **result)
        if flag & dropped:
            rows = rows.filter(~has_flag(flag))
    return rows
