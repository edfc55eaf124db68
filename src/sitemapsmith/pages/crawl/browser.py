"""Running a page's scripts in Chromium. Every request that it makes goes through our client."""

import asyncio
import os
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial

from sitemapsmith.clean.origins import parse_web_url
from sitemapsmith.model.errors import UsageError, missing_extra
from sitemapsmith.model.options import CrawlOptions
from sitemapsmith.pages.html import MAX_PAGE_BYTES
from sitemapsmith.text.messages import Message
from sitemapsmith.web.client import USER_AGENT, Body, Client, Response

try:
    from playwright.async_api import Browser, Error, Page, Route, async_playwright
except ImportError:
    raise missing_extra("render", "--render") from None

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
_NEEDED = ("script", "xhr", "fetch", "stylesheet")
_PASSED_ON = ("accept", "content-type")
_QUIET_SECONDS = 0.5  # a page has settled after so long with no request and no change
_GLANCE_SECONDS = 0.05
# A page may show "Loading…" until a timer ends, and make no request meanwhile.
_WATCH = """
(() => {
  const timers = new Map(), start = window.setTimeout, stop = window.clearTimeout;
  let changed = performance.now();
  window.setTimeout = (action, delay, ...rest) => {
    const timer = start(action, delay, ...rest);
    timers.set(timer, performance.now() + (Number(delay) || 0));
    return timer;
  };
  window.clearTimeout = (timer) => { timers.delete(timer); stop(timer); };
  new MutationObserver(() => { changed = performance.now(); })
    .observe(document, {childList: true, characterData: true, subtree: true});
  window.sitemapsmithIsBusy = (quiet, left) => {
    const now = performance.now();
    const isSlight = !document.body || document.body.innerText.length < 200;
    const isWaiting = [...timers.values()].some((end) => end > now && end < now + left);
    return document.readyState != "complete" || now - changed < quiet || (isSlight && isWaiting);
  };
})();
"""


@asynccontextmanager
async def rendering(
    client: Client, options: CrawlOptions
) -> AsyncIterator[Callable[[str, Response], Awaitable[tuple[bytes, str]]]]:
    path = options.chromium or next(filter(None, map(shutil.which, _NAMES)), None)
    async with async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(
                executable_path=path,
                channel=None if path else "chrome",
                # Chromium will not start as root with its sandbox on.
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
                args=["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"],
            )
        except Error as error:
            raise UsageError(
                Message(
                    "--render cannot start Chromium: {cause} Install it or Chrome, or give "
                    "its path with --chromium.",
                    cause=error.message.splitlines()[0],
                )
            ) from None
        try:
            yield partial(_render, browser, client, options.render_wait)
        finally:
            await browser.close()


class _Requests:
    def __init__(self) -> None:
        self._open, self._ended = 0, time.monotonic()

    @contextmanager
    def one_more(self) -> Iterator[None]:
        self._open += 1
        try:
            yield
        finally:
            self._open, self._ended = self._open - 1, time.monotonic()

    @property
    def are_over(self) -> bool:
        return not self._open and time.monotonic() - self._ended >= _QUIET_SECONDS


async def _settle(
    page: Page, requests: _Requests, has_left: Callable[[], bool], most_seconds: float
) -> None:
    """A page that polls or moves never settles, so it is taken as it is in the end."""
    end = time.monotonic() + most_seconds
    while (left := end - time.monotonic()) > 0 and not has_left():
        times = [_QUIET_SECONDS * 1000, left * 1000]
        if requests.are_over and not await page.evaluate("t => sitemapsmithIsBusy(...t)", times):
            return
        await asyncio.sleep(_GLANCE_SECONDS)


async def _render(
    browser: Browser, client: Client, most_seconds: float, address: str, response: Response
) -> tuple[bytes, str]:
    navigations: list[str] = []
    failures: list[str] = []
    requests = _Requests()

    async def answer(route: Route) -> None:
        request, url = route.request, parse_web_url(route.request.url)
        with requests.one_more(), suppress(Error):  # the page may have closed meanwhile
            if request.is_navigation_request() and request.frame.parent_frame is None:
                navigations.append(request.url)
                # "No content" keeps the browser where it is when a script moves on.
                is_first = len(navigations) == 1
                await (_fulfil(route, response) if is_first else route.fulfill(status=204))
            elif url and request.resource_type in _NEEDED and request.method in ("GET", "POST"):
                headers = {key: text for key, text in request.headers.items() if key in _PASSED_ON}
                data = (request.post_data_buffer or b"") if request.method == "POST" else None
                target = client.inward(url.href)
                reply = await client.follow(target, Body(MAX_PAGE_BYTES), headers, data)
                if reply.is_outage and address.startswith(f"{url.origin}/"):
                    failures.append(request.url)
                await (_fulfil(route, reply) if reply.status else route.abort())
            else:
                await route.abort()

    context = await browser.new_context(service_workers="block", user_agent=USER_AGENT)
    try:
        await context.route("**/*", answer)
        await context.add_init_script(_WATCH)
        async with asyncio.timeout(client.timeout + most_seconds):
            page = await context.new_page()
            await page.goto(address, wait_until="commit", timeout=0)
            with suppress(Error):
                await _settle(page, requests, lambda: len(navigations) > 1, most_seconds)
            if len(navigations) > 1:
                return b"", navigations[1]
            await page.wait_for_load_state(timeout=0)
            if failures:
                raise TimeoutError  # without its own scripts or data, the page is not the real one
            return (await page.content()).encode(errors="replace"), page.url
    except Error as error:
        raise TimeoutError from error
    finally:
        await context.close()


async def _fulfil(route: Route, response: Response) -> None:
    kind = response.headers.get("Content-Type")
    await route.fulfill(status=response.status, content_type=kind, body=response.body.read())
