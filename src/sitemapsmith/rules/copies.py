"""Listed pages that are the same. Only those that may be are read again, for their main text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from sitemapsmith.model.facts import PageFacts
from sitemapsmith.model.issues import Issue
from sitemapsmith.policy.verdict import DUPLICATE_PAGE
from sitemapsmith.rules.pages import Fit, PageCheck, links_of

_FEWEST_LETTERS = 40  # that a page needs of its own, to be called the same as another
_MOST_COPIES = 4  # more pages than this with scripts and one text are a frame that the scripts fill

# Gives pages' facts with `Wanted.content`, by their URLs.
ReadAgain = Callable[[list[PageFacts]], Mapping[str, PageFacts]]


def copy_issues(check: PageCheck, read_again: ReadAgain) -> Iterator[Issue]:
    suspects = list(_suspects(page for page in check.pages.values() if page.entry))
    contents = read_again([page.facts for page in suspects])
    alike: defaultdict[object, list[Fit]] = defaultdict(list)
    for page in suspects:
        if (again := contents.get(page.facts.url)) and again.own_text >= _FEWEST_LETTERS:
            alike[again.content, again.lang].append(page)
    for pages in alike.values():
        if len(pages) > _MOST_COPIES and contents[pages[0].facts.url].has_script:
            continue
        first, *others = sorted(pages, key=lambda page: (len(page.url), page.url))
        # Versions for two regions may well have one text.
        versions = {check.identify(href) for _, href in links_of(first)} if others else set()
        for _, url, entry in others:
            if entry and check.identify(url) not in versions:
                yield entry.has(DUPLICATE_PAGE.mild, f"gives the same page as {first.url}", url)


def _suspects(pages: Iterable[Fit]) -> Iterator[Fit]:
    """Those that share their title and their language, and their length where a crawl knows it."""
    namesakes: defaultdict[object, list[Fit]] = defaultdict(list)
    for page in pages:
        if (length := _length(page)) is None or length >= _FEWEST_LETTERS:
            namesakes[page.facts.title, page.facts.lang].append(page)
    for same in (same for same in namesakes.values() if len(same) > 1):
        lengths = Counter(map(_length, same))
        yield from (page for page in same if lengths[None] or lengths[_length(page)] > 1)


def _length(page: Fit) -> int | None:
    return page.facts.own_text if page.facts.likeness else None
