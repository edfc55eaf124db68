"""Hiding the secrets in a run of frames."""

from collections import deque
from collections.abc import Mapping

import polars as pl

from sitemapsmith.bulk.columns import masked

_REMEMBERED_COLUMNS = 6
_FEW_ROWS = 1000


class Masker:
    """Rows that break several rules bring the same URLs for each, which are searched only once."""

    def __init__(self, masks: Mapping[str, str]) -> None:
        self._masks = masks
        self._recent = deque[tuple[pl.Series, pl.Series]](maxlen=_REMEMBERED_COLUMNS)

    def __call__(self, rows: pl.DataFrame) -> pl.DataFrame:
        texts = [column for column in rows if column.dtype == pl.String and column.count()]
        # For a few rows, to start a search takes longer than to finish it.
        if (
            rows.height < _FEW_ROWS
            and texts
            and masked(whole := pl.concat(texts), self._masks) is whole
        ):
            return rows
        return rows.with_columns(self._masked(column).alias(column.name) for column in texts)

    def _masked(self, texts: pl.Series) -> pl.Series:
        for given, result in self._recent:
            if len(given) == len(texts) and given[0] == texts[0] and given.equals(texts):
                return result
        self._recent.append((texts, result := masked(texts, self._masks)))
        return result
