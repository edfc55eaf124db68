"""The file of --changes: what has changed and is yet to be sent, in the form of a diff's JSON."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson

from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.options import StrPath
from sitemapsmith.model.results import Difference
from sitemapsmith.publish.stores import store_at
from sitemapsmith.text.display import shown_name
from sitemapsmith.web.bucket_paths import any_path

NO_CHANGES = Difference([], [], {}, 0)
_KEYS = ("added", "removed", "changed", "unchanged")


class ChangesFile:
    def __init__(self, location: StrPath) -> None:
        path = any_path(location)
        self.name = shown_name(str(path))
        if path.is_dir() or (isinstance(path, Path) and not path.parent.is_dir()):
            raise UsageError(f"--changes {self.name} has to be a file in a folder that exists.")
        path = path.resolve() if isinstance(path, Path) else path
        self._store, self._file = store_at(path.parent), path.name

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A change that is added while `notify` runs must not be taken for one that was sent."""
        try:
            with self._store.lock():
                yield
        except OSError as error:
            message = f"Cannot use --changes {self.name}: {error.strerror or error}."
            raise IncompleteError(f"{message} Check the access and the free space there.") from None

    def read(self) -> Difference | None:
        try:
            data = self._store.read(self._file)
        except OSError as error:
            raise IncompleteError(f"Cannot read --changes {self.name}: {error.strerror}.") from None
        if not data or data.isspace():
            return None
        try:
            # Windows PowerShell saves a command's output as UTF-16, which json can tell.
            return _parsed(json.loads(data))
        except (ValueError, TypeError, RecursionError):
            raise UsageError(
                f"--changes {self.name} is not the JSON of build --changes or of diff, with "
                "added, removed and changed. Name another file, or delete this one."
            ) from None

    def write(self, changes: Difference) -> None:
        stored = {name: getattr(changes, name) for name in _KEYS}
        self._store.put(self._file, orjson.dumps(stored, option=orjson.OPT_INDENT_2) + b"\n")


def piled(earlier: Difference, later: Difference) -> Difference:
    """The later word on a URL stands, but a page is still new until that has been sent."""
    if not earlier:
        return later
    added = (set(earlier.added) - set(later.removed)) | set(later.added)
    removed = (set(earlier.removed) | set(later.removed)) - added - later.changed.keys()
    changed = {
        url: list(dict.fromkeys([*earlier.changed.get(url, ()), *later.changed.get(url, ())]))
        for url in sorted((earlier.changed.keys() | later.changed.keys()) - added - removed)
    }
    return Difference(sorted(added), sorted(removed), changed, later.unchanged)


def without(changes: Difference, urls: Collection[str]) -> Difference:
    if not urls:
        return changes
    return Difference(
        [url for url in changes.added if url not in urls],
        [url for url in changes.removed if url not in urls],
        {url: fields for url, fields in changes.changed.items() if url not in urls},
        changes.unchanged,
    )


def _parsed(stored: object) -> Difference:
    match stored:
        case {"added": list(added), "removed": list(removed), "changed": dict(changed), **rest}:
            lists = [added, removed, *changed.values()]
            if all(type(texts) is list and set(map(type, texts)) <= {str} for texts in lists):
                orjson.dumps([added, removed, changed])  # which refuses a lone surrogate
                unchanged = rest.get("unchanged")
                return Difference(
                    added, removed, changed, unchanged if type(unchanged) is int else 0
                )
    raise ValueError
