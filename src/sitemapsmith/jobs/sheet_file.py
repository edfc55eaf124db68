"""Where `match` saves its sheet. It never replaces a person's work that it has not read."""

from collections.abc import Sequence
from pathlib import Path

from sitemapsmith.jobs.inputs import is_remote
from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.options import StrPath, TableOptions
from sitemapsmith.model.results import Matches
from sitemapsmith.publish.folder import replace_file
from sitemapsmith.reports.sheet import SHEET_FORMATS
from sitemapsmith.sources.files import file_batches
from sitemapsmith.sources.sheets import sheet_rows
from sitemapsmith.text.encoding import percent_encode
from sitemapsmith.web.bucket_paths import is_inside, local_path


class SheetFile:
    def __init__(self, output: StrPath, locations: Sequence[str]) -> None:
        """Whatever is wrong with the place is refused now, and not after a long crawl."""
        self._path = path = local_path(output, "--output")
        if path.suffix.lower() not in SHEET_FORMATS:
            raise UsageError(f"--output {path} has to end in {' or '.join(SHEET_FORMATS)}.")
        if not path.parent.is_dir() or path.is_dir():
            raise UsageError(f"--output {path} has to be a file in a folder that exists.")
        paths = [Path(location) for location in locations if not is_remote(location)]
        if folder := next((p for p in paths if p.is_dir() and is_inside(path, str(p))), None):
            raise UsageError(f"--output {path} would be served from {folder}. Put it elsewhere.")
        if path.exists() and path.stat().st_size:
            self._refuse_loss(is_source=any(p.exists() and path.samefile(p) for p in paths))

    def write(self, found: Matches) -> None:
        try:
            replace_file(self._path, SHEET_FORMATS[self._path.suffix.lower()](found))
        except OSError as error:
            message = f"Cannot write {self._path}: {error.strerror}. Close it, or name another."
            raise IncompleteError(message) from error

    def _refuse_loss(self, is_source: bool) -> None:
        try:
            batches = list(file_batches(self._path, TableOptions(keeps_cells=True)))
        except UsageError:
            if is_source:
                return  # it may need an option, and its faults are reported when it is read
            batches = []
        filled = [batch for batch in batches if batch.rows]
        # A hint tells of a worksheet that was not read.
        has_others = len({batch.file for batch in batches if batch.file or batch.hints}) > 1
        if not filled or has_others or not all(batch.languages for batch in filled):
            raise UsageError(
                f"--output {self._path} holds something other than one sheet of translations, "
                "which would be lost. Name another file."
            )
        if not is_source and any(
            row.holds_decisions for row in sheet_rows(batches, percent_encode)
        ):
            raise UsageError(
                f"--output {self._path} holds a person's changes, which would be lost. "
                "Name it as a source too, so that they stand, or delete it."
            )
