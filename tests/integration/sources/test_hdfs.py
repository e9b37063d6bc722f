"""The hdfs-dir source on a real HDFS, and beside a real metastore."""

import json
import signal
import socket

import pytest
from servers.hdfs import Hdfs
from servers.kdc import Kdc
from servers.process import LOOPBACK
from support.events import Log
from support.spool import HdfsSpool, LocalSpool, file_name
from test_folders import folder_test

pytestmark = pytest.mark.servers

PAGE_SIZE = 5
ID = ("id", "integer")


def follow(hcatsync, postgres, source, **pipeline):
    hcatsync.configure({"type": "postgres", "dsn": postgres.dsn}, source=source, **pipeline)


def add_and_await(daemon, spool, postgres, log):
    name = f"s.t{len(log.events)}"
    spool.add(log.create(name, ["id int"]))
    daemon.until(lambda: name in postgres.tables() and not spool.events(), name)


class TestTwoNameNodes:
    @pytest.fixture(scope="class")
    def hdfs(self, tmp_path_factory):
        with Hdfs(tmp_path_factory.mktemp("hdfs"), ha=True, settings={"dfs.ls.limit": PAGE_SIZE}) as server:
            yield server

    def test_webhdfs_does_what_a_folder_must(self, hdfs):
        done = folder_test(HdfsSpool(hdfs).url, PAGE_SIZE, user="sync")
        assert done.returncode == 0, done.stdout

    def test_deletes_good_files_and_sets_bad_ones_aside(self, hcatsync, postgres, hdfs):
        spool, log = HdfsSpool(hdfs, user="sync", wait_for_writer="100ms"), Log()
        spool.add(log.create("s.t0", ["id int"]))
        spool.add(*(log.rename(f"s.t{n}", f"s.t{n + 1}", ["id int"]) for n in range(PAGE_SIZE + 1)))
        junk, empty, private = (file_name(number) for number in (20, 21, 22))
        spool.write(junk, b"junk")
        spool.write(empty, b"")
        hdfs.write(f"{spool.folder}/{private}", b"{}", permission="600")
        follow(hcatsync, postgres, spool.source)

        hcatsync.once(status=3)

        assert postgres.tables() == {f"s.t{PAGE_SIZE + 1}": [ID]}
        assert spool.names() == ["errors"]
        assert "empty" in spool.reason(empty)
        assert "Permission denied: user=sync" in spool.reason(private)

        spool.write(junk, b"more junk")
        spool.write(f"errors/{empty}", json.dumps(log.create("s.mended", ["id int"])).encode())
        spool.move(f"errors/{empty}", empty)
        hcatsync.once(status=3)
        assert "s.mended" in postgres.tables()
        assert [spool.read(f"errors/{junk}{suffix}") for suffix in (".1", "")] == [b"junk", b"more junk"]
        assert not [name for name in spool.names("errors") if name.startswith(empty)]

    def test_waits_for_a_file_that_is_being_written(self, hcatsync, postgres, hdfs):
        spool, log = HdfsSpool(hdfs, wait_for_writer="1h"), Log()
        first = spool.add(log.create("s.first", ["id int"]))
        slow = json.dumps(log.create("s.a", ["id int"])).encode()
        spool.write(file_name(2), slow[:40])
        later = spool.add(log.rename("s.a", "s.b", ["id int"]))
        follow(hcatsync, postgres, spool.source)
        daemon = hcatsync.start()
        daemon.until(lambda: first not in spool.names(), "the first file to go")
        assert spool.names() == [file_name(2), later]

        hdfs.append(f"{spool.folder}/{file_name(2)}", slow[40:])
        daemon.until(lambda: spool.names() == [], "the others to go")
        assert set(postgres.tables()) == {"s.first", "s.b"}

    def test_refuses_a_folder_that_is_missing_or_that_it_could_not_clear(self, hcatsync, postgres, hdfs):
        spool = HdfsSpool(hdfs, user="sync")
        follow(hcatsync, postgres, spool.source | {"path": spool.url + "/typo"})
        assert "typo does not exist" in hcatsync.once(status=1).log

        hdfs.webhdfs("PUT", spool.folder, "SETPERMISSION", permission="755")
        follow(hcatsync, postgres, spool.source)
        assert "Permission denied: user=sync" in hcatsync.once(status=1).log

    def test_follows_the_active_name_node(self, hcatsync, postgres, hdfs):
        spool, log = HdfsSpool(hdfs), Log()
        follow(hcatsync, postgres, spool.source)
        daemon = hcatsync.start()
        for _ in range(2):
            add_and_await(daemon, spool, postgres, log)
            hdfs.fail_over()
        add_and_await(daemon, spool, postgres, log)

    def test_waits_out_a_cluster_that_does_not_answer(self, hcatsync, postgres, hdfs):
        spool, log = HdfsSpool(hdfs, timeout="1s"), Log()
        follow(hcatsync, postgres, spool.source)
        daemon = hcatsync.start()
        add_and_await(daemon, spool, postgres, log)
        hdfs.process.send_signal(signal.SIGSTOP)
        try:
            daemon.until_logged("cannot list")
        finally:
            hdfs.process.send_signal(signal.SIGCONT)
        add_and_await(daemon, spool, postgres, log)
        assert spool.names() == []


def test_a_stop_does_not_wait_for_a_silent_server(hcatsync):
    with socket.create_server((LOOPBACK, 0)) as silent:
        path = f"webhdfs://{LOOPBACK}:{silent.getsockname()[1]}/sync"
        hcatsync.configure({"type": "dry-run"}, source={"type": "hdfs-dir", "path": path, "timeout": "1h"})
        daemon = hcatsync.start()
        silent.settimeout(60)
        with silent.accept()[0]:
            assert daemon.stop() == 0


class TestKerberosWithTls:
    TICKET_LIFE = 4

    @pytest.fixture(scope="class")
    def hdfs(self, tmp_path_factory):
        folder = tmp_path_factory.mktemp("secure-hdfs")
        settings = {"hadoop.http.authentication.token.validity": 1}  # So that the cookie hides no expiry.
        with Kdc(folder / "kdc") as kdc, Hdfs(folder, kdc=kdc, settings=settings) as server:
            yield server

    @pytest.fixture
    def spool(self, hcatsync, hdfs):
        hcatsync.env |= hdfs.kdc.client_environment()
        keytab = hdfs.kdc.keytab("sync", ticket_life=self.TICKET_LIFE)
        return HdfsSpool(hdfs, kerberos={"keytab": str(keytab)}, ca_file=str(hdfs.certificate.ca_file))

    def test_goes_on_past_its_first_tickets(self, hcatsync, postgres, hdfs, spool):
        def logins():
            return sum("AS_REQ" in line and " sync@" in line for line in hdfs.kdc.log().splitlines())

        log = Log()
        spool.write(file_name(0), b"junk")
        follow(hcatsync, postgres, spool.source)
        daemon = hcatsync.start()
        add_and_await(daemon, spool, postgres, log)
        enough = logins() + 3  # One for each half of a ticket's life.
        daemon.until(lambda: logins() >= enough, "the first ticket to expire")
        add_and_await(daemon, spool, postgres, log)

        assert "JSON" in spool.reason(file_name(0))
        status = json.loads(hdfs.webhdfs("GET", f"{spool.folder}/errors", "GETFILESTATUS"))
        assert status["FileStatus"]["owner"] == "sync"

    def test_uses_one_delegation_token_and_cancels_it(self, hcatsync, postgres, hdfs, spool):
        log = Log()
        spool.add(*(log.create(f"s.t{number}", ["id int"]) for number in range(3)))
        spool.write(file_name(0), b"junk")
        before = hdfs.token_count()
        follow(hcatsync, postgres, spool.source)
        daemon = hcatsync.start()
        daemon.until(lambda: not spool.events(), "the files to go")
        assert hdfs.token_count() == before + 1

        hdfs.forget_tokens()
        add_and_await(daemon, spool, postgres, log)
        assert "trying again" not in daemon.log
        before = hdfs.token_count()
        daemon.stop()
        assert hdfs.token_count() == before - 1

    @pytest.mark.parametrize("has_keytab", [True, False])
    def test_waits_for_a_kdc_that_is_down_at_the_start(self, hcatsync, postgres, hdfs, spool, has_keytab):
        source = spool.source
        if not has_keytab:  # The cache has no ticket for the NameNode yet.
            hcatsync.env |= hdfs.kdc.kinit("cached")
            source |= {"kerberos": {"principal": hdfs.kdc.principal("cached")}}
        follow(hcatsync, postgres, source)
        hdfs.kdc.stop()
        try:
            daemon = hcatsync.start()
            daemon.until_logged("Cannot contact any KDC")
        finally:
            hdfs.kdc.start()
        add_and_await(daemon, spool, postgres, Log())

    @pytest.mark.parametrize(
        ("change", "advice"),
        [
            ({"kerberos": None}, "set `kerberos`"),
            ({"ca_file": None}, "`ca_file`"),
            ({"kerberos": {"keytab": "absent.keytab"}}, "absent.keytab"),
        ],
    )
    def test_names_what_is_wrong_with_its_settings(self, hcatsync, postgres, spool, change, advice):
        follow(hcatsync, postgres, spool.source | change)
        assert advice in hcatsync.once(status=1).log

    def test_checks_the_name_in_the_certificate(self, hcatsync, postgres, spool):
        follow(hcatsync, postgres, spool.source | {"path": spool.url.replace("localhost", LOOPBACK)})
        assert "subject name" in hcatsync.once(status=1).log


class TestWithMetastore:
    def test_looks_up_the_table_that_fields_name(self, hcatsync, postgres, hive4, tmp_path):
        spool, hive = LocalSpool(tmp_path / "sync"), hive4.client
        source = spool.source | {"fields": {"schema": "ddl.schemaName", "table": "ddl.object"}}
        follow(hcatsync, postgres, source, metastore=hive4.block)
        hive.create_database("s")
        hcatsync.once()
        for table in ("named", "unnamed"):
            hive.create_table("s", table, [("id", "int")])
        cue = json.dumps({"ddl": {"schemaName": "S", "object": "NAMED"}}).encode()

        spool.write(file_name(1), cue)
        hcatsync.once()
        assert postgres.tables() == {"s.named": [ID]}

        hive.drop_table("s", "named")
        spool.write(file_name(2), cue)
        hcatsync.once()
        assert postgres.tables() == {}
        assert spool.names() == []

    def test_json_of_unknown_shape_causes_one_reconcile(self, hcatsync, postgres, hive4, tmp_path):
        spool = LocalSpool(tmp_path / "sync")
        follow(hcatsync, postgres, spool.source, metastore=hive4.block)
        hive4.client.create_database("s")
        hcatsync.once()
        hive4.client.create_table("s", "t", [("id", "int")])
        for number in range(20):
            spool.write(file_name(number), b'{"of": "no known shape"}')

        log = hcatsync.once().log

        assert postgres.tables() == {"s.t": [ID]}
        assert spool.names() == []
        assert log.count("reconciling") == 1

    def test_only_the_source_block_differs(self, hcatsync, postgres_server, hive4, tmp_path):
        spool, hive = LocalSpool(tmp_path / "sync"), hive4.client
        sources = [{"type": "stdin"}, spool.source, {"type": "notification-log"}]
        targets = [postgres_server.new_database() for _ in sources]

        def run_each(events):
            for source, target in zip(sources, targets, strict=True):
                follow(hcatsync, target, source, metastore=hive4.block)
                hcatsync.once(events)
            return [target.tables() for target in targets]

        assert run_each([]) == [{}] * 3  # After this first snapshot, only events tell of a table.
        start = hive.current_event_id()
        hive.create_database("s")
        for table in ("a", "b", "c"):
            hive.create_table("s", table, [("id", "int")])
        hive.alter_table("s", "a", columns=[("id", "int"), ("name", "string")])
        hive.rename_table("s", "b", "s", "d")
        hive.drop_table("s", "c")
        spool.add(*hive.events(start))

        assert run_each(hive.events(start)) == [{"s.a": [ID, ("name", "text")], "s.d": [ID]}] * 3
