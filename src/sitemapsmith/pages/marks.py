from sitemapsmith.pages.traits import (
    image_mark,  # MOVED
    link_mark,  # MOVED
    text_marks,  # MOVED
)

__all__ = ["image_mark", "link_mark", "text_marks"]
