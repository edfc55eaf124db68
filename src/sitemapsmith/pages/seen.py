"""Turning the records of a folder or a crawl into rows for the pipeline.

`SeenPages` works in two passes, because a link can only be followed once all pages are known.

1. `add` classifies each record, and makes a row of it: its URL, what was observed there, its date,
   its hreflang links and its images. The rows wait in a blob store. Only a small `_KnownPage` stays
   in memory for each. A proven copy gets no row, and shares its original's identity from then on.
2. `batches` gives the rows out, with the end of each redirect filled in.

Between the two, jobs and rules ask it where a link leads: `listed_as`, `original_of`, `dead_end`
and `alias_of`. `about_the_site` adds what only all pages together show.

A page's *identity* is a key that is the same for all its URLs, such as /a/ and /a/index.html.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial, reduce
from typing import NamedTuple

from sitemapsmith.clean import urls
from sitemapsmith.model.batch import Alias, Batch
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import Links
from sitemapsmith.model.records import (
    PERMANENT_STATUSES,
    Kind,
    NonPage,
    Observation,
    PageRecord,
    Rank,
)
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
    Inclusion,
    Mention,
    Verdict,
    judge,
)
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message, joined

_PAGES_A_BATCH = 5000
URLS_A_BATCH = 100_000  # a batch also ends at so many URLs of pages, links and images
_MAX_HOPS = 10  # a link is followed through so many redirects, and so many canonical links
_NOTHING_OBSERVED = Observation()  # most rows share this one object
# Most pages give no cause for any objection, and so are one case.
_verdict_on = lru_cache(256)(partial(judge, Mention.NONE))


class _PageRow(NamedTuple):
    """A row for the pipeline. Each field is named as its column is."""

    loc: str
    file: str
    seen: Observation
    lastmod: str | None = None
    alternates: Links | None = None
    images: Sequence[str] | None = None


class _KnownPage(NamedTuple):
    """All that is needed of a page to tell where a link to it leads."""

    url: str  # what the page is listed as, if it can be
    inclusion: Inclusion
    names_itself: bool  # it can be listed, and its canonical link gives that URL
    failure: Message | None  # why there is no page, or why none was seen
    redirect: str | None
    redirect_status: int | None
    canonical: str | None  # another page, if that is all that speaks against this one
    is_dead: bool  # a visitor finds nothing there

    @property
    def is_listed(self) -> bool:
        return self.inclusion == Inclusion.LISTED


class _NonCanonical(NamedTuple):
    """A page that is left out only because its canonical link names another."""

    file: str
    url: str
    canonical: str


class SeenPages:
    """Holds what one folder or crawl saw. A check asks for `keeps_records`, to get `fit`."""

    def __init__(self, name: str, model: SiteModel, keeps_records: bool = False) -> None:
        self.count = 0  # of the rows
        self.fit: list[tuple[PageRecord, str]] = []  # each page that can be listed, and its URL
        self.traits: dict[str, tuple[str | None, Blob]] = {}  # by URL: its lang and traits
        self.doubtful: dict[str, Classification] = {}  # by URL
        self.copies: list[Issue] = []  # each has its original as the result
        self.has_inherited_links = False  # some row has hreflang links from a generator's sitemap

        self._name = name
        self._model = model
        self._site = model.site
        self._keeps_records = keeps_records
        self._known: dict[str, _KnownPage] = {}  # by identity
        self._originals: dict[str, str] = {}  # of the copies; both are identities

        # The rows, until `batches` gives them out.
        self._blobs = BlobStore()
        self._batches: list[tuple[Batch, Blob]] = []  # each with its columns
        self._link_sets: dict[Links, Links] = {}  # alike values of a batch are held once
        self._inherited_links: dict[str, Links] = {}  # by URL

        # What `about_the_site` needs.
        self._kept_in_vain: list[tuple[str, Message]] = []  # URLs that --keep cannot list, and why
        self._non_canonical: list[_NonCanonical] = []
        self._fit_pages = 0
        self._pages_naming_themselves = 0
        self._language_folders = LanguageFolders(model.site)

    # Observing one page.

    def observe(self, record: PageRecord) -> tuple[str, Observation]:
        """Return the page's URL, as its canonical spells it, and what bears on its verdict."""
        return self._observe(record, classify(record, self._model))

    def objection_to(self, record: PageRecord) -> Issue | None:
        return _verdict_on(self.observe(record)[1]).objection

    def _observe(self, record: PageRecord, found: Classification | None) -> tuple[str, Observation]:
        url, canonical = record.url, record.canonical
        if self._model.ignores_canonical or canonical == url:
            canonical = None
        elif canonical and (respelled := self._if_same_page(canonical, url)):
            url, canonical = respelled, None
        redirect = record.redirect if leads_away(record, self._model) else None
        seen = Observation(
            is_blocked=record.is_blocked,
            only_open_to=record.engine if record.is_off_limits else None,
            outage=record.outage,
            broken=record.broken,
            redirect=Message("redirects to {url}", url=redirect) if redirect else None,
            noindex=record.noindex,
            has_expired=record.expires is not None and record.expires < time.time(),
            not_a_page=record.not_a_page.message if record.not_a_page else None,
            is_unlistable=record.not_a_page == NonPage.NO_DOCUMENT,
            canonical=canonical,
        )
        if found:
            seen = seen._replace(kind=found.kind, rank=found.rank, reason=found.reason)
        return url, seen

    def _if_same_page(self, href: str, url: str) -> str | None:
        """Return the clean link, if it is another spelling of that URL."""
        clean = self._site.own_url(href)
        return clean if clean and self.identity(clean) == self.identity(url) else None

    # The first pass: from records to rows.

    def add(self, pages: Iterable[PageRecord], lastmod_of: LastmodOf = no_date) -> None:
        remaining = iter(pages)
        while batch := self._next_batch(remaining, lastmod_of):
            columns = self._blobs.put(compressed(batch.columns))
            self._batches.append((replace(batch, columns={}), columns))
            self.count += batch.rows

    def _next_batch(self, pages: Iterator[PageRecord], lastmod_of: LastmodOf) -> Batch | None:
        batch = Batch(self._name, has_every_page=True, date_column="modified time")
        rows, size = [], 0
        for record in pages:
            found = classify(record, self._model)
            if found and found.original and found.rank == Rank.PROVEN:
                self._add_copy(record, found.reason, found.original)
                continue
            rows.append(self._add_page(record, found, lastmod_of, batch.issues))
            size += 1 + len(record.sitemap_links or record.alternates) + len(record.images)
            if len(rows) == _PAGES_A_BATCH or size >= URLS_A_BATCH:
                break
        self._link_sets.clear()
        if not rows:
            return None
        columns = zip(_PageRow._fields, zip(*rows, strict=True), strict=True)
        batch.columns = {name: values for name, values in columns if any(values)}
        return batch

    def _add_copy(self, record: PageRecord, why: Message, original: str) -> None:
        """A copy gets no row, as whatever names it stands for its original."""
        if (key := self._model.identity(record.url)) != self.identity(original):
            self._originals[key] = self._model.identity(original)
        if self._site.wants(record.url) and not record.canonical:
            file = record.file or self._name
            self.copies.append(Issue(DUPLICATE_PAGE, why, file, None, record.url, result=original))

    def _add_page(
        self,
        record: PageRecord,
        found: Classification | None,
        lastmod_of: LastmodOf,
        issues: list[Issue],
    ) -> _PageRow:
        """Remember the page, add its faults to `issues`, and return its row."""
        spelled, seen = self._observe(record, found)
        verdict = _verdict_on(seen)
        objection = verdict.objection
        url = record.url if objection else spelled
        # A check names the page itself as the place; a build names its source.
        file = record.file or (url if self._keeps_records else self._name)
        page = self._remember(record, url, seen, verdict)
        if found and found.rank != Rank.PROVEN:
            self.doubtful[url] = found

        if objection:
            self._note_unfit(page, file, objection)
            if objection.rule.action != Action.HELD_BACK:
                return _PageRow(url, file, seen)
            # A list may yet have a page that is only held back, and then its entry needs the rest.
        else:
            self._note_fit(record, page)
            issues += (fault.at(file, None, url) for fault in self._faults_of(record, page))
            if not found:
                seen = _NOTHING_OBSERVED
        links = tuple(record.alternates)
        return _PageRow(
            loc=url,
            file=file,
            seen=seen,
            lastmod=lastmod_of(record, url, self._model),
            alternates=self._link_sets.setdefault(links, links),
            images=record.images or None,
        )

    def _remember(
        self, record: PageRecord, url: str, seen: Observation, verdict: Verdict
    ) -> _KnownPage:
        objection = verdict.objection
        has_canonical = bool(record.canonical) and not self._model.ignores_canonical
        is_non_canonical = objection and objection.rule == PAGE_NOT_CANONICAL
        is_soft_404 = (seen.kind, seen.rank) == (Kind.ERROR, Rank.PROVEN)
        failure = seen.broken or seen.outage
        page = _KnownPage(
            url=url,
            inclusion=verdict.inclusion,
            names_itself=has_canonical and not objection,
            failure=seen.reason if is_soft_404 else failure and failure.message,
            redirect=record.redirect if seen.redirect else None,
            redirect_status=record.redirect_status,
            canonical=seen.canonical if is_non_canonical else None,
            is_dead=record.is_dead or is_soft_404,
        )
        # a.html may be a stub beside a.htm; the page that can be listed stands for both.
        key = self.identity(url)
        if key not in self._known or page.inclusion < self._known[key].inclusion:
            self._known[key] = page
        return page

    def _note_unfit(self, page: _KnownPage, file: str, objection: Issue) -> None:
        if self._site.keeps(page.url) and not objection.rule.is_unread:
            self._kept_in_vain.append((page.url, objection.message))
        if page.canonical:
            self._non_canonical.append(_NonCanonical(file, page.url, page.canonical))

    def _note_fit(self, record: PageRecord, page: _KnownPage) -> None:
        url = page.url
        self._fit_pages += 1
        if page.names_itself:
            self._pages_naming_themselves += 1
        if self._keeps_records:
            small = record._replace(fingerprint=None) if record.fingerprint else record
            self.fit.append((small, url))
        if record.traits:
            self.traits[url] = record.lang, self._blobs.put(record.traits.encode())
        if record.sitemap_links:
            self._inherited_links[url] = tuple(record.sitemap_links)
        links = record.sitemap_links or record.alternates
        # Comparing identities is slow, so it is left for pages that spell their own URL otherwise.
        own_codes = [code for code, href in links if href == url]
        respelled_codes = (code for code, href in links if self._if_same_page(href, url))
        self._language_folders.add(url, record.lang, own_codes or respelled_codes)

    def _faults_of(self, record: PageRecord, page: _KnownPage) -> Iterator[Issue]:
        """Yield what is wrong with the declarations of a page that is listed all the same."""
        if self._site.wants(page.url):
            yield from declaration_issues(record)
            if record.canonical and page.names_itself:
                yield from canonical_conflicts(record.canonical, self._site)

    # Where a link leads.

    def identity(self, url: str) -> str:
        """Return the same key for all the URLs of one page, its copies included."""
        key = self._model.identity(url)
        while key in self._originals:
            key = self._originals[key]
        return key

    def knows(self, url: str) -> bool:
        return self.identity(url) in self._known

    def listed_urls(self) -> Iterator[str]:
        return (page.url for page in self._known.values() if page.is_listed)

    def listed_as(self, href: str) -> str | None:
        """Return the listed page that a link leads to, through any redirects."""
        hops = self._hops(href)
        return hops[-1].url if hops and hops[-1].is_listed else None

    def original_of(self, href: str) -> str | None:
        """Return the listed page that a link leads to, through redirects and canonical links."""
        hops = self._hops(href)
        for _ in range(_MAX_HOPS):
            if hops and hops[-1].canonical:
                hops = self._hops(hops[-1].canonical)
        return hops[-1].url if hops and hops[-1].is_listed else None

    def dead_end(self, href: str) -> Message | None:
        """Say how a link proves to lead to no page, if it does."""
        hops = self._hops(href)
        return self._chain(href) if hops and (hops[-1].is_dead or _is_a_loop(hops)) else None

    def has_moved(self, url: str) -> bool:
        page = self._known.get(self.identity(url))
        return bool(page and (page.redirect or page.canonical))

    def is_selector(self, url: str) -> bool:
        """Tell whether it may be sending each visitor to a page in their own language."""
        page = self._known.get(self.identity(url))
        if page is None or page.redirect_status in (None, *PERMANENT_STATUSES):
            return False
        return self.listed_as(url) is not None

    def alias_of(self, url: str, is_link: bool) -> Alias | None:
        """Return the URL to put in the place of an entry's or a link's, if that is another.

        A link follows redirects. An entry does not: where it leads has an entry of its own.
        """
        page = self._known.get(self.identity(url))
        if page and page.redirect and is_link and (end := self.listed_as(url)):
            why = self._chain(url) or Message("redirects to {url}", url=end)
            issue = Issue(BAD_TARGET.mended, joined(": ", [Message("alternate"), why]))
            return Alias(end, issue, self.is_selector(url))
        if page is None or page.url == url:
            return None
        target = self._site.own_url(page.url) or url
        if not page.names_itself or comparison_key(target) == comparison_key(url):
            return Alias(target)
        rule = BAD_TARGET if is_link else PAGE_NOT_CANONICAL
        return Alias(
            target, Issue(rule.mended, Message("its canonical is {target}", target=target))
        )

    def _hops(self, href: str | None) -> list[_KnownPage]:
        """Return the pages that a link passes. In a loop, the last of them is there twice."""
        hops: list[_KnownPage] = []
        while href and (url := self._site.own_url(href)) and len(hops) <= _MAX_HOPS:
            if (page := self._known.get(self.identity(url))) is None:
                break
            href = None if page in hops else page.redirect
            hops.append(page)
        return hops

    def _chain(self, url: str) -> Message | None:
        """Tell of a URL's redirects, and of how they end if they fail."""
        hops = self._hops(url)
        steps = [
            Message("{status} to {url}", status=hop.redirect_status, url=hop.redirect)
            if hop.redirect_status
            else Message("a refresh to {url}", url=hop.redirect)
            for hop in dict.fromkeys(hops)
            if hop.redirect
        ]
        if hops and (end := Message("a loop") if _is_a_loop(hops) else hops[-1].failure):
            steps.append(end)
        if not steps:
            return None
        return reduce(lambda a, b: Message("{first}, then {second}", first=a, second=b), steps)

    # The second pass: giving out the rows.

    def batches(self) -> Iterator[Batch]:
        """Only now that all pages are known can it be said where each link and redirect leads."""
        while self._batches:
            batch, columns = self._batches.pop(0)
            batch.columns = decompressed(columns.read())
            batch.columns["seen"] = [
                self._with_its_end(url, seen) if seen.redirect else seen
                for url, seen in zip(batch.locs, batch.observations, strict=True)
            ]
            if self._inherited_links:
                rows = zip(batch.locs, batch.link_sets, strict=True)
                batch.columns["alternates"] = [self._sound_links(url) or own for url, own in rows]
                self._link_sets.clear()
            yield replace(batch, alias_of=self.alias_of)

    def _with_its_end(self, url: str, seen: Observation) -> Observation:
        chain = self._chain(url) or seen.redirect
        return seen._replace(redirect=chain, is_selector=self.is_selector(url))

    def _sound_links(self, url: str) -> Links:
        """A generator also names versions that cannot be listed. That is no fault of the page's."""
        links = self._inherited_links.get(url, ())
        sound = tuple(
            link for link in links if self.listed_as(link[1]) or not self._site.own_url(link[1])
        )
        if len({href for _, href in sound}) < 2:
            return ()
        self.has_inherited_links = True
        return self._link_sets.setdefault(sound, sound)

    # What only all pages together show.

    def about_the_site(self, is_only_source: bool = True) -> Batch:
        """Return a build's issues, hints and patterns about the whole site, in a batch."""
        self._refuse_foreign_canonicals()
        # `match`, which reads the traits, finds the languages by itself.
        languages = [] if self.traits else self._language_folders.hints()
        return Batch(
            self._name,
            issues=[*self.copies, *self._lost_with_their_canonicals(is_only_source)],
            hints=[*languages, *self._keep_hints()],
            patterns=self._patterns(),
        )

    def _refuse_foreign_canonicals(self) -> None:
        """If most pages name another site, and none this one, the base URL is wrong."""
        foreign = [p.canonical for p in self._non_canonical if self._is_foreign(p.canonical)]
        is_every_one = len(foreign) == len(self._non_canonical) + self._pages_naming_themselves
        if is_every_one and len(foreign) > self._fit_pages:
            raise UsageError(
                Message(
                    "Every canonical link in {name} points outside {base_url}, such as {foreign}. "
                    "Nothing was published. Correct --base-url or the generator's base URL, or "
                    "add --ignore-canonical.",
                    name=self._name,
                    base_url=self._site.base_url,
                    foreign=foreign[-1],
                )
            )

    def _lost_with_their_canonicals(self, is_only_source: bool) -> Iterator[Issue]:
        """Leaving out a page for its canonical loses nothing only while that one is listed."""
        site = self._site
        for file, url, href in self._non_canonical:
            canonical = site.cleaner.clean(href)[0]
            # Where the original was not seen, another source may list it.
            is_lost = (is_only_source or self.knows(canonical)) and not self.original_of(canonical)
            if is_lost and site.wants(url) and site.wants(canonical) and not self._is_foreign(href):
                message = Message(
                    "its canonical, {canonical}, cannot be listed, so neither is",
                    canonical=canonical,
                )
                yield Issue(BAD_CANONICAL.with_action(Action.LEFT_OUT), message, file, None, url)

    def _is_foreign(self, href: str) -> bool:
        return bool(self._site.cleaner.clean(href)[1] & (urls.ELSEWHERE | urls.LOCALHOST))

    def _keep_hints(self) -> Iterator[Message]:
        if self._kept_in_vain:
            url, why = self._kept_in_vain[0]

            yield Message(
                "--keep cannot list {count:page} that the site rules out, such as {url}: {why}.",
                count=len(self._kept_in_vain),
                url=url,
                why=why,
            )

    def _patterns(self) -> dict[str, str]:
        if not self.doubtful:
            return {}
        doubts = {url: (f.kind, f.rank, f.reason) for url, f in self.doubtful.items()}
        return patterns_for(doubts, [url for url in self.listed_urls() if url not in doubts])


def _is_a_loop(hops: list[_KnownPage]) -> bool:
    return hops[-1] in hops[:-1]
