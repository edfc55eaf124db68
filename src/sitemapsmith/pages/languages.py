"""Noticing that a site's top folders are languages."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from sitemapsmith.clean.languages import X_DEFAULT, clean_language, language_of_folder
from sitemapsmith.clean.site import Site

LOOKS_LIKE_LANGUAGES = "Some folders look like languages. To link pages by path, add:"
_SAMPLED_PAGES = 20_000


class LanguageFolders:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._paths: defaultdict[str, set[str]] = defaultdict(set)
        self._root_languages: Counter[str] = Counter()
        self._own_codes: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by folder
        self._linked: set[tuple[str, str]] = set()  # folder and path

    def add(self, url: str, lang: str | None, own_codes: Iterable[str]) -> None:
        """`own_codes` are what the page's hreflang links call it."""
        if self._site.locales:
            return
        path = url.removeprefix(self._site.base_url)
        folder, slash, rest = path.partition("/")
        if not (slash and language_of_folder(folder)):
            folder, rest = "", path
            if lang:
                self._root_languages[lang] += 1
        if len(self._paths[folder]) < _SAMPLED_PAGES:
            self._paths[folder].add(rest)
            for code in own_codes:
                self._own_codes[folder][code] += 1
                self._linked.add((folder, rest))

    def hints(self) -> list[str]:
        """/it/ or /hr/ may be a department, so a folder has to mirror another's pages."""
        uses = Counter(path for paths in self._paths.values() for path in paths)
        mirrors = [
            folder
            for folder, paths in sorted(self._paths.items())
            if sum(uses[path] > 1 for path in paths) * 2 >= min(len(paths), 20)
        ]
        said = {folder: _commonest_language(codes) for folder, codes in self._own_codes.items()}
        codes = {
            folder: said.get(folder) or language_of_folder(folder) for folder in mirrors if folder
        }
        pages = ((folder, path) for folder in mirrors for path in self._paths[folder])
        if not codes or all(page in self._linked for page in pages if uses[page[1]] > 1):
            return []
        options = [f"--locale {code}=/{folder}/" for folder, code in codes.items()]
        # A root that shares only its home page with the folders is a language picker.
        shared = sum(uses[path] > 1 for path in self._paths[""])
        if shared > 1 or (shared and len(codes) == 1):
            declared = (clean_language(lang).code for lang, _ in self._root_languages.most_common())
            unused = (code for code in declared if code and code not in codes.values())
            root = said.get("") or next(unused, "CODE")
            options.insert(0, f"--locale {root}=/")
        return [" ".join([LOOKS_LIKE_LANGUAGES, *options])]


def _commonest_language(codes: Counter[str]) -> str | None:
    cleaned = (clean_language(text).code for text, _ in codes.most_common())
    return next((code for code in cleaned if code and code != X_DEFAULT), None)
