"""Today's program goes on from a release's registry in the stand-ins for Db2 and Big SQL."""

import itertools

import pytest
from db2_recording import AB, DIALECTS, RESHAPED, mirror, restore
from fakes.db2.language import Hangup
from released import STILL_PARKED
from servers.process import wait_until


@pytest.fixture(params=DIALECTS)
def old(request, hcatsync):
    with mirror(request.param, hcatsync) as hive:
        hive.released_events = restore(hive)
        hcatsync.configure(hive.target.sink(), lease="200ms")  # the release was killed while it had the lease
        yield hive


def assert_whole(old):
    target = old.target
    reshaped = [column.split()[0] for column in RESHAPED[target.dialect]]
    tables = {"s.reshaped": reshaped, "s.watched": ["a", "b"], "s.left": ["other"], "s.right": ["a", "b"]}
    assert old.columns() == tables and set(target.registry()) == set(tables)
    assert target.is_granted("s.reshaped") and target.is_granted("hcatsync.objects")
    assert len(target.rows("desk.synced", "hive_table")) == len(tables)
    assert target.query("SELECT VERSION FROM HCATSYNC.FORMAT") == [(3,)]
    assert target.query("SELECT TARGET_NAME FROM HCATSYNC.NAMES WHERE GONE_AT IS NOT NULL") == [("GONE",)]
    assert target.server.edit("SELECT 1 FROM `SYSCAT.TABLES` WHERE reorg_pending = 'Y'") == []


def test_commands_that_only_read_leave_it_alone(hcatsync, old):
    before = old.target.server.dump()
    hcatsync("status", status=STILL_PARKED)
    hcatsync("validate", "--connect")
    assert [row["object"] for row in hcatsync.parked()] == ["s.watched"]
    assert "fresh" in hcatsync.once([old.create("s.fresh", AB)], "--dry-run", status=3).out.lower()
    assert old.target.server.dump() == before


def test_nothing_is_lost_or_applied_twice(hcatsync, old):
    hcatsync.once(old.released_events, status=STILL_PARKED)
    assert_whole(old)
    old.target.drop_view("desk.watching")
    old.create("s.gone", AB)
    old.retry()
    assert old.target.is_granted("s.gone") and "s.watched" not in old.target.tables()


def test_a_kill_at_any_statement_of_the_migration(hcatsync, old):
    """Big SQL may commit each statement, so the stand-in commits before the kill."""
    server = old.target.server
    start, before = server.snapshot(), server.dump()
    for survived in itertools.count():
        server.restore(start)
        writes, daemon = itertools.count(), hcatsync.start("--once")

        def kill(session, sql, _, writes=writes, daemon=daemon, survived=survived):
            if sql.startswith(("ALTER", "UPDATE", "INSERT", "CREATE")) and next(writes) == survived:
                if old.target.dialect == "bigsql":
                    session.commit()
                daemon.process.kill()
                raise Hangup

        server.before = kill
        assert daemon.wait() < 0
        server.before = lambda *_: None
        wait_until(lambda: len(server.connections) == 1, "the server to notice")
        was_migrated = old.target.query("SELECT VERSION FROM HCATSYNC.FORMAT") == [(3,)]
        if not was_migrated and old.target.dialect == "db2":
            assert server.dump() == before
        assert [row["object"] for row in hcatsync.parked()] == ["s.watched"]
        hcatsync.once(old.released_events, status=STILL_PARKED)
        assert_whole(old)
        if was_migrated:
            break
    assert survived == 7
