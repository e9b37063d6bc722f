"""Many rows of seeded nested values, read from a real HiveServer2 in each columnar format."""

import base64
import json
import random

import pytest
from support.fdw import add_server

pytestmark = pytest.mark.servers


def random_value(seeded, type):
    """Never one that a delimited file cannot hold."""
    kind, *members = type
    if seeded.random() < 0.2:
        return None
    if kind == "int":
        return seeded.randrange(-99, 99)
    if kind == "string":
        return seeded.choice(["a", "bé", "😀\ufffd", '"'])
    if kind == "binary":
        return seeded.randbytes(seeded.randrange(1, 4))
    if kind == "array":
        return [random_value(seeded, members[0]) for _ in range(seeded.randrange(2, 5))]
    if kind == "map":
        return {f"k{i}": random_value(seeded, members[0]) for i in range(seeded.randrange(1, 4))}
    return {f"f{i}": random_value(seeded, member) for i, member in enumerate(members)}


def spelled(type):
    kind, *members = type
    inner = [
        f"f{i}:{spelled(member)}" if kind == "struct" else spelled(member) for i, member in enumerate(members)
    ]
    return f"{kind}<{'string,' if kind == 'map' else ''}{','.join(inner)}>" if members else kind


def delimited(value, type, level=2):
    kind, *members = type
    if value is None:
        return "\\N"
    if kind == "array":
        return chr(level).join(delimited(item, members[0], level + 1) for item in value)
    if kind == "map":
        return chr(level).join(
            k + chr(level + 1) + delimited(v, members[0], level + 2) for k, v in value.items()
        )
    if kind == "struct":
        return chr(level).join(
            delimited(v, t, level + 1) for v, t in zip(value.values(), members, strict=True)
        )
    return base64.b64encode(value).decode() if kind == "binary" else str(value)


@pytest.mark.parametrize("format", ["ORC", "PARQUET"])
def test_many_rows_of_nested_values_with_nulls(fdw, each_hs2, hive_db, tmp_path, format):
    """A job reads these formats in vectors, with code of its own for fields and elements."""
    number, text, binary = ("int",), ("string",), ("binary",)
    types = [
        ("array", text),
        ("array", number),
        ("map", text),
        ("struct", text, ("struct", number, binary), ("array", number), ("map", number)),
        ("array", ("struct", number, text)),
        # For the rest, the extension asks Hive to run no job.
        ("array", binary),
        ("map", binary),
        ("array", ("struct", number, binary)),
        ("map", ("array", text)),
    ]
    seeded = random.Random(13)
    rows = [[random_value(seeded, type) for type in types] for _ in range(1500)]
    lines = ("\1".join([str(id), *map(delimited, row, types)]) for id, row in enumerate(rows))
    (tmp_path / "rows").write_text("\n".join(lines), encoding="utf-8")
    columns = ", ".join(f"c{i} {spelled(type)}" for i, type in enumerate(types))
    each_hs2.query(f"CREATE EXTERNAL TABLE {hive_db}.text (id int, {columns}) LOCATION 'file:{tmp_path}'")
    each_hs2.query("SET hive.vectorized.execution.enabled = false")  # or 3.1 misreads the nested text
    each_hs2.query(f"CREATE TABLE {hive_db}.t STORED AS {format} AS SELECT * FROM {hive_db}.text")
    each_hs2.query("SET hive.vectorized.execution.enabled = true")

    # To this server every table is large, so that it runs a job unless it is asked not to.
    add_server(fdw, each_hs2, **{"session.hive.fetch.task.conversion.threshold": 0})
    names = [f"c{i}" for i in range(len(types))]
    fdw.query(
        f"CREATE FOREIGN TABLE t (id int, {', '.join(f'{name} jsonb' for name in names)})"
        f" SERVER hive OPTIONS (database '{hive_db}')"
    )
    expected = json.loads(json.dumps(rows, default=lambda data: "\\x" + data.hex()))
    for count in (5, len(types)):
        actual = fdw.query(f"SELECT {', '.join(names[:count])} FROM t WHERE id >= 0 ORDER BY id")
        pairs = zip(actual, expected, strict=True)
        assert [(got, want) for got, want in pairs if list(got) != want[:count]][:3] == []
