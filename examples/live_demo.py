"""What `demo.sh --live` runs: the README's first example, on the tests' real servers.

They listen on loopback, and keep their files in one temporary folder.
"""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import FrameType
from typing import NoReturn

from servers import postgres
from servers.hiveserver2 import HiveServer2
from servers.metastore import Database, Metastore
from servers.process import spawn, wait_until

SETUP = """\
CREATE EXTENSION hcatsync_fdw;
CREATE SERVER hive FOREIGN DATA WRAPPER hcatsync_fdw OPTIONS (uri '{hiveserver2}', auth 'nosasl');
CREATE USER MAPPING FOR PUBLIC SERVER hive;
GRANT USAGE ON FOREIGN SERVER hive TO sync;
GRANT CREATE ON DATABASE warehouse TO sync;"""

PIPELINE = """\
pipelines:
  - name: warehouse
    metastore: {{uri: '{metastore}'}}
    source: {{type: notification-log}}
    rules: {{exclude: '*', include: [sales, 'user*']}}
    sinks:
      - type: postgres
        dsn: ${{WAREHOUSE_DSN}}
        server: hive
        readers: [{{match: 'sales.*', role: analyst}}]
"""

ORDERS = """\
  (1, 'Zoë', 19.90, array('tea', 'cups')),
  (2, 'Kenji', 250.00, array('kettle')),
  (3, 'Amara', 7.25, array('spoon'))"""

INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def heading(text: str) -> None:
    print(f"\n== {text}")


def ignore_interrupts() -> None:
    for number in INTERRUPTS:
        signal.signal(number, signal.SIG_IGN)


def end_by_signal(number: int, _frame: FrameType | None) -> NoReturn:
    ignore_interrupts()
    sys.exit(128 + number)


def start_postgres(cleanup: ExitStack, folder: Path, build: Path) -> postgres.Postgres:
    heading("Starting PostgreSQL")
    postgres.install_extension(build, folder / "extension")
    server = postgres.Postgres(folder / "postgres", extension_destdir=folder / "extension")
    return cleanup.enter_context(server)


def start_hive(cleanup: ExitStack, folder: Path, store: postgres.Database) -> tuple[Metastore, HiveServer2]:
    heading("Starting Hive 4.0 (the first time, Maven downloads it, which takes some minutes)")
    database = Database.in_postgres(store)
    catalog = cleanup.enter_context(Metastore(folder / "metastore", database=database))
    settings = dict.fromkeys(["hive.metastore.uris", "metastore.thrift.uris"], catalog.uri)
    return catalog, cleanup.enter_context(HiveServer2(folder / "hiveserver2", settings=settings))


class Demo:
    """Each step shows what a user would type, and runs it."""

    def __init__(self, cleanup: ExitStack, folder: Path, build: Path) -> None:
        self.cleanup = cleanup
        self.folder = folder
        self.program = build / "hcatsync"
        server = start_postgres(cleanup, folder, build)
        server.admin.query("CREATE DATABASE warehouse", role="postgres")
        self.warehouse = postgres.Database(server, "warehouse")
        self.metastore, self.hiveserver2 = start_hive(cleanup, folder, server.new_database())
        self.session = cleanup.enter_context(self.hiveserver2.jdbc())

    def hive(self, statement: str) -> None:
        print(f"hive> {statement};")
        self.session.query(statement)

    def psql(self, role: str, statements: str) -> None:
        print(f"psql -U {role}> " + statements.replace("\n", f"\npsql -U {role}> "))
        command = [self.warehouse.server.programs / "psql", "-Xq", "--pset=pager=off", "-c", statements]
        subprocess.run([*command, self.warehouse.dsn_for(role)], check=True)

    def hcatsync(self, *words: str) -> subprocess.Popen:
        """Returns the process, which is stopped at the end if it still runs."""
        print(f"$ hcatsync {shlex.join(words)}")
        environment = os.environ | {"WAREHOUSE_DSN": self.warehouse.dsn}
        process = spawn([self.program, *words], cwd=self.folder, env=environment, stdin=subprocess.DEVNULL)
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.terminate)
        return process

    def wait_for_column(self, follower: subprocess.Popen, column: str) -> None:
        def has_come() -> bool:
            if follower.poll() is not None:
                sys.exit("hcatsync has ended")
            return column in dict(self.warehouse.tables().get("sales.orders", []))

        wait_until(has_come, f"the column {column}")

    def run(self) -> None:
        heading("In Hive: a table with rows")
        self.hive("CREATE DATABASE sales")
        self.hive(
            "CREATE TABLE sales.orders (id int, customer string, total decimal(10,2), items array<string>)"
        )
        self.hive(f"INSERT INTO sales.orders VALUES\n{ORDERS}")

        heading("In PostgreSQL: the extension, and where Hive is")
        self.psql("postgres", SETUP.format(hiveserver2=self.hiveserver2.uri))

        heading("hcatsync follows Hive, with this pipeline.yaml")
        pipeline = PIPELINE.format(metastore=self.metastore.uri)
        (self.folder / "pipeline.yaml").write_text(pipeline)
        print(pipeline)
        if self.hcatsync("validate", "-c", "pipeline.yaml", "--connect").wait():
            sys.exit("hcatsync cannot use these servers")
        follower = self.hcatsync("run", "-c", "pipeline.yaml")
        self.wait_for_column(follower, "items")

        heading("In PostgreSQL: Hive's rows")
        self.psql("analyst", "SELECT * FROM sales.orders WHERE total > 10;")

        heading("In Hive: a new column")
        self.hive("ALTER TABLE sales.orders ADD COLUMNS (shipped date)")
        self.hive("INSERT INTO sales.orders VALUES (4, 'Lena', 42.00, array('teapot'), '2025-03-01')")
        self.wait_for_column(follower, "shipped")

        heading("In PostgreSQL: the table has followed")
        self.psql("analyst", "SELECT * FROM sales.orders ORDER BY id;")


def main(build: Path) -> None:
    for number in INTERRUPTS:
        signal.signal(number, end_by_signal)
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(postgres.open_folder())
        tempfile.tempdir = str(folder)
        try:
            Demo(cleanup, folder, build).run()
        finally:
            ignore_interrupts()
            heading("Stopping the servers, and removing their files")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
