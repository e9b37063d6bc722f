"""What the `metastore` block reads from real metastores."""

import pytest
from servers.hdfs import Hdfs
from support.following import ID, follow

pytestmark = pytest.mark.servers

INT_ID = [("id", "int")]


def configure(hcatsync, postgres, block, **sink):
    hcatsync.configure({"type": "postgres", "dsn": postgres.dsn} | sink, metastore=block)


def may_select(postgres, role, table):
    return postgres.query("SELECT has_table_privilege(%s, %s, 'SELECT')", role, table)[0][0]


def test_existing_tables_become_foreign_tables(hcatsync, postgres, each_hive):
    hive = each_hive.client
    hive.create_database("sales")
    hive.create_table("sales", "plain", INT_ID)
    hive.create_table("sales", "daily", INT_ID, partition_keys=[("day", "string")])
    hive.create_table("sales", "tagged", [("tags", "array<string>")])
    insert_only = {"transactional_properties": "insert_only"}
    hive.create_table("sales", "appended", INT_ID, transactional=True, parameters=insert_only)
    hive.create_view("sales", "recent", INT_ID, "SELECT id FROM sales.plain")
    each_hive.server.purge_events()
    postgres.query("CREATE FOREIGN DATA WRAPPER hdfs_fdw", role="postgres")
    postgres.query("CREATE SERVER hive FOREIGN DATA WRAPPER hdfs_fdw", role="postgres")
    postgres.query("GRANT USAGE ON FOREIGN SERVER hive TO sync", role="postgres")

    sink = {"type": "postgres", "dsn": postgres.dsn, "server": "hive"}
    hcatsync.configure(sink, metastore=each_hive.block, source={"type": "notification-log"})
    hcatsync.once()
    assert postgres.tables() == {
        "sales.plain": ID,
        "sales.daily": [*ID, ("day", "text")],
        "sales.tagged": [("tags", "text")],
        "sales.appended": ID,
        "sales.recent": ID,
    }
    query = "SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = 'sales.daily'::regclass"
    assert {"dbname=sales", "table_name=daily"} <= set(postgres.query(query)[0][0])


def test_constraints_are_read_and_so_is_their_absence(hcatsync, postgres, each_hive):
    def constraints():
        keys = "SELECT contype FROM pg_constraint WHERE connamespace = 'sales'::regnamespace ORDER BY 1"
        not_null = (
            "SELECT attnotnull FROM pg_attribute WHERE attrelid = 'sales.child'::regclass AND attnum = 2"
        )
        return "".join(kind for (kind,) in postgres.query(keys)), postgres.query(not_null)[0][0]

    hive = each_hive.client
    hive.create_database("sales")
    hive.create_table("sales", "parent", INT_ID)
    hive.create_table("sales", "child", [("id", "int"), ("parent", "int")])
    hive.add_primary_key("sales", "parent", "pk", ["id"])
    hive.add_unique("sales", "child", "uk", ["id"])
    hive.add_not_null("sales", "child", "nn", "parent")
    hive.add_foreign_key("sales", "child", "fk", ["parent"], ("sales", "parent", ["id"]))
    configure(hcatsync, postgres, each_hive.block)
    hcatsync("sync")
    assert constraints() == ("fpu", True)
    for name in ("fk", "uk", "nn"):
        hive.drop_constraint("sales", "child", name)
    hcatsync("sync")
    assert constraints() == ("p", False)


def test_privileges_are_read(hcatsync, postgres, each_hive):
    hive = each_hive.client
    hive.create_database("sales")
    hive.create_table("sales", "t", INT_ID)
    hive.grant("sales", "t", "SELECT", "analyst")
    configure(hcatsync, postgres, each_hive.block, import_grants=["hive"])
    hcatsync("sync")
    assert may_select(postgres, "analyst", "sales.t")
    hive.revoke("sales", "t", "SELECT", "analyst")
    hcatsync("sync")
    assert not may_select(postgres, "analyst", "sales.t")


def test_directory_permissions_are_read_from_a_real_hdfs(hcatsync, postgres, stand_in, tmp_path):
    with Hdfs(tmp_path / "hdfs") as hdfs:
        hdfs.mkdirs("/warehouse/open to all", "755")
        hdfs.mkdirs("/warehouse/closed", "700")
        stand_in.warehouse = "hdfs://nameservice/warehouse"
        stand_in.create("sales.open", location="hdfs://nameservice/warehouse/open to all")
        stand_in.create("sales.closed", location="hdfs://nameservice/warehouse/closed")
        stand_in.create("sales.missing", location="hdfs://nameservice/warehouse/missing")
        stand_in.create("sales.elsewhere", location="s3a://bucket/warehouse/open to all")
        block = stand_in.block | {"webhdfs": {"url": f"webhdfs://localhost:{hdfs.port}", "user": "sync"}}
        configure(hcatsync, postgres, block, import_grants=["hdfs"])
        log = hcatsync("sync").log
        hdfs.kill()
    assert [name for name in postgres.tables() if may_select(postgres, "analyst", name)] == ["sales.open"]
    assert "sales.missing: nobody gets a grant from its directory" in log


def test_each_catalog_is_kept_apart(hcatsync, postgres, each_hive):
    hive = each_hive.client
    hive.call("createCatalog", {"name": "lab", "locationUri": f"file:{each_hive.server.folder}/lab"})
    hive.create_database("sales")
    hive.create_database("sales", catalogName="lab")
    hive.create_table("sales", "usual", INT_ID)
    hive.create_table("sales", "trial", INT_ID, catalog="lab")
    follow(hcatsync, postgres, each_hive.block, pipeline={"catalog": "lab"})
    hcatsync.once()
    hive.create_table("sales", "usual_too", INT_ID)
    hive.create_table("sales", "trial_too", INT_ID, catalog="lab")
    hcatsync.once()
    assert postgres.tables() == {"sales.trial": ID, "sales.trial_too": ID}

    follow(hcatsync, postgres, each_hive.block, pipeline={"catalog": "lba"})
    assert 'no catalog "lba"' in hcatsync("sync", status=1).log


def test_an_event_with_only_names_is_completed(hcatsync, postgres, each_hive):
    each_hive.client.create_database("sales")
    each_hive.client.create_table("sales", "t", INT_ID)
    each_hive.server.execute(
        """UPDATE "NOTIFICATION_LOG" SET "MESSAGE" = '{"db":"sales","table":"t","timestamp":1}',"""
        """ "MESSAGE_FORMAT" = NULL WHERE "EVENT_TYPE" = 'CREATE_TABLE'"""
    )
    follow(hcatsync, postgres, each_hive.block, start="earliest")
    hcatsync.once()
    assert postgres.tables() == {"sales.t": ID}
