"""Queries that Hive would answer wrongly, if it were asked in the plain way."""

import contextlib
import functools

import pytest
from support.fdw import add_server, literal
from support.plans import SKIPS_FILES, foreign_scans, plan_of

pytestmark = [pytest.mark.servers, pytest.mark.one_postgres]

COLUMNS = "id int, s string, d double, big bigint, c char(3), ts timestamp, dt date"
ROWS = [
    "1, 'a', CAST('NaN' AS double), 9223372036854775807, 'a', '1969-12-31 23:59:58.000001', '0001-01-01'",
    "2, '\\uffff', 1.5D, 9223372036854775807, 'b ', '2024-02-29 00:00:00.000001', '1582-10-04'",
    "3, '😀', -0.0D, 9223372036854775807, 'c', '2024-02-29 00:00:00.000999', '2024-02-29'",
]


@pytest.fixture(scope="module")
def hive_files():
    """Gives a warehouse's database with a table of each format, which was altered after it got ROWS."""

    @functools.cache
    def database_in(warehouse):
        database = warehouse.new_database()
        for form in ("orc", "parquet"):
            table = f"{database}.in_{form}"
            warehouse.query(f"CREATE EXTERNAL TABLE {table} ({COLUMNS}) STORED AS {form}")
            warehouse.query(f"INSERT INTO {table} VALUES ({'), ('.join(ROWS)})")
            warehouse.query(f"ALTER TABLE {table} ADD COLUMNS (added int)")
            warehouse.query(f"ALTER TABLE {table} CHANGE id id bigint")
        return database

    return database_in


@pytest.fixture(params=["orc", "parquet"])
def db(request, fdw, each_hs2, hive_files):
    add_server(fdw, each_hs2, **SKIPS_FILES)
    columns = COLUMNS.replace("string", 'text COLLATE "C"').replace("double", "float8")
    columns = columns.replace("id int", "id bigint")
    fdw.query(
        f"""CREATE FOREIGN TABLE t ({columns}, added int)
                SERVER hive OPTIONS (database '{hive_files(each_hs2)}', "table" 'in_{request.param}')"""
    )
    return fdw


def declare(database, hive_db, table):
    database.query(f"CREATE FOREIGN TABLE {table} SERVER hive OPTIONS (database '{hive_db}')")


def computed_by_hive(database, query):
    assert "Relations" in foreign_scans(plan_of(database, query))[0]
    return database.query(query)


def test_no_file_is_skipped_that_has_a_matching_row(db):
    expected = {
        "s = '\uffff'": [2],
        "s IN ('\uffff', 'x')": [2],
        "s = '😀'": [3],
        "s > 'b'": [2, 3],
        "d = 1.5": [2],
        "d = 0": [3],
        "d > 2": [1],
        "c = 'b'": [2],
        "ts = '2024-02-29 00:00:00.000999'": [3],
        "ts > '2024-02-29'": [2, 3],
        "ts <= '1969-12-31 23:59:58.000001'": [1],
        "dt <= '0001-01-01'": [1],
        "s IS NULL AND id > 0": [],
        "added IS NULL": [1, 2, 3],
        "id = 7 OR added IS NULL": [1, 2, 3],
        "id < 4294967297": [1, 2, 3],
        "id <> 4294967297": [1, 2, 3],
    }
    assert {test: [n for (n,) in db.query(f"SELECT id FROM t WHERE {test}")] for test in expected} == expected


def test_a_sum_does_not_wrap_around_and_strings_are_in_the_order_of_their_bytes(db):
    query = "SELECT sum(big), min(s), max(s), min(dt)::text, max(ts)::text FROM t"
    query += " WHERE d < 2 AND s IN ('\uffff', '😀') AND ts > '2024-02-29'"
    expected = (2 * (2**63 - 1), "\uffff", "😀", "1582-10-04", "2024-02-29 00:00:00.000999")
    assert computed_by_hive(db, query) == [expected]


def test_the_widest_range_does_not_use_up_the_memory_of_hive(db):
    for lowest in (-(2**63), -5, 2**63 - 3):
        assert db.query(f"SELECT count(*) FROM t WHERE big BETWEEN {lowest} AND {2**63 - 1}") == [(3,)]


def test_aggregates_come_from_the_rows_and_not_from_statistics(fdw, each_hs2, hive_db):
    table = f"{hive_db}.stale"
    is_acid = each_hs2.version == 4  # Hive 4 trusts the statistics of no other table.
    each_hs2.query(
        f"CREATE TABLE {table} (n int) STORED AS ORC TBLPROPERTIES ('transactional' = '{is_acid}')"
    )
    each_hs2.query(f"INSERT INTO {table} VALUES (1), (2)")
    statistics = "'lowValue' = '0', 'highValue' = '9', 'numNulls' = '1', 'numDVs' = '1'"
    each_hs2.query(f"ALTER TABLE {table} UPDATE STATISTICS FOR COLUMN n SET ({statistics})")
    query = "SELECT min(n), max(n), count(n) FROM"
    assert each_hs2.query(f"{query} {table}") == [[0, 9, 1]]
    add_server(fdw, each_hs2)
    declare(fdw, hive_db, "stale (n integer)")
    assert computed_by_hive(fdw, f"{query} stale") == [(1, 2, 2)]


def test_the_key_of_the_default_partition_is_null(fdw, each_hs2, hive_db):
    table = f"{hive_db}.keyed"
    each_hs2.query(f"CREATE EXTERNAL TABLE {table} (id int) PARTITIONED BY (s string, n int) STORED AS ORC")
    each_hs2.query("SET hive.exec.dynamic.partition.mode=nonstrict")
    rows = "(1, 'a', 1), (2, NULL, 2), (3, 'b', NULL), (4, 'b', NULL)"
    each_hs2.query(f"INSERT INTO {table} PARTITION (s, n) VALUES {rows}")
    each_hs2.query(f"ALTER TABLE {table} ADD PARTITION (s = 'without rows', n = 9)")
    add_server(fdw, each_hs2, **{"session.hive.optimize.metadataonly": "true"})
    declare(fdw, hive_db, "keyed (id int, s text, n int)")
    expected = {
        "s IS NULL": [2],
        "s IS NOT NULL": [1, 3, 4],
        "s <> 'a'": [3, 4],
        "s < 'b'": [1],
        "s NOT IN ('a', 'x')": [3, 4],
        "s LIKE '%H%'": [],
        "s = '__HIVE_DEFAULT_PARTITION__'": [],
        "s NOT IN ('__HIVE_DEFAULT_PARTITION__', 'a')": [3, 4],
        "s >= '__HIVE_DEFAULT_PARTITION__'": [1, 3, 4],
        "n IS NULL": [3, 4],
        "n <> 1": [2],
        "n IS NULL OR s IS NULL": [2, 3, 4],
        "n = 1 OR id > 2": [1, 3, 4],
    }
    got = {test: sorted(n for (n,) in fdw.query(f"SELECT id FROM keyed WHERE {test}")) for test in expected}
    assert got == expected
    groups = computed_by_hive(fdw, "SELECT s, max(n) FROM keyed GROUP BY s")
    assert set(groups) == {("a", 1), (None, 2), ("b", None)}
    greatest = computed_by_hive(fdw, 'SELECT id, max(s COLLATE "C") FROM keyed GROUP BY id')
    assert set(greatest) == {(1, "a"), (2, None), (3, "b"), (4, "b")}

    # A view does not say that its column is a key, so it shows the partition's name.
    each_hs2.query(f"CREATE VIEW {hive_db}.seen AS SELECT id, s FROM {table}")
    declare(fdw, hive_db, "seen (id int, s text)")
    fdw.query("CREATE TABLE copied AS TABLE seen")
    for test in [test for test in expected if "n " not in test]:
        query = f"SELECT id FROM {{}} WHERE {test} ORDER BY 1"
        assert fdw.query(query.format("seen")) == fdw.query(query.format("copied")), test


def test_a_quote_in_a_string_does_not_change_the_filter_of_partitions(fdw, each_hs2, hive_db, tmp_path):
    keys = ["a", "a' and p = 'b", 'a" or p <> "']
    each_hs2.query(f"CREATE EXTERNAL TABLE {hive_db}.t (id int) PARTITIONED BY (p string)")
    for number, key in enumerate(keys):
        (tmp_path / str(number)).mkdir()
        (tmp_path / f"{number}/rows").write_text(f"{number}\n")
        quoted = f'"{key}"' if "'" in key else f"'{key}'"
        each_hs2.query(
            f"ALTER TABLE {hive_db}.t ADD PARTITION (p = {quoted}) LOCATION 'file:{tmp_path}/{number}'"
        )
    add_server(fdw, each_hs2)
    declare(fdw, hive_db, "t (id int, p text)")
    for number, key in enumerate(keys):
        assert fdw.query("SELECT id FROM t WHERE p = %s", key) == [(number,)]
        assert fdw.query("SELECT id FROM t WHERE p IN (%s, 'none')", key) == [(number,)]


@pytest.mark.parametrize("is_partitioned", [False, True])
def test_the_numbers_of_a_csv_table_are_not_compared_as_strings(
    fdw, each_hs2, hive_db, tmp_path, is_partitioned
):
    (tmp_path / "rows").write_text("7,9.50,true\n007,100.00,false\n10,20.00,false\n")
    serde, place = (
        "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'",
        f"LOCATION 'file:{tmp_path}'",
    )
    create = f"CREATE EXTERNAL TABLE {hive_db}.t (id int, amount decimal(10,2), b boolean)"
    if is_partitioned:
        each_hs2.query(f"{create} PARTITIONED BY (p int) {serde}")
        each_hs2.query(f"ALTER TABLE {hive_db}.t ADD PARTITION (p = 1) {place}")
    else:
        each_hs2.query(f"{create} {serde} {place}")
    add_server(fdw, each_hs2)
    declare(fdw, hive_db, "t (id int, amount numeric(10,2), b boolean)")
    assert fdw.query("SELECT min(amount), max(amount) FROM t") == [(9.5, 100)]
    assert fdw.query("SELECT id FROM t WHERE NOT b AND amount > 15.5") == [(7,), (10,)]
    assert fdw.query("SELECT id, count(*) FROM t GROUP BY id ORDER BY id") == [(7, 2), (10, 1)]


def test_a_view_with_partition_keys_can_be_filtered(fdw, each_hs2, hive_db):
    each_hs2.query(f"CREATE VIEW {hive_db}.v PARTITIONED ON (p) AS SELECT 1 AS id, 'a' AS p")
    add_server(fdw, each_hs2)
    declare(fdw, hive_db, "v (id int, p text)")
    assert fdw.query("SELECT p FROM v WHERE id = 1") == [("a",)]


def test_aggregates_need_no_cost_based_optimizer(fdw, each_hs2, hive_files):
    add_server(fdw, each_hs2, **{"session.hive.cbo.enable": False})
    fdw.query(
        f"CREATE FOREIGN TABLE in_orc (id bigint) SERVER hive OPTIONS (database '{hive_files(each_hs2)}')"
    )
    assert computed_by_hive(fdw, "SELECT count(*), max(id) FROM in_orc") == [(3, 3)]


def test_a_struct_may_have_the_name_of_its_table(fdw, each_hs2, hive_db, tmp_path):
    (tmp_path / "rows").write_text("outer\x01inner\x0299\x01other\x027\n")
    fields = "struct<city:string,n:int>"
    each_hs2.query(
        f"CREATE EXTERNAL TABLE {hive_db}.address (city string, address {fields}, t {fields})"
        f" LOCATION 'file:{tmp_path}'"
    )
    add_server(fdw, each_hs2)
    declare(fdw, hive_db, "address (city text, address jsonb, t jsonb)")
    assert fdw.query("TABLE address") == [("outer", {"city": "inner", "n": 99}, {"city": "other", "n": 7})]


def test_a_job_keeps_the_nulls_in_a_nested_value_of_parquet(fdw, hs2, hive_db):
    """Hive 3.1 cannot write them."""
    values = "array(CAST(NULL AS double), 1.5D) AS a, map('k', CAST(NULL AS bigint)) AS m"
    hs2.query(f"CREATE EXTERNAL TABLE {hive_db}.t STORED AS PARQUET AS SELECT {values}")
    add_server(fdw, hs2, **{"session.hive.fetch.task.conversion": "none"})
    declare(fdw, hive_db, "t (a float8[], m jsonb)")
    assert fdw.query("TABLE t") == [([None, 1.5], {"k": None})]


def test_a_scan_of_a_transactional_table_keeps_its_snapshot(fdw, hs2, hive_db):
    """A column of this type would otherwise be read without a job, and without Hive 4's cache."""
    table = f"{hive_db}.t"
    hs2.query(
        f"CREATE TABLE {table} (a array<array<int>>) PARTITIONED BY (p int) STORED AS ORC"
        " TBLPROPERTIES ('transactional' = 'true')"
    )
    hs2.query(
        f"INSERT INTO {table} SELECT array(array(n)), n DIV 300"
        " FROM (SELECT posexplode(split(space(599), ' ')) AS (n, blank)) numbers"
    )
    add_server(fdw, hs2)
    declare(fdw, hive_db, "t (a jsonb)")
    with contextlib.closing(fdw.connect()) as connection, connection.cursor() as session:
        session.execute("DECLARE c CURSOR FOR TABLE t; FETCH 1 FROM c")
        hs2.query(f"ALTER TABLE {table} DROP PARTITION (p = 1)")
        session.execute("FETCH ALL FROM c")
        assert session.rowcount == 599


def test_a_nested_column_that_is_declared_as_text_can_be_null(fdw, each_hs2, hive_db):
    each_hs2.query(f"CREATE EXTERNAL TABLE {hive_db}.lists (a array<int>)")
    each_hs2.query(f"INSERT INTO {hive_db}.lists SELECT array(array(1))[1]")
    add_server(fdw, each_hs2)
    declare(fdw, hive_db, "lists (a text)")
    assert fdw.query("SELECT a FROM lists WHERE a IS NULL") == [(None,)]
    assert fdw.query("SELECT count(a), count(*) FROM lists") == [(0, 1)]


def test_a_string_never_becomes_hiveql(fdw, each_hs2, hive_db):
    texts = ["${hiveconf:hive.execution.engine}", "' OR ''='", "\\", "\\u0041", "a\n-- b", "/* ; */", '"`']
    hexes = ", ".join(f"'{text.encode().hex()}'" for text in [*texts, "A"])
    each_hs2.query(
        f"""CREATE VIEW {hive_db}.texts AS
            SELECT decode(unhex(h), 'UTF-8') AS s FROM (SELECT explode(array({hexes})) AS h) hexes"""
    )
    add_server(fdw, each_hs2)
    declare(fdw, hive_db, "texts (s text)")
    query = f"SELECT count(*) FROM texts WHERE s IN ({', '.join(map(literal, texts))})"
    assert computed_by_hive(fdw, query) == [(len(texts),)]
