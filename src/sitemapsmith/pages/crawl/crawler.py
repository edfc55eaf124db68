"""The workers of a crawl: what each does with an address."""

import asyncio
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator
from functools import partial

from sitemapsmith.clean.documents import names_a_file
from sitemapsmith.model.facts import NOT_HTML, PageFacts, Wanted
from sitemapsmith.model.options import CrawlOptions, Progress
from sitemapsmith.pages.crawl.fetch import Fetcher
from sitemapsmith.pages.crawl.file_names import UNASKED, FileNames
from sitemapsmith.pages.crawl.follower import Follower
from sitemapsmith.pages.crawl.frontier import Frontier, Visit
from sitemapsmith.pages.crawl.ledger import Ledger
from sitemapsmith.pages.crawl.lessons import Lessons
from sitemapsmith.pages.crawl.passages import Passages
from sitemapsmith.pages.crawl.queries import Address
from sitemapsmith.pages.crawl.redirects import Redirects, is_temporary, names_in_query
from sitemapsmith.pages.crawl.sameness import is_comparable, offers_of
from sitemapsmith.pages.crawl.sessions import Sessions
from sitemapsmith.pages.crawl.traps import WATCHED_STREAK, Traps, shape_of
from sitemapsmith.pages.crawl.twins import second_names
from sitemapsmith.pages.crawl.variants import Variants
from sitemapsmith.text.encoding import comparison_key

# Asking on would only add to the load of a site that is down, or that fails more than it answers.
_FAILURES_IN_A_ROW, _MANY_FAILURES = 12, 40
_STEADY_ANSWERS = _MANY_DENIALS = 3
_SHOWS_A_REDIRECT = re.compile(r"(?i)[?&]redirect=(?:no|false)(?:&|$)")


class Crawler:
    def __init__(
        self,
        fetcher: Fetcher,
        ledger: Ledger,
        options: CrawlOptions,
        wanted: Wanted,
        progress: Progress,
    ) -> None:
        site = fetcher.site
        self.fetcher, self._progress = fetcher, progress
        self.fetched = 0
        self.failures: Counter[str] = Counter()  # by cause
        self.redirects = Redirects(site)
        self.is_down = self.keeps_links = False
        self.on_page: Callable[[PageFacts], object] = lambda facts: None
        self.traps, self.lessons = Traps(), Lessons()
        self.second_names: dict[str, str] = {}  # see `twins`
        self.queue = Frontier(ledger, by_depth=options.max_depth is not None)
        self._site, self._options = site, options
        self.ledger, self._wanted = ledger, wanted
        self._variants = Variants(fetcher, ledger, self.lessons, self.queue)
        self._passages, self._file_names = Passages(site), FileNames(fetcher.lists_documents)
        self.sessions = Sessions(fetcher)
        self.follower = Follower(
            site, self.queue, self.traps, self.lessons, self._passages, options.max_depth
        )
        self._steady_redirects: set[str] = set()  # kinds of address
        self._denials: defaultdict[int, set[str]] = defaultdict(set)  # addresses, by likeness
        self._last_answered = site.base_url
        self._failures_in_a_row = 0
        self.traps.found = ledger.traps()
        for url, streak, depth, is_done in ledger.known():
            self.sessions.restore(url)
            self.queue.restore(Visit(url, streak, depth), is_done)
            self.traps.admits(url, shape_of(url), 0, 0)
            self.fetched += is_done
        self._unmet = [visit.url for visit in self.queue if "?" in visit.url]
        self.resumed = self.fetched

    def seed(self, url: str, is_start: bool = False) -> None:
        """Have the address fetched. Only from a start does --max-depth count."""
        if (clean := self._site.own_url(url)) is None:
            return
        if clean not in self.queue:
            # Or else each crawl would go further into a trap than the one before.
            leads_on = shape_of(clean) not in self.traps.found
            depth = 0 if is_start else self._options.max_depth or 0
            self.queue.add(Visit(clean, depth=depth, leads_on=leads_on, is_required=True))
            self._unmet += [clean] * ("?" in clean)
        elif "?" in clean or names_a_file(clean):
            facts = self.ledger.facts_of(clean)
            if facts and facts.is_inferred:
                self.ask_again(clean)

    def ask_again(self, url: str) -> None:
        """For an address that has answered, or that was spared."""
        facts = self.ledger.facts_of(url)
        if facts:
            self.fetched -= not facts.is_inferred
            self.ledger.forget(url)
            self.queue.put_back(Visit(url, depth=self._options.max_depth or 0, is_required=True))

    def run(self) -> None:
        """Until the queue is empty, the page limit is reached or the site is down."""
        self.lessons.meet_list(self._unmet)
        self._unmet = []
        try:
            if self.queue:
                self.fetcher.run(self._run, self._options)
        finally:
            self.ledger.save(self.traps.found)

    def find_second_names(self, listed: Container[str] = ()) -> None:
        """Once the crawl is over. What only the crawl needed makes room for the results."""
        self.queue.close()
        self.follower.close()
        self.lessons.close()
        found = partial(second_names, self.ledger, self.fetcher, listed)
        self.second_names = self.fetcher.run(found, self._options)

    def identity(self, url: str) -> str:
        key = comparison_key(url)
        return self.second_names.get(key, key)

    def pages(self) -> Iterator[PageFacts]:
        for facts, streak in self.ledger.pages():
            if facts.url in self._passages:
                continue
            if facts.denial and self._is_message(facts):
                facts.soft_404 = (
                    f"it answers 200, but like other addresses only says '{facts.denial}'"
                )
            if self.traps.holds(facts, streak):
                facts.not_a_page = "part of a crawl trap"
            if facts.canonical and self._leads_back(facts.canonical, facts.url):
                facts.bad_canonical = f"its canonical, {facts.canonical}, redirects back to it"
                facts.canonical = None
            yield facts

    def _is_message(self, facts: PageFacts) -> bool:
        """A post may quote an error. Many addresses with the very same text are the error."""
        return len(self._denials.get(facts.likeness, ())) >= _MANY_DENIALS

    def _leads_back(self, link: str, url: str) -> bool:
        own = comparison_key(url)
        return link != url and self.redirects.key(link) != own == self.redirects.end_of(link)

    async def _run(self) -> None:
        self._more, self._started = asyncio.Event(), (time.monotonic(), self.fetched)
        await asyncio.gather(*(self._work() for _ in range(self._options.concurrency)))

    async def _work(self) -> None:
        queue = self.queue
        while not self.is_down and self.fetched + queue.busy < self._options.max_pages:
            if visit := queue.take():
                if not self._spares(visit):
                    await self._visit(visit)
                queue.busy -= 1
                self._more.set()
            elif queue.busy:
                self._more.clear()
                await self._more.wait()
            else:
                return

    def _spares(self, visit: Visit) -> bool:
        """Whether what was learned settles the address, or will once its plain page has come."""
        if visit.is_required:
            return False
        if self._file_names.covers(visit.url) and not self._file_names.take_turn(visit.url):
            if trial := self._file_names.trial_under_way(visit.url):
                self.queue.hold(visit, until=trial)
                return True
            return self._record(PageFacts(visit.url, not_a_page=UNASKED, is_inferred=True))
        if "?" not in visit.url:
            return False
        address = Address.of(visit.url)
        if visit.url in self._passages:
            is_spared = not self._passages.is_worth_fetching(visit.url)
            return is_spared and self._record(PageFacts(visit.url, is_inferred=True))
        if self.lessons.is_form(address):
            return self._record(PageFacts(visit.url, is_form=True, is_inferred=True))
        for plain in self.lessons.plainer(address):
            if not self._site.wants(plain.url):
                continue
            self.queue.add(visit._replace(url=plain.url))
            if self.ledger.is_waiting(plain.url):
                self.queue.hold(visit, until=plain.url)
                return True
            page = self.ledger.facts_of(plain.url)
            if page and is_comparable(page) and self.lessons.spares(address, plain, page.offers):
                return self._record(PageFacts(visit.url, same_as=plain.url, is_inferred=True))
        return False

    async def _visit(self, visit: Visit) -> None:
        wanted = self._wanted._replace(wording=visit.streak >= WATCHED_STREAK)
        facts = await self.fetcher.fetch(visit.url, wanted)
        if self._file_names.is_on_trial(visit.url) and self._file_names.proves_no_page(
            facts, self.ledger.facts_of(self._site.base_url)
        ):
            # A file's failure is no outage of the pages, and a check asks for each file anyway.
            self._record(PageFacts(visit.url, not_a_page=NOT_HTML, is_inferred=True))
            return
        await self.sessions.try_links(facts.links)
        if facts.denial and facts.likeness:
            self._denials[facts.likeness].add(facts.url)
        if self._is_message(facts):
            facts.body = 0
        elif visit.url in self._passages:
            facts.likeness = facts.body = 0  # it is no page, so no other is its twin
        elif _SHOWS_A_REDIRECT.search(visit.url) and facts.likeness:
            facts.not_a_page, facts.body = "it shows a wiki's redirect, in place of following it", 0
        elif facts.likeness:
            facts.offers, facts.same_as = offers_of(facts), await self._variants.plainest(facts)
        self.fetched += 1
        self._failures_in_a_row = self._failures_in_a_row + 1 if facts.outage else 0
        if facts.outage:
            self.failures[facts.outage] += 1
            self.is_down = await self._seems_down() or self.is_down
        else:
            self._last_answered = visit.url
        if visit.diverted and not facts.redirect and names_in_query(visit.url, visit.diverted):
            facts.not_a_page = f"a login form or the like, to which {visit.diverted} redirects"
        elif not (facts.redirect and await self._is_random(facts)):
            self.follower.follow(facts, visit)
        if facts.wanted and not facts.soft_404:
            self.lessons.saw(Address.of(facts.url), facts.is_form)
        self.redirects.add(facts)
        self.traps.note(facts)
        links = facts.links
        self.on_page(facts)
        # A page that may answer "not modified" has to remember them.
        facts.links = links if facts.validators or self.keeps_links else ()
        self._record(facts)
        while self.lessons.to_ask_again:
            self.ask_again(self.lessons.to_ask_again.pop())
        rate = (self.fetched - self._started[1]) / max(time.monotonic() - self._started[0], 0.001)
        errors, queued = self.failures.total(), len(self.queue)
        detail = f"pages, {queued:,} queued, {rate:.0f} a second, {errors:,} errors"
        self._progress("Crawling", self.fetched, self.fetched + queued, detail)

    def _record(self, facts: PageFacts) -> bool:
        self._file_names.end_turn(facts.url)
        self.ledger.done(facts, self.traps.found)
        self.queue.release(facts.url)
        return True

    async def _is_random(self, facts: PageFacts) -> bool:
        """A link to a random page would make each crawl's list another."""
        target, kind = self._site.own_url(facts.redirect or ""), Address.of(facts.url).kind
        if not (
            target and facts.redirect_status and is_temporary(facts) and self.follower.follows_links
        ):
            return False
        if (
            target in self.queue
            or kind in self._steady_redirects
            or names_in_query(target, facts.url)
        ):
            return False
        for _ in range(_STEADY_ANSWERS - 1):
            again = (await self.fetcher.fetch(facts.url, Wanted())).redirect
            if again and self._site.own_url(again) != target:
                return True
        self._steady_redirects.add(kind)
        return False

    async def _seems_down(self) -> bool:
        failures = self.failures.total()
        is_mostly_failing = failures >= _MANY_FAILURES and failures * 2 > self.fetched
        if is_mostly_failing and not self._options.allow_partial:
            return True
        # One broken section also fails in a row, so a page that did answer is asked again.
        if self._failures_in_a_row < _FAILURES_IN_A_ROW:
            return False
        self._failures_in_a_row = 0
        return bool((await self.fetcher.fetch(self._last_answered, Wanted())).outage)
