"""Finding what the addresses of a problem's pages have in common, as a glob for --exclude.

A sample of the addresses is cut into parts: folders, last name and parameters. The parts that most
of the sample shares make the glob, which is then tried on every page.
"""

from collections import Counter
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.clean.globs import globs_pattern
from sitemapsmith.clean.origins import origin_of

_FEWEST_URLS, _SAMPLED_URLS = 3, 400
_MOST = 0.8  # the share of the URLs that a pattern has to cover
_FOLDERS = 5  # deeper ones are not looked at
_LAST, _PARAMETER = -1, -2  # the positions of the parts that are not folders


class SharedGlob(NamedTuple):
    glob: str
    matches: int
    total: int


def shared_glob(group: FindingGroup, base_url: str) -> SharedGlob | None:
    """Return the glob that most of the pages match, if it says more than the base URL."""
    total = group.pages
    sample = group.rows.sample("page", one_in=total // _SAMPLED_URLS + 1).unique(pl.col("page"))
    rows = [_parts(url.removeprefix(base_url)) for url in sample if url.startswith(base_url)]
    if len(rows) < _FEWEST_URLS:
        return None
    needed, shared = _MOST * len(rows), {}
    for part, _ in sorted(Counter(p for row in rows for p in row).items(), key=_most_first):
        fitting = [row for row in rows if part in row]
        if len(fitting) >= needed and part[0] not in shared:
            rows, shared[part[0]] = fitting, part[1]
    if not shared:
        return None
    glob = base_url.removeprefix(origin_of(base_url)) + _glob(shared, rows)
    is_other = ~pl.col("page").str.contains(str(globs_pattern([glob])))
    matches = total - group.rows.where(is_other).count_distinct("page")
    return SharedGlob(glob, matches, total) if matches >= _MOST * total else None


def _most_first(counted: tuple[tuple[int, str], int]) -> tuple[int, tuple[int, str]]:
    return -counted[1], counted[0]


def _parts(path_and_query: str) -> set[tuple[int, str]]:
    """Return each folder with its depth, the last name, and the names of the parameters."""
    path, _, query = path_and_query.partition("?")
    *folders, name = path.split("/")
    parts = {*enumerate(folders[:_FOLDERS]), (_LAST, name)}
    parts |= {(_PARAMETER, pair.partition("=")[0]) for pair in query.split("&") if "=" in pair}
    return {part for part in parts if part[1] and "*" not in part[1]}


def _glob(shared: dict[int, str], rows: list[set[tuple[int, str]]]) -> str:
    depth = max(*shared, -1) + 1
    glob = "".join(f"{shared.get(number, '*')}/" for number in range(depth))
    if _LAST not in shared:
        glob += "**"
    elif any(number >= depth for row in rows for number, _ in row):
        glob += f"**/{shared[_LAST]}"
    else:
        glob += shared[_LAST]
    return f"{glob}?{shared[_PARAMETER]}=*" if _PARAMETER in shared else glob
