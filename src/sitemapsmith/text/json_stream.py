"""This module reads a JSON document that is too large to hold. It accepts what `json` does."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import orjson

PIECE_BYTES = 2 << 20
_LONGEST_WORD = 16  # a number's exponent, an escape or -Infinity may lie across two pieces
_SPACE = re.compile(r"[ \t\n\r]*")
_DECODER = json.JSONDecoder()


class NotJsonError(ValueError):
    def __init__(self, cause: str, line: int, column: int, at: int) -> None:
        super().__init__(f"{cause}: line {line} column {column} (char {at})")
        self.cause, self.line, self.column = cause, line, column


class JsonStream:
    """Each method reads the value that comes next.

    Bad syntax is a `NotJsonError`, and a value of another kind than was asked for a `TypeError`.
    """

    def __init__(self, file: IO[bytes]) -> None:
        start = file.read(4)
        # Windows PowerShell saves a command's output as UTF-16.
        self._decoder = codecs.getincrementaldecoder(json.detect_encoding(start))("surrogatepass")
        self._file, self._text, self._at = file, self._decoder.decode(start), 0
        # These count the text that was dropped, so that an error can give its place.
        self._dropped = self._lines = self._line_start = 0

    def is_blank(self) -> bool:
        return not self.peek()

    def end(self) -> None:
        if not self.is_blank():
            raise self._error("Extra data", self._at)

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if not (is_cut and self._read_more()):
                    raise self._error(error.msg, error.pos) from None
            else:
                if not (self._is_near_end(end) and self._read_more()):
                    self._at = end
                    return value

    def names(self) -> Iterator[str]:
        """Yield an object's names. The caller reads each value before it asks for the next name."""
        return (self._name() for _ in self._turns("{", "}"))

    def items(self) -> Iterator[list[Any]]:
        """Yield an array's items, many at a time. The first list is empty."""
        yield []
        for _ in self._turns("[", "]"):
            yield [self.value(), *self._rest_of_piece("[", "]")]

    def turns(self) -> Iterator[None]:
        """Stop at each item of an array, for the caller to read it."""
        return self._turns("[", "]")

    def members(self) -> Iterator[dict[str, Any]]:
        """Yield an object's members, many at a time. The first dict is empty."""
        yield {}
        for _ in self._turns("{", "}"):
            yield {self._name(): self.value(), **dict(self._rest_of_piece("{", "}"))}

    def _rest_of_piece(self, opening: str, closing: str) -> Any:
        """Read the values that follow, up to the last in this piece that ends as the first did.

        Text that is cut anywhere but between two values does not parse, so a guess is safe.
        """
        text, at = self._text, self._at
        if not text.startswith(",", at):
            return ()
        ending, limit = text[at - 1] + ",", len(text)
        while (end := text.rfind(ending, at + 1, limit) + 1) > 0:
            with suppress(orjson.JSONDecodeError):
                if values := orjson.loads(opening + text[at + 1 : end] + closing):
                    self._at = end
                    return values
            limit = (at + end) // 2
        return ()

    def _turns(self, opening: str, closing: str) -> Iterator[None]:
        """Stop at the start of each thing between the brackets."""
        if not self._skips(opening):
            self.value()
            raise TypeError(f"Expecting '{opening}'")
        if self._skips(closing):
            return
        yield
        while not self._skips(closing):
            self._expect(",")
            yield

    def _name(self) -> str:
        if self.peek() != '"':
            raise self._error("Expecting property name enclosed in double quotes", self._at)
        name: str = self.value()
        self._expect(":")
        return name

    def _expect(self, character: str) -> None:
        if not self._skips(character):
            raise self._error(f"Expecting '{character}' delimiter", self._at)

    def _skips(self, character: str) -> bool:
        is_next = self.peek() == character
        if is_next:
            self._at += 1
        return is_next

    def peek(self) -> str:
        """Return the next character that is no space, or nothing at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _is_near_end(self, position: int) -> bool:
        return position + _LONGEST_WORD >= len(self._text)

    def _read_more(self) -> bool:
        # A long value is parsed again after each piece, so the pieces grow with it.
        data = self._file.read(max(PIECE_BYTES, len(self._text) - self._at))
        more = self._decoder.decode(data, final=not data)
        if data:
            self._lines, self._line_start = self._line_of(self._at)
            self._dropped += self._at
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(data)

    def _line_of(self, position: int) -> tuple[int, int]:
        """Return how many lines of the file end before a position, and where its line starts."""
        start = self._text.rfind("\n", 0, position) + 1
        lines = self._lines + self._text.count("\n", 0, start)
        return lines, self._dropped + start if start else self._line_start

    def _error(self, message: str, position: int) -> ValueError:
        (lines, line_start), at = self._line_of(position), self._dropped + position
        return NotJsonError(message, lines + 1, at - line_start + 1, at)
