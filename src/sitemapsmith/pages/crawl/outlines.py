"""What a page shows, in order, and the ways in which two answers can be one page.

An address is asked for twice, before and after its rival. Only what changed between those two
answers, such as a hit counter, may be ignored.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapsmith.model.facts import PageFacts
from sitemapsmith.pages.content import MEDIA, UNSEEN, media_source
from sitemapsmith.pages.crawl.queries import Address, is_default, name_of

_OWN, _ROW, _LINK = range(3)  # the page's own text; text beside a link in a list; a link's text
_LONGEST_ROW = 300
_ROW_DEPTH = 5
_WORD = re.compile(r"[A-Za-z0-9]+(?:[.,]\d+)*|[^\W\dA-Za-z]+|\S")
_SHARED_WORDS = 0.7
_CHANGED_ITEMS = 3


class Outline(NamedTuple):
    facts: PageFacts
    blocks: list[tuple[int, str]]
    stylesheets: frozenset[str]

    @classmethod
    def of(cls, facts: PageFacts) -> "Outline":
        tree = LexborHTMLParser(facts.html, scripting=True)
        sheets = (link.attrs.get("href") or "" for link in tree.css("link[rel~=stylesheet i]"))
        stylesheets = frozenset(href.partition("?")[0] for href in sheets)
        tree.strip_tags(UNSEEN, recursive=True)
        blocks = _blocks(tree.body) if tree.body else iter(())
        return cls(facts, [(_OWN, " ".join(facts.title.split())), *blocks], stylesheets)

    def texts(self, *kinds: int) -> list[str]:
        return [text for kind, text in self.blocks if kind in kinds]

    @property
    def words(self) -> set[str]:
        texts = (text for _, text in self.blocks if not text.startswith("<"))
        return {word for text in texts for word in _WORD.findall(text) if word.isalpha()}


class Comparison:
    """`first` and `second` are two answers of the longer address, or one answer twice."""

    def __init__(self, first: Outline, plain: Outline, second: Outline) -> None:
        self._outlines = first, plain, second
        self._plain = Address.of(plain.facts.url)
        self._dropped = Address.of(first.facts.url).beyond(self._plain)
        # A site hands its parameters on to its links, along with others that the plain page lacks.
        names = {name for link in plain.facts.links for name in Address.of(link).names}
        names = (names | self._plain.names) - set(map(name_of, self._dropped))
        before, other, after = (_targets(page.facts, names) for page in self._outlines)
        self._new_links, self._changing_links = (before & after) - other, len(before - after)
        self._lost_links = other - before - after

    def is_identical(self) -> bool:
        return self._has_same_links() and self._is_alike(_OWN, _ROW, _LINK)

    def is_reordered(self) -> bool:
        """The same items in another order. Their rows may be numbered anew."""
        first, plain, _ = self._outlines
        rows = [
            Counter(re.sub(r"[\d,]", "", text) for text in o.texts(_ROW)) for o in (first, plain)
        ]
        links = first.texts(_LINK), plain.texts(_LINK)
        is_shuffled = links[0] != links[1] and Counter(links[0]) == Counter(links[1])
        return (
            is_shuffled and rows[0] == rows[1] and self._has_same_links() and self._is_alike(_OWN)
        )

    def has_other_items(self) -> bool:
        """Only its lists of links differ."""
        first, plain, _ = self._outlines
        return first.texts(_LINK) != plain.texts(_LINK) and self._is_alike(_OWN)

    def has_other_neighbours(self) -> bool:
        """It leads to other pages of its own kind, as a post does that was reached from page 2."""
        neighbours = sum(map(self._is_neighbour, self._new_links))
        if neighbours * 2 <= len(self._new_links):
            return False
        # A list below the post may say which page of it this is.
        echoes = [pair.partition("=")[2] for pair in self._dropped] * (neighbours >= _CHANGED_ITEMS)
        return self._is_alike(_OWN, echoes=echoes)

    def has_other_skin(self) -> bool:
        """It has other stylesheets, and next to no words that the plain page has not."""
        first, plain, _ = self._outlines
        words = first.words
        is_known = len(words & plain.words) >= _SHARED_WORDS * len(words)
        own, title = first.blocks[0][1], plain.blocks[0][1]
        has_its_title = own == title or is_abridged(own, title)
        return bool(plain.stylesheets - first.stylesheets) and has_its_title and is_known

    def _has_same_links(self) -> bool:
        return max(len(self._new_links), len(self._lost_links)) <= self._changing_links

    def _is_neighbour(self, link: Address) -> bool:
        own = link.without(link.names - self._plain.names)
        return own.kind == self._plain.kind and (own.base, {*own.pairs}) != (
            self._plain.base,
            {*self._plain.pairs},
        )

    def _is_alike(self, *kinds: int, echoes: Collection[str] = ()) -> bool:
        texts = [outline.texts(*kinds) for outline in self._outlines]
        if len(set(map(len, texts))) > 1:
            return False
        defaults = {pair.partition("=")[2] for pair in self._dropped if is_default(pair)}
        blocks = zip(*texts, strict=True)
        return all(a == b or _is_same_text(a, b, c, defaults, echoes) for a, b, c in blocks)


def is_abridged(title: str, whole: str) -> bool:
    """A skin for phones may leave a word or two out of a title, but never a number."""
    words, all_words = title.split(), whole.split()
    missing = [word for word in all_words if word not in words]
    is_slight = len(missing) in (1, 2) and len(missing) < len(words)
    return is_slight and set(words) < set(all_words) and all(map(str.isalpha, missing))


def _is_same_text(
    first: str, plain: str, second: str, defaults: Collection[str], echoes: Collection[str]
) -> bool:
    before, other, after = (_WORD.findall(text) for text in (first, plain, second))
    if len(before) == len(other) == len(after):
        words = zip(before, other, after, strict=True)
        return all(
            a == b or a != c or (a in echoes and a.isdigit() and b.isdigit()) for a, b, c in words
        )
    if before == after:  # "Notices, page 1" may stand for "Notices, page"
        return [word for word in before if word not in defaults] == other
    return _shares_start(before, other, after) and _shares_start(
        before[::-1], other[::-1], after[::-1]
    )


def _shares_start(before: Sequence[str], other: Sequence[str], after: Sequence[str]) -> bool:
    steady = [
        a for a, _ in takewhile(lambda two: two[0] == two[1], zip(before, after, strict=False))
    ]
    return list(other[: len(steady)]) == steady


def _targets(facts: PageFacts, names: Collection[str]) -> set[Address]:
    """The site's own, less any parameter that is empty or holds the address that we came from."""
    origin = facts.url[: facts.url.index("/", 8) + 1]

    def counts(pair: str) -> bool:
        return name_of(pair) in names and not re.search("(?i)=$|/|%2F|%252F", pair)

    links = (Address.of(link) for link in facts.links if link.startswith(origin))
    return {Address(link.base, tuple(sorted(set(filter(counts, link.pairs))))) for link in links}


def _blocks(body: LexborNode) -> Iterator[tuple[int, str]]:
    kinds = dict.fromkeys((node.mem_id for node in body.css("nav, aside, footer")), _ROW)
    links = body.css("a[href]")
    kinds |= dict.fromkeys(_rows(links), _ROW) | dict.fromkeys((a.mem_id for a in links), _LINK)
    media = {node.mem_id for node in body.css(MEDIA)}
    for node in body.traverse(include_text=True):
        around = kinds.get(node.parent.mem_id, _OWN) if node.parent else _OWN
        kind = kinds[node.mem_id] = max(around, kinds.get(node.mem_id, _OWN))
        if node.mem_id in media:
            yield kind, f"<{media_source(node)}>"
        elif text := " ".join((node.text_content or "").split()):
            yield kind, text


def _rows(links: list[LexborNode]) -> Iterator[int]:
    """The short elements that hold a link, and stand beside another like them."""
    holders: dict[int, LexborNode] = {}
    for link in links:
        node = link.parent
        for _ in range(_ROW_DEPTH):
            if node is None or node.tag == "body" or node.mem_id in holders:
                break
            holders[node.mem_id], node = node, node.parent

    def sort_of(node: LexborNode) -> tuple[object, ...]:
        style = None if node.tag in ("li", "tr") else node.attrs.get("class")
        return node.parent and node.parent.mem_id, node.tag, style

    sorts = {number: sort_of(node) for number, node in holders.items()}
    counts = Counter(sorts.values())
    for number, node in holders.items():
        is_repeated = node.tag == "li" or counts[sorts[number]] > (
            1 if node.tag == "tr" or sorts[number][2] else 2
        )
        if is_repeated and len(node.text(strip=True)) <= _LONGEST_ROW:
            yield number
