"""The IndexNow protocol."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import orjson

from sitemapsmith.core.encoding import percent_encode
from sitemapsmith.core.errors import UsageError
from sitemapsmith.core.origins import parse_web_url
from sitemapsmith.core.text import hide_secrets
from sitemapsmith.web.client import NO_BODY, Client

ENDPOINT = "https://api.indexnow.org/indexnow"
MAX_URLS = 10_000
NO_HOST = "(no host)"
_PARTS = re.compile(r"^((?:\w+://[^/?#]*)?)([^#]*)")
_MEANINGS = {
    200: "accepted",
    202: "accepted; the key has yet to be verified",
    400: "refused as malformed; check --endpoint",
    403: "the key was refused; serve it as /KEY.txt on this host, with the key as its only text",
    422: "the URLs or --key-location are not of this host, or the key is not of the right form",
    429: "too many requests; try again later",
}


@dataclass(frozen=True)
class Submission:
    """One request. `status` is None if it was not sent, and 0 if it got no answer."""

    host: str
    urls: list[str]
    status: int | None = None
    message: str = "not sent"

    @property
    def accepted(self) -> bool:
        return self.status in (200, 202)


def require_key(key: str | None) -> str:
    if not re.fullmatch(r"[A-Za-z0-9-]{8,128}", key or ""):
        raise UsageError(
            "IndexNow needs --key, of 8 to 128 letters, digits and hyphens. "
            "To make one: sitemapsmith notify --make-key FOLDER"
        )
    return str(key)


def submissions(urls: Iterable[str]) -> Iterator[Submission]:
    by_host: defaultdict[str, list[str]] = defaultdict(list)
    origin_and_host = cache(_origin_and_host)
    for url in urls:
        start, rest = _PARTS.split(url)[1:3]
        origin, host = origin_and_host(start)
        by_host[host].append(origin + percent_encode(rest or "/") if origin else hide_secrets(url))
    if faulty := by_host.pop(NO_HOST, None):
        yield Submission(NO_HOST, faulty, message="not sent: not absolute, or with credentials")
    for host, listed in by_host.items():
        for start in range(0, len(listed), MAX_URLS):
            yield Submission(host, listed[start : start + MAX_URLS])


def _origin_and_host(start: str) -> tuple[str, str]:
    url = parse_web_url(start)
    return (url.origin, url.host) if url and not (url.username or url.password) else ("", NO_HOST)


async def submit(
    client: Client, batch: Submission, key: str, key_location: str | None
) -> Submission:
    message = {"host": batch.host, "key": key, "urlList": batch.urls}
    location = parse_web_url(key_location, batch.urls[0]) if key_location else None
    if location and location.host == batch.host:
        message["keyLocation"] = location.href
    headers = {"Content-Type": "application/json; charset=utf-8"}
    response = await client.request(client.target, NO_BODY, headers, orjson.dumps(message))
    meaning = _MEANINGS.get(response.status) or f"failed: {response.problem}"
    return Submission(batch.host, batch.urls, response.status, meaning)
