"""A copy of a bilingual site in which only the content shows which pages belong together."""

import random
import re
import string
from pathlib import Path
from urllib.parse import unquote, urljoin

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from sitemapsmith.pages.addresses import stem_and_ending


def hide(pages, base_url, out, removed=1 / 7, seed=1):
    """`pages` gives each language's files by URL. Returns the new name of each page that stays."""
    chance, names = random.Random(seed), {}
    for code, files in pages.items():
        for url in files:
            name = "".join(chance.choices(string.ascii_lowercase, k=12))
            names[_stem(url)] = f"/{code}/{name}.html"
    kept = {}
    for code, files in pages.items():
        (out / code).mkdir(parents=True)
        for url in chance.sample(sorted(files), round(len(files) * (1 - removed))):
            kept[url] = names[_stem(url)]
            markup = html_to_unicode(None, Path(files[url]).read_bytes())[1]
            hidden = _hidden(markup, url, code, names, base_url)
            (out / kept[url][1:]).write_text(hidden, encoding="utf-8")
    return kept


def _stem(url):
    return stem_and_ending(url.partition("#")[0])[0]


def _hidden(markup, url, code, names, base_url):
    tree = LexborHTMLParser(markup)
    base = urljoin(url, next((node.attrs["href"] for node in tree.css("base[href]")), ""))
    for node in tree.css("base, link, select, noscript, meta[charset], meta[http-equiv]"):
        node.decompose(recursive=False)
    own_name = re.escape(_stem(url).rpartition("/")[2] or "\0")
    # An edit link, a share button or a card's image may spell the page's own name.
    tells = re.compile(rf"(?i)/{own_name}(?:[/.?#&]|$)")
    for node in tree.css("[src], meta[content]"):
        for name in ("src", "content"):
            if value := node.attrs.get(name):
                node.attrs[name] = tells.sub("/", unquote(value))
    for node in tree.css("a[href]"):
        href = node.attrs["href"] or ""
        if href.startswith("#"):
            continue
        try:
            target = urljoin(base, href)
        except ValueError:
            target = base_url
        name = names.get(_stem(target), "")
        if name.startswith(f"/{code}/"):
            node.attrs["href"] = name
        elif target.startswith(base_url) or tells.search(unquote(target)):
            del node.attrs["href"]
    return tree.html
