"""Pages on their way from another process, or to a temporary file. Never a stored format."""

import pickle
from typing import Any

from zlib_ng import zlib_ng


def compressed(value: object) -> bytes:
    """For what has to wait. A site's URLs are so alike that they shrink to a tenth."""
    return zlib_ng.compress(pickle.dumps(value), 1)


def decompressed(data: bytes) -> Any:
    return pickle.loads(zlib_ng.decompress(data))
