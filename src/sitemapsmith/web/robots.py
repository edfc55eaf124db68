"""Fetching robots.txt."""

from sitemapsmith.policy.robots import MAX_ROBOTS_BYTES, Robots
from sitemapsmith.web.body import Body
from sitemapsmith.web.client import REDIRECT_LOOP, Client


async def fetch_robots(client: Client, origin: str) -> Robots:
    """RFC 9309 section 2.3.1: 2xx is a file; 4xx allows all; 5xx or no answer allows nothing."""
    response = await client.follow(f"{origin}/robots.txt", Body(MAX_ROBOTS_BYTES, may_cut=True))
    if response.is_outage and response.error != REDIRECT_LOOP:
        return Robots(failure=response.problem)
    return Robots(response.body.read())
