"""The hreflang rules that need only the links, whichever carrier they came in.

Members of a sound cluster carry the same set, so each distinct set is held and judged once.
"""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from sitemapsmith.core import urls
from sitemapsmith.core.languages import X_DEFAULT, clean_language, link_order
from sitemapsmith.core.site import Site
from sitemapsmith.reader.events import Links
from sitemapsmith.rules.entries import flagged, with_clean_urls
from sitemapsmith.rules.findings import FindingLog
from sitemapsmith.sources.nested import links_frame

# A lone file with this many pages, all in one language, is one of a set of files by language.
_PAGES_OF_ONE_LANGUAGE = 5
_CODE = pl.col("code")


class LinkGraph:
    def __init__(self, site: Site, log: FindingLog) -> None:
        self.missing_returns: Counter[tuple[str, str]] = Counter()
        self.languages: list[str] = []
        self._site, self._log = site, log
        self._known_sets: set[int] = set()
        self._pages: list[pl.DataFrame] = []
        self._links: list[pl.DataFrame] = []
        self._targets: list[pl.DataFrame] = []
        self._set_faults: dict[str, list[pl.DataFrame]] = {}

    def add(self, pages: pl.DataFrame, link_sets: Sequence[Links] | None) -> None:
        """`pages` has file, line, url and id, and a row for each of `link_sets`."""
        labels = pl.Series(dtype=pl.Int64).extend_constant(None, pages.height)
        if link_sets:
            distinct = {id(links): links for links in link_sets if links}
            label_of = {key: hash(frozenset(links)) for key, links in distinct.items()}
            labels = pl.Series(list(map(label_of.get, map(id, link_sets))), dtype=pl.Int64)
            new = {
                label_of[k]: v for k, v in distinct.items() if label_of[k] not in self._known_sets
            }
            self._known_sets.update(new)
            if (links := links_frame(list(new.values()))) is not None:
                self._add_sets(links.with_columns(set=pl.Series(list(new)).gather(links["set"])))
        self._pages.append(pages.select("file", "line", "url", "id", set=labels))

    def check(self, *, is_whole: bool, is_lone_file: bool) -> None:
        """`is_whole`: no part of the sitemap went unread, so a page with no entry has none."""
        if not self._links:
            return
        pages, links = pl.concat(self._pages), pl.concat(self._links)
        for rule, frames in self._set_faults.items():
            faults = pages.join(pl.concat(frames), "set", maintain_order="left")
            faults = faults.with_columns(url=pl.coalesce("href", "url"))
            self._log.add_rows(rule, faults, pl.col("message"))
        self.languages = sorted(links["code"].unique().drop_nulls().cast(pl.String), key=link_order)

        linking = pages.drop_nulls("set").unique(["id", "set"], keep="first", maintain_order=True)
        own = linking.select("id", "set").join(
            links, left_on=["set", "id"], right_on=["set", "target"]
        )
        selfless = linking.join(own, ["id", "set"], "anti", maintain_order="left")
        self._log.add_rows("hreflang-no-self", selfless, "its links do not include itself")

        # A link to a page that carries the same set, and is in it, returns by itself.
        strange = links.join(own, left_on=["set", "target"], right_on=["set", "id"], how="anti")
        pairs = pl.concat([
            linking.join(own, ["id", "set"], "semi").join(strange, "set"),
            selfless.join(links, "set"),
        ]).filter(pl.col("id") != pl.col("target"), _CODE.is_not_null())  # fmt: skip
        if pairs.height:
            own = own.filter(_CODE != X_DEFAULT).select("id", own="code")
            one_language = own["own"].n_unique() == 1 and pages.height >= _PAGES_OF_ONE_LANGUAGE
            self._check_returns(
                pairs, pages, links, own, is_whole and not (is_lone_file and one_language)
            )

    def _add_sets(self, links: pl.DataFrame) -> None:
        targets = with_clean_urls(links.select(url=pl.col("href").unique()), self._site)
        links = links.join(
            targets.select("flags", href="url", target="id"), "href", maintain_order="left"
        )
        for remark, faulty in flagged(links, spared=urls.ELSEWHERE):
            self._set_fault(remark.rule, faulty, pl.lit(f"alternate: {remark.message}"), "href")

        judged = {text: clean_language(text) for text in links["code"].unique()}
        remarks = {text: found.remark for text, found in judged.items() if found.remark}
        for rule in {remark.rule for remark in remarks.values()}:
            messages = {text: r.message for text, r in remarks.items() if r.rule == rule}
            faulty = links.filter(_CODE.is_in(list(messages)))
            self._set_fault(rule, faulty, _CODE.replace_strict(messages))
        codes = {text: found.code for text, found in judged.items()}
        links = links.with_columns(_CODE.replace_strict(codes, return_dtype=pl.String))
        links = links.unique(["set", "code", "target"], keep="first", maintain_order=True)

        clashes = links.filter(_CODE.is_not_null(), ~pl.struct("set", "code").is_first_distinct())
        message = pl.format("{} stands for two URLs, one of them {}", "code", "href")
        self._set_fault("hreflang-conflict", clashes, message)
        sets = links.group_by("set").agg(size=pl.len(), has_default=(_CODE == X_DEFAULT).any())
        undirected = sets.filter(pl.col("size") > 1, has_default=False)
        self._set_fault("hreflang-no-default", undirected, pl.lit("no x-default among its links"))

        usable = links.filter(pl.col("flags") & urls.INVALID == 0)
        self._links.append(usable.select("set", _CODE.cast(pl.Categorical), "target"))
        self._targets.append(targets.select("clean", "flags", target="id", href="url"))

    def _set_fault(
        self, rule: str, rows: pl.DataFrame, message: pl.Expr, url: str | None = None
    ) -> None:
        if rows.height:
            fault = rows.select("set", message=message, href=url or pl.lit(None, pl.String))
            self._set_faults.setdefault(rule, []).append(fault)

    def _check_returns(
        self,
        pairs: pl.DataFrame,
        pages: pl.DataFrame,
        links: pl.DataFrame,
        own: pl.DataFrame,
        is_whole: bool,
    ) -> None:
        # One finding for a pair of pages, under its language rather than under x-default.
        pairs = pairs.sort(_CODE == X_DEFAULT).unique(["id", "target"], keep="first")
        entries = pages.select(target="id", their_set="set").unique()
        returns = (
            pairs.select("id", "target")
            .join(entries, "target")
            .join(links.select(their_set="set", id="target", back="code"), ["their_set", "id"])
        )
        named = returns.filter(pl.col("back") != X_DEFAULT).join(own, "id")
        agreeing = named.filter(pl.col("back") == pl.col("own"))
        miscoded = named.join(agreeing, ["id", "target"], "anti").unique(["id", "target"])
        message = pl.format("calls itself {}, but {} calls it {}", "own", "href", "back")
        self._log.add_rows(
            "hreflang-code-mismatch",
            self._described(pairs.join(miscoded, ["id", "target"])),
            message,
        )

        missing = self._described(pairs.join(returns, ["id", "target"], "anti"))
        is_listed = pl.col("target").is_in(entries["target"].implode())
        read = [root for root in self._site.roots if pages["url"].str.starts_with(root).any()]
        on_read_host = pl.any_horizontal(
            pl.col("clean").str.starts_with(root) for root in read or self._site.roots
        )
        missing = missing.with_columns(
            is_listed=is_listed,
            is_known=is_listed | (on_read_host & is_whole),
            source="url",
            url="href",
        )
        message = pl.format("the {} alternate of {}", "code", "source")
        self._log.add_rows("hreflang-not-verified", missing.filter(is_known=False), message)

        missing = missing.filter("is_known")
        cause = (
            pl.when("is_listed")
            .then(pl.lit("does not link back"))
            .otherwise(pl.lit("has no entry"))
        )
        message = pl.format("{} {}", message, cause)
        self._log.add_rows("hreflang-no-return", missing.filter(_CODE != X_DEFAULT), message)
        self._log.add_rows(
            "hreflang-no-return", missing.filter(_CODE == X_DEFAULT), message, mild=True
        )
        first_own = own.with_columns(pl.col("own").cast(pl.String)).group_by("id").min()
        counts = (
            missing.join(first_own, "id", "left")
            .group_by(pl.col("own").fill_null("?"), "code")
            .len()
        )
        self.missing_returns.update(
            {(source, code): count for source, code, count in counts.rows()}
        )

    def _described(self, pairs: pl.DataFrame) -> pl.DataFrame:
        targets = (
            pl.concat(self._targets).join(pairs, "target", "semi").unique("target", keep="first")
        )
        return pairs.join(targets, "target").sort("file", "line", "href")
