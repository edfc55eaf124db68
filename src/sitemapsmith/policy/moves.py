"""What became of a URL that left the sitemap, going by the answers along its redirects."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sitemapsmith.clean.languages import is_language_folder
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.records import PASSING_STATUSES, PERMANENT_STATUSES, PageRecord
from sitemapsmith.model.results import MoveOutcome
from sitemapsmith.policy.front_page import is_front_page
from sitemapsmith.policy.verdict import SOFT_404

_GONE, _SERVER_ERROR = 410, 500


class Ending(NamedTuple):
    outcome: MoveOutcome
    reason: str | None = None


def ending_of(
    chain: Sequence[PageRecord],
    objection: Issue | None,
    is_listed: bool,
    path_of: Callable[[str], str],
) -> Ending:
    """The `objection` and `is_listed` are about the last answer. A path is within its own site."""
    *redirects, end = chain
    if unsure := _doubt_about(end, has_moved=bool(redirects)):
        return Ending(MoveOutcome.NOT_CHECKED, unsure)
    start, path = path_of(chain[0].url), path_of(end.url)
    is_permanent = all(map(_is_permanent, redirects))
    # A site may send every request on to https or to its new host, and only then answer.
    if end.status == _GONE and is_permanent and start.rstrip("/") == path.rstrip("/"):
        return Ending(MoveOutcome.GONE)
    soft_404 = objection.message if objection and objection.rule.name == SOFT_404.name else None
    if failure := end.broken or end.outage or soft_404:
        return Ending(MoveOutcome.BROKEN, failure)
    if not redirects:
        return Ending(MoveOutcome.STILL_LIVE, objection.message if objection else None)
    # With a query, the home page's path is a page of its own only if the sitemap lists it.
    reached = path if is_listed else path.partition("?")[0]
    if _is_home(reached, end.lang) and not _is_home(start, end.lang):
        return Ending(MoveOutcome.TO_HOME)
    if objection and not (end.not_a_page and is_listed):
        return Ending(MoveOutcome.TO_UNINDEXABLE, objection.message)
    if not is_listed:
        return Ending(MoveOutcome.TO_UNLISTED)
    return Ending(MoveOutcome.MOVED if is_permanent else MoveOutcome.TEMPORARY)


def _doubt_about(end: PageRecord, has_moved: bool) -> str | None:
    if end.redirect:
        return f"it leads to {origin_of(end.redirect)}, which is neither of the two sites"
    if end.is_off_limits or (end.is_blocked and not has_moved):
        return "robots.txt disallows it"
    status = end.status or 0
    is_failure = status == _SERVER_ERROR or (
        status > _SERVER_ERROR and status not in PASSING_STATUSES
    )
    return end.broken if end.is_refused else None if is_failure else end.outage


def _is_permanent(hop: PageRecord) -> bool:
    """Google takes a refresh with no delay for a permanent redirect."""
    return (
        hop.redirect_status in PERMANENT_STATUSES if hop.redirect_status else not hop.refresh_delay
    )


def _is_home(path: str, lang: str | None) -> bool:
    """That of the site, or of one of its languages."""
    first, _, rest = path.partition("/")
    return is_front_page(rest if is_language_folder(first, lang) else path)
