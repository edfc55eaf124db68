"""The hreflang rules that need only the links, whichever carrier they came in.

Members of a sound cluster carry the same set, so each distinct set is held and judged once.
"""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import X_DEFAULT, clean_language, link_order
from sitemapsmith.clean.site import Site
from sitemapsmith.rules.entries import flagged, with_clean_urls
from sitemapsmith.rules.findings import FindingLog
from sitemapsmith.rules.returns import ReturnLinks
from sitemapsmith.sources.nested import links_frame
from sitemapsmith.xml.events import Links

_CODE = pl.col("code")


class LinkGraph:
    def __init__(self, site: Site, log: FindingLog) -> None:
        self.missing_returns: Counter[tuple[str, str]] = Counter()
        self.languages: list[str] = []
        self._site, self._log = site, log
        self._roots_read: set[int] = set()
        self._known_sets: set[int] = set()
        self._pages: list[pl.DataFrame] = []
        self._links: list[pl.DataFrame] = []
        self._set_faults: dict[str, list[pl.DataFrame]] = {}

    def add(self, pages: pl.DataFrame, link_sets: Sequence[Links] | None) -> None:
        """`pages` has file, line and cleaned URLs, and a row for each of `link_sets`."""
        labels = pl.Series(dtype=pl.Int64).extend_constant(None, pages.height)
        if link_sets:
            distinct = dict(zip(map(id, link_sets), link_sets, strict=True))
            label_of = {key: hash(frozenset(links)) for key, links in distinct.items() if links}
            labels = pl.Series(list(map(label_of.get, map(id, link_sets))), dtype=pl.Int64)
            new = {
                label: distinct[key]
                for key, label in label_of.items()
                if label not in self._known_sets
            }
            self._known_sets.update(new)
            if (links := links_frame(list(new.values()))) is not None:
                self._add_sets(links.with_columns(set=pl.Series(list(new)).gather(links["set"])))
        self._roots_read.update(pages.select(self._root()).to_series().unique().drop_nulls())
        self._pages.append(pages.select("file", "line", "url", "id", set=labels))

    def check(self, *, is_whole: bool, is_lone_file: bool) -> None:
        """`is_whole`: no part of the sitemap went unread, so a page with no entry has none."""
        if not self._links:
            return
        self._known_sets.clear()
        for rule, frames in self._set_faults.items():
            found = pl.concat(self._pages).join(pl.concat(frames), "set", maintain_order="left")
            found = found.with_columns(url=pl.coalesce("href", "url"))
            self._log.add_rows(rule, found, pl.col("message"))
        links = pl.concat(self._links)
        self.languages = sorted(links["code"].unique().drop_nulls().cast(pl.String), key=link_order)
        is_read = pl.col("root").is_in(sorted(self._roots_read)).fill_null(False)
        returns = ReturnLinks(
            pl.concat(self._pages), links.with_columns(is_read=is_read), self._log
        )
        self.missing_returns = returns.check(
            is_whole and not (is_lone_file and returns.is_one_language)
        )

    def _root(self) -> pl.Expr:
        """The number of the root that a cleaned URL lies under, if any."""
        starts = pl.col("clean").str.starts_with
        return pl.coalesce(
            pl.when(starts(root)).then(pl.lit(n, pl.UInt16))
            for n, root in enumerate(self._site.roots)
        )

    def _add_sets(self, links: pl.DataFrame) -> None:
        links = with_clean_urls(links.rename({"href": "url"}), self._site)
        for remark, faulty in flagged(links, spared=urls.ELSEWHERE):
            self._set_fault(remark.rule, faulty, pl.lit(f"alternate: {remark.message}"), "url")

        judged = {text: clean_language(text) for text in links["code"].unique()}
        remarks = {text: found.remark for text, found in judged.items() if found.remark}
        for rule in {remark.rule for remark in remarks.values()}:
            messages = {
                text: remark.message for text, remark in remarks.items() if remark.rule == rule
            }
            self._set_fault(
                rule, links.filter(_CODE.is_in(list(messages))), _CODE.replace_strict(messages)
            )
        codes = {text: found.code for text, found in judged.items()}
        links = links.with_columns(
            _CODE.replace_strict(codes, return_dtype=pl.String).cast(pl.Categorical)
        )

        is_repeated = (
            ~pl.struct("set", _CODE.to_physical()).is_first_distinct() & _CODE.is_not_null()
        )
        if links.select(is_repeated.any()).item():
            links = links.unique(["set", "code", "id"], keep="first", maintain_order=True)
            message = pl.format("{} stands for two URLs, one of them {}", "code", "url")
            self._set_fault("hreflang-conflict", links.filter(is_repeated), message)
        sets = links.group_by("set").agg(size=pl.len(), has_default=(_CODE == X_DEFAULT).any())
        undirected = sets.filter(pl.col("size") > 1, has_default=False)
        self._set_fault("hreflang-no-default", undirected, pl.lit("no x-default among its links"))

        usable = links.filter(pl.col("flags") & urls.INVALID == 0)
        self._links.append(usable.select("set", "code", target="id", href="url", root=self._root()))

    def _set_fault(
        self, rule: str, rows: pl.DataFrame, message: pl.Expr, url: str | None = None
    ) -> None:
        if rows.height:
            fault = rows.select("set", message=message, href=url or pl.lit(None, pl.String))
            self._set_faults.setdefault(rule, []).append(fault)
