"""`notify`: telling search engines what changed between two sitemaps."""

import secrets
from pathlib import Path
from typing import Any

from sitemapsmith.clean.site import SiteLike, known_site
from sitemapsmith.jobs.comparing import compare
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import Options, StrPath
from sitemapsmith.web import indexnow
from sitemapsmith.web.client import Client


def notify(
    old: StrPath, new: StrPath, site: SiteLike = None, **options: Any
) -> list[indexnow.Submission]:
    """Send the added, changed and removed URLs to IndexNow. Each result says how it fared."""
    settings = Options.of("notify", options)
    key = indexnow.require_key(settings.key)
    # Credentials are for the sitemaps' own site, so this client has none.
    client = Client(settings.endpoint or indexnow.ENDPOINT, None, Options(timeout=settings.timeout))
    found = compare(old, new, site, settings)
    changes = [*found.added, *found.changed, *found.removed]
    batches, results = indexnow.submissions(changes, settings.key_location, known_site(site))
    refused: set[str] = set()
    with client:
        for batch, key_url in batches:
            if not settings.dry_run and batch.host not in refused:
                batch = client.run(indexnow.submit(client, batch, key, key_url))
                refused |= set() if batch.accepted else {batch.host}
            results.append(batch)
    return results


def make_key(folder: StrPath) -> Path:
    """Write a new key's file into the site's root folder. The file's stem is the key."""
    key = secrets.token_hex(16)  # Naver takes only hexadecimal keys
    path = Path(folder) / f"{key}.txt"
    try:
        path.write_text(key)
        path.chmod(0o644)
    except OSError as error:
        raise UsageError(f"Cannot write a key into {folder}: {error.strerror}.") from None
    return path
