"""The rows that the pipeline's clusters give, where no earlier sheet speaks against them."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.site import Site
from sitemapsmith.matching.pages import SitePage
from sitemapsmith.matching.rows import Row, Rows
from sitemapsmith.model.sheet import Basis
from sitemapsmith.text.encoding import comparison_key

_EVIDENCE = {
    Basis.DECLARED: "Their hreflang links or a source pair them.",
    Basis.PATTERN: "The --locale patterns pair them.",
}


def add_declared_rows(
    rows: Rows,
    pages: Sequence[SitePage],
    clusters: Iterable[Mapping[str, str]],
    site: Site,
    page_at: Callable[[str], SitePage | None],
) -> int:
    """Gives each page that has a language a row. Returns how many pairs a sheet overrules."""
    refused = 0
    for links in clusters:
        codes: dict[SitePage, list[str]] = {}
        for code, url in links.items():
            if code != X_DEFAULT and (page := page_at(url)):
                codes.setdefault(page, []).append(code)
        for page in (page for page in codes if page not in rows):
            rows.add(Row(dict.fromkeys(codes[page], page)))
        members = list(codes)
        for page in members[1:]:
            if rows[page] is not rows[members[0]]:
                basis = Basis.PATTERN if _pair_by_locale(members[0], page, site) else Basis.DECLARED
                rows.join(members[0], page, basis, _EVIDENCE[basis])
                refused += rows[page] is not rows[members[0]]
    for page in pages:
        if page.language and page not in rows:
            rows.add(Row({page.language: page}))
    return refused


def _pair_by_locale(first: SitePage, second: SitePage, site: Site) -> bool:
    parts = [
        locale.shared_part(comparison_key(page.url))
        for page in (first, second)
        if (locale := site.locale_of(page.url))
    ]
    return len(parts) == 2 and parts[0] == parts[1]
