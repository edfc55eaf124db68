"""What does not fit in memory goes into these temporary files."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from sitemapsmith.model.errors import IncompleteError


@contextmanager
def writing_working_data() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IncompleteError(
            f"Cannot write working data in {tempfile.gettempdir()}: {error.strerror or error}. "
            "Free some space there, or set TMPDIR to another folder."
        ) from error
