"""The `metastore` block, against a stand-in: older versions, and faults that a real server will not show."""

import struct
import threading

import pytest
from fakes.metastore import MetaException, StandInMetastore
from fakes.thrift_server import RawReply
from servers.process import LOOPBACK, free_port
from support.following import ID, follow, until_mirrored
from support.thrift_binary import REPLY, message

FETCH = "get_table_objects_by_name_req"


@pytest.fixture
def silence():
    """A `before` hook that never answers. Its `reached` is set when it is called."""
    over = threading.Event()

    def hook(_):
        hook.reached.set()
        over.wait()

    hook.reached = threading.Event()
    yield hook
    over.set()


def create_tables(stand_in, count):
    for number in range(count):
        stand_in.create(f"sales.t{number}")


def test_tables_come_in_batches_and_a_missing_method_is_tried_once(hcatsync, postgres, stand_in):
    create_tables(stand_in, 150)
    stand_in.lacks = {FETCH, "get_primary_keys", "get_foreign_keys"}
    follow(hcatsync, postgres, stand_in.block)
    hcatsync.once()
    assert postgres.tables() == dict.fromkeys(stand_in.tables, ID)
    assert stand_in.calls["get_table_objects_by_name"] <= 4  # definitions, then constraints


def test_one_unreadable_table_stops_no_other(hcatsync, postgres, stand_in):
    create_tables(stand_in, 6)
    follow(hcatsync, postgres, stand_in.block)
    stand_in.unreadable.add("sales.t3")
    rows = hcatsync("sync", "--format", "json", status=3).rows
    (error,) = [row for row in rows if row["status"] == "ERROR"]
    assert error["objname"].lower() == "t3" and "cannot read sales.t3" in error["details"]
    assert set(postgres.tables()) == set(stand_in.tables) - {"sales.t3"}


@pytest.mark.parametrize("methods", [[FETCH, "get_table_req"], ["get_all_tables"]], ids=["fetch", "list"])
def test_a_metastore_that_loses_its_database_gets_no_name_blamed(hcatsync, postgres, stand_in, methods):
    def lose_database(_):
        stand_in.before["get_all_databases"] = lose_database
        raise MetaException("the database is down")

    create_tables(stand_in, 4)
    stand_in.before = dict.fromkeys(methods, lose_database)
    follow(hcatsync, postgres, stand_in.block)
    daemon = hcatsync.start()
    daemon.until_logged("the database is down")
    stand_in.before = {}
    until_mirrored(daemon, postgres, stand_in.tables.keys())
    assert hcatsync.parked() == []


@pytest.mark.parametrize("method", ["get_all_tables", FETCH])
def test_a_database_that_vanishes_meanwhile(hcatsync, postgres, stand_in, method):
    def drop_database(arguments):
        if "doomed" in str(arguments):
            stand_in.tables.pop("doomed.t", None)
            raise MetaException("no such database")

    stand_in.create("doomed.t")
    stand_in.create("sales.t")
    stand_in.before[method] = drop_database
    follow(hcatsync, postgres, stand_in.block)
    hcatsync("sync")
    assert postgres.tables() == {"sales.t": ID}


def test_an_event_with_only_names_is_completed(hcatsync, postgres, stand_in):
    stand_in.create("sales.t")
    stand_in.events = [stand_in.log.add("CREATE_TABLE", name) for name in ("sales.t", "sales.since_dropped")]
    follow(hcatsync, postgres, stand_in.block, start="earliest")
    hcatsync.once()
    assert postgres.tables() == {"sales.t": ID}


def test_an_empty_metastore_does_not_empty_the_target(hcatsync, postgres, stand_in):
    create_tables(stand_in, 30)
    follow(hcatsync, postgres, stand_in.block)
    hcatsync.once()
    stand_in.tables.clear()
    stand_in.restore(0)
    assert "--allow-mass-drop" in hcatsync.once(status=1).log
    assert len(postgres.tables()) == 30
    hcatsync.once(b"", "--allow-mass-drop")
    assert postgres.tables() == {}


def test_failover_past_a_dead_and_a_silent_server(hcatsync, postgres, stand_in, silence):
    stand_in.create("sales.t")
    with StandInMetastore() as silent:
        silent.before["set_ugi"] = silence
        uris = f"thrift://{LOOPBACK}:{free_port()}, {silent.uri}/ ,{LOOPBACK}:{stand_in.port}"
        follow(hcatsync, postgres, {"uri": uris, "timeout": "500ms"})
        log = hcatsync("sync").log
    assert "Connection refused" in log and "no answer within 0.5 s" in log
    assert postgres.tables() == {"sales.t": ID}


def test_a_stop_does_not_wait_for_a_silent_server(hcatsync, postgres, stand_in, silence):
    stand_in.before["get_next_notification"] = silence
    follow(hcatsync, postgres, stand_in.block | {"timeout": "1h"})
    daemon = hcatsync.start()
    daemon.until(silence.reached.is_set, "the call")
    assert daemon.stop() == 0


def reply_starting(*parts):
    return message(REPLY, "get_all_databases", 3, {})[:-1] + b"".join(parts)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (reply_starting(struct.pack(">bhi", 11, 0, 2**31 - 1)), "longer than the limit"),
        (reply_starting(struct.pack(">bhbi", 15, 0, 11, 2**31 - 1)), "values"),
        (reply_starting(struct.pack(">bh", 12, 0) * 1000), "nested"),
        (reply_starting(b"\0"), "lacks the list"),
        (message(REPLY, "get_all_databases", 77, {}), "is not to the call"),
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "not a message of Thrift"),
    ],
    ids=["huge string", "huge list", "deep", "void", "out of turn", "HTTP"],
)
def test_a_bad_reply_is_refused_without_waiting_for_more(hcatsync, postgres, stand_in, reply, cause):
    def answer_badly(_):
        raise RawReply(reply)

    stand_in.before["get_all_databases"] = answer_badly
    follow(hcatsync, postgres, stand_in.block | {"timeout": "1h"}, pipeline={"retry": {"give_up": "1ms"}})
    assert cause in hcatsync("sync", status=1).log


def test_a_catalog_needs_a_server_that_has_catalogs(hcatsync, postgres, stand_in):
    follow(hcatsync, postgres, stand_in.block, pipeline={"catalog": "spark"})
    assert 'no catalog "spark": catalogs came with Hive 3' in hcatsync("sync", status=1).log


def test_importing_hdfs_grants_needs_webhdfs(hcatsync, postgres, stand_in):
    stand_in.create("sales.t")
    sink = {"type": "postgres", "dsn": postgres.dsn, "import_grants": ["hdfs"]}
    hcatsync.configure(sink, metastore=stand_in.block)
    assert "needs `webhdfs" in hcatsync("sync", status=1).log


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"uri": "http://localhost:9083"}, "expected thrift://HOST:PORT"),
        ({"uri": " , "}, "expected thrift://HOST:PORT"),
        ({"uri": "thrift://localhost:99999"}, "from 1 to 65535"),
        ({"uri": "thrift://[::1"}, "expected HOST:PORT"),
        ({"uri": "thrift://me:hunter2@localhost"}, "cannot hold a user or a password"),
        ({"framed": True, "kerberos": {"service": "hive"}}, "no framed transport with Kerberos"),
        ({"user": "etl", "kerberos": {"service": "hive"}}, "the principal is the user"),
        ({"password": "hunter2", "uri": "thrift://localhost,thrift://hms.invalid"}, "in the clear"),
        ({"password": "hunter2", "uri": "thrift://127.0.0.1.invalid"}, "in the clear"),
        ({"password": "hunter2", "kerberos": {}}, "either `password` or `kerberos`"),
        ({"password": "hunter2", "framed": True}, "no framed transport with a password"),
        ({"tls": False, "ca_file": "ca.pem"}, "ca_file is for TLS"),
        ({"webhdfs": {"url": "webhdfs://localhost:9870/warehouse"}}, "with no path"),
    ],
)
def test_settings_that_cannot_work(hcatsync, postgres, block, message):
    follow(hcatsync, postgres, {"uri": "thrift://localhost:1"} | block)
    log = hcatsync("validate", status=2).log
    assert message in log and "hunter2" not in log


@pytest.mark.parametrize(
    ("security", "message"),
    [
        ({"ca_file": "missing.pem"}, "missing.pem: No such file"),
        ({"ca_file": "pipeline.yaml"}, "cannot read PEM certificates"),
        ({"kerberos": {"keytab": "missing.keytab"}}, "missing.keytab: No such file"),
        ({"kerberos": {}}, "run kinit, or set kerberos.keytab"),
    ],
)
def test_missing_credentials_are_named(hcatsync, postgres, stand_in, security, message):
    hcatsync.env["KRB5CCNAME"] = f"FILE:{hcatsync.folder}/no-tickets"
    follow(hcatsync, postgres, stand_in.block | security)
    assert message in hcatsync("sync", status=1).log
