"""This module refuses at run time the keywords that a type checker would refuse."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, wraps
from inspect import Parameter, signature
from types import NoneType, UnionType
from typing import Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.model.options import flag_of
from sitemapsmith.text.messages import Message, sentences

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_MAY_BE_ZERO = ("max_depth",)
_WORDS: dict[object, Message] = {
    bool: Message("True or False"),
    int: Message("a whole number above zero"),
    float: Message("a number above zero"),
    str: Message("text"),
    Mapping: Message("a dict of texts"),
    Callable: Message("a function"),
}
_CLASSES: dict[str, Callable[..., object]] = {}  # whose options a job may be given by mistake


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wrap a job so that its keywords are checked.

    None stands for the default, and one text for a list of one.
    """

    job = function.__qualname__.removesuffix(".__init__")
    if job != function.__qualname__:
        _CLASSES[job] = function

    @wraps(function)
    def checking(*args: Arguments.args, **given: Arguments.kwargs) -> Result:
        parameters = parameters_of(function)
        for name, value in list(given.items()):
            if name not in parameters:
                owners = (owner for owner, init in _CLASSES.items() if name in parameters_of(init))
                hint = next(
                    (Message("Give it to {owner}().", owner=owner) for owner in owners), None
                )
                hint = hint or did_you_mean(name, parameters)
                raise UsageError(
                    sentences(Message("{job}() has no option '{name}'.", job=job, name=name), hint)
                )
            if parameters[name].kind != Parameter.KEYWORD_ONLY:
                continue
            if value is None and parameters[name].default is not Parameter.empty:
                del given[name]
            else:
                given[name] = _accepted(name, value, kinds_of(parameters[name]))
        return function(*args, **given)

    return checking


@cache
def parameters_of(function: Callable[..., object]) -> Mapping[str, Parameter]:
    return signature(function).parameters


def kinds_of(parameter: Parameter) -> list[object]:
    """Return the types that a parameter takes, apart from None."""
    hint = parameter.annotation
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
    return [kind for kind in kinds if kind is not NoneType]


def is_list(kind: object) -> bool:
    origin = get_origin(kind)
    return isinstance(origin, type) and issubclass(origin, Iterable) and origin is not Mapping


def _accepted(name: str, value: object, kinds: list[object]) -> object:
    if is_list(kinds[0]) and isinstance(value, Iterable) and not isinstance(value, Mapping):
        value = [value] if isinstance(value, str) else list(value)
    is_zero = name in _MAY_BE_ZERO and type(value) is int and not value
    if is_zero or any(_fits(value, kind) for kind in kinds):
        return value
    # Any other value may hold a password, so only its type is shown.
    is_plain = kinds[0] in (bool, int, float) or get_origin(kinds[0]) is Literal
    shown = repr(value) if is_plain else Message("this {name}", name=type(value).__name__)
    raise UsageError(
        Message(
            "{name} ({flag}) is {described}, not {shown}.",
            name=name,
            flag=flag_of(name),
            described=_described(kinds),
            shown=shown,
        )
    )


def _fits(value: object, kind: object) -> bool:
    origin = get_origin(kind) or kind
    if origin is Literal:
        return value in get_args(kind)
    if kind in (int, float):
        is_of_kind = type(value) is not bool and (kind is float or isinstance(value, int))
        return is_of_kind and isinstance(value, int | float) and value > 0
    if origin is Mapping:
        values = value.values() if isinstance(value, Mapping) else [None]
        if get_args(kind)[1] is not str:  # each key may have a list
            values = [
                v for one in values for v in (one if isinstance(one, list | tuple) else [one])
            ]
        return isinstance(value, Mapping) and _are_texts([*value, *values])
    if is_list(kind):
        return isinstance(value, list) and _are_texts(value)
    return isinstance(origin, type) and isinstance(value, origin)


def _are_texts(values: Iterable[object]) -> bool:
    return all(isinstance(value, str) for value in values)


def _described(kinds: list[object]) -> Message:
    if get_origin(kinds[0]) is Literal:
        return Message("one of {choices}", choices=", ".join(get_args(kinds[0])))
    if len(kinds) > 1 and not is_list(kinds[0]):
        return Message("a path")
    return _WORDS.get(get_origin(kinds[0]) or kinds[0], Message("a list of texts"))
