"""Running a diff: opening its two sides, and comparing them page by page."""

import os
from dataclasses import replace

import polars as pl

from sitemapsmith.bulk.pile import Pile
from sitemapsmith.clean.site import Site
from sitemapsmith.inputs.idle import diff_hints
from sitemapsmith.jobs.diff.difference import Difference, fields_text
from sitemapsmith.jobs.diff.sides import OtherSource, Side, sitemap_location, sitemap_side
from sitemapsmith.jobs.output import Output
from sitemapsmith.model.batch import Document
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import DiffFormat, DiffOptions
from sitemapsmith.text.messages import Message, in_english
from sitemapsmith.web.bucket_paths import any_path, is_inside
from sitemapsmith.xml.file_sources import is_web


def run_diff(
    old: object, new: object, site: Site | None, options: DiffOptions, output: Output[DiffFormat]
) -> Difference:
    locations = [sitemap_location(source, site, options.sources.http) for source in (old, new)]
    hints = diff_hints(options.sources, has_table=None in locations)
    before, after = _sides([old, new], locations, site, options)
    _refuse_copied_index(before.files, after.files)
    output.keep_clear_of(file.name for file in (*before.files, *after.files))
    migration = None
    if options.sources.crawl.verify:
        from sitemapsmith.jobs.diff.migration import Migration

        migration = Migration(before, after, site, options.sources)
        before, after, hints = migration.old, migration.new, hints + migration.hints
    found = compared(before, after)
    return replace(
        found,
        moves=migration.moves(found.removed) if migration else None,
        notes=[*before.notes, *after.notes],
        hints=list(map(in_english, dict.fromkeys([*hints, *before.hints, *after.hints]))),
    )


def _sides(
    sources: list[object], locations: list[str | None], site: Site | None, options: DiffOptions
) -> list[Side]:
    """A side that has only paths lies on the site that was given, or else on the other side's."""
    sides = [
        sitemap_side(location, site, options) if location else OtherSource(source, options.sources)
        for source, location in zip(sources, locations, strict=True)
    ]
    if all(locations):
        return [side for side in sides if isinstance(side, Side)]
    origins = [side.origin if isinstance(side, Side) else side.own_origin() for side in sides]
    fallback = None if site else next(filter(None, origins), None)
    return [
        side if isinstance(side, Side) else side.side(origin or fallback, site)
        for side, origin in zip(sides, origins, strict=True)
    ]


def compared(old: Side, new: Side) -> Difference:
    """Compare two sides page by page. A field that either side lacks has not changed."""
    before, after = old.pages, new.pages
    names = [name for name in new.fields if name in old.fields]
    old_rows = after.first_matches(before, on="key")
    is_added = old_rows.is_null()
    is_removed = pl.repeat(True, len(before), eager=True).scatter(old_rows.drop_nulls(), False)
    bits = pl.zeros(len(after), pl.UInt16, eager=True)  # one for each field that differs
    for bit, name in enumerate(names):
        was, now = before[name], after[name]
        if was.count() or now.count():
            differs = was.gather(old_rows).ne_missing(now) & ~is_added
            bits = (bits + (1 << bit)).zip_with(differs, bits)
    texts = {
        number: fields_text(name for bit, name in enumerate(names) if number >> bit & 1)
        for number in bits.unique()
    }
    fields = pl.col("bits").replace_strict(texts, return_dtype=pl.String)
    none = pl.lit(None, pl.String)
    rows = {
        "added": _listed(after.where(is_added), none),
        "removed": _listed(before.where(is_removed), none),
        "changed": _listed(after.with_columns(bits=bits).where(bits > 0), fields),
    }
    return Difference(rows, unchanged=len(after) - len(rows["added"]) - len(rows["changed"]))


def _listed(pages: Pile, fields: pl.Expr) -> Pile:
    return pages.with_columns(fields=fields).select("url", "fields").sort("url")


def _refuse_copied_index(old: list[Document], new: list[Document]) -> None:
    """A copy of an index still names the live children, so it remembers nothing."""

    def names_of(files: list[Document], are_children: bool) -> set[str]:
        names = (file.name for file in files if bool(file.depth) == are_children)
        return {name if is_web(name) else os.path.realpath(name) for name in names}

    shares_children = names_of(old, are_children=True) & names_of(new, are_children=True)
    is_same_index = names_of(old, are_children=False) == names_of(new, are_children=False)
    is_copy = shares_children and not is_same_index
    if is_copy or any(map(_lies_beside_its_original, old)):
        raise UsageError(
            Message(
                "{name} is an index whose children are the current files, so it cannot show what "
                "has changed. Before a build, copy the whole folder, and give that as the old one.",
                name=old[0].name,
            )
        )


def _lies_beside_its_original(file: Document) -> bool:
    if not (file.is_index and file.stamp) or is_web(file.name):
        return False
    original = any_path(file.name).parent / file.stamp.name.rpartition("/")[2]
    return original.is_file() and not is_inside(original, file.name)
