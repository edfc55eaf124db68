"""Stage 3: each page gets its verdict. `policy.verdict` gives it, once for each distinct case."""

import orjson
import polars as pl

from sitemapsmith.bulk.issues import Issues
from sitemapsmith.model.records import Observation
from sitemapsmith.policy.verdict import Mention, Standing, Verdict, judge

_MENTIONS = len(Mention)


def judged(rows: pl.DataFrame, unread_roots: tuple[str, ...], issues: Issues) -> pl.DataFrame:
    """`strongest` is each page's mention. Only entries are left, and rows that make a claim."""
    case = pl.col("strongest").cast(pl.UInt32)
    if unread_roots:
        is_unread = pl.any_horizontal(map(pl.col("url").str.starts_with, unread_roots))
        is_unsure = is_unread & (case == Mention.ALTERNATE)
        case = pl.when(is_unsure).then(Mention.UNREAD_ALTERNATE).otherwise(case)
    # A case is one number for a mention and an observation, of which the first is none.
    texts = rows["seen"].unique().drop_nulls()
    seen = [None, *(Observation(*orjson.loads(text)) for text in texts)]
    number = (pl.col("seen").cast(pl.Enum(texts)).to_physical().cast(pl.UInt32) + 1).fill_null(0)
    rows = rows.with_columns(case=case + number * _MENTIONS if len(texts) else case)
    cases = rows["case"].unique()
    verdicts = {case: judge(Mention(case % _MENTIONS), seen[case // _MENTIONS]) for case in cases}
    if len(texts):
        rows = _by_what_was_seen(rows, verdicts, issues)
    standings = {case: int(verdict.standing) for case, verdict in verdicts.items()}
    rows = rows.with_columns(standing=rows["case"].replace_strict(standings, return_dtype=pl.UInt8))
    rows = rows.with_columns(pl.col("is_entry") & (pl.col("standing") < Standing.EXTERNAL))
    return rows.filter(pl.col("is_entry") | pl.col("label").is_not_null())


def _by_what_was_seen(
    rows: pl.DataFrame, verdicts: dict[int, Verdict], issues: Issues
) -> pl.DataFrame:
    """Gives all a page's rows the case of its observation, or of the best of several."""
    found = ((case, issue) for case in verdicts for issue in verdicts[case].about_page)
    issues.add_by(rows["case"], found, rows)
    order = sorted(verdicts, key=lambda case: (case < _MENTIONS, verdicts[case].standing, case))
    best = pl.col("case").replace_strict(order, range(len(order))).min().over("id")
    rows = rows.with_columns(case=pl.lit(pl.Series(order)).gather(best))
    listing = rows.filter(mention=Mention.ROW)
    found = ((case, issue) for case in verdicts for issue in verdicts[case].about_rows)
    issues.add_by(listing["case"], found, listing)
    unfit = (case for case in verdicts if verdicts[case].standing == Standing.UNFIT)
    reasons = {case: why.message for case in unfit if (why := verdicts[case].objection)}
    return rows.with_columns(objection=rows["case"].replace_strict(reasons, default=None))
