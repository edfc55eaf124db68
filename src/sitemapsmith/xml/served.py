"""The sitemap that a site serves now."""

from collections.abc import Sequence
from typing import IO

from sitemapsmith.clean.origins import origin_of
from sitemapsmith.policy.robots import Robots
from sitemapsmith.web.client import Client
from sitemapsmith.xml.file_sources import FileRef, UnavailableError
from sitemapsmith.xml.remote import Web


class Served(Web):
    """`failures` names the files that may well exist, but could not be had."""

    def __init__(self, client: Client, root: str, robots: Robots, name: str) -> None:
        super().__init__(client)
        self.failures: list[str] = []
        self.origin, self._robots, self._root = origin_of(root), robots, root
        self._guess = FileRef(root + name, root + name)

    def entry_points(self) -> list[FileRef]:
        return list(dict.fromkeys([*self.named_in_robots(self._root), self._guess]))

    def open(self, ref: FileRef, upcoming: Sequence[FileRef]) -> IO[bytes]:
        try:
            return super().open(ref, upcoming)
        except UnavailableError as error:
            # A bucket refuses a file that does not exist, so a guess that is refused is no loss.
            is_named = ref != self._guess or ref in self.named_in_robots(self._root)
            if error.is_passing or (error.is_refusal and is_named):
                self.failures.append(f"{ref.name}: {error}")
            raise
