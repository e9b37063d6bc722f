"""Rows out of Hive: a foreign table of hcatsync_fdw, beside Hive's own JDBC driver on the same server."""

import contextlib
import datetime
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from psycopg2.extensions import cursor as Cursor
from servers.hiveserver2 import HiveServer2, Jdbc
from servers.postgres import Postgres
from servers.process import memory_kb
from support.fdw import add_server, install_extension
from support.program import BUILD

COLUMNS = {
    "id": ("bigint", "bigint"),
    "quantity": ("int", "integer"),
    "weight": ("double", "double precision"),
    "price": ("decimal(12,2)", "numeric(12,2)"),
    "paid": ("boolean", "boolean"),
    "day": ("date", "date"),
    "ordered_at": ("timestamp", "timestamp"),
    "country": ("varchar(20)", "varchar(20)"),
    "customer": ("string", "text"),
    "note": ("string", "text"),
}
WORDS = ["gift", "wrap", "leave", "at the", "door", "fragile", "before", "noon", "café", "straße", "東京"]


def lines(count: int) -> Iterator[str]:
    chance = random.Random(1)
    for number in range(count):
        moment = datetime.datetime(2020, 1, 1) + datetime.timedelta(milliseconds=chance.randrange(10**11))
        values = [
            number,
            chance.randrange(1000),
            chance.uniform(0, 100),
            f"{chance.randrange(10**7) / 100:.2f}",
            chance.choice(["true", "false"]),
            moment.date(),
            moment,
            chance.choice(["Brazil", "Germany", "India", "Japan", "United States"]),
            f"customer-{chance.randrange(10**6)}",
            " ".join(chance.choices(WORDS, k=5)) if chance.random() < 0.9 else r"\N",
        ]
        yield "\t".join(map(str, values)) + "\n"


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Table:
    """All scans run in one backend."""

    def __init__(self, count: int, server: HiveServer2, hive: Jdbc, session: Cursor) -> None:
        self.count, self.hive, self.session = count, hive, session
        self.pids = (session.connection.get_backend_pid(), server.process.pid)
        self.first_kb = memory_kb(self.pids[0], "VmRSS")
        self.cpu_times: list[list[float]] = []

    def seconds_of(self, statement: str) -> float:
        start = time.monotonic()
        self.session.execute(statement)
        return time.monotonic() - start

    def scan_seconds(self) -> float:
        """Every value becomes a Datum, and is then dropped, as the driver's are."""
        before = list(map(cpu_seconds, self.pids))
        seconds = self.seconds_of("EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) SELECT * FROM orders")
        self.cpu_times.append([cpu_seconds(pid) - was for pid, was in zip(self.pids, before, strict=True)])
        self.require_all(self.session.fetchone()[0][0]["Plan"]["Actual Rows"])
        return seconds

    def copy_seconds(self) -> float:
        seconds = self.seconds_of("COPY (SELECT * FROM orders) TO '/dev/null'")
        self.require_all(self.session.rowcount)
        return seconds

    def driver_seconds(self) -> float:
        """With the better of two fetch sizes: the driver's default, and the most that Hive allows."""
        statement = f"SELECT {', '.join(f'`{name}`' for name in COLUMNS)} FROM orders"
        drains = [self.hive.drain(statement, fetch_size) for fetch_size in (1000, 10_000)]
        for drained in drains:
            self.require_all(drained.rows)
        return min(drained.seconds for drained in drains)

    def require_all(self, rows: int) -> None:
        if rows != self.count:
            sys.exit(f"a scan gave {rows} rows of {self.count}")

    def scan_cpu_seconds(self) -> list[float]:
        """The backend's and the server's."""
        return [statistics.median(times) for times in zip(*self.cpu_times, strict=True)]

    def backend_growth_mb(self) -> float:
        return (memory_kb(self.pids[0], "VmHWM") - self.first_kb) / 1024


def declare(side: int) -> str:
    return ", ".join(f"{name} {types[side]}" for name, types in COLUMNS.items())


@contextlib.contextmanager
def table(scratch: Path, count: int) -> Iterator[Table]:
    """An ORC table, with both JVMs warm. At the end its rows are compared with those it was made from."""
    source = scratch / "orders" / "data.tsv"
    source.parent.mkdir()
    with source.open("w", encoding="utf-8") as file:
        file.writelines(lines(count))
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(HiveServer2(scratch / "hive", full_speed=True))
        hive = stack.enter_context(server.jdbc())
        hive.query(
            f"CREATE EXTERNAL TABLE source ({declare(0)}) "
            f"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' LOCATION 'file:{source.parent}'"
        )
        hive.query("CREATE EXTERNAL TABLE orders STORED AS ORC AS SELECT * FROM source")

        destdir = stack.enter_context(tempfile.TemporaryDirectory(prefix="hcatsync-extension-"))
        Path(destdir).chmod(0o755)
        install_extension(BUILD, destdir)
        database = stack.enter_context(Postgres(scratch / "reader", extension_destdir=destdir)).new_database()
        database.query("CREATE EXTENSION hcatsync_fdw", role="postgres")
        add_server(database, server)
        connection = stack.enter_context(contextlib.closing(database.connect("postgres")))
        connection.autocommit = True
        session = connection.cursor()
        session.execute(
            f"CREATE FOREIGN TABLE orders ({declare(1)}) SERVER hive OPTIONS (database 'default')"
        )

        opened = Table(count, server, hive, session)
        opened.driver_seconds()
        opened.copy_seconds()
        yield opened

        session.execute(f"CREATE TABLE source ({declare(1)})")
        with source.open(encoding="utf-8") as file:
            session.copy_expert("COPY source FROM STDIN", file)
        session.execute("SELECT count(*) FROM (TABLE source EXCEPT ALL TABLE orders) AS missing")
        if session.fetchone()[0]:
            sys.exit("the foreign table differs from the rows that Hive was given")
