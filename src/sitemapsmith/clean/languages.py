"""This module gives hreflang codes their normal spelling, and says what is wrong with others."""

import re
from functools import lru_cache
from typing import NamedTuple

from sitemapsmith.clean.values import half_width
from sitemapsmith.model import examples as ex
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.text.messages import Message

BAD_CODE = Rule(
    "hreflang-bad-code", Subject.HREFLANG, Severity.ERROR, Action.WARNING,
    title="Language links use a code that is not valid",
    reason="A code is an ISO 639-1 language, then optionally a script and an ISO 3166-1 region, "
    "joined by hyphens. Google ignores any other.",
    remedy="Use the code that the finding suggests.",
    bad=ex.entry("/a", jp="/a"),
    good=ex.entry("/a", ja="/a"),
)  # fmt: skip
UNSUPPORTED_CODE = Rule(
    "hreflang-unsupported-code", Subject.HREFLANG, Severity.WARNING, Action.WARNING,
    title="Language links use a code that Google does not support",
    reason="The code is valid, but Google does not support it, or it is a usual slip for another.",
    remedy="Use a two-letter language, with a two-letter region if need be. Korean is ko.",
    bad=ex.entry("/a", es_419="/a"),
    good=ex.entry("/a", es_MX="/a"),
)  # fmt: skip

X_DEFAULT = "x-default"

_SHAPE = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|[0-9]{3}))?")
_COUNTRY_FOR_LANGUAGE = {
    "jp": "ja", "cn": "zh", "us": "en-US", "gb": "en-GB", "dk": "da", "cz": "cs", "gr": "el",
    "ua": "uk", "vn": "vi", "iw": "he", "in": "id", "kr": "ko",
}  # fmt: skip
_CHINESE = dict.fromkeys(("hant", "tw", "hk", "mo"), "zh-tw")
_CHINESE |= dict.fromkeys(("hans", "cn", "sg"), "zh-cn")
_NATIVE_NAMES = {
    "한국어": "ko", "국문": "ko", "영어": "en", "영문": "en", "일본어": "ja", "일문": "ja",
    "日本語": "ja", "중국어": "zh", "중문": "zh", "中文": "zh", "deutsch": "de",
    "français": "fr", "español": "es", "italiano": "it", "português": "pt", "nederlands": "nl",
    "русский": "ru", "polski": "pl", "türkçe": "tr", "svenska": "sv", "tiếng việt": "vi",
    "ไทย": "th", "العربية": "ar", "简体中文": "zh-Hans", "繁體中文": "zh-Hant",
}  # fmt: skip
# What addresses use in place of a code.
_NICKNAMES = {
    "kr": "ko", "kor": "ko", "korean": "ko", "eng": "en", "english": "en", "jp": "ja", "jpn": "ja",
    "japanese": "ja", "cn": "zh", "chn": "zh", "chinese": "zh", "vn": "vi",
}  # fmt: skip
SWITCHER_LABELS = frozenset({*_NATIVE_NAMES, *_NATIVE_NAMES.values(), *_NICKNAMES})


class Language(NamedTuple):
    """`code` is None when it cannot be published."""

    code: str | None
    issue: Issue | None = None


@lru_cache(maxsize=4096)
def clean_language(text: str) -> Language:
    """Check a code against ISO 639-1, ISO 15924 and ISO 3166-1."""
    import pycountry  # its tables take longer to load than the rest of `core`

    lowered = half_width(text).lower().replace("_", "-")
    if lowered == X_DEFAULT:
        return _accepted(text, X_DEFAULT)
    shape = _SHAPE.fullmatch(lowered)
    if shape is None:
        return _refused(language_named(lowered))
    language, script, region = shape.groups()
    parts = [language, script and script.title(), region and region.upper()]
    code = "-".join(filter(None, parts))

    if language not in _language_codes():
        if len(language) == 2 or (known := pycountry.languages.get(alpha_3=language)) is None:
            meant = _COUNTRY_FOR_LANGUAGE.get(language)
            return _refused(meant and (meant[:2] + code[2:] if region else meant))
        if hasattr(known, "alpha_2"):
            return _refused(known.alpha_2 + code[3:])
        return _doubtful(code, Message("Google supports two-letter languages only"))
    if script and pycountry.scripts.get(alpha_4=script) is None:
        return _refused(None)
    if region and region.isdigit():
        return _doubtful(code, Message("Google does not support numeric regions"))
    if region and pycountry.countries.get(alpha_2=region) is None:
        return _refused(code[:-2] + "GB" if region == "uk" else code[:-3])
    if language == "kr":
        return _doubtful(code, Message("it is Kanuri; Korean is ko"))
    return _accepted(text, code)


def require_language(text: str, what: Message | str) -> str:
    """Return the normal spelling of a code that the user gave as `what`."""
    code, issue = clean_language(text)
    if code is None:
        assert issue
        raise UsageError(
            Message("{what}: '{text}' is {why}.", what=what, text=text[:40], why=issue.message)
        )
    return code


def clean_page_language(text: str) -> Language:
    """Clean a page's language code, and accept a language's name in its place.

    People fill a language column with names too.
    """
    found = clean_language(text)
    if found.code is None and (code := language_named(half_width(text).lower())):
        return Language(
            code,
            Issue(BAD_CODE.mended, Message("a language's name; its code is {code}", code=code)),
        )
    return found


def language_named(name: str) -> str | None:
    """Return the code for a language's name, such as `English` or `한국어`."""
    import pycountry

    if name in _NATIVE_NAMES:
        return _NATIVE_NAMES[name]
    return getattr(pycountry.languages.get(name=name), "alpha_2", None)


@lru_cache(maxsize=256)
def news_language(text: str) -> str:
    """Return the code that Google News takes: ISO 639, zh-cn or zh-tw. It is empty for none."""
    import pycountry

    language, *rest = text.lower().replace("_", "-").split("-")
    if language == "zh" and (variants := [part for part in rest if part in _CHINESE]):
        return _CHINESE[variants[0]]
    known = pycountry.languages
    is_known = known.get(alpha_3=language) or known.get(bibliographic=language)
    is_long_code = len(language) == 3 and is_known
    return language if language in _language_codes() or is_long_code else ""


def link_order(code: str) -> tuple[bool, str]:
    """Links go by code, with x-default last."""
    return code == X_DEFAULT, code


@lru_cache(maxsize=1)
def _language_codes() -> frozenset[str]:
    import pycountry

    return frozenset(entry.alpha_2 for entry in pycountry.languages if hasattr(entry, "alpha_2"))


def _accepted(text: str, code: str) -> Language:
    if text.strip().lower() == code.lower():
        return Language(code)
    return Language(
        code, Issue(BAD_CODE.mended, Message("not the right spelling of {code}", code=code))
    )


def _doubtful(code: str, reason: Message) -> Language:
    return Language(code, Issue(UNSUPPORTED_CODE, Message("valid, but {reason}", reason=reason)))


def _refused(suggestion: str | None) -> Language:
    remedy = (
        Message("use {suggestion}", suggestion=suggestion)
        if suggestion
        else Message("use one such as ko, en-GB or zh-Hant")
    )
    return Language(None, Issue(BAD_CODE, Message("not an hreflang code; {remedy}", remedy=remedy)))


def language_of_folder(name: str) -> str | None:
    if name in _NICKNAMES:
        return _NICKNAMES[name]
    is_like_one = re.fullmatch(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?", name)
    return clean_language(name).code if is_like_one else None


def is_language_folder(name: str, html_lang: str | None) -> bool:
    """On a page in another language, /cs/ is customer service and /hr/ is human resources."""
    code, stated = language_of_folder(name), html_lang and clean_language(html_lang).code
    return code is not None and (not stated or stated[:2] == code[:2])
