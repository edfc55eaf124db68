"""The sheet that `match` writes has a column for each language, and then these."""

from enum import StrEnum

from xxhash import xxh3_64_hexdigest

from sitemapsmith.text.encoding import comparison_key

BASIS, CONFIDENCE, EVIDENCE = "basis", "confidence", "evidence"
UNTRANSLATED, DOUBTFUL, MEMORY = "untranslated", "doubtful", "memory"
SHEET_COLUMNS = (BASIS, CONFIDENCE, EVIDENCE, UNTRANSLATED, DOUBTFUL, MEMORY)
BETWEEN_REASONS, DOUBTS_START = " | ", "Doubtful "  # within the evidence

_MEMORY_VERSION = "m1"  # it also keeps a spreadsheet from taking a hash for a number


class Basis(StrEnum):
    """This says why the pages of a row are together. The surest reason comes first."""

    SHEET = "sheet"
    DECLARED = "declared"
    PATTERN = "pattern"
    SWITCHER = "switcher"
    CONTENT = "content"


def memory_of(url: str) -> str:
    """A row's memory has this for each page that `match` put in it or that was taken out of it,
    so that a page which a person removed can be told from a new one. It is a stored format.
    """
    return _MEMORY_VERSION + xxh3_64_hexdigest(comparison_key(url).encode())[:10]
