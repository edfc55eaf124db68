"""A `Site` says where a site lives, what its languages are, and which URLs are to be listed."""

import re
from collections.abc import Callable, Iterable
from copy import copy
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from sitemapsmith.clean.globs import globs_pattern
from sitemapsmith.clean.languages import clean_language, require_language
from sitemapsmith.clean.locales import Locale, LocalePatterns, parse_locales
from sitemapsmith.clean.origins import (
    development_origin,
    host_of,
    origin_of,
    parse_web_url,
    require_web_url,
)
from sitemapsmith.clean.url_cleaner import UrlCleaner
from sitemapsmith.clean.urls import ELSEWHERE, UNUSABLE
from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.keywords import checked
from sitemapsmith.model.rules import Action
from sitemapsmith.text.encoding import comparison_key, percent_encode
from sitemapsmith.text.messages import Message

_REMEMBERED_URLS = 1 << 16


class Site:
    """A site holds the facts that every job shares.

    `roots` are the addresses that get a sitemap: the base URL, then each other locale host.

    Args:
        base_url: The site's address, as in https://www.example.com.
        locales: Where a language lives: ko=/, en=/en/, de=https://example.de/,
            ja=/{path}.ja.html, fr=/{path}?lang=fr. Pages pair where their named parts agree, as in
            'ko=/상품/{item}/*' and 'en=/en/products/*-{item}'. A code may have several patterns.
        x_default: The language that is also x-default.
        include: List only paths that match, as in /shop/**.
        exclude: Leave out paths that match, as in /admin/** or *.pdf, or queries, as in *sort=*.
        keep: List the pages that match, whatever they seem to be, unless the site rules them out.
        keep_params: Keep a query parameter that would be removed.
        drop_params: Remove a query parameter; * stands for any text.
        trailing_slash: What to do with a path's final slash.
        timezone: The zone of times that name none, as in Asia/Seoul.
    """

    @checked
    def __init__(
        self,
        base_url: str,
        *,
        locales: LocalePatterns | None = None,
        x_default: str | None = None,
        include: Iterable[str] = (),
        exclude: Iterable[str] = (),
        keep: Iterable[str] = (),
        keep_params: Iterable[str] = (),
        drop_params: Iterable[str] = (),
        trailing_slash: Literal["keep", "add", "remove"] = "keep",
        timezone: str | None = None,
    ) -> None:
        self.base_url = folder_url(base_url, Message("The base URL"))
        self.locales = parse_locales(locales or {}, self.base_url)
        self.x_default = x_default and require_language(x_default, "--x-default")
        issues = ((code, clean_language(code).issue) for code in locales or ())
        self.warnings = [
            Issue(issue.rule.with_severity(None), issue.message, "--locale", value=code)
            for code, issue in issues
            if issue and issue.rule.action == Action.WARNING
        ]
        codes = [code for locale in self.locales for code in locale.codes]
        if self.x_default and codes and self.x_default not in codes:
            known = ", ".join(sorted(set(codes)))
            raise UsageError(
                Message(
                    "--x-default {x_default} is not one of the locales: {known}.",
                    x_default=str(x_default),
                    known=known,
                )
            )
        hosts = {origin_of(locale.prefix) for locale in self.locales} - {origin_of(self.base_url)}
        self.roots = (self.base_url, *sorted(f"{origin}/" for origin in hosts))
        include, exclude, keep = list(include), list(exclude), list(keep)
        self.include, self.exclude = globs_pattern(include), globs_pattern(exclude)
        self.keep = globs_pattern(keep)
        self.globs = {
            f"{flag} {glob}": str(globs_pattern([glob]))
            for flag, globs in (("--include", include), ("--exclude", exclude), ("--keep", keep))
            for glob in globs
        }
        self.timezone = _zone(timezone) if timezone else None
        self._policy = (list(keep_params), list(drop_params), trailing_slash)
        self._page_parameters: set[tuple[str, str]] = set()  # as for `UrlCleaner`
        self.cleaner = UrlCleaner(self.roots, *self._policy)
        self._own_urls: dict[str, str] = {}  # a page is named again and again

    def __repr__(self) -> str:
        return f"Site({self.base_url!r})"

    def with_hosts(self, hosts: Iterable[str]) -> "Site":
        """Return the same site, also on these hosts."""
        scheme, own = self.base_url.partition("//")[0], {host_of(origin_of(r)) for r in self.roots}
        addresses = (parse_web_url(f"{scheme}//{host}") for host in sorted(set(hosts) - own))
        return self._with_roots((*self.roots, *(f"{url.origin}/" for url in addresses if url)))

    def with_base_only(self) -> "Site":
        """Return the same site, whose other hosts can be linked to but get no sitemap."""
        return self._with_roots((self.base_url,))

    def with_all_parameters(self) -> "Site | None":
        """Return the same site without --drop-param, if it has any."""
        keep, drop, trailing_slash = self._policy
        site = copy(self)
        site._policy = keep, [], trailing_slash
        return site._with_roots(self.roots) if drop else None

    def for_one_crawl(self) -> "Site":
        """Return a copy that `keep_parameter` may change, along with the copies made from it."""
        site = copy(self)
        site._page_parameters = set()
        return site._with_roots(self.roots, self.cleaner.moved_from)

    def keep_parameter(self, address: str, name: str) -> None:
        self._page_parameters.add((address, name))
        self._own_urls.clear()

    def without_globs(self) -> "Site":
        site = copy(self)
        site.include, site.exclude, site.globs = None, None, {}
        return site

    def wherever(self, urls: Iterable[object]) -> "Site":
        """Return the same site. URLs that are all on one development machine count as its own.

        A generator that was not told the site's address writes that of its preview server.
        """
        origin = development_origin(urls)
        is_moved = origin and not development_origin([self.base_url])
        return self._with_roots(self.roots, origin) if is_moved else self

    def _with_roots(self, roots: tuple[str, ...], moved_from: str | None = None) -> "Site":
        site = copy(self)
        site.roots, site._own_urls = roots, {}
        site.cleaner = UrlCleaner(roots, *self._policy, moved_from, self._page_parameters)
        return site

    def own_url(self, text: str) -> str | None:
        """Return the clean URL, if it is one that a sitemap of this site could list."""
        if known := self._own_urls.get(text):
            return known
        url, flags = self.cleaner.clean(text)
        if flags & (UNUSABLE | ELSEWHERE):
            return None
        if len(self._own_urls) >= _REMEMBERED_URLS:
            self._own_urls.clear()
        self._own_urls[text] = url = text if url == text else url
        return url

    def wants(self, url: str) -> bool:
        """Say whether `include` and `exclude` let a cleaned URL through."""
        is_included = not self.include or re.search(self.include, comparison_key(url))
        return bool(is_included) and not self.excludes(url)

    def excludes(self, url: str) -> bool:
        return bool(self.exclude and re.search(self.exclude, comparison_key(url)))

    def keeps(self, url: str) -> bool:
        return bool(self.keep and re.search(self.keep, comparison_key(url)))

    def globs_matching(self, url: str) -> list[str]:
        key = comparison_key(url)
        return [glob for glob, pattern in self.globs.items() if re.search(pattern, key)]

    def locale_of(self, url: str) -> Locale | None:
        key = comparison_key(url)
        return next((locale for locale in self.locales if locale.fits(key)), None)


# A site, its base URL, or a function from a base URL that is not known yet to the site.
SiteLike = Site | str | Callable[[str], Site] | None


def known_site(site: SiteLike) -> Site | None:
    return Site(site) if isinstance(site, str) else site if isinstance(site, Site) else None


def site_at(base_url: str, site: SiteLike) -> Site:
    """Return the site as it was given, or else at the base URL that was found for it."""
    return known_site(site) or (site if callable(site) else Site)(base_url)


def folder_url(text: str, what: Message | str) -> str:
    url = require_web_url(text, what)
    if url.username or url.password or url.search or url.hash:
        plain = url.origin + url.pathname
        raise UsageError(
            Message(
                "{what} takes no credentials, query or fragment. Use {plain}",
                what=what,
                plain=plain,
            )
        )
    folder, _, name = url.pathname.rpartition("/")
    if name.endswith((".xml", ".gz", ".html", ".php")):
        raise UsageError(
            Message(
                "{what} is a folder, not a file. Use {origin}{folder}/",
                what=what,
                origin=url.origin,
                folder=folder,
            )
        )
    return url.origin + percent_encode(url.pathname).rstrip("/") + "/"


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = did_you_mean(name, available_timezones()) or Message(
            "Use a name such as Asia/Seoul."
        )
        raise UsageError(
            Message("--timezone {name} is not a time zone. {hint}", name=name, hint=hint)
        ) from None
