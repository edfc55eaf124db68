"""These are the parts of a sitemap that must not shrink by mistake."""

from typing import NamedTuple

# A whole sitemap goes by its folder in the output. A family of URLs that start alike stands for a
# source, because a published file does not say which source gave a page.
WHOLE, SECTION, LANGUAGE, FAMILY = "whole", "section", "language", "family"


class Part(NamedTuple):
    kind: str
    name: str
