"""A table or the result of a query, from a database's URL or an SQLite file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.sources import source_name
from procinv.core.wording import quoted
from procinv.reading.formats.frames import value_cells
from procinv.reading.headings import find
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table, table_of

_FORM = "postgresql://USER:PASSWORD@HOST:PORT/NAME"


def read_database(source: str | Path, reading: Reading) -> Table:
    query, table = reading.given("query"), reading.given("table")
    if query and table:
        raise ProcinvError("--query and --table both say what to read. Give one of them.")
    if not (query or table):
        query, table = reading.remembered("query"), reading.remembered("table")
    reading.database = source
    with _connected(source) as connection:
        # As written: a colon or a per cent sign in a query stands for no parameter.
        result = connection.exec_driver_sql(query or _whole_table(table, connection, reading))
        names, rows = list(result.keys()), result.all()
    columns = ((name, value_cells([row[at] for row in rows])) for at, name in enumerate(names))
    return table_of(columns, reading)


def refuse_database_options(reading: Reading) -> None:
    if reading.given("query") or reading.given("table"):
        raise ProcinvError(
            f"--query and --table are for an SQLite file or a database's URL, such as {_FORM}. "
            "This source is neither."
        )


def _whole_table(name: str, connection: Any, reading: Reading) -> str:
    from sqlalchemy import inspect

    schema, _, table = name.rpartition(".")
    inspector = inspect(connection)
    tables = inspector.get_table_names(schema or None)
    if not name and (len(tables) != 1 or connection.dialect.name != "sqlite"):
        raise ProcinvError(
            f"{reading.source} is a database. Say what to read, with --query SQL or --table NAME. "
            f"Its tables: {quoted(tables, 30) or 'none'}."
        )
    known = tables + inspector.get_view_names(schema or None)
    if len(found := find(table, known) if name else tables) != 1:
        raise unknown_name("table", table, known)
    quote = connection.dialect.identifier_preparer.quote
    return f"SELECT * FROM {'.'.join(quote(part) for part in (schema, *found) if part)}"


@contextmanager
def _connected(source: str | Path) -> Iterator[Any]:
    """A connection that never commits. Whatever fails is told without the password."""
    try:
        import sqlalchemy as sql
    except ImportError:
        raise ProcinvError("Databases need SQLAlchemy: pip install 'procinv[sql]'.") from None
    url, name = _url(source), source_name(source)
    problem = f"Cannot connect to {name}: {{}}. Check the URL, the login and the server."
    try:
        with sql.create_engine(url, poolclass=sql.NullPool).connect() as connection:
            problem = f"The query failed on {name}: {{}}. Check --query or --table."
            yield connection.execution_options(no_parameters=True, postgresql_readonly=True)
    except ProcinvError:
        raise
    except sql.exc.NoSuchModuleError:
        raise ProcinvError(
            f"SQLAlchemy knows no database '{url.drivername}'. Write the URL as {_FORM}, or "
            "install that database's dialect. A file on the web must be downloaded first."
        ) from None
    except ImportError as error:
        raise ProcinvError(
            f"The driver for {url.drivername} is not installed ({error.name or error}). Install "
            "it with pip, or name another in the URL, as in mysql+pymysql://. That for "
            "postgresql:// comes with pip install 'procinv[sql]'."
        ) from None
    except Exception as error:  # each driver has errors of its own for a URL's settings
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0].rstrip(".")
        settings = url.normalized_query
        hidden = (text for key in settings if key not in name for text in settings[key])
        for secret in filter(None, [url.password, *hidden]):
            cause = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", cause)
        raise ProcinvError(problem.replace("{}", cause)) from None


def _url(source: str | Path) -> Any:
    from sqlalchemy import URL, exc, make_url

    if isinstance(source, Path):
        settings = {"mode": "ro", "uri": "true"}
        return URL.create("sqlite", database=source.resolve().as_uri(), query=settings)
    with suppress(exc.ArgumentError, ValueError):
        url = make_url(re.sub("^postgres:", "postgresql:", source))
        # What follows a bare @ in a password would be looked up as a host, and named in errors.
        if not (url.password and source.split(":", 2)[-1].count("@") > 1):
            return url
    raise ProcinvError(
        f"That is no URL of a database. Write it as {_FORM}, with %40 for an @ in the password."
    )
