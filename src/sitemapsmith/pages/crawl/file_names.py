"""Links that end like a file's name. A few of each kind are requested, as some kinds are pages."""

from collections import Counter

from sitemapsmith.clean.documents import names_a_document, names_a_file
from sitemapsmith.model.facts import PageFacts

UNASKED = "not fetched, as the addresses like it were files"
# How many are tried of one folder, and of all the folders at one depth below a top folder.
_TRIALS_A_FOLDER, _TRIALS_A_DEPTH = 3, 12

_Kind = tuple[object, ...]


class FileNames:
    """Once one of a kind has proved to be a page, all of that kind are requested."""

    def __init__(self, lists_documents: bool) -> None:
        self._lists_documents = lists_documents
        self._trials: Counter[_Kind] = Counter()
        self._have_pages: set[_Kind] = set()
        self._under_way: set[str] = set()

    def covers(self, url: str) -> bool:
        return names_a_file(url) and not (self._lists_documents and names_a_document(url))

    def take_turn(self, url: str) -> bool:
        """Whether to request the address."""
        limits = _limits_of(url)
        has_turn = all(self._trials[kind] < limit for kind, limit in limits.items())
        if has_turn or not self._have_pages.isdisjoint(limits):
            self._trials.update(limits.keys())
            self._under_way.add(url)
        return url in self._under_way

    def trial_under_way(self, url: str) -> str | None:
        """An address whose answer may yet give this one a turn."""
        kinds = _limits_of(url).keys()
        return next((other for other in self._under_way if kinds & _limits_of(other)), None)

    def is_on_trial(self, url: str) -> bool:
        return url in self._under_way

    def proves_no_page(self, facts: PageFacts, front_page: PageFacts | None) -> bool:
        """Learns from an answer. A failure in a kind that has pages counts like any page's."""
        # An application's server sends its front page for a file that is missing.
        if facts.is_shell or (front_page and facts.body and facts.body == front_page.body):
            return True
        kinds = _limits_of(facts.url).keys()
        if facts.wanted and not facts.soft_404:
            self._have_pages.update(kinds)
        return self._have_pages.isdisjoint(kinds) and not facts.redirect

    def end_turn(self, url: str) -> None:
        self._under_way.discard(url)


def _limits_of(url: str) -> dict[_Kind, int]:
    *folders, name = url.partition("?")[0].split("/")
    # A colon marks a wiki's page about a file, as in File:Mug.png.
    form = name.rpartition(".")[2].lower(), ":" in name or "%3a" in name.lower()
    return {
        (*form, *folders): _TRIALS_A_FOLDER,
        (*form, *folders[:4], len(folders)): _TRIALS_A_DEPTH,
    }
