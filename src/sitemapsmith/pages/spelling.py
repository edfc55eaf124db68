"""Whether a built site calls about.html by that name or /about, as its own links show."""

from collections import Counter
from collections.abc import Container, Iterable

from sitemapsmith.clean.site import Site
from sitemapsmith.model.records import PageRecord
from sitemapsmith.pages.addresses import stem_and_ending

SAMPLED_PAGES = 100


class Spelling:
    def __init__(self, sample: Iterable[PageRecord], stems: Container[str], site: Site) -> None:
        """`stems` are those of the files that end in .html, and are no folder's index."""
        links = set[str]()
        for record in sample:
            own = stem_and_ending(record.url)[0]
            links.update(
                record.links, (h for _, h in record.alternates if stem_and_ending(h)[0] == own)
            )
        found = {stem_and_ending(url) for url in filter(None, map(site.own_url, links))}
        self._found = {(stem, ending) for stem, ending in found if stem in stems}
        counts = Counter(ending for _, ending in self._found)
        self.is_known = bool(counts[""] or counts[".html"])
        self._drops_html = counts[""] > counts[".html"]

    def of(self, url: str) -> str:
        stem = stem_and_ending(url)[0]
        is_only_whole = (stem, ".html") in self._found and (stem, "") not in self._found
        return url.removesuffix(".html") if self._drops_html and not is_only_whole else url
