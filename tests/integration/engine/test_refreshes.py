"""Every way in which data moves in Hive is a refresh, and nothing else is."""

import base64
import gzip
import json
import random

import pytest
from support.program import DATA, as_input
from support.targets import only
from support.writes import ACID, COLUMNS, STORED, Refreshes, WriteLog

JSON_SINK = {"type": "dry-run", "format": "json"}
LATER = {"transient_lastDdlTime": "1700000009"}
ICEBERG = STORED | {"metadata_location": "hdfs://nn/t/1.json"}
IMITATION = '"9":{"map":["str","str",1,{"numFiles":"%d"}]} ]},"2":{"str":"%d"} "isTruncateOp":"true" \\'


def refreshed(result):
    return [f"{each['database']}.{each['table']}" for each in result.rows if each["change"] == "refresh"]


def stamped(target):
    return {name for name, entry in target.registry().items() if entry["refreshed_at"]}


@pytest.fixture
def log():
    return WriteLog()


# ---- Alters ----


@pytest.mark.parametrize(("case", "table"), [("iceberg-commit", "ice"), ("truncate", "plain")])
def test_the_reported_cases_give_a_refresh_beside_the_table(hcatsync, case, table):
    hcatsync.configure(JSON_SINK)
    changes = hcatsync.once(DATA / "refresh" / f"{case}.jsonl").rows
    assert [(each["change"], each["table"]) for each in changes] == [("table", table), ("refresh", table)]


MOVES = {
    "more_files": (STORED, STORED | {"numFiles": "2", "comment": "and a comment"}),
    "same_size": (STORED, STORED | LATER),
    "same_second": (STORED, STORED),
    "first_count": (STORED, STORED | {"numRows": "5", "COLUMN_STATS_ACCURATE": '{"BASIC_STATS":"true"}'}),
    "in_other_order": ({"a": "1", "b": "2"} | STORED, STORED | {"b": "2", "a": "1"}),
    "location": (STORED, STORED | {"location": "hdfs://nn/elsewhere"}),
    "location_alone": ({}, {"location": "hdfs://nn/elsewhere"}),
    "iceberg": (ICEBERG, ICEBERG | {"metadata_location": "hdfs://nn/t/2.json", "current-snapshot-id": "2"}),
    "hudi": (STORED, STORED | {"last_commit_time_sync": "20240301", "other": "x"}),
    "delta": (STORED | {"delta.lastUpdateVersion": "1"}, STORED | {"delta.lastUpdateVersion": "2", "x": "y"}),
    "spark": (STORED | {"spark.sql.statistics.totalSize": "9", "spark.sql.statistics.numRows": "1"}, STORED),
    "without_transaction_events": (ACID, ACID | {"totalSize": "11"}),
}
RESTS = {
    "comment": (STORED, STORED | LATER | {"comment": "new"}),
    "property": (ICEBERG | {"a": "1"}, ICEBERG | LATER | {"a": "2"}),
    "values_swapped": (STORED | {"a": "1", "b": "2"}, STORED | {"a": "2", "b": "1"}),
    "counted_with_a_comment": (STORED | {"numRows": "-1"}, STORED | {"numRows": "5", "comment": "new"}),
    "column": (STORED, STORED | {"columns": [*COLUMNS, "more int"]}),
    "partition_key": (STORED | {"keys": ["day int"]}, STORED | {"keys": ["day date"]}),
    "owner": (STORED, STORED | {"owner": "bob"}),
    "imitated_in_a_property": (STORED | {"a": IMITATION % (1, 1)}, STORED | {"a": IMITATION % (2, 2)}),
    "imitated_in_a_column": tuple(STORED | {"columns": [("id", "int", IMITATION % (n, n))]} for n in (1, 2)),
}


def packed(event):
    message = base64.b64encode(gzip.compress(event["message"].encode())).decode()
    return json.dumps(event | {"message": message, "messageFormat": "gzip(json-2.0)"})


def with_objects_inline(event):
    message = json.loads(event["message"])
    objects = {key: json.loads(text) for key, text in message.items() if key.endswith("Json")}
    return json.dumps(event | {"message": message | objects})


def with_numbered_quotes(event):
    inside = json.dumps(event["message"])[1:-1].replace("\\\\", "\\u005c").replace('\\"', "\\u0022")
    return json.dumps(event | {"message": "@"}).replace("@", inside)


FORMS = {
    "quoted": json.dumps,
    "packed": packed,
    "bare": lambda event: event["message"],
    "keys sorted": lambda event: json.dumps(
        event | {"message": json.loads(event["message"])}, sort_keys=True
    ),
    "objects inline": with_objects_inline,
    "numbered quotes": with_numbered_quotes,
}


@pytest.mark.parametrize("form", FORMS)
def test_which_alters_move_data(hcatsync, log, form):
    for name, (before, after) in (MOVES | RESTS).items():
        log.change(f"s.{name}", before, after)
    log.change("s.truncate", STORED, STORED | {"a": "b"}, truncates=True)
    log.change("s.old", STORED, STORED | LATER, "s.renamed")
    hcatsync.configure(JSON_SINK)
    result = hcatsync.once("".join(FORMS[form](event) + "\n" for event in log.events))
    assert sorted(refreshed(result)) == sorted(f"s.{name}" for name in [*MOVES, "truncate"])


@pytest.mark.parametrize(
    ("corpus", "expected"), [("retail", [7, 9, 46, 48, 93, 100]), ("spark", [24, 25, 31])]
)
def test_the_recorded_alters_that_move_data(hcatsync, corpus, expected):
    """statements.sql has what each was: a load, an insert, ANALYZE, SET LOCATION or TOUCH."""
    events = [json.loads(line) for line in (DATA / corpus / "events.jsonl").read_text().splitlines()]
    hcatsync.configure(JSON_SINK, batch={"events": 1}, rules={"include": ["default"], "bucketed": "sync"})
    changes = hcatsync.once([event for event in events if event["eventType"] == "ALTER_TABLE"]).rows
    assert [int(each["version"][6:]) for each in changes if each["change"] == "refresh"] == expected


def test_a_sign_counts_though_its_alter_is_superseded(hcatsync, log):
    log.count_files("s.t", STORED)
    log.change("s.t", STORED, STORED | {"comment": "new"})
    (hcatsync.folder / "records").write_bytes(as_input(log.events))
    hcatsync.configure(JSON_SINK, source={"type": "stdin", "path": "records"})
    assert [each["change"] for each in hcatsync.once().rows] == ["table", "refresh"]


@only(["sqlite", "plain"])
def test_a_table_that_is_behind_or_incomplete_is_refreshed_too(hcatsync, target, log):
    delta = STORED | {"columns": ["col array<string>"], "spark.sql.sources.provider": "delta"}
    hcatsync.configure(target.sink())
    log.create("s.t", [*COLUMNS, "precious int"])
    log.create("s.delta", **delta | {"keys": ["day date"]})
    hcatsync.once(log.take())
    target.insert("s.t", id=1, precious=2)
    log.count_files("s.t", STORED)
    log.count_files("s.delta", delta | {"keys": ["day date"]})
    hcatsync.once(log.take(), status=3)
    objects = target.registry_table("objects")
    states = dict(target.query(f"SELECT hive_table, state FROM {objects} WHERE hive_table <> ''"))
    assert (states, stamped(target)) == ({"t": "behind", "delta": "incomplete"}, {"s.t", "s.delta"})


def test_an_alter_with_a_broken_escape_is_only_set_aside(hcatsync, log):
    event = log.change("s.t", ACID, ACID)
    event["message"] = r"\q".join(event["message"].rsplit(r"\"9\"", 1))
    hcatsync.configure(JSON_SINK)
    assert hcatsync.once([event], status=3).rows == []


def test_a_compaction_is_a_refresh(hcatsync, log):
    hcatsync.configure(JSON_SINK)
    assert refreshed(hcatsync.once([log.add("COMMIT_COMPACTION_EVENT", "s.t")])) == ["s.t"]


# ---- Transactions ----


@pytest.fixture
def feed(hcatsync, log):
    """Runs the program on the new events, and gives the refreshes. s.a and s.b are transactional."""

    def run(events=None):
        hcatsync.once(events or log.take())
        return seen.take()

    seen = Refreshes(hcatsync)
    hcatsync.configure(seen.sink)
    log.create_acid("s.a")
    log.create_acid("s.b")
    return run


def test_a_write_counts_at_its_commit_also_after_a_restart(feed, log):
    log.open(1)
    log.allocate("s.a", 1, 2)
    log.allocate("s.b", 1)
    log.count_files("s.a")
    log.commit(7)
    assert feed() == []
    log.commit(1)
    assert sorted(feed()) == ["s.a", "s.b"]
    log.commit(2)
    assert feed() == ["s.a"]
    assert feed(log.events) == []


def test_an_abort_is_no_refresh_nor_is_a_repeat_of_its_alter(feed, log):
    log.allocate("s.a", 1)
    alter = log.count_files("s.a")
    log.abort(1)
    assert feed() == []
    assert feed([alter, log.commit(1)]) == []
    assert feed([log.count_files("s.a")]) == ["s.a"]


def test_a_write_id_for_ddl_is_no_refresh(feed, log):
    wider = ACID | {"columns": [*COLUMNS, "more int"]}
    log.allocate("s.a", 1, 2)
    log.change("s.a", ACID, wider, write_ids=(0, 2))
    log.change("s.a", wider, wider | {"comment": "by a client that passes the id on"}, write_ids=(1, 1))
    assert feed() == []
    assert feed([log.commit(2)]) == []
    assert feed([log.commit(1)]) == ["s.a"]


def test_a_write_follows_its_table_through_a_swap_and_a_repeat_of_that(feed, log):
    log.allocate("s.a", 1)
    feed()
    swap = [log.rename_acid(*names) for names in (("s.a", "s.c"), ("s.b", "s.a"), ("s.c", "s.b"))]
    assert feed() == feed(swap) == []
    assert feed([log.commit(1)]) == ["s.b"]


def test_a_write_ends_with_its_table_but_not_by_a_repeat_of_an_older_drop(feed, log):
    log.allocate("s.a", 1)
    drop = log.drop("s.a")
    log.create_acid("s.a")
    log.allocate("s.a", 2)
    assert feed() == feed([drop, log.commit(1)]) == []
    assert feed([log.commit(2)]) == ["s.a"]


def test_a_table_that_the_rules_have_come_to_exclude_is_not_refreshed(hcatsync, feed, log):
    log.allocate("s.a", 1)
    feed()
    seen = Refreshes(hcatsync)
    hcatsync.configure(seen.sink, rules={"exclude": ["s"]})
    assert feed([log.commit(1)]) == []


@pytest.mark.parametrize("ids", [{}, {"txnid": "seven"}, {"txnid": [1, None]}])
def test_a_commit_that_cannot_be_read_is_set_aside(hcatsync, log, ids):
    hcatsync.configure(JSON_SINK)
    assert "transaction" in hcatsync.once([log.of_transaction("COMMIT_TXN", **ids)], status=3).log


@only(["sqlite"])
def test_open_writes_are_bounded_and_one_that_was_let_go_still_counts(hcatsync, target, log):
    def count_stored():
        entries = target.registry_table("entries")
        return target.query(f"SELECT count(*) FROM {entries} WHERE space = 'write' AND key <> 'all'")[0][0]

    hcatsync.configure(target.sink())
    for name in ("s.a", "s.b"):
        log.create_acid(name)
    log.create("s.plain", COLUMNS)
    log.allocate("s.a", 1)
    log.allocate("s.b", *range(2, 10002))
    hcatsync.once(log.take())
    assert (count_stored(), stamped(target)) == (10000, set())
    hcatsync.once([log.commit(1), log.abort(2)])
    assert (count_stored(), stamped(target)) == (9999, {"s.a", "s.b"})


def random_history(chance, log):
    """Gives the names of the tables whose data has moved, at its end."""
    tables, writes = {}, {}
    for step in range(1, 120):
        name, other = (f"s.t{chance.randrange(8)}" for _ in range(2))
        table, roll = tables.get(name), chance.random()
        if table is None:
            tables[name] = {"has_moved": False}
            log.create_acid(name)
        elif roll < 0.35:
            transaction = chance.choice([step, step, *writes])
            writes.setdefault(transaction, []).append(table)
            log.allocate(name, transaction)
            log.count_files(name)
        elif roll < 0.6 and writes:
            transaction, commits = chance.choice(list(writes)), chance.random() < 0.4
            for written in writes.pop(transaction):
                written["has_moved"] |= commits
            (log.commit if commits else log.abort)(transaction)
        elif roll < 0.85 and other not in tables:
            tables[other] = tables.pop(name)
            log.rename_acid(name, other)
        elif roll > 0.85:
            del tables[name]
            log.drop(name)
    return {name for name, table in tables.items() if table["has_moved"]}


@only(["sqlite"])
@pytest.mark.parametrize(("seed", "batch"), [(0, 1), (1, 3), (2, 7), (3, 20), (0, 1000), (4, 1000)])
def test_cuts_restarts_and_repeats_do_not_change_what_is_refreshed(hcatsync, target, log, seed, batch):
    chance = random.Random(seed)
    expected = random_history(chance, log)
    hcatsync.configure(target.sink(), source={"type": "stdin", "path": "records"}, batch={"events": batch})
    done = 0
    for end in [*sorted(chance.sample(range(len(log.events)), 4)), len(log.events)]:
        (hcatsync.folder / "records").write_bytes(
            as_input(log.events[max(0, done - chance.randrange(30)) : end])
        )
        hcatsync.once()
        done = end
    assert stamped(target) == expected


# ---- What the log no longer shows ----


@pytest.fixture
def followed(hcatsync, stand_in):
    """A metastore with the transactional s.a and s.b, and s.plain. Gives a function like that of `feed`."""

    def run():
        stand_in.events += stand_in.log.take()
        hcatsync.once()
        return sorted(seen.take())

    stand_in.log = WriteLog()
    for name, parameters in {"s.a": ACID, "s.b": ACID, "s.plain": STORED}.items():
        stand_in.create(name, **parameters)
    stand_in.log.take()
    seen = Refreshes(hcatsync)
    hcatsync.configure(seen.sink, source={"type": "notification-log"}, metastore=stand_in.block)
    return run


def test_a_transaction_that_was_open_across_the_snapshot_may_have_written_to_any(followed, stand_in):
    log = stand_in.log
    log.open(1)
    log.allocate("s.a", 1)
    log.open(2)
    assert followed() == []
    log.open(3)
    log.commit(3)
    log.allocate("s.b", 2)
    log.commit(2)
    assert followed() == ["s.b"]
    log.commit(1)
    assert followed() == ["s.a", "s.b"]


def test_after_a_gap_any_table_may_have_moved(followed, stand_in):
    assert followed() == []
    stand_in.log.count_files("s.plain", STORED)
    stand_in.log.take()
    stand_in.events.clear()
    stand_in.log.open(1)
    assert followed() == ["s.a", "s.b", "s.plain"]
    assert followed() == []


@only(["plain"])
def test_a_standby_knows_the_writes_that_the_leader_saw(hcatsync, target, stand_in):
    log = stand_in.log = WriteLog()
    stand_in.create("s.a", **ACID)
    pipeline = {"source": {"type": "notification-log", "poll": "20ms"}, "metastore": stand_in.block}
    hcatsync.configure(target.sink(), top={"state": "first"}, **pipeline)
    leader = hcatsync.start()
    leader.until(lambda: "s.a" in target.tables(), "the snapshot")
    hcatsync.configure(target.sink(), top={"state": "second"}, lease="1s", **pipeline)
    standby = hcatsync.start()
    standby.until_logged("standby: ")

    stand_in.events += [log.open(1), log.allocate("s.a", 1)]
    stand_in.create("s.later")
    leader.until(lambda: "s.later" in target.tables(), "the allocation")
    assert (leader.stop(), stamped(target)) == (0, set())
    stand_in.events.append(log.commit(1))
    standby.until(lambda: stamped(target) == {"s.a"}, "the refresh")
