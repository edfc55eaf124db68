"""--link-sitemap names other systems' sitemaps in our index, or else in robots.txt."""

import io
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from sitemapsmith.clean import urls
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Document
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import HttpOptions, LayoutOptions
from sitemapsmith.model.rules import Action
from sitemapsmith.publish.live import LiveSitemap
from sitemapsmith.text.messages import Message, cause_of, verbatim
from sitemapsmith.xml.file_sources import FileRef, UnavailableError

_FLAG = "--link-sitemap"


def link_addresses(layout: LayoutOptions, site: Site) -> list[str]:
    addresses = set()
    for text in layout.link_sitemaps:
        url, flags = site.cleaner.clean(text, page=False)
        if flags & urls.UNUSABLE:
            raise UsageError(
                Message(
                    "{flag} {text} cannot be published. Give a web address, or a path such as "
                    "/blog/sitemap.xml, with no password or token in it.",
                    flag=_FLAG,
                    text=text,
                )
            )
        addresses.add(url)
    return sorted(addresses)


class LinkedSitemaps:
    """`indexes` cannot go into an index. `for_robots` has those to write there, by folder."""

    def __init__(self, writes_robots: bool, timeout: float) -> None:
        self.indexes: list[str] = []
        self.for_robots: defaultdict[str, list[str]] = defaultdict(list)
        self._writes_robots, self._timeout = writes_robots, timeout

    def look_at(self, live: LiveSitemap) -> Iterator[Issue]:
        from sitemapsmith.xml.walk import MISSING_CHILD, NESTED_INDEX

        for url in live.linked:
            root = next((root for root in live.roots if url.startswith(root.url)), live.roots[0])
            is_in_robots = url in live.robots(root.folder).sitemaps
            try:
                is_index = self._is_index(url, live)
            except UnavailableError as error:
                is_surely_wrong = not (error.is_passing or error.is_refusal)
                if is_surely_wrong and not (is_in_robots or url in live.links):
                    raise UsageError(
                        Message(
                            "{flag} {url} leads to no sitemap: {cause}. Nothing was published. "
                            "Check the address, or publish that sitemap first.",
                            flag=_FLAG,
                            url=url,
                            cause=cause_of(error),
                        )
                    ) from None
                is_index = is_in_robots and url not in live.links
                where = verbatim("robots.txt") if is_index else Message("the index")
                message = Message(
                    "it is named in {where} unseen, as it cannot be read: {cause}",
                    where=where,
                    cause=cause_of(error),
                )
                yield Issue(MISSING_CHILD.with_action(Action.WARNING), message, _FLAG, None, url)
            if not is_index:
                continue
            self.indexes.append(url)
            # A robots.txt that we made up could take the place of one that is served otherwise.
            has_robots = self._writes_robots or live.has(f"{root.folder}robots.txt")
            rule, message = (
                NESTED_INDEX,
                Message("it is an index, so robots.txt names it and ours does not"),
            )
            if has_robots and root.url == f"{origin_of(root.url)}/":
                self.for_robots[root.folder].append(url)
            else:
                rule = rule.with_action(Action.WARNING)
                message = Message(
                    "it is an index, which ours cannot name; add --robots, or put the line "
                    "Sitemap: {url} into the site's robots.txt yourself",
                    url=url,
                )
            yield Issue(rule, message, _FLAG, None, url)

    def _is_index(self, url: str, live: LiveSitemap) -> bool:
        name = live.name_at(url)
        if name in live.ours or any(url == root.url + live.name for root in live.roots):
            raise UsageError(
                Message(
                    "{flag} {url} is a file of this very sitemap. Leave it out.",
                    flag=_FLAG,
                    url=url,
                )
            )
        if name and live.has(name):
            return _is_index(io.BytesIO(live.store.read(name) or b""))
        from sitemapsmith.xml.remote import open_web

        # Credentials are for a source's own origin, so this request has none.
        with open_web(url, None, HttpOptions(timeout=self._timeout)) as web:
            return _is_index(web.open(FileRef(url, url), ()))


def _is_index(file: IO[bytes]) -> bool:
    from sitemapsmith.xml.document import read_document

    document = Document("")
    with file:
        first = next(read_document(file, document), None)
    if not document.kind:
        raise UnavailableError(first.message if isinstance(first, Issue) else Message("no sitemap"))
    return document.is_index
