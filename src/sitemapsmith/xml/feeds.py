"""The page, the date and the other tags of an RSS item or an Atom entry."""

from contextlib import suppress
from urllib.parse import urljoin

from lxml.etree import _Element

from sitemapsmith.clean import dates

ITEM_TAGS = "item tags"  # the column that holds them
_LONGEST_TAG = 4096


def item_url(item: _Element) -> tuple[str, _Element] | None:
    """The URL, and the element that holds it."""
    links = [e for e in item.iterchildren("{*}link") if e.get("rel", "alternate") == "alternate"]
    links.sort(key=lambda link: "html" not in link.get("type", "html"))
    guids = [guid for guid in item.iterchildren("{*}guid") if guid.get("isPermaLink") != "false"]
    for element in links + guids:
        if url := (element.get("href") or element.text or "").strip():
            with suppress(ValueError):
                url = urljoin(element.base, url) if element.base and "://" not in url else url
            return url, element
    return None


def item_date(item: _Element) -> str | None:
    """A date such as 03/09/2025 stays as it is, for the file's other dates to settle."""
    # WordPress writes a date of zeros for a post that was never published.
    if (modified := item.findtext("{*}post_modified_gmt", "").strip()) > "1":
        return f"{modified.replace(' ', 'T')}+00:00"
    texts = (item.findtext(f"{{*}}{name}") for name in ("updated", "modified", "pubDate", "date"))
    text = next(filter(None, texts), "").strip()
    meanings = set(map(dates.readings(text).get, dates.DATE_ORDERS))
    moment = meanings.pop()
    return dates.format_date(moment, None) if moment and not meanings else text or None


def item_tags(item: _Element) -> dict[str, str]:
    """Short texts by their tags' local names. A tag that is repeated gives a line each time."""
    tags: dict[str, str] = {}
    for child in item:
        name, text = child.tag.rpartition("}")[2], child.text
        if name == "postmeta":
            name, text = child.findtext("{*}meta_key", ""), child.findtext("{*}meta_value")
        if len(text := (text or "").strip()) < _LONGEST_TAG:
            tags[name] = f"{tags[name]}\n{text}" if name in tags else text
    return tags
