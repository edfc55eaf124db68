"""A live site as a source. An outage is not a deletion."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.core.encoding import comparison_key
from sitemapsmith.core.errors import IncompleteError
from sitemapsmith.core.notes import Action, Note
from sitemapsmith.core.options import Options
from sitemapsmith.core.origins import origin_of
from sitemapsmith.core.page import Page
from sitemapsmith.core.site import Site
from sitemapsmith.core.text import hide_secrets, plural
from sitemapsmith.sources.crawl.crawler import Crawler
from sitemapsmith.sources.site.facts import PageFacts
from sitemapsmith.sources.site.lastmod import Dating
from sitemapsmith.sources.site.listing import Listing, judge
from sitemapsmith.web.client import NO_BODY, Client

_FEW_FAILURES, _FEW_FAILURES_SHARE = 4, 0.1
_FEW_PAGES = 5
_SHELL_HINT = "The pages are empty shells that scripts fill. Add --render to run the scripts."


def landing_base(client: Client) -> str:
    """The base URL of the site that the start address leads to."""
    start = client.target
    response = client.run(client.follow(start, NO_BODY))
    if response.status != 200:
        raise IncompleteError(f"Cannot crawl {start}: {response.problem}.")
    origin, path = origin_of(response.url), start.removeprefix(origin_of(start)).partition("?")[0]
    # / may lead to /ko/, but the site is still all of /.
    folders = (path.rstrip("/") + "/", path[: path.rindex("/") + 1], "/")
    return next(origin + folder for folder in folders if response.url.startswith(origin + folder))


class CrawlSource:
    def __init__(self, crawler: Crawler, start: str, site: Site, options: Options) -> None:
        self._crawler, self._start, self._site, self._options = crawler, start, site, options
        self._listing = Listing(hide_secrets(start), site, options, comparison_key)
        self._unanswered: dict[str, str] = {}
        self._redirects: dict[str, str] = {}
        self._hints: list[str] = []

    def batches(self, dating: Dating, live_pages: Callable[[], Iterable[Page]]) -> Iterator[Batch]:
        """`live_pages` gives the sitemap that is published now."""
        crawler, site, listing = self._crawler, self._site, self._listing
        is_inside = self._start.startswith(site.base_url)
        for url in (self._start, *site.roots[is_inside:]):
            crawler.seed(url)
        crawler.run()
        self._refuse_dead_end()
        live: dict[str, Page] = {}
        if (crawler.failures or crawler.queue) and not self._refusal():
            live = {self._key(page.loc): page for page in live_pages()}
            # A page that failed may have been the only way to others.
            for url in filter(site.wants, (page.loc for page in live.values())):
                crawler.seed(url)
            crawler.run()

        listing.add(self._answered(), dating)
        for key, target in self._redirects.items():
            listing.urls[key] = listing.urls.get(target, key)
        yield self._keep_unanswered(live)
        if refusal := self._refusal():
            raise refusal
        crawler.progress.discard()
        yield from listing.batches()

    def _key(self, url: str) -> str:
        return comparison_key(self._site.cleaner.clean(url)[0])

    def _answered(self) -> Iterator[PageFacts]:
        for facts in self._crawler.pages():
            if facts.is_shell and not self._options.render and self._crawler.fetched < _FEW_PAGES:
                self._hints.append(_SHELL_HINT)
            if facts.redirect:
                self._redirects[comparison_key(facts.url)] = self._key(facts.redirect)
            if facts.outage:
                self._unanswered[facts.url] = facts.outage
            else:
                yield facts

    def _keep_unanswered(self, live: dict[str, Page]) -> Batch:
        """Lists those that were listed before. The batch holds all that there is to say."""
        crawler, start = self._crawler, hide_secrets(self._start)
        self._unanswered |= {visit.url: "the crawl stopped before it" for visit in crawler.queue}
        kept, notes = [], []
        for url, why in self._unanswered.items():
            action = Action.LEFT_OUT
            if page := live.get(comparison_key(url)):
                kept.append(replace(page, section=None))
                action, why = Action.WARNING, f"{why}; its entry is kept"
            notes.append(Note("page-unreachable", action, why, start, None, url))
        self._listing.add_pages(kept, [])
        for url, why in crawler.traps.found.values():
            notes.append(Note("crawl-trap", Action.SKIPPED, why, start, None, url))
        if crawler.resumed:
            self._hints.append(
                f"Went on from an earlier crawl's {plural(crawler.resumed, 'page')}."
            )
        return Batch(start, notes=notes, hints=self._hints)

    def _refuse_dead_end(self) -> None:
        if self._crawler.fetched != 1 or self._crawler.queue:
            return
        facts = next(self._crawler.pages())
        objection = judge(facts, self._site, comparison_key, by_canonical=False).objection
        if objection:
            self._crawler.progress.discard()
            remedies = {
                "page-blocked": " To crawl staging all the same, add --ignore-robots.",
                "page-redirects": " Start from there, with that as the base URL.",
            }
            cause = f"{objection.message}.{remedies.get(objection.rule, '')}"
            raise IncompleteError(f"The crawl got no further than {facts.url}: {cause}")

    def _refusal(self) -> IncompleteError | None:
        crawler, limit = self._crawler, self._options.max_pages
        tolerated = max(_FEW_FAILURES, crawler.fetched * _FEW_FAILURES_SHARE)
        if self._options.allow_partial:
            return None
        if crawler.is_down or crawler.failures > min(tolerated, crawler.fetched / 2):
            cause = (
                f"{crawler.failures:,} of {plural(crawler.fetched, 'page')} failed. Run it again"
            )
        elif crawler.queue:
            cause = f"{len(crawler.queue):,} pages lie past --max-pages {limit:,}. Raise the limit"
        else:
            return None
        return IncompleteError(
            f"Nothing was published, as the crawl is not whole: {cause} to go on from here, "
            "or add --allow-partial."
        )
