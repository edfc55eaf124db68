"""A failure says why an address gave no page. Decisions go by its cause, and never by its words."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sitemapsmith.text.messages import Message, message_from


class Cause(StrEnum):
    """A crawl's progress stores these values, so they never change."""

    STATUS = "status"  # the site said so itself, by an HTTP status
    SILENCE = "silence"  # no server answered
    REDIRECT_LOOP = "redirect loop"
    OTHER = "other"


class Failure(NamedTuple):
    message: Message
    cause: Cause = Cause.OTHER


def status_failure(status: int) -> Failure:
    return Failure(Message("HTTP {status}", status=status), Cause.STATUS)


def failure_from(stored: Sequence[Any]) -> Failure:
    """Make a failure again from its JSON array."""
    message, cause = stored
    return Failure(message_from(message), Cause(cause))
