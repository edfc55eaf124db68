"""The names under which servers give the front page of a site or of a folder."""

import re

_NAME = r"(?i:index|default|home|main)(?:\.\w{2,5})?"
FRONT_PAGE = re.compile(f"/(?<!//){_NAME}(?:/{_NAME})?$")


def is_front_page(path: str) -> bool:
    """`path` is below the site's or the folder's address."""
    return FRONT_PAGE.sub("", f"/{path}".rstrip("/")) == ""
