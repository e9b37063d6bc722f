"""`sync` as Big SQL's HCAT_SYNC_OBJECTS is documented: its arguments, and what it selects."""

import re

import pytest
from support.signs import lines, log_as_json, reported
from support.site import FOREIGN, POSTGRES, SITES, SQLITE, STAND_IN, ints, on


@on(SITES)
def test_first_example_replaces_and_passes_over_a_type_that_cannot_be_held(site):
    site.configure(unknown_types="skip")
    site.create("examples.hive_table", columns=[("c1", "double")])
    site.create("examples.my table", "other.t")
    site.sync("EXAMPLES", ".*")
    site.retype_unlogged("double", "decfloat")

    printed = site.hcatsync("sync", "EXAMPLES", ".*", "a", "REPLACE", "CONTINUE").out
    assert printed.splitlines() == [
        "OBJSCHEMA  OBJNAME     OBJATTRIB  TYPE  STATUS     DETAILS",
        "examples   hive_table  -          T     SKIP_WARN  column c1: the type decfloat is not supported",
        "examples   my table    -          T     OK         rebuilt",
    ]
    assert site.target.tables() == {
        "examples.hive_table": site.target.shape(["c1 double"]),
        "examples.my table": site.target.shape(["id int"]),
    }


@on(POSTGRES)
def test_second_example_transfers_ownership(site, member):
    site.create("examples.old")
    site.sync()
    site.create("examples.new")
    done = site.sync("EXAMPLES", ".*", "a", "REPLACE", "CONTINUE", f"TRANSFER OWNERSHIP TO {member.upper()}")
    assert done.statuses == {"examples.new": "OK", "examples.old": "OK"}
    assert [site.owner_of(name) for name in done.statuses] == [member, member]


@on(POSTGRES)
def test_third_example_modifies_or_else_replaces(site, member):
    site.create("examples.appended", "examples.swapped", columns=ints("a b"))
    site.sync()
    site.alter("examples.appended", ints("a b c"))
    site.alter("examples.swapped", ints("b a"))
    done = site.sync("EXAMPLES", ".*", "a", "MODIFY_REPLACE", "CONTINUE", f"TRANSFER OWNERSHIP TO {member}")
    assert done.details("examples.appended").startswith("added column c")
    assert done.details("examples.swapped").startswith("rebuilt")
    assert [site.columns(name) for name in done.statuses] == ["a b c", "b a"]
    assert [site.owner_of(name) for name in done.statuses] == [member, member]


@on(SITES)
def test_patterns_match_whole_names_in_any_case_and_override_the_rules(site):
    site.create("sales.orders", "sales.orders_old", "sales.back_orders", "presales.orders", "sales_eu.orders")
    site.configure(pipeline={"rules": {"exclude": "*, sales.orders"}})
    assert site.sync("SALES", "Orders").statuses == {"sales.orders": "OK"}
    assert site.sync("sales|sales_eu", "orders|x").statuses == {
        "sales.orders": "SKIP",
        "sales_eu.orders": "OK",
    }
    assert set(site.target.tables()) == {"sales.orders", "sales_eu.orders"}


@on(SITES)
def test_default_is_synced_only_by_hand_and_the_systems_schemas_never(site):
    site.create("default.t", "sys.t", "sysibm.t", "information_schema.t", "sales.t", "sales.tmp")
    site.configure(pipeline={"rules": {"exclude": "*.tmp", "include": "sys, information_schema.t"}})
    assert site.sync().statuses == {"sales.t": "OK"}
    assert site.sync("DEFAULT", "T").statuses == {"default.t": "OK"}
    assert site.sync(".*", ".*").statuses == {"default.t": "SKIP", "sales.t": "SKIP", "sales.tmp": "OK"}
    log_as_json(site.hcatsync)
    by_name = site.sync("SYS|SYSIBM|INFORMATION_SCHEMA", "t")
    assert not by_name.rows
    assert len(lines(by_name.log, "warn")) == 1
    assert set(site.target.tables()) == {"default.t", "sales.t", "sales.tmp"}


@on(SQLITE)
def test_a_wildcard_in_place_of_an_expression_is_pointed_out(site):
    site.create("sales.orders")
    log_as_json(site.hcatsync)
    [warning] = lines(site.sync("sales", "ord*").log, "warn")
    assert "match" in warning["message"]
    assert lines(site.sync("sales", "ord.*").log, "warn") == []


@on(SITES)
def test_types(site):
    site.create("sales.t")
    site.hive.add_primary_key("sales", "t", "pk", ["id"])
    site.hive.create_view("sales", "v", ints("id"), "select id from sales.t")
    table, key, view = ("t", None, "T"), ("t", "pk", "C"), ("v", None, "V")
    cases = {"t": [table], "v": [view], "tv": [table, view], "T": [table, key], "a": [table, view, key]}
    for types, expected in cases.items():
        site.target.reset()
        rows = site.sync(".*", ".*", types).rows
        assert [(row["objname"], row["objattrib"], row["type"]) for row in rows] == expected
        assert set(site.target.tables()) == {f"sales.{name}" for name, _, _ in expected}


@on(SITES + FOREIGN)
def test_every_object_that_matched_has_a_row_and_a_second_sync_runs_no_ddl(site):
    columns = [("id", "int", "the key"), ("name", "varchar(9)"), ("tags", "array<string>"), ("s", "string")]
    site.create("sales.same", "sales.changed", "sales.stuck", columns=columns, comment="it's ours")
    site.hive.add_not_null("sales", "same", "nn", "name")
    site.sync()
    site.alter("sales.changed", [*columns, ("more", "decimal(9,2)")])
    site.alter("sales.stuck", columns[::-1])
    site.create("sales.new", partition_keys=[("day", "date")])
    site.create("sales.bucketed", buckets=4, **({"bucket_columns": ["id"]} if site.server else {}))
    expected = {"sales.bucketed": "SKIP_WARN", "sales.same": "SKIP", "sales.stuck": "ERROR"}
    expected["sales.same.nn"] = "SKIP"

    assert site.sync(status=3).statuses == expected | {"sales.changed": "OK", "sales.new": "OK"}
    with site.no_ddl():
        assert site.sync(status=3).statuses == expected | {"sales.changed": "SKIP", "sales.new": "SKIP"}
    assert site.hcatsync.parked() == []


@on(STAND_IN)
def test_the_watch_for_ddl_sees_a_replace(site):
    site.create("sales.t")
    site.sync()
    with pytest.raises(AssertionError), site.no_ddl():
        site.sync("--exists", "replace")


@on(STAND_IN)
def test_each_argument_has_a_flag(site, member):
    site.create("sales.a", "sales.b", "other.a")
    site.hive.create_view("sales", "av", ints("id"), "select 1")
    flags = ["--schema", "SALES", "--object=a.*", "--types", "t", "--exists", "error", "--on-error", "stop"]
    assert site.sync(*flags, "--options", f"transfer  ownership to {member}").statuses == {"sales.a": "OK"}
    assert site.owner_of("sales.a") == member
    assert site.sync(*flags, status=3).statuses == {"sales.a": "ERROR"}
    assert site.sync("sales", "a", "--exists", "REPLACE").statuses == {"sales.a": "OK"}
    assert site.sync("--schema", "other").statuses == {"other.a": "OK"}


@on(SQLITE)
def test_wrong_arguments_are_named_before_anything_is_done(site):
    site.create("sales.t")
    usual = ["sales", ".*", "a", "MODIFY", "CONTINUE"]
    for words, cause in [
        (["sales"], "OBJECT"),
        (["*", ".*"], "SCHEMA.*regular expression"),
        (["sales", "(t"], "OBJECT.*regular expression"),
        (["--object", "t"], "--schema"),
        (["sales", ".*", "x"], "TYPES"),
        ([*usual[:3], "MERGE"], '"MERGE"'),
        ([*usual[:4], "GO"], '"GO"'),
        ([*usual, "IMPORT AUTHORIZATIONS"], '"IMPORT AUTHORIZATIONS"'),
        ([*usual, "TRANSFER OWNERSHIP TO"], '"TRANSFER OWNERSHIP TO"'),
        ([*usual, "TRANSFER OWNERSHIP TO a IMPORT HIVE AUTHORIZATIONS"], "comma"),
        ([*usual, "--exists", "SKIP"], "--exists"),
    ]:
        assert re.search(cause, site.hcatsync("sync", *words, status=2).log.splitlines()[0])
    assert site.target.tables() == {}


@on(SQLITE + STAND_IN)
def test_a_dry_run_prints_the_statements_and_changes_nothing(site):
    site.create("sales.t")
    site.sync()
    site.alter("sales.t", ints("id more"))
    with site.no_ddl():
        assert 'ADD COLUMN "more"' in site.hcatsync("sync", "--dry-run").out
    assert site.sync().statuses == {"sales.t": "OK"}
    assert site.columns("sales.t") == "id more"


@on(SQLITE)
def test_sync_drops_nothing(site):
    site.create("sales.gone", "sales.t")
    site.sync()
    site.drop("sales.gone")
    assert site.sync().statuses == {"sales.t": "SKIP"}
    assert "sales.gone" in site.target.tables()


@on(POSTGRES)
def test_string_size(site):
    site.create("sales.t", columns=[("s", "string"), ("v", "varchar(7)")])
    site.configure(string_size=4096)
    site.sync()
    site.create("sales.followed", columns=[("s", "string")])
    site.hcatsync.once()
    assert site.target.tables() == {
        "sales.t": site.target.shape(["s varchar(4096)", "v varchar(7)"]),
        "sales.followed": site.target.shape(["s varchar(4096)"]),
    }
    site.configure(string_size=8192)
    assert site.diff(status=3).statuses == {"sales.followed.s": "DIFFERENT", "sales.t.s": "DIFFERENT"}
    site.sync()
    assert site.target.tables()["sales.followed"] == site.target.shape(["s varchar(8192)"])


@on(SITES)
def test_sync_takes_turns_with_a_running_pipeline(site):
    site.create("default.by_hand", "sales.busy")
    log_as_json(site.hcatsync)
    daemon = site.hcatsync.start()
    daemon.until(lambda: "sales.busy" in site.target.tables(), "the snapshot")
    names = "id"
    for number in range(4):
        names += f" c{number}"
        site.alter("sales.busy", ints(names))
        site.create(f"sales.t{number}")
        assert "ERROR" not in site.sync(".*", ".*", "a", "REPLACE").statuses.values()
    site.drop("sales.t0")
    daemon.until(lambda: "sales.t0" not in site.target.tables(), "the last event")

    assert set(site.target.tables()) == {"default.by_hand", "sales.busy", "sales.t1", "sales.t2", "sales.t3"}
    assert site.columns("sales.busy") == names
    assert daemon.stop() == 0
    assert lines(daemon.log, "warn", "error") == [], "it never lost its lease, and nothing was refused"


@on(SQLITE)
def test_sync_does_not_undo_what_an_event_did_while_it_read(site):
    site.create("sales.altered", "sales.dropped")
    log_as_json(site.hcatsync)
    daemon = site.hcatsync.start()
    daemon.until(lambda: len(site.target.tables()) == 2, "the snapshot")
    daemon.until(lambda: site.hive.calls["get_primary_keys"] == 2, "its constraints, which it reads last")

    def overtake(_):
        """STOP reads the constraints after the tables, and only then writes."""
        site.hive.before.clear()
        site.alter("sales.altered", ints("id more"))
        site.drop("sales.dropped")
        daemon.until(lambda: reported(daemon.log).count(("OK", "sales.dropped")) == 2, "the drop too")

    site.hive.before["get_primary_keys"] = overtake
    done = site.sync("--on-error", "STOP")
    assert done.statuses == {"sales.altered": "SKIP", "sales.dropped": "SKIP"}
    assert site.target.tables() == {"sales.altered": site.target.shape(ints("id more"))}
