"""The verdict says whether a URL is listed, and why not. `build` acts on it; `check` reports it."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from sitemapsmith.model import examples as ex
from sitemapsmith.model.failures import Cause
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.records import Kind, Observation, Rank
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.text.messages import Message

PAGE_BLOCKED = Rule(
    "page-blocked", Subject.PAGE, Severity.ERROR, Action.SKIPPED,
    title="Listed pages are blocked by robots.txt",
    reason="robots.txt keeps search engines from fetching the page.",
    remedy="Take the page out of the sitemap, or allow it in robots.txt.",
    bad=ex.lines(ex.listed_page(), ex.robots("Disallow: /a")),
    good=ex.listed_page(),
)  # fmt: skip
PAGE_NOT_CHECKED = Rule(
    "page-not-checked", Subject.PAGE, Severity.ADVICE, Action.LEFT_OUT,
    title="Some pages could not be checked",
    reason="robots.txt lets the search engine fetch the page but not sitemapsmith, so nothing is "
    "known of it. A crawl keeps its entry, if it has one.",
    remedy="Add a group for User-agent: sitemapsmith to robots.txt.",
    bad=ex.lines(ex.home(), ex.robots("Disallow: /", "User-agent: Googlebot", "Allow: /")),
    good=ex.lines(ex.home(), ex.robots("Allow: /")),
)  # fmt: skip
PAGE_UNREACHABLE = Rule(
    "page-unreachable", Subject.PAGE, Severity.ERROR, Action.LEFT_OUT,
    title="Pages did not answer",
    reason="The page timed out, its server failed, a notice or a challenge came in its place, or "
    "its file could not be read, so it could not be checked.",
    remedy="Make sure that the server is up and lets crawlers in, and check again.",
    tip="A lower --concurrency is gentler. A build keeps such a page's entry.",
    bad=ex.listed_page(status="500"),
    good=ex.listed_page(),
)  # fmt: skip
PAGE_BROKEN = Rule(
    "page-broken", Subject.PAGE, Severity.ERROR, Action.SKIPPED,
    title="Listed pages do not exist",
    reason="A listed page is missing, or answers with an error.",
    remedy="Restore the page, or take it out of the sitemap.",
    bad=ex.listed_page(status="404"),
    good=ex.listed_page(),
)  # fmt: skip
PAGE_REDIRECTS = Rule(
    "page-redirects", Subject.PAGE, Severity.ERROR, Action.SKIPPED,
    title="Listed pages redirect elsewhere",
    reason="Search engines index where a redirect ends, not the listed URL.",
    remedy="List the address where the redirect ends, in place of this one.",
    bad=ex.listed_page(status="301 /"),
    good=ex.listed_page(),
)  # fmt: skip
PAGE_NOINDEX = Rule(
    "page-noindex", Subject.PAGE, Severity.ERROR, Action.SKIPPED,
    title="Listed pages ask to stay out of search",
    reason="The page asks not to be indexed, by noindex or a past unavailable_after date, while "
    "the sitemap asks for it.",
    remedy="Take it out of the sitemap, or remove the noindex.",
    bad=ex.listed_page(ex.NOINDEX),
    good=ex.listed_page(),
)  # fmt: skip
PAGE_NOT_CANONICAL = Rule(
    "page-not-canonical", Subject.PAGE, Severity.ERROR, Action.SKIPPED,
    title="Listed pages tell search engines to show another page instead",
    reason="The page names another URL as the one to index.",
    remedy="If the page is to appear in search, make its canonical link name the page itself. If "
    "not, take it out of the sitemap and out of other pages' language links.",
    bad=ex.listed_page(ex.canonical("/")),
    good=ex.listed_page(ex.canonical("/a.html")),
)  # fmt: skip
SOFT_404 = Rule(
    "soft-404", Subject.PAGE, Severity.ERROR, Action.SKIPPED,
    title="Listed pages only say that they are not found",
    reason="The page answers 200, but only says that there is nothing to show. Search engines do "
    "not index it.",
    remedy="Take it out of the sitemap, and have the server answer 404 or 410.",
    bad=ex.listed_page("<title>404 Not Found</title>"),
    good=ex.listed_page("<title>How to mend a 404</title>"),
)  # fmt: skip
PAGE_IS_FORM = Rule(
    "page-is-form", Subject.PAGE, Severity.WARNING, Action.SKIPPED,
    title="Listed pages are only a form",
    reason="The page is only a form for logging in, signing up or writing, so it has nothing for "
    "a search to find.",
    remedy="Take it out of the sitemap. If it is to be found, give it text of its own.",
    bad=ex.listed_page('<form><input type="password"></form>'),
    good=ex.listed_page('<p>Mugs from Icheon since 1987</p><form><input type="password"></form>'),
)  # fmt: skip
_HOME = '<p>Our mugs</p><a href="/index.php">Home</a>'
DUPLICATE_PAGE = Rule(
    "duplicate-page", Subject.PAGE, Severity.ADVICE, Action.SKIPPED,
    title="Different addresses show the same page",
    reason="Two addresses give the same page, and no canonical link says which of them counts, so "
    "search engines have to guess.",
    remedy="Choose one of the addresses, name it in the canonical link of each, and list only that "
    "one.",
    tip="A crawl lists only the plainer address.",
    bad=ex.lines(
        "[sitemap.xml]", ex.entry("/index.php"), "[index.html]", _HOME, "[index.php]", _HOME
    ),
    good=ex.listed_page(),
)  # fmt: skip
NOT_A_PAGE = Rule(
    "not-a-page", Subject.BUILD, Severity.ADVICE, Action.SKIPPED,
    title="Files are not pages",
    reason="An error page, a search engine's verification file, a fragment or a second name for a "
    "file is no page to list.",
    remedy="Nothing.",
    bad=ex.lines("[pages.csv]", "/", "[site/404.html]", "<title>Not found</title>"),
    good=ex.lines("[pages.csv]", "/", "[site/fixing-404.html]", "<title>A post</title>"),
)  # fmt: skip
NOT_PUBLISHED = Rule(
    "not-published", Subject.BUILD, Severity.ADVICE, Action.SKIPPED,
    title="Pages are not published",
    reason="A WordPress export or a shopping feed says that the page is a draft, private, "
    "protected by a password or deleted.",
    remedy="Nothing.",
    bad=ex.lines("[pages.csv]", "link,post_status", "/a,publish", "/b,draft"),
    good=ex.lines("[pages.csv]", "link,post_status", "/a,publish"),
)  # fmt: skip
OVERRULED = Rule(
    "overruled", Subject.BUILD, Severity.ADVICE, Action.SKIPPED,
    title="Listed pages cannot appear in search",
    reason="A list names a page that a folder, a crawl or an export shows to be noindex, "
    "blocked, redirected, gone or not canonical. What the page says wins.",
    remedy="Take it out of the list, or change the page.",
    bad=ex.lines("[pages.csv]", "/", "/draft.html", "[site/draft.html]", ex.NOINDEX),
    good=ex.lines("[pages.csv]", "/", "/draft.html", "[site/draft.html]", "<title>Done</title>"),
)  # fmt: skip

CRAWL_TRAP = Rule(
    "crawl-trap", Subject.PAGE, Severity.WARNING, Action.SKIPPED,
    title="Some links go on without end",
    reason="Links here go on without end, as in a repeating path, a calendar or a set of filters. "
    "The crawl stopped following them.",
    remedy="Keep search engines out of those addresses with robots.txt.",
    tip="--exclude keeps a crawl out of them.",
    bad=ex.home('<a href="/more/more/more/more/">More</a>'),
    good=ex.listed_page(),
)  # fmt: skip
_RULE_OF_KIND = {
    Kind.NO_PAGE: NOT_A_PAGE,
    Kind.HOSTS_ERROR_PAGE: NOT_A_PAGE,
    Kind.UNREQUESTED: NOT_A_PAGE,
    Kind.LEFTOVER: NOT_A_PAGE,
    Kind.ERROR: SOFT_404,
    Kind.FORM: PAGE_IS_FORM,
    Kind.COPY: DUPLICATE_PAGE,
    Kind.TRAP: CRAWL_TRAP,
}

FEW, _FEW_SHARE = 4, 0.1


def few_of(pages: int) -> float:
    """Say how many may go wrong before the site is taken to be unwell."""
    return max(FEW, pages * _FEW_SHARE)


class Mention(IntEnum):
    """This says how a source names a URL. The least is the strongest."""

    ROW = 0  # a list or a sitemap has it
    ALTERNATE = 1  # such a row names it as a translation
    UNREAD_ALTERNATE = 2  # the same, where its own row may lie in something that was not read
    EXTERNAL = 3  # a translation on a site that is not ours to list
    NONE = 4  # nothing asks for an entry, but a page may link to it


class Inclusion(IntEnum):
    """This says what becomes of a URL. Where several sources saw it, the least counts."""

    LISTED = 0
    KEPT = 1  # listed on a row's word, as the page itself could not be judged
    ADDED = 2  # listed, though only an alternate names it
    ADDED_UNREAD = 3  # the same, and its own row may exist all the same
    EXTERNAL = 4  # linked to, but not listed
    SELECTOR = 5  # it sends each visitor on, so it can be an x-default and nothing else
    UNFIT = 6
    UNKNOWN = 7  # no row asks for it, and no page was seen there

    @property
    def is_listed(self) -> bool:
        return self < Inclusion.EXTERNAL


class Verdict(NamedTuple):
    inclusion: Inclusion
    objection: Issue | None = None  # what speaks against the page
    about_page: tuple[Issue, ...] = ()  # to say where the page was seen
    about_rows: tuple[Issue, ...] = ()  # to say at each row that lists it


_BY_MENTION_ALONE = {
    Mention.ROW: Inclusion.LISTED,
    Mention.ALTERNATE: Inclusion.ADDED,
    Mention.UNREAD_ALTERNATE: Inclusion.ADDED_UNREAD,
    Mention.EXTERNAL: Inclusion.EXTERNAL,
    Mention.NONE: Inclusion.UNKNOWN,
}


@lru_cache(maxsize=1024)
def judge(mention: Mention, seen: Observation | None) -> Verdict:
    """An observation beats a mention, unless it says nothing of whether the page can be indexed."""
    if seen is None:
        return Verdict(_BY_MENTION_ALONE[mention])
    objection = _objection_to(seen)
    if objection is None:
        if seen.kind and seen.reason:
            doubt = Issue(_RULE_OF_KIND[seen.kind], seen.reason)
            return _on_a_doubt(mention, doubt, is_held_back=seen.rank == Rank.HELD_BACK)
        return Verdict(Inclusion.LISTED)

    # A page that cannot be indexed is a fault only in a sitemap. A build notes it wherever it is.
    rule, message = objection[:2]
    note = objection if rule.is_unread else Issue(rule.with_severity(None), message)
    is_missing = rule == NOT_A_PAGE and seen.kind == Kind.HOSTS_ERROR_PAGE
    finding = Issue((PAGE_BROKEN if is_missing else rule).with_action(None), message)
    is_proven = seen.is_unlistable or seen.kind not in (None, Kind.UNREQUESTED)
    is_no_page = rule == NOT_A_PAGE and not is_proven
    if not (is_no_page or rule.is_unread or rule == PAGE_NOT_CHECKED):
        why = Message("it is on the list, but what was seen of the page rules it out")
        overruled = Issue(OVERRULED.with_severity(None), why)
        inclusion = Inclusion.SELECTOR if seen.is_selector else Inclusion.UNFIT
        return Verdict(inclusion, objection, (note,), (finding, overruled))
    if mention != Mention.ROW:
        inclusion = _BY_MENTION_ALONE[mention]
        # A page that is listed all the same is no loss to a build, but a check has not seen it.
        silent = Issue(note.rule.with_action(None), message)
        return Verdict(inclusion, objection, (silent if inclusion.is_listed else note,))
    action = Action.WARNING if rule.is_unread else Action.KEPT
    kept = Issue(
        rule.with_severity(None).with_action(action),
        Message("{message}; its entry is kept", message=message),
    )
    return Verdict(Inclusion.KEPT, objection, (), (kept,) if is_no_page else (finding, kept))


def _on_a_doubt(mention: Mention, doubt: Issue, is_held_back: bool) -> Verdict:
    """A guess never overrules a list or a sitemap, and is no fault of theirs."""
    rule = doubt.rule.with_severity(None)
    if is_held_back and mention != Mention.ROW:
        note = Issue(rule.with_action(Action.HELD_BACK), doubt.message)
        return Verdict(Inclusion.UNFIT, note, (note,))
    advice = Issue(rule.with_severity(Severity.ADVICE).with_action(None), doubt.message)
    note = Issue(rule.with_action(Action.DOUBTFUL), doubt.message)
    return Verdict(Inclusion.LISTED, None, (note,), (advice,))


def _objection_to(seen: Observation) -> Issue | None:
    """Find the first obstacle that a search engine would meet."""
    if seen.is_blocked:
        return Issue(PAGE_BLOCKED, Message("robots.txt disallows it"))
    if seen.only_open_to:
        message = Message(
            "robots.txt lets {engine} fetch it, but not sitemapsmith", engine=seen.only_open_to
        )
        return Issue(PAGE_NOT_CHECKED, message)
    if seen.outage:
        return Issue(PAGE_UNREACHABLE.unread, seen.outage.message)
    if seen.broken:
        # A status is the site's own word. A loop, or markup that we cannot read, is a fault.
        is_status = seen.broken.cause == Cause.STATUS
        rule = PAGE_BROKEN if is_status else PAGE_BROKEN.with_action(Action.LEFT_OUT)
        return Issue(rule, seen.broken.message)
    if seen.unpublished:
        return Issue(
            NOT_PUBLISHED, Message("its status is {unpublished}", unpublished=seen.unpublished)
        )
    if seen.redirect:
        return Issue(PAGE_REDIRECTS, seen.redirect)
    if seen.noindex or seen.has_expired:
        why = (
            Message("marked noindex")
            if seen.noindex
            else Message("its unavailable_after date has passed")
        )
        return Issue(PAGE_NOINDEX, why)
    if seen.kind and seen.reason and seen.rank == Rank.PROVEN:
        return Issue(_RULE_OF_KIND[seen.kind], seen.reason)
    if seen.not_a_page:
        return Issue(NOT_A_PAGE, seen.not_a_page)
    if seen.canonical:
        return Issue(
            PAGE_NOT_CANONICAL, Message("its canonical is {canonical}", canonical=seen.canonical)
        )
    if seen.is_unindexable:
        return Issue(PAGE_NOINDEX, Message("its row says that it cannot be indexed"))
    return None
