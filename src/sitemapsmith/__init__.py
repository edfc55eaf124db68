"""Build, check and read XML sitemaps for multilingual sites of any size."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from sitemapsmith.version import __version__ as __version__

# Polars reads this as it loads. Its allocator then gives freed memory back in time for the budget.
os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:100,muzzy_decay_ms:0")

if TYPE_CHECKING:
    from sitemapsmith.api import build, check, diff, make_key, match, notify, read, tags
    from sitemapsmith.clean.site import Site
    from sitemapsmith.jobs.diff.difference import Difference
    from sitemapsmith.jobs.read import Reading
    from sitemapsmith.model.errors import (
        IncompleteError,
        RefusedError,
        SitemapsmithError,
        UsageError,
    )
    from sitemapsmith.model.issues import Finding, Note, NoteGroup
    from sitemapsmith.model.page import News, Page, Source, Video
    from sitemapsmith.model.results import (
        BuildResult,
        ChangeCount,
        Doubtful,
        Hop,
        LanguageCount,
        Matches,
        MatchRow,
        Move,
        MoveOutcome,
        SitemapFile,
        Submission,
        Tags,
    )
    from sitemapsmith.model.rules import Action, Severity
    from sitemapsmith.policy.head import head_tags, link_header, translations
    from sitemapsmith.rules.findings import Report

__all__ = [
    "Action", "BuildResult", "ChangeCount", "Difference", "Doubtful", "Finding", "Hop",
    "IncompleteError",
    "LanguageCount", "MatchRow", "Matches", "Move", "MoveOutcome", "News", "Note", "NoteGroup",
    "Page", "Reading", "RefusedError", "Report", "Severity", "Site", "SitemapFile",
    "SitemapsmithError", "Source", "Submission", "Tags", "UsageError", "Video", "build", "check",
    "diff", "head_tags", "link_header", "make_key", "match", "notify", "read", "tags",
    "translations",
]  # fmt: skip

# Each name loads on first use, lightest module first, so a web server pays only for what it calls.
_MODULES = ["model.page", "model.issues", "model.errors", "model.results", "clean.site"]
_MODULES += ["policy.head", "api", "jobs.read", "jobs.diff.difference", "rules.findings"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module in _MODULES if name in __all__ else ():
            if value := vars(import_module(f"sitemapsmith.{module}")).get(name):
                return globals().setdefault(name, value)
        raise AttributeError(f"module 'sitemapsmith' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
