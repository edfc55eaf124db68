"""How large the columns of a Parquet file's row groups are, which Polars does not tell.

The footer is a struct in Thrift's compact protocol, whose fields go by their numbers.
"""

import io
import os
from collections import Counter
from typing import IO, Any, NamedTuple

_TAIL_BYTES = 8  # the footer's length, and PAR1
_VALUE_BYTES = 16  # what Polars takes for a value, besides its text

_TRUE, _FALSE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _STRUCT = 1, 2, 4, 5, 6, 7, 8, 9, 12
_ROW_GROUPS = 4  # of the footer
_COLUMNS, _ROWS = 1, 3  # of a row group
_DETAILS = 3  # of a column
_PATH, _VALUES, _INFLATED_BYTES, _STORED_BYTES = 3, 5, 6, 7  # of its details


class RowGroup(NamedTuple):
    rows: range
    stored: Counter[str]  # bytes in the file, by column
    decoded: Counter[str]  # bytes in memory, roughly


def row_groups(file: IO[bytes]) -> list[RowGroup]:
    """Of a file whose footer Polars has accepted."""
    file.seek(-_TAIL_BYTES, os.SEEK_END)
    length = int.from_bytes(file.read(4), "little")
    file.seek(-_TAIL_BYTES - length, os.SEEK_END)
    groups, start = [], 0
    for group in _struct(io.BytesIO(file.read(length)))[_ROW_GROUPS]:
        stored, decoded = Counter[str](), Counter[str]()
        for details in (column[_DETAILS] for column in group[_COLUMNS] if _DETAILS in column):
            name = details[_PATH][0].decode(errors="replace")  # a nested column has several parts
            stored[name] += details[_STORED_BYTES]
            decoded[name] += details[_INFLATED_BYTES] + details[_VALUES] * _VALUE_BYTES
        groups.append(RowGroup(range(start, start + group[_ROWS]), stored, decoded))
        start += group[_ROWS]
    return groups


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
