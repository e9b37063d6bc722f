"""Following real metastores, through Thrift and over ODBC."""

import itertools
import random
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import pytest
from servers.hive_client import HiveError
from servers.postgres import Database
from support.following import ID, Recorder, follow, until_mirrored

pytestmark = pytest.mark.servers

INT_ID = [("id", "int")]


class RandomDdl:
    """Seeded statements on a few names, so that they collide. Hive refuses some, as it would a user's."""

    databases = ["north", "south"]
    types = ["int", "bigint", "string", "double", "date", "boolean"]

    def __init__(self, client, seed):
        self.client = client
        self.random = random.Random(seed)
        self.done = 0
        for database in self.databases:
            client.create_database(database)

    def name(self):
        return self.random.choice(self.databases), f"t{self.random.randrange(6)}"

    def columns(self):
        names = self.random.sample("abcdefg", self.random.randint(1, 5))
        return [(name, self.random.choice(self.types)) for name in names]

    def recreate_database(self):
        database = self.random.choice(self.databases)
        with suppress(HiveError):
            self.client.drop_database(database, cascade=True)
        self.client.create_database(database)

    def step(self):
        hive = self.client
        statements = {
            lambda: hive.create_table(*self.name(), self.columns(), partition_keys=[("day", "string")]): 10,
            lambda: hive.create_table(*self.name(), self.columns()): 10,
            lambda: hive.alter_table(*self.name(), columns=self.columns()): 15,
            lambda: hive.rename_table(*self.name(), *self.name()): 15,
            lambda: hive.add_partition(*self.name(), [str(self.random.random())]): 5,
            lambda: hive.drop_table(*self.name()): 6,
            self.recreate_database: 0.5,
        }
        with suppress(HiveError):
            self.random.choices(list(statements), statements.values())[0]()
            self.done += 1

    def run(self, count):
        goal = self.done + count
        while self.done < goal:
            self.step()

    @contextmanager
    def in_background(self):
        def run():
            while not over.is_set():
                self.step()

        over = threading.Event()
        thread = threading.Thread(target=run)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    def wait_for(self, daemon, count):
        goal = self.done + count
        daemon.until(lambda: self.done >= goal, "more DDL", timeout=120)


@pytest.fixture
def sales(every_hive):
    """Each metastore, with the tables sales.a and sales.b."""
    every_hive.client.create_database("sales")
    for name in "ab":
        every_hive.client.create_table("sales", name, INT_ID)
    return every_hive


def test_random_ddl_with_kills_a_restart_and_a_purge(hcatsync, postgres, every_hive):
    ddl = RandomDdl(every_hive.client, seed=every_hive.server.version)
    ddl.run(10)
    follow(hcatsync, postgres, every_hive.block, pipeline={"max_drop_percent": 100})
    with ddl.in_background():
        for count in (1, 8, 3, 8):
            daemon = hcatsync.start()
            ddl.wait_for(daemon, count)
            daemon.kill()
        daemon = hcatsync.start()
        ddl.wait_for(daemon, 5)
        every_hive.server.kill()
        every_hive.server.start()
        ddl.wait_for(daemon, 15)
    until_mirrored(daemon, postgres, every_hive.tables())
    assert "lost events" not in "".join(each.log for each in hcatsync.daemons)

    daemon.kill()
    ddl.run(15)
    every_hive.server.purge_events()
    with ddl.in_background():
        daemon = hcatsync.start()
        daemon.until_logged("lost events")
        ddl.wait_for(daemon, 10)
    until_mirrored(daemon, postgres, every_hive.tables())
    assert postgres.tables() and hcatsync.parked() == []


def test_an_interrupted_snapshot_while_ddl_runs(hcatsync, postgres, hive4):
    ddl = RandomDdl(hive4.client, seed=1)
    ddl.run(15)
    hive4.server.purge_events()
    follow(hcatsync, postgres, hive4.block)
    store = Database(hive4.store, hive4.server.database.url.rsplit("/", 1)[1])
    with closing(store.connect()) as holder:  # Constraints are read last, so the snapshot stalls there.
        holder.cursor().execute('LOCK TABLE "KEY_CONSTRAINTS"')
        daemon = hcatsync.start()
        daemon.until(lambda: store.query("SELECT 1 FROM pg_locks WHERE NOT granted"), "the second pass")
        daemon.kill()
    with ddl.in_background():
        ddl.wait_for(daemon := hcatsync.start(), 20)
    until_mirrored(daemon, postgres, hive4.tables())
    assert hcatsync.parked() == []


def test_a_new_sink_gets_a_snapshot_and_the_old_one_goes_on(hcatsync, postgres, postgres_server, sales):
    recorder = Recorder(hcatsync)
    follow(hcatsync, postgres, sales.block, recorder.sink)
    hcatsync.once()
    sales.server.purge_events()
    sales.client.create_table("sales", "c", INT_ID)
    added = postgres_server.new_database()
    follow(hcatsync, postgres, sales.block, recorder.sink, {"type": "postgres", "dsn": added.dsn})
    hcatsync.once()
    assert postgres.tables() == added.tables() == sales.tables()
    assert recorder.tables() == ["a", "b", "c"]


def test_thrift_and_odbc_take_over_from_each_other(hcatsync, postgres, sales):
    recorder = Recorder(hcatsync)
    sources = {"c": {}, "d": {"odbc": sales.odbc}, "e": {}}
    for name, source in sources.items():
        sales.client.create_table("sales", name, INT_ID)
        follow(hcatsync, postgres, sales.block, recorder.sink, **source)
        hcatsync.once()
    assert recorder.tables() == list("abcde")


def test_odbc_keeps_long_and_non_ascii_text(hcatsync, postgres, every_hive):
    # Hive's schema for MariaDB is in latin1.
    text = "Größe à 5 £" if every_hive.server.version == 3 else "Größe, 大きさ, 🐝"
    columns = [(f"c{number}", "int", f"{text} {number}") for number in range(300)]
    every_hive.client.create_database("sales")
    every_hive.client.create_table("sales", "wide", columns)
    hcatsync.env["LC_ALL"] = "C"
    follow(hcatsync, postgres, None, odbc=every_hive.odbc)
    hcatsync.once()
    comments = postgres.query("SELECT col_description('sales.wide'::regclass, generate_series(1, 300))")
    assert comments == [(comment,) for _, _, comment in columns]


def test_odbc_parks_an_event_past_the_limit_and_reads_large_ones(hcatsync, postgres, hive4):
    hive4.client.create_database("sales")
    for name in ("huge", "a", "b", "c"):
        hive4.client.create_table("sales", name, INT_ID)
    hive4.server.execute(
        """UPDATE "NOTIFICATION_LOG" SET "MESSAGE_FORMAT" = 'json-0.2', "MESSAGE" ="""
        """ '{"db":"sales","table":"' || "TBL_NAME" || '"' || repeat(' ', CASE "TBL_NAME" WHEN 'huge'"""
        """ THEN 17000000 ELSE 3000000 END) || '}' WHERE "EVENT_TYPE" = 'CREATE_TABLE'"""
    )
    follow(hcatsync, postgres, hive4.block, odbc=hive4.odbc, start="earliest")
    hcatsync.once(status=3)
    assert postgres.tables() == dict.fromkeys(["sales.a", "sales.b", "sales.c"], ID)
    assert "larger than the limit" in hcatsync.parked()[0]["reason"]


def test_a_gap_without_a_metastore_stops_with_both_ids(hcatsync, postgres, sales):
    follow(hcatsync, postgres, None, odbc=sales.odbc)
    hcatsync.once()
    last = sales.client.current_event_id()
    for name in "cde":
        sales.client.create_table("sales", name, INT_ID)
    sales.server.delete_events(1, last + 2)
    for _ in range(2):
        log = hcatsync("run", status=1).log
        assert f"the last one read is {last}, and the next that it has is {last + 3}" in log
    assert postgres.tables() == {"sales.a": ID, "sales.b": ID}


def test_a_restored_log_stops_without_a_metastore_and_is_reconciled_with_one(hcatsync, postgres, sales):
    follow(hcatsync, postgres, None, odbc=sales.odbc)
    hcatsync.once()
    last = sales.client.current_event_id()
    sales.client.drop_table("sales", "b")
    sales.server.delete_events(last - 1, last + 1)
    sales.server.execute(f'UPDATE "NOTIFICATION_SEQUENCE" SET "NEXT_EVENT_ID" = {last - 1}')
    reason = hcatsync("run", status=1).log.split("backwards")[1]
    assert f" {last}" in reason and f" {last - 2}" in reason

    follow(hcatsync, postgres, sales.block, odbc=sales.odbc)
    hcatsync.once()
    assert postgres.tables() == {"sales.a": ID}


@pytest.mark.parametrize("through", ["thrift", "odbc"])
@pytest.mark.parametrize("every_hive", ["hive3", "hive4"], indirect=True)
def test_another_uuid_is_another_metastore(hcatsync, postgres, sales, through):
    follow(hcatsync, postgres, sales.block)
    hcatsync.once()
    last = sales.client.current_event_id()
    sales.client.drop_table("sales", "b")
    sales.server.purge_events()
    sales.server.execute(f'UPDATE "NOTIFICATION_SEQUENCE" SET "NEXT_EVENT_ID" = {last + 1}')
    follow(hcatsync, postgres, sales.block, **({"odbc": sales.odbc} if through == "odbc" else {}))
    hcatsync.once()
    assert postgres.tables() == {"sales.a": ID, "sales.b": ID}  # Nothing shows the drop yet.

    sales.server.execute(f"""UPDATE "METASTORE_DB_PROPERTIES" SET "PROPERTY_VALUE" = '{uuid.uuid4()}'""")
    hcatsync.once()
    assert postgres.tables() == {"sales.a": ID}


def test_odbc_tells_metastores_without_a_uuid_apart_by_their_warehouse(hcatsync, postgres, sales):
    move = """UPDATE "DBS" SET "DB_LOCATION_URI" = REPLACE("DB_LOCATION_URI", '{}', '{}')"""
    if sales.server.version > 2:
        sales.server.execute('DELETE FROM "METASTORE_DB_PROPERTIES"')
    follow(hcatsync, postgres, None, odbc=sales.odbc)
    hcatsync.once()
    sales.server.purge_events()
    sales.server.execute(move.format("file:", "other:"))
    try:
        hcatsync.once(status=1)
    finally:
        sales.server.execute(move.format("other:", "file:"))
    hcatsync.once()


@pytest.mark.parametrize("through", ["thrift", "odbc"])
def test_two_events_with_one_id(hcatsync, postgres, hive3, through):
    recorder = Recorder(hcatsync)
    hive3.client.create_database("sales")
    hive3.client.create_table("sales", "first", INT_ID)
    source = {"odbc": hive3.odbc} if through == "odbc" else {}
    follow(hcatsync, postgres, hive3.block, recorder.sink, start="earliest", **source)
    hcatsync.once()
    hive3.client.create_table("sales", "twin", INT_ID)
    twin = hive3.client.current_event_id()
    hive3.server.execute(f'UPDATE "NOTIFICATION_LOG" SET "EVENT_ID" = {twin - 1} WHERE "EVENT_ID" = {twin}')
    hive3.server.execute(f'UPDATE "NOTIFICATION_SEQUENCE" SET "NEXT_EVENT_ID" = {twin}')
    hcatsync.once()
    hive3.client.create_table("sales", "next", INT_ID)
    hcatsync.once()
    assert recorder.tables() == ["first", "twin", "next"]


@pytest.mark.parametrize("through", ["thrift", "odbc"])
def test_an_outage_of_the_metastores_database(hcatsync, postgres, hive4, through):
    hive4.client.create_database("sales")
    hive4.client.create_table("sales", "a", INT_ID)
    block = hive4.block | {"timeout": "2s"}  # Hive holds a call for as long as it retries its database.
    follow(hcatsync, postgres, block, **({"odbc": hive4.odbc} if through == "odbc" else {}))
    daemon = hcatsync.start()
    daemon.until(lambda: '"following"' in hcatsync("status", "--format", "json").out, "the snapshot's end")
    hive4.store.stop()
    daemon.until_logged("notification")
    hive4.store.start()

    def create():
        """A call that fails may have taken effect all the same."""
        try:
            hive4.client.create_table("sales", "b", INT_ID)
        except HiveError as error:
            return error.kind == "AlreadyExistsException"
        return True

    daemon.until(create, "Hive to recover")
    until_mirrored(daemon, postgres, ["sales.a", "sales.b"])
    assert "api.auth" not in daemon.log and hcatsync.parked() == []


def test_each_kind_of_event_that_hive_2_logs(hcatsync, postgres, hive2):
    hive = hive2.client
    steps = [
        lambda: hive.create_table("sales", "t", INT_ID, partition_keys=[("day", "string")]),
        lambda: hive.add_partition("sales", "t", ["1"]),
        lambda: hive.insert("sales", "t", ["1"]),
        lambda: hive.drop_partition("sales", "t", ["1"]),
        lambda: hive.alter_table("sales", "t", columns=[*INT_ID, ("more", "int")]),
        lambda: hive.rename_table("sales", "t", "stock", "u"),
        lambda: hive.create_view("sales", "v", INT_ID, "SELECT id FROM stock.u"),
        lambda: hive.drop_table("sales", "v"),
        lambda: hive.drop_database("stock", cascade=True),
    ]
    for database in ("sales", "stock"):
        hive.create_database(database)
    follow(hcatsync, postgres, None, odbc=hive2.odbc)  # with no block, so only the events can do it
    for step in steps:
        step()
        hcatsync.once()
        assert postgres.tables() == hive2.tables()


def test_hive_2_gives_one_id_to_statements_that_run_at_once(hcatsync, postgres, hive2):
    def create_some(client, prefix):
        for number in range(5):
            client.create_table("sales", f"{prefix}_{number}", INT_ID)

    def race():
        prefixes = [f"t{next(numbers)}" for _ in clients]
        list(pool.map(create_some, clients, prefixes))
        return hive2.client.current_event_id() - first < len(hive2.client.tables("sales"))

    hive2.client.create_database("sales")
    first, numbers = hive2.client.current_event_id(), itertools.count()
    follow(hcatsync, postgres, hive2.block)
    hcatsync.once()
    daemon = hcatsync.start()
    with hive2.server.client() as second, ThreadPoolExecutor() as pool:
        clients = [hive2.client, second]
        daemon.until(race, "two events with one id")
    until_mirrored(daemon, postgres, hive2.tables())


def test_hive_2_logs_no_constraints_so_a_reconcile_brings_them(hcatsync, postgres, hive2):
    def keys():
        return postgres.query(
            "SELECT contype FROM pg_constraint WHERE connamespace = 'sales'::regnamespace ORDER BY 1"
        )

    hive = hive2.client
    hive.create_database("sales")
    for name in ("parent", "child"):
        hive.create_table("sales", name, INT_ID)
    follow(hcatsync, postgres, hive2.block)
    hcatsync.once()
    last = hive.current_event_id()
    hive.add_primary_key("sales", "parent", "pk", ["id"])
    hive.add_foreign_key("sales", "child", "fk", ["id"], ("sales", "parent", ["id"]))
    assert hive.current_event_id() == last
    hcatsync("diff", "--fix")
    assert keys() == [("f",), ("p",)]


@pytest.mark.parametrize("every_hive", ["hive2", "hive3"], indirect=True)
def test_a_server_without_a_listener_says_so(hcatsync, postgres, every_hive):
    server = every_hive.second_server()
    del server.settings["metastore.transactional.event.listeners"]
    with server:
        follow(hcatsync, postgres, {"uri": server.uri})
        for said in (hcatsync("validate", "--connect", status=1).out, hcatsync("run", status=1).log):
            assert "has no listener" in said and "hive.metastore.transactional.event.listeners" in said
        server.kill()


def test_odbc_sees_tables_change_while_nothing_is_logged(hcatsync, postgres, hive3):
    hive3.client.create_database("sales")
    hive3.client.create_table("sales", "old", INT_ID)
    # The listener runs, so hcatsync reads copies of its tables that it never writes.
    hive3.server.execute('CREATE OR REPLACE DATABASE "unlogged"')
    for name in ("NOTIFICATION_LOG", "NOTIFICATION_SEQUENCE"):
        hive3.server.execute(f'CREATE TABLE "unlogged"."{name}" LIKE "{name}"')
    hive3.server.execute('CREATE VIEW "unlogged"."TBLS" AS SELECT * FROM "hive"."TBLS"')
    odbc = hive3.odbc.replace("DATABASE=hive", "DATABASE=unlogged")
    follow(hcatsync, postgres, hive3.block, odbc=odbc)
    hcatsync("validate", "--connect")  # The server vouches for its listener.

    follow(hcatsync, postgres, None, odbc=odbc)
    assert "never logged an event" in hcatsync("validate", "--connect", status=1).out
    daemon = hcatsync.start()
    daemon.until_logged("seems to be missing")
    hive3.client.create_table("sales", "unseen", INT_ID)
    assert daemon.wait() == 1 and "tables have changed" in daemon.log


def test_odbc_on_a_database_that_is_not_the_metastores(hcatsync, postgres, hive4):
    follow(hcatsync, postgres, None, odbc=hive4.odbc.replace("DATABASE=test_1", "DATABASE=postgres"))
    assert '"NOTIFICATION_LOG" does not exist' in hcatsync("run", status=1).log
