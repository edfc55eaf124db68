"""What a page tells search engines, whether in its HTML or in its headers."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sitemapsmith.clean import urls
from sitemapsmith.clean.directives import directives_in
from sitemapsmith.clean.origins import lacks_host, origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.records import PageRecord
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.pages.addresses import ABSOLUTE, Joiner
from sitemapsmith.text.messages import Message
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

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LINK = re.compile(rf'<([^<>]*)>((?:[^,"<]|{_QUOTED})*+)')
_PARAMETER = re.compile(rf';\s*([^\s;="]+)\s*(?:=\s*({_QUOTED}|[^\s;"]*))?')


class Declarations:
    """Gathers what the tags or the headers of one answer say, as fields of its record."""

    def __init__(self, record: PageRecord, joiner: Joiner) -> None:
        self.joiner, self._record = joiner, record
        self.fields: dict[str, Any] = {}

    def record(self) -> PageRecord:
        return self._record._replace(**self.fields) if self.fields else self._record

    def get(self, name: str) -> Any:
        return self.fields.get(name, getattr(self._record, name))

    def read_robots_directives(self, text: str) -> None:
        found = directives_in(text, self._record.engine)
        said = {"noindex": found.noindex, "nofollow": found.nofollow, "expires": found.expires}
        self.fields |= {name: value for name, value in said.items() if value}

    def read_refresh(self, text: str) -> None:
        refresh = _REFRESH.match(text[:4096])
        if refresh and int(refresh[1]) <= _LONGEST_REDIRECT_DELAY and not self.get("redirect"):
            self.fields.update(redirect=self.joiner(refresh[2]), refresh_delay=int(refresh[1]))

    def read_canonical(self, href: str) -> None:
        url = None if lacks_host(href) else self.joiner(href)
        if url is None:
            fault = Message(
                "its canonical, {href}, is no web address", href=hide_secrets(href)[:200]
            )
            self.fields["bad_canonical"] = fault
        elif self.get("bad_canonical") is None and self.get("canonical") in (None, url):
            self.fields["canonical"] = url
        else:
            self.fields.update(
                canonical=None, bad_canonical=Message("it has canonical links that disagree")
            )

    def hreflang_link(self, code: str, href: str) -> tuple[str, str]:
        if not href.lower().startswith(ABSOLUTE):
            self.fields["relative_links"] = [*self.get("relative_links"), hide_secrets(href)]
        # A browser takes the first folder for a host that is missing, which would hide the fault.
        url = None if lacks_host(href) else self.joiner(href)
        return code.strip(), url or hide_secrets(href)


def is_hreflang_link(attributes: Attributes) -> bool:
    """A feed's link may have a language too, but it is no version of the page."""
    is_html = "html" in (attributes.get("type") or "html").lower()
    return is_html and "hreflang" in attributes and "alternate" in _relations(attributes)


def is_canonical_link(attributes: Attributes) -> bool:
    """Tell whether a link is rel=canonical, with no attribute that makes Google ignore it."""
    return "canonical" in _relations(attributes) and not attributes.keys() & _NOT_ON_A_CANONICAL


def declaration_issues(record: PageRecord) -> Iterator[Issue]:
    """Yield what is wrong with a page that is listed all the same."""
    if record.bad_canonical:
        yield Issue(BAD_CANONICAL, record.bad_canonical)
    if record.misplaced_links:
        message = Message(
            "hreflang or canonical links lie after the end of the head, and do not count"
        )
        yield Issue(OUTSIDE_HEAD, message)
    if record.damaged_links:
        message = Message(
            "{links:link} cannot be read in the page's encoding", links=record.damaged_links
        )
        yield Issue(PAGE_ENCODING, message)


def canonical_conflicts(canonical: str, site: Site) -> Iterator[Issue]:
    """Yield the faults of a canonical that spells its own page otherwise than the options do."""
    if site.own_url(canonical) == canonical:
        return
    url, flags = site.cleaner.clean(canonical)
    if flags & urls.ALIAS:
        theirs, ours = origin_of(canonical), origin_of(url)
        yield Issue(
            BAD_CANONICAL,
            Message(
                "its canonical is on {theirs}, but the base URL is on {ours}",
                theirs=theirs,
                ours=ours,
            ),
        )
    if flags & urls.SLASH:
        yield Issue(
            BAD_CANONICAL,
            Message(
                "its canonical, {canonical}, goes against --trailing-slash", canonical=canonical
            ),
        )


def _relations(attributes: Attributes) -> list[str]:
    return (attributes.get("rel") or "").lower().split()


def header_links(text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each link of a `Link` header (RFC 8288), once for each of its languages."""
    for target, rest in _LINK.findall(text):
        pairs = [(name.lower(), _unquoted(value)) for name, value in _PARAMETER.findall(rest)]
        first = dict(reversed(pairs))
        languages = [value for name, value in pairs if name == "hreflang"]
        yield target, first
        yield from ((target, first | {"hreflang": code}) for code in languages[1:])


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value.startswith('"') else value
