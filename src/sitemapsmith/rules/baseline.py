"""The findings of an earlier check, which a later one does not report again."""

import json
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from sitemapsmith.bulk.columns import comparison_keys, masked
from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import StrPath
from sitemapsmith.model.plain import Json
from sitemapsmith.text.display import shown_name
from sitemapsmith.text.secrets import MASKS_WITH_SESSIONS

_FIELDS = ("url", "message", "page")
_REMEDY = "Write one with: sitemapsmith check TARGET --format json --output {}"


class Baseline:
    """A finding is known by its rule and its URL. Those with no URL are known by their number."""

    def __init__(self, path: StrPath) -> None:
        name = shown_name(str(path))
        try:
            report = json.loads(Path(path).read_bytes())
            findings = report["findings"] + report.get("known", []) + report.get("unchecked", [])
            columns = {name: [finding.get(name) for finding in findings] for name in _FIELDS}
            columns["rule"] = [finding["rule"] for finding in findings]
            self.rows = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
            self.has_pages = report.get("summary", {}).get("pages") is not None
        except OSError as error:
            cause = f"Cannot read --baseline {name}: {error.strerror}."
        except (ValueError, RecursionError) as error:
            cause = f"--baseline {name} is not whole JSON ({error})."
        except (KeyError, TypeError, AttributeError):
            cause = f"--baseline {name} is JSON, but not a check's list of findings."
        else:
            self.rows = self.rows.with_columns(key=_keys(self.rows["url"]))
            self._matched = pl.repeat(False, self.rows.height, eager=True)
            return
        raise UsageError(f"{cause} {_REMEDY.format(name)}")

    def knows(self, group: FindingGroup) -> pl.Series:
        """For each of the findings. One that tells of something unread is never known."""
        earlier = self.rows.with_row_index().filter(rule=group.rule.name)
        # Release 0.1.0 gave some findings their URL as it is once cleaned.
        clean = pl.coalesce(pl.when(pl.col("value").is_null()).then("target"), "page")
        keys, others = map(_keys, group.rows.select("url", clean=clean))
        known_keys = earlier["key"].implode()
        is_known = (keys.is_in(known_keys) | others.is_in(known_keys)).fill_null(False)
        matched = earlier.filter(
            pl.col("key").is_in(pl.concat([keys, others.alias("url")]).implode())
        )["index"]
        spare = earlier.filter(pl.col("key").is_null(), ~self._matched.gather(earlier["index"]))
        if spare.height:
            rows = pl.concat(group.with_columns(is_known=is_known, row=pl.row_index()).slices())
            # Release 0.1.0 gave a faulty tag no URL, so its message has to do.
            is_alike = pl.col("message").is_in(spare["message"].implode())
            rows = rows.filter(~pl.col("is_known"), is_alike | pl.col("url").is_null())
            taken = rows.sort(is_alike, descending=True, maintain_order=True).head(spare.height)
            is_known = is_known.scatter(taken["row"], True)
            matched = matched.append(spare["index"].head(taken.height))
        self._matched = self._matched.scatter(matched, True)
        return is_known & ~group.rows["is_unread"]

    def leftovers(self, was_looked_for: pl.Expr) -> tuple[int, list[Json]]:
        """Once `knows` has seen every group: how many are fixed, and those that may not be."""
        gone = self.rows.filter(~self._matched)
        pages = comparison_keys(gone["page"].fill_null(gone["url"]))
        places = gone.with_columns(page=pages, target=comparison_keys(gone["url"]))
        is_fixed = places.with_columns(is_fixed=was_looked_for)["is_fixed"]
        return int(is_fixed.sum()), list(gone.filter(~is_fixed).select("rule", *_FIELDS).to_dicts())


def marked(groups: Sequence[FindingGroup], baseline: Baseline | None) -> list[FindingGroup]:
    """With the column `is_known`."""
    return [
        group.with_columns(is_known=baseline.knows(group) if baseline else pl.lit(False))
        for group in groups
    ]


def _keys(urls: pl.Series) -> pl.Series:
    """A site may hand out another session ID each time that it is asked."""
    return comparison_keys(masked(urls, MASKS_WITH_SESSIONS))
