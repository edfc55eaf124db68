"""What is known of one page, wherever it was found."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sitemapsmith.model.limits import SEARCH_ENGINES

LinkList = Sequence[tuple[str, str]]  # code and absolute URL
Identity = Callable[[str], str]  # gives the same text for all the URLs that lead to one page
ERROR_PAGE, NOT_HTML = "an error page", "not HTML"
NO_FILE = "no such file in the site's folder"
NO_DOCUMENT = "neither HTML nor a document, such as an image or a feed"
PERMANENT_STATUSES = (301, 308)
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)  # the same request may succeed later


class Wanted(NamedTuple):
    """What to take from a page's body. Without any of it, only its head has to be parsed."""

    links: bool = False
    images: bool = False
    content: bool = False
    wording: bool = False
    traits: bool = False

    @property
    def stored(self) -> list[bool]:
        """As state files have it. `traits` is there only where it is set."""
        return list(self if self.traits else self[:-1])


@dataclass(slots=True)
class PageFacts:
    url: str
    file: str | None = None
    broken: str | None = None  # why there is no page here
    outage: str | None = None  # why the server could not say
    not_a_page: str | None = None  # what it is instead
    is_refused: bool = False  # `broken` is a status that does not say whether there is a page
    is_blocked: bool = False  # robots.txt keeps the search engine out
    is_off_limits: bool = False  # it keeps only us out, so nothing more is known
    engine: str = SEARCH_ENGINES["default"]  # whose directives were read
    redirect: str | None = None
    redirect_status: int | None = None  # None for a redirect that the page itself makes
    refresh_delay: int = 0  # of such a redirect, in seconds; never stored
    noindex: bool = False
    nofollow: bool = False
    expires: float | None = None  # its unavailable_after, as a Unix time
    canonical: str | None = None
    bad_canonical: str | None = None
    lang: str | None = None
    title: str = ""
    head_links: LinkList = ()
    header_links: LinkList = ()
    sitemap_links: LinkList = ()  # from the sitemap of a folder's generator; never stored
    relative_links: Sequence[str] = ()  # hreflang links' hrefs that were written relative
    stray_links: int = 0  # hreflang and canonical links that a browser puts in the body
    damaged_links: int = 0  # links with bytes that are no letters in the page's encoding
    secret_links: Sequence[str] = ()  # masked
    modified: str | None = None
    links: Sequence[str] = ()
    images: Sequence[str] = ()
    content: str | None = None  # a hash of the main content
    wording: int = 0  # a hash of the text without its numbers
    markup: int = 0  # a hash of the links as they were written
    is_shell: bool = False
    is_notice: bool = False  # it speaks of maintenance or of a challenge, and of nothing else
    body: int = 0  # a hash of the whole answer, if sharing it with other pages would be suspect
    soft_404: str | None = None  # how a page that answers 200 says that there is none
    denial: str | None = None  # such words on a page that may have more to it
    is_form: bool = False
    has_script: bool = False
    own_text: int = 0  # how many letters its main part has outside links
    likeness: int = 0  # a hash of all that it shows, but for its numbers
    numbers: str = ""
    offers: Sequence[str] = ()  # the parameters that its links add to its own address
    same_as: str | None = None  # a plainer address of the same page
    is_inferred: bool = False  # it was not fetched, as addresses like it were enough to judge by
    traits: str = ""  # `Traits`, packed
    html: bytes = b""  # only while it is being compared; never stored
    wanted: list[bool] | None = None  # what was taken from the body
    validators: dict[str, str] | None = None  # headers for a conditional request

    @property
    def alternates(self) -> LinkList:
        return [*self.head_links, *self.header_links]

    @property
    def is_dead(self) -> bool:
        """A visitor who follows a link here finds nothing."""
        return bool(self.soft_404 or (self.broken and not self.is_refused))

    @property
    def status(self) -> int | None:
        """What the server answered, for a page that was requested."""
        if problem := self.broken or self.outage:
            found = re.match(r"HTTP (\d{3})", problem)
            return int(found[1]) if found else None
        return None if self.is_blocked or self.is_off_limits else self.redirect_status or 200


class Observation(NamedTuple):
    """What a source saw at a URL. A redirect or a canonical to the page itself is none."""

    is_blocked: bool = False  # robots.txt keeps the search engine out
    only_open_to: str | None = None  # the search engine, if robots.txt keeps out only us
    outage: str | None = None
    broken: str | None = None
    redirect: str | None = None  # where it leads, in words
    noindex: bool = False
    has_expired: bool = False
    not_a_page: str | None = None
    canonical: str | None = None
    unpublished: str | None = None  # what its CMS calls it instead
    is_unindexable: bool = False  # an export says so, and may not say why
    soft_404: str | None = None
    is_form: bool = False
    is_selector: bool = False  # its redirect is temporary and ends at a page, as by language
