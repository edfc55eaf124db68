"""Staging in place of the real site, and the addresses that callers see of it."""

from dataclasses import dataclass

from sitemapsmith.clean.origins import origin_of, site_name
from sitemapsmith.clean.site import Site
from sitemapsmith.web.ticket import Ticket


class ForbiddenAddressError(Exception):
    pass


@dataclass(frozen=True, eq=False)
class StandIn:
    """Staging, as it answers for the real site. Callers only ever see the real site's URLs."""

    real: str
    staging: str
    real_names: frozenset[str]

    @classmethod
    def between(cls, target: str, site: Site | None) -> "StandIn | None":
        """The stand-in that `target` is for `site`, if it lies on another origin."""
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
            raise ForbiddenAddressError("on a host of the real site that staging does not cover")
        path = url.removeprefix(origin)
        if (real_origin + path).startswith(self.real):
            return self.staging + (real_origin + path).removeprefix(self.real)
        return origin_of(self.staging) + path

    def inward(self, url: str) -> str:
        return self.real + url.removeprefix(self.staging) if url.startswith(self.staging) else url


@dataclass(frozen=True, eq=False)
class Inward:
    """Gives an address as callers see it: the real site's, and with no ticket."""

    stand_in: StandIn | None
    ticket: Ticket

    def __call__(self, url: str) -> str:
        url = self.ticket.taken_off(url) if self.ticket else url
        return self.stand_in.inward(url) if self.stand_in else url
