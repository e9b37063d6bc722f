"""Event files whose names do not give their order. The folder is local, and the metastore is a stand-in."""

import json
import os
import random
import time
import uuid

import pytest
from support import keys
from support.events import Log
from support.spool import LocalSpool, file_name
from support.targets import only

ONE, TWO, THREE = ["a int"], ["a int", "b int"], ["a int", "b int", "c int"]
NOON = 1_709_294_400  # the time in file_name(0)
HOUR = 10_000_000  # in a name's digits

pytestmark = only(["sqlite"])


class Writers(LocalSpool):
    """Each file is written a millisecond after the last, whatever its name says."""

    now_ms = NOON * 1000

    def event(self, name, event):
        """Returns a function that brings the file back, as if a crash had kept it from being deleted."""
        self.now_ms += 1
        written_ns = self.now_ms * 1_000_000

        def bring_back():
            self.write(name, json.dumps(event).encode())
            os.utime(self.folder / name, ns=(written_ns, written_ns))

        bring_back()
        return bring_back


@pytest.fixture
def spool(tmp_path, hive, hcatsync, target):
    made = Writers(tmp_path / "sync")
    hcatsync.configure(target.sink(), source=made.source)
    return made


def in_one_millisecond(rank):
    return f"DDL-20240301120000000-{uuid.UUID(int=rank)}.json"


def ahead(event):
    """As a metastore logs it whose clock is an hour ahead."""
    return event | {"eventTime": event["eventTime"] + 3600}


def without(event, *members):
    return {key: value for key, value in event.items() if key not in members}


def bare(event):
    return json.loads(event["message"])


@pytest.mark.parametrize("together", [True, False])
def test_an_id_beats_the_name_from_a_clock_that_is_ahead(hive, hcatsync, spool, together):
    repeats = [spool.event(file_name(HOUR), ahead(hive.create("s.t", ONE)))]
    if not together:
        hcatsync.once()
    repeats.append(spool.event(file_name(2), hive.alter("s.t", TWO)))
    for again in ([], repeats, repeats[:1]):
        for bring_back in again:
            bring_back()
        hcatsync.once()
        hive.assert_tables({"s.t": TWO})
        assert spool.names() == []


@pytest.mark.parametrize("arrival", ["together", "in order", "drop first"])
@pytest.mark.parametrize("drop_rank", [1, 3])
def test_a_create_and_a_drop_in_one_millisecond(hive, hcatsync, spool, arrival, drop_rank):
    files = [(in_one_millisecond(2), hive.create("s.t", ONE))]
    files.append((in_one_millisecond(drop_rank), hive.drop("s.t") | {"eventTime": files[0][1]["eventTime"]}))
    for name, event in reversed(files) if arrival == "drop first" else files:
        spool.event(name, event)
        if arrival != "together":
            hcatsync.once()
    hcatsync.once()
    hive.assert_tables({})
    assert spool.names() == []


def test_a_rename_takes_the_rows_along_though_its_file_sorts_last(hive, hcatsync, target, spool):
    spool.event(file_name(0), hive.create("s.t", ONE))
    hcatsync.once()
    target.query(f"INSERT INTO {target.quoted('s.t')} VALUES (7)")
    rename, create = hive.rename("s.t", "s.old", ONE), hive.create("s.t", TWO)
    spool.event(in_one_millisecond(1), create)
    spool.event(in_one_millisecond(2), rename)
    hcatsync.once()
    hive.assert_tables({"s.old": ONE, "s.t": TWO})
    assert target.query(f"SELECT a FROM {target.quoted('s.old')}") == [(7,)]


NO_ID = {
    "no time": lambda columns, _: keys.table("t", *columns),
    "the same second": lambda columns, _: bare(Log().alter("s.t", columns)),
    "the wrong time": lambda columns, is_ahead: without(
        (ahead if is_ahead else dict)(Log().alter("s.t", columns)), "eventId"
    ),
    "one id for all": lambda columns, _: Log().alter("s.t", columns),
}


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("shape", NO_ID)
def test_a_later_file_with_a_lower_name_and_no_id_is_kept(hive, hcatsync, spool, shape, together):
    spool.event(file_name(HOUR), NO_ID[shape](ONE, True))
    if not together:
        hcatsync.once()
    spool.event(file_name(2), NO_ID[shape](TWO, False))
    hcatsync.once(status=3)
    assert "a writer's clock" in spool.reason(file_name(2))

    hcatsync("errors", "retry")
    hive.assert_tables({"s.t": TWO})


def test_such_a_file_is_not_folded_into_a_repeat(hive, hcatsync, spool):
    spool.now_ms += 2 * 3600 * 1000
    bring_back = spool.event(file_name(HOUR), keys.table("t", *ONE))
    hcatsync.once()
    bring_back()
    spool.event(file_name(2), keys.table("t", *TWO))
    hcatsync.once(status=3)
    assert file_name(2) in spool.names("errors")


def test_a_create_and_a_drop_in_one_millisecond_with_no_ids_are_not_guessed(hcatsync, spool):
    spool.event(in_one_millisecond(2), keys.table("t", *ONE))
    spool.event(in_one_millisecond(1), keys.drop("t"))
    hcatsync.once(status=3)
    assert in_one_millisecond(1) in spool.names("errors")


@pytest.mark.parametrize("together", [True, False])
def test_with_a_metastore_a_clock_that_is_behind_costs_a_reconcile(
    hive, hcatsync, target, spool, stand_in, together
):
    hcatsync.configure(target.sink(), source=spool.source, metastore=stand_in.block)
    stand_in.create("s.t", ONE)
    hcatsync.once()
    spool.now_ms += 2 * 3600 * 1000
    spool.event(file_name(HOUR), keys.table("t", *ONE))
    if not together:
        hcatsync.once()
    stand_in.alter("s.t", TWO)
    spool.now_ms += 60_000
    spool.event(file_name(2), keys.table("t", *TWO))
    hcatsync.once()
    hive.assert_tables({"s.t": TWO})
    assert spool.names() == []


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("has_time", [True, False])
def test_ids_that_start_again_are_not_taken_for_repeats(hcatsync, spool, together, has_time):
    def alter(columns, number, seconds):
        if has_time:
            return Log().alter("s.t", columns) | {"eventId": number, "eventTime": NOON + seconds}
        return keys.table("t", *columns) | {"version": number}

    spool.event(file_name(0), alter(ONE, 40, 0))
    if not together:
        hcatsync.once()
    spool.now_ms += 60_000
    spool.event(file_name(100_000), alter(TWO, 3, 60))
    hcatsync.once(status=3)
    assert "started over" in spool.reason(file_name(100_000))


def test_a_late_edit_of_the_constraints_is_not_taken_for_superseded(hive, hcatsync, spool):
    spool.event(file_name(0), hive.create("s.t", TWO))
    spool.event(
        file_name(1), keys.constraints("t", pk=("primary_key", "a"), uq=("unique", "b")) | {"version": 1}
    )
    first, second = (hive.add("DROP_CONSTRAINT", "s.t", constraintName=name) for name in ("pk", "uq"))
    spool.event(file_name(3), second)
    hcatsync.once()
    spool.event(file_name(2), first)
    hcatsync.once(status=3)
    assert file_name(2) in spool.names("errors")


def test_a_lower_name_still_refreshes(hcatsync, spool):
    hcatsync.configure({"type": "exec", "command": ["sh", "-c", "cat >>taken"]}, source=spool.source)
    for number in (HOUR, 2):
        spool.event(file_name(number), {"change": "refresh", "database": "s", "table": "t"})
        hcatsync.once()
    assert len((hcatsync.folder / "taken").read_text().splitlines()) == 2


def test_versions_that_are_only_names_still_tell_repeats(hive, hcatsync, target, spool):
    """The first release stored no ids, and no time but that of the last change."""
    hive.create("s.a", ONE)
    hive.create("s.b", TWO)
    hive.rename("s.a", "s.tmp", ONE)
    hive.rename("s.b", "s.a", TWO)
    hive.rename("s.tmp", "s.b", ONE)
    repeats = [spool.event(file_name(event["eventId"]), event) for event in hive.events]
    hcatsync.once()
    for key, value in target.query("SELECT key, value FROM hcatsync_entries WHERE space = 'version'"):
        kept = {name: text.split()[-1] for name, text in json.loads(value).items() if isinstance(text, str)}
        kept |= {"changed": spool.now_ms} | (
            {"dropped": int(time.time() * 1000)} if "dropped" in value else {}
        )
        target.query("UPDATE hcatsync_entries SET value = ? WHERE key = ?", json.dumps(kept), key)
    before = target.fingerprint()

    for bring_back in repeats[2:]:
        bring_back()
    hcatsync.once()
    assert (target.fingerprint(), spool.names()) == (before, [])

    spool.event(file_name(0), hive.alter("s.a", THREE))
    hcatsync.once(status=3)
    assert file_name(0) in spool.names("errors")


@pytest.mark.parametrize("seed", range(2))
def test_any_history_from_writers_with_any_clocks(hive, hcatsync, target, spool, seed):
    chance, model, repeats = random.Random(seed), {}, []
    hcatsync.configure(target.sink(), source=spool.source, batch={"events": chance.choice([1, 3, 1000])})
    for step in range(60):
        name, other = chance.sample(["s.a", "s.b", "s.c"], 2)
        action = chance.choice(["alter", "drop", "rename"])
        if name not in model or action == "alter":
            log = hive.alter if name in model else hive.create
            model[name] = [f"c{step} int"]
            event = log(name, model[name])
        elif action == "rename" and other not in model:
            model[other] = model.pop(name)
            event = hive.rename(name, other, model[other])
        else:
            del model[name]
            event = hive.drop(name)
        skew = chance.choice([-3600, 0, 0, 3600])
        digits = time.strftime("%Y%m%d%H%M%S000", time.gmtime(NOON + skew + step // 5))
        file = f"DDL-{digits}-{uuid.UUID(int=chance.getrandbits(128))}.json"
        repeats.append(spool.event(file, event | {"eventTime": NOON + skew + step // 5}))
        if step % 10 == 9:
            for bring_back in chance.sample(repeats, 4):
                bring_back()
            hcatsync.once()
            hive.assert_tables(model)
            assert spool.names() == []
