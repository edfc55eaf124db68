"""`notify` sends a file of changes to IndexNow, and makes the key that it needs."""

import secrets
from contextlib import nullcontext

from sitemapsmith.clean.site import Site
from sitemapsmith.jobs.changes_file import ChangesFile
from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.options import StrPath
from sitemapsmith.model.results import Submission
from sitemapsmith.publish.stores import store_at
from sitemapsmith.text.messages import Message, cause_of
from sitemapsmith.text.secrets import hide_secrets
from sitemapsmith.web.bucket_paths import AnyPath, any_path
from sitemapsmith.web.indexnow import IndexNow, address_to_send


def send_changes(
    location: StrPath, service: IndexNow, site: Site | None, dry_run: bool
) -> list[Submission]:
    """What is accepted leaves the file, and so does what could never be sent."""
    file = ChangesFile(location)
    with nullcontext() if dry_run else file.locked():
        if (changes := file.read()) is None:
            raise UsageError(
                Message(
                    "--changes {name} does not exist, or is empty. build --changes writes it.",
                    name=file.name,
                )
            )
        if not dry_run:
            file.forget_last_build()  # whoever notifies has deployed
        results = service.tell(changes.each_url(), site, dry_run)
        if not dry_run:
            left = {url for sent in results if not sent.accepted for url in sent.urls}
            unsent = changes.without(lambda url: not _is_waiting(url, left))
            if unsent.counts != changes.counts:
                file.write(unsent)
    return results


def _is_waiting(url: str, left: set[str]) -> bool:
    """A URL that seems to hold a secret is shown masked. It waits for --keep-param."""
    address = address_to_send(url)
    return address is not None and (address in left or hide_secrets(address) in left)


def write_key(location: StrPath) -> AnyPath:
    from sitemapsmith.xml.disk import own_entry_point

    folder, key = any_path(location), secrets.token_hex(16)  # Naver takes only hexadecimal keys
    try:
        # In a bucket, the key is as public as the sitemap.
        entry_point = own_entry_point(folder)
        store = store_at(folder, entry_point=entry_point.name if entry_point else ENTRY_POINT)
        store.put(f"{key}.txt", key.encode())
    except OSError as error:
        raise UsageError(
            Message(
                "Cannot write a key into {folder}: {cause}.",
                folder=str(folder),
                cause=cause_of(error),
            )
        ) from None
    return folder / f"{key}.txt"
