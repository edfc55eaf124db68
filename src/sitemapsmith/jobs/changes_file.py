"""This module keeps the file of --changes: what has yet to be sent, as a diff's JSON."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson
import polars as pl

from sitemapsmith.bulk.pile import Pile
from sitemapsmith.jobs.diff.difference import CHANGES, KINDS, Difference, fields_text, names_in
from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.options import StrPath
from sitemapsmith.publish.folder import FolderStore
from sitemapsmith.publish.stores import store_at
from sitemapsmith.text.display import shown_name
from sitemapsmith.text.json_stream import JsonStream
from sitemapsmith.text.messages import Message, cause_of
from sitemapsmith.web.bucket_paths import AnyPath, any_path

_LAST_BUILD_VERSION = 1


class LastBuild(NamedTuple):
    """This is enough to find that a build was never deployed, and to take its changes back."""

    url: str  # of one of its changes
    line: str | None  # that URL's new entry, if it has one
    earlier: Difference | None  # the changes that were waiting before the build


class ChangesFile:
    def __init__(self, location: StrPath) -> None:
        path = any_path(location)
        self.name = shown_name(str(path))
        if path.is_dir() or (isinstance(path, Path) and not path.parent.is_dir()):
            raise UsageError(
                Message(
                    "--changes {name} has to be a file in a folder that exists.", name=self.name
                )
            )
        path = path.resolve() if isinstance(path, Path) else path
        self._store, self._path = store_at(path.parent), path
        self._last_path = path.parent / f"{path.name}.last"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A change that is added while `notify` runs must not be taken for one that was sent."""
        try:
            with self._store.lock():
                yield
        except OSError as error:
            message = Message(
                "Cannot use --changes {name}: {cause}.", name=self.name, cause=cause_of(error)
            )
            raise IncompleteError(
                Message("{message} Check the access and the free space there.", message=message)
            ) from None

    def read(self) -> Difference | None:
        try:
            with self._opened(self._path) as file:
                stream = JsonStream(file)
                return None if stream.is_blank() else _parsed(stream)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise IncompleteError(
                Message(
                    "Cannot read --changes {name}: {cause}.", name=self.name, cause=cause_of(error)
                )
            ) from None
        except (ValueError, TypeError, KeyError, RecursionError):
            raise UsageError(
                Message(
                    "--changes {name} is not the JSON of build --changes or of diff, with added, "
                    "removed and changed. Name another file, or delete this one.",
                    name=self.name,
                )
            ) from None

    def last_build(self) -> LastBuild | None:
        """Return the last build's record, unless `notify` has run or the changes were deleted."""
        if not (self._store.read(self._path.name, 1) and self._store.read(self._last_path.name, 1)):
            return None
        try:
            with self._opened(self._last_path) as file:
                stream = JsonStream(file)
                stored: dict[str, Any] = {
                    name: _changes_in(stream) if name == "earlier" else stream.value()
                    for name in stream.names()
                }
            return LastBuild(stored["url"], stored["line"], stored.get("earlier"))
        except (ValueError, TypeError, KeyError, RecursionError):
            name = shown_name(str(self._last_path))
            raise UsageError(
                Message("{name} is not the record of a build --changes. Delete it.", name=name)
            ) from None

    def write(self, changes: Difference, build: LastBuild | None = None) -> None:
        # The record goes first. Without its changes, it is that of a build which was not deployed.
        if build:
            self._put(self._last_path.name, _record_of(build))
        else:
            self.forget_last_build()
        self._put(self._path.name, changes.json_pieces(is_indented=True))

    def forget_last_build(self) -> None:
        self._store.remove(self._last_path.name)

    def _put(self, name: str, pieces: Iterable[bytes]) -> None:
        if isinstance(self._store, FolderStore):
            self._store.put(name, pieces)
        else:
            (whole := io.BytesIO()).writelines(pieces)  # a join would hold the text twice
            self._store.put(name, whole.getvalue())

    def _opened(self, path: AnyPath) -> IO[bytes]:
        if isinstance(path, Path):
            return path.open("rb")
        return io.BytesIO(self._store.read(path.name) or b"")


def _record_of(build: LastBuild) -> Iterator[bytes]:
    about = {"version": _LAST_BUILD_VERSION, "url": build.url, "line": build.line}
    yield orjson.dumps(about).removesuffix(b"}")
    if build.earlier:
        yield b',"earlier":'
        yield from build.earlier.json_pieces()
    yield b"}\n"


def piled(earlier: Difference | None, later: Difference) -> Difference:
    """Combine two builds' changes. The later wins, but a page is new until that has been sent."""
    if not earlier:
        return later
    old, new = earlier.rows, later.rows
    added = _union(_less(old["added"], new["removed"]), new["added"])
    removed = _less(_union(old["removed"], new["removed"]), added, new["changed"])
    changed = _less(_union(old["changed"], new["changed"]), added, removed)
    rows = added, removed, _with_fields_of(new["changed"], changed)
    in_order = (pile.select(*CHANGES).sort("url") for pile in rows)
    return Difference(dict(zip(KINDS, in_order, strict=True)), later.unchanged)


def _union(*piles: Pile) -> Pile:
    return Pile.end_to_end(piles).distinct("url")


def _less(rows: Pile, *others: Pile) -> Pile:
    return rows.anti_join(Pile.end_to_end(others), on="url")


def _with_fields_of(later: Pile, changed: Pile) -> Pile:
    """Add to each URL's changed fields any more that it has in `later`."""

    def merged(rows: pl.DataFrame) -> pl.DataFrame:
        pairs = rows.with_columns(pl.col("more").fill_null("[]"))
        kinds = pairs.unique()
        both = [fields_text(dict.fromkeys(names_in(a) + names_in(b))) for a, b in kinds.iter_rows()]
        kinds = kinds.with_columns(both=pl.Series(both, dtype=pl.String))
        return pairs.join(kinds, pairs.columns, "left", maintain_order="left").select(fields="both")

    joined = changed.join(later.with_columns(more=pl.col("fields")), ["more"], on="url")
    return joined.updated(merged, "fields", "more")


def _parsed(stream: JsonStream) -> Difference:
    changes = _changes_in(stream)
    stream.end()
    return changes


def _changes_in(stream: JsonStream) -> Difference:
    stored: dict[str, Any] = {}
    for name in stream.names():
        if name == "changed":
            stored[name] = _union(Pile.of(map(_changed_rows, stream.members())))
        elif name in KINDS:
            stored[name] = Pile.of(_rows(urls, [None] * len(urls)) for urls in stream.items())
        else:
            stored[name] = stream.value()
    count = stored.get("unchanged")
    return Difference({kind: stored[kind] for kind in KINDS}, count if type(count) is int else 0)


def _changed_rows(changed: dict[str, Any]) -> pl.DataFrame:
    if not set(map(type, changed.values())) <= {list}:
        raise TypeError
    lists = list(map(tuple, changed.values()))
    texts = {names: fields_text(_texts(list(names))) for names in set(lists)}
    return _rows(list(changed), list(map(texts.__getitem__, lists)))


def _rows(urls: list[Any], fields: list[Any]) -> pl.DataFrame:
    return pl.DataFrame([_texts(urls), fields], CHANGES, orient="col")


def _texts(values: list[Any]) -> list[str]:
    "".join(values).encode()  # which refuses any other type, and a lone surrogate
    return values
