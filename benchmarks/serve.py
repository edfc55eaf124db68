"""A generated site on loopback that answers after a delay. `python serve.py PORT SIZE SECONDS`."""

import asyncio
import itertools
import re
import sys

from aiohttp import web
from data import board_page, html_page

port, size, delay = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
hits = itertools.count()


async def answer(request):
    if request.path == "/view.php" and "no" in request.query:
        text = board_page(int(request.query["no"]), size, next(hits))
        return web.Response(text=text, content_type="text/html")
    found = re.fullmatch(r"/(ko|en)/item-(\d+)/", request.path)
    if not found:
        return web.Response(status=404)
    waiting = asyncio.create_task(asyncio.sleep(delay))
    await asyncio.sleep(0)  # the delay runs while the page is made
    text = html_page(int(found[2]) * 2 + (found[1] == "en"), size)
    await waiting
    return web.Response(text=text, content_type="text/html")


app = web.Application()
app.router.add_get("/{path:.*}", answer)
web.run_app(app, host="127.0.0.1", port=port, print=None, access_log=None)
