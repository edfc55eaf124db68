"""The names under which a server gives one file, such as /a/ and /a/index.html.

A folder has that file once, so a crawl of it has to as well.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from sitemapsmith.model.facts import PageFacts
from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.text.encoding import comparison_key

_PREFERRED_ENDINGS = ("/", ".html")  # the names that a folder's pages get


def second_names(
    urls: Iterable[str], facts_of: Callable[[str], PageFacts | None]
) -> dict[str, str]:
    """For each URL that gave the very same page as a plainer one, that one. Both are keys."""
    alike = defaultdict(list)
    for url in urls:
        if "?" not in url:
            alike[stem_and_ending(url)[0]].append(url)
    names = {}
    for candidates in (found for found in alike.values() if len(found) > 1):
        first: dict[object, str] = {}
        for facts in filter(None, map(facts_of, sorted(candidates, key=_plainness))):
            key = comparison_key(facts.url)
            # Only a page that was read has a hash of its links.
            if facts.markup and first.setdefault(answer := _answer(facts), key) != key:
                names[key] = first[answer]
    return names


def _plainness(url: str) -> tuple[bool, int]:
    return stem_and_ending(url)[1] not in _PREFERRED_ENDINGS, len(url)


def _answer(facts: PageFacts) -> object:
    return facts.body, facts.markup, facts.title, facts.noindex, facts.canonical, *facts.alternates
