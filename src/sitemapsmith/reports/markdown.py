"""Writing Markdown that fits a comment on a pull request, with users' text kept as text."""

import re
from collections.abc import Callable, Iterator

_MAX_CHARACTERS = 60_000  # GitHub refuses a comment of over 65,536
MOST_EXAMPLES = 10
_EXAMPLES = (MOST_EXAMPLES, 3, 1, 0)


def fitting(paragraphs_with: Callable[[int], Iterator[str]]) -> str:
    """Return the text with as many examples of each kind as a comment has room for."""
    for count in _EXAMPLES:
        text = "\n\n".join(paragraphs_with(count)) + "\n"
        if len(text) <= _MAX_CHARACTERS:
            break
    return text


def code(text: str) -> str:
    """Return a code span, in which nothing is markup, a mention or a link."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def prose(text: str) -> str:
    """Escape one of our own sentences, which speak of tags and may name an address."""
    parts = re.split(r"(https?://\S*[^\s.,])", text)
    parts[::2] = (re.sub(r"[\\`*_<>\[\]&#@|]", r"\\\g<0>", part) for part in parts[::2])
    parts[1::2] = map(code, parts[1::2])
    return "".join(parts)
