"""Parsing a crawl's answers. `main` does it for `parser_process`, until its input ends.

That process has to start soon and stay small, so nothing here imports the HTTP client.
"""

import gc
import pickle
import sys
from dataclasses import dataclass
from struct import Struct
from typing import IO

from sitemapsmith.clean.url_cleaner import UrlCleaner
from sitemapsmith.model.records import PageRecord, Wanted
from sitemapsmith.pages.html import read_page
from sitemapsmith.text.secrets import MASK
from sitemapsmith.web.stand_in import Inward

LENGTH = Struct("<Q")  # before each reply
GREETING = b"ready"


@dataclass(frozen=True, eq=False)
class Parser:
    client_inward: Inward
    cleaner: UrlCleaner
    engine: str

    @property
    def can_be_copied(self) -> bool:
        """A ticket remembers the links that it was taken off, and the client needs that."""
        return not self.client_inward.ticket

    def inward(self, url: str) -> str:
        """Every address in a page's record passes here, so that none is stored with a secret."""
        return self.cleaner.without_secrets(self.client_inward(url))

    def parse(self, data: bytes, address: str, content_type: str, wanted: Wanted) -> PageRecord:
        record = read_page(data, address, wanted, self.engine, content_type, self.inward)
        secret_links = [link for link in record.links if MASK in link]
        return record._replace(secret_links=secret_links) if secret_links else record


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """The first request is the parser, and each further one a page."""
    parser: Parser = pickle.load(requests)
    gc.freeze()
    reply = GREETING
    while True:
        replies.write(reply)
        replies.flush()
        data, address, content_type, *wanted = pickle.load(requests)
        record = parser.parse(data, address, content_type, Wanted(*wanted))
        pickled = pickle.dumps(record)
        reply = LENGTH.pack(len(pickled)) + pickled


def main() -> None:
    with open(sys.stdout.fileno(), "wb", closefd=False) as replies:
        serve(sys.stdin.buffer, replies)
