"""Path globs as people type them, as patterns over a URL's comparison key."""

import re
from collections.abc import Iterable

from sitemapsmith.text.encoding import comparison_key, percent_encode

_ONE_CHARACTER = "(?:%[0-7].|%[C-F].(?:%[89AB].)+|[^/?%])"
_WILDCARDS = {"/**/": "/(?:[^?]*/)?", "**": "[^?]*", "*": "[^/?]*", "?": _ONE_CHARACTER}


def globs_pattern(globs: Iterable[str]) -> str | None:
    """One pattern that matches a URL whose path fits any glob; None when there is no glob."""
    paths = [_path_pattern(glob) for glob in globs]
    return rf"^https?://[^/]*(?:{'|'.join(paths)})(?:\?|$)" if paths else None


def _path_pattern(glob: str) -> str:
    glob = re.sub(r"^https?://[^/]*", "", glob)
    if not glob.startswith("/"):
        glob = f"/{glob}" if "/" in glob else f"/**/{glob}"
    folder = glob.removesuffix("/**")
    pattern = "".join(
        _WILDCARDS.get(part) or re.escape(comparison_key(percent_encode(part)))
        for part in re.split(r"(/\*\*/|\*\*|\*|\?)", folder)
    )
    return pattern if folder == glob else f"{pattern}(?:/[^?]*)?"
