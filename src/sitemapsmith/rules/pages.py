"""The rules that need the pages. They go by what a page declares, in a folder or on the web."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import polars as pl

from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.model.facts import ERROR_PAGE, LinkList, PageFacts
from sitemapsmith.model.issues import Action, Fault, Remark
from sitemapsmith.pages.listing import Identity, Verdict, judge, page_remarks
from sitemapsmith.rules.entries import with_clean_urls
from sitemapsmith.rules.findings import FindingLog
from sitemapsmith.rules.hreflang import LinkGraph
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.xml.events import Links

_NOT_OURS = urls.UNUSABLE | urls.ELSEWHERE
_NOTHING_KNOWN = ("page-unreachable", "page-not-checked")
_REMEMBERED_LINKS = 500_000


class Listed(NamedTuple):
    url: str
    links: Links
    file: str
    line: int | None


class PageCheck:
    def __init__(self, site: Site, log: FindingLog, identity: Identity, by_canonical: bool) -> None:
        self.listed: dict[str, Listed] = {}  # by identity, as are the pages
        self.pages: dict[str, tuple[PageFacts, Verdict]] = {}
        self.count = 0
        self.linked: set[str] = set()
        self._site, self._log, self._identity, self._by_canonical = (
            site,
            log,
            identity,
            by_canonical,
        )
        self._elsewhere: list[Listed] = []
        self._identities: dict[str, str | None] = {}

    def add_listed(self, rows: pl.DataFrame, link_sets: Sequence[Links] | None) -> None:
        columns = rows.select("clean", "file", "line").iter_rows()
        for number, (url, file, line) in enumerate(columns):
            entry = Listed(url, link_sets[number] if link_sets else (), file, line)
            if (
                not self._identify(url)
                or self.listed.setdefault(self._identity(url), entry) is not entry
            ):
                self._elsewhere.append(entry)

    def add_pages(self, pages: Iterable[PageFacts]) -> None:
        for facts in pages:
            self.count += 1
            key = self._identity(facts.url)
            verdict = judge(facts, self._site, self._identity, by_canonical=self._by_canonical)
            # a.html may be a stub beside a/index.html; the page that can be listed stands for both.
            if key not in self.pages or not verdict.objection:
                self.pages[key] = facts, verdict
            self.add_links(facts)
            facts.links = ()

    def add_links(self, facts: PageFacts) -> None:
        own = self._identity(facts.url)
        ways = map(self._identify, {*facts.links, facts.redirect or facts.url})
        self.linked.update(key for key in ways if key and key != own)

    def check(
        self,
        graph: LinkGraph,
        unseen: Callable[[str], PageFacts | None],
        *,
        has_every_entry: bool,
        has_every_link: bool,
    ) -> None:
        """`unseen` knows of URLs that were no page."""
        alternates = (href for entry in self.listed.values() for _, href in entry.links)
        declared = (href for facts, _ in self.pages.values() for _, href in facts.alternates)
        for href in {*(entry.url for entry in self.listed.values()), *alternates, *declared}:
            key = self._identify(href)
            if (
                key
                and key not in self.pages
                and (facts := unseen(self._site.cleaner.clean(href)[0]))
            ):
                self.pages[key] = facts, judge(facts, self._site, self._identity)
        self._follow_alternates()
        for key, entry in self.listed.items():
            if objection := self._objection(key, entry.url):
                self._report(objection, entry)
            elif has_every_link and key not in self.linked and not self._is_home(key):
                self._log.add(
                    Fault("page-orphan", "no page links to it", entry.file, entry.line, entry.url)
                )
        sound: dict[str, Listed] = {}
        for key, (facts, (url, objection)) in self.pages.items():
            if key not in self.listed and not self._site.wants(url):
                continue
            if not objection:
                sound[key] = self._check_page(facts, url, self.listed.get(key), has_every_entry)
            elif facts.outage and key not in self.listed:
                self._report(objection, Listed(url, (), url, None))
        self._feed(graph, sound)

    def _report(self, objection: Remark, entry: Listed) -> None:
        rule, _, message = objection
        is_unread = rule == "page-unreachable"
        self._log.add(Fault(rule, message, entry.file, entry.line, entry.url, unread=is_unread))

    def _follow_alternates(self) -> None:
        """A language menu is often a script, so a linked page's translations count as linked."""
        for key, (facts, _) in self.pages.items():
            if key in self.linked or self._is_home(key):
                links = (*facts.alternates, *(self.listed[key].links if key in self.listed else ()))
                self.linked.update(filter(None, (self._identify(url) for _, url in links)))

    def _identify(self, href: str) -> str | None:
        if href not in self._identities:
            if len(self._identities) > _REMEMBERED_LINKS:
                self._identities.clear()
            url, flags = self._site.cleaner.clean(href)
            self._identities[href] = None if flags & _NOT_OURS else self._identity(url)
        return self._identities[href]

    def _is_home(self, key: str) -> bool:
        return any(key == self._identity(root) for root in self._site.roots)

    def _objection(self, key: str, url: str) -> Remark | None:
        """Why a search engine would not index the page at this URL."""
        if key not in self.pages:
            return None
        facts, (chosen, objection) = self.pages[key]
        if objection and objection.rule == "not-a-page":
            return (
                objection._replace(rule="page-broken") if facts.not_a_page == ERROR_PAGE else None
            )
        if objection and objection.rule == "page-redirects":
            return objection._replace(message=self._redirect_chain(facts))
        if (
            not objection
            and facts.canonical
            and self._by_canonical
            and comparison_key(chosen) != comparison_key(url)
        ):
            return Remark("page-not-canonical", Action.SKIPPED, f"its canonical is {chosen}")
        return objection

    def _redirect_chain(self, facts: PageFacts) -> str:
        steps, passed = [], set()
        while facts.redirect and facts.url not in passed:
            passed.add(facts.url)
            steps.append(f"{facts.redirect_status or 'a refresh'} to {facts.redirect}")
            key = self._identify(facts.redirect)
            if key not in self.pages:
                return ", then ".join(steps)
            facts = self.pages[key][0]
        end = "a loop" if facts.url in passed else facts.broken or facts.outage
        return ", then ".join([*steps, end] if end else steps)

    def _check_page(
        self, facts: PageFacts, url: str, entry: Listed | None, has_every_entry: bool
    ) -> Listed:
        file = facts.file or url

        def report(rule: str, message: str, about: str = url) -> None:
            self._log.add(Fault(rule, message, file, None, about))

        if entry is None and has_every_entry:
            report("page-not-listed", "can be indexed, but is not in the sitemap")
        for remark in page_remarks(facts):
            report(remark.rule, remark.message)
        for href in facts.relative_links:
            report("relative-url", "alternate: not an absolute URL", href)
        carriers = {
            "the sitemap": entry.links if entry else (),
            "the head": facts.head_links,
            "the Link header": facts.header_links,
        }
        sets = {name: self._comparable(links) for name, links in carriers.items() if links}
        if len(set(sets.values())) > 1:
            differing = frozenset.union(*sets.values()) - frozenset.intersection(*sets.values())
            codes = ", ".join(sorted({code for code, _ in differing}))
            report("hreflang-carriers-disagree", f"{' and '.join(sets)} differ on {codes}")
        own = {
            code.partition("-")[0]
            for links in sets.values()
            for code, key in links
            if key == self._identity(url) and code != X_DEFAULT
        }
        lang = (facts.lang or "").strip().lower().replace("_", "-").partition("-")[0]
        if own and lang and lang not in own:
            report(
                "hreflang-html-lang",
                f"its hreflang is {', '.join(sorted(own))}, but its html lang is {facts.lang}",
            )
        links = tuple(dict.fromkeys(link for links in carriers.values() for link in links))
        return entry if entry and entry.links == links else Listed(url, links, file, None)

    def _comparable(self, links: LinkList) -> frozenset[tuple[str, str]]:
        return frozenset(
            (clean_language(code).code or code, self._identify(href) or href)
            for code, href in links
        )

    def _feed(self, graph: LinkGraph, sound: dict[str, Listed]) -> None:
        """The sitemap's links count just as they do without the pages; the pages add theirs."""
        entries = list(self._elsewhere)
        declared = (href for key in sound for _, href in self.pages[key][0].alternates)
        named = set(map(self._identify, declared))
        for key, entry in (self.listed | sound).items():
            self._check_targets(key, entry)
            given = self.listed[key].links if key in self.listed else ()
            links = (
                link
                for link in entry.links
                if link in given or self._bears_on_returns(key, link[1], sound)
            )
            if key in self.listed or key in named or entry.links:
                entries.append(entry._replace(links=tuple(links)))
        rows = pl.DataFrame(
            [(entry.file, entry.line, self._chosen(entry.url)) for entry in entries],
            {"file": pl.String, "line": pl.UInt32, "url": pl.String},
            orient="row",
        )
        link_sets = [
            tuple((code, self._chosen(href)) for code, href in entry.links) for entry in entries
        ]
        graph.add(with_clean_urls(rows, self._site), link_sets)

    def _bears_on_returns(self, source: str, href: str, sound: dict[str, Listed]) -> bool:
        """A page that is unfit or was not read owes no return link, though it may be given one."""
        target = self._identify(href)
        if target is None or target in sound:
            return True
        theirs = self.listed[target].links if target in self.listed else ()
        return any(self._identify(back) == source for _, back in theirs)

    def _check_targets(self, own: str, entry: Listed) -> None:
        for code, href in entry.links:
            key = self._identify(href)
            if key is None or key == own:
                continue
            objection = self._objection(key, self._site.cleaner.clean(href)[0])
            if objection and objection.rule not in _NOTHING_KNOWN:
                message = f"the {code} alternate of {entry.url}: {objection.message}"
                self._log.add(Fault("hreflang-bad-target", message, entry.file, entry.line, href))

    def _chosen(self, href: str) -> str:
        """One spelling for each file, but the link's own where only the cleaner would change it."""
        key = self._identify(href)
        chosen = self.pages[key][1].url if key in self.pages else href
        return href if self._site.cleaner.clean(href)[0] == chosen else chosen
