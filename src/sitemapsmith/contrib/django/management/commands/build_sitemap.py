from argparse import ArgumentParser
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from sitemapsmith.api import build
from sitemapsmith.clean.site import Site
from sitemapsmith.contrib.django.pages import sitemap_pages
from sitemapsmith.contrib.django.project import project_sitemaps, split_settings
from sitemapsmith.model.errors import SitemapsmithError, UsageError
from sitemapsmith.reports.summaries import build_lines, note_lines
from sitemapsmith.text.display import printable

_FLAGS = ("dry_run", "strict", "allow_shrink")


class Command(BaseCommand):
    help = "Build static sitemap files from the project's django.contrib.sitemaps classes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--base-url", help="The site's address, as in https://www.example.com.")
        parser.add_argument("--out", help="The folder or s3://bucket/prefix. Default: public.")
        parser.add_argument("--sitemaps", help="The dotted path of a dict. Default: the URLconf's.")
        parser.add_argument("--report", help="List every row that was changed or left out.")
        for flag in _FLAGS:
            parser.add_argument(f"--{flag.replace('_', '-')}", action="store_true")

    def handle(self, *_: Any, **given: Any) -> None:
        keywords, options = split_settings()
        options |= {name: given[name] for name in ("out", "report", *_FLAGS) if given[name]}
        try:
            keywords["base_url"] = given["base_url"] or keywords.get("base_url") or _current_site()
            site = Site(**keywords)
            result = build(sitemap_pages(_sitemaps(given["sitemaps"]), site), site, **options)
        except SitemapsmithError as error:
            for line in note_lines(error.notes):
                self.stderr.write(printable(line), str)
            raise CommandError(printable(str(error)), returncode=error.exit_status) from None
        for line in build_lines(result) if given["verbosity"] else ():
            self.stderr.write(printable(line), str)


def _current_site() -> str:
    # example.com is the placeholder that the sites framework starts with.
    if apps.is_installed("django.contrib.sites") and getattr(settings, "SITE_ID", None):
        domain = apps.get_model("sites.Site").objects.get_current().domain
        if domain != "example.com":
            return f"https://{domain}"
    raise UsageError('Add --base-url https://www.example.com, or set SITEMAPSMITH["base_url"].')


def _sitemaps(path: str | None) -> list[tuple[str, Any]]:
    sitemaps = project_sitemaps(path)
    if not sitemaps:
        raise UsageError("The URLconf has no sitemaps. Name a dict: --sitemaps shop.urls.sitemaps")
    return sitemaps
