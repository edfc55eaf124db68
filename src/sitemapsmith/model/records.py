"""What one address answered, and what a source makes of it."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from sitemapsmith.model.failures import Failure
from sitemapsmith.model.limits import SEARCH_ENGINES
from sitemapsmith.text.messages import Message

LinkList = Sequence[tuple[str, str]]  # code and absolute URL
Identity = Callable[[str], str]  # gives the same text for all the URLs that lead to one page
ERROR_PAGE = Message("an error page")
NO_FILE = Failure(Message("no such file in the site's folder"))
PERMANENT_STATUSES = (301, 308)
GONE_STATUSES = (404, 410)
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)  # the same request may succeed later


class Wanted(NamedTuple):
    """What to take from a page's body. Without any of it, only its head has to be parsed."""

    links: bool = False
    images: bool = False
    content: bool = False  # all that is needed to date the page
    traits: bool = False
    fingerprint: bool = False
    selector: str | None = None  # of the part that dates the page

    @property
    def stored(self) -> list[bool | str | None]:
        """This is the form that state files have. The fourth place is no longer used."""
        further = [value for value in (self.traits, self.selector) if value]
        return [self.links, self.images, self.content, False, *further]


class Markup(StrEnum):
    DOCUMENT = "document"
    FRAGMENT = "fragment"  # HTML with no document round it
    DATA = "data"  # a feed, JSON, or nothing at all


class Fingerprint(NamedTuple):
    """What a page's main part shows, as blocks. `pages.blocks` says how a block is written."""

    heading: str = ""
    text: Sequence[str] = ()  # its text, pictures and forms, outside its links and lists
    items: Sequence[str] = ()  # its links' text, and the labels beside them in a list
    links: Sequence[str] = ()
    neighbours: Sequence[str] = ()  # links to other pages of its own shape, kept out of the above
    markup: int = 0  # a hash of its links as they were written
    frame: int = 0  # a hash of the whole page's words and pictures, without numbers
    styles: int = 0  # a hash of the addresses of its style sheets
    has_script: bool = False
    loads_script: bool = False  # from a file, as an application does
    exits: Sequence[str] | None = None  # if a script leaves the page at once: where to, if known
    form_size: int = 0  # the bytes of its text that stand within forms

    @property
    def is_brief(self) -> bool:
        """Tell whether it only has a hash of a long article."""
        return not self.frame


class NonPage(StrEnum):
    """This says what an address holds in place of a page. A crawl's progress stores the values."""

    NOT_HTML = "not HTML"
    NO_DOCUMENT = "no document"
    SYMBOLIC_LINK = "symbolic link"
    DIVERSION = "diversion"

    @property
    def message(self) -> Message:
        return _NON_PAGES[self]


_NON_PAGES = {
    NonPage.NOT_HTML: Message("not HTML"),
    NonPage.NO_DOCUMENT: Message("neither HTML nor a document, such as an image or a feed"),
    NonPage.SYMBOLIC_LINK: Message("a symbolic link to another page"),
    NonPage.DIVERSION: Message("listed pages were sent here in place of an answer"),
}


class PageRecord(NamedTuple):
    """What one answer or file said. `pages.classify` judges it."""

    url: str
    file: str | None = None
    status: int | None = None  # None for a file, and where no server answered
    broken: Failure | None = None  # why there is no page here
    outage: Failure | None = None  # why the server could not say
    not_a_page: NonPage | None = None  # what it is instead
    is_refused: bool = False  # `broken` is a status that does not say whether there is a page
    is_blocked: bool = False  # robots.txt keeps the search engine out
    is_off_limits: bool = False  # it keeps only us out, so nothing more is known
    is_requested: bool = True  # a crawl may meet an address, and spend no request on it
    engine: str = SEARCH_ENGINES["default"]  # whose directives were read
    redirect: str | None = None
    refresh_delay: int = 0  # of a redirect that the page itself makes, in seconds
    noindex: bool = False
    nofollow: bool = False
    expires: float | None = None  # its unavailable_after, as a Unix time
    canonical: str | None = None
    bad_canonical: Message | None = None
    lang: str | None = None
    title: str = ""
    head_links: LinkList = ()
    header_links: LinkList = ()
    sitemap_links: LinkList = ()  # from the sitemap of a folder's generator
    relative_links: Sequence[str] = ()  # hreflang links' hrefs that were written relative
    misplaced_links: int = 0  # hreflang and canonical links that a browser puts in the body
    damaged_links: int = 0  # links with bytes that are no letters in the page's encoding
    secret_links: Sequence[str] = ()  # masked
    modified: str | None = None
    links: Sequence[str] = ()
    images: Sequence[str] = ()
    markup: Markup = Markup.DOCUMENT
    fingerprint: Fingerprint | None = None
    counters: Sequence[str] = ()  # what changed when it was requested again; see `pages.template`
    body: int = 0  # a hash of the whole answer
    content: str | None = None  # a hash of the whole main part, or of a document's file
    selected: str | None = None  # a hash of the part that `Wanted.selector` names
    traits: str = ""  # `Traits`, packed
    wanted: list[bool | str | None] | None = None  # what was taken from the body
    validators: dict[str, str] | None = None  # headers for a conditional request

    @property
    def alternates(self) -> LinkList:
        return [*self.head_links, *self.header_links]

    @property
    def redirect_status(self) -> int | None:
        """This is None for a redirect that the page itself makes."""
        return self.status if self.redirect and self.status != 200 else None

    @property
    def is_dead(self) -> bool:
        """The server says that a visitor who follows a link here finds nothing."""
        return bool(self.broken and not self.is_refused)


class Kind(StrEnum):
    """What an address proves or seems to be, if it is no page to list."""

    NO_PAGE = "no page"
    HOSTS_ERROR_PAGE = "host's error page"
    UNREQUESTED = "unrequested"
    ERROR = "error"
    FORM = "form"
    COPY = "copy"
    TRAP = "trap"
    LEFTOVER = "leftover"


class Rank(StrEnum):
    """How strong the evidence for a kind is."""

    PROVEN = "proven"
    HELD_BACK = "held back"  # inferred from two independent signs
    LISTED = "listed"  # inferred, but from one sign, or against the word of a sitemap


class Observation(NamedTuple):
    """What a source saw at a URL. A redirect or a canonical to the page itself is none."""

    is_blocked: bool = False  # robots.txt keeps the search engine out
    only_open_to: str | None = None  # the search engine, if robots.txt keeps out only us
    outage: Failure | None = None
    broken: Failure | None = None
    redirect: Message | None = None  # where it leads
    noindex: bool = False
    has_expired: bool = False
    not_a_page: Message | None = None  # what it is instead
    is_unlistable: bool = False  # it is of a type that no list can vouch for, such as an image
    canonical: str | None = None
    unpublished: Message | None = None  # what its CMS calls it instead
    is_unindexable: bool = False  # an export says so, and may not say why
    is_selector: bool = False  # its redirect is temporary and ends at a page, as by language
    kind: Kind | None = None  # these three are the classifier's word
    rank: Rank | None = None
    reason: Message | None = None
