"""Columns that only a serde knows are asked of the metastore, with get_fields."""

import pytest
from fakes.metastore import MetaException, StandInMetastore
from fakes.thrift_server import RawReply
from support.events import field_list
from support.following import follow
from support.program import BUILD
from support.writers import AVRO, PLACEHOLDER, Writer, avro_schema, definition

PROTO = {"serde": "com.example.ProtoSerDe", "keys": ["day string"]}
DAY = [("day", "text")]
WHOLE = [("id", "bigint"), ("name", "text"), *DAY]
READER = "metastore.storage.schema.reader.impl"


class StandInWithSerdes(StandInMetastore):
    """`fields` has what each table's serde reports."""

    def __init__(self):
        super().__init__()
        self.log = Writer()
        self.fields = {}

    def define(self, name, fields=("id bigint", "name string", "day int"), **table):
        self.fields[name] = fields
        self.tables[name] = definition(name, **table)
        self.events.append(self.log.define(name, **table))

    def on_get_fields(self, arguments):
        return field_list(self.fields[f"{arguments[1]}.{arguments[2]}"])


@pytest.fixture
def metastore(hcatsync, postgres):
    with StandInWithSerdes() as server:
        hcatsync.configure(
            {"type": "postgres", "dsn": postgres.dsn, "allow_data_loss": True}, metastore=server.block
        )
        hcatsync.once()  # so that no later run begins with a scan
        yield server


def standing(postgres, table="t"):
    [row] = postgres.query("SELECT state, reason FROM hcatsync.objects WHERE hive_table = %s", table)
    return row


def failing_with(error):
    def fail(_):
        raise error

    return fail


@pytest.mark.parametrize("way", ["event", "event with only names", "scan"])
def test_only_a_table_with_such_a_serde_is_asked_about(hcatsync, postgres, metastore, way):
    metastore.define("s.t", columns=PLACEHOLDER, **PROTO)
    metastore.define("s.plain", columns=["a int"])
    metastore.define("s.json", columns=["a int"], serde="org.openx.data.jsonserde.JsonSerDe")
    metastore.define("s.avro", serde=AVRO, parameters={"avro.schema.literal": avro_schema(a="int")})
    if way == "scan":
        hcatsync("sync")
    else:
        names = [Writer().add("CREATE_TABLE", name) for name in metastore.tables]
        hcatsync.once(metastore.events if way == "event" else names)
    others = {f"s.{name}": [("a", "integer")] for name in ("plain", "json", "avro")}
    assert postgres.tables() == {"s.t": WHOLE} | others
    assert standing(postgres) == ("synced", None)
    assert metastore.calls["get_fields"] == 1


@pytest.mark.parametrize("fault", ["exception", "broken connection", "no such method", "placeholder"])
def test_no_answer_is_no_outage_and_a_later_one_mends_the_table(hcatsync, postgres, metastore, fault):
    metastore.define("s.t", **PROTO)
    fields = metastore.fields["s.t"]
    if fault == "placeholder":
        metastore.fields["s.t"] = PLACEHOLDER
    elif fault == "no such method":
        metastore.lacks.add("get_fields")
    else:
        error = MetaException("no such class") if fault == "exception" else RawReply(b"\xff" * 64)
        metastore.before["get_fields"] = failing_with(error)
    hcatsync.once(metastore.events)
    state, reason = standing(postgres)
    assert (state, postgres.tables()) == ("incomplete", {"s.t": DAY})
    assert "ProtoSerDe" in reason and "get_fields" in reason

    metastore.fields["s.t"], metastore.before, metastore.lacks = fields, {}, set()
    hcatsync("sync")
    assert (standing(postgres), postgres.tables()) == (("synced", None), {"s.t": WHOLE})


def test_no_answer_costs_no_stored_values(hcatsync, postgres, metastore):
    metastore.define("s.t", **PROTO)
    hcatsync("sync")
    postgres.query("INSERT INTO s.t VALUES (1, 'one', 'monday')")
    metastore.before["get_fields"] = failing_with(MetaException("HDFS is down"))
    hcatsync("sync")
    assert postgres.query("SELECT * FROM s.t") == [(1, "one", "monday")]
    assert standing(postgres)[0] == "incomplete"
    hcatsync("diff")


def test_an_event_is_a_repeat_whatever_the_serde_says_by_then(hcatsync, postgres, metastore):
    metastore.define("s.t", **PROTO)
    hcatsync.once(metastore.events)
    metastore.fields["s.t"] = ["other int"]
    hcatsync.once(metastore.events)
    assert hcatsync.parked() == []


def test_an_old_event_does_not_take_the_columns_of_a_later_table(hcatsync, postgres, metastore):
    metastore.define("s.t", **PROTO)
    renamed = metastore.log.redefine("s.t", "s.u", **PROTO)
    metastore.tables["s.u"], metastore.fields["s.u"] = definition("s.u", **PROTO), metastore.fields["s.t"]
    metastore.define("s.t", fields=["a int"], columns=["a int"])
    created, replaced = metastore.events
    hcatsync.once([created])
    assert (standing(postgres)[0], postgres.tables()) == ("incomplete", {"s.t": DAY})
    hcatsync.once([renamed, replaced])
    assert postgres.tables() == {"s.t": [("a", "integer")], "s.u": WHOLE}
    assert standing(postgres) == standing(postgres, "u") == ("synced", None)


def test_a_catalog_that_does_not_know_the_part_is_not_asked(hcatsync):
    top = {"plugin_path": str(BUILD / "tests" / "fakes" / "catalog")}
    hcatsync.configure({"type": "dry-run", "format": "json"}, metastore={"type": "empty-catalog"}, top=top)
    [change] = hcatsync.once([Writer().define("s.t", **PROTO)]).rows
    assert change["incomplete"] == "only its serde, com.example.ProtoSerDe, knows its columns"


@pytest.mark.servers
def test_a_real_metastore_reads_avros_url_once_it_may_run_serdes(hcatsync, postgres, hive3, tmp_path):
    schema = tmp_path / "t.avsc"
    schema.write_text(avro_schema(id="long", name="string"))
    options = {"partition_keys": [("day", "string")], "stored_as": "avro"}
    hive3.client.create_database("s")
    hive3.client.create_table("s", "t", [], parameters={"avro.schema.url": schema.as_uri()}, **options)
    follow(hcatsync, postgres, hive3.block)
    hcatsync.once()
    state, reason = standing(postgres)
    assert (state, postgres.tables()) == ("incomplete", {"s.t": DAY})
    assert READER in reason

    reader = hive3.second_server()
    reader.settings[READER] = "org.apache.hadoop.hive.metastore.SerDeStorageSchemaReader"
    with reader:
        follow(hcatsync, postgres, {"uri": reader.uri})
        hive3.client.alter_table("s", "t", comment="An event")
        missing = {"serdeInfo": {"serializationLib": "com.example.Missing", "parameters": {}}}
        hive3.client.create_table("s", "lost", [], storage=missing, **options)
        hcatsync.once()
        assert (standing(postgres), postgres.tables()) == (("synced", None), {"s.t": WHOLE, "s.lost": DAY})
        assert standing(postgres, "lost")[0] == "incomplete"

        schema.write_text(avro_schema(id="long"))
        hcatsync("sync")
        assert postgres.tables()["s.t"] == [("id", "bigint"), *DAY]
        reader.kill()
