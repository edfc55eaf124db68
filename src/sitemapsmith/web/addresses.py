"""Where a request may go: staging in place of the real site, and never from public to private."""

import ipaddress
import socket
from dataclasses import dataclass
from typing import Any

from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.resolver import ThreadedResolver

from sitemapsmith.clean.origins import is_private_host, origin_of, site_name
from sitemapsmith.clean.site import Site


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


class GuardedResolver(AbstractResolver):
    """Looks each host up once, so that the address that was judged is the one connected to."""

    def __init__(self) -> None:
        self._resolver = ThreadedResolver()
        self._known: dict[str, list[ResolveResult]] = {}
        self._started_private: bool | None = None

    async def resolve(self, host: str, port: int = 0, family: Any = 0) -> list[ResolveResult]:
        if host not in self._known:
            found = await self._resolver.resolve(host, 0, socket.AF_UNSPEC)
            self._known.setdefault(host, found)
        return [{**address, "port": port} for address in self._known[host]]

    async def admit(self, host: str, is_proxied: bool) -> None:
        """The first host, which the user named, decides whether private ones are fit."""
        host = host.strip("[]")
        try:
            addresses = [address["host"] for address in await self.resolve(host)]
        except OSError:
            if not is_proxied:
                raise
            addresses = [host]  # only the proxy can look it up
        is_private = any(map(is_private_host, addresses))
        if self._started_private is None:
            self._started_private = is_private
        elif is_private and not self._started_private:
            raise ForbiddenAddressError("a private address, named by a public site")
        if any(map(_is_link_local, addresses)):
            raise ForbiddenAddressError("a link-local address")

    async def close(self) -> None:
        await self._resolver.close()


def _is_link_local(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_link_local
    except ValueError:
        return False
