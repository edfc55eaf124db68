from functools import lru_cache
from typing import Any

from django import template
from django.conf import settings
from django.urls import translate_url

from sitemapsmith.clean.site import Site
from sitemapsmith.contrib.django.project import default_language, routed_sitemaps, split_settings
from sitemapsmith.policy.head import head_tags

register = template.Library()


@register.simple_tag(takes_context=True)
def hreflang_links(context: Any, *languages: str) -> str:
    """The current page's head links: in the given languages, or in all of LANGUAGES."""
    request = context.get("request")
    if request is None:
        return ""  # as in the template for a server error
    path = request.get_full_path()
    codes = languages or [code for code, _ in settings.LANGUAGES]
    alternates = {code: translate_url(path, code) for code in codes}
    if len(set(alternates.values())) < 2:
        return ""  # the page is not under i18n_patterns
    configured = repr(getattr(settings, "SITEMAPSMITH", None))
    return head_tags(alternates, _site(request.build_absolute_uri("/"), configured))


@lru_cache(maxsize=32)
def _site(origin: str, configured: str) -> Site:
    """`configured` only keeps the cache true when settings are overridden."""
    # The head has to agree with the sitemap, so it has an x-default if that does.
    sitemaps = routed_sitemaps(settings.ROOT_URLCONF)
    has_default = any(getattr(sitemap, "x_default", False) for _, sitemap in sitemaps)
    x_default = default_language() if has_default else None
    defaults: dict[str, Any] = {"base_url": origin, "x_default": x_default}
    return Site(**defaults | split_settings()[0])
