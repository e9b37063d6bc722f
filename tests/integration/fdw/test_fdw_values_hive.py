"""Every Hive type, read from a real HiveServer2: exactly, or with an error that names the column.

Each case is a column of one row, so that a single INSERT serves them all. It is read once by HiveServer2
itself, and once through a job, which leaves its result in a delimited file.
"""

import functools
import json
import struct
from dataclasses import dataclass

import psycopg2
import pytest
from support.fdw import add_server, literal, options_clause

pytestmark = pytest.mark.servers

INSTANT = "timestamp with local time zone"
NINES = "9" * 38


@dataclass
class Case:
    hive: str  # an expression
    type: str
    expected: str | None  # as PostgreSQL takes it, or a part of the error
    is_stored: bool = True  # in ORC; or else a view computes it


def computed(hive, type, expected):
    return Case(hive, type, expected, is_stored=False)


def raw(data):
    """A string with just these bytes. A cast of binary to string would mend them."""
    return f"raw_{data.hex()}"


def string(text):
    return f"decode(unhex('{text.encode().hex()}'), 'UTF-8')" if text else "''"


def parsed(text, type):
    """`blank` is a column, which keeps Hive's planner from working the value out."""
    return f"CAST(concat(blank, '{text}') AS {type})"


def null(value):
    return f"if(blank = 'x', {value}, NULL)"


def float32(text):
    return repr(struct.unpack("f", struct.pack("f", float(text)))[0])


STRINGS = [
    "",
    " ",
    "a  ",
    "\\N",
    "NULL",
    "null",
    "\\",
    "\\n",
    "\1\2\3\t",
    "a\nb\r\n",
    "'\"`${x}",
    "é😀\ufffd",
]
NULL_MARK = "\\N"
SEPARATORS = "".join(map(chr, range(1, 32)))
BAD_BYTES = [b"a\xffb", b"\xed\xa0\x80", b"\xc0\x80"]
AWKWARD = 'a"\\,:]}\n\1\x7f😀'
AWKWARD_JSON = r'"a\"\\,:]}\n\u0001\u007f😀"'
OVERLAP = [parsed(f"2021-11-07 0{hour}:30:00.000001 UTC", INSTANT) for hour in (5, 6)]

SCALARS = [
    *(Case(string(text), "text", text) for text in STRINGS),
    Case(null("''"), "text", None),
    Case("CAST('é ' AS varchar(2))", "varchar(2)", "é "),
    Case(f"CAST({string('😀')} AS char(3))", "char(3)", "😀  "),
    Case("CAST('' AS char(2))", "char(2)", "  "),
    Case(f"unhex('{bytes(range(256)).hex()}')", "bytea", "\\x" + bytes(range(256)).hex()),
    Case("CAST('' AS binary)", "bytea", ""),
    Case("CAST('YQ==' AS binary)", "bytea", "YQ=="),
    Case("true", "boolean", "true"),
    Case("false", "boolean", "false"),
    Case(null("true"), "boolean", None),
    *(
        Case(parsed(limit, hive), type, str(limit))
        for hive, type, bits in [
            ("tinyint", "smallint", 7),
            ("smallint", "smallint", 15),
            ("int", "integer", 31),
            ("bigint", "bigint", 63),
        ]
        for limit in (-(2**bits), 2**bits - 1)
    ),
    *(
        Case(parsed(text, "float"), "real", text)
        for text in ("0.1", "3.4028235E38", "1.4E-45", "7.038531E-26", "-0.0", "NaN", "-Infinity")
    ),
    *(
        Case(parsed(text, "double"), "float8", text)
        for text in ("0.1", "1.7976931348623157E308", "4.9E-324", "-0.0", "NaN", "Infinity")
    ),
    Case(parsed(NINES, "decimal(38,0)"), "numeric(38,0)", NINES),
    Case(parsed(f"-0.{NINES}", "decimal(38,38)"), "numeric(38,38)", f"-0.{NINES}"),
    Case(parsed("0.0000000001", "decimal(12,10)"), "numeric(12,10)", "0.0000000001"),
    Case(parsed("0", "decimal(5,2)"), "numeric(5,2)", "0.00"),
    *(
        computed(parsed(text, "date"), "date", text)
        for text in ("0001-01-01", "1500-02-28", "1582-10-10", "1969-12-31", "2000-02-29", "9999-12-31")
    ),
    *(
        computed(parsed(text, "timestamp"), "timestamp", text)
        for text in (
            "0001-01-01 00:00:00",
            "1582-10-10 12:00:00",
            "1969-12-31 23:59:59.999999",
            "2021-03-14 02:30:00",  # which New York skipped
            "9999-12-31 23:59:59.999999",
        )
    ),
    Case(parsed("2021-03-14", "date"), "date", "2021-03-14"),
    Case(parsed("2021-11-07 01:30:00.5", "timestamp"), "timestamp", "2021-11-07 01:30:00.5"),
    computed(OVERLAP[0], "timestamptz", "2021-11-07 05:30:00.000001Z"),
    computed(OVERLAP[1], "timestamptz", "2021-11-07 06:30:00.000001Z"),
    *(
        computed(parsed(f"{text} UTC", INSTANT), "timestamptz", f"{text}Z")
        for text in ("0001-01-02 00:00:00", "1800-06-01 12:00:00.999999", "9999-12-31 23:59:59")
    ),
    computed(parsed("", INSTANT), "timestamptz", None),
    computed("INTERVAL '-1-2' YEAR TO MONTH", "interval", "-14 months"),
    computed("INTERVAL '-0-2' YEAR TO MONTH", "interval", "-2 months"),
    computed("INTERVAL '-1 2:3:4.5' DAY TO SECOND", "interval", "-1 day -2:03:04.5"),
    computed("INTERVAL '-0 0:0:0.000001' DAY TO SECOND", "interval", "-0:00:00.000001"),
    computed("NULL", "text", None),
    Case("'23:59:59.999999'", "time", "23:59:59.999999"),
]

ARRAYS = [
    Case("array(1, NULL, -3)", "integer[]", "{1,NULL,-3}"),
    Case("array(true, false)", "boolean[]", "{t,f}"),
    Case(
        f"array({parsed('NaN', 'float')}, {parsed('-0.0', 'float')}, CAST(0.1 AS float))",
        "real[]",
        "{NaN,-0,0.1}",
    ),
    Case(f"array({parsed('-Infinity', 'double')}, 1E300)", "float8[]", "{-Infinity,1e300}"),
    Case("array(CAST(1.5 AS decimal(5,2)))", "numeric(5,2)[]", "{1.50}"),
    Case(
        f"array({string(AWKWARD)}, '', NULL, 'null')", "text[]", '{"a\\"\\\\,:]}\n\1\x7f😀","",NULL,"null"}'
    ),
    Case("array('')", "text[]", '{""}'),
    Case(f"array({string(NULL_MARK)})", "text[]", r'{"\\N"}'),
    Case(f"array({string(SEPARATORS)}, ' ')", "text[]", f'{{"{SEPARATORS}"," "}}'),
    Case(f"array({null('1')})", "integer[]", "{NULL}"),
    Case("map_keys(str_to_map(CAST(NULL AS string)))", "text[]", "{}"),
    Case(null("array(1)"), "integer[]", None),
    Case(f"array({string('é' + chr(0xFFFD))}, NULL)", "text[]", "{é\ufffd,NULL}"),
    Case(f"array(CAST({string(chr(0xFFFD))} AS char(3)))", "char(3)[]", '{"\ufffd  "}'),
    Case("array(DATE '2020-02-29')", "date[]", "{2020-02-29}"),
    Case("array(TIMESTAMP '2020-02-29 01:02:03.000004')", "timestamp[]", '{"2020-02-29 01:02:03.000004"}'),
    Case(
        f"array(unhex('00ff2c'), CAST('' AS binary), {null('unhex(blank)')})",
        "bytea[]",
        r'{"\\x00ff2c","",NULL}',
    ),
    Case(null("array(unhex('00'))"), "bytea[]", None),
    computed(
        f"array({', '.join(OVERLAP)})",
        "timestamptz[]",
        "{2021-11-07T05:30:00.000001Z,2021-11-07T06:30:00.000001Z}",
    ),
]

JSON = [
    Case("map(1, 'one', -2, CAST(NULL AS string))", "jsonb", '{"1": "one", "-2": null}'),
    Case(f"map({string(AWKWARD)}, {string(AWKWARD)})", "jsonb", f"{{{AWKWARD_JSON}: {AWKWARD_JSON}}}"),
    Case("map('', '')", "jsonb", '{"": ""}'),
    Case(f"map({string(NULL_MARK)}, {string(NULL_MARK)})", "jsonb", json.dumps({NULL_MARK: NULL_MARK})),
    Case(
        "map(1, " * 8 + string(SEPARATORS) + ")" * 8, "jsonb", '{"1": ' * 8 + json.dumps(SEPARATORS) + "}" * 8
    ),
    Case("map(true, 1.50)", "jsonb", '{"true": 1.5}'),
    Case("map(DATE '2020-01-02', 9223372036854775807)", "jsonb", '{"2020-01-02": 9223372036854775807}'),
    Case(f"map(0.5D, {parsed('NaN', 'double')}, 1D, 1E22)", "jsonb", '{"0.5": "NaN", "1": 1e22}'),
    Case("map(unhex('3a2c'), unhex('ff'))", "jsonb", r'{"\\x3a2c": "\\xff"}'),
    Case(null("map(1, 1)"), "jsonb", None),
    Case(
        f"named_struct('Mixed', {string(AWKWARD)}, 'b', unhex('00ff'), 'd', array(''),"
        f" 'c', {parsed('x', 'char(3)')}, 't', TIMESTAMP '2020-01-02 03:04:05.123456789')",
        "jsonb",
        rf'{{"mixed": {AWKWARD_JSON}, "b": "\\x00ff", "c": "x", "d": [""],'
        ' "t": "2020-01-02 03:04:05.123456789"}',
    ),
    Case(f"named_struct('a', {null('1')})", "jsonb", '{"a": null}'),
    Case(f"named_struct('long', '{'x' * 100}')", "jsonb", json.dumps({"long": "x" * 100})),
    Case(null("named_struct('a', 1)"), "jsonb", None),
    Case(
        f"named_struct('a', {null('struct(1, 2)')}, 'b', struct(1))", "jsonb", '{"a": null, "b": {"col1": 1}}'
    ),
    Case("array(array(1, 2), array(3))", "jsonb", "[[1, 2], [3]]"),
    Case("array(map('a', array(unhex('ff'))))[0]", "jsonb", r'{"a": ["\\xff"]}'),
    Case("array(named_struct('a', 1, 'b', unhex('ff')))", "jsonb", r'[{"a": 1, "b": "\\xff"}]'),
    Case(
        f"array(struct(map({string(chr(0xFFFD))}, -5000000000), true, -1Y, 0.1D, CAST(0.1 AS float),"
        " CAST('é' AS varchar(3))))",
        "jsonb",
        '[{"col1": {"\ufffd": -5000000000}, "col2": true, "col3": -1,'
        ' "col4": 0.1, "col5": 0.1, "col6": "é"}]',
    ),
    computed(f"named_struct('at', {OVERLAP[1]})", "jsonb", '{"at": "2021-11-07 06:30:00.000001+00"}'),
]

# A table that is behind, or was written by hand.
OTHER_TYPES = [
    Case("7", "bigint", "7"),
    Case("7L", "smallint", "7"),
    Case("7", "numeric(3,1)", "7.0"),
    Case("7", "real", "7"),
    Case("7.00", "integer", "7"),
    Case("7.50", "numeric", "7.5"),
    Case("CAST(0.1 AS float)", "float8", float32("0.1")),
    Case("CAST(0.1 AS float)", "text", "0.1"),
    Case("-7", "varchar(2)", "-7"),
    Case("true", "text", "true"),
    Case("CAST('a' AS char(3))", "text", "a"),
    Case("DATE '2020-01-02'", "timestamp", "2020-01-02 00:00"),
    Case("TIMESTAMP '2020-01-02 03:04:05.123456789'", "text", "2020-01-02 03:04:05.123456789"),
    computed(OVERLAP[1], "text", "2021-11-07 06:30:00.000001+00"),
    Case("map(1, array('a'))", "text", '{"1": ["a"]}'),
    Case("array(1, 2)", "jsonb", "[1, 2]"),
    Case("array(1, 2)", "bigint[]", "{1,2}"),
    Case("array(1, 2)", "positive[]", "{1,2}"),
    Case("'123e4567-e89b-12d3-a456-426614174000'", "uuid", "123e4567-e89b-12d3-a456-426614174000"),
    Case("'{\"a\":  1}'", "json", '{"a":  1}'),
    Case("'2020-01-02'", "date", "2020-01-02"),
    Case("1", "positive", "1"),
    Case(raw(BAD_BYTES[0]), "bytea", r"\x61ff62"),
]

REFUSED = [
    Case(string("a\0b"), "text", "NUL"),
    Case(f"array({string(chr(0))})", "text[]", "NUL"),
    Case(f"map({string(chr(0))}, 1)", "jsonb", "NUL"),
    *(Case(raw(data), "text", "not UTF-8") for data in BAD_BYTES),
    Case(f"array({raw(BAD_BYTES[0])})", "text[]", "has bytes that are not UTF-8"),
    Case(f"map(1, struct({raw(BAD_BYTES[0])}, 1))", "jsonb", "has bytes that are not UTF-8"),
    Case(f"struct({raw(BAD_BYTES[0])})", "jsonb", "has bytes that are not UTF-8"),
    Case(f"array(struct({raw(BAD_BYTES[0])}, 1.5))", "jsonb", "U+FFFD"),
    Case("TIMESTAMP '2020-01-02 03:04:05.000000001'", "timestamp", "more precise"),
    computed(parsed("2020-01-02 03:04:05.000000001 UTC", INSTANT), "timestamptz", "more precise"),
    computed("INTERVAL '0 0:0:0.000000001' DAY TO SECOND", "interval", "more precise"),
    Case("'abc'", "varchar(2)", "3 characters"),
    Case("1.25", "numeric(3,1)", "rounded"),
    Case("3000000000", "integer", "out of range"),
    Case(null("1"), "integer NOT NULL", "NOT NULL"),
    Case(null("array(1)"), "integer[] NOT NULL", "NOT NULL"),
    Case("array(1, -1)", "positive[]", "violates check"),
    Case("map(1, 1)", "integer[]", "In Hive it is map<int,int>"),
    Case("TIMESTAMP '2020-01-02 03:04:05'", "timestamptz", "In Hive it is timestamp"),
    computed(OVERLAP[0], "timestamp", f"In Hive it is {INSTANT}"),
    computed(f"map({null('1')}, 1)", "jsonb", "NULL key"),
    Case(f"array({', '.join(['unhex(blank)'] * 101)})", "bytea[]", "at most 100"),
]

# What a job's file changes, too deep for any function of Hive's to tell.
FRAGILE = [
    Case("map('a', array(''))", "jsonb", '{"a": [""]}'),
    Case(f"array(array({null('1')}), array(1))", "jsonb", "[[null], [1]]"),
    Case("array(array(''))", "jsonb", '[[""]]'),
]

# Past the end of Hive's range. Its arithmetic makes them, but it reads them from a job's file as NULL.
FAR = [
    computed(f"date_add({parsed('9999-12-31', 'date')}, 1)", "date", "10000-01-01"),
    computed(f"{parsed('9999-12-31 23:00:00', 'timestamp')} + INTERVAL '1' HOUR", "timestamp", "10000-01-01"),
]

READABLE = SCALARS + ARRAYS + JSON + OTHER_TYPES
CASES = {f"c{number}": case for number, case in enumerate(READABLE + REFUSED + FRAGILE + FAR)}


def columns_of(cases):
    return {name: case for name, case in CASES.items() if any(case is each for each in cases)}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """Gives the name of a database with the table `stored`, and the views `fetched` and `through_job`."""

    @functools.cache
    def fill(hive):
        database = hive.new_database()
        folder = tmp_path_factory.mktemp("seed")
        (folder / "row").write_bytes(b"\1".join([b"", *BAD_BYTES]) + b"\n")
        seeds = ", ".join(f"{name} string" for name in ["blank", *map(raw, BAD_BYTES)])
        hive.query(f"CREATE EXTERNAL TABLE {database}.seed ({seeds}) LOCATION 'file:{folder}'")
        stored = ", ".join(f"{case.hive} AS {name}" for name, case in CASES.items() if case.is_stored)
        hive.query(
            f"CREATE TABLE {database}.stored STORED AS ORC AS SELECT blank, {stored} FROM {database}.seed"
        )
        every = ", ".join(
            name if case.is_stored else f"{case.hive} AS {name}" for name, case in CASES.items()
        )
        hive.query(f"CREATE VIEW {database}.fetched AS SELECT {every} FROM {database}.stored")
        hive.query(
            f"CREATE VIEW {database}.through_job AS SELECT {every} FROM"
            f" (SELECT * FROM {database}.stored DISTRIBUTE BY blank) shuffled"
        )
        return database

    return fill


@pytest.fixture
def cases(fdw, each_hs2, filled):
    add_server(fdw, each_hs2)
    fdw.query("CREATE DOMAIN positive AS integer CHECK (VALUE > 0)")
    columns = ", ".join(f"{name} {case.type}" for name, case in CASES.items())
    for table in ("stored", "fetched", "through_job"):
        options = options_clause({"database": filled(each_hs2)})
        fdw.query(f"CREATE FOREIGN TABLE {table} ({columns}) SERVER hive {options}")
    return fdw


def differences(database, table, cases):
    """Both sides are printed by PostgreSQL, so that -0 is not 0, and 1.50 is not 1.5."""
    columns = columns_of(cases)
    wanted = [f"{'NULL' if case.expected is None else literal(case.expected)}::{case.type}" for case in cases]
    (expected,) = database.query("SELECT " + ", ".join(f"format('%L', {value})" for value in wanted))
    (actual,) = database.query(
        "SET DateStyle = 'ISO, DMY'; SELECT "
        + ", ".join(f"format('%L', {name})" for name in columns)
        + f" FROM {table}"
    )
    return [
        (case.hive, got, want) for case, got, want in zip(cases, actual, expected, strict=True) if got != want
    ]


def refusal(database, table, column):
    try:
        return f"no error, but {database.query(f'SELECT {column}::text FROM {table}')}"
    except psycopg2.Error as error:
        return str(error) if f'column "{column}"' in str(error) else f"no column named in {error.pgcode}"


def test_every_value_comes_exactly(cases):
    assert differences(cases, "fetched", READABLE + FRAGILE + FAR) == []


def test_every_value_comes_exactly_through_a_job(cases):
    assert differences(cases, "through_job", READABLE) == []


def test_stored_values_come_exactly_through_a_job_that_reads_vectors(cases):
    cases.query(
        """ALTER SERVER hive OPTIONS ("session.hive.fetch.task.conversion" 'none')""", role="postgres"
    )
    assert (
        differences(cases, "stored", [case for case in SCALARS + ARRAYS + OTHER_TYPES if case.is_stored])
        == []
    )


def test_years_before_christ(fdw, hs2, hive_db, tmp_path):
    """On 4.0 only. Hive 3.1 prints such a year without its era, to every client."""
    (tmp_path / "rows").write_text("0000-02-29\n")
    hs2.query(f"CREATE EXTERNAL TABLE {hive_db}.t (a date) LOCATION 'file:{tmp_path}'")
    earlier = "CAST(date_sub(a, 60) AS timestamp)"
    hs2.query(f"CREATE VIEW {hive_db}.v AS SELECT a, {earlier} AS b FROM {hive_db}.t")
    add_server(fdw, hs2)
    fdw.query(f"CREATE FOREIGN TABLE v (a date, b timestamp) SERVER hive OPTIONS (database '{hive_db}')")
    assert fdw.query("SELECT a::text, b::text FROM v") == [("0001-02-29 BC", "0002-12-31 00:00:00 BC")]


def test_unions(fdw, each_hs2, hive_db, tmp_path):
    """They are kept from the other cases, since Hive plans a query that has one by older rules."""
    (tmp_path / "rows").write_bytes(b"0\x027\n1\x02a\n1\x02\\N\n\\N\n")
    each_hs2.query(
        f"CREATE EXTERNAL TABLE {hive_db}.t (a uniontype<int,string>, b uniontype<binary>)"
        f" LOCATION 'file:{tmp_path}'"
    )
    add_server(fdw, each_hs2)
    fdw.query(f"CREATE FOREIGN TABLE t (a jsonb, b jsonb) SERVER hive OPTIONS (database '{hive_db}')")
    assert fdw.query("SELECT a FROM t") == [({"0": 7},), ({"1": "a"},), ({"1": None},), (None,)]
    assert "in a uniontype" in refusal(fdw, "t", "b")


def test_what_postgres_cannot_hold_is_an_error_that_names_the_column(cases):
    errors = [(case, refusal(cases, "fetched", name)) for name, case in columns_of(REFUSED).items()]
    assert [(case.hive, error) for case, error in errors if case.expected not in error] == []


def test_what_a_job_may_have_changed_is_an_error(cases):
    for name in columns_of(FRAGILE):
        assert "Hive ran a job" in refusal(cases, "through_job", name)


def test_all_of_unicode(fdw, each_hs2, hive_db, tmp_path):
    codes = [code for code in range(3, 0x110000) if not 0xD800 <= code < 0xE000 and chr(code) not in "\r\n"]
    lines = ["".join(map(chr, codes[start : start + 4096])) for start in range(0, len(codes), 4096)]
    (tmp_path / "rows").write_text("".join(f"{line}\1{line}\n" for line in lines), encoding="utf-8")
    each_hs2.query(
        f"CREATE EXTERNAL TABLE {hive_db}.t (a string, b array<string>) LOCATION 'file:{tmp_path}'"
    )
    add_server(fdw, each_hs2)
    fdw.query(f"CREATE FOREIGN TABLE t (a text, b text[]) SERVER hive OPTIONS (database '{hive_db}')")
    assert fdw.query("SELECT a, b[1] FROM t") == [(line, line) for line in lines]


def test_names_are_exact_or_an_error(fdw, each_hs2, hive_db, tmp_path):
    (tmp_path / "rows").write_bytes("1\1é\1x\2y\1z\n".encode())
    each_hs2.query(
        f"CREATE EXTERNAL TABLE {hive_db}.t (`a``b` int, `É z` string,"
        f" `# c` struct<`Select`:string,`d e`:string>, `$ {{x}}` string) LOCATION 'file:{tmp_path}'"
    )
    add_server(fdw, each_hs2)
    fdw.query(
        f"""CREATE FOREIGN TABLE t ("a`b" int, "É z" text, "# c" jsonb, "$ {{x}}" text,
                                    "${{env:HOME}}" int, gone text)
            SERVER hive OPTIONS (database '{hive_db}')"""
    )
    assert fdw.query('SELECT "a`b", "É z", "# c", "$ {x}" FROM t') == [
        (1, "é", {"select": "x", "d e": "y"}, "z")
    ]
    with pytest.raises(psycopg2.Error, match="cannot be sent to Hive"):
        fdw.query('SELECT "${env:HOME}" FROM t')
    with pytest.raises(psycopg2.Error, match='column "gone" of foreign table "t" does not exist in Hive'):
        fdw.query("SELECT gone FROM t")
