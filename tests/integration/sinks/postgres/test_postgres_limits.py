"""What one transaction may use up. The server has a small lock table, so that few views fill it."""

import psycopg2
import pytest
from servers.postgres import Postgres
from support import keys
from support.program import IS_SANITIZED
from support.targets import only

pytestmark = only(["plain"])

COLUMNS = ["a int"]
WIDER = ["a bigint"]


@pytest.fixture
def postgres_server(postgres_server, tmp_path_factory):
    settings = {"max_locks_per_transaction": 10, "max_connections": 10, "autovacuum": "off"}
    with Postgres(tmp_path_factory.mktemp("postgres"), postgres_server.programs, **settings) as server:
        yield server


def test_a_change_that_alone_fills_the_lock_table_is_parked(hive, hcatsync, target):
    names = [f"s.t{number}" for number in range(5)]
    hive.start_with(dict.fromkeys(names, COLUMNS))
    for number in range(600):
        target.create_view(f"mine.v{number}", "s.t2", "a")
    for name in names:
        hive.alter(name, WIDER)
    hive.sync(status=3)
    [row] = hcatsync.parked()
    assert (row["object"], row["retrying"]) == ("s.t2", True) and "max_locks_per_transaction" in row["reason"]
    hive.assert_tables(dict.fromkeys(names, WIDER) | {"s.t2": COLUMNS})
    assert target.query("SELECT count(*) FROM pg_views WHERE schemaname = 'mine'") == [(600,)]


def test_many_changes_that_fill_it_together_are_not(hive, target):
    names = [f"s.t{number}" for number in range(300)]
    hive.start_with(dict.fromkeys(names, ["a string"]))
    assert set(target.tables()) == set(names)


def test_a_lock_table_that_another_session_has_filled_is_an_outage(hive, hcatsync, target):
    hive.start_with({"s.t": COLUMNS})
    for number in range(30):
        target.create_view(f"mine.v{number}", "s.t", "a")
    daemon = hcatsync.start()
    daemon.feed([hive.create("s.u", COLUMNS)])
    daemon.until(lambda: "s.u" in target.tables(), "the start")
    with pytest.raises(psycopg2.errors.OutOfMemory):
        target.query("SELECT pg_advisory_lock(i) FROM generate_series(1, 100000) i")
    target.query("SELECT pg_advisory_unlock(i) FROM generate_series(1, 20) i")
    daemon.feed([hive.alter("s.t", WIDER)])
    daemon.until_logged("out of shared memory")
    assert target.query("SELECT key FROM hcatsync.entries WHERE space = 'parked'") == []
    target.query("SELECT pg_advisory_unlock_all()")
    daemon.until(lambda: target.tables()["s.t"] == target.shape(WIDER), "the change")
    assert "max_locks_per_transaction" not in daemon.log


def test_a_change_that_needs_too_much_temporary_space_is_parked(hive, hcatsync, postgres, target):
    hive.start_with({"s.t": COLUMNS})
    target.query("INSERT INTO s.t SELECT generate_series(1, 100000)")
    for setting in ("temp_file_limit = 0", "maintenance_work_mem = '1MB'"):
        postgres.query(f"ALTER DATABASE {postgres.name} SET {setting}", role="postgres")
    hive.create("s.u", COLUMNS)
    hcatsync.once([keys.constraints("t", pk=("primary_key", "a")), *hive.take()], status=3)
    assert [row["object"] for row in hcatsync.parked()] == ["s.t"] and "s.u" in target.tables()


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer keeps memory that was freed")
def test_a_whole_space_of_entries_is_read_row_by_row(hive, hcatsync, target):
    """The daily sweep reads the version of every name. These take 90 MB."""
    hive.start_with({"s.t": COLUMNS})
    target.query(
        """INSERT INTO hcatsync.entries
           SELECT pipeline, schema_prefix, space, key || i || repeat('x', 900), value
           FROM hcatsync.entries, generate_series(1, 100000) i WHERE space = 'version';
           UPDATE hcatsync.entries SET value = regexp_replace(value, '("swept\\w*":)\\d+', '\\10')
           WHERE space = 'meta'"""
    )
    swept = """SELECT 1 FROM hcatsync.entries WHERE space = 'meta' AND value ~ '"swept\\w*":[1-9]'"""
    assert target.query("SELECT count(*) > 100000 FROM hcatsync.entries") == [(True,)]
    assert not target.query(swept)
    daemon = hcatsync.start()
    daemon.until(lambda: target.query(swept), "the sweep")
    assert daemon.memory_kb("VmHWM") < 50_000
