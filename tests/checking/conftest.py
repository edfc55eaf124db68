import pytest
from support import canonical, entry, page, site_folder, urlset


@pytest.fixture
def wrong_canonicals():
    """Four topics in three languages. Each Japanese page names the English one as canonical."""
    files, entries = {}, []
    for topic in range(4):
        links = {code: f"/{code}/docs/t{topic}.html" for code in ("en", "ko", "ja")}
        for code, path in links.items():
            files[path[1:]] = page(canonical(links["en"] if code == "ja" else path))
            entries.append(entry(path, **links))
    files["index.html"] = page("", "", *(f"/{name}" for name in files))
    return site_folder(files | {"sitemap.xml": urlset("/", *entries)})
