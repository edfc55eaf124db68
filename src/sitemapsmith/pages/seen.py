"""What a folder or a crawl saw of a site's pages, as rows of the page table."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from sitemapsmith.clean import urls
from sitemapsmith.model.batch import Alias, Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import Links
from sitemapsmith.model.records import PERMANENT_STATUSES, Kind, Observation, PageRecord, Rank
from sitemapsmith.model.rules import Action
from sitemapsmith.pages.blobs import Blob, BlobStore, compressed, decompressed
from sitemapsmith.pages.classify import Classification, classify, leads_away
from sitemapsmith.pages.declarations import BAD_CANONICAL, canonical_conflicts, declaration_issues
from sitemapsmith.pages.lastmod import LastmodOf, no_date
from sitemapsmith.pages.site_model import SiteModel
from sitemapsmith.pages.suggestions import LanguageFolders, patterns_for
from sitemapsmith.policy.returns import BAD_TARGET
from sitemapsmith.policy.verdict import (
    DUPLICATE_PAGE,
    PAGE_NOT_CANONICAL,
    Mention,
    Standing,
    judge,
)
from sitemapsmith.text.display import plural
from sitemapsmith.text.encoding import comparison_key

_PAGES_A_BATCH = 5000
URLS_A_BATCH = 100_000  # of its pages, their links and their images
_MAX_HOPS = 10
_FIT = Observation()
_COLUMNS = ("loc", "file", "seen", "lastmod", "alternates", "images")
# Most pages give no cause for any objection, and so are one case.
_verdict_on = lru_cache(256)(partial(judge, Mention.NONE))


class _Known(NamedTuple):
    url: str  # what the page is listed as, if it can be
    standing: Standing
    has_canonical: bool
    failure: str | None
    redirect: str | None
    status: int | None
    canonical: str | None  # if that is all that speaks against it
    is_dead: bool


class SeenPages:
    """With `keeps_records`, `fit` has each page that can be listed, and the URL to list."""

    def __init__(self, name: str, model: SiteModel, keeps_records: bool = False) -> None:
        self.fit: list[tuple[PageRecord, str]] = []
        self.traits: dict[str, tuple[str | None, Blob]] = {}  # by URL: its lang and traits
        self.doubtful: dict[str, Classification] = {}  # by URL
        self.copies: list[Issue] = []  # each has its original as the result
        self.count = 0
        self._name, self._model, self._site = name, model, model.site
        self._by_canonical, self._keeps_records = not model.ignores_canonical, keeps_records
        self._originals: dict[str, str] = {}  # of the copies; both are identities
        self._overruled: list[tuple[str, str]] = []  # what --keep names in vain, and why
        self._known: dict[str, _Known] = {}  # by identity
        self._blobs = BlobStore()
        self._batches: list[tuple[Batch, Blob]] = []  # each with its columns
        self._link_sets: dict[Links, Links] = {}  # alike values of a batch are held once
        self._inherited: dict[str, Links] = {}  # by URL
        self.has_inherited_links = False
        self._disowned: list[tuple[str, str, str]] = []  # file, URL and canonical
        self._counts = Counter[str]()  # of the pages that are fit, and of those with a canonical
        self._folders = LanguageFolders(model.site)

    def identity(self, url: str) -> str:
        """The same for all the URLs of one page, its copies included."""
        key = self._model.identity(url)
        while key in self._originals:
            key = self._originals[key]
        return key

    def observe(self, record: PageRecord) -> tuple[str, Observation]:
        """The page's URL, as its canonical spells it, and what bears on its verdict."""
        return self._observe(record, classify(record, self._model))

    def _observe(self, record: PageRecord, found: Classification | None) -> tuple[str, Observation]:
        canonical = record.canonical if self._by_canonical else None
        canonical = None if canonical == record.url else canonical
        respelled = canonical and self._same_page(canonical, record.url)
        redirect = record.redirect if leads_away(record, self._model) else None
        seen = Observation(
            is_blocked=record.is_blocked,
            only_open_to=record.engine if record.is_off_limits else None,
            outage=record.outage,
            broken=record.broken,
            redirect=redirect and f"redirects to {redirect}",
            noindex=record.noindex,
            has_expired=record.expires is not None and record.expires < time.time(),
            not_a_page=record.not_a_page,
            canonical=None if respelled else canonical,
        )
        if found:
            seen = seen._replace(kind=found.kind, rank=found.rank, reason=found.reason)
        return respelled or record.url, seen

    def objection_to(self, record: PageRecord) -> Issue | None:
        return _verdict_on(self.observe(record)[1]).objection

    def add(self, pages: Iterable[PageRecord], lastmod_of: LastmodOf = no_date) -> None:
        remaining = iter(pages)
        while batch := self._next_batch(remaining, lastmod_of):
            columns = self._blobs.put(compressed(batch.columns))
            self._batches.append((replace(batch, columns={}), columns))
            self.count += batch.rows

    def listed_urls(self) -> Iterator[str]:
        return (page.url for page in self._known.values() if page.standing == Standing.LISTED)

    def knows(self, url: str) -> bool:
        return self.identity(url) in self._known

    def listed_as(self, href: str) -> str | None:
        """The listed page that a link leads to, through any redirects."""
        hops = self._hops(href)
        return hops[-1].url if hops and hops[-1].standing == Standing.LISTED else None

    def original_of(self, href: str) -> str | None:
        """The listed page that a link leads to, through any redirects and canonical links."""
        hops = self._hops(href)
        for _ in range(_MAX_HOPS):
            if hops and hops[-1].canonical:
                hops = self._hops(hops[-1].canonical)
        return hops[-1].url if hops and hops[-1].standing == Standing.LISTED else None

    def dead_end(self, href: str) -> str | None:
        """How a link proves to lead to no page, if it does."""
        hops = self._hops(href)
        return self._chain(href) if hops and (hops[-1].is_dead or hops[-1] in hops[:-1]) else None

    def has_moved(self, url: str) -> bool:
        page = self._known.get(self.identity(url))
        return bool(page and (page.redirect or page.canonical))

    def is_selector(self, url: str) -> bool:
        """Whether it may be sending each visitor to a page in their own language."""
        page = self._known.get(self.identity(url))
        is_temporary = page and page.status and page.status not in PERMANENT_STATUSES
        return bool(is_temporary and self.listed_as(url))

    def alias_of(self, url: str, is_link: bool) -> Alias | None:
        """A link follows redirects. An entry does not: where it leads has an entry of its own."""
        page = self._known.get(self.identity(url))
        if page and page.redirect and is_link and (end := self.listed_as(url)):
            issue = Issue(BAD_TARGET.mended, f"alternate: {self._chain(url)}")
            return Alias(end, issue, self.is_selector(url))
        if page is None or page.url == url:
            return None
        target = self._site.own_url(page.url) or url
        if not page.has_canonical or comparison_key(target) == comparison_key(url):
            return Alias(target)
        rule = BAD_TARGET if is_link else PAGE_NOT_CANONICAL
        return Alias(target, Issue(rule.mended, f"its canonical is {target}"))

    def batches(self) -> Iterator[Batch]:
        """Only now that all pages are known can it be said where each link and redirect leads."""
        while self._batches:
            batch, columns = self._batches.pop(0)
            batch.columns = decompressed(columns.read())
            batch.columns["seen"] = [
                self._with_its_end(url, seen) if seen.redirect else seen
                for url, seen in zip(batch.locs, batch.observations, strict=True)
            ]
            if self._inherited:
                rows = zip(batch.locs, batch.link_sets, strict=True)
                batch.columns["alternates"] = [self._sound_links(url) or own for url, own in rows]
                self._link_sets.clear()
            yield replace(batch, alias_of=self.alias_of)

    def about_the_site(self, is_only_source: bool = True) -> Batch:
        """For a build: what no single page shows. Leaving out a copy loses nothing only while its
        original is listed.
        """
        site, hints = self._site, [*self._folders.hints(), *self._hints()]
        batch = Batch(self._name, issues=[*self.copies], hints=hints, patterns=self._patterns())
        away = urls.ELSEWHERE | urls.LOCALHOST
        foreign = [href for *_, href in self._disowned if site.cleaner.clean(href)[1] & away]
        is_every_one = len(foreign) == len(self._disowned) + self._counts["canonical"]
        if is_every_one and len(foreign) > self._counts["fit"]:
            raise UsageError(
                f"Every canonical link in {self._name} points outside {site.base_url}, such as "
                f"{foreign[-1]}. Nothing was published. Correct --base-url or the generator's "
                "base URL, or add --ignore-canonical."
            )
        for file, url, href in self._disowned:
            canonical, flags = site.cleaner.clean(href)
            # Where the original was not seen, another source may list it.
            is_lost = (is_only_source or self.knows(canonical)) and not self.original_of(canonical)
            is_wanted = site.wants(url) and site.wants(canonical)
            if is_lost and is_wanted and not flags & away:
                message = f"its canonical, {canonical}, cannot be listed, so neither is"
                rule = BAD_CANONICAL.with_action(Action.LEFT_OUT)
                batch.issues.append(Issue(rule, message, file, None, url))
        return batch

    def _hints(self) -> Iterator[str]:
        if self._overruled:
            url, why = self._overruled[0]
            pages = plural(len(self._overruled), "page")
            yield f"--keep cannot list {pages} that the site rules out, such as {url}: {why}."

    def _patterns(self) -> dict[str, str]:
        listed = self.listed_urls() if self.doubtful else ()
        doubts = {url: found[:3] for url, found in self.doubtful.items()}
        return patterns_for(doubts, [url for url in listed if url not in doubts])

    def _with_its_end(self, url: str, seen: Observation) -> Observation:
        chain = self._chain(url) or seen.redirect
        return seen._replace(redirect=chain, is_selector=self.is_selector(url))

    def _next_batch(self, pages: Iterator[PageRecord], lastmod_of: LastmodOf) -> Batch | None:
        batch = Batch(self._name, has_every_page=True, date_column="modified time")
        rows, size = [], 0
        for record in pages:
            found = classify(record, self._model)
            if found and found.original and found.rank == Rank.PROVEN:
                self._add_copy(record, found.reason, found.original)
                continue
            rows.append(self._row(record, found, lastmod_of, batch.issues))
            size += 1 + len(record.sitemap_links or record.alternates) + len(record.images)
            if len(rows) == _PAGES_A_BATCH or size >= URLS_A_BATCH:
                break
        self._link_sets.clear()
        if not rows:
            return None
        columns = zip(_COLUMNS, zip(*rows, strict=True), strict=True)
        batch.columns = {name: values for name, values in columns if any(values)}
        return batch

    def _add_copy(self, record: PageRecord, why: str, original: str) -> None:
        """It gets no row, as whatever names it stands for its original."""
        if (key := self._model.identity(record.url)) != self.identity(original):
            self._originals[key] = self._model.identity(original)
        if self._site.wants(record.url) and not record.canonical:
            file = record.file or self._name
            self.copies.append(Issue(DUPLICATE_PAGE, why, file, None, record.url, result=original))

    def _row(
        self,
        record: PageRecord,
        found: Classification | None,
        lastmod_of: LastmodOf,
        issues: list[Issue],
    ) -> tuple[object, ...]:
        url, seen = self._observe(record, found)
        standing, objection = _verdict_on(seen)[:2]
        url = record.url if objection else url
        # A check names the page itself as the place; a build names its source.
        file = record.file or (url if self._keeps_records else self._name)
        has_canonical = bool(record.canonical and self._by_canonical and not objection)
        redirect = record.redirect if seen.redirect else None
        is_soft_404 = (seen.kind, seen.rank) == (Kind.ERROR, Rank.PROVEN)
        failure = seen.reason if is_soft_404 else seen.broken or seen.outage
        original = seen.canonical if objection and objection.rule == PAGE_NOT_CANONICAL else None
        ending = failure, redirect, record.redirect_status, original, record.is_dead or is_soft_404
        page = _Known(url, standing, has_canonical, *ending)
        # a.html may be a stub beside a.htm; the page that can be listed stands for both.
        if standing < self._known.setdefault(key := self.identity(url), page).standing:
            self._known[key] = page
        if found and found.rank != Rank.PROVEN:
            self.doubtful[url] = found
        if objection:
            if self._site.keeps(url) and not objection.rule.is_unread:
                self._overruled.append((url, objection.message))
            if original:
                self._disowned.append((file, url, original))
            if objection.rule.action != Action.HELD_BACK:
                return url, file, seen, None, None, None
            # A list may yet have the page, and then its entry needs all this.
            lastmod = lastmod_of(record, url, self._model)
            return url, file, seen, lastmod, tuple(record.alternates), record.images or None
        self._counts["fit"] += 1
        self._counts["canonical"] += has_canonical
        if self._keeps_records:
            self.fit.append(
                (record._replace(fingerprint=None) if record.fingerprint else record, url)
            )
        if record.traits:
            self.traits[url] = record.lang, self._blobs.put(record.traits.encode())
        if self._site.wants(url):
            faults = list(declaration_issues(record))
            if record.canonical and has_canonical:
                faults += canonical_conflicts(record.canonical, self._site)
            issues += (issue.at(file, None, url) for issue in faults)
        links = tuple(record.alternates)
        links = self._link_sets.setdefault(links, links)
        if record.sitemap_links:
            self._inherited[url] = tuple(record.sitemap_links)
        named = record.sitemap_links or links
        own = [code for code, href in named if href == url]
        respelled = (code for code, href in named if self._same_page(href, url))
        self._folders.add(url, record.lang, own or respelled)
        lastmod = lastmod_of(record, url, self._model)
        return url, file, seen if found else _FIT, lastmod, links, record.images or None

    def _sound_links(self, url: str) -> Links:
        """A generator also names versions that cannot be listed. That is no fault of the page's."""
        links = self._inherited.get(url, ())
        sound = tuple(
            link for link in links if self.listed_as(link[1]) or not self._site.own_url(link[1])
        )
        if len({href for _, href in sound}) < 2:
            return ()
        self.has_inherited_links = True
        return self._link_sets.setdefault(sound, sound)

    def _same_page(self, href: str, url: str) -> str | None:
        clean = self._site.own_url(href)
        return clean if clean and self.identity(clean) == self.identity(url) else None

    def _hops(self, href: str | None) -> list[_Known]:
        """The pages that a link passes. In a loop, the last of them is there twice."""
        hops: list[_Known] = []
        while href and (url := self._site.own_url(href)) and len(hops) <= _MAX_HOPS:
            if (page := self._known.get(self.identity(url))) is None:
                break
            href = None if page in hops else page.redirect
            hops.append(page)
        return hops

    def _chain(self, url: str) -> str:
        hops = self._hops(url)
        redirects = (hop for hop in dict.fromkeys(hops) if hop.redirect)
        steps = [f"{hop.status or 'a refresh'} to {hop.redirect}" for hop in redirects]
        end = hops and ("a loop" if hops[-1] in hops[:-1] else hops[-1].failure)
        return ", then ".join([*steps, end] if end else steps)
