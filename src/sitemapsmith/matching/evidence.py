"""Why two pages were paired, in words."""

from collections import defaultdict

from sitemapsmith.matching.clashes import LONGER_TITLE
from sitemapsmith.matching.pairing import CLEAR_LEAD, LINKS_DISAGREE, Pairing, Proposal
from sitemapsmith.model.traits import Kind
from sitemapsmith.text.display import plural, shorten
from sitemapsmith.text.secrets import hide_secrets

_NOUNS: dict[str, str] = {
    Kind.PRODUCT: "product ID{s}", Kind.ADDRESS: "number{s} in the address", Kind.IMAGE: "image{s}",
    Kind.DATE: "date{s}", Kind.OUTSIDE_LINK: "outside link{s}", Kind.CODE: "code{s}",
    Kind.NUMBER: "number{s}", Kind.TITLE: "number{s} in the title", Kind.TERM: "term{s}",
    Kind.ANCHOR: "element ID{s}",
}  # fmt: skip
_COUNTED: dict[str, str] = {
    Kind.NAME: "name{s}", Kind.WORD: "word{s}", Kind.OTHER_WORD: "word{s}",
    Kind.LINK_TO: "link{s} to a paired page", Kind.LINK_FROM: "link{s} from a paired page",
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
    noun = (_NOUNS | _COUNTED)[kind].format(s="s" * (len(texts) > 1))
    if kind in _COUNTED:
        return f"{len(texts):,} {noun}"
    examples = [shorten(hide_secrets(text), 40) for text in texts[:_EXAMPLES]]
    *firsts, last = examples + [f"{len(texts) - _EXAMPLES:,} more"] * (len(texts) > _EXAMPLES)
    return f"the {noun} {', '.join(firsts)} and {last}" if firsts else f"the {noun} {last}"
