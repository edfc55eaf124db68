"""This module turns results into the plain values that JSON has."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import date
from enum import Enum
from typing import ClassVar, TypeAlias

Json: TypeAlias = "dict[str, Json] | list[Json] | str | int | float | bool | None"


class Plain:
    """A dataclass that turns into a dict. `derived` names the properties to put in as well, and
    `for_people` the fields to leave out, which only word a summary.
    """

    __slots__ = ()
    derived: ClassVar[tuple[str, ...]] = ()
    for_people: ClassVar[tuple[str, ...]] = ()

    def to_dict(self) -> dict[str, Json]:
        names = [*(field.name for field in fields(self)), *self.derived]  # type: ignore[arg-type]
        return {name: plain(getattr(self, name)) for name in names if name not in self.for_people}


def plain(value: object) -> Json:
    if isinstance(value, Plain):
        return value.to_dict()
    if isinstance(value, Enum | date):
        return value.isoformat() if isinstance(value, date) else plain(value.value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return value if value is None or isinstance(value, int | float) else str(value)
