"""Classifying a page: whether it is one to list, or junk of some kind. Every job asks here.

`classify` is a pure function of a page's record and the model of its site. It goes by three
things, and the first that speaks decides:

1. The user's word: a page that --keep names is never junk.
2. The site's word: a page with noindex, a redirect or a canonical link elsewhere is *ruled out*.
   It gets no kind here, and `policy.verdict` says why it is not listed.
3. What the page shows. `_Examination` has a test for each `Kind` of junk: no page at all, an
   error, a form, a copy, a trap and a leftover.

Each test gives a `Rank`. A kind is PROVEN by a fact, such as the very same text at a plainer
address. Otherwise it is inferred from *signs*. Two independent signs hold a page back. One sign at
most names it as doubtful, and it stays listed, as does a page that a sitemap of the site lists.
Losing a real page is the worse mistake, so wording is never more than one sign.

Most signs are about a page's *own text*: its main part, without the blocks of the site's template.
`wording` has all the words that are looked for, and `duplicates` compares two pages.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from sitemapsmith.clean.languages import language_of_folder
from sitemapsmith.clean.site import Site
from sitemapsmith.model.failures import Failure
from sitemapsmith.model.records import (
    ERROR_PAGE,
    Fingerprint,
    Kind,
    Markup,
    PageRecord,
    Rank,
)
from sitemapsmith.pages import blocks, wording
from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.pages.duplicates import Relation, in_other_language, relation_of, retells
from sitemapsmith.pages.shapes import Address, is_for_one_visit, is_numeric
from sitemapsmith.pages.site_model import SiteModel, has_status_name
from sitemapsmith.text.messages import Message

# A page with less text of its own than this, in bytes, may be:
_MESSAGE_BYTES = 120  # a mere message, such as "No such post"
_ERROR_PAGE_BYTES = 300  # what the site answers for a missing page
_TOOL_BYTES = 800  # an error or a form with its instructions; with more, it has real content

_ITEMS_OF_A_LIST = 4  # so many items of its own make a page a list, however little text it has
_PAGES_WITH_ONE_MESSAGE = 3  # so many pages with the same content show a stock message
_BLOCKS_SEARCHED_FOR_ERRORS = 50  # an error message stands near the top of its page
_LINKS_OF_A_MENU = 3  # a page with so many links is more than an empty shell
_NOTICE_LINKS = 8  # a maintenance notice has fewer links than this
_NOTICE_BYTES = 900  # and less text than this
_SIGNS_TO_HOLD_BACK = 2

_VERIFICATION_NAME = re.compile(
    r"/(?:(?:google|naver|yandex_)[0-9a-f]{12,}|baidu_verify_[^/]+|pinterest-[0-9a-f]{5})$"
)
_VERIFICATION_TEXT = re.compile(r"(?:google|naver)-site-verification:")
_ROUTE_NAME = re.compile(r"/\[{1,2}(?:\.\.\.)?\w+\]{1,2}(?:/|$)", re.ASCII)
_PLACEHOLDER = re.compile(r"\{\{\s*[\w.$].*\}\}|\{%.*%\}|<%.*%>|\$\{\w+\}")
_STATUS = re.compile(r"\b[45]\d\d\b")

_SAME = Message("it shows the same as a plainer address")
_UNLINKED, _BARE = Message("no link leads to it"), Message("it has little else")
_UNREQUESTED = Message("not requested, as addresses like it gave no new page")
_ACTION = Message("not requested, as its address names an action, such as deleting or logging out")


class Classification(NamedTuple):
    """The kind of junk that a page is or seems to be, and how sure that is."""

    kind: Kind
    rank: Rank
    reason: Message
    original: str | None = None  # of a copy

    @property
    def is_listed(self) -> bool:
        return self.rank == Rank.LISTED


def classify(record: PageRecord, model: SiteModel) -> Classification | None:
    """Return None for a page like any other, and for one that the site itself rules out."""
    if model.site.keeps(record.url):
        return None
    if not record.is_requested:
        return _unrequested(record)
    if (first := model.first_name(record.url)) and model.site.wants(first):
        return Classification(Kind.COPY, Rank.PROVEN, _SAME, first)
    if record.fingerprint is None or is_ruled_out(record, model):
        return None
    doubts = []
    for found in _Examination(record, model).findings():
        if found.rank == Rank.PROVEN:
            return found
        doubts.append(found)
    if not doubts:
        return None
    strongest = next((doubt for doubt in doubts if not doubt.is_listed), doubts[0])
    if model.identity(record.url) in model.vouched:
        return strongest._replace(rank=Rank.LISTED)
    return strongest


def is_listed(record: PageRecord, model: SiteModel) -> bool:
    if not record.is_requested or is_ruled_out(record, model):
        return False
    found = classify(record, model)
    return found is None or found.is_listed


def unless_a_notice(record: PageRecord, model: SiteModel) -> PageRecord:
    """Return the record, or an outage if a notice or a challenge came in the page's place."""
    shown = record.fingerprint
    if shown is None or len(shown.links) >= _NOTICE_LINKS or record.canonical == record.url:
        return record
    # The words alone are not enough, as a short post may be about maintenance.
    is_dead_end = record.url in model.site.roots and not record.links and not shown.links
    if not (record.noindex or is_dead_end or model.count_in_same_words(record) > 1):
        return record
    if blocks.size_of(shown.text) >= _NOTICE_BYTES or model.site.keeps(record.url):
        return record
    if wording.is_notice("\n".join([record.title, *shown.text])):
        return PageRecord(
            record.url, outage=Failure(Message("a maintenance notice or a challenge, in its place"))
        )
    return record


def is_ruled_out(record: PageRecord, model: SiteModel) -> bool:
    """Tell whether the site's own word settles that the address is not to be listed."""
    is_unread = record.is_blocked or record.is_off_limits or record.outage or record.broken
    if is_unread or record.not_a_page or record.noindex:
        return True
    if leads_away(record, model):
        return True
    if record.canonical is None or model.ignores_canonical:
        return False
    return not _leads_to_itself(record.canonical, record, model)


def leads_away(record: PageRecord, model: SiteModel) -> bool:
    """Tell whether it redirects. A page may only reload itself, under any of its names."""
    if not record.redirect or record.redirect_status:
        return bool(record.redirect)
    return not _leads_to_itself(record.redirect, record, model)


def says_it_is_missing(record: PageRecord, model: SiteModel) -> bool:
    return _Examination(record, model).error_words is not None


def may_be_missing(record: PageRecord, model: SiteModel) -> bool:
    """Tell whether it is short enough to be the site's answer for a page that does not exist."""
    if is_ruled_out(record, model) or not _Examination(record, model).could_be_an_error_page:
        return False
    found = classify(record, model)
    return found is None or found.kind != Kind.COPY or found.is_listed


def is_named_as_no_page(record: PageRecord) -> bool:
    """Tell whether its address or its title may be enough to prove that it is no page."""
    stem = stem_and_ending(record.url)[0]
    is_named = _VERIFICATION_NAME.search(stem) or _ROUTE_NAME.search(stem) or stem.endswith("/200")
    return bool(is_named or has_status_name(record.url) or _PLACEHOLDER.search(record.title))


def is_named_as_leftover(url: str, site: Site) -> bool:
    """Tell whether the path below the site's address is named like a draft or a backup.

    The site itself may be served under a name such as /staging/.
    """
    return wording.names_a_leftover(url.removeprefix(site.base_url.removesuffix("/")))


def is_hosts_error_page(url: str, model: SiteModel) -> bool:
    """Hosts serve 404.html and its like by name. /products/404 is a page like its neighbours."""
    base_url = model.site.base_url
    if not has_status_name(url) and url not in (f"{base_url}200.html", f"{base_url}200"):
        return False
    folders = stem_and_ending(url)[0].removeprefix(base_url).split("/")[:-1]
    is_on_top = all(f in ("error", "errors") or language_of_folder(f) for f in folders)
    return is_on_top and not model.is_in_a_numbered_run(url)


def is_shell(record: PageRecord) -> bool:
    """Tell whether it shows next to nothing until its scripts have run."""
    shown = record.fingerprint
    if shown is None or not shown.loads_script or shown.exits is not None:
        return False
    is_empty = blocks.size_of(shown.text) < _MESSAGE_BYTES and all(map(blocks.is_words, shown.text))
    return is_empty and len(record.links or shown.links) < _LINKS_OF_A_MENU


def _can_stand_for_others(record: PageRecord, model: SiteModel) -> bool:
    return model.site.wants(record.url) and not is_ruled_out(record, model)


def _leads_to_itself(link: str, record: PageRecord, model: SiteModel) -> bool:
    """Tell whether the link leads to the record's own page, under any of its names."""
    if link == record.url:
        return True
    url = model.site.own_url(link)
    return url is not None and model.identity(url) == model.identity(record.url)


def _unrequested(record: PageRecord) -> Classification | None:
    if wording.names_an_action(record.url):
        return Classification(Kind.FORM, Rank.HELD_BACK, _ACTION)
    return (
        None if record.not_a_page else Classification(Kind.UNREQUESTED, Rank.PROVEN, _UNREQUESTED)
    )


def _inferred(
    kind: Kind, signs: Mapping[Message, object], *, doubts_on_one_sign: bool
) -> Classification | None:
    """Weigh signs that are independent of each other. Each has its reason, and whether it holds."""
    reasons = [reason for reason, holds in signs.items() if holds]
    if len(reasons) >= _SIGNS_TO_HOLD_BACK:
        reason = Message("{first}, and {second}", first=reasons[0], second=reasons[1])
        return Classification(kind, Rank.HELD_BACK, reason)
    if reasons and doubts_on_one_sign:
        return Classification(kind, Rank.LISTED, reasons[0])
    return None


class _Examination:
    """Tests one page for each kind of junk. What several tests need is worked out once."""

    def __init__(self, record: PageRecord, model: SiteModel) -> None:
        self._record = record
        self._model = model
        self._shown = record.fingerprint or Fingerprint()
        self._is_home = record.url in model.site.roots
        self._is_unlinked = model.identity(record.url) in model.unlinked

    def findings(self) -> Iterator[Classification]:
        """Run the tests one by one, so that the caller can stop at the first proof."""
        if reason := self._why_nothing_is_shown():
            yield Classification(Kind.NO_PAGE, Rank.PROVEN, reason)
        if self._is_home:
            return
        if is_hosts_error_page(self._record.url, self._model):
            yield Classification(Kind.HOSTS_ERROR_PAGE, Rank.PROVEN, ERROR_PAGE)
        if reason := self._why_it_is_only_a_part():
            yield Classification(Kind.NO_PAGE, Rank.PROVEN, reason)
        tests = [self._as_copy, self._as_trap, self._as_leftover]
        if not self._shown.is_brief:  # a long article is neither an error nor a form
            tests = [self._as_error, self._as_form, *tests]
        for test in tests:
            if found := test():
                yield found

    # What the page has of its own.

    @cached_property
    def _own_text(self) -> list[str]:
        """This leaves out the heading and any error message, and ends once there is plenty."""
        own, letters = [], 0
        for block in self._model.template.each_own(self._shown.text):
            if block in self._shown.heading or wording.is_error_sentence(block):
                continue
            own.append(block)
            if blocks.is_words(block):
                letters += len(block)
            if letters >= _TOOL_BYTES:
                break
        return own

    @cached_property
    def _own_size(self) -> int:
        return blocks.size_of(self._own_text)

    @cached_property
    def _has_a_list(self) -> bool:
        return len(self._model.template.own(self._shown.items)) >= _ITEMS_OF_A_LIST

    @cached_property
    def _has_figures(self) -> bool:
        return any(blocks.FIGURE.search(_STATUS.sub("", block)) for block in self._own_text)

    @cached_property
    def _has_details(self) -> bool:
        """A post or a product, however short, has a picture, a date or a price."""
        return self._has_figures or any(map(blocks.is_picture, self._own_text))

    @cached_property
    def _is_bare(self) -> bool:
        """A bare page has a short message at most: no picture, no figure and no list."""
        return self._own_size < _MESSAGE_BYTES and not (self._has_details or self._has_a_list)

    @property
    def _titles(self) -> list[str]:
        return [*wording.title_parts(self._record.title), self._shown.heading]

    def _has_the_homes_title(self) -> bool:
        home = self._model.record_of(self._model.site.base_url)
        return home is not None and home.title.strip() == self._record.title.strip()

    # No page at all. Each of these is a proof.

    def _why_nothing_is_shown(self) -> Message | None:
        record, shown = self._record, self._shown
        stem = stem_and_ending(record.url)[0]
        if _VERIFICATION_NAME.search(stem) or any(map(_VERIFICATION_TEXT.match, shown.text[:1])):
            return Message("a search engine's verification file")
        if record.markup == Markup.DATA:
            return Message("no HTML document")
        if shown.exits is not None and self._only_leaves(len(set(shown.exits))):
            return Message("its script leaves it at once")
        return None

    def _why_it_is_only_a_part(self) -> Message | None:
        record, model = self._record, self._model
        stem = stem_and_ending(record.url)[0]
        if _ROUTE_NAME.search(stem) or (self._is_unlinked and _PLACEHOLDER.search(record.title)):
            return Message("a template")
        if record.markup == Markup.FRAGMENT and model.has_documents:
            return Message("a fragment, with no document round it")
        if self._is_unlinked and self._is_unused_shell():
            return Message("an empty application shell")
        return None

    def _only_leaves(self, targets: int) -> bool:
        """Tell whether a page whose script goes on to so many `targets` has nothing else."""
        # A home page that chooses among languages is the site's x-default.
        if self._is_home:
            return targets == 1 and blocks.size_of(self._shown.text) < _MESSAGE_BYTES
        return not self._own_text or (self._is_bare and not self._shown.heading)

    def _is_unused_shell(self) -> bool:
        """What scripts fill is a page all the same, if it declares anything of its own."""
        record, model = self._record, self._model
        is_generic = self._has_the_homes_title() or wording.names_a_shell(record.url)
        has_title = record.title.strip() and not is_generic
        is_named = (
            record.canonical or record.head_links or model.identity(record.url) in model.vouched
        )
        return is_shell(record) and not (self._shown.text or has_title or is_named)

    # An error page that answers 200, which is known as a soft 404.

    @cached_property
    def error_words(self) -> str | None:
        """This is the title or the sentence in which it says that it is missing or forbidden."""
        template = self._model.template
        sentences = filter(
            wording.is_error_sentence, self._shown.text[:_BLOCKS_SEARCHED_FOR_ERRORS]
        )
        said = (block for block in sentences if not template.is_on_home(block))
        return next(filter(wording.is_error_title, self._titles), None) or next(said, None)

    @property
    def could_be_an_error_page(self) -> bool:
        says_something = blocks.size_of(self._shown.text) > 0 and not is_shell(self._record)
        return says_something and not self._is_home and self._own_size < _ERROR_PAGE_BYTES

    def _as_error(self) -> Classification | None:
        record, model = self._record, self._model
        if self._is_the_answer_to_a_missing_page() and self.could_be_an_error_page:
            reason = Message("it answers 200, but shows what the site shows for a missing page")
            return Classification(Kind.ERROR, Rank.PROVEN, reason)
        if self._own_size >= _TOOL_BYTES:
            return None
        is_repeated = model.count_alike(record) >= _PAGES_WITH_ONE_MESSAGE
        is_a_message = self._is_bare and (is_repeated or self._has_the_homes_title())
        is_a_reply = is_a_message and self._answers_a_request_to_another_page()
        if not (self.error_words or is_a_reply):
            return None
        signs = {
            Message("it says that there is no such page, or no access"): self.error_words,
            Message("its address asks something of another page"): is_a_reply,
            _BARE: self._is_bare or is_repeated,
            _UNLINKED: self._is_unlinked and model.has_navigation,
        }
        return _inferred(Kind.ERROR, signs, doubts_on_one_sign=True)

    def _is_the_answer_to_a_missing_page(self) -> bool:
        """Tell whether an address that cannot exist has given the same as this page."""
        record, model = self._record, self._model
        missing = model.missing_page_like(record)
        if missing is None:
            return False
        if self.error_words:
            return True
        # A server may ignore a part of the made-up address, and give the real page that is left.
        is_left = missing.startswith(record.url) or len(Address.of(missing).pairs) > 1
        # An application answers every address with the frame that its scripts fill.
        is_frame = self._shown.has_script and model.is_most_of_the_site(record)
        return not (is_left or is_frame or self._has_details)

    def _answers_a_request_to_another_page(self) -> bool:
        """An address such as ?id=7&action=next may give a message, under another title."""
        record, model = self._record, self._model
        address = Address.of(record.url)
        for plain in filter(None, map(model.record_of, model.plainer(record.url))):
            added = address.beyond(Address.of(plain.url))
            if Address.of(plain.url).ids and not any(map(is_numeric, added)):
                return plain.title != record.title and not is_ruled_out(plain, model)
        return False

    # A form or another tool, such as a login, a basket or a search.

    def _as_form(self) -> Classification | None:
        url, model = self._record.url, self._model
        address, is_action = Address.of(url), wording.names_an_action(url)
        is_single_use = any(map(is_for_one_visit, address.pairs))
        if self._own_size >= _TOOL_BYTES and not (is_action or is_single_use):
            return None
        forms = model.template.own_forms(self._shown)
        is_named = (
            is_action or wording.names_a_tool(url) or any(map(wording.is_tool_title, self._titles))
        )
        is_one_of_many = any(model.is_one_of_many_forms(url, form) for form in forms)
        asks_for_password = any(form.startswith(blocks.PASSWORD_FORM) for form in forms)
        lists_others = len(self._shown.neighbours) >= _ITEMS_OF_A_LIST and not forms
        is_bare = self._is_bare and not lists_others
        has_little = is_bare or (is_named and self._has_only_labels(address))
        signs = {
            Message("it is named like a form, a basket or a search"): is_named,
            Message("it asks for a password"): asks_for_password,
            _BARE: has_little and (forms or is_named),
            Message("the site has many forms like it"): is_one_of_many and (has_little or is_named),
            Message("its address is made for one visit"): is_single_use,
            Message("it has the title of its folder's page"): is_action
            and self._has_its_folders_title(),
            _UNLINKED: self._is_unlinked and (is_named or asks_for_password),
        }
        return _inferred(Kind.FORM, signs, doubts_on_one_sign=False)

    def _has_only_labels(self, address: Address) -> bool:
        """Tell whether next to all its text is within a form, or above what a query has found."""
        in_forms = self._shown.form_size
        is_short = self._own_size - in_forms < _MESSAGE_BYTES
        return is_short and bool(address.pairs or (in_forms and not self._has_figures))

    def _has_its_folders_title(self) -> bool:
        """A tool that saves a site keeps the answer to each link as a file beside that page."""
        record = self._record
        index = self._model.record_of(record.url.rpartition("/")[0] + "/")
        return index is not None and index.url != record.url and index.title == record.title

    # A copy or a view of another page.

    def _as_copy(self) -> Classification | None:
        record, model = self._record, self._model
        others = [*model.plainer(record.url), *model.alike(record)]
        found: dict[Relation | None, str] = {}  # the plainest other page in each relation
        for other in filter(None, map(model.record_of, dict.fromkeys(others))):
            if _can_stand_for_others(other, model):
                found.setdefault(relation_of(record, other, model), other.url)
        # A page that names itself as canonical has said that it is no copy.
        if Relation.COPY in found and not record.canonical:
            return Classification(Kind.COPY, Rank.PROVEN, _SAME, found[Relation.COPY])
        if Relation.VIEW in found:
            reason = Message(
                "it has the title and text of a plainer address, and it leads to nothing new"
            )
            return Classification(Kind.COPY, Rank.HELD_BACK, reason, found[Relation.VIEW])
        with_same_id = () if self._shown.is_brief else model.with_same_id(record)
        for other in with_same_id:
            if _can_stand_for_others(other, model) and retells(record, other, model):
                reason = Message(
                    "it has the ID and title of another page, and it shows nothing new"
                )
                return Classification(Kind.COPY, Rank.HELD_BACK, reason, other.url)
        original = found.get(Relation.COPY) or found.get(Relation.ALIKE)
        if original is None:
            return None
        signs = {
            Message("it looks like another page"): True,
            _UNLINKED: self._is_unlinked and model.has_navigation,
        }
        return _inferred(Kind.COPY, signs, doubts_on_one_sign=True)

    # A page of an endless run, as the crawl has found.

    def _as_trap(self) -> Classification | None:
        if self._record.url not in self._model.in_traps:
            return None
        reason = Message("links like it go on without end, and it shows nothing new")
        return Classification(Kind.TRAP, Rank.HELD_BACK, reason)

    # A leftover in a folder, such as a draft or a backup.

    def _as_leftover(self) -> Classification | None:
        record, model = self._record, self._model
        if not self._is_unlinked:
            return None
        key, has_navigation = model.identity(record.url), model.has_navigation
        is_omitted = has_navigation and key in model.omitted
        # A sitemap that lacks several such pages is out of date, so its silence is no sign.
        may_be_forgotten = is_omitted and model.has_neglected_sitemap and bool(record.canonical)
        signs = {
            _UNLINKED: True,
            Message("the site's own sitemap leaves it out"): is_omitted and not may_be_forgotten,
            Message("it is named like a draft or a backup"): is_named_as_leftover(
                record.url, model.site
            ),
            Message("it repeats a linked page in another folder"): self._mirrors_a_linked_page(),
            Message("its own links lead to missing pages"): has_navigation
            and key in model.outdated,
        }
        return _inferred(Kind.LEFTOVER, signs, doubts_on_one_sign=may_be_forgotten)

    def _mirrors_a_linked_page(self) -> bool:
        """A page such as /v2/about.html may repeat /about.html, in title and in language."""
        record, model = self._record, self._model
        path = Address.of(record.url).path
        tails = (path[at:] for at in range(1, len(path) - 1) if path[at] == "/")
        others = filter(None, (model.record_of(model.site.base_url + tail[1:]) for tail in tails))
        return not self._has_the_homes_title() and any(
            other.title == record.title
            and model.identity(other.url) not in model.unlinked
            and not in_other_language(record, other, model.site)
            for other in others
        )
