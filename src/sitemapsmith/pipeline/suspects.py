"""Valid URLs that are most likely no page's. The right one is not known, so they stay listed."""

import re

import polars as pl

from sitemapsmith.bulk.columns import key_of
from sitemapsmith.bulk.issues import Issues
from sitemapsmith.clean.documents import ASSETS
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.records import ERROR_PAGE
from sitemapsmith.model.rules import Action, Rule, Severity, Subject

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
    Issue(DOUBLED_SLASH, "has // in its path"): "^[^/]*//[^?]*[^:?]//",
    Issue(PLACEHOLDER, "has a placeholder where a value belongs"): "|".join(_PLACEHOLDERS),
    Issue(NON_PAGE_LISTED, "a file that pages use, not a page"): rf"^[^?]*/{ASSETS}$",
}
# Each suspect has one of these, which are found far sooner than a whole pattern is.
_HAS_ODD_SIGN = pl.col("url").str.slice(len("http://")).str.contains("%(?:5B|3C|7B)|/[/:]")
_HAS_ODD_END = pl.col("url").str.contains(f"/(?:{ASSETS}$|(?:{_ERROR_NAMES}){_ENDING})")


def report_suspects(rows: pl.DataFrame, site: Site, issues: Issues) -> None:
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
