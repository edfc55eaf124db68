"""A made-up site in two languages, whose addresses say nothing of which pages belong together."""

import csv
import random
from io import StringIO
from pathlib import Path

from support import BASE, short, site_folder

from sitemapsmith import Site
from sitemapsmith.text.encoding import readable_url

LOCALES = {"ko": "/ko/", "en": "/en/"}
SITE = Site(BASE, locales=LOCALES)
WORDS = {
    "en": "the and with for that glaze kiln clay wheel handle morning studio warm blue coffee wash".split(),
    "ko": "그리고 함께 위해 유약을 가마에서 흙으로 물레 손잡이 아침 공방 따뜻한 푸른 커피 씻어 만든 그릇".split(),
    "fr": "les des avec pour dans émail four argile tour anse matin atelier chaud bleu café laver".split(),
    "ja": "そして ともに ために うわぐすり かまで つちで ろくろ とって あさ こうぼう あたたかい あおい コーヒー".split(),
}


def slug(number, code):
    chance = random.Random(f"{number}{code}")
    return "".join(chance.choices("가나다라마바사아" if code == "ko" else "bcdfghklm", k=7))


def url(number, code):
    return f"/{code}/{slug(number, code)}/"


def paragraphs(number, code):
    """The same lengths and figures in every language."""
    same, own = random.Random(number), random.Random(f"{number}{code}")
    sizes = [same.choice([4, 12, 30, 70]) for _ in range(same.randint(4, 9))]
    return [
        f"{' '.join(own.choices(WORDS[code], k=size))} {same.randrange(100, 9999)}."
        for size in sizes
    ]


def article(number, code, head="", more="", lang=None, image=None):
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs(number, code))
    picture = f'<img src="/uploads/{image or slug(number, "picture")}-photo.jpg">'
    start = f'<!doctype html><html lang="{lang or code}"><head><title>{slug(number, code)}</title>'
    return f"{start}{head}</head><body><main>{picture}{text}</main>{more}</body></html>"


def files(**numbers):
    return {
        f"{url(n, code)[1:]}index.html": article(n, code) for code in numbers for n in numbers[code]
    }


def folder(**numbers):
    return site_folder(files(**numbers))


def pairs_of(numbers, codes=("ko", "en")):
    return {frozenset(url(number, code) for code in codes) for number in numbers}


def paired(found, *bases):
    rows = (row for row in found.rows if row.basis and row.basis in (bases or [row.basis]))
    return {frozenset(map(plain, row.pages.values())) for row in rows}


def plain(address):
    return readable_url(short(address))


def rows_in(path):
    return list(csv.DictReader(StringIO(Path(path).read_text("utf-8-sig"))))


def save(path, rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, names)
        writer.writeheader()
        writer.writerows(rows)


def row_with(rows, number, code):
    return next(row for row in rows if row[code] == BASE + url(number, code))
