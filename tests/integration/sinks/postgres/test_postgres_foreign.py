"""Foreign tables: real reads through them, their options, and refreshes."""

import contextlib
import json
import select

import pytest
from support.foreign_tables import options
from support.targets import only

pytestmark = only(["foreign"])


def add_server(postgres, wrapper, definition=""):
    """`wrapper` is a real extension's, or else a stand-in of that name, which reads nothing."""
    real = wrapper in ("postgres_fdw", "file_fdw")
    postgres.query(
        f"CREATE {'EXTENSION' if real else 'FOREIGN DATA WRAPPER'} {wrapper};"
        f"CREATE SERVER other FOREIGN DATA WRAPPER {wrapper} {definition};"
        "GRANT USAGE ON FOREIGN SERVER other TO sync",
        role="postgres",
    )


def test_a_reader_selects_through_a_generated_table(hive, postgres):
    remote = postgres.server.new_database()
    remote.query(
        "CREATE SCHEMA sales; CREATE TABLE sales.orders AS SELECT 7 AS id, 'DE' AS land, 2.5 AS total"
    )
    where = f"OPTIONS (host '127.0.0.1', port '{postgres.server.port}', dbname '{remote.name}')"
    add_server(postgres, "postgres_fdw", where)
    mapping = "CREATE USER MAPPING FOR PUBLIC SERVER other OPTIONS (user 'sync', password_required 'false')"
    postgres.query(mapping, role="postgres")
    hive.configure(
        server="other",
        options={"schema_name": "{database}", "table_name": "{table}"},
        readers=[{"match": "sales.*", "role": "analyst"}],
    )
    hive.create("sales.orders", ["id int"], keys=["land string"])
    hive.sync()
    assert postgres.query("SELECT * FROM sales.orders", role="analyst") == [(7, "DE")]
    hive.alter("sales.orders", ["id int", "total double"], keys=["land string"])
    hive.sync()
    assert postgres.query("SELECT * FROM sales.orders", role="analyst") == [(7, 2.5, "DE")]


@pytest.mark.parametrize(
    ("wrapper", "expected", "nested"),
    [
        ("hdfs_fdw", {"dbname": "sales", "table_name": "new"}, ["text", "text"]),
        ("hive_pxf_fdw", {"resource": "sales.new"}, ["integer[]", "jsonb"]),
    ],
)
def test_known_wrappers_get_their_options(hive, postgres, wrapper, expected, nested):
    add_server(postgres, wrapper)
    hive.configure(server="other", schema_prefix="hive_")
    columns = ["tags array<int>", "more map<string,int>"]
    hive.create("sales.old", columns)
    hive.rename("sales.old", "sales.new", columns)
    hive.sync()
    assert options(postgres, "hive_sales.new") == expected
    assert [kind for _, kind in postgres.tables()["hive_sales.new"]] == nested


def test_options_follow_hive_and_leave_the_users_own(hive, postgres):
    hive.configure(options={"path": "{location}/*.{format}", "json": '{"a": 1}'})
    hive.create("s.t", ["a int"], location="/old")
    hive.sync()
    postgres.query("ALTER FOREIGN TABLE s.t OPTIONS (ADD fetch_size '9')")
    for columns, location in [(["a int"], "/it's {table}\\"), (["b int", "a int"], "/rebuilt")]:
        hive.alter("s.t", columns, location=location)
        hive.sync()
        assert options(postgres, "s.t") == {
            "path": f"{location}/*.parquet",
            "json": '{"a": 1}',
            "fetch_size": "9",
        }


def test_a_path_does_not_climb(hive):
    hive.configure(options={"filename": "/exports/{location}"})
    hive.create("s.t", ["a int"], location="../etc")
    assert "filename" in hive.parked()["s.t"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"program": "cat {location}"}, "run as a command"),
        ({"sql_query": "SELECT * FROM {table}"}, "run as a command"),
        ({"path": "{tabel}"}, "{tabel} is no placeholder"),
    ],
)
def test_bad_options_are_refused(hive, hcatsync, option, message):
    hive.configure(options=option)
    assert message in hcatsync("validate", status=2).log


def test_another_kind_or_server_replaces_the_table(hive, postgres, target):
    add_server(postgres, "hdfs_fdw")
    hive.hcatsync.configure({"type": "postgres", "dsn": postgres.dsn})
    hive.start_with({"s.empty": ["a int"], "s.full": ["a int"]})
    target.insert("s.full", a=1)
    target.grant("s.empty")
    for server in ("hive", "other"):
        hive.configure(server=server)
        hive.alter("s.empty", ["a int"])
        hive.alter("s.full", ["a int"])
        assert list(hive.parked()) == ["s.full"]
        found = "SELECT foreign_table_name, foreign_server_name FROM information_schema.foreign_tables"
        assert postgres.query(found) == [("empty", server)]
        assert target.is_granted("s.empty")


def test_a_refresh_notifies(hive, target):
    hive.start_with({"s.t": ["a int"]})
    target.query("LISTEN hcatsync")
    hive.add_partition("s.absent")
    hive.add_partition("s.t")
    hive.sync()
    assert select.select([target.connection], [], [], 60)[0]
    target.connection.poll()
    names = {"hive_database": "s", "hive_table": "t", "target_schema": "s", "target_name": "t"}
    assert [json.loads(each.payload) for each in target.connection.notifies] == [names]


def test_a_foreign_table_is_not_dropped_from_under_the_users_parent_table(hive, target):
    hive.start_with({"s.t": ["a int"]})
    target.query(
        """CREATE TABLE s.whole (a int) PARTITION BY LIST (a);
           ALTER TABLE s.whole ATTACH PARTITION s.t DEFAULT"""
    )
    hive.drop("s.t")
    hive.start_with({"s.t": ["a int"]})
    assert target.query("SELECT inhrelid::regclass::text FROM pg_inherits") == [("s.t",)]


def test_a_locked_table_gets_its_new_name_and_keeps_its_old_one_for_now(hive, postgres):
    hive.start_with({"s.a": ["x int"], "s.b": ["x int"]})
    hive.rename("s.a", "s.c", ["x int"])
    hive.rename("s.b", "s.d", ["x int"])
    with contextlib.closing(postgres.connect()) as reader:
        reader.cursor().execute("PREPARE reading AS SELECT FROM s.a")
        assert list(hive.parked()) == ["s.a"]
        assert set(postgres.tables()) == {"s.a", "s.c", "s.d"}
    hive.sync()
    assert set(postgres.tables()) == {"s.c", "s.d"}


def test_a_rename_that_views_block_on_both_names_holds_back_no_third_table(hive, target):
    hive.start_with({"s.a": ["x int"], "s.b": ["y int"], "s.c": ["x int"]})
    target.create_view("mine.on_a", "s.a", "x")
    target.create_view("mine.on_b", "s.b", "y")
    hive.drop("s.b")
    hive.rename("s.a", "s.b", ["x int"])
    assert set(hive.parked()) == {"s.a", "s.b"}
    hive.rename("s.c", "s.a", ["x int"])
    assert set(hive.parked()) == {"s.b"}
    assert set(target.tables()) == {"s.a", "s.b"}
