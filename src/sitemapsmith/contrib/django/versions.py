"""Find the language versions of the page of one request, for the template tag.

Only versions that a sitemap, an object or the URLconf vouches for are named. A sitemap is narrowed
to the few items that may be the page, so that no request reads all of them.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import islice
from typing import Any
from urllib.parse import unquote, urlsplit
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Field, Model, Q, QuerySet
from django.urls import NoReverseMatch, Resolver404, ResolverMatch, resolve, translate_url
from django.utils import translation

from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.contrib.django.pages import is_usual, sitemap_pages
from sitemapsmith.contrib.django.project import project_sitemaps
from sitemapsmith.contrib.django.wagtail import is_wagtail_sitemap, wagtail_pages
from sitemapsmith.model.page import Page
from sitemapsmith.text.encoding import comparison_key

Versions = dict[str, str]  # each code, and its URL

MOST_SCANNED = 1000
_MOST_NAMESAKES = 50


class VersionFinder:
    def __init__(self, site: Site, subjects: Sequence[Any]) -> None:
        """`subjects` are objects that the page may be about."""
        self._site, self._subjects = site, subjects
        given = project_sitemaps()
        self._sitemaps = [(name, one() if callable(one) else one) for name, one in given]

    def in_sitemap(self, url: str) -> Versions | None:
        """Return what `build_sitemap` links the page to, or None if no sitemap says."""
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
        """Return an object's URL in each language, unless a translated sitemap covers its model."""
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
        """Return the page and some others of its sitemap, among which are its translations."""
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
    """Keep the versions in these languages, if any are given."""
    wanted = {clean_language(code).code for code in codes}
    kept = {
        code: url
        for code, url in versions.items()
        if not codes or clean_language(code).code in wanted
    }
    has_default = versions.get(X_DEFAULT) in kept.values()
    return kept | {X_DEFAULT: versions[X_DEFAULT]} if has_default else kept


def route_of(url: str) -> ResolverMatch | None:
    """Resolve a URL in the language that is active."""
    try:
        return resolve(unquote(urlsplit(url).path))
    except Resolver404:
        return None


def likely_items(
    sitemap: Any, subjects: Sequence[Any], route: ResolverMatch | None
) -> Iterator[list[Any]]:
    """Yield ever wider choices of items. `subjects` are objects that the page may be about."""
    items = sitemap.items()
    if not isinstance(items, QuerySet) or items.query.is_sliced:
        is_listed = isinstance(items, list | tuple | QuerySet)
        if is_listed and (listed := [subject for subject in subjects if subject in items]):
            yield listed
        yield list(islice(items, MOST_SCANNED))
        return
    if keys := [subject.pk for subject in subjects if isinstance(subject, items.model)]:
        yield list(items.filter(pk__in=keys))
    if route and (condition := _named_by(route, items.model)):
        yield list(items.filter(condition)[:_MOST_NAMESAKES])
    # Only a sitemap of this very view is worth a search.
    first = items.first()
    own = route_of(str(sitemap.location(first))) if first and callable(sitemap.location) else None
    if route and own and own.func == route.func:
        yield list(items[:MOST_SCANNED])


def has_model_of(sitemap: Any, subject: Any) -> bool:
    items = sitemap.items()
    if isinstance(items, QuerySet):
        return isinstance(subject, items.model)
    return any(type(item) is type(subject) for item in islice(items, MOST_SCANNED))


def _named_by(route: ResolverMatch, model: type[Model]) -> Q:
    """The route's `slug` may be in `slug` or `slug_ko`, and its `product_id` in `id`."""
    condition = Q()
    for field in model._meta.concrete_fields:
        for name, value in route.kwargs.items():
            if _may_hold(field, name):
                with suppress(ValidationError, TypeError, ValueError):
                    condition |= Q(**{field.attname: field.to_python(value)})
    return condition


def _may_hold(field: "Field[Any, Any]", argument: str) -> bool:
    last_word = argument.rpartition("_")[2]
    if last_word in ("pk", "id"):
        return field.primary_key or field.attname == argument
    return last_word in field.name.split("_")
