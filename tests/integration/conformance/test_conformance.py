"""What every SQL sink does with Hive's changes, and with the options that they share."""

import pytest
from support.mirror import warnings
from support.targets import PLAIN, only

ABC = ["a int", "b string", "c date"]
OTHER = ["x bigint"]


def test_create(hive, target):
    hive.create("s.t", ["Id bigint", "price decimal(10,2)"], keys=["day date"], location="hdfs://nn/t")
    hive.create("s.v", ["id bigint"], kind="VIRTUAL_VIEW")
    hive.sync()
    hive.assert_tables({"s.t": ["id bigint", "price decimal(10,2)", "day date"], "s.v": ["id bigint"]})
    row = target.registry()["s.t"]
    assert (target.name_of("s.t").lower(), row["location"]) == ("s.t", "hdfs://nn/t")
    assert row["synced_at"]


def test_drop(hive, target):
    hive.start_with({"s.t": ABC, "s.u": OTHER})
    hive.drop("s.t")
    hive.drop("s.never_seen")
    hive.sync()
    hive.assert_tables({"s.u": OTHER})
    assert list(target.registry()) == ["s.u"]


@pytest.mark.parametrize("new_name", ["s.u", "other.t"])
def test_rename(hive, target, new_name):
    hive.start_with({"s.t": ABC})
    hive.rename("s.t", new_name, [*ABC, "d int"], comment="moved")
    hive.sync()
    hive.assert_tables({new_name: [*ABC, "d int"]})
    assert list(target.registry()) == [new_name]
    assert target.comments(new_name) == {None: "moved"}


@pytest.mark.parametrize(("included", "expected"), [("a", {}), ("b", {"b.t": ABC})])
def test_rename_across_the_rules(hive, included, expected):
    hive.configure(rules={"exclude": "*", "include": included})
    hive.start_with({"a.t": ABC})
    hive.rename("a.t", "b.t", ABC)
    hive.sync()
    hive.assert_tables(expected)


def test_column_changes(hive):
    steps = [
        [*ABC, "d int"],
        ["a int", "c date", "d int"],
        ["a bigint", "c date", "d int"],
        ["a bigint", "c boolean", "d array<int>"],
        ["a bigint", "middle string", "c boolean", "d array<int>"],
        ["d array<int>", "c boolean", "middle string", "a bigint"],
        ["d array<int>", "renamed boolean", "middle string", "a bigint"],
        ["none_in_common int"],
    ]
    hive.start_with({"s.t": ABC})
    for columns in steps:
        hive.alter("s.t", columns)
        hive.sync()
        hive.assert_tables({"s.t": columns})


def test_a_new_column_goes_before_the_partition_keys(hive):
    hive.create("s.t", ["a int"], keys=["day date"])
    hive.sync()
    hive.alter("s.t", ["a int", "b int"], keys=["day date"])
    hive.sync()
    hive.assert_tables({"s.t": ["a int", "b int", "day date"]})


def test_comments_come_change_and_go(hive, target):
    hive.create("s.t", [("a", "int", "first"), ("b", "int", "second")], comment="table")
    hive.sync()
    assert target.comments("s.t") == {None: "table", "a": "first", "b": "second"}

    hive.alter("s.t", [("a", "int", "changed"), "b int"])
    hive.sync()
    assert target.comments("s.t") == {"a": "changed"}

    hive.alter("s.t", [("z", "int", "new"), ("a", "int", "changed")], comment="rebuilt")
    hive.sync()
    assert target.comments("s.t") == {None: "rebuilt", "z": "new", "a": "changed"}

    hive.drop("s.t")
    hive.sync()
    hive.start_with({"s.t": ["a int"]})
    assert target.comments("s.t") == {}


def test_an_alter_that_changes_nothing_runs_no_ddl(hive, target):
    columns = [("a", "varchar(9)", "note"), "b decimal(9,2)", "c array<string>", "d timestamp"]
    hive.create("s.t", columns, comment="same")
    hive.sync()
    before = target.fingerprint()
    hive.alter("s.t", columns, comment="same", numRows="7")
    hive.sync()
    assert target.fingerprint() == before


def test_a_refresh_stamps_the_registry(hive, target):
    hive.start_with({"s.t": ABC, "s.u": ABC})
    before = target.registry()
    hive.add_partition("s.t")
    hive.add_partition("s.never_seen")
    hive.sync()
    after = target.registry()
    assert after["s.t"]["refreshed_at"] != before["s.t"]["refreshed_at"]
    assert after["s.u"] == before["s.u"]


def test_the_stamp_of_a_refresh_stays_with_the_table(hive, target):
    hive.start_with({"s.t": ABC})
    hive.add_partition("s.t")
    hive.sync()
    stamp = target.registry()["s.t"]["refreshed_at"]
    assert stamp
    for name, new_name, columns in ("s.t", "s.t", OTHER), ("s.t", "s.u", OTHER), ("s.u", "r.u", ABC):
        hive.rename(name, new_name, columns)
        hive.sync()
        assert target.registry()[new_name]["refreshed_at"] == stamp
    if target.has_grants:
        target.grant("r.u")
    hive.drop("r.u")
    hive.create("r.u", ABC)
    hive.sync()
    assert target.registry()["r.u"]["refreshed_at"] is None


def test_a_swap_that_comes_twice_is_done_once(hive, hcatsync):
    hive.start_with({"s.t": ABC, "s.u": OTHER})
    swap = [
        hive.rename("s.t", "s.tmp", ABC),
        hive.rename("s.u", "s.t", OTHER),
        hive.rename("s.tmp", "s.u", ABC),
    ]
    for _ in range(2):
        hcatsync.once(swap)
        hive.assert_tables({"s.t": OTHER, "s.u": ABC})


def test_a_dropped_database(hive, target):
    target.create_table("shared.mine", "a int")
    for database in ("ours", "shared"):
        hive.create_database(database)
        hive.create(f"{database}.t", ABC)
    hive.sync()
    for database in ("ours", "shared"):
        hive.drop(f"{database}.t")
        hive.drop_database(database)
    hive.sync()
    assert list(target.tables()) == ["shared.mine"]
    assert not target.has_schemas or target.schemas() == {"shared"}


def test_on_drop_keep(hive):
    hive.configure(on_drop="keep")
    hive.start_with({"s.t": ABC})
    hive.drop("s.t")
    hive.drop_database("s")
    hive.sync()
    hive.assert_tables({"s.t": ABC})

    hive.create("s.t", OTHER)
    hive.sync()
    hive.assert_tables({"s.t": OTHER})


def test_a_table_of_the_users_is_left_alone(hive, target):
    target.create_table("s.t", "mine int")
    before = target.tables()
    hive.create("s.t", ABC)
    hive.create("s.u", ABC)
    assert "adopt" in hive.parked()["s.t"]
    assert target.tables() == before | {"s.u": target.shape(ABC)}

    hive.drop("s.t")
    hive.sync()
    assert target.tables()["s.t"] == before["s.t"]


def test_a_rename_does_not_replace_a_table_of_the_users(hive, target):
    hive.start_with({"s.t": ABC})
    target.create_table("s.u", "mine int")
    hive.rename("s.t", "s.u", ABC)
    assert "s.u" in hive.parked()
    assert target.tables()["s.u"] == target.shape(["mine int"])


def test_a_namesake_is_not_ours(hive, target):
    hive.start_with({"s.t": ABC})
    target.query(f"DROP {'' if target.holds_rows else 'FOREIGN'} TABLE {target.quoted('s.t')}")
    target.create_table("s.t", "mine int")
    hive.drop("s.t")
    hive.sync(status=None)
    hive.assert_tables({"s.t": ["mine int"]})


@only(PLAIN)
def test_adopt(hive, target):
    target.create_table("s.t", "a int")
    target.insert("s.t", a=1)
    hive.configure(adopt=True)
    hive.start_with({"s.t": ABC})
    hive.assert_tables({"s.t": ABC})
    assert target.rows("s.t", "a", "b") == [(1, None)]

    hive.configure()
    target.delete_rows("s.t")
    hive.drop("s.t")
    hive.sync()
    hive.assert_tables({})


def test_schema_prefix(hive, target):
    hive.configure(schema_prefix="hive_")
    hive.start_with({"s.t": ABC, "s.u": ABC})
    hive.rename("s.t", "z.t", ABC)
    hive.drop("s.u")
    hive.sync()
    hive.assert_tables({"hive_z.t": ABC})
    assert target.name_of("z.t").lower() == "hive_z.t"


def test_string_size(hive):
    hive.configure(string_size=100)
    hive.start_with({"s.t": ["a string", "b varchar(7)"]})
    hive.assert_tables({"s.t": ["a varchar(100)", "b varchar(7)"]})


@pytest.mark.parametrize(("exists", "status"), [("skip", 0), ("modify", 3)])
def test_exists_that_forbids_a_rebuild(hive, exists, status):
    hive.configure(exists=exists)
    hive.start_with({"s.t": ABC})
    hive.alter("s.t", ["first int", *ABC])
    hive.sync(status)
    hive.assert_tables({"s.t": ABC})


def test_a_type_that_is_not_known_stops_no_other_table(hive, target):
    hive.configure(unknown_types="skip")
    hive.create("s.odd", ["a decfloat"])
    hive.create("s.t", ABC)
    log = hive.sync(status=None)
    assert "decfloat" in warnings(log)
    hive.assert_tables({"s.t": ABC})


def test_pipelines_that_share_a_target_leave_each_other_alone(hive, hcatsync, target):
    hive.start_with({"s.t": ABC})
    hcatsync.configure(target.sink(), name="second")
    hive.alter("s.t", OTHER)
    hive.sync(status=3)
    hive.drop("s.t")
    hive.sync(status=None)
    hive.assert_tables({"s.t": ABC})
