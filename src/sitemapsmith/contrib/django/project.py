"""What a Django project says of its site: its settings, and the sitemaps in its URLconf."""

from collections.abc import Iterator, Mapping
from functools import cache
from inspect import signature
from typing import Any

from django.conf import settings
from django.urls import get_resolver
from django.utils import translation
from django.utils.module_loading import import_string

from sitemapsmith.clean.site import Site
from sitemapsmith.contrib.django import wagtail
from sitemapsmith.model.errors import UsageError


def split_settings() -> tuple[dict[str, Any], dict[str, Any]]:
    """The SITEMAPSMITH setting, as keywords for `Site` and options for `build`."""
    options = dict(getattr(settings, "SITEMAPSMITH", {}))
    options.pop("sitemaps", None)
    site = {name: options.pop(name) for name in signature(Site).parameters if name in options}
    return site, options


def default_language() -> str:
    """LANGUAGE_CODE as LANGUAGES has it: en-us is often served as en."""
    return str(translation.get_supported_language_variant(settings.LANGUAGE_CODE))


def project_sitemaps(path: str | None = None) -> list[tuple[str, Any]]:
    """Those of the dict at a dotted path, which the settings may name, or else the URLconf's."""
    path = path or getattr(settings, "SITEMAPSMITH", {}).get("sitemaps")
    if not path:
        return _routed_sitemaps(settings.ROOT_URLCONF)
    try:
        return list(dict(import_string(path)).items())
    except ImportError as error:
        raise UsageError(f"--sitemaps {path}: {error}.") from None


@cache
def _routed_sitemaps(urlconf: str) -> list[tuple[str, Any]]:
    """Every sitemap that the URLconf passes to a view, and its section, which others may share."""

    def dictionaries(patterns: Any) -> Iterator[Mapping[str, Any]]:
        for pattern in patterns:
            yield from dictionaries(getattr(pattern, "url_patterns", ()))
            # Wagtail's view needs to be given none.
            is_wagtails = getattr(pattern, "lookup_str", None) == wagtail.VIEW
            standard = {"wagtail": wagtail.standard_sitemap()} if is_wagtails else {}
            yield getattr(pattern, "default_args", {}).get("sitemaps") or standard

    found = dictionaries(get_resolver(urlconf).url_patterns)
    # An index view and a section view are given the very same ones.
    pairs = (pair for sitemaps in found for pair in sitemaps.items())
    return list({(section, id(sitemap)): (section, sitemap) for section, sitemap in pairs}.values())
