"""Claims are what the sources say of some related pages, as the hreflang resolver takes it.

Pages, paths, groups and link sets are plain numbers here, so the resolver cannot depend on a URL's
text. Pages that make the same claims therefore get the same answer, which is worked out once.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.policy.verdict import Inclusion

BAD_CODE = ""  # stands for a code that cannot be published; its link still counts as a link back


class Claim(NamedTuple):
    """A claim is one row about a page."""

    page: int
    inclusion: Inclusion
    is_own: bool  # the row is the page's, and so is any link set; else something else names it
    locale: int | None = None  # the number of the site's locale that the URL fits
    path: int | None = None  # the same for URLs that the locales make translations
    group: int | None = None
    lang: str | None = None
    link_set: int | None = None
    code: str | None = None  # what that set calls the page, if it names it
    is_visitor: bool = False  # the page's other claims lie elsewhere; it is only x-default here


@dataclass(eq=False, slots=True)
class ClaimedPage:
    """This gathers all the claims about one page. Its issues are reported at the claim `at`."""

    number: int
    inclusion: Inclusion
    at: int
    locale_codes: frozenset[str] = frozenset()
    path: int | None = None
    groups: frozenset[int] = frozenset()
    group_langs: frozenset[str] = frozenset()
    other_langs: frozenset[str] = frozenset()
    has_row: bool = False
    has_ungrouped_row: bool = False
    is_visitor: bool = True
    is_void: bool = False  # only links that are not used ask for it
    sets: list["LinkSet"] = field(default_factory=list)

    @property
    def can_be_linked(self) -> bool:
        return self.inclusion < Inclusion.UNFIT and not self.is_void

    @property
    def is_added(self) -> bool:
        """Tell whether only a link asks for the page's entry."""
        return self.inclusion in (Inclusion.ADDED, Inclusion.ADDED_UNREAD)

    @property
    def fixed_codes(self) -> frozenset[str]:
        """Return the codes of a page that fits a locale. No link can change them."""
        return self.locale_codes and (self.group_langs or self.locale_codes)

    def names(self, other: "ClaimedPage") -> bool:
        return any(other in link_set.codes for link_set in self.sets)

    def names_any(self, others: set["ClaimedPage"]) -> bool:
        return any(not link_set.codes.keys().isdisjoint(others) for link_set in self.sets)


@dataclass(eq=False, slots=True)
class LinkSet:
    """A link set is the alternates that one page declares, or that several declare alike."""

    codes: dict[ClaimedPage, set[str]] = field(default_factory=dict)  # what it calls each page
    declarers: set[ClaimedPage] = field(default_factory=set)

    def languages_of(self, page: ClaimedPage) -> set[str]:
        return self.codes.get(page, set()) - {X_DEFAULT, BAD_CODE}


class Claims:
    def __init__(self, claims: Sequence[Claim], locales: Sequence[frozenset[str]]) -> None:
        pages: dict[int, ClaimedPage] = {}
        sets: defaultdict[int, LinkSet] = defaultdict(LinkSet)
        self.default_rows: list[tuple[ClaimedPage, int | None]] = []  # lang is x-default; the group
        for at, claim in enumerate(claims):
            if claim.page not in pages:
                pages[claim.page] = ClaimedPage(claim.page, Inclusion(claim.inclusion), at)
            page = pages[claim.page]
            page.is_visitor &= claim.is_visitor
            if claim.locale is not None:
                page.locale_codes, page.path = locales[claim.locale], claim.path
            if claim.is_own:
                if not page.has_row or (claim.link_set is not None and not page.sets):
                    page.at, page.has_row = at, True
                self._add_row(page, claim)
            if claim.link_set is not None:
                _add_link(sets[claim.link_set], page, claim)
        self.pages, self.sets = list(pages.values()), list(sets.values())

    def _add_row(self, page: ClaimedPage, claim: Claim) -> None:
        langs = {claim.lang} if claim.lang else set()
        if claim.lang == X_DEFAULT:
            self.default_rows.append((page, claim.group))
        elif claim.group is None:
            page.has_ungrouped_row = True
            page.other_langs |= langs
        else:
            page.groups |= {claim.group}
            page.group_langs |= langs


def _add_link(link_set: LinkSet, page: ClaimedPage, claim: Claim) -> None:
    if claim.code is not None:
        link_set.codes.setdefault(page, set()).add(claim.code)
    if claim.is_own and page not in link_set.declarers:
        link_set.declarers.add(page)
        page.sets.append(link_set)
