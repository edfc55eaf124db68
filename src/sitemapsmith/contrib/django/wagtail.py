"""Turn Wagtail's sitemap into pages. Those that share a translation key are one cluster."""

import sys
from collections.abc import Iterator
from copy import copy
from typing import Any
from urllib.parse import urlsplit

from django.apps import apps
from django.conf import settings
from django.db.models import QuerySet
from django.utils import translation

from sitemapsmith.clean.site import Site
from sitemapsmith.model.page import Page

VIEW = "wagtail.contrib.sitemaps.views.sitemap"
_GENERATOR = "wagtail.contrib.sitemaps.sitemap_generator"
_ITEMS_A_CHUNK = 2000


def standard_sitemap() -> Any:
    """Wagtail is optional, and a project that uses its sitemap has loaded it."""
    return getattr(sys.modules.get(_GENERATOR), "Sitemap", None)


def is_wagtail_sitemap(sitemap: Any) -> bool:
    return standard_sitemap() is not None and isinstance(sitemap, standard_sitemap())


def wagtail_pages(section: str, sitemap: Any, site: Site, key: object = None) -> Iterator[Page]:
    """Yield the sitemap's pages, or with a `key` only the translations of one page."""
    home = _wagtail_site(sitemap, site)
    codes = dict(apps.get_model("wagtailcore.Locale").objects.values_list("pk", "language_code"))
    is_translated = getattr(settings, "WAGTAIL_I18N_ENABLED", False)
    for item in _items(sitemap, home, is_translated, key):
        code = codes[item.locale_id] if is_translated else None
        if code and not _is_served(code):
            continue
        with translation.override(code or translation.get_language()):
            entries = [entry for entry in item.get_sitemap_urls(None) if entry.get("location")]
        for number, entry in enumerate(entries):
            # A site's record often keeps the name that it started with, localhost.
            loc = entry["location"].removeprefix(home.root_url)
            page = Page(loc, entry.get("lastmod"), section=section)
            page.changefreq, page.priority = entry.get("changefreq"), entry.get("priority")
            if code and not number:  # any further URLs are its sub-pages
                page.lang, page.group = code, f"wagtail:{item.translation_key}"
            yield page


def _wagtail_site(sitemap: Any, site: Site) -> Any:
    """With no request to go by, the base URL says which of several sites is meant."""
    sites = apps.get_model("wagtailcore.Site").objects.select_related("root_page")
    is_standard = type(sitemap).get_wagtail_site is standard_sitemap().get_wagtail_site
    found = is_standard and sites.filter(hostname=urlsplit(site.base_url).hostname).first()
    return found or sitemap.get_wagtail_site()


def _items(sitemap: Any, home: Any, is_translated: bool, key: object) -> Iterator[Any]:
    """Each language has a tree of its own, and older versions of Wagtail list only one."""
    seen: set[object] = set()
    for root in [home.root_page, *(home.root_page.get_translations() if is_translated else ())]:
        if root.pk in seen:
            continue
        rooted, own = copy(home), copy(sitemap)
        rooted.root_page = root
        own.get_wagtail_site = lambda rooted=rooted: rooted
        items = own.items()
        if isinstance(items, QuerySet) and not items.query.is_sliced:
            items = (items.filter(translation_key=key) if key else items).iterator(_ITEMS_A_CHUNK)
        for item in items:
            if item.pk not in seen and key in (None, item.translation_key):
                seen.add(item.pk)
                yield item


def _is_served(code: str) -> bool:
    """A locale stays in the database after its language has left the settings."""
    languages = getattr(settings, "WAGTAIL_CONTENT_LANGUAGES", None) or settings.LANGUAGES
    return any(code in (own, own.partition("-")[0]) for own, _ in languages)
