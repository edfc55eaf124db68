"""Writing a check's report as one self-contained page."""

import base64
import hashlib
from collections.abc import Iterator
from functools import partial
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sitemapsmith.model.batch import Document
from sitemapsmith.model.rules import Severity
from sitemapsmith.policy.returns import NO_RETURN, NOT_STATED
from sitemapsmith.reports import outcomes
from sitemapsmith.reports.brief import Brief
from sitemapsmith.reports.html_data import MAX_FINDINGS, MAX_PAGES, script_data
from sitemapsmith.reports.spreadsheets import CSV_COLUMNS
from sitemapsmith.rules.findings import Report
from sitemapsmith.text.display import FORMULA_STARTS, legible_url

_SECTIONS = 12
_NEAR_A_LIMIT, _MOST_FILES = 0.8, 100


def as_html(brief: Brief) -> Iterator[str]:
    report, loader = brief.report, PackageLoader(__package__, "templates")
    jinja = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {"number": "{:,}".format, "size": _size, "legible": legible_url}
    style, data_script, view_script = (
        loader.get_source(jinja, name)[0] for name in ("report.css", "data.js", "view.js")
    )
    script = data_script + view_script
    every_page = outcomes.page_outcomes(report)
    pages = outcomes.tally(every_page)
    lists = [group for problem in report.problems for group in problem.groups]
    grid = outcomes.return_grid(report, pages)
    full = [
        (file, share) for file in report.files if (share := _share(report, file)) >= _NEAR_A_LIMIT
    ]
    yield from jinja.get_template("report.html").generate(
        words=brief.words,
        brief=brief,
        report=report,
        severities=list(Severity),
        lists=lists,
        held=script_data(brief, lists, every_page),
        limits={"findings": MAX_FINDINGS, "pages": MAX_PAGES, "languages": outcomes.MAX_LANGUAGES},
        whole=outcomes.whole_bar(pages),
        sections=outcomes.bars(pages, "section", _SECTIONS),
        languages=outcomes.bars(pages, "language", outcomes.MAX_LANGUAGES),
        coverage=outcomes.coverage(pages),
        grid=grid,
        not_stated=NOT_STATED,
        missing_filter=partial(_filter, (NO_RETURN.name,)),
        unchecked_filter=partial(_filter, outcomes.UNCHECKED_RULES),
        full_files=sorted(full, key=lambda item: -item[1])[:_MOST_FILES],
        csv={"columns": CSV_COLUMNS, "formulaStarts": FORMULA_STARTS},
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _filter(rules: tuple[str, ...], source: str, target: str) -> str:
    return "#" + urlencode({"rules": " ".join(rules), "links": f"{source} {target}"})


def _share(report: Report, file: Document) -> float:
    """Return the share that the file has used of the limit that it is nearest to."""
    limits = report.index_limits if file.is_index else report.limits
    return max(file.entries / limits.urls, file.bytes / limits.bytes)


def _size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"
