"""Command-line options, made from `Options` and `Site`."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from typing import Any

import click

from sitemapsmith.clean.site import TRAILING_SLASH_POLICIES, Site, SiteLike
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import Options, flag_of

# Each option's flag, and then its keyword in `Site`.
_SITE_OPTIONS: dict[tuple[str, str], dict[str, Any]] = {
    ("--base-url", "base_url"): {
        "metavar": "URL",
        "help": "The site's address, as in https://www.example.com.",
    },
    ("--locale", "locales"): {
        "metavar": "CODE=PATTERN",
        "multiple": True,
        "help": "Where a language lives: ko=/, en=/en/, de=https://example.de/, "
        "ja=/{path}.ja.html, fr=/{path}?lang=fr.",
    },
    ("--x-default", "x_default"): {
        "metavar": "CODE",
        "help": "The language that is also x-default.",
    },
    ("--include", "include"): {
        "metavar": "GLOB",
        "multiple": True,
        "help": "List only paths that match, as in /shop/**.",
    },
    ("--exclude", "exclude"): {
        "metavar": "GLOB",
        "multiple": True,
        "help": "Leave out paths that match, as in /admin/** or *.pdf.",
    },
    ("--keep-param", "keep_params"): {
        "metavar": "NAME",
        "multiple": True,
        "help": "Keep a query parameter that would be removed.",
    },
    ("--drop-param", "drop_params"): {
        "metavar": "NAME",
        "multiple": True,
        "help": "Remove a query parameter; * stands for any text.",
    },
    ("--trailing-slash", "trailing_slash"): {
        "type": click.Choice(TRAILING_SLASH_POLICIES),
        "help": "What to do with a path's final slash. Default: keep.",
    },
    ("--timezone", "timezone"): {
        "metavar": "ZONE",
        "help": "The zone of times that name none, as in Asia/Seoul.",
    },
}
_FROM_ENVIRONMENT = ("auth", "key")
_SITE_KEYWORDS = [keyword for _, keyword in _SITE_OPTIONS]


class _Switch(click.Option):
    """Off by default, so its --no- form is left out of the help."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        return self.opts[0], self.help or ""


def with_options(*, base_url_only: bool = False) -> Callable[[click.Command], click.Command]:
    """Add a command's options, and those that describe the site."""

    def add(command: click.Command) -> click.Command:
        wanted = list(_SITE_OPTIONS)[: 1 if base_url_only else None]
        command.params += [click.Option(names, **_SITE_OPTIONS[names]) for names in wanted]
        for option in fields(Options):
            if command.name in option.metadata.get("commands", ()):
                default = getattr(Options(), option.name)
                command.params.append(_option(option.name, default, option.metadata))
        return command

    return add


def _option(name: str, default: Any, about: Mapping[str, Any]) -> click.Option:
    flag, value = flag_of(name), about["value"]
    details: dict[str, Any] = {"help": about["help"], "default": None}
    if name in _FROM_ENVIRONMENT:
        details["envvar"] = f"SITEMAPSMITH_{name.upper()}"
    if value is bool:
        # A setting that is on can be turned off again for one run.
        kind = click.Option if default is None else _Switch
        return kind([f"{flag}/--no-{flag[2:]}", name], **details)
    if isinstance(default, Mapping | tuple):
        details |= {"multiple": True, "default": ()}
    elif default not in (None, "default"):
        details["help"] += f" Default: {default}."
    if isinstance(value, str):
        return click.Option([flag, name], metavar=value, **details)
    if isinstance(value, tuple):
        return click.Option([flag, name], type=click.Choice(value, case_sensitive=False), **details)
    return click.Option([flag, name], type=value, metavar="N", **details)


def split_arguments(arguments: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords for `Site`, and those for the job; only what was given."""
    given = {name: value for name, value in arguments.items() if value is not None and value != ()}
    for name, flag in (("locales", "--locale"), ("columns", "--column")):
        if name in given:
            given[name] = _pairs(given[name], flag)
    site = {name: given.pop(name) for name in _SITE_KEYWORDS if name in given}
    source_of = click.get_current_context().get_parameter_source
    standing = frozenset(n for n in given if source_of(n) != click.ParameterSource.COMMANDLINE)
    return site, given | {"standing": standing}


def site_from(keywords: dict[str, Any]) -> SiteLike:
    return Site(**keywords) if "base_url" in keywords else partial(Site, **keywords)


def _pairs(texts: tuple[str, ...], flag: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        name, mark, value = (part.strip() for part in text.partition("="))
        if not (name and mark and value):
            example = "en=/en/" if flag == "--locale" else "loc=Link"
            raise UsageError(f"{flag} {text} needs two parts, as in {flag} {example}")
        if pairs.setdefault(name, value) != value:
            raise UsageError(f"{flag} names {name} twice. Keep one of them.")
    return pairs
