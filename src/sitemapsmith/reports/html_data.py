"""The findings and pages of an HTML report, packed for its script.

Each address is held once, as people read it, and as the numbers of its pieces: compression alone
does not see that a word came up a thousand addresses ago. A message is held as its words, and the
numbers of the addresses in it. Columns are written as differences, which compress well.

Addresses and messages may be long, so each is written out as it comes, and only its hash is kept.
"""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import orjson
import polars as pl

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.bulk.sorting import sorted_frames
from sitemapsmith.reports.brief import Brief
from sitemapsmith.reports.cells import mapped
from sitemapsmith.reports.html_json import LongList, packed_json
from sitemapsmith.reports.outcomes import Outcome
from sitemapsmith.text.display import legible, legible_url

MAX_FINDINGS = 200_000
MAX_PAGES = 100_000
KNOWN_PIECES = 400_000

_URL = re.compile(r"(https?://[^\s']*[^\s'.,:;])")
_SLOT = "\ufffc"
_LETTERS = re.compile(r"([^\x00-\x7f]+)")
_PIECE = re.compile(r"https?://[^/]*/?|[^-_/?&=;.]+[-_/?&=;.]*|[-_/?&=;.]+")
_END, _NEXT_PIECE, _FIRST_PIECE = range(3)
# How the script gets from an address as it is shown to the exact one. Any other is given whole.
_AS_SHOWN, _UPPER_ESCAPES, _LOWER_ESCAPES = range(3)


class Packed(NamedTuple):
    data: Iterator[str]
    findings: int  # how many it holds
    pages: int


class _Table:
    """Numbers texts in the order that they come, and has each new one written. None is 0."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write, self._numbers = write, dict[int, int]()
        write("")

    def __getitem__(self, text: str | None) -> int:
        if text is None:
            return 0
        if (key := hash(text)) not in self._numbers:
            self._numbers[key] = len(self._numbers) + 1
            self._write(text)
        return self._numbers[key]


class _Addresses:
    def __init__(self) -> None:
        self.pieces, self.codes, self.spellings = LongList(), LongList(), LongList()
        self._known, self._next_code = dict[int, int](), _FIRST_PIECE

    def write(self, exact: str) -> None:
        shown, known, codes = legible_url(exact), self._known, list[int]()
        if len(known) > KNOWN_PIECES:
            known.clear()  # the common ones are soon written and known again
        for piece in _PIECE.findall(shown):
            codes.append(code := known.get(hash(piece), _NEXT_PIECE))
            if code == _NEXT_PIECE:
                known[hash(piece)] = self._next_code
                self._next_code += 1
                self.pieces.extend([piece])
        self.codes.extend([*codes, _END])
        self.spellings.extend([_spelling(shown, exact)])


class _Packer:
    def __init__(self) -> None:
        addresses, texts = _Addresses(), LongList()
        self.urls = _Table(addresses.write)
        self.texts = _Table(lambda text: texts.extend([legible(text)]))
        self.tables: dict[str, object] = {
            "urls": {"pieces": addresses.pieces, "codes": addresses.codes},
            "texts": texts,
            "spellings": addresses.spellings,
        }

    def columns(self, rows: Pile, urls: Sequence[str], message: str) -> dict[str, object]:
        """The columns of addresses and the one of messages, and any further ones as they are."""
        found = {name: array("I") for name in (*urls, message, "named")}
        *numbers, texts, named = found.values()
        # Row by row, so that like addresses lie side by side.
        for frame in rows.frames(*urls, message):
            for *addresses, text in frame.iter_rows():
                for column, address in zip(numbers, addresses, strict=True):
                    column.append(self.urls[address])
                if text and ("://" in text or _SLOT in text):
                    parts = _URL.split(text.replace(_SLOT, ""))
                    named.extend(map(self.urls.__getitem__, parts[1::2]))
                    text = _SLOT.join(parts[::2])
                texts.append(self.texts[text])
        columns = {name: pl.Series(values, dtype=pl.UInt32) for name, values in found.items()}
        for name in (name for name in rows.names if name not in found):
            columns[name] = pl.concat(self._numbers(frame[name]) for frame in rows.frames(name))
        return {name: _differences(column) for name, column in columns.items()}

    def _numbers(self, column: pl.Series) -> pl.Series:
        if column.dtype == pl.String:
            return pl.Series(list(map(self.texts.__getitem__, column.to_list())), dtype=pl.Int64)
        return column.cast(pl.Int64).fill_null(0)


def packed(brief: Brief, lists: Sequence[FindingGroup], pages: Pile) -> Packed:
    packer, data = _Packer(), dict[str, object](findings=None)
    findings = Pile.of(_findings(lists)) if lists else None
    if findings:
        findings = findings.updated(partial(_worded, brief), "message", "file")
        data["findings"] = packer.columns(findings, ("url", "page"), "message")
    pages = Pile.of(rows.with_columns(brief.messages(rows["verdict"])) for rows in _pages(pages))
    data["pages"] = packer.columns(pages, ("page", "canonical"), "verdict")
    return Packed(packed_json(data | packer.tables), len(findings or ()), len(pages))


def _findings(lists: Sequence[FindingGroup]) -> Iterator[pl.DataFrame]:
    most = _fair_share(map(len, lists), MAX_FINDINGS)
    fields = "url", "page", "message", "file", "line", "languages", "cause"
    for number, group in enumerate(lists):
        for rows in group.slices(most):
            yield rows.select(*fields, is_link=pl.col("target").is_not_null(), list=number)


def _worded(brief: Brief, rows: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([brief.messages(rows["message"]), mapped(rows["file"], brief.file)])


def _pages(pages: Pile) -> Iterator[pl.DataFrame]:
    """In order. If they are too many, those with the worst outcomes."""
    names = "page", "canonical", "verdict", "is_listed", "status", "language", "languages"
    if len(pages) > MAX_PAGES:
        worst, room = list[Pile](), MAX_PAGES
        for outcome in Outcome:
            if room and (own := pages.where(pl.col("outcome") == outcome).select(*names)):
                worst.append(Pile.of(sorted_frames(own, "page", count=room)))
                room -= len(worst[-1])
        pages = Pile.end_to_end(worst)
    pages = pages.select(*names)
    return sorted_frames(pages, "page") if pages else pages.frames()


def _fair_share(sizes: Iterable[int], total: int) -> int | None:
    """The most findings that a list may keep. Short lists stay whole."""
    remaining = sorted(sizes)
    for done, size in enumerate(remaining):
        if size > (share := total // (len(remaining) - done)):
            return share
        total -= size
    return None


def _differences(numbers: pl.Series) -> orjson.Fragment:
    """As JSON: a list of as many Python numbers would take ten times the memory."""
    signed = numbers.cast(pl.Int64)
    steps = signed - signed.shift(fill_value=0)
    listed = steps.to_frame().write_csv(include_header=False, line_terminator=",")
    return orjson.Fragment(f"[{listed[:-1]}]".encode())


def _spelling(shown: str, exact: str) -> int | str:
    if shown == exact:
        return _AS_SHOWN
    for spelling, case in ((_UPPER_ESCAPES, str.upper), (_LOWER_ESCAPES, str.lower)):
        parts = _LETTERS.split(shown)
        parts[1::2] = ("%" + case(letters.encode().hex("%")) for letters in parts[1::2])
        if "".join(parts) == exact:
            return spelling
    return exact
