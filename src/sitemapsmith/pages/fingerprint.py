"""Reading what a page shows into a `Fingerprint`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode
from xxhash import xxh3_64_intdigest

from sitemapsmith.model.records import Fingerprint
from sitemapsmith.pages import blocks
from sitemapsmith.pages.addresses import Joiner
from sitemapsmith.pages.content import UNSEEN, main_part, picture_name
from sitemapsmith.pages.shapes import Address
from sitemapsmith.text.secrets import hide_secrets

_PICTURES = "img, iframe, frame, video, audio, source, embed, object, [style*='url(']"
# A lazily loaded image keeps its address aside, behind a placeholder.
_SOURCES = ("data-src", "data-original", "src", "srcset", "data", "style")
_CONTROLS = ["label", "button", "select", "textarea", "legend"]
_TYPED_IN = "input:is(:not([type]), [type=text i], [type=email i])"
_TALLY = re.compile(r"[\W_]*\d[\d\W]*\w?\W*")

_LONG_ARTICLE = 4000  # characters; a longer one may get a brief fingerprint
_SHORT_SCRIPT = 2000  # characters; a longer one does more than leave the page
_ROW_DEPTH = 5  # a link's row is at most so many elements above it
_LONGEST_ROW = 400  # characters, with those of its links
_LONGEST_LABELS = 120  # characters beside a row's links
_LONGEST_LABELLED = 60  # characters of a number and its label together
_LINKS_OF_A_MENU = 3
_ROWS_OF_A_BOARD = 2  # so many rows that lead to a page's neighbours are a board's list

_LEAVING = re.compile(
    r"\blocation(?:\.href)?\s*=(?!=)([^;\n]*)|\blocation\.(?:replace|assign)\(([^;\n]*)"
    r"|\bhistory\.(?:back|go)\(|\b(?:window|self)\.close\("
)
_STARTS_TO_LEAVE = re.compile(r"\s*(?:<!--\s*)?(?:alert\(|(?:\w+\.)?location\b)")
_QUOTED = re.compile(r"""["'`]([^"'`\s]*[/.][^"'`\s]*)["'`]""")


def read_fingerprint(
    tree: LexborHTMLParser, url: str, joiner: Joiner, may_be_brief: bool
) -> Fingerprint:
    """Take the tree apart. With `may_be_brief`, a long article is one block, which is quick."""
    has_script = tree.css_first("script") is not None
    loads_script = has_script and tree.css_first("script[src]") is not None
    exits = _exits(tree, joiner, loads_script) if has_script else None
    tree.strip_tags(UNSEEN, recursive=True)
    article = tree.css_first("main") if may_be_brief else None
    if article and len(words := article.text()) > _LONG_ARTICLE:
        # Without its numbers, so that an endless run of numbered pages shows nothing new.
        letters = words.encode(errors="replace").translate(None, b"0123456789")
        return Fingerprint(text=[blocks.cut_of(letters)], has_script=has_script)
    sheets = (link.attrs.get("href") or "" for link in tree.css("link[rel~=stylesheet i]"))
    styles = _hash(sorted(href.partition("?")[0] for href in sheets))
    frame = _frame_hash(tree)

    main = main_part(tree)
    first_heading = main.css_first("h1")
    heading = _blocks_of(first_heading.text()) if first_heading else []
    forms = list(_forms(main))
    main.strip_tags(_CONTROLS, recursive=True)
    lists = _Lists(main, Address.of(url), joiner)
    text = [*_blocks_in(main), *forms]
    form_size = sum(blocks.size_of(_blocks_in(form)) for form in main.css("form"))
    return Fingerprint(
        heading="".join(heading),
        text=text,
        items=lists.items,
        links=lists.links,
        neighbours=lists.neighbours,
        markup=_hash(lists.hrefs) if lists.hrefs else 0,
        frame=frame,
        styles=styles,
        has_script=has_script,
        loads_script=loads_script,
        exits=exits,
        form_size=form_size,
    )


def _hash(texts: Sequence[str]) -> int:
    return xxh3_64_intdigest("\n".join(texts).encode(errors="replace"))


def _frame_hash(tree: LexborHTMLParser) -> int:
    text = tree.body.text().encode(errors="replace") if tree.body else b""
    pictures = " ".join(map(_source_of, tree.css(_PICTURES)))
    return xxh3_64_intdigest(text.translate(None, b"0123456789, \t\r\n") + pictures.encode())


def _source_of(picture: LexborNode) -> str:
    return next(filter(None, map(picture.attributes.get, _SOURCES)), "")


def _blocks_in(node: LexborNode, joins_numbers: bool = True) -> list[str]:
    sources = map(_source_of, node.css(_PICTURES))
    pictures = (f"{blocks.PICTURE}{picture_name(s)} {blocks.short_hash(s)}" for s in sources)
    runs = _blocks_of(node.text(separator="\0", strip=True))
    return [*(_with_labels(runs) if joins_numbers else runs), *pictures]


def _with_labels(runs: list[str]) -> list[str]:
    """A number belongs to the label before it, though markup often parts them."""
    joined: list[str] = []
    for run in runs:
        if run[0].isdigit() and joined and len(joined[-1]) + len(run) <= _LONGEST_LABELLED:
            joined[-1] += f" {run}"
        else:
            joined.append(run)
    return joined


def _is_tally(block: str) -> bool:
    """A row's number, its date and its counters change while the list stays the same."""
    return _TALLY.fullmatch(block) is not None and not blocks.is_price(block)


def _blocks_of(text: str) -> list[str]:
    text = " ".join(text.split())
    # A page may show its own address, with the token that it was requested with.
    runs = (hide_secrets(text) if "=" in text else text).split("\0")
    return [
        run if len(run) <= blocks.LONGEST_WHOLE else blocks.cut_of(run.encode(errors="replace"))
        for run in runs
        if run
    ]


def _forms(main: LexborNode) -> Iterator[str]:
    for form in main.css("form") or [main]:
        is_for_writing = form.css_first("textarea") is not None
        # A guest's comment has a password too.
        is_login = not is_for_writing and form.css_first("input[type=password i]")
        is_posted = (form.attrs.get("method") or "").lower() == "post"
        if is_for_writing or is_login or (is_posted and form.css_first(_TYPED_IN)):
            fields = form.css("input:not([type=hidden i]), textarea")
            names = " ".join(field.attrs.get("name") or "" for field in fields)
            yield (blocks.PASSWORD_FORM if is_login else blocks.FORM) + blocks.short_hash(names)


def _exits(tree: LexborHTMLParser, joiner: Joiner, loads_script: bool) -> list[str] | None:
    """A page with a menu or an application may keep such code for a button.

    There, the code counts only if it is the first thing that a script does.
    """
    is_alone = not loads_script and len(tree.tags("a")) < _LINKS_OF_A_MENU
    for script in tree.css("script:not([src])"):
        code = script.text()
        may_leave = (is_alone and len(code) <= _SHORT_SCRIPT) or _STARTS_TO_LEAVE.match(code)
        if may_leave and (ways := _LEAVING.findall(code)):
            targets = (assigned or called for assigned, called in ways)
            whole = (target for target in targets if "+" not in target)
            return joiner.all(href for target in whole for href in _QUOTED.findall(target))
    return None


class _ListItem(NamedTuple):
    node: LexborNode  # a row, or a link that stands in none
    holder: LexborNode | None  # of a row
    hrefs: list[str]
    links: list[str]


class _Lists:
    """Takes the links out of a page's main part, each with its row if it stands in a list."""

    def __init__(self, main: LexborNode, own: Address, joiner: Joiner) -> None:
        self.items, self.links = list[str](), list[str]()
        self.neighbours, self.hrefs = list[str](), list[str]()
        entries = _list_items(main, joiner)
        others = {e.node.mem_id for e in entries if any(map(own.is_neighbour, e.links))}
        holders = {e.holder.mem_id: e.holder for e in entries if e.holder}
        rows = Counter(e.holder.mem_id for e in entries if e.holder and e.node.mem_id in others)
        boards = [holders[number] for number, count in rows.items() if count >= _ROWS_OF_A_BOARD]
        for node, holder, hrefs, links in entries:
            # What lists the page's neighbours may list the page itself too.
            is_own_row = own.url in links and (rows[holder.mem_id] if holder else own.ids)
            if node.mem_id in others or is_own_row:
                self.neighbours += filter(own.is_neighbour, links)
            else:
                self.items += (b for b in _blocks_in(node, joins_numbers=False) if not _is_tally(b))
                self.links += links
                self.hrefs += hrefs
        for entry in entries:
            entry.node.decompose(recursive=False)
        for board in boards:
            _remove_totals(board, main)


def _list_items(main: LexborNode, joiner: Joiner) -> list[_ListItem]:
    # A link within the page is a part of its text.
    anchors = main.css("a[href]:not([href^='#'])")
    rows, entries = _rows(anchors, main), dict[int, _ListItem]()
    for anchor in anchors:
        row, href = rows.get(anchor.mem_id), anchor.attrs.get("href") or ""
        node = row or anchor
        entry = entries.setdefault(node.mem_id, _ListItem(node, row and row.parent, [], []))
        entry.hrefs.append(href)
        entry.links.extend(filter(None, [joiner(href)]))
    return list(entries.values())


def _remove_totals(board: LexborNode, main: LexborNode) -> None:
    """A list of neighbours may say beside its rows how many they are, and which page this is."""
    while (outer := board.parent) and board.mem_id != main.mem_id and outer.mem_id != main.mem_id:
        if outer.css_first("h1, p, article, img") or len(outer.text(strip=True)) > _LONGEST_LABELS:
            break
        board = outer
    texts = [node for node in board.traverse(include_text=True) if node.text_content]
    for node in texts if board.mem_id != main.mem_id else ():
        if blocks.FIGURE.search(node.text_content or ""):
            node.decompose(recursive=False)


def _rows(anchors: list[LexborNode], main: LexborNode) -> dict[int, LexborNode]:
    """Find the row of each link in a list: the outermost repeated element that is only labels."""
    holders: dict[int, LexborNode] = {}
    above: dict[int, list[int]] = {}
    for anchor in anchors:
        node, chain = anchor.parent, above.setdefault(anchor.mem_id, [])
        while node is not None and node.mem_id != main.mem_id and len(chain) < _ROW_DEPTH:
            holders[node.mem_id] = node
            chain.append(node.mem_id)
            node = node.parent
    sorts = {number: _sort_of(node) for number, node in holders.items()}
    counts = Counter(sorts.values())
    rows = {
        number
        for number, node in holders.items()
        if (node.tag in ("li", "tr") or (sorts[number][2] and counts[sorts[number]] > 1))
        and _is_only_labels(node)
    }
    outermost = {link: [n for n in chain if n in rows][-1:] for link, chain in above.items()}
    return {link: holders[found[0]] for link, found in outermost.items() if found}


def _sort_of(node: LexborNode) -> tuple[object, ...]:
    return node.parent and node.parent.mem_id, node.tag, node.attrs.get("class")


def _is_only_labels(node: LexborNode) -> bool:
    letters = len(node.text(strip=True))
    if letters > _LONGEST_ROW or node.css_first("h1, input[type=submit]"):
        return False
    if letters <= _LONGEST_LABELS:
        return True
    return letters - sum(len(a.text(strip=True)) for a in node.css("a")) <= _LONGEST_LABELS
