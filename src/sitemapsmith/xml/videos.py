"""This module says what the tags inside `<video:video>` mean, for the readers and the writer."""

from collections.abc import Iterable
from dataclasses import fields

from sitemapsmith.model.page import Video

# These are in the schema's order. Only `tag` may repeat.
_NAMES = [field.name for field in fields(Video) if field.name != "uploader_info"]
VIDEO_TAGS = tuple("tag" if name == "tags" else name for name in _NAMES)
VIDEO_ATTRIBUTES = {"restriction": "relationship", "platform": "relationship", "uploader": "info"}


def video_of(children: Iterable[tuple[str, str | None, str]]) -> Video:
    """Each child is a name, its attribute's value and its text. The first of a name counts."""
    values: dict[str, str] = {}
    tags = []
    for name, attribute, text in children:
        if name == "tag":
            tags.append(text.strip())
        elif name not in values:
            values[name] = text.strip()
            if attribute and name == "uploader":
                values["uploader_info"] = attribute
            elif attribute and name in VIDEO_ATTRIBUTES:
                values[name] = f"{attribute} {values[name]}".strip()
    return Video(tags=tags, **values)
