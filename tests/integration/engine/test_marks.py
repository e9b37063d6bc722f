"""The engine tells a sink of each table that is behind or excluded, and of each way out of that."""

import contextlib
import signal

import psycopg2
import pytest
from support.site import FOREIGN as FOREIGN_SITE
from support.site import SQLITE, STAND_IN, ints, on
from support.states import Positional, counts, file_server, reasons, states
from support.targets import FOREIGN, only

OLD = ["id int", "region string"]
NEW = ["id int", "card string", "region string"]
OUT = {"exclude": "s.t"}


def spoil(event):
    """Its names can still be read, but not its definition."""
    event["message"] = event["message"].replace('"tableObjAfterJson":"{', '"tableObjAfterJson":"?')
    return event


@pytest.fixture
def table(hive, postgres):
    """s.t, which is synced, and is read by position."""
    with file_server(postgres) as folder:
        reader = Positional(hive, folder)
        hive.start_with({"s.t": OLD})
        reader.store("s.t", id=1, region="north")
        assert reader.read("s.t") == {"id": 1, "region": "north"}
        yield reader


def add_card(table):
    table.store("s.t", id=1, card="4111", region="north")
    return table.hive.alter("s.t", NEW)


# ---- Outside the rules ----


@only(FOREIGN)
def test_an_excluded_table_is_readable_for_as_long_as_it_matches(hive, table):
    table.configure(rules=OUT)
    hive.alter("s.t", OLD, comment="only this changes")
    hive.sync()
    assert states(hive.target) == {"s.t": "excluded"}
    assert table.read("s.t") == {"id": 1, "region": "north"}

    add_card(table)
    hive.sync()
    assert table.read("s.t") is None
    assert counts(hive.hcatsync) == {"excluded": 1}

    hive.hcatsync.once(hive.events[:-1])
    assert table.read("s.t") is None, "a repeat of the earlier events does not open it"

    table.store("s.t", id=1, region="north")
    hive.alter("s.t", OLD)
    hive.sync()
    assert table.read("s.t") == {"id": 1, "region": "north"}


@only(FOREIGN)
@pytest.mark.parametrize(
    "way", ["create", "rename out", "rename outside", "unreadable", "name only", "buckets"]
)
def test_each_way_in_which_an_excluded_name_gets_other_columns_fences_it(hive, table, way):
    table.configure(rules={"exclude": ["s.t", "s.out"]})
    table.store("s.t", id=1, card="4111", region="north")
    if way == "unreadable":
        spoil(hive.alter("s.t", NEW))
    elif way == "name only":
        hive.add("CREATE_TABLE", "s.t")
    else:
        hive.drop("s.t")
        first = {"rename out": "s.in", "rename outside": "s.out"}.get(way, "s.t")
        hive.create(first, NEW, buckets=4 if way == "buckets" else -1)
        if first != "s.t":
            hive.rename(first, "s.t", NEW)
    hive.sync()
    assert table.read("s.t") is None
    assert states(hive.target) == {"s.t": "excluded"}


@only(FOREIGN)
def test_without_a_metastore_a_table_that_is_admitted_again_is_behind_only_if_it_missed_something(
    hive, table
):
    hive.start_with({"s.same": OLD})
    table.configure(rules={"exclude": "s"})
    event = add_card(table)
    hive.sync()
    table.configure()
    hive.sync()
    assert states(hive.target) == {"s.t": "behind", "s.same": "synced"}

    hive.hcatsync.once([event])
    assert table.read("s.t") == {"id": 1, "card": "4111", "region": "north"}
    assert counts(hive.hcatsync) == {}


@on(FOREIGN_SITE)
def test_a_running_pipeline_watches_a_table_that_is_then_synced_by_hand(site):
    site.create("default.by_hand", "sales.t")
    daemon = site.hcatsync.start()
    daemon.until(lambda: site.target.tables(), "the snapshot")
    site.sync("default", ".*")
    assert states(site.target)["default.by_hand"] == "excluded"

    def is_fenced():
        with pytest.raises(psycopg2.Error) as error:  # this wrapper reads nothing
            site.target.query('SELECT * FROM "default".by_hand')
        return "fenced" in str(error.value)

    assert not is_fenced()
    site.alter("default.by_hand", ints("first id"))
    daemon.until(is_fenced, "the fence")
    assert site.columns("default.by_hand") == "id"


@on(SQLITE + STAND_IN)
@pytest.mark.parametrize("on_drop", ["drop", "keep"])
def test_prune_removes_what_is_excluded_under_the_usual_promises(site, on_drop):
    site.create("sales.t", "out.empty", "out.filled", "out.by_hand", *(f"sales.t{n}" for n in range(9)))
    site.hcatsync.once()
    site.target.insert("out.filled", id=1)
    site.configure(on_drop=on_drop, pipeline={"rules": {"exclude": "out"}})
    site.target.query(f"DROP TABLE {site.target.quoted('out.by_hand')}")
    assert site.diff(status=3).statuses == {"out.empty": "LEFT_OVER", "out.filled": "LEFT_OVER"}
    site.diff("--prune", status=2)

    found = site.diff("--fix", "--prune", status=3).statuses
    assert (found["out.empty"], found["out.filled"]) == ("OK", "ERROR")
    assert counts(site.hcatsync) == {"excluded": 1}

    site.target.delete_rows("out.filled")
    site.diff("--fix", "--prune")
    assert site.diff().rows == []
    assert not any(name.startswith("out.") for name in [*site.target.tables(), *states(site.target)])


@on(SQLITE)
def test_prune_removes_a_bucketed_table_that_is_no_longer_admitted(site):
    site.create("sales.t", buckets=4)
    site.configure(pipeline={"rules": {"bucketed": "sync"}})
    site.hcatsync.once()
    site.configure()
    site.hcatsync.once()
    assert states(site.target) == {"sales.t": "excluded"}
    site.diff("--fix", "--prune")
    assert site.target.tables() == {}


@only(FOREIGN)
def test_an_excluded_table_is_behind_for_as_long_as_its_fence_waits_for_a_lock(hive, table, postgres):
    table.configure(rules=OUT)
    hive.sync()
    with contextlib.closing(postgres.connect()) as other:
        other.cursor().execute("COMMENT ON FOREIGN TABLE s.t IS 'not yet committed'")
        add_card(table)
        hive.sync()
        assert counts(hive.hcatsync, status=3) == {"behind": 1}
        assert "not yet fenced" in reasons(hive.target)["s.t"]
    hive.sync()
    assert table.read("s.t") is None
    assert counts(hive.hcatsync) == {"excluded": 1}


# ---- Unreadable events ----


@only(FOREIGN)
@pytest.mark.parametrize("mend", ["the same event", "a later one", "a later one in its batch"])
def test_an_unreadable_change_fences_its_table_until_it_is_mended(hive, table, mend):
    whole = dict(add_card(table))
    spoil(hive.events[-1])
    if mend == "a later one in its batch":
        hive.alter("s.t", NEW)
    hive.hcatsync.once(hive.take(), status=None)
    if mend != "a later one in its batch":
        assert table.read("s.t") is None
        assert "could not be read" in reasons(hive.target)["s.t"]
        assert [row["change"] for row in hive.hcatsync.parked()] == ["record"]
        hive.hcatsync.once([whole if mend == "the same event" else hive.alter("s.t", NEW)])
    assert table.read("s.t") == {"id": 1, "card": "4111", "region": "north"}
    assert counts(hive.hcatsync) == {}


@only(FOREIGN)
def test_an_unreadable_repeat_of_an_old_event_marks_nothing(hive, table):
    old = hive.alter("s.t", OLD)
    hive.alter("s.t", OLD, comment="later")
    hive.sync()
    hive.hcatsync.once([spoil(old)], status=3)
    assert states(hive.target) == {"s.t": "synced"}


@only(FOREIGN)
def test_an_older_change_that_gets_through_late_does_not_open_the_fence(hive, table):
    hive.target.query("CREATE MATERIALIZED VIEW public.kept AS SELECT * FROM s.t WITH NO DATA")
    add_card(table)
    hive.sync(status=3)
    table.store("s.t", id=1, pin="0000", card="4111", region="north")
    spoil(hive.alter("s.t", ["id int", "pin string", "card string", "region string"]))
    hive.sync(status=3)
    hive.target.query("DROP MATERIALIZED VIEW public.kept")
    hive.hcatsync("errors", "retry", status=3)
    assert hive.columns()["s.t"] == ["id", "card", "region"]
    assert table.read("s.t") is None
    assert states(hive.target) == {"s.t": "behind"}


@only(FOREIGN)
def test_a_discarded_record_leaves_its_table_behind_but_out_of_the_list(hive, table):
    spoil(add_card(table))
    hive.sync(status=3)
    hive.hcatsync("errors", "discard", "--all")
    assert hive.hcatsync.parked() == []
    assert table.read("s.t") is None
    assert counts(hive.hcatsync, status=3) == {"behind": 1}


@on(FOREIGN_SITE)
def test_with_a_metastore_an_unreadable_change_does_not_fence_a_table_that_matches(site):
    site.create("sales.t")
    site.hcatsync.once()
    site.alter("sales.t", ints("id"), note="new")
    spoil(site.hive.events[-1])
    with site.no_ddl():
        site.hcatsync.once(status=3)
    assert states(site.target) == {"sales.t": "behind"}


@on(FOREIGN_SITE)
def test_with_a_metastore_a_change_that_was_parked_before_an_unreadable_one_ends_right(site):
    site.create("sales.t", columns=ints("id a"))
    site.hcatsync.once()
    site.target.create_view("desk.v", "sales.t", "a")
    site.alter("sales.t", ints("id"))
    site.alter("sales.t", ints("id b"))
    spoil(site.hive.events[-1])
    site.hcatsync.once(status=3)
    site.target.drop_view("desk.v")
    site.hcatsync.once(status=3)  # the record stays parked
    assert site.columns("sales.t") == "id b"
    assert states(site.target) == {"sales.t": "synced"}


# ---- Parked changes ----


@only(["sqlite"])
def test_a_parked_rename_takes_its_mark_along_when_it_merges(hive):
    hive.start_with({"s.a": OLD})
    hive.target.create_table("s.b", "mine int")
    hive.target.create_table("s.c", "mine int")
    hive.rename("s.a", "s.b", OLD)
    hive.sync(status=3)
    assert states(hive.target) == {"s.a": "behind", "s.b": "behind"}
    hive.rename("s.b", "s.c", OLD)
    hive.sync(status=3)
    assert states(hive.target) == {"s.a": "behind", "s.c": "behind"}
    hive.drop("s.c")
    hive.sync()
    assert states(hive.target) == {}


@only(FOREIGN)
def test_a_name_that_still_reads_the_files_of_a_renamed_table_is_fenced(hive, table):
    table.configure(options={"filename": "{location}", "format": "csv"})
    place = {"location": f"{table.folder}/s.t.csv"}
    hive.alter("s.t", OLD, **place)
    hive.sync()
    hive.target.create_view("desk.v", "s.t", "region")
    hive.rename("s.t", "s.u", OLD, **place)
    hive.alter("s.u", OLD[::-1], **place)
    table.store("s.t", region="north", id=1)
    hive.sync(status=3)
    assert table.read("s.u") == {"id": 1, "region": "north"}
    assert table.read("desk.v") is None


@only(["sqlite"])
def test_a_table_that_is_skipped_for_its_type_says_so(hive):
    hive.configure(unknown_types="skip")
    hive.start_with({"s.t": ["g geometry"]})
    assert "geometry" in reasons(hive.target)["s.t"]
    assert counts(hive.hcatsync) == {"incomplete": 1}
    hive.drop("s.t")
    hive.sync()
    assert states(hive.target) == {}


@only(["sqlite"])
def test_a_suspect_change_makes_its_table_behind_until_it_is_discarded(hive):
    hive.start_with({"s.other": OLD, "s.t": OLD})
    hive.hcatsync.once([hive.alter("s.t", NEW) | {"eventId": 1}], status=3)
    assert states(hive.target)["s.t"] == "behind"
    hive.hcatsync("errors", "discard", "s.t")
    assert counts(hive.hcatsync) == {}


@on(STAND_IN)
def test_what_sync_cannot_apply_is_behind_but_not_what_merely_exists(site):
    site.create("sales.t", columns=ints("a b"))
    site.sync()
    site.sync("sales", "t", "a", "ERROR", "STOP", status=3)
    assert counts(site.hcatsync) == {}
    site.target.insert("sales.t", a=1, b=2)
    site.alter("sales.t", ints("a"))
    site.sync(status=3)
    assert "would be lost" in reasons(site.target)["sales.t"]
    assert counts(site.hcatsync, status=3) == {"behind": 1}
    site.target.delete_rows("sales.t")
    site.sync()
    assert site.columns("sales.t") == "a"
    assert counts(site.hcatsync) == {}


@on(FOREIGN_SITE)
def test_a_replace_that_fails_leaves_a_table_that_matches_synced(site):
    site.create("sales.t")
    site.sync()
    site.target.query("CREATE MATERIALIZED VIEW sales.kept AS SELECT * FROM sales.t WITH NO DATA")
    site.sync("--exists", "REPLACE", status=3)
    assert states(site.target) == {"sales.t": "synced"}


# ---- A changed configuration ----


@only(FOREIGN)
def test_without_a_metastore_other_options_leave_a_table_behind_until_its_next_change(hive, table):
    table.configure(readers=[{"match": "*", "role": "analyst"}])
    hive.sync()
    assert counts(hive.hcatsync) == {}
    table.configure(options={"filename": "/elsewhere/{table}.csv", "format": "csv"})
    hive.sync()
    assert "`options`" in reasons(hive.target)["s.t"]
    hive.alter("s.t", OLD)
    hive.sync()
    assert counts(hive.hcatsync) == {}


@on(STAND_IN)
def test_a_reload_applies_an_option_that_shapes_the_tables(site):
    site.create("sales.t", columns=[("note", "string")])
    daemon = site.hcatsync.start()
    daemon.until(lambda: site.target.tables(), "the snapshot")
    site.configure(string_size=40)
    daemon.process.send_signal(signal.SIGHUP)
    expected = {"sales.t": [("note", "character varying(40)")]}
    daemon.until(lambda: site.target.tables() == expected, "the new type")
    assert daemon.stop() == 0
    site.hcatsync.once()  # in case the stop came before the reconcile's end

    site.configure(string_size=40, timeout="20s")
    assert "reconciling" not in site.hcatsync.once().log


@only(["sqlite"])
def test_the_tables_of_a_catalog_that_is_no_longer_followed_are_behind(hive):
    hive.start_with({"s.t": OLD, "s.u": OLD})
    hive.hcatsync.configure(hive.target.sink(), catalog="spark")
    hive.hcatsync.once([hive.alter("s.u", NEW) | {"catName": "spark"}])
    assert states(hive.target) == {"s.t": "behind", "s.u": "synced"}
    assert "catalog" in reasons(hive.target)["s.t"]


# ---- A parked rename whose table moves on ----


def block_rename_to_m(hive):
    """Neither s.x nor s.m may give way to the other, since both have rows."""
    for name in ("s.x", "s.m"):
        hive.target.insert(name, id=1)
    hive.rename("s.x", "s.m", OLD)
    hive.sync(status=3)


@only(["sqlite"])
def test_the_name_that_a_parked_rename_leaves_is_no_longer_behind(hive):
    hive.configure(on_drop="keep")
    hive.start_with({"s.x": OLD, "s.m": OLD})
    hive.drop("s.m")
    block_rename_to_m(hive)
    hive.alter("s.m", NEW)
    hive.rename("s.m", "s.y", NEW)
    hive.sync()
    assert states(hive.target) == {"s.m": "kept", "s.y": "synced"}


@only(["sqlite"])
def test_a_table_left_over_under_that_name_stays_behind(hive):
    hive.start_with({"s.x": OLD, "s.m": OLD})
    hive.configure(rules={"exclude": "s.m"})
    hive.drop("s.m")
    hive.sync()
    hive.configure()
    block_rename_to_m(hive)
    hive.rename("s.m", "s.y", OLD)
    hive.sync(status=None)
    assert states(hive.target) == {"s.m": "behind", "s.y": "synced"}


# ---- A drop beside a definition that did not arrive ----


@only(FOREIGN)
@pytest.mark.parametrize("on_drop", ["drop", "keep"])
@pytest.mark.parametrize("definition", ["parked", "garbled"])
def test_what_a_drop_leaves_is_fenced_if_its_last_definition_never_arrived(hive, table, definition, on_drop):
    """The files of an external table outlive it."""
    table.configure(on_drop=on_drop)
    hive.target.create_view("desk.v", "s.t", "region")
    table.store("s.t", id=1, card="4111")
    event = hive.alter("s.t", ["id int", "card string"])
    if definition == "garbled":
        spoil(event)
    hive.drop("s.t")
    hive.sync(status=None)
    assert states(hive.target) == {"s.t": "kept" if on_drop == "keep" else "behind"}
    assert table.read("s.t") is None


@only(["sqlite"])
def test_a_parked_drop_does_not_settle_a_later_event_that_is_garbled(hive):
    hive.start_with({"s.t": OLD, "s.new": NEW})
    hive.target.insert("s.t", id=1)
    hive.drop("s.t")
    spoil(hive.rename("s.new", "s.t", NEW))
    hive.sync(status=3)
    hive.target.delete_rows("s.t")
    hive.sync(status=3)
    assert "s.t" not in hive.target.tables() and states(hive.target) == {"s.t": "behind", "s.new": "behind"}


@only(["sqlite"])
def test_a_discarded_drop_does_not_make_a_table_kept_that_hive_has_again(hive, hcatsync):
    hive.start_with({"s.t": OLD, "s.new": NEW})
    hive.target.insert("s.t", id=1)
    hive.drop("s.t")
    spoil(hive.rename("s.new", "s.t", NEW))
    hive.sync(status=3)
    hcatsync("errors", "discard", "--all")
    assert states(hive.target)["s.t"] == "behind"


@only(["sqlite"])
def test_a_kept_table_that_is_behind_can_be_excluded(hive):
    hive.configure(on_drop="keep")
    hive.start_with({"s.t": OLD, "s.new": NEW})
    hive.drop("s.t")
    spoil(hive.rename("s.new", "s.t", NEW))
    hive.sync(status=3)
    hive.configure(on_drop="keep", rules=OUT)
    hive.sync(status=3)
    assert states(hive.target)["s.t"] == "excluded"
