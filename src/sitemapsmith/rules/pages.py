"""The rules that compare a sitemap with its site's pages, beyond each page's own verdict."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.urls import RELATIVE_URL
from sitemapsmith.model import examples as ex
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.records import Identity, LinkList, PageRecord
from sitemapsmith.model.rules import Rule, Severity, Subject
from sitemapsmith.text.messages import Message, all_of

PAGE_NOT_LISTED = Rule(
    "page-not-listed", Subject.PAGE, Severity.WARNING, None,
    title="Pages are missing from the sitemap",
    reason="The page can be indexed, but the sitemap lacks it.",
    remedy="Add the page to the sitemap, or mark it noindex if it is not to be found.",
    tip="--exclude leaves it out of a check.",
    bad=ex.lines(ex.home('<a href="/a.html">A</a>'), "[a.html]", "<title>A</title>"),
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


class ListedPage(NamedTuple):
    """What a sitemap's entry says of a page, and where it says so."""

    url: str
    links: LinkList
    images: Sequence[str]
    file: str
    line: int

    def has(self, rule: Rule, message: Message, page: str, target: str | None = None) -> Issue:
        return Issue(rule, message, self.file, self.line, self.url, page=page, target=target)


class Fit(NamedTuple):
    """A page that can be listed, at the URL that it would have."""

    record: PageRecord
    url: str
    entry: ListedPage | None


def entries_in(sitemap: Iterable[Batch], site: Site) -> Iterator[ListedPage]:
    for batch in (batch for batch in sitemap if batch.rows):
        images = cast(Sequence[Sequence[object] | None], batch.values("images"))
        columns = batch.locs, batch.link_sets, images, batch.values("file"), batch.lines
        for loc, links, own_images, file, line in zip(*columns, strict=True):
            if isinstance(loc, str) and (url := site.own_url(loc)) and site.wants(url):
                texts = tuple(image for image in own_images or () if isinstance(image, str))
                yield ListedPage(url, links or (), texts, str(file or batch.file), line)


class PageCheck:
    """The rules about the pages that can be listed. `pages` has those in scope, by identity."""

    def __init__(
        self,
        site: Site,
        identity: Identity,
        entries: Sequence[ListedPage],
        fit: Iterable[tuple[PageRecord, str]],
    ) -> None:
        self._identity, self._own_url = identity, site.own_url
        self._entries = {identity(entry.url): entry for entry in reversed(entries)}
        keyed = ((identity(url), record, url) for record, url in fit if site.wants(url))
        self.pages = {key: Fit(record, url, self._entries.get(key)) for key, record, url in keyed}

    def unlisted_issues(self, original_of: Callable[[str], str | None]) -> Iterator[Issue]:
        """`original_of` follows redirects and canonical links."""
        unfit = (entry.url for key, entry in self._entries.items() if key not in self.pages)
        listed_as = {original_of(url): url for url in unfit}
        for record, url, entry in self.pages.values():
            if entry is None:
                rule = graded(PAGE_NOT_LISTED, url)
                message = Message("can be indexed, but is not in the sitemap")
                yield Issue(rule, message, record.file or url, None, url, target=listed_as.get(url))

    def language_issues(self) -> Iterator[Issue]:
        for key, (record, url, entry) in self.pages.items():
            file = record.file or url
            for href in record.relative_links:
                message = Message("alternate: not an absolute URL")
                yield Issue(RELATIVE_URL, message, file, None, href, page=url, target=href)
            for issue in self._language_issues(record, key, entry.links if entry else ()):
                yield issue.at(file, None, url)

    def _language_issues(self, record: PageRecord, own: str, listed: LinkList) -> Iterator[Issue]:
        head, header = record.head_links, record.header_links
        carriers = {
            Message("the sitemap"): listed,
            Message("the head"): head,
            Message("the Link header"): header,
        }
        sets = {name: self._comparable(links) for name, links in carriers.items() if links}
        if len(set(sets.values())) > 1:
            differing = frozenset.union(*sets.values()) - frozenset.intersection(*sets.values())
            codes = ", ".join(sorted({code for code, _ in differing}))
            yield Issue(
                CARRIERS_DISAGREE,
                Message("{sets} differ on {codes}", sets=all_of(sets), codes=codes),
            )
        selves = {code for links in sets.values() for code, key in links if key == own}
        languages = sorted({code.partition("-")[0] for code in selves - {X_DEFAULT}})
        lang = (record.lang or "").strip().lower().replace("_", "-").partition("-")[0]
        if languages and lang and lang not in languages:
            message = Message(
                "its hreflang is {languages}, but its html lang is {lang}",
                languages=", ".join(languages),
                lang=str(record.lang),
            )
            yield Issue(HTML_LANG, message)

    def _comparable(self, links: LinkList) -> frozenset[tuple[str, str]]:
        return frozenset((clean_language(c).code or c, self.identify(href)) for c, href in links)

    def identify(self, href: str) -> str:
        url = self._own_url(href)
        return self._identity(url) if url else href


def copy_issues(
    entries: Iterable[ListedPage], copies: Iterable[Issue], identity: Identity
) -> Iterator[Issue]:
    """Report each listed copy of another page. It matters less if the original is listed too."""
    listed = {identity(entry.url): entry for entry in entries}
    for copy in copies:
        if entry := listed.get(identity(str(copy.url))):
            original = str(copy.result)
            rule = copy.rule.mild if identity(original) in listed else copy.rule
            yield entry.has(
                rule, Message("gives the same page as {original}", original=original), original
            )


def leftover_issues(site: Site, reasons: Mapping[str, Message]) -> Iterator[Issue]:
    """Report unlisted leftovers as mere advice, since a build would hold them back too."""
    rule = PAGE_NOT_LISTED.with_severity(Severity.ADVICE)
    for url, reason in reasons.items():
        if site.wants(url):
            yield Issue(rule, Message("it is doubtful: {reason}", reason=reason), url, None, url)


def links_of(page: Fit) -> LinkList:
    return [*page.record.alternates, *(page.entry.links if page.entry else ())]


def graded(rule: Rule, url: str) -> Rule:
    """Return the rule as mere advice, if a generator made the page unasked."""
    return rule.with_severity(Severity.ADVICE) if _GENERATED.search(url) else rule
