"""What a translation is likely to keep of a page."""

from base64 import b64decode, b64encode
from enum import StrEnum
from typing import NamedTuple

import orjson
from zlib_ng import zlib_ng


class MarkKind(StrEnum):
    """A mark is a token that a translation is likely to keep. Its first letter is its kind."""

    PRODUCT = "p"  # a SKU or a product's ID
    ADDRESS = "a"  # the numbers in the page's URL
    IMAGE = "i"
    DATE = "d"
    OUTSIDE_LINK = "o"
    CODE = "c"
    TITLE = "t"  # a number in the title, or a term with one
    NUMBER = "n"
    TERM = "m"  # such as USB-C or read_csv
    ANCHOR = "h"  # an element's ID
    NAME = "N"  # the start of a word with a capital
    WORD = "w"  # the start of any other word in Latin letters
    OTHER_WORD = "x"
    OUTLINE = "s"
    LINK_TO = ">"  # a page that has been paired
    LINK_FROM = "<"


class Traits(NamedTuple):
    """The traits of a page's main content. A block is a heading, a paragraph or the like."""

    marks: list[str]
    links: list[str]  # on the page's own host, with its neighbours in the site's order
    switches: list[str]  # where its language switcher leads
    tags: str  # a letter for each block
    lengths: list[int]  # of each block's text, in bytes
    texts: list[int]  # a hash of each block's text, or 0 if that needs no translating

    def packed(self) -> str:
        """Compress them to a fifth, so that a large site fits in memory."""
        return b64encode(zlib_ng.compress(orjson.dumps(tuple(self)), 1)).decode()

    @classmethod
    def unpacked(cls, text: str) -> "Traits":
        return cls(*orjson.loads(zlib_ng.decompress(b64decode(text))))
