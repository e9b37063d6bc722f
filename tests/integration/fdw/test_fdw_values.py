"""Values from a stand-in for HiveServer2: malformed ones, the ends of ranges, and other encodings."""

import base64
import contextlib
import random

import psycopg2
import pytest
from fakes.hiveserver2 import StandInHiveServer2, result_schema
from support.fdw import add_server
from support.history import seeds

STRING, BINARY = 7, 9
INSTANT = "timestamp with local time zone"
# The type that Hive announces for a column which is selected as it is. For the others it is STRING.
ANNOUNCED = {"binary": BINARY, "timestamp": 8, "decimal": 15, "void": 16, "date": 17}
ANNOUNCED |= {"interval_year_month": 20, "interval_day_time": 21}


class OneColumn(StandInHiveServer2):
    """Every table has the column `v` of `hive_type`. Its `values` are sent as they are."""

    product = "Apache Hive"
    hive_type = "string"
    announced = None  # in the place of the right type
    values = ()

    def _result_of(self, statement):
        if statement.startswith("DESCRIBE"):
            return ["string"] * 3, iter([("v", self.hive_type, "")])
        self.right_type = (
            BINARY if "SELECT CAST(`v` AS BINARY)" in statement else ANNOUNCED.get(self.hive_type, STRING)
        )
        return ["string"], ([value] for value in self.values)

    def GetInfo(self, _request):
        return {2: {"rec": {1: {"str": self.product}}}}

    def GetResultSetMetadata(self, request):
        if len(self._find(request, self.operations, "Operation")["types"]) > 1:
            return super().GetResultSetMetadata(request)
        return result_schema([self.announced or self.right_type])


class Reader:
    def __init__(self, server, cursor):
        self.server = server
        self.cursor = cursor
        self.tables = {}

    def __call__(self, hive_type, type, value):
        """PostgreSQL's print of the value, or an error, which must name the column."""
        if type not in self.tables:
            self.tables[type] = f"t{len(self.tables)}"
            self.cursor.execute(f"CREATE FOREIGN TABLE {self.tables[type]} (v {type}) SERVER hive")
        self.server.hive_type, self.server.values = hive_type, [value]
        try:
            self.cursor.execute(f"SELECT v::text FROM {self.tables[type]}")
        except psycopg2.Error as error:
            message = str(error)
        else:
            return self.cursor.fetchone()[0]
        assert 'column "v"' in message, (hive_type, type, value, message)
        return message


@contextlib.contextmanager
def reading(database):
    with OneColumn() as server, contextlib.closing(database.connect()) as connection:
        add_server(database, server)
        connection.autocommit = True
        yield Reader(server, connection.cursor())


@pytest.fixture
def read(fdw):
    with reading(fdw) as reader:
        yield reader


def encoded(data):
    return '"' + base64.b64encode(data).decode() + '"'


def struct(*fields):
    """As Hive prints the struct() of a layout."""
    return "{" + ",".join(f'"col{number}":{field}' for number, field in enumerate(fields, 1)) + "}"


def checked(size, text, hash=0):
    return struct(size, hash, text)


def probed(text):
    return struct('[""]', text)


def unrolled(size, *slots, count=100):
    return struct(size, *slots, *["null"] * (count - len(slots)))


def test_the_ends_of_each_range(read):
    cases = [
        ("date", "date", "-4713-11-24", "4714-11-24 BC"),
        ("date", "date", "0000-02-29", "0001-02-29 BC"),
        ("date", "date", "+5874897-12-31", "5874897-12-31"),
        ("timestamp", "timestamp", "-4713-11-24 00:00:00", "4714-11-24 00:00:00 BC"),
        ("timestamp", "timestamp", "+294276-12-31 23:59:59.999999", "294276-12-31 23:59:59.999999"),
        ("timestamp", "timestamp(1)", "2020-01-02 03:04:05.600000000", "2020-01-02 03:04:05.6"),
        (INSTANT, "timestamptz", "-1 1969-12-31 18:59:59.999999 EST", "1969-12-31 23:59:59.999999+00"),
        ("interval_year_month", "interval", "-178956970-8", "-178956970 years -8 mons"),
        ("interval_day_time", "interval", "2147483647 23:59:59.999999000", "2147483647 days 23:59:59.999999"),
        ("decimal", "bigint", "-9223372036854775808.000", "-9223372036854775808"),
        ("decimal", "numeric(12,10)", "1E-10", "0.0000000001"),
        ("decimal", "numeric(3,-2)", "12300", "12300"),
        ("decimal", "numeric(5,2)", "-0.00", "0.00"),
        ("string", "numeric", "1" * 64 + "." + "1" * 64, "1" * 64 + "." + "1" * 64),
        ("string", "real", "1.4E-45", "1e-45"),
        ("string", "boolean", "TRUE", "true"),
    ]
    assert [(*case[:3], read(*case[:3])) for case in cases] == cases


@pytest.mark.parametrize("seed", seeds(1))
def test_a_decimal_is_stored_as_postgresql_stores_it(fdw, seed):
    """The extension writes a numeric's bytes itself."""
    seeded = random.Random(seed)

    def digits():
        return "".join(seeded.choices("0000129", k=seeded.choice([1, 2, 3, 4, 5, 9, 38, 63, 64])))

    texts = [seeded.choice(["", "-"]) + digits() + seeded.choice(["", "." + digits()]) for _ in range(3000)]
    with OneColumn() as server:
        server.hive_type, server.values = "decimal", texts
        add_server(fdw, server)
        fdw.query("CREATE FOREIGN TABLE t (v numeric) SERVER hive")
        same = fdw.query(
            "SELECT count(*) FROM (SELECT v, row_number() OVER () AS place FROM t) t"
            " JOIN unnest(%s::numeric[]) WITH ORDINALITY e (number, place) USING (place)"
            " WHERE ROW(v)::record *= ROW(number)::record",
            texts,
        )
    assert same == [(len(texts),)]


MALFORMED, OUT_OF_RANGE = "is not in a form that this type takes", "out of range"
REFUSED = {
    ("date", "date", MALFORMED): [
        *["", "today", "infinity", "20-01-02", "2020-1-2", "2020-00-01", "2020-13-01", "2020-01-00"],
        *["2021-02-29", "1500-02-29", "2020-01-02 BC", "2020-01-02\0", "2020-01-0"],
    ],
    ("date", "date", OUT_OF_RANGE): ["-4713-11-23", "+5874898-01-01", "+999999999-12-31", "-999999999-01-01"],
    ("timestamp", "timestamp", MALFORMED): [
        f"2020-01-02 {time}"
        for time in ("", "03:04", "24:00:00", "23:59:60", "03:04:05.", "03:04:05.0000000000", "03:04:05+01")
    ],
    ("timestamp", "timestamp", OUT_OF_RANGE): ["-4713-11-23 23:59:59", "+294277-01-01", "+5000000-01-01"],
    ("timestamp", "timestamp(3)", "more precise"): ["2020-01-02 03:04:05.0001"],
    ("timestamp", "date", "more precise"): ["2020-01-02 00:00:01"],
    (INSTANT, "timestamptz", MALFORMED): ["", "0", "x 1970-01-01 00:00:00", "1 1970-01-01 00:00:00.002"],
    (INSTANT, "timestamptz", OUT_OF_RANGE): [f"{sign}{'9' * 15}000 1970-01-01" for sign in ("", "-")],
    ("string", "timestamptz", MALFORMED): ["2020-01-02 03:04:05", "now"],
    ("string", "time", MALFORMED): ["24:00:00", "1:02:03"],
    ("interval_year_month", "interval", MALFORMED): ["", "1", "1-", "1-2-3", "1 year"],
    ("interval_year_month", "interval", OUT_OF_RANGE): ["178956970-8"],
    ("interval_year_month", "interval year", "more precise"): ["1-2"],
    ("interval_day_time", "interval", OUT_OF_RANGE): ["2147483648 00:00:00"],
    ("decimal", "numeric(5,2)", OUT_OF_RANGE): ["1000", "-1000.00"],
    ("decimal", "numeric(5,2)", "rounded"): ["0.001", "1E-3"],
    ("decimal", "numeric(5,2)", "invalid input syntax"): ["", "-", "1.2.3", "1,5"],
    ("decimal", "numeric(5,2)", MALFORMED): ["1\0", b"1\xff"],
    ("decimal", "bigint", OUT_OF_RANGE): ["9223372036854775808", "-9223372036854775809"],
    ("decimal", "smallint", OUT_OF_RANGE): ["32768"],
    ("decimal", "integer", "rounded"): ["0.5"],
    ("string", "integer", MALFORMED): ["", " 1", "1x"],
    ("string", "real", OUT_OF_RANGE): ["1e39", "1e-46"],
    ("string", "float8", MALFORMED): ["", "1x", "1\0"],
    ("string", "boolean", MALFORMED): ["", "t", "truer"],
    ("string", "text", "NUL"): ["\0", "1234567\0", "12345678\0"],
    ("string", "text", "not UTF-8"): [b"\x80", b"1234567\xc3", b"\xf0\x9f\x98", b"\xf4\x90\x80\x80"],
    ("string", "char(1)", "2 characters"): ["éé"],
    ("string", "name", "In Hive it is string"): ["x" * 64],
    ("string", "money", "In Hive it is string"): ["1"],
    ("binary", "text", "not UTF-8"): [b"\xff"],
    ("void", "text", MALFORMED): ["x"],
    ("array<int>", "integer[]", MALFORMED): [
        *["", "[1]", checked(-2, "null"), checked(1, "[1]") + "x", checked(1, "[x]"), checked(2, "[1,]")],
        *[checked(1, "[[1]]"), checked(-1, "[1]"), checked(1, "[" * 100000)],
    ],
    ("array<int>", "integer[]", "ran a job"): [checked(2, "[1]"), checked(0, "[1]")],
    ("array<string>", "text[]", MALFORMED): [
        checked(1, f"[{element}]") for element in ("a", '"a', r'"\x"', r'"\u00e9"', r'"\ud800"', r'"\u00')
    ],
    ("array<binary>", "bytea[]", MALFORMED): [
        unrolled(1, '"Y"'),
        unrolled(1, '"Y!=="'),
        unrolled(0, count=99),
    ],
    ("array<binary>", "bytea[]", "at most 100"): [unrolled(101), unrolled(2**63)],
    ("map<int,int>", "jsonb", "same key twice"): [checked(2, "{1:1,01:2}")],
    ("map<int,int>", "jsonb", "NULL key"): [checked(1, "{null:1}")],
    ("uniontype<int,int>", "jsonb", MALFORMED): ["{2:1}", "{-1:1}", "{0:1,1:1}"],
    ("map<array<int>,int>", "jsonb", "keys are nested"): [""],
    ("array<geometry>", "jsonb", "does not know"): [""],
    ("array<array<array<binary>>>", "jsonb", "more than two"): [""],
    ("array<" * 1000 + "int" + ">" * 1000, "jsonb", "cannot read"): [""],
}


def test_a_value_that_is_malformed_or_does_not_fit_is_an_error(read):
    answers = [
        (hive_type[:40], type, value[:80], reason, read(hive_type, type, value))
        for (hive_type, type, reason), values in REFUSED.items()
        for value in values
    ]
    assert [answer for answer in answers if answer[3] not in answer[4]] == []


def test_a_value_of_another_type_than_was_asked_for_is_an_error(read):
    for hive_type, type, announced in [
        ("string", "text", STRING),
        ("date", "date", 4),  # bigint, whose values do not come as bytes
        ("date", "bigint", 4),
        ("date", "date", 99),
        (INSTANT, "timestamptz", 22),
        ("timestamp", "text", 22),
        ("binary", "text", 10),  # array
        ("array<int>", "integer[]", 4),
    ]:
        read.server.announced = announced
        assert read(hive_type, type, "2020-01-02").startswith(
            ("Hive sent column", 'column "v" cannot be read')
        )


@pytest.mark.parametrize(
    ("encoding", "held", "not_held"),
    [("LATIN1", "éÿ", "€"), ("EUC_JP", "日本", "😀"), ("SQL_ASCII", "é😀", None)],
)
def test_other_encodings(fdw_server, encoding, held, not_held):
    database = fdw_server.new_database(f"ENCODING '{encoding}' TEMPLATE template0")
    database.query("CREATE EXTENSION hcatsync_fdw", role="postgres")

    def forms(text):
        fields = struct("false", encoded(text.encode()))
        return [
            read("string", "text", text),
            read("array<string>", "text[]", checked(1, f'["{text}"]')),
            read("map<string,int>", "jsonb", checked(1, f'{{"{text}":1}}')),
            read(f"struct<{held}:string>", "jsonb", fields),
            read(f"struct<{held}:string>", "text", fields),
        ]

    with reading(database) as read:
        as_json = f'{{"{held}": "{held}"}}'
        assert forms(held) == [held, f"{{{held}}}", f'{{"{held}": 1}}', as_json, as_json]
        assert "not UTF-8" in read("string", "text", b"\xe9")
        if not_held:
            assert read("string", "varchar(2)", held) == held
            assert all(f'no equivalent in encoding "{encoding}"' in answer for answer in forms(not_held))
    database.drop()


AT = '"1500 1969-12-31 19:00:01.5 America/New_York"'
NESTED = {
    "Apache Hive": [
        ("array<string>", "text[]", checked(3, r'["a\"\u0001é",null,""]'), '{"a\\"\1é",NULL,""}'),
        ("array<double>", "float8[]", checked(2, "[-1.0E-5,NaN]"), "{-1e-05,NaN}"),
        (
            "map<int,array<struct<a:decimal(5,2),b:boolean,c:interval_day_time>>>",
            "jsonb",
            probed(checked(2, '{1:[{"a":1.5,"b":true,"c":1 02:03:04.0}],-2:null}')),
            '{"1": [{"a": 1.5, "b": true, "c": "1 02:03:04.0"}], "-2": null}',
        ),
        (
            f"struct<a:binary,b:struct<c:{INSTANT}>,d:uniontype<int,map<date,float>>>",
            "jsonb",
            struct("false", encoded(b"\xff"), struct("false", AT), '{1:{"2020-01-02":0.1}}'),
            r'{"a": "\\xff", "b": {"c": "1970-01-01 00:00:01.5+00"}, "d": {"1": {"2020-01-02": 0.1}}}',
        ),
        ("map<binary,int>", "jsonb", unrolled(1, encoded(b"a"), 1, count=200), r'{"\\x61": 1}'),
    ],
    "Spark SQL": [
        ("array<timestamp>", "timestamp[]", f"[{AT},null]", '{"1970-01-01 00:00:01.5",NULL}'),
        (
            "map<string,array<struct<A:int>>>",
            "jsonb",
            f"[{struct(encoded(b'k'), '[' + struct('false', 1) + ',' + struct('true', 'null') + ']')}]",
            '{"k": [{"A": 1}, null]}',
        ),
    ],
}
PIECES = [
    *b'{ } [ ] , : " \\ \\u00 null true [] {} -1 9999999999999999999999 \0 \xff \xef\xbf\xbd'.split(),
    b"",
]


def mutated(seeded, data):
    for _ in range(seeded.randint(1, 3)):
        start = seeded.randrange(min(len(data), 150) + 1)  # what follows is only unrolled NULLs
        copied = data[seeded.randrange(len(data) + 1) :][: seeded.randrange(20)]
        rest = data[start + seeded.choice([0, 0, 1, 1, 4, len(data)]) :]
        data = data[:start] + seeded.choice([*PIECES, copied]) + rest
    return data


@pytest.mark.parametrize("product", NESTED)
@pytest.mark.parametrize("seed", seeds(1))
def test_a_damaged_nested_value_is_a_value_or_an_error(read, product, seed):
    """The reader checks that each error names the column, and the fixture that PostgreSQL did not crash."""
    seeded = random.Random(seed)
    read.server.product = product
    for hive_type, type, text, expected in NESTED[product]:
        for _ in range(50):
            read(hive_type, type, mutated(seeded, text.encode()))
        assert MALFORMED in read(hive_type, type, text[: seeded.randrange(len(text))])
        assert read(hive_type, type, text) == expected
