"""Writes to real Hives reach PostgreSQL as `refreshed_at` and NOTIFY."""

import json

import pytest
from servers.hive_client import HiveError
from servers.hiveserver2 import HiveServer2
from support.following import follow
from support.hive_acid import ACID

pytestmark = pytest.mark.servers


@pytest.fixture
def refreshed(hcatsync, postgres):
    """Runs the program once. Gives the tables that it stamped, which it must also have notified of."""

    def run():
        hcatsync.once()
        stamps = dict(postgres.query("SELECT hive_table, refreshed_at FROM hcatsync.objects"))
        stamped = {name for name, stamp in stamps.items() if stamp and stamp not in seen}
        seen.update(stamps.values())
        with listener.cursor() as cursor:
            cursor.execute("SELECT")  # Notifications come before its answer.
        assert {json.loads(each.payload)["hive_table"] for each in listener.notifies} == stamped
        listener.notifies.clear()
        return stamped

    seen = set()
    listener = postgres.connect()
    listener.autocommit = True
    listener.cursor().execute("LISTEN hcatsync")
    yield run
    listener.close()


def test_statements_of_hiveserver2(hcatsync, postgres, hive4, refreshed, tmp_path):
    """The server and the metastore are real. The listener is the stand-in for Hive 4's."""
    (tmp_path / "seven.txt").write_text("7\n")
    load = f"LOAD DATA LOCAL INPATH '{tmp_path}/seven.txt'"
    statements = [
        ("CREATE DATABASE s", None),
        (f"CREATE TABLE s.acid (id int, v int) {ACID}", None),
        ("CREATE EXTERNAL TABLE s.plain (id int) TBLPROPERTIES ('external.table.purge'='true')", None),
        ("INSERT INTO s.acid VALUES (1, 1), (2, 2)", "acid"),
        ("SELECT * FROM s.acid", None),
        ("UPDATE s.acid SET v = 3", "acid"),
        ("ALTER TABLE s.acid ADD COLUMNS (extra int)", None),
        ("ALTER TABLE s.acid RENAME TO s.renamed", None),
        ("DELETE FROM s.renamed WHERE id = 1", "renamed"),
        ("TRUNCATE TABLE s.renamed", "renamed"),
        (f"{load} INTO TABLE s.plain", "plain"),
        (f"{load} OVERWRITE INTO TABLE s.plain", "plain"),
        ("INSERT OVERWRITE TABLE s.plain VALUES (8)", "plain"),
        ("ALTER TABLE s.plain SET TBLPROPERTIES ('comment'='new')", None),
        ("TRUNCATE TABLE s.plain", "plain"),
        (f"ALTER TABLE s.plain SET LOCATION 'file:{tmp_path}/elsewhere'", "plain"),
    ]
    follow(hcatsync, postgres, hive4.block)
    refreshed()
    settings = dict.fromkeys(["hive.metastore.uris", "metastore.thrift.uris"], hive4.server.uri)
    with HiveServer2(tmp_path / "hiveserver2", settings=settings) as server, server.jdbc() as hive:
        for statement, table in statements:
            hive.query(statement)
            assert refreshed() == ({table} if table else set()), statement
        with pytest.raises(HiveError):
            hive.query("INSERT INTO s.renamed SELECT 1, 1, if(assert_true(false) IS NULL, 1, 2)")
        assert hive4.client.events(hive4.client.current_event_id() - 1)[0]["eventType"] == "ABORT_TXN"
        assert refreshed() == set()


def test_transactions_in_the_log_of_hives_own_listener(hcatsync, postgres, hive3, refreshed):
    def begin_write(table):
        transaction = hive.call("openTxn", hive.user)
        hive.call("allocateTableWriteId", transaction, "s", table)
        return transaction

    hive = hive3.client
    hive.create_database("s")
    for name in "ab":
        hive.create_table("s", name, [("id", "int")], transactional=True)
    hive.create_table("s", "plain", [("id", "int")])
    across_the_snapshot = begin_write("a")
    follow(hcatsync, postgres, hive3.block)
    assert refreshed() == set()

    committed, aborted = begin_write("a"), begin_write("b")
    assert refreshed() == set()
    hive.call("rollbackTxn", aborted)
    hive.call("commitTxn", committed)
    assert refreshed() == {"a"}
    hive.call("commitTxn", across_the_snapshot)
    assert refreshed() == {"a", "b"}
    hive.call("truncateTable", "s", "plain", None)
    assert refreshed() == {"plain"}


def test_commits_of_pyiceberg(hcatsync, postgres, hive3, refreshed, tmp_path):
    iceberg = pytest.importorskip("pyiceberg.catalog.hive", reason="tests/requirements.txt is not installed")
    rows = pytest.importorskip("pyarrow").table({"id": [1, 2]})
    catalog = iceberg.HiveCatalog("hive", uri=hive3.server.uri)
    follow(hcatsync, postgres, hive3.block)
    refreshed()
    catalog.create_namespace("s")
    table = catalog.create_table("s.ice", rows.schema, location=f"file://{tmp_path}/ice")
    assert refreshed() == set()
    table.append(rows)
    assert refreshed() == {"ice"}
    table.delete("id = 1")
    assert refreshed() == {"ice"}
