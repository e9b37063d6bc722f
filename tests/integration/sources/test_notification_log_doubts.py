"""A log that is not written, or may not be the one that was read, against a stand-in for the metastore."""

import pytest
from fakes.metastore import StandInMetastore
from support.events import table_json
from support.following import ID, follow, until_mirrored

SETTING = "hive.metastore.transactional.event.listeners"


def create_unlogged(stand_in, name):
    stand_in.tables[name] = table_json(name, ["id int"])


@pytest.fixture(params=["another listener", "no such method", "echoes the default"])
def unsure(request, stand_in):
    """A metastore with a table and no event, of whose listener nothing is certain."""
    stand_in.listeners = "org.example.AuditListener"
    if request.param == "no such method":
        stand_in.lacks.add("get_config_value")
    elif request.param == "echoes the default":
        stand_in.on_get_config_value = lambda arguments: {"str": arguments[2]}
    create_unlogged(stand_in, "sales.old")
    return stand_in


@pytest.mark.parametrize("had_events", [False, True])
def test_a_missing_listener_is_named_and_nothing_is_missed(hcatsync, postgres, stand_in, had_events):
    if had_events:
        stand_in.create("sales.logged")
    listeners, stand_in.listeners = stand_in.listeners, ""
    follow(hcatsync, postgres, stand_in.block)
    assert SETTING in hcatsync("validate", "--connect", status=1).out
    assert SETTING in hcatsync("run", status=1).log
    create_unlogged(stand_in, "sales.meanwhile")
    stand_in.listeners = listeners
    hcatsync.once()
    assert postgres.tables() == dict.fromkeys(stand_in.tables, ID)


def test_sync_and_diff_need_no_listener(hcatsync, postgres, stand_in):
    stand_in.listeners = ""
    create_unlogged(stand_in, "sales.a")
    follow(hcatsync, postgres, stand_in.block)
    hcatsync("sync")
    create_unlogged(stand_in, "sales.b")
    hcatsync("diff", "--fix")
    assert postgres.tables() == {"sales.a": ID, "sales.b": ID}


def test_a_server_that_comes_back_without_its_listener(hcatsync, postgres, stand_in):
    follow(hcatsync, postgres, stand_in.block)
    daemon = hcatsync.start()
    stand_in.create("sales.a")
    until_mirrored(daemon, postgres, ["sales.a"])
    stand_in.stop()
    stand_in.listeners = ""
    stand_in.start()
    assert daemon.wait() == 1 and SETTING in daemon.log


def test_a_listener_that_was_only_just_set_gets_no_blame(hcatsync, postgres, stand_in):
    create_unlogged(stand_in, "sales.old")
    follow(hcatsync, postgres, stand_in.block)
    hcatsync("validate", "--connect")
    assert SETTING not in hcatsync.once().log
    assert postgres.tables() == {"sales.old": ID}


def test_tables_that_change_with_no_event_stop_the_run(hcatsync, postgres, unsure):
    follow(hcatsync, postgres, unsure.block, poll="5ms")
    assert SETTING in hcatsync("validate", "--connect", status=1).out
    daemon = hcatsync.start()
    until_mirrored(daemon, postgres, ["sales.old"])
    assert SETTING in daemon.log
    create_unlogged(unsure, "sales.unseen")
    assert daemon.wait() == 1 and "tables have changed" in daemon.log


def test_an_unknown_listener_that_works_is_followed(hcatsync, postgres, stand_in):
    stand_in.listeners = "org.example.LogWriter"
    follow(hcatsync, postgres, stand_in.block)
    hcatsync("validate", "--connect")  # With no tables, no event is due.
    create_unlogged(stand_in, "sales.old")
    daemon = hcatsync.start()
    until_mirrored(daemon, postgres, ["sales.old"])
    stand_in.create("sales.new")
    until_mirrored(daemon, postgres, ["sales.old", "sales.new"])
    hcatsync("validate", "--connect")


@pytest.mark.parametrize("identity", ["a copy's", "unreadable"])
def test_a_switch_that_the_identity_does_not_show(hcatsync, postgres, stand_in, identity):
    with StandInMetastore() as other:
        for metastore, name in ((stand_in, "sales.old"), (other, "sales.new")):
            metastore.create(name)
            metastore.create("sales.both")
            metastore.uuid = "the same"
            if identity == "unreadable":
                metastore.lacks = {"get_metastore_db_uuid", "get_database"}
        follow(hcatsync, postgres, stand_in.block)
        hcatsync.once()
        other.events.clear()
        follow(hcatsync, postgres, other.block)
        assert "may be another metastore's" in hcatsync.once().log
        assert postgres.tables() == {"sales.new": ID, "sales.both": ID}
        assert "may be another" not in hcatsync.once().log


@pytest.mark.parametrize(("first_twin", "reconciles"), [(2, True), (4, True), (5, False)])
def test_a_twin_that_comes_after_its_id_has_left_the_window(
    hcatsync, postgres, stand_in, first_twin, reconciles
):
    for number in range(12):
        stand_in.create(f"sales.t{number}")
    follow(hcatsync, postgres, stand_in.block)
    hcatsync.once()
    for event_id in range(first_twin, 13):  # Its commit set the sequence back.
        stand_in.create_twin(event_id, f"sales.twin{event_id}")
    assert ("a second time" in hcatsync.once().log) == reconciles
    assert postgres.tables() == dict.fromkeys(stand_in.tables, ID)


def test_a_later_change_with_a_lower_id_is_not_undone(hcatsync, postgres, stand_in):
    stand_in.create("sales.t")
    follow(hcatsync, postgres, stand_in.block)
    hcatsync.once()
    for name in "ab":
        stand_in.create(f"sales.{name}")
    stand_in.alter("sales.t", ["id int", "x int"])
    stand_in.create_twin(2, "sales.slow")  # Its commit set the sequence back.
    stand_in.alter("sales.t", ["id int", "x int", "y int"])
    stand_in.log.events.pop().update(eventId=3, eventTime=stand_in.events[3]["eventTime"] + 1)
    assert "is older than the one before it on sales.t" in hcatsync.once().log
    assert [name for name, _ in postgres.tables()["sales.t"]] == ["id", "x", "y"]
    assert postgres.tables().keys() == stand_in.tables.keys()
    assert "is older" not in hcatsync.once().log
