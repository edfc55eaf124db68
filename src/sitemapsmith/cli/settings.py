"""`sitemapsmith.toml` and `[tool.sitemapsmith]` give defaults for the commands' options."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.text.messages import Message, cause_of, sentences

_FILES = ("sitemapsmith.toml", "pyproject.toml")


def load_defaults(path: Path | None, commands: Mapping[str, click.Command]) -> dict[str, Any]:
    """Each command's defaults. A table named after a command applies to that one alone."""
    path = path or next((Path(name) for name in _FILES if Path(name).is_file()), None)
    if path is None:
        return {}
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(
            Message("Cannot read {path}: {cause}.", path=path, cause=cause_of(error))
        ) from None
    except ValueError as error:
        raise UsageError(
            Message("{path} is not valid TOML in UTF-8: {cause}.", path=path, cause=cause_of(error))
        ) from None
    if path.name == "pyproject.toml" or "tool" in settings:
        settings = settings.get("tool", {}).get("sitemapsmith", {})

    own = {name: settings.pop(name) for name in commands if isinstance(settings.get(name), dict)}
    options = {name: _options_by_key(command) for name, command in commands.items()}
    _refuse_unknown(settings, {key for known in options.values() for key in known}, str(path))
    if "output" in settings:  # or one command's file would replace another's
        raise UsageError(
            Message(
                "{path}: 'output' is for one command. Put it under [check], for instance.",
                path=path,
            )
        )
    defaults = {}
    for name, known in options.items():
        _refuse_unknown(own.get(name, {}), set(known), f"{path}, in [{name}]")
        chosen = settings | own.get(name, {})
        given = {key.replace("_", "-"): value for key, value in chosen.items()}
        defaults[name] = {
            known[key].name: _value(known[key], value, f"{path}: {key}")
            for key, value in given.items()
            if key in known
            and (key != "format" or key in own.get(name, {}) or _is_choice(known[key], value))
        }
    return defaults


def _options_by_key(command: click.Command) -> dict[str, click.Parameter]:
    """A key is the option's flag, or its name in the library."""
    options = {}
    for option in command.params:
        options[str(option.name).replace("_", "-")] = options[option.opts[0].lstrip("-")] = option
    return options


def _is_choice(option: click.Parameter, value: Any) -> bool:
    """`check` and `read` have different formats; a shared key goes to the one that knows it."""
    return value in getattr(option.type, "choices", ())


def _refuse_unknown(settings: Mapping[str, Any], known: set[str], where: str) -> None:
    for key in settings:
        if key.replace("_", "-") not in known:
            raise UsageError(
                sentences(
                    Message("{where}: '{key}' is not a setting.", where=where, key=key),
                    did_you_mean(key, known),
                )
            )


def _value(option: click.Parameter, value: Any, where: str) -> Any:
    if option.multiple or option.nargs == -1:
        if isinstance(value, dict):
            separator = ": " if option.name == "headers" else "="
            return [f"{name}{separator}{text}" for name in value for text in _texts(value[name])]
        return _texts(value)
    if isinstance(value, dict | list):
        raise UsageError(Message("{where} takes one value.", where=where))
    try:
        return option.type.convert(str(value), None, None)
    except click.BadParameter as error:
        raise UsageError(
            Message("{where}: {message}", where=where, message=error.message)
        ) from None


def _texts(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]
