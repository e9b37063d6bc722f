"""No wall clock decides order. libfaketime sets the program's; the metastore is a stand-in."""

import pytest
from fakes.plugins import tables
from support.fake_clock import WHY_NO_FAKE_CLOCK, FakeClock
from support.targets import only

ONE, TWO, THREE = ["a int"], ["a int", "b int"], ["a int", "b int", "c int"]

pytestmark = pytest.mark.skipif(bool(WHY_NO_FAKE_CLOCK), reason=WHY_NO_FAKE_CLOCK)


@pytest.fixture
def set_clock(hcatsync):
    clock = FakeClock(hcatsync.folder)
    hcatsync.launcher = clock.launcher
    yield clock.set_to
    for daemon in hcatsync.daemons:
        daemon.stop()  # libfaketime removes its shared memory only at a clean exit


@pytest.fixture
def behind(hive, hcatsync, target, stand_in, set_clock):
    """s.t and s.u were made with the clock an hour ahead. It is right now, and their next events are lost."""
    stand_in.create("s.other", ONE)
    hcatsync.configure(target.sink(), source={"type": "notification-log"}, metastore=stand_in.block)
    hcatsync.once()
    stand_in.create("s.t", ONE)
    stand_in.create("s.u", ONE)
    set_clock("+1h")
    hcatsync.once()
    set_clock("+0")
    stand_in.alter("s.t", TWO)
    stand_in.drop("s.u")
    stand_in.events.clear()
    stand_in.alter("s.other", ONE)


@only(["sqlite"])
@pytest.mark.parametrize("command", [("run", "--once"), ("diff", "--fix")], ids=" ".join)
def test_a_reconcile_mends_what_was_applied_with_the_clock_ahead(hive, hcatsync, behind, command):
    hcatsync(*command)
    hive.assert_tables({"s.other": ONE, "s.t": TWO})


@only(["sqlite"])
def test_diff_sees_what_was_applied_with_the_clock_ahead(hcatsync, behind):
    rows = hcatsync("diff", "--format", "json", status=3).rows
    assert {(row["objname"], row["status"]) for row in rows} == {("t", "MISSING"), ("u", "LEFT_OVER")}


@only(["sqlite"])
def test_a_reconcile_with_the_clock_ahead_yields_to_an_event_that_overtakes_it(
    hive, hcatsync, target, stand_in, set_clock
):
    """The metastore's answer, TWO, is outdated by the time that it arrives."""
    stand_in.create("s.t", ONE)
    hcatsync.configure(target.sink(), metastore=stand_in.block)
    hcatsync.once(stand_in.events)
    stand_in.alter("s.t", TWO)

    def overtake(_):
        stand_in.before.clear()
        hcatsync.launcher = []
        hcatsync.once([stand_in.log.alter("s.t", THREE)])

    stand_in.before = dict.fromkeys(["get_table_objects_by_name", "get_table_objects_by_name_req"], overtake)
    set_clock("+1h")
    hcatsync("diff", "--fix")
    hive.assert_tables({"s.t": THREE})


def test_a_blocked_change_is_retried_after_the_clock_was_set_back(rig, hcatsync, set_clock):
    set_clock("+1h")
    rig.sink.obstruct(["t"])
    rig.source.append(tables("t"))
    daemon = hcatsync.start()
    daemon.until(rig.source.acknowledged, "the change to be parked")
    set_clock("+0")
    rig.sink.clear("t")
    daemon.until(rig.sink.applied, "the retry", timeout=20)


def test_the_sweep_of_dropped_names_does_not_hold_them_all_in_memory(rig, hcatsync, set_clock):
    count = 50_000
    rig.source.append([{"change": "drop_table", "database": "s", "table": "gone", "version": 1}])
    hcatsync.once()
    rig.sink.query(
        """WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT ?)
           INSERT INTO entries SELECT space, replace(key, 'gone', 'gone' || n), value
           FROM numbers, entries WHERE key LIKE '%gone%'""",
        count,
    )

    def left():
        return rig.sink.query("SELECT count(*) FROM entries WHERE key LIKE '%gone%'")[0][0]

    assert left() == count + 1
    rig.configure(lease="1s")
    daemon = hcatsync.start()
    daemon.until(lambda: len(rig.source.calls("seek")) == 2, "the start")
    before = daemon.memory_kb("VmHWM")
    daemon.stop()
    set_clock("+40d")
    hcatsync.launcher.remove("FAKETIME_NO_CACHE=1")  # it would read its file for each name
    daemon = hcatsync.start()
    daemon.until(lambda: left() == 0, "the sweep")
    assert daemon.memory_kb("VmHWM") - before < 3000
