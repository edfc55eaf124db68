"""A generated site in Korean and English, whose addresses do not say which pages are pairs.

A page has about 23 KB and 700 words, from vocabularies of 30,000. Its translation keeps its
figures, terms, images and links, and about the lengths of its paragraphs.
"""

import random
import string
from itertools import accumulate

_VOCABULARY = 30_000
_FREQUENCIES = list(accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))
_LETTERS = {
    "en": (string.ascii_lowercase, 3, 10),
    "ko": ([chr(0xAC00 + 28 * n) for n in range(399)], 1, 4),
}


def _words(code):
    chance, (letters, least, most) = random.Random(code), _LETTERS[code]
    return [
        "".join(chance.choices(letters, k=chance.randint(least, most))) for _ in range(_VOCABULARY)
    ]


def _path(number, code):
    return f"/{code}/{''.join(random.Random(f'{code}{number}').choices(string.ascii_lowercase, k=12))}/"


def _page(number, code, words, terms, paths):
    same, own = random.Random(number), random.Random(f"{number}{code}")
    blocks = []
    for _ in range(same.randint(6, 30)):
        count = round(same.randint(5, 75) * own.uniform(0.8, 1.2))
        text = own.choices(words, cum_weights=_FREQUENCIES, k=count)
        text += [
            str(round(same.paretovariate(0.4))),
            same.choices(terms, cum_weights=_FREQUENCIES)[0].upper(),
        ]
        blocks.append(f'<div class="row"><p class="text">{" ".join(text)}</p></div>\n')
    blocks += [
        f'<img src="/uploads/{same.getrandbits(48):x}.jpg">' for _ in range(same.randrange(3))
    ]
    menu, related = (
        "".join(
            f'<li class="item"><a class="link" href="{paths[n % len(paths)]}">{words[n % 999]}</a></li>\n'
            for n in numbers
        )
        for numbers in (range(200), [same.randrange(len(paths)) for _ in range(6)])
    )
    return (
        f'<!doctype html><html lang="{code}"><head><meta charset="utf-8"><title>{own.choice(words)}</title>'
        f"</head><body><nav><ul>{menu}</ul></nav><main>{''.join(blocks)}<ul>{related}</ul></main></body></html>"
    )


def write_unpaired_site(size, folder):
    terms = _words("en")
    for code in _LETTERS:
        words, paths = _words(code), [_path(number, code) for number in range(size // 2)]
        for number, path in enumerate(paths):
            file = folder / path.strip("/") / "index.html"
            file.parent.mkdir(parents=True)
            file.write_text(_page(number, code, words, terms, paths), "utf-8")
