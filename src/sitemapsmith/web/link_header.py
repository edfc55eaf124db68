"""The `Link` header (RFC 8288)."""

import re
from collections.abc import Iterator

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LINK = re.compile(rf'<([^<>]*)>((?:[^,"<]|{_QUOTED})*+)')
_PARAMETER = re.compile(rf';\s*([^\s;="]+)\s*(?:=\s*({_QUOTED}|[^\s;"]*))?')


def header_links(text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each link's target and parameters. A link in several languages comes once for each."""
    for target, rest in _LINK.findall(text):
        pairs = [(name.lower(), _unquoted(value)) for name, value in _PARAMETER.findall(rest)]
        first = dict(reversed(pairs))
        languages = [value for name, value in pairs if name == "hreflang"]
        yield target, first
        yield from ((target, first | {"hreflang": code}) for code in languages[1:])


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value.startswith('"') else value
