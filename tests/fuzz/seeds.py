"""Writes each fuzz target's first inputs, mostly cut out of tests/data, to FOLDER/TARGET/."""

import base64
import gzip
import hashlib
import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
LONGEST = 8192
TYPE_CODES = {
    "tf": 2,
    "i8": 3,
    "dbl": 4,
    "i16": 6,
    "i32": 8,
    "i64": 10,
    "str": 11,
    "rec": 12,
    "map": 13,
    "lst": 15,
}
NUMBER_FORMATS = {"tf": ">b", "i8": ">b", "dbl": ">d", "i16": ">h", "i32": ">i", "i64": ">q"}
Seed = tuple[str, str | bytes]

# What no recording has.
WRITTEN: list[Seed] = [
    (
        "record",
        '{"hcatsync":1,"change":"table","database":"a","table":"t","former":{"table":"u"},"version":7,'
        '"kind":"view","columns":[{"name":"a","type":"int","partition":true}],"warnings":["w"],'
        '"hive_grants":[{"kind":"user","name":"u","select":true}],"file_grants":[{"kind":"public"}]}',
    ),
    (
        "record",
        '{"change":"constraints","database":"a","table":"t","constraints":[{"name":"f",'
        '"kind":"foreign_key","columns":["a"],"references":{"table":"u","columns":["b"]}}]}',
    ),
    (
        "record",
        '{"change":"row","database":"a","table":"t","values":[{"base64":"AA=="},{"unchanged":true}],'
        '"columns":[{"name":"a","type":"binary","key":true},{"name":"b","type":"string"}]}',
    ),
    ("record", '{"op":"u","before":{"id":1},"after":{"id":2,"v":"x"},"source":{"db":"a","table":"t"}}'),
    ("record", '{"a":{"db":"x","t":"y"}}'),
    ("thrift_binary", '{"FileStatus":{"owner":"etl","group":"bi","permission":"755"}}'),
    ("type", "struct<`a``b`:interval day to second,c:string collate UNICODE>"),
    (
        "avro",
        '{"type":"record","name":"r","namespace":"n","fields":[{"name":"a","type":["null","n.r","int"]},'
        '{"name":"b","type":{"type":"map","values":{"type":"array","items":{"type":"enum","name":"e"}}}},'
        '{"name":"c","type":{"type":"fixed","name":"f","logicalType":"decimal","precision":4,"scale":2}},'
        '{"name":"d","type":{"type":"record","name":"s","fields":[{"name":"x","type":"f"}]}}]}',
    ),
    (
        "trino",
        '{"originalSql":"SELECT 1","columns":[{"name":"a","type":"map(varchar(3),array(real))"},'
        '{"name":"b","type":"row(\\"x\\" timestamp(3) with time zone,y json)"}]}',
    ),
    (
        "flink",
        "flink.schema.0.name\na\nflink.schema.0.data-type\nROW<`x` MULTISET<INT NOT NULL> 'it''s'> NOT NULL\n"
        "flink.schema.1.name\nb\nflink.schema.1.type\nRAW('c', 'AA==')\nflink.partition.keys.0.name\nb",
    ),
    ("type", "map<bigint(19,0),timestamp(3) with time zone>"),
    (
        "json",
        '{"a": "~ \\"b\\" \\u00e9\\\\", "~ key": [1, {"c": null}], "d": null, "e\\"": "~ ~\\n", "f": -1.5}',
    ),
    ("json", '[{"a"\f: "~ ~"},\n {}]'),
    ("rules", "orders\nsales, user*, xyz.(table[0-9]{1,2})"),
]


def binary(tag: str, value: Any) -> bytes:
    """A value of Thrift's JSON protocol, in the binary one."""
    if tag == "str":
        return struct.pack(">i", len(value.encode())) + value.encode()
    if tag == "rec":
        fields = ((int(key), *next(iter(tagged.items()))) for key, tagged in value.items())
        return b"".join(struct.pack(">bh", TYPE_CODES[t], key) + binary(t, v) for key, t, v in fields) + b"\0"
    if tag == "lst":
        return struct.pack(">bi", TYPE_CODES[value[0]], value[1]) + b"".join(
            binary(value[0], v) for v in value[2:]
        )
    if tag == "map":
        pairs = b"".join(binary(value[0], k) + binary(value[1], v) for k, v in value[3].items())
        return struct.pack(">bbi", TYPE_CODES[value[0]], TYPE_CODES[value[1]], value[2]) + pairs
    return struct.pack(NUMBER_FORMATS[tag], value)


def from_table(text: str) -> Iterator[Seed]:
    yield "thrift_json", text
    if "{[" in text:  # a skewed table, which is not JSON
        return
    table = json.loads(text)
    yield "thrift_binary", binary("rec", table)
    yield "thrift_binary", b"\x80\x01\0\x02" + binary("str", "get_table") + b"\0\0\0\1" + binary("rec", table)
    for column in table["7"]["rec"]["1"]["lst"][2:]:
        yield "type", column["2"]["str"]
    for target, key in (("spark", "spark.sql.sources.schema"), ("avro", "avro.schema.literal")):
        yield target, table["9"]["map"][3].get(key, "")


def from_event(line: str) -> Iterator[Seed]:
    text = json.loads(line)["message"]
    yield from (("record", line), ("record", text), ("json", text), ("split", f"\5{line}\n[{line}]"))
    if not text.startswith("{"):
        text = gzip.decompress(base64.b64decode(text)).decode()
        yield "record", text
    for key, value in json.loads(text).items():
        if key in ("tableObjJson", "tableObjAfterJson"):
            yield from from_table(value)
        elif key.endswith(("KeyListJson", "ConstraintListJson")):
            yield "thrift_binary", binary("lst", ["rec", len(value), *map(json.loads, value)])


def fetched_rows() -> bytes:
    """HiveServer2's reply with a TRowSet that has a column of each kind."""
    samples = [
        ("tf", 1),
        ("i8", 1),
        ("i16", 1),
        ("i32", 1),
        ("i64", 1),
        ("dbl", 1),
        ("str", "a"),
        ("str", ""),
    ]
    columns = [
        {field: {"rec": {1: {"lst": [tag, 2, value, value]}, 2: {"str": "\2"}}}}
        for field, (tag, value) in enumerate(samples, 1)
    ]
    rows = {3: {"lst": ["rec", len(columns), *columns]}}
    return b"\x80\x01\0\x02" + binary("str", "FetchResults") + b"\0\0\0\1" + binary("rec", rows)


def seeds() -> Iterator[Seed]:
    yield from WRITTEN
    yield "batch", fetched_rows()
    for path in [*ROOT.glob("config/*.yaml"), *ROOT.glob("examples/*.yaml")]:
        yield "config", path.read_bytes()
    for path in [*ROOT.glob("tests/data/*/events.jsonl"), *ROOT.glob("tests/data/tables/*.jsonl")]:
        for line in path.read_bytes().splitlines():
            if b'"eventType"' in line:
                yield from from_event(line.decode())
            else:
                yield "record", line


def main(folder: Path) -> None:
    for target, seed in seeds():
        data = (seed.encode() if isinstance(seed, str) else seed)[:LONGEST]
        (folder / target).mkdir(parents=True, exist_ok=True)
        (folder / target / hashlib.sha256(data).hexdigest()[:16]).write_bytes(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
