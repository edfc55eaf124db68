"""What shopping feeds and WordPress exports say of an item, as a table's further columns."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import cast

from sitemapsmith.clean.fields import plain
from sitemapsmith.clean.reported import NOT_PUBLIC, PROTECTED, is_unpublished
from sitemapsmith.model.batch import Batch, Event, Events
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import CELL, IMAGE_LINK
from sitemapsmith.xml.feeds import ITEM_TAGS

Tags = Mapping[str, str]

# WordPress gives such an address to a post whose type has no pages.
_PRIVATE_TYPE_LINK = re.compile(r"\?(?:post_type=[^&]*&)?p=\d+$")


def with_item_columns(events: Iterable[Event], choice: Choice) -> Events:
    for event in events:
        if isinstance(event, Batch) and ITEM_TAGS in event.columns:
            items = cast(list[Tags], event.values(ITEM_TAGS))
            rows = [_cells(tags, choice) for tags in items]
            columns = {name: [row.get(name) for row in rows] for name in set().union(*rows)}
            event = replace(event, columns=event.columns | columns)
        yield event


def _cells(tags: Tags, choice: Choice) -> dict[str, str]:
    cells = _post_cells(tags) if "post_type" in tags else {}
    if "canonical_link" in tags:
        cells["canonical:link"] = tags["canonical_link"]
    if choice.images:
        names = tags.keys() & {"image_link", "additional_image_link"}
        cells |= {f"{IMAGE_LINK}:{name}": tags[name] for name in names}
    by_name = {plain(name): text for name, text in tags.items()} if choice.conditions else {}
    for condition in choice.conditions:
        if (name := plain(condition.column.rpartition(":")[2])) in by_name:
            cells[f"{CELL}:{condition.column}"] = by_name[name]
    return cells


def _post_cells(tags: Tags) -> dict[str, str]:
    kind, status = tags["post_type"], tags.get("status", "")
    has_no_pages = kind != "post" and _PRIVATE_TYPE_LINK.search(tags.get("link", ""))
    if status == "publish" and tags.get("post_password"):
        status = PROTECTED
    elif status == "publish" and has_no_pages:
        status = NOT_PUBLIC
    elif status not in ("", "publish") and not is_unpublished(status):
        status = NOT_PUBLIC  # WordPress shows no post of a plugin's status unless it is told to
    # Yoast and Rank Math keep a post's robots directive beside it, the latter as PHP's array.
    noindex = "yes" if tags.get("_yoast_wpseo_meta-robots-noindex") == "1" else ""
    robots = ", ".join(re.findall(r'"([\w-]+)"', tags.get("rank_math_robots", "")))
    cells = {"post_type": kind, "post_status": status, "noindex": noindex, "robots": robots}
    return {f"{name}:{name}": text for name, text in cells.items()}
