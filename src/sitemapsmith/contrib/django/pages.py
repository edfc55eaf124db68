"""Turn `django.contrib.sitemaps` classes into pages."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from types import SimpleNamespace
from typing import Any

from django.contrib.sitemaps import Sitemap
from django.db.models import QuerySet
from django.utils import translation

from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.origins import host_of, origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.contrib.django.project import default_language
from sitemapsmith.contrib.django.wagtail import is_wagtail_sitemap, wagtail_pages
from sitemapsmith.model.page import Page

_ITEMS_A_CHUNK = 2000
_VALUES = ("lastmod", "changefreq", "priority")
_MAKING_URLS = "get_urls _urls _items _location _get paginator get_domain get_protocol".split()


def sitemap_pages(sitemaps: Iterable[tuple[str, Any]], site: Site) -> Iterator[Page]:
    for turn, (section, given) in enumerate(sitemaps):
        sitemap = given() if callable(given) else given
        if is_wagtail_sitemap(sitemap):
            yield from wagtail_pages(section, sitemap, site)
            continue
        if is_usual(sitemap):
            yield from _from_items(section, sitemap, turn, origin_of(site.base_url))
        else:
            yield from _from_urls(section, sitemap, site)


def is_usual(sitemap: Any) -> bool:
    """Tell whether a sitemap leaves the making of its entries to Django."""
    return all(
        getattr(type(sitemap), name, None) is getattr(Sitemap, name) for name in _MAKING_URLS
    )


def _from_items(section: str, sitemap: Any, turn: int, origin: str) -> Iterator[Page]:
    items = sitemap.items()
    # Django's own paging would hold every item, once for each language.
    numbered = enumerate(items.iterator(_ITEMS_A_CHUNK) if isinstance(items, QuerySet) else items)
    is_linked = sitemap.i18n and sitemap.alternates
    default = default_language() if is_linked and sitemap.x_default else None
    location = _getter(sitemap, "location")
    getters = [_getter(sitemap, name) for name in _VALUES]
    while chunk := list(islice(numbered, _ITEMS_A_CHUNK)):
        by_language: dict[str | None, list[tuple[int, Any, list[Any]]]] = {}
        for number, item in chunk:
            values = [get(item) for get in getters]
            for code in sitemap.get_languages_for_item(item) if sitemap.i18n else [None]:
                by_language.setdefault(code, []).append((number, item, values))
        for code, members in by_language.items():
            # Switching language costs more than finding a URL, so it is done once a chunk.
            with translation.override(code or translation.get_language()):
                locations = [str(location(item)) for _, item, _ in members]
            for path, (number, _, values) in zip(locations, members, strict=True):
                lastmod, changefreq, priority = values
                # A sitemap class gives a path, as Django asks of it.
                loc = origin + path if path.startswith("/") and not path.startswith("//") else path
                page = Page(loc, lastmod, section=section, changefreq=changefreq, priority=priority)
                if is_linked:
                    page.lang, page.group = code, f"{turn}:{number}"
                    page.alternates = {X_DEFAULT: loc} if code == default else {}
                yield page


def _getter(sitemap: Any, name: str) -> Callable[[Any], Any]:
    value = getattr(sitemap, name, None)
    return value if callable(value) else lambda _: value


def _from_urls(section: str, sitemap: Any, site: Site) -> Iterator[Page]:
    """A class that makes its entries its own way is asked for them as Django's view asks."""
    domain = host_of(origin_of(site.base_url))
    protocol = site.base_url.partition(":")[0]
    where = {"site": SimpleNamespace(domain=domain, name=domain), "protocol": protocol}
    for number in sitemap.paginator.page_range:
        for entry in sitemap.get_urls(page=number, **where):
            links = {link["lang_code"]: link["location"] for link in entry.get("alternates", ())}
            if X_DEFAULT in links and default_language() in links:
                links[X_DEFAULT] = links[default_language()]
            values: dict[str, Any] = {name: entry.get(name) for name in _VALUES}
            yield Page(entry["location"], section=section, alternates=links, **values)
