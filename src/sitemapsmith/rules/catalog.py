"""Finding every rule by its name."""

from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.model.rules import DEFINED, Rule, Subject
from sitemapsmith.text.messages import Message

_PACKAGES = ("clean", "policy", "xml", "sources", "pages", "pipeline", "rules")
_NEED_EXTRAS = ("database", "browser")


@cache
def all_rules() -> dict[str, Rule]:
    """A rule is known once its module is loaded, so adding one needs no entry in any list."""
    for package in (import_module(f"sitemapsmith.{name}") for name in _PACKAGES):
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith(_NEED_EXTRAS):
                import_module(module.name)
    order = list(Subject).index
    return dict(sorted(DEFINED.items(), key=lambda item: (order(item[1].subject), item[0])))


def rule_named(name: str) -> Rule:
    if rule := DEFINED.get(name) or all_rules().get(name):
        return rule
    hint = did_you_mean(name, all_rules()) or Message("'sitemapsmith explain' lists them.")
    raise UsageError(Message("No rule is named '{name}'. {hint}", name=name, hint=hint))
