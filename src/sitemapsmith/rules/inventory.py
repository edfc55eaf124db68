"""The table of every page that a check met, for the reports that show pages as well as findings.

Pages come from two sides: the sitemap *lists* them, and `--pages` has *seen* them. `table` joins
the two, and then works out each page's section and language.
"""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from sitemapsmith.bulk.cells import owners, text_series
from sitemapsmith.bulk.columns import clean_urls, comparison_keys, masked
from sitemapsmith.bulk.messages import packed
from sitemapsmith.bulk.pile import Pile, PileWriter
from sitemapsmith.bulk.spool import conformed
from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import X_DEFAULT, clean_language, language_of_folder, link_order
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import AliasOf, Batch
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import Links
from sitemapsmith.model.records import PageRecord
from sitemapsmith.policy.verdict import NOT_A_PAGE
from sitemapsmith.rules.scope import is_excluded
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message
from sitemapsmith.text.secrets import MASKS
from sitemapsmith.xml.plain_columns import TagColumn

_CAN_BE_INDEXED = Message("can be indexed")
_LINKS = {"page": pl.String, "language": pl.String, "languages": pl.String}
_SEEN = dict.fromkeys(("page", "lang", "verdict", "canonical"), pl.String)
_SEEN_SCHEMA = {**_SEEN, "status": pl.UInt16, "is_page": pl.Boolean, "is_unfit": pl.Boolean}
_PAGES_A_FRAME = 2000
BYTES_CLEANED_AT_ONCE = 2 << 20  # faulty URLs are copied several times, beside the stages' work


class Inventory:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._listed = PileWriter()
        self._listed.add(pl.DataFrame(schema=_LINKS))
        self._seen: list[pl.DataFrame] = []
        self._just_seen: list[tuple[tuple[object, ...], Links]] = []

    def watch(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Pass the batches on, and note the pages of those that come from the sitemap."""
        for batch in batches:
            if batch.documents and batch.rows:
                self._add_entries(batch)
            yield batch

    def add_seen(
        self, url: str, record: PageRecord, objection: Issue | None, is_served: bool
    ) -> None:
        key = comparison_key(self._site.own_url(url) or url)
        lang = clean_language(record.lang).code if record.lang else None
        verdict = packed(objection.message if objection else _CAN_BE_INDEXED)
        is_page = not record.broken and not (objection and objection.rule == NOT_A_PAGE)
        status = record.status if is_served else None
        seen = verdict, record.canonical, status, is_page, objection is not None
        self._just_seen.append(((key, lang, *seen), tuple(record.alternates)))
        if len(self._just_seen) >= _PAGES_A_FRAME:
            self._frame_seen()

    def _frame_seen(self) -> None:
        rows = pl.DataFrame([row for row, _ in self._just_seen], _SEEN_SCHEMA, orient="row")
        self._seen.append(_with_languages(rows, [links for _, links in self._just_seen]))
        self._just_seen = []

    def table(self) -> Pile:
        """Return a row for each `page`.

        It has `is_listed`, `status`, `verdict`, `is_unfit`, `canonical`, `section`, its
        `language`, and the `languages` that its links name. A page that was not looked at has no
        verdict.
        """
        self._frame_seen()
        pages = Pile.of(map(self._in_scope, self._listed_and_seen()))
        texts = pages.unique(pl.col("languages"))
        merged = {text: _in_order(text.split()) for text in texts}
        declared = set(" ".join(merged.values()).split())
        # A site may say en-US in its html tags, and en in its links.
        stated = pages.unique(pl.col("lang"))
        plainer = {
            code: code[:2] for code in stated if code not in declared and code[:2] in declared
        }
        folders, lang = self._language_folders(pages, declared), pl.col("lang").replace(plainer)
        language = pl.coalesce("language", "language_seen", "locale", lang, "folder")

        def described(rows: pl.DataFrame) -> pl.DataFrame:
            shown = (masked(rows[name], MASKS) for name in ("page", "canonical"))
            rows = self._with_places(rows, folders)
            return rows.select(
                *shown, "section", pl.col("languages").replace(merged), language=language
            )

        facts = "is_listed", "status", "verdict", "is_unfit", "canonical", "section"
        pages = pages.updated(described, *pages.names)
        return pages.select("page", *facts, "languages", "language")

    def _listed_and_seen(self) -> Iterator[pl.DataFrame]:
        """Yield each page once, with what the sitemap says of it and what was seen."""
        listed = self._listed.pile().indexed("page")
        seen = pl.concat(self._seen).sort("is_unfit")
        seen = seen.unique("page", keep="first")
        for rows in listed.distinct("page").frames():
            yield rows.with_columns(is_listed=True).join(seen, "page", "left", suffix="_seen")
        others = seen.filter(~listed.keys("page").has(seen["page"]))
        unlisted = conformed(others[["page"]], pl.Schema(_LINKS))
        yield unlisted.with_columns(is_listed=False).join(others, "page", "left", suffix="_seen")

    def _in_scope(self, pages: pl.DataFrame) -> pl.DataFrame:
        pages = pages.with_columns(target=pl.lit(None, pl.String))
        pages = pages.filter(pl.col("is_listed") | pl.col("is_page"), ~is_excluded(self._site))
        codes = pl.concat_str("languages", "languages_seen", separator=" ", ignore_nulls=True)
        return pages.with_columns(languages=codes)

    def _add_entries(self, batch: Batch) -> None:
        locs = text_series(batch.locs)
        step = max(len(locs) * BYTES_CLEANED_AT_ONCE // max(int(locs.estimated_size()), 1), 1)
        parts = (locs[at : at + step] for at in range(0, len(locs), step))
        keys = pl.concat(self._keys(part, batch.alias_of) for part in parts)
        self._listed.add(_with_languages(keys.to_frame(), batch.link_sets))

    def _keys(self, locs: pl.Series, alias_of: AliasOf | None) -> pl.Series:
        pages = clean_urls(locs, self._site.cleaner)
        keys = comparison_keys(pages["url"]).alias("page")
        if alias_of:
            are_usable = (pages["flags"] & urls.UNUSABLE == 0).to_list()
            aliases = (
                ok and alias_of(url, False)
                for url, ok in zip(pages["url"], are_usable, strict=True)
            )
            renamed = [comparison_key(alias.url) if alias else None for alias in aliases]
            keys = pl.Series("page", renamed, pl.String).fill_null(keys)
        return keys

    def _folders(self) -> tuple[pl.Expr, pl.Expr]:
        """Return the first and the second folder of a page's path."""
        path = pl.col("page").str.strip_prefix(self._site.base_url)
        path = path.str.replace("^https?://[^/]*/", "")
        return path.str.extract("^([^/?]+)/"), path.str.extract("^[^/]+/([^/?]+)/")

    def _language_folders(self, pages: Pile, declared: set[str]) -> dict[str, str]:
        names = pages.unique(self._folders()[0])
        codes = {name: code for name in names if (code := language_of_folder(name))}
        # A lone /it/ or /id/ is more likely a section than a language.
        return codes if len(codes) > 1 else {n: c for n, c in codes.items() if c in declared}

    def _with_places(self, pages: pl.DataFrame, codes: dict[str, str]) -> pl.DataFrame:
        """Add the `section`, and the language by the `locale` and by the first `folder`."""
        site, (first, second) = self._site, self._folders()
        folder = first.replace_strict(codes, default=None, return_dtype=pl.String)
        section = pl.when(folder.is_null()).then(first).otherwise(second)
        locales = map(site.locale_of, pages["page"]) if site.locales else [None] * pages.height
        locale = pl.Series([found and found.codes[0] for found in locales], dtype=pl.String)
        return pages.with_columns(section=section, folder=folder, locale=locale)


def _with_languages(pages: pl.DataFrame, link_sets: Sequence[Links | None]) -> pl.DataFrame:
    """Add the `language` that each page's links give it, and all the `languages` they name."""
    numbers, links = _numbered(link_sets)
    codes = {text: clean_language(text).code or None for text in links["code"].unique()}
    code = pl.col("code").replace_strict(codes, default=None, return_dtype=pl.String)
    links = links.select("set", code, page=comparison_keys(links["loc"])).drop_nulls("code")
    own = links.filter(pl.col("code") != X_DEFAULT).unique(["set", "page"], keep="first")
    named = links.group_by("set").agg(languages=pl.col("code").sort().str.join(" "))
    return (
        pages.with_columns(set=numbers)
        .join(own.rename({"code": "language"}), ["set", "page"], "left", maintain_order="left")
        .join(named, "set", "left", maintain_order="left")
        .select(*pages.columns, "language", pl.col("languages").fill_null(""))
    )


def _numbered(link_sets: Sequence[Links | None]) -> tuple[pl.Series, pl.DataFrame]:
    """Return the number of each page's `set`, and the `code` and `loc` of the links in each."""
    if isinstance(link_sets, TagColumn):
        return link_sets.numbers, link_sets.links()
    sets: dict[Links, int] = {}
    numbers = [sets.setdefault(tuple(links or ()), len(sets)) for links in link_sets]
    codes, locs = (text_series([link[side] for own in sets for link in own]) for side in (0, 1))
    links = pl.DataFrame({"set": owners(map(len, sets)), "code": codes, "loc": locs})
    return pl.Series(numbers, dtype=pl.UInt32), links


def _in_order(codes: Iterable[str]) -> str:
    return " ".join(sorted(set(codes), key=link_order))
