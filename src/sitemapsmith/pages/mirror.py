"""A bucket's site in a temporary folder, with each page as the bucket would serve it."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sitemapsmith.clean.documents import names_a_file
from sitemapsmith.model.records import PageRecord
from sitemapsmith.pages.addresses import Joiner
from sitemapsmith.pages.html import MAX_PAGE_BYTES, unreadable
from sitemapsmith.web.bucket_paths import BucketPath
from sitemapsmith.web.codings import CodingError, decoded
from sitemapsmith.web.copies import fetch

# Added to the name of a page that does not end like one. Its key may be a folder's name as well.
PAGE_ENDING = "~served.html"
_REDIRECT = "WebsiteRedirectLocation"
_NEVER_A_PAGE = re.compile(r"(?i).*\.(?:m?js|map|otf|eot|wasm|br|zst)")


class Mirror:
    """The folder lasts as long as this object. A file that will not be read is left empty."""

    def __init__(self, top: BucketPath, is_read: Callable[[str], bool]) -> None:
        from sitemapsmith.web.s3 import CONNECTIONS

        self._top, self._is_read, self._temporary = top, is_read, TemporaryDirectory()
        self.folder = Path(self._temporary.name)
        self._redirects: dict[str, str] = {}  # by file, as are the failures
        self._failures: dict[str, Exception] = {}
        names = {path.key.removeprefix(top.prefix) for path in top.rglob("*")}
        # A key is any text, so it could lead out of the folder.
        names = {n for n in names if not {"", ".", ".."} & set(n.removesuffix("/").split("/"))}
        self._folders = {str(parent) for name in names for parent in Path(f"{name}x").parents}
        pool = ThreadPoolExecutor(CONNECTIONS)
        try:
            list(pool.map(self._copy, sorted(names)))
        finally:
            pool.shutdown(cancel_futures=True)

    def shown(self, file: str) -> str:
        name = Path(file).relative_to(self.folder).as_posix()
        return str(self._top / name.removesuffix(PAGE_ENDING))

    def as_served(self, record: PageRecord) -> PageRecord:
        file, url = str(record.file), record.url
        if file in self._redirects:
            target = Joiner(url, "utf-8", str)(self._redirects[file])
            return PageRecord(url, file, status=301, redirect=target or url)
        if file in self._failures:
            return unreadable(url, self._failures[file])._replace(file=file)
        return record

    def _copy(self, name: str) -> None:
        original = self._top.at(f"s3://{self._top.bucket}/{self._top.prefix}{name}")
        is_read = self._is_read(name) and name not in self._folders
        if not is_read and self._is_a_page(original):
            name, is_read = name + PAGE_ENDING, True
        path = self.folder / name
        is_a_folder = name in self._folders or name.endswith("/")
        if is_a_folder or not path.resolve().is_relative_to(self.folder.resolve()):
            return
        with self._top.asking():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        if is_read:
            self._read(original, path)

    def _is_a_page(self, original: BucketPath) -> bool:
        if names_a_file(original.key) or _NEVER_A_PAGE.fullmatch(original.key):
            return False
        with original.asking(), suppress(FileNotFoundError, PermissionError):
            about: dict[str, Any] = original.s3.call("head_object", Key=original.key)
            return "html" in about.get("ContentType", "").lower() or _REDIRECT in about
        return False

    def _read(self, original: BucketPath, path: Path) -> None:
        try:
            about = fetch(original, path)
            if _REDIRECT in about:
                self._redirects[str(path)] = about[_REDIRECT]
            elif coding := about.get("ContentEncoding"):
                path.write_bytes(decoded(path.read_bytes(), coding, MAX_PAGE_BYTES))
        except (CodingError, FileNotFoundError) as error:
            self._failures[str(path)] = error
