"""A stand-in for the metastore, with the methods of Hive 2.3: for tests without Java, and for faults."""

import json
import threading
from collections import Counter

import pytest
from servers.process import LOOPBACK, free_port
from support.events import Log, table_json
from support.thrift_binary import EXCEPTION, REPLY, list_of, message

from .thrift_server import Listener, RawReply

EVENT_FIELDS = {
    1: ("i64", "eventId"),
    2: ("i32", "eventTime"),
    3: ("str", "eventType"),
    4: ("str", "dbName"),
    5: ("str", "tableName"),
    6: ("str", "message"),
    7: ("str", "messageFormat"),
}


class MetaException(Exception):
    """The call fails as Hive's do."""


class NoSuchObjectException(Exception):
    """How get_table and get_table_req say that a table does not exist."""


class StandInMetastore:
    """create() and its kin change `tables`, and log it in `events`; a test may also edit those two.

    `before` maps a method's name to a function of its arguments that runs first, and may raise.
    `lacks` holds methods that it should not know, and `calls` counts those that were answered.
    `warehouse` tells it from other metastores. So does `uuid`, if a test sets it, as from Hive 3.
    `listeners` is its hive.metastore.transactional.event.listeners, which has no effect on `events`.

    These sets stand for an authorizer, and for objects that Hive cannot read:

    hidden       tables ("db.table") and databases that listings leave out; they can still be fetched
    unbatched    tables that a call for several leaves out; they can be fetched singly
    unreadable   tables whose fetch raises a MetaException, singly or with others
    unlistable   databases whose listing raises a MetaException
    """

    def __init__(self):
        self.port = free_port()
        self.uri = f"thrift://{LOOPBACK}:{self.port}"
        self.block = {"uri": self.uri}
        self.warehouse = f"hdfs://cluster-{self.port}/warehouse"
        self.uuid = None
        self.listeners = "org.apache.hive.hcatalog.listener.DbNotificationListener"
        self.lock = threading.RLock()
        self.listener = None
        self.log = Log()
        self.events = []
        self.tables = {}
        self.hidden = set()
        self.unbatched = set()
        self.unreadable = set()
        self.unlistable = set()
        self.before = {}
        self.lacks = set()
        self.calls = Counter()

    def start(self):
        self.listener = Listener(self.port, self.answer)
        return self

    def stop(self):
        listener, self.listener = self.listener, None
        if listener:
            listener.stop()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    # What Hive's users do

    def create(self, name, columns=("id int",), **options):
        with self.lock:
            self.tables[name] = table_json(name, columns, **options)
            self.events.append(self.log.create(name, columns, **options))

    def alter(self, name, columns, **options):
        with self.lock:
            self.tables[name] = table_json(name, columns, **options)
            self.events.append(self.log.alter(name, columns, **options))

    def rename(self, name, new_name, columns):
        with self.lock:
            del self.tables[name]
            self.tables[new_name] = table_json(new_name, columns)
            self.events.append(self.log.rename(name, new_name, columns))

    def drop(self, name):
        with self.lock:
            del self.tables[name]
            self.events.append(self.log.drop(name))

    def create_twin(self, event_id, name, first=False):
        """Logs a new table under an id that another event has; the log then lists it last, or `first`."""
        with self.lock:
            self.tables[name] = table_json(name, ["id int"])
            twin = Log().create(name, ["id int"]) | {"eventId": event_id}
            self.events.insert(0 if first else len(self.events), twin)

    def restore(self, event_id):
        """Takes the log back to that id."""
        with self.lock:
            del self.log.events[event_id:]
            self.events = [event for event in self.events if event["eventId"] <= event_id]

    # What its clients call

    def answer(self, method, sequence, arguments):
        handler = None if method in self.lacks else getattr(self, f"on_{method}", None)
        if not handler or (method == "get_metastore_db_uuid" and not self.uuid):
            return message(EXCEPTION, method, sequence, {1: {"str": "Invalid method name"}, 2: {"i32": 1}})
        try:
            self.before.get(method, lambda _: None)(arguments)
            with self.lock:
                value = handler(arguments)
                self.calls[method] += 1
                return message(REPLY, method, sequence, {0: value})
        except (MetaException, NoSuchObjectException) as error:
            slot = 1 if isinstance(error, MetaException) else 2
            return message(REPLY, method, sequence, {slot: {"rec": {1: {"str": str(error)}}}})
        except RawReply as reply:
            return reply.args[0]

    def definition(self, name):
        if name in self.unreadable:
            raise MetaException(f"cannot read {name}")
        if name not in self.tables:
            raise NoSuchObjectException(f"{name} table not found")
        return json.loads(self.tables[name])

    def on_set_ugi(self, _):
        return list_of("str", [])

    def on_get_metastore_db_uuid(self, _):
        return {"str": self.uuid}

    def on_get_config_value(self, arguments):
        settings = {
            "hive.metastore.transactional.event.listeners": self.listeners,
            "hive.metastore.server.max.threads": "1000",
        }
        return {"str": settings.get(arguments[1], arguments[2])}

    def on_get_database(self, arguments):
        return {"rec": {1: {"str": arguments[1]}, 3: {"str": self.warehouse}}}

    def on_get_all_databases(self, _):
        names = {"default"} | {name.split(".")[0] for name in self.tables} | self.unlistable
        return list_of("str", sorted(names - self.hidden))

    def on_get_all_tables(self, arguments):
        if arguments[1] in self.unlistable:
            raise MetaException(f"cannot list {arguments[1]}")
        names = (name.split(".", 1) for name in sorted(self.tables.keys() - self.hidden))
        return list_of("str", (table for database, table in names if database == arguments[1]))

    def on_get_table(self, arguments):
        return {"rec": self.definition(f"{arguments[1]}.{arguments[2]}")}

    def on_get_table_req(self, arguments):
        return {"rec": {1: self.on_get_table(arguments[1])}}

    def on_get_table_objects_by_name(self, arguments):
        names = (f"{arguments[1]}.{table}" for table in arguments[2])
        given = (name for name in names if name in self.tables and name not in self.unbatched)
        return list_of("rec", map(self.definition, given))

    def on_get_table_objects_by_name_req(self, arguments):
        return {"rec": {1: self.on_get_table_objects_by_name(arguments[1])}}

    def on_get_primary_keys(self, _):
        return {"rec": {1: list_of("rec", [])}}

    on_get_foreign_keys = on_get_primary_keys

    def on_get_current_notificationEventId(self, _):
        return {"rec": {1: {"i64": len(self.log.events)}}}

    def on_get_next_notification(self, arguments):
        after, count = arguments[1][1], arguments[1][2]
        events = sorted((e for e in self.events if e["eventId"] > after), key=lambda e: e["eventId"])[:count]
        rows = ({number: {tag: e[key]} for number, (tag, key) in EVENT_FIELDS.items()} for e in events)
        return {"rec": {1: list_of("rec", rows)}}


@pytest.fixture
def stand_in():
    with StandInMetastore() as metastore:
        yield metastore
