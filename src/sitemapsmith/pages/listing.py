"""Which of a site's pages are listed, and as what."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.clean import urls
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.facts import NOT_HTML, PageFacts
from sitemapsmith.model.issues import Action, Note, Remark
from sitemapsmith.model.options import PageOptions
from sitemapsmith.model.page import Page
from sitemapsmith.pages.languages import LanguageFolders
from sitemapsmith.sources.records import columns_batch, page_columns
from sitemapsmith.text.display import plural
from sitemapsmith.text.encoding import comparison_key

# Gives the same text for all the URLs that lead to one page.
Identity = Callable[[str], str]
_PAGES_A_BATCH = 2000
_MAX_HOPS = 10


class Verdict(NamedTuple):
    """The URL that a page is listed as, or else why it is not."""

    url: str
    objection: Remark | None = None


def judge(
    facts: PageFacts, site: Site, identity: Identity, *, by_canonical: bool = True
) -> Verdict:
    def against(rule: str, message: str, action: Action = Action.SKIPPED) -> Verdict:
        return Verdict(facts.url, Remark(rule, action, message))

    def is_itself(url: str) -> bool:
        clean, flags = site.cleaner.clean(url)
        return not flags & (urls.UNUSABLE | urls.ELSEWHERE) and identity(clean) == identity(
            facts.url
        )

    if facts.is_blocked:
        return against("page-blocked", "robots.txt disallows it")
    if facts.is_off_limits:
        message = f"robots.txt lets {facts.engine} fetch it, but not sitemapsmith"
        return against("page-not-checked", message, Action.LEFT_OUT)
    if facts.outage:
        return against("page-unreachable", facts.outage, Action.LEFT_OUT)
    if facts.broken:
        # A status is the site's own word. A loop, or markup that we cannot read, is a fault.
        action = Action.SKIPPED if facts.broken.startswith("HTTP") else Action.LEFT_OUT
        return against("page-broken", facts.broken, action)
    if facts.redirect and (facts.redirect_status or not is_itself(facts.redirect)):
        return against("page-redirects", f"redirects to {facts.redirect}")
    if facts.noindex:
        return against("page-noindex", "marked noindex")
    if facts.expires is not None and facts.expires < time.time():
        return against("page-noindex", "its unavailable_after date has passed")
    if facts.not_a_page:
        return against("not-a-page", facts.not_a_page)
    if not facts.canonical or not by_canonical or facts.canonical == facts.url:
        return Verdict(facts.url)
    if is_itself(facts.canonical):
        return Verdict(site.cleaner.clean(facts.canonical)[0])
    return against("page-not-canonical", f"its canonical is {facts.canonical}")


class Listing:
    """Gathers pages, then gives them as batches once every page's chosen URL is known."""

    def __init__(self, name: str, site: Site, options: PageOptions, identity: Identity) -> None:
        self.count = 0
        self._name, self._site, self._options, self._identity = name, site, options, identity
        self._urls: dict[str, str] = {}  # by identity: what the page is listed as
        self._redirects: dict[str, str] = {}  # by identity
        self._unfit: list[str] = []
        self._copies: list[tuple[str, str, str]] = []  # file, URL and canonical on the site
        self._batches: list[Batch] = []
        self._canonicals: Counter[bool] = Counter()  # by whether they lead off the site
        self._foreign_canonical = ""
        self._folders = LanguageFolders(site)

    def verdict(self, facts: PageFacts) -> Verdict:
        by_canonical = not self._options.ignore_canonical
        return judge(facts, self._site, self._identity, by_canonical=by_canonical)

    def add(
        self, pages: Iterable[PageFacts], lastmod_of: Callable[[PageFacts, str], str | None]
    ) -> None:
        remaining = iter(pages)
        while chunk := list(islice(remaining, _PAGES_A_BATCH)):
            listed = []
            notes: list[Note] = []
            for facts in chunk:
                url = self._decide(facts, notes)
                if url:
                    page = Page(url, lastmod_of(facts, url), images=facts.images)
                    page.alternates = facts.alternates  # type: ignore[assignment]
                    listed.append(page)
            self.add_pages(listed, notes)

    def add_pages(self, pages: list[Page], notes: list[Note]) -> None:
        batch = columns_batch(self._name, page_columns(pages), [None] * len(pages))
        batch.notes, batch.has_every_page, batch.date_column = notes, True, "modified time"
        self.count += len(pages)
        self._batches.append(batch)

    def unfit_urls(self) -> list[str]:
        """Those that were seen to be no page to index, whatever another source says."""
        return [url for url in self._unfit if self._identity(url) not in self._urls]

    def listed_as(self, href: str) -> str | None:
        """The listed page that a link leads to, through any redirects."""
        for _ in range(_MAX_HOPS):
            url, flags = self._site.cleaner.clean(href)
            key = None if flags & (urls.UNUSABLE | urls.ELSEWHERE) else self._identity(url)
            if key is None or key in self._urls or key not in self._redirects:
                return key and self._urls.get(key)
            href = self._redirects[key]
        return None

    def batches(self, is_only_source: bool = True) -> Iterator[Batch]:
        if self._canonicals[True] > self.count and not self._canonicals[False]:
            raise UsageError(
                f"Every canonical link in {self._name} points outside {self._site.base_url}, such "
                f"as {self._foreign_canonical}. Nothing was published. Correct --base-url or the "
                "generator's base URL, or add --ignore-canonical."
            )
        yield Batch(
            self._name, hints=self._folders.hints(), notes=list(self._lost_copies(is_only_source))
        )
        while self._batches:
            batch = self._batches.pop(0)
            if batch.alternates is not None:
                targets = {
                    href: self._link_target(href) for href in batch.alternates["href"].unique()
                }
                batch.alternates = batch.alternates.with_columns(pl.col("href").replace(targets))
            yield batch

    def _link_target(self, href: str) -> str:
        """A link as it should be: to the URL that its page is listed as, if that is another."""
        url = self._site.cleaner.clean(href)[0]
        chosen = self.listed_as(href) or url
        return href if comparison_key(chosen) == comparison_key(url) else chosen

    def _lost_copies(self, is_only_source: bool) -> Iterator[Note]:
        """Leaving out a copy loses nothing only while its original is listed."""
        unfit = set(map(self._identity, self._unfit))
        for file, url, canonical in self._copies:
            if not is_only_source and self._identity(canonical) not in unfit:
                continue  # another source may list it
            if (
                self._site.wants(url)
                and self._site.wants(canonical)
                and not self.listed_as(canonical)
            ):
                message = (
                    f"its canonical, {canonical}, is no page that can be listed, so neither is"
                )
                yield Note("bad-canonical", Action.LEFT_OUT, message, file, None, url)

    def _decide(self, facts: PageFacts, notes: list[Note]) -> str | None:
        url, objection = self.verdict(facts)
        file, rule = facts.file or self._name, objection and objection.rule
        if facts.canonical and not self._options.ignore_canonical:
            self._count_canonical(facts, file, rule)
        if objection:
            notes.append(Note(*objection, file, None, facts.url))
            if rule == "page-redirects" and facts.redirect:
                self._redirects[self._identity(url)] = facts.redirect
            if not facts.is_off_limits and facts.not_a_page != NOT_HTML:
                self._unfit.append(url)
            return None
        notes += [Note(*remark, file, None, url) for remark in page_remarks(facts)]
        self._urls.setdefault(self._identity(url), url)
        self._folders.add(url, facts.lang)
        return url

    def _count_canonical(self, facts: PageFacts, file: str, rule: str | None) -> None:
        if rule is None:
            self._canonicals[False] += 1
        elif rule == "page-not-canonical" and facts.canonical:
            canonical, flags = self._site.cleaner.clean(facts.canonical)
            is_foreign = bool(flags & (urls.ELSEWHERE | urls.LOCALHOST))
            self._canonicals[is_foreign] += 1
            if is_foreign:
                self._foreign_canonical = facts.canonical
            else:
                self._copies.append((file, facts.url, canonical))


def page_remarks(facts: PageFacts) -> Iterator[Remark]:
    """What is wrong with a page that is listed all the same."""
    if facts.bad_canonical:
        yield Remark("bad-canonical", Action.WARNING, facts.bad_canonical)
    if facts.stray_links:
        message = "hreflang or canonical links lie after the end of the head, and do not count"
        yield Remark("hreflang-outside-head", Action.WARNING, message)
    if facts.damaged_links:
        message = f"{plural(facts.damaged_links, 'link')} cannot be read in the page's encoding"
        yield Remark("page-encoding", Action.WARNING, message)
