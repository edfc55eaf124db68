"""Requests to an S3 bucket. Every failure is an `OSError`."""

import base64
import errno
import hashlib
import io
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import IO, Any, NamedTuple

from sitemapsmith.model.errors import missing_extra
from sitemapsmith.text.messages import Message, cause_of, joined

try:
    import botocore.session
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
except ImportError:
    raise missing_extra("s3", "s3://") from None

CONNECTIONS = 16
_CONDITION_FAILED = ("PreconditionFailed", "ConditionalRequestConflict")
_ERROR_NUMBERS = {
    403: errno.EACCES,
    416: errno.ERANGE,
    429: errno.EBUSY,
    "NotImplemented": errno.ENOTSUP,
}
_PIECE_BYTES = 1 << 20
_ATTEMPTS = 8
_PAUSE_SECONDS = 1.0
_SETTINGS = Config(
    max_pool_connections=CONNECTIONS,
    # Other services reject the checksums that Amazon's client adds unasked. All take Content-MD5.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class Listing(NamedTuple):
    keys: list[str]
    folders: list[str]  # each ends in a slash


class S3:
    """One bucket. It is picklable, and makes its own `client` unless it is given one."""

    def __init__(self, bucket: str, client: Any = None) -> None:
        self.bucket = bucket
        if client:
            self._client = client

    def __getstate__(self) -> dict[str, str]:
        return {"bucket": self.bucket}

    @cached_property
    def _client(self) -> Any:
        try:
            return botocore.session.get_session().create_client("s3", config=_SETTINGS)
        except ValueError:  # its message repeats the address, which may hold a password
            raise OSError(errno.EINVAL, Message("AWS_ENDPOINT_URL is not a web address")) from None

    def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        """A missing object is a `FileNotFoundError`, and a failed condition a `FileExistsError`."""
        try:
            return self._call_patiently(method, arguments)
        except PermissionError as error:
            if method not in ("get_object", "head_object"):
                raise
            raise self._explained(error, arguments["Key"]) from None

    def _call_patiently(self, method: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """R2 takes one write a second to a key, and botocore's own pauses may be shorter."""
        attempts_left = _ATTEMPTS
        while True:
            try:
                with self._plain_errors():
                    return dict(getattr(self._client, method)(Bucket=self.bucket, **arguments))
            except OSError as error:
                attempts_left -= 1
                if error.errno != errno.EBUSY or not attempts_left:
                    raise
            time.sleep(_PAUSE_SECONDS * (1 + random.random()))

    def _explained(self, refusal: PermissionError, key: str) -> OSError:
        """Without the right to list the whole bucket, a key that is missing is refused too."""
        try:
            listing = self._call_patiently("list_objects", {"Prefix": key, "MaxKeys": 1})
        except PermissionError:
            right = Message("it needs s3:GetObject and s3:ListBucket for {key}", key=key)
            return PermissionError(errno.EACCES, joined("; ", [cause_of(refusal), right]))
        if key in (item["Key"] for item in listing.get("Contents", ())):
            return refusal
        return FileNotFoundError(errno.ENOENT, Message("No such file or directory"))

    def get(self, key: str, file: IO[bytes], **arguments: Any) -> dict[str, Any]:
        """Write the object into `file`, and return its headers."""
        answer = self.call("get_object", Key=key, **arguments)
        with self._plain_errors():
            file.writelines(answer.pop("Body").iter_chunks(_PIECE_BYTES))
        return answer

    def read(self, key: str, length: int = -1) -> bytes:
        file, part = io.BytesIO(), {} if length < 0 else {"Range": f"bytes=0-{length - 1}"}
        try:
            self.get(key, file, **part)
        except OSError as error:
            if error.errno != errno.ERANGE:  # which any range of an empty object is
                raise
        return file.getvalue()

    def put(self, key: str, data: bytes, **headers: Any) -> str:
        """Write the object, and return its new ETag."""
        # A storage's own client may add a checksum, and R2 refuses a request with two.
        with self._plain_errors():
            setting = getattr(self._client.meta.config, "request_checksum_calculation", None)
        if setting != "when_supported":
            digest = hashlib.md5(data, usedforsecurity=False).digest()
            headers["ContentMD5"] = base64.b64encode(digest).decode()
        answer = self.call("put_object", Key=key, Body=data, **headers)
        return str(answer["ETag"])

    def put_over(self, tag: str | None, key: str, data: bytes, **headers: Any) -> str:
        """Write only over this ETag, or with None over no object. Some services ignore that."""
        condition = {"IfMatch": tag} if tag else {"IfNoneMatch": "*"}
        try:
            return self.put(key, data, **condition, **headers)
        except FileExistsError:
            if tag:  # Ceph takes an ETag only without its quotes
                with suppress(OSError):
                    return self.put(key, data, IfMatch=tag.strip('"'), **headers)
            raise
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
        return self.put(key, data, **headers)

    def delete(self, key: str) -> None:
        try:
            self.call("delete_object", Key=key)
        except FileNotFoundError:  # Google's answer, where Amazon's is a success
            return

    def list(self, prefix: str, is_deep: bool = False) -> Listing:
        """List by the first version of this request, as Naver Cloud lacks the second."""
        found = Listing([], [])
        asked = {"Bucket": self.bucket, "Prefix": prefix} | ({} if is_deep else {"Delimiter": "/"})
        with self._plain_errors():
            for page in self._client.get_paginator("list_objects").paginate(**asked):
                found.keys.extend(item["Key"] for item in page.get("Contents", ()))
                found.folders.extend(item["Prefix"] for item in page.get("CommonPrefixes", ()))
        return found

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            code, message = (error.response["Error"].get(key, "") for key in ("Code", "Message"))
            status = error.response["ResponseMetadata"].get("HTTPStatusCode")
            if code == "NoSuchBucket":
                raise OSError(
                    errno.ENXIO, Message("there is no bucket {bucket}", bucket=self.bucket)
                ) from None
            if code in _CONDITION_FAILED:
                raise FileExistsError(errno.EEXIST, Message("another job has changed it")) from None
            if status == 404:
                raise FileNotFoundError(
                    errno.ENOENT, Message("No such file or directory")
                ) from None
            number = _ERROR_NUMBERS.get(code) or _ERROR_NUMBERS.get(status, errno.EIO)
            raise OSError(number, f"{message} ({code})" if message else code) from None
        except NoCredentialsError:
            cause = Message(
                "there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
            raise PermissionError(errno.EACCES, cause) from None
        except BotoCoreError as error:
            raise OSError(errno.EIO, " ".join(str(error).split())) from None
