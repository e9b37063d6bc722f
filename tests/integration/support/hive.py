"""Fixtures for real metastores, which start once and are emptied before each test.

hive4       Hive 4.0.1, kept in PostgreSQL
hive3       Hive 3.1.3, kept in MariaDB
hive2       Hive 2.3.10, kept in PostgreSQL
each_hive   Hive 3 and 4 in turn
every_hive  all three in turn
"""

import itertools
from contextlib import contextmanager
from dataclasses import replace

import pytest
from servers.mariadb import Mariadb
from servers.metastore import Database, Metastore
from servers.postgres import Postgres
from servers.process import LOOPBACK

SETTINGS = {"metastore.disallow.incompatible.col.type.changes": False}
POSTGRES_TYPES = {"int": "integer", "string": "text", "double": "double precision"}


class Hive:
    """`client` is Hive's own, and `server` the Metastore. `block` and `odbc` point hcatsync at it."""

    def __init__(self, server, client, store, odbc):
        self.server = server
        self.client = client
        self.store = store
        self.odbc = odbc
        self.block = {"uri": server.uri}
        self.numbers = itertools.count(2)

    def empty(self):
        """Leaves only the database `default`, and no event; ids go on from where they were."""
        for server in (self.store, self.server):
            if server.process is None:
                server.start()
        # Hive would go and look for the NameNode of a location that a test has planted.
        self.server.execute("""UPDATE "SDS" SET "LOCATION" = NULL WHERE "LOCATION" LIKE 'hdfs:%'""")
        for database in self.client.databases():
            for table in self.client.tables(database):
                self.client.drop_table(database, table)
            if database != "default":
                self.client.drop_database(database)
        self.server.execute('DELETE FROM "NOTIFICATION_LOG"')
        return self

    def second_server(self, **options):
        """Another Metastore on the same database, not yet started."""
        folder = self.server.folder.with_name(f"metastore-{next(self.numbers)}")
        database = replace(self.server.database, create_schema=False)
        return Metastore(folder, self.server.version, database=database, settings=SETTINGS, **options)

    def tables(self):
        """What Database.tables() should give for a mirror of it. Knows only the simplest types."""
        return {
            f"{table['db']}.{table['name']}": [
                (column["name"], POSTGRES_TYPES.get(column["type"], column["type"]))
                for column in table["columns"] + table["partitionKeys"]
            ]
            for table in self.client.catalog()["tables"]
            if table["db"] != "default"
        }


@contextmanager
def running(folder, version, store, database, odbc):
    server = Metastore(folder / "metastore", version, database=database, settings=SETTINGS)
    with server, server.client() as client:
        yield Hive(server, client, store, odbc)
        server.kill()


def in_postgres(tmp_path_factory, version):
    folder = tmp_path_factory.mktemp(f"hive{version}")
    with Postgres(folder / "store") as store:
        home = store.new_database()
        odbc = f"DRIVER=PostgreSQL Unicode;SERVER={LOOPBACK};PORT={store.port};DATABASE={home.name};UID=sync"
        with running(folder, version, store, Database.in_postgres(home), odbc) as hive:
            yield hive


@pytest.fixture(scope="session")
def shared_hive4(tmp_path_factory):
    yield from in_postgres(tmp_path_factory, 4)


@pytest.fixture(scope="session")
def shared_hive3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hive3")
    with Mariadb(folder / "store") as store:
        database = Database(f"jdbc:mysql://{LOOPBACK}:{store.port}/hive", "hive")
        odbc = f"DRIVER=MariaDB Unicode;SERVER={LOOPBACK};PORT={store.port};DATABASE=hive;UID=hive"
        with running(folder, 3, store, database, odbc) as hive:
            yield hive


@pytest.fixture(scope="session")
def shared_hive2(tmp_path_factory):
    yield from in_postgres(tmp_path_factory, 2)


@pytest.fixture
def hive4(shared_hive4):
    return shared_hive4.empty()


@pytest.fixture
def hive3(shared_hive3):
    return shared_hive3.empty()


@pytest.fixture
def hive2(shared_hive2):
    return shared_hive2.empty()


@pytest.fixture(params=["hive3", "hive4"])
def each_hive(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["hive2", "hive3", "hive4"])
def every_hive(request):
    return request.getfixturevalue(request.param)
