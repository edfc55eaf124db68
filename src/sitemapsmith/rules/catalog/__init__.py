"""Every rule, loaded from the TOML files here, which also give `explain` and the rules page.

An example is some `<url>` entries, a whole sitemap, or several files, each under a `[name]` line.
`[name: 301 /new]` gives a status, and `[options]` the command's options.
`{9 times} text` repeats the text up to the next `<` or, if it is a tag, the line; `{n}` counts.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from sitemapsmith.model.errors import UsageError, did_you_mean
from sitemapsmith.model.issues import Severity

SUBJECTS = ("file", "index", "url", "values", "hreflang", "page", "build")


@dataclass(frozen=True)
class Rule:
    name: str
    subject: str
    severity: Severity
    reason: str
    remedy: str
    bad: str
    good: str


@cache
def all_rules() -> dict[str, Rule]:
    rules = {}
    for subject in SUBJECTS:
        text = files(__name__).joinpath(f"{subject}.toml").read_text("utf-8")
        for name, about in tomllib.loads(text).items():
            texts = {key: value.strip("\n") for key, value in about.items()}
            rules[name] = Rule(name, subject, Severity(texts.pop("severity")), **texts)
    return rules


def rule_named(name: str) -> Rule:
    if name not in all_rules():
        hint = did_you_mean(name, all_rules()) or " 'sitemapsmith explain' lists them."
        raise UsageError(f"No rule is named '{name}'.{hint}")
    return all_rules()[name]
