"""Trouble that one file, or one server, makes for the hdfs-dir source on a real HDFS."""

import json
import threading

import pytest
from servers.hdfs import Hdfs, HttpFs
from support.events import Log
from support.relay import Relay
from support.spool import HdfsSpool, file_name

pytestmark = pytest.mark.servers

MEGABYTE = 1 << 20


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    with Hdfs(tmp_path_factory.mktemp("hdfs"), ha=True, data_nodes=2) as server:
        yield server


@pytest.fixture(scope="module")
def httpfs(hdfs, tmp_path_factory):
    with HttpFs(tmp_path_factory.mktemp("httpfs"), hdfs) as server:
        yield server


@pytest.fixture
def spool(request, hdfs):
    """With the parameter "httpfs", hcatsync reaches it through that."""
    made = HdfsSpool(hdfs, user="sync")
    if getattr(request, "param", None) == "httpfs":
        gateway = request.getfixturevalue("httpfs")
        made.source["path"] = f"webhdfs://{gateway.host}:{gateway.port}{made.folder}"
    return made


@pytest.fixture
def follow(hcatsync, postgres, spool):
    def configure(**options):
        hcatsync.configure({"type": "postgres", "dsn": postgres.dsn}, source=spool.source | options)

    configure()
    return configure


each_way = pytest.mark.parametrize("spool", ["webhdfs", "httpfs"], indirect=True)


def add_tables(spool, count, log=None):
    """Returns their names."""
    log = log or Log()
    names = {f"s.t{len(log.events) + number}" for number in range(count)}
    spool.add(*(log.create(name, ["id int"]) for name in names))
    return names


@each_way
def test_a_whole_file_stays_until_its_writer_has_closed_it(hcatsync, postgres, hdfs, spool, follow):
    follow(wait_for_writer="1h")
    log = Log()
    with hdfs.open_file(
        f"{spool.folder}/{file_name(1)}", json.dumps(log.create("s.open", ["id int"])).encode()
    ):
        later = add_tables(spool, 1, log)
        daemon = hcatsync.start()
        daemon.until(lambda: file_name(2) not in spool.names(), "the later file to go")
        assert spool.names() == [file_name(1)]
        assert set(postgres.tables()) == {"s.open", *later}
    daemon.until(lambda: spool.names() == [], "the closed file to go")


class SecondReadHeld(Relay):
    """Holds back the second read of a file, after hcatsync has asked whether the file has a writer."""

    def __init__(self, target_port):
        super().__init__(target_port)
        self.reads = 0
        self.release = threading.Event()

    def send(self, data, client, server):
        if b"op=OPEN" in data:
            self.reads += 1
            if self.reads == 2:
                self.release.wait()
        server.sendall(data)


def test_a_file_that_was_cut_off_stays_if_its_writer_comes_back(hcatsync, postgres, hdfs, spool, follow):
    log = Log()
    content = json.dumps(log.create("s.open", ["id int"])).encode()
    spool.write(file_name(1), content[:40])
    later = add_tables(spool, 1, log)
    with SecondReadHeld(hdfs.ports[0]) as relay:
        follow(path=f"webhdfs://{hdfs.host}:{relay.port}{spool.folder}", wait_for_writer="1h")
        daemon = hcatsync.start()
        daemon.until(lambda: relay.reads == 2, "the second read")
        with hdfs.open_file(f"{spool.folder}/{file_name(1)}", content):
            relay.release.set()
            daemon.until(lambda: file_name(2) not in spool.names(), "the later file to go")
            assert spool.names() == [file_name(1)]
            assert set(postgres.tables()) == {"s.open", *later}
        daemon.until(lambda: spool.names() == [], "the closed file to go")


def test_a_file_whose_block_is_lost_is_set_aside(hcatsync, postgres, hdfs, spool, follow):
    follow(wait_for_writer="300ms")
    log = Log()
    lost = spool.add(log.create("s.lost", ["id int"]))
    later = add_tables(spool, 1, log)
    hdfs.lose_block(f"{spool.folder}/{lost}")
    hcatsync.once(status=3)
    assert set(postgres.tables()) == later
    assert spool.names() == ["errors"]
    assert "No active nodes contain this block" in spool.reason(lost)


@pytest.mark.parametrize(
    ("quota", "has_reason"),
    [
        ({"storagespacequota": 4 * MEGABYTE}, True),  # room for a small block, but not for a usual one
        ({"storagespacequota": MEGABYTE}, False),
        ({"namespacequota": 4}, True),  # the folder and its three files
    ],
    ids=["small", "tiny", "names"],
)
def test_a_full_quota_stops_nothing(hcatsync, postgres, hdfs, spool, follow, quota, has_reason):
    bad = file_name(0)
    spool.write(bad, b"junk")
    tables = add_tables(spool, 2)
    hdfs.webhdfs("PUT", spool.folder, "SETQUOTA", **quota)
    log = hcatsync.once(status=3).log
    assert set(postgres.tables()) == tables
    assert spool.names() == ["errors"]
    assert spool.names("errors") == [bad, f"{bad}.reason"][: 1 + has_reason]
    assert "JSON" in (spool.reason(bad) if has_reason else log)


@each_way
def test_refuses_a_sticky_folder_with_a_file_of_another_user(hcatsync, hdfs, spool, follow):
    hdfs.webhdfs("PUT", spool.folder, "SETPERMISSION", permission="1777")
    add_tables(spool, 1)
    assert "sticky bit" in hcatsync.once(status=1).log

    hdfs.webhdfs("PUT", f"{spool.folder}/{file_name(1)}", "SETOWNER", owner="sync")
    hcatsync.once()
    assert spool.names() == []


def test_refuses_an_errors_folder_that_it_cannot_write(hcatsync, hdfs, spool, follow):
    hdfs.mkdirs(f"{spool.folder}/errors", permission="755")
    assert "errors: Permission denied: user=sync" in hcatsync.once(status=1).log


def test_does_not_take_an_observer_for_the_active_name_node(hcatsync, postgres, hdfs, spool, follow):
    active, observer = (f"{hdfs.host}:{port}" for port in hdfs.ports)
    with hdfs.observer():
        tables = add_tables(spool, 1)
        follow(path=f"webhdfs://{observer},{active}{spool.folder}")
        hcatsync.once()
        assert set(postgres.tables()) == tables

        follow(path=f"webhdfs://{observer}{spool.folder}")
        hcatsync.start().until_logged("it is an Observer")


@pytest.mark.parametrize("spool", ["httpfs"], indirect=True)
class TestHttpFs:
    def test_sets_bad_files_aside_and_keeps_the_older_ones(self, hcatsync, postgres, hdfs, spool, follow):
        bad, private = file_name(0), file_name(9)
        hdfs.write(f"{spool.folder}/{private}", b"{}", permission="600")
        log, tables = Log(), set()
        for content in (b"first", b"second", b"third"):
            spool.write(bad, content)
            tables |= add_tables(spool, 1, log)
            hcatsync.once(status=3)
        assert set(postgres.tables()) == tables
        assert spool.names() == ["errors"]
        kept = [spool.read(f"errors/{bad}{suffix}") for suffix in (".1", ".2", "")]
        assert kept == [b"first", b"second", b"third"]
        assert "Permission denied" in spool.reason(private)

    def test_finds_events_in_a_folder_whose_listing_is_huge(self, hcatsync, postgres, hdfs, spool, follow):
        hdfs.fill(spool.folder, 20000)  # The listing has over 8 MiB.
        tables = add_tables(spool, 2)
        hcatsync.once()
        assert set(postgres.tables()) == tables
        hdfs.delete(spool.folder)


def test_goes_around_a_dead_data_node_and_waits_if_all_are_dead(hcatsync, postgres, hdfs, spool, follow):
    follow(wait_for_writer="0s")
    log = Log()
    spool.write(file_name(0), b"junk")
    tables = add_tables(spool, 8, log)
    others = HdfsSpool(hdfs)
    tables_of_others = add_tables(others, 1, log)
    with hdfs.dead_data_nodes(0):
        assert "trying again" not in hcatsync.once(status=3).log
        assert set(postgres.tables()) == tables
        assert spool.names("errors") == [file_name(0), f"{file_name(0)}.reason"]

        hdfs.request("stop-data-node", 1)
        follow(path=others.url, wait_for_writer="0s")
        daemon = hcatsync.start()
        daemon.until_logged("the DataNode that it named")
    daemon.until(lambda: others.names() == [], "the file to go")
    assert set(postgres.tables()) == tables | tables_of_others
