"""The findings of an earlier check, which a later one does not report again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from sitemapsmith.bulk.columns import comparison_keys, masked
from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.hashes import are_among, hash_set, hashed
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.bulk.workers import map_in_threads
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import StrPath
from sitemapsmith.text.display import shown_name
from sitemapsmith.text.json_stream import JsonStream
from sitemapsmith.text.secrets import MASKS_WITH_SESSIONS

_FIELDS = ("url", "message", "page")
_LISTS = ("findings", "known", "unchecked")
_HAS_NO_PAGE = pl.col("key_on_page").is_null()  # as in the findings of release 0.1.0
# The key of an earlier finding and of a present one, from the surest way down.
_WAYS_TO_MATCH = (
    (pl.col("key_on_page"), pl.col("key_on_page")),
    # Other options give an entry's page another spelling. Only a link is told by its page.
    (pl.col("key"), pl.when(~pl.col("is_link")).then("key")),
    (pl.when(_HAS_NO_PAGE).then("key"), pl.col("key")),
    # Release 0.1.0 gave some findings their URL as it is once cleaned.
    (pl.when(_HAS_NO_PAGE).then("key"), pl.col("clean")),
)
_REMEDY = "Write one with: sitemapsmith check TARGET --format json --output {}"


class Baseline:
    """Each of its findings makes one finding known: one with the same rule, URL and page.

    Those with no URL are known by their number.
    """

    def __init__(self, path: StrPath) -> None:
        name = shown_name(str(path))
        try:
            with Path(path).open("rb") as file:
                report = _report_in(JsonStream(file))
            lists = [report["findings"], *(report[name] for name in _LISTS[1:] if name in report)]
            self._rows = Pile.end_to_end(lists)
            self.has_pages = report.get("summary", {}).get("pages") is not None
        except OSError as error:
            cause = f"Cannot read --baseline {name}: {error.strerror}."
        except (ValueError, RecursionError) as error:
            cause = f"--baseline {name} is not whole JSON ({error})."
        except (KeyError, TypeError, AttributeError):
            cause = f"--baseline {name} is JSON, but not a check's list of findings."
        else:
            self._matched = pl.repeat(False, len(self._rows), eager=True)
            return
        raise UsageError(f"{cause} {_REMEDY.format(name)}")

    def marked(self, group: FindingGroup) -> FindingGroup:
        """With the column `is_known`. A finding that tells of something unread is never known."""
        is_of_rule = self._rows.values(pl.col("rule").eq_missing(group.rule.name))
        earlier, numbers = self._rows.where(is_of_rule), is_of_rule.arg_true()
        if not earlier:
            return group.with_columns(is_known=pl.lit(False))
        was = earlier.select("key", "key_on_page").whole()
        now = pl.concat(group.rows.map(_keys_of, "url", "value", "target", "page"))
        is_known = pl.repeat(False, len(now), eager=True)
        is_matched = self._matched.gather(numbers)
        for old, new in _WAYS_TO_MATCH:
            olds = _numbered(was.select(pl.when(~is_matched).then(old)).to_series())
            news = _numbered(now.select(pl.when(~is_known).then(new)).to_series())
            is_known |= are_among(news, hash_set([olds]))
            is_matched |= are_among(olds, hash_set([news]))
        matched = numbers.filter(is_matched)
        is_spare = was["key"].is_null() & ~is_matched
        if is_spare.any():
            taken = _stand_ins(group.with_columns(is_known=is_known), earlier.where(is_spare))
            is_known = is_known.scatter(taken, True)
            matched = matched.append(numbers.filter(is_spare).head(len(taken)))
        self._matched = self._matched.scatter(matched, True)
        return group.with_columns(is_known=is_known & ~group.rows["is_unread"])

    def leftovers(self, was_looked_for: pl.Expr) -> tuple[int, Pile]:
        """Once every group is `marked`: how many are fixed, and those that may not be."""

        def are_fixed(gone: pl.DataFrame) -> pl.Series:
            pages = comparison_keys(gone["page"].fill_null(gone["url"]))
            places = gone.with_columns(page=pages, target=comparison_keys(gone["url"]))
            return places.with_columns(is_fixed=was_looked_for)["is_fixed"]

        gone = self._rows.where(~self._matched)
        is_fixed = pl.concat(gone.map(are_fixed, "rule", "url", "page"))
        return int(is_fixed.sum()), gone.where(~is_fixed).select("rule", *_FIELDS)


def marked(groups: Sequence[FindingGroup], baseline: Baseline | None) -> list[FindingGroup]:
    """With the column `is_known`."""
    return [
        baseline.marked(group) if baseline else group.with_columns(is_known=pl.lit(False))
        for group in groups
    ]


def _report_in(stream: JsonStream) -> dict[str, Any]:
    """A check's JSON, with a pile for each list of findings."""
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
    return findings.with_columns(key=key, key_on_page=key ^ (_keys(paths) // 2))


def _keys_of(findings: pl.DataFrame) -> pl.DataFrame:
    clean = pl.coalesce(pl.when(pl.col("value").is_null()).then("target"), "page")
    return _with_keys(findings).select(
        "key",
        "key_on_page",
        clean=_keys(findings.select(clean).to_series()),
        is_link=pl.col("target").is_not_null(),
    )


def _numbered(keys: pl.Series) -> pl.Series:
    """A key that is repeated becomes another one each time. Masked URLs may be all alike."""
    key = pl.first()
    if len(hash_set([keys])) == keys.count():
        return keys
    return (
        keys.to_frame().select(key ^ pl.int_range(pl.len(), dtype=pl.UInt64).over(key)).to_series()
    )


def _stand_ins(group: FindingGroup, spare: Pile) -> pl.Series:
    """The numbers of the new findings that are taken to be the `spare` ones, which have no URL."""
    messages = hash_set([spare.values(hashed(pl.col("message")))])

    def candidates(rows: pl.DataFrame) -> pl.DataFrame:
        # Release 0.1.0 gave a faulty tag no URL, so its message has to do.
        rows = rows.with_columns(is_alike=are_among(rows["message"].hash(), messages))
        return rows.filter(pl.col("is_alike") | pl.col("url").is_null())["row", "is_alike"]

    numbered = group.with_columns(row=pl.int_range(len(group), dtype=pl.UInt32, eager=True))
    if not (frames := list(map(candidates, numbered.where(~pl.col("is_known")).slices()))):
        return pl.Series(dtype=pl.UInt32)
    rows = pl.concat(frames).sort("is_alike", descending=True, maintain_order=True)
    return rows["row"].head(len(spare))


def _keys(urls: pl.Series) -> pl.Series:
    """Hashes. A site may hand out another session ID each time that it is asked."""
    keys = comparison_keys(masked(urls, MASKS_WITH_SESSIONS))
    return keys.to_frame().select(hashed(pl.first())).to_series()
