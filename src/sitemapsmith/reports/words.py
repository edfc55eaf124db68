"""`Words` puts a report's texts and a job's messages into the reader's language.

`ko.toml` has the Korean of each English text, and `text.messages` explains the braces in them.
"""

import tomllib
from functools import cache
from importlib.resources import files

from sitemapsmith.model.options import Language
from sitemapsmith.text.messages import ENGLISH, Argument, Catalogue, English, Message


class Words:
    def __init__(self, language: Language) -> None:
        self.language, self.catalogue = language, catalogue(language)

    def __call__(self, text: str, /, **values: Argument) -> str:
        return self.of(Message(text, **values))

    def of(self, said: Message | str) -> str:
        """Take a message, or a result's text that was made from one. Other text stays as it is."""
        if isinstance(said, Message):
            return said.worded(self.catalogue)
        if isinstance(said, English) and self.language != "en":
            return self.of(said.message)
        return said


@cache
def catalogue(language: Language) -> Catalogue:
    if language == "en":
        return ENGLISH
    tables = tomllib.loads(files(__package__).joinpath(f"{language}.toml").read_text("utf-8"))
    return {english: text for table in tables.values() for english, text in table.items()}
