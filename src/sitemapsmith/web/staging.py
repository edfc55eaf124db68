"""Requesting a staging server in place of the real site.

Callers only ever see the real site's addresses. `outward` turns one into the address to request,
and `inward` turns it back, and takes off any access token.
"""

from dataclasses import dataclass

from sitemapsmith.clean.origins import origin_of, site_name
from sitemapsmith.clean.site import Site
from sitemapsmith.text.messages import Message
from sitemapsmith.text.secrets import may_name_secret


class ForbiddenAddressError(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Staging:
    """Maps the real site's addresses to those of the staging server, and back."""

    real: str
    staging: str
    real_names: frozenset[str]

    @classmethod
    def between(cls, target: str, site: Site | None) -> "Staging | None":
        """Return the staging server of `site` that `target` is on, if that is another origin."""
        names = frozenset(site_name(origin_of(root)) for root in site.roots) if site else None
        if not site or not names or site_name(origin_of(target)) in names:
            return None
        origin, real_origin = origin_of(target), origin_of(site.base_url)
        if f"{target}/".startswith(origin + site.base_url.removeprefix(real_origin)):
            return cls(f"{real_origin}/", f"{origin}/", names)
        return cls(site.base_url, target[: target.partition("?")[0].rindex("/") + 1], names)

    def outward(self, url: str) -> str:
        origin, real_origin = origin_of(url), origin_of(self.real)
        if site_name(origin) not in self.real_names:
            return url
        if site_name(origin) != site_name(real_origin):
            raise ForbiddenAddressError(
                Message("on a host of the real site that staging does not cover")
            )
        path = url.removeprefix(origin)
        if (real_origin + path).startswith(self.real):
            return self.staging + (real_origin + path).removeprefix(self.real)
        return origin_of(self.staging) + path

    def inward(self, url: str) -> str:
        return self.real + url.removeprefix(self.staging) if url.startswith(self.staging) else url


class AccessToken:
    """A secret in the start address's query, such as ?token=….

    Callers see addresses without it. It goes back on only as a request leaves.
    """

    def __init__(self, start: str) -> None:
        pairs = start.partition("?")[2].split("&")
        self._pairs = [pair for pair in pairs if may_name_secret(pair.partition("=")[0])]
        self._queries: dict[str, str] = {}  # by bare address: the query that it was met with

    def __bool__(self) -> bool:
        return bool(self._pairs)

    def taken_off(self, url: str) -> str:
        address, _, query = url.partition("?")
        pairs = query.split("&")
        kept = [pair for pair in pairs if pair not in self._pairs]
        if len(kept) == len(pairs):
            return url
        bare = f"{address}?{'&'.join(kept)}" if kept else address
        self._queries[bare] = query
        return bare

    def put_on(self, url: str) -> str:
        """Return the address as it was met, which a signature may depend on."""
        return f"{url.partition('?')[0]}?{self._queries[url]}" if url in self._queries else url

    def offer(self, url: str) -> bool:
        """Send it with this address from now on. Return False if that is no news."""
        if not self._pairs or url in self._queries:
            return False
        self._queries[url] = "&".join(filter(None, [url.partition("?")[2], *self._pairs]))
        return True

    def withhold(self, url: str) -> None:
        self._queries.pop(url, None)


@dataclass(frozen=True, eq=False)
class Inward:
    """Gives an address as callers see it: the real site's, and with no access token."""

    staging: Staging | None
    token: AccessToken

    def __call__(self, url: str) -> str:
        url = self.token.taken_off(url) if self.token else url
        return self.staging.inward(url) if self.staging else url
