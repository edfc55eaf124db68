"""The XML of a sitemap, piece by piece."""

from collections.abc import Iterable, Sequence

import polars as pl

from sitemapsmith.bulk.columns import escape_urls
from sitemapsmith.model.limits import EXTENSION_NS, SITEMAP_NS
from sitemapsmith.model.stamp import stamp
from sitemapsmith.text.display import escape_xml

# A cluster's links are held once, and put in each member's slot only as the file is written.
LINKS_SLOT = "\0"
# Room kept in each file for everything but the entries.
FRAME_BYTES = 800
STYLESHEET = "sitemap.css"


def entries(rows: pl.DataFrame) -> pl.Series:
    parts = [pl.lit("<url><loc>"), pl.lit(escape_urls(rows["url"])), pl.lit("</loc>")]
    for name in ("lastmod", "changefreq", "priority"):
        if rows[name].has_nulls() and rows[name].count():
            parts.append(pl.concat_str(pl.lit(f"<{name}>"), name, pl.lit(f"</{name}>")))
        elif rows[name].count():
            parts += [pl.lit(f"<{name}>"), pl.col(name), pl.lit(f"</{name}>")]
    if rows["group"].count():
        parts.append(pl.when(pl.col("group").is_not_null()).then(pl.lit(LINKS_SLOT)))
    parts += [pl.col(name) for name in ("images", "videos", "news") if rows[name].count()]
    return rows.select(pl.concat_str(*parts, pl.lit("</url>\n"), ignore_nulls=True)).to_series()


def locs_in(bodies: pl.Expr) -> pl.Expr:
    """The URL of each entry, one a row, still escaped."""
    tagged = bodies.str.extract_all("<url><loc>[^<]*").explode()
    return tagged.str.strip_prefix("<url><loc>")


def link_sets(links: pl.DataFrame) -> pl.DataFrame:
    """Each group's `links` as one text."""
    link = pl.concat_str(
        pl.lit('<xhtml:link rel="alternate" hreflang="'),
        "code",
        pl.lit('" href="'),
        pl.lit(escape_urls(links["url"])),
        pl.lit('"/>'),
    )
    by_group = links.select("group", links=link).group_by("group").agg("links")
    return by_group.with_columns(pl.col("links").list.join(""))


def opening(tag: str, name: str, urls: int, prefixes: Iterable[str], styled: bool) -> bytes:
    namespaces = "".join(f' xmlns:{prefix}="{EXTENSION_NS[prefix]}"' for prefix in prefixes)
    style = f'<?xml-stylesheet type="text/css" href="{STYLESHEET}"?>\n' if styled else ""
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<!-- {stamp(name, urls)} -->\n{style}'
        f'<{tag} xmlns="{SITEMAP_NS}"{namespaces}>\n'
    ).encode()


def index_entry(url: str, lastmod: str | None) -> bytes:
    date = f"<lastmod>{lastmod}</lastmod>" if lastmod else ""
    return f"<sitemap><loc>{escape_xml(url)}</loc>{date}</sitemap>\n".encode()


def index(name: str, urls: int, children: Sequence[bytes], styled: bool) -> bytes:
    start = opening("sitemapindex", name, urls, (), styled)
    return b"".join([start, *children, b"</sitemapindex>\n"])


def stylesheet(name: str) -> bytes:
    return f"/* {stamp(name, 0)} */\n{_CSS}".encode()


_CSS = """\
urlset, sitemapindex {
  display: block; max-width: 64rem; margin: 2rem auto; padding: 0 1rem;
  font: 15px/1.5 system-ui, sans-serif; color-scheme: light dark; counter-reset: entry;
}
urlset::before, sitemapindex::before { display: block; font-size: 1.6rem; margin-bottom: 1rem; }
urlset::before { content: "Sitemap"; }
sitemapindex::before { content: "Sitemap index"; }
url, sitemap {
  display: block; padding: 0.5rem 0; border-top: 1px solid #8884;
  overflow-wrap: anywhere; counter-increment: entry;
}
url > loc, sitemap > loc { display: block; font-weight: 600; }
url > loc::before, sitemap > loc::before { content: counter(entry) ". "; opacity: 0.6; }
lastmod, changefreq, priority { margin-right: 1rem; opacity: 0.7; }
link, image, video, news { display: block; font-size: 0.85em; opacity: 0.7; }
link::before { content: attr(hreflang) " " attr(href); }
image::before { content: "image "; }
video *, news * { margin-right: 0.5em; }
"""
