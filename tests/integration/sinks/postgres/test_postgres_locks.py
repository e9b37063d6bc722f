"""No user's transaction fails because of our locks, and a change that stays parked takes no exclusive one."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers.process import wait_until
from support.targets import only

COLUMNS = ["a int", "b int", "c int"]
WIDER = ["a bigint", "b int", "c int"]


@contextlib.contextmanager
def session(postgres, role="sync"):
    with contextlib.closing(postgres.connect(role)) as connection:
        connection.autocommit = True
        yield connection.cursor()


def waiters(postgres):
    query = "SELECT pid FROM pg_stat_activity WHERE datname = %s AND wait_event_type = 'Lock'"
    return postgres.query(query, postgres.name, role="postgres")


def reading(*names):
    """Locks them as a query does, also if they are foreign tables that cannot be read."""
    return "".join(f"CREATE TEMP VIEW reads_{name[2:]} AS SELECT FROM {name};" for name in names)


def stall_after(postgres, name):
    """An event trigger stands in for a long statement on that table, which ends once s.go has a row."""
    postgres.query(
        f"""CREATE TABLE s.go (); GRANT SELECT ON s.go TO sync;
            CREATE FUNCTION stall() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
              WHILE EXISTS (SELECT FROM pg_event_trigger_ddl_commands() WHERE object_identity = '{name}')
                AND NOT EXISTS (SELECT FROM s.go) LOOP PERFORM pg_sleep(0.005); END LOOP; END $$;
            CREATE EVENT TRIGGER stall ON ddl_command_end EXECUTE FUNCTION stall()""",
        role="postgres",
    )


def is_stalled(postgres):
    query = "SELECT pid FROM pg_stat_activity WHERE datname = %s AND wait_event = 'PgSleep'"
    return postgres.query(query, postgres.name, role="postgres")


@only(["plain", "foreign"])
def test_a_table_that_inherits_from_ours_is_not_waited_for(hive, hcatsync, postgres):
    """We would hold the parent meanwhile, which the reader of the child may want next."""
    hive.start_with({"s.t": COLUMNS})
    postgres.query("CREATE TABLE s.kid () INHERITS (s.t); CREATE TABLE s.grandchild () INHERITS (s.kid)")
    with session(postgres) as report, ThreadPoolExecutor() as pool:
        report.execute(f"BEGIN; {reading('s.grandchild')}")
        hive.alter("s.t", [*COLUMNS, "d int"])
        run = pool.submit(hcatsync.once, hive.take(), status=3)
        while not run.done():
            assert not waiters(postgres)
        assert "holds a lock" in run.result().log
    hive.sync()
    assert hive.columns()["s.t"][-1] == "d"


@only(["plain", "foreign"])
@pytest.mark.parametrize("ours", ["1h", "1ms"])
def test_a_report_that_waits_for_us_is_never_the_victim(hive, hcatsync, postgres, target, ours):
    """If we waited, the report's check would find the deadlock; or ours would, at once, if it came first."""
    free, held = [f"s.free{n}" for n in range(16)], [f"s.held{n}" for n in range(12)]
    hive.start_with(dict.fromkeys([*free, *held, "s.last"], COLUMNS))
    stall_after(postgres, free[-1])
    postgres.query(f"ALTER DATABASE {postgres.name} SET deadlock_timeout = '{ours}'", role="postgres")
    with session(postgres, "postgres") as report, ThreadPoolExecutor() as pool:
        report.execute(f"BEGIN; SET LOCAL deadlock_timeout = '400ms'; {reading(*held)}")
        for name in [*free, *held, "s.last"]:
            hive.alter(name, WIDER)
        run = pool.submit(hcatsync.once, hive.take(), status=3)
        wait_until(lambda: is_stalled(postgres), "the long statement")
        query = pool.submit(report.execute, reading(free[0]))
        wait_until(lambda: waiters(postgres), "the report to wait")
        postgres.query("INSERT INTO s.go DEFAULT VALUES", role="postgres")
        query.result()
        assert "deadlock" not in run.result().log
        assert {row["object"] for row in hcatsync.parked()} == set(held)
        report.execute("ROLLBACK")
    hive.sync()
    assert all(postgres.tables()[name] == target.shape(WIDER) for name in [*free, *held, "s.last"])


BEYOND_THE_TABLE = {
    "its view": ("CREATE VIEW s.v AS SELECT a FROM s.t", reading("s.v")),
    "what its view reads": ("CREATE VIEW s.v AS SELECT a FROM s.t, s.mine", "TRUNCATE s.mine;"),
    "a foreign key": ("ALTER TABLE s.t ADD FOREIGN KEY (a) REFERENCES s.mine", reading("s.mine")),
}


@only(["plain"])
@pytest.mark.parametrize("case", BEYOND_THE_TABLE)
def test_we_also_yield_for_the_locks_that_a_change_takes_beyond_its_table(hive, hcatsync, postgres, case):
    """Our deadlock_timeout is so short that any wait of ours would end as a deadlock."""
    hive.start_with({"s.first": COLUMNS, "s.t": COLUMNS})
    building, holding = BEYOND_THE_TABLE[case]
    postgres.query(f"CREATE TABLE s.mine (id int PRIMARY KEY); {building}")
    stall_after(postgres, "s.first")
    postgres.query(f"ALTER DATABASE {postgres.name} SET deadlock_timeout = '1ms'", role="postgres")
    with session(postgres, "postgres") as user, ThreadPoolExecutor() as pool:
        logged = len(postgres.server.log())
        hive.alter("s.first", WIDER)
        hive.alter("s.t", WIDER)
        run = pool.submit(hcatsync.once, hive.take(), status=3)
        wait_until(lambda: is_stalled(postgres), "the long statement")
        query = pool.submit(
            user.execute, f"BEGIN; SET LOCAL deadlock_timeout = '1h'; {holding} TABLE s.first"
        )
        wait_until(lambda: waiters(postgres), "the user to wait")
        postgres.query("INSERT INTO s.go DEFAULT VALUES", role="postgres")
        query.result()
        assert "deadlock" not in run.result().log
        assert [row["object"] for row in hcatsync.parked()] == ["s.t"]
        assert "hcatsync yields" in postgres.server.log()[logged:]


@only(["plain"])
def test_a_row_that_comes_after_we_looked_is_not_dropped(hive, hcatsync, postgres, target):
    hive.start_with({"s.first": COLUMNS, "s.t": COLUMNS, "s.u": COLUMNS})
    target.insert("s.u", a=1)
    stall_after(postgres, "s.first")
    hive.alter("s.first", WIDER)
    hive.drop("s.t")
    hive.alter("s.u", COLUMNS[:1])
    with ThreadPoolExecutor() as pool:
        run = pool.submit(hcatsync.once, hive.take(), status=3)
        wait_until(lambda: is_stalled(postgres), "the long statement")
        postgres.query("INSERT INTO s.t VALUES (1); UPDATE s.u SET c = 3")
        postgres.query("INSERT INTO s.go DEFAULT VALUES", role="postgres")
        run.result()
    assert (target.rows("s.t", "a"), target.rows("s.u", "c")) == ([(1,)], [(3,)])


@only(["plain"])
def test_a_change_that_will_fail_does_not_ask_for_the_table(hive, postgres, target):
    """If it did, the reader's lock would be the reason."""
    hive.start_with({"s.values": COLUMNS, "s.viewed": COLUMNS, "s.indexed": COLUMNS})
    target.insert("s.values", a=1, c=3)
    postgres.query(
        """CREATE VIEW s.theirs AS SELECT a FROM s.viewed; ALTER VIEW s.theirs OWNER TO analyst;
           CREATE VIEW s.ours AS SELECT a FROM s.viewed; CREATE INDEX mine ON s.indexed (a);
           ALTER VIEW s.ours OWNER TO sync""",
        role="postgres",
    )
    target.query(f"BEGIN; {reading('s.values', 's.indexed')}; TABLE s.ours")
    hive.alter("s.values", COLUMNS[:1])
    hive.alter("s.viewed", WIDER)
    hive.alter("s.indexed", ["first int", *COLUMNS])
    parked = hive.parked()
    assert "column c" in parked["s.values"] and "s.theirs" in parked["s.viewed"]
    assert "s.mine" in parked["s.indexed"]


@only(["plain"])
def test_a_view_that_does_not_compile_is_not_tried_at_each_retry(hive, hcatsync, postgres):
    hive.start_with({"s.t": COLUMNS})
    postgres.query(
        """CREATE SEQUENCE s.drops; GRANT ALL ON s.drops TO sync;
           CREATE FUNCTION count_drop() RETURNS event_trigger LANGUAGE plpgsql
             AS $$ BEGIN PERFORM nextval('s.drops'); END $$;
           CREATE EVENT TRIGGER count_drop ON sql_drop WHEN TAG IN ('DROP VIEW')
             EXECUTE FUNCTION count_drop()""",
        role="postgres",
    )
    postgres.query("CREATE VIEW s.sums AS SELECT a + 1 AS next FROM s.t")
    daemon = hcatsync.start()
    daemon.feed([hive.alter("s.t", ["a string", *COLUMNS[1:]])])
    retried = (
        "SELECT 1 FROM hcatsync.entries WHERE space = 'parked' AND (value::json ->> 'attempts')::int > 1"
    )
    daemon.until(lambda: postgres.query(retried), "a retry")
    assert postgres.query("SELECT last_value, is_called FROM s.drops") == [(1, True)]
    postgres.query("CREATE OR REPLACE VIEW s.sums AS SELECT length(a::text) AS next FROM s.t")
    daemon.until(lambda: not hcatsync.parked(), "the change")


@only(["plain"])
def test_a_key_that_the_rows_violate_does_not_ask_for_the_table(hive, hcatsync, target):
    """If it did, the reader's lock would be the reason."""
    hive.start_with({"s.t": COLUMNS})
    target.query("INSERT INTO s.t VALUES (1), (1)")
    target.query("BEGIN; TABLE s.t")
    key = {"name": "once", "kind": "unique", "columns": ["a"]}
    change = {"change": "constraints", "database": "s", "table": "t", "constraints": [key]}
    assert "the stored rows violate" in hcatsync.once([change], status=None).log


@only(["foreign"])
def test_among_many_quick_changes_only_the_tables_in_use_are_parked(hive, postgres, target):
    names = [f"s.t{number}" for number in range(40)]
    hive.start_with(dict.fromkeys(names, COLUMNS))
    target.query(f"BEGIN; {reading('s.t7', 's.t33')}")
    logged = len(postgres.server.log())
    for name in names:
        hive.alter(name, WIDER)
    assert set(hive.parked()) == {"s.t7", "s.t33"}
    assert "hcatsync yields" in postgres.server.log()[logged:]
    hive.assert_tables(dict.fromkeys(names, WIDER) | dict.fromkeys(["s.t7", "s.t33"], COLUMNS))


@only(["plain"])
def test_a_lock_on_the_new_name_does_not_part_a_view_from_its_renamed_table(hive, postgres, target):
    hive.start_with({"s.old": COLUMNS, "s.new": COLUMNS})
    target.create_view("desk.v", "s.old", "a")
    hive.drop("s.new")
    hive.rename("s.old", "s.new", COLUMNS)
    with session(postgres) as user:
        user.execute("BEGIN; SELECT FROM s.new")
        hive.sync(status=3)
    hive.sync()
    assert target.source_of("desk.v") == "s.new" and list(target.tables()) == ["s.new"]
