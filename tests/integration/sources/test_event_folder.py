"""Trouble that one file makes for the hdfs-dir source in a local folder."""

import json
import os

import pytest
from support import keys
from support.small_disk import SmallDisk
from support.spool import LocalSpool, file_name
from support.targets import only

NOBODY = 65534
WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner", "--pdeathsig=KILL"]

pytestmark = only(["sqlite"])


@pytest.fixture
def spool(tmp_path):
    return LocalSpool(tmp_path / "sync")


@pytest.fixture
def follow(hcatsync, target, spool):
    def configure(**options):
        hcatsync.configure(target.sink(), source=spool.source | options)

    if os.geteuid() == 0:
        hcatsync.launcher = WITHOUT_PRIVILEGE
    configure()
    return configure


def table(name):
    return json.dumps(keys.table(name, "id int")).encode()


class TestAnOpenFile:
    def test_stays_until_it_is_closed_and_holds_back_no_other(self, hcatsync, target, spool, follow):
        follow(wait_for_writer="1h")
        with (spool.folder / file_name(1)).open("wb", buffering=0) as writer:
            writer.write(table("open"))
            spool.put(file_name(2), table("later"))
            daemon = hcatsync.start()
            daemon.until(lambda: file_name(2) not in spool.names(), "the later file to go")
            assert spool.names() == [file_name(1)]
            writer.write(b"\n")
        daemon.until(lambda: spool.names() == [], "the closed file to go")
        assert set(target.tables()) == {"s.open", "s.later"}

    def test_goes_after_wait_for_writer(self, hcatsync, target, spool, follow):
        follow(wait_for_writer="200ms")
        with (spool.folder / file_name(1)).open("wb", buffering=0) as writer:
            writer.write(table("open"))
            hcatsync.once()
        assert (spool.names(), set(target.tables())) == ([], {"s.open"})

    def test_is_read_again_if_it_grows(self, hcatsync, target, spool, follow):
        follow(wait_for_writer="1h")
        with (spool.folder / file_name(1)).open("wb", buffering=0) as writer:
            writer.write(table("first"))
            daemon = hcatsync.start()
            daemon.until(target.tables, "the first table")
            writer.write(table("second"))
        daemon.until(lambda: not spool.events(), "the file to go")
        assert spool.read(f"errors/{file_name(1)}") == table("first") + table("second")


class TestTheErrorsFolder:
    @pytest.mark.parametrize("make", [lambda path: path.mkdir(0o555), lambda path: path.touch(0o777)])
    def test_is_checked_at_the_start(self, hcatsync, spool, follow, make):
        make(spool.folder / "errors")
        assert "sync/errors: " in hcatsync.once(status=1).log

    def test_holds_back_nothing_if_it_is_locked_later(self, hcatsync, target, spool, follow):
        spool.put(file_name(1), table("first"))
        daemon = hcatsync.start()
        daemon.until(lambda: spool.names() == [], "the first file to go")
        (spool.folder / "errors").mkdir(0o555)
        spool.put(file_name(2), b"junk")
        spool.put(file_name(3), table("later"))
        daemon.until_logged(f"{file_name(2)} stays in the folder")
        daemon.until(lambda: spool.events() == [file_name(2)], "the later file to go")

        (spool.folder / "errors").chmod(0o755)
        daemon.until(lambda: spool.events() == [], "the bad file to go")
        assert "JSON" in spool.reason(file_name(2))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_a_sticky_folder_serves_only_for_our_own_files(hcatsync, target, spool, follow):
    os.chown(spool.folder, NOBODY, NOBODY)
    spool.folder.chmod(0o1777)
    spool.put(file_name(1), table("ours"))
    daemon = hcatsync.start()
    daemon.until(lambda: spool.names() == [], "our file to go")

    spool.write("draft", table("theirs"))
    os.chown(spool.folder / "draft", NOBODY, NOBODY)
    spool.move("draft", file_name(2))
    spool.put(file_name(3), table("later"))
    daemon.until_logged(f"{file_name(2)} stays in the folder")
    daemon.until(lambda: spool.names() == [file_name(2)], "the later file to go")
    assert set(target.tables()) == {"s.ours", "s.theirs", "s.later"}

    daemon.stop()
    assert "sticky" in hcatsync.once(status=1).log


def test_a_full_disk_does_not_keep_a_bad_file_in_the_way(hcatsync, spool, follow):
    with SmallDisk(spool.folder, 1) as disk:
        hcatsync.launcher = disk.launcher
        disk.shell(f'echo junk >"$0/{file_name(1)}"')
        disk.fill()
        assert "no room for its reason" in hcatsync.once(status=3).log
        assert os.listdir(f"{disk.path}/errors") == [file_name(1)]


def test_warns_once_of_names_in_the_wrong_letter_case(hcatsync, spool, follow):
    miscased = [file_name(1).lower(), file_name(2).upper().replace("JSON", "json")]
    for name in miscased:
        spool.write(name, table("t"))
    daemon = hcatsync.start()
    for number in (3, 4):
        spool.put(file_name(number), table("t"))
        daemon.until(lambda: spool.names() == sorted(miscased), "the good file to go")
    assert daemon.log.count("in lower case") == 1
