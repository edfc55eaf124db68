"""The page and the date that an RSS item or an Atom entry gives."""

from contextlib import suppress
from urllib.parse import urljoin

from lxml.etree import _Element

from sitemapsmith.clean import dates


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
    texts = (item.findtext(f"{{*}}{name}") for name in ("updated", "modified", "pubDate", "date"))
    text = next(filter(None, texts), "").strip()
    meanings = set(map(dates.readings(text).get, dates.DATE_ORDERS))
    moment = meanings.pop()
    return dates.format_date(moment, None) if moment and not meanings else text or None
