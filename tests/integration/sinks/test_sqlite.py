"""What is particular to the sqlite sink. The conformance suite has the rest."""

import contextlib
import resource
import sqlite3

import pytest
from support import keys
from support.targets import only

pytestmark = only(["sqlite"])

AB = ["a int", "b string"]
WIDER = ["a bigint", "b string"]


@pytest.fixture
def loaded(hive, target):
    hive.start_with({"s.t": AB})
    target.insert("s.t", a=1, b="one")


def names_of(target, kind):
    return {name for (name,) in target.query("SELECT name FROM sqlite_master WHERE type = ?", kind)}


def test_a_rebuild_keeps_indexes_and_triggers(hive, target, loaded):
    target.connection.executescript(
        """CREATE TABLE audit (a); CREATE TABLE inbox (a);
           CREATE UNIQUE INDEX by_b ON "s.t" (lower(b));
           CREATE TRIGGER note AFTER INSERT ON "s.t" BEGIN INSERT INTO audit VALUES (new.a); END;
           CREATE TRIGGER feed AFTER INSERT ON inbox BEGIN INSERT INTO [S.T] (a) VALUES (new.a); END;
           CREATE VIEW v AS SELECT a FROM `s.t`;
           CREATE TRIGGER through INSTEAD OF INSERT ON v BEGIN INSERT INTO inbox VALUES (new.a); END"""
    )
    hive.alter("s.t", WIDER)
    hive.sync()
    assert target.tables()["s.t"] == target.shape(WIDER)
    target.insert("v", a=2)
    assert (target.rows("v", "a"), target.rows("audit", "a")) == ([(1,), (2,)], [(2,)])
    assert "by_b" in names_of(target, "index")


@pytest.mark.parametrize(
    "statement",
    [
        'CREATE INDEX mine ON "s.t" (a) WHERE "B" > 0',
        'CREATE TRIGGER mine AFTER INSERT ON "s.t" BEGIN SELECT new.b; END',
        'CREATE VIEW mine AS SELECT * FROM "s.t"',
        'CREATE VIEW mine AS SELECT my_function(b) FROM "s.t"',
        'CREATE VIEW mine AS SELECT 1 FROM "s.t" JOIN (SELECT 1 AS b) USING (b)',
        'CREATE TABLE mine (x REFERENCES "s.t" (b))',
    ],
)
def test_what_needs_a_column_parks_its_drop(hive, target, statement):
    hive.start_with({"s.t": [*AB, "c int"]})
    target.query(statement)
    hive.alter("s.t", ["a int", "c int"])
    assert "mine" in hive.parked()["s.t"]
    assert target.tables()["s.t"] == target.shape([*AB, "c int"])


def test_a_mere_mention_is_no_dependency(hive, target):
    hive.start_with({"s.t": AB, "s.t2": AB})
    target.query("""CREATE VIEW v AS SELECT 's.t' AS label, a /* "s.t" */ FROM "s.t2" """)
    hive.drop("s.t")
    hive.sync()
    hive.assert_tables({"s.t2": AB})


@pytest.mark.parametrize(
    ("definition", "named"),
    [("a INT CHECK (a > 0)", "CHECK"), ("a INT DEFAULT 7", "DEFAULT"), ("a INTEGER PRIMARY KEY", "key")],
)
def test_a_rebuild_parks_on_what_it_would_not_write_again(hive, target, definition, named):
    target.create_table("s.t", definition)
    hive.configure(adopt=True)
    hive.create("s.t", ["first int", "a int"])
    assert named in hive.parked()["s.t"]


def test_a_rebuild_leaves_a_users_foreign_key_on_the_table(hive, target, loaded):
    target.create_table("child", 'a REFERENCES "s.t" (a) ON DELETE CASCADE')
    target.insert("child", a=1)
    hive.alter("s.t", WIDER)
    hive.sync()
    assert target.query("SELECT \"table\" FROM pragma_foreign_key_list('child')") == [("s.t",)]
    assert target.rows("child", "a") == [(1,)]


def test_a_broken_view_holds_up_renames_alone(hive, target, loaded):
    target.query("CREATE VIEW broken AS SELECT * FROM nowhere")
    hive.alter("s.t", WIDER)
    hive.sync()
    hive.rename("s.t", "s.u", WIDER)
    assert "broken" in hive.parked()["s.u"]
    target.drop_view("broken")
    hive.retry()
    assert target.rows("s.u", "b") == [("one",)]


def test_names_ignore_case(hive, target):
    target.create_table("S.T", "A integer, B text")
    hive.create("s.t", AB)
    assert "adopt" in hive.parked()["s.t"]
    before = target.fingerprint()
    hive.configure(adopt=True)
    hive.retry()
    assert (list(target.registry()), target.fingerprint()) == (["s.t"], before)


def test_two_names_that_join_alike_do_not_share_a_table(hcatsync, target):
    def table(database, name, column):
        return {
            "change": "table",
            "database": database,
            "table": name,
            "columns": [{"name": column, "type": "int"}],
        }

    hcatsync.configure(target.sink())
    hcatsync.once([table("a.b", "c", "first"), table("a", "b.c", "second")])
    assert sorted(target.tables().values()) == [[("first", "INT")], [("second", "INT")]]


def test_our_tables_are_still_ours_after_a_dump_and_restore(hive, target, loaded):
    dump = "\n".join(target.connection.iterdump())
    target.reset()
    target.connection.executescript(dump)
    hive.alter("s.t", WIDER)
    hive.sync()
    hive.assert_tables({"s.t": WIDER})


@pytest.mark.parametrize("lock", ["BEGIN IMMEDIATE", "BEGIN; SELECT * FROM sqlite_master"])
def test_a_locked_file_is_waited_out(hive, hcatsync, target, loaded, lock):
    with contextlib.closing(sqlite3.connect(target.path, isolation_level=None)) as other:
        other.executescript(lock)
        daemon = hcatsync.start()
        daemon.feed([hive.create("s.u", AB)])
        daemon.until_logged("locked")
        assert hcatsync.parked() == []
    daemon.until(lambda: "s.u" in target.tables(), "the table")
    assert daemon.stop() == 0


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_a_file_that_is_removed_is_noticed_before_anything_is_acknowledged(hive, hcatsync, target, mode):
    target.query(f"PRAGMA journal_mode = {mode}")
    daemon = hcatsync.start()
    daemon.feed([hive.create("s.t", AB)])
    daemon.until(lambda: "s.t" in target.tables(), "the first table")
    target.close()
    target.path.unlink()
    daemon.feed([hive.create("s.u", AB)])
    daemon.until(target.path.exists, "a new file")
    target.__init__(target.path)
    daemon.until(lambda: "s.u" in target.tables(), "the second table")


def test_each_table_of_a_batch_is_held_by_its_own_dependents(hive, target):
    """They are all found in one pass over the schema."""
    names = [f"s.t{number}" for number in range(6)]
    hive.start_with(dict.fromkeys(names, AB))
    target.connection.executescript(
        """CREATE VIEW v AS SELECT a FROM [S.T1]; CREATE TABLE child (a References 's.t3' (a));
           CREATE TRIGGER feed AFTER INSERT ON child BEGIN DELETE FROM `s.t4`; END"""
    )
    for name in names:
        hive.drop(name)
    assert set(hive.parked()) == set(target.tables()) - {"child"} == {"s.t1", "s.t3", "s.t4"}


def test_a_file_that_cannot_grow_is_waited_out(hive, hcatsync, target, loaded):
    daemon = hcatsync.start()
    daemon.feed([hive.create("s.u", AB)])
    daemon.until(lambda: "s.u" in target.tables(), "the first table")

    _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (target.path.stat().st_size, hard))
    daemon.feed([hive.create("s.w", AB)])
    daemon.until_logged("disk")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (hard, hard))
    daemon.until(lambda: "s.w" in target.tables(), "the second table")
    assert (daemon.stop(), hcatsync.parked()) == (0, [])


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("UPDATE hcatsync_format SET version = 99", "newer"),
        ("DELETE FROM hcatsync_format", "damaged"),
        ("DROP TABLE hcatsync_entries", "damaged"),
    ],
)
def test_a_newer_or_damaged_registry_is_refused(hive, hcatsync, target, loaded, statement, message):
    target.query(statement)
    before = target.path.read_bytes()
    hive.create("s.u", AB)
    assert message in hive.sync(status=1)
    result = hcatsync("validate", "--connect", status=1)
    assert message in result.out + result.log
    assert target.path.read_bytes() == before


def test_a_file_that_is_no_database_is_left_alone(hive, target):
    target.path.write_text("someone's notes\n" * 100)
    hive.create("s.t", AB)
    assert f"{target.path}: file is not a database" in hive.sync(status=1)
    assert target.path.read_text() == "someone's notes\n" * 100


def test_a_missing_folder_is_named(hcatsync, target):
    hcatsync.configure(target.sink(path="nowhere/target.db"))
    assert "nowhere: No such file or directory" in hcatsync.once(status=1).log


def test_only_a_run_creates_the_file(hive, hcatsync, target):
    target.path.unlink()
    hive.create("s.t", AB)
    assert "CREATE TABLE" in hcatsync.once(hive.events, "--dry-run").out
    hcatsync("validate", "--connect")
    hcatsync("status")
    assert not target.path.exists()
    hive.sync()
    assert target.path.exists()


def assert_rejects(target, name, **values):
    with pytest.raises(sqlite3.IntegrityError):
        target.insert(name, **values)


def test_constraints_hold_through_a_rebuild_and_a_rename_and_then_go(hcatsync, target):
    hcatsync.configure(target.sink())
    hcatsync.once(keys.FAMILY)
    target.query("PRAGMA foreign_keys = ON")
    target.insert("s.parent", id=1, code="a")
    target.insert("s.child", id=1, parent=1)
    before = target.fingerprint()
    hcatsync.once(keys.FAMILY)
    assert target.fingerprint() == before

    hcatsync.once([keys.table("elder", "id bigint", "code string", former="parent")])
    assert_rejects(target, "s.elder", id=1, code="b")
    assert_rejects(target, "s.elder", id=2, code="a")
    assert_rejects(target, "s.elder", id=None, code="b")
    assert_rejects(target, "s.child", id=None, parent=1)
    assert_rejects(target, "s.child", id=2, parent=2)
    target.insert("s.child", id=2, parent=1)

    hcatsync.once([keys.constraints("child"), keys.constraints("elder")])
    target.insert("s.child", id=None, parent=9)
    target.insert("s.elder", id=1, code="a")
    assert target.rows("s.child", "id") == [(None,), (1,), (2,)]


def test_a_dropped_parent_leaves_no_foreign_key_behind(hcatsync, target):
    hcatsync.configure(target.sink())
    hcatsync.once(keys.FAMILY)
    target.insert("s.child", id=1)
    hcatsync.once([keys.drop("parent")])
    target.query("PRAGMA foreign_keys = ON")
    target.insert("s.child", id=2, parent=7)
    assert_rejects(target, "s.child", id=None)
    assert target.rows("s.child", "id") == [(1,), (2,)]


def test_a_constraint_that_the_rows_break_is_parked(hcatsync, target, loaded):
    target.insert("s.t", a=1, b="again")
    assert "UNIQUE" in hcatsync.once([keys.constraints("t", pk=("primary_key", "a"))], status=3).log
    assert sorted(target.rows("s.t", "b")) == [("again",), ("one",)]
    assert list(target.tables()) == ["s.t"]


def test_diff_reads_the_real_catalog_and_a_fix_leaves_nothing(hcatsync, target, stand_in):
    def diff(status):
        rows = hcatsync("diff", "--format", "json", status=status).rows
        return {(row["objname"], row["objattrib"], row["status"]) for row in rows}

    hcatsync.configure(target.sink(), metastore=stand_in.block)
    for name in ("same", "altered", "missing", "extra"):
        stand_in.create(f"s.{name}", AB)
    hcatsync("sync")
    assert diff(0) == set()

    stand_in.drop("s.extra")
    target.connection.executescript('ALTER TABLE "s.altered" RENAME b TO mine; DROP TABLE "s.missing"')
    assert diff(3) == {
        ("altered", "b", "MISSING"),
        ("missing", None, "MISSING"),
        ("extra", None, "LEFT_OVER"),
    }
    hcatsync("diff", "--fix")
    assert diff(0) == set()
    assert target.tables() == dict.fromkeys(["s.same", "s.missing"], target.shape(AB)) | {
        "s.altered": target.shape([AB[0], "mine string", AB[1]])
    }
