"""The IndexNow protocol."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial

import orjson

from sitemapsmith.clean.origins import parse_web_url
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.text.encoding import percent_encode
from sitemapsmith.text.secrets import hide_secrets, holds_secret
from sitemapsmith.web.body import NO_BODY
from sitemapsmith.web.client import Client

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


def submissions(
    urls: Iterable[str], key_location: str | None, site: Site | None
) -> tuple[list[tuple[Submission, str | None]], list[Submission]]:
    """Those to send, each with its key's address if one is given, and those that cannot be."""
    by_host: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
    unfit: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    about = cache(partial(_about_origin, key_location, site))
    for url in urls:
        start, rest = _PARTS.split(url)[1:3]
        origin, host, key_url = about(start)
        address = origin + percent_encode(rest or "/")
        if not origin or holds_secret(rest):
            unfit[NO_HOST, "not absolute, or with credentials"].append(hide_secrets(url))
        elif key_url and not address.startswith(key_url[: key_url.rindex("/") + 1]):
            unfit[host, "a key covers only the host and folder of --key-location"].append(address)
        else:
            by_host[host, key_url].append(address)
    ready = [
        (Submission(host, listed[start : start + MAX_URLS]), key_url)
        for (host, key_url), listed in by_host.items()
        for start in range(0, len(listed), MAX_URLS)
    ]
    return ready, [
        Submission(h, urls, None, f"not sent: {why}") for (h, why), urls in unfit.items()
    ]


def _about_origin(
    key_location: str | None, site: Site | None, start: str
) -> tuple[str, str, str | None]:
    """The origin that a URL starts with, its host, and where its key is."""
    url = parse_web_url(start)
    if url is None or url.username or url.password:
        return "", NO_HOST, None
    if key_location is None:
        return url.origin, url.host, None
    is_own = site and site.base_url.startswith(f"{url.origin}/")
    key_url = parse_web_url(key_location, site.base_url if site and is_own else url.origin)
    if key_url is None:
        raise UsageError("--key-location is the address of the key's file, or its path.")
    return url.origin, url.host, key_url.origin + key_url.pathname


async def submit(client: Client, batch: Submission, key: str, key_url: str | None) -> Submission:
    message = {"host": batch.host, "key": key, "urlList": batch.urls}
    if key_url:
        message["keyLocation"] = key_url
    headers = {"Content-Type": "application/json; charset=utf-8"}
    response = await client.request(client.target, NO_BODY, headers, orjson.dumps(message))
    meaning = _MEANINGS.get(response.status) or f"failed: {response.problem}"
    return Submission(batch.host, batch.urls, response.status, meaning)
