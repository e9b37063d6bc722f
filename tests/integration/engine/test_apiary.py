"""The events of Apiary's listeners, which hold names and no Thrift."""

import pytest
from support.targets import only

pytestmark = only(["sqlite"])


def from_sns(name, old_table, **locations):
    database, table = name.split(".")
    event = {"protocolVersion": "1.0", "eventType": "ALTER_TABLE", "dbName": database, "tableName": table}
    return event | {"oldTableName": old_table} | locations


def located(old, new):
    return {"oldTableLocation": f"s3://bucket/{old}", "tableLocation": f"s3://bucket/{new}"}


def from_kafka(kind, name, old_name=None, **more):
    database, table = name.split(".")
    event = {"status": True, "eventType": kind, "databaseName": database, "tableName": table} | more
    return event | (
        {"oldTable": dict(zip(("dbName", "tableName"), old_name.split("."), strict=True))} if old_name else {}
    )


@pytest.fixture
def synced(hcatsync, target, stand_in):
    """a.x and b.x are in the target, each with a row that tells it from the other."""
    hcatsync.configure(target.sink(allow_data_loss=True), metastore=stand_in.block)
    for name in ("a.x", "b.x"):
        stand_in.create(name)
    hcatsync.once()
    for number, name in enumerate(("a.x", "b.x"), 1):
        target.insert(name, id=number)


def contents(target):
    return {name: [row[0] for row in target.rows(name, "id")] for name in target.tables()}


WITHIN = ("a.y", {"a.y": [1], "b.x": [2]})
ACROSS = ("b.y", {"b.y": [1], "b.x": [2]})
RENAMES = {
    "managed": (from_sns("a.y", "x", **located("a.db/x", "a.db/y")), *WITHIN),
    "external": (from_sns("a.y", "x", **located("data", "data")), *WITHIN),
    "no locations": (from_sns("a.y", "X"), *WITHIN),
    "managed, to another database": (from_sns("b.y", "x", **located("a.db/x", "b.db/y")), *ACROSS),
    "with the old database": (from_sns("b.y", "x", oldDbName="a"), *ACROSS),
    "from Kafka": (from_kafka("ON_ALTER_TABLE", "b.y", "a.x"), *ACROSS),
    "in doubt": (from_sns("b.y", "x", **located("a.db/x", "a.db/x")), "b.y", {"b.y": [], "b.x": [2]}),
    "under the same name": (
        from_sns("c.x", "x", **located("a.db/x", "c.db/x")),
        "c.x",
        {"c.x": [], "b.x": [2]},
    ),
    "from nobody knows where": (from_sns("c.y", "x"), "c.y", {"c.y": [], "b.x": [2]}),
}


@pytest.mark.usefixtures("synced")
@pytest.mark.parametrize("case", RENAMES)
def test_a_rename_leaves_no_table_behind(hcatsync, target, stand_in, case):
    event, new_name, expected = RENAMES[case]
    stand_in.rename("a.x", new_name, ["id int"])
    hcatsync.once([event])
    assert contents(target) == expected


@pytest.mark.usefixtures("synced")
@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (from_sns("a.x", "x"), ["a.x"]),
        (from_kafka("ON_ALTER_TABLE", "a.x", "a.x"), ["a.x"]),
        (from_kafka("ON_INSERT", "a.x"), ["a.x"]),
        (from_kafka("ON_CREATE_TABLE", "a.x"), []),
        (from_kafka("ON_DROP_TABLE", "a.x", status=False), []),
    ],
)
def test_an_alter_that_has_only_names_may_have_moved_data(hcatsync, target, event, expected):
    hcatsync.once([event])
    assert [name for name, entry in target.registry().items() if entry["refreshed_at"]] == expected
    assert contents(target) == {"a.x": [1], "b.x": [2]}
