"""The rules that compare a sitemap with its site's pages, beyond each page's verdict."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.urls import RELATIVE_URL
from sitemapsmith.model import examples as ex
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.facts import Identity, LinkList, PageFacts
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Rule, Severity, Subject

PAGE_NOT_LISTED = Rule(
    "page-not-listed", Subject.PAGE, Severity.WARNING, None,
    title="Pages are missing from the sitemap",
    reason="The page can be indexed, but the sitemap lacks it.",
    remedy="Add the page to the sitemap, or mark it noindex if it is not to be found.",
    tip="--exclude leaves it out of a check.",
    bad=ex.lines(ex.home('<a href="/a.html">A</a>'), "[a.html]", "<title>A</title>"),
    good=ex.listed_page(),
)  # fmt: skip
PAGE_ORPHAN = Rule(
    "page-orphan", Subject.PAGE, Severity.WARNING, None,
    title="Listed pages cannot be reached from the home page",
    reason="No page links to it, so visitors cannot reach it and search engines rank it low.",
    remedy="Link to the page from one that visitors can reach, or take it out of the sitemap.",
    bad=ex.listed_page(home_html="<title>Home</title>"),
    good=ex.listed_page(),
)  # fmt: skip
CARRIERS_DISAGREE = Rule(
    "hreflang-carriers-disagree", Subject.HREFLANG, Severity.WARNING, None,
    title="The sitemap and the page name different translations",
    reason="The sitemap, the page's head and its Link header give different sets.",
    remedy="Give the sitemap and the page the same language links, best by writing both from one "
    "list.",
    tip="build and tags write them from one source.",
    bad=ex.home(ex.head(ko="/"), ja="/"),
    good=ex.home(ex.head(ko="/"), ko="/"),
)  # fmt: skip
HTML_LANG = Rule(
    "hreflang-html-lang", Subject.HREFLANG, Severity.WARNING, None,
    title="Pages state two different languages for themselves",
    reason="The page's hreflang and its html lang name different languages.",
    remedy="Correct whichever is wrong; it is usually a template's fixed lang.",
    bad=ex.home('<html lang="en">' + ex.head(ko="/")),
    good=ex.home('<html lang="ko-KR">' + ex.head(ko="/")),
)  # fmt: skip

# Generators make these for every site, even where its theme and its sitemap leave them out.
_GENERATED = re.compile(
    r"/(?:tags|categories|series|genindex|py-modindex|search|_modules|page/\d+)(?:/|/index\.html|\.html)?$"
)
_REMEMBERED_LINKS = 500_000


class Entry(NamedTuple):
    url: str
    links: LinkList
    file: str
    line: int


class PageCheck:
    def __init__(self, site: Site, identity: Identity, sitemap: Iterable[Batch]) -> None:
        self._site, self._identity = site, identity
        self._own_url = lru_cache(_REMEMBERED_LINKS)(site.own_url)
        self._linked: set[str] = set()
        self.entries: list[Entry] = []
        for batch in (batch for batch in sitemap if batch.rows):
            columns = batch.locs, batch.link_sets, batch.values("file"), batch.lines
            for loc, links, file, line in zip(*columns, strict=True):
                if (url := site.own_url(loc)) and site.wants(url):
                    self.entries.append(Entry(url, links or (), str(file), line))

    def add_links(self, facts: PageFacts) -> PageFacts:
        """Takes the page's links out of its facts."""
        own = self._identity(facts.url)
        new = set(map(self._own_url, (*facts.links, facts.redirect or facts.url))) - self._linked
        self._linked.update(url for url in new if url and self._identity(url) != own)
        facts.links = ()
        return facts

    def issues(
        self, fit: Sequence[tuple[PageFacts, str]], has_every_entry: bool, has_every_link: bool
    ) -> Iterator[Issue]:
        """`fit` has the pages that can be listed, each with the URL that it would have."""
        entries = {self._identity(entry.url): entry for entry in reversed(self.entries)}
        linked = set(map(self._identity, (*self._linked, *self._site.roots)))
        pages = {self._identity(url): (facts, url) for facts, url in fit if self._site.wants(url)}
        for key, (facts, _) in pages.items():
            # A language menu is often a script, so a linked page's translations count as linked.
            if key in linked:
                links = (*facts.alternates, *(entries[key].links if key in entries else ()))
                linked.update(self._identify(href) for _, href in links)
        for key, (facts, url) in pages.items():
            entry, file = entries.get(key), facts.file or url
            if entry is None and has_every_entry:
                message = "can be indexed, but is not in the sitemap"
                yield Issue(_graded(PAGE_NOT_LISTED, url), message, file, None, url)
            if entry and has_every_link and key not in linked:
                yield Issue(
                    _graded(PAGE_ORPHAN, url),
                    "no page links to it",
                    entry.file,
                    entry.line,
                    entry.url,
                )
            for href in facts.relative_links:
                yield Issue(RELATIVE_URL, "alternate: not an absolute URL", file, None, href)
            for issue in self._language_issues(facts, key, entry.links if entry else ()):
                yield issue.at(file, None, url)

    def _language_issues(self, facts: PageFacts, own: str, listed: LinkList) -> Iterator[Issue]:
        head, header = facts.head_links, facts.header_links
        carriers = {"the sitemap": listed, "the head": head, "the Link header": header}
        sets = {name: self._comparable(links) for name, links in carriers.items() if links}
        if len(set(sets.values())) > 1:
            differing = frozenset.union(*sets.values()) - frozenset.intersection(*sets.values())
            codes = ", ".join(sorted({code for code, _ in differing}))
            yield Issue(CARRIERS_DISAGREE, f"{' and '.join(sets)} differ on {codes}")
        selves = {code for links in sets.values() for code, key in links if key == own}
        languages = sorted({code.partition("-")[0] for code in selves - {X_DEFAULT}})
        lang = (facts.lang or "").strip().lower().replace("_", "-").partition("-")[0]
        if languages and lang and lang not in languages:
            message = f"its hreflang is {', '.join(languages)}, but its html lang is {facts.lang}"
            yield Issue(HTML_LANG, message)

    def _comparable(self, links: LinkList) -> frozenset[tuple[str, str]]:
        return frozenset((clean_language(c).code or c, self._identify(href)) for c, href in links)

    def _identify(self, href: str) -> str:
        url = self._own_url(href)
        return self._identity(url) if url else href


def _graded(rule: Rule, url: str) -> Rule:
    return rule.with_severity(Severity.ADVICE) if _GENERATED.search(url) else rule
