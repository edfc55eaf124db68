"""The blocks that a site repeats from page to page, and so what each page has of its own."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from sitemapsmith.model.records import Fingerprint
from sitemapsmith.pages import blocks

SAMPLED_PAGES = 200
# A site has a template for each language and for each kind of page, so none is on most pages.
_REPEATED_SHARE, _FEWEST_PAGES = 0.2, 3


class Template:
    """`steady` gives a block without its counters."""

    def __init__(self, steady: Callable[[str], str]) -> None:
        self._steady = steady
        self.pages = 0
        self.counts: Counter[str] = Counter()  # of the sampled pages that have each block
        self._on_home: set[str] = set()

    def add(self, title: str, shown: Fingerprint, is_home: bool) -> None:
        if is_home:
            self._on_home.update(shown.text)
        if self.pages < SAMPLED_PAGES:
            self.pages += 1
            self.counts.update(set(map(self._steady, (title, *shown.text, *shown.items))))

    def own(self, shown: Iterable[str]) -> list[str]:
        return list(self.each_own(shown))

    def each_own(self, shown: Iterable[str]) -> Iterator[str]:
        often = max(_FEWEST_PAGES, self.pages * _REPEATED_SHARE)
        return (block for block in shown if self.counts.get(self._steady(block), 0) < often)

    def is_on_home(self, block: str) -> bool:
        return block in self._on_home

    def own_forms(self, shown: Fingerprint) -> list[str]:
        """A login box stands on nearly every page. A review form is on many, but is their own."""
        forms = (block for block in shown.text if block.startswith(blocks.FORM))
        most = max(_FEWEST_PAGES, self.pages * 2 / 3)
        return [form for form in forms if self.counts[form] < most and not self.is_on_home(form)]
