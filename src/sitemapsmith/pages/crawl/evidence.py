"""Whether what a listed page answers is about that page, or about the state of the site.

A page that says it is gone, hidden or moved leaves the sitemap. One that cannot answer stays.
Between them lie answers that a wall or a maintenance rule gives to many pages alike: each is
believed only while few listed pages give it.
"""

from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sitemapsmith.model.facts import PageFacts
from sitemapsmith.model.issues import Issue
from sitemapsmith.pages.crawl.redirects import Redirects, is_temporary, names_in_query
from sitemapsmith.pages.purposes import names_a_form
from sitemapsmith.policy.verdict import (
    FEW,
    PAGE_IS_FORM,
    PAGE_NOINDEX,
    PAGE_NOT_CANONICAL,
    PAGE_REDIRECTS,
    SOFT_404,
    few_of,
)
from sitemapsmith.text.encoding import comparison_key

_GONE = ("HTTP 404", "HTTP 410")


class _Way(NamedTuple):
    """Something that a listed page did, which is believed of so many pages and no more."""

    cause: str
    believed: float
    shared: object = None  # what the pages have in common, where the cause does not say it


class _Answer(NamedTuple):
    """Of a page that stays, only its body matters here, and there may be very many."""

    url: str
    body: int
    objection: Issue | None = None
    objected_facts: PageFacts | None = None

    @property
    def facts(self) -> PageFacts:
        return self.objected_facts or PageFacts(self.url, body=self.body)


@dataclass
class Evidence:
    """`doubts` and `targets` go by key."""

    leaving: list[str] = field(default_factory=list)  # URLs, on the strength of one answer
    doubts: dict[str, str] = field(default_factory=dict)  # why the entry stays as it is
    suspects: list[str] = field(default_factory=list)  # doubted URLs that did answer
    targets: set[str] = field(default_factory=set)  # where the doubted redirects lead


def weigh(
    pages: Iterable[PageFacts],
    listed: Container[str],
    objection_to: Callable[[PageFacts], Issue | None],
    redirects: Redirects,
    believes_all: bool,
    front_page: PageFacts | None,
) -> Evidence:
    """With `believes_all`, only a page that gave no answer is in doubt."""
    failures: dict[str, str] = {}
    answers: list[_Answer] = []
    targets, shown = redirects.targets(), dict[str, object]()
    for facts in pages:
        key = comparison_key(facts.url)
        if key in targets and not (objection_to(facts) or facts.is_shell):
            shown[key] = facts.canonical or (facts.likeness, facts.numbers)
        if facts.outage:
            failures[key] = facts.outage
        elif key in listed:
            objection, body = objection_to(facts), facts.body
            if facts.same_as and not objection:
                # A page's longer addresses rightly have one body. A wall gives it for / too.
                is_walled = front_page and facts.likeness == front_page.likeness
                body = facts.likeness if is_walled else 0
            answers.append(_Answer(facts.url, body, objection, facts if objection else None))

    evidence = Evidence(doubts={key: why for key, why in failures.items() if key in listed})
    few = few_of(len(answers) + len(evidence.doubts))

    def ways_of(answer: _Answer) -> Iterator[_Way]:
        return _ways_of(answer.facts, answer.objection, failures, shown, redirects, listed, few)

    counts = Counter(way.shared or way.cause for answer in answers for way in ways_of(answer))

    def is_doubted(way: _Way) -> bool:
        is_common = counts[way.shared or way.cause] > way.believed
        return not way.believed or (is_common and not believes_all)

    for answer in answers:
        facts = answer.facts
        if way := next(filter(is_doubted, ways_of(answer)), None):
            evidence.doubts[comparison_key(facts.url)] = way.cause
            evidence.suspects.append(facts.url)
            if facts.redirect and (end := redirects.end_of(facts.url)):
                evidence.targets.add(end)
        elif answer.objection and not (facts.not_a_page or facts.is_off_limits):
            evidence.leaving.append(facts.url)
    return evidence


def sent_away_together(
    pages: Iterable[PageFacts], asked: Collection[str], redirects: Redirects
) -> dict[str, str]:
    """The doubts about URLs that have no entry to lose, of which only most are many."""
    causes = {}
    for facts in pages:
        key = comparison_key(facts.url)
        if key in asked and facts.soft_404:
            causes[key] = "an error page"
        elif key in asked and facts.redirect and (end := redirects.end_of(facts.url)):
            is_about_the_visit = is_temporary(facts) or names_in_query(end, facts.url)
            causes[key] = f"a redirect to {end.partition('?')[0] if is_about_the_visit else end}"
    counts = Counter(causes.values())
    return {key: why for key, why in causes.items() if counts[why] > max(FEW, len(asked) / 2)}


def _ways_of(
    facts: PageFacts,
    objection: Issue | None,
    failures: dict[str, str],
    shown: dict[str, object],
    redirects: Redirects,
    listed: Container[str],
    few: float,
) -> Iterator[_Way]:
    """`shown` tells apart the pages with content that redirects lead to."""
    rule = objection and objection.rule
    if facts.is_refused:
        yield _Way(str(facts.broken), 1, "refused")
    elif facts.broken and facts.broken not in _GONE:
        yield _Way(facts.broken, 0)
    elif rule == PAGE_REDIRECTS:
        end = redirects.end_of(facts.url)
        if end is None or end in failures:
            yield _Way(f"a redirect that ends in {failures[end] if end else 'a loop'}", 0)
        elif is_temporary(facts):
            # A challenge may give each visit an address of its own, so all those count together.
            is_steady = comparison_key(facts.url) not in redirects.unsteady
            is_a_page = end in shown and is_steady and not names_in_query(end, facts.url)
            shared = ("page", shown[end]) if is_a_page else "diverted"
            yield _Way(f"a redirect to {end.partition('?')[0]}", 1, shared)
        else:
            address = end.partition("?")[0] if names_in_query(end, facts.url) else end
            # Retired pages go to one that is listed, such as their category; a notice is new.
            yield _Way(f"a permanent redirect to {address}", few if end in listed else FEW)
    elif rule == SOFT_404:  # a site whose database is down may say so of every page
        yield _Way("an error page", few)
    elif rule == PAGE_IS_FORM:
        yield _Way(
            f"a form titled '{facts.title.strip()}'",
            float("inf") if names_a_form(facts.url) else few,
        )
    elif rule == PAGE_NOT_CANONICAL:  # duplicates have one body, and so say nothing by it
        yield _Way(f"a canonical link to {facts.canonical}", few)
    elif facts.body:
        yield _Way("the very same body as other pages", 1 if objection else few, facts.body)
        if rule == PAGE_NOINDEX:  # a notice may differ from page to page, as by a request's ID
            yield _Way(f"noindex and the title '{facts.title.strip()}'", few)
