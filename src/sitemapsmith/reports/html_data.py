"""The findings and pages of an HTML report, packed for its script.

Each address is held once, as people read it, and as the numbers of its pieces: compression alone
does not see that a word came up a thousand addresses ago. A message is held as its words, and the
numbers of the addresses in it. Columns are written as differences, which compress well.
"""

import base64
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import orjson
import polars as pl
from zlib_ng import zlib_ng

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.bulk.sorting import sorted_frames
from sitemapsmith.reports.brief import Brief
from sitemapsmith.reports.cells import mapped
from sitemapsmith.reports.outcomes import Outcome
from sitemapsmith.text.display import legible, legible_url

MAX_FINDINGS = 200_000
MAX_PAGES = 100_000

_URL = re.compile(r"(https?://[^\s']*[^\s'.,:;])")
_SLOT = "\ufffc"
_LETTERS = re.compile(r"([^\x00-\x7f]+)")
_PIECE = re.compile(r"https?://[^/]*/?|[^-_/?&=;.]+[-_/?&=;.]*|[-_/?&=;.]+")
_END, _NEXT_PIECE, _FIRST_PIECE = range(3)
# How the script gets from an address as it is shown to the exact one. Any other is given whole.
_AS_SHOWN, _UPPER_ESCAPES, _LOWER_ESCAPES = range(3)


class Packed(NamedTuple):
    data: str
    findings: int  # how many it holds
    pages: int


class _Table(dict[str | None, int]):
    """Numbers its keys in the order that they come. None is 0."""

    def __init__(self) -> None:
        super().__init__({None: 0})

    def __missing__(self, key: str) -> int:
        self[key] = len(self)
        return self[key]


class _Packer:
    def __init__(self) -> None:
        self.urls, self.texts = _Table(), _Table()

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

    def tables(self) -> dict[str, object]:
        """The packer is spent afterwards."""
        spellings, waiting = list[int | str](), list(reversed(self.urls))
        self.urls.clear()

        def shown_urls() -> Iterator[str]:
            while waiting:  # each makes room for its pieces
                exact = waiting.pop() or ""
                spellings.append(_spelling(shown := legible_url(exact), exact))
                yield shown

        texts = [legible(text or "") for text in self.texts]
        return {"urls": _in_pieces(shown_urls()), "texts": texts, "spellings": spellings}


def packed(brief: Brief, lists: Sequence[FindingGroup], pages: Pile) -> Packed:
    packer, data = _Packer(), dict[str, object](findings=None)
    findings = Pile.of(_findings(lists)) if lists else None
    if findings:
        findings = findings.updated(partial(_worded, brief), "message", "file")
        data["findings"] = packer.columns(findings, ("url", "page"), "message")
    pages = Pile.of(rows.with_columns(brief.messages(rows["verdict"])) for rows in _pages(pages))
    data["pages"] = packer.columns(pages, ("page", "canonical"), "verdict")
    compressed = zlib_ng.compress(orjson.dumps(data | packer.tables()), 7)
    return Packed(base64.b64encode(compressed).decode(), len(findings or ()), len(pages))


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


def _in_pieces(urls: Iterable[str]) -> dict[str, object]:
    numbers, codes = dict[str, int](), array("I")
    for url in urls:
        for piece in _PIECE.findall(url):
            codes.append(code := numbers.get(piece, _NEXT_PIECE))
            if code == _NEXT_PIECE:
                numbers[piece] = _FIRST_PIECE + len(numbers)
        codes.append(_END)
    return {"pieces": list(numbers), "codes": _as_json(pl.Series(codes, dtype=pl.UInt32))}


def _differences(numbers: pl.Series) -> orjson.Fragment:
    signed = numbers.cast(pl.Int64)
    return _as_json(signed - signed.shift(fill_value=0))


def _as_json(numbers: pl.Series) -> orjson.Fragment:
    """A list of as many Python numbers would take ten times the memory."""
    listed = numbers.to_frame().write_csv(include_header=False, line_terminator=",")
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
