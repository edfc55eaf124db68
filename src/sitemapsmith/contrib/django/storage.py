"""Publish to a Django `Storage`, by giving it the interface of a store."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, InvalidStorageError, Storage, storages

from sitemapsmith.model.errors import UsageError
from sitemapsmith.publish.folder import FolderStore
from sitemapsmith.publish.lease import LOCK_NAME, Held, Lease
from sitemapsmith.publish.store import (
    FileVersion,
    Store,
    content_type,
    may_be_host,
    may_be_ours,
    staged_name,
)
from sitemapsmith.text.messages import Message, cause_of
from sitemapsmith.xml.packing import is_packed, packed, unpacked

# The view serves this folder at the site's root, so it must be one that no upload can reach.
DEFAULT_FOLDER = "sitemaps"
_BACKUP = ".sitemapsmith.old-"
_S3_STORAGE = "storages.backends.s3.S3Storage"


def store_in(given: str | Storage, folder: str, headers: dict[str, str], entry_point: str) -> Store:
    """A disk and a bucket can rename and lock, which the interface of a `Storage` cannot."""
    try:
        storage = storages[given] if isinstance(given, str) else given
    except InvalidStorageError as error:
        raise UsageError(
            Message(
                "The storage {given} cannot be used: {cause}",
                given=str(given),
                cause=cause_of(error),
            )
        ) from None
    folder = folder.strip("/")
    if "://" in folder or ".." in folder.split("/"):
        raise UsageError(Message("With a storage, out is a folder within it, such as sitemaps."))
    if isinstance(storage, FileSystemStorage):
        return FolderStore(Path(storage.path(folder)))
    kinds = (f"{kind.__module__}.{kind.__name__}" for kind in storage.__class__.__mro__)
    if _S3_STORAGE in kinds:
        return _bucket_store(storage, folder, headers, entry_point)
    return StorageStore(storage, folder)


def _bucket_store(storage: Any, folder: str, headers: dict[str, str], entry_point: str) -> Store:
    from sitemapsmith.publish.bucket import BucketStore
    from sitemapsmith.web.bucket_paths import BucketPath
    from sitemapsmith.web.s3 import S3

    s3 = S3(storage.bucket_name, storage.connection.meta.client)
    top = BucketPath(storage.bucket_name, storage.location.strip("/"), s3) / folder
    its_own = {"ACL": storage.default_acl} if storage.default_acl else {}
    its_own |= storage.get_object_parameters(top.prefix + entry_point)
    return BucketStore(top, its_own | headers, entry_point)


class StorageStore:
    """Some storages overwrite no file. While one is deleted and saved again, a backup is read."""

    def __init__(self, storage: Storage, folder: str) -> None:
        self.location = f"{storage.__class__.__name__}:{folder}"
        self._storage, self._prefix = storage, f"{folder}/" if folder else ""
        self._lease: Lease | None = None

    @contextmanager
    def lock(self) -> Iterator[None]:
        lease = Lease(_LockFile(StorageStore(self._storage, self._prefix[:-1])), self.location)
        with lease.held():
            self._lease = lease
            try:
                self._finish_replacing()
                yield
            finally:
                self._lease = None

    def names(self) -> list[str]:
        names = {name.replace(_BACKUP, "") for name in self._stored_names()}
        return sorted(filter(may_be_ours, names))

    def read(self, name: str, length: int = -1) -> bytes | None:
        data = self._stored(name)
        # Google's and Azure's storages hand a .gz file back inflated.
        if data and not is_packed(data):
            data = packed(name, [data])
        return data if data is None or length < 0 else data[:length]

    def version(self, name: str) -> FileVersion | None:
        """Tell versions apart by their content, as a storage's times may be too coarse."""
        if (data := self._stored(name)) is None:
            return None
        modified = None
        with suppress(OSError), _as_os_errors():
            modified = self._storage.get_modified_time(self._path(name)).timestamp()
        return FileVersion(modified, hashlib.sha256(data).hexdigest()[:32])

    def holds(self, name: str, data: bytes) -> bool:
        stored = self._stored(name)
        return stored is not None and (stored == data or stored == unpacked(data, len(stored) + 1))

    def stage(self, name: str, data: bytes) -> None:
        self._delete(self._path(staged_name(name)))
        self._save(self._path(staged_name(name)), data)

    def commit(self, name: str) -> None:
        self.copy(staged_name(name), name)
        self.remove(staged_name(name))

    def put(self, name: str, data: bytes) -> None:
        path, backup = self._path(name), self._path(name, _BACKUP)
        with _as_os_errors():
            is_in_the_way = self._storage.get_available_name(path) != path
        if is_in_the_way and (old := self.read(name)) is not None:
            self._delete(backup)
            self._save(backup, old)
            self._delete(path)
        self._save(path, data)
        if is_in_the_way:
            self._delete(backup)

    def copy(self, name: str, other: str) -> None:
        if (data := self.read(name)) is None:
            raise FileNotFoundError(Message("{name} has gone", name=name))
        self.put(other, data)

    def remove(self, name: str) -> None:
        self._delete(self._path(name, _BACKUP))
        self._delete(self._path(name))

    def _stored(self, name: str) -> bytes | None:
        # The file may come back, and its copy go, between the first two looks.
        for path in (self._path(name), self._path(name, _BACKUP), self._path(name)):
            with _as_os_errors(), suppress(FileNotFoundError):
                if self._storage.exists(path):
                    with self._storage.open(path, "rb") as file:
                        return bytes(file.read())
        return None

    def _finish_replacing(self) -> None:
        """Restore any file of which a killed build has left only the backup."""
        names = self._stored_names()
        if not any(name.endswith(LOCK_NAME) and "/" not in name for name in names):
            raise OSError(Message("its listdir() does not show a file that was just saved"))
        for backup in (name for name in names if _BACKUP in name):
            if may_be_ours(name := backup.replace(_BACKUP, "")):
                with _as_os_errors():
                    is_missing = not self._storage.exists(self._path(name))
                if is_missing:
                    self.copy(backup, name)
                self._delete(self._path(backup))

    def _stored_names(self) -> list[str]:
        with _as_os_errors(), suppress(FileNotFoundError):
            folders, names = self._storage.listdir(self._prefix)
            for host in filter(may_be_host, folders):
                names += (f"{host}/{name}" for name in self._storage.listdir(self._path(host))[1])
            # Azure's gives whole paths, at any depth.
            whole = f"{getattr(self._storage, 'location', '')}/{self._prefix}".lstrip("/")
            paths = (name.removeprefix(whole).rpartition("/") for name in names)
            return [top + slash + last for top, slash, last in paths if not top or may_be_host(top)]
        return []

    def _path(self, name: str, start: str = "") -> str:
        return self._prefix + staged_name(name, start)

    def _save(self, path: str, data: bytes) -> None:
        content = ContentFile(data)
        content.content_type = content_type(path)  # type: ignore[attr-defined]
        with self._changing():
            if (saved := self._storage.save(path, content)) != path:
                self._storage.delete(saved)
                raise FileExistsError(
                    Message("the storage saved {path} as {saved}", path=path, saved=saved)
                )

    def _delete(self, path: str) -> None:
        with self._changing(), suppress(FileNotFoundError):
            if self._storage.exists(path):
                self._storage.delete(path)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        if self._lease:
            self._lease.confirm()
        with _as_os_errors():
            yield


class _LockFile:
    """This keeps the lock in a Django storage, which has no conditional writes."""

    def __init__(self, store: StorageStore) -> None:
        self._store = store

    def read(self) -> Held | None:
        data = self._store.read(LOCK_NAME)
        return None if data is None else Held(data, "")

    def write(self, data: bytes, over: str | None) -> None:
        self._store.put(LOCK_NAME, data)

    def remove(self) -> None:
        self._store.remove(LOCK_NAME)


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """Each storage raises the errors of its own service's library."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        raise OSError(f"{type(error).__name__}: {error}") from error
