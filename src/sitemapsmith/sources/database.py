"""This module streams the result of a query, in one read-only pass."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sitemapsmith.model.batch import BATCH_ROWS, Batch
from sitemapsmith.model.errors import IncompleteError, UsageError, missing_extra
from sitemapsmith.model.options import TableOptions
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.frames import result_batches
from sitemapsmith.text.messages import Message, cause_of

try:
    import sqlalchemy
    from sqlalchemy.engine import URL, Connection
    from sqlalchemy.exc import NoSuchModuleError, SQLAlchemyError
except ImportError:
    raise missing_extra("sql", Message("A database as a source")) from None

FROM_ENVIRONMENT = "env:"
_READ_ONLY = {
    **dict.fromkeys(("postgresql", "oracle"), "set transaction read only"),
    **dict.fromkeys(("mysql", "mariadb"), "start transaction read only"),
    "sqlite": "pragma query_only = on",
}


def database_batches(location: str, options: TableOptions) -> Iterator[Batch]:
    url = _parse(location)
    name = URL.create(url.get_backend_name(), host=url.host, port=url.port, database=url.database)
    if not options.query:
        raise UsageError(
            Message(
                '{name} needs a query, as in --query "select url, lastmod from pages".',
                name=str(name),
            )
        )
    try:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except (ImportError, NoSuchModuleError) as error:
        if url.drivername == "postgresql+psycopg":
            raise missing_extra("sql", "PostgreSQL") from None
        raise UsageError(
            Message(
                "{name} has no driver ({cause}). Install the one for it.",
                name=str(name),
                cause=cause_of(error),
            )
        ) from None
    has_begun = is_connected = False
    try:
        # Nothing is ever committed: leaving this block rolls the transaction back.
        with engine.connect() as connection:
            is_connected = True
            if _buffers_the_result(connection):
                hint = Message(
                    "{drivername} holds the whole result in memory; mysql+pymysql does not.",
                    drivername=url.drivername,
                )
                yield Batch(str(name), hints=[hint])
            for batch in _stream(connection, options.query, str(name), options):
                has_begun = True
                yield batch
    except SQLAlchemyError as error:
        cause = " ".join(str(getattr(error, "orig", None) or error).split())
        for secret in (url.password, *url.normalized_query.get("password", ())):
            cause = cause.replace(secret, "***") if secret else cause
        if is_connected and not has_begun:
            raise UsageError(
                Message("--query failed in {name}: {cause}", name=str(name), cause=cause)
            ) from None
        failure = (
            Message("The query failed midway in {name}", name=str(name))
            if has_begun
            else Message("Cannot connect to {name}", name=str(name))
        )
        raise IncompleteError(
            Message(
                "{failure}: {cause}. Nothing was published.",
                failure=failure,
                cause=cause,
            )
        ) from None


def _parse(location: str) -> URL:
    if location.startswith(FROM_ENVIRONMENT):
        variable = location.removeprefix(FROM_ENVIRONMENT)
        if not (location := os.environ.get(variable, "")):
            raise UsageError(
                Message("The environment variable {variable} is not set.", variable=variable)
            )
    url = None
    with suppress(SQLAlchemyError, ValueError):
        url = sqlalchemy.make_url(location)
    # The address is not shown: if it cannot be parsed, neither can its password be found.
    if url is None or "@" in (url.host or "") or (url.password and "@" in (url.database or "")):
        raise UsageError(
            Message(
                "The database's address is not of the form postgresql://USER:PASSWORD@HOST/NAME. "
                "In a password, write @ as %40."
            )
        )
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    is_file = url.get_backend_name() == "sqlite" and "uri" not in url.query
    if is_file and not Path(url.database or "").is_file():  # connecting would make it
        raise UsageError(
            Message("The SQLite file {database} does not exist.", database=str(url.database))
        )
    return url


def _buffers_the_result(connection: Connection) -> bool:
    dialect = connection.dialect
    return dialect.name in ("mysql", "mariadb") and not dialect.supports_server_side_cursors


def _stream(
    connection: Connection, query: str, name: str, options: TableOptions
) -> Iterator[Batch]:
    if statement := _READ_ONLY.get(connection.dialect.name):
        connection.exec_driver_sql(statement)
    # With no_parameters, a % or a colon in the query means what it does in the database's shell.
    streaming = connection.execution_options(yield_per=BATCH_ROWS // 2, no_parameters=True)
    with streaming.exec_driver_sql(query) as result:
        yield from result_batches(result, name, Choice(options))
