"""A check's report as one self-contained page."""

import base64
import hashlib
from collections.abc import Iterator
from datetime import date
from importlib.resources import files
from urllib.parse import unquote

from sitemapsmith.bulk.log import FindingGroup
from sitemapsmith.clean.origins import host_of
from sitemapsmith.model.issues import Finding
from sitemapsmith.model.rules import Severity
from sitemapsmith.reports.totals import totals
from sitemapsmith.rules.findings import Report
from sitemapsmith.text.display import escape_xml, place, printable

ROWS_A_RULE = 500
MAX_FILES, MAX_LANGUAGES = 500, 80


def _text(value: str) -> str:
    return escape_xml(printable(value))


def as_html(report: Report) -> Iterator[str]:
    folder = files(__package__)
    style, script = (folder.joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    title = _text(host_of(report.site).rstrip("/") if report.site else report.target)
    state = "Passed" if report.ok else "Needs work" if report.complete else "Incomplete"
    yield f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<title>Sitemap check: {title}</title>
<style>{style}</style>
<header>
<p class="quiet">Sitemap check, {date.today()}</p>
<h1>{title} <span class="badge {"passed" if report.ok else "error"}">{state}</span></h1>
<p>{_text(" ".join(totals(report)))}</p>
</header>
<h2>Findings</h2>
<div class="filters">
"""
    for severity in Severity:
        yield (
            f'<label class="{severity}"><input type="checkbox" value="{severity}" checked>'
            f"<b>{report.count(severity):,}</b> {severity}</label>\n"
        )
    yield '<input type="search" placeholder="Filter by rule, URL or file" aria-label="Filter">'
    yield "</div>\n"
    for number, group in enumerate(report.groups):
        yield from _group(group, is_open=not number and len(group) <= 10)
    yield f'<p id="nothing"{" hidden" if report.groups else ""}>No findings.</p>\n'
    yield from _files(report)
    yield from _grid(report)
    yield f'<footer class="quiet">Checked by sitemapsmith: {_text(report.target)}</footer>\n'
    yield f"<script>{script}</script>\n</html>\n"


def _group(group: FindingGroup, is_open: bool) -> Iterator[str]:
    rule = group.rule
    yield (
        f'<details data-severity="{group.severity}" data-rule="{rule.name}"{" open" * is_open}>'
        f'<summary><span class="badge {group.severity}">{group.severity}</span> <b>{rule.name}</b>'
        f'<span class="count">{len(group):,}</span><span class="quiet">{_text(rule.reason)}</span>'
        f"</summary>\n<p><b>Fix:</b> {_text(rule.remedy)}</p>\n<ul>\n"
    )
    yield from map(_finding, group.first(ROWS_A_RULE))
    more = f'<p class="quiet">The first {ROWS_A_RULE} of {len(group):,}.</p>'
    yield f"</ul>{more if len(group) > ROWS_A_RULE else ''}</details>\n"


def _finding(finding: Finding) -> str:
    url = (finding.url or "")[:2100]
    readable = unquote(url)
    # Korean paths mean more to a reader as letters; other encodings do not decode.
    is_legible = readable != url and not readable.isascii() and "\ufffd" not in readable
    gloss = readable if is_legible else ""
    where = place(finding.file, finding.line)
    parts = (("code", url), ("span", gloss), ("span", finding.message), ("small", where))
    return f"<li>{' '.join(f'<{tag}>{_text(text)}</{tag}>' for tag, text in parts if text)}</li>\n"


def _files(report: Report) -> Iterator[str]:
    yield '<h2>Files and their limits</h2>\n<div class="wide"><table id="files">\n'
    yield "<tr><th>File<th>Entries<th>Size\n"
    for file in sorted(report.files, key=lambda file: (file.depth, -file.bytes))[:MAX_FILES]:
        limits = report.index_limits if file.is_index else report.limits
        yield (
            f"<tr><td>{_text(file.name)} <small>{file.kind or 'unread'}</small>"
            f"{_meter(f'{file.entries:,}', file.entries, limits.urls)}"
            f"{_meter(_size(file.bytes), file.bytes, limits.bytes)}\n"
        )
    yield "</table></div>\n"
    if len(report.files) > MAX_FILES:
        yield f'<p class="quiet">The largest {MAX_FILES} of {len(report.files):,}.</p>\n'


def _size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"


def _meter(label: str, used: int, limit: int) -> str:
    return (
        f"<td>{label} <small>{used / limit:.0%}</small>"
        f'<div class="meter{" over" * (used > limit)}">'
        f'<div style="width:{min(used / limit, 1):.1%}"></div></div>'
    )


def _grid(report: Report) -> Iterator[str]:
    if not report.languages:
        return
    missing = report.missing_returns
    columns = report.languages[:MAX_LANGUAGES]
    rows = [code for code in columns if code != "x-default"]
    rows += ["?"] * any(source == "?" for source, _ in missing)
    yield (
        '<h2>Missing return links</h2>\n<p class="quiet">Pages in the language of the row that '
        "name a page in the language of the column, which does not name them back.</p>\n"
        f'<div class="wide"><table id="grid">\n'
        f"<tr><td>{''.join(f'<th>{_text(c)}' for c in columns)}\n"
    )
    for source in rows:
        counts = (missing[source, code] for code in columns)
        cells = "".join(f'<td class="gap">{count:,}' if count else "<td>0" for count in counts)
        yield f"<tr><th>{'not stated' if source == '?' else _text(source)}{cells}\n"
    yield "</table></div>\n"
