"""A report's words in the reader's language. `ko.toml` has the Korean of each English text.

In a text, `{name}` stands for a value and `{name:noun}` for a count with its noun. A finding's
message is made in English, as JSON has it, so its text is found by matching. There, a name that
starts with `why` stands for a further message.
"""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from sitemapsmith.model.options import Language
from sitemapsmith.text.display import plural

_FIELD = re.compile(r"\{(\w+)(?::([\w ]+))?\}")
_NUMBERS = ("count", "total", "limit", "status")
_URL = "(?:(?![,;] ).)*?"  # as it was written, it may have spaces
_LONGEST_MESSAGE = 6000  # two URLs and some words; matching a longer one could take long
_DEEPEST_MESSAGE = 15  # a chain of redirects has a part for each hop
_REMEMBERED_MESSAGES = 1 << 14


class Words:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._texts, self._messages = catalogue(language)
        self._patterns = [
            (_longest_part(t), _pattern(t), t) for t in sorted(self._messages, key=_rank)
        ]
        self.translation = lru_cache(_REMEMBERED_MESSAGES)(self._translation)

    def __call__(self, text: str, **values: object) -> str:
        def value_of(field: re.Match[str]) -> str:
            value = values[field[1]]
            if not isinstance(value, int):
                return str(value)
            return plural(value, field[2]) if field[2] else f"{value:,}"

        own = self._texts.get(text, text)
        return _FIELD.sub(value_of, own) if values else own

    def message(self, english: str) -> str:
        """Another program's words, such as an XML parser's, stay as they are."""
        return self.translation(english) or english

    def _translation(self, english: str, depth: int = 0) -> str | None:
        if "{" not in english and english in self._messages:
            return self._messages[english]
        if len(english) > _LONGEST_MESSAGE or depth > _DEEPEST_MESSAGE:
            return None
        for part, pattern, text in self._patterns:
            if part in english and (found := pattern.fullmatch(english)):
                values = found.groupdict()
                for name in (name for name in values if name.startswith("why")):
                    values[name] = self.translation(values[name], depth + 1) or values[name]
                return self._messages[text].format_map(values)
        return None


@cache
def catalogue(language: Language) -> tuple[dict[str, str], dict[str, str]]:
    """The texts of the reports and the rules, and the messages of findings."""
    if language == "en":
        return {}, {}
    tables = tomllib.loads(files(__package__).joinpath(f"{language}.toml").read_text("utf-8"))
    return tables["reports"] | tables["rules"], tables["messages"]


def _rank(text: str) -> int:
    """Of two texts that fit a message, the one with more words of its own says more."""
    return -len(_FIELD.sub("", text))


def _longest_part(text: str) -> str:
    return max(_FIELD.split(text)[::3], key=len)


def _pattern(text: str) -> re.Pattern[str]:
    parts = _FIELD.split(text)
    pattern = re.escape(parts[0])
    for name, noun, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        value = r"[\d,]+" if noun or name in _NUMBERS else _URL if name.startswith("url") else ".*?"
        pattern += f"(?P<{name}>{value}){f' {noun}s?' if noun else ''}{re.escape(after)}"
    return re.compile(pattern, re.DOTALL)
