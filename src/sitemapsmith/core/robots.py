"""What a robots.txt says (RFC 9309)."""

from protego import Protego

MAX_ROBOTS_BYTES = 500 << 10
AGENT = "sitemapsmith"
# A sitemap is for search engines, so what may be listed is what this one may fetch.
SEARCH_ENGINE = "Googlebot"


class Robots:
    """`failure` says why the file could not be had; nothing may be fetched then."""

    def __init__(self, data: bytes = b"", failure: str | None = None) -> None:
        self.failure = failure
        self.exists = bool(data)
        self._rules = Protego.parse(data[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace"))

    @property
    def sitemaps(self) -> list[str]:
        return list(self._rules.sitemaps)

    @property
    def crawl_delay(self) -> float:
        return self._rules.crawl_delay(AGENT) or 0

    def allows(self, url: str, agent: str = SEARCH_ENGINE) -> bool:
        return not self.exists or self._rules.can_fetch(url, agent)
