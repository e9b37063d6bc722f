"""The tables that the postgres sink keeps for hcatsync_fdw. No test here reaches a HiveServer2."""

import contextlib
from types import SimpleNamespace

import pytest
from fakes.metastore import StandInMetastore
from support.fdw import add_server
from support.foreign_tables import options, refusal, remote_names, servers
from support.states import reasons, states
from support.targets import only

pytestmark = only(["foreign"])

LONG = "it's " + "long_" * 14
SUBSTITUTES = ["id int", "xmin int", (LONG, "string")]
REGION = ["region string"]
NESTED = ["id int", "tags array<int>", "more map<string,int>", "span interval_day_time", "note string"]


@pytest.fixture(autouse=True)
def lake(hive, postgres):
    """The server `lake` is of hcatsync_fdw. `hive` is of a stand-in for hdfs_fdw, which reads nothing."""
    add_server(postgres, SimpleNamespace(uri="thrift://127.0.0.1:1"), "lake")
    postgres.query("ALTER FOREIGN DATA WRAPPER hive_fdw RENAME TO hdfs_fdw", role="postgres")
    hive.configure(server="lake")


@pytest.fixture
def metastore():
    with StandInMetastore() as running:
        yield running


def identity(postgres, name):
    return postgres.query("SELECT %s::regclass::oid", name)


def prevent_rebuilds(postgres, name):
    postgres.query(f"CREATE MATERIALIZED VIEW public.totals AS SELECT id FROM {name} WITH NO DATA")


# ---- Options ----


def test_options_and_column_names_follow_a_table(hive, postgres, target):
    hive.configure(server="lake", schema_prefix="hive_")
    hive.start_with({"s.old": SUBSTITUTES})
    assert options(postgres, "hive_s.old") == {"database": "s", "table": "old"}
    hive.rename("s.old", "z.new", SUBSTITUTES)
    hive.sync()
    hive.alter("z.new", [*SUBSTITUTES, "ctid int"])
    hive.sync()
    assert options(postgres, "hive_z.new") == {"database": "z", "table": "new"}
    assert remote_names(postgres, "hive_z.new") == ["xmin", LONG, "ctid"]
    assert states(target) == {"hive_z.new": "synced"}

    before = identity(postgres, "hive_z.new")
    hive.configure(server="lake", schema_prefix="hive_", exists="replace")
    hive.alter("z.new", ["ctid int", *SUBSTITUTES])
    hive.sync()
    assert identity(postgres, "hive_z.new") != before
    assert remote_names(postgres, "hive_z.new") == ["ctid", "xmin", LONG]
    hive.alter("z.new", SUBSTITUTES)
    hive.drop("z.new")
    hive.sync()
    assert target.tables() == {}


def test_names_that_differ_by_case_are_both_spelled_out(hive, postgres):
    hive.start_with({"s.t": ["Id int", "id int", "Other int"]})
    assert remote_names(postgres, "s.t") == ["Id", "id"]


def test_a_column_of_the_users_keeps_its_name_in_hive(hive, postgres):
    hive.start_with({"s.a": ["id int"]})
    postgres.query("ALTER FOREIGN TABLE s.a ADD alias int OPTIONS (column_name 'id')")
    hive.alter("s.a", ["id int", "more int"])
    hive.sync()
    hive.rename("s.a", "s.b", ["id int", "more int"])
    hive.sync()
    assert hive.columns() == {"s.b": ["id", "more", "alias"]} and remote_names(postgres, "s.b") == ["id"]


def test_another_wrappers_column_name_is_the_users(hive, postgres):
    hive.configure(server="hive")
    hive.start_with({"s.t": ["a int"]})
    postgres.query("ALTER FOREIGN TABLE s.t ALTER a OPTIONS (column_name 'mine')")
    hive.alter("s.t", ["b int", "a int"])
    assert "the settings of column a" in hive.parked()["s.t"]


def test_drift_in_the_options_is_found_and_mended(hcatsync, hive, postgres, target, metastore):
    hcatsync.configure(target.sink(server="lake"), metastore=metastore.block)
    metastore.create("s.t", ["id int", "xmin int", "xmax int"])
    hcatsync("sync")
    _, low, high = hive.columns()["s.t"]
    postgres.query(
        f"""ALTER FOREIGN TABLE s.t OPTIONS (SET table 'other'), ALTER id OPTIONS (column_name 'xmin'),
            ALTER {low} OPTIONS (DROP column_name), ALTER {high} OPTIONS (SET column_name 'id')"""
    )
    report = hcatsync("diff", status=3).out
    assert report.count("column_name differs") == 3 and "its options differ" in report
    assert hcatsync("diff", "--fix", "--dry-run").out.count("column_name") == 3
    hcatsync("diff", "--fix")
    assert remote_names(postgres, "s.t") == ["xmin", "xmax"] and options(postgres, "s.t")["table"] == "t"
    hcatsync("diff")


def test_dry_runs_print_what_the_sink_does(hcatsync, hive, postgres, target):
    hive.create("s.t", SUBSTITUTES, keys=REGION)
    hive.alter("s.t", ["ctid int", *SUBSTITUTES], keys=REGION)
    hive.create("s.dropped", ["id int"])
    hive.drop("s.dropped")
    settings = {"batch": {"events": 1}}
    shared = {"server": "lake", "on_drop": "keep"}
    hcatsync.configure({"type": "dry-run", "wrapper": "hcatsync_fdw"} | shared, **settings)
    script = hcatsync.once(hive.events).out
    hcatsync.configure(target.sink(**shared), **settings)
    assert hcatsync.once(hive.events, "--dry-run").out == script

    def result():
        return target.tables(), remote_names(postgres, "s.t"), refusal(postgres, "s.dropped")

    postgres.query(script)
    printed = result()
    postgres.query("DROP SCHEMA s CASCADE")
    hive.sync()
    assert printed == result() and printed[1:] == (["xmin", LONG, "ctid"], "detached")


# ---- The order of the columns ----


@pytest.mark.parametrize("exists", ["modify_replace", "modify"])
def test_a_new_column_goes_last_and_stays_there(hcatsync, hive, postgres, target, metastore, exists):
    source = {"type": "notification-log"}
    hcatsync.configure(target.sink(server="lake", exists=exists), metastore=metastore.block, source=source)
    metastore.create("s.t", ["id int", "amount int"], keys=REGION)
    hcatsync.once()
    prevent_rebuilds(postgres, "s.t")
    before = identity(postgres, "s.t")
    for columns in (
        ["id int", "amount int", "card string"],
        ["first int", "card string", "amount int", "id int"],
    ):
        metastore.alter("s.t", columns, keys=REGION)
        assert "WARN" not in hcatsync.once().log
        assert states(target) == {"s.t": "synced"} and refusal(postgres, "s.t") is None
    postgres.query("DROP MATERIALIZED VIEW totals")
    hcatsync("diff")
    hcatsync("sync", "--exists", "MODIFY_REPLACE")
    assert hive.columns() == {"s.t": ["id", "amount", "region", "card", "first"]}
    assert identity(postgres, "s.t") == before


def test_no_table_is_fenced(hive, postgres, target):
    hive.start_with({"s.parked": ["id int", "a int"], "s.excluded": ["id int"]})
    prevent_rebuilds(postgres, "s.parked")
    hive.create("s.incomplete", [], keys=REGION, **{"avro.schema.url": "hdfs://nn/t.avsc"})
    hive.alter("s.parked", ["a int"])
    hive.sync(status=3)
    # They are still tables of hcatsync_fdw when the sink has gone over to another wrapper.
    hive.configure(server="hive", rules={"exclude": ["s.excluded"]})
    hive.alter("s.excluded", ["other int", "id int"])
    hive.sync(status=3)
    assert states(target) == {"s.parked": "behind", "s.excluded": "excluded", "s.incomplete": "behind"}
    assert [refusal(postgres, name) for name in states(target)] == [None] * 3


# ---- A name that Hive gives to another table ----


def keep(hive, postgres):
    hive.configure(server="lake", on_drop="keep")
    hive.drop("s.t")


def park_the_drop(hive, postgres):
    hive.drop("s.t")


def park_the_old_name(hive, postgres):
    hive.rename("s.t", "s.renamed", ["id int"])


def park_the_rename(hive, postgres):
    postgres.query("CREATE TABLE s.taken ()")
    hive.rename("s.t", "s.taken", ["id int"])


def exclude(hive, postgres):
    hive.configure(server="lake", rules={"exclude": ["s.t"]})
    hive.drop("s.t")


@pytest.mark.parametrize("is_one_batch", [False, True])
@pytest.mark.parametrize("vacate", [keep, park_the_drop, park_the_old_name, park_the_rename, exclude])
def test_old_readers_do_not_see_another_owners_table(hive, postgres, target, vacate, is_one_batch):
    hive.start_with({"s.t": ["id int"]})
    postgres.query("CREATE VIEW s.report AS SELECT * FROM s.t; GRANT SELECT ON s.t TO analyst")
    vacate(hive, postgres)
    if not is_one_batch:
        hive.sync(status=None)
        assert refusal(postgres, "s.report") == "detached"
    hive.create("s.t", ["id int"], owner="eve")
    hive.sync(status=None)
    assert refusal(postgres, "s.report") == "detached" and not target.is_granted("s.t")
    assert states(target)["s.t"] != "synced"

    postgres.query("DROP VIEW s.report; DROP TABLE IF EXISTS s.taken")
    hive.retry()
    assert refusal(postgres, "s.t") == ("detached" if vacate is exclude else None)


@pytest.mark.parametrize("vacate", [keep, park_the_drop, park_the_old_name, park_the_rename, exclude])
def test_the_same_owners_next_table_is_read(hive, postgres, target, vacate):
    hive.start_with({"s.t": ["id int"]})
    postgres.query("CREATE VIEW s.report AS SELECT * FROM s.t; GRANT SELECT ON s.t TO analyst")
    vacate(hive, postgres)
    hive.sync(status=None)
    hive.create("s.t", ["id int"])
    hive.sync(status=None)
    assert refusal(postgres, "s.report") is None and target.is_granted("s.t")
    assert options(postgres, "s.t") == {"database": "s", "table": "t"}


def test_diff_finds_a_kept_table_that_is_back(hcatsync, postgres, target, metastore):
    hcatsync.configure(target.sink(server="lake", on_drop="keep"), metastore=metastore.block)
    for name in ("s.t", "s.other"):
        metastore.create(name)
    hcatsync("sync")
    metastore.drop("s.t")
    hcatsync("diff", "--fix")
    assert refusal(postgres, "s.t") == "detached"
    hcatsync("diff")
    metastore.create("s.t")
    assert "detached" in hcatsync("diff", status=3).out
    hcatsync("diff", "--fix")
    assert refusal(postgres, "s.t") is None and states(target)["s.t"] == "synced"


def test_a_detachment_that_waits_for_a_lock_says_so(hive, postgres, target):
    hive.start_with({"s.t": ["id int"]})
    keep(hive, postgres)
    with contextlib.closing(postgres.connect()) as reader:
        reader.cursor().execute("PREPARE reading AS SELECT FROM s.t")
        hive.sync(status=None)
        assert states(target) == {"s.t": "behind"} and "not yet detached" in reasons(target)["s.t"]
    hive.sync()
    assert states(target) == {"s.t": "kept"} and refusal(postgres, "s.t") == "detached"


# ---- The move from hdfs_fdw ----


@pytest.fixture(params=["without a metastore", "with a metastore"])
def moving(request, hcatsync, hive, target, metastore):
    """A pipeline with `define(name, columns)`, and `run(server, status)`, which returns the log."""
    has_metastore = request.param == "with a metastore"

    def run(server, status=0, *words):
        more = {"metastore": metastore.block, "source": {"type": "notification-log"}} if has_metastore else {}
        hcatsync.configure(target.sink(server=server), **more)
        return hcatsync.once(hive.take(), *words, status=status)

    return SimpleNamespace(define=metastore.create if has_metastore else hive.create, run=run)


def test_a_move_keeps_grants_and_views(hcatsync, hive, postgres, target, moving):
    moving.define("s.nested", NESTED, comment="Hive's")
    moving.define("s.substitutes", SUBSTITUTES)
    moving.run("hive")
    assert states(target) == {"s.nested": "synced", "s.substitutes": "incomplete"}
    postgres.query(
        """GRANT SELECT ON s.nested TO analyst; GRANT SELECT (id) ON s.substitutes TO etl;
           ALTER FOREIGN TABLE s.nested OPTIONS (ADD enable_join_pushdown 'false'), ALTER id SET NOT NULL;
           COMMENT ON COLUMN s.nested.tags IS 'mine';
           CREATE VIEW s.report AS SELECT id, tags FROM s.nested; GRANT SELECT ON s.report TO etl"""
    )
    script = moving.run("lake", 0, "--dry-run").out
    assert script.count('SERVER "lake"') == 2 and set(servers(postgres).values()) == {"hive"}

    moving.run("lake")
    assert servers(postgres) == {"s.nested": "lake", "s.substitutes": "lake"}
    assert states(target) == {"s.nested": "synced", "s.substitutes": "synced"}
    types = [kind for _, kind in target.tables()["s.nested"]]
    assert types == ["integer", "integer[]", "jsonb", "interval", "text"]
    assert options(postgres, "s.nested") == {"database": "s", "table": "nested"}
    assert remote_names(postgres, "s.substitutes") == ["xmin", LONG]
    assert target.comments("s.nested") == {None: "Hive's", "tags": "mine"}
    assert postgres.query(
        """SELECT has_table_privilege('analyst', 's.nested', 'SELECT'),
                  has_column_privilege('etl', 's.substitutes', 'id', 'SELECT'),
                  has_table_privilege('etl', 's.report', 'SELECT'),
                  (SELECT attnotnull FROM pg_attribute
                   WHERE attrelid = 's.nested'::regclass AND attnum = 1)"""
    ) == [(True,) * 4]

    before = target.fingerprint()
    moving.define("s.nested", NESTED, comment="Hive's")
    moving.define("s.substitutes", SUBSTITUTES)
    moving.run("lake")
    assert target.fingerprint() == before


def test_a_move_that_would_break_a_view_waits(hcatsync, postgres, target, moving):
    for name in ("s.viewed", "s.free"):
        moving.define(name, NESTED)
    moving.run("hive")
    postgres.query("CREATE VIEW s.report AS SELECT upper(tags) FROM s.viewed")
    for _ in range(2):
        moving.run("lake", 3)
        assert servers(postgres) == {"s.viewed": "hive", "s.free": "lake"}
        assert states(target) == {"s.viewed": "behind", "s.free": "synced"}
        [parked] = hcatsync.parked()
        assert parked["object"] == "s.viewed" and "view s.report" in parked["reason"]
        assert refusal(postgres, "s.report") is None
    postgres.query("DROP VIEW s.report")
    moving.run("lake")
    assert servers(postgres)["s.viewed"] == "lake" and states(target)["s.viewed"] == "synced"


def test_a_fence_stays_until_the_move(postgres, target, moving):
    moving.define("s.t", ["id int"], keys=REGION)
    moving.run("hive")
    prevent_rebuilds(postgres, "s.t")
    moving.define("s.t", ["id int", "card string"], keys=REGION)
    for server in ("hive", "lake"):
        moving.run(server, 3)
        assert refusal(postgres, "s.t") == "fenced"
    postgres.query("DROP MATERIALIZED VIEW totals")
    moving.run("lake")
    assert servers(postgres) == {"s.t": "lake"} and states(target) == {"s.t": "synced"}
    assert refusal(postgres, "s.t") is None


def test_an_incomplete_table_loses_its_fence_and_stays_incomplete(hive, postgres, target):
    hive.configure(server="hive")
    hive.create("s.t", [], keys=REGION, **{"avro.schema.url": "hdfs://nn/t.avsc"})
    hive.sync()
    assert refusal(postgres, "s.t") == "fenced"
    hive.configure(server="lake")
    hive.sync()
    assert refusal(postgres, "s.t") is None and states(target) == {"s.t": "incomplete"}


def test_a_move_between_two_of_its_servers_keeps_the_column_names(hive, postgres):
    hive.start_with({"s.t": SUBSTITUTES})
    add_server(postgres, SimpleNamespace(uri="thrift://127.0.0.1:1"), "second")
    hive.configure(server="second")
    hive.sync()
    assert servers(postgres) == {"s.t": "second"} and remote_names(postgres, "s.t") == ["xmin", LONG]


def test_a_wrapper_that_is_left_in_the_file_is_refused(hive):
    hive.configure(server="lake", wrapper="hdfs_fdw")
    assert "remove `wrapper`" in hive.sync(status=1)
