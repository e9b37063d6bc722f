"""The targets of the SQL sinks, as their user sees them."""

import re
import sqlite3

import pytest

from .db2_target import LIVE, Db2Target
from .target import Target, quote


class PostgresTarget(Target):
    name_bytes = 63
    parameter = "%s"
    types = {
        "tinyint": "smallint",
        "smallint": "smallint",
        "int": "integer",
        "bigint": "bigint",
        "float": "real",
        "double": "double precision",
        "decimal": "numeric{}",
        "string": "text",
        "void": "text",
        "varchar": "character varying{}",
        "char": "character{}",
        "binary": "bytea",
        "boolean": "boolean",
        "date": "date",
        "timestamp": "timestamp without time zone",
        "timestamp_ntz": "timestamp without time zone",
        "timestamp with local time zone": "timestamp with time zone",
        "interval year to month": "interval",
        "interval day to second": "interval",
        None: "jsonb",
    }

    def __init__(self, database, foreign=False):
        super().__init__(database.connect())
        self.connection.autocommit = True
        self.database = database
        self.holds_rows = not foreign
        if foreign:
            database.add_foreign_server()

    def reconnect(self):
        self.connection.close()
        self.connection = self.database.connect()
        self.connection.autocommit = True

    def sink(self, **options):
        server = {} if self.holds_rows else {"server": "hive"}
        return {"type": "postgres", "dsn": self.database.dsn} | server | options

    def column_type(self, hive_type):
        if primitives := re.fullmatch(r"array<([^<]+)>", hive_type):
            return super().column_type(primitives[1]) + "[]"
        return super().column_type(hive_type)

    def tables(self):
        return self.database.tables()

    def comments(self, name):
        return dict(
            self.query(
                """SELECT a.attname, d.description FROM pg_description d
                   LEFT JOIN pg_attribute a ON a.attrelid = d.objoid AND a.attnum = d.objsubid
                   WHERE d.classoid = 'pg_class'::regclass AND d.objoid = %s::regclass""",
                self.quoted(name),
            )
        )

    def schemas(self):
        found = self.query("SELECT nspname FROM pg_namespace WHERE nspowner = 'sync'::regrole")
        return {name for (name,) in found} - {"hcatsync"}

    def source_of(self, view):
        [(source,)] = self.query(
            "SELECT table_schema || '.' || table_name FROM information_schema.view_table_usage"
            " WHERE view_schema = %s AND view_name = %s",
            *view.split(".", 1),
        )
        return source

    def is_granted(self, name):
        return self.query("SELECT has_table_privilege('analyst', %s, 'SELECT')", self.quoted(name))[0][0]

    def fingerprint(self):
        return self.query(
            """SELECT oid, xmin::text FROM pg_class WHERE oid >= 16384
               UNION ALL SELECT attrelid, xmin::text FROM pg_attribute WHERE attrelid >= 16384
               UNION ALL SELECT objoid, xmin::text FROM pg_description WHERE objoid >= 16384 ORDER BY 1, 2"""
        )

    def reset(self):
        self.query(f"DROP SCHEMA IF EXISTS {', '.join(map(quote, self.schemas() | {'hcatsync'}))} CASCADE")


class SqliteTarget(Target):
    has_grants = False
    has_schemas = False
    holds_any_name = False
    registry_prefix = "hcatsync_"
    types = {
        "tinyint": "TINYINT",
        "smallint": "SMALLINT",
        "int": "INT",
        "bigint": "BIGINT",
        "float": "FLOAT",
        "double": "DOUBLE",
        "decimal": "DECIMAL{}",
        "string": "TEXT",
        "void": "TEXT",
        "varchar": "VARCHAR{}",
        "char": "CHAR{}",
        "binary": "BLOB",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "TIMESTAMP",
        "timestamp_ntz": "TIMESTAMP",
        "timestamp with local time zone": "TIMESTAMPTZ",
        "interval year to month": "TEXT",
        "interval day to second": "TEXT",
        None: "TEXT",
    }

    def __init__(self, path):
        super().__init__(sqlite3.connect(path, isolation_level=None, timeout=60))
        self.path = path
        self.query("PRAGMA synchronous = OFF")

    def sink(self, **options):
        return {"type": "sqlite", "path": str(self.path)} | options

    def quoted(self, name):
        return quote(name)

    def create_schema(self, name):
        pass

    def tables(self):
        tables = {}
        for name, *column in self.query(
            """SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c
               WHERE t.type = 'table' AND (t.name GLOB '*.*' OR t.name NOT GLOB 'hcatsync_*')
               ORDER BY 1, c.cid"""
        ):
            tables.setdefault(name, []).append(tuple(column))
        return tables

    def comments(self, name):
        found = self.query("SELECT column_name, comment FROM hcatsync_comments WHERE table_name = ?", name)
        return {column or None: comment for column, comment in found}

    def source_of(self, view):
        [(definition,)] = self.query("SELECT sql FROM sqlite_master WHERE type = 'view' AND name = ?", view)
        source = definition.split(" FROM ")[1][1:-1].replace('""', '"')
        # SQLite reads a quoted name that is no column as a string, and so would hide a broken view.
        columns = "SELECT name FROM pragma_table_info(?)"
        assert set(self.query(columns, view)) <= set(self.query(columns, source))
        return source

    def fingerprint(self):
        return self.query("PRAGMA schema_version")

    def reset(self):
        self.close()
        self.path.unlink(missing_ok=True)
        self.__init__(self.path)


# Each takes pytest's `request`, from which it gets the fixtures that it needs.
TARGETS = {
    "plain": lambda request: PostgresTarget(request.getfixturevalue("postgres")),
    "foreign": lambda request: PostgresTarget(request.getfixturevalue("postgres"), foreign=True),
    "sqlite": lambda request: SqliteTarget(request.getfixturevalue("tmp_path") / "target.db"),
    "db2-stand-in": lambda request: Db2Target.on_stand_in(request.getfixturevalue("tmp_path")),
}
if LIVE:
    TARGETS["db2-live"] = lambda request: Db2Target.live()
DB2 = [kind for kind in TARGETS if kind.startswith("db2")]
FOREIGN = ["foreign"]
PLAIN = [kind for kind in TARGETS if kind not in FOREIGN]


def only(kinds):
    """Marks a test that is for some targets alone."""
    return pytest.mark.parametrize("target", kinds, indirect=True)
