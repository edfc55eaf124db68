"""Read what a Django project says of its site: its settings, and the sitemaps in its URLconf."""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from inspect import signature
from typing import Any

from django.apps import apps
from django.conf import settings
from django.urls import get_resolver
from django.utils import translation
from django.utils.module_loading import import_string

from sitemapsmith.clean.site import Site
from sitemapsmith.contrib.django import wagtail
from sitemapsmith.contrib.django.storage import DEFAULT_FOLDER, store_in
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.options import PublishOptions
from sitemapsmith.publish.store import Store
from sitemapsmith.publish.stores import out_folder, store_at
from sitemapsmith.text.messages import Message, cause_of


def split_settings() -> tuple[dict[str, Any], dict[str, Any]]:
    """Split the SITEMAPSMITH setting into keywords for `Site` and options for `build`."""
    options = dict(getattr(settings, "SITEMAPSMITH", {}))
    options.pop("sitemaps", None)
    site = {name: options.pop(name) for name in signature(Site).parameters if name in options}
    return site, options


def project_site(base_url: str | None = None) -> Site:
    keywords = split_settings()[0]
    keywords["base_url"] = base_url or keywords.get("base_url") or _current_site()
    return Site(**keywords)


def _current_site() -> str:
    # example.com is the placeholder that the sites framework starts with.
    if apps.is_installed("django.contrib.sites") and getattr(settings, "SITE_ID", None):
        domain = apps.get_model("sites.Site").objects.get_current().domain
        if domain != "example.com":
            return f"https://{domain}"
    raise UsageError(
        Message('Add --base-url https://www.example.com, or set SITEMAPSMITH["base_url"].')
    )


def project_store(options: Mapping[str, Any]) -> Store:
    """Return the store where the options of `split_settings` put the files."""
    out, name = options.get("out"), options.get("name", ENTRY_POINT)
    given = PublishOptions(cache_control=options.get("cache_control"), acl=options.get("acl"))
    if storage := options.get("storage"):
        return store_in(storage, DEFAULT_FOLDER if out is None else str(out), given.headers, name)
    return _store_at(os.fspath(out or "public"), tuple(given.headers.items()), name)


@cache
def _store_at(out: str, headers: tuple[tuple[str, str], ...], name: str) -> Store:
    """A bucket's client takes too long to make for each request."""
    return store_at(out_folder(out), dict(headers), name)


def default_language() -> str:
    """Return LANGUAGE_CODE as LANGUAGES has it, since en-us is often served as en."""
    return str(translation.get_supported_language_variant(settings.LANGUAGE_CODE))


def project_sitemaps(path: str | None = None) -> list[tuple[str, Any]]:
    """Return the sitemaps of the dict at a dotted path, or of the settings, or of the URLconf."""
    path = path or getattr(settings, "SITEMAPSMITH", {}).get("sitemaps")
    if not path:
        return _routed_sitemaps(settings.ROOT_URLCONF)
    try:
        return list(dict(import_string(path)).items())
    except ImportError as error:
        raise UsageError(
            Message("--sitemaps {path}: {cause}.", path=path, cause=cause_of(error))
        ) from None


@cache
def _routed_sitemaps(urlconf: str) -> list[tuple[str, Any]]:
    """Return each sitemap that the URLconf passes to a view, with its section."""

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
