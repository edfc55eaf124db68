"""`diff`: what differs between two sitemaps, however each is split."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from sitemapsmith.bulk.columns import recency
from sitemapsmith.clean.site import Site
from sitemapsmith.jobs.reading import Reading
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import HttpOptions, Progress, StrPath
from sitemapsmith.model.results import Difference
from sitemapsmith.sources.sitemap import entries_frame, gathered
from sitemapsmith.text.encoding import KEY_DIFFERS, NEEDS_ENCODING, comparison_key, percent_encode
from sitemapsmith.xml.events import Document, Entries
from sitemapsmith.xml.file_sources import is_web

_EXTENSIONS = ("alternates", "images", "videos", "news")
_FIELDS = ("lastmod", "changefreq", "priority", *_EXTENSIONS)


def compare(
    old: StrPath,
    new: StrPath,
    site: Site | None,
    http: HttpOptions,
    children: Sequence[str],
    progress: Progress,
) -> Difference:
    readings = [Reading(target, site, http, children, progress) for target in (old, new)]
    before, after = map(_pages, readings)
    _refuse_copied_index(readings[0].files, readings[1].files)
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

    def places(files: list[Document], are_children: bool) -> set[str]:
        names = (file.name for file in files if bool(file.depth) == are_children)
        return {name if is_web(name) else os.path.realpath(name) for name in names}

    shares_children = places(old, True) & places(new, True)
    if any(map(_lies_beside_its_original, old)) or (
        shares_children and places(old, False) != places(new, False)
    ):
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
    frames = [_comparable(runs) for runs in gathered(reading.entries) if isinstance(runs, list)]
    pages = pl.concat(frames or [_comparable([])])
    if pages["key"].n_unique() < pages.height:
        # Which of a page's entries stands for it must not depend on their order.
        pages = pages.sort("key", *_FIELDS, "loc").unique("key", keep="last")
    return pages


def _comparable(runs: list[Entries]) -> pl.DataFrame:
    rows = entries_frame(runs)
    respelled = rows["loc"].str.contains(f"{NEEDS_ENCODING}|{KEY_DIFFERS}").arg_true()
    keys = (
        rows["loc"]
        .clone()
        .scatter(respelled, pl.Series(map(_key, rows["loc"].gather(respelled)), dtype=pl.String))
    )
    hashes: dict[str, Any] = dict.fromkeys(_EXTENSIONS, pl.lit(0, pl.Int64))
    if any(run.find_extensions for run in runs):
        extensions = [found for run in runs for found in run.extensions]
        for index, name in enumerate(_EXTENSIONS):
            values = [found[index] for found in extensions]
            if any(values):
                hashes[name] = pl.Series(
                    [_hash(value) if value else 0 for value in values], dtype=pl.Int64
                )
    return rows.select(
        "loc",
        pl.col("changefreq").str.to_lowercase().hash(),
        key=keys.hash(),
        lastmod=recency(rows["lastmod"].str.replace(r"\.[0-9]+", ""))
        .str.replace(r"\|.*", "")
        .hash(),
        priority=pl.coalesce(
            pl.col("priority").cast(pl.Float64, strict=False).cast(pl.String), "priority"
        ).hash(),
        **hashes,
    )


def _key(url: str) -> str:
    return comparison_key(percent_encode(url))


def _hash(value: Any) -> int:
    """The order of a page's links or images means nothing."""
    is_text = isinstance(value, tuple) and isinstance(value[0], str | tuple)
    return hash(frozenset(value) if is_text else repr(value))
