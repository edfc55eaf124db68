"""Each form of a result, whose code loads only when it is asked for."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from sitemapsmith.model.options import DiffFormat, Language, ReportFormat
from sitemapsmith.reports.words import Words

if TYPE_CHECKING:
    from sitemapsmith.bulk.difference import Difference
    from sitemapsmith.rules.findings import Report

_MODULES = {"markdown": "text", "json": "machines", "junit": "machines", "github": "machines"}
_MODULES |= {"csv": "spreadsheets", "xlsx": "spreadsheets"}
_SENT_ON = ("html", "xlsx", "csv", "markdown")
SHOW_PAGES = ("html", "xlsx")


def check_output(report: "Report", form: ReportFormat, language: Language) -> Iterator[bytes]:
    from sitemapsmith.reports.brief import Brief

    write = getattr(import_module(f"sitemapsmith.reports.{_MODULES.get(form, form)}"), f"as_{form}")
    return map(_encoded, write(Brief(report, Words(language), form in _SENT_ON)))


def diff_output(found: "Difference", form: DiffFormat, language: Language) -> Iterator[bytes]:
    write = getattr(import_module("sitemapsmith.reports.differences"), f"as_{form}")
    return map(_encoded, write(found, Words(language)))


def _encoded(piece: str | bytes) -> bytes:
    return piece if isinstance(piece, bytes) else piece.encode(errors="replace")
