"""The parts of a sitemap that must not shrink by mistake."""

from typing import NamedTuple

# A whole sitemap goes by its folder in the output. A top folder of the URLs stands for a source,
# because a published file does not say which source gave a page.
WHOLE, SECTION, LANGUAGE, TOP_FOLDER = "whole", "section", "language", "folder"


class Part(NamedTuple):
    kind: str
    name: str
