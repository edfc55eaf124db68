"""This is the one parser of robots directives, whether from a meta tag, a header or an export."""

import re
from datetime import UTC, datetime, time
from typing import NamedTuple

from sitemapsmith.clean import dates
from sitemapsmith.model.limits import AGENT

ANY_ROBOT = "robots"
_EXPIRY = "unavailable_after"
_PLAIN = (
    "all none index noindex follow nofollow noarchive nocache nosnippet noimageindex notranslate"
)
# A word before a colon names the robot that the directives after it are for, or takes a value.
_TOKEN = re.compile(
    # The date may hold a comma, after its weekday or its day.
    rf"{_EXPIRY}\s*:\s*(?P<date>[^,;\n]*)(?=(?P<rest>,[^,;\n]*)?)"
    r"|max-[\w-]+\s*:\s*[\w-]*"
    r"|(?P<robot>[a-z][\w-]*)\s*:"
    r"|(?P<word>[\w-]+)",
    re.IGNORECASE,
)


class Directives(NamedTuple):
    noindex: bool = False
    nofollow: bool = False
    expires: float | None = None  # its unavailable_after, as a Unix time


def is_addressed(robot: str, engine: str) -> bool:
    """Say whether directives for this robot count."""
    return robot.lower() in (ANY_ROBOT, engine.lower(), AGENT)


def directives_in(text: str, engine: str) -> Directives:
    """Return the directives for the search engine in one tag, header line or cell."""
    robot, words, expiries = ANY_ROBOT, set[str](), list[float]()
    for token in _TOKEN.finditer(text):
        robot = token["robot"] or robot
        if not is_addressed(robot, engine):
            continue
        if token["word"]:
            words.add(token["word"].lower())
        elif token["date"]:
            expiries += _unix_times(token["date"] + (token["rest"] or "")) or _unix_times(
                token["date"]
            )
    noindex, nofollow = (bool(words & {name, "none"}) for name in ("noindex", "nofollow"))
    return Directives(noindex, nofollow, max(expiries, default=None))


def are_directives(text: str) -> bool:
    """Say whether the text is only directives, with one that no other column would hold."""
    words = {token["word"].lower() for token in _TOKEN.finditer(text) if token["word"]}
    return words <= set(_PLAIN.split()) and bool(words - {"all", "none", "index"})


def _unix_times(text: str) -> list[float]:
    """Give a time for each way to read the date. A day lasts until its end."""
    days = dates.readings(text.strip()).values()
    moments = (
        day if isinstance(day, datetime) else datetime.combine(day, time.max) for day in days
    )
    return [moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for moment in moments]
