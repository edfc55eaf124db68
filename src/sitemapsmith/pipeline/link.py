"""In this stage, each entry gets its links. `policy.hreflang` gives them, once for each shape."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Generic, NamedTuple

import polars as pl

from sitemapsmith.bulk.cells import owners
from sitemapsmith.bulk.issues import Issues, View
from sitemapsmith.bulk.messages import filled, packed, text_value
from sitemapsmith.bulk.spool import conformed
from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.site import Site
from sitemapsmith.model.rules import Rule
from sitemapsmith.pipeline.engine import Stage, StageOutput, Summary
from sitemapsmith.pipeline.schemas import ENTRIES, LINKS, VALUES
from sitemapsmith.pipeline.shapes import SEVERAL, Model, Shapes, shapes_of
from sitemapsmith.policy.verdict import Inclusion
from sitemapsmith.text.messages import Message

# A page of a model: its offset, the number of its cluster, and its code. See `_copied`.
_Member = tuple[int, int | None, str | None]


_PAGES = ("here", "about", "other")  # of an issue


class Linked(NamedTuple):
    entries: pl.DataFrame  # ENTRIES
    links: pl.DataFrame  # LINKS; within a cluster, in the order to write them


@dataclass
class Census:
    """The driver learns this much of the entries."""

    entries: int = 0
    dated: int = 0
    dates: set[str] = field(default_factory=set)  # two are enough to know that they differ
    languages: set[str] = field(default_factory=set)  # that any claim speaks of
    # By language, where the site has locales.
    pages: Counter[str] = field(default_factory=Counter)
    untranslated: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Census") -> None:
        self.entries += other.entries
        self.dated += other.dated
        self.dates |= other.dates
        self.languages |= other.languages
        self.pages += other.pages
        self.untranslated += other.untranslated


@dataclass(frozen=True)
class Link(Generic[Summary]):
    """This stage gives each entry its links, and passes the result straight to the stage `then`."""

    site: Site
    view: View
    then: Stage[Linked, Summary]

    def __call__(self, rows: pl.DataFrame) -> StageOutput[tuple[Census, Summary]]:
        issues, census = Issues(self.view), Census()
        entries, links = conformed(rows, ENTRIES), LINKS.to_frame()
        if rows["label"].count():
            entries, rows = entries.filter(rows["label"].is_null()), rows.drop_nulls("label")
            shapes = shapes_of(rows, self.site)
            members = _copied(rows[["url", "inclusion", *VALUES]], shapes, _members)
            members = _with_sections(members).rename({"code": "language"})
            entries = pl.concat([entries, conformed(members, ENTRIES)])
            links = _copied(rows.select("url"), shapes, _links)
            spoken = (*shapes.claims["language"].unique(), *links["code"].unique())
            census.languages = set(spoken) - {None, SEVERAL}
            _report(rows, shapes, issues)
            if self.site.locales:
                census.pages = _counted(members["language"])
                alone = _copied(rows.select("id"), shapes, _untranslated)
                census.untranslated = _counted(alone["code"])
        census.entries, census.dated = entries.height, entries["lastmod"].count()
        ends = entries.select(least=pl.min("lastmod"), greatest=pl.max("lastmod"))
        census.dates = set(ends.row(0)) - {None}
        output = self.then(Linked(entries, conformed(links, LINKS)))
        return StageOutput((census, output.summary), output.rows, issues.found)


def links_by_url(linked: Linked) -> StageOutput[dict[str, list[tuple[str, str]]]]:
    """Return each page's links. This runs in place of `shard` where no file is written."""
    sets: dict[int, list[tuple[str, str]]] = {}
    for cluster, code, url in linked.links.iter_rows():
        sets.setdefault(cluster, []).append((code, url))
    members = linked.entries.drop_nulls("cluster").select("url", "cluster").iter_rows()
    return StageOutput({url: sets[cluster] for url, cluster in members})


def languages_and_links(
    linked: Linked,
) -> StageOutput[tuple[dict[str, str | None], list[dict[str, str]]]]:
    """Return each entry's language and each cluster's links. This runs in place of `shard`."""
    clusters: dict[int, dict[str, str]] = {}
    for cluster, code, url in linked.links.iter_rows():
        clusters.setdefault(cluster, {})[code] = url
    languages = dict(linked.entries.select("url", "language").iter_rows())
    return StageOutput((languages, list(clusters.values())))


def _with_sections(members: pl.DataFrame) -> pl.DataFrame:
    """A page that only an alternate names goes to the section of its translations."""
    is_added = (pl.col("inclusion") >= Inclusion.ADDED) & pl.col("cluster").is_not_null()
    section = pl.col("section")
    if not members["section"].count() or not members.select(is_added.any()).item():
        return members
    return members.with_columns(
        section.fill_null(pl.when(is_added).then(section.min().over("cluster")))
    )


def _members(model: Model) -> Iterator[_Member]:
    clusters = enumerate(model.clusters)
    numbers = {page: number for number, cluster in clusters for page in cluster.members}
    # The listed pages that are in clusters come first, in their order, and then the others.
    for page in filter(model.entries.__contains__, numbers | model.entries):
        if (codes := model.codes.get(page)) is not None:
            yield model.entries[page], numbers.get(page), codes[0] if codes else None


def _untranslated(model: Model) -> Iterator[_Member]:
    """Links that only give one page several codes, or an x-default, name no translation."""
    clusters = model.clusters
    sizes = [len({c.links[code] for code in c.links if code != X_DEFAULT}) for c in clusters]
    return (member for member in _members(model) if member[1] is None or sizes[member[1]] < 2)


def _counted(codes: pl.Series) -> Counter[str]:
    return Counter(dict(codes.drop_nulls().value_counts().rows()))


def _links(model: Model) -> Iterator[_Member]:
    for number, cluster in enumerate(model.clusters):
        yield from ((page, number, code) for code, page in cluster.links.items())


def _copied(
    rows: pl.DataFrame, shapes: Shapes, members_of: Callable[[Model], Iterator[_Member]]
) -> pl.DataFrame:
    """Copy a model's result to every cluster of its shape.

    A member of the model is an offset, and each cluster gives its own row at that offset. A code is
    likewise that of the claim at the same offset. One that no claim has, such as an x-default that
    --x-default adds, is the same for all.
    """
    members = [
        (start, offset, number, model.languages.get(code) if code else None, code)
        for start, model in shapes.models.items()
        for offset, number, code in members_of(model)
    ]
    offsets = dict.fromkeys(("model", "offset", "number", "code_at"), pl.UInt32)
    of_models = pl.DataFrame(members, offsets | {"code": pl.String}, orient="row")
    found = shapes.runs.join(of_models, "model", maintain_order="left_right")
    start = found["start"]
    code = shapes.claims["language"].gather(start + found["code_at"]).fill_null(found["code"])
    copied = rows[shapes.claims["row"].gather(start + found["offset"])]
    return copied.with_columns(cluster=start + found["number"], code=code)


def _issues_of(models: dict[int, Model], view: View) -> Iterator[tuple[Rule, pl.DataFrame]]:
    """Yield each rule, with a row for each of its issues in a model."""
    wordings: defaultdict[Rule, list[tuple[object, ...]]] = defaultdict(list)
    offsets: defaultdict[Rule, list[array[int]]] = defaultdict(list)
    for start, model in models.items():
        for (rule, message, languages, names_other), own in model.issues.items():
            between = " ".join(languages) if languages else None
            wordings[rule].append((start, packed(message), between, names_other))
            offsets[rule].append(own)
    schema = {
        "model": pl.UInt32,
        "message": pl.String,
        "languages": pl.String,
        "names_other": pl.Boolean,
    }
    for rule in filter(view.grade, wordings):
        rows = pl.DataFrame(wordings[rule], schema, orient="row")
        rows = rows[owners(len(own) // len(_PAGES) for own in offsets[rule])]
        numbers = pl.Series(list(chain.from_iterable(offsets[rule])), dtype=pl.UInt32)
        pages = (numbers.gather_every(len(_PAGES), n).alias(name) for n, name in enumerate(_PAGES))
        yield rule, rows.with_columns(pages)


def _report(rows: pl.DataFrame, shapes: Shapes, issues: Issues) -> None:
    def value_at(page: str, column: pl.Expr) -> pl.Expr:
        """Take a column's value from the row of one of an issue's three pages."""
        numbers = pl.lit(shapes.claims["row"]).gather(pl.col("start") + pl.col(page))
        return pl.lit(rows.select(column).to_series()).gather(numbers)

    url, clean = pl.coalesce("loc", "url"), pl.col("url")
    # Where a page has no objection, or an issue names no other page, its message stays as it is.
    other = pl.when("names_other").then(text_value(value_at("other", url)))
    message = pl.coalesce(filled(pl.col("message"), other=other), "message")
    objection = value_at("about", pl.col("objection"))
    message = pl.coalesce(filled(Message("{link}: {why}"), link=message, why=objection), message)
    for rule, of_models in _issues_of(shapes.models, issues.view):
        copied = shapes.runs.join(of_models, "model")
        copied = copied.with_columns(
            place=value_at("here", pl.col("place")), url=value_at("about", url)
        )
        target = pl.when(pl.col("about") != pl.col("here")).then(value_at("about", clean))
        pages = {"page": value_at("here", clean), "target": target}
        issues.add_each(rule, copied, message=message, languages="languages", **pages)
