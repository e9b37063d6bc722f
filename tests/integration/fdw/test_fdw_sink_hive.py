"""From a statement in a real Hive, through its log and the sink, to the rows of a SELECT in PostgreSQL."""

import uuid

import psycopg2
import pytest
from fakes.metastore import StandInMetastore
from servers.hiveserver2 import HiveServer2
from servers.metastore import Metastore
from support.fdw import add_server
from support.foreign_tables import complaint, run_remedy, servers

pytestmark = pytest.mark.servers

LONG = "long_" * 14
SHAPE = "(id int, xmin int, tags array<string>) PARTITIONED BY (region string)"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A metastore, a HiveServer2 that uses it and wants passwords, and a session."""
    with Metastore(tmp_path_factory.mktemp("metastore")) as metastore:
        settings = dict.fromkeys(["hive.metastore.uris", "metastore.thrift.uris"], metastore.uri)
        server = HiveServer2(tmp_path_factory.mktemp("hiveserver2"), auth="plain", settings=settings)
        with server, server.jdbc() as session:
            yield metastore, server, session.query


def test_validate_reads_from_hive(hcatsync, postgres, each_hs2):
    add_server(postgres, each_hs2)
    hcatsync.configure({"type": "postgres", "dsn": postgres.dsn, "server": "hive"})
    assert "no row was read" not in hcatsync("validate", "--connect").log


def test_the_printed_sql_mends_a_refused_login(hcatsync, postgres, cluster):
    _, server, _ = cluster
    hcatsync.configure({"type": "postgres", "dsn": postgres.dsn, "server": "hive"})
    run_remedy(postgres, complaint(hcatsync), {"thrift://HOST:10000": server.uri})
    said = complaint(hcatsync)
    assert "refused the login" in said
    run_remedy(postgres, said, {"'USER'": "'etl'", "'PASSWORD'": "'hunter2'"})
    assert "write tls 'false' if you accept that" in complaint(hcatsync)
    postgres.query("ALTER SERVER hive OPTIONS (ADD tls 'false')", role="postgres")
    said = complaint(hcatsync)
    assert "refused the login" in said and "hunter2" not in said
    run_remedy(postgres, said, {"'USER'": "'etl'", "'PASSWORD'": f"'{server.password}'"})
    hcatsync("validate", "--connect")


def test_select_returns_hives_rows_as_the_table_changes(hcatsync, postgres, cluster, tmp_path):
    metastore, server, hive = cluster
    db = f"test_{uuid.uuid4().hex[:12]}"
    add_server(
        postgres, server, auth="plain", tls=False, mapping={"user": "etl", "password": server.password}
    )
    sink = {"type": "postgres", "dsn": postgres.dsn, "server": "hive"}
    hcatsync.configure(
        sink | {"readers": [{"match": "*", "role": "analyst"}]},
        metastore={"uri": metastore.uri},
        source={"type": "notification-log"},
        rules={"exclude": ["*"], "include": [f"{db}.*"]},
    )

    def load(region, line):
        folder = tmp_path / region
        folder.mkdir()
        (folder / "rows").write_text(line.replace("|", "\x01").replace(",", "\x02") + "\n")
        hive(f"ALTER TABLE {db}.sales ADD PARTITION (region = '{region}') LOCATION '{folder.as_uri()}'")

    def rows(name):
        return postgres.query(f"SELECT * FROM {db}.{name} ORDER BY 1", role="analyst")

    hive(f"CREATE DATABASE {db}")
    hive(f"CREATE EXTERNAL TABLE {db}.sales {SHAPE}")
    load("EU", "1|20|a,b")
    hcatsync.once()
    assert rows("sales") == [(1, 20, ["a", "b"], "EU")]

    postgres.query(
        f"""CREATE VIEW {db}.regions AS SELECT id, region FROM {db}.sales;
            CREATE MATERIALIZED VIEW {db}.copy AS TABLE {db}.sales;
            GRANT SELECT ON {db}.regions, {db}.copy TO analyst"""
    )
    hive(f"ALTER TABLE {db}.sales ADD COLUMNS ({LONG} string)")
    load("US", "2|30|c|4111")
    assert rows("regions") == [(1, "EU"), (2, "US")]
    hcatsync.once()
    whole = [(1, 20, ["a", "b"], "EU", None), (2, 30, ["c"], "US", "4111")]
    assert rows("sales") == whole
    postgres.query(f"REFRESH MATERIALIZED VIEW {db}.copy")
    assert rows("copy") == [row[:4] for row in whole]
    hcatsync("diff")

    hive(f"ALTER TABLE {db}.sales RENAME TO {db}.archive")
    hcatsync.once(status=3)
    assert rows("archive") == [(*row[:3], row[4], row[3]) for row in whole]
    with pytest.raises(psycopg2.Error, match="is detached from Hive"):
        rows("regions")

    hive(f"CREATE EXTERNAL TABLE {db}.sales {SHAPE}")
    load("JP", "3|40|d")
    hcatsync.once()
    assert rows("regions") == [(3, "JP")]
    hcatsync("diff")


def test_a_table_is_read_before_during_and_after_its_move(hcatsync, postgres, hs2, hive_db, tmp_path):
    """Our handler stands in for that of hdfs_fdw, so that the old table has rows."""
    (tmp_path / "rows").mkdir()
    (tmp_path / "rows/0").write_text("1\x01a\x02b\n")
    name = f"{hive_db}.t"
    hs2.query(
        f"CREATE EXTERNAL TABLE {name} (id int, tags array<string>) LOCATION '{tmp_path.as_uri()}/rows'"
    )
    add_server(postgres, hs2, "lake")
    postgres.query(
        f"""CREATE FOREIGN DATA WRAPPER hdfs_fdw HANDLER hcatsync_fdw_handler;
            CREATE SERVER old FOREIGN DATA WRAPPER hdfs_fdw OPTIONS (uri '{hs2.uri}', auth 'nosasl');
            GRANT USAGE ON FOREIGN SERVER old TO sync; CREATE USER MAPPING FOR PUBLIC SERVER old""",
        role="postgres",
    )

    def rows(view):
        return postgres.query(f"TABLE {view}", role="analyst")

    def run(server, status=0):
        sink = {"type": "postgres", "dsn": postgres.dsn, "server": server}
        hcatsync.configure(sink, metastore=metastore.block, source={"type": "notification-log"})
        hcatsync.once(status=status)

    with StandInMetastore() as metastore:
        metastore.create(name, ["id int", "tags array<string>"])
        run("old")
        postgres.query(
            f"""CREATE VIEW report AS TABLE {name}; CREATE VIEW loud AS SELECT upper(tags) FROM {name};
                GRANT USAGE ON SCHEMA {hive_db} TO analyst; GRANT SELECT ON {name}, report, loud TO analyst"""
        )
        run("lake", status=3)
        assert servers(postgres) == {name: "old"}
        assert rows(name) == rows("report") == [(1, '["a", "b"]')] and rows("loud") == [('["A", "B"]',)]
        postgres.query("DROP VIEW loud")
        run("lake")
    postgres.query("DROP USER MAPPING FOR PUBLIC SERVER old; DROP SERVER old", role="postgres")
    assert rows(name) == rows("report") == [(1, ["a", "b"])]
