"""Which column of a table holds which field, or which language."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from sitemapsmith.bulk.batch import BATCH_ROWS, FLAT_FIELDS, NESTED_FIELDS, Batch
from sitemapsmith.core.errors import UsageError, did_you_mean
from sitemapsmith.core.languages import language_named, require_language
from sitemapsmith.core.values import NO_VALUE

SAMPLE_ROWS = 100

# Where a table has several of these, the earlier name wins.
_NAMES = {
    "loc": "loc url urls pageurl canonicalurl fullurl permalink address link links href uri "
    "location path page pages toppages url주소 페이지url 페이지주소 "
    "상품url 주소 링크 경로 アドレス",
    "lastmod": "lastmod lastmodified lastmodifieddate lastmodifiedat datemodified modifieddate "
    "modifiedat modified lastupdated lastupdate updatedat updatedon updated "
    "최종수정일 최종수정일시 마지막수정일 수정일 수정일자 수정일시 수정날짜 "
    "업데이트일 更新日 最終更新日",
    "lang": "lang hreflang language languagecode locale 언어 언어코드 言語",
    "group": "group groupid translationgroup translationkey cluster 그룹",
    "section": "section 섹션",
    "changefreq": "changefreq changefrequency 변경주기 변경빈도",
    "priority": "priority 우선순위",
    **{name: name for name in NESTED_FIELDS},
}
_FIELDS = {
    name: (field, rank)
    for field, names in _NAMES.items()
    for rank, name in enumerate(names.split())
}
_LANGUAGE_HEADER = re.compile(
    r"(?i)(?:(?:url|hreflang|link|주소)[ _(:-]+)?"
    r"(?:(x[-_]default|[a-z]{2}(?:[-_][a-z]{4})?(?:[-_](?:[a-z]{2}|\d{3}))?)|(\w+))"
    r"\)?(?:[ _-]*(?:url|link|주소))?"
)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).lower())


def looks_like_url(text: str) -> bool:
    return text.strip().lower().startswith(("/", "http:", "https:", "www."))


def field_columns(names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """The column of each field that the names, or the user's choice, point to."""
    plain = list(map(_plain, names))
    picked = {
        _FIELDS.get(_plain(key), (key, 0))[0]: plain.index(_plain(name))
        for key, name in chosen.items()
        if _plain(name) in plain
    }
    known = [(*_FIELDS[name], i) for i, name in enumerate(plain) if name in _FIELDS]
    unclaimed = (found for found in sorted(known, reverse=True) if found[2] not in picked.values())
    return {field: index for field, _, index in unclaimed} | picked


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
        fields = {key: i for key, i in fields.items() if can_nest or key not in NESTED_FIELDS}
        languages = {
            fields.pop(key): require_language(
                key, f"--column takes {', '.join(FLAT_FIELDS)} or a language"
            )
            for key in list(fields)
            if key not in _NAMES
        }
        for index, name in enumerate(names):
            if index not in languages and index not in fields.values():
                cells = [row[index].strip() for row in below if index < len(row)]
                if code := _language_of(name, [cell for cell in cells if cell not in NO_VALUE]):
                    languages[index] = code
        if languages:  # each language's cell is a page, and they cannot share one's images
            fields = {key: index for key, index in fields.items() if key not in NESTED_FIELDS}
        is_header = "loc" in fields or len(languages) > 1 or (languages and chosen)
        return cls(names, fields, languages) if is_header else None

    @property
    def used(self) -> list[int]:
        return sorted({*self.fields.values(), *self.languages})

    def verify(self, where: str, chosen: Mapping[str, str]) -> None:
        plain = list(map(_plain, self.names))
        for key, name in chosen.items():
            if _plain(name) not in plain:
                raise UsageError(
                    f"{where}: no column is named '{name}', as --column {key}={name} says."
                    f"{did_you_mean(name, self.names)} The columns: {', '.join(self.names)}."
                )
        for index in self.fields.values():
            if plain.count(plain[index]) > 1:
                raise UsageError(
                    f"{where}: two columns are named '{self.names[index]}'. Rename or remove one."
                )

    def hints(self, file: str) -> list[str]:
        unused = [name for i, name in enumerate(self.names) if name.strip() and i not in self.used]
        shown = ", ".join(unused[:8]) + (", …" if len(unused) > 8 else "")
        return [f"{file}: columns not used: {shown}. --column names one."] if unused else []

    def batches(self, file: str, cells: pl.DataFrame) -> Iterator[Batch]:
        """`cells` has `line`, and each used column as text under its index."""
        first = self.fields.get("loc", self.used[0])
        blank = [~pl.col(str(i)).str.contains(r"\S").fill_null(False) for i in self.used]
        if cells.select(blank[0].any()).item():
            cells = cells.filter(~pl.all_horizontal(blank))
        # Exports that were joined end to end repeat their header.
        cells = cells.filter(pl.col(str(first)).ne_missing(self.names[first]))
        values = {name: pl.col(str(i)) for name, i in self.fields.items() if name in FLAT_FIELDS}
        date_column = self.names[self.fields.get("lastmod", first)]
        for part in cells.iter_slices(
            BATCH_ROWS // (len(self.languages) + 1) if self.languages else 2 * BATCH_ROWS
        ):
            rows = (
                self._by_language(file, part, values)
                if self.languages
                else part.select("line", **values)
            )
            yield Batch(file, rows, date_column=date_column)

    def _by_language(
        self, file: str, cells: pl.DataFrame, values: dict[str, pl.Expr]
    ) -> pl.DataFrame:
        """Each filled cell is a page, and its row is its group."""
        own_language = values.get("lang", pl.lit(None, pl.String))
        columns = [(pl.col(str(i)), pl.lit(code)) for i, code in self.languages.items()]
        columns += [(values["loc"], own_language)] if "loc" in values else []
        shared = values | {"group": pl.lit(f"\0{file}:") + pl.col("line").cast(pl.String)}
        rows = pl.concat(
            cells.select("line", **shared | {"loc": loc, "lang": lang}) for loc, lang in columns
        )
        return rows.filter(~pl.col("loc").str.strip_chars().is_in(NO_VALUE))


def find_header(
    rows: Sequence[Sequence[str]], chosen: Mapping[str, str]
) -> tuple[int, Header] | None:
    """The header among a table's first rows, and its index. Titles and notes may lie above it."""
    found = None
    for index, cells in enumerate(rows):
        if found and any(map(_may_be_data, cells)):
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
            "such as loc,lastmod. A plain list of URLs can be named .txt instead."
        )
    return UsageError(
        f"{file}: no column is known to hold the URLs. Say which with --column loc=HEADER. "
        f"The columns: {', '.join(cell[:40] for cell in widest[:20])}."
    )


def _may_head_a_list(rows: Sequence[Sequence[str]], index: int) -> bool:
    """In a list of pages, `links` below the first line is a page like the others."""
    above, below = (
        [cell for row in part for cell in row if cell.strip()]
        for part in (rows[:index], rows[index + 1 :])
    )
    return not above or (not any(map(_may_be_data, above)) and any(map(_may_be_data, below[:1])))


def _may_be_data(cell: str) -> bool:
    return looks_like_url(cell) or ("/" in cell and " " not in cell.strip())


def _language_of(name: str, cells: list[str]) -> str | None:
    # `id` and `no` are languages as well, so the cells have to be URLs.
    holds_urls = sum("/" in cell for cell in cells) * 2 > len(cells)
    found = _LANGUAGE_HEADER.fullmatch(name.strip())
    if not found or not (holds_urls or (not cells and name.strip().lower() not in ("id", "no"))):
        return None
    return found[1] or language_named(found[2].lower())
