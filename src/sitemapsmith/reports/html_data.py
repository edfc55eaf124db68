"""The findings and pages of an HTML report, as data for its script, `templates/data.js`.

The data is a compressed JSON list of batches, and is written as it is made. A batch has the columns
of some findings or of some pages. They refer to addresses and texts by number, so that the script
searches each only once, and the batch brings those that no earlier one had.
"""

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
import polars as pl
from zlib_ng import zlib_ng

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.reports.brief import Brief
from sitemapsmith.reports.cells import mapped
from sitemapsmith.reports.outcomes import PageOutcome
from sitemapsmith.text.display import legible, legible_url

MAX_FINDINGS = 200_000
MAX_PAGES = 100_000
ROWS_A_BATCH = 2000

_FINDING_COLUMNS = ("url", "page", "message", "file", "line", "languages", "cause")
_PAGE_COLUMNS = ("page", "canonical", "verdict", "is_listed", "status", "language", "languages")
_URL_COLUMNS, _MESSAGE_COLUMNS = ("url", "page", "canonical"), ("message", "verdict")
_URL = re.compile(r"(https?://[^\s']*[^\s'.,:;])")
_LETTERS = re.compile(r"([^\x00-\x7f]+)")
# These tell the script how to get from an address as it is shown to the exact one.
_AS_SHOWN, _UPPER_ESCAPES, _LOWER_ESCAPES = range(3)


class ScriptData(NamedTuple):
    text: Iterator[str]  # in base64
    findings: int  # how many it holds
    pages: int


def script_data(brief: Brief, lists: Sequence[FindingGroup], pages: Pile) -> ScriptData:
    """Return the data of as many findings and pages as a report holds."""
    most = _fair_share(map(len, lists), MAX_FINDINGS)

    def findings() -> Iterator[pl.DataFrame]:
        is_link = pl.col("target").is_not_null()
        for number, group in enumerate(lists):
            for rows in group.slices(most, brief.words.catalogue):
                worded = brief.without_folder(rows["message"]), mapped(rows["file"], brief.file)
                yield rows.with_columns(worded).select(
                    *_FINDING_COLUMNS, is_link=is_link, list=number
                )

    def details() -> Iterator[pl.DataFrame]:
        for rows in _worst_pages(pages).sorted_frames("page"):
            yield rows.with_columns(brief.verdicts(rows))

    return ScriptData(
        text=_compressed(_json_batches({"findings": findings(), "pages": details()})),
        findings=sum(min(len(group), most) for group in lists),
        pages=min(len(pages), MAX_PAGES),
    )


def _fair_share(sizes: Iterable[int], total: int) -> int:
    """Return the most findings that a list may keep, so that short lists stay whole."""
    remaining, room = sorted(sizes), total
    for done, size in enumerate(remaining):
        if size > (share := room // (len(remaining) - done)):
            return share
        room -= size
    return total


def _worst_pages(pages: Pile) -> Pile:
    """Return all the pages or, if they are too many, those with the worst outcomes."""
    if len(pages) <= MAX_PAGES:
        return pages.select(*_PAGE_COLUMNS)
    worst, room = list[Pile](), MAX_PAGES
    for outcome in PageOutcome:
        if room and (own := pages.where(pl.col("outcome") == outcome).select(*_PAGE_COLUMNS)):
            worst.append(Pile.of(own.sorted_frames("page", count=room)))
            room -= len(worst[-1])
    return Pile.end_to_end(worst)


class _Numbering:
    """Numbers texts from 1, in the order that they come. None is 0."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}  # by hash, since the texts may be long
        self._new: list[str] = []

    def number(self, text: str | None) -> int:
        if text is None:
            return 0
        if (key := hash(text)) not in self._numbers:
            self._numbers[key] = len(self._numbers) + 1
            self._new.append(text)
        return self._numbers[key]

    def take_new(self) -> list[str]:
        new, self._new = self._new, []
        return new


def _json_batches(tables: Mapping[str, Iterable[pl.DataFrame]]) -> Iterator[bytes]:
    urls, texts = _Numbering(), _Numbering()

    def message(text: str | None) -> list[int] | None:
        """Return the numbers of a message's words and of its addresses, by turns."""
        if text is None:
            return None
        parts = enumerate(_URL.split(text))
        return [urls.number(part) if at % 2 else texts.number(part) for at, part in parts]

    def converter(column: pl.Series) -> Callable[[Any], object]:
        if column.name in _MESSAGE_COLUMNS:
            return message
        if column.name in _URL_COLUMNS:
            return urls.number
        return texts.number if column.dtype == pl.String else lambda value: int(value or 0)

    # The first batch has only the entries numbered 0.
    yield b"[" + orjson.dumps({"urls": [""], "spellings": [_AS_SHOWN], "texts": [""]})
    for name, frames in tables.items():
        for rows in _in_batches(frames):
            # Going row by row puts like addresses side by side, where they compress well.
            converted = [map(converter(column), column.to_list()) for column in rows]
            cells = list(zip(*converted, strict=True))
            exact = urls.take_new()
            shown = list(map(legible_url, exact))
            batch = {
                name: dict(zip(rows.columns, zip(*cells, strict=True), strict=True)),
                "urls": shown,
                "spellings": list(map(_spelling, shown, exact)),
                "texts": list(map(legible, texts.take_new())),
            }
            yield b"," + orjson.dumps(batch)
    yield b"]"


def _in_batches(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Cut the rows evenly, so that a report is the same whether or not they lay on disk."""
    rest = pl.DataFrame()
    for frame in frames:
        rest = pl.concat([rest, frame]) if rest.height else frame
        while rest.height >= ROWS_A_BATCH:
            yield rest[:ROWS_A_BATCH]
            rest = rest[ROWS_A_BATCH:]
    if rest.height:
        yield rest


def _spelling(shown: str, exact: str) -> int | str:
    """Return the way from the shown address to the exact one, or that itself if there is none."""
    if shown == exact:
        return _AS_SHOWN
    for spelling, case in ((_UPPER_ESCAPES, str.upper), (_LOWER_ESCAPES, str.lower)):
        parts = _LETTERS.split(shown)
        parts[1::2] = ("%" + case(letters.encode().hex("%")) for letters in parts[1::2])
        if "".join(parts) == exact:
            return spelling
    return exact


def _compressed(pieces: Iterable[bytes]) -> Iterator[str]:
    compressor, rest = zlib_ng.compressobj(), b""
    for piece in pieces:
        rest += compressor.compress(piece)
        whole = len(rest) - len(rest) % 3  # base64 pads anything else
        yield base64.b64encode(rest[:whole]).decode()
        rest = rest[whole:]
    yield base64.b64encode(rest + compressor.flush()).decode()
