"""Whether what a listed page answers is about that page, or about the state of the site.

A page that says it is gone, hidden or moved leaves the sitemap. One that cannot answer stays.
Between them lie answers that a wall or a maintenance rule gives to many pages alike: each is
believed only while few listed pages give it.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sitemapsmith.core.encoding import comparison_key
from sitemapsmith.core.notes import Remark
from sitemapsmith.sources.crawl.redirects import Redirects, is_temporary, names_in_query
from sitemapsmith.sources.site.facts import PageFacts

_FEW, _FEW_SHARE = 4, 0.1
_GONE = ("HTTP 404", "HTTP 410")


def few_of(pages: int) -> float:
    """How many may go wrong before the site is taken to be unwell."""
    return max(_FEW, pages * _FEW_SHARE)


class _Way(NamedTuple):
    """Something that a listed page did, which is believed of so many pages and no more."""

    cause: str
    believed: float
    shared: object = None  # what the pages have in common, where the cause does not say it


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
    objection_to: Callable[[PageFacts], Remark | None],
    redirects: Redirects,
    believes_all: bool,
) -> Evidence:
    """With `believes_all`, only a page that gave no answer is in doubt."""
    failures: dict[str, str] = {}
    answers: list[tuple[PageFacts, Remark | None]] = []
    for facts in pages:
        key = comparison_key(facts.url)
        if facts.outage:
            failures[key] = facts.outage
        elif key in listed:
            objection = objection_to(facts)
            # Of a page that stays, only its body matters here, and there may be very many.
            answers.append(
                (facts if objection else PageFacts(facts.url, body=facts.body), objection)
            )

    evidence = Evidence(doubts={key: why for key, why in failures.items() if key in listed})
    few = few_of(len(answers) + len(evidence.doubts))
    ways = [_way_of(facts, objection, failures, redirects, few) for facts, objection in answers]
    counts = Counter(way.shared or way.cause for way in ways if way)
    for (facts, objection), way in zip(answers, ways, strict=True):
        count = counts[way.shared or way.cause] if way else 0
        if way and (not way.believed or (count > way.believed and not believes_all)):
            evidence.doubts[comparison_key(facts.url)] = way.cause
            evidence.suspects.append(facts.url)
            if facts.redirect and (end := redirects.end_of(facts.url)):
                evidence.targets.add(end)
        elif objection and not (facts.not_a_page or facts.is_off_limits):
            evidence.leaving.append(facts.url)
    return evidence


def _way_of(
    facts: PageFacts,
    objection: Remark | None,
    failures: dict[str, str],
    redirects: Redirects,
    few: float,
) -> _Way | None:
    rule = objection and objection.rule
    if facts.broken and facts.broken not in _GONE:
        return _Way(facts.broken, 1, "refused") if facts.is_refused else _Way(facts.broken, 0)
    if rule == "page-redirects":
        end = redirects.end_of(facts.url)
        if end is None or end in failures:
            return _Way(f"a redirect that ends in {failures[end] if end else 'a loop'}", 0)
        if is_temporary(facts) or names_in_query(end, facts.url):
            return _Way(f"a redirect to {end.partition('?')[0]}", 1 if is_temporary(facts) else few)
        return _Way(f"a redirect to {end}", few)
    if rule == "page-not-canonical":  # duplicates have one body, and so say nothing by it
        return _Way(f"a canonical link to {facts.canonical}", few)
    if facts.body:
        return _Way("the very same body as other pages", 1 if objection else few, facts.body)
    return None
