"""Seeded tables of awkward values, and seeded queries over them.

A value is the text that both PostgreSQL and Hive cast to the column's type, or None.
"""

import random
from dataclasses import dataclass, field

from support.fdw import literal

DEFAULT_PARTITION = "__HIVE_DEFAULT_PARTITION__"
WORDS = ["", " ", "a", "A", "a ", " a", "ab", "abcde", "b", "B", "é", "1", "01", "a%", "a_", "'", '"', "\\"]
PROSE = [
    *[
        "abcdef",
        "e\u0301",
        "😀",
        "a😀",
        "\uffff",
        "\ue000",
        "a\nb",
        "a\n",
        "a\tb",
        "NULL",
        "null",
        "\\n",
        "\\%",
    ],
    *[
        "${hiveconf:hive.execution.engine}",
        "' OR ''='",
        "\\' --",
        "a;b",
        "/* a */",
        "`",
        "\\u0041",
        "a.*",
        "?",
    ],
]
INTEGERS = ["0", "1", "-1", "2", "7", "100", "127", "-128"]
DAYS = ["0001-01-01", "1000-02-28", "1582-10-04", "1582-10-15", "1883-11-18", "1969-12-31", "1970-01-01"]
DAYS += ["2021-03-14", "2021-11-07", "2024-02-29", "9999-12-31"]
TIMES = ["1000-02-28 12:00:00", "1883-11-18 12:01:00", "1969-12-31 23:59:58.999999", "1970-01-01 00:00:00"]
TIMES += ["2021-03-14 01:59:59", "2021-03-14 03:30:00", "2021-11-07 01:30:00", "2024-02-29 00:00:00"]
TIMES += ["2024-02-29 00:00:00.000001", "2024-02-29 00:00:00.001", "9999-12-31 23:59:59.999999"]


@dataclass(frozen=True)
class Column:
    name: str
    hive_type: str
    type: str
    family: str
    values: list[str]


COLUMNS = [
    Column("b", "boolean", "boolean", "boolean", ["true", "false"]),
    Column("ti", "tinyint", "smallint", "number", INTEGERS),
    Column("si", "smallint", "smallint", "number", [*INTEGERS, "32767", "-32768"]),
    Column("i", "int", "integer", "number", [*INTEGERS, "2147483647", "-2147483648", "16777217"]),
    Column(
        "bi",
        "bigint",
        "bigint",
        "number",
        [*INTEGERS, *map(str, [2**63 - 1, 2**63 - 2, -(2**63), 2**32 + 1])],
    ),
    Column(
        "n",
        "decimal(10,2)",
        "numeric(10,2)",
        "number",
        ["0", "1", "1.5", "-1.5", "0.01", "100", "99999999.99"],
    ),
    Column(
        "wide",
        "decimal(38,10)",
        "numeric(38,10)",
        "number",
        ["0", "1", "-0.0000000001", "1.5", "9" * 28 + ".5"],
    ),
    Column("f", "float", "real", "float", ["0", "-0", "0.1", "1.5", "NaN", "Infinity", "16777216"]),
    Column(
        "d", "double", "float8", "float", ["0", "-0", "0.1", "1.5", "-1e300", "5e-324", "NaN", "-Infinity"]
    ),
    Column("s", "string", "text", "string", WORDS + PROSE),
    Column("en", "string", 'text COLLATE "en-x-icu"', "string", WORDS),
    Column("ci", "string", "text COLLATE ignoring_case", "string", WORDS),
    Column("v", "varchar(5)", "varchar(5)", "string", [*WORDS, "😀😀😀😀😀"]),
    Column("c", "char(5)", "char(5)", "string", [*WORDS, "a\t"]),
    Column("dt", "date", "date", "time", DAYS),
    Column("ts", "timestamp", "timestamp", "time", TIMES),
]
COLLATION = (
    "CREATE COLLATION ignoring_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
)

# What a column is compared with beside its own values, and as which type.
STRANGERS = {
    "boolean": [("true", "boolean"), ("false", "boolean")],
    "number": [
        *((str(n), "integer") for n in [0, 1, 128, -129, 257, 32768, 65537, 10**8]),
        *((str(n), "bigint") for n in [1, 2**31, 2**32 + 1, 2**63 - 1, -(2**63)]),
        *(
            (n, "numeric")
            for n in ["1.0", "1.5", "-1.5", "0.005", "-0.005", "1.499", "127.5", "-128.5", "1e-40"]
        ),
        *((n, "numeric") for n in [str(2**63), "9" * 39, "-1e50", "NaN", "Infinity", "-Infinity"]),
        ("16777216", "real"),
        ("0.01", "float8"),
    ],
    "float": [
        ("0.1", "real"),
        ("0.1", "float8"),
        ("0.1", "numeric"),
        ("Infinity", "float8"),
        ("1", "integer"),
    ],
    "string": [
        *((s, "text") for s in [*PROSE, "abcde ", "😀" * 6, DEFAULT_PARTITION]),
        *[("a  ", "bpchar"), ("abcdef", "bpchar"), ("a", "name"), ("a ", "varchar")],
    ],
    "time": [
        *((day, "date") for day in [*DAYS, "1582-10-10", "infinity", "-infinity"]),
        *((time, "timestamp") for time in [*TIMES, "2021-03-14 02:30:00", "0001-01-01 00:00:00", "infinity"]),
        *((time, "timestamptz") for time in ["2024-02-29 00:00:00Z", "2021-11-07 05:30:00Z", "-infinity"]),
    ],
}
BEYOND_HIVE = [("0044-03-15 BC", "date"), ("10000-01-01", "date"), ("20000-01-01 00:00:00", "timestamp")]
PATTERNS = [
    "a%",
    "%a%",
    "%a",
    "a",
    "%",
    "",
    "a_",
    "a\\%",
    "a\\_%",
    "%\\\\%",
    "😀%",
    "%😀%",
    "a%b",
    "%\n%",
    "_%",
    "a %",
]


@dataclass(frozen=True)
class Table:
    name: str
    format: str
    row_count: int
    keys: tuple[str, ...] = ()

    def value(self, column, chance):
        """A key names a folder, which may have to be ASCII. The metastore's Derby takes "a " for "a"."""
        values = column.values
        if column.name in self.keys:
            values = [v for v in values if v.isascii() and v.isprintable() and not v.endswith(" ")]
            values = [v for v in values if "\\u" not in v]  # Hive 3.1 takes the path for a pattern.
        return None if chance.random() < 0.15 else chance.choice(values)

    def rows(self, seed):
        chance = random.Random(f"{seed} {self.name}")
        return [[str(n), *(self.value(column, chance) for column in COLUMNS)] for n in range(self.row_count)]

    def as_stored(self, row):
        """Hive has one partition for both NULL and the empty string. It reads a boolean key of it as true."""
        number, *values = row
        for place, column in enumerate(COLUMNS):
            if column.name in self.keys and not values[place]:
                values[place] = "true" if column.family == "boolean" else None
        return [number, *values]


# The partitions of ORC and Parquet are small files, which Hive skips by the ranges of their values.
TABLES = [
    Table("in_text", "TEXTFILE", 80),
    Table("in_orc", "ORC", 60, ("s",)),
    Table("in_parquet", "PARQUET", 40, ("si",)),
    Table("in_keys", "TEXTFILE", 16, ("b", "ti", "bi", "n", "en", "v", "dt")),
    Table("no_rows", "ORC", 0, ("i",)),
]


@dataclass
class Query:
    """`text` reads the table {t}. Without `limit`, it is the whole query."""

    text: str = ""
    limit: str = ""
    is_aggregate: bool = False
    arguments: list[str] = field(default_factory=list)


class Generator:
    def __init__(self, seed, table):
        self.chance = random.Random(seed)
        self.columns = COLUMNS + [column for column in COLUMNS if column.name in table.keys] * 3
        self.query = Query()

    def sometimes(self, probability):
        return self.chance.random() < probability

    def deferred(self, text, type):
        """A constant, or a value that the planner cannot see."""
        constant = f"CAST({'NULL' if text is None else literal(text).lstrip()} AS {type})"
        if self.sometimes(0.15):
            self.query.arguments.append(constant)
            return f"CAST(${len(self.query.arguments)} AS {type})"
        return f"(SELECT {constant})" if self.sometimes(0.1) else constant

    def pick(self, column):
        if self.sometimes(0.6):
            type = {"c": "bpchar", "v": "varchar"}.get(column.name, column.type.partition(" ")[0])
            return self.chance.choice(column.values), type
        text, type = self.chance.choice(STRANGERS[column.family])
        # A name has a collation of its own, which would conflict with the column's.
        return text, "text" if type == "name" and "COLLATE" in column.type else type

    def value(self, column):
        if column.family == "time" and self.sometimes(0.1):
            text, type = self.chance.choice(BEYOND_HIVE)
            return f"{type} '{text}'" if self.query.is_aggregate else self.deferred(text, type)
        text, type = self.pick(column)
        return self.deferred(None if self.sometimes(0.03) else text, type)

    def members(self, column):
        picks = [self.pick(column) for _ in range(self.chance.randrange(8))]
        type = picks[0][1] if picks else self.pick(column)[1]
        texts = [text for text, its_type in picks if its_type == type] + [None] * self.sometimes(0.15)
        escaped = (text and text.replace("\\", "\\\\").replace('"', '\\"') for text in texts)
        return self.deferred(
            "{" + ",".join("NULL" if t is None else f'"{t}"' for t in escaped) + "}", f"{type}[]"
        )

    def test(self):
        column = self.chance.choice(self.columns)
        name = column.name
        if column.family == "string" and self.sometimes(0.15):
            name += ' COLLATE "C"'
        operator = self.chance.choice(["=", "=", "<>", "<", "<=", ">", ">="])
        forms = [
            lambda: f"{name} {operator} {self.value(column)}",
            lambda: f"{name} {operator} {self.value(column)}",
            lambda: f"{self.value(column)} {operator} {name}",
            lambda: f"{name} BETWEEN {self.value(column)} AND {self.value(column)}",
            lambda: (
                f"{name} {self.chance.choice(['= ANY', '= ANY', '<> ALL', '<> ANY'])} ({self.array(column)})"
            ),
            lambda: f"{name} IS {self.chance.choice(['', 'NOT'])} NULL",
        ]
        if column.family == "string" and column.name != "ci":
            like = self.chance.choice(["LIKE", "LIKE", "LIKE", "NOT LIKE", "ILIKE"])
            forms.append(lambda: f"{name} {like} {self.deferred(self.chance.choice(PATTERNS), 'text')}")
        if column.family == "boolean":
            truth = self.chance.choice(
                ["", "IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE", "IS UNKNOWN"]
            )
            forms += [lambda: f"{name} {truth}"] * 3
        if column.family == "number" and self.sometimes(0.3):
            forms.append(lambda: f"{name} / 2 {operator} 3")
        return self.chance.choice(forms)()

    def array(self, column):
        """Bare, a subquery after ANY would be a list of rows."""
        members = self.members(column)
        return f"COALESCE({members})" if members.startswith("(") else members

    def condition(self, depth):
        if depth == 0 or self.sometimes(0.45):
            return self.test()
        if self.sometimes(0.2):
            return f"NOT ({self.condition(depth - 1)})"
        parts = [f"({self.condition(depth - 1)})" for _ in range(self.chance.choice([2, 2, 3]))]
        return self.chance.choice([" AND ", " OR "]).join(parts)

    def aggregate(self):
        """None depends on the order of the rows, as min() would where 0 and -0 are both the least."""
        column = self.chance.choice(self.columns)
        functions = ["count"]
        if column.family in ("number", "time", "string") and column.name != "ci":
            functions += ["min", "max"]
        if column.family == "number":
            functions += ["sum", "sum"]
        return "count(*)" if self.sometimes(0.2) else f"{self.chance.choice(functions)}({column.name})"

    def key(self):
        """How a key is grouped by, and how it is shown, where equal values can look different."""
        column = self.chance.choice(self.columns)
        shown = f"abs({column.name})" if column.family == "float" else column.name
        return column.name, "lower(ci)" if column.name == "ci" else shown

    def next(self):
        query = self.query = Query(is_aggregate=self.sometimes(0.4))
        where = f" WHERE {self.condition(2)}" if self.sometimes(0.7 if query.is_aggregate else 0.97) else ""
        if query.is_aggregate:
            keys = dict(self.key() for _ in range(self.chance.choice([0, 0, 1, 1, 2])))
            outputs = [*keys.values(), *(self.aggregate() for _ in range(self.chance.randint(not keys, 3)))]
            rest = f" GROUP BY {', '.join(keys)}" if keys else ""
            rest += " HAVING count(*) > 1" if self.sometimes(0.1) else ""
        else:
            # ORC's reader gives a run of zeros the sign of the first. The sum takes the sign away.
            shown = (column.name + " + 0" * (column.family == "float") for column in COLUMNS)
            outputs = ["id", *self.chance.sample(list(shown), 2)]
            rest = ""
            if self.sometimes(0.15):
                query.limit = f" LIMIT {self.chance.randint(1, 9)} OFFSET (SELECT {self.chance.randrange(3)})"
        query.text = f"SELECT ROW({', '.join(outputs)})::text AS answer FROM {{t}}{where}{rest}"
        return query
