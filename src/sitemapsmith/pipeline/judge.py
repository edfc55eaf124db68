"""Stage 3: each page gets its verdict. `policy.verdict` gives it, once for each distinct case."""

import orjson
import polars as pl

from sitemapsmith.bulk.issues import Issues
from sitemapsmith.model.facts import Observation
from sitemapsmith.policy.verdict import Mention, Standing, judge


def judged(rows: pl.DataFrame, unread_roots: tuple[str, ...], issues: Issues) -> pl.DataFrame:
    """`strongest` is each page's mention. Only entries are left, and rows that make a claim."""
    mention = pl.col("strongest").cast(pl.UInt32)
    if unread_roots:
        is_unread = pl.any_horizontal(map(pl.col("url").str.starts_with, unread_roots))
        is_unsure = is_unread & (mention == Mention.ALTERNATE)
        mention = pl.when(is_unsure).then(Mention.UNREAD_ALTERNATE).otherwise(mention)
    texts = rows["seen"].unique().drop_nulls()
    observations = [None, *(Observation(*orjson.loads(text)) for text in texts)]
    seen = (pl.col("seen").cast(pl.Enum(texts)).to_physical().cast(pl.UInt32) + 1).fill_null(0)
    cases = rows.select(seen * len(Mention) + mention if len(texts) else mention).to_series()
    verdicts = {
        case: judge(Mention(case % len(Mention)), observations[case // len(Mention)])
        for case in cases.unique()
    }
    if len(texts):
        for turn in range(max(len(verdict.about_page) for verdict in verdicts.values())):
            found = {c: v.about_page[turn] for c, v in verdicts.items() if v.about_page[turn:]}
            issues.add_by(cases, found, rows)
        # A page goes by what was seen of it and, if several sources saw it, by the best of that.
        order = sorted(
            verdicts, key=lambda case: (case < len(Mention), verdicts[case].standing, case)
        )
        ranks = cases.replace_strict(order, range(len(order)))
        cases = pl.Series(order).gather(
            rows.select("id", rank=ranks).select(pl.min("rank").over("id")).to_series()
        )
        is_row = rows["mention"] == Mention.ROW
        for turn in range(max(len(verdict.about_rows) for verdict in verdicts.values())):
            found = {c: v.about_rows[turn] for c, v in verdicts.items() if v.about_rows[turn:]}
            issues.add_by(cases.filter(is_row), found, rows.filter(is_row))
        unfit = (case for case in verdicts if verdicts[case].standing == Standing.UNFIT)
        reasons = {case: why.message for case in unfit if (why := verdicts[case].objection)}
        rows = rows.with_columns(
            objection=cases.replace_strict(reasons, default=None, return_dtype=pl.String)
        )
    standings = {case: int(verdict.standing) for case, verdict in verdicts.items()}
    rows = rows.with_columns(standing=cases.replace_strict(standings, return_dtype=pl.UInt8))
    rows = rows.with_columns(pl.col("is_entry") & (pl.col("standing") < Standing.EXTERNAL))
    return rows.filter(pl.col("is_entry") | pl.col("label").is_not_null())
