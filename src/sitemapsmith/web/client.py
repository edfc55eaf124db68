"""One HTTP client for every job: retries, redirects, limits and who gets the credentials."""

import asyncio
import atexit
import base64
import io
import logging
import os
import re
import tempfile
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple, Self, TypeVar
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import aiohttp
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from sitemapsmith.clean.origins import host_of, origin_of, parse_web_url, require_web_url
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.failures import Cause, Failure, status_failure
from sitemapsmith.model.limits import AGENT
from sitemapsmith.model.options import HttpOptions
from sitemapsmith.model.records import PASSING_STATUSES
from sitemapsmith.policy.robots import MAX_ROBOTS_BYTES, Robots
from sitemapsmith.text.messages import Message, cause_of, verbatim
from sitemapsmith.text.secrets import hide_secrets
from sitemapsmith.version import __version__
from sitemapsmith.web import pace
from sitemapsmith.web.addresses import GuardedResolver
from sitemapsmith.web.codings import CodingError, Decoder, decoder_for
from sitemapsmith.web.staging import AccessToken, ForbiddenAddressError, Inward, Staging

Result = TypeVar("Result")
_log = logging.getLogger(__name__)

USER_AGENT = f"{AGENT}/{__version__} (sitemap builder and checker)"
MAX_REDIRECTS = 10
REDIRECT_LOOP = Failure(
    Message("over {count} redirects, or a loop", count=MAX_REDIRECTS), Cause.REDIRECT_LOOP
)
ATTEMPTS = 3
REDIRECTS = (301, 302, 303, 307, 308)
_MAX_HEADERS = 1000  # a page may have a Link header for each language
_BUSY = (429, 503)
_SHUT = (401, 403, 404)  # how staging answers a request that lacks its access token

_ACCEPTED_CODINGS = "gzip"
_HELD_IN_MEMORY = 16 << 20
_MOST_CODINGS = 3


class Body(NamedTuple):
    """How much of an answer is wanted."""

    max_bytes: int
    timeouts: int = 1  # how many times --timeout the whole of it may take
    wanted: Callable[[str], bool] = lambda content_type: True
    may_cut: bool = False


NO_BODY = Body(0, wanted=lambda content_type: False)


@dataclass
class Response:
    url: str
    status: int = 0  # 0: no whole answer
    headers: MultiMapping[str] = field(default_factory=CIMultiDict)
    body: IO[bytes] = field(default_factory=io.BytesIO)
    error: Failure | None = None
    is_final: bool = False  # the error would only happen again
    location: str | None = None

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_refusal(self) -> bool:
        """The server would not say whether there is a page."""
        return 400 <= self.status < 500 and self.status not in (404, 410, *PASSING_STATUSES)

    @property
    def is_outage(self) -> bool:
        """The server failed, which says nothing about the page."""
        return self.status == 0 or self.status in PASSING_STATUSES or self.status >= 500

    @property
    def failure(self) -> Failure:
        failure = self.error or status_failure(self.status)
        if self.error or self.status not in (401, 403):
            return failure
        message = Message("{why}; --auth or --header gives credentials", why=failure.message)
        return failure._replace(message=message)


class Client:
    """Requests run on a thread of their own, so callers may be plain or inside an event loop."""

    def __init__(self, target: str, site: Site | None, options: HttpOptions) -> None:
        address = require_web_url(target, Message("The address"))
        auth = options.auth
        if address.username or address.password:
            auth = unquote(f"{address.username}:{address.password}")
        target = address.origin + address.pathname + address.search
        self.staging = Staging.between(target, site)
        self._token = AccessToken(target)
        self.inward = Inward(self.staging, self._token)
        self.target = self.inward(target)
        self.timeout, self._rate = options.timeout, options.rate
        self._credentials = _credential_headers(options.headers, auth)
        # An upgrade to https on the same host is still the origin that they were meant for.
        self._trusted = {address.origin, f"https://{address.host}"}
        self._paces: dict[str, pace.Pace] = {}
        self._proxies: dict[str, str | None] = {}

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.submit(self._open()).result()
        # A reading that is left unfinished would close us only once the thread no longer runs.
        atexit.register(self.__exit__)
        return self

    def __exit__(self, *_: object) -> None:
        atexit.unregister(self.__exit__)
        if self._loop.is_closed():
            return
        self.submit(self._close()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def submit(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Wait for the work. If the caller is interrupted, it has stopped before this returns."""
        future = self.submit(work)
        try:
            while not wait([future], timeout=0.2).done:
                pass  # Windows delivers Ctrl-C only between waits
        except BaseException:
            self.submit(_cancel_others()).result()
            raise
        return future.result()

    def start_from(self, url: str) -> None:
        """The job started there, so if that is public, no request may go to a private address."""
        self.run(self._admit(url))

    def outward(self, url: str) -> str:
        return self.staging.outward(url) if self.staging else url

    def pace_of(self, origin: str) -> pace.Pace:
        if origin not in self._paces:
            self._paces[origin] = pace.Pace(1 / self._rate if self._rate else 0)
        return self._paces[origin]

    async def follow(
        self,
        url: str,
        body: Body,
        headers: Mapping[str, str] | None = None,
        data: bytes | None = None,
    ) -> Response:
        """Return the answer at the end of any redirects."""
        for _ in range(MAX_REDIRECTS + 1):
            response = await self.request(url, body, headers, data)
            if response.location is None:
                return response
            url, data = response.location, None
        return Response(url, error=REDIRECT_LOOP, is_final=True)

    async def request(
        self,
        url: str,
        body: Body,
        headers: Mapping[str, str] | None = None,
        data: bytes | None = None,
    ) -> Response:
        """Return one answer, after any retries. A failure is a value. `data` makes it a POST."""
        timing = self.pace_of(origin_of(url))
        for attempt in range(1, ATTEMPTS + 1):
            await timing.wait()
            response = await self._attempt(url, body, headers or {}, data)
            if response.is_final or response.status not in (0, *PASSING_STATUSES):
                timing.recover()
                break
            asked = pace.retry_after(response.headers.get("Retry-After"))
            pause = pace.FIRST_BACKOFF_SECONDS * 2 ** (attempt - 1) if asked is None else asked
            if pause > pace.MAX_WAIT_SECONDS:
                timing.slow_down(0)
                break
            if attempt < ATTEMPTS:
                shown = hide_secrets(url)
                _log.info("%s: %s; asking again in %g s", shown, response.failure.message, pause)
            if response.status in _BUSY:
                timing.slow_down(pause if asked is not None or attempt < ATTEMPTS else 0)
            elif attempt < ATTEMPTS:
                await asyncio.sleep(pause)
        return response

    async def _admit(self, url: str) -> str | None:
        """Raise if the URL's host is out of bounds, or else return the proxy that leads to it."""
        origin = origin_of(url)
        if origin not in self._proxies:
            proxies = {} if proxy_bypass(host_of(origin)) else getproxies()
            proxy = proxies.get(origin.partition(":")[0])
            await self._resolver.admit(re.sub(r":\d+$", "", host_of(origin)), bool(proxy))
            self._proxies[origin] = proxy and (proxy if "://" in proxy else f"http://{proxy}")
        return self._proxies[origin]

    async def _attempt(
        self, url: str, body: Body, headers: Mapping[str, str], data: bytes | None
    ) -> Response:
        seconds = self.timeout * body.timeouts
        try:
            address = self.outward(url)
            is_trusted = origin_of(address) in self._trusted
            async with (
                asyncio.timeout(seconds),
                self._session.request(
                    "GET" if data is None else "POST",
                    URL(self._token.put_on(address) if is_trusted else address, encoded=True),
                    headers={**headers, **(self._credentials if is_trusted else {})},
                    data=data,
                    proxy=await self._admit(address),
                    allow_redirects=False,
                ) as answer,
            ):
                response = await self._receive(url, address, answer, body)
            if response.status in _SHUT and is_trusted and self._token.offer(address):
                return await self._attempt(url, body, headers, data)
            return response
        except ForbiddenAddressError as error:
            return Response(
                url,
                error=Failure(Message("not requested: {cause}", cause=cause_of(error))),
                is_final=True,
            )
        except TimeoutError:
            return Response(
                url,
                error=Failure(
                    Message("timed out; --timeout is {seconds} s", seconds=f"{self.timeout:g}"),
                    Cause.SILENCE,
                ),
            )
        except aiohttp.ClientHttpProxyError as error:
            return Response(
                url, error=Failure(Message("the proxy answered HTTP {status}", status=error.status))
            )
        except (aiohttp.ClientError, OSError, ValueError) as error:
            is_final = isinstance(error, aiohttp.ClientSSLError | ValueError)
            return Response(
                url,
                error=Failure(Message("no answer: {cause}", cause=_cause(error)), Cause.SILENCE),
                is_final=is_final,
            )

    async def _receive(
        self, url: str, address: str, answer: aiohttp.ClientResponse, body: Body
    ) -> Response:
        response = Response(url, answer.status, answer.headers)
        if answer.status in REDIRECTS and (location := answer.headers.get("Location")):
            raw = location.encode("utf-8", "surrogateescape")
            escaped = re.sub(rb"[\x80-\xff]", lambda b: b"%%%02X" % b[0][0], raw)
            target = parse_web_url(escaped.decode(), address)
            if target is None:
                return Response(
                    url, error=Failure(Message("redirects to no web address")), is_final=True
                )
            location = target.origin + target.pathname + target.search
            if location == address:
                self._token.withhold(address)  # the site has sent us to the address without it
            response.location = self.inward(location)
        if not response.is_success or not body.wanted(answer.headers.get("Content-Type", "")):
            return response
        if (file := await _read_body(answer, body)) is None:
            error = Message("over the limit of {limit} MiB", limit=body.max_bytes >> 20)
            return Response(url, error=Failure(error), is_final=True)
        response.body = file
        return response

    async def _open(self) -> None:
        self._resolver = GuardedResolver()
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=self._resolver, limit=0),
            # As a search engine: no cookies, and no language asked for.
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": USER_AGENT, "Accept-Encoding": _ACCEPTED_CODINGS},
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(sock_connect=self.timeout, sock_read=self.timeout),
            max_line_size=1 << 16,
            max_field_size=1 << 16,
            max_headers=_MAX_HEADERS,
        )

    async def _close(self) -> None:
        await _cancel_others()
        await self._session.close()


def _cause(error: Exception) -> Message:
    if any(isinstance(part, Message) for part in error.args):
        return cause_of(error)
    inner = getattr(error, "os_error", error)
    if isinstance(inner, ConnectionError) and inner.errno:
        return cause_of(OSError(inner.errno, os.strerror(inner.errno)))
    text = getattr(inner, "strerror", None) or getattr(inner, "message", None) or inner
    return verbatim(hide_secrets(" ".join(str(text).split()))[:200] or type(error).__name__)


async def _cancel_others() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)


def _credential_headers(lines: Sequence[str], auth: str | None) -> dict[str, str]:
    headers = {}
    for line in lines:
        found = re.fullmatch(r"([\w-]+):[ \t]*([^\r\n\0]*)", line, re.ASCII)
        if found is None:
            raise UsageError(Message("--header takes one line of the form 'Name: value'."))
        headers[found[1].title()] = found[2]
    if auth:
        if ":" not in auth:
            raise UsageError(Message("--auth takes USER:PASSWORD."))
        headers["Authorization"] = "Basic " + base64.b64encode(auth.encode()).decode()
    return headers


async def fetch_robots(client: Client, origin: str) -> Robots:
    """RFC 9309 section 2.3.1: 2xx is a file; 4xx allows all; 5xx or no answer allows nothing."""
    response = await client.follow(f"{origin}/robots.txt", Body(MAX_ROBOTS_BYTES, may_cut=True))
    if response.is_outage and response.failure.cause != Cause.REDIRECT_LOOP:
        return Robots(failure=response.failure.message)
    return Robots(response.body.read())


async def _read_body(answer: aiohttp.ClientResponse, body: Body) -> IO[bytes] | None:
    """Return the body, inflated, or None if it is too large."""
    file: IO[bytes] = io.BytesIO()
    if body.max_bytes > _HELD_IN_MEMORY:
        file = tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY)  # noqa: SIM115
    pieces: AsyncIterator[bytes] = answer.content.iter_any()
    for coding in reversed(answer.headers.get("Content-Encoding", "").split(",")[:_MOST_CODINGS]):
        if decoder := decoder_for(coding):
            pieces = _decoded(pieces, decoder, coding.strip())
    with ExitStack() as unless_returned:
        unless_returned.callback(file.close)
        async for piece in pieces:
            file.write(piece)
            if file.tell() > body.max_bytes:
                if body.may_cut:
                    break
                return None
        unless_returned.pop_all()
    file.seek(0)
    return file


async def _decoded(
    pieces: AsyncIterator[bytes], decoder: Decoder, coding: str
) -> AsyncIterator[bytes]:
    try:
        async for data in pieces:
            for piece in decoder.decode(data):
                yield piece
    except CodingError as error:
        raise aiohttp.ClientPayloadError(cause_of(error)) from None
    if not decoder.is_whole:
        raise aiohttp.ClientPayloadError(Message("the {coding} body is cut off", coding=coding))
