"""The template tag `hreflang_links` puts a page's language links into its head."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from django import template
from django.conf import settings

from sitemapsmith.clean.languages import clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.contrib.django.project import default_language, project_sitemaps, split_settings
from sitemapsmith.contrib.django.versions import VersionFinder, by_route, only
from sitemapsmith.policy.head import head_tags

register = template.Library()

_SUBJECT_NAMES = ("object", "page")  # what Django's generic views and Wagtail call a page's own


@register.simple_tag(takes_context=True)
def hreflang_links(context: Any, *given: Any) -> str:
    """Return the current page's head links.

    The tag takes the page's object or a dict of its URLs by code, and the codes of its languages.
    """
    request = context.get("request")
    if request is None:
        return ""  # as in the template for a server error
    codes = [one for one in given if isinstance(one, str) and clean_language(one).code]
    subjects = [one for one in given if one and one not in codes]
    where = request.build_absolute_uri("/"), repr(getattr(settings, "SITEMAPSMITH", None))
    site, site_with_default = _sites(*where)
    if subjects and isinstance(subjects[0], Mapping):
        versions = {code: str(url) for code, url in subjects[0].items() if url}
        return head_tags(only(versions, codes), site_with_default)

    url = site.own_url(request.build_absolute_uri()) or site.own_url(request.get_full_path())
    if url is None:
        return ""
    finder = VersionFinder(site, subjects or list(filter(None, map(context.get, _SUBJECT_NAMES))))
    if (listed := finder.in_sitemap(url)) is not None:
        return head_tags(only(listed, codes), site)
    versions = (
        finder.of_object(subjects[0], codes) if subjects else by_route(url, request.path, codes)
    )
    is_among_them = any(finder.is_at(loc, url) for loc in versions.values())
    # With one URL for all languages, the page is not under i18n_patterns.
    return (
        head_tags(versions, site_with_default)
        if is_among_them and len(set(versions.values())) > 1
        else ""
    )


@lru_cache(maxsize=32)
def _sites(origin: str, configured: str) -> tuple[Site, Site]:
    """Return the site, and the same with the x-default that its sitemaps give their own pages.

    `configured` only keeps the cache true when settings are overridden.
    """
    keywords: dict[str, Any] = {"base_url": origin} | split_settings()[0]
    has_default = any(getattr(sitemap, "x_default", False) for _, sitemap in project_sitemaps())
    default: dict[str, Any] = {"x_default": default_language()} if has_default else {}
    return Site(**keywords), Site(**default | keywords)
