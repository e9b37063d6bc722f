"""What the tests need of a SQL sink's target. A table's name is "schema.table" in all of them."""

import contextlib
import re

REGISTRY_COLUMNS = ["hive_database", "hive_table", "target_schema", "target_name", "kind", "location"]
REGISTRY_COLUMNS += ["synced_at", "refreshed_at"]


def quote(name):
    return '"' + name.replace('"', '""') + '"'


class Target:
    """What standard SQL can do. A subclass adds what only its own catalog can tell."""

    holds_rows = True
    has_grants = True
    has_schemas = True
    holds_any_name = True  # also one with control characters
    views_follow = True  # a table that is renamed; else they park the rename
    name_bytes = None  # the longest name that it holds, if there is one
    reserved = ()  # how the names begin that get a substitute
    registry_prefix = "hcatsync."
    parameter = "?"
    types = {}  # from Hive's name; "{}" stands for what follows in parentheses, and None for any nested type

    def __init__(self, connection):
        self.connection = connection

    def close(self):
        self.connection.close()

    def query(self, statement, *parameters):
        with contextlib.closing(self.connection.cursor()) as cursor:
            cursor.execute(statement, *([parameters] if parameters else []))
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else None

    def quoted(self, name):
        return ".".join(map(self.identifier, name.split(".", 1)))

    def identifier(self, name):
        return quote(name)

    def column_type(self, hive_type):
        name, size = re.match(r"([a-z_ ]+)(\([\d,]+\))?", hive_type.split(" collate ")[0]).groups()
        nested = name in ("array", "map", "struct", "uniontype", "variant")
        return self.types[None if nested else name].format(size)

    def shape(self, columns):
        """What tables() should give for these columns of Hive's, each "name type" or a tuple."""
        pairs = [column.split(" ", 1) if isinstance(column, str) else column for column in columns]
        return [(pair[0].lower(), self.column_type(pair[1])) for pair in pairs]

    def registry_table(self, name):
        return self.registry_prefix + name

    def registry(self):
        """{"database.table" in Hive: its row}, without the tables that are only marked as missing."""
        found = self.query(f"SELECT {', '.join(REGISTRY_COLUMNS)} FROM {self.registry_table('objects')}")
        return {
            f"{row[0]}.{row[1]}": dict(zip(REGISTRY_COLUMNS, row, strict=True))
            for row in found
            if row[1] and row[4] != "nothing"
        }

    def name_of(self, hive_name):
        row = self.registry()[hive_name]
        return f"{row['target_schema']}.{row['target_name']}"

    def create_table(self, name, columns):
        """One of the user's own. `columns` is SQL."""
        self.create_schema(name.split(".")[0])
        self.query(f"CREATE TABLE {self.quoted(name)} ({columns})")

    def create_schema(self, name):
        self.query(f"CREATE SCHEMA IF NOT EXISTS {self.identifier(name)}")

    def insert(self, name, **values):
        columns, marks = ", ".join(map(self.identifier, values)), ", ".join([self.parameter] * len(values))
        self.query(f"INSERT INTO {self.quoted(name)} ({columns}) VALUES ({marks})", *values.values())

    def rows(self, name, *columns):
        return self.query(
            f"SELECT {', '.join(map(self.identifier, columns))} FROM {self.quoted(name)} ORDER BY 1"
        )

    def delete_rows(self, name):
        self.query(f"DELETE FROM {self.quoted(name)}")

    def create_view(self, view, source, *columns):
        self.create_schema(view.split(".")[0])
        names = ", ".join(map(self.identifier, columns))
        self.query(f"CREATE VIEW {self.quoted(view)} AS SELECT {names} FROM {self.quoted(source)}")

    def drop_view(self, view):
        self.query(f"DROP VIEW {self.quoted(view)}")

    def grant(self, name):
        self.query(f"GRANT SELECT ON {self.quoted(name)} TO analyst")

    def sink(self, **options):
        """Its part of a configuration."""
        raise NotImplementedError

    def tables(self):
        """{name: [(column, type), ...]}, without hcatsync's own."""
        raise NotImplementedError

    def comments(self, name):
        """{column: comment}, with the table's under None."""
        raise NotImplementedError

    def schemas(self):
        raise NotImplementedError

    def source_of(self, view):
        """The table or view that a view reads. Fails if the view is gone or broken."""
        raise NotImplementedError

    def is_granted(self, name):
        raise NotImplementedError

    def fingerprint(self):
        """Changes with any DDL."""
        raise NotImplementedError

    def reset(self):
        """Back to an empty database."""
        raise NotImplementedError
