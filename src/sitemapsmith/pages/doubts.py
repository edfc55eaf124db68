"""A glob for each doubtful page, which fits as many others as it can and no page that is sure."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

import polars as pl

from sitemapsmith.clean.globs import glob_of, globs_pattern
from sitemapsmith.pages.shapes import is_numeric, name_of
from sitemapsmith.text.encoding import comparison_key

_MOST_TESTS = 2000  # each goes through all the sure pages
_NUMBER = re.compile(r"\d+")


def patterns_for(doubtful: Mapping[str, Hashable], sure: Sequence[str]) -> dict[str, str]:
    """`doubtful` says what speaks against each URL. Those that share a pattern share that too."""
    keys = pl.Series(list(map(comparison_key, sure)) if doubtful else [], dtype=pl.String)
    groups: defaultdict[tuple[Hashable, str], list[str]] = defaultdict(list)
    for url, doubt in doubtful.items():
        for glob in dict.fromkeys(_globs_for(url)):
            groups[doubt, glob].append(url)
    patterns: dict[str, str] = {}
    # Of globs that fit equally many, the one that spells out the most is the least surprising.
    sizes = Counter({key: len(urls) for key, urls in groups.items() if len(urls) > 1})
    best = sorted(sizes, key=lambda key: (-sizes[key], -len(key[1].replace("*", "")), key[1]))
    tests = 0
    for key in best:
        open_urls = [url for url in groups[key] if url not in patterns]
        if len(open_urls) < 2 or tests == _MOST_TESTS:
            continue
        tests += 1
        if not keys.str.contains(str(globs_pattern([key[1]]))).any():
            patterns |= dict.fromkeys(open_urls, key[1])
    return patterns


def _globs_for(url: str) -> Iterator[str]:
    path, _, query = glob_of(url).partition("?")
    segments = path.split("/")
    numbered = "/".join("*" if re.search(r"\d", segment) else segment for segment in segments)
    if query:
        pairs = [pair for pair in query.split("&") if "=" in pair]
        for name in map(name_of, pairs):
            yield from (f"{start}?{name}=*" for start in (path, numbered, "/**"))
        yield from (f"{path}?{pair}" for pair in pairs if not is_numeric(pair))
        yield f"{path}?{_NUMBER.sub('*', query)}"
    yield from (path, numbered)
    for at in range(1, len(segments)):
        if segments[at]:
            yield "/".join([*segments[:at], "*", *segments[at + 1 :]])
        if at > 1:
            yield "/".join([*segments[:at], "**"])
            yield "/".join(["/**", *segments[at:]]) if segments[at] else path
            yield "/".join(["/**", *numbered.split("/")[at:]]) if segments[at] else path
    if start := re.match(r".{3,}?[-_=.]", segments[-1]):
        yield f"/**/{start[0]}*"
