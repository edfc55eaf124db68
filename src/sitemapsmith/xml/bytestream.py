"""This module inflates and decodes a sitemap's bytes. The bytes decide how, never the name."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import IO, cast

from zlib_ng import zlib_ng

from sitemapsmith.model import examples as ex
from sitemapsmith.model.batch import Document
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.text.messages import Message

BAD_GZIP = Rule(
    "bad-gzip", Subject.FILE, Severity.ERROR, Action.CHANGED,
    title="A compressed sitemap file is damaged",
    reason="The compressed data is damaged, cut off or compressed twice.",
    remedy="Upload the file again in binary mode, and compress it once.",
    bad=f"[sitemap.xml: gzip gzip]\n{ex.entry('/a')}",
    good=f"[sitemap.xml: gzip]\n{ex.entry('/a')}",
)  # fmt: skip
NOT_UTF8 = Rule(
    "not-utf8", Subject.FILE, Severity.ERROR, Action.CHANGED,
    title="A sitemap file is not saved as UTF-8",
    reason="The protocol allows UTF-8 only.",
    remedy="Save the file as UTF-8, and say so in its declaration.",
    bad=ex.urlset('<?xml version="1.0" encoding="EUC-KR"?>'),
    good=ex.urlset(),
)  # fmt: skip
READ_LIMIT = Rule(
    "read-limit", Subject.FILE, Severity.ERROR, Action.LEFT_OUT,
    title="A sitemap file is too big or too deep to check",
    reason="The file is past a limit that sitemapsmith sets far above real use, or declares XML "
    "entities.",
    remedy="Split the file, or generate it again.",
    tip="The limits page gives the figures.",
    bad=ex.urlset('<!DOCTYPE urlset [<!ENTITY shop "shop">]>'),
    good=ex.urlset(),
)  # fmt: skip

MAX_FILE_BYTES = 500 << 20
MAX_GZIP_LAYERS = 3
PIECE_BYTES = 1 << 18

_GZIP = b"\x1f\x8b"
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_UTF16 = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16", b"<\0": "utf-16-le", b"\0<": "utf-16-be"}
_UNDECODED = "\udcff"  # no decoded text has it, and one letter is found very quickly
_ESCAPING = "sitemapsmith.percent"

OnIssue = Callable[[Issue], None]


class StopReadingError(Exception):
    """The rest of the file cannot be read."""

    def __init__(self, rule: Rule, message: Message, line: int | None = None) -> None:
        self.issue = Issue(rule.unread, message, line=line)


def inflated(file: IO[bytes], document: Document, report: OnIssue) -> Iterator[bytes]:
    pieces: Iterator[bytes] = iter(partial(file.read, PIECE_BYTES), b"")
    layers = 0
    while (first := next(pieces, b"")).startswith(_GZIP):
        layers += 1
        if layers > MAX_GZIP_LAYERS:
            raise StopReadingError(
                READ_LIMIT, Message("compressed over {limit} times", limit=MAX_GZIP_LAYERS)
            )
        pieces = _gunzip(chain([first], pieces))
    if layers > 1:
        report(
            Issue(BAD_GZIP, Message("compressed {layers} times over", layers=layers), document.name)
        )
    for piece in chain([first], pieces):
        document.bytes += len(piece)
        yield piece
        _refuse_past_limit(document.bytes)


def decoded(pieces: Iterator[bytes], document: Document, report: OnIssue) -> Iterator[str]:
    """A byte that is no character becomes its percent escape, so a URL keeps its meaning."""
    first = next(pieces, b"")
    encoding = _encoding(first, document, report)
    decoder = codecs.getincrementaldecoder(encoding)(_ESCAPING)
    lines = io.IncrementalNewlineDecoder(decoder, translate=True)
    is_reported = False
    for piece in chain([first], pieces, [None]):
        try:
            text = lines.decode(piece or b"", final=piece is None)
        except UnicodeError:
            raise StopReadingError(
                NOT_UTF8, Message("not valid {encoding}", encoding=encoding), document.last_line
            ) from None
        if (found := text.find(_UNDECODED)) >= 0:
            if not is_reported:
                at = document.last_line + text.count("\n", 0, found)
                report(Issue(NOT_UTF8, Message("holds bytes that are not text"), document.name, at))
            is_reported, text = True, text.replace(_UNDECODED, "")
        document.last_line += text.count("\n")
        yield text


def _percent_escapes(error: UnicodeError) -> tuple[str, int]:
    surrogates, end = codecs.lookup_error("surrogateescape")(cast(UnicodeDecodeError, error))
    return _UNDECODED + "".join(f"%{ord(one) - 0xDC00:02X}" for one in str(surrogates)), end


codecs.register_error(_ESCAPING, _percent_escapes)


def _encoding(start: bytes, document: Document, report: OnIssue) -> str:
    declared = _DECLARED.match(start)
    name = _UTF16.get(start[:2]) or (declared[1].decode().lower() if declared else "utf-8")
    if name in ("utf-8", "utf8", "us-ascii"):
        return "utf-8-sig"
    report(Issue(NOT_UTF8, Message("encoded as {name}", name=name.upper()), document.name, 1))
    if declared and name.startswith("utf-"):
        return "utf-8-sig"  # the declaration could be read as ASCII, so it is wrong
    if not declared:
        return name
    # The labels as browsers read them: EUC-KR is Windows' larger set.
    from w3lib.encoding import resolve_encoding

    try:
        return codecs.lookup(resolve_encoding(name) or "").name
    except LookupError:
        raise StopReadingError(
            NOT_UTF8, Message("the encoding {name} is unknown", name=name), 1
        ) from None


def _gunzip(pieces: Iterator[bytes]) -> Iterator[bytes]:
    inflater, total = zlib_ng.decompressobj(wbits=31), 0
    for data in pieces:
        while data or not inflater.eof:
            if inflater.eof:
                if not (data := data.lstrip(b"\0\r\n")):
                    break
                inflater = zlib_ng.decompressobj(wbits=31)  # gzip files may be joined end to end
            try:
                piece = inflater.decompress(data, PIECE_BYTES)
            except zlib_ng.error:  # type: ignore[misc]
                raise StopReadingError(BAD_GZIP, Message("the gzip data is damaged")) from None
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            total += len(piece) or 1024  # empty members must not be free
            if piece:
                yield piece
            elif not data:
                break
            _refuse_past_limit(total)
    if not inflater.eof:
        raise StopReadingError(BAD_GZIP, Message("the gzip data is cut off"))


def _refuse_past_limit(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise StopReadingError(
            READ_LIMIT, Message("over {limit} MiB uncompressed", limit=MAX_FILE_BYTES >> 20)
        )
