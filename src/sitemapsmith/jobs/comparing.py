"""`diff`: what differs between two sitemaps, however each is split."""

import os
from pathlib import Path

import polars as pl

from sitemapsmith.bulk.columns import moments
from sitemapsmith.clean.fields import FIELDS, Field, Type
from sitemapsmith.jobs.reading import Reading
from sitemapsmith.model.batch import Batch, Coverage, Document
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.results import Difference
from sitemapsmith.sources.sitemap import sitemap_batches
from sitemapsmith.text.encoding import KEY_DIFFERS, NEEDS_ENCODING, comparison_key, percent_encode
from sitemapsmith.xml.file_sources import is_web

_COMPARED = [field for field in FIELDS if field.is_tag or field.is_nested]
_FIELDS = [field.name for field in _COMPARED]


def compare(old: Reading, new: Reading) -> Difference:
    before, after = _pages(old), _pages(new)
    _refuse_copied_index(old.files, new.files)
    both = after.join(before, "key", suffix="_old")
    differs = {name: pl.col(name).ne_missing(pl.col(f"{name}_old")) for name in _FIELDS}
    changed = both.filter(pl.any_horizontal(differs.values())).sort("loc")
    names = pl.concat_list(pl.when(test).then(pl.lit(name)) for name, test in differs.items())
    return Difference(
        added=after.join(before, "key", "anti")["loc"].sort().to_list(),
        removed=before.join(after, "key", "anti")["loc"].sort().to_list(),
        changed=dict(changed.select("loc", names.list.drop_nulls().alias("fields")).rows()),
        unchanged=both.height - changed.height,
    )


def _refuse_copied_index(old: list[Document], new: list[Document]) -> None:
    """A copy of an index still names the live children, so it remembers nothing."""

    def names_of(files: list[Document], are_children: bool) -> set[str]:
        names = (file.name for file in files if bool(file.depth) == are_children)
        return {name if is_web(name) else os.path.realpath(name) for name in names}

    shares_children = names_of(old, True) & names_of(new, True)
    is_copy = shares_children and names_of(old, False) != names_of(new, False)
    if is_copy or any(map(_lies_beside_its_original, old)):
        raise UsageError(
            f"{old[0].name} is an index whose children are the current files, so it cannot show "
            "what has changed. Before a build, copy the whole folder, and give that as the old one."
        )


def _lies_beside_its_original(file: Document) -> bool:
    if not (file.is_index and file.stamped_name) or is_web(file.name):
        return False
    original = Path(file.name).parent / file.stamped_name.rpartition("/")[2]
    return original.is_file() and original.resolve() != Path(file.name).resolve()


def _pages(reading: Reading) -> pl.DataFrame:
    batches = sitemap_batches(reading.entries, "", Coverage.WHOLE)
    pages = pl.concat(map(_comparable, batches))
    if pages["key"].n_unique() < pages.height:
        # Which of a page's entries stands for it must not depend on their order.
        pages = pages.sort("key", *_FIELDS, "loc").unique("key", keep="last")
    return pages


def _comparable(batch: Batch) -> pl.DataFrame:
    """Each page's `loc`, and a hash of its `key` and of what each of its fields means."""
    locs = pl.Series("loc", batch.locs if batch.rows else [], pl.String)
    respelled = locs.str.contains(f"{NEEDS_ENCODING}|{KEY_DIFFERS}").arg_true()
    keys = [comparison_key(percent_encode(url)) for url in locs.gather(respelled)]
    pages = locs.to_frame().with_columns(key=locs.clone().scatter(respelled, keys).hash())
    return pages.with_columns(_meaning(batch, field).alias(field.name) for field in _COMPARED)


def _meaning(batch: Batch, field: Field) -> pl.Expr:
    if field.name not in batch.columns:
        return pl.lit(None, pl.UInt64)
    values = batch.values(field.name)
    if field.is_nested:
        # The order of a page's links or images means nothing.
        form = frozenset if field.type in (Type.LINKS, Type.URLS) else repr
        hashes = [abs(hash(form(value))) if value else None for value in values]  # type: ignore[call-overload]
        return pl.lit(pl.Series(hashes, dtype=pl.UInt64))
    text = pl.lit(pl.Series(values))
    if field.type == Type.DATE:
        is_time = text.str.len_bytes() > 10
        number: pl.Expr = pl.when(is_time).then(moments(text.str.replace(r"\.[0-9]+", "")))
    else:
        number = text.cast(pl.Float64, strict=False)
    meaning = pl.coalesce(number.cast(pl.String), text.str.to_lowercase())
    return pl.when(text.is_not_null()).then(meaning.hash())
