"""Where a request may go: never from a public address to a private one."""

import ipaddress
import socket
from typing import Any

from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.resolver import ThreadedResolver

from sitemapsmith.clean.origins import is_private_host
from sitemapsmith.text.messages import Message
from sitemapsmith.web.staging import ForbiddenAddressError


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
            raise ForbiddenAddressError(Message("a private address, named by a public site"))
        if any(map(_is_link_local, addresses)):
            raise ForbiddenAddressError(Message("a link-local address"))

    async def close(self) -> None:
        await self._resolver.close()


def _is_link_local(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_link_local
    except ValueError:
        return False
