"""Generated inputs: a shop with Korean slugs, in many shapes. `python data.py NAME SIZE PATH`."""

import csv
import gzip
import json
import random
import re
import sqlite3
import sys
from itertools import islice
from pathlib import Path
from urllib.parse import quote, unquote

from unpaired import write_unpaired_site

BASE = "https://www.example.com"
WORDS = (
    "여름 원피스 남성 셔츠 운동화 가방 면 린넨 청바지 코트 니트 모자 양말 지갑 시계 의자".split()
)
_SYLLABLES = (
    "가거고구그기나너노누니다더도두디라러레로루리마머메모무미바버베보부비사서세소수스시"
    "아어에오우이자저조주지차초치카커코크키타터토트티파퍼포프피하해호화후강공남동린면방상선신용원정청"
)
_lexicon = random.Random(0)
_TERMS = [
    quote("".join(_lexicon.choices(_SYLLABLES, k=_lexicon.randint(1, 3)))) for _ in range(600)
]
LANGUAGES = (
    "ko en ja zh de fr es it pt ru ar th vi id tr nl pl sv da fi "
    "no cs el he hi hu ro sk uk bg hr lt lv et sl ms fa bn ta ur"
).split()
pick = random.Random(1)


def products(count):
    """Each has two words for its slug, a date, and an ID of eight digits that follows no order."""
    for index in range(count):
        number = 10_000_000 + index * 55_623_061 % 89_999_999
        day = f"{pick.randint(2021, 2025)}-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}"
        yield number, f"/products/{pick.choice(_TERMS)}-{pick.choice(_TERMS)}-{number}", day


def flat(size):
    yield "loc", "lastmod"
    yield from ((BASE + path, day) for _, path, day in products(size))


def clusters(size, languages=5):
    yield "loc", "lastmod", "lang", "group"
    for number, path, day in products(max(size // languages, 1)):
        yield from ((f"{BASE}/{code}{path}", day, code, number) for code in LANGUAGES[:languages])


def untidy(size):
    """Every row has a fault, and many have two or three."""
    yield "loc", "lastmod"
    faults = [
        lambda path: path,
        lambda path: f"http://example.com{path}",
        lambda path: f"{BASE}{path}?utm_source=mail&page=2",
        lambda path: f"{BASE}{path};jsessionid={pick.getrandbits(128):032X}",
        lambda path: f"{BASE}{unquote(path)}#reviews",
        lambda path: f"www.example.com{unquote(path)}?gclid={pick.getrandbits(64):x}",
    ]
    for _, path, day in products(size):
        yield pick.choice(faults)(path), pick.choice([day, day.replace("-", ". ") + "."])


def crawled(size):
    """A crawler's export, in which two rows in five are files, redirects or copies."""
    yield "Address", "Content Type", "Status Code", "Indexability", "Canonical Link Element 1"
    for number, path, _ in products(size):
        url, kind = BASE + path, "text/html; charset=UTF-8"
        unfit = {
            1: (f"{url}.jpg", "image/jpeg", 200, "Indexable", ""),
            3: (url, kind, 301, "Non-Indexable", ""),
            5: (f"{url}?color=red", kind, 200, "Non-Indexable", url),
            7: (f"{url}.css", "text/css", 200, "Indexable", ""),
        }
        yield unfit.get(number % 10, (url, kind, 200, "Indexable", url))


def merchant(size):
    """A shopping feed, with two variants of each product."""
    yield "link", "canonical_link", "image_link"
    for number, path, _ in products(max(size // 2, 1)):
        yield from (
            (f"{BASE}{path}?variant={n}", BASE + path, f"{BASE}/{number}-{n}.jpg") for n in (1, 2)
        )


def handles(size):
    yield "Handle", "Status"
    yield from (
        (unquote(path[10:]), "active" if n % 4 else "draft") for n, path, _ in products(size)
    )


def shuffled(size):
    header, *rows = clusters(size)
    pick.shuffle(rows)
    return [header, *rows]


def raw_korean(size):
    return ((unquote(loc), day) for loc, day in flat(size))


def timestamps(size):
    """The pages of `flat`, so that a diff finds every date changed."""
    yield "loc", "lastmod"
    clock = random.Random(2).randrange
    for _, path, day in products(size):
        yield BASE + path, f"{day}T{clock(24):02}:{clock(60):02}:{clock(60):02}+09:00"


def unix_times(size):
    yield "loc", "lastmod"
    yield from (
        (BASE + path, pick.randrange(1_600_000_000, 1_760_000_000)) for _, path, _ in products(size)
    )


def long_urls(size):
    """Of about 1,900 characters, so a tenth as many rows."""
    yield "loc", "lastmod"
    for _, path, day in products(max(size // 10, 1)):
        yield f"{BASE}{path}/{'-'.join(pick.choices(_TERMS, k=90))[:1800].rpartition('-')[0]}", day


def one_page(size):
    yield "loc", "lastmod"
    yield from ((f"{BASE}/products/only", day) for _, _, day in products(size))


def one_group(size):
    """As when the group's column holds the site's name."""
    yield "loc", "lastmod", "lang", "group"
    yield from ((*row[:3], "shop") for row in islice(clusters(size), 1, None))


def galleries(size):
    """Pages of 900 images, 6,000 of them in place of a million."""
    for number, path, day in products(max(size * 6 // 1000, 1)):
        pictures = [f"https://cdn.example.com/{number}/{view}.jpg" for view in range(900)]
        yield {"loc": BASE + path, "lastmod": day, "images": pictures}


def duplicates(size):
    header, *rows = flat(size // 2)
    return [header, *rows, *rows]


def one_section(size):
    yield "loc", "lastmod", "section"
    for number, path, day in products(size):
        yield BASE + path, day, "products" if number % 1000 else f"other {number % 7}"


def sheet(size):
    yield LANGUAGES[:5]
    for _, path, _ in products(size // 5):
        yield [f"{BASE}/{code}{path}" for code in LANGUAGES[:5]]


def translated(size):
    """Each language has slugs of its own, and the product's ID at another place."""
    for number, path, day in products(max(size // 2, 1)):
        name = "-".join(pick.choices(["summer", "linen", "shirt", "coat", "bag", "blue"], k=3))
        yield f"{BASE}/ko/item/{number}/{path[10:].rpartition('-')[0]}", day
        yield f"{BASE}/en/products/{name}-{number}", day


def mirrored(size):
    """As many pairs, with about as many letters, for plain patterns."""
    for _, path, day in products(max(size // 2, 1)):
        yield from ((f"{BASE}/{code}{path}", day) for code in ("ko", "en"))


def declared(size):
    for _, path, day in products(size // 5):
        links = {code: f"{BASE}/{code}{path}" for code in LANGUAGES[:5]}
        yield from ({"loc": url, "lastmod": day, "alternates": links} for url in links.values())


def images(size):
    for number, path, day in products(size):
        pictures = [f"https://cdn.example.com/{number}/{view}.jpg" for view in range(3)]
        yield {"loc": BASE + path, "lastmod": day, "images": pictures}


def videos(size):
    for number, path, day in products(size):
        video = {
            "thumbnail_loc": f"https://cdn.example.com/{number}.jpg",
            "title": f"{pick.choice(WORDS)} {number}",
            "description": "Soft linen, woven in Damyang & washed twice.",
            "content_loc": f"https://cdn.example.com/{number}.mp4",
            "duration": number % 600 + 1,
        }
        yield {"loc": BASE + path, "lastmod": day, "videos": [video]}


def records(size):
    return ({"loc": BASE + path, "lastmod": day} for _, path, day in products(size))


def page_path(number):
    return f"/{('ko', 'en')[number % 2]}/item-{number // 2}/"


def html_page(number, size):
    """About 25 KB, with 40 links that every page has and 12 of its own."""
    words = random.Random(number)
    links = "".join(
        f'<link rel="alternate" hreflang="{code}" href="{BASE}{page_path(number // 2 * 2 + side)}">\n'
        for side, code in enumerate(("ko", "en"))
    )
    own = [*range(number * 4 + 1, number * 4 + 5), *(words.randrange(size) for _ in range(8))]
    menu, related = (
        "".join(
            f'<li class="item"><a href="{page_path(n % size)}">Item {n}</a></li>\n' for n in numbers
        )
        for numbers in (range(40), own)
    )
    paragraphs = "".join(
        f'<div class="row"><p>{" ".join(words.choices(WORDS, k=12))} <b>Soft linen</b>, woven in '
        f'<span class="place">Damyang</span> and washed twice before it is cut.</p></div>\n'
        for _ in range(92)
    )
    return (
        f'<!doctype html>\n<html lang="{page_path(number)[1:3]}"><head><meta charset="utf-8">\n'
        f'<title>Item {number}</title><meta name="viewport" content="width=device-width">\n'
        f'<link rel="stylesheet" href="/site.css"><link rel="canonical" href="{BASE}{page_path(number)}">\n'
        f'{links}<meta property="article:modified_time" content="2025-03-{number % 28 + 1:02}"></head>\n'
        f'<body><nav><ul>{menu}</ul></nav><main><img src="/{number}.jpg">{paragraphs}'
        f"<ul>{related}</ul></main><footer>Example shop</footer></body></html>"
    )


def board_page(number, size, hits):
    """The same page as a board has it: one title, no canonical, a counter and a needless link."""
    text = re.sub(r'<link rel="(?:canonical|alternate)".*\n', "", html_page(number, size))
    text = re.sub(
        r"/(ko|en)/item-(\d+)/", lambda m: f"/view.php?no={int(m[2]) * 2 + (m[1] == 'en')}", text
    )
    top = f'<main><p>Post {number}, {hits} hits</p><a href="?no={number}&amp;from=top">Top</a>'
    return text.replace(f"Item {number}</title>", "Board</title>").replace("<main>", top)


def write_site(size, folder):
    for number in range(size):
        path = folder / page_path(number).strip("/") / "index.html"
        path.parent.mkdir(parents=True)
        path.write_text(html_page(number, size), "utf-8")


def write_sitemap(entries, folder, most=50_000):
    folder.mkdir()
    namespace = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
    children = ""
    for start in range(0, len(entries), most):
        with gzip.open(folder / f"{start}.xml.gz", "wt", 1, "utf-8") as file:
            file.write(f'<urlset {namespace} xmlns:xhtml="http://www.w3.org/1999/xhtml">\n')
            file.write(f"{''.join(entries[start : start + most])}</urlset>")
        children += f"<sitemap><loc>{BASE}/{start}.xml.gz</loc></sitemap>\n"
    (folder / "sitemap.xml").write_text(f"<sitemapindex {namespace}>{children}</sitemapindex>")


def write_faulty_sitemap(size, folder):
    """Every entry is relative, has a session ID and a bad date, and lacks its return links."""
    entries = [
        f"<url><loc>{path};jsessionid=A1B2</loc><lastmod>{day.replace('-', '/')}</lastmod>"
        f'<xhtml:link rel="alternate" hreflang="en" href="{BASE}/en{path}"/></url>\n'
        for _, path, day in products(size)
    ]
    write_sitemap(entries, folder)


def write_homebound_sitemap(size, folder):
    """A template has given every page the links of the home page."""
    homes = {"ko": "/", "en": "/en/"}
    links = "".join(
        f'<xhtml:link rel="alternate" hreflang="{code}" href="{BASE}{path}"/>'
        for code, path in homes.items()
    )
    paths = [*homes.values(), *(path for _, path, _ in products(size - 2))]
    write_sitemap([f"<url><loc>{BASE}{path}</loc>{links}</url>\n" for path in paths], folder)


def write_fallback_sitemap(size, folder):
    """Pages in two languages, whose missing third is given as its home page."""
    link = '<xhtml:link rel="alternate" hreflang="{}" href="{}"/>'.format
    entries = []
    for path in ["/", *(path for _, path, _ in products(size // 2 - 1))]:
        own = {code: f"{BASE}/{code}{path}" for code in ("ko", "en")}
        links = "".join(map(link, [*own, "ja"], [*own.values(), f"{BASE}/ja/"]))
        entries += (f"<url><loc>{url}</loc>{links}</url>\n" for url in own.values())
    write_sitemap(entries, folder)


def write_daily_sitemap(size, folder):
    """Many small files, as a newspaper with one for each day has."""
    entries = [
        f"<url><loc>{BASE}{path}</loc><lastmod>{day}</lastmod></url>\n"
        for _, path, day in products(size)
    ]
    write_sitemap(entries, folder, 100)


def write_cdata_sitemap(size, folder):
    """Indented, with each value in a CDATA section."""
    entries = [
        f"\t<url>\n\t\t<loc><![CDATA[{BASE}{path}]]></loc>\n"
        f"\t\t<lastmod><![CDATA[{day}]]></lastmod>\n\t</url>\n"
        for _, path, day in products(size)
    ]
    write_sitemap(entries, folder)


FOLDERS = {
    "unpaired": write_unpaired_site,
    "site": write_site,
    "faulty": write_faulty_sitemap,
    "homebound": write_homebound_sitemap,
    "fallback": write_fallback_sitemap,
    "daily": write_daily_sitemap,
    "cdata": write_cdata_sitemap,
}


def write(name, size, path):
    shape, _, form = name.partition(".")
    if not form:
        return FOLDERS[shape](size, path)
    rows = clusters(size, 40) if shape == "forty" else globals()[shape](size)
    if form == "sitemap":
        from sitemapsmith import build

        header = () if shape == "videos" else next(rows)
        build(
            (dict(zip(header, row, strict=True)) for row in rows) if header else rows,
            BASE,
            out=path,
            max_urls=max(min(size // 2, 50_000), 1),
        )
    elif form == "parquet":
        import polars

        polars.DataFrame(list(rows)[1:], ["loc", "lastmod"], orient="row").write_parquet(path)
    elif form == "xlsx":
        import openpyxl

        book = openpyxl.Workbook(write_only=True)
        table = book.create_sheet()
        for row in rows:
            table.append(row)
        book.save(path)
    elif form == "db":
        with sqlite3.connect(path) as database:
            database.execute("create table pages (loc, lastmod)")
            database.executemany("insert into pages values (?, ?)", list(rows)[1:])
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            if form == "jsonl":
                file.writelines(json.dumps(row) + "\n" for row in rows)
            elif form == "json":
                json.dump({"pages": list(rows)}, file)
            elif form == "xml":
                header = next(rows)
                items = (
                    "".join(f"<g:{k}>{v}</g:{k}>" for k, v in zip(header, row, strict=True))
                    for row in rows
                )
                file.write('<rss xmlns:g="http://base.google.com/ns/1.0"><channel>\n')
                file.writelines(f"<item>{item}</item>\n" for item in items)
                file.write("</channel></rss>\n")
            elif form == "txt":
                file.writelines(row[0] + "\n" for row in rows)
            else:
                quoting = csv.QUOTE_ALL if form == "tsv" else csv.QUOTE_MINIMAL
                csv.writer(
                    file,
                    delimiter="\t" if form == "tsv" else ",",
                    lineterminator="\n",
                    quoting=quoting,
                ).writerows(rows)
    return None


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
