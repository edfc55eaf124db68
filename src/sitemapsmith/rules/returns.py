"""Self links and return links. The joins are on numbers; text is fetched only for findings."""

from collections import Counter

import polars as pl

from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.rules.findings import FindingLog

_PAIRS_AT_ONCE = 400_000
_CODE = pl.col("code")


def _membership(set_label: str, page: str) -> pl.Expr:
    """One number for a set and a page that it names."""
    return (pl.col(set_label).hash() ^ pl.col(page)).alias("member")


class ReturnLinks:
    def __init__(self, pages: pl.DataFrame, links: pl.DataFrame, log: FindingLog) -> None:
        """`pages`: file, line, url, id, set. `links`: set, code, target, href, is_read."""
        self._places, self._hrefs, self._log = (
            pages.select("file", "line", "url"),
            links["href"],
            log,
        )
        self._pages = pages.select("id", "set", _membership("set", "id")).with_row_index("page")
        self._links = links.select(
            "set", "code", "target", "is_read", _membership("set", "target")
        ).with_row_index("link")
        self._own = self._links.filter(
            pl.col("member").is_in(self._pages["member"].drop_nulls().implode())
        )
        self._own_codes = self._own.filter(_CODE != X_DEFAULT).select(id="target", own="code")
        # A lone file like this may be one of a set of files by language.
        self.is_one_language = self._own_codes["own"].n_unique() == 1
        self._missing: Counter[tuple[str, str]] = Counter()

    def check(self, is_whole: bool) -> Counter[tuple[str, str]]:
        """How many links from each language to each other have no return link."""
        linking = self._pages.drop_nulls("set").filter(pl.col("member").is_first_distinct())
        is_member = pl.col("member").is_in(self._own["member"].implode())
        selfless = linking.filter(~is_member)
        self._log.add_rows(
            "hreflang-no-self", self._places[selfless["page"]], "its links do not include itself"
        )
        # Between two members of one set, the link returns by itself.
        for pages, links in (
            (linking.filter(is_member), self._links.filter(~is_member)),
            (selfless, self._links),
        ):
            if pages.height and links.height:
                links = links.drop_nulls("code").drop("member")
                step = _PAIRS_AT_ONCE * links["set"].n_unique() // max(links.height, 1)
                for some in pages.drop("member").iter_slices(max(step, 1)):
                    self._check_pairs(
                        some.join(links, "set").filter(pl.col("id") != pl.col("target")), is_whole
                    )
        return self._missing

    def _check_pairs(self, pairs: pl.DataFrame, is_whole: bool) -> None:
        # One finding for a pair of pages, under its language rather than under x-default.
        pairs = pairs.sort(_CODE == X_DEFAULT).unique(["id", "target"], keep="first")
        theirs = pairs.select("id", "target").join(
            self._pages.select(target="id", theirs="set"), "target"
        )
        returns = theirs.with_columns(_membership("theirs", "id")).join(
            self._links.select("member", back="code"), "member"
        )
        self._check_codes(pairs, returns)

        is_listed = pl.col("target").is_in(theirs["target"].implode())
        missing = self._described(pairs.join(returns, ["id", "target"], "anti")).with_columns(
            is_listed=is_listed,
            is_known=is_listed | (pl.col("is_read") & is_whole),
            source="url",
            url="href",
        )
        link = pl.format("the {} alternate of {}", "code", "source")
        self._log.add_rows("hreflang-not-verified", missing.filter(is_known=False), link)

        missing = missing.filter("is_known")
        cause = (
            pl.when("is_listed")
            .then(pl.lit("does not link back"))
            .otherwise(pl.lit("has no entry"))
        )
        for is_default in (False, True):
            rows = missing.filter((_CODE == X_DEFAULT) == is_default)
            self._log.add_rows(
                "hreflang-no-return", rows, pl.format("{} {}", link, cause), mild=is_default
            )
        own = (
            self._own_codes.join(missing, "id", "semi")
            .group_by("id")
            .agg(pl.col("own").cast(pl.String).min())
        )
        counts = (
            missing.join(own, "id", "left").group_by(pl.col("own").fill_null("?"), "code").len()
        )
        self._missing.update({(source, code): count for source, code, count in counts.rows()})

    def _check_codes(self, pairs: pl.DataFrame, returns: pl.DataFrame) -> None:
        named = returns.filter(pl.col("back") != X_DEFAULT).join(self._own_codes, "id")
        agreeing = named.filter(pl.col("back") == pl.col("own"))
        miscoded = named.join(agreeing, ["id", "target"], "anti").unique(["id", "target"])
        message = pl.format("calls itself {}, but {} calls it {}", "own", "href", "back")
        self._log.add_rows(
            "hreflang-code-mismatch",
            self._described(pairs.join(miscoded, ["id", "target"])),
            message,
        )

    def _described(self, pairs: pl.DataFrame) -> pl.DataFrame:
        pairs = pairs.sort("page", "link")
        return pairs.hstack(self._places[pairs["page"]]).with_columns(
            self._hrefs.gather(pairs["link"])
        )
