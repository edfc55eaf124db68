"""`manage.py build_sitemap` writes static files from the project's sitemap classes."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from sitemapsmith.api import build
from sitemapsmith.contrib.django.pages import sitemap_pages
from sitemapsmith.contrib.django.project import (
    project_site,
    project_sitemaps,
    project_store,
    split_settings,
)
from sitemapsmith.model.errors import SitemapsmithError, UsageError
from sitemapsmith.reports.summaries import build_lines, note_lines
from sitemapsmith.reports.words import Words
from sitemapsmith.text.display import printable
from sitemapsmith.text.messages import Message
from sitemapsmith.web.bucket_paths import is_bucket

_TEXTS = {
    "out": "The folder or s3://bucket/prefix. Default: public, or in a storage sitemaps.",
    "storage": "The name of a storage in STORAGES to publish to.",
    "report": "List every row that was changed or left out.",
    "changes": "A file that gathers the changed URLs until sitemapsmith notify has sent them.",
}
_FLAGS = ("dry_run", "strict", "allow_shrink")


class Command(BaseCommand):
    help = "Build static sitemap files from the project's django.contrib.sitemaps classes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--base-url", help="The site's address, as in https://www.example.com.")
        parser.add_argument("--sitemaps", help="The dotted path of a dict. Default: the URLconf's.")
        for name, about in _TEXTS.items():
            parser.add_argument(f"--{name}", help=about)
        for flag in _FLAGS:
            parser.add_argument(f"--{flag.replace('_', '-')}", action="store_true")

    def handle(self, *_: Any, **given: Any) -> None:
        options = split_settings()[1]
        options |= {name: given[name] for name in (*_TEXTS, *_FLAGS) if given[name]}
        words = Words(options.get("language", "en"))
        try:
            site = project_site(given["base_url"])
            if options.get("storage"):
                options["out"] = project_store(options)
            options.pop("storage", None)
            if not is_bucket(getattr(options.get("out"), "location", options.get("out"))):
                options.pop("cache_control", None)  # then it is for the view alone
            result = build(sitemap_pages(_sitemaps(given["sitemaps"]), site), site, **options)
        except SitemapsmithError as error:
            for line in note_lines(error.notes, words):
                self.stderr.write(printable(line), str)
            message = printable(words.of(error.args[0]))
            raise CommandError(message, returncode=error.exit_status) from None
        for line in build_lines(result, words) if given["verbosity"] else ():
            self.stderr.write(printable(line), str)


def _sitemaps(path: str | None) -> list[tuple[str, Any]]:
    sitemaps = project_sitemaps(path)
    if not sitemaps:
        raise UsageError(
            Message("The URLconf has no sitemaps. Name a dict: --sitemaps shop.urls.sitemaps")
        )
    return sitemaps
