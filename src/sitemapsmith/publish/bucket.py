"""An S3 bucket as a store. Each object is uploaded under a hidden name, then copied into place."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from sitemapsmith.model.errors import UsageError, missing_extra
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.publish.store import STAGED, may_be_host

try:
    import fsspec
    import s3fs  # noqa: F401
    from botocore.exceptions import BotoCoreError
except ImportError:
    raise missing_extra("s3", "--out s3://") from None

# No Content-Encoding for .gz: a client would inflate it unasked, and still see the name .gz.
_CONTENT_TYPES = {
    "xml": "application/xml; charset=utf-8",
    "gz": "application/gzip",
    "css": "text/css; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
}
# What the owner of an object may have set, and a new version of it keeps.
_KEPT_HEADERS = ("CacheControl", "ContentDisposition", "ContentLanguage", "Metadata")
_HEADERS_OF_CONTENT = ("ContentType", "ContentEncoding")
_ENCRYPTION = ("ServerSideEncryption", "SSEKMSKeyId")
_GRANTS = {
    "READ": "GrantRead",
    "READ_ACP": "GrantReadACP",
    "WRITE_ACP": "GrantWriteACP",
    "FULL_CONTROL": "GrantFullControl",
}


class BucketStore:
    def __init__(self, location: str) -> None:
        self.location = location.rstrip("/")
        self._root = self.location.removeprefix("s3://")
        if not self._root or {"@", ":"} & set(self._root.partition("/")[0]):
            raise UsageError(
                "--out takes s3://BUCKET/PREFIX. Credentials and the endpoint come from "
                "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
            )
        self._filesystem: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_filesystem": None}

    def lock(self) -> AbstractContextManager[None]:
        return nullcontext()

    def names(self) -> list[str]:
        return self._find("sitemap")

    def _find(self, start: str) -> list[str]:
        top = self._list("")
        hosts = [name for name, is_file in top.items() if not is_file and may_be_host(name)]
        found = top | dict(item for host in hosts for item in self._list(host).items())
        files = (name for name, is_file in found.items() if is_file)
        return sorted(name for name in files if name.rpartition("/")[2].startswith(start))

    def read(self, name: str, length: int = -1) -> bytes | None:
        with self._s3() as s3, suppress(FileNotFoundError):
            path = f"{self._root}/{name}"
            if length < 0:
                return bytes(s3.cat_file(path))
            # A range is an error for an empty object.
            return bytes(s3.cat_file(path, start=0, end=length)) if s3.size(path) else b""
        return None

    def holds(self, name: str, data: bytes) -> bool:
        with self._s3() as s3, suppress(FileNotFoundError):
            about = s3.info(f"{self._root}/{name}")
            digest = hashlib.md5(data, usedforsecurity=False).hexdigest()
            # An ETag is the MD5 only of a plain upload, so a mismatch proves nothing.
            is_same_size, tag = about["size"] == len(data), about.get("ETag", "")
            return is_same_size and (digest in tag or self.read(name) == data)
        return False

    def stage(self, name: str, data: bytes) -> None:
        self._upload(_staged(name), data, self._headers_for(name))

    def commit(self, name: str) -> None:
        self._copy(_staged(name), name, like=name)
        self._delete(_staged(name))

    def put(self, name: str, data: bytes) -> None:
        self._upload(name, data, self._headers_for(name) | self._access_of(name))

    def copy(self, name: str, other: str) -> None:
        self._copy(name, other, like=name)

    def remove(self, name: str) -> None:
        self._delete(name)

    def tidy(self) -> None:
        with suppress(OSError):  # an error that stopped the build is the one to report
            for name in self._find(STAGED):
                self._delete(name)

    def _upload(self, name: str, data: bytes, headers: dict[str, Any]) -> None:
        self._call("put_object", name, Body=data, **headers)

    def _copy(self, source: str, target: str, like: str) -> None:
        """A copy has its source's headers, but only the access that it is given."""
        about = self._about(source)
        encryption = {header: about[header] for header in _ENCRYPTION if header in about}
        headers = encryption | self._access_of(like)
        self._call("copy_object", target, CopySource=self._object(source), **headers)

    def _delete(self, name: str) -> None:
        self._call("delete_object", name)

    def _headers_for(self, name: str) -> dict[str, Any]:
        about, kept = self._about(name), (*_KEPT_HEADERS, *_ENCRYPTION)
        is_theirs = name.endswith("robots.txt")
        if is_theirs and about.get("ContentEncoding", "").lower() not in ("", "gzip", "identity"):
            raise UsageError(
                f"{self.location}/{name} is stored as {about['ContentEncoding']}, so --robots "
                "would damage it. Nothing was published. Add the Sitemap line to it yourself."
            )
        headers = (*kept, *_HEADERS_OF_CONTENT) if is_theirs else kept
        own_type = {"ContentType": _CONTENT_TYPES[name.rpartition(".")[2]]}
        return own_type | {header: about[header] for header in headers if header in about}

    def _about(self, name: str) -> dict[str, Any]:
        with suppress(FileNotFoundError):
            return self._call("head_object", name)
        return {}

    def _access_of(self, name: str) -> dict[str, str]:
        """The object's grants, or for a new one those of the sitemap that will name it."""
        acl: dict[str, Any] = {}
        for model in (name, name[: name.rfind("/") + 1] + ENTRY_POINT):
            # Where a policy gives access instead, reading an ACL may be denied or unknown.
            with suppress(OSError):
                acl = acl or self._call("get_object_acl", model)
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

    def _call(self, method: str, name: str, **arguments: Any) -> dict[str, Any]:
        with self._s3() as s3:
            return dict(s3.call_s3(method, **self._object(name), **arguments))

    def _object(self, name: str) -> dict[str, str]:
        bucket, _, key = f"{self._root}/{name}".partition("/")
        return {"Bucket": bucket, "Key": key}

    def _list(self, folder: str) -> dict[str, bool]:
        """Each name in the folder, and whether it is a file."""
        with self._s3() as s3, suppress(FileNotFoundError):
            entries = s3.ls(f"{self._root}/{folder}".rstrip("/"), detail=True)
            return {e["name"].removeprefix(f"{self._root}/"): e["type"] == "file" for e in entries}
        return {}

    @contextmanager
    def _s3(self) -> Iterator[Any]:
        try:
            uncached = {"use_listings_cache": False, "skip_instance_cache": True}
            self._filesystem = self._filesystem or fsspec.filesystem("s3", **uncached)
            yield self._filesystem
        except BotoCoreError as error:
            raise OSError(str(error)) from None


def _staged(name: str) -> str:
    folder, slash, last = name.rpartition("/")
    return folder + slash + STAGED + last
