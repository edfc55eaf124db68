"""The pairs that `tags` is given, which outrank what the heads say from an earlier run."""

from sitemapsmith.bulk.issues import View
from sitemapsmith.bulk.log import IssueLog
from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.jobs.progress import logged
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.records import Identity, LinkList, PageRecord
from sitemapsmith.model.sheet import memory_of
from sitemapsmith.pipeline.driver import Pipeline
from sitemapsmith.pipeline.link import languages_and_links
from sitemapsmith.sources.sheets import sheet_rows


class StatedPairs:
    def __init__(self, batches: list[Batch], site: Site, identity: Identity) -> None:
        self._site, self._identity = site, identity
        pipeline = Pipeline(site, IssueLog(View.NOTES), logged(None))
        parts = pipeline.run(pipeline.tables(batches), lambda _: languages_and_links)[1]
        self._versions: dict[str, dict[str, str]] = {}  # of each page, by code; all as identities
        for links in (links for _, clusters in parts for links in clusters):
            versions = {code: identity(url) for code, url in links.items() if code != X_DEFAULT}
            self._versions |= dict.fromkeys(versions.values(), versions)
        self._taken_out = {
            identity(url): memories
            for row in sheet_rows(batches, lambda text: site.cleaner.clean(text)[0])
            if (memories := row.taken_out)
            for url in row.urls.values()
        }

    def applied_to(self, record: PageRecord) -> PageRecord:
        """The page without the links that these pairs speak against."""
        return record._replace(
            head_links=self._upheld(record.url, record.head_links),
            sitemap_links=self._upheld(record.url, record.sitemap_links),
        )

    def _upheld(self, url: str, links: LinkList) -> LinkList:
        page = self._identity(url)
        targets = [self._site.cleaner.clean(href)[0] for _, href in links]
        codes = [clean_language(text).code for text, _ in links]
        named = [
            (code, self._identity(target)) for code, target in zip(codes, targets, strict=True)
        ]
        own = {code: page for code, target in named if code and target == page}
        memories = {memory_of(u) for u in (url, *targets) if self._identity(u) == page}
        overruled = {
            other
            for (code, other), target in zip(named, targets, strict=True)
            if other != page
            and code != X_DEFAULT
            and (
                memory_of(target) in self._taken_out.get(page, ())
                or not memories.isdisjoint(self._taken_out.get(other, ()))
                or _clash(
                    self._versions.get(page, own), self._versions.get(other, {code or "": other})
                )
            )
        }
        return [
            link for link, (_, other) in zip(links, named, strict=True) if other not in overruled
        ]


def _clash(one: dict[str, str], other: dict[str, str]) -> bool:
    return any(one[code] != other[code] for code in one.keys() & other.keys() - {X_DEFAULT})
