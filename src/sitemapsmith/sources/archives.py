"""The limit on a ZIP archive, which a workbook is too."""

from zipfile import ZipFile

from sitemapsmith.model.errors import UsageError
from sitemapsmith.web.copies import LocalFile

MAX_INFLATED_BYTES = 4 << 30


def refuse_huge_archive(archive: ZipFile, path: LocalFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_INFLATED_BYTES:
        raise UsageError(f"{path} inflates to over 4 GiB. Save it as CSV instead.")
