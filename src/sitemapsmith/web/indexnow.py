"""The IndexNow protocol."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, lru_cache, partial

import orjson

from sitemapsmith.clean.origins import host_of, origin_of, parse_web_url
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import HttpOptions
from sitemapsmith.model.results import Submission
from sitemapsmith.text.encoding import percent_encode
from sitemapsmith.text.messages import Message
from sitemapsmith.text.secrets import hide_secrets
from sitemapsmith.web.client import NO_BODY, Client

ENDPOINT = "https://api.indexnow.org/indexnow"
MAX_URLS = 10_000
NO_HOST = "(no host)"
_SECRET = "with a password or a token; if that is no secret, name it in --keep-param"
_PARTS = re.compile(r"^((?:\w+://[^/?#]*)?)([^#]*)")
_MEANINGS = {
    200: "accepted",
    202: "accepted; the key has yet to be verified",
    400: "refused as malformed; check --endpoint",
    403: "the key was refused; serve it as /KEY.txt on this host, with the key as its only text",
    422: "the URLs or --key-location are not of this host, or the key is not of the right form",
    429: "too many requests; try again later",
}


class IndexNow:
    def __init__(
        self,
        key: str | None,
        key_location: str | None,
        endpoint: str | None,
        timeout: float,
        holds_secret: Callable[[str], bool],
    ) -> None:
        if not key or not re.fullmatch(r"[A-Za-z0-9-]{8,128}", key):
            raise UsageError(
                Message(
                    "IndexNow needs --key, of 8 to 128 letters, digits and hyphens. To make one: "
                    "sitemapsmith notify --make-key FOLDER"
                )
            )
        self._key, self._key_location, self._holds_secret = key, key_location, holds_secret
        # Credentials are for the sitemaps' own site, so this client has none.
        self._client = Client(endpoint or ENDPOINT, None, HttpOptions(timeout=timeout))

    def tell(self, urls: Iterable[str], site: Site | None, dry_run: bool) -> list[Submission]:
        ready, results = _submissions(urls, self._key_location, site, self._holds_secret)
        refused: set[str] = set()
        with self._client as client:
            for submission, key_url in ready:
                if not dry_run and submission.host not in refused:
                    submission = client.run(self._submit(submission, key_url))
                    if not submission.accepted:
                        refused.add(submission.host)
                results.append(submission)
        return results

    async def _submit(self, submission: Submission, key_url: str | None) -> Submission:
        message = {"host": submission.host, "key": self._key, "urlList": submission.urls}
        if key_url:
            message["keyLocation"] = key_url
        headers, client = {"Content-Type": "application/json; charset=utf-8"}, self._client
        response = await client.request(client.target, NO_BODY, headers, orjson.dumps(message))
        meaning = _MEANINGS.get(response.status) or f"failed: {response.failure.message}"
        return replace(submission, status=response.status, message=meaning)


def address_to_send(url: str) -> str | None:
    """Return the URL as a crawler asks for it, or None if it is relative or has a user name."""
    start, rest = _PARTS.split(url)[1:3]
    origin, path = _origin(start), rest if rest.startswith("/") else f"/{rest}"
    return origin + percent_encode(path) if origin else None


@lru_cache(maxsize=1024)
def _origin(start: str) -> str | None:
    url = parse_web_url(start)
    return None if url is None or url.username or url.password else url.origin


def _submissions(
    urls: Iterable[str],
    key_location: str | None,
    site: Site | None,
    holds_secret: Callable[[str], bool],
) -> tuple[list[tuple[Submission, str | None]], list[Submission]]:
    """Return the submissions to send, each with any key's address, and those that cannot be."""
    by_host: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
    unfit: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    key_url_of = cache(partial(_key_url, key_location, site))
    for url in urls:
        if (address := address_to_send(url)) is None:
            unfit[NO_HOST, "not absolute, or with credentials"].append(hide_secrets(url))
            continue
        origin = origin_of(address)
        host, key_url = host_of(origin), key_url_of(origin)
        if holds_secret(address):
            unfit[host, _SECRET].append(hide_secrets(address))
        elif key_url and not address.startswith(key_url[: key_url.rindex("/") + 1]):
            unfit[host, "a key covers only the host and folder of --key-location"].append(address)
        else:
            by_host[host, key_url].append(address)
    ready = [
        (Submission(host, listed[start : start + MAX_URLS]), key_url)
        for (host, key_url), listed in by_host.items()
        for start in range(0, len(listed), MAX_URLS)
    ]
    unsent = [Submission(h, urls, None, f"not sent: {why}") for (h, why), urls in unfit.items()]
    return ready, unsent


def _key_url(key_location: str | None, site: Site | None, origin: str) -> str | None:
    if key_location is None:
        return None
    is_own = site and site.base_url.startswith(f"{origin}/")
    key_url = parse_web_url(key_location, site.base_url if site and is_own else origin)
    if key_url is None:
        raise UsageError(Message("--key-location is the address of the key's file, or its path."))
    return key_url.origin + key_url.pathname
