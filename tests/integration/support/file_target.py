"""Foreign tables that can be queried, through a real wrapper that reads by position: file_fdw."""

import csv
import tempfile
import zlib
from datetime import date, timedelta
from pathlib import Path

import psycopg2

from .targets import PostgresTarget

SERVERS = ["files", "other_files"]


def row_of(table):
    """{column: value}, as text. The values depend on the columns' names, so that a shift shows."""
    row = {}
    for column, kind in table.columns:
        number = zlib.crc32(f"{table.number} {column}".encode()) % 100_000
        forms = {"date": date(2000, 1, 1) + timedelta(number), "decimal": f"{number}.00"}
        row[column] = str(forms.get(kind.split("(")[0], number))
    return row


class FileTarget(PostgresTarget):
    """Each table of Hive's is a CSV file of one row."""

    def __init__(self, database):
        super().__init__(database)
        self.holds_rows = False
        self.folder = tempfile.TemporaryDirectory(prefix="hcatsync-files-")
        Path(self.folder.name).chmod(0o755)
        database.query("CREATE EXTENSION file_fdw; GRANT pg_read_server_files TO sync", role="postgres")
        for name in SERVERS:
            database.query(
                f"CREATE SERVER {name} FOREIGN DATA WRAPPER file_fdw;"
                f"GRANT USAGE ON FOREIGN SERVER {name} TO sync",
                role="postgres",
            )

    def close(self):
        super().close()
        self.folder.cleanup()
        if self.database.server.process:
            self.database.server.admin.query("REVOKE pg_read_server_files FROM sync", role="postgres")

    def sink(self, **options):
        files = {"filename": self.folder.name + "/{database}.{table}.csv", "format": "csv"}
        return super().sink(**{"server": SERVERS[0], "options": files} | options)

    def servers(self):
        return dict(
            self.query(
                """SELECT c.relnamespace::regnamespace || '.' || c.relname, s.srvname FROM pg_foreign_table t
                   JOIN pg_class c ON c.oid = t.ftrelid JOIN pg_foreign_server s ON s.oid = t.ftserver"""
            )
        )

    def write_files(self, tables):
        for path in Path(self.folder.name).iterdir():
            path.unlink()
        for name, table in tables.items():
            with Path(self.folder.name, f"{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerow(row_of(table).values())

    def read(self, name):
        """As row_of() gives it, or else the error's text."""
        try:
            with self.connection.cursor() as cursor:
                cursor.execute(f"SELECT * FROM {self.quoted(name)}")
                [row] = cursor.fetchall()
                return {
                    column.name: str(value) for column, value in zip(cursor.description, row, strict=True)
                }
        except (psycopg2.DataError, psycopg2.errors.UndefinedFile) as error:
            return str(error)
