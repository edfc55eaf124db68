"""The rules about where links lead: pages that none leads to, and links that lead to nothing."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import polars as pl

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.messages import filled, packed
from sitemapsmith.clean.languages import is_language_folder
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.records import Identity
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.policy.link_graph import LinkGraph
from sitemapsmith.policy.verdict import PAGE_BROKEN, SOFT_404
from sitemapsmith.rules.pages import PAGE_NOT_LISTED, Fit, graded, links_of
from sitemapsmith.text.messages import Message

PAGE_ORPHAN = Rule(
    "page-orphan", Subject.PAGE, Severity.WARNING, None,
    title="Listed pages cannot be reached from the home page",
    reason="No chain of links leads to it from the home page, so visitors cannot reach it and "
    "search engines rank it low.",
    remedy="Link to the page from one that visitors can reach, or take it out of the sitemap.",
    bad=ex.listed_page(home_html="<title>Home</title>"),
    good=ex.listed_page(),
)  # fmt: skip
LINK_BROKEN = Rule(
    "link-broken", Subject.PAGE, Severity.WARNING, None,
    title="Pages link to addresses that do not exist",
    reason="Visitors and search engines that follow the link come to a dead end.",
    remedy="Correct or remove the link, or redirect its address to the right page.",
    bad=ex.home('<a href="/a.html">A</a>'),
    good=ex.listed_page(),
)  # fmt: skip
_PAGE_WITH_IMAGE = ex.lines(
    "[sitemap.xml]", ex.entry("/", ex.image("/a.jpg")), "[index.html]", "Hi"
)
IMAGE_BROKEN = Rule(
    "image-broken", Subject.PAGE, Severity.WARNING, Action.WARNING,
    title="Listed images do not exist",
    reason="The sitemap names an image that the site does not have, so no search can show it.",
    remedy="Restore the image, or correct its address in the sitemap.",
    bad=_PAGE_WITH_IMAGE,
    good=ex.lines(_PAGE_WITH_IMAGE, "[a.jpg]", "JFIF"),
)  # fmt: skip

_NAME_A_REFERRER = {PAGE_BROKEN.name, SOFT_404.name, PAGE_NOT_LISTED.name}
_MANY_PAGES = 20
_PROXYS_OWN = "/cdn-cgi/"  # Cloudflare's scripts rewrite these links, which answer 404 to others


class Reach:
    """The rules about a site's links. `pages` are those that can be listed, by identity."""

    def __init__(
        self, site: Site, identity: Identity, graph: LinkGraph, pages: Mapping[str, Fit]
    ) -> None:
        self.remarks: list[Message] = []
        self._site, self._identity, self._graph, self._pages = site, identity, graph, pages

    def orphan_issues(self) -> Iterator[Issue]:
        # A language menu is often a script, so a page counts as linked to its translations.
        versions = {key: [href for _, href in links_of(page)] for key, page in self._pages.items()}
        reached = self._graph.reached_from(self._homes(), versions, self._identity)
        lost = {key: page for key, page in self._pages.items() if page.entry and key not in reached}
        referrers = self._graph.referrers(lost, self._identity, only_first=True)
        if len(referrers) > max(_MANY_PAGES, len(reached & self._pages.keys())):
            self.remarks.append(
                Message(
                    "The home page's links lead to under half of the site, so its menus seem to "
                    "be scripts. Only a page with no link to it at all counts as page-orphan."
                )
            )
            hrefs = {href for key in referrers for href in versions[key]}
            reached = set(map(self._identity, filter(None, map(self._site.own_url, hrefs))))
            lost = {key: lost[key] for key in lost.keys() - referrers.keys() - reached}
        for key, (_, url, entry) in lost.items():
            message = Message("no page links to it")
            if key in referrers:
                message = Message(
                    "only pages that cannot be reached link to it, such as {referrer}",
                    referrer=referrers[key][0],
                )
            if entry:
                yield entry.has(graded(PAGE_ORPHAN, url), message, url)

    def broken_link_issues(self, failure_of: Callable[[str], Message | None]) -> Iterator[Issue]:
        """Report each link to a URL of which `failure_of` says how it fails."""
        links = (url for url in self._graph.urls if _PROXYS_OWN not in url)
        dead_ends = {url: failure for url in links if (failure := failure_of(url))}
        urls = {self._identity(url): url for url in sorted(dead_ends, reverse=True)}
        for key, referrers in self._graph.referrers(urls, self._identity).items():
            url = urls[key]
            for page in filter(None, map(self._pages.get, map(self._identity, referrers))):
                message = Message(
                    "{dead_end}; linked from {url}", dead_end=dead_ends[url], url=page.url
                )
                file = page.record.file or page.url
                yield Issue(LINK_BROKEN, message, file, None, url, page=page.url, target=url)

    def with_referrers(self, group: FindingGroup) -> FindingGroup:
        """Make the findings about a broken or an unlisted page say which page links to it."""
        if group.rule.name not in _NAME_A_REFERRER:
            return group
        keys = {url: self._identity(url) for url in group.rows["page"].drop_nulls().unique()}
        referrers = self._graph.referrers(keys.values(), self._identity)
        notes = {
            url: packed(_linked_from(referrers[key]))
            for url, key in keys.items()
            if key in referrers
        }
        note = pl.col("page").replace_strict(notes, default=None, return_dtype=pl.String)
        longer = filled(Message("{why}; {links}"), why=pl.col("message"), links=note)
        return group.with_columns(message=pl.coalesce(longer, "message")) if notes else group

    def _homes(self) -> Iterable[str]:
        """Yield the site's roots and the language folders directly below them.

        A site's root often only chooses a language, by a script.
        """
        yield from self._site.roots
        for page in self._pages.values():
            above, _, name = page.url.removesuffix("/").rpartition("/")
            if f"{above}/" in self._site.roots and is_language_folder(name, page.record.lang):
                yield page.url


def _linked_from(pages: Sequence[str]) -> Message:
    if len(pages) == 1:
        return Message("linked from {url}", url=pages[0])
    return Message("linked from {url} and {count:more page}", url=pages[0], count=len(pages) - 1)
