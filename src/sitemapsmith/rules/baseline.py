"""A baseline: the findings of an earlier check, which a later one does not report again.

Each earlier finding makes one present finding of its rule *known*. They are paired by their URL and
page, in each of `_WAYS_TO_MATCH` in turn. Earlier findings with no URL are then paired by their
message, or else just by their number. What stays unpaired is fixed, if this check looked for it.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from sitemapsmith.bulk.columns import comparison_keys, masked
from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.keys import digests, paired
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.bulk.workers import map_in_threads
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import StrPath
from sitemapsmith.text.display import shown_name
from sitemapsmith.text.json_stream import JsonStream
from sitemapsmith.text.messages import Message, cause_of, sentences
from sitemapsmith.text.secrets import MASKS_WITH_SESSIONS

_FIELDS = ("url", "message", "page")
_LISTS = ("findings", "known", "unchecked")
_HAS_NO_PAGE = pl.col("key_on_page").is_null()  # as in the findings of release 0.1.0
# Each way has the key of an earlier finding and that of a present one. The surest comes first.
_WAYS_TO_MATCH = (
    (pl.col("key_on_page"), pl.col("key_on_page")),
    # Other options give an entry's page another spelling. Only a link is told by its page.
    (pl.col("key"), pl.when(~pl.col("is_link")).then("key")),
    (pl.when(_HAS_NO_PAGE).then("key"), pl.col("key")),
    # Release 0.1.0 gave some findings their URL as it is once cleaned.
    (pl.when(_HAS_NO_PAGE).then("key"), pl.col("clean")),
)


class Baseline:
    """The findings in a check's JSON. It remembers which of them have been met again."""

    def __init__(self, path: StrPath) -> None:
        name = shown_name(str(path))
        try:
            with Path(path).open("rb") as file:
                report = _report_in(JsonStream(file))
            lists = [report["findings"], *(report[name] for name in _LISTS[1:] if name in report)]
            self._rows = Pile.end_to_end(lists)
            self.has_pages = report.get("summary", {}).get("pages") is not None
        except OSError as error:
            cause = Message(
                "Cannot read --baseline {name}: {cause}.", name=name, cause=cause_of(error)
            )
        except (ValueError, RecursionError) as error:
            cause = Message(
                "--baseline {name} is not whole JSON ({cause}).", name=name, cause=cause_of(error)
            )
        except (KeyError, TypeError, AttributeError):
            cause = Message(
                "--baseline {name} is JSON, but not a check's list of findings.", name=name
            )
        else:
            self._matched = pl.repeat(False, len(self._rows), eager=True)
            return
        remedy = Message(
            "Write one with: sitemapsmith check TARGET --format json --output {name}", name=name
        )
        raise UsageError(sentences(cause, remedy))

    def with_known(self, group: FindingGroup) -> FindingGroup:
        """Add the column `is_known`. A finding that tells of something unread is never known."""
        is_of_rule = self._rows.values(pl.col("rule").eq_missing(group.rule.name))
        earlier, numbers = self._rows.where(is_of_rule), is_of_rule.arg_true()
        if not earlier:
            return group.with_columns(is_known=pl.lit(False))
        was = earlier.select("key", "key_on_page").whole()
        now = pl.concat(group.rows.map(_keys_of, "url", "value", "target", "page"))
        is_known = pl.repeat(False, len(now), eager=True)
        is_matched = self._matched.gather(numbers)
        for old, new in _WAYS_TO_MATCH:
            olds = was.select(pl.when(~is_matched).then(old)).to_series()
            news = now.select(pl.when(~is_known).then(new)).to_series()
            is_old_paired, is_new_paired = paired(olds, news)
            is_matched |= is_old_paired
            is_known |= is_new_paired
        matched = numbers.filter(is_matched)
        is_spare = was["key"].is_null() & ~is_matched
        if is_spare.any():
            taken = _partners_of(group.with_columns(is_known=is_known), earlier.where(is_spare))
            is_known = is_known.scatter(taken, True)
            matched = matched.append(numbers.filter(is_spare).head(len(taken)))
        self._matched = self._matched.scatter(matched, True)
        return group.with_columns(is_known=is_known & ~group.rows["is_unread"])

    def leftovers(self, was_looked_for: pl.Expr) -> tuple[int, Pile]:
        """Return how many findings are fixed, and those that may not be. Call this last."""

        def are_fixed(gone: pl.DataFrame) -> pl.Series:
            pages = comparison_keys(gone["page"].fill_null(gone["url"]))
            places = gone.with_columns(page=pages, target=comparison_keys(gone["url"]))
            return places.with_columns(is_fixed=was_looked_for)["is_fixed"]

        gone = self._rows.where(~self._matched)
        is_fixed = pl.concat(gone.map(are_fixed, "rule", "url", "page"))
        return int(is_fixed.sum()), gone.where(~is_fixed).select("rule", *_FIELDS)


def _report_in(stream: JsonStream) -> dict[str, Any]:
    """Read a check's JSON, with a pile for each list of findings."""
    report = {
        name: Pile.of(map_in_threads(_with_keys, map(_frame, stream.items())))
        if name in _LISTS
        else stream.value()
        for name in stream.names()
    }
    stream.end()
    return report


def _frame(findings: list[Any]) -> pl.DataFrame:
    columns = {name: [finding.get(name) for finding in findings] for name in _FIELDS}
    columns["rule"] = [finding["rule"] for finding in findings]
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))


def _with_keys(findings: pl.DataFrame) -> pl.DataFrame:
    # A check that knows no site gives a page as its path.
    key, paths = _keys(findings["url"]), findings["page"].str.replace("^[^/]*//[^/]*", "")
    return findings.with_columns(key=key, key_on_page=digests(key, _keys(paths)))


def _keys_of(findings: pl.DataFrame) -> pl.DataFrame:
    clean = pl.coalesce(pl.when(pl.col("value").is_null()).then("target"), "page")
    return _with_keys(findings).select(
        "key",
        "key_on_page",
        clean=_keys(findings.select(clean).to_series()),
        is_link=pl.col("target").is_not_null(),
    )


def _partners_of(group: FindingGroup, spare: Pile) -> pl.Series:
    """Return the row numbers of the findings that pass for the `spare` ones, which have no URL."""
    messages = spare.keys("message")

    def candidates(rows: pl.DataFrame) -> pl.DataFrame:
        # Release 0.1.0 gave a faulty tag no URL, so its message has to do.
        rows = rows.with_columns(is_alike=messages.has(rows["message"]))
        return rows.filter(pl.col("is_alike") | pl.col("url").is_null())["row", "is_alike"]

    numbered = replace(group, rows=group.rows.with_row_numbers("row"))
    if not (frames := list(map(candidates, numbered.where(~pl.col("is_known")).slices()))):
        return pl.Series(dtype=pl.UInt32)
    rows = pl.concat(frames).sort("is_alike", descending=True, maintain_order=True)
    return rows["row"].head(len(spare))


def _keys(urls: pl.Series) -> pl.Series:
    # A site may hand out another session ID each time that it is asked.
    return digests(comparison_keys(masked(urls, MASKS_WITH_SESSIONS)))
