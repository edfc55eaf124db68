"""This module reads how large a Parquet file's columns are, which Polars does not tell.

The footer is a struct in Thrift's compact protocol, whose fields go by their numbers.
"""

import io
import os
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

_TAIL_BYTES = 8  # the footer's length, and PAR1
_VALUE_BYTES = 16  # what Polars takes for a value, besides its text

_TRUE, _FALSE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _STRUCT = 1, 2, 4, 5, 6, 7, 8, 9, 12
_SCHEMA, _ROW_GROUPS = 2, 4  # of the footer
_NAME, _CHILDREN = 4, 5  # of an element of the schema
_COLUMNS, _ROWS = 1, 3  # of a row group
_DETAILS = 3  # of a column
_VALUES, _INFLATED_BYTES, _STORED_BYTES = 5, 6, 7  # of its details


class RowGroup(NamedTuple):
    rows: range
    stored: Counter[str]  # bytes in the file, by column
    decoded: Counter[str]  # bytes in memory, roughly


def row_groups(file: IO[bytes]) -> list[RowGroup]:
    """Return the row groups of a file whose footer Polars has accepted."""
    file.seek(-_TAIL_BYTES, os.SEEK_END)
    length = int.from_bytes(file.read(4), "little")
    file.seek(-_TAIL_BYTES - length, os.SEEK_END)
    footer = _struct(io.BytesIO(file.read(length)))
    names, groups, start = list(_names_of_leaves(footer[_SCHEMA])), [], 0
    for group in footer[_ROW_GROUPS]:
        stored, decoded = Counter[str](), Counter[str]()
        for name, column in zip(names, group[_COLUMNS], strict=False):
            details = Counter(column.get(_DETAILS))  # what a writer leaves out counts as 0
            stored[name] += details[_STORED_BYTES]
            decoded[name] += details[_INFLATED_BYTES] + details[_VALUES] * _VALUE_BYTES
        groups.append(RowGroup(range(start, start + group[_ROWS]), stored, decoded))
        start += group[_ROWS]
    return groups


def _names_of_leaves(schema: list[dict[int, Any]]) -> Iterator[str]:
    """A nested column is stored as several. This gives its name for each, in their order."""
    name, elements_left = "", 0
    for element in schema[1:]:
        if not elements_left:
            name, elements_left = element[_NAME].decode(errors="replace"), 1
        elements_left += element.get(_CHILDREN, 0) - 1
        if not element.get(_CHILDREN):
            yield name


def _struct(data: IO[bytes]) -> dict[int, Any]:
    fields, number = dict[int, Any](), 0
    while head := data.read(1)[0]:
        step, kind = divmod(head, 16)
        number = number + step if step else _signed(data)
        fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else _value(data, kind)
    return fields


def _value(data: IO[bytes], kind: int) -> object:
    if kind in (_I16, _I32, _I64):
        return _signed(data)
    if kind == _BINARY:
        return data.read(_unsigned(data))
    if kind == _STRUCT:
        return _struct(data)
    if kind == _LIST:
        count, member = divmod(data.read(1)[0], 16)
        return [_value(data, member) for _ in range(_unsigned(data) if count == 15 else count)]
    return data.read(8 if kind == _DOUBLE else 1)  # Parquet has no sets or maps


def _unsigned(data: IO[bytes]) -> int:
    number = shift = 0
    while (byte := data.read(1)[0]) >= 0x80:
        number |= (byte & 0x7F) << shift
        shift += 7
    return number | byte << shift


def _signed(data: IO[bytes]) -> int:
    number = _unsigned(data)
    return (number >> 1) ^ -(number & 1)
