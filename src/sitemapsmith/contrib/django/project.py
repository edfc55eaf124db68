"""What a Django project says of its site: its settings, and the sitemaps in its URLconf."""

from collections.abc import Iterator, Mapping
from functools import cache
from inspect import signature
from typing import Any

from django.conf import settings
from django.urls import get_resolver
from django.utils import translation

from sitemapsmith.clean.site import Site


def split_settings() -> tuple[dict[str, Any], dict[str, Any]]:
    """The SITEMAPSMITH setting, as keywords for `Site` and options for `build`."""
    options = dict(getattr(settings, "SITEMAPSMITH", {}))
    site = {name: options.pop(name) for name in signature(Site).parameters if name in options}
    return site, options


def default_language() -> str:
    """LANGUAGE_CODE as LANGUAGES has it: en-us is often served as en."""
    return str(translation.get_supported_language_variant(settings.LANGUAGE_CODE))


@cache
def routed_sitemaps(urlconf: str) -> list[tuple[str, Any]]:
    """Every sitemap that the URLconf passes to a view, and its section, which others may share."""

    def dictionaries(patterns: Any) -> Iterator[Mapping[str, Any]]:
        for pattern in patterns:
            yield from dictionaries(getattr(pattern, "url_patterns", ()))
            yield getattr(pattern, "default_args", {}).get("sitemaps") or {}

    found = dictionaries(get_resolver(urlconf).url_patterns)
    # An index view and a section view are given the very same ones.
    pairs = (pair for sitemaps in found for pair in sitemaps.items())
    return list({(section, id(sitemap)): (section, sitemap) for section, sitemap in pairs}.values())
