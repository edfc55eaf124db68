"""The limit on a ZIP archive, which a workbook is too."""

from pathlib import Path
from zipfile import ZipFile

from sitemapsmith.model.errors import UsageError

MAX_INFLATED_BYTES = 4 << 30


def refuse_huge_archive(archive: ZipFile, path: Path) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_INFLATED_BYTES:
        raise UsageError(f"{path} inflates to over 4 GiB. Save it as CSV instead.")
