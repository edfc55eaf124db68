"""The model of a folder's site.

Taking a page's body apart is slow, and most pages give no cause for it. So only the suspects are
read again, with a sample for the template, and links are read only if there is a suspect.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from html import unescape
from itertools import filterfalse
from typing import NamedTuple

from sitemapsmith.clean.languages import language_of_folder
from sitemapsmith.model.records import Markup, PageRecord
from sitemapsmith.pages import wording
from sitemapsmith.pages.addresses import Joiner, has_other_suffix, page_encoding
from sitemapsmith.pages.classify import is_named_as_leftover, is_named_as_no_page, is_ruled_out
from sitemapsmith.pages.site_model import SiteModel
from sitemapsmith.policy.link_graph import LinkGraph

_SMALL_FILE_BYTES = 8000
_HEADING = re.compile(rb"<h1[^<>]*+>([^<]{0,200}+)")
# Scripts' own links count too: a page that is wrongly taken for linked is only listed.
_VALUE = r"""\s*=\s*(?:"([^"#?]*)|'([^'#?]*)|([^\s>#?]*))"""
_HREF, _BASE = re.compile(f"(?:href|HREF){_VALUE}"), re.compile(rf"<base\s[^>]*?href{_VALUE}")
_OPTION, _FRAME = (
    re.compile(rf"<{tag}\s[^>]*?{name}{_VALUE}")
    for tag, name in (("option", "value"), ("i?frame", "src"))
)
_LINKS_OF_A_MENU = 8
_DEAD_LINKS = 3  # so many links of its own to missing pages make a page outdated
_COMPLETE_SITEMAP = 0.9  # of the linked pages
_HIDDEN_ON_PURPOSE = 2


class FileSummary(NamedTuple):
    """What the first reading of a file has to tell the survey."""

    url: str
    title: str
    is_suspect: bool
    is_ruled_out: bool
    is_fragment: bool


def summary_of(record: PageRecord, data: bytes) -> FileSummary:
    is_out = bool(record.noindex or record.not_a_page or record.outage)
    is_suspect = bool(data or record.markup == Markup.DATA) and _gives_cause(record, data)
    return FileSummary(
        url=record.url,
        title=record.title,
        is_suspect=is_suspect,
        is_ruled_out=is_out,
        is_fragment=record.markup == Markup.FRAGMENT,
    )


def _gives_cause(record: PageRecord, data: bytes) -> bool:
    title, url = record.title, record.url
    if len(data) < _SMALL_FILE_BYTES or record.markup != Markup.DOCUMENT or not title.strip():
        return True
    # Searching backwards is the quickest way to find that a tag is not there.
    has_fields = data.rfind(b"<form") >= 0 and (b"password" in data or b"<textarea" in data)
    if has_fields or is_named_as_no_page(record):
        return True
    headings = _HEADING.findall(data) if data.rfind(b"<h1") >= 0 else []
    titles = [*wording.title_parts(title), *(h.decode(errors="replace") for h in headings[:3])]
    return wording.is_any_cue(titles, url)


def suspects_among(
    summaries: Sequence[FileSummary], is_omitted: Callable[[str], bool]
) -> list[int]:
    """Return the places of the files to read closely. Pages that share a title may be copies."""
    titles = Counter(summary.title for summary in summaries if not summary.is_ruled_out)
    return [
        at
        for at, (url, title, is_suspect, is_out, _) in enumerate(summaries)
        if not is_out and (is_suspect or titles[title] > 1 or is_omitted(url))
    ]


def links_in(data: bytes, url: str) -> list[str]:
    """Search the text for links. That is quicker than parsing, and shows what is linked at all."""
    encoding = page_encoding(data)
    text, joiner = data.decode(encoding, "replace"), Joiner(url, encoding, str)
    if base := _BASE.search(text):
        joiner.rebase("".join(base.groups("")))
    hrefs = set(map("".join, [*_HREF.findall(text), *_OPTION.findall(text)]))
    # A frame is a part of its page, unless the page is little more than a frame.
    if len(hrefs) < _LINKS_OF_A_MENU:
        hrefs.update(map("".join, _FRAME.findall(text)))
    return joiner.all(unescape(href).strip() for href in hrefs)


def add_links(
    model: SiteModel, summaries: Sequence[FileSummary], links: Iterable[Sequence[str]]
) -> set[str]:
    """Give the model each page's `links`, and return the identities that they lead to."""
    graph, identity = LinkGraph(model.site), model.identity
    # Scripts put a fragment, such as a menu, into pages, so its links count as theirs.
    from_fragments: list[str] = []
    for summary, own in zip(summaries, links, strict=True):
        record = model.record_of(summary.url) or PageRecord(summary.url)
        graph.add(record._replace(links=own))
        if summary.is_fragment:
            from_fragments += own
    # A backup has its own copy of the menu.
    from_menus = filterfalse(partial(is_named_as_leftover, site=model.site), from_fragments)
    homes = list(_homes(model, summaries))
    reached = graph.reached_from([*homes, *from_menus], {}, identity)
    linked = [summary for summary in summaries if identity(summary.url) in reached]
    existing = {identity(summary.url) for summary in summaries}
    model.unlinked = existing - reached
    linked_homes = {*map(identity, homes)} & {identity(summary.url) for summary in linked}
    model.has_navigation = len(linked) > len(linked_homes)
    if model.has_navigation:
        unlinked = [summary.url for summary in summaries if identity(summary.url) not in reached]
        # A dead link that a linked page has too is the template's.
        known = existing | reached
        dead = {
            url for url in graph.urls if identity(url) not in known and not has_other_suffix(url)
        }
        model.outdated = {
            identity(url)
            for url, own in zip(unlinked, graph.links_from(unlinked), strict=True)
            if _has_a_dead_menu(url, dead.intersection(own), model)
        }
    return reached


def has_a_start(model: SiteModel, summaries: Sequence[FileSummary]) -> bool:
    """Tell whether there is a home page or a menu. Without one, no link leads to any page."""
    homes = set(map(model.identity, _homes(model, summaries)))
    return any(one.is_fragment or model.identity(one.url) in homes for one in summaries)


def _has_a_dead_menu(url: str, dead_links: set[str], model: SiteModel) -> bool:
    """Stale hreflang links do not count, as no visitor follows them."""
    record = model.record_of(url) if len(dead_links) >= _DEAD_LINKS else None
    hrefs = (href for _, href in record.head_links) if record else ()
    translations = map(model.identity, filter(None, map(model.site.own_url, hrefs)))
    return len({*map(model.identity, dead_links)}.difference(translations)) >= _DEAD_LINKS


def is_complete(
    lists: Callable[[str], bool], linked: Iterable[PageRecord], model: SiteModel
) -> bool:
    """Tell whether a sitemap has nearly all the linked pages. An old one's gaps say nothing."""
    found = Counter(lists(record.url) for record in linked if not is_ruled_out(record, model))
    return found[True] >= _COMPLETE_SITEMAP * found.total() > 0


def is_neglected(omitted: Iterable[PageRecord], model: SiteModel) -> bool:
    """Tell whether a sitemap leaves out several pages that name themselves as canonical.

    An author hides a page or two on purpose. More have usually been added without it.
    """
    declared = (r for r in omitted if r.canonical and not is_ruled_out(r, model))
    return sum(not is_named_as_leftover(r.url, model.site) for r in declared) > _HIDDEN_ON_PURPOSE


def _homes(model: SiteModel, summaries: Sequence[FileSummary]) -> Iterator[str]:
    """Yield the site's roots and the language folders directly below them.

    A site's root often only chooses a language, by a script.
    """
    yield from model.site.roots
    for url in (summary.url for summary in summaries if summary.url.endswith("/")):
        above, _, name = url[:-1].rpartition("/")
        if f"{above}/" in model.site.roots and language_of_folder(name):
            yield url
