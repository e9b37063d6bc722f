"""Today's program goes on from what a release stored. tests/data/upgrade/README.md says what that is."""

import json

import pytest
import yaml
from released import BEHIND, KINDS, POSTGRES, STILL_PARKED, restored, unmarked_registry
from support.signs import outcomes_of

ID = ["id int"]


@pytest.fixture(params=KINDS)
def old(request):
    with restored(request, request.param) as released:
        yield released


def only(kinds):
    return pytest.mark.parametrize("old", kinds, indirect=True)


def printed(hcatsync, *words, status=0):
    return hcatsync(*words, "--format", "json", status=status).rows


def without(rows, *keys):
    """In an order that does not depend on which sink answered first."""
    return sorted(({key: row[key] for key in row if key not in keys} for row in rows), key=json.dumps)


def given(old):
    """The changes that the exec sink got."""
    return [json.loads(line) for line in old.given.path.read_text().splitlines()]


def names(changes):
    return [(change["change"], change.get("table")) for change in changes]


def parked(hcatsync):
    return {row["object"] for row in hcatsync.parked()}


def is_nullable(old, table, column):
    if old.kind == "sqlite":
        ask = 'SELECT NOT "notnull" FROM pragma_table_info(?) WHERE name = ?'
    else:
        ask = "SELECT NOT attnotnull FROM pg_attribute WHERE attrelid = %s::regclass AND attname = %s"
    return old.target.query(ask, table, column)[0][0]


def may_read(target, role, table):
    return target.query("SELECT has_table_privilege(%s, %s, 'SELECT')", role, table)[0][0]


def test_commands_that_only_read_say_what_the_release_said_and_leave_all_as_it_is(hcatsync, old):
    before = old.dump()
    status = printed(hcatsync, "status", status=3)
    assert without(status, "behind", "incomplete", "excluded", "kept") == without(old.printed("status"))
    assert without(printed(hcatsync, "diff", status=3), "details") == without(old.printed("diff"), "details")
    assert without(printed(hcatsync, "errors", "show")) == without(old.printed("errors"))
    assert without(printed(hcatsync, "errors", "list")) == without(old.printed("errors"), "content")
    hcatsync("validate", "--connect")

    old.hive.alter("shop.early", ["id int", "added int"])
    for words in (("run", "--once"), ("sync",), ("diff", "--fix")):
        assert '"added"' in hcatsync(*words, "--dry-run", status=3).out
    assert old.dump() == before
    assert given(old) == []


def test_it_resumes_at_the_position(hcatsync, old):
    asked_after = []
    old.hive.before["get_next_notification"] = lambda arguments: asked_after.append(arguments[1][1])
    position = len(old.hive.events)
    tables, registry = old.target.tables(), unmarked_registry(old)
    old.hive.create("shop.fresh")
    for _ in range(2):
        hcatsync.once(status=STILL_PARKED)
        assert old.target.tables() == tables | {"shop.fresh": old.target.shape(ID)}
        assert unmarked_registry(old).items() > registry.items()
        assert names(given(old)) == [("table", "fresh")]
    assert min(asked_after) >= position - 9, "it looks back only for events that share an id"
    assert old.hive.calls["get_all_databases"] == 0, "there is no snapshot, and no reconcile"
    assert [row["position"] for row in printed(hcatsync, "status", status=3)] == [position + 1] * 2


def test_an_option_that_is_changed_after_the_upgrade_sets_off_a_reconcile(hcatsync, old):
    hcatsync.once(status=STILL_PARKED)
    settings = yaml.safe_load(hcatsync.config.read_text())
    settings["pipelines"][0]["sinks"][0]["string_size"] = 99
    hcatsync.config.write_text(yaml.safe_dump(settings))
    assert "reconciling" in hcatsync.once(status=STILL_PARKED).log


def test_old_events_that_come_again_are_stale(hcatsync, old):
    unversioned = ("early", "broken")
    events = [event for event in old.hive.events if event["tableName"] not in unversioned]
    tables, registry = old.target.tables(), unmarked_registry(old)
    old.configure(source=None, metastore=None, batch={"events": 1})
    counted = outcomes_of(hcatsync, events, STILL_PARKED)
    assert counted == {"stale": len(events) - 4, "parked": 4}, "those that were parked still are"
    assert (old.target.tables(), unmarked_registry(old), given(old)) == (tables, registry, [])


def test_what_is_parked_keeps_its_id_and_goes_through_once_the_way_is_clear(hcatsync, old):
    target = old.target
    hcatsync.once(status=STILL_PARKED)
    assert without(printed(hcatsync, "errors", "show"), "reason") == without(old.printed("errors"), "reason")
    ids = {row["object"]: row["id"] for row in old.printed("errors")}

    def retry(name, *also_settled):
        hcatsync("errors", "retry", ids[name], status=STILL_PARKED)
        for settled in (name, *also_settled):
            del ids[settled]
        assert {row["object"]: row["id"] for row in hcatsync.parked()} == ids

    target.query(f"DROP TABLE {target.quoted('shop.mine')}")
    retry("shop.mine")
    target.drop_view("desk.watching")
    retry("shop.watched")
    target.query(f"DROP TABLE {target.quoted('shop.taken')}")
    retry("shop.taken", "shop.draft")
    retry("shop.named")

    tables = target.tables()
    assert [tables[f"shop.{name}"] for name in ("mine", "taken", "named")] == [target.shape(ID)] * 3
    assert tables["shop.draft"] == target.shape(["text string"])
    assert "shop.watched" not in tables
    if target.holds_rows:
        assert target.rows("shop.taken", "id") == [(4,)]
    assert names(given(old)) == [("table", "named")]

    hcatsync("errors", "discard", ids[None], ids["shop.broken"])
    assert hcatsync.parked() == []
    assert printed(hcatsync, "diff") == []


def test_newer_events_settle_what_is_parked(hcatsync, old):
    old.hive.create("shop.broken")
    old.hive.create("shop.watched")
    old.hive.drop("shop.mine")
    old.hive.rename("shop.taken", "shop.free", ID)
    hcatsync.once(status=STILL_PARKED)
    assert parked(hcatsync) == {"shop.named", None}
    tables = old.target.tables()
    assert tables["shop.mine"] == tables["shop.taken"] == old.target.shape(["x int"])
    assert tables["shop.broken"] == tables["shop.watched"] == tables["shop.free"] == old.target.shape(ID)
    if old.target.holds_rows:
        assert old.target.rows("shop.free", "id") == [(4,)]


def test_tables_are_still_ours_and_a_kept_one_is_still_kept(hcatsync, old):
    long_name = "shop." + "long" * 20
    substitute = old.target.name_of(long_name)
    old.hive.alter(long_name, ["id int", "added int"])
    old.hive.alter("shop.prices", ["new bigint"])
    old.hive.drop("shop.early")
    hcatsync.once(status=STILL_PARKED)
    hcatsync("diff", "--fix", status=3)
    tables = old.target.tables()
    assert tables[substitute] == old.target.shape(["id int", "added int"])
    assert tables["shop.prices"] == old.target.shape(["new bigint"])
    assert "shop.early" not in tables and "shop.archive" in tables
    if old.target.holds_rows:
        assert old.target.rows("shop.prices", "new") == [(3,)]

    old.hive.create("shop.archive", ["id int", "added int"])
    hcatsync.once(status=STILL_PARKED)
    assert old.target.tables()["shop.archive"] == old.target.shape(["id int", "added int"])


def test_the_set_of_constraints_is_remembered_and_so_is_who_added_them(hcatsync, old):
    assert not is_nullable(old, "shop.items", "id")
    old.hive.rename("shop.orders", "shop.sales", ["id int", "note string"])
    hcatsync.once(status=STILL_PARKED)
    old.hive.note("DROP_CONSTRAINT", "shop.items", constraintName="items_id")
    hcatsync.once(status=STILL_PARKED)
    assert is_nullable(old, "shop.items", "id")
    [left] = given(old)[-1]["constraints"]
    assert (left["name"], left["references"]["table"]) == ("items_order", "sales")


def test_a_users_view_on_the_registry_lives_on(hcatsync, old):
    view = f"SELECT * FROM {old.target.quoted('desk.synced')}"
    before = set(old.target.query(view))
    assert {("shop", "orders", "synced"), ("shop", "archive", "kept")} < before
    old.hive.create("shop.fresh")
    hcatsync.once(status=STILL_PARKED)
    after = {row for row in before if row[1] not in BEHIND} | {("shop", name, "behind") for name in BEHIND}
    after |= {("shop", "fresh", "synced")}
    assert set(old.target.query(view)) == after
    if old.target.has_grants:
        as_analyst = "SELECT hive_database, hive_table, state FROM hcatsync.objects"
        assert set(old.target.database.query(as_analyst, role="analyst")) == after


@only(POSTGRES)
def test_remembered_grants_come_back(hcatsync, old):
    hcatsync.once(status=STILL_PARKED)
    old.hive.create("shop.report")
    old.hive.create("shop.gone")
    old.hive.note("CREATE_DATABASE", "attic")
    hcatsync.once(status=STILL_PARKED)
    assert old.target.is_granted("shop.report") and not old.target.is_granted("shop.gone")
    assert old.target.query("SELECT has_schema_privilege('analyst', 'attic', 'USAGE')") == [(True,)]


@only(POSTGRES)
def test_an_imported_grant_is_still_told_from_the_users(hcatsync, old):
    hcatsync("sync", "shop", "orders")
    assert may_read(old.target, "etl", "shop.orders")
    old.hive.revoke("shop", "orders", "SELECT", "etl")
    hcatsync("sync", "shop", "orders")
    assert not may_read(old.target, "etl", "shop.orders")
    assert may_read(old.target, "analyst", "shop.orders")
