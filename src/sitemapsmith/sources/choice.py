"""This module parses what the user asks of a table's columns: --column, --where and --images."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from sitemapsmith.clean.fields import FIELDS, field_named
from sitemapsmith.clean.languages import require_language
from sitemapsmith.clean.reported import Reported
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import TableOptions
from sitemapsmith.text.messages import Message

_KEYS = ", ".join([*(field.name for field in FIELDS), *Reported._fields])
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class Condition(NamedTuple):
    """A condition is one --where option."""

    column: str
    is_negated: bool
    value: str

    def __str__(self) -> str:
        operator = "!=" if self.is_negated else "="
        return f"--where {self.column}{operator}{self.value}"


class Choice:
    """A choice holds the options about a table's columns, parsed and checked.

    `cells` has every column that an option names, with that option as it was typed.
    """

    def __init__(self, options: TableOptions) -> None:
        self.images, self.keeps_cells = options.images, options.keeps_cells
        self.conditions = _conditions(options)
        self.templates: dict[str, str] = {}
        self.columns: dict[str, str] = {}  # for a template, the first column in it
        self.cells: dict[str, str] = {}
        for key, text in options.columns.items():
            if not (field_named(key) or key.lower().replace("-", "_") in Reported._fields):
                require_language(key, Message("--column takes {keys} or a language", keys=_KEYS))
            names = PLACEHOLDER.findall(text)
            if names:
                self.templates[key] = text
            self.columns[key] = (names or [text])[0]
            self.cells |= dict.fromkeys(names or [text], f"--column {key}={text}")
        self.cells |= {condition.column: str(condition) for condition in self.conditions}


def _conditions(options: TableOptions) -> list[Condition]:
    where = options.where
    texts = [f"{key}={where[key]}" for key in where] if isinstance(where, Mapping) else where
    conditions = []
    for text in texts:
        found = re.fullmatch(r"\s*([^=]*[^=!\s])\s*(!=|==?)(.*)", text, re.DOTALL)
        if found is None:
            examples = Message("--where Status=active or --where Status!=draft")
            raise UsageError(
                Message(
                    "--where {text} needs a column and a value, as in {examples}",
                    text=text,
                    examples=examples,
                )
            )
        column, operator, value = found.groups()
        conditions.append(Condition(column, is_negated=operator == "!=", value=value.strip()))
    return conditions
