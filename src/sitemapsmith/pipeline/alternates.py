"""The claims that pages make by declaring alternates. Pages that share a set share the work."""

from dataclasses import replace

import polars as pl

from sitemapsmith.bulk.batch import Batch
from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Action, Remark
from sitemapsmith.pipeline.dedupe import NO_SUCH_PAGE
from sitemapsmith.pipeline.fields import (
    clean_values,
    drop_flagged,
    drop_unfit,
    stripped,
    with_clean_urls,
)
from sitemapsmith.pipeline.journal import NoteRows, noted
from sitemapsmith.pipeline.paths import (
    further_codes,
    is_overruled,
    locale_code,
    overruled_notes,
    with_path_groups,
)
from sitemapsmith.pipeline.rows import Kind, bare_claims

NOT_ITSELF = Remark(
    "hreflang-no-self",
    Action.WARNING,
    "its alternates give its own language to another page, so they were not used",
)
EXTERNAL = Remark(
    "hreflang-not-verified",
    Action.KEPT,
    "an alternate outside this site, whose own sitemap has to link back",
)
_IS_LANGUAGE = pl.col("code") != X_DEFAULT
_IS_EXTERNAL = pl.col("flags") & urls.ELSEWHERE != 0
_LABEL = pl.coalesce("path_group", "id")


def declared_claims(
    rows: pl.DataFrame, batch: Batch, site: Site, notes: list[NoteRows]
) -> list[pl.DataFrame]:
    """The rows themselves, now in the groups that they declare, and then the further claims."""
    assert batch.alternates is not None
    set_notes: list[NoteRows] = []
    links = _usable_links(batch.alternates, site, set_notes)
    links = drop_unfit(links, batch, NO_SUCH_PAGE, set_notes)
    notes += _for_each_row(set_notes, rows)

    selfless = rows.join(links, ["set", "id"], "anti")
    wrong = selfless.join(links.select("set", code="given"), ["set", "code"], "semi")
    notes += noted(NOT_ITSELF, wrong)
    rows = rows.with_columns(set=pl.when(~pl.col("row").is_in(wrong["row"].implode())).then("set"))

    languages = links.filter(_IS_LANGUAGE)
    labels = languages.group_by("set").agg(declared=_LABEL.min())
    named = languages.select("set", "id", named="code").unique(["set", "id"])
    rows = rows.join(labels, "set", "left").join(named, ["set", "id"], "left")
    own_label = pl.when(pl.col("code").is_not_null()).then(_LABEL)
    declared = pl.coalesce("given_group", pl.min_horizontal("declared", own_label))
    rows = rows.with_columns(declared=pl.when(pl.col("declared").is_not_null()).then(declared))
    rows = rows.with_columns(
        code=pl.coalesce("code", "named"), group=pl.coalesce("group", "declared")
    )

    declarers = rows.group_by("set", group=pl.coalesce("declared", "group")).agg(
        pl.col("place").min()
    )
    links = links.drop("place").join(declarers.drop_nulls(), "set").with_columns(by_path=False)
    # In a sound cluster, the members' own rows have said it all already.
    links = links.join(rows, ["id", "code", "group"], "anti").sort("place")
    links = links.unique(["url", "code", "group"], keep="first")
    inner = Kind.LINK if batch.has_every_page else Kind.IMPLIED
    kind = pl.when(_IS_EXTERNAL).then(Kind.EXTERNAL).otherwise(inner)

    # An alternate with no row of its own still has its place among the locales.
    located = links.filter(pl.col("path_group").is_not_null() & (kind == Kind.IMPLIED))
    located = located.join(rows, "id", "anti").with_columns(
        code=locale_code(site), group="path_group", by_path=True
    )
    # A page is in the group that it declares, besides the one that its path gives it.
    declaring = rows.filter(pl.col("declared") != pl.col("group"))
    return [
        rows,
        bare_claims(links, kind),
        bare_claims(located, Kind.LINK),
        *further_codes(located, site),
        bare_claims(declaring.with_columns(group="declared", by_path=False), Kind.LINK),
    ]


def _usable_links(links: pl.DataFrame, site: Site, notes: list[NoteRows]) -> pl.DataFrame:
    """With clean URLs and codes. In the notes, a set's number stands for the place."""
    links = links.fill_null("").with_columns(place="set")
    links = clean_values(links, "code", stripped(clean_language), notes, no_value=())
    links = with_clean_urls(links.drop_nulls("code"), "href", site).filter("wanted")
    links = with_path_groups(drop_flagged(links, "href", urls.UNUSABLE, notes, "alternate"), site)
    notes += noted(EXTERNAL, links.filter(_IS_EXTERNAL))
    links = links.with_columns(given="code")
    if not site.locales:
        return links
    overruled = is_overruled("code", site)
    notes += overruled_notes(links.filter(overruled), "code", site)
    return links.with_columns(code=pl.when(overruled).then(locale_code(site)).otherwise("code"))


def _for_each_row(set_notes: list[NoteRows], rows: pl.DataFrame) -> list[NoteRows]:
    owners = rows.select("place", "set")
    spread = (
        owners.join(notes.rows.rename({"place": "set"}), "set").drop("set") for notes in set_notes
    )
    return [
        replace(notes, count=found.height, rows=found)
        for notes, found in zip(set_notes, spread, strict=True)
        if found.height
    ]
