from collections.abc import Iterable, Iterator

import polars as pl

from sitemapsmith.bulk.pile import Pile


class Lookup:  # MOVED: call Pile.join instead
    def __init__(self, answers: Pile) -> None:
        self._answers, self._names = answers, [name for name in answers.names if name != "key"]

    def frames(self, keys: Iterable[pl.Series]) -> Iterator[pl.DataFrame]:
        for own in keys:
            joined = Pile.of([own.to_frame("key")]).join(self._answers, self._names, on="key")
            yield joined.select(*self._names).whole()
