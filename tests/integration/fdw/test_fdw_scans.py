"""Scans within larger plans, on a real Hive: parameters, rescans, cursors, locks and partitions."""

import concurrent.futures
import contextlib

import psycopg2
import pytest
from servers.process import memory_kb, wait_until
from support.fdw import add_server
from support.plans import GENERIC, foreign_scans, plan_of
from support.program import IS_SANITIZED

pytestmark = pytest.mark.servers

COUNT = 3000
LOOPS_ONLY = "SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off"


@pytest.fixture(scope="module")
def numbers(hs2, tmp_path_factory):
    """A database whose two tables have the numbers up to COUNT. The second of the days cannot be read."""
    database = hs2.new_database()
    folder = tmp_path_factory.mktemp("numbers")
    for day in ("2024-01-01", "2024-01-02"):
        (folder / day).mkdir()
    (folder / "2024-01-01/rows").write_text("".join(f"{n}\1{n:0100}\n" for n in range(1, COUNT + 1)))
    (folder / "2024-01-02/rows.gz").write_text("This is not compressed.")
    columns = "(n int, padded string)"
    hs2.query(f"CREATE EXTERNAL TABLE {database}.numbers {columns} LOCATION 'file:{folder}/2024-01-01'")
    hs2.query(f"CREATE EXTERNAL TABLE {database}.days {columns} PARTITIONED BY (day date, name string)")
    for day in ("2024-01-01", "2024-01-02"):
        partition = f"PARTITION (day = '{day}', name = '{day}') LOCATION 'file:{folder}/{day}'"
        hs2.query(f"ALTER TABLE {database}.days ADD {partition}")
    return database


@pytest.fixture
def db(fdw, hs2, numbers):
    add_server(fdw, hs2)
    fdw.query(
        f"""CREATE FOREIGN TABLE numbers (n integer, padded text) SERVER hive OPTIONS (database '{numbers}');
            CREATE FOREIGN TABLE days (n integer, day date, name text)
                SERVER hive OPTIONS (database '{numbers}');
            CREATE TABLE few AS SELECT k, 0 AS seen FROM generate_series(1, 3) AS k"""
    )
    return fdw


def run(db, query, setup=""):
    """The rows, and how many statements each scan sent."""
    with contextlib.closing(db.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute(f"{setup}; EXPLAIN (ANALYZE, FORMAT JSON) CREATE TEMP TABLE result AS {query}")
        scans = foreign_scans(cursor.fetchone()[0][0]["Plan"])
        cursor.execute("TABLE result")
        return sorted(cursor), [scan["Remote Statements"] for scan in scans]


def test_hive_prunes_partitions_by_values_that_are_known_only_at_the_start(db):
    with pytest.raises(psycopg2.Error, match="not a gzip file"):
        db.query("SELECT n FROM days")
    db.query("""ALTER SERVER hive OPTIONS ("session.hive.mapred.mode" 'strict')""", role="postgres")
    with pytest.raises(psycopg2.Error, match="without a partition filter"):
        db.query("SELECT n FROM days")
    for test in ["day = ANY ($1)", "day < current_date - (current_date - date '2024-01-02')", "name < $2"]:
        prepare = f"PREPARE p(date[], text) AS SELECT n FROM days WHERE n = (SELECT 7) AND {test}"
        assert db.query(f"{GENERIC}; {prepare}; EXECUTE p('{{2024-01-01}}', '2024-01-02')") == [(7,)]


@pytest.mark.parametrize("work_mem", ["64kB", "4MB"])
def test_a_statement_that_has_come_twice_is_not_sent_again(db, work_mem):
    query = "SELECT k, (SELECT sum(n / k) FROM numbers WHERE padded <> '') FROM generate_series(1, 5) k"
    expected = [(k, sum(n // k for n in range(COUNT + 1))) for k in range(1, 6)]
    assert run(db, query, f"SET work_mem = '{work_mem}'") == (expected, [2])


def test_a_rescan_goes_on_where_the_scan_had_stopped(db):
    query = "SELECT x FROM unnest('{5,2000,1,3000,9999,7}'::int[]) x WHERE x IN (SELECT n FROM numbers"
    query += " WHERE padded <> '')"
    setup = f"{LOOPS_ONLY}; SET enable_hashagg = off; SET enable_sort = off; SET work_mem = 64"
    assert run(db, query, setup) == ([(1,), (5,), (7,), (2000,), (3000,)], [1])


def test_a_correlated_subquery_sends_each_new_value(db):
    query = "SELECT x, (SELECT padded::int FROM numbers WHERE n = x) FROM unnest('{2,2,2,NULL,3}'::int[]) x"
    rows, statements = run(db, f"SELECT coalesce(x, 0), padded FROM ({query}) found")
    assert (rows, statements) == ([(0, None), (2, 2), (2, 2), (2, 2), (3, 3)], [3])


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer holds on to memory that is freed")
def test_memory_does_not_grow_with_rescans(db):
    ones = "SELECT sign(generate_series(1, 300000))::int AS x"
    query = f"SELECT (SELECT padded FROM numbers WHERE n = x) FROM ({ones}) ones"
    with contextlib.closing(db.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute(f"DECLARE c CURSOR FOR {query}")
        sizes = []
        for count in (1000, 200000):
            cursor.execute(f"MOVE {count} c")
            assert cursor.rowcount == count
            sizes.append(memory_kb(connection.get_backend_pid(), "RssAnon"))
    assert sizes[1] - sizes[0] < 500


def test_a_plain_scan_keeps_no_rows(db):
    with contextlib.closing(db.connect("postgres")) as connection:
        cursor = connection.cursor()
        cursor.execute("SET work_mem = '1GB'; DECLARE c CURSOR FOR SELECT * FROM numbers")
        sizes = []
        for count in (1, 1, COUNT - 3):
            cursor.execute(f"MOVE {count} c; SELECT sum(used_bytes) FROM pg_backend_memory_contexts")
            sizes.append(cursor.fetchone()[0])
    assert sizes[2] - sizes[1] < COUNT * 10


def test_a_value_is_evaluated_only_where_postgresql_would(db):
    prepare = "PREPARE p(integer) AS SELECT n FROM numbers WHERE n < 3 AND ($1 = 0 OR n = 10 / $1)"
    assert db.query(f"{GENERIC}; {prepare}; EXECUTE p(0)") == [(1,), (2,)]


def test_a_limit_is_dropped_with_a_condition_that_turns_out_too_long(db):
    prepare = "PREPARE p(integer[]) AS SELECT n FROM numbers WHERE n = ANY ($1) LIMIT 1"
    members = ",".join(map(str, range(COUNT, 50000)))
    assert db.query(f"{GENERIC}; {prepare}; EXECUTE p('{{{members}}}')") == [(COUNT,)]


def test_two_foreign_tables_are_joined_while_both_are_open(db):
    query = "SELECT a.n, b.padded::int FROM numbers a JOIN numbers b ON a.n = b.n + 2998"
    for setup in ("", LOOPS_ONLY):
        assert run(db, f"{query} WHERE a.n > 2900", setup) == ([(2999, 1), (3000, 2)], [1, 1])


def test_cursors_scroll_and_outlast_their_transaction(db):
    with contextlib.closing(db.connect()) as connection:
        cursor = connection.cursor()

        def fetch(what):
            cursor.execute(f"FETCH {what}")
            return [n for (n,) in cursor]

        cursor.execute("DECLARE back SCROLL CURSOR WITH HOLD FOR SELECT n FROM numbers")
        cursor.execute("DECLARE held CURSOR WITH HOLD FOR SELECT n FROM numbers")
        assert (fetch("3 back"), fetch("2 held"), fetch("BACKWARD 2 back")) == ([1, 2, 3], [1, 2], [2, 1])
        connection.commit()
        assert (fetch("LAST back"), fetch("ALL held")) == ([COUNT], list(range(3, COUNT + 1)))


def test_a_foreign_table_can_be_a_partition(db):
    db.query(
        """CREATE TABLE whole (padded text, n integer) PARTITION BY RANGE (n);
           CREATE TABLE recent PARTITION OF whole FOR VALUES FROM (5000) TO (MAXVALUE);
           ALTER TABLE whole ATTACH PARTITION numbers FOR VALUES FROM (1) TO (5000);
           INSERT INTO whole VALUES ('9', 6000)"""
    )
    query = "SELECT tableoid::regclass::text, right(whole::text, 7) FROM whole WHERE n >= 3000 LIMIT 5"
    assert db.query(query) == [("numbers", "0,3000)"), ("recent", "9,6000)")]
    query = "SELECT n, count(*) FROM whole WHERE n >= 3000 GROUP BY n"
    setup = "SET enable_partitionwise_aggregate = on"
    assert "Relations" in foreign_scans(plan_of(db, query, setup))[0]
    assert run(db, query, setup) == ([(3000, 1), (6000, 1)], [1])


def test_system_columns_have_the_values_of_a_row_without_a_place(db):
    query = "SELECT n, ctid::text, xmin::text, cmax::text, tableoid::regclass::text FROM numbers WHERE n = 1"
    assert db.query(query) == [(1, "(4294967295,0)", "0", "0", "numbers")]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT k, seen, n FROM few JOIN numbers ON n = k WHERE n = 2 FOR UPDATE OF few", (2, 5, 2)),
        (
            "UPDATE few SET seen = (SELECT count(*) FROM numbers WHERE n <= seen) WHERE k = 2 RETURNING *",
            (2, 5),
        ),
    ],
)
def test_a_local_row_that_changes_meanwhile_is_checked_again(db, query, expected):
    with concurrent.futures.ThreadPoolExecutor() as pool, contextlib.closing(db.connect()) as writer:
        writer.cursor().execute("UPDATE few SET seen = 5")
        waiting = pool.submit(db.query, query)
        wait_until(lambda: waiting.done() or db.query("SELECT 1 FROM pg_locks WHERE NOT granted"), "the lock")
        writer.commit()
        assert waiting.result() == [expected]


def test_explain_shows_the_value_of_a_parameter_only_to_a_superuser(db):
    db.query(
        """CREATE TABLE secret AS SELECT 1234 AS code;
           CREATE VIEW shown WITH (security_barrier) AS SELECT padded FROM numbers WHERE n <> (TABLE secret);
           GRANT SELECT ON shown TO analyst"""
    )
    for role, value in [("analyst", "?"), ("postgres", "1234")]:
        (scan,) = foreign_scans(plan_of(db, "TABLE shown", options="ANALYZE, VERBOSE", role=role))
        assert scan["Remote SQL"].endswith(f"WHERE `n` <> {value}")


def test_policies_and_barriers_hide_rows_from_functions_limits_and_aggregates(db):
    db.query(
        """CREATE TABLE guarded (n integer, padded text) PARTITION BY LIST (n);
           ALTER TABLE guarded ATTACH PARTITION numbers DEFAULT;
           ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
           CREATE POLICY even ON guarded USING (n % 2 = 0);
           CREATE VIEW barrier WITH (security_barrier) AS SELECT n FROM numbers WHERE n % 2 = 0;
           CREATE FUNCTION spy(n integer) RETURNS boolean COST 0.0001 LANGUAGE plpgsql
               AS 'BEGIN ASSERT n % 2 = 0; RETURN true; END';
           GRANT SELECT ON guarded, barrier TO analyst"""
    )
    for name in ("guarded", "barrier"):
        assert db.query(f"SELECT n FROM {name} WHERE spy(n) AND n < 5", role="analyst") == [(2,), (4,)]
        assert db.query(f"SELECT n FROM {name} LIMIT 2", role="analyst") == [(2,), (4,)]
        assert db.query(f"SELECT count(*) FROM {name}", role="analyst") == [(COUNT // 2,)]


def test_each_rescan_decides_who_computes_an_aggregate(db):
    """Hive takes only dates up to the year 9999."""
    days = "unnest('{2024-01-01, 10000-01-01, 2024-01-01, 10001-01-01}'::date[]) AS d"
    count = "SELECT count(*) FROM days WHERE name = '2024-01-01' AND (day = d OR n = 7)"
    query = f"SELECT ({count}) FROM {days}"
    assert db.query(query) == [(COUNT,), (1,), (COUNT,), (1,)]
    assert len(foreign_scans(plan_of(db, query))) == 1
    assert len(foreign_scans(plan_of(db, query, options="ANALYZE, VERBOSE"))) == 2


def test_a_whole_row_is_read_by_name(db, numbers):
    db.query(
        f"""CREATE FOREIGN TABLE turned (padded text, gone date, number integer OPTIONS (column_name 'n'))
                SERVER hive OPTIONS (database '{numbers}', "table" 'numbers');
            ALTER TABLE turned DROP gone"""
    )
    expected = [({"padded": f"{7:0100}", "number": 7},)]
    assert db.query("SELECT to_jsonb(t) FROM turned t WHERE number = 7") == expected
    assert db.query("SELECT to_jsonb(t) FROM turned t WHERE number = 7 FOR UPDATE") == expected


def test_a_column_of_another_type_in_hive_gives_the_right_rows_or_an_error(db):
    db.query("ALTER TABLE numbers ALTER n TYPE text")
    assert db.query("SELECT n FROM numbers WHERE n > '998' LIMIT 1") == [("999",)]
    assert db.query("SELECT max(n), count(*) FROM numbers WHERE n > '997'") == [("999", 2)]
    grouped = "SELECT n, count(*) + 1 FROM numbers WHERE n > '997' GROUP BY n HAVING min(n) <> '999'"
    assert db.query(grouped) == [("998", 2)]
    db.query("ALTER TABLE numbers ALTER n TYPE numeric(10)")
    assert db.query("SELECT sum(n) FROM numbers") == [(COUNT * (COUNT + 1) // 2,)]
    db.query("ALTER TABLE numbers ALTER n TYPE numeric(3)")
    with pytest.raises(psycopg2.Error, match='column "n"'):
        db.query("SELECT sum(n) FROM numbers")
