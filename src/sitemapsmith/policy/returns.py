"""Find what is wrong with the far end of each link that a page declares."""

from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from sitemapsmith.clean.languages import X_DEFAULT, link_order
from sitemapsmith.model import examples as ex
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.policy.claims import BAD_CODE, ClaimedPage, Claims
from sitemapsmith.policy.verdict import Inclusion
from sitemapsmith.text.messages import Message

NO_SELF = Rule(
    "hreflang-no-self", Subject.HREFLANG, Severity.ERROR, Action.WARNING,
    title="Pages leave themselves out of their language links",
    reason="Each version has to name itself as well as the others.",
    remedy="Add a language link to the page itself, with its own language.",
    tip="In build, give the page a lang or a --locale.",
    bad=ex.entry("/a", en="/en/a"),
    good=ex.entry("/a", ko="/a", en="/en/a"),
)  # fmt: skip
NO_RETURN = Rule(
    "hreflang-no-return", Subject.HREFLANG, Severity.ERROR, Action.CHANGED,
    title="Translations do not link back",
    reason="Google ignores a link unless the other page links back.",
    remedy="Give every language version the same full set of language links.",
    tip="Building from this sitemap does so.",
    bad=ex.lines(ex.entry("/a", ko="/a", en="/en/a"), ex.entry("/en/a", en="/en/a")),
    good=ex.SOUND_PAIR,
)  # fmt: skip
NOT_VERIFIED = Rule(
    "hreflang-not-verified", Subject.HREFLANG, Severity.ADVICE, Action.KEPT,
    title="Some language links could not be checked",
    reason="The alternate lies on a host or in a file that was not read, so its return link may "
    "or may not exist.",
    remedy="Check the whole site, or that host's sitemap as well.",
    bad=ex.entry("/a", ko="/a", de="https://example.de/a"),
    good=ex.SOUND_PAIR,
)  # fmt: skip
BAD_TARGET = Rule(
    "hreflang-bad-target", Subject.HREFLANG, Severity.ERROR, Action.WARNING,
    title="Language links lead to pages that cannot appear in search",
    reason="An alternate that redirects, is broken, noindex, blocked or not canonical cannot be "
    "shown in results.",
    remedy="Point the language link at the page that is to appear in search, or remove the link.",
    bad=ex.lines(ex.home(ex.head(ko="/", en="/a.html")), "[a.html]", ex.NOINDEX),
    good=ex.lines(
        ex.home(ex.head(ko="/", en="/a.html")), "[a.html]", ex.head(ko="/", en="/a.html")
    ),
)  # fmt: skip
NO_DEFAULT = Rule(
    "hreflang-no-default", Subject.HREFLANG, Severity.ADVICE, None,
    title="No version is chosen for visitors of other languages",
    reason="x-default says which version suits visitors whose language is not among them. It is "
    "optional.",
    remedy="Add an x-default link to the version that suits visitors of any other language.",
    tip="In build, --x-default adds it.",
    bad=ex.entry("/a", ko="/a", en="/en/a"),
    good=ex.entry("/a", ko="/a", en="/en/a", x_default="/en/a"),
)  # fmt: skip

NOT_STATED = "?"  # in place of a page's language


class LinkIssue(NamedTuple):
    """This issue has pages in place of URLs. Its message's `{other}` is yet to be filled in."""

    rule: Rule
    message: Message
    page: ClaimedPage  # where it is reported
    about: ClaimedPage
    other: ClaimedPage | None = None
    languages: tuple[str, str] | None = None  # from and to, if it is about a link's far end


# For each inclusion of a link's target: the rule, and what to say. For a bad target, the verdict's
# objection follows.
_FAULTS = {
    Inclusion.LISTED: (NO_RETURN, Message("the {code} alternate of {other} does not link back")),
    Inclusion.ADDED: (NO_RETURN, Message("the {code} alternate of {other} has no entry")),
    Inclusion.ADDED_UNREAD: (
        NOT_VERIFIED.mended,
        Message("the {code} alternate of {other} has no entry in what was read"),
    ),
    Inclusion.EXTERNAL: (
        NOT_VERIFIED,
        Message(
            "the {code} alternate of {other} is on another site, whose sitemap has to link back"
        ),
    ),
    Inclusion.UNFIT: (BAD_TARGET, Message("the {code} alternate of {other}")),
    Inclusion.UNKNOWN: (
        BAD_TARGET.with_severity(None),
        Message("the {code} alternate of {other} is no page that can be listed"),
    ),
}


def declared_link_issues(
    claims: Claims,
    codes: Mapping[ClaimedPage, set[str]],
    unlinked: Container[ClaimedPage],
    reported: Container[tuple[ClaimedPage, ClaimedPage]],
    refused: Container[tuple[ClaimedPage, ClaimedPage]],
) -> Iterator[LinkIssue]:
    """A build completes no link of the `unlinked` pages, and none that is `refused`."""
    # Between two pages that declare one set, the link returns by itself. So a sound cluster takes
    # time by its size, and not by the square of it.
    strangers = {
        link_set: [
            (target, min(names - {BAD_CODE}, key=link_order))
            for target, names in link_set.codes.items()
            if names != {BAD_CODE} and not (target in link_set.declarers and target.can_be_linked)
        ]
        for link_set in claims.sets
    }
    with_default = {s for s in claims.sets if any(X_DEFAULT in c for c in s.codes.values())}
    undirected = {link_set for link_set in claims.sets if len(link_set.codes) > 1} - with_default
    for page in filter(codes.__contains__, claims.pages):
        if page.sets and undirected.issuperset(page.sets):
            yield LinkIssue(NO_DEFAULT, Message("no x-default among its links"), page, page)
        links = (link for link_set in page.sets for link in strangers[link_set])
        # One issue for a pair of pages, under its language rather than under x-default.
        targets = dict(sorted(links, key=lambda link: link_order(link[1]), reverse=True))
        for target, code in targets.items():
            is_returned = target.inclusion == Inclusion.LISTED and target.names(page)
            cannot_tell = target.inclusion in (Inclusion.KEPT, Inclusion.SELECTOR)
            if is_returned or cannot_tell or (page, target) in reported:
                continue
            rule, fault = _FAULTS[target.inclusion]
            if rule == NO_RETURN:
                rule = rule.mild if code == X_DEFAULT else rule
                is_unused = page in unlinked and (
                    target.inclusion == Inclusion.LISTED or target.is_void
                )
                if is_unused or (page, target) in refused:
                    rule = rule.with_action(None)
            elif target.is_void:
                rule = rule.with_action(None)
            message = fault.with_values(code=code)
            languages = min(codes[page] or [NOT_STATED]), code
            yield LinkIssue(rule, message, page, target, page, languages)
