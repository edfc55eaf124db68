"""A secret in the start address's query, such as staging's ?token=…."""

from sitemapsmith.text.secrets import may_name_secret


class Ticket:
    """Callers see addresses without it. It goes back on only as a request leaves."""

    def __init__(self, start: str) -> None:
        pairs = start.partition("?")[2].split("&")
        self._pairs = [pair for pair in pairs if may_name_secret(pair.partition("=")[0])]
        self._queries: dict[str, str] = {}  # by bare address: the query that it was met with

    def __bool__(self) -> bool:
        return bool(self._pairs)

    def taken_off(self, url: str) -> str:
        address, _, query = url.partition("?")
        pairs = query.split("&")
        kept = [pair for pair in pairs if pair not in self._pairs]
        if len(kept) == len(pairs):
            return url
        bare = f"{address}?{'&'.join(kept)}" if kept else address
        self._queries[bare] = query
        return bare

    def put_on(self, url: str) -> str:
        """The address as it was met, which a signature may depend on."""
        return f"{url.partition('?')[0]}?{self._queries[url]}" if url in self._queries else url

    def offer(self, url: str) -> bool:
        """Send it with this address from now on. False if that is no news."""
        if not self._pairs or url in self._queries:
            return False
        self._queries[url] = "&".join(filter(None, [url.partition("?")[2], *self._pairs]))
        return True

    def withhold(self, url: str) -> None:
        self._queries.pop(url, None)
