"""Some files that are no HTML are documents, which search engines index and --documents lists."""

import re

_DOCUMENTS = "pdf|hwpx?|docx?|xlsx?|pptx?|od[tsp]|rtf|epub"
# Not .js: /tags/vue.js is a page. Whatever is not named here is told by its content type.
_OTHER_FILES = (
    "jpe?g|png|gif|webp|avif|svg|ico|bmp|css|json|xml|txt|csv|zip|gz|tar|7z|rar|exe|dmg|apk"
    "|mp[34]|webm|mov|avi|wav|woff2?|ttf"
)
FILE_ENDINGS = f"{_DOCUMENTS}|{_OTHER_FILES}"
FILE_NAME = rf"(?i)^[^?]*\.({FILE_ENDINGS})(?:\?|$)"
# The names of what pages only use. A colon shows a wiki's page about a file, as in File:Mug.png.
ASSETS = (
    r"(?:(?:[^/?:%]|%[^3]|%3[^Aa])*\.(?i:jpe?g|png|gif|webp|avif|svg|ico|css|woff2?|ttf|webmanifest)"
    r"|manifest\.json|robots\.txt|sitemap[^/?]*\.xml(?:\.gz)?)"
)

_FILE_NAME, _DOCUMENT_NAME = re.compile(FILE_NAME), re.compile(rf"(?i)\.(?:{_DOCUMENTS})$")
_DOCUMENT_TYPE = re.compile(
    rf"(?i)(?:^|[/.-])(?:{_DOCUMENTS})\b|hwp|msword|ms-excel|ms-powerpoint|(?:office|open)document"
)


def names_a_file(url: str) -> bool:
    return _FILE_NAME.match(url) is not None


def names_a_document(url: str) -> bool:
    return _DOCUMENT_NAME.search(url.partition("?")[0]) is not None


def is_document_type(content_type: str) -> bool:
    return _DOCUMENT_TYPE.search(content_type) is not None
