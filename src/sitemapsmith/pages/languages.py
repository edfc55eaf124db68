"""Noticing that a site's top folders are languages."""

from collections import Counter, defaultdict

from sitemapsmith.clean.languages import clean_language, language_of_folder
from sitemapsmith.clean.site import Site

_SAMPLED_PAGES = 20_000


class LanguageFolders:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._paths: defaultdict[str, set[str]] = defaultdict(set)
        self._root_languages: Counter[str] = Counter()

    def add(self, url: str, lang: str | None) -> None:
        if self._site.locales:
            return
        path = url.removeprefix(self._site.base_url)
        folder, slash, rest = path.partition("/")
        if not (slash and language_of_folder(folder)):
            folder, rest = "", path
            self._root_languages.update([lang] if lang else [])
        if len(self._paths[folder]) < _SAMPLED_PAGES:
            self._paths[folder].add(rest)

    def hints(self) -> list[str]:
        """/it/ or /hr/ may be a department, so a folder has to mirror another's pages."""
        uses = Counter(path for paths in self._paths.values() for path in paths)
        mirrors = [
            folder
            for folder, paths in sorted(self._paths.items())
            if sum(uses[path] > 1 for path in paths) * 2 >= min(len(paths), 20)
        ]
        codes = {folder: language_of_folder(folder) for folder in mirrors if folder}
        if not codes:
            return []
        options = [f"--locale {code}=/{folder}/" for folder, code in codes.items()]
        # A root that shares only its home page with the folders is a language picker.
        shared = sum(uses[path] > 1 for path in self._paths[""])
        if shared > 1 or (shared and len(codes) == 1):
            declared = (clean_language(lang).code for lang, _ in self._root_languages.most_common())
            root = next((code for code in declared if code and code not in codes.values()), "CODE")
            options.insert(0, f"--locale {root}=/")
        hint = "Some folders look like languages. To link pages by path, add:"
        return [" ".join([hint, *options])]
