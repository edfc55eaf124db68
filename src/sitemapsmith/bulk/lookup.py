"""Joining piles by hashes, with only the hashes in memory."""

from collections.abc import Iterable, Iterator

import polars as pl

from sitemapsmith.bulk.hashes import positions
from sitemapsmith.bulk.pile import Pile
from sitemapsmith.bulk.spool import Spool


class Lookup:
    """Finds the first of the `answers` that has a `key`, which is a hash."""

    def __init__(self, answers: Pile) -> None:
        self._answers, self._names = answers, [name for name in answers.names if name != "key"]
        keys = answers["key"].to_frame().with_row_index("answer").drop_nulls()
        self._index = keys.sort("key", maintain_order=True)

    def frames(self, keys: Iterable[pl.Series]) -> Iterator[pl.DataFrame]:
        """For each column of keys, a frame with a row for each key: its answer, or nulls."""
        numbers = (self._index["answer"].gather(positions(own, self._index["key"])) for own in keys)
        if not self._answers.is_small:
            return self._gathered(list(numbers))
        answers = self._answers.whole()[self._names]
        return (answers.select(pl.all().gather(own)) for own in numbers)

    def _gathered(self, numbers: list[pl.Series]) -> Iterator[pl.DataFrame]:
        """The answers are read once, and each is sent to the frames that ask for it."""
        spool, start = Spool(is_large=True), 0
        asked = pl.concat(
            own.to_frame("answer").with_row_index("row").drop_nulls().with_columns(bucket=bucket)
            for bucket, own in enumerate(numbers)
        ).sort("answer")
        for answers in self._answers.frames(*self._names):
            first, last = (asked["answer"].search_sorted(start + n) for n in (0, answers.height))
            for some in asked[first:last].iter_slices(answers.height):
                spool.add(answers[some["answer"] - start].hstack(some["row", "bucket"]))
            start, nothing = start + answers.height, answers.clear()
        loaders = spool.parts([[bucket] for bucket in sorted(spool.sizes)])
        for bucket, own in enumerate(numbers):
            if bucket not in spool.sizes:
                yield nothing.clear(len(own))
                continue
            found = next(loaders)()
            order = own.clear(len(own)).scatter(
                found["row"], pl.int_range(found.height, eager=True)
            )
            yield found.select(pl.col(self._names).gather(order))
