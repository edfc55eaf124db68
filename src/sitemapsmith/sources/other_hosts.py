"""The --locale options that would list a table's languages on other hosts."""

import shlex
from collections import Counter, defaultdict

import polars as pl

from sitemapsmith.bulk.cells import text_series
from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import X_DEFAULT, clean_language
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Batch


class OtherHosts:
    def __init__(self, site: Site) -> None:
        self._site = site
        # By language: how many of its URLs start with each origin, and with each top folder.
        self._origins: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._folders: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, batch: Batch) -> None:
        if "lang" not in batch.columns or batch.skipped or not batch.rows:
            return
        locs = text_series(batch.locs).str.strip_chars()
        is_own = locs.str.starts_with("/") | locs.str.starts_with(self._site.base_url)
        if is_own.all():
            return
        starts = locs.str.extract_groups("^(?<origin>https?://[^/?#]+)?(?<folder>/[^/?#]+/)?")
        rows = pl.DataFrame({"lang": text_series(batch.values("lang")), "start": starts})
        cases = rows.unnest("start").fill_null("").group_by("lang", "origin", "folder").len()
        for lang, origin, folder, count in cases.iter_rows():
            if (code := clean_language(lang).code) and code != X_DEFAULT:
                self._origins[code][origin] += count
                self._folders[code].add(folder)

    def hints(self) -> list[str]:
        settled = {code for locale in self._site.locales for code in locale.codes}
        hosts = {code: self._host_of(code) for code in sorted(self._origins.keys() - settled)}
        if not any(hosts.values()):
            return []
        sharers, options = Counter(hosts.values()), []
        for code, host in hosts.items():
            has_folder = sharers[host] > 1 and len(self._folders[code]) == 1
            folder = min(self._folders[code]) if has_folder else ""
            options.append("--locale " + shlex.quote(f"{code}={host}{folder or '/'}"))
        return [
            "Some languages are on other hosts, and each host needs a sitemap of its own. To get "
            "a folder for each, run this once with --allow-shrink, and from now on with: "
            + " ".join(options)
        ]

    def _host_of(self, code: str) -> str:
        """The origin of most of its URLs, or nothing if that is the site's own."""
        origin = self._origins[code].most_common(1)[0][0]
        url, flags = self._site.cleaner.clean(f"{origin}/")
        return (
            url.removesuffix("/") if flags & urls.OTHER_HOST and not flags & urls.UNUSABLE else ""
        )
