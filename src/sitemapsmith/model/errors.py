"""These are the errors that a user can act on. Each carries the command's exit status."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING

from sitemapsmith.model.issues import NoteGroup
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

    def __init__(self, message: str) -> None:
        super().__init__(hide_secrets(message))


class RefusedError(SitemapsmithError):
    """A guard stopped the build before it published anything."""

    exit_status = 1


class UsageError(SitemapsmithError, ValueError):
    """An option, a setting or an input file is wrong."""

    exit_status = 2


class IncompleteError(SitemapsmithError):
    """The job could not be finished: something was unreachable, unreadable or unwritable."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that names the nearest choice, or nothing."""
    nearest = get_close_matches(word, list(choices), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def missing_extra(extra: str, purpose: str) -> UsageError:
    remedy = f'In your clone of sitemapsmith, run: pip install ".[{extra}]"'
    return UsageError(f"{purpose} needs the '{extra}' extra. {remedy}")
