"""What a robots.txt says, by RFC 9309 and with the slips that Google forgives."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sitemapsmith.model.limits import AGENT, SEARCH_ENGINES
from sitemapsmith.text.messages import Message

MAX_ROBOTS_BYTES = 500 << 10

_ANY_AGENT = "*"
_LINE_BYTES = 16_663  # what Google reads of a line
_FIELDS = {
    "agent": ("user-agent", "useragent", "user agent"),
    "allow": ("allow",),
    "disallow": ("disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw"),
    "sitemap": ("sitemap", "site-map"),
    "delay": ("crawl-delay",),
}
_TO_ESCAPE = re.compile(r"[\x80-\xff]")
_ESCAPE = re.compile("%[0-9A-Fa-f]{2}")


class _Rule(NamedTuple):
    """Of the rules that match, the greatest wins: the longest, and then the one that allows."""

    length: int
    allows: bool
    pieces: list[str]  # what lies between the wildcards
    is_anchored: bool

    @classmethod
    def of(cls, pattern: str, allows: bool) -> "_Rule":
        return cls(len(pattern), allows, pattern.removesuffix("$").split("*"), pattern[-1] == "$")

    def matches(self, path: str) -> bool:
        """A regular expression could take exponential time over many wildcards."""
        if not path.startswith(self.pieces[0]):
            return False
        position = len(self.pieces[0])
        for piece in self.pieces[1:]:
            if (start := path.find(piece, position)) < 0:
                return False
            position = start + len(piece)
        if not self.is_anchored:
            return True
        return path.endswith(self.pieces[-1]) if len(self.pieces) > 1 else position == len(path)


class Robots:
    """`failure` says why the file could not be had; nothing may be fetched then."""

    def __init__(self, data: bytes = b"", failure: Message | None = None) -> None:
        self.failure = failure
        self.sitemaps: list[str] = []
        self._rules: defaultdict[str, list[_Rule]] = defaultdict(list)  # by agent
        self._delays: dict[str, float] = {}
        self._read(data[:MAX_ROBOTS_BYTES])

    @property
    def crawl_delay(self) -> float:
        return self._delays.get(self._group_of(AGENT), 0)

    def allows(self, url: str, agent: str) -> bool:
        rules = self._rules.get(self._group_of(agent))
        if not rules:
            return True
        path = _in_upper_case(url[url.index("/", 8) :])
        return next((rule.allows for rule in rules if rule.matches(path)), True)

    def _group_of(self, agent: str) -> str:
        return agent.lower() if agent.lower() in self._rules else _ANY_AGENT

    def _read(self, data: bytes) -> None:
        obeying = {_ANY_AGENT, AGENT, *map(str.lower, SEARCH_ENGINES.values())}
        agents: set[str] = set()
        has_rules = False
        for field, value in _lines(data):
            if field == "agent":
                agents = (set() if has_rules else agents) | ({_agent_name(value)} & obeying)
                has_rules = False
                for agent in agents:
                    self._rules.setdefault(agent, [])
            elif field == "sitemap" and value:
                self.sitemaps.append(value.encode("latin-1").decode(errors="replace"))
            elif field == "delay":
                with suppress(ValueError):
                    self._delays |= dict.fromkeys(agents, float(value))
            elif field in ("allow", "disallow"):
                has_rules = True
                for agent in agents:
                    self._rules[agent] += _rules_for(value, field == "allow")
        for rules in self._rules.values():
            rules.sort(reverse=True)


def _lines(data: bytes) -> Iterator[tuple[str, str]]:
    """Yield each field and its value. Rules compare octets, so a character stands for a byte."""
    for line in re.sub(rb"\A\xef(?:\xbb\xbf?)?", b"", data).splitlines():
        line = line[:_LINE_BYTES].partition(b"#")[0]
        parts = line.split(b":", 1) if b":" in line else line.split()
        if len(parts) == 2:
            name, value = (part.strip().decode("latin-1") for part in parts)
            fields = (f for f, names in _FIELDS.items() if name.lower().startswith(names))
            yield from ((field, value) for field in fields)


def _agent_name(value: str) -> str:
    """Return a User-agent's name in lower case, such as googlebot for Googlebot/2.1."""
    found = re.match(r"\*(?!\S)|[A-Za-z_-]+", value)
    return found[0].lower() if found else ""


def _rules_for(value: str, allows: bool) -> list[_Rule]:
    pattern = _TO_ESCAPE.sub(lambda byte: f"%{ord(byte[0]):02X}", _in_upper_case(value))
    folder, slash, name = pattern.rpartition("/")
    # Allowing a folder's index page allows the folder's own address too.
    folders = [f"{folder}/$"] if allows and slash and name.startswith("index.htm") else []
    return [_Rule.of(text, allows) for text in (pattern, *folders) if text]


def _in_upper_case(text: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[0].upper(), text) if "%" in text else text
