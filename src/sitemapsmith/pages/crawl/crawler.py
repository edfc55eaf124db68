"""The crawl's main loop.

`frontier` chooses a round of addresses. They are requested at once, and their answers are taken
in in the order of the requests, so timing cannot change the result. Each answer goes into the site
model and the stored state, and `follower` queues its links. At the end of the round, `trials` may
make further requests, and the frontier is told what each address has brought.
"""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from typing import NamedTuple

from sitemapsmith.clean.documents import names_a_document, names_a_file
from sitemapsmith.model.options import CrawlOptions, Progress
from sitemapsmith.model.records import Kind, NonPage, PageRecord, Rank, Wanted
from sitemapsmith.pages import wording
from sitemapsmith.pages.classify import classify, is_listed, is_ruled_out, is_shell, unless_a_notice
from sitemapsmith.pages.crawl.fetch import Download, Fetcher, finished
from sitemapsmith.pages.crawl.follower import Finds, Follower
from sitemapsmith.pages.crawl.frontier import Frontier, Visit, VisitResult, commonest_shapes
from sitemapsmith.pages.crawl.redirects import Redirects, is_temporary, names_in_query
from sitemapsmith.pages.crawl.sessions import Sessions
from sitemapsmith.pages.crawl.state import CrawlState
from sitemapsmith.pages.crawl.traps import Trap, Traps
from sitemapsmith.pages.crawl.trials import Trials
from sitemapsmith.pages.shapes import Address
from sitemapsmith.pages.site_model import SiteModel
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message

_ROUND = 1000  # addresses
# Asking on would only add to the load of a site that is down, or that fails more than it answers.
_FAILURES_IN_A_ROW = 12
_MANY_FAILURES = 40
_STEADY_ANSWERS = 3  # a temporary redirect that leads to one page so often is not random
_HIDING_KINDS = (Kind.ERROR, Kind.NO_PAGE, Kind.HOSTS_ERROR_PAGE, Kind.UNREQUESTED)

SECONDS_BETWEEN_REPORTS = 0.25
_RECENT_PAGES = 100  # a report of progress names the shapes of so many pages
_BUSIEST_SHAPES = 3


class _Answer(NamedTuple):
    visit: Visit
    record: PageRecord
    finds: Finds = Finds()


class Crawler:
    def __init__(
        self,
        fetcher: Fetcher,
        state: CrawlState,
        options: CrawlOptions,
        wanted: Wanted,
        progress: Progress,
    ) -> None:
        site = fetcher.site
        self.fetcher, self.state, self._progress = fetcher, state, progress
        self._site, self._options, self._wanted = site, options, wanted
        self.fetched = 0
        self.failures: Counter[Message] = Counter()  # by cause
        self.is_down = self.keeps_links = False
        self.on_page: Callable[[PageRecord], object] = lambda record: None
        self.model = SiteModel(site, state.record_of, ignores_canonical=fetcher.ignores_canonical)
        self.redirects, self.sessions = Redirects(site), Sessions(fetcher)
        self.queue = Frontier(state, self._may_be_a_page, by_depth=options.max_depth is not None)
        self.queue.on_new = self.model.meet
        self.traps = Traps(self.queue, self.model.steady)
        self.follower = Follower(site, self.queue, self.traps, options.max_depth)
        self._trials = Trials(self._fetch, self.model, self.queue)
        self._required: set[str] = set()
        self._later_seeds: dict[str, None] = {}  # URLs
        self._steady_redirects: set[str] = set()  # shapes
        self._last_answered, self._failures_in_a_row = site.base_url, 0
        self._recent: deque[str] = deque(maxlen=_RECENT_PAGES)  # URLs
        self._restore()
        self.resumed = self.fetched

    def seed(self, url: str, is_start: bool = False) -> None:
        """Have the address fetched. Only from a start does --max-depth count.

        Links are followed from the starts and the home pages before any other seed is queued.
        An address is worth a request if it leads to a new page. If a sitemap's pages were known
        from the outset, none would be new, and the links that lead to them would go unread.
        """
        if (clean := self._site.own_url(url)) is None:
            return
        if is_start or clean in self._site.roots or not self.follower.follows_links:
            self._queue_seed(clean, is_start)
        else:
            self._later_seeds[clean] = None

    def ask_again(self, url: str) -> None:
        """Queue an address again that has answered, or that was given no request."""
        if record := self.state.record_of(url):
            if record.is_requested:
                self.fetched -= 1
            self.state.forget(url)
            self.queue.enqueue(Visit(url, depth=self._options.max_depth or 0, is_required=True))

    def run(self) -> None:
        """Crawl until the queue is empty, the page limit is reached or the site is down."""
        try:
            if not self.queue:
                self._queue_later_seeds()
            if self.queue:
                self.fetcher.run(self._run, self._options)
        finally:
            self.state.save(self.traps.found)

    def finish(self) -> None:
        """Complete the model. What only the crawl needed makes room for the results."""
        self.model.in_traps = self.traps.stale_among(self.state.pages())
        self.queue.close()
        self.follower.close()

    def pages(self) -> Iterator[PageRecord]:
        for record, _ in self.state.pages():
            if self.follower.is_only_followed(record.url):
                continue
            if record.canonical and self._leads_back(record.canonical, record.url):
                fault = Message(
                    "its canonical, {canonical}, redirects back to it", canonical=record.canonical
                )
                yield record._replace(canonical=None, bad_canonical=fault)
            else:
                yield unless_a_notice(record, self.model)

    def _queue_seed(self, url: str, is_start: bool = False) -> None:
        if url not in self.queue:
            # Or else each crawl would go further into a trap than the one before.
            leads_on = not self.traps.holds(url)
            depth = 0 if is_start else self._options.max_depth or 0
            self.queue.add(Visit(url, depth=depth, leads_on=leads_on, is_required=True))
        elif self.state.is_waiting(url):
            self._required.add(url)
        elif self.state.was_spared(url):
            self.ask_again(url)

    def _queue_later_seeds(self) -> None:
        seeds, self._later_seeds = self._later_seeds, {}
        is_cut_short = bool(self.queue)
        for url in seeds:
            self._queue_seed(url)
        if seeds and is_cut_short:
            self.queue.put_first(seeds)

    def _restore(self) -> None:
        """What gave no page may have come from the very trouble that stopped the crawl."""
        self.traps.found = {
            kind: (url, Trap(trap)) for kind, (url, trap) in self.state.traps().items()
        }
        for record, _ in self.state.pages():
            self.model.add(record)
        unfit = [r.url for r, _ in self.state.pages() if not self._is_settled(r)]
        for url in unfit:
            self.state.forget(url)
        for url, trap_depth, depth, is_done in self.state.known():
            visit = Visit(url, trap_depth=trap_depth, depth=depth)
            self.sessions.restore(url)
            self.queue.restore(visit, is_done or not self.traps.admits(visit))
            if is_done:
                self.fetched += 1

    def _is_settled(self, record: PageRecord) -> bool:
        self._trials.note(record)
        if record.is_requested and not record.noindex and (record.not_a_page or record.canonical):
            return True
        return is_listed(unless_a_notice(record, self.model), self.model)

    def _leads_back(self, link: str, url: str) -> bool:
        own = comparison_key(url)
        return link != url and self.redirects.key(link) != own == self.redirects.end_of(link)

    def _may_be_a_page(self, url: str) -> bool:
        return not (
            self._site.excludes(url) or self.follower.is_only_followed(url) or self._is_file(url)
        )

    def _is_file(self, url: str) -> bool:
        return names_a_file(url) and not (self.fetcher.lists_documents and names_a_document(url))

    async def _run(self) -> None:
        self._turns = asyncio.Semaphore(self._options.concurrency)
        self._started, self._reported = (time.monotonic(), self.fetched), 0.0
        if self._later_seeds:
            # The links must not use up the requests that those seeds need.
            await self._run_rounds(self._options.max_pages - len(self._later_seeds))
            self._queue_later_seeds()
        await self._run_rounds(self._options.max_pages)
        if not self.is_down:
            await self._trials.ask_for_missing_pages()

    async def _run_rounds(self, most_pages: int) -> None:
        while not self.is_down and (room := most_pages - self.fetched) > 0:
            if visits := self.queue.next_round(min(room, _ROUND)):
                await self._visit_all(visits)
            elif not self._give_up():
                break

    async def _visit_all(self, visits: list[Visit]) -> None:
        waiting, answers = deque(visits), list[_Answer]()
        async with aclosing(self._answers_to(visits)) as records:
            async for record in records:
                answers.append(await self._take_in(waiting.popleft(), record))
                self._report(len(waiting))
                if self.is_down:
                    break
        for visit in waiting:
            self.queue.enqueue(visit)
        # A page is judged by the others of its round too.
        for answer in answers:
            self._learn(answer if self.is_down else await self._after_trials(answer))
        self.queue.review((answer.visit.url for answer in answers), self._is_listed)
        if self.traps.found:
            self.queue.drop(lambda visit: not self.traps.admits(visit))

    async def _answers_to(self, visits: list[Visit]) -> AsyncGenerator[PageRecord, None]:
        """Yield the records in the order of the visits, while later ones are being requested."""
        answers = deque(asyncio.Future[Download]() for _ in visits)
        jobs = zip(visits, list(answers), strict=True)

        async def work() -> None:
            for visit, answer in jobs:
                try:
                    answer.set_result(await self._answer_to(visit))
                except Exception as error:
                    answer.set_exception(error)
                    return

        workers = [asyncio.create_task(work()) for _ in visits[: self._options.concurrency]]
        try:
            while answers:
                yield await finished(await answers.popleft())
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    async def _answer_to(self, visit: Visit) -> Download:
        is_required = visit.is_required or visit.url in self._required
        if not is_required and wording.names_an_action(visit.url):
            return PageRecord(visit.url, is_requested=False)
        async with self._turns:
            return await self.fetcher.download(visit.url, self._wanted)

    async def _fetch(self, url: str) -> PageRecord:
        async with self._turns:
            return await self.fetcher.fetch(url, self._wanted)

    async def _take_in(self, visit: Visit, record: PageRecord) -> _Answer:
        if not visit.is_required and self._is_file(visit.url) and self._is_no_file(record):
            # A file's failure is no outage of the pages, and a check asks for each file anyway.
            record = PageRecord(visit.url, not_a_page=NonPage.NOT_HTML, is_requested=False)
        if not record.is_requested:
            self.state.done(record, self.traps.found)
            return _Answer(visit, record)
        await self.sessions.try_links(record.links)
        if not self.follower.is_only_followed(visit.url):
            self.model.add(record)
            self._trials.note(record)
            record = await self._trials.with_counters(record)
        await self._count(unless_a_notice(record, self.model))
        is_random = record.redirect and await self._is_random(record)
        finds = Finds() if is_random else self.follower.follow(record, visit)
        self.redirects.add(record)
        self.on_page(record)
        return _Answer(visit, self._store(record), finds)

    async def _after_trials(self, answer: _Answer) -> _Answer:
        if record := await self._trials.with_changing_lines(answer.record):
            answer = answer._replace(record=self._store(record))
        if plain := await self._trials.plainest(answer.record):
            visit = answer.visit._replace(url=plain.url)
            self.queue.add_as_done(visit)
            self._note_variant(answer.visit.url, plain.url)
            self._learn(await self._take_in(visit, plain))
        return answer

    def _store(self, record: PageRecord) -> PageRecord:
        # A page that may answer "not modified" has to remember its links.
        record = record if record.validators or self.keeps_links else record._replace(links=())
        self.state.done(record, self.traps.found)
        return record

    def _is_no_file(self, record: PageRecord) -> bool:
        """Tell whether an address that ends like a file has failed, and none like it is a page."""
        home = self.model.record_of(self._site.base_url)
        # An application's server sends its front page for a file that is missing.
        if is_shell(record) or (home and record.body and record.body == home.body):
            return True
        return bool(record.outage or record.broken) and not self.queue.is_promising(record.url)

    async def _count(self, record: PageRecord) -> None:
        self.fetched += 1
        self._recent.append(record.url)
        self._failures_in_a_row = self._failures_in_a_row + 1 if record.outage else 0
        if record.outage:
            self.failures[record.outage.message] += 1
            self.is_down = await self._seems_down() or self.is_down
        else:
            self._last_answered = record.url

    def _learn(self, answer: _Answer) -> None:
        record, model, url = answer.record, self.model, answer.visit.url
        is_unread = record.is_blocked or record.is_off_limits or record.outage
        if is_unread or not (record.is_requested or record.not_a_page):
            return  # nothing was seen of the page
        found = classify(record, model) if self.queue.is_on_trial(url) else None
        is_page = not (is_ruled_out(record, model) or self.follower.is_only_followed(url))
        is_page = is_page and (found is None or found.is_listed) and not answer.finds.is_empty_date
        if is_page or answer.finds.is_promising:
            result = VisitResult.NEW
        elif found and (found.kind, found.rank) == (Kind.COPY, Rank.PROVEN):
            result = VisitResult.COPY
        elif record.broken or record.noindex or (found and found.kind in _HIDING_KINDS):
            result = VisitResult.HIDDEN
        else:
            result = VisitResult.NOTHING
        named = self._site.own_url(record.redirect or record.canonical or "")
        plainer = None if is_page else found.original if found else named
        self.queue.learn(url, result, is_page, plainer)
        if found:
            self._note_variant(url, plainer)

    def _note_variant(self, url: str, plain: str | None) -> None:
        """Tell `on_page` that a link to `url` leads to the page at `plain`, with fewer parameters.

        The site has not said so, but the crawl lists the plain address because of that link.
        """
        if plain and Address.of(url).extends(Address.of(plain)):
            self.on_page(PageRecord(url, canonical=plain, is_requested=False))

    def _is_listed(self, url: str) -> bool:
        record = self.model.record_of(url)
        return record is not None and is_listed(record, self.model)

    def _give_up(self) -> bool:
        """Record the addresses that get no request. Tell whether some need one after all."""
        for visit, plain in self.queue.give_up():
            page = self.model.record_of(plain) if plain else None
            if visit.url in self._required or (page and (page.broken or page.outage)):
                self.queue.enqueue(visit._replace(is_required=True))
            else:
                self.traps.note_unrequested(visit)
                self._note_variant(visit.url, plain)
                kind = NonPage.NOT_HTML if self._is_file(visit.url) else None
                record = PageRecord(visit.url, not_a_page=kind, is_requested=False)
                self.state.done(record, self.traps.found)
        return bool(self.queue)

    def _report(self, in_round: int) -> None:
        now = time.monotonic()
        if now - self._reported < SECONDS_BETWEEN_REPORTS:
            return
        self._reported, queued = now, len(self.queue) + in_round
        rate = (self.fetched - self._started[1]) / max(now - self._started[0], 0.001)
        busiest = commonest_shapes(self._recent)[:_BUSIEST_SHAPES]
        shapes = ", ".join(shape for shape, _ in busiest)
        detail = (
            f"pages, {queued:,} queued, {rate:.0f} a second, {self.failures.total():,} errors; "
            f"now mostly {shapes}"
        )
        self._progress("Crawling", self.fetched, self.fetched + queued, detail)

    async def _is_random(self, record: PageRecord) -> bool:
        """A link to a random page would make each crawl's list another."""
        target, shape = self._site.own_url(record.redirect or ""), Address.of(record.url).shape
        is_for_now = record.redirect_status and is_temporary(record)
        if not (target and is_for_now and self.follower.follows_links):
            return False
        is_known = target in self.queue or shape in self._steady_redirects
        if is_known or names_in_query(target, record.url):
            return False
        for _ in range(_STEADY_ANSWERS - 1):
            again = (await self._fetch(record.url)).redirect
            if again and self._site.own_url(again) != target:
                return True
        self._steady_redirects.add(shape)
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
        return bool((await self._fetch(self._last_answered)).outage)
