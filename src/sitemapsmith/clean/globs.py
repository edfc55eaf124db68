"""This module turns globs as people type them into patterns over a URL's comparison key."""

import re
from collections.abc import Iterable

from sitemapsmith.text.display import legible_url
from sitemapsmith.text.encoding import comparison_key, percent_encode

_ONE_CHARACTER = "(?:%[0-7].|%[C-F].(?:%[89AB].)+|[^/?%])"
_WILDCARDS = {"/**/": "/(?:[^?]*/)?", "**": "[^?]*", "*": "[^/?]*", "?": _ONE_CHARACTER}
# Elsewhere a question mark stands for one character.
_QUERY_MARK = re.compile(r"\?(?=\*|[^/]*=)")


def globs_pattern(globs: Iterable[str]) -> str | None:
    """Return one pattern for the URLs that fit any glob, or None if there is no glob."""
    paths, queries = [], []
    for glob in (re.sub(r"^https?://[^/]*", "", glob) for glob in globs):
        path, *query = _QUERY_MARK.split(glob, 1)
        if query:
            queries.append(_path_pattern(path or "*") + _query_pattern(query[0]))
            continue
        paths.append(_path_pattern(glob))
        if "?" in glob:
            # A query need not have an equals sign, as in /index.php?thread-7.html.
            path, _, rest = glob.partition("?")
            queries.append(_path_pattern(path or "*") + _query_pattern(rest))
        if "=" in glob and ("*" in glob.partition("=")[0] or not glob.startswith("/")):
            # In /shop/*sort=*, the path ends within the first wildcard.
            path, star, rest = glob.partition("*") if glob.startswith("/") else ("/", "", glob)
            queries.append(
                _path_pattern(f"{path}**") + _query_pattern(star + rest.removeprefix("*/"))
            )
    patterns = [rf"(?:{'|'.join(paths)})(?:\?|$)", *queries] if paths else queries
    either = f"(?:{'|'.join(patterns)})" if queries else "".join(patterns)
    return f"^https?://[^/]*{either}" if patterns else None


def glob_of(url: str) -> str:
    """Return the glob for just this URL, in letters that a person can read."""
    return legible_url(url[url.index("/", 8) :])


def _path_pattern(glob: str) -> str:
    if not glob.startswith("/"):
        glob = f"/{glob}" if "/" in glob else f"/**/{glob}"
    folder = glob.removesuffix("/**")
    parts = re.split(r"(/\*\*/|\*\*|\*|\?)", folder)
    pattern = "".join(_WILDCARDS.get(part) or _literal(part) for part in parts)
    return pattern if folder == glob else f"{pattern}(?:/[^?]*)?"


def _query_pattern(glob: str) -> str:
    """The pattern may match any run of whole parameters."""
    texts = map(_literal, re.split(r"\*+", re.sub(r"^\**&", "", glob)))
    return rf"\?(?:.*&)?{'.*'.join(texts)}(?:&|$)"


def _literal(text: str) -> str:
    return re.escape(comparison_key(percent_encode(text)))
