"""A real PostgreSQL server of the tests' own."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg2

from .process import LOOPBACK, Server, run


def program(name):
    return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3]))


@contextlib.contextmanager
def from_conda_forge(version):
    """The folder with the programs of that version, which micromamba installs.

    Of the tests' caches it uses micromamba's alone, since the server's user may not reach into our home.
    """
    with open_folder() as folder:
        prefix = folder / "prefix"
        channel = ["--override-channels", "-c", "conda-forge"]
        run(["micromamba", "create", "-q", "-y", "-p", prefix, *channel, f"postgresql={version}"])
        # Its headers were configured on an old glibc, which still had this file.
        (prefix / "include/xlocale.h").write_text("#include <locale.h>\n")
        yield prefix / "bin"


def install_extension(build, destdir=""):
    """hcatsync_fdw, from that build folder, as a user installs it."""
    environment = os.environ | {"DESTDIR": destdir}
    run(["cmake", "--install", build, "--component", "fdw"], env=environment, umask=0o22)


@contextlib.contextmanager
def open_folder():
    """A temporary folder that the server's user can read.

    Debian's PostgreSQL loads an extension that is installed below the folder named by `extension_destdir`.
    """
    with tempfile.TemporaryDirectory(prefix="hcatsync-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


class Database:
    """One database, owned by the role `sync`, which is no superuser."""

    def __init__(self, server, name):
        self.server = server
        self.name = name
        self.dsn = self.dsn_for("sync")

    def create(self, options=""):
        self.server.admin.query(f"CREATE DATABASE {self.name} OWNER sync {options}", role="postgres")

    def dsn_for(self, role, port=None):
        return f"host={LOOPBACK} port={port or self.server.port} dbname={self.name} user={role}"

    def connect(self, role="sync", port=None):
        return psycopg2.connect(self.dsn_for(role, port), client_encoding="UTF8")

    def query(self, statement, *parameters, role="sync"):
        """Run SQL, commit, and return the rows, if any. The superuser is `postgres`."""
        connection = self.connect(role)
        try:
            connection.autocommit = True
            with connection.cursor() as cursor:
                cursor.execute(statement, parameters or None)
                return cursor.fetchall() if cursor.description else None
        finally:
            connection.close()

    def add_foreign_server(self, name="hive"):
        """A server of a wrapper with no handler, which takes any option and reads nothing."""
        self.query(
            f"CREATE FOREIGN DATA WRAPPER {name}_fdw; CREATE SERVER {name} FOREIGN DATA WRAPPER {name}_fdw;"
            f"GRANT USAGE ON FOREIGN SERVER {name} TO sync",
            role="postgres",
        )

    def dump(self):
        return run([self.server.programs / "pg_dump", self.dsn_for("postgres")])

    def restore(self, dump):
        """Into this database, which must be empty."""
        psql = self.server.programs / "psql"
        run([psql, "-Xq", "-v", "ON_ERROR_STOP=1", self.dsn_for("postgres")], input=dump)

    def copy(self):
        """A new database, restored from a dump of this one."""
        copy = self.server.new_database()
        copy.restore(self.dump())
        return copy

    def drop(self):
        """Files that were never written to disk are far quicker to remove."""
        if self.server.process is not None:
            self.server.admin.query(f"DROP DATABASE IF EXISTS {self.name} WITH (FORCE)", role="postgres")

    def tables(self):
        """{"schema.table": [(column, type), ...]} for every plain and foreign table but the registry's."""
        tables = {}
        for name, column, column_type in self.query(
            """SELECT n.nspname || '.' || c.relname, a.attname, format_type(a.atttypid, a.atttypmod)
               FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
               JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
               WHERE c.relkind IN ('r', 'f')
                 AND n.nspname NOT IN ('hcatsync', 'pg_catalog', 'information_schema')
               ORDER BY 1, a.attnum""",
            role="postgres",
        ):
            tables.setdefault(name, []).append((column, column_type))
        return tables


class Postgres(Server):
    """Trusts every client on loopback. Has the roles `sync`, `analyst` and `etl`.

    `programs` is the folder of another version than the system's. `variables` are added to its environment.
    """

    name = "postgres"

    def __init__(self, folder, programs=None, **settings):
        super().__init__(folder)
        self.programs = programs or program("postgres").parent
        self.settings = {"fsync": "off", "unix_socket_directories": "", "timezone": "UTC"} | settings
        self.variables = {}
        self.admin = Database(self, "postgres")
        self.numbers = itertools.count(1)
        # PostgreSQL does not run as root, and its own user cannot reach into pytest's folders.
        self.data = Path(tempfile.mkdtemp(prefix="hcatsync-postgres-"))
        self.as_owner = []
        if os.geteuid() == 0:
            shutil.chown(self.data, "postgres")
            self.as_owner = [
                "setpriv",
                "--reuid",
                "postgres",
                "--regid",
                "postgres",
                "--clear-groups",
                "--pdeathsig",
                "KILL",
            ]

    def prepare(self):
        if not (self.data / "PG_VERSION").exists():
            options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
            run([*self.as_owner, self.programs / "initdb", "-D", self.data, *options], cwd="/")

    def command(self):
        settings = self.settings | {"listen_addresses": LOOPBACK, "port": self.port}
        options = [f"--{name}={value}" for name, value in settings.items()]
        return [*self.as_owner, self.programs / "postgres", "-D", self.data, *options]

    def environment(self):
        return self.variables

    def ready(self):
        probe = [program("pg_isready"), "-q", "-h", LOOPBACK, "-p", str(self.port), "-U", "postgres"]
        return subprocess.run(probe).returncode == 0

    def stop(self, how=signal.SIGINT):
        """On SIGTERM it would wait for its clients."""
        if self.process is not None:
            self.process.send_signal(how)
            self.process.wait()
        super().stop()

    def kill(self):
        self.stop(signal.SIGQUIT)

    def __enter__(self):
        self.start()
        self.admin.query("CREATE USER sync; CREATE USER analyst; CREATE USER etl", role="postgres")
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.data)

    def new_database(self, options=""):
        database = Database(self, f"test_{next(self.numbers)}")
        database.create(options)
        return database
