"""Iceberg and Delta tables, through Spark's real Thrift server, which keeps New York's time.

hcatsync makes the foreign tables from the metastore. Their rows are compared with a local table, whose values
are spelled out here. Spark's timestamp is an instant, which a column of type timestamp shows in UTC.
"""

import contextlib
import json
from typing import NamedTuple

import psycopg2
import pytest
from servers.metastore import Metastore
from servers.spark import Spark
from support.fdw import Warehouse, add_server, literal
from support.plans import foreign_scans, plan_of

pytestmark = pytest.mark.spark


def string(text):
    """As hex digits, so that no literal of ours is involved."""
    return f"CAST(X'{text.encode().hex()}' AS string)"


def alike(*texts):
    """Values that Spark and PostgreSQL cast from the same text."""
    return {string(text): text for text in texts}


class Column(NamedTuple):
    name: str
    spark_type: str
    type: str
    values: dict[str, str]  # an expression of Spark's: PostgreSQL's text


STRINGS = [
    "",
    " ",
    "a",
    "a ",
    "NULL",
    "é",
    "a😀b",
    "\uffff",
    "\ufffd",
    "it's",
    '"',
    "\\",
    "\\n",
    "a\nb\t",
    "50%",
]
STRINGS += ["${system:user.timezone}", "${nothing}", "' OR ''='", "\\u0041", "a;b -- c", "x" * 40 + "😀"]
AWKWARD = 'a"b\\c\n\x01😀'
FIRST_ONE_THIRTY, SECOND_ONE_THIRTY = "2021-11-07 05:30:00Z", "2021-11-07 06:30:00Z"  # in New York
LONG = "x" * 100  # more than a line of base64
WIDE = range(30)  # DESCRIBE shows 25 fields of a struct

COLUMNS = [
    Column("bo", "boolean", "boolean", alike("true", "false")),
    Column("ti", "tinyint", "smallint", alike("-128", "127", "0")),
    Column("si", "smallint", "smallint", alike("-32768", "32767")),
    Column("i", "int", "integer", alike("-2147483648", "2147483647", "7")),
    Column("bi", "bigint", "bigint", alike(str(-(2**63)), str(2**63 - 1), str(2**63 - 2))),
    Column("f", "float", "real", alike("0.1", "-0.0", "NaN", "Infinity", "3.4028235e38", "1.4e-45")),
    Column(
        "d", "double", "float8", alike("0.1", "-0.0", "NaN", "-Infinity", "1.7976931348623157e308", "5e-324")
    ),
    Column("n", "decimal(10,2)", "numeric(10,2)", alike("0", "-1.5", "99999999.99")),
    Column("wide", "decimal(38,10)", "numeric(38,10)", alike("0", "0.0000000001", "-" + "9" * 28 + ".5")),
    Column("s", "string", "text", alike(*STRINGS)),
    Column("v", "varchar(5)", "varchar(5)", alike("", "a ", "😀" * 5)),
    Column("c", "char(2)", "char(2)", alike("ab", "é😀")),
    Column("bin", "binary", "bytea", {"X''": "", "X'00FF10'": r"\x00ff10"}),
    Column(
        "dt",
        "date",
        "date",
        alike("0001-01-01", "1582-10-10", "1969-12-31", "9999-12-31")
        | {"'-0043-03-15'": "0044-03-15 BC", "'+10000-01-01'": "10000-01-01"},
    ),
    Column(
        "ntz",
        "timestamp_ntz",
        "timestamp",
        alike(
            "1000-02-28 12:00:00", "1969-12-31 23:59:59.999999", "2021-03-14 02:30:00", "2021-03-14 03:30:00"
        ),
    ),
    Column(
        "ts",
        "timestamp",
        "timestamp",
        {
            f"'{FIRST_ONE_THIRTY}'": "2021-11-07 05:30:00",
            f"'{SECOND_ONE_THIRTY}'": "2021-11-07 06:30:00",
            "'2021-11-07 05:45:00Z'": "2021-11-07 05:45:00",
            "'2021-03-14 07:30:00.000001Z'": "2021-03-14 07:30:00.000001",
            "'1970-01-01 04:59:59.999999Z'": "1970-01-01 04:59:59.999999",
            "'1000-02-28 12:00:00.999999Z'": "1000-02-28 12:00:00.999999",
            "'2021-03-14 02:30:00Z'": "2021-03-14 02:30:00",
        },
    ),
    Column(
        "strings",
        "array<string>",
        "text[]",
        {
            "array()": "{}",
            "array('')": '{""}',
            "array(NULL)": "{NULL}",
            f"array({string(AWKWARD)}, 'null', NULL)": '{"a\\"b\\\\c\n\x01😀","null",NULL}',
            f"array({string(chr(0xFFFD))})": "{\ufffd}",
        },
    ),
    Column(
        "floats", "array<float>", "real[]", {"array('0.1', 'NaN', '-0.0', '-Infinity')": "{0.1,NaN,-0,-inf}"}
    ),
    Column("decimals", "array<decimal(20,10)>", "numeric(20,10)[]", {"array(0, 0.0000000001)": "{0,1e-10}"}),
    Column("binaries", "array<binary>", "bytea[]", {"array(X'', X'00FF')": r'{"","\\x00ff"}'}),
    Column(
        "dates",
        "array<date>",
        "date[]",
        {"array('1582-10-10', '-0043-03-15', '+10000-01-01')": "{1582-10-10,0044-03-15 BC,10000-01-01}"},
    ),
    Column(
        "times",
        "array<timestamp_ntz>",
        "timestamp[]",
        {"array('2021-03-14 02:30:00.000001', '-0043-03-15')": "{2021-03-14 02:30:00.000001,0044-03-15 BC}"},
    ),
    Column(
        "lists", "array<array<int>>", "jsonb", {"array(array(), array(1, NULL), NULL)": "[[],[1,null],null]"}
    ),
    Column(
        "deep",
        "map<string,array<struct<e:map<int,string>,key:timestamp>>>",
        "jsonb",
        {
            f"map('{LONG}', array(NULL, struct(map(1, '{LONG}'), NULL)), 'b', NULL)": json.dumps(
                {LONG: [None, {"e": {1: LONG}, "key": None}], "b": None}
            )
        },
    ),
    Column(
        "instants",
        "array<timestamp>",
        "timestamp[]",
        {f"array('{SECOND_ONE_THIRTY}', NULL)": "{2021-11-07 06:30:00,NULL}"},
    ),
    Column(
        "by_text",
        "map<string,string>",
        "jsonb",
        {"map()": "{}", f"map('', '', {string(AWKWARD)}, NULL)": json.dumps({"": "", AWKWARD: None})},
    ),
    Column("by_number", "map<int,double>", "jsonb", {"map(-1, '1e300', 2, 'NaN')": '{"-1":1e300,"2":"NaN"}'}),
    Column(
        "by_decimal",
        "map<decimal(20,10),int>",
        "jsonb",
        {"map(CAST(0.0000000001 AS decimal(20,10)), 1)": '{"1E-10":1}'},
    ),
    Column("by_date", "map<date,int>", "jsonb", {"map(DATE '1969-12-31', 1)": '{"1969-12-31":1}'}),
    Column("by_binary", "map<binary,int>", "jsonb", {"map(X'00FF', 1)": r'{"\\x00ff":1}'}),
    Column(
        "st",
        "struct<Name:string,bin:binary,at:timestamp,ntz:timestamp_ntz,more:struct<ok:boolean>>",
        "jsonb",
        {
            f"struct('', X'FF', '{SECOND_ONE_THIRTY}', '2021-03-14 02:30:00.5', struct(true))": json.dumps(
                {
                    "Name": "",
                    "bin": r"\xff",
                    "at": "2021-11-07 06:30:00+00",
                    "ntz": "2021-03-14 02:30:00.500000",
                    "more": {"ok": True},
                }
            ),
            "struct(NULL, NULL, NULL, NULL, NULL)": json.dumps(
                dict.fromkeys(["Name", "bin", "at", "ntz", "more"])
            ),
        },
    ),
    Column(
        "broad",
        f"struct<{','.join(f'f{n}:int' for n in WIDE)}>",
        "jsonb",
        {f"struct{tuple(WIDE)}": json.dumps({f"f{n}": n for n in WIDE})},
    ),
    Column("Region", "string", "text", alike("eu", "it's ${x}")),
]
ROW_COUNT = len(STRINGS) + 1


def value_at(column, row):
    """Each column goes round its values and NULL."""
    values = [*column.values.items(), ("NULL", None)]
    return values[row % len(values)]


def create_in_spark(query, table_format):
    declared = ", ".join(f"{column.name} {column.spark_type}" for column in COLUMNS)
    query("CREATE DATABASE lake")
    query(f"CREATE TABLE lake.things (id int, {declared}) USING {table_format} PARTITIONED BY (Region)")
    rows = (
        ", ".join([str(row), *(f"CAST({value_at(c, row)[0]} AS {c.spark_type})" for c in COLUMNS)])
        for row in range(ROW_COUNT)
    )
    query(f"INSERT INTO lake.things VALUES ({'), ('.join(rows)})")


@pytest.fixture(scope="module")
def metastore(tmp_path_factory, table_format):
    with Metastore(tmp_path_factory.mktemp("metastore"), version=3) as server:
        yield server


@pytest.fixture(scope="module", params=["iceberg", "delta"])
def table_format(request):
    return request.param


@pytest.fixture(scope="module")
def spark(tmp_path_factory, metastore, table_format):
    with Spark(tmp_path_factory.mktemp("spark"), metastore, table_format) as server, server.jdbc() as session:
        create_in_spark(session.query, table_format)
        yield Warehouse(table_format, server.uri, session.query)


@pytest.fixture
def lake(fdw, spark, metastore, hcatsync):
    """A database with the foreign table lake.things, and the local table `expected`."""
    add_server(fdw, spark)
    hcatsync.configure(
        {"type": "postgres", "dsn": fdw.dsn, "server": "hive"},
        metastore={"uri": metastore.uri},
        source={"type": "notification-log"},
    )
    hcatsync("sync", "lake", "things")
    fdw.query(f"CREATE TABLE expected (id integer, {', '.join(f'{c.name} {c.type}' for c in COLUMNS)})")
    rows = [(row, *(value_at(column, row)[1] for column in COLUMNS)) for row in range(ROW_COUNT)]
    fdw.query(f"INSERT INTO expected VALUES {', '.join(['%s'] * ROW_COUNT)}", *rows)
    return fdw


def answers(lake, query, setup=""):
    """What `query` gives for the foreign table and for the local one, in the place of {t}."""
    texts = (
        f"{setup}; SELECT q::text FROM ({query.replace('{t}', t, 1)}) q" for t in ("lake.things", "expected")
    )
    return [sorted(lake.query(text)) for text in texts]


def scan_of(lake, query):
    (scan,) = foreign_scans(plan_of(lake, query.replace("{t}", "lake.things", 1), options="ANALYZE, VERBOSE"))
    return scan


@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: column.name)
def test_every_type_comes_back_exactly(lake, column):
    setup = "SET timezone = 'Pacific/Apia'; SET datestyle = 'SQL, DMY'"
    got, expected = answers(lake, f"SELECT id, {column.name} FROM {{t}}", setup)
    assert got == expected


def test_a_whole_row(lake):
    got, expected = answers(lake, "SELECT to_jsonb(t) FROM {t} t")
    assert got == expected


def test_a_timestamp_is_an_instant_where_timestamptz_is_declared(lake):
    lake.query(
        """CREATE FOREIGN TABLE instants (id integer, ts timestamptz) SERVER hive
           OPTIONS (database 'lake', "table" 'things')"""
    )
    got = lake.query("SET timezone = 'Asia/Tokyo'; SELECT ts::text FROM instants WHERE id < 5 ORDER BY id")
    assert [text for (text,) in got] == [
        "2021-11-07 14:30:00+09",
        "2021-11-07 15:30:00+09",
        "2021-11-07 14:45:00+09",
        "2021-03-14 16:30:00.000001+09",
        "1970-01-01 13:59:59.999999+09",
    ]
    assert lake.query(f"SELECT id FROM instants WHERE ts = '{SECOND_ONE_THIRTY}' AND id < 5") == [(1,)]


def test_a_timestamp_without_a_zone_is_no_instant(lake):
    lake.query(
        """CREATE FOREIGN TABLE instants (ntz timestamptz, times timestamptz[]) SERVER hive
           OPTIONS (database 'lake', "table" 'things')"""
    )
    for column in ("ntz", "times"):
        with pytest.raises(
            psycopg2.Error, match=f'column "{column}" cannot be read as timestamp with time zone'
        ):
            lake.query(f"SELECT {column} FROM instants")


def test_bytes_that_are_not_utf_8_are_an_error(fdw, spark):
    bad = "CAST(X'61FF' AS string)"
    spark.query(
        f"CREATE OR REPLACE VIEW lake.bad AS SELECT {bad} AS a, array({bad}) AS b, map({bad}, 1) AS c,"
        f" array(named_struct('x', {bad})) AS d"
    )
    add_server(fdw, spark)
    fdw.query(
        "CREATE FOREIGN TABLE bad (a text, b text[], c jsonb, d jsonb) SERVER hive OPTIONS (database 'lake')"
    )
    for column in "abcd":
        with pytest.raises(psycopg2.Error, match=f'(?s)column "{column}".*bytes that are not UTF-8'):
            fdw.query(f"SELECT {column} FROM bad")


def test_a_string_constant_stays_text(lake):
    for text in STRINGS:
        scan = scan_of(lake, f"SELECT id FROM {{t}} WHERE s = {literal(text)}")
        assert (scan["Remote Rows"], scan["Actual Rows"]) == (1, 1), scan["Remote SQL"]


@pytest.mark.parametrize(
    "condition",
    [
        "region = 'it''s ${x}'",
        "region IS NULL",
        "region <> 'eu'",
        "region = (SELECT 'eu'::text)",
        "s IN ('', '\\', 'a😀b', '${nothing}')",
        "s LIKE '50\\%%'",
        "s COLLATE \"C\" > 'x'",
        "v = 'a '",
        "c = 'ab'",
        "bo IS NOT TRUE",
        "ti < 0 AND si < 100000",
        "bi = -9223372036854775808",
        "n > -1.499",
        "wide = 0.0000000001",
        "d > 1",
        "d = 0",
        "d <> 0.1",
        "dt = '1582-10-10'",
        "dt < '0001-01-01'",
        "ntz = '2021-03-14 02:30:00'",
        "ntz > '2021-03-14 02:45:00'",
        "ts = '2021-11-07 06:30:00'",
        "ts IN ('2021-11-07 05:30:00', '2021-03-14 02:30:00')",
        "ts < '2021-11-07 05:40:00'",
        "ts > '2021-03-14 02:45:00'",
    ],
)
def test_spark_filters_as_postgresql_would(lake, condition):
    query = f"SELECT id FROM {{t}} WHERE {condition}"
    got, expected = answers(lake, query)
    assert got == expected
    assert 0 < scan_of(lake, query)["Remote Rows"] == len(expected) < ROW_COUNT


@pytest.mark.parametrize(
    "condition", ["f > 1", "f = 0", "f = 'NaN'", "d >= 'NaN'", "i / 2 = 3", "s ILIKE 'A'"]
)
def test_conditions_that_mean_something_else_in_spark(lake, condition):
    got, expected = answers(lake, f"SELECT id FROM {{t}} WHERE {condition}")
    assert got == expected != []


def test_parameters_of_a_generic_plan(lake):
    with contextlib.closing(lake.connect()) as connection, connection.cursor() as cursor:
        cursor.execute(
            """SET plan_cache_mode = force_generic_plan;
               PREPARE asked(text, integer) AS SELECT id FROM lake.things WHERE region = $1 AND id < $2"""
        )
        for region, ids in ("eu", [(0,), (3,)]), ("it's ${x}", [(1,), (4,)]), (None, []):
            cursor.execute("EXECUTE asked(%s, 6)", [region])
            assert sorted(cursor) == ids


def test_spark_stops_at_the_limit(lake):
    scan = scan_of(lake, "SELECT id FROM {t} WHERE region = 'eu' LIMIT 2 OFFSET 1")
    assert scan["Remote SQL"].endswith(" LIMIT 3")
    assert scan["Remote Rows"] == 3


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*), count(s), sum(ti), sum(i), sum(bi), sum(n) FROM {t}",
        "SELECT sum(bi) FROM {t} WHERE bi > 0",
        "SELECT count(*), sum(i), min(dt) FROM {t} WHERE id < 0",
        "SELECT region, min(wide), max(bi), min(dt), max(dt), min(ntz), max(ntz) FROM {t} GROUP BY region",
        'SELECT min(s COLLATE "C"), max(s COLLATE "C") FROM {t}',
        "SELECT ts, count(*) FROM {t} GROUP BY ts",
        "SELECT min(ts), max(ts) FROM {t}",
        "SELECT v, c, bo, count(*) FROM {t} GROUP BY v, c, bo",
    ],
)
def test_spark_computes_aggregates(lake, query):
    got, expected = answers(lake, query)
    assert got == expected
    assert scan_of(lake, query)["Remote Rows"] == len(expected)


def test_the_greatest_float_is_nan(lake):
    """Iceberg would answer from its files' statistics, which leave NaN out."""
    assert lake.query("SELECT max(f)::text, max(d)::text FROM lake.things") == [("NaN", "NaN")]


def test_analyze(lake):
    lake.query("ANALYZE lake.things")
    assert lake.query("SELECT reltuples FROM pg_class WHERE oid = 'lake.things'::regclass") == [(ROW_COUNT,)]
    query = "SELECT n_distinct FROM pg_stats WHERE tablename = 'things' AND attname = 'region'"
    assert lake.query(query) == [(2,)]


def test_intervals_and_padded_characters(fdw, spark):
    """Neither format can store an interval, and Iceberg stores a char as a string."""
    spark.query(
        "CREATE TABLE lake.plain (c char(5), ym interval year to month, ds interval day to second,"
        " spans array<interval day to second>, terms array<interval year>) USING parquet"
    )
    spark.query(
        "INSERT INTO lake.plain VALUES ('ab', INTERVAL '-1-2' YEAR TO MONTH,"
        " INTERVAL '-1 02:03:04.5' DAY TO SECOND,"
        " array(INTERVAL '-1 02:00:00' DAY TO SECOND), array(INTERVAL '2' YEAR))"
    )
    add_server(fdw, spark)
    fdw.query(
        """CREATE FOREIGN TABLE plain (c char(5), ym interval, ds interval,
                                       spans interval[], terms interval[])
           SERVER hive OPTIONS (database 'lake')"""
    )
    got = fdw.query("SELECT c, ym::text, ds::text, spans::text, terms::text FROM plain WHERE c = 'ab'")
    spark.query("DROP TABLE lake.plain")
    assert got == [
        ("ab   ", "-1 years -2 mons", "-1 days -02:03:04.5", '{"-1 days -02:00:00"}', '{"2 years"}'),
    ]


def test_a_timeout_cancels_the_job_in_spark(fdw, spark):
    """The view would sleep for an hour on each of Spark's two cores."""
    spark.query(
        "CREATE OR REPLACE VIEW lake.slow AS"
        " SELECT reflect('java.lang.Thread', 'sleep', 100L + id % 2) AS nap FROM range(0, 72000, 1, 2)"
    )
    add_server(fdw, spark)
    fdw.query("CREATE FOREIGN TABLE slow (nap text) SERVER hive OPTIONS (database 'lake')")
    fdw.query("CREATE FOREIGN TABLE things (id integer) SERVER hive OPTIONS (database 'lake')")
    with pytest.raises(psycopg2.errors.QueryCanceled):
        fdw.query("SET statement_timeout = '5s'; SELECT nap FROM slow")
    assert len(fdw.query("SET statement_timeout = '120s'; SELECT id FROM things")) == ROW_COUNT
