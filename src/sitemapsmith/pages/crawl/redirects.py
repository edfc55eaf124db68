"""Where a crawl's redirects lead."""

from urllib.parse import unquote

from sitemapsmith.clean.site import Site
from sitemapsmith.model.records import PERMANENT_STATUSES, PageRecord
from sitemapsmith.text.encoding import comparison_key


def is_temporary(record: PageRecord) -> bool:
    return record.redirect_status not in PERMANENT_STATUSES


def names_in_query(target: str, asked: str) -> bool:
    """Tell whether the target names the page, as /login?next=/account does. That is no move."""
    address, _, query = target.partition("?")
    asked = asked.partition("?")[0]
    path = unquote(asked[asked.index("/", 8) :])
    return address != asked and path != "/" and path in unquote(unquote(query))


class Redirects:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._targets: dict[str, str] = {}  # by key
        self.unsteady: set[str] = set()  # the keys of those that led somewhere else each time

    def key(self, url: str) -> str:
        return comparison_key(self._site.cleaner.clean(url)[0])

    def add(self, record: PageRecord) -> None:
        """What an address answers now replaces what it answered before."""
        own = comparison_key(record.url)
        if record.redirect and (record.redirect_status or self.key(record.redirect) != own):
            if self._targets.setdefault(own, target := self.key(record.redirect)) != target:
                self._targets[own] = target
                self.unsteady.add(own)
        else:
            self._targets.pop(own, None)

    def targets(self) -> set[str]:
        return set(self._targets.values())

    def end_of(self, url: str) -> str | None:
        """Return the key of the address where this one's redirects end, or None in a loop."""
        key, passed = self.key(url), set()
        while key in self._targets:
            if key in passed:
                return None
            passed.add(key)
            key = self._targets[key]
        return key
