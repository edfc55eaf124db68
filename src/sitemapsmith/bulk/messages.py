"""A column holds each message packed into one string, until a report puts it into words.

A packed message is a run of tokens, each followed by a separator: its English text, then a name
and a value for each of its fields, then an end. A value is a string, a number or a further message.
With | for the separator, `Message("see {url}", url="/a")` is `see {url}|url|\\x02/a|\\x04|`.
So a stage can give a million messages their own URLs by joining columns, with no loop in Python.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import polars as pl

from sitemapsmith.bulk.columns import masked
from sitemapsmith.text.display import encodable
from sitemapsmith.text.messages import Catalogue, Message, Value
from sitemapsmith.text.secrets import MASKS

_SEPARATOR, _ESCAPED_SEPARATOR = "\x1f", r"\x1f"
_TEXT, _NUMBER = "\x02", "\x03"  # each starts a value of its kind
_END_TOKEN = "\x04"
_END = _END_TOKEN + _SEPARATOR
_TEXT_TOKEN = f"{_TEXT}[^{_SEPARATOR}]*"


@lru_cache(maxsize=1 << 12)
def packed(message: Message) -> str:
    fields = "".join(f"{name}{_SEPARATOR}{_packed_value(value)}" for name, value in message.values)
    return f"{message.text}{_SEPARATOR}{fields}{_END}"


def _packed_value(value: Value) -> str:
    if isinstance(value, Message):
        return packed(value)
    if isinstance(value, int):
        return f"{_NUMBER}{value:d}{_SEPARATOR}"
    return f"{_TEXT}{encodable(value).replace(_SEPARATOR, _ESCAPED_SEPARATOR)}{_SEPARATOR}"


def unpacked(text: str) -> Message:
    tokens = iter(text.split(_SEPARATOR))
    return _message_from(next(tokens), tokens)


def _message_from(text: str, tokens: Iterator[str]) -> Message:
    values: dict[str, Value] = {}
    while (name := next(tokens)) != _END_TOKEN:
        token = next(tokens)
        if token.startswith(_TEXT):
            values[name] = token[1:]
        elif token.startswith(_NUMBER):
            values[name] = int(token[1:])
        else:
            values[name] = _message_from(token, tokens)
    return Message(text, **values)


def text_value(texts: pl.Expr) -> pl.Expr:
    """Pack a column of texts, such as URLs, as values for `filled`."""
    return _TEXT + texts.str.replace_all(_SEPARATOR, _ESCAPED_SEPARATOR, literal=True) + _SEPARATOR


def filled(message: Message | pl.Expr, **values: pl.Expr) -> pl.Expr:
    """Append values for the fields that a message, or a column of them, has left open.

    Each is a column of messages or a `text_value`. The result is null where one of them is.
    """
    start = pl.lit(packed(message)) if isinstance(message, Message) else message
    fields = (part for name, value in values.items() for part in (pl.lit(name + _SEPARATOR), value))
    return pl.concat_str(start.str.strip_suffix(_END), *fields, pl.lit(_END))


def worded(
    messages: pl.Series, catalogue: Catalogue, masks: Mapping[str, str] = MASKS
) -> pl.Series:
    """Put packed messages into words, with the secrets in their values hidden.

    A *skeleton* is a packed message with its strings blanked. Each is translated only once.
    """
    if not messages.count():
        return messages
    distinct = messages.drop_nulls().unique().to_frame("packed")
    distinct = distinct.with_columns(skeleton=pl.col("packed").str.replace_all(_TEXT_TOKEN, _TEXT))
    words = pl.concat(
        rows.select("packed", words=_in_words(skeleton, rows["packed"], catalogue, masks))
        for (skeleton,), rows in distinct.partition_by("skeleton", as_dict=True).items()
    )
    return messages.replace_strict(words["packed"], words["words"], default=None)


def _in_words(
    skeleton: str, messages: pl.Series, catalogue: Catalogue, masks: Mapping[str, str]
) -> pl.Expr:
    """Translate a skeleton with a slot for each string, and then fill the slots from `messages`."""
    tokens = messages.str.split(_SEPARATOR)

    def slot(place: str) -> pl.Expr:
        return pl.lit(masked(tokens.list.get(int(place)).str.slice(len(_TEXT)), masks))

    places = (at for at, token in enumerate(skeleton.split(_SEPARATOR)) if token == _TEXT)
    slotted = unpacked(skeleton).with_texts(lambda _: f"{_SEPARATOR}{next(places)}{_SEPARATOR}")
    # Even parts are words, and odd parts are the places of strings among the tokens.
    parts = slotted.worded(catalogue).split(_SEPARATOR)
    return pl.concat_str(slot(part) if at % 2 else pl.lit(part) for at, part in enumerate(parts))
