"""The versions of one page of a project. Only those are named that something vouches for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from typing import Any
from uuid import UUID

from django.conf import settings
from django.urls import NoReverseMatch, translate_url
from django.utils import translation

from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.contrib.django.items import has_model_of, likely_items, route_of
from sitemapsmith.contrib.django.pages import is_usual, sitemap_pages
from sitemapsmith.contrib.django.project import project_sitemaps
from sitemapsmith.contrib.django.wagtail import is_wagtail_sitemap, wagtail_pages
from sitemapsmith.model.page import Page
from sitemapsmith.text.encoding import comparison_key

Versions = dict[str, str]  # each code, and its URL


class Lookup:
    def __init__(self, site: Site, subjects: Sequence[Any]) -> None:
        """`subjects` are objects that the page may be about."""
        self._site, self._subjects = site, subjects
        given = project_sitemaps()
        self._sitemaps = [(name, one() if callable(one) else one) for name, one in given]

    def in_sitemap(self, url: str) -> Versions | None:
        """What `build_sitemap` links the page to. None if no sitemap speaks of its languages."""
        found = self._listed(url, with_plain=bool(self._site.locales))
        if found is None:
            return None
        page, others = found
        if page.group:
            members = [other for other in others if other.group == page.group]
            versions = {str(member.lang): member.loc for member in members}
            return versions | {code: loc for m in members for code, loc in m.alternates.items()}
        return dict(page.alternates) or self._by_locales(url)

    def of_object(self, subject: Any, codes: Sequence[str]) -> Versions:
        """As a plain sitemap would have it. Where there is one for its model, that has decided."""
        versions = {}
        deciding = (
            one
            for _, one in self._sitemaps
            if getattr(one, "i18n", False) or is_wagtail_sitemap(one)
        )
        if hasattr(subject, "get_absolute_url") and not any(
            has_model_of(one, subject) for one in deciding
        ):
            for code in codes or dict(settings.LANGUAGES):
                with translation.override(code), suppress(NoReverseMatch):
                    versions[code] = subject.get_absolute_url()
        return {code: url for code, url in versions.items() if url}

    def is_at(self, loc: str, url: str) -> bool:
        return comparison_key(self._site.cleaner.clean(loc)[0]) == comparison_key(url)

    def _listed(self, url: str, with_plain: bool) -> tuple[Page, list[Page]] | None:
        """The page, and others of its sitemap, among which are its translations."""
        for pages in self._choices(url, with_plain):
            if page := next((page for page in pages if self.is_at(page.loc, url)), None):
                return page, pages
        return None

    def _choices(self, url: str, with_plain: bool) -> Iterator[list[Page]]:
        """A sitemap that has only a few of its items makes their pages as the whole would."""
        route = route_of(url)
        for name, sitemap in self._sitemaps:
            if is_wagtail_sitemap(sitemap):
                keys = {getattr(subject, "translation_key", None) for subject in self._subjects}
                yield from (
                    list(wagtail_pages(name, sitemap, self._site, key)) for key in keys if key
                )
            elif with_plain or getattr(sitemap, "i18n", False) or not is_usual(sitemap):
                for items in likely_items(sitemap, self._subjects, route):
                    narrowed = copy(sitemap)
                    # A site may keep its links out of its sitemap, and have them in its heads.
                    narrowed.items, narrowed.alternates = items.copy, True
                    with suppress(NoReverseMatch):  # one faulty item must not break other pages
                        yield list(sitemap_pages([(name, narrowed)], self._site))

    def _by_locales(self, url: str) -> Versions | None:
        own = self._site.locale_of(url)
        if own is None:
            return None
        shared, versions = own.shared_part(comparison_key(url)), dict.fromkeys(own.codes, url)
        for locale in self._site.locales:
            if locale is not own and (other := locale.url_for(shared)):
                with translation.override(locale.codes[0].lower()):
                    versions |= dict.fromkeys(
                        locale.codes if self._listed(other, True) else (), other
                    )
        return versions


def by_route(url: str, path: str, codes: Sequence[str]) -> Versions:
    """The URLconf vouches for a route with no arguments. With a list of the page's languages, it
    does so for one whose arguments are IDs, as those are not translated.
    """
    route = route_of(url)
    if route is None or "?" in url:
        return {}
    arguments = [*route.args, *route.captured_kwargs.values()]  # type: ignore[attr-defined]
    are_ids = all(isinstance(one, int | UUID) or str(one).isdigit() for one in arguments)
    if arguments and not (codes and are_ids):
        return {}
    return {code: translate_url(path, code) for code in codes or dict(settings.LANGUAGES)}


def only(versions: Versions, codes: Sequence[str]) -> Versions:
    """Those in these languages, if any are given."""
    wanted = {clean_language(code).code for code in codes}
    kept = {
        code: url
        for code, url in versions.items()
        if not codes or clean_language(code).code in wanted
    }
    has_default = versions.get(X_DEFAULT) in kept.values()
    return kept | {X_DEFAULT: versions[X_DEFAULT]} if has_default else kept
