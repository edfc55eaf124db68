"""These are the errors that a user can act on. Each carries the command's exit status."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING

from sitemapsmith.model.issues import NoteGroup
from sitemapsmith.text.messages import Message, cause_of, in_english
from sitemapsmith.text.secrets import hide_secrets

if TYPE_CHECKING:
    from sitemapsmith.model.results import BuildResult


class SitemapsmithError(Exception):
    """The base of every error raised on purpose.

    `notes` is what a build had seen so far, and `result` is how far it had come.
    """

    exit_status = 3
    notes: Sequence[NoteGroup] = ()
    result: "BuildResult | None" = None

    def __init__(self, message: Message) -> None:
        super().__init__(in_english(message, hide_secrets))

    @property
    def message(self) -> Message:
        return cause_of(self)


class RefusedError(SitemapsmithError):
    """A guard stopped the build before it published anything."""

    exit_status = 1


class UsageError(SitemapsmithError, ValueError):
    """An option, a setting or an input file is wrong."""

    exit_status = 2


class IncompleteError(SitemapsmithError):
    """The job could not be finished: something was unreachable, unreadable or unwritable."""


def did_you_mean(word: str, choices: Iterable[str]) -> Message | None:
    """Return a sentence that names the nearest choice, if one is near."""
    nearest = get_close_matches(word, list(choices), n=1)
    return Message("Did you mean {nearest}?", nearest=nearest[0]) if nearest else None


def missing_extra(extra: str, purpose: Message | str) -> UsageError:
    return UsageError(
        Message(
            "{purpose} needs the '{extra}' extra. In your clone of sitemapsmith, run: "
            'pip install ".[{extra}]"',
            purpose=purpose,
            extra=extra,
        )
    )
