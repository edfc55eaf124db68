"""Build, check and read XML sitemaps for multilingual sites of any size."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sitemapsmith.api.building import build as build
    from sitemapsmith.api.checking import check as check
    from sitemapsmith.api.comparing import diff as diff
    from sitemapsmith.api.notifying import make_key as make_key
    from sitemapsmith.api.notifying import notify as notify
    from sitemapsmith.api.reading import read as read
    from sitemapsmith.api.tagging import tags as tags
    from sitemapsmith.core.errors import IncompleteError as IncompleteError
    from sitemapsmith.core.errors import RefusedError as RefusedError
    from sitemapsmith.core.errors import SitemapsmithError as SitemapsmithError
    from sitemapsmith.core.errors import UsageError as UsageError
    from sitemapsmith.core.links import head_tags as head_tags
    from sitemapsmith.core.links import link_header as link_header
    from sitemapsmith.core.links import translations as translations
    from sitemapsmith.core.page import News as News
    from sitemapsmith.core.page import Page as Page
    from sitemapsmith.core.page import Source as Source
    from sitemapsmith.core.page import Video as Video
    from sitemapsmith.core.site import Site as Site

__version__ = "0.1.0"

# Each name loads on first use, so that a web server pays only for what it calls.
_NAMES = {
    "api.building": "build",
    "api.checking": "check",
    "api.comparing": "diff",
    "api.notifying": "make_key notify",
    "api.reading": "read",
    "api.tagging": "tags",
    "core.errors": "IncompleteError RefusedError SitemapsmithError UsageError",
    "core.links": "head_tags link_header translations",
    "core.page": "News Page Source Video",
    "core.site": "Site",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_MODULES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'sitemapsmith' has no attribute '{name}'")
        value = globals()[name] = getattr(import_module(f"sitemapsmith.{_MODULES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return __all__
