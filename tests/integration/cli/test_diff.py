"""Finding drift with `diff`, and repairing it with `diff --fix` and `reconcile_every`."""

import re

import pytest
from support.pages import metrics
from support.signs import listen
from support.site import FOREIGN, POSTGRES, SITES, SQLITE, STAND_IN, ints, on
from support.spool import LocalSpool


def assert_fixes(site, expected):
    """`diff` finds just that and changes nothing; `--fix` repairs it, and then has nothing to do."""
    registry = site.target.registry()
    with site.no_ddl():
        found = site.diff(status=3)
    assert found.statuses == expected
    assert site.target.registry() == registry
    assert "OK" in site.diff("--fix").statuses.values()
    with site.no_ddl():
        assert site.diff().rows == []
        assert site.diff("--fix").rows == []
    return found


@on(SITES)
def test_what_hive_changed(site):
    site.create("sales.same", "sales.gone")
    site.create("sales.t", columns=[*ints("kept retyped dropped"), ("noted", "int", "old")])
    site.sync()
    site.drop("sales.gone")
    site.create("sales.new")
    columns = [("kept", "int"), ("added", "int"), ("retyped", "bigint"), ("noted", "int", "new")]
    site.alter("sales.t", columns, comment="new")
    expected = {"sales.gone": "LEFT_OVER", "sales.new": "MISSING", "sales.t": "DIFFERENT"}
    expected |= {"sales.t.added": "MISSING", "sales.t.dropped": "LEFT_OVER"}
    assert_fixes(site, expected | {"sales.t.retyped": "DIFFERENT", "sales.t.noted": "DIFFERENT"})
    assert set(site.target.tables()) == {"sales.new", "sales.same", "sales.t"}
    assert site.target.tables()["sales.t"] == site.target.shape(columns)


@on(POSTGRES + FOREIGN)
def test_what_the_user_changed_in_postgresql(site):
    columns = [*ints("retyped dropped renamed"), ("noted", "int", "Hive's")]
    site.create("sales.t", "sales.gone", "sales.moved", "archive.t", columns=columns)
    site.sync()
    before = site.target.tables()
    table = "TABLE" if site.target.holds_rows else "FOREIGN TABLE"
    site.target.query(
        f"""ALTER TABLE sales.t ALTER retyped TYPE text, DROP dropped, ADD extra int;
            ALTER TABLE sales.t RENAME renamed TO other;
            COMMENT ON COLUMN sales.t.noted IS NULL; COMMENT ON {table} sales.t IS 'mine';
            DROP {table} sales.gone; ALTER TABLE sales.moved RENAME TO mine; DROP SCHEMA archive CASCADE"""
    )
    expected = dict.fromkeys(["sales.t.retyped", "sales.t.noted"], "DIFFERENT")
    if not site.target.holds_rows:  # the user's columns must come after Hive's
        expected["sales.t"] = "DIFFERENT"
    expected |= dict.fromkeys(["sales.t.dropped", "sales.t.renamed", "sales.gone", "sales.moved"], "MISSING")
    found = assert_fixes(site, expected | {"archive": "MISSING", "archive.t": "MISSING"})
    assert re.search("text.*integer", found.details("sales.t.retyped"))
    after = site.target.tables()
    added = {("other", "integer"), ("extra", "integer")}
    assert added <= set(after["sales.t"])
    after["sales.t"] = [column for column in after["sales.t"] if column not in added]
    assert after == before | {"sales.mine": before["sales.moved"]}
    assert site.target.comments("sales.t") == {None: "mine", "noted": "Hive's"}


@on(SQLITE)
def test_what_the_user_changed_in_sqlite(site):
    site.create("sales.t", "sales.gone", columns=ints("a b"))
    site.sync()
    before = site.target.tables()
    site.target.query('ALTER TABLE "sales.t" RENAME a TO x')
    site.target.query('DROP TABLE "sales.gone"')
    assert_fixes(site, {"sales.gone": "MISSING", "sales.t.a": "MISSING"})
    assert site.target.tables() == before | {"sales.t": [("x", "INT"), *before["sales.t"]]}


@on(SQLITE + STAND_IN)
def test_a_target_that_was_never_synced_is_left_untouched(site):
    site.create("sales.t")
    with site.no_ddl():
        assert site.diff(status=3).statuses["sales.t"] == "MISSING"
        assert "CREATE TABLE" in site.hcatsync("diff", "--fix", "--dry-run").out
    assert not (site.hcatsync.folder / "hcatsync-state").exists()


@on(SITES)
def test_fix_keeps_what_was_synced_by_hand_while_hive_has_it(site):
    site.create("default.kept", "default.dropped", "sales.t")
    site.sync(".*", ".*")
    site.drop("default.dropped")
    assert "rules" in site.diff(status=3).details("default.kept")
    assert site.diff("--fix").statuses == {"default.kept": "SKIP", "default.dropped": "OK"}
    site.hcatsync.once()
    assert set(site.target.tables()) == {"default.kept", "sales.t"}


@on(SQLITE + STAND_IN)
def test_fix_harms_nothing_of_the_users(site):
    site.create("sales.loaded", "sales.viewed", "sales.replaced", "sales.widened", "sales.t")
    site.sync()
    target = site.target
    target.create_table("sales.mine", "id int")
    target.insert("sales.loaded", id=1)
    target.create_view("reports.v", "sales.viewed", "id")
    target.query(f"DROP TABLE {target.quoted('sales.replaced')}")
    target.create_table("sales.replaced", "mine int")
    target.query(f"ALTER TABLE {target.quoted('sales.widened')} ADD extra int")
    target.insert("sales.widened", extra=1)
    site.drop("sales.loaded", "sales.viewed")
    before = target.tables()

    expected = dict.fromkeys(["sales.loaded", "sales.viewed"], "LEFT_OVER")
    assert site.diff(status=3).statuses == expected | {"sales.replaced": "DIFFERENT"}
    refused = ["sales.loaded", "sales.viewed", "sales.replaced"]
    assert site.diff("--fix", status=3).statuses == dict.fromkeys(refused, "ERROR")
    assert target.tables() == before


@on(POSTGRES)
def test_a_dropped_database_takes_its_schema_along(site):
    site.create("sales.t", "archive.t")
    site.sync()
    site.drop("archive.t")
    site.hive.drop_database("archive")
    assert_fixes(site, {"archive": "LEFT_OVER", "archive.t": "LEFT_OVER"})
    assert site.target.schemas() == {"sales"}


@on(SQLITE)
def test_a_table_that_the_target_cannot_hold_is_a_difference(site):
    site.configure(unknown_types="skip")
    site.create("sales.old", columns=[("c", "double")])
    site.sync()
    site.create("sales.new", columns=[("c", "double")])
    site.retype_unlogged("double", "decfloat")
    assert site.diff("--fix").statuses == {"sales.new": "SKIP_WARN", "sales.old": "SKIP_WARN"}
    found = site.diff(status=3)
    assert found.statuses == {"sales.new": "MISSING", "sales.old": "DIFFERENT"}
    assert "decfloat" in found.details("sales.new")


@on(SQLITE)
def test_a_mass_drop_has_to_be_allowed(site):
    names = [f"sales.t{number}" for number in range(5)]
    site.create(*names)
    site.sync()
    site.drop(*names[1:])
    assert site.diff(status=3).statuses == dict.fromkeys(names[1:], "LEFT_OVER")
    assert re.search(r" 4 .* 5 .*--allow-mass-drop", site.diff("--fix", status=1).log)
    assert list(site.target.tables()) == names
    site.diff("--fix", "--allow-mass-drop")
    assert list(site.target.tables()) == names[:1]


@on(SQLITE)
@pytest.mark.parametrize("exists", ["replace", "error", "modify", "skip"])
def test_a_table_that_agrees_is_left_alone_whatever_the_sinks_exists_action(site, exists):
    site.create("sales.t")
    site.configure(exists=exists)
    site.sync()
    with site.no_ddl():
        assert site.diff("--fix").rows == []
        site.hcatsync.once()


@on(SITES)
def test_reconcile_every_repairs_what_no_event_tells(site):
    site.create("sales.t", "sales.gone", columns=[("c", "float")])
    site.create("default.by_hand")
    site.sync("default", ".*")
    site.configure(pipeline={"reconcile_every": "100ms"})
    port = listen(site.hcatsync)
    daemon = site.hcatsync.start()
    daemon.until(lambda: len(site.target.tables()) == 3, "the snapshot")

    site.target.query(f"DROP TABLE {site.target.quoted('sales.gone')}")
    site.retype_unlogged("float", "double")
    expected = dict.fromkeys(["sales.t", "sales.gone"], site.target.shape(["c double"]))
    expected["default.by_hand"] = site.target.shape(["id int"])
    daemon.until(lambda: site.target.tables() == expected, "the repair")

    with site.no_ddl():
        rounds = metrics(port)["hcatsync_reconciles_total"]
        daemon.until(lambda: metrics(port)["hcatsync_reconciles_total"] >= rounds + 2, "a whole reconcile")
    assert daemon.stop() == 0


@on(SQLITE)
def test_a_scheduled_reconcile_refuses_a_mass_drop_and_goes_on_following(site):
    site.create(*(f"sales.t{number}" for number in range(4)))
    site.configure(pipeline={"reconcile_every": "100ms"})
    daemon = site.hcatsync.start()
    daemon.until(lambda: len(site.target.tables()) == 4, "the snapshot")
    site.hive.tables = {}
    daemon.until_logged("--allow-mass-drop")
    site.create("sales.new")
    daemon.until(lambda: len(site.target.tables()) == 5, "the next event")


@on(STAND_IN + FOREIGN)
def test_a_fix_that_is_ahead_of_a_rename_loses_no_grant(site):
    site.create("sales.a", "sales.other")
    site.hcatsync.once()
    site.target.grant("sales.a")
    site.hive.rename_table("sales", "a", "sales", "z")
    site.diff("--fix")
    site.hcatsync.once()
    assert site.target.is_granted("sales.z")


@on(SQLITE)
def test_a_rename_during_a_reconcile_keeps_its_rows(site):
    site.create("sales.a", "sales.other")
    site.hcatsync.once()
    site.target.insert("sales.a", id=7)

    def rename(_):
        site.hive.before.clear()
        site.hive.rename_table("sales", "a", "sales", "z")

    site.hive.before["get_all_databases"] = rename
    site.configure(allow_data_loss=True, pipeline={"rules": {"exclude": "other"}})
    site.hcatsync.once()
    assert not site.hive.before, "there was a reconcile"
    assert site.target.rows("sales.z", "id") == [(7,)]


@on(SQLITE)
def test_a_bucketed_table_that_is_no_longer_admitted_is_kept_and_listed(site):
    site.create("sales.t", buckets=4)
    site.configure(pipeline={"rules": {"bucketed": "sync"}})
    site.hcatsync.once()
    site.configure()
    site.hcatsync.once()
    assert "rules" in site.diff(status=3).details("sales.t")
    assert list(site.target.tables()) == ["sales.t"]


@on(SQLITE)
def test_a_printer_beside_a_target_keeps_out_of_the_results(site):
    site.create("sales.t")
    site.configure({"type": "dry-run"})
    assert site.sync().statuses == {"sales.t": "OK"}
    assert site.diff("--fix").rows == []


@on(SQLITE)
def test_an_event_file_that_is_moved_back_does_not_undo_a_reconcile(site, tmp_path):
    spool = LocalSpool(tmp_path / "events")
    site.create("sales.t")
    site.configure(pipeline={"source": spool.source})
    site.hcatsync.once()
    site.alter("sales.t", ints("id a"))
    older = site.hive.events[-1]
    name = spool.add(older | {"message": "{"})
    site.alter("sales.t", ints("id a b"))
    spool.add({"eventId": 99, "of": "another shape"})
    site.hcatsync.once(status=3)
    spool.move(f"errors/{name}", name)
    spool.add(older)
    with site.no_ddl():
        site.hcatsync.once()
    assert site.columns("sales.t") == "id a b"
