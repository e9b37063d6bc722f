"""Tables that other engines and crawlers define get their true columns."""

import json

import pytest
from support.mirror import warnings
from support.program import DATA
from support.targets import only
from support.writers import AVRO, PLACEHOLDER, SERDES, TEXT, Writer, avro_schema, flink, spark, trino_view

CASES = sorted(path.stem for path in (DATA / "tables").glob("*.jsonl"))
DERIVED = "<derived from deserializer>"
ZONED = "timestamp with local time zone"


def columns_in(postgres):
    """Unlike Database.tables(), it lists a table with no columns."""
    names = postgres.query("SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname = 'lake'")
    tables = postgres.tables()
    return {name: [list(column) for column in tables.get(name, [])] for (name,) in names}


@pytest.mark.parametrize("case", CASES)
def test_in_postgres(hcatsync, postgres, case):
    expected = json.loads((DATA / "tables" / f"{case}.expect.json").read_text())
    hcatsync.configure({"type": "postgres", "dsn": postgres.dsn})
    hcatsync.once(DATA / "tables" / f"{case}.jsonl", status=expected["exit"])
    assert columns_in(postgres) == expected["tables"]
    rows = postgres.query(
        "SELECT hive_database || '.' || hive_table, state FROM hcatsync.objects WHERE hive_table <> ''"
    )
    assert dict(rows) == dict.fromkeys(expected["tables"], "synced") | expected.get("state", {})
    assert postgres.query("SELECT * FROM pg_description WHERE description = 'from deserializer'") == []


def decoded(hcatsync, **table):
    hcatsync.configure({"type": "dry-run", "format": "json"})
    [change] = hcatsync.once([Writer().define("s.t", **table)]).rows
    assert hcatsync.once([change]).rows == [change]
    return change


def shown(change):
    """As "id int, *day date", where * marks a partition key."""
    return ", ".join(f"{'*' * c.get('partition', False)}{c['name']} {c['type']}" for c in change["columns"])


def logical(kind, meaning, **more):
    return {"type": kind, "logicalType": meaning} | more


def struct(**fields):
    return {"type": "struct", "fields": [{"name": name, "type": kind} for name, kind in fields.items()]}


TABLES = {
    "flink nested types": (
        {
            "parameters": flink(
                ("r", "ROW<`a b` INT NOT NULL 'it''s, <x>', `c``` ARRAY<STRING NOT NULL> NOT NULL> NOT NULL"),
                ("m", "MAP<VARCHAR(2147483647) NOT NULL, DECIMAL(4, 1)>"),
                ("s", "MULTISET<CHAR(2)>"),
                ("e", "ROW<>"),
            )
        },
        "r struct<a b:int,`c```:array<string>>, m map<string,decimal(4,1)>, s map<char(2),int>, e struct<>",
    ),
    "flink primitives": (
        {
            "parameters": flink(
                ("a", "TIMESTAMP(3) WITH LOCAL TIME ZONE NOT NULL"),
                ("b", "TIME(0)"),
                ("c", "VARBINARY(2147483647)"),
                ("d", "INTERVAL DAY(2) TO SECOND(3)"),
                ("e", "RAW('a.B', 'AA==')"),
                ("f", "NULL"),
            )
        },
        f"a {ZONED}, b time, c binary, d interval_day_time, e RAW('a.B', 'AA=='), f void",
    ),
    "flink computed, metadata and partition columns": (
        {
            "parameters": flink(
                ("day", "DATE"),
                ("twice", "INT", {"expr": "`n` * 2"}),
                ("at", "TIMESTAMP(3)", {"metadata": "timestamp", "virtual": "true"}),
            )
            | {
                "flink.partition.keys.0.name": "day",
                "flink.schema.watermark.0.rowtime": "at",
                "flink.schema.watermark.0.strategy.data-type": "TIMESTAMP(3)",
                "flink.schema.primary-key.name": "pk",
            }
        },
        "twice int, at timestamp, *day date",
    ),
    "flink in the order of the numbers": (
        {"parameters": dict(sorted(flink(*((f"c{n}", "INT") for n in range(12))).items()))},
        ", ".join(f"c{n} int" for n in range(12)),
    ),
    "flink 1.10": (
        {"parameters": flink(("a", "LEGACY('DECIMAL', 'DECIMAL')"), prefix="flink.generic.table.schema")},
        "a decimal(38,18)",
    ),
    "flink before data-type": (
        {"parameters": flink(("a", "VARCHAR"), ("b", "OBJECT_ARRAY<ROW<x LONG>>"), type_key="type")},
        "a string, b array<struct<x:bigint>>",
    ),
    "flink view": ({"view_text": "SELECT 1", "parameters": flink(("a", "INT NOT NULL"))}, "a int"),
    "hudi in Hive's order": (
        {
            "columns": ["id bigint", "added int", "at bigint"],
            "keys": ["day string", "hour int"],
            "parameters": spark(
                "hudi", ("Id", "integer"), ("at", "timestamp"), ("Day", "string"), keys=["Day"]
            ),
        },
        "Id bigint, added int, at timestamp, *Day string, *hour int",
    ),
    "hudi with a field added to a struct": (
        {"columns": ["s struct<a:int,b:int>"], "parameters": spark("hudi", ("s", struct(a="integer")))},
        "s struct<a:int,b:int>",
    ),
    "spark has more than Hive": (
        {
            "columns": ["a int", "c int"],
            "parameters": spark("orc", ("a", "long"), ("b", "date"), ("c", "integer")),
        },
        "a bigint, b date, c int",
    ),
    "spark's placeholder with a column added in Hive": (
        {"columns": [*PLACEHOLDER, "b int"], "parameters": spark("json", ("a", "date"))},
        "a date, b int",
    ),
    "the same, after the placeholder has lost its comment": (
        {"columns": ["col array<string>", "b int"], "parameters": spark("json", ("a", "date"))},
        "a date, b int",
    ),
    "a true column called col, in a table that spark made": (
        {
            "columns": ["col array<string>", "b int"],
            "parameters": spark(None, ("Col", {"type": "array", "elementType": "string"}), ("b", "integer")),
        },
        "Col array<string>, b int",
    ),
    "spark 2 metadata that tells nothing of a length": (
        {
            "columns": PLACEHOLDER,
            "parameters": spark(
                "csv",
                ("a", "long", {"HIVE_TYPE_STRING": "int"}),
                ("b", "integer", {"HIVE_TYPE_STRING": "varchar(3)"}),
                ("c", "string", {"HIVE_TYPE_STRING": ""}),
                ("d", "string", {"HIVE_TYPE_STRING": "VARCHAR(3)"}),
            ),
        },
        "a bigint, b int, c string, d varchar(3)",
    ),
    "spark 2 char in an array": (
        {
            "columns": PLACEHOLDER,
            "parameters": spark("csv", ("a", "string", {"HIVE_TYPE_STRING": "array<char(2)>"})),
        },
        "a array<char(2)>",
    ),
    "spark names that differ in case": (
        {"columns": PLACEHOLDER, "parameters": spark("json", ("a", "date"), ("A", "long"))},
        "a date, A bigint",
    ),
    "spark names whose capitals are not ASCII": (
        {
            "columns": ["имя string", "İl int".lower()],
            "keys": ["år int"],
            "parameters": spark("orc", ("Имя", "string"), ("İl", "integer"), ("År", "integer"), keys=["År"]),
        },
        "Имя string, İl int, *År int",
    ),
    "a repeated key whose capital is not ASCII": (
        {"columns": ["År int", "id int"], "keys": ["år string"]},
        "id int, *år string",
    ),
    "spark has the types that Hive did not store": (
        {"columns": [("a", DERIVED)], "serde": "a.JsonSerDe", "parameters": spark(None, ("A", "long"))},
        "A bigint",
    ),
    "iceberg outdates spark": (
        {"columns": ["b int"], "parameters": spark("parquet", ("a", "date")) | {"table_type": "ICEBERG"}},
        "b int",
    ),
    "delta that updates the catalog": (
        {"columns": PLACEHOLDER, "parameters": spark("delta", ("d", "date"), ("a", "long"), keys=["d"])},
        "a bigint, *d date",
    ),
    "kafka connect partitioned by a field": (
        {
            "serde": AVRO,
            "keys": ["region string"],
            "parameters": {"avro.schema.literal": avro_schema(Region="int", id="long") + " // the end"},
        },
        "id bigint, *region string",
    ),
    "avro logical types": (
        {
            "serde": AVRO,
            "parameters": {
                "avro.schema.literal": avro_schema(
                    a=logical("long", "timestamp-micros"),
                    b=logical("fixed", "decimal", name="f", size=4, precision=9, scale=2),
                    c=logical("string", "date"),
                    d=logical("string", "decimal", precision=4),
                    e=logical("int", "time-millis"),
                )
            },
        },
        "a timestamp, b decimal(9,2), c string, d string, e int",
    ),
    "trino materialized view": (
        trino_view("Materialized View", a="time(3)", b="varchar(0)", c="row(x timestamp(6) with time zone)"),
        f"a time, b string, c struct<x:{ZONED}>",
    ),
    "a true column called col": ({"columns": ["col array<string>"], "serde": TEXT}, "col array<string>"),
    "a true column called dummy": ({"columns": ["dummy string"], "serde": TEXT}, "dummy string"),
    "a custom serde with declared columns": ({"columns": ["a int"], "serde": "com.example.Mine"}, "a int"),
}


@pytest.mark.parametrize("case", TABLES)
def test_each_writer(hcatsync, case):
    table, columns = TABLES[case]
    change = decoded(hcatsync, **table)
    assert shown(change) == columns
    assert not {"incomplete", "warnings"} & change.keys()


INCOMPLETE = {
    "delta from trino": (
        {"columns": ["col array<string>"], "parameters": {"spark.sql.sources.provider": "DELTA"}},
        "",
        "spark.databricks.delta.catalog.update.enabled",
    ),
    "delta by its table_type alone": (
        {"columns": ["col array<string>"], "parameters": {"table_type": "DELTA"}},
        "",
        "spark.databricks.delta.catalog.update.enabled",
    ),
    "delta that could not copy its schema": (
        {"columns": PLACEHOLDER, "parameters": spark("delta") | {"delta.catalogUpdateError": "Too long."}},
        "",
        "could not copy its columns to the metastore: Too long.",
    ),
    "no columns": ({"columns": PLACEHOLDER, "keys": ["d date"], "serde": TEXT}, "*d date", "does not hold"),
    "no types": ({"columns": [("a", DERIVED)], "serde": "a.JsonSerDe"}, f"a {DERIVED}", "a.JsonSerDe"),
    "avro's error": (
        {"columns": ["error_error_error_error_error_error_error string", "check string"], "serde": AVRO},
        "",
        "AvroSerDe",
    ),
    "a thrift class": (
        {
            "columns": ["a int"],
            "serde": f"{SERDES}.thrift.ThriftDeserializer",
            "parameters": {"serialization.class": "a.B"},
        },
        "a int",
        "ThriftDeserializer",
    ),
}


@pytest.mark.parametrize("case", INCOMPLETE)
def test_what_nobody_knows_is_incomplete(hcatsync, case):
    table, columns, reason = INCOMPLETE[case]
    change = decoded(hcatsync, **table)
    assert shown(change) == columns
    assert reason in change["incomplete"]


def test_flink_has_its_own_comments_and_format(hcatsync):
    options = {"flink.comment": "Taps", "flink.connector": "filesystem", "flink.format": "CSV"}
    change = decoded(hcatsync, parameters=flink(("a", "INT", {"comment": "Who"})) | options)
    assert (change["comment"], change["columns"][0]["comment"], change["format"]) == ("Taps", "Who", "csv")


def test_a_flink_schema_with_a_gap_is_refused(hcatsync):
    parameters = flink(("a", "INT"), ("b", "INT"), ("c", "INT"))
    del parameters["flink.schema.1.name"]
    hcatsync.configure({"type": "dry-run"})
    log = hcatsync.once([Writer().define("s.t", parameters=parameters)], status=3).log
    assert "flink.schema.1.name is missing" in log


@pytest.mark.parametrize("sign", [{"table_type": "PAIMON"}, {"storage_handler": "a.PaimonStorageHandler"}])
def test_paimon_has_a_format(hcatsync, sign):
    assert decoded(hcatsync, columns=["a int"], parameters=sign)["format"] == "paimon"


ODD = ["id int", "g geometry(4326)", "n SET<string>", "w struct<a:int,... 2 more fields>"]


def test_a_column_of_an_unknown_type_is_text_or_nested_with_one_warning(hive, target):
    hive.start_with({"s.t": ["id int"]})
    hive.alter("s.t", ODD)
    assert hive.outcomes() == {("WARN", "t", column) for column in "gnw"}
    hive.assert_tables({"s.t": ["id int", "g string", "n map<int,int>", "w map<int,int>"]})
    before = target.fingerprint()
    hive.alter("s.t", ODD)
    assert warnings(hive.sync()) == ""
    assert target.fingerprint() == before


@only(["plain"])
def test_times_in_an_array(hive, target):
    hive.start_with({"s.t": ["a array<time(3)>"]})
    assert target.tables() == {"s.t": [("a", "time without time zone[]")]}


@pytest.mark.parametrize("then", ["drop", "columns"])
def test_a_table_with_no_known_column_is_counted_whether_or_not_it_can_be_made(hive, hcatsync, then):
    def incomplete():
        [row] = hcatsync("status", "--format", "json").rows
        return row["incomplete"]

    hive.create("s.t", PLACEHOLDER, **spark("delta"))
    hive.sync()
    assert incomplete() == 1
    if then == "drop":
        hive.drop("s.t")
    else:
        hive.alter("s.t", ["a int"], **spark("delta"))
    hive.sync()
    assert incomplete() == 0
    hive.assert_tables({} if then == "drop" else {"s.t": ["a int"]})
