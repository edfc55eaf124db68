"""The hreflang resolver turns the claims about some related pages into their links and issues.

The sitemap, `check`, `tags` and `head_tags` all get their links here. Its result does not depend on
the order of the claims, and resolving its own links again gives the same links. It takes these
steps:

1. It chooses the link sets to believe. A set is ignored for a page whose language it gives to
   another page, as a template does that repeats the home page's links.
2. It settles each page's codes: by its group, its locale, its own word, and last by others' word.
3. It joins the pages that a group, a path or a link set holds together. Where that gives a cluster
   two pages for one code, those pages are *parted*, and joined again by their best reason alone.
4. It links each code that just one page of a cluster has. Pages that share a code are *rivals*, and
   none of them is linked under it.
5. It adds each cluster's x-default. A cluster *borrows* one that cannot link back to it.
6. It reports what is wrong with the declared links, with the help of `policy.returns`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from sitemapsmith.clean.languages import X_DEFAULT, link_order
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.policy.claims import Claim, ClaimedPage, Claims, LinkSet
from sitemapsmith.policy.returns import NO_RETURN, NO_SELF, LinkIssue, declared_link_issues
from sitemapsmith.policy.verdict import Inclusion
from sitemapsmith.text.messages import Message

CONFLICT = Rule(
    "hreflang-conflict", Subject.HREFLANG, Severity.ERROR, Action.WARNING,
    title="Two pages claim to be the same language version",
    reason="One code for two URLs of a cluster leaves a search engine no way to choose.",
    remedy="Keep one page for each code, or tell them apart by region.",
    bad=ex.lines(ex.entry("/a", en="/a", ko="/ko"), ex.entry("/b", en="/b", ko="/ko")),
    good=ex.lines(ex.entry("/a", en_GB="/a", ko="/ko"), ex.entry("/b", en_US="/b", ko="/ko")),
)  # fmt: skip
CODE_MISMATCH = Rule(
    "hreflang-code-mismatch", Subject.HREFLANG, Severity.WARNING, Action.WARNING,
    title="Pages disagree about each other's language",
    reason="Another page gives the page another language than it gives itself.",
    remedy="Use one code for the page everywhere.",
    bad=ex.lines(ex.entry("/a", ko="/a", en="/en/a"), ex.entry("/en/a", ja="/a", en="/en/a")),
    good=ex.SOUND_PAIR,
)  # fmt: skip
LOCALE_MISMATCH = Rule(
    "hreflang-locale-mismatch", Subject.HREFLANG, Severity.WARNING, Action.WARNING,
    title="A page's language does not fit its address",
    reason="A page's language or links disagree with --locale. A group wins over --locale, and "
    "--locale wins over all else.",
    remedy="Correct the page's language links, or the pattern that says where each language lives.",
    tip="The patterns are those of --locale. In a table, the group may be at fault too.",
    bad=ex.lines("[options]", "--locale ko=/", "[sitemap.xml]", ex.entry("/a", ja="/a")),
    good=ex.lines("[options]", "--locale ko=/", "[sitemap.xml]", ex.entry("/a", ko="/a")),
)  # fmt: skip

Item = TypeVar("Item", bound=Hashable)


class Cluster(NamedTuple):
    """Every one of the `members` carries all the `links`. Both are in the order to write them."""

    members: list[int]
    links: dict[str, int]


class Resolution(NamedTuple):
    clusters: list[Cluster]
    codes: dict[int, list[str]]  # of each page that stays; one that it is linked as comes first
    issues: list[LinkIssue]


def resolve(claims: Sequence[Claim], site: Site) -> Resolution:
    locales = [frozenset(locale.codes) for locale in site.locales]
    claimed = Claims(claims, locales)
    resolution = _Resolver(claimed).run(site.x_default)
    for page in claimed.pages:
        page.sets.clear()  # these refer back, which would keep all of it until a full collection
    return resolution


class Unions(Generic[Item]):
    """This sorts items into classes, from those that belong together (a union-find).

    Each item points to another of its class, and the pointers of a class all end at its root. Each
    search shortens the chain that it follows, which keeps the whole close to linear.
    """

    def __init__(self) -> None:
        self.parents: dict[Item, Item] = {}

    def root(self, item: Item) -> Item:
        parents = self.parents
        while (parent := parents.get(item, item)) != item:
            grandparent = parents[item] = parents.get(parent, parent)
            item = grandparent
        return item

    def join(self, items: Iterable[Item]) -> None:
        first = None
        for item in items:
            root = self.root(item)
            if first is None:
                first = root
            elif root != first:
                self.parents[root] = first


class _Resolver:
    def __init__(self, claims: Claims) -> None:
        self._claims, self._issues = claims, list[LinkIssue]()
        linkable = (page for page in claims.pages if page.can_be_linked)
        self._pages = [page for page in linkable if page.inclusion != Inclusion.SELECTOR]
        # Each set that counts, and the pages for which it does.
        self._declarers: defaultdict[LinkSet, list[ClaimedPage]] = defaultdict(list)
        self._codes: dict[ClaimedPage, set[str]] = {}
        self._refused: set[tuple[ClaimedPage, ClaimedPage]] = set()  # links, from and to
        self._rivals: set[ClaimedPage] = set()  # those that lost a code to a conflict

    def run(self, x_default: str | None) -> Resolution:
        self._drop_unreturned_rivals()
        disowned = self._choose_sets()
        self._settle_codes()
        unions = self._joined(parted=set())
        if parted := {page for pages in self._clashing_clusters(unions) for page in pages}:
            unions = self._joined(parted)
        classes = self._clusters(unions)
        links = {root: self._links_among(pages) for root, pages in classes.items()}
        members = self._with_defaults(links, unions, x_default)
        self._leave_out_unlinked_rivals(links[root] for root in members)
        self._report_groups_against_paths(unions, members)
        unused = disowned | self._report_missing_selves(disowned)
        borrowed = {(issue.page, issue.about) for issue in self._issues if issue.languages}
        self._issues += declared_link_issues(
            self._claims, self._codes, unused, borrowed, self._refused
        )

        codes = {page.number: sorted(self._codes[page]) for page in self._pages}
        clusters = []
        for root, pages in members.items():
            by_code = links[root]
            ordered = {code: by_code[code].number for code in sorted(by_code, key=link_order)}
            for code, number in reversed(ordered.items()):
                codes.get(number, []).sort(key=code.__ne__)
            clusters.append(Cluster([page.number for page in pages], ordered))
        return Resolution(clusters, codes, self._issues)

    def _drop_unreturned_rivals(self) -> None:
        """Where a set gives one code to several pages, the only one that links back has it."""
        dropped = []
        for link_set in self._claims.sets:
            claimants = defaultdict(list)
            for page in filter(lambda page: page.can_be_linked, link_set.codes):
                for code in link_set.languages_of(page):
                    claimants[code].append(page)
            for code, rivals in claimants.items():
                if len(rivals) == 1:
                    continue
                silent = [page for page in rivals if not page.names_any(link_set.declarers)]
                if len(silent) == len(rivals) - 1:
                    dropped += [(link_set, page, code) for page in silent]
        for link_set, page, code in dropped:
            message = Message(
                "another page of its cluster is also {code}, and only that one links back",
                code=code,
            )
            self._report(CONFLICT, message, page)
            link_set.codes[page].remove(code)
            if not link_set.codes[page]:
                del link_set.codes[page]

    def _leave_out_unlinked_rivals(self, link_sets: Iterable[dict[str, ClaimedPage]]) -> None:
        """Drop each rival that only an alternate added, if no remaining link names it.

        A link that a conflict voids adds no entry.
        """
        linked = {page for links in link_sets for page in links.values()}
        for page in self._rivals - linked:
            page.is_void = page.is_added
        self._pages = [page for page in self._pages if not page.is_void]

    def _choose_sets(self) -> set[ClaimedPage]:
        """Choose the sets that count for each page, and return the pages that lose one.

        A template may give every page the home page's links. Such a set gives the page's own
        language to another, so it is not about this page.
        """
        called: defaultdict[ClaimedPage, set[str]] = defaultdict(set)
        for link_set in self._claims.sets:
            if not link_set.declarers.isdisjoint(link_set.codes):
                for page in link_set.codes:
                    called[page] |= link_set.languages_of(page)
        disowned, versions = set(), []
        for page in self._pages:
            stated = page.fixed_codes or page.group_langs | page.other_langs or called[page]
            for link_set in page.sets:
                gives_it_away = any(stated & codes for codes in link_set.codes.values())
                if gives_it_away and not page.names(page):
                    disowned.add(page)
                else:
                    self._declarers[link_set].append(page)
            if stated or page.names(page):
                versions.append(page)
        self._leave_out_unasked(versions, disowned)
        return disowned

    def _leave_out_unasked(self, versions: list[ClaimedPage], disowned: set[ClaimedPage]) -> None:
        """A set that is not used adds no entries. It is used if its page is one of the versions."""
        used, asked_for = set[LinkSet](), set[ClaimedPage]()
        while versions:
            page = versions.pop()
            for link_set in page.sets:
                if page not in disowned and link_set not in used:
                    used.add(link_set)
                    versions += link_set.codes.keys() - asked_for
                    asked_for.update(link_set.codes)
        for page in self._pages:
            page.is_void = page.is_added and page not in asked_for and not page.is_visitor
        self._pages = [page for page in self._pages if not page.is_void]

    def _settle_codes(self) -> None:
        """A group decides, then the locale, then the page's own word, then what others call it."""
        own: dict[ClaimedPage, frozenset[str]] = {}
        for page in self._pages:
            stated = page.group_langs | page.other_langs
            own[page] = stated.union(*(link_set.languages_of(page) for link_set in page.sets))
            self._codes[page] = set(page.fixed_codes or own[page])
            if page.locale_codes:
                for code in page.other_langs - page.fixed_codes:
                    self._report_overruled(page, page, code)
                if page.fixed_codes != page.locale_codes:
                    grouped, implied = _listed(page.fixed_codes), _listed(page.locale_codes)
                    message = Message(
                        "its group makes it {grouped}, but --locale makes it {implied}",
                        grouped=grouped,
                        implied=implied,
                    )
                    self._report(LOCALE_MISMATCH, message, page)
        for link_set, declarers in self._declarers.items():
            for page in filter(own.__contains__, link_set.codes):
                given = link_set.languages_of(page)
                if page.fixed_codes:
                    for code in given - page.fixed_codes:
                        for declarer in declarers:
                            self._report_overruled(declarer, page, code)
                elif given and own[page] and not given & own[page]:
                    itself, theirs = _listed(own[page]), _listed(given)
                    message = Message(
                        "calls itself {itself}, but {other} calls it {theirs}",
                        itself=itself,
                        theirs=theirs,
                    )
                    for declarer in declarers:
                        self._report(CODE_MISMATCH, message, page, other=declarer)
                else:
                    self._codes[page] |= given

    def _joined(self, parted: set[ClaimedPage]) -> Unions[ClaimedPage]:
        """Pages are translations if a group, a path or a set holds both, or a chain of these does.

        The `parted` pages were in a cluster with two pages for one code. Each of them now goes by
        its best reason alone: its group, or else its path.
        """
        together: defaultdict[tuple[str, int], list[ClaimedPage]] = defaultdict(list)
        for page in filter(self._codes.get, self._pages):
            for group in page.groups:
                together["group", group].append(page)
            has_path = not page.groups or (page.has_ungrouped_row and page not in parted)
            if page.path is not None and has_path:
                together["path", page.path].append(page)
        unions = Unions[ClaimedPage]()
        for pages in together.values():
            unions.join(pages)
        versions = {link_set: self._versions_in(link_set) for link_set in self._declarers}
        for link_set, pages in versions.items():
            pages[:] = [p for p in pages if p not in parted or not self._is_taken(p, link_set)]
            unions.join(p for p in pages if p not in parted or p.path is None or p.groups)
        for link_set, pages in versions.items():
            if parted and len(set(map(unions.root, pages))) > 1:
                for declarer in self._declarers[link_set]:
                    message = Message("its declared alternates clash, so --locale decides")
                    self._report(LOCALE_MISMATCH, message, declarer)
        return unions

    def _is_taken(self, page: ClaimedPage, link_set: LinkSet) -> bool:
        """Tell whether the page already has a mutual partner in the language of this set's
        declarers.

        If so, report their links to it. A switcher that falls back to the home page must not cost
        the home page its links.
        """
        declarers = self._declarers[link_set]
        if page in declarers or any(map(page.names, declarers)):
            return False
        codes = set[str]().union(*map(self._codes.__getitem__, declarers))
        partners = (p for own in page.sets for p in own.codes if p is not page and p.names(page))
        is_taken = any(codes & self._codes.get(partner, set()) for partner in partners)
        if not is_taken:
            return False
        for declarer in declarers:
            message = Message(
                "its alternate {other} has another version in this language, and links to that"
            )
            self._report(CONFLICT.mild, message, declarer, other=page)
            self._refused.add((declarer, page))
        return True

    def _versions_in(self, link_set: LinkSet) -> list[ClaimedPage]:
        """x-default makes nothing a translation: many clusters may share one."""
        named = [p for p in link_set.codes if p.can_be_linked and link_set.languages_of(p)]
        declarers = (page for page in self._declarers[link_set] if self._is_version(page, link_set))
        return [*named, *declarers] if named else []

    def _is_version(self, declarer: ClaimedPage, link_set: LinkSet) -> bool:
        return bool(self._codes[declarer]) and link_set.codes.get(declarer) != {X_DEFAULT}

    def _clusters(self, unions: Unions[ClaimedPage]) -> dict[ClaimedPage, list[ClaimedPage]]:
        clusters = defaultdict(list)
        for page in filter(self._codes.get, self._pages):
            clusters[unions.root(page)].append(page)
        return clusters

    def _clashing_clusters(self, unions: Unions[ClaimedPage]) -> Iterable[list[ClaimedPage]]:
        for pages in self._clusters(unions).values():
            codes = [code for page in pages for code in self._codes[page]]
            if len(set(codes)) < len(codes):
                yield pages

    def _links_among(self, pages: list[ClaimedPage]) -> dict[str, ClaimedPage]:
        claimants = defaultdict(list)
        for page in pages:
            for code in self._codes[page]:
                claimants[code].append(page)
        for code, rivals in claimants.items():
            self._report_conflict(code, rivals)
            if len(rivals) > 1:
                self._rivals.update(rivals)
        return {code: rivals[0] for code, rivals in claimants.items() if len(rivals) == 1}

    def _with_defaults(
        self,
        links: dict[ClaimedPage, dict[str, ClaimedPage]],
        unions: Unions[ClaimedPage],
        x_default: str | None,
    ) -> dict[ClaimedPage, list[ClaimedPage]]:
        """Add x-default to the `links`, and return the members of each cluster that offers a
        choice.
        """
        defaults, self_declared = self._claimed_defaults(unions)
        members = {}
        for root, own in links.items():
            versions = list(dict.fromkeys(own[code] for code in sorted(own)))
            languages = len(own)
            if x_default in own:
                own[X_DEFAULT] = own[x_default]
            elif len(defaults[root]) == 1:
                (own[X_DEFAULT],) = defaults[root]
            else:
                self._report_conflict(X_DEFAULT, defaults[root])
            # Links say something only if they offer a choice: of language, or of URL.
            if languages > 1 or len(set(own.values())) > 1:
                members[root] = versions

        borrowers = defaultdict(list)
        for root, pages in members.items():
            default = links[root].get(X_DEFAULT)
            if default and default.inclusion.is_listed and default not in pages:
                borrowers[default].append(root)
        taken = {page for pages in members.values() for page in pages}
        for default, roots in borrowers.items():
            # A page can carry one set, so it links back to one cluster at most.
            homes = [root for root in roots if (root, default) in self_declared] or roots
            if len(homes) == 1 and default not in taken and not default.is_visitor:
                members[homes[0]].append(default)
                roots.remove(homes[0])
            for page in (page for root in roots for page in members[root]):
                self._report_borrowed(default, page)
        return members

    def _claimed_defaults(
        self, unions: Unions[ClaimedPage]
    ) -> tuple[defaultdict[ClaimedPage, set[ClaimedPage]], set[tuple[ClaimedPage, ClaimedPage]]]:
        """Return the x-defaults of each cluster's root, and the pairs of a root and a declarer."""
        defaults: defaultdict[ClaimedPage, set[ClaimedPage]] = defaultdict(set)
        self_declared = set()
        in_group = {group: p for p in filter(self._codes.get, self._pages) for group in p.groups}
        for page, group in self._claims.default_rows:
            if page.can_be_linked and (version := page if group is None else in_group.get(group)):
                defaults[unions.root(version)].add(page)
        for link_set, declarers in self._declarers.items():
            linkable = (page for page in link_set.codes if page.can_be_linked)
            named = {page for page in linkable if X_DEFAULT in link_set.codes[page]}
            versions = [page for page in link_set.codes if link_set.languages_of(page)]
            if not named:
                continue
            for declarer in declarers:
                is_own = self._is_version(declarer, link_set) or not versions
                for page in [declarer] if is_own else versions:
                    defaults[unions.root(page)] |= named
                    self_declared.add((unions.root(page), declarer))
        return defaults, self_declared

    def _report_conflict(self, code: str, rivals: Collection[ClaimedPage]) -> None:
        if len(rivals) > 1:
            # A search engine sees each page's set alone, so only a clash within one is an error.
            is_in_one_set = code in self._repeated_codes
            message = Message(
                "another page of its cluster is also {code}, so neither is linked as that",
                code=code,
            )
            for page in rivals:
                self._report(CONFLICT if is_in_one_set else CONFLICT.mild, message, page)

    @cached_property
    def _repeated_codes(self) -> set[str]:
        counts = (Counter(chain(*link_set.codes.values())) for link_set in self._declarers)
        return {code for counted in counts for code, count in counted.items() if count > 1}

    def _report_borrowed(self, default: ClaimedPage, page: ClaimedPage) -> None:
        if page.inclusion.is_listed:
            rule = NO_RETURN.mild.with_action(Action.WARNING)
            message = Message(
                "the x-default alternate of {other} is no version of it, so it cannot link back"
            )
            languages = min(self._codes[page]), X_DEFAULT
            self._issues.append(LinkIssue(rule, message, page, default, page, languages))

    def _report_groups_against_paths(
        self, unions: Unions[ClaimedPage], linked: Collection[ClaimedPage]
    ) -> None:
        """A sitemap cannot say that a group overruled --locale, so reading it back undoes that."""
        paths = defaultdict(list)
        for page in self._pages:
            paths[page.path].append(page)
        for path, pages in paths.items():
            roots = set(map(unions.root, pages))
            if (
                path is not None
                and len(pages) > 1
                and (len(roots) > 1 or roots.pop() not in linked)
            ):
                for page in filter(lambda page: page.groups, pages):
                    message = Message("its group keeps it from a page that --locale pairs it with")
                    self._report(LOCALE_MISMATCH, message, page)

    def _report_missing_selves(self, disowned: set[ClaimedPage]) -> set[ClaimedPage]:
        """Report the pages that leave themselves out, and return those that have no language."""
        unlinked = set()
        for page in self._pages:
            if page.names(page):
                continue
            if page in disowned:
                message = Message(
                    "its alternates give its own language to another page, so they are void"
                )
                self._report(NO_SELF, message, page)
            elif (page.sets or page.groups) and not self._codes[page]:
                lack = (
                    Message("its links do not include itself")
                    if page.sets
                    else Message("it is in a group")
                )
                message = Message(
                    "{lack}, and nothing gives it a language, so it gets no links", lack=lack
                )
                self._report(NO_SELF, message, page)
                unlinked.add(page)
            elif page.sets:
                self._report(NO_SELF.mended, Message("its links do not include itself"), page)
        return unlinked

    def _report_overruled(self, declarer: ClaimedPage, page: ClaimedPage, code: str) -> None:
        decider = Message("its group") if page.group_langs else "--locale"
        message = Message(
            "declared as {code}, but {decider} makes it {listed}",
            code=code,
            decider=decider,
            listed=_listed(page.fixed_codes),
        )
        self._issues.append(LinkIssue(LOCALE_MISMATCH, message, declarer, page))

    def _report(
        self, rule: Rule, message: Message, page: ClaimedPage, other: ClaimedPage | None = None
    ) -> None:
        self._issues.append(LinkIssue(rule, message, page, page, other))


def _listed(codes: Iterable[str]) -> str:
    return ", ".join(sorted(codes))
