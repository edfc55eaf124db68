"""Why two pages were paired, in words."""

from collections import defaultdict

from sitemapsmith.matching.clashes import LONGER_TITLE
from sitemapsmith.matching.pairing import CLEAR_LEAD, LINKS_DISAGREE, Pairing, Proposal
from sitemapsmith.model.traits import Kind
from sitemapsmith.text.display import plural, shorten
from sitemapsmith.text.secrets import hide_secrets

_NOUNS: dict[str, str] = {
    Kind.PRODUCT: "product ID", Kind.ADDRESS: "number in the address", Kind.IMAGE: "image",
    Kind.DATE: "date", Kind.OUTSIDE_LINK: "outside link", Kind.CODE: "code", Kind.NUMBER: "number",
    Kind.TITLE: "number in the title", Kind.TERM: "term", Kind.ANCHOR: "element ID",
}  # fmt: skip
_COUNTED: dict[str, str] = {
    Kind.NAME: "name", Kind.WORD: "word", Kind.OTHER_WORD: "word",
    Kind.LINK_TO: "link to a paired page", Kind.LINK_FROM: "link from a paired page",
}  # fmt: skip
_CLASHES: dict[str, str] = {
    Kind.TITLE: "the numbers in their titles differ",
    LONGER_TITLE: "one title has a further number",
    Kind.PRODUCT: "their product IDs differ",
    Kind.DATE: "their dates differ",
    Kind.IMAGE: "their images differ",
}
_KINDS_SHOWN, _EXAMPLES = 3, 2
_LEAST_GAIN = 0.7  # a mark that half of all pages have is not worth naming


def evidence_for(proposal: Proposal, pairing: Pairing) -> str:
    texts: defaultdict[str, list[str]] = defaultdict(list)
    gains: defaultdict[str, float] = defaultdict(float)
    for mark, gain in pairing.shared_marks(proposal.pair):
        if gain >= _LEAST_GAIN and mark[0] != Kind.OUTLINE:
            texts[mark[0]].append(mark[1:])
            gains[mark[0]] += gain
    # What a person can see at a glance comes before what only adds up.
    kinds = sorted(gains, key=lambda kind: (kind in _COUNTED, -gains[kind]))[:_KINDS_SHOWN]
    shared = "; ".join(_named(kind, texts[kind]) for kind in kinds)
    sentences = [f"Both have {shared}."] * bool(shared)
    likeness = proposal.comparison.likeness
    sentences.append(
        f"Their layout agrees to {likeness.share:.0%}, over {plural(likeness.blocks, 'block')}."
    )
    doubts = [_CLASHES[kind] for kind in sorted(pairing.clashes.kinds(proposal.pair))]
    doubts += ["another page fits nearly as well"] * (proposal.signs.lead < CLEAR_LEAD)
    doubts += ["they stand among different pages"] * (proposal.signs.links < LINKS_DISAGREE)
    return " ".join(sentences + [f"But {', and '.join(doubts)}."] * bool(doubts))


def _named(kind: str, texts: list[str]) -> str:
    if kind in _COUNTED:
        noun, space, rest = _COUNTED[kind].partition(" ")
        return plural(len(texts), noun) + space + rest
    examples = ", ".join(shorten(hide_secrets(text), 40) for text in texts[:_EXAMPLES])
    more = f" and {len(texts) - _EXAMPLES:,} more" if len(texts) > _EXAMPLES else ""
    return f"the {_NOUNS[kind]} {examples}{more}"
