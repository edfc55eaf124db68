"""Clean a column of URLs, whether of pages, links or images, and report those that are suspect."""

import re

import polars as pl

from sitemapsmith.bulk.columns import clean_urls, key_of
from sitemapsmith.bulk.issues import Issues, View
from sitemapsmith.clean import urls
from sitemapsmith.clean.documents import ASSETS
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.batch import AliasOf
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.records import ERROR_PAGE
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message

DOUBLED_SLASH = Rule(
    "doubled-slash", Subject.URL, Severity.WARNING, Action.WARNING,
    title="Addresses have two slashes in a row",
    reason="A server either finds nothing there, or shows a copy of the page with one slash.",
    remedy="Remove one slash. The site's address in the generator's settings often ends in a "
    "spare one.",
    bad=ex.entry("//garden/"),
    good=ex.entry("/garden/"),
)  # fmt: skip
PLACEHOLDER = Rule(
    "placeholder", Subject.URL, Severity.WARNING, Action.WARNING,
    title="Addresses still have a template's placeholder",
    reason="A route or a template was listed in place of the pages that it stands for.",
    remedy="List each real page of that kind, and take the placeholder out of the sitemap.",
    bad=ex.entry("/blog/[slug]"),
    good=ex.entry("/blog/first-post"),
)  # fmt: skip
NON_PAGE_LISTED = Rule(
    "non-page-listed", Subject.URL, Severity.WARNING, Action.WARNING,
    title="Error pages or site files are listed as pages",
    reason="An error page, an image, a font or a settings file is nothing that a search should "
    "lead to.",
    remedy="Take it out of the sitemap. List an image under the page that shows it.",
    bad=ex.lines(ex.entry("/404.html"), ex.entry("/apple-icon.png")),
    good=ex.entry("/fixing-a-404.html"),
)  # fmt: skip

# The patterns are for a clean URL, where brackets and braces are escapes.
_NAME = "[A-Za-z_][A-Za-z_.-]*"
_PLACEHOLDERS = (
    rf"[/=](?:(?:%5B)+(?:\.\.\.)?{_NAME}(?:%5D)+|%3C(?:[a-z]+:)?{_NAME}%3E)(?:[/?&.]|$)",
    rf"^[^?]*/:{_NAME}(?:[/?]|$)",
    rf"%7B{_NAME}%7D|%7B%(?:7B|25).*%(?:7D|25)%7D",
)
_ENDING = r"(?:/|/index\.html|\.html?|\.php)?$"
_ERROR_NAMES = "404|500|50x|_not-found"
_PATTERNS = {
    # A web archive has whole addresses in its paths.
    Issue(DOUBLED_SLASH, Message("has // in its path")): "^[^/]*//[^?]*[^:?]//",
    Issue(PLACEHOLDER, Message("has a placeholder where a value belongs")): "|".join(_PLACEHOLDERS),
    Issue(NON_PAGE_LISTED, Message("a file that pages use, not a page")): rf"^[^?]*/{ASSETS}$",
}
# Each suspect has one of these, which are found far sooner than a whole pattern is.
_HAS_ODD_SIGN = pl.col("url").str.slice(len("http://")).str.contains("%(?:5B|3C|7B)|/[/:]")
_HAS_ODD_END = pl.col("url").str.contains(f"/(?:{ASSETS}$|(?:{_ERROR_NAMES}){_ENDING})")


def has_flag(flags: int) -> pl.Expr:
    return pl.col("flags") & flags != 0


def with_clean_urls(
    rows: pl.DataFrame, site: Site, alias_of: AliasOf | None, issues: Issues, *, are_links: bool
) -> pl.DataFrame:
    """Add to `loc` its `url`, `flags`, `key` and `id`.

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
    """Tell whether --include and --exclude let a URL through."""
    wanted = pl.lit(True)
    if site.include:
        wanted &= key_of().str.contains(site.include) | has_flag(urls.ELSEWHERE)
    return wanted & ~key_of().str.contains(site.exclude) if site.exclude else wanted


def report_flags(
    rows: pl.DataFrame, fatal: int, issues: Issues, subject: Message | None = None
) -> pl.DataFrame:
    """Report what the cleaner flagged, and return the rows that are left.

    A fault of a `subject`, such as an image, costs no page its entry.
    """
    # A row that a build leaves out gets one note. A check has more to say, if there is any URL.
    dropped = fatal if issues.view == View.NOTES else urls.INVALID | urls.NO_HOST
    present = rows.select(pl.col("flags").bitwise_or()).item() or 0
    for flag in sorted(urls.ISSUES, key=lambda flag: not flag & fatal):
        if not flag & present or flag & urls.ELSEWHERE & ~fatal:
            continue
        rule, message = urls.ISSUES[flag][:2]
        if subject:
            rule = rule.with_action(Action.WARNING) if flag & fatal else rule
            message = Message("{subject}: {message}", subject=subject, message=message)
        result = {} if flag & fatal else {"result": "url"}
        issues.add(Issue(rule, message), rows.filter(has_flag(flag)), url="loc", **result)
        if flag & dropped:
            rows = rows.filter(~has_flag(flag))
    return rows


def report_suspects(rows: pl.DataFrame, site: Site, issues: Issues) -> None:
    """Report valid URLs that are most likely no page's. They stay listed, as no better one is
    known.
    """
    suspects = rows.filter(_HAS_ODD_SIGN | _HAS_ODD_END)
    if site.keep:
        suspects = suspects.filter(~key_of().str.contains(site.keep))
    if suspects.is_empty():
        return
    for issue, pattern in _PATTERNS.items():
        issues.add(issue, suspects.filter(_fits(pattern)))
    on_top = f"^(?:{'|'.join(map(re.escape, site.roots))})(?:[a-z]{{2}}(?:-[A-Za-z]+)?/)?"
    is_error = _fits(f"{on_top}(?:{_ERROR_NAMES}){_ENDING}")
    is_numbered = _fits(f"{on_top}[0-9]+{_ENDING}")
    errors = suspects.filter(is_error)
    # On a blog that numbers its posts, /404 is one of them.
    if errors.height and rows.filter(is_numbered & ~is_error).height:
        errors = errors.filter(~is_numbered)
    issues.add(Issue(NON_PAGE_LISTED, ERROR_PAGE), errors)


def _fits(pattern: str) -> pl.Expr:
    return pl.col("url").str.contains(pattern)
