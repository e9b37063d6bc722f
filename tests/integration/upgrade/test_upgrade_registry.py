"""The migration of a release's registry in PostgreSQL and SQLite."""

from datetime import timedelta

import pytest
from released import STILL_PARKED, dump_target, restored, unmarked_registry

KINDS = ["plain", "sqlite"]


@pytest.fixture(params=KINDS)
def old(request):
    with restored(request, request.param, age=timedelta(days=400)) as released:
        yield released


def stored_format(old):
    return old.target.query(f"SELECT version FROM {old.target.registry_table('format')}")[0][0]


def test_a_kill_leaves_format_1_whole_and_the_next_run_migrates(hcatsync, old):
    """A trigger holds up the migration's last statement."""
    target, before = old.target, dump_target(old.target)
    registry = unmarked_registry(old)
    if old.kind == "sqlite":
        target.query(
            """CREATE TRIGGER stall BEFORE UPDATE ON hcatsync_format BEGIN SELECT count(*)
               FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT i FROM n); END"""
        )
        is_stalled = target.path.with_name("target.db-journal").exists
        undo = "DROP TRIGGER stall"
    else:
        target.query(
            """CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); END';
               CREATE TRIGGER stall BEFORE UPDATE ON hcatsync.format EXECUTE FUNCTION stall()"""
        )
        asleep = (
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
        )
        is_stalled, undo = lambda: target.query(asleep), "DROP FUNCTION stall CASCADE"
    daemon = hcatsync.start()
    daemon.until(is_stalled, "the migration")
    daemon.kill()
    target.query(undo)
    assert dump_target(target) == before

    hcatsync.once(status=STILL_PARKED)
    assert (stored_format(old), unmarked_registry(old)) == (3, registry)


@pytest.mark.parametrize("old", ["plain"], indirect=True)
def test_the_time_of_old_tombstones_starts_with_the_migration(hcatsync, old):
    hcatsync.once(status=STILL_PARKED)
    old.hive.create("shop.report")
    hcatsync.once(status=STILL_PARKED)
    assert old.target.is_granted("shop.report")


@pytest.mark.parametrize("old", ["plain"], indirect=True)
def test_a_role_that_may_not_migrate_it_changes_nothing(hcatsync, old):
    grant = "ALTER TABLE hcatsync.names OWNER TO etl; GRANT ALL ON hcatsync.names TO sync"
    old.target.database.query(grant, role="postgres")
    before = dump_target(old.target)
    assert "hcatsync.names" in hcatsync("validate", "--connect").log
    assert "migrate" in hcatsync.once(status=1).log
    assert dump_target(old.target) == before


def test_it_has_the_columns_of_a_new_registry(hcatsync, old):
    def layout():
        cursor, found = old.target.connection.cursor(), []
        for name in ("names", "entries", "objects"):
            cursor.execute(f"SELECT * FROM {old.target.registry_table(name)} LIMIT 0")
            found.append([tuple(column)[:2] for column in cursor.description])
        return sorted(found[0]), found[1:]

    hcatsync.once(status=STILL_PARKED)
    migrated = layout()
    old.target.reset()
    hcatsync.once(status=None)
    assert layout() == migrated
