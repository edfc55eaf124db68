"""Find the few clusters that have to be resolved, because all the others are just like them.

The resolver sees no URL, only which claims are about the same page, path, group or link set. With
those numbered within each cluster, most clusters of a site read alike: they have one *shape*. It
also only compares and orders language codes. So `de, en` has the shape of `fr, ko`.

1. `_numbered_claims` sorts the claims, so that those of each label are a *run* with a `start`. A
   run holds one cluster, or a few. Each page, path, group and link set is numbered by the offset of
   its first claim in that run.
2. `shapes_of` hashes each run, and has the first run of each shape resolved as its *model*.
3. An issue's message names codes. So the copies of a model that has issues are told apart by their
   codes too, and get models of their own.

`link` then copies each model's result to the runs of its shape.
"""

from array import array
from collections import defaultdict
from typing import NamedTuple

import polars as pl

from sitemapsmith.bulk.spool import conformed, without_empty_columns
from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.clean.site import Site
from sitemapsmith.model.rules import Rule
from sitemapsmith.policy.claims import BAD_CODE, Claim
from sitemapsmith.policy.hreflang import Cluster, resolve
from sitemapsmith.policy.returns import NO_DEFAULT
from sitemapsmith.text.messages import Message

SEVERAL = "*"  # in place of the codes of a locale that has more than one
# These fields of a `Claim` are numbered, each from the column that it names.
_NUMBERED = {"page": "id", "path": "path", "group": "group", "link_set": "link_set"}
# A claim's `language` is the first of these that it has: its row's, its link's or its locale's.
_CODES = ("lang", "code", "locale")
_ORDER = ("label", "rank", "link_set", "place")
_FLAGS = ("inclusion", "is_own", "is_visitor", "is_entry")


class Wording(NamedTuple):
    """This is a `LinkIssue` without its pages."""

    rule: Rule
    message: Message
    languages: tuple[str, str] | None
    names_other: bool


class Model(NamedTuple):
    """This is a `Resolution` whose pages are numbered by the offset of their first claim."""

    clusters: list[Cluster]
    codes: dict[int, list[str]]
    # Each issue has three offsets, for the `page`, the `about` and the `other` of its `LinkIssue`.
    issues: dict[Wording, "array[int]"]
    entries: dict[int, int]  # the offset of each listed page's entry
    languages: dict[str, int]  # the offset of a claim that speaks of each code


class Shapes(NamedTuple):
    claims: pl.DataFrame  # in runs: the `row` of each claim, and its `language`
    runs: pl.DataFrame  # each one's `start` among the claims, and the start of its `model`
    models: dict[int, Model]  # by start


def shapes_of(rows: pl.DataFrame, site: Site) -> Shapes:
    """Group the runs by shape, and resolve the first run of each shape."""
    claims = _numbered_claims(rows, site)
    special = [X_DEFAULT, BAD_CODE, site.x_default or X_DEFAULT]
    language = pl.col("language")
    features = pl.struct(
        *("offset", *_FLAGS, *_NUMBERED),
        pl.col(_CODES).is_null(),
        repeats=(language == language.shift()) & (pl.col("offset") > 0),
        special=pl.when(language.is_in(special)).then(language),
    )
    claims = claims.with_columns(shape=features.hash()).set_sorted("start")
    # Each claim's hash includes its offset, so their sum still depends on their order.
    runs = claims.group_by("start", maintain_order=True).agg(pl.sum("shape"), size=pl.len())
    models: dict[int, Model] = {}

    def with_models(split_by_codes: pl.Series) -> pl.DataFrame:
        """Give each run a model. Those at these starts only share one if their codes agree."""
        shape = pl.col("shape")
        if len(split_by_codes):
            own = claims.filter(pl.col("start").is_in(split_by_codes.implode()))
            codes = own.group_by("start").agg(pl.struct("shape", *_CODES).hash().sum())
            shape = pl.col("start").replace_strict(codes["start"], codes["shape"], default=shape)
        modelled = runs.with_columns(model=pl.col("start").first().over(shape))
        firsts = modelled.filter(start=pl.col("model"))
        for start, size in firsts.select("start", "size").iter_rows():
            if start not in models:
                models[start] = _model(claims.slice(start, size), site)
        return modelled

    modelled = with_models(mixed := claims.filter("is_mixed")["start"])
    issues = ((at, issue) for at, model in models.items() for issue in model.issues)
    # The message of a missing x-default names no code, so it suits every copy.
    if faulty := list({start for start, issue in issues if issue.rule is not NO_DEFAULT}):
        copies = modelled.filter(pl.col("model").is_in(faulty))["start"]
        modelled = with_models(pl.concat([mixed, copies]))
    return Shapes(claims.select("row", "language"), modelled.select("start", "model"), models)


def _numbered_claims(rows: pl.DataFrame, site: Site) -> pl.DataFrame:
    codes = [locale.codes[0] if len(locale.codes) == 1 else SEVERAL for locale in site.locales]
    by_locale = pl.lit(pl.Series(codes or [None], dtype=pl.String)).gather(pl.col("locale"))
    language = pl.coalesce("lang", "code", by_locale)
    claims = rows.with_row_index("row").select(
        *("row", "label", "place", *_CODES, *_FLAGS, *_NUMBERED.values()),
        language=language,
        # A claim that speaks of two codes cannot stand for one that speaks of two others.
        is_mixed=(language != pl.col("code")) | (language != by_locale) | (by_locale == SEVERAL),
    )
    order = pl.col("language").cast(pl.Enum(claims["language"].unique().drop_nulls().sort()))
    # One number sorts sooner than two columns: by language, and then a page's own claims last.
    rank = order.to_physical().cast(pl.Int32).fill_null(-1) * 2
    rank = pl.when("is_own").then(rank + 1).otherwise(rank)
    used = without_empty_columns(claims.with_columns(rank=rank)) if claims.height else claims
    ordered = used.sort(name for name in _ORDER if name in used)
    claims = conformed(ordered, claims.schema).with_row_index()
    starts = pl.col("label").ne_missing(pl.col("label").shift())
    claims = claims.with_columns(start=pl.when(starts).then("index").forward_fill())
    claims = claims.with_columns(offset=pl.col("index") - pl.col("start"))

    def numbered(name: str) -> pl.Expr:
        column = pl.col(name)
        if claims.select(((column == column.shift()) | starts).all() & ~column.has_nulls()).item():
            return pl.lit(0, pl.UInt32)  # as is usual, each cluster has just one
        if not claims[name].count() or claims[name].n_unique() == claims.height:
            return pl.when(column.is_not_null()).then("offset")
        # The sum is one key for a value within a run, which is quicker than grouping by two.
        first = pl.col("offset").first().over(column + pl.col("start"))
        return pl.when(column.is_not_null()).then(first)

    return claims.with_columns(**{number: numbered(name) for number, name in _NUMBERED.items()})


def _model(claims: pl.DataFrame, site: Site) -> Model:
    own = [Claim(*row) for row in claims.select(Claim._fields).rows()]
    are_entries = zip(own, claims["is_entry"], strict=True)
    entries = {claim.page: at for at, (claim, is_entry) in enumerate(are_entries) if is_entry}
    languages = {language: at for at, language in enumerate(claims["language"])}
    clusters, codes, found = resolve(own, site)
    issues = defaultdict[Wording, "array[int]"](lambda: array("I"))
    for rule, message, page, about, other, between in found:
        issues[Wording(rule, message, between, other is not None)].extend(
            (page.at, about.at, (other or page).at)
        )
    return Model(clusters, codes, issues, entries, languages)
