"""A message is a value. It is put into words only where it is shown, in the reader's language.

Its English text is also its key in the catalogue of translations, as with gettext. In a text,
`{name}` stands for a value, and `{name:noun}` for a count with its noun, so `{count:page}` may
give "3 pages". A value is a number, a string that no language changes, or a further message.

No code may branch on a message. What a decision needs has a type of its own, such as `Failure`.
"""

import errno
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce
from typing import Any, TypeAlias

from sitemapsmith.text.display import plural

Value: TypeAlias = "Message | int | str"
Argument: TypeAlias = "Value | os.PathLike[str] | date"
Catalogue = Mapping[str, str]  # each English text, and its translation

FIELD = re.compile(r"\{(\w+)(?::([\w ]+))?\}")
ENGLISH: Catalogue = {}


@dataclass(frozen=True, slots=True, init=False)
class Message:
    text: str
    values: tuple[tuple[str, Value], ...]

    def __init__(self, text: str, /, **values: Argument) -> None:
        object.__setattr__(self, "text", text)
        pairs = zip(values, map(_value, values.values()), strict=True)
        object.__setattr__(self, "values", tuple(pairs))

    def __str__(self) -> str:
        return self.worded(ENGLISH)

    def worded(self, catalogue: Catalogue) -> str:
        values = dict(self.values)

        def value_of(field: re.Match[str]) -> str:
            name, noun = field.groups()
            value = values.get(name, field[0])  # other braces are part of the text
            if isinstance(value, Message):
                return value.worded(catalogue)
            if isinstance(value, int):
                return plural(value, noun) if noun else f"{value:,}"
            return value

        text = catalogue.get(self.text, self.text)
        return FIELD.sub(value_of, text) if values else text

    def with_values(self, **values: Argument) -> "Message":
        """Return the message with values for fields that were left open."""
        return Message(self.text, **dict(self.values), **values)

    def with_texts(self, changed: Callable[[str], str]) -> "Message":
        """Return the message with a function applied to each value that is text, at any depth."""

        def new(value: Value) -> Value:
            if isinstance(value, Message):
                return value.with_texts(changed)
            return value if isinstance(value, int) else changed(value)

        return Message(self.text, **{name: new(value) for name, value in self.values})


class English(str):
    """A message as results give it to programs. It can still be put into another language."""

    __slots__ = ("message",)
    message: Message


def in_english(said: Message | str, masked: Callable[[str], str] = str) -> English:
    """Return the English text. `masked` hides secrets in it, and in the message that it keeps."""
    message = value if isinstance(value := _value(said), Message) else verbatim(str(said))
    text = English(masked(str(message)))
    text.message = message.with_texts(masked)
    return text


def message_from(stored: Mapping[str, Any]) -> Message:
    """Make a message again from the JSON that orjson writes of it."""
    values = {
        name: message_from(value) if isinstance(value, dict) else value
        for name, value in stored["values"]
    }
    return Message(stored["text"], **values)


def verbatim(text: str) -> Message:
    """Wrap words that are not ours to translate, such as a library's."""
    return Message("{text}", text=text)


def joined(separator: str, parts: Iterable[Message | str]) -> Message:
    """Join messages with a space or with punctuation, which is the same in every language."""
    values = {f"part{number}": part for number, part in enumerate(parts)}
    return Message(separator.join(f"{{{name}}}" for name in values), **values)


def sentences(*parts: Message | None) -> Message:
    return joined(" ", filter(None, parts))


def all_of(parts: Iterable[Message]) -> Message:
    return reduce(lambda a, b: Message("{first} and {second}", first=a, second=b), parts)


def any_of(parts: Iterable[Message]) -> Message:
    return reduce(lambda a, b: Message("{first} or {second}", first=a, second=b), parts)


def first_of(items: Sequence[Message | str], most: int) -> Message:
    """List the first few items, and say how many more there are."""
    first = joined(", ", items[:most])
    if len(items) <= most:
        return first
    return Message("{first} and {count} more", first=first, count=len(items) - most)


def cause_of(error: BaseException) -> Message:
    """Say what went wrong, without the file's name, which the caller gives in its own way."""
    for part in error.args:
        if isinstance(part, Message | English):
            return part if isinstance(part, Message) else part.message
    if isinstance(error, OSError) and error.strerror:
        is_the_systems = error.errno is not None and error.strerror == os.strerror(error.errno)
        known = _system_messages().get(error.errno) if is_the_systems else None
        return known or verbatim(error.strerror)
    return verbatim(str(error))


def _system_messages() -> dict[int | None, Message]:
    return {
        errno.ENOENT: Message("No such file or directory"),
        errno.EISDIR: Message("Is a directory"),
        errno.ENOTDIR: Message("Not a directory"),
        errno.EACCES: Message("Permission denied"),
        errno.ENOSPC: Message("No space left on device"),
        errno.ECONNREFUSED: Message("Connection refused"),
    }


def _value(value: Argument) -> Value:
    if isinstance(value, English):
        return value.message
    return value if isinstance(value, Message | int) else str(value)
