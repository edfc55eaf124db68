"""Putting a redirect's or a canonical's target in the place of a list's URL."""

from collections import Counter
from collections.abc import Collection

from sitemapsmith.model.batch import Alias
from sitemapsmith.model.issues import Issue
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.policy.returns import BAD_TARGET
from sitemapsmith.policy.verdict import PAGE_NOT_CANONICAL, PAGE_REDIRECTS
from sitemapsmith.text.encoding import comparison_key


class Moves:
    """A target is listed in any case. It takes over a row's date, images and translations only if
    it is that page alone: a category that retired products lead to is none of them.
    """

    def __init__(self, seen: SeenPages, rows: Collection[str], roots: Collection[str]) -> None:
        self._seen = seen
        ends = {comparison_key(url): seen.original_of(url) for url in rows}
        uses = Counter([*ends.values(), *roots])
        self._taken = {key for key, end in ends.items() if end and uses[end] > 1}

    def alias_of(self, url: str, is_link: bool) -> Alias | None:
        end = self._seen.original_of(url)
        if end is None or not self._seen.has_moved(url):
            return self._seen.alias_of(url, is_link)
        if comparison_key(url) in self._taken:
            # A link through a redirect still leads there; the row is reported where it stands.
            return self._seen.alias_of(url, is_link) if is_link else None
        rule = PAGE_REDIRECTS if self._seen.listed_as(url) else PAGE_NOT_CANONICAL
        message = "where it leads is listed in its place"
        issue = Issue((BAD_TARGET if is_link else rule).mended, message)
        return Alias(end, issue, is_link and self._seen.is_selector(url))
