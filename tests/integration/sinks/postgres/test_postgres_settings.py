"""What users and administrators set in PostgreSQL neither changes a plan nor is lost by one."""

import pytest
from servers.postgres import Postgres
from servers.process import LOOPBACK
from support.mirror import warnings
from support.targets import only

BEFORE = ["a int", "b varchar(9)", "d date"]
INSERTED = ["x int", *BEFORE]

pytestmark = only(["plain"])


def add_event_trigger(postgres, event, body):
    postgres.query(
        f"""CREATE TABLE audit (tag text); GRANT ALL ON audit TO sync;
            CREATE FUNCTION note_ddl() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN {body}; END $$;
            CREATE EVENT TRIGGER note_ddl ON {event} EXECUTE FUNCTION note_ddl()""",
        role="postgres",
    )


def test_no_setting_changes_a_plan(hive, postgres, target):
    hive.start_with({"s.t": [*BEFORE, "e string"], "s.u": BEFORE})
    target.insert("s.t", a=1, d="2024-03-01", e="kept")
    postgres.query("CREATE VIEW s.v AS SELECT a, '{NULL}'::text[] AS nothing FROM s.t")
    settings = ["quote_all_identifiers = on", "array_nulls = off", "exit_on_error = on", "DateStyle = German"]
    for setting in settings:
        postgres.query(f"ALTER DATABASE {postgres.name} SET {setting}", role="postgres")
    postgres.query("CREATE VIEW s.sums AS SELECT a + 1 AS next FROM s.u")
    hive.alter("s.t", ["a bigint", "b varchar(9)", "d string", "e string", "f int"])
    hive.alter("s.u", ["a string", *BEFORE[1:]])
    assert list(hive.parked()) == ["s.u"]
    assert target.rows("s.t", "d", "e", "f") == [("2024-03-01", "kept", None)]
    assert target.query("SELECT nothing[1] IS NULL FROM s.v") == [(True,)]


def test_many_columns_are_widened_in_one_rewrite(hive, postgres, target):
    hive.start_with({"s.t": [f"c{number} int" for number in range(40)]})
    target.insert("s.t", c39=7)
    add_event_trigger(postgres, "table_rewrite", "INSERT INTO public.audit VALUES (tg_tag)")
    hive.alter("s.t", [f"c{number} bigint" for number in range(40)])
    hive.sync()
    assert postgres.query("TABLE audit") == [("ALTER TABLE",)]
    assert {kind for _, kind in postgres.tables()["s.t"]} == {"bigint"} and target.rows("s.t", "c39") == [
        (7,)
    ]


def test_an_event_trigger_that_needs_a_search_path_is_named(hive, hcatsync, postgres):
    add_event_trigger(postgres, "ddl_command_end", "INSERT INTO audit VALUES (tg_tag)")
    result = hcatsync("validate", "--connect", status=1)
    assert "note_ddl()" in result.log + result.out and "SET search_path" in result.log + result.out
    hive.create("s.t", BEFORE)
    assert "note_ddl()" in hive.sync(status=1)

    postgres.query("ALTER FUNCTION note_ddl() SET search_path = public; DELETE FROM audit", role="postgres")
    hcatsync("validate", "--connect")
    assert postgres.query("SELECT count(*), to_regnamespace('hcatsync') FROM audit") == [(0, None)]

    hive.start_with({"s.t": BEFORE})
    postgres.query("ALTER FUNCTION note_ddl() RESET search_path", role="postgres")
    hive.create("z.t", BEFORE)
    assert "note_ddl()" in hive.parked()["z.t"]


def test_the_servers_warnings_are_warnings(hive, postgres):
    add_event_trigger(postgres, "ddl_command_end", "RAISE WARNING 'mind this'; RAISE NOTICE 'chatter'")
    hive.create("s.t", BEFORE)
    log = hive.sync()
    assert "mind this" in warnings(log) and "chatter" not in log


@pytest.mark.parametrize(("wrapper", "status"), [("hdfs_fdw", 1), ("file_fdw", 0)])
def test_validate_misses_a_user_mapping_where_one_is_needed(hive, hcatsync, postgres, wrapper, status):
    postgres.add_foreign_server()
    postgres.query(f"ALTER FOREIGN DATA WRAPPER hive_fdw RENAME TO {wrapper}", role="postgres")
    hive.configure(server="hive")
    result = hcatsync("validate", "--connect", status=status)
    assert ("CREATE USER MAPPING" in result.log + result.out) == bool(status)
    postgres.query("CREATE USER MAPPING FOR analyst SERVER hive", role="postgres")
    hcatsync("validate", "--connect")


def test_the_primary_is_found_behind_a_standby(hive, hcatsync, postgres, tmp_path):
    with Postgres(tmp_path / "standby", postgres.server.programs) as standby:
        standby.admin.query(f"CREATE DATABASE {postgres.name}", role="postgres")
        standby.stop()
        (standby.data / "standby.signal").touch()
        standby.start()
        login = f"host={LOOPBACK},{LOOPBACK} dbname={postgres.name} user=sync"
        hive.configure(dsn=f"{login} port={standby.port},{postgres.server.port}")
        hcatsync("validate", "--connect")
        hive.start_with({"s.t": BEFORE})
        hive.assert_tables({"s.t": BEFORE})

        hive.configure(dsn=postgres.dsn_for("sync", standby.port))
        assert hcatsync("errors", "list", "--format", "json").rows == []
        result = hcatsync("validate", "--connect", status=1)
        assert "or a standby" in result.log + result.out


@pytest.mark.parametrize("after", [INSERTED, ["a int", "b string", "d date"]], ids=["rebuilt", "widened"])
def test_storage_and_compression_are_kept(hive, postgres, after):
    hive.start_with({"s.t": BEFORE})
    postgres.query("ALTER TABLE s.t ALTER b SET STORAGE MAIN, ALTER b SET COMPRESSION pglz")
    hive.alter("s.t", after)
    hive.sync()
    hive.assert_tables({"s.t": after})
    query = """SELECT attstorage, attcompression FROM pg_attribute
               WHERE attrelid = 's.t'::regclass AND attname = 'b' """
    assert postgres.query(query) == [("m", "p")]


def test_a_named_not_null_is_kept_with_its_comment(hive, postgres, target):
    if target.connection.server_version < 180000:
        pytest.skip("NOT NULL has a name only since PostgreSQL 18: run tests/run.sh --all")
    hive.start_with({"s.t": BEFORE, "s.unchecked": BEFORE})
    postgres.query(
        """ALTER TABLE s.t ADD CONSTRAINT needs_a NOT NULL a; COMMENT ON CONSTRAINT needs_a ON s.t IS 'why';
           ALTER TABLE s.unchecked ADD CONSTRAINT later NOT NULL a NOT VALID"""
    )
    hive.alter("s.t", INSERTED)
    hive.alter("s.unchecked", INSERTED)
    [(name, reason)] = hive.parked().items()
    assert name == "s.unchecked" and "later" in reason
    query = "SELECT conname, obj_description(oid) FROM pg_constraint WHERE conrelid = 's.t'::regclass"
    assert postgres.query(query) == [("needs_a", "why")]


def test_a_collation_or_a_third_roles_grant_parks_what_would_lose_it(hive, postgres):
    hive.start_with(dict.fromkeys(["s.collated", "s.granted", "s.viewed"], BEFORE))
    postgres.query(
        """ALTER TABLE s.collated ALTER b TYPE varchar(9) COLLATE "POSIX";
           CREATE VIEW s.v AS SELECT a FROM s.viewed; GRANT USAGE ON SCHEMA s TO etl;
           GRANT SELECT ON s.granted, s.v TO etl WITH GRANT OPTION"""
    )
    postgres.query("GRANT SELECT ON s.granted, s.v TO analyst", role="etl")
    hive.alter("s.collated", ["a int", "b string", "d date"])
    hive.alter("s.granted", INSERTED)
    hive.alter("s.viewed", INSERTED)
    parked = hive.parked()
    assert "collation" in parked["s.collated"]
    assert "a grant that another role" in parked["s.granted"] and "view s.v" in parked["s.viewed"]


def test_a_schema_with_default_privileges_or_a_comment_outlives_its_database(hive, postgres, target):
    for name in ("granted", "noted", "bare"):
        hive.create_database(name)
    hive.sync()
    postgres.query(
        """ALTER DEFAULT PRIVILEGES IN SCHEMA granted GRANT SELECT ON TABLES TO analyst;
           COMMENT ON SCHEMA noted IS 'mine'; """
    )
    for name in ("granted", "noted", "bare"):
        hive.drop_database(name)
    hive.sync()
    assert target.schemas() == {"granted", "noted"}


def test_the_default_tablespace_is_no_setting_of_the_users(hive, postgres):
    space = f"space_{postgres.name}"
    postgres.query(f"ALTER DATABASE {postgres.name} SET allow_in_place_tablespaces = on", role="postgres")
    postgres.query(f"CREATE TABLESPACE {space} OWNER sync LOCATION ''", role="postgres")
    postgres.query(f"ALTER DATABASE {postgres.name} SET default_tablespace = {space}", role="postgres")
    hive.start_with({"s.t": BEFORE})
    hive.alter("s.t", INSERTED)
    hive.sync()
    hive.assert_tables({"s.t": INSERTED})


def test_a_not_null_of_the_users_outlasts_a_rebuild_with_a_new_type(hive, postgres):
    hive.start_with({"s.t": BEFORE})
    postgres.query("ALTER TABLE s.t ALTER d SET NOT NULL")
    hive.alter("s.t", ["x int", *BEFORE[:2], "d int"])
    hive.sync()
    query = "SELECT attname FROM pg_attribute WHERE attrelid = 's.t'::regclass AND attnum > 0 AND attnotnull"
    assert postgres.query(query) == [("d",)]


def test_a_rename_does_not_replace_a_table_that_has_a_key_of_the_users(hive, postgres):
    hive.start_with({"s.t": BEFORE, "s.staging": BEFORE})
    postgres.query("ALTER TABLE s.t ADD CONSTRAINT mine UNIQUE (a)")
    hive.drop("s.t")
    hive.rename("s.staging", "s.t", BEFORE)
    hive.sync()
    hive.assert_tables({"s.t": BEFORE})
    assert postgres.query("SELECT conrelid::regclass::text FROM pg_constraint WHERE conname = 'mine'") == [
        ("s.t",)
    ]


def test_event_triggers_are_tried_also_where_a_wrapper_insists_on_options(hive, hcatsync, postgres):
    postgres.query(
        """CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
           GRANT USAGE ON FOREIGN SERVER files TO sync""",
        role="postgres",
    )
    hive.configure(server="files", options={"filename": "/exports/{table}.csv"})
    add_event_trigger(postgres, "ddl_command_end", "INSERT INTO audit VALUES (tg_tag)")
    postgres.query("ALTER FUNCTION note_ddl() SET search_path = public", role="postgres")
    hive.sync()
    assert not warnings(hcatsync("validate", "--connect").log)
    postgres.query("ALTER FUNCTION note_ddl() RESET search_path", role="postgres")
    assert "SET search_path" in hcatsync("validate", "--connect", status=1).out
