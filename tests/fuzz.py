"""A coverage-guided run on the reader and the URL cleaner. It needs `pip install atheris`.

python tests/fuzz.py reader -max_total_time=120 -timeout=5 CORPUS_FOLDER
python tests/fuzz.py urls -max_total_time=120 -timeout=5
"""

import io
import sys

import atheris

with atheris.instrument_imports(include=["sitemapsmith"]):
    from sitemapsmith.clean import dates, urls
    from sitemapsmith.clean.site import Site
    from sitemapsmith.model.batch import Batch, Document
    from sitemapsmith.xml.document import read_document
    from sitemapsmith.xml.pages import pages_of

CLEANER = Site("https://www.example.com/", trailing_slash="remove").cleaner


def read(data):
    for event in read_document(io.BytesIO(data), Document("fuzz.xml")):
        if isinstance(event, Batch):
            assert len(list(pages_of(event))) == len(event.locs)


def clean(data):
    text = data.decode(errors="replace")
    dates.readings(text)
    for start in ("", "https://", "/a?"):
        url, flags = CLEANER.clean(start + text)
        if not flags & urls.UNUSABLE:
            assert CLEANER.clean(url) == (url, flags & urls.ELSEWHERE)


if __name__ == "__main__":
    target = {"reader": read, "urls": clean}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, target)
    atheris.Fuzz()
