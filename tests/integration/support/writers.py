"""Tables as engines other than Hive define them in the metastore."""

import base64
import json

from .events import Log, table_json

SERDES = "org.apache.hadoop.hive.serde2"
AVRO = f"{SERDES}.avro.AvroSerDe"
TEXT = f"{SERDES}.lazy.LazySimpleSerDe"
PLACEHOLDER = [("col", "array<string>", "from deserializer")]


def definition(name, columns=(), keys=(), serde=None, view_text=None, parameters=None):
    table = json.loads(table_json(name, columns, keys, **parameters or {}))
    if serde:
        table["7"]["rec"]["7"]["rec"]["2"] = {"str": serde}
    if view_text:
        table |= {"10": {"str": view_text}, "12": {"str": "VIRTUAL_VIEW"}}
    return json.dumps(table, separators=(",", ":"))


class Writer(Log):
    def define(self, name, **table):
        return self.add("CREATE_TABLE", name, tableObjJson=definition(name, **table))

    def redefine(self, name, new_name=None, **table):
        before, after = (definition(each, **table) for each in (name, new_name or name))
        return self.add("ALTER_TABLE", name, new_name, tableObjBeforeJson=before, tableObjAfterJson=after)


def spark(provider, *fields, keys=()):
    """A field is (name, type) or (name, type, metadata). The schema is cut into parts, as Spark 2 cuts it."""
    members = [dict(zip(("name", "type", "metadata"), field, strict=False)) for field in fields]
    text = json.dumps({"type": "struct", "fields": members})
    parts = [text[at : at + 20] for at in range(0, len(text), 20)]
    schema = {"numParts": str(len(parts)), "numPartCols": str(len(keys))}
    schema |= {f"part.{at}": part for at, part in enumerate(parts)}
    schema |= {f"partCol.{at}": key for at, key in enumerate(keys)}
    parameters = {f"spark.sql.sources.schema.{key}": value for key, value in schema.items()}
    return parameters | ({"spark.sql.sources.provider": provider} if provider else {})


def flink(*columns, prefix="flink.schema", type_key="data-type"):
    """A column is (name, type) or (name, type, its other properties)."""
    return {
        f"{prefix}.{at}.{key}": value
        for at, (name, kind, *more) in enumerate(columns)
        for key, value in ({"name": name, type_key: kind} | dict(*more)).items()
    }


def avro_schema(**fields):
    members = [{"name": name, "type": kind} for name, kind in fields.items()]
    return json.dumps({"type": "record", "name": "r", "fields": members})


def trino_view(kind="View", **columns):
    view = {"originalSql": "SELECT 1", "columns": [{"name": n, "type": t} for n, t in columns.items()]}
    text = f"/* Presto {kind}: {base64.b64encode(json.dumps(view).encode()).decode()} */"
    return {"columns": ["dummy string"], "view_text": text, "parameters": {"presto_view": "true"}}
