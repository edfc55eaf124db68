"""This module makes an S3 bucket a store.

Each object is uploaded under a hidden name, and then copied into place.
"""

import hashlib
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.publish.lease import LOCK_NAME, Held, Lease
from sitemapsmith.publish.store import (
    FileVersion,
    content_type,
    may_be_host,
    may_be_ours,
    staged_name,
)
from sitemapsmith.text.messages import Message
from sitemapsmith.web.bucket_paths import BucketPath

_GIVEN_ACL = "sitemapsmith-acl"  # in an object's metadata, as grants do not name their ACL
# The owner of an object may have set these, so a new version of it keeps them.
_KEPT_HEADERS = ("CacheControl", "ContentDisposition", "ContentLanguage", "Metadata")
_HEADERS_OF_CONTENT = ("ContentType", "ContentEncoding")
# These say how an object is stored. A copy does not inherit them, and a policy may demand them.
_STORAGE = ("ServerSideEncryption", "SSEKMSKeyId", "BucketKeyEnabled", "StorageClass")
_GRANTS = {
    "READ": "GrantRead",
    "READ_ACP": "GrantReadACP",
    "WRITE_ACP": "GrantWriteACP",
    "FULL_CONTROL": "GrantFullControl",
}


class BucketStore:
    """This is the `Store` for a prefix in a bucket.

    `headers` are those to set, in botocore's names. A new object is like the `entry_point`.
    """

    def __init__(
        self, top: BucketPath, headers: Mapping[str, Any], entry_point: str = ENTRY_POINT
    ) -> None:
        self.location = str(top)
        self._top, self._s3, self._entry_point = top, top.s3, entry_point
        self._headers = dict(headers)
        self._acl = self._headers.pop("ACL", None)
        self._lease: Lease | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lease": None}

    @contextmanager
    def lock(self) -> Iterator[None]:
        lease = Lease(_LockObject(self._top / LOCK_NAME, _storage_in(self._headers)), self.location)
        with lease.held():
            self._lease = lease
            try:
                yield
            finally:
                self._lease = None

    def names(self) -> list[str]:
        start = len(self._top.prefix)
        keys, folders = self._s3.list(self._top.prefix)
        for folder in folders:
            keys += self._s3.list(folder).keys if may_be_host(folder[start:-1]) else ()
        return sorted(key[start:] for key in keys if may_be_ours(key))

    def read(self, name: str, length: int = -1) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._s3.read(self._key(name), length)
        return None

    def version(self, name: str) -> FileVersion | None:
        if about := self._about(name):
            return FileVersion(about["LastModified"].timestamp(), about["ETag"].strip('"'))
        return None

    def holds(self, name: str, data: bytes) -> bool:
        about = self._about(name)
        if about.get("ContentLength") != len(data) or not self._is_as_asked(name, about):
            return False
        # An ETag is the MD5 only of a plain upload, so a mismatch proves nothing.
        digest = hashlib.md5(data, usedforsecurity=False).hexdigest()
        return digest in about.get("ETag", "") or self.read(name) == data

    def stage(self, name: str, data: bytes) -> None:
        self._upload(staged_name(name), data, self._headers_for(name))

    def commit(self, name: str) -> None:
        self._copy(staged_name(name), name, like=name)
        self.remove(staged_name(name))

    def put(self, name: str, data: bytes) -> None:
        self._upload(name, data, self._headers_for(name) | self._access_of(name))

    def copy(self, name: str, other: str) -> None:
        self._copy(name, other, like=name)

    def remove(self, name: str) -> None:
        self._s3.delete(self._key_to_change(name))

    def _upload(self, name: str, data: bytes, headers: dict[str, Any]) -> None:
        self._s3.put(self._key_to_change(name), data, **headers)

    def _copy(self, source: str, target: str, like: str) -> None:
        """A copy has its source's headers, but only the access that it is given."""
        asked = {} if _is_theirs(like) else _storage_in(self._headers)
        headers = _storage_in(self._about(source)) | asked | self._access_of(like)
        original = {"Bucket": self._top.bucket, "Key": self._key(source)}
        self._s3.call(
            "copy_object", Key=self._key_to_change(target), CopySource=original, **headers
        )

    def _is_as_asked(self, name: str, about: Mapping[str, Any]) -> bool:
        cache = self._headers.get("CacheControl")
        has_acl = self._acl in (None, about.get("Metadata", {}).get(_GIVEN_ACL))
        return _is_theirs(name) or (has_acl and cache in (None, about.get("CacheControl")))

    def _headers_for(self, name: str) -> dict[str, Any]:
        about, kept = self._about(name), (*_KEPT_HEADERS, *_STORAGE)
        headers = {"ContentType": content_type(name)}
        if about and _is_theirs(name):
            if about.get("ContentEncoding", "").lower() not in ("", "gzip", "identity"):
                raise UsageError(
                    Message(
                        "{location}/{name} is stored as {coding}, so --robots would damage it. "
                        "Nothing was published. Add the Sitemap line to it yourself.",
                        location=self.location,
                        name=name,
                        coding=about["ContentEncoding"],
                    )
                )
            return headers | {n: about[n] for n in (*kept, *_HEADERS_OF_CONTENT) if n in about}
        found = {header: about[header] for header in kept if header in about} | self._headers
        if self._acl:
            found["Metadata"] = found.get("Metadata", {}) | {_GIVEN_ACL: self._acl}
        return {n: value for n, value in found.items() if n not in _HEADERS_OF_CONTENT} | headers

    def _about(self, name: str) -> dict[str, Any]:
        with suppress(FileNotFoundError):
            return self._s3.call("head_object", Key=self._key(name))
        return {}

    def _access_of(self, name: str) -> dict[str, str]:
        """Return the ACL that was asked for, or else the object's grants, or the entry point's."""
        if self._acl and not (_is_theirs(name) and self._about(name)):
            return {"ACL": self._acl}
        acl: dict[str, Any] = {}
        folder = name[: name.rfind("/") + 1]
        for model in dict.fromkeys([name, folder + self._entry_point, folder + ENTRY_POINT]):
            # Where a policy gives access instead, reading an ACL may be denied or unknown.
            with suppress(OSError):
                acl = acl or self._s3.call("get_object_acl", Key=self._key(model))
        owner, grants = acl.get("Owner", {}).get("ID"), acl.get("Grants", [])
        if all(grant["Grantee"].get("ID") == owner for grant in grants):
            return {}  # a bucket that has ACLs off refuses even a request for this default
        grantees: defaultdict[str, list[str]] = defaultdict(list)
        for grant in grants:
            who = grant["Grantee"]
            if header := _GRANTS.get(grant["Permission"]):
                name = f'uri="{who["URI"]}"' if "URI" in who else f'id="{who["ID"]}"'
                grantees[header].append(name)
        return {header: ",".join(names) for header, names in grantees.items()}

    def _key(self, name: str) -> str:
        return self._top.prefix + name

    def _key_to_change(self, name: str) -> str:
        if self._lease:
            self._lease.confirm()
        return self._key(name)


@dataclass(frozen=True)
class _LockObject:
    path: BucketPath
    headers: dict[str, Any]

    def read(self) -> Held | None:
        with suppress(FileNotFoundError):
            tag = self.path.s3.get(self.path.key, file := io.BytesIO())["ETag"]
            return Held(file.getvalue(), tag)
        return None

    def write(self, data: bytes, over: str | None) -> None:
        self.path.s3.put_over(over, self.path.key, data, **self.headers)

    def remove(self) -> None:
        self.path.s3.delete(self.path.key)


def _storage_in(headers: Mapping[str, Any]) -> dict[str, Any]:
    return {name: headers[name] for name in _STORAGE if name in headers}


def _is_theirs(name: str) -> bool:
    """Tell whether the object is robots.txt, whose headers and access we leave alone.

    robots.txt stays as its owner set it.
    """
    return name.endswith("robots.txt")
