"""This module finds a table's header, and turns the cells below it into batches.

`find_header` tries each of the first `SAMPLE_ROWS` rows, since titles and notes may lie above the
header. `Header.read` says whether one row can be a header: it needs a column of URLs, or a column
for each of several languages. Of the rows that can, `Header.rank` picks the best.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from sitemapsmith.clean.fields import FIELDS, NESTED_NAMES, field_named, plain
from sitemapsmith.clean.languages import X_DEFAULT, clean_language, language_named, require_language
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.model.batch import BATCH_ROWS, Batch
from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.sheet import BASIS, CONFIDENCE, DOUBTFUL, EVIDENCE, SHEET_COLUMNS
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import (
    CELL,
    NUMBER,
    columns_of,
    kind_of,
    looks_like_url,
    may_be_url,
)
from sitemapsmith.sources.nested import nested_batch
from sitemapsmith.sources.rows import TITLE
from sitemapsmith.text.messages import Message, sentences

SAMPLE_ROWS = 100

_LANGUAGE_HEADER = re.compile(
    r"(?i)(?:(?:url|hreflang|link|path|href|주소)[ _(:-]+)?"
    r"(?:(x[-_ ]?default"
    r"|[a-z]{2}(?:[-_](?!link|path|href)[a-z]{4})?(?:[-_](?:[a-z]{2}|\d{3}))?)|(\w+))"
    r"\)?(?:[ _-]*(?:url|link|path|href|주소))?"
)
_SHARED_FIELDS = [field.name for field in FIELDS if field.merge and not field.is_nested]
_POSITION = re.compile("#[1-9][0-9]*")  # in place of the name of a column that has none


class NoHeaderError(UsageError):
    """No column is known to hold URLs. Beside a table that has one, that may be no fault."""


@dataclass(frozen=True)
class Header:
    names: Sequence[str]
    fields: dict[str, int]  # with the further columns
    languages: Sequence[tuple[int, str]] = ()  # each column, and its code

    @classmethod
    def read(
        cls,
        names: Sequence[str],
        below: Sequence[Sequence[str]],
        choice: Choice,
        can_nest: bool = False,
    ) -> "Header | None":
        """Return the header that these cells are, if they are one.

        `below` is some rows after them. `can_nest` says that a cell may hold a list or a record, as
        in a frame.
        """
        if any(map(looks_like_url, names)):
            return None
        if header := cls._of_match(names, choice):
            return header
        # A line of another width is part of a cell that runs over several, or is damaged.
        below = [row for row in below if len(row) == len(names)] or below
        sample = [[row[i] for row in below if i < len(row)] for i in range(len(names))]
        fields = columns_of(names, sample, choice)
        # In a flat table, a column that merely has such a name is as likely to hold a count.
        unasked = set() if can_nest else set(NESTED_NAMES) - set(map(field_named, choice.columns))
        fields = {key: index for key, index in fields.items() if key not in unasked}
        # Languages come from --column, and from the names of the columns that are left.
        codes = [key for key in fields if not field_named(key) and not kind_of(key)]
        languages = [(fields.pop(key), require_language(key, "--column")) for key in codes]
        loc = fields.get("loc")
        is_guess = loc is not None and field_named(names[loc]) != "loc" and not _picks_loc(choice)
        taken = {*fields.values(), *(index for index, _ in languages)}
        for index, name in enumerate(names):
            if index not in taken or (is_guess and index == loc):
                cells = [cell for cell in map(str.strip, sample[index]) if cell not in NO_VALUE]
                if code := _language_of(name, cells):
                    languages.append((index, code))
        # A column that was taken for `loc` only by its cells may be one language's instead.
        if is_guess and loc is not None:
            is_one_of_several = len(languages) > 1 or (languages and choice.columns)
            if is_one_of_several and loc in dict(languages):
                del fields["loc"]
            elif not (can_nest or _may_be_names(names, loc)):
                return None
            else:
                languages = [language for language in languages if language[0] != loc]
        if languages:  # each language's cell is a page, and they share no images and no status
            own = (key for key in fields if kind_of(key) in (None, CELL))
            fields = {key: fields[key] for key in own if key not in NESTED_NAMES}
        is_header = "loc" in fields or len(languages) > 1 or (languages and choice.columns)
        if languages and choice.keeps_cells:
            fields |= _other_cells(names, languages)
        return cls(names, fields, languages) if is_header else None

    @classmethod
    def _of_match(cls, names: Sequence[str], choice: Choice) -> "Header | None":
        """Return the header if these names are those of a sheet from `match`.

        In such a sheet only a language's column has pages, whatever the others hold.
        """
        # A shop's export may have a `memory` too, beside an `id` and a `no`.
        headers = set(map(plain, names))
        if DOUBTFUL not in headers and not headers >= {BASIS, CONFIDENCE, EVIDENCE}:
            return None
        found = (clean_language(name.strip()).code or _language_of(name, []) for name in names)
        # `id` and `no` may be a person's own columns, to the right of ours.
        ours = min(i for i, name in enumerate(names) if plain(name) in SHEET_COLUMNS)
        languages = [
            (i, code)
            for i, code in enumerate(found)
            if code and (i < ours or _language_of(names[i], []))
        ]
        if len(languages) < 2 or "loc" in map(field_named, names[:ours]):
            return None
        columns = columns_of(names, [[]] * len(names), choice).items()
        fields = {key: i for key, i in columns if kind_of(key) == CELL or key in _SHARED_FIELDS}
        if choice.keeps_cells:
            fields |= _other_cells(names, languages)
        return cls(names, fields, languages)

    @property
    def used(self) -> list[int]:
        return sorted({*self.fields.values(), *dict(self.languages)})

    def rank(self, choice: Choice) -> tuple[bool, int, int, int]:
        """Return a key by which the better of two headers is the greater.

        The better one has the columns that the options name, or else more names that are known.
        """
        loc = self.fields.get("loc")
        known = len(self.used)
        if loc is not None and not field_named(self.names[loc]):
            known -= 1  # the column of URLs was only guessed from its cells
        return self._has_the_named(choice), known, _filled(self.names), len(self.names)

    def is_borne_out(self, below: Sequence[Sequence[str]], choice: Choice) -> bool:
        """Tell whether the options, or the URLs in the rows below, show this to be a header."""
        rows = [row for row in below if _filled(row)]
        urls = sum(
            any(may_be_url(row[i]) for i in self.url_columns if i < len(row)) for row in rows
        )
        return (bool(choice.cells) and self._has_the_named(choice)) or urls * 2 > len(rows)

    def _has_the_named(self, choice: Choice) -> bool:
        return set(map(plain, choice.cells)) <= set(map(plain, self.names))

    @property
    def url_columns(self) -> list[int]:
        return [i for i in self.used if i in dict(self.languages) or i == self.fields.get("loc")]

    @property
    def one_line_columns(self) -> list[int]:
        """The cells of these columns cannot rightly run over several lines."""
        flat = (key for key in self.fields if key not in NESTED_NAMES and not kind_of(key))
        return [*map(self.fields.__getitem__, flat), *dict(self.languages)]

    def verify(self, where: str, choice: Choice) -> None:
        headers = list(map(plain, self.names))
        nested = set(map(field_named, choice.columns)) & set(NESTED_NAMES)
        if self.languages and nested:
            raise UsageError(
                Message(
                    "{where}: --column {nested} needs a row for each page, but this table has a "
                    "column for each language. Give them in a second table.",
                    where=where,
                    nested=str(nested.pop()),
                )
            )
        for name, option in choice.cells.items():
            if plain(name) not in headers:
                raise UsageError(
                    sentences(
                        Message(
                            "{where}: no column is named '{name}', as {option} says.",
                            where=where,
                            name=name,
                            option=option,
                        ),
                        did_you_mean(name, self.names),
                        Message("The columns: {names}.", names=", ".join(self.names)),
                    )
                )
        for key, index in self.fields.items():
            if kind_of(key) in (None, CELL) and headers.count(headers[index]) > 1:
                name = self.names[index]
                raise UsageError(
                    Message(
                        "{where}: two columns are named '{name}'. Rename or remove one.",
                        where=where,
                        name=name,
                    )
                )

    def opening(self, file: str, above: Sequence[Sequence[str]] = ()) -> Batch:
        """Return a batch of no rows, with the hints on the header and the issues `above` it."""
        unused = [name for i, name in enumerate(self.names) if name.strip() and i not in self.used]
        unused = [name for name in unused if not self.languages or plain(name) not in SHEET_COLUMNS]
        shown = ", ".join(unused[:8]) + (", …" if len(unused) > 8 else "")
        hints = []
        if unused:
            hints.append(
                Message(
                    "{file}: columns not used: {shown}. --column or --where can use one.",
                    file=file,
                    shown=shown,
                )
            )
        issues = [
            Issue(TITLE, Message("above the header, so taken for a title"), file, line, url)
            for line, row in enumerate(above, 1)
            for url in list(filter(looks_like_url, row))[:1]
        ]
        return Batch(file, hints=hints, issues=issues)

    def batches(
        self, file: str, cells: pl.DataFrame, is_filled: Callable[[int], bool]
    ) -> Iterator[Batch]:
        """Yield the pages in some rows below the header.

        `cells` has `line`, and each used column as text under its index. `is_filled` says whether
        any cell at all of a line holds something.
        """
        first = self.fields.get("loc", self.used[0])
        blank = [~pl.col(str(i)).str.contains(r"\S").fill_null(False) for i in self.used]
        if cells.select(blank[self.used.index(first)].any()).item():
            lines = cells.filter(pl.all_horizontal(blank))["line"]
            cells = cells.filter(~pl.col("line").is_in([n for n in lines if not is_filled(n)]))
        # Exports that were joined end to end repeat their header.
        cells = cells.filter(pl.col(str(first)).ne_missing(self.names[first] or "\0"))
        values = {
            name: pl.col(str(i)) for name, i in self.fields.items() if name not in NESTED_NAMES
        }
        nested = {name: str(i) for name, i in self.fields.items() if name in NESTED_NAMES}
        date_column = self.names[self.fields.get("lastmod", first)]
        size = BATCH_ROWS // (len(self.languages) + 1) if self.languages else 2 * BATCH_ROWS
        for part in cells.iter_slices(size):
            by_language = self._by_language(file, part, values) if self.languages else None
            rows = part.select("line", **values) if by_language is None else by_language
            texts = {name: part[column].str.strip_chars() for name, column in nested.items()}
            lists = {name: text.replace(NO_VALUE, None).to_list() for name, text in texts.items()}
            batch = nested_batch(file, {**rows.to_dict(), **lists})
            yield replace(
                batch, date_column=date_column, languages=[code for _, code in self.languages]
            )

    def _by_language(
        self, file: str, cells: pl.DataFrame, values: dict[str, pl.Expr]
    ) -> pl.DataFrame:
        """Each filled cell is a page, and its row is its group."""
        own_language = values.get("lang", pl.lit(None, pl.String))
        columns = [(pl.col(str(i)), pl.lit(code)) for i, code in self.languages]
        columns += [(values["loc"], own_language)] if "loc" in values else []
        shared = values | {"group": pl.lit(f"\0{file}:") + pl.col("line").cast(pl.String)}
        own = ({"loc": loc, "lang": lang} for loc, lang in columns)
        rows = pl.concat(cells.select("line", **shared | fields) for fields in own)
        pages = rows.filter(~pl.col("loc").str.strip_chars().is_in(NO_VALUE))
        # A row with no page at all stays, to be counted and reported.
        bare = rows.head(cells.height).filter(~pl.col("line").is_in(pages["line"].implode()))
        return pl.concat([pages, bare.with_columns(loc=pl.lit(None, pl.String))])


def find_header(rows: Sequence[Sequence[str]], choice: Choice) -> tuple[int, Header] | None:
    """Return the index of the header among a table's first rows, and the header.

    Where the options give columns by number, no row is the header, and the index is -1.
    """
    if choice.cells and all(map(_POSITION.fullmatch, choice.cells)):
        numbers = [f"#{number + 1}" for number in range(max(map(len, rows), default=0))]
        numbered = Header.read(numbers, rows, choice)
        return (-1, numbered) if numbered else None
    found, most_cells = None, 0
    for index, cells in enumerate(rows):
        if found and any(map(may_be_url, cells)):
            break
        header = Header.read(cells, rows[index + 1 :], choice)
        if header and len(cells) == 1 and not _may_head_a_list(rows, index):
            continue
        # Below a row that is as full, a cell such as `Link` is as likely to be a value.
        is_fuller, most_cells = _filled(cells) > most_cells, max(_filled(cells), most_cells)
        if header and not (is_fuller or header.is_borne_out(rows[index + 1 :], choice)):
            header = None
        # A title such as "Pages" reads as a header too, so a fuller one below it wins.
        if header and (not found or header.rank(choice) > found[1].rank(choice)):
            found = index, header
        elif all(any(map(looks_like_url, row)) for row in rows[index : index + 2]):
            break  # one address may be part of a title, but two rows of them are data
    return found


def no_header(file: str, rows: Sequence[Sequence[str]]) -> UsageError:
    widest = max(rows, key=_filled, default=[])
    if urls := [number for number, cell in enumerate(widest, 1) if looks_like_url(cell)]:
        return UsageError(
            Message(
                "{file} has several columns but no header. Add a first row that names them, such "
                "as loc,lastmod, or give the URLs' column by its number: --column 'loc=#{number}'. "
                "If each line is one whole URL, add a first row of only loc.",
                file=file,
                number=str(urls[0]),
            )
        )
    has_urls = sum(any(map(looks_like_url, row)) for row in rows) * 2 > len(rows)
    columns = ", ".join(cell[:40] for cell in widest[:20])
    advice = Message(
        "Say which with --column loc=HEADER, or make them from one, as in --column "
        "'loc=/products/{HEADER}'. The columns: {columns}.",
        columns=columns,
    )
    if len(rows) > 1:
        numbers = Message("If that row is no header, write a column's number for HEADER, as in #1.")
        advice = sentences(advice, numbers)
    if len(rows) > 1 and any(may_be_url(cell) or NUMBER.fullmatch(cell) for cell in widest):
        number = next((n for n, cell in enumerate(widest, 1) if may_be_url(cell)), 1)
        advice = Message(
            "It seems to have no header, as its first row is: {columns}. Add a row that names the "
            "columns, or give one by its number, as in --column 'loc=/{#{number}}'.",
            columns=columns,
            number=str(number),
        )
    kind = UsageError if has_urls else NoHeaderError
    return kind(
        Message(
            "{file}: no column is known to hold the pages' URLs. {advice}", file=file, advice=advice
        )
    )


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _other_cells(names: Sequence[str], languages: Sequence[tuple[int, str]]) -> dict[str, int]:
    others = (index for index in range(len(names)) if index not in dict(languages))
    return {f"{CELL}:{names[index].strip()}": index for index in others if names[index].strip()}


def _picks_loc(choice: Choice) -> bool:
    return "loc" in map(field_named, choice.columns)


def _may_be_names(cells: Sequence[str], loc: int) -> bool:
    """Tell whether the row above some URLs is their header, and no title, note or row of values."""
    filled = [cell for cell in cells if cell.strip()]
    is_text = not cells[loc].lstrip().startswith(("#", "(")) and not may_be_url(cells[loc])
    return (
        len(filled) > 1
        and cells[loc] in filled
        and is_text
        and not any(map(NUMBER.fullmatch, filled))
    )


def _may_head_a_list(rows: Sequence[Sequence[str]], index: int) -> bool:
    """In a list of pages, `links` below the first line is a page like the others."""
    parts = rows[:index], rows[index + 1 :]
    above, below = ([cell for row in part for cell in row if cell.strip()] for part in parts)
    return not above or (not any(map(may_be_url, above)) and any(map(may_be_url, below[:1])))


def _language_of(name: str, cells: list[str]) -> str | None:
    # `id` and `no` are languages as well, so the cells have to be URLs.
    holds_urls = sum("/" in cell for cell in cells) * 2 > len(cells)
    found = _LANGUAGE_HEADER.fullmatch(name.strip())
    if not found or not (holds_urls or (not cells and name.strip().lower() not in ("id", "no"))):
        return None
    code = found[1] or language_named(found[2].lower())
    return X_DEFAULT if code and code.lower().endswith("default") else code
