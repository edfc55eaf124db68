"""Join the rows that nothing declares, and say in words why each pair was made.

The surest reason comes first: language switchers that lead to each other, then addresses that
differ only in the language, then content. Addresses with a running number come last, because only
the other pairs can show whether the languages share their numbers.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from sitemapsmith.clean.locales import Locale, Shared
from sitemapsmith.matching.marks import LONGER_TITLE, Pair
from sitemapsmith.matching.pages import SitePage
from sitemapsmith.matching.pairing import CLEAR_LEAD, LINKS_DISAGREE, SURE, Pairing, Proposal
from sitemapsmith.matching.rows import Rows
from sitemapsmith.model.options import Progress
from sitemapsmith.model.sheet import Basis
from sitemapsmith.model.traits import MarkKind
from sitemapsmith.text.display import plural, shorten
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message
from sitemapsmith.text.secrets import hide_secrets

# Each language is compared with the largest few, as comparing all would take time by the square.
_PIVOTS = 3
_SAME_ADDRESS = "Their addresses differ only in the language."
# A board may count each language's posts apart, so that /ko/news/17 is not /en/news/17.
_NUMBERED = re.compile(r"(?:^|[/=])[0-9]+(?:\.\w+)?/?(?:$|[?&])")
_LEAST_PROOFS = 3

PagePair = tuple[SitePage, SitePage]

_NOUNS: dict[str, str] = {
    MarkKind.PRODUCT: "product ID{s}",
    MarkKind.ADDRESS: "number{s} in the address",
    MarkKind.IMAGE: "image{s}",
    MarkKind.DATE: "date{s}",
    MarkKind.OUTSIDE_LINK: "outside link{s}",
    MarkKind.CODE: "code{s}",
    MarkKind.NUMBER: "number{s}",
    MarkKind.TITLE: "number{s} in the title",
    MarkKind.TERM: "term{s}",
    MarkKind.ANCHOR: "element ID{s}",
}
_COUNTED: dict[str, str] = {
    MarkKind.NAME: "name{s}",
    MarkKind.WORD: "word{s}",
    MarkKind.OTHER_WORD: "word{s}",
    MarkKind.LINK_TO: "link{s} to a paired page",
    MarkKind.LINK_FROM: "link{s} from a paired page",
}
_CLASHES: dict[str, str] = {
    MarkKind.TITLE: "the numbers in their titles differ",
    LONGER_TITLE: "one title has a further number",
    MarkKind.PRODUCT: "their product IDs differ",
    MarkKind.DATE: "their dates differ",
    MarkKind.IMAGE: "their images differ",
}
_KINDS_SHOWN, _EXAMPLES = 3, 2
_LEAST_GAIN = 0.7  # a mark that half of all pages have is not worth naming


class Finder:
    def __init__(self, pages: Sequence[SitePage], rows: Rows, locales: Sequence[Locale]) -> None:
        """`locales` are those that were found, and not stated."""
        self.hints: list[Message] = []
        self.addresses_mislead = False
        self._rows = rows
        by_language = defaultdict(list)
        for page in pages:
            by_language[str(page.language)].append(page)
        self.by_language = dict(
            sorted(by_language.items(), key=lambda item: (-len(item[1]), item[0]))
        )
        self._addressed = list(_at_one_address(self.by_language, locales))
        self._numbered = [pair for shared, pair in self._addressed if _NUMBERED.search(shared.rest)]

    def run(self, progress: Progress) -> None:
        one_way = self._follow_switchers()
        for shared, pair in self._addressed:
            if not _NUMBERED.search(shared.rest):
                self._rows.join(*pair, Basis.PATTERN, _SAME_ADDRESS)
        codes = list(self.by_language)
        languages = [pair for pair in combinations(codes, 2) if pair[0] in codes[:_PIVOTS]]
        for done, (first, second) in enumerate(languages):
            progress("Matching", done, len(languages), f"{first} and {second}")
            self._by_content(first, second)
        self._by_numbers()
        for pair in one_way:
            self._rows.doubt(*pair, "The language switcher leads there, but not back.")

    def _follow_switchers(self) -> list[PagePair]:
        """Join the pages whose switchers lead to each other, and return the doubtful one-way links.

        A switcher with nothing to offer leads to a home page, which does not lead back. So a
        one-way link is worth a doubt only if it is the only one to its page.
        """
        one_way = []
        for page in (page for pages in self.by_language.values() for page in pages):
            others = [
                other
                for other in page.switches
                if other.language != page.language and other in self._rows
            ]
            mutual = [other for other in others if page in other.switches]
            one_way += [(page, other) for other in others if other not in mutual]
            for other in mutual:
                if _is_only_partner(page, other) and _is_only_partner(other, page):
                    evidence = "Their language switchers lead to each other."
                    self._rows.join(page, other, Basis.SWITCHER, evidence)
        arrivals = Counter((page.language, other) for page, other in one_way)
        return [(page, other) for page, other in one_way if arrivals[page.language, other] == 1]

    def _by_content(self, first: str, second: str) -> None:
        rows = self._rows
        sides = [
            [page for page in self.by_language[code] if page.was_read] for code in (first, second)
        ]
        open_pages = [
            [number for number, page in enumerate(pages) if other not in rows[page].pages]
            for pages, other in zip(sides, (second, first), strict=True)
        ]
        if not all(open_pages):
            return
        numbers = {page: number for number, page in enumerate(sides[1])}
        partners = (rows[page].pages.get(second) for page in sides[0])
        known: list[Pair] = [
            (n, numbers[page]) for n, page in enumerate(partners) if page in numbers
        ]
        pairing = Pairing(*sides)
        for proposal in pairing.run(known, open_pages):
            pair = sides[0][proposal.pair[0]], sides[1][proposal.pair[1]]
            evidence, confidence = _evidence_for(proposal, pairing), proposal.confidence
            if confidence >= SURE:
                rows.join(*pair, Basis.CONTENT, evidence, confidence)
            else:
                rows.doubt(*pair, f"The confidence is {confidence:.2f}. {evidence}")

    def _by_numbers(self) -> None:
        """The pairs that are known by now show whether the languages share their numbers."""
        rows = self._rows
        proofs = sum(rows[first] is rows[second] for first, second in self._numbered)
        disproofs = sum(rows[first].clashes_with(rows[second]) for first, second in self._numbered)
        self.addresses_mislead = disproofs > proofs
        if self.addresses_mislead:
            self.hints.append(
                Message(
                    "Pages with the same number in their address are often no translations here, "
                    "so --locale would pair them wrongly. Use the sheet without it."
                )
            )
            return
        for pair in self._numbered:
            if proofs >= max(_LEAST_PROOFS, 20 * disproofs):
                rows.join(*pair, Basis.PATTERN, _SAME_ADDRESS)
            else:
                rows.doubt(*pair, f"{_SAME_ADDRESS} But each language may count its pages apart.")


def _is_only_partner(page: SitePage, other: SitePage) -> bool:
    return (
        sum(one.language == other.language and page in one.switches for one in page.switches) == 1
    )


def _at_one_address(
    by_language: Mapping[str, Sequence[SitePage]], locales: Sequence[Locale]
) -> Iterator[tuple[Shared, PagePair]]:
    firsts: dict[Shared, SitePage] = {}
    if not locales:
        return
    for code, pages in by_language.items():
        for page in pages:
            key = comparison_key(page.url)
            locale = next((locale for locale in locales if locale.fits(key)), None)
            if locale and code in locale.codes:
                shared = locale.shared_part(key)
                if (first := firsts.setdefault(shared, page)) is not page:
                    yield shared, (first, page)


def _evidence_for(proposal: Proposal, pairing: Pairing) -> str:
    texts: defaultdict[str, list[str]] = defaultdict(list)
    gains: defaultdict[str, float] = defaultdict(float)
    for mark, gain in pairing.shared_marks(proposal.pair):
        if gain >= _LEAST_GAIN and mark[0] != MarkKind.OUTLINE:
            texts[mark[0]].append(mark[1:])
            gains[mark[0]] += gain
    # What a person can see at a glance comes before what only adds up.
    kinds = sorted(gains, key=lambda kind: (kind in _COUNTED, -gains[kind]))[:_KINDS_SHOWN]
    shared = "; ".join(marks_in_words(kind, texts[kind]) for kind in kinds)
    sentences = [f"Both have {shared}."] if shared else []
    agreement = proposal.candidate.agreement
    sentences.append(
        f"Their layout agrees to {agreement.share:.0%}, over {plural(agreement.blocks, 'block')}."
    )
    doubts = [_CLASHES[kind] for kind in sorted(pairing.clashes.kinds(proposal.pair))]
    if proposal.signs.lead < CLEAR_LEAD:
        doubts.append("another page fits nearly as well")
    if proposal.signs.links < LINKS_DISAGREE:
        doubts.append("they stand among different pages")
    if doubts:
        sentences.append(f"But {', and '.join(doubts)}.")
    return " ".join(sentences)


def marks_in_words(kind: str, texts: list[str]) -> str:
    noun = (_NOUNS | _COUNTED)[kind].format(s="s" if len(texts) > 1 else "")
    if kind in _COUNTED:
        return f"{len(texts):,} {noun}"
    examples = [shorten(hide_secrets(text), 40) for text in texts[:_EXAMPLES]]
    if len(texts) > _EXAMPLES:
        examples.append(f"{len(texts) - _EXAMPLES:,} more")
    *firsts, last = examples
    return f"the {noun} {', '.join(firsts)} and {last}" if firsts else f"the {noun} {last}"
