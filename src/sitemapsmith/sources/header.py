"""Which column of a table holds which field, or which language."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from sitemapsmith.clean.fields import FIELDS, FLAT_NAMES, NESTED_NAMES
from sitemapsmith.clean.languages import X_DEFAULT, language_named, require_language
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.model.batch import BATCH_ROWS, Batch
from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.model.issues import Issue
from sitemapsmith.sources.nested import nested_batch
from sitemapsmith.sources.rows import TITLE

SAMPLE_ROWS = 100

_HEADERS = {field.name: [field.name, *field.headers.split()] for field in FIELDS}
_FIELDS = {name: (key, rank) for key, names in _HEADERS.items() for rank, name in enumerate(names)}
_LANGUAGE_HEADER = re.compile(
    r"(?i)(?:(?:url|hreflang|link|주소)[ _(:-]+)?"
    r"(?:(x[-_ ]?default|[a-z]{2}(?:[-_][a-z]{4})?(?:[-_](?:[a-z]{2}|\d{3}))?)|(\w+))"
    r"\)?(?:[ _-]*(?:url|link|주소))?"
)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).lower())


def looks_like_url(text: str) -> bool:
    return text.strip().lower().startswith(("/", "http:", "https:", "www."))


def field_columns(names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """The column of each field that the names, or the user's choice, point to."""
    plain = list(map(_plain, names))
    found = {key: _plain(name) for key, name in chosen.items() if _plain(name) in plain}
    picked = {_FIELDS.get(_plain(key), (key, 0))[0]: plain.index(found[key]) for key in found}
    known = [(*_FIELDS[name], i) for i, name in enumerate(plain) if name in _FIELDS]
    unclaimed = (found for found in sorted(known, reverse=True) if found[2] not in picked.values())
    return {field: index for field, _, index in unclaimed} | picked


def chosen_among(names: Iterable[str], chosen: Mapping[str, str]) -> set[str]:
    """The keys of --column that are a field, and that name one of these columns."""
    plain = set(map(_plain, names))
    return {key for key, name in chosen.items() if _plain(key) in _FIELDS and _plain(name) in plain}


@dataclass(frozen=True)
class Header:
    names: Sequence[str]
    fields: dict[str, int]
    languages: dict[int, str]

    @classmethod
    def read(
        cls,
        names: Sequence[str],
        below: Sequence[Sequence[str]],
        chosen: Mapping[str, str],
        can_nest: bool = False,
    ) -> "Header | None":
        """The header that these cells are, if they are one. `below` is some rows after them."""
        if any(map(looks_like_url, names)):
            return None
        fields = field_columns(names, chosen)
        # In a flat table, a column that merely has such a name is as likely to hold a count.
        unasked = set() if can_nest else set(NESTED_NAMES) - _chosen_fields(chosen)
        fields = {key: index for key, index in fields.items() if key not in unasked}
        what = f"--column takes {', '.join(_HEADERS)} or a language"
        codes = [key for key in fields if key not in _HEADERS]
        languages = {fields.pop(key): require_language(key, what) for key in codes}
        for index, name in enumerate(names):
            if index not in languages and index not in fields.values():
                cells = [row[index].strip() for row in below if index < len(row)]
                if code := _language_of(name, [cell for cell in cells if cell not in NO_VALUE]):
                    languages[index] = code
        if languages:  # each language's cell is a page, and they cannot share one's images
            fields = {key: index for key, index in fields.items() if key not in NESTED_NAMES}
        is_header = "loc" in fields or len(languages) > 1 or (languages and chosen)
        return cls(names, fields, languages) if is_header else None

    @property
    def used(self) -> list[int]:
        return sorted({*self.fields.values(), *self.languages})

    @property
    def url_columns(self) -> list[int]:
        return [i for i in self.used if i in self.languages or i == self.fields.get("loc")]

    def verify(self, where: str, chosen: Mapping[str, str]) -> None:
        plain = list(map(_plain, self.names))
        if self.languages and (nested := _chosen_fields(chosen) & set(NESTED_NAMES)):
            raise UsageError(
                f"{where}: --column {nested.pop()} needs a row for each page, but this table has "
                "a column for each language. Give them in a second table."
            )
        for key, name in chosen.items():
            if _plain(name) not in plain:
                raise UsageError(
                    f"{where}: no column is named '{name}', as --column {key}={name} says."
                    f"{did_you_mean(name, self.names)} The columns: {', '.join(self.names)}."
                )
        for index in self.fields.values():
            if plain.count(plain[index]) > 1:
                name = self.names[index]
                raise UsageError(f"{where}: two columns are named '{name}'. Rename or remove one.")

    def opening(
        self, file: str, above: Sequence[Sequence[str]], chosen: Mapping[str, str]
    ) -> Batch:
        """What there is to say of the header itself, and of the rows `above` it."""
        unused = [name for i, name in enumerate(self.names) if name.strip() and i not in self.used]
        shown = ", ".join(unused[:8]) + (", …" if len(unused) > 8 else "")
        hints = [f"{file}: columns not used: {shown}. --column names one."] if unused else []
        issues = [
            Issue(TITLE, "above the header, so taken for a title", file, line, url)
            for line, row in enumerate(above, 1)
            for url in list(filter(looks_like_url, row))[:1]
        ]
        return Batch(file, hints=hints, issues=issues, chosen_columns=set(chosen))

    def batches(
        self, file: str, cells: pl.DataFrame, is_filled: Callable[[int], bool]
    ) -> Iterator[Batch]:
        """`cells` has `line`, and each used column as text under its index.

        `is_filled` says whether any cell at all of a line holds something.
        """
        first = self.fields.get("loc", self.used[0])
        blank = [~pl.col(str(i)).str.contains(r"\S").fill_null(False) for i in self.used]
        if cells.select(blank[self.used.index(first)].any()).item():
            lines = cells.filter(pl.all_horizontal(blank))["line"]
            cells = cells.filter(~pl.col("line").is_in([n for n in lines if not is_filled(n)]))
        # Exports that were joined end to end repeat their header.
        cells = cells.filter(pl.col(str(first)).ne_missing(self.names[first] or "\0"))
        values = {name: pl.col(str(i)) for name, i in self.fields.items() if name in FLAT_NAMES}
        nested = {name: str(i) for name, i in self.fields.items() if name in NESTED_NAMES}
        date_column = self.names[self.fields.get("lastmod", first)]
        size = BATCH_ROWS // (len(self.languages) + 1) if self.languages else 2 * BATCH_ROWS
        for part in cells.iter_slices(size):
            by_language = self._by_language(file, part, values) if self.languages else None
            rows = part.select("line", **values) if by_language is None else by_language
            texts = {name: part[column].str.strip_chars() for name, column in nested.items()}
            lists = {name: text.replace(NO_VALUE, None).to_list() for name, text in texts.items()}
            yield replace(nested_batch(file, {**rows.to_dict(), **lists}), date_column=date_column)

    def _by_language(
        self, file: str, cells: pl.DataFrame, values: dict[str, pl.Expr]
    ) -> pl.DataFrame:
        """Each filled cell is a page, and its row is its group."""
        own_language = values.get("lang", pl.lit(None, pl.String))
        columns = [(pl.col(str(i)), pl.lit(code)) for i, code in self.languages.items()]
        columns += [(values["loc"], own_language)] if "loc" in values else []
        shared = values | {"group": pl.lit(f"\0{file}:") + pl.col("line").cast(pl.String)}
        own = ({"loc": loc, "lang": lang} for loc, lang in columns)
        rows = pl.concat(cells.select("line", **shared | fields) for fields in own)
        pages = rows.filter(~pl.col("loc").str.strip_chars().is_in(NO_VALUE))
        # A row with no page at all stays, to be counted and reported.
        bare = rows.head(cells.height).filter(~pl.col("line").is_in(pages["line"].implode()))
        return pl.concat([pages, bare.with_columns(loc=pl.lit(None, pl.String))])


def find_header(
    rows: Sequence[Sequence[str]], chosen: Mapping[str, str]
) -> tuple[int, Header] | None:
    """The header among a table's first rows, and its index. Titles and notes may lie above it."""
    found = None
    for index, cells in enumerate(rows):
        if found and any(map(may_be_url, cells)):
            break
        # A title such as "Pages" reads as a header too, so a fuller one below it wins.
        header = Header.read(cells, rows[index + 1 :], chosen)
        if header and len(cells) == 1 and not _may_head_a_list(rows, index):
            continue
        if header and (not found or len(header.used) >= len(found[1].used)):
            found = index, header
        elif all(any(map(looks_like_url, row)) for row in rows[index : index + 2]):
            break  # one address may be part of a title, but two rows of them are data
    return found


def no_header(file: str, rows: Sequence[Sequence[str]]) -> UsageError:
    widest = max(rows, key=lambda row: sum(map(bool, row)), default=[])
    if any(map(looks_like_url, widest)):
        return UsageError(
            f"{file} has several columns but no header. Add a first row that names them, "
            "such as loc,lastmod. If each line is one whole URL, add a first row of only loc."
        )
    return UsageError(
        f"{file}: no column is known to hold the URLs. Say which with --column loc=HEADER. "
        f"The columns: {', '.join(cell[:40] for cell in widest[:20])}."
    )


def _chosen_fields(chosen: Mapping[str, str]) -> set[str]:
    return {_FIELDS[name][0] for name in map(_plain, chosen) if name in _FIELDS}


def _may_head_a_list(rows: Sequence[Sequence[str]], index: int) -> bool:
    """In a list of pages, `links` below the first line is a page like the others."""
    parts = rows[:index], rows[index + 1 :]
    above, below = ([cell for row in part for cell in row if cell.strip()] for part in parts)
    return not above or (not any(map(may_be_url, above)) and any(map(may_be_url, below[:1])))


def may_be_url(cell: str) -> bool:
    return looks_like_url(cell) or ("/" in cell and " " not in cell.strip())


def _language_of(name: str, cells: list[str]) -> str | None:
    # `id` and `no` are languages as well, so the cells have to be URLs.
    holds_urls = sum("/" in cell for cell in cells) * 2 > len(cells)
    found = _LANGUAGE_HEADER.fullmatch(name.strip())
    if not found or not (holds_urls or (not cells and name.strip().lower() not in ("id", "no"))):
        return None
    code = found[1] or language_named(found[2].lower())
    return X_DEFAULT if code and code.lower().endswith("default") else code
