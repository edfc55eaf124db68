"""This module chooses the store that an address means."""

from collections.abc import Mapping
from pathlib import Path

from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.publish.folder import FolderStore
from sitemapsmith.publish.store import Store
from sitemapsmith.text.messages import Message
from sitemapsmith.web.bucket_paths import AnyPath, any_path, is_bucket


def store_at(
    folder: AnyPath, headers: Mapping[str, str] | None = None, entry_point: str = ENTRY_POINT
) -> Store:
    if isinstance(folder, Path):
        return FolderStore(folder)
    from sitemapsmith.publish.bucket import BucketStore

    return BucketStore(folder, headers or {}, entry_point)


def out_folder(out: str) -> AnyPath:
    if "://" in out and not is_bucket(out):
        raise UsageError(
            Message("--out is a folder or s3://bucket/prefix. Give the site as --base-url.")
        )
    folder = any_path(out)
    if (isinstance(folder, Path) and folder.is_file()) or out.endswith((".xml", ".xml.gz")):
        raise UsageError(
            Message(
                "--out is the folder that gets {entry_point}, but {out} names a file. For a "
                "sitemap of another name, add --name.",
                entry_point=ENTRY_POINT,
                out=out,
            )
        )
    return folder
