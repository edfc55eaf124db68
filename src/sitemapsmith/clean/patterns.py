"""This module turns a --locale pattern as people type it into regular expressions.

The expressions are over a URL's comparison key, and both Python and the bulk engine run them.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from sitemapsmith.clean.origins import origin_of, require_web_url, site_name
from sitemapsmith.model.errors import UsageError
from sitemapsmith.text.encoding import comparison_key, percent_encode
from sitemapsmith.text.messages import Message

PATH = "{path}"
MAX_PARTS = 8

_PART = re.compile(r"(\{\w+\}|\*+)")
_EXAMPLES = Message("/en/, /{path}.en.html, /{path}?lang=en or /en/item/{id}/*")

# Fixed texts, with a part between each two: {name}, {path}, * or **.
Template = tuple[str, ...]


class Pattern(NamedTuple):
    address: Template
    parameters: tuple[Template, ...]

    @property
    def parts(self) -> list[str]:
        return [part for template in (self.address, *self.parameters) for part in template[1::2]]

    @property
    def names(self) -> list[str]:
        """These are the parts whose values translations share, apart from {path}."""
        return sorted(part for part in self.parts if part.startswith("{") and part != PATH)

    @property
    def ending(self) -> str:
        """This is what follows {path}, if it is fixed text."""
        return self.address[-1] if self.address[-2:-1] == (PATH,) else ""

    @property
    def specificity(self) -> tuple[int, int, int]:
        """Fixed parameters count first, then the text at both ends, and then all the text."""
        fixed = sum(len(template) == 1 for template in self.parameters)
        texts = (text for template in (self.address, *self.parameters) for text in template[::2])
        return fixed, len(self.address[0] + self.ending), sum(map(len, texts))

    def expression(self, template: Template) -> str:
        """Turn one of the pattern's templates into an expression with a group for each name."""
        ends = "/?" if template is self.address else "&"
        pieces = [re.escape(template[0])]
        for at in range(1, len(template), 2):
            part, text = template[at : at + 2]
            if part == "*":
                pieces.append(f"[^{ends}]*")
            elif part in ("**", PATH):
                anything = f"[^{ends[-1]}]*"
                pieces.append(f"(?P<path>{anything})" if part == PATH else anything)
            else:
                # Before another part, a name ends at the first separator: 17 in 17-blue-mug.
                is_separated = at + 2 < len(template) and text[:1] in ("-", "_", ".", ",")
                value = f"[^{re.escape(text[0])}{ends}]+" if is_separated else f"[^{ends}]+?"
                pieces.append(f"(?P<{self.group_of(part)}>{value})")
            pieces.append(re.escape(text))
        return "".join(pieces)

    def group_of(self, name: str) -> str:
        """Return the ASCII name of the regex group that captures this named part.

        A name may be in Korean, and a group's may not.
        """
        return f"part{self.names.index(name)}"


def filled(template: Template, values: Mapping[str, str]) -> str:
    return "".join(values[text] if at % 2 else text for at, text in enumerate(template))


def parse_pattern(text: str, base_url: str, what: Message | str) -> Pattern:
    address, _, query = text.strip().partition("?")
    origin, path = _origin_and_path(address, base_url, what)
    has_parts = _PART.search(path + query) is not None
    if PATH not in path.lower() and (path.endswith("/") or not has_parts):
        path = f"{path.rstrip('/')}/{PATH}"
    start, *rest = _template(path, what)
    parameters = sorted({_template(pair, what) for pair in query.split("&") if pair})
    pattern = Pattern((origin + start, *rest), tuple(parameters))
    if origin == origin_of(base_url) and not pattern.address[0].startswith(base_url):
        raise UsageError(
            Message(
                "{what}: this lies outside the base URL, {base_url}", what=what, base_url=base_url
            )
        )
    if PATH in query.lower():
        raise UsageError(
            Message(
                "{what}: {path} cannot be in the query. Name the part, as in ?p={page}",
                what=what,
                path=PATH,
            )
        )
    named = sorted(part for part in pattern.parts if part.startswith("{"))
    if twice := next((name for name, other in pairwise(named) if name == other), None):
        raise UsageError(
            Message(
                "{what}: {name} is there twice. Rename one, or make it *.", what=what, name=twice
            )
        )
    if len(pattern.parts) > MAX_PARTS:
        raise UsageError(
            Message(
                "{what}: a pattern has at most {limit} parts. Use ** for several.",
                what=what,
                limit=MAX_PARTS,
            )
        )
    return pattern


def _origin_and_path(address: str, base_url: str, what: Message | str) -> tuple[str, str]:
    if "//" not in address:
        if re.match(r"[\w-]+\.[\w.-]+(/|$)", address):
            raise UsageError(
                Message(
                    "{what}: a host needs its scheme, as in https://{address}",
                    what=what,
                    address=address,
                )
            )
        origin = origin_of(base_url)
        return origin, base_url.removeprefix(origin) + address.lstrip("/")
    start = "/".join(address.split("/")[:3])
    if _PART.search(start):
        raise UsageError(
            Message("{what}: a host cannot have parts. Give a pattern for each host.", what=what)
        )
    origin = require_web_url(start, what).origin
    if site_name(origin) == site_name(origin_of(base_url)) and origin != origin_of(base_url):
        raise UsageError(
            Message(
                "{what}: spell the host as in the base URL, {base_url}",
                what=what,
                base_url=base_url,
            )
        )
    return origin, address[len(start) :] or "/"


def _template(text: str, what: Message | str) -> Template:
    pieces = _PART.split(text)
    if re.search("[{}]", "".join(pieces[::2])):
        raise UsageError(
            Message(
                "{what}: braces hold one word. Use a form such as {examples}",
                what=what,
                examples=_EXAMPLES,
            )
        )
    if "" in pieces[2:-1:2]:
        raise UsageError(
            Message(
                "{what}: two parts touch, so neither has an end. Put / or - between.", what=what
            )
        )
    pieces[::2] = (comparison_key(percent_encode(piece)) for piece in pieces[::2])
    pieces[1::2] = (part[:2] if part[0] == "*" else part.lower() for part in pieces[1::2])
    return tuple(pieces)
