"""Queries and tables, from SQLite and from the PostgreSQL that PROCINV_POSTGRES names, if any."""

import os
import sys
from datetime import UTC, datetime
from decimal import Decimal

import pytest
import sqlalchemy as sql
from click.testing import CliRunner

import procinv
from procinv.core.errors import ProcinvError
from procinv.core.options.reading import ReadOptions
from procinv.core.sources import without_password
from procinv.reading.source import read_event_log
from procinv_cli.main import main
from written_files import content, log_from, traces

POSTGRES = os.environ.get("PROCINV_POSTGRES")
needs_postgres = pytest.mark.skipif(not POSTGRES, reason="PROCINV_POSTGRES is not set")
FIRST = 2**60  # ids that a float would merge
STEPS = [
    (FIRST + case, step, datetime(2024, 3, 1 + case, hour, tzinfo=UTC), cost)
    for case in range(20)
    for hour, step, cost in ((9, "Öffnen", Decimal("1.125")), (10, "Close: 5%", None))
]
CSV = "ticket,activity,time,cost\n" + "".join(
    f"{case},{step},{time},{cost or ''}\n" for case, step, time, cost in STEPS
)


def filled(url):
    tables = sql.MetaData()
    steps = sql.Table(
        "Ticket Steps",
        tables,
        sql.Column("ticket", sql.BigInteger),
        sql.Column("activity", sql.Text),
        sql.Column("time", sql.DateTime(timezone=True)),
        sql.Column("cost", sql.Numeric(8, 3)),
    )
    tickets = sql.Table(
        "tickets", tables, sql.Column("ticket", sql.BigInteger), sql.Column("site", sql.Text)
    )
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        tables.drop_all(connection)
        tables.create_all(connection)
        connection.execute(steps.insert().values(STEPS))
        connection.execute(tickets.insert().values([(FIRST + n, "NS"[n % 2]) for n in range(20)]))
    return url


@pytest.fixture(scope="module")
def postgres():
    """A database for each test process, since they run side by side."""
    server, name = sql.make_url(POSTGRES), f"procinv_{os.getpid()}"
    engine = sql.create_engine(server, isolation_level="AUTOCOMMIT", poolclass=sql.NullPool)
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield filled(server.set(database=name).render_as_string(hide_password=False))
        connection.exec_driver_sql(f"DROP DATABASE {name}")


@pytest.fixture(params=["file", "url", pytest.param("postgres", marks=needs_postgres)])
def database(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    url = filled(f"sqlite:///{tmp_path / 'desk #1.db'}")
    return url if request.param == "url" else tmp_path / "desk #1.db"


def test_a_table_equals_its_export(database, tmp_path):
    log = procinv.read_log(database, table="ticket steps")
    assert content(log) == content(log_from(tmp_path, CSV))


def test_a_query_is_run_as_written_and_again_for_a_later_reading(database):
    query = """SELECT * FROM "Ticket Steps" WHERE activity LIKE '%: 5%' OR activity = ':x'"""
    log = procinv.read_log(database, query=query, case="ticket")
    assert list(traces(log).values()) == [["Close: 5%"]] * 20
    assert content(read_event_log(database, ReadOptions(), like=log.schema)) == content(log)


def test_the_case_table_may_be_in_the_same_database(database):
    log = procinv.read_log(database, table="Ticket Steps", case_table="tickets")
    assert list(log.case_values["site"]) == ["N", "S"] * 10
    assert content(read_event_log(database, ReadOptions(), like=log.schema)) == content(log)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--query SQL or --table NAME.*'tickets'"),
        ({"table": "tikets"}, "tickets"),
        ({"query": "SELECT nothing_here FROM tickets"}, "query failed.*nothing_here"),
        ({"query": "DELETE FROM tickets"}, "query failed.*read-?only"),
        ({"query": "SELECT 1", "table": "tickets"}, "Give one"),
        ({"query": "SELECT * FROM tickets WHERE 1 = 0"}, "no events"),
    ],
)
def test_refusal_names_the_cause(database, options, message):
    with pytest.raises(ProcinvError, match=message):
        procinv.read_log(database, **options)


def test_a_file_with_one_table_needs_no_option(tmp_path):
    url = filled(f"sqlite:///{tmp_path / 'desk.db'}")
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        connection.exec_driver_sql("DROP TABLE tickets")
    assert procinv.read_log(tmp_path / "desk.db").event_count == len(STEPS)


def test_a_missing_file_is_not_created_and_another_takes_no_query(tmp_path):
    with pytest.raises(ProcinvError, match="No file"):
        procinv.read_log(f"sqlite:///{tmp_path / 'typo.db'}", table="t")
    assert not list(tmp_path.iterdir())
    with pytest.raises(ProcinvError, match="--query and --table are for"):
        log_from(tmp_path, CSV, table="t")


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://ana:s3cret@/desk?host={}", "Cannot connect"),
        ("postgres://ana@/desk?host={}&password=s3cret", "Cannot connect"),
        ("postgresql://ana:p@s3cret@/desk?host={}", "%40"),
        ("postgresql://ana:s3cret/desk?host={}", "no URL"),
        ("postgresql+pg8000://ana:s3cret@/desk?unix_sock={}", "driver.*not installed"),
        ("nosuchsql://ana:s3cret@db/desk", "knows no database"),
        ("jdbc:postgresql://db/desk?user=ana&password=s3cret", "no URL"),
        ("postgresql:/ana:s3cret@db/desk", "No file"),
        ("postgresql//ana:s3cret@db/desk", "No file"),
        ("host=db password=s3cret", "No file"),
    ],
)
def test_an_error_never_shows_the_password(tmp_path, monkeypatch, url, message):
    monkeypatch.setitem(sys.modules, "pg8000", None)
    with pytest.raises(ProcinvError, match=message) as error:
        procinv.read_log(url.format(tmp_path), table="t")
    assert "s3cret" not in str(error.value)


def test_without_sqlalchemy_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    with pytest.raises(ProcinvError, match=r"procinv\[sql\]"):
        procinv.read_log("nosuchsql://db/desk", table="t")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ana:a/b?c:d@db:5432/desk", "postgresql://ana@db:5432/desk"),
        ("postgresql://ana@corp:x@db/desk", "postgresql://ana@corp@db/desk"),
        ("postgresql://db:5432/desk", "postgresql://db:5432/desk"),
        ("mssql+pyodbc:///?odbc_connect=UID%3Dana%3BPWD%3Dx", "mssql+pyodbc:///"),
        (r"C:\Users\ana@corp\log.csv", r"C:\Users\ana@corp\log.csv"),
    ],
)
def test_only_the_password_is_taken_out(url, shown):
    assert without_password(url) == shown


@needs_postgres
@pytest.mark.parametrize("in_settings", [False, True])
def test_the_password_is_neither_stored_nor_printed(postgres, tmp_path, in_settings):
    url = sql.make_url(postgres)
    if in_settings:
        postgres = str(url._replace(password=None).update_query_dict({"password": url.password}))
    printed = "".join(
        CliRunner().invoke(main, [*command, "--dir", str(tmp_path)], catch_exceptions=False).output
        for command in (
            ["analyze", postgres, "--table", "Ticket Steps", "--learner", "boosting"],
            ["predict", postgres],
            ["worklist", postgres, "--json"],
            ["monitor", postgres, "--html", str(tmp_path / "monitor.html")],
            ["evaluate", postgres],
            ["update", postgres],
        )
    )
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert {"run.json", "monitor.html"} <= {file.name for file in files}
    assert url.password not in printed
    assert not [file for file in files if url.password.encode() in file.read_bytes()]


@needs_postgres
def test_a_wrong_password_is_not_repeated(postgres):
    wrong = sql.make_url(postgres).set(password="s3cret").render_as_string(hide_password=False)
    with pytest.raises(ProcinvError, match="authentication failed") as error:
        procinv.read_log(wrong, table="tickets")
    assert "s3cret" not in str(error.value)
