"""The sitemap that a site serves now."""

from collections.abc import Sequence
from typing import IO

from sitemapsmith.core.limits import ENTRY_POINT
from sitemapsmith.core.origins import origin_of
from sitemapsmith.core.robots import Robots
from sitemapsmith.reader.places import Spot, UnavailableError
from sitemapsmith.reader.remote import Web
from sitemapsmith.web.client import Client


class Served(Web):
    """`failures` names the files that may well exist, but could not be had."""

    def __init__(self, client: Client, root: str, robots: Robots) -> None:
        super().__init__(client)
        self.failures: list[str] = []
        self.origin, self._robots, self._root = origin_of(root), robots, root
        self._guess = Spot(root + ENTRY_POINT, root + ENTRY_POINT)

    def entry_points(self) -> list[Spot]:
        return list(dict.fromkeys([*self.named_in_robots(self._root), self._guess]))

    def open(self, spot: Spot, upcoming: Sequence[Spot]) -> IO[bytes]:
        try:
            return super().open(spot, upcoming)
        except UnavailableError as error:
            # A bucket refuses a file that does not exist, so a guess that is refused is no loss.
            is_named = spot != self._guess or spot in self.named_in_robots(self._root)
            if error.is_passing or (error.is_refusal and is_named):
                self.failures.append(f"{spot.name}: {error}")
            raise
