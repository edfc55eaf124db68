"""`Difference`, the result of a diff. It holds piles, and makes lists only when asked for them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import orjson
import polars as pl

from sitemapsmith.bulk.pile import Pile
from sitemapsmith.model.issues import NoteGroup
from sitemapsmith.model.plain import Json, Plain, plain
from sitemapsmith.model.results import Move

KINDS = ("added", "removed", "changed")
CHANGES = pl.Schema({"url": pl.String, "fields": pl.String})  # a changed page's, as a JSON list
_ROWS_A_SLICE = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Difference(Plain):
    """`added` and `removed` are URLs, sorted. `changed` gives the names of the fields that differ.

    With `verify`, `moves` has each removed URL's outcome. `notes` and `hints` tell how the sides
    were read.
    """

    rows: dict[str, Pile]  # CHANGES, for each of KINDS
    unchanged: int
    moves: list[Move] | None = None
    notes: Sequence[NoteGroup] = ()
    hints: Sequence[str] = ()

    @cached_property
    def added(self) -> list[str]:
        return list(self.urls_of("added"))

    @cached_property
    def removed(self) -> list[str]:
        return list(self.urls_of("removed"))

    @cached_property
    def changed(self) -> dict[str, list[str]]:
        rows = (row for frame in self.slices("changed") for row in frame.iter_rows())
        return {url: list(names_in(fields)) for url, fields in rows}

    @property
    def urls(self) -> list[str]:
        """The URLs of all the pages that differ."""
        return list(self.each_url())

    @property
    def ok(self) -> bool:
        return all(move.outcome.is_right for move in self.moves or ())

    @property
    def counts(self) -> dict[str, int]:
        return {kind: len(self.rows[kind]) for kind in KINDS}

    def __bool__(self) -> bool:
        return any(self.counts.values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Difference) and self._values() == other._values()

    def __repr__(self) -> str:
        return f"Difference({', '.join(f'{n}={value!r}' for n, value in self._values().items())})"

    def _values(self) -> dict[str, object]:
        return {n: getattr(self, n) for n in (*KINDS, "unchanged", "moves", "notes", "hints")}

    def slices(self, kind: str) -> Iterator[pl.DataFrame]:
        """Yield the rows of one kind, a few thousand at a time."""
        for frame in self.rows[kind].frames(*CHANGES):
            yield from frame.iter_slices(_ROWS_A_SLICE)

    def urls_of(self, kind: str) -> Iterator[str]:
        return (url for rows in self.slices(kind) for url in rows["url"].to_list())

    def each_url(self) -> Iterator[str]:
        return (url for kind in ("added", "changed", "removed") for url in self.urls_of(kind))

    def without(self, is_dropped: Callable[[str], bool], kinds: Iterable[str] = KINDS) -> Self:
        def kept(kind: str) -> Pile:
            flags = [not is_dropped(url) for url in self.urls_of(kind)]
            return self.rows[kind].where(pl.Series(flags, dtype=pl.Boolean))

        return replace(self, rows=self.rows | {kind: kept(kind) for kind in kinds})

    def to_dict(self) -> dict[str, Json]:
        """Return what `diff --format json` prints."""
        return {**{kind: plain(getattr(self, kind)) for kind in KINDS}, **self._besides_urls()}

    def json_pieces(self, is_indented: bool = False) -> Iterator[bytes]:
        """Yield the JSON of `to_dict`. Each slice's URLs are set into the text that has none."""
        option, line_end = (orjson.OPT_INDENT_2, b"\n  ") if is_indented else (0, b"")
        blanks: dict[str, Json] = {"added": [], "removed": [], "changed": {}}
        rest = orjson.dumps(blanks | self._besides_urls(), option=option)
        for kind, blank in blanks.items():
            opening, closing = orjson.dumps(blank)[:1], orjson.dumps(blank)[1:]
            before, rest = rest.split(opening + closing, 1)
            yield before + opening
            for number, rows in enumerate(self.slices(kind)):
                text = orjson.dumps([_plain_rows(kind, rows)], option=option)
                inside = text[text.index(opening, 1) + 1 : text.rindex(line_end + closing, 0, -1)]
                yield b"," + inside if number else inside
            yield line_end + closing if self.rows[kind] else closing
        yield rest + b"\n"

    def _besides_urls(self) -> dict[str, Json]:
        moves = {} if self.moves is None else {"moves": plain(self.moves)}
        return {"unchanged": self.unchanged, **moves}


def _plain_rows(kind: str, rows: pl.DataFrame) -> object:
    urls = rows["url"].to_list()
    if kind != "changed":
        return urls
    return dict(zip(urls, map(names_in, rows["fields"].to_list()), strict=True))


def fields_text(names: Iterable[str]) -> str:
    return orjson.dumps(list(names)).decode()


@lru_cache(maxsize=1024)
def names_in(fields: str) -> tuple[str, ...]:
    return tuple(orjson.loads(fields))
