"""This module applies a table's further columns to its rows, and then drops those columns.

In order, it fills in the templates of --column, gathers image and hreflang links, applies --where,
and parts the rows by what the table reports of them. It also gathers hints on options that the
table seems to need.
"""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import polars as pl

from sitemapsmith.bulk.cells import rows_where, text_series
from sitemapsmith.clean import urls
from sitemapsmith.clean.fields import field_named, plain
from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.model import examples as ex
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.options import TableOptions
from sitemapsmith.model.page import Links
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.sources.choice import PLACEHOLDER, Choice, Condition
from sitemapsmith.sources.columns import CELL, IMAGE_LINK, LINK_CODE, LINK_URL, kind_of
from sitemapsmith.sources.nested import image_locs
from sitemapsmith.sources.reported import by_what_is_reported, unknown_values
from sitemapsmith.text.display import shorten
from sitemapsmith.text.messages import Message

FILTERED_OUT = Rule(
    "filtered-out", Subject.BUILD, Severity.ADVICE, Action.SKIPPED,
    title="Rows were left out on request",
    reason="--where or --only-section rules the row out.",
    remedy="Nothing, unless the condition matches more than you meant.",
    bad=ex.lines("[options]", "--where State=on", "[pages.csv]", "loc,State", "/a,on", "/b,off"),
    good=ex.lines("[options]", "--where State=on", "[pages.csv]", "loc,State", "/a,on"),
)  # fmt: skip

_NAMED_VALUES = 20  # of one column
# These characters would end a cell's part of a URL, in a path and in a query.
_PATH_ESCAPES = {"?": "%3F", "#": "%23", "\\": "%5C"}
_QUERY_ESCAPES = {"#": "%23", "&": "%26", "+": "%2B"}


class Selection:
    """A selection applies the options to the batches of all of a job's sources.

    `met` gathers the names of the further columns that the sources had, and their kinds.
    """

    def __init__(self, site: Site, options: TableOptions, engine: str) -> None:
        self.met: set[str] = set()
        self._site, self._choice, self._documents = site, Choice(options), options.documents
        self._engine, self._other_hosts = engine, _OtherHosts(site)
        self._unknown: defaultdict[str, set[str]] = defaultdict(set)  # values, by column
        self._unmatched = set(self._choice.conditions)
        self._rows_above: dict[str, pl.DataFrame] = {}  # by column: the last row of the last batch

    def batches(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            further = [name for name in batch.columns if kind_of(name)]
            self.met.update(further, (name.partition(":")[0] for name in further))
            for part in self._selected(batch) if further and batch.rows else [batch]:
                self._other_hosts.add(part)
                yield part

    def hints(self) -> Iterator[Message]:
        for condition in self._choice.conditions:
            if condition in self._unmatched and f"{CELL}:{condition.column}" in self.met:
                yield Message("{condition}: no row has that value.", condition=str(condition))
        for column, values in self._unknown.items():
            if not any(plain(column) == plain(c.column) for c in self._choice.conditions):
                option = shlex.quote(f"{column}!={min(values)}")
                yield (
                    Message(
                        "{column}: {values}: not known to rule a page out, so those rows are "
                        "listed. To leave some out, add --where {option}",
                        column=str(column),
                        values=shorten(", ".join(sorted(values)), 200),
                        option=option,
                    )
                )
        yield from self._other_hosts.hints()

    def _selected(self, batch: Batch) -> Iterator[Batch]:
        batch = _with_alternates(self._with_images(self._with_templates(batch)))
        for rows in self._filtered(batch):
            if rows.skipped:
                yield _without_further_columns(rows)
                continue
            for part in by_what_is_reported(rows, self._site, self._documents, self._engine):
                if not part.skipped:
                    self._note_unknown_values(part)
                keeps_cells = self._choice.keeps_cells and part.languages and not part.skipped
                yield part if keeps_cells else _without_further_columns(part)

    def _note_unknown_values(self, batch: Batch) -> None:
        for column, value in unknown_values(batch):
            if len(self._unknown[column]) < _NAMED_VALUES:
                self._unknown[column].add(value)

    def _with_templates(self, batch: Batch) -> Batch:
        columns = dict(batch.columns)
        for key, template in self._choice.templates.items():
            names = PLACEHOLDER.findall(template)
            if not any(f"{CELL}:{name}" in columns for name in names):
                continue
            field = field_named(key) or "loc"
            cells = pl.DataFrame({name: _cells(batch, name) for name in names})
            texts = cells.select(_rendered(template, field in ("loc", "images"))).to_series()
            if field == "images":
                columns[field] = [text and [text] for text in texts]
            elif field_named(key):
                columns[field] = texts
            else:
                is_its = text_series(batch.values("lang")).eq_missing(clean_language(key).code)
                columns[field] = texts.zip_with(is_its, text_series(Batch("", columns).locs))
        return replace(batch, columns=columns)

    def _with_images(self, batch: Batch) -> Batch:
        links = [batch.values(name) for name in batch.columns if kind_of(name) == IMAGE_LINK]
        if not links:
            return batch
        rows = zip(batch.values("images"), *links, strict=True)
        lists = [[url for cell in row for url in _images_in(cell)] or None for row in rows]
        return replace(batch, columns={**batch.columns, "images": lists})

    def _filtered(self, batch: Batch) -> Iterator[Batch]:
        """A row needs one of the values that = gives its column, and none of those of !=."""
        by_column: defaultdict[str, list[Condition]] = defaultdict(list)
        for condition in self._choice.conditions:
            by_column[condition.column].append(condition)
        if not any(f"{CELL}:{column}" in batch.columns for column in by_column):
            yield batch
            return
        passes = pl.repeat(True, batch.rows, eager=True)
        for column, conditions in by_column.items():
            cells = self._continued(batch, column).fill_null("").str.to_lowercase()
            self._unmatched -= {c for c in conditions if (cells == c.value.lower()).any()}
            if wanted := [c.value.lower() for c in conditions if not c.is_negated]:
                passes &= cells.is_in(wanted)
            passes &= ~cells.is_in([c.value.lower() for c in conditions if c.is_negated])
        yield rows_where(batch, passes)
        issue = Issue(FILTERED_OUT, Message("--where rules it out"))
        yield replace(rows_where(batch, ~passes), skipped=issue, issues=[])

    def _continued(self, batch: Batch, column: str) -> pl.Series:
        """A shop fills in only the first of a product's rows. The others have the same value."""
        rows = pl.DataFrame({"loc": text_series(batch.locs), "cell": _cells(batch, column)})
        rows = pl.concat([self._rows_above.get(column, rows.clear()), rows])
        if rows["cell"].has_nulls():
            rows = rows.with_columns(pl.col("cell").forward_fill().over(pl.col("loc").rle_id()))
        self._rows_above[column] = rows.tail(1)
        return rows["cell"].tail(batch.rows)


def _with_alternates(batch: Batch) -> Batch:
    """Add the links from each pair of columns that holds a link's code and its URL."""
    codes, hrefs = (
        [_stripped(batch.values(name)) for name in batch.columns if kind_of(name) == kind]
        for kind in (LINK_CODE, LINK_URL)
    )
    if not codes:
        return batch
    link_sets: dict[Links, Links] = {}  # pages with the same links share one object
    column = []
    for row in zip(*map(zip, codes, hrefs), strict=True):
        links = tuple(dict.fromkeys(link for link in row if all(link)))
        column.append(link_sets.setdefault(links, links) or None)
    return replace(batch, columns={**batch.columns, "alternates": column}) if any(column) else batch


def _stripped(cells: Sequence[object]) -> pl.Series:
    return text_series(cells).str.strip_chars().replace(NO_VALUE, None)


def _cells(batch: Batch, column: str) -> pl.Series:
    return _stripped(batch.values(f"{CELL}:{column}"))


def _rendered(template: str, is_url: bool) -> pl.Expr:
    """Return the template filled in with each row's cells, or null where a cell is empty."""
    parts, before = [], ""
    for number, part in enumerate(PLACEHOLDER.split(template)):
        if number % 2 == 0:
            before += part
            parts.append(pl.lit(part))
        elif is_url and before:
            escapes = _QUERY_ESCAPES if "?" in before else _PATH_ESCAPES
            cell = pl.col(part).str.replace_many(escapes)
            parts.append(cell.str.strip_chars_start("/") if before.endswith("/") else cell)
        else:
            parts.append(pl.col(part))
    return reduce(add, parts)


def _images_in(cell: object) -> Iterable[object]:
    is_empty = not cell or (isinstance(cell, str) and cell.strip() in NO_VALUE)
    return () if is_empty else image_locs(cell.strip() if isinstance(cell, str) else cell)


def _without_further_columns(batch: Batch) -> Batch:
    kept = ("loc", "line", "file") if batch.skipped else batch.columns
    names = [name for name in batch.columns if name in kept and not kind_of(name)]
    return replace(batch, columns={name: batch.columns[name] for name in names})


class _OtherHosts:
    """This works out the --locale options that would list a table's languages on other hosts."""

    def __init__(self, site: Site) -> None:
        self._site = site
        # By language: how many of its URLs start with each origin, and with each top folder.
        self._origins: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._folders: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, batch: Batch) -> None:
        if "lang" not in batch.columns or batch.skipped or not batch.rows:
            return
        locs = text_series(batch.locs).str.strip_chars()
        is_own = locs.str.starts_with("/") | locs.str.starts_with(self._site.base_url)
        if is_own.all():
            return
        starts = locs.str.extract_groups("^(?<origin>https?://[^/?#]+)?(?<folder>/[^/?#]+/)?")
        rows = pl.DataFrame({"lang": text_series(batch.values("lang")), "start": starts})
        cases = rows.unnest("start").fill_null("").group_by("lang", "origin", "folder").len()
        for lang, origin, folder, count in cases.iter_rows():
            if (code := clean_language(lang).code) and code != X_DEFAULT:
                self._origins[code][origin] += count
                self._folders[code].add(folder)

    def hints(self) -> list[Message]:
        settled = {code for locale in self._site.locales for code in locale.codes}
        hosts = {code: self._host_of(code) for code in sorted(self._origins.keys() - settled)}
        if not any(hosts.values()):
            return []
        sharers, options = Counter(hosts.values()), []
        for code, host in hosts.items():
            has_folder = sharers[host] > 1 and len(self._folders[code]) == 1
            folder = min(self._folders[code]) if has_folder else ""
            options.append("--locale " + shlex.quote(f"{code}={host}{folder or '/'}"))
        return [
            Message(
                "Some languages are on other hosts, and each host needs a sitemap of its own. To "
                "get a folder for each, run this once with --allow-shrink, and from now on with: "
                "{options}",
                options=" ".join(options),
            )
        ]

    def _host_of(self, code: str) -> str:
        """Return the origin of most of a language's URLs, or nothing if that is the site's own."""
        origin = self._origins[code].most_common(1)[0][0]
        url, flags = self._site.cleaner.clean(f"{origin}/")
        is_other_host = flags & urls.OTHER_HOST and not flags & urls.UNUSABLE
        return url.removesuffix("/") if is_other_host else ""
