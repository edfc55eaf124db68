"""`diff --verify`: asking the old and the new site what became of the URLs that left.

`Migration` first works out which server answers for each side, since the new site may still be on
staging. It then follows each removed URL through its redirects, and `_ending_of` judges the chain.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.columns import comparison_keys
from sitemapsmith.bulk.keys import digests
from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import is_language_folder
from sitemapsmith.clean.origins import (
    development_origin,
    origin_of,
    parse_web_url,
    require_web_url,
    site_name,
)
from sitemapsmith.clean.site import Site
from sitemapsmith.inputs.site_address import require_site
from sitemapsmith.jobs.diff.sides import Side
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import BuildOptions
from sitemapsmith.model.records import PASSING_STATUSES, PERMANENT_STATUSES, PageRecord, Wanted
from sitemapsmith.model.results import Hop, Move, MoveOutcome
from sitemapsmith.pages.classify import unless_a_notice
from sitemapsmith.pages.crawl.chains import Chains
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.pages.site_model import SiteModel
from sitemapsmith.policy.front_page import is_front_page
from sitemapsmith.policy.verdict import SOFT_404
from sitemapsmith.text.encoding import comparison_key, percent_encode
from sitemapsmith.text.messages import Message, in_english
from sitemapsmith.text.secrets import hide_secrets
from sitemapsmith.web.client import Client

_FOREIGN = Message("it is on neither of the two sites")
_GONE, _SERVER_ERROR = 410, 500


class _Server(NamedTuple):
    site: Site
    address: str  # where its pages are asked for; staging, if that is on another origin
    gets_credentials: bool
    named_by: str | None  # the download that gave its URLs

    @property
    def is_staging(self) -> bool:
        return not _is_one_site(self.address, self.site.base_url)


class Migration:
    """`old` and `new` are the sides, with the URLs that they have once the new site is live."""

    def __init__(self, old: Side, new: Side, given: Site | None, options: BuildOptions) -> None:
        base_url = given.base_url if given else None
        if not old.pages:
            raise UsageError(
                Message("The old sitemap lists no URL, so --verify has nothing to follow.")
            )
        new_origin = new.origin or old.origin or origin_of(require_site(given).base_url)
        old_origin, new_address = old.origin or new_origin, new.address
        is_old_given = _is_one_site(base_url, old_origin)
        if base_url and is_old_given and _lists_staging(new, new_origin, base_url):
            new_address, real_origin = new_address or new_origin, origin_of(base_url)
            new, new_origin = _moved(new, new_origin, real_origin), real_origin
        elif not (is_old_given or _is_one_site(base_url, new_origin)):
            new_address = new_address or base_url  # neither side lists it, so it is staging
        self.old, self.new, self._options = old, new, options

        # Credentials are for an origin that was named. If none was, they are for the new site.
        is_old_named = bool(old.address or is_old_given)
        is_new_named = bool(new_address) or not old.address
        self._servers = [
            _server(new, new_origin, new_address, given, gets_credentials=is_new_named)
        ]
        if not _is_one_site(old_origin, new_origin):
            self._servers.append(
                _server(old, old_origin, old.address, given, gets_credentials=is_old_named)
            )
        self.hints = [
            Message(
                "The pages of {base_url} were asked for at {origin}/.",
                base_url=server.site.base_url,
                origin=origin_of(server.address),
            )
            for server in self._servers
            if server.is_staging
        ]

    def moves(self, removed: Sequence[str]) -> list[Move]:
        addresses = [_address(url, self._servers[-1].site.base_url) for url in removed]
        chains = self._fetched(filter(None, addresses))
        listed = set(comparison_keys(self.new.pages["url"]))
        listed |= {f"{key}/" for key in listed if key.count("/") == 2}  # a host with no path
        model = SiteModel(self._servers[0].site)
        pages = SeenPages("", model)
        for address in filter(None, addresses):
            for answer in chains.of(address)[-1:]:
                model.add(answer)

        def move(url: str, chain: list[PageRecord]) -> Move:
            if not chain:
                return Move(url, MoveOutcome.NOT_CHECKED, None, [], in_english(_FOREIGN))
            chain[-1] = unless_a_notice(chain[-1], model)
            end, key = chain[-1], _key(chain[-1].url)
            own = end._replace(canonical=None) if _key(end.canonical or "") == key else end
            outcome, reason = _ending_of(
                chain, pages.objection_to(own), key in listed, self._path_of
            )
            target = end.redirect or (end.url if len(chain) > 1 else None)
            hops = [Hop(hide_secrets(hop.url), hop.status) for hop in chain]
            return Move(
                url,
                outcome,
                target and hide_secrets(target),
                hops,
                in_english(reason) if reason else None,
            )

        found = (chains.of(address) if address else [] for address in addresses)
        return list(map(move, map(hide_secrets, removed), found))

    def _fetched(self, addresses: Iterable[str]) -> Chains:
        options, fetchers = self._options, dict[str, Fetcher]()
        anonymous = replace(options.http, headers=(), auth=None)
        with ExitStack() as stack:
            for server in self._servers:
                http = options.http if server.gets_credentials else anonymous
                client = stack.enter_context(Client(server.address, server.site, http))
                if server.named_by:
                    client.start_from(server.named_by)
                fetcher = Fetcher(client, server.site, options.pages)
                for root in [server.site.base_url] if server.is_staging else server.site.roots:
                    fetchers.setdefault(site_name(origin_of(root)), fetcher)

            def fetcher_of(url: str) -> Fetcher | None:
                return fetchers.get(site_name(origin_of(url)))

            chains = Chains(fetcher_of, Wanted(fingerprint=True), options.crawl, options.progress)
            chains.respelled = partial(_as_listed, next(iter(fetchers.values())))
            chains.fetch(addresses)
        return chains

    def _path_of(self, url: str) -> str:
        roots = (root for server in self._servers for root in server.site.roots)
        return url.removeprefix(next(filter(url.startswith, roots), f"{origin_of(url)}/"))


def _server(
    side: Side, origin: str, address: str | None, given: Site | None, gets_credentials: bool
) -> _Server:
    site = given if given and _is_one_site(given.base_url, origin) else Site(origin)
    whole = require_web_url(address or site.base_url, Message("The address")).href
    return _Server(site, whole, gets_credentials=gets_credentials, named_by=side.download)


def _lists_staging(new: Side, origin: str, base_url: str) -> bool:
    """Return whether the new sitemap is that of a copy of the site, with the copy's addresses."""
    is_copy = development_origin([origin]) or _is_one_site(new.address, origin)
    return bool(is_copy) and not (_is_one_site(base_url, origin) or development_origin([base_url]))


def _as_listed(new: Fetcher, target: str) -> str:
    """Respell a redirect's target, which may be on staging or have been given a session ID."""
    target = new.client.inward(target)
    url, flags = new.site.cleaner.clean(target)
    return url if flags & ~urls.OTHER_HOST == urls.SESSION else target


def _is_one_site(url: str | None, other: str) -> bool:
    first, second = parse_web_url(url or ""), parse_web_url(other)
    return bool(first and second and site_name(first.origin) == site_name(second.origin))


def _moved(side: Side, origin: str, real_origin: str) -> Side:
    is_own = pl.col("url").str.starts_with(f"{origin}/")
    real = pl.when(is_own).then(real_origin + pl.col("url").str.strip_prefix(origin))
    pages = side.pages.with_columns(url=real.otherwise("url"))
    pages = pages.with_columns(key=digests(comparison_keys(pages["url"])))
    # Its links and images are on staging too, so they cannot be compared.
    fields = [name for name in side.fields if name in ("lastmod", "changefreq", "priority")]
    return replace(side, pages=pages, fields=fields)


def _address(url: str, base_url: str) -> str | None:
    """Return what a search engine would request. A user name and a password are never sent."""
    parsed = parse_web_url(url, base_url)
    return parsed.origin + parsed.pathname + parsed.search if parsed else None


def _key(url: str) -> str:
    return comparison_key(percent_encode(url))


class _Ending(NamedTuple):
    outcome: MoveOutcome
    reason: Message | None = None


def _ending_of(
    chain: Sequence[PageRecord],
    objection: Issue | None,
    is_listed: bool,
    path_of: Callable[[str], str],
) -> _Ending:
    """Judge what became of a URL, going by the answers along its redirects.

    `objection` and `is_listed` are about the last answer. `path_of` gives a path within its site.
    """
    *redirects, end = chain
    if unsure := _doubt_about(end, has_moved=bool(redirects)):
        return _Ending(MoveOutcome.NOT_CHECKED, unsure)
    start, path = path_of(chain[0].url), path_of(end.url)
    is_permanent = all(map(_is_permanent, redirects))
    # A site may send every request on to https or to its new host, and only then answer.
    if end.status == _GONE and is_permanent and start.rstrip("/") == path.rstrip("/"):
        return _Ending(MoveOutcome.GONE)
    soft_404 = objection.message if objection and objection.rule.name == SOFT_404.name else None
    if (failure := end.broken or end.outage) or soft_404:
        return _Ending(MoveOutcome.BROKEN, failure.message if failure else soft_404)
    if not redirects:
        return _Ending(MoveOutcome.STILL_LIVE, objection.message if objection else None)
    # With a query, the home page's path is a page of its own only if the sitemap lists it.
    reached = path if is_listed else path.partition("?")[0]
    if _is_home(reached, end.lang) and not _is_home(start, end.lang):
        return _Ending(MoveOutcome.TO_HOME)
    if objection and not (end.not_a_page and is_listed):
        return _Ending(MoveOutcome.TO_UNINDEXABLE, objection.message)
    if not is_listed:
        return _Ending(MoveOutcome.TO_UNLISTED)
    return _Ending(MoveOutcome.MOVED if is_permanent else MoveOutcome.TEMPORARY)


def _doubt_about(end: PageRecord, has_moved: bool) -> Message | None:
    if end.redirect:
        return Message(
            "it leads to {origin}, which is neither of the two sites",
            origin=origin_of(end.redirect),
        )
    if end.is_off_limits or (end.is_blocked and not has_moved):
        return Message("robots.txt disallows it")
    status = end.status or 0
    is_failure = status == _SERVER_ERROR or (
        status > _SERVER_ERROR and status not in PASSING_STATUSES
    )
    if end.broken and end.is_refused:
        return end.broken.message
    return end.outage.message if end.outage and not is_failure else None


def _is_permanent(hop: PageRecord) -> bool:
    """Google takes a refresh with no delay for a permanent redirect."""
    return (
        hop.redirect_status in PERMANENT_STATUSES if hop.redirect_status else not hop.refresh_delay
    )


def _is_home(path: str, lang: str | None) -> bool:
    """Return whether the path is the home page of the site, or of one of its languages."""
    first, _, rest = path.partition("/")
    return is_front_page(rest if is_language_folder(first, lang) else path)
