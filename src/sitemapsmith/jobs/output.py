"""An `Output` is the file that --output names, with the form that is written into it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar, cast

from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.options import StrPath
from sitemapsmith.text.messages import Message, cause_of
from sitemapsmith.web.bucket_paths import local_path

Form = TypeVar("Form", bound=str)

_FORMS = {".txt": "text", ".json": "json", ".md": "markdown", ".csv": "csv", ".xlsx": "xlsx"}
_FORMS |= {".html": "html", ".htm": "html"}


class Output(Generic[Form]):
    """This holds the path and form of --output, and checks them before the job starts."""

    def __init__(self, path: StrPath | None, form: Form | None, forms: tuple[Form, ...]) -> None:
        self.path = None if path is None else local_path(path, "--output")
        ending = self.path.suffix.lower() if self.path else ""
        self.form = form or cast(Form, _FORMS.get(ending, "") if self.path else "text")
        if self.path is None:
            return
        if self.form not in forms:
            endings = ", ".join(end for end, name in _FORMS.items() if name in forms)
            raise UsageError(
                Message(
                    "--output {path} needs a --format, or one of the endings {endings}.",
                    path=str(path),
                    endings=endings,
                )
            )
        if self.path.is_dir():
            raise UsageError(Message("--output {path} is a folder. Name a file.", path=str(path)))
        if not self.path.parent.is_dir():
            raise UsageError(
                Message(
                    "--output {path}: the folder {parent} does not exist.",
                    path=str(path),
                    parent=self.path.parent,
                )
            )

    def keep_clear_of(self, inputs: Iterable[object]) -> None:
        """A report in a site's folder would be published with it, or could replace a page."""
        for given in inputs if self.path else ():
            is_path = isinstance(given, str | os.PathLike) and os.path.exists(given)  # noqa: PTH110
            if is_path and cast(Path, self.path).resolve().is_relative_to(
                Path(str(given)).resolve()
            ):
                raise UsageError(
                    Message(
                        "--output {path} is, or lies in, {given}. Put it elsewhere.",
                        path=str(self.path),
                        given=str(given),
                    )
                )

    def write(self, pieces: Iterable[bytes]) -> None:
        from sitemapsmith.publish.folder import replace_file

        assert self.path
        try:
            if self.path.exists() and not self.path.is_file():  # such as /dev/stdout
                with self.path.open("wb") as file:
                    file.writelines(pieces)
            else:
                replace_file(self.path, pieces)
        except OSError as error:
            raise IncompleteError(
                Message(
                    "Cannot write --output {path}: {cause}.", path=self.path, cause=cause_of(error)
                )
            ) from None
