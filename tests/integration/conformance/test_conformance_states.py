"""The state and the reason that the registry gives each table, in every SQL target."""

import pytest
from support.mirror import Mirror
from support.program import Hcatsync
from support.states import counts, standings
from support.targets import DB2, only

A, AB = ["a int"], ["a int", "b string"]


def stored_states(target):
    found = target.query(f"SELECT target_schema, target_name, state FROM {target.registry_table('names')}")
    return {f"{schema}.{name}".lower(): state for schema, name, state in found if name}


def test_a_table_is_behind_until_its_change_is_applied(hive, hcatsync, target):
    hive.start_with({"s.t": AB, "s.other": A})
    target.create_view("desk.v", "s.t", "b")
    hive.alter("s.t", A)
    reason = hive.parked()["s.t"]
    assert standings(target) == {"s.t": ("behind", reason), "s.other": ("synced", None)}
    assert counts(hcatsync, 3) == {"behind": 1}
    hive.add_partition("s.t")
    hive.sync(status=3)
    assert target.registry()["s.t"]["refreshed_at"]
    target.drop_view("desk.v")
    hive.retry()
    assert standings(target)["s.t"] == ("synced", None) and counts(hcatsync, 0) == {}


@only(["foreign", "sqlite"])
def test_a_discarded_change_leaves_it_behind_and_a_discarded_drop_kept(hive, hcatsync, target):
    hive.start_with({"s.altered": AB, "s.dropped": AB})
    for name in ("altered", "dropped"):
        target.create_view(f"desk.{name}", f"s.{name}", "b")
    target.create_table("s.taken", "mine int")
    hive.alter("s.altered", A)
    hive.drop("s.dropped")
    hive.create("s.taken", A)
    hive.sync(status=3)
    assert counts(hcatsync, 3) == {"behind": 3} and standings(target)["s.taken"][0] == "behind"
    hcatsync("errors", "discard", "--all")
    found = standings(target)
    assert {name: state for name, (state, _) in found.items()} == {"s.altered": "behind", "s.dropped": "kept"}
    assert "discarded" in found["s.altered"][1] and "diff --fix" in found["s.altered"][1]


@only(["plain", "sqlite", *DB2])
def test_the_mark_of_a_missing_table_owns_nothing(hive, hcatsync, target):
    target.create_table("s.t", "mine int")
    hive.create("s.t", A)
    hive.sync(status=3)
    hive.drop("s.t")
    hive.sync()
    assert hive.columns() == {"s.t": ["mine"]} and stored_states(target) == {} and counts(hcatsync, 0) == {}


@only(["plain"])
def test_the_mark_of_a_missing_table_keeps_its_grants_and_is_not_swept(hive, target):
    hive.start_with({"s.t": A})
    target.grant("s.t")
    hive.drop("s.t")
    hive.sync()
    target.create_table("s.t", "mine int")
    hive.create("s.t", A)
    hive.sync(status=3)
    target.query("UPDATE hcatsync.names SET gone_at = '2001-01-01' WHERE state = 'gone'")
    hive.sync(status=3)
    target.query("DROP TABLE s.t")
    hive.retry()
    assert target.is_granted("s.t") and standings(target) == {"s.t": ("synced", None)}


@only(["plain"])
def test_another_pipelines_row_stays(hive, hcatsync, target):
    hive.start_with({"s.t": A})
    hcatsync.configure(target.sink(), name="second")
    hive.create("s.t", AB)
    hive.sync(status=3)
    assert standings(target) == {"s.t": ("synced", None)} and counts(hcatsync, 3) == {"behind": 1}


@only(["foreign", "sqlite", *DB2])
def test_kept_and_excluded_tables_are_counted_unless_dropped_by_hand(hive, hcatsync, target):
    hive.configure(on_drop="keep")
    hive.start_with({"s.kept": A, "s.out": A, "s.removed": A})
    hive.drop("s.kept")
    hive.sync()
    hive.configure(on_drop="keep", rules={"exclude": ["s"]})
    hive.sync()
    found = standings(target)
    assert [found[name][0] for name in ("s.kept", "s.out")] == ["kept", "excluded"]
    assert all(reason for _, reason in found.values())
    target.query(f"DROP {'' if target.holds_rows else 'FOREIGN'} TABLE {target.quoted('s.removed')}")
    assert counts(hcatsync, 0) == {"excluded": 1, "kept": 1}


@only(["foreign"])
def test_a_definition_that_the_target_cannot_hold_makes_it_behind(hive, hcatsync, target):
    hive.configure(unknown_types="skip")
    hive.start_with({"s.altered": A, "s.old": A})
    hive.alter("s.altered", [*A, "g geography"])
    hive.rename("s.old", "s.renamed", [*A, "g geography"])
    hive.sync(status=None)
    found = standings(target)
    assert set(found) == {"s.altered", "s.renamed"}
    assert all(state == "behind" and "geography" in reason for state, reason in found.values())
    assert counts(hcatsync, 3) == {"behind": 2}
    hive.alter("s.altered", AB)
    hive.drop("s.renamed")
    hive.sync()
    assert standings(target) == {"s.altered": ("synced", None)}


@only(["sqlite"])
def test_a_table_that_skip_leaves_different_is_behind(hive, target):
    hive.configure(exists="skip")
    hive.start_with({"s.same": A, "s.other": A})
    hive.alter("s.same", A)
    hive.alter("s.other", AB)
    hive.sync(status=None)
    assert {name: state for name, (state, _) in standings(target).items()} == {
        "s.same": "synced",
        "s.other": "behind",
    }


@only(["foreign", *DB2])
def test_a_schema_goes_with_its_last_table(hive, target):
    hive.start_with({"s.t": A})
    target.create_view("desk.v", "s.t", "a")
    hive.drop("s.t")
    hive.drop_database("s")
    hive.sync(status=3)
    assert "s" in target.schemas()
    target.drop_view("desk.v")
    hive.retry()
    assert "s" not in target.schemas()


def differences(hcatsync, status):
    rows = hcatsync("diff", "--format", "json", status=status).rows
    return sorted((row["objname"], row["status"]) for row in rows)


@only(["sqlite"])
def test_diff_lists_a_marked_table_that_matches_and_a_fix_clears_it(hcatsync, target, stand_in):
    hcatsync.configure(target.sink(), metastore=stand_in.block)
    stand_in.create("s.t", AB)
    hcatsync("sync")
    target.create_view("desk.v", "s.t", "b")
    stand_in.create("s.t", A)
    hcatsync("sync", status=3)
    stand_in.create("s.t", AB)
    assert differences(hcatsync, 3) == [("t", "DIFFERENT")] and counts(hcatsync, 3) == {"behind": 1}
    hcatsync("diff", "--fix")
    assert differences(hcatsync, 0) == [] and counts(hcatsync, 0) == {}


@only(["plain", "sqlite", *DB2])
def test_the_tables_of_a_former_prefix_are_left_over_until_pruned(hcatsync, target, stand_in):
    hcatsync.configure(target.sink(schema_prefix="old_", on_drop="keep"), metastore=stand_in.block)
    for name in ("s.t", "s.dropped"):
        stand_in.create(name, A)
    hcatsync("sync")
    stand_in.drop("s.dropped")
    hcatsync.configure(target.sink(on_drop="keep"), metastore=stand_in.block)
    assert counts(hcatsync, 0) == {"excluded": 2}
    hcatsync("diff", "--fix")
    state, reason = standings(target)["old_s.t"]
    assert state == "excluded" and "schema_prefix" in reason
    assert differences(hcatsync, 3) == [("dropped", "LEFT_OVER"), ("t", "LEFT_OVER")]
    hcatsync("diff", "--fix", "--prune")
    assert set(target.tables()) == {"s.t"} and differences(hcatsync, 0) == [] and counts(hcatsync, 0) == {}
    assert not target.has_schemas or target.schemas() == {"s"}


@only(["sqlite"])
def test_a_return_to_a_prefix_takes_its_tables_back(hive, target):
    hive.start_with({"s.same": A, "s.changed": A})
    hive.configure(schema_prefix="new_")
    hive.alter("s.changed", AB)
    hive.sync()
    hive.configure()
    hive.sync(status=None)
    found = {name: state for name, (state, _) in standings(target).items()}
    assert found == {"s.same": "synced", "s.changed": "behind", "new_s.changed": "excluded"}


@only(["sqlite"])
def test_another_deployments_prefix_is_not_a_former_one(hive, target, tmp_path):
    hive.start_with({"s.t": A})
    other = Mirror(Hcatsync(tmp_path / "other"), target)
    other.configure(schema_prefix="other_")
    other.start_with({"s.t": A})
    assert standings(target) == {"s.t": ("synced", None), "other_s.t": ("synced", None)}


@only(["sqlite"])
def test_a_prune_drops_an_excluded_table_though_dropped_ones_are_kept(hcatsync, target, stand_in):
    hcatsync.configure(target.sink(on_drop="keep"), metastore=stand_in.block)
    for name in ("s.kept", "out.t"):
        stand_in.create(name, A)
    hcatsync("sync")
    stand_in.drop("s.kept")
    hcatsync.configure(target.sink(on_drop="keep"), metastore=stand_in.block, rules={"exclude": ["out"]})
    hcatsync("diff", "--fix", "--prune")
    assert set(target.tables()) == {"s.kept"} and differences(hcatsync, 0) == []


@only(["plain", "sqlite"])
def test_a_database_is_marked_but_not_listed(hcatsync, target, stand_in):
    hcatsync.configure(target.sink(), metastore=stand_in.block)
    stand_in.unlistable.add("odd")
    hcatsync("diff", "--fix", status=3)
    assert counts(hcatsync, 3) == {"behind": 1} and standings(target) == {}
    stand_in.unlistable.clear()
    stand_in.create("odd.t", A)
    hcatsync("diff", "--fix")
    assert counts(hcatsync, 0) == {}


@only(["sqlite"])
@pytest.mark.parametrize("in_one_batch", [True, False])
def test_a_kept_table_is_kept_again_once_its_excluded_successor_is_dropped(hive, target, in_one_batch):
    hive.configure(on_drop="keep")
    hive.start_with({"s.t": A})
    hive.drop("s.t")
    hive.sync()
    hive.configure(on_drop="keep", rules={"exclude": "s.t"})
    hive.create("s.t", AB)
    if not in_one_batch:
        hive.sync()
        assert standings(target)["s.t"][0] == "excluded"
    hive.drop("s.t")
    hive.sync()
    assert standings(target)["s.t"][0] == "kept"
