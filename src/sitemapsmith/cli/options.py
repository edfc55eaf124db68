"""The command's options are made from the signatures and docstrings of the jobs and of `Site`."""

import re
from collections import ChainMap
from collections.abc import Callable, Mapping
from functools import cache, partial
from inspect import Parameter, getdoc
from typing import Any, Literal, get_args, get_origin

import click

from sitemapsmith import api
from sitemapsmith.clean.site import Site, SiteLike
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.keywords import is_list, kinds_of, parameters_of
from sitemapsmith.model.options import flag_of
from sitemapsmith.text.messages import Message

_PLACEHOLDERS = {
    **dict.fromkeys(("base_url", "key_location", "endpoint", "link_sitemaps", "files_url"), "URL"),
    **dict.fromkeys(("include", "exclude", "keep", "children"), "GLOB"),
    **dict.fromkeys(("report", "state", "output", "baseline", "name", "changes"), "FILE"),
    "cache_control": "VALUE",
    "locales": "CODE=PATTERN",
    "x_default": "CODE",
    "timezone": "ZONE",
    "out": "DIR",
    "columns": "FIELD=HEADER",
    "where": "COLUMN=VALUE",
    "query": "SQL",
    "ignore": "RULE",
    "headers": "'NAME: VALUE'",
    "auth": "USER:PASSWORD",
    "chromium": "PATH",
    "content": "SELECTOR",
    "render_wait": "SECONDS",
    "key": "KEY",
}
LANGUAGE = "sitemapsmith.language"  # its key in the context, for the errors
_FROM_ENVIRONMENT = ("auth", "key")
_LIBRARY_ONLY = ("progress", "standing")
# An option is described by its own job, or else by the first of these that has it.
_DESCRIBED = (Site, api.build, api.check, api.tags, api.match, api.notify)
# An option that is in none of these stands under the last.
_TASKS = {
    "Everyday": "base_url out locales x_default exclude include keep robots dry_run strict report",
    "Cleaning URLs and dates": "trailing_slash keep_params drop_params timezone date_order",
    "Tables and databases": "columns where sheet encoding query verify",
    "Pages of a folder or a crawl": "lastmod content state images documents drop_html "
    "ignore_canonical",
    "Crawling": "max_pages max_depth concurrency rate timeout headers auth allow_partial "
    "ignore_robots render render_wait chromium",
    "Files and their addresses": "name link_sitemaps files_url profile max_urls max_bytes gzip "
    "split_by_language stylesheet",
    "Scheduled jobs and buckets": "only_section changes form language allow_shrink cache_control "
    "acl",
    "Other": "",
}


class _Switch(click.Option):
    """Off by default, so its --no- form is left out of the help."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        return self.opts[0], self.help or ""


def with_options(*of_site: str) -> Callable[[click.Command], click.Command]:
    """Add the options of the job of the command's name, and these of the site, or else all."""

    def add(command: click.Command) -> click.Command:
        site = [parameters_of(Site)[name] for name in of_site or parameters_of(Site)]
        job = getattr(api, str(command.name))
        own = parameters_of(job).values()
        keywords = (p for p in own if p.kind == p.KEYWORD_ONLY and p.name not in _LIBRARY_ONLY)
        about = ChainMap(*map(_descriptions, (job, *_DESCRIBED)))
        command.params += (_option(p, about.get(p.name, "")) for p in [*site, *keywords])
        return command

    return add


@cache
def _descriptions(described: object) -> dict[str, str]:
    entries = re.findall(r"(?m)^    (\w+): (?!As for )(.*(?:\n {8}.*)*)", getdoc(described) or "")
    return {name: " ".join(text.split()) for name, text in entries}


def _option(parameter: Parameter, about: str) -> click.Option:
    name, flag, kind = parameter.name, flag_of(parameter.name), kinds_of(parameter)[0]
    details: dict[str, Any] = {"help": about, "default": None}
    if name in _FROM_ENVIRONMENT:
        details["envvar"] = f"SITEMAPSMITH_{name.upper()}"
        details["help"] += f" Also read from {details['envvar']}."
    if kind is bool:
        # A setting that is on can be turned off again for one run.
        switch = click.Option if parameter.default is None else _Switch
        return switch([f"{flag}/--no-{flag[2:]}", name], **details)
    if is_list(kind) or get_origin(kind) is Mapping:
        details |= {"multiple": True, "default": ()}
    elif parameter.default not in (None, "default", Parameter.empty):
        details["help"] += f" Default: {parameter.default}."
    if get_origin(kind) is Literal:
        details["type"] = click.Choice(get_args(kind), case_sensitive=False)
    elif kind in (int, float):
        details |= {"type": kind, "metavar": _PLACEHOLDERS.get(name, "N")}
    else:
        details["metavar"] = _PLACEHOLDERS.get(name, "NAME")
    return click.Option([flag, name], **details)


def split_arguments(arguments: Mapping[str, Any]) -> tuple[SiteLike, dict[str, Any]]:
    """Split the options that were given into the site and the job's keywords."""
    context = click.get_current_context()
    if language := arguments.get("language"):
        context.meta[LANGUAGE] = language
    given = {name: value for name, value in arguments.items() if value is not None and value != ()}
    if "locales" in given:
        given["locales"] = _grouped(given["locales"], "--locale", "en=/en/")
    if "columns" in given:
        given["columns"] = _columns(given["columns"])
    site = {name: given.pop(name) for name in parameters_of(Site) if name in given}
    if "standing" in parameters_of(getattr(api, str(context.command.name))):
        typed = click.ParameterSource.COMMANDLINE
        given["standing"] = [name for name in given if context.get_parameter_source(name) != typed]
    return Site(**site) if "base_url" in site else partial(Site, **site), given


def _grouped(texts: tuple[str, ...], flag: str, example: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value):
            raise UsageError(
                Message(
                    "{flag} {text} needs two parts, as in {flag} {example}",
                    flag=flag,
                    text=text,
                    example=example,
                )
            )
        values.setdefault(name, []).append(value)
    return values


def _columns(texts: tuple[str, ...]) -> dict[str, str]:
    headers = _grouped(texts, "--column", "loc=Link")
    if twice := next((name for name in headers if len(set(headers[name])) > 1), None):
        raise UsageError(Message("--column names {name} twice. Keep one of them.", name=twice))
    return {name: headers[name][0] for name in headers}


class GroupedCommand(click.Command):
    """Its help groups the options by task, as `build` has so many."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = (option for option in self.get_params(ctx) if isinstance(option, click.Option))
        records = {option.name: option.get_help_record(ctx) for option in options}
        for task, names in _TASKS.items():
            with formatter.section(task):
                chosen = [records.pop(name) for name in names.split() or list(records)]
                formatter.write_dl(list(filter(None, chosen)))
