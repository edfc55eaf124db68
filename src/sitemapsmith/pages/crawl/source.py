"""A live site as a source of `build`: a crawl of it, or `--verify` of a list's URLs.

An outage is not a deletion. So each page of the live sitemap is asked for, and keeps its entry
unless `evidence` finds that its answer is about that page. A crawl that is not whole is refused.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from sys import intern
from urllib.parse import unquote

from sitemapsmith.clean import urls
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Alias, Batch
from sitemapsmith.model.errors import IncompleteError
from sitemapsmith.model.failures import Failure
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import BuildOptions
from sitemapsmith.model.page import Page
from sitemapsmith.model.records import NonPage, PageRecord
from sitemapsmith.pages.classify import is_shell
from sitemapsmith.pages.crawl.crawler import Crawler
from sitemapsmith.pages.crawl.evidence import Evidence, sent_away_together, weigh
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.pages.crawl.frontier import commonest_shapes
from sitemapsmith.pages.lastmod import LastmodOf
from sitemapsmith.pages.seen import SeenPages
from sitemapsmith.pages.shapes import Address
from sitemapsmith.pages.wording import names_an_action
from sitemapsmith.policy import verdict
from sitemapsmith.policy.returns import BAD_TARGET
from sitemapsmith.policy.verdict import (
    PAGE_NOT_CANONICAL,
    PAGE_REDIRECTS,
    PAGE_UNREACHABLE,
    Inclusion,
    Mention,
    few_of,
    judge,
)
from sitemapsmith.sources.nested import nested_batch
from sitemapsmith.sources.records import page_columns
from sitemapsmith.text.display import shorten
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message, joined, sentences
from sitemapsmith.web.client import NO_BODY, Client
from sitemapsmith.xml.remote import Served
from sitemapsmith.xml.walk import pages_in

_FEW_PAGES = 5
_NAMED_SHAPES = 5
_SHELL_HINT = Message(
    "The pages are empty shells that scripts fill. Add --render to run the scripts."
)

_DROPPED_EVERYWHERE = Message(
    "These parameters did not change the pages on which they were tried, so addresses are listed "
    "without them"
)
_DROPPED_IN_PLACES = Message(
    "Some addresses are listed without parameters that did not change their page, while others "
    "keep them"
)
_DEAD_END_REMEDIES = {
    verdict.PAGE_BLOCKED: Message(
        "If this is staging, add --ignore-robots, and the real --base-url."
    ),
    verdict.PAGE_NOT_CHECKED: Message("Add a group for User-agent: sitemapsmith that allows it."),
    verdict.PAGE_REDIRECTS: Message("Start from there, with that as the base URL."),
}

_PAGES_AT_A_TIME = 5000


def landing_base(client: Client) -> str:
    """Return the base URL of the site that the start address leads to."""
    start = client.target
    response = client.run(client.follow(start, NO_BODY))
    if response.status != 200:
        raise IncompleteError(
            Message(
                "Cannot crawl {start}: {message}.", start=start, message=response.failure.message
            )
        )
    origin, path = origin_of(response.url), start.removeprefix(origin_of(start)).partition("?")[0]
    # / may lead to /ko/, but the site is still all of /.
    folders = (path.rstrip("/") + "/", path[: path.rindex("/") + 1], "/")
    return next(origin + folder for folder in folders if response.url.startswith(origin + folder))


class CrawlSource:
    def __init__(self, crawler: Crawler, start: str, site: Site, options: BuildOptions) -> None:
        self.seen = SeenPages(start, crawler.model)
        self._crawler, self._start, self._site, self._options = crawler, start, site, options.crawl
        self._believes_all = options.publish.allow_shrink
        self._live: dict[str, Page] = {}  # by key
        self._vouched = crawler.model.vouched = set[str]()
        self._spared: list[str] = []  # the URLs that were not worth a request
        self._asked: set[str] = set()  # the keys of a list that is verified
        self._evidence = Evidence()
        self._first_refusals: Counter[Message] = Counter()  # with no live sitemap to judge them by
        self._kept: list[Page] = []
        self._issues: list[Issue] = []
        self._unreachable: list[Issue] = []
        self._hints: list[Message] = []

    def batches(
        self,
        lastmod_of: LastmodOf,
        live_pages: Callable[[], list[Page]],
        served_urls: Callable[[], Iterable[str]],
    ) -> Iterator[Batch]:
        """`live_pages` gives the sitemap that is published now, as far as it is of this site, and
        `served_urls` what any further sitemap of the site's lists.
        """
        crawler, site = self._crawler, self._site
        is_inside = self._start.startswith(site.base_url)
        # A start within the base URL takes the place of that root.
        for url in (self._start, *(site.roots[1:] if is_inside else site.roots)):
            crawler.seed(url, is_start=True)
        crawler.run()
        self._refuse_dead_end()
        if not self._refusal():
            self._live = {crawler.redirects.key(page.loc): page for page in live_pages()}
            self._vouched.update(self._live)
            for url in served_urls():
                self._vouched.add(comparison_key(url))
                crawler.seed(url)
            self._ask_for_live_pages()
        yield from self._results(lastmod_of)
        kept = nested_batch(self._start, page_columns(self._kept))
        yield replace(kept, has_every_page=True, alias_of=self.seen.alias_of)

    def batches_about(
        self, listed: Sequence[str], lastmod_of: LastmodOf, live_pages: list[Page]
    ) -> Iterator[Batch]:
        """Give what these clean URLs answer, and where they lead. No link is followed."""
        crawler, self._asked = self._crawler, set(map(comparison_key, listed))
        self._vouched.update(self._asked)
        crawler.follower.follows_links, crawler.fetcher.lists_documents = False, True
        for url in listed:
            crawler.seed(url)
        crawler.run()
        if not self._refusal():
            live = ((crawler.redirects.key(page.loc), page) for page in live_pages)
            self._live = {key: page for key, page in live if key in self._asked}
            self._ask_for_live_pages()
        if not self._believes_all:
            new = self._asked - self._live.keys()
            doubts = sent_away_together(crawler.pages(), new, crawler.redirects, crawler.model)
            self._evidence.doubts |= doubts
            self._evidence.targets.update(filter(None, map(crawler.redirects.end_of, doubts)))
        return (replace(batch, is_counted=False) for batch in self._results(lastmod_of))

    def _results(self, lastmod_of: LastmodOf) -> Iterator[Batch]:
        crawler = self._crawler
        crawler.finish()
        self.seen.add(self._believed(), lastmod_of)
        yield self._about_the_crawl()
        if not (refusal := self._refusal()):
            # What was fetched behind a wall is not worth going on from.
            crawler.state.discard()
        if refusal := refusal or self._outage():
            yield Batch(self._start, issues=self._unreachable)  # as no verdict will tell of them
            raise refusal
        self._live, self._asked = {}, set()  # which makes room for the results
        yield self.seen.about_the_site()
        yield from self.seen.batches()

    def _ask_for_live_pages(self) -> None:
        """No link need lead to a listed page, and none leaves for what it answered only once."""
        crawler = self._crawler
        for page in self._live.values():
            crawler.seed(page.loc)
        crawler.run()
        if not self._live:
            return
        self._evidence = first = self._weigh()
        if (again := first.leaving + first.suspects) and not (crawler.queue or crawler.is_down):
            for url in again:
                crawler.ask_again(url)
            diverted = {crawler.redirects.end_of(url) for url in again}
            crawler.run()
            self._evidence = self._weigh()
            # A redirect that was gone by the second asking is no reason to list its target.
            diverted -= {crawler.redirects.end_of(url) for url in again}
            self._evidence.targets.update(filter(None, diverted))

    def _weigh(self) -> Evidence:
        pages, redirects = self._crawler.pages(), self._crawler.redirects
        model, objection_to = self._crawler.model, self.seen.objection_to
        return weigh(pages, self._live, objection_to, redirects, self._believes_all, model)

    def _believed(self) -> Iterator[PageRecord]:
        """Yield what each page is taken to have answered. One in doubt keeps its entry."""
        crawler, evidence, secret_links = self._crawler, self._evidence, set[str]()
        unasked = (
            PageRecord(v.url, outage=Failure(Message("the crawl stopped before it")))
            for v in crawler.queue
        )
        for record in chain(crawler.pages(), unasked):
            key = comparison_key(record.url)
            secret_links.update(record.secret_links)
            refusal = record.broken if record.is_refused else None
            if refusal and (not self._live or (self._asked and key not in self._live)):
                self._first_refusals[refusal.message] += 1
            is_telling = crawler.fetched < _FEW_PAGES or key in evidence.doubts
            if is_telling and is_shell(record) and not self._options.render:
                self._hints.append(_SHELL_HINT)
            if why := record.outage.message if record.outage else evidence.doubts.get(key):
                record = PageRecord(record.url, outage=record.outage or Failure(why))
                self._unreachable.append(
                    Issue(PAGE_UNREACHABLE, why, self._start, None, record.url)
                )
            elif key in evidence.targets and key not in self._live and key not in self._asked:
                record = record._replace(not_a_page=NonPage.DIVERSION)
            elif (
                record.not_a_page == NonPage.NOT_HTML
                and key in self._asked
                and key not in self._live
            ):
                record = record._replace(not_a_page=NonPage.NO_DOCUMENT)
            elif not (record.is_requested or record.not_a_page or names_an_action(record.url)):
                self._spared.append(record.url)
            live = self._live.get(key)
            may_be_kept = live and (record.outage or record.not_a_page or record.is_off_limits)
            if (
                live
                and may_be_kept
                and judge(Mention.ROW, self.seen.observe(record)[1]).inclusion == Inclusion.KEPT
            ):
                self._kept.append(replace(live, section=None))
            yield record
        for link in sorted(secret_links):
            flags = self._site.cleaner.clean(link)[1]
            if flags & urls.SECRET and not flags & urls.ELSEWHERE and self._site.wants(link):
                self._issues.append(urls.ISSUES[urls.SECRET].at(self._start, None, link))

    def _about_the_crawl(self) -> Batch:
        crawler = self._crawler
        self._issues += crawler.traps.issues(self._start)
        if crawler.resumed:
            self._hints.append(
                Message("Went on from an earlier crawl's {count:page}.", count=crawler.resumed)
            )
        if self._evidence.suspects:
            self._hints.append(
                Message("If the pages whose entries were kept are gone, add --allow-shrink.")
            )
        if idle := self._idle_names():
            listed = chain(self.seen.listed_urls(), (page.loc for page in self._kept))
            names = {name for url in listed if "?" in url for name in Address.of(url).names}
            self._hints.append(_parameter_hint(idle, names))
        if self._spared:
            self._hints.append(_spared_hint(self._spared))
        if crawler.follower.is_cut_by_depth:
            self._hints.append(
                Message(
                    "Links beyond --max-depth {limit} were not followed.",
                    limit=str(self._options.max_depth),
                )
            )
        globs = crawler.follower.matched_globs
        return Batch(self._start, issues=self._issues, hints=self._hints, matched_globs=globs)

    def _idle_names(self) -> set[str]:
        """Return the parameters that some address was left out for."""
        views = ((url, f.original) for url, f in self.seen.doubtful.items() if not f.is_listed)
        pairs = chain(((copy.url, copy.result) for copy in self.seen.copies), views)
        addresses = ((Address.of(url), Address.of(plain)) for url, plain in pairs if url and plain)
        return {
            n for own, plain in addresses if own.extends(plain) for n in own.names - plain.names
        }

    def _refuse_dead_end(self) -> None:
        if self._crawler.fetched != 1 or self._crawler.queue:
            return
        record = next(self._crawler.pages())._replace(canonical=None)
        if objection := self.seen.objection_to(record):
            self._crawler.state.discard()
            message = Message(
                "The crawl got no further than {url}: {why}.", url=record.url, why=objection.message
            )
            raise IncompleteError(sentences(message, _DEAD_END_REMEDIES.get(objection.rule)))

    def _refusal(self) -> IncompleteError | None:
        crawler, limit = self._crawler, self._options.max_pages
        failures = crawler.failures.total()
        if self._options.allow_partial:
            return None
        if crawler.is_down or failures > min(few_of(crawler.fetched), crawler.fetched / 2):
            cause = Message(
                "{failures} of {pages:page} failed ({causes}). Run it again",
                failures=failures,
                pages=crawler.fetched,
                causes=_commonest(crawler.failures),
            )
        elif crawler.queue:
            cause = Message(
                "{count} pages lie past --max-pages {limit}. Raise the limit",
                count=len(crawler.queue),
                limit=limit,
            )
        else:
            return None
        return IncompleteError(
            Message(
                "Nothing was published, as the crawl is not whole: {cause} to go on from here, or "
                "add --allow-partial.",
                cause=cause,
            )
        )

    def _outage(self) -> IncompleteError | None:
        if self._live or self._evidence.doubts:
            causes = Counter(self._evidence.doubts.values()) + self._first_refusals
            pages = len(self._asked or self._live)
            remedy = Message(
                "--allow-partial to keep their entries, or --allow-shrink if they are gone"
            )
        else:
            causes, pages = self._first_refusals, self._crawler.fetched
            remedy = Message("--exclude or --allow-partial, if they are private")
        if causes.total() > few_of(pages) and not self._options.allow_partial:
            outage = Message(
                "Nothing was published, as the site seems to have an outage: {count} of {pages} "
                "pages gave no page of their own ({causes}).",
                count=causes.total(),
                pages=pages,
                causes=_commonest(causes),
            )
            shells = _SHELL_HINT if _SHELL_HINT in self._hints else None
            again = Message("Run it again once the site is well, or add {remedy}.", remedy=remedy)
            return IncompleteError(sentences(outage, shells, again))
        return None


def _parameter_hint(idle: set[str], listed: set[str]) -> Message:
    """Say which idle parameters were dropped everywhere, and which only on some pages.

    `page` may do nothing to a post, and much to its board.
    """
    groups = {_DROPPED_EVERYWHERE: idle - listed, _DROPPED_IN_PLACES: idle & listed}
    parts = (
        Message(
            "{what}: {names}.",
            what=what,
            names=shorten(", ".join(sorted(map(unquote, names))), 300),
        )
        for what, names in groups.items()
        if names
    )
    return sentences(*parts)


def _spared_hint(spared: list[str]) -> Message:
    shapes = [
        Message("{count} like {shape}", count=count, shape=shape)
        for shape, count in commonest_shapes(spared)
    ]
    named = joined(", ", shapes[:_NAMED_SHAPES])
    if (more := len(shapes) - _NAMED_SHAPES) > 0:
        named = Message("{shapes}, and {count:more shape}", shapes=named, count=more)
    return Message(
        "Some addresses were not requested, as others of their shape gave no new page: {shapes}. "
        "--keep requests and lists those that it matches.",
        shapes=named,
    )


def _commonest(causes: Counter[Message]) -> Message:
    counts = causes.most_common(3)
    return joined("; ", (Message("{count} with {cause}", count=n, cause=c) for c, n in counts))


class Moves:
    """A target is listed in any case. It takes over a row's date, images and translations only if
    it is that page alone: a category that retired products lead to is none of them.
    """

    def __init__(self, seen: SeenPages, rows: Collection[str], roots: Collection[str]) -> None:
        self._seen = seen
        ends = {comparison_key(url): seen.original_of(url) for url in rows}
        uses = Counter([*ends.values(), *roots])
        self._taken = {key for key, end in ends.items() if end and uses[end] > 1}

    def alias_of(self, url: str, is_link: bool) -> Alias | None:
        end = self._seen.original_of(url)
        if end is None or not self._seen.has_moved(url):
            return self._seen.alias_of(url, is_link)
        if comparison_key(url) in self._taken:
            # A link through a redirect still leads there; the row is reported where it stands.
            return self._seen.alias_of(url, is_link) if is_link else None
        rule = PAGE_REDIRECTS if self._seen.listed_as(url) else PAGE_NOT_CANONICAL
        message = Message("where it leads is listed in its place")
        issue = Issue((BAD_TARGET if is_link else rule).mended, message)
        return Alias(end, issue, is_link and self._seen.is_selector(url))


def own_pages(
    pages: Iterable[Page], site: Site, try_sessions: Callable[[Iterable[str]], None]
) -> list[Page]:
    """Return the pages that this build could list, with their URLs cleaned in place."""
    own: list[Page] = []
    remaining = iter(pages)
    while some := list(islice(remaining, _PAGES_AT_A_TIME)):
        try_sessions(page.loc for page in some)
        cleaned = ((page, site.own_url(page.loc)) for page in some)
        own += (_compact(page, url) for page, url in cleaned if url and site.wants(url))
    return own


def served_pages(
    client: Client, fetcher: Fetcher, name: str, failures: list[Message]
) -> Iterator[Page]:
    """Yield what the site's sitemaps list, and add the files that cannot be had to `failures`.

    `name` is the entry point to try, besides those that robots.txt names.
    """
    for root in fetcher.site.roots:
        served = Served(client, root, client.run(fetcher.robots_of(origin_of(root))), name)
        yield from (replace(page, loc=client.inward(page.loc)) for page in pages_in(served))
        failures += served.failures


def _compact(page: Page, url: str) -> Page:
    """A URL is held once, however many translations and sitemaps name it."""
    page.loc = intern(url)
    page.alternates = {intern(code): intern(href) for code, href in page.alternates.items()}
    page.images, page.videos = page.images or (), page.videos or ()
    return page
