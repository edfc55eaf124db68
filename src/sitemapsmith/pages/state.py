"""The two kinds of state file: what each page last held, and how far a crawl has come."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import orjson
from zlib_ng import zlib_ng

from sitemapsmith.clean.origins import host_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import IncompleteError, UsageError
from sitemapsmith.model.failures import Failure, failure_from
from sitemapsmith.model.options import PageOptions
from sitemapsmith.model.records import Fingerprint, NonPage, PageRecord
from sitemapsmith.text.messages import Message, cause_of, message_from, verbatim
from sitemapsmith.web.bucket_paths import AnyPath, any_path, is_inside
from sitemapsmith.web.copies import working_copy

# The keys of a page as both formats store it. They are part of the formats, and never change.
_STORED_KEYS = (
    "url file status broken outage not_a_page is_refused is_blocked is_off_limits is_requested "
    "engine redirect noindex nofollow expires canonical bad_canonical lang title "
    "head_links header_links relative_links damaged_links secret_links modified links "
    "images fingerprint counters body content selected traits wanted validators"
).split()
# The field of `PageRecord` that each key holds. A field that is renamed gets its new name here.
_STORED = {key: key for key in _STORED_KEYS} | {
    "kind_of_markup": "markup",
    "stray_links": "misplaced_links",
}
_stored_values = attrgetter(*_STORED.values())
_DEFAULTS = _stored_values(PageRecord(""))  # a key is left out where it has this value
# Earlier releases stored a verdict in place of what the page showed, so it is requested again.
_VERDICT_KEYS = frozenset(("soft_404", "denial", "is_form", "is_inferred", "same_as"))


@dataclass(frozen=True)
class StateFormat:
    """SQLite's header holds the kind of file and its version."""

    application_id: int
    tables: tuple[str, ...]
    version: int
    migrations: Mapping[int, tuple[str, ...]]  # the statements from each released version to this


def state_path(site: Site, options: PageOptions, out: str | None, suffix: str = "") -> AnyPath:
    name = re.sub(r"[^\w.-]+", "_", host_of(site.base_url).rstrip("/"))
    path = any_path(f"{options.state or f'sitemapsmith-{name}.state'}{suffix}")
    if out and is_inside(path, out):
        remedy = Message("Name one outside that folder with --state.")
        raise UsageError(
            Message(
                "The state file {path} would be served from {out}. {remedy}",
                path=str(path),
                out=out,
                remedy=remedy,
            )
        )
    return path


class State(NamedTuple):
    database: sqlite3.Connection
    file: Path | None  # on this machine


@contextmanager
def open_state(path: AnyPath | None, form: StateFormat) -> Iterator[State]:
    """Open a transaction. What is not committed is lost, and with no path, nothing is kept."""
    with working_copy(path) as file, _transaction(file, path, form) as database:
        yield State(database, file)


@contextmanager
def _transaction(
    file: Path | None, path: AnyPath | None, form: StateFormat
) -> Iterator[sqlite3.Connection]:
    try:
        database = sqlite3.connect(file or "", timeout=5, check_same_thread=False)
    except sqlite3.Error as error:
        message = Message(
            "Cannot open the state file {path}: {cause}. Name another with --state.",
            path=str(path),
            cause=cause_of(error),
        )
        raise UsageError(message) from None
    try:
        database.execute("pragma locking_mode = exclusive")
        database.execute("begin exclusive")
        query = "select * from pragma_application_id, pragma_user_version"
        found = database.execute(query).fetchone()
        if not database.execute("select 1 from sqlite_schema").fetchone():
            database.execute(f"pragma application_id = {form.application_id}")
            database.execute(f"pragma user_version = {form.version}")
            for table in form.tables:
                database.execute(f"create table {table}")
        elif found[0] != form.application_id:
            raise UsageError(
                Message(
                    "{path} is not this kind of state file. Name another with --state.",
                    path=str(path),
                )
            )
        elif found[1] > form.version:
            raise UsageError(
                Message(
                    "{path} was written by a newer sitemapsmith. Upgrade this one.", path=str(path)
                )
            )
        elif found[1] in form.migrations:
            for statement in form.migrations[found[1]]:
                database.execute(statement)
            database.execute(f"pragma user_version = {form.version}")
        elif found[1] != form.version:
            raise UsageError(
                Message(
                    "{path} is from a sitemapsmith that was never released. Remove it.",
                    path=str(path),
                )
            )
        yield database
    except sqlite3.OperationalError as error:
        message = Message(
            "Cannot use the state file {path}: {cause}. Is another build running?",
            path=str(path),
            cause=cause_of(error),
        )
        raise IncompleteError(message) from None
    except sqlite3.DatabaseError as error:
        message = Message(
            "{path} is no state file ({cause}). Remove it, or name another with --state.",
            path=str(path),
            cause=cause_of(error),
        )
        raise UsageError(message) from None
    finally:
        database.close()
        if file and file.exists() and not file.stat().st_size:
            file.unlink()


def pack_record(record: PageRecord) -> bytes:
    values = zip(_STORED, _stored_values(record), _DEFAULTS, strict=True)
    stored = {key: value for key, value, default in values if value != default}
    return zlib_ng.compress(orjson.dumps(stored, default=tuple), 1)


def unpack_record(data: bytes) -> PageRecord:
    stored = orjson.loads(zlib_ng.decompress(data))
    fields = {_STORED[key]: value for key, value in stored.items() if key in _STORED}
    for name in fields.keys() & {"head_links", "header_links"}:
        fields[name] = [(code, url) for code, url in fields[name]]
    # Earlier releases stored only the words of these.
    for name in filter(fields.get, ("broken", "outage")):
        given = fields[name]
        fields[name] = Failure(verbatim(given)) if isinstance(given, str) else failure_from(given)
    if given := fields.get("bad_canonical"):
        fields["bad_canonical"] = verbatim(given) if isinstance(given, str) else message_from(given)
    if fields.get("not_a_page"):
        if fields["not_a_page"] not in list(NonPage):  # it is an earlier release's verdict
            return PageRecord(fields["url"], is_requested=False)
        fields["not_a_page"] = NonPage(fields["not_a_page"])
    if "fingerprint" in fields:
        fields["fingerprint"] = Fingerprint(*fields["fingerprint"])
    elif "status" not in fields:
        fields["status"] = 200 if "wanted" in fields else None
        fields["is_requested"] = fields.get("is_requested", _VERDICT_KEYS.isdisjoint(stored))
    return PageRecord(**fields)
