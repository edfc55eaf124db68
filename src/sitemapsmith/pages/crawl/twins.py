"""The names under which a server gives one file, such as /a/ and /a/index.html.

A folder has that file once, so a crawl of it has to as well.
"""

from collections import Counter, defaultdict

from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.pages.crawl.ledger import Ledger
from sitemapsmith.text.encoding import comparison_key

_PREFERRED_ENDINGS = ("/", ".html")  # the names that a folder's pages get


def second_names(ledger: Ledger) -> dict[str, str]:
    """For each URL that gave the very same page as a plainer one, that one. Both are keys."""
    uses = Counter(hash(stem_and_ending(url)[0]) for url, *_ in ledger.known())
    alike = defaultdict(list)
    for url, *_ in ledger.known():
        if uses[hash(stem := stem_and_ending(url)[0])] > 1 and "?" not in url:
            alike[stem].append(url)
    names = {}
    for candidates in alike.values():
        first: dict[object, str] = {}
        for facts in filter(None, map(ledger.facts_of, sorted(candidates, key=_plainness))):
            key = comparison_key(facts.url)
            # With no hash of its body, nothing shows that a page is the same as another.
            answer = facts.body, facts.noindex, facts.canonical, *facts.alternates
            if facts.body and first.setdefault(answer, key) != key:
                names[key] = first[answer]
    return names


def _plainness(url: str) -> tuple[bool, int]:
    return stem_and_ending(url)[1] not in _PREFERRED_ENDINGS, len(url)
