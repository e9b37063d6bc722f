"""The states of tables, as users see them, and a wrapper that reads by position."""

import contextlib
import tempfile
from pathlib import Path

import psycopg2

COUNTED = ("behind", "incomplete", "excluded", "kept")


def standings(target):
    """{name in the target: (state, reason)}."""
    columns, source = "target_schema, target_name, state, reason", "objects"
    if target.registry_table("objects") == "hcatsync.objects" and target.parameter == "?":
        # The stand-in for Db2 cannot read a view.
        columns = columns.replace("state", "coalesce(standing, state)")
        source = "names WHERE target_name <> '' AND (state <> 'gone' OR standing IS NOT NULL)"
    found = target.query(f"SELECT {columns} FROM {target.registry_table(source)}")
    return {f"{schema}.{name}".lower(): (state, reason) for schema, name, state, reason in found}


def states(target):
    return {name: state for name, (state, _) in standings(target).items()}


def reasons(target):
    return {name: reason for name, (_, reason) in standings(target).items()}


def counts(hcatsync, status=0):
    """What `status` counts, without the zeroes."""
    [row] = hcatsync("status", "--format", "json", status=status).rows
    return {state: row[state] for state in COUNTED if row[state]}


class Positional:
    """Gives a Mirror's foreign tables one row each, through file_fdw."""

    def __init__(self, hive, folder):
        self.hive, self.folder = hive, folder
        self.configure()

    def configure(self, **options):
        files = {"filename": f"{self.folder}/{{database}}.{{table}}.csv", "format": "csv"}
        self.hive.configure(**{"server": "files", "options": files} | options)

    def store(self, name, **row):
        (self.folder / f"{name}.csv").write_text(",".join(map(str, row.values())) + "\n")

    def read(self, name):
        """The row, or None if the table is fenced."""
        try:
            return self.hive.target.query(f"SELECT to_json(t) FROM {name} t")[0][0]
        except psycopg2.Error as error:
            if "hcatsync has fenced" not in str(error):
                raise
            return None


@contextlib.contextmanager
def file_server(postgres):
    """Makes the foreign server `files`, and gives a folder that it can read."""
    postgres.query(
        """CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
           GRANT USAGE ON FOREIGN SERVER files TO sync; GRANT pg_read_server_files TO sync""",
        role="postgres",
    )
    with tempfile.TemporaryDirectory() as folder:  # the server's user cannot enter pytest's
        Path(folder).chmod(0o755)
        yield Path(folder)
    postgres.query("REVOKE pg_read_server_files FROM sync", role="postgres")
