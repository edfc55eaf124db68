"""Build, check and read XML sitemaps for multilingual sites of any size."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sitemapsmith.clean.site import Site as Site
    from sitemapsmith.jobs.building import build as build
    from sitemapsmith.jobs.checking import check as check
    from sitemapsmith.jobs.comparing import diff as diff
    from sitemapsmith.jobs.notifying import make_key as make_key
    from sitemapsmith.jobs.notifying import notify as notify
    from sitemapsmith.jobs.reading import read as read
    from sitemapsmith.jobs.tagging import tags as tags
    from sitemapsmith.model.errors import IncompleteError as IncompleteError
    from sitemapsmith.model.errors import RefusedError as RefusedError
    from sitemapsmith.model.errors import SitemapsmithError as SitemapsmithError
    from sitemapsmith.model.errors import UsageError as UsageError
    from sitemapsmith.model.page import News as News
    from sitemapsmith.model.page import Page as Page
    from sitemapsmith.model.page import Source as Source
    from sitemapsmith.model.page import Video as Video
    from sitemapsmith.policy.head import head_tags as head_tags
    from sitemapsmith.policy.head import link_header as link_header
    from sitemapsmith.policy.head import translations as translations

__version__ = "0.1.0"

# Each name loads on first use, so that a web server pays only for what it calls.
_NAMES = {
    "jobs.building": "build",
    "jobs.checking": "check",
    "jobs.comparing": "diff",
    "jobs.notifying": "make_key notify",
    "jobs.reading": "read",
    "jobs.tagging": "tags",
    "model.errors": "IncompleteError RefusedError SitemapsmithError UsageError",
    "policy.head": "head_tags link_header translations",
    "model.page": "News Page Source Video",
    "clean.site": "Site",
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
