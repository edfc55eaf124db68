"""This module writes the XML of a sitemap, piece by piece."""

from collections.abc import Callable, Collection, Iterable, Sequence

import polars as pl

from sitemapsmith.clean.fields import TAG_NAMES
from sitemapsmith.model.limits import EXTENSION_NS, SITEMAP_NS, STYLESHEET
from sitemapsmith.model.options import LayoutOptions
from sitemapsmith.model.stamp import Stamp
from sitemapsmith.text.display import XML_ENTITIES, escape_xml
from sitemapsmith.xml.videos import VIDEO_ATTRIBUTES, VIDEO_TAGS

# A cluster's links are held once, and put in each member's slot only as the file is written.
LINKS_SLOT = "\0"
# Each file keeps this much room for everything but the entries.
FRAME_BYTES = 800


def entries(rows: pl.DataFrame) -> pl.Series:
    """Return each page's XML: its `url`, its values, and a slot for its `cluster`'s links."""
    parts = [pl.lit("<url><loc>"), pl.lit(_escaped_urls(rows["url"])), pl.lit("</loc>")]
    for name in TAG_NAMES:
        if rows[name].has_nulls() and rows[name].count():
            parts.append(pl.concat_str(pl.lit(f"<{name}>"), name, pl.lit(f"</{name}>")))
        elif rows[name].count():
            parts += [pl.lit(f"<{name}>"), pl.col(name), pl.lit(f"</{name}>")]
    if rows["cluster"].count():
        parts.append(pl.when(pl.col("cluster").is_not_null()).then(pl.lit(LINKS_SLOT)))
    if rows["images"].count():
        start, end = "<image:image><image:loc>", "</image:loc></image:image>"
        parts.append(pl.lit(start + _escaped_urls(rows["images"].list.join(end + start)) + end))
    if rows["videos"].count():
        used = {field.name for field in rows["videos"].explode().struct.unnest() if field.count()}
        parts.append(pl.col("videos").list.eval(_video(used)).list.join(""))
    if rows["news"].count():
        parts.append(_news(pl.col("news").struct.field))
    return rows.select(pl.concat_str(*parts, pl.lit("</url>\n"), ignore_nulls=True)).to_series()


def _escaped_urls(urls: pl.Series) -> pl.Series:
    """A cleaned URL holds no other character that XML escapes."""
    if not urls.str.contains("[&']").any():
        return urls
    return urls.str.replace_many({character: XML_ENTITIES[character] for character in "&'"})


def _element(tag: str, text: pl.Expr, name: str = "", value: pl.Expr | None = None) -> pl.Expr:
    """Return an element, or null if the text is. `name` and `value` are an attribute's."""
    escaped = pl.lit(None, pl.String) if value is None else value.str.replace_many(XML_ENTITIES)
    attribute = f' {name}="' + escaped + '"'
    text = text.str.replace_many(XML_ENTITIES)
    return pl.format(f"<{tag}{{}}>{{}}</{tag}>", attribute.fill_null(""), text)


def _video(used: Collection[str]) -> pl.Expr:
    """Return the XML of each video in a list. Only the `used` fields have any value."""
    field, children = pl.element().struct.field, []
    for name in (name for name in VIDEO_TAGS if ("tags" if name == "tag" else name) in used):
        tag, attribute = f"video:{name}", VIDEO_ATTRIBUTES.get(name, "")
        if name == "tag":
            children.append(field("tags").list.eval(_element(tag, pl.element())).list.join(""))
        elif attribute == "relationship":
            first, rest = map(field(name).str.splitn(" ", 2).struct.field, ("field_0", "field_1"))
            children.append(_element(tag, rest, attribute, first))
        else:
            value = field("uploader_info") if attribute else None
            children.append(_element(tag, field(name), attribute, value))
    return "<video:video>" + pl.concat_str(children, ignore_nulls=True) + "</video:video>"


def _news(field: Callable[[str], pl.Expr]) -> pl.Expr:
    names = ("name", "language", "publication_date", "title")
    form = "<news:news><news:publication>{}{}</news:publication>{}{}</news:news>"
    return pl.format(form, *(_element(f"news:{name}", field(name)) for name in names))


def locs_in(bodies: pl.Expr) -> pl.Expr:
    """Return the URL of each entry, one a row, still escaped."""
    tagged = bodies.str.extract_all("<url><loc>[^<]*").explode()
    return tagged.str.strip_prefix("<url><loc>")


def link_sets(links: pl.DataFrame) -> pl.DataFrame:
    """Return each cluster's `links` as one text."""
    form = '<xhtml:link rel="alternate" hreflang="{}" href="{}"/>'
    link = pl.format(form, "code", pl.lit(_escaped_urls(links["url"])))
    lists = links.select("cluster", links=link).group_by("cluster").agg("links")
    return lists.with_columns(pl.col("links").list.join(""))


def opening(tag: str, stamp: Stamp, prefixes: Iterable[str], layout: LayoutOptions) -> bytes:
    stamp = stamp._replace(kept=frozenset(layout.kept)) if stamp.is_entry_point else stamp
    namespaces = "".join(f' xmlns:{prefix}="{EXTENSION_NS[prefix]}"' for prefix in prefixes)
    style = f'<?xml-stylesheet type="text/css" href="{STYLESHEET}"?>\n' if layout.stylesheet else ""
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f"<!-- {stamp} -->\n{style}"
        f'<{tag} xmlns="{SITEMAP_NS}"{namespaces}>\n'
    ).encode()


def index_entry(url: str, lastmod: str | None) -> bytes:
    date = f"<lastmod>{lastmod}</lastmod>" if lastmod else ""
    return f"<sitemap><loc>{escape_xml(url)}</loc>{date}</sitemap>\n".encode()


def index(stamp: Stamp, children: Sequence[bytes], layout: LayoutOptions) -> bytes:
    start = opening("sitemapindex", stamp, (), layout)
    return b"".join([start, *children, b"</sitemapindex>\n"])


def stylesheet(name: str) -> bytes:
    return f"/* {Stamp(name, 0)} */\n{_CSS}".encode()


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
