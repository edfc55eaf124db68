"""The findings and pages of an HTML report, packed for its script.

Each address is held once, as people read it, and as the numbers of its pieces: compression alone
does not see that a word came up a thousand addresses ago. A message is held as its words, and the
numbers of the addresses in it. Columns are written as differences, which compress well.
"""

import base64
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import orjson
import polars as pl
from zlib_ng import zlib_ng

from sitemapsmith.bulk.findings import FindingGroup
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

    def columns(self, rows: pl.DataFrame, urls: Sequence[str], message: str) -> dict[str, object]:
        """The columns of addresses and the one of messages, and any further ones as they are."""
        numbers: list[list[int]] = [[] for _ in urls]
        texts, named = [], list[int]()
        # Row by row, so that like addresses lie side by side.
        for *addresses, text in rows.select(*urls, message).iter_rows():
            for column, address in zip(numbers, addresses, strict=True):
                column.append(self.urls[address])
            if text and ("://" in text or _SLOT in text):
                parts = _URL.split(text.replace(_SLOT, ""))
                named += map(self.urls.__getitem__, parts[1::2])
                text = _SLOT.join(parts[::2])
            texts.append(self.texts[text])
        found = dict(zip(urls, numbers, strict=True)) | {message: texts, "named": named}
        for other in rows.drop(*urls, message):
            if other.dtype == pl.String:
                found[other.name] = list(map(self.texts.__getitem__, other.to_list()))
            else:
                found[other.name] = other.cast(pl.Int64).fill_null(0).to_list()
        return {name: _differences(values) for name, values in found.items()}


def packed(brief: Brief, lists: Sequence[FindingGroup], pages: pl.DataFrame) -> Packed:
    most = _fair_share(map(len, lists), MAX_FINDINGS)
    fields = "url", "page", "message", "file", "line", "languages", "cause"
    frames = [
        rows.select(*fields, is_link=pl.col("target").is_not_null(), list=number)
        for number, group in enumerate(lists)
        for rows in group.slices(most)
    ]
    packer, findings = _Packer(), None
    if frames:
        rows = pl.concat(frames)
        rows = rows.with_columns(brief.messages(rows["message"]), mapped(rows["file"], brief.file))
        findings = packer.columns(rows, ("url", "page"), "message")
    if pages.height > MAX_PAGES:
        order = pl.col("outcome").cast(pl.Enum(list(map(str, Outcome))))
        pages = pages.sort(order, maintain_order=True).head(MAX_PAGES).sort("page")
    pages = pages.select(
        "page", "canonical", "verdict", "is_listed", "status", "language", "languages"
    )
    pages = pages.with_columns(brief.messages(pages["verdict"]))
    data = {"findings": findings, "pages": packer.columns(pages, ("page", "canonical"), "verdict")}
    exact = [url or "" for url in packer.urls]
    shown = list(map(legible_url, exact))
    texts = [legible(text or "") for text in packer.texts]
    tables: dict[str, object] = {"urls": _in_pieces(shown), "texts": texts}
    tables["spellings"] = list(map(_spelling, shown, exact))
    compressed = zlib_ng.compress(orjson.dumps(data | tables), 7)
    held = sum(frame.height for frame in frames)
    return Packed(base64.b64encode(compressed).decode(), held, pages.height)


def _fair_share(sizes: Iterable[int], total: int) -> int | None:
    """The most findings that a list may keep. Short lists stay whole."""
    remaining = sorted(sizes)
    for done, size in enumerate(remaining):
        if size > (share := total // (len(remaining) - done)):
            return share
        total -= size
    return None


def _in_pieces(urls: Iterable[str]) -> dict[str, list[str] | list[int]]:
    numbers, codes = dict[str, int](), list[int]()
    for url in urls:
        for piece in _PIECE.findall(url):
            codes.append(code := numbers.get(piece, _NEXT_PIECE))
            if code == _NEXT_PIECE:
                numbers[piece] = _FIRST_PIECE + len(numbers)
        codes.append(_END)
    return {"pieces": list(numbers), "codes": codes}


def _differences(numbers: Iterable[int]) -> list[int]:
    return [after - before for before, after in pairwise([0, *numbers])]


def _spelling(shown: str, exact: str) -> int | str:
    if shown == exact:
        return _AS_SHOWN
    for spelling, case in ((_UPPER_ESCAPES, str.upper), (_LOWER_ESCAPES, str.lower)):
        parts = _LETTERS.split(shown)
        parts[1::2] = ("%" + case(letters.encode().hex("%")) for letters in parts[1::2])
        if "".join(parts) == exact:
            return spelling
    return exact
