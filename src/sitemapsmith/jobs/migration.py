"""`diff --verify`: asking the old and the new site what became of the URLs that left."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.columns import comparison_keys
from sitemapsmith.clean.origins import development_origin, origin_of, parse_web_url, site_name
from sitemapsmith.clean.site import Site
from sitemapsmith.jobs.inputs import require_site
from sitemapsmith.jobs.sides import Side
from sitemapsmith.model.facts import PageFacts, Wanted
from sitemapsmith.model.options import BuildOptions
from sitemapsmith.model.results import Hop, Move, MoveOutcome
from sitemapsmith.pages.crawl.chains import Chains
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.policy.moves import ending_of
from sitemapsmith.text.encoding import comparison_key, percent_encode
from sitemapsmith.text.secrets import hide_secrets
from sitemapsmith.web.client import Client


class _Server(NamedTuple):
    site: Site
    address: str  # where its pages are asked for; staging, if that is on another origin
    gets_credentials: bool

    @property
    def stands_in(self) -> bool:
        return not _is_one_site(self.address, self.site.base_url)


class Migration:
    """`old` and `new` are the sides, with the URLs that they have once the new site is live."""

    def __init__(self, old: Side, new: Side, given: Site | None, options: BuildOptions) -> None:
        self._options, base_url = options, given.base_url if given else None
        new_origin = new.origin or old.origin or origin_of(require_site(given).base_url)
        old_origin, named = old.origin or new_origin, new.address
        is_given_listed = base_url and any(
            _is_one_site(base_url, o) for o in (old_origin, new_origin)
        )
        is_staging = development_origin([new_origin]) or (named and _is_one_site(named, new_origin))
        if (
            base_url
            and is_staging
            and _is_one_site(base_url, old_origin)
            and not development_origin([base_url])
        ):
            # A copy of the site lists its own address, which it will not keep.
            named, new = named or new_origin, _moved(new, new_origin, origin_of(base_url))
            new_origin = origin_of(base_url)
        elif not is_given_listed:
            named = named or base_url
        self.old, self.new = old, new
        # Credentials are for an origin that was named. If none was, they are for the new site.
        is_old_named = bool(old.address or (base_url and _is_one_site(base_url, old_origin)))
        self._servers = [_server(new_origin, named, given, bool(named) or not old.address)]
        if not _is_one_site(old_origin, new_origin):
            self._servers.append(_server(old_origin, old.address, given, is_old_named))
        self.hints = [
            f"The pages of {server.site.base_url} were asked for at {origin_of(server.address)}/."
            for server in self._servers
            if server.stands_in
        ]

    def moves(self, removed: Sequence[str]) -> list[Move]:
        options, base_url = self._options, self._servers[-1].site.base_url
        addresses = [_address(url, base_url) for url in removed]
        with ExitStack() as stack:
            fetchers: dict[str, Fetcher] = {}
            for server in self._servers:
                http = (
                    options.http
                    if server.gets_credentials
                    else replace(options.http, headers=(), auth=None)
                )
                client = stack.enter_context(Client(server.address, server.site, http))
                fetcher = Fetcher(client, server.site, options.pages)
                for root in [server.site.base_url] if server.stands_in else server.site.roots:
                    fetchers.setdefault(site_name(origin_of(root)), fetcher)
            new_client = next(iter(fetchers.values())).client

            def fetcher_of(url: str) -> Fetcher | None:
                return fetchers.get(site_name(origin_of(url)))

            chains = Chains(fetcher_of, Wanted(links=True), options.crawl, options.progress)
            chains.inward = new_client.inward  # the old site may redirect to staging itself
            chains.fetch(filter(None, addresses))
        listed = set(comparison_keys(self.new.pages["loc"]))
        listed |= {f"{key}/" for key in listed if key.count("/") == 2}  # a host with no path
        pages = SeenPages("", self._servers[0].site, options.pages, comparison_key)

        def move(url: str, chain: list[PageFacts]) -> Move:
            if not chain:
                return Move(
                    url, MoveOutcome.NOT_CHECKED, None, [], "it is on neither of the two sites"
                )
            end = chain[-1]
            is_listed = _key(end.url) in listed
            own = (
                replace(end, canonical=None) if _key(end.canonical or "") == _key(end.url) else end
            )
            outcome, reason = ending_of(chain, pages.objection_to(own), is_listed, self._path_of)
            target = end.redirect or (end.url if len(chain) > 1 else None)
            hops = [Hop(hide_secrets(hop.url), hop.status) for hop in chain]
            return Move(url, outcome, target and hide_secrets(target), hops, reason)

        found = (chains.of(address) if address else [] for address in addresses)
        return list(map(move, map(hide_secrets, removed), found))

    def _path_of(self, url: str) -> str:
        roots = (root for server in self._servers for root in server.site.roots)
        return url.removeprefix(next(filter(url.startswith, roots), f"{origin_of(url)}/"))


def _server(origin: str, named: str | None, given: Site | None, gets_credentials: bool) -> _Server:
    is_given = given and _is_one_site(given.base_url, origin)
    site = given if given and is_given else Site(origin)
    address = parse_web_url(named or site.base_url)
    assert address
    return _Server(site, address.href, gets_credentials)


def _is_one_site(url: str, other: str) -> bool:
    first, second = parse_web_url(url), parse_web_url(other)
    return bool(first and second and site_name(first.origin) == site_name(second.origin))


def _moved(side: Side, origin: str, real_origin: str) -> Side:
    is_own = pl.col("loc").str.starts_with(f"{origin}/")
    real = pl.when(is_own).then(real_origin + pl.col("loc").str.strip_prefix(origin))
    pages = side.pages.with_columns(loc=real.otherwise("loc"))
    # Its links and images are on staging too, so they cannot be compared.
    fields = [name for name in side.fields if name in ("lastmod", "changefreq", "priority")]
    return replace(
        side, pages=pages.with_columns(key=comparison_keys(pages["loc"]).hash()), fields=fields
    )


def _address(url: str, base_url: str) -> str | None:
    """What a search engine would request. A user name and a password are never sent."""
    parsed = parse_web_url(url, base_url)
    return parsed.origin + parsed.pathname + parsed.search if parsed else None


def _key(url: str) -> str:
    return comparison_key(percent_encode(url))
