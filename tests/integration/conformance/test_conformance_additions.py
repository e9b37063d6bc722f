"""Every SQL sink removes only what it put there: a user's comments and columns stay."""

import json

import pytest
from fakes.metastore import StandInMetastore
from support.mirror import warnings
from support.targets import FOREIGN, PLAIN, SqliteTarget, only

HIVES = [("a", "int", "the a"), "b string", "c int"]
NAMES = ["a", "b", "c"]
MINE = {None: "my table", "a": "my a", "b": "my b", "mine": "my own"}


def comment(target, name, column, text):
    if isinstance(target, SqliteTarget):
        target.query("REPLACE INTO hcatsync_comments VALUES (?, ?, ?)", name, column or "", text)
    elif column:
        target.query(f"COMMENT ON COLUMN {target.quoted(name)}.{target.identifier(column)} IS '{text}'")
    else:
        target.query(
            f"COMMENT ON {'' if target.holds_rows else 'FOREIGN'} TABLE {target.quoted(name)} IS '{text}'"
        )


def add_column(target, name):
    target.query(f"ALTER TABLE {target.quoted(name)} ADD COLUMN {target.identifier('mine')} INTEGER")


def annotate(target, name):
    add_column(target, name)
    for column, text in MINE.items():
        comment(target, name, column, text)


def test_additions_outlast_alters_rebuilds_and_a_rename(hive, target):
    hive.start_with({"s.t": HIVES})
    annotate(target, "s.t")
    before = target.fingerprint()
    hive.alter("s.t", HIVES)
    assert hive.outcomes() == set() and target.fingerprint() == before

    hive.alter("s.t", ["first int", *HIVES])
    hive.sync()
    hive.rename("s.t", "z.u", ["first bigint", *HIVES[:2]])
    hive.sync()
    assert hive.columns() == {"z.u": ["first", "a", "b", "mine"]}
    assert target.comments("z.u") == MINE


@only(PLAIN)
def test_an_added_column_keeps_its_values_and_parks_nothing(hive, target):
    hive.configure(allow_data_loss=True)
    hive.start_with({"s.t": HIVES})
    add_column(target, "s.t")
    target.insert("s.t", a=1, mine=2)
    hive.alter("s.t", ["a bigint", "b string", "d int"])
    assert hive.outcomes() == set()
    assert hive.columns() == {"s.t": ["a", "b", "mine", "d"]}
    assert target.rows("s.t", "a", "mine") == [(1, 2)]


@only(FOREIGN)
@pytest.mark.parametrize("exists", ["modify", "modify_replace"])
@pytest.mark.parametrize("keys", [[], ["dt"]])
def test_in_a_foreign_table_hives_columns_keep_their_positions(hive, target, exists, keys):
    hive.configure(exists=exists)
    hive.create("s.t", HIVES, keys=[f"{key} string" for key in keys])
    hive.sync()
    add_column(target, "s.t")
    hive.alter("s.t", [*HIVES, "d int"], keys=[f"{key} string" for key in keys])
    hive.sync()
    assert hive.columns() == {"s.t": [*NAMES, "d", *keys, "mine"]}


def test_hives_own_comments_still_change_and_go(hive, target):
    hive.create("s.t", [("a", "int", "old"), ("b", "int", "old"), ("c", "int", "old")], comment="old")
    hive.sync()
    comment(target, "s.t", "c", "my c")
    hive.alter("s.t", [("a", "int", "new"), "b int", ("c", "int", "new")])
    assert "your comment stays, though Hive's is now: new" in warnings(hive.sync())
    assert target.comments("s.t") == {"a": "new", "c": "my c"}


def test_comments_come_back_with_the_name_and_a_column_parks_its_drop(hive, target):
    hive.start_with({"s.same": HIVES, "s.other": HIVES, "s.wider": HIVES})
    add_column(target, "s.wider")
    for name in ("s.same", "s.other", "s.wider"):
        comment(target, name, "b", "my b")
        hive.drop(name)
    [(name, reason)] = hive.parked().items()
    assert name == "s.wider" and "column mine" in reason.lower()
    hive.create("s.same", ["a int", "b int"])
    hive.create("s.other", ["a int", "b int"], owner="someone_else")
    hive.create("s.wider", HIVES)
    hive.sync()
    assert (target.comments("s.same"), target.comments("s.other")) == ({"b": "my b"}, {})
    assert hive.columns()["s.wider"] == [*NAMES, "mine"]


def test_comments_stay_with_a_name_that_a_staging_table_takes(hive, target):
    hive.start_with({"s.t": HIVES, "s.staging": HIVES})
    comment(target, "s.t", "b", "my b")
    comment(target, "s.staging", "c", "my c")
    hive.drop("s.t")
    hive.rename("s.staging", "s.t", HIVES)
    hive.sync()
    assert target.comments("s.t") == {"a": "the a", "b": "my b", "c": "my c"}


@only(["plain", "foreign", "sqlite"])
def test_without_provenance_hives_changes_apply_and_other_comments_stay(hive, target):
    hive.start_with({"s.t": HIVES})
    names = target.registry_table("names")
    [(memo,)] = target.query(f"SELECT memo FROM {names} WHERE target_name = 't'")
    assert json.loads(memo)["hive"] == "Zg0P9r1HQjavhEWbqSCP"  # later versions must read these
    target.query(f"UPDATE {names} SET memo = NULL")
    comment(target, "s.t", "b", "my b")
    hive.alter("s.t", [("a", "int", "new"), "b string"])
    assert "replaces this one: the a" in warnings(hive.sync())
    assert hive.columns() == {"s.t": ["a", "b"]}
    assert target.comments("s.t") == {"a": "new", "b": "my b"}


def test_diff_lists_only_a_comment_that_hides_hives(hcatsync, hive, target):
    with StandInMetastore() as metastore:
        hcatsync.configure(target.sink(), metastore=metastore.block)
        metastore.create("s.t", HIVES)
        hcatsync("sync")
        annotate(target, "s.t")
        rows = hcatsync("diff", "--format", "json", status=3).rows
        assert [(row["objattrib"].lower(), row["status"]) for row in rows] == [("a", "DIFFERENT")]
        fix = hcatsync("diff", "--fix")
        assert "replaces this one: my a" in fix.out + fix.log
        hcatsync("diff")
    assert hive.columns() == {"s.t": [*NAMES, "mine"]}
    assert target.comments("s.t") == MINE | {"a": "the a"}


@only(FOREIGN)
def test_comments_follow_a_rename_whose_definition_is_parked(hive, target):
    hive.start_with({"s.old": HIVES, "s.new": ["other int"]})
    comment(target, "s.old", "b", "my b")
    target.create_view("desk.v", "s.new", "other")
    hive.drop("s.new")
    hive.rename("s.old", "s.new", HIVES)
    assert list(hive.parked()) == ["s.new"]
    target.drop_view("desk.v")
    hive.retry()
    assert target.comments("s.new") == {"a": "the a", "b": "my b"}

    target.query("COMMENT ON COLUMN s.new.b IS NULL")
    hive.alter("s.new", [*HIVES, "d int"])
    hive.sync()
    assert target.comments("s.new") == {"a": "the a"}
