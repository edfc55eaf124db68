"""This module decodes a text file, and cuts it into blocks of whole lines."""

import codecs
import io
from collections.abc import Iterator
from typing import IO, NamedTuple

from sitemapsmith.bulk import memory
from sitemapsmith.model.errors import UsageError
from sitemapsmith.text.messages import Message

BLOCK_BYTES = 6 << 20
MAX_LINE_CHARACTERS = 16 << 20


class Block(NamedTuple):
    line: int  # the number of its first
    text: str  # every line ends with a line feed
    ends_abruptly: bool = False  # the last one was given its line feed here


def text_blocks(
    file: IO[bytes], name: str, encoding: str | None, longest_line: int = MAX_LINE_CHARACTERS
) -> Iterator[Block]:
    """Where lines may be longer than usual, the first may be all the file, and comes in pieces."""
    data = file.read(size := memory.scaled(BLOCK_BYTES))
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = encoding or ("utf-16" if is_utf16 else "utf-8")
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line, rest = 1, ""
    while data or rest:
        following = file.read(size)
        try:
            text = rest + decoder.decode(data, final=not following)
        except UnicodeError as error:
            line += data.count(b"\n", 0, getattr(error, "start", 0))
            raise _wrong_encoding(name, line, encoding) from None
        if "\0" in text:
            raise _wrong_encoding(name, line + text.count("\n", 0, text.index("\0")), encoding)
        ends_abruptly = not following and not text.endswith("\n")
        if ends_abruptly:
            text += "\n"
        end = text.rfind("\n") + 1
        if not end and line == 1 and longest_line > MAX_LINE_CHARACTERS:
            end = len(text)
        text, rest, data = text[:end], text[end:], following
        if text:
            yield Block(line, text.removeprefix("\ufeff") if line == 1 else text, ends_abruptly)
            line += text.count("\n")
        if len(rest) > longest_line:
            cause = Message("the line is over {limit} MB", limit=longest_line >> 20)
            raise UsageError(
                Message(
                    "{name}:{line}: {cause}. Give each page its own line.",
                    name=name,
                    line=str(line),
                    cause=cause,
                )
            )


def _wrong_encoding(name: str, line: int, encoding: str) -> UsageError:
    return UsageError(
        Message(
            "{name}:{line}: this is not {encoding} text. Save the file as UTF-8, or name its "
            "encoding: --encoding cp949 for Korean Excel, cp932 for Japanese, cp1252 for Western.",
            name=name,
            line=str(line),
            encoding=encoding.upper(),
        )
    )
