"""A target is restored from a dump at an awkward moment. The metastore is a stand-in."""

import pytest
from support.campaign import Tap
from support.faults import COMMIT, restored_behind
from support.signs import state


@pytest.fixture
def tap(postgres):
    with Tap(postgres.server.port) as tap:
        yield tap


@pytest.fixture
def daemon(hcatsync, postgres, stand_in, tap):
    """It has synced `s.old`."""
    hcatsync.configure(
        {"type": "postgres", "dsn": postgres.dsn_for("sync", tap.port)},
        source={"type": "notification-log", "poll": "20ms"},
        metastore=stand_in.block,
        retry={"longest": "100ms"},
    )
    daemon = hcatsync.start()
    daemon.until(lambda: state(hcatsync) == "following", "the start")
    stand_in.create("s.old")
    daemon.until_logged("OK s.old")
    return daemon


def restore(postgres, tap, dump):
    with restored_behind(tap, postgres, dump):
        assert postgres.tables().keys() == {"s.old"}


def transaction_number(postgres):
    query = "SELECT (value::jsonb ->> 'turn')::int FROM hcatsync.entries WHERE space = 'meta'"
    return postgres.query(query)[0][0]


def check_that_it_catches_up(daemon, postgres, stand_in):
    stand_in.create("s.new")
    daemon.until_logged("OK s.new")
    assert postgres.tables().keys() == {"s.old", "s.lost", "s.new"}


def test_a_commit_that_was_never_answered_is_made_again(daemon, postgres, stand_in, tap):
    dump, sent = postgres.dump(), bytearray()

    def withhold_the_answer(data, client, server):
        sent.extend(data)
        if b"lost" in sent and COMMIT in data:
            tap.unheard[client] = b""

    tap.trap = withhold_the_answer
    stand_in.create("s.lost")
    daemon.until(lambda: "s.lost" in postgres.tables(), "the commit")
    tap.trap = None
    assert "s.lost" not in daemon.log
    restore(postgres, tap, dump)
    check_that_it_catches_up(daemon, postgres, stand_in)


def test_the_commits_of_other_commands_do_not_hide_a_restore(hcatsync, daemon, postgres, stand_in, tap):
    dump = postgres.dump()
    stand_in.create("s.lost")
    daemon.until_logged("OK s.lost")
    daemon.freeze()
    reached = transaction_number(postgres)
    restore(postgres, tap, dump)
    for _ in range(reached):
        hcatsync("sync", "s", "old")
    assert transaction_number(postgres) > reached
    daemon.thaw()
    check_that_it_catches_up(daemon, postgres, stand_in)
    assert "the target has gone back" in daemon.log
