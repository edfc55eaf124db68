"""What a page tells search engines, whether in its HTML or in its headers."""

import re
from collections.abc import Iterator, Mapping

from sitemapsmith.clean import urls
from sitemapsmith.clean.directives import directives_in
from sitemapsmith.clean.origins import lacks_host, origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.facts import PageFacts
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.pages.addresses import ABSOLUTE, Joiner
from sitemapsmith.text.display import plural
from sitemapsmith.text.secrets import hide_secrets

BAD_CANONICAL = Rule(
    "bad-canonical", Subject.PAGE, Severity.WARNING, Action.WARNING,
    title="Pages have a faulty canonical link",
    reason="The canonical link is no web address, disagrees with another, or leads to no page "
    "that can be indexed.",
    remedy="Give the page one canonical link, with its absolute URL.",
    bad=ex.listed_page(ex.canonical("file:///site/a.html")),
    good=ex.listed_page(ex.canonical("/a.html")),
)  # fmt: skip
OUTSIDE_HEAD = Rule(
    "hreflang-outside-head", Subject.HREFLANG, Severity.ERROR, Action.WARNING,
    title="Language or canonical links stand where they are ignored",
    reason="Any element that does not belong in the head ends it, and hides the hreflang and "
    "canonical links after it.",
    remedy="Move the links to the start of the head, or move the element before them into the "
    "body.",
    tip="tags --write moves the links.",
    bad=ex.home(f"<head><div></div>{ex.head(ko='/')}</head>"),
    good=ex.home(f"<head>{ex.head(ko='/')}</head><div></div>"),
)  # fmt: skip
PAGE_ENCODING = Rule(
    "page-encoding", Subject.PAGE, Severity.WARNING, Action.WARNING,
    title="Pages have links with garbled letters",
    reason="Some of the page's links hold bytes that are no letters in its encoding, so they lead "
    "nowhere. They are neither followed nor listed.",
    remedy="Declare the page's real encoding in Content-Type or in a meta tag, or save it as "
    "UTF-8.",
    bad=ex.home('<a href="/%EF%BF%BD%EF%BF%BD.html">About</a>'),
    good=ex.home('<a href="/%EC%86%8C%EA%B0%9C.html">About</a>'),
)  # fmt: skip

Attributes = Mapping[str, str | None]

_LONGEST_REDIRECT_DELAY = 30  # a longer refresh is a session's time-out
_REFRESH = re.compile(r"""(?is)\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?(.+?)["']?\s*$""")
_NOT_ON_A_CANONICAL = ("hreflang", "lang", "media", "type")


def read_robots_directives(facts: PageFacts, text: str) -> None:
    found = directives_in(text, facts.engine)
    facts.noindex |= found.noindex
    facts.nofollow |= found.nofollow
    facts.expires = found.expires or facts.expires


def read_refresh(facts: PageFacts, text: str, joiner: Joiner) -> None:
    refresh = _REFRESH.match(text[:4096])
    if refresh and int(refresh[1]) <= _LONGEST_REDIRECT_DELAY and not facts.redirect:
        facts.redirect, facts.refresh_delay = joiner(refresh[2]), int(refresh[1])


def is_hreflang_link(attributes: Attributes) -> bool:
    """A feed's link may have a language too, but it is no version of the page."""
    is_html = "html" in (attributes.get("type") or "html").lower()
    return is_html and "hreflang" in attributes and "alternate" in _relations(attributes)


def is_canonical_link(attributes: Attributes) -> bool:
    """Google ignores one that seems to name a version of the page."""
    return "canonical" in _relations(attributes) and not attributes.keys() & _NOT_ON_A_CANONICAL


def read_canonical(facts: PageFacts, href: str, joiner: Joiner) -> None:
    url = None if lacks_host(href) else joiner(href)
    if url is None:
        facts.bad_canonical = f"its canonical, {hide_secrets(href)[:200]}, is no web address"
    elif facts.bad_canonical is None and facts.canonical in (None, url):
        facts.canonical = url
    else:
        facts.canonical, facts.bad_canonical = None, "it has canonical links that disagree"


def hreflang_link(facts: PageFacts, code: str, href: str, joiner: Joiner) -> tuple[str, str]:
    if not href.lower().startswith(ABSOLUTE):
        facts.relative_links = [*facts.relative_links, hide_secrets(href)]
    # A browser takes the first folder for a host that is missing, which would hide the fault.
    url = None if lacks_host(href) else joiner(href)
    return code.strip(), url or hide_secrets(href)


def declaration_issues(facts: PageFacts) -> Iterator[Issue]:
    """What is wrong with a page that is listed all the same."""
    if facts.bad_canonical:
        yield Issue(BAD_CANONICAL, facts.bad_canonical)
    if facts.stray_links:
        message = "hreflang or canonical links lie after the end of the head, and do not count"
        yield Issue(OUTSIDE_HEAD, message)
    if facts.damaged_links:
        message = f"{plural(facts.damaged_links, 'link')} cannot be read in the page's encoding"
        yield Issue(PAGE_ENCODING, message)


def canonical_conflicts(canonical: str, site: Site) -> Iterator[Issue]:
    """For a canonical that names its own page, but not as the options have it listed."""
    if site.own_url(canonical) == canonical:
        return
    url, flags = site.cleaner.clean(canonical)
    if flags & urls.ALIAS:
        theirs, ours = origin_of(canonical), origin_of(url)
        yield Issue(BAD_CANONICAL, f"its canonical is on {theirs}, but the base URL is on {ours}")
    if flags & urls.SLASH:
        yield Issue(BAD_CANONICAL, f"its canonical, {canonical}, goes against --trailing-slash")


def _relations(attributes: Attributes) -> list[str]:
    return (attributes.get("rel") or "").lower().split()
