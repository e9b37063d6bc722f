"""An older registry gains the states of its tables."""

import pytest
from released import STILL_PARKED, restored

STATES = "SELECT hive_table, state, reason IS NOT NULL FROM {} WHERE state <> 'synced'"


@pytest.mark.parametrize(("kind", "version"), [("foreign", 1), ("sqlite", 2)])
def test_what_was_kept_or_parked_says_so_and_users_views_stay(request, hcatsync, kind, version):
    with restored(request, kind) as old:
        target = old.target
        names, objects = target.registry_table("names"), target.registry_table("objects")
        if version == 2:
            target.query(f"ALTER TABLE {names} ADD COLUMN gone_at TIMESTAMP")
            target.query(f"UPDATE {target.registry_table('format')} SET version = 2")
        view = "shop.my_states" if target.has_schemas else "my_states"
        target.query(f"CREATE VIEW {view} AS SELECT hive_table, state FROM {objects}")
        kept = {name for (name,) in target.query(f"SELECT hive_table FROM {objects} WHERE state = 'kept'")}
        rows = hcatsync("status", "--format", "json", status=STILL_PARKED).rows
        [row] = [row for row in rows if row["sink"] == kind]
        assert kept and row["kept"] == len(kept)

        hcatsync.once(status=STILL_PARKED)
        found = target.query(STATES.format(objects))
        assert all(has_reason for _, _, has_reason in found)
        assert {name for name, state, _ in found if state == "kept"} == kept
        parked = {row["object"].split(".")[-1] for row in hcatsync.parked() if row["sink"] == kind}
        behind = {name for name, state, _ in found if state == "behind"}
        assert parked and parked <= behind
        assert {
            name for (name,) in target.query(f"SELECT hive_table FROM {view} WHERE state = 'behind'")
        } == behind
