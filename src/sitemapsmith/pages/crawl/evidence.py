"""Whether what a listed page answers is about that page, or about the state of the site.

A page that says it is gone, hidden or moved leaves the sitemap. One that cannot answer stays.
Between them lie answers that a wall or a maintenance rule gives to many pages alike: each is
believed only while few listed pages give it.
"""

from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sitemapsmith.model.issues import Issue
from sitemapsmith.model.records import GONE_STATUSES, Kind, PageRecord
from sitemapsmith.pages.classify import classify, is_shell, says_it_is_missing
from sitemapsmith.pages.crawl.redirects import Redirects, is_temporary, names_in_query
from sitemapsmith.pages.site_model import SiteModel
from sitemapsmith.policy.verdict import (
    FEW,
    NOT_A_PAGE,
    PAGE_NOINDEX,
    PAGE_NOT_CANONICAL,
    PAGE_REDIRECTS,
    few_of,
)
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message


class _Way(NamedTuple):
    """Something that a listed page did, which is believed of so many pages and no more."""

    cause: Message
    believed: float
    shared: object = None  # what the pages have in common, where the cause does not say it


class _ListedAnswer(NamedTuple):
    """What a listed page answered. Only one with an objection keeps its record, to save memory."""

    url: str
    body: int
    is_error: bool
    objection: Issue | None = None
    objected: PageRecord | None = None

    @property
    def record(self) -> PageRecord:
        return self.objected or PageRecord(self.url)


@dataclass
class Evidence:
    """What the answers of the listed pages amount to. `doubts` and `targets` go by key."""

    leaving: list[str] = field(default_factory=list)  # URLs, on the strength of one answer
    doubts: dict[str, Message] = field(default_factory=dict)  # why the entry stays as it is
    suspects: list[str] = field(default_factory=list)  # doubted URLs that did answer
    targets: set[str] = field(default_factory=set)  # where the doubted redirects lead


def weigh(
    pages: Iterable[PageRecord],
    listed: Container[str],
    objection_to: Callable[[PageRecord], Issue | None],
    redirects: Redirects,
    believes_all: bool,
    model: SiteModel,
) -> Evidence:
    """With `believes_all`, only a page that gave no answer is in doubt."""
    failures: dict[str, Message] = {}
    answers: list[_ListedAnswer] = []
    targets, shown = redirects.targets(), dict[str, object]()
    for record in pages:
        key = comparison_key(record.url)
        if key in targets and not (objection_to(record) or is_shell(record)):
            shown[key] = record.canonical or model.content_of(record)
        if record.outage:
            failures[key] = record.outage.message
        elif key in listed:
            objection, body = objection_to(record), _body_of(record, model)
            is_error = _is_an_error(record, model)
            answers.append(
                _ListedAnswer(record.url, body, is_error, objection, record if objection else None)
            )

    evidence = Evidence(doubts={key: why for key, why in failures.items() if key in listed})
    few = few_of(len(answers) + len(evidence.doubts))

    def ways_of(answer: _ListedAnswer) -> Iterator[_Way]:
        return _ways_of(answer, failures, shown, redirects, listed, few)

    counts = Counter(way.shared or way.cause for answer in answers for way in ways_of(answer))

    def is_doubted(way: _Way) -> bool:
        is_common = counts[way.shared or way.cause] > way.believed
        return not way.believed or (is_common and not believes_all)

    for answer in answers:
        record = answer.record
        if way := next(filter(is_doubted, ways_of(answer)), None):
            evidence.doubts[comparison_key(record.url)] = way.cause
            evidence.suspects.append(record.url)
            if record.redirect and (end := redirects.end_of(record.url)):
                evidence.targets.add(end)
        elif answer.objection and not (record.not_a_page or record.is_off_limits):
            evidence.leaving.append(record.url)
    return evidence


def sent_away_together(
    pages: Iterable[PageRecord], asked: Collection[str], redirects: Redirects, model: SiteModel
) -> dict[str, Message]:
    """Return the doubts about URLs with no entry to lose. Only what most of them do is doubted."""
    causes = {}
    for record in pages:
        key = comparison_key(record.url)
        if key in asked and _is_an_error(record, model):
            causes[key] = Message("an error page")
        elif key in asked and record.redirect and (end := redirects.end_of(record.url)):
            is_about_the_visit = is_temporary(record) or names_in_query(end, record.url)
            causes[key] = Message(
                "a redirect to {url}",
                url=end.partition("?")[0] if is_about_the_visit else end,
            )
    counts = Counter(causes.values())
    return {key: why for key, why in causes.items() if counts[why] > max(FEW, len(asked) / 2)}


def _is_an_error(record: PageRecord, model: SiteModel) -> bool:
    found = classify(record, model)
    return found is not None and found.kind == Kind.ERROR


def _body_of(record: PageRecord, model: SiteModel) -> int:
    """Return a hash that pages behind one wall would share, or 0 if sharing is no sign."""
    shown, found = record.fingerprint, classify(record, model)
    # Whatever stands in for a page says or does something, and pages may be gone in one wording.
    if not shown or not (shown.text or shown.has_script) or says_it_is_missing(record, model):
        return 0
    if found and found.original and "?" in record.url:
        # A page's longer addresses rightly have one body. A wall gives it for / too.
        home = model.record_of(model.site.base_url)
        is_walled = home and home.fingerprint and home.fingerprint.frame == shown.frame
        return shown.frame if is_walled else 0
    return record.body


def _ways_of(
    answer: _ListedAnswer,
    failures: dict[str, Message],
    shown: dict[str, object],
    redirects: Redirects,
    listed: Container[str],
    few: float,
) -> Iterator[_Way]:
    """`shown` tells apart the pages with content that redirects lead to."""
    record, objection = answer.record, answer.objection
    rule = objection and objection.rule
    if record.broken and record.is_refused:
        yield _Way(record.broken.message, 1, "refused")
    elif record.broken and record.status not in GONE_STATUSES:
        yield _Way(record.broken.message, 0)
    elif rule == PAGE_REDIRECTS:
        end = redirects.end_of(record.url)
        if end is None or end in failures:
            yield _Way(
                Message(
                    "a redirect that ends in {failure}",
                    failure=failures[end] if end else Message("a loop"),
                ),
                0,
            )
        elif is_temporary(record):
            # A challenge may give each visit an address of its own, so all those count together.
            is_steady = comparison_key(record.url) not in redirects.unsteady
            is_a_page = end in shown and is_steady and not names_in_query(end, record.url)
            shared = ("page", shown[end]) if is_a_page else "diverted"
            yield _Way(Message("a redirect to {url}", url=end.partition("?")[0]), 1, shared)
        else:
            address = end.partition("?")[0] if names_in_query(end, record.url) else end
            # Retired pages go to one that is listed, such as their category; a notice is new.
            yield _Way(
                Message("a permanent redirect to {address}", address=address),
                few if end in listed else FEW,
            )
    elif answer.is_error and not record.noindex:
        # A site whose database is down may say so of every page.
        yield _Way(Message("an error page"), few)
    elif rule == PAGE_NOT_CANONICAL:  # duplicates have one body, and so say nothing by it
        yield _Way(Message("a canonical link to {canonical}", canonical=str(record.canonical)), few)
    elif answer.body:
        yield _Way(
            Message("the very same body as other pages"), 1 if objection else few, answer.body
        )
        # A notice or a challenge may differ from page to page, as by a request's ID.
        if rule == PAGE_NOINDEX:
            yield _Way(Message("noindex and the title '{title}'", title=record.title.strip()), few)
        elif rule == NOT_A_PAGE and objection:
            yield _Way(Message("no page, as {message}", message=objection.message), few)
