"""The extension as a guest in the backend, beside a stand-in for HiveServer2 that has every kind of fault."""

import contextlib
import itertools
import random
import shutil
import struct
import threading
from pathlib import Path

import psycopg2
import pytest
from fakes.hiveserver2 import OK, HiveSQLException, StandInHiveServer2, column, row_set
from psycopg2 import errors
from servers.process import wait_until
from support.fdw import add_server
from support.program import BUILD
from support.thrift_binary import EXCEPTION, REPLY, list_of, message

SCAN = "SELECT id, name FROM t"
DESCRIBE_FETCHES = 2  # The table is described before it is scanned.
CALLS = ["OpenSession", "ExecuteStatement", "GetOperationStatus", "GetResultSetMetadata", "FetchResults"]


class Backend:
    """One connection to PostgreSQL."""

    def __init__(self, connection):
        connection.autocommit = True
        self.connection = connection
        self.pid = connection.get_backend_pid()

    def __call__(self, statement):
        with self.connection.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def descriptors(self):
        links = Path(f"/proc/{self.pid}/fd").iterdir()
        return sum(str(link.readlink()).startswith(("socket:", "anon_inode:")) for link in links)


@pytest.fixture
def server():
    with StandInHiveServer2() as stand_in:
        yield stand_in


@pytest.fixture
def sql(fdw, server):
    add_server(fdw, server, timeout="20s")
    with contextlib.closing(fdw.connect("postgres")) as connection:
        backend = Backend(connection)
        backend("CREATE FOREIGN TABLE t (id bigint, name text) SERVER hive; GRANT SELECT ON t TO PUBLIC")
        yield backend


def all_rows(server):
    return [(i, server.name_of(i)) for i in range(server.row_count)]


def from_fetch(number, fault):
    """For `before` and `rewrite`: the scan's fetches before that one go well."""
    numbers = itertools.count(1 - DESCRIBE_FETCHES)
    return lambda argument: fault(argument) if next(numbers) >= number else argument


def refuse(text):
    def fault(_):
        raise HiveSQLException(text)

    return fault


def await_no_session(server):
    wait_until(lambda: not server.sessions and not server.operations, "Hive's session to be closed")


# Sessions


def test_one_session_serves_statement_after_statement(sql, server):
    for _ in range(3):
        assert sql(SCAN) == all_rows(server)
    assert server.calls["OpenSession"] == 1
    assert not server.operations


def test_each_role_has_its_own_session(sql, server):
    for role in ["analyst", "etl", "analyst"]:
        sql(f"SET ROLE {role}; {SCAN}")
    assert sorted(server.sessions.values()) == ["analyst", "etl"]


def test_a_changed_server_gets_a_new_session(sql, server):
    sql(SCAN)
    with StandInHiveServer2() as other:
        other.row_count = 5
        sql(f"ALTER SERVER hive OPTIONS (SET uri '{other.uri}')")
        assert sql(SCAN) == all_rows(other)
    await_no_session(server)


@pytest.mark.parametrize("loss", ["connection", "session"])
def test_an_idle_session_that_was_lost_is_renewed(sql, server, loss):
    sql(SCAN)
    server.cut() if loss == "connection" else server.sessions.clear()
    assert sql(SCAN) == all_rows(server)
    assert server.calls["OpenSession"] == 2


def test_a_statement_that_hive_refuses_keeps_the_session(sql, server):
    server.before["ExecuteStatement"] = refuse("FAILED: SemanticException Table not found 't'")
    with pytest.raises(errors.FdwError, match="Table not found") as raised:
        sql(SCAN)
    assert "`t`" in raised.value.diag.context
    server.before.clear()
    assert sql(SCAN) == all_rows(server)
    assert server.calls["OpenSession"] == 1


def test_an_error_quotes_no_statement_of_another_role(sql, server):
    server.before["ExecuteStatement"] = refuse("FAILED")
    sql("CREATE VIEW owned AS TABLE t; GRANT SELECT ON owned TO analyst; SET ROLE analyst")
    for name, is_quoted in [("t", True), ("owned", False)]:
        with pytest.raises(errors.FdwError) as raised:
            sql(f"TABLE {name}")
        assert ("remote statement" in str(raised.value)) == is_quoted


def test_a_scan_that_ends_early_keeps_the_session(sql, server):
    server.row_count = 50
    for _ in range(2):
        assert sql(f"BEGIN; DECLARE c CURSOR FOR {SCAN}; FETCH 2 FROM c") == all_rows(server)[:2]
        sql("COMMIT")
    assert server.calls["OpenSession"] == 1
    assert not server.operations


def test_a_scan_that_ends_early_does_not_wait_for_rows_that_nobody_wants(sql, server):
    server.row_count = 50
    server.before["FetchResults"] = from_fetch(2, server.hang)
    sql(f"BEGIN; DECLARE c CURSOR FOR {SCAN}; FETCH 2 FROM c; COMMIT")
    await_no_session(server)


def test_few_sessions_stay_idle(sql, server):
    server.row_count = 50
    sql("BEGIN;" + "".join(f"DECLARE c{i} CURSOR FOR {SCAN}; FETCH c{i};" for i in range(12)))
    assert len(server.sessions) == 12
    sql("COMMIT")
    wait_until(lambda: len(server.sessions) == 8, "four sessions to be closed")


def test_a_backend_that_ends_closes_its_sessions(sql, server):
    sql(SCAN)
    sql.connection.close()
    await_no_session(server)


def test_a_cursor_outlives_the_failure_of_another_scan(sql, server):
    server.row_count = 500
    first = sql(f"BEGIN; DECLARE c CURSOR FOR {SCAN}; FETCH 5 FROM c")
    with pytest.raises(errors.DivisionByZero):
        sql("SAVEPOINT s; SELECT 1 / (id - 20) FROM t")
    assert first + sql("ROLLBACK TO s; FETCH ALL FROM c") == all_rows(server)


# Fetching


def test_the_next_rows_are_requested_before_they_are_needed(sql, server):
    server.row_count = 500
    sql(f"BEGIN; DECLARE c CURSOR FOR {SCAN}; FETCH 1 FROM c")
    wait_until(lambda: server.calls["FetchResults"] == DESCRIBE_FETCHES + 2, "the second fetch")


def test_fetches_grow_and_wide_rows_keep_them_small(sql, server):
    server.row_count = 3000
    assert sql(SCAN) == all_rows(server)
    assert server.fetch_sizes[DESCRIBE_FETCHES:][:4] == [10, 100, 1000, 1000]

    server.row_count, server.name_of, server.fetch_sizes = 30, lambda _: "x" * 500_000, []
    assert sql("SELECT length(name) FROM t") == [(500_000,)] * 30
    assert max(server.fetch_sizes[DESCRIBE_FETCHES + 1 :]) == 4


def test_fetch_size_limits_every_fetch(sql, server):
    server.row_count = 20
    sql("ALTER SERVER hive OPTIONS (fetch_size '3')")
    assert sql(SCAN) == all_rows(server)
    assert set(server.fetch_sizes) == {3}
    with pytest.raises(errors.FdwInvalidAttributeValue, match="fetch_size"):
        sql("ALTER SERVER hive OPTIONS (SET fetch_size '0')")


# Cancelling


@pytest.mark.parametrize("method", CALLS)
def test_a_cancel_ends_any_wait_and_the_statement_in_hive(sql, server, method):
    server.before[method] = server.hang
    threading.Thread(
        target=lambda: wait_until(lambda: server.calls[method], method) and sql.connection.cancel()
    ).start()
    with pytest.raises(errors.QueryCanceled):
        sql(SCAN)
    await_no_session(server)
    assert server.calls["CancelOperation"] == (method in CALLS[2:])
    server.before.clear()
    assert sql(SCAN) == all_rows(server)


def test_statement_timeout_cancels_a_statement_that_runs(sql, server):
    sql(SCAN)
    server.is_busy = True
    with pytest.raises(errors.QueryCanceled, match="statement timeout"):
        sql(f"SET statement_timeout = 300; {SCAN}")
    await_no_session(server)
    assert server.calls["CancelOperation"] == 1


def test_a_server_that_answers_no_cancel_does_not_hold_it_up(sql, server):
    sql(SCAN)
    server.before = dict.fromkeys(["GetOperationStatus", "CancelOperation"], server.hang)
    with pytest.raises(errors.QueryCanceled):
        sql(f"SET statement_timeout = 300; {SCAN}")


def test_a_backend_that_is_terminated_cancels_its_statement(sql, fdw, server):
    server.before["GetOperationStatus"] = server.hang

    def terminate():
        wait_until(lambda: server.calls["GetOperationStatus"], "the statement to run")
        fdw.query("SELECT pg_terminate_backend(%s)", sql.pid, role="postgres")

    threading.Thread(target=terminate).start()
    with pytest.raises(psycopg2.OperationalError):
        sql(SCAN)
    await_no_session(server)
    assert server.calls["CancelOperation"] == 1


def test_a_silent_server_is_an_error_after_the_timeout(sql, server):
    sql("ALTER SERVER hive OPTIONS (SET timeout '1s')")
    server.before["FetchResults"] = server.hang
    with pytest.raises(errors.ConnectionFailure, match="no answer within 1 s"):
        sql(SCAN)


# A server that fails


def reply_with(fields):
    def rewrite(reply):
        (sequence,) = struct.unpack_from(">i", reply, 8 + len("FetchResults"))
        return message(REPLY, "FetchResults", sequence, {0: {"rec": fields}})

    return rewrite


IDS, NAMES = column("i64", [1, 2]), column("str", ["a", "b"])
BAD_BATCHES = {
    "no status": reply_with({3: row_set(IDS, NAMES)}),
    "no rows": reply_with(OK),
    "no columns": reply_with(OK | {3: row_set()}),
    "a column too few": reply_with(OK | {3: row_set(IDS)}),
    "a column too many": reply_with(OK | {3: row_set(IDS, NAMES, IDS)}),
    "a short column": reply_with(OK | {3: row_set(IDS, column("str", ["a"]))}),
    "an empty first column": reply_with(OK | {3: row_set(column("i64", []), NAMES)}),
    "columns that changed places": reply_with(OK | {3: row_set(NAMES, IDS)}),
    "numbers as strings": reply_with(
        OK | {3: row_set(IDS, {7: {"rec": {1: list_of("i32", [9999, 9999]), 2: {"str": b""}}}})}
    ),
    "rows by row": reply_with(OK | {3: {"rec": {2: list_of("rec", [{}])}}}),
    "rows in a blob": reply_with(OK | {3: {"rec": row_set(IDS, NAMES)["rec"] | {4: {"str": b"rows"}}}}),
    "a huge string": lambda reply: reply[:24] + b"\x0b\x00\x00\x7f\xff\xff\xff",
    "a huge list": lambda reply: reply[:24] + b"\x0f\x00\x00\x0a\x7f\xff\xff\xff",
    "endless nesting": lambda reply: reply[:24] + b"\x0c\x00\x00" * 100_000,
    "another call's reply": lambda _: message(REPLY, "FetchResults", 0, {0: {"rec": OK}}),
    "an exception": lambda _: message(EXCEPTION, "FetchResults", 0, {1: {"str": b"\xff\xfe"}}),
    "HTTP": lambda _: b"HTTP/1.1 400 Bad Request\r\n\r\n",
}


def test_a_bad_batch_in_mid_scan_is_an_error(sql, server):
    server.row_count = 50
    for name, fault in BAD_BATCHES.items():
        server.rewrite["FetchResults"] = from_fetch(2, fault)
        with pytest.raises(psycopg2.Error) as raised:
            sql(SCAN)
        assert raised.value.pgcode and not raised.value.pgcode.startswith("XX"), name
    server.rewrite.clear()
    assert sql(SCAN) == all_rows(server)


@pytest.mark.parametrize("fault", ["cut", "error", "forgotten"])
@pytest.mark.parametrize("call", [1, 2, 3])  # the third would say that there are no more rows
def test_a_break_in_mid_scan_is_an_error_and_no_short_result(sql, server, fault, call):
    server.row_count = 50
    faults = {
        "cut": lambda _: server.cut(),
        "error": refuse("java.io.IOException: Could not obtain block"),
        "forgotten": lambda _: server.operations.clear(),
    }
    server.before["FetchResults"] = from_fetch(call, faults[fault])
    with pytest.raises(psycopg2.Error, match='could not read from server "hive"'):
        sql(SCAN)
    assert server.calls["ExecuteStatement"] == 2  # the description and the scan, each once
    wait_until(lambda: not server.operations, "the statement to be closed")


def test_garbled_replies_never_end_the_backend(sql, server):
    chance = random.Random(1)

    def garble(reply):
        data = bytearray(reply)
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.choice(
                [0, 1, 11, 12, 15, 127, 255, chance.randrange(256)]
            )
        # A reply that has become shorter than it says would be waited for.
        return bytes(data) + bytes(chance.choice([0, 0, 300]))

    failures = 0
    for _ in range(100):
        server.rewrite = {chance.choice([*CALLS, "FetchResults", "FetchResults", "CloseOperation"]): garble}
        try:
            sql(f"SET LOCAL statement_timeout = 50; {SCAN}")
        except psycopg2.Error as error:
            assert error.pgcode, "the backend is gone"
            failures += 1
    assert failures > 30
    server.rewrite.clear()
    assert sql(SCAN) == all_rows(server)


def test_a_server_that_is_down_is_named(sql, server):
    server.__exit__()
    with pytest.raises(
        errors.SqlclientUnableToEstablishSqlconnection, match=f"{server.uri}: Connection refused"
    ):
        sql(SCAN)


# Memory


@pytest.fixture
def counted(sql, fdw, postgres_version):
    """The same backend, with the functions of fakes/allocator."""
    if postgres_version:
        pytest.skip("the failing allocator is built for the system's PostgreSQL only")
    library = shutil.copy(BUILD / "tests/fakes/allocator/failing-allocator.so", fdw.server.data)
    sql(
        f"""CREATE FUNCTION fail_after(integer) RETURNS void AS '{library}' LANGUAGE C;
            CREATE FUNCTION blocks_in_use() RETURNS bigint AS '{library}' LANGUAGE C"""
    )
    # The first backend has loaded the extension already.
    with contextlib.closing(fdw.connect("postgres")) as connection:
        backend = Backend(connection)
        backend("SELECT blocks_in_use()")
        yield backend
    Path(library).unlink()


def holdings(backend):
    contexts = "SELECT count(*) FROM pg_backend_memory_contexts WHERE name ILIKE '%hive%'"
    return backend(f"SELECT blocks_in_use(), ({contexts})"), backend.descriptors()


def test_each_allocation_may_fail_and_nothing_leaks(counted, server):
    nothing = holdings(counted)
    for successes in range(1000):
        counted(f"SELECT fail_after({successes})")
        try:
            assert counted(SCAN) == all_rows(server)
            break
        except errors.OutOfMemory:
            # An idle session may be left, and the next statement for a changed server drops it.
            counted("SELECT fail_after(-1)")
            server.sessions.clear()
            server.before["OpenSession"] = refuse("no more sessions")
            with pytest.raises(psycopg2.OperationalError):
                counted(SCAN)
            server.before.clear()
            assert holdings(counted) == nothing, successes
    assert 40 < successes < 999


def test_nothing_leaks_after_errors(counted, server):
    server.row_count = 50

    def fail_in_every_way():
        for method in CALLS:
            server.cut()
            server.before = {method: refuse("no")}
            with pytest.raises(psycopg2.Error):
                counted(SCAN)
        server.before = {"FetchResults": server.hang}
        with pytest.raises(errors.QueryCanceled):
            counted(f"SET LOCAL statement_timeout = 100; {SCAN}")
        server.before = {}
        counted("""DO $$ BEGIN PERFORM 1 / (id - 20) FROM t; EXCEPTION WHEN division_by_zero THEN END $$""")

    nothing = holdings(counted)
    fail_in_every_way()
    assert holdings(counted) == nothing
