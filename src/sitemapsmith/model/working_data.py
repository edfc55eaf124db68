"""What does not fit in memory goes into these temporary files."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from sitemapsmith.model.errors import IncompleteError
from sitemapsmith.text.messages import Message, cause_of


@contextmanager
def writing_working_data() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IncompleteError(
            Message(
                "Cannot write working data in {folder}: {cause}. Free some space there, or "
                "set TMPDIR to another folder.",
                folder=tempfile.gettempdir(),
                cause=cause_of(error),
            )
        ) from error
