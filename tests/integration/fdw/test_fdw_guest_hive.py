"""Cancels and broken connections, with a real HiveServer2."""

import contextlib
import threading
import uuid

import psycopg2
import pytest
from psycopg2 import errors
from servers.process import wait_until
from support.fdw import add_server
from support.relay import Relay

pytestmark = pytest.mark.servers

ROWS = 30_000


@pytest.fixture
def relay(each_hs2):
    with Relay(int(each_hs2.uri.rpartition(":")[2])) as relay:
        relay.uri = f"thrift://127.0.0.1:{relay.port}"
        yield relay


@pytest.fixture
def session(fdw, relay, each_hs2, hive_db, tmp_path):
    """It has the table `numbers`."""
    (tmp_path / "numbers").mkdir()
    (tmp_path / "numbers/data").write_text("".join(f"{number}\n" for number in range(ROWS)))
    each_hs2.query(f"CREATE EXTERNAL TABLE {hive_db}.numbers (n int) LOCATION 'file:{tmp_path}/numbers'")
    # While Hive 4 fills that cache, a cancel only interrupts its thread, which reflect() would swallow.
    streaming = {"session.hive.fetch.task.caching": False} if each_hs2.version == 4 else {}
    add_server(fdw, relay, **streaming)
    fdw.query(f"CREATE FOREIGN TABLE numbers (n integer) SERVER hive OPTIONS (database '{hive_db}')")
    with contextlib.closing(fdw.connect()) as connection:
        connection.autocommit = True
        yield connection.cursor()


def test_a_connection_that_breaks_in_mid_scan_is_an_error_and_is_renewed(session, relay):
    session.execute("BEGIN; DECLARE c CURSOR FOR SELECT n FROM numbers; FETCH 50 FROM c")
    relay.cut()
    with pytest.raises(errors.ConnectionFailure):
        session.execute("FETCH ALL FROM c")
    for _ in range(2):
        session.execute("ROLLBACK; SELECT n FROM numbers")
        assert session.fetchall() == [(number,) for number in range(ROWS)]
        relay.cut()


@pytest.mark.parametrize("query", ["SELECT slept FROM slow", "SELECT count(slept) FROM slow"])
def test_a_cancel_stops_the_work_in_hive(session, each_hs2, hive_db, query):
    """Each row of the view sleeps, and sets a property of Hive's JVM, which shows whether it goes on."""
    key = f"progress.{uuid.uuid4().hex}"
    each_hs2.query(
        f"""CREATE VIEW {hive_db}.slow AS SELECT concat(
                coalesce(reflect('java.lang.System', 'setProperty', '{key}', cast(n AS string)), ''),
                coalesce(reflect('java.lang.Thread', 'sleep', cast(least(n, 20) AS bigint)), '')) AS slept
            FROM {hive_db}.numbers"""
    )
    session.execute(f"CREATE FOREIGN TABLE slow (slept text) SERVER hive OPTIONS (database '{hive_db}')")

    def progress():
        return int(each_hs2.query(f"SELECT reflect('java.lang.System', 'getProperty', '{key}', '0')")[0][0])

    def cancel():
        try:
            wait_until(lambda: progress() > 20, "Hive to be at work")
        finally:
            session.connection.cancel()

    threading.Thread(target=cancel).start()
    with pytest.raises(psycopg2.errors.QueryCanceled):
        session.execute(query)

    seen = [progress()]

    def has_stopped():
        seen.append(progress())
        return len(seen) >= 10 and seen[-1] == seen[-10]

    wait_until(has_stopped, "Hive to stop", timeout=30)
    assert 20 < seen[-1] < ROWS / 10
    session.execute("SELECT n FROM numbers LIMIT 1")
    assert session.fetchall() == [(0,)]
