"""A scan does not take "I was not shown it" for "it is gone", and forgets nothing that it could not read."""

import pytest
from support.pages import metrics
from support.signs import listen
from support.site import FOREIGN, SQLITE, STAND_IN, ints, on
from support.spool import LocalSpool
from support.states import counts, reasons, states

TARGETS = SQLITE + STAND_IN


def reconcile(site, status=0, **pipeline):
    """Runs with rules that it has not had before."""
    site.rounds = getattr(site, "rounds", 0) + 1
    site.configure(pipeline={"rules": {"exclude": f"other{site.rounds}"}} | pipeline)
    result = site.hcatsync.once(status=status)
    assert "reconciling" in result.log
    return result.log


def listed(site):
    return {row["object"]: row["change"] for row in site.hcatsync.parked()}


@on(TARGETS)
def test_a_table_that_listings_hide_stays_and_is_behind_until_it_is_listed(site):
    site.create("sales.t")
    site.hcatsync.once()
    site.hive.hidden = {"sales.secret"}
    site.create("sales.secret")
    site.hcatsync.once()

    assert "may be hidden" in reconcile(site, status=3)
    assert set(site.target.tables()) == {"sales.t", "sales.secret"}
    assert "may be hidden" in reasons(site.target)["sales.secret"]
    assert counts(site.hcatsync, status=3) == {"behind": 1}
    assert listed(site) == {"sales.secret": "behind"}

    site.hive.hidden = set()
    reconcile(site)
    assert states(site.target) == {"sales.t": "synced", "sales.secret": "synced"}
    assert counts(site.hcatsync) == {}


@on(TARGETS)
def test_a_fix_drops_only_what_a_direct_fetch_cannot_find(site):
    site.create("sales.t", "sales.hidden", "sales.denied", "sales.gone", "secret.t")
    site.hcatsync.once()
    site.hive.hidden = {"sales.hidden", "sales.denied", "secret"}
    site.hive.unreadable = {"sales.denied"}
    del site.hive.tables["sales.gone"]
    reconcile(site, status=3)
    assert len(site.target.tables()) == 5

    assert site.diff("--fix", status=3).statuses == {"sales.gone": "OK", "sales.denied": "ERROR"}
    expected = dict.fromkeys(["sales.t", "sales.hidden", "secret.t"], "synced") | {"sales.denied": "behind"}
    assert states(site.target) == expected
    assert set(site.target.tables()) == set(expected)


@on(SQLITE)
def test_a_metastore_with_no_call_for_one_table_is_asked_for_a_batch_of_one(site):
    site.hive.lacks = {"get_table", "get_table_req"}
    site.create("sales.t", "sales.hidden", "sales.gone")
    site.sync()
    site.hive.hidden = {"sales.hidden"}
    site.drop("sales.gone")
    assert site.diff("--fix").statuses == {"sales.gone": "OK"}


@on(SQLITE)
def test_after_a_gap_a_table_that_is_hidden_stays_and_one_that_is_gone_goes(site):
    site.create("sales.t", "sales.hidden", "sales.gone")
    site.hcatsync.once()
    site.hive.hidden = {"sales.hidden"}
    site.drop("sales.gone")
    site.create("sales.new")
    del site.hive.events[:-1]
    site.hcatsync.once()
    assert states(site.target) == dict.fromkeys(["sales.t", "sales.hidden", "sales.new"], "synced")


@on(SQLITE)
def test_a_drop_that_the_log_showed_while_the_table_was_excluded_is_believed(site):
    site.create("sales.t", "sales.out")
    site.hcatsync.once()
    site.configure(pipeline={"rules": {"exclude": "sales.out"}})
    site.hcatsync.once()
    site.drop("sales.out")
    site.hcatsync.once()
    assert states(site.target)["sales.out"] == "excluded"
    reconcile(site)
    assert list(site.target.tables()) == ["sales.t"]


@on(TARGETS)
def test_a_database_that_cannot_be_listed_is_reported_and_the_rest_goes_on(site):
    site.create("odd.t", "sales.t")
    site.hcatsync.once()
    site.hive.unlistable = {"odd"}
    site.hive.tables["sales.t"] = site.hive.tables["sales.t"].replace('"int"', '"bigint"')

    found = site.diff("--fix", status=3)
    assert found.statuses == {"odd": "ERROR", "sales.t": "OK"}
    assert "cannot list odd" in found.details("odd")
    assert set(site.target.tables()) == {"odd.t", "sales.t"}
    assert listed(site) == {"odd": "behind"}
    site.hcatsync("errors", "retry", status=3)
    assert counts(site.hcatsync, status=3) == {"behind": 1}

    site.hive.unlistable = set()
    site.create("odd.new")
    site.hcatsync("errors", "retry", "odd")
    assert "odd.new" in site.target.tables()
    assert counts(site.hcatsync) == {}


@on(SQLITE)
def test_a_database_that_cannot_be_listed_is_forgotten_once_it_is_excluded(site):
    site.create("sales.t")
    site.hive.unlistable = {"odd"}
    site.hcatsync.once(status=3)
    site.configure(pipeline={"rules": {"exclude": "odd"}})
    site.hcatsync.once()
    assert counts(site.hcatsync) == {}


@on(TARGETS + FOREIGN)
@pytest.mark.parametrize("mend", ["retry", "fix", "event", "drop", "discard", "exclude"])
def test_a_table_that_a_snapshot_could_not_read_is_behind_until_it_is_mended(site, mend):
    site.create("sales.t", "sales.bad")
    site.hive.unreadable = {"sales.bad"}
    site.hcatsync.once(status=3)
    site.hcatsync.once()
    assert list(site.target.tables()) == ["sales.t"]
    assert "cannot read sales.bad" in reasons(site.target)["sales.bad"]
    assert counts(site.hcatsync, status=3) == {"behind": 1}
    [row] = site.hcatsync.parked()
    assert row["object"] == "sales.bad"
    site.hcatsync("errors", "retry", status=3)

    site.hive.unreadable = set()
    {
        "retry": lambda: site.hcatsync("errors", "retry", row["id"]),
        "fix": lambda: site.diff("--fix"),
        "event": lambda: site.alter("sales.bad", ints("id a")),
        "drop": lambda: site.drop("sales.bad"),
        "discard": lambda: site.hcatsync("errors", "discard", "sales.bad"),
        "exclude": lambda: site.configure(pipeline={"rules": {"exclude": "sales.bad"}}),
    }[mend]()
    site.hcatsync.once()
    there = ["sales.t"] + ["sales.bad"] * (mend in ("retry", "fix", "event"))
    assert states(site.target) == dict.fromkeys(there, "synced")
    assert set(site.target.tables()) == set(there)
    assert counts(site.hcatsync) == {}
    assert site.hcatsync.parked() == []


@on(SQLITE)
def test_a_retry_drops_nothing(site):
    site.create("sales.t", "sales.hidden")
    site.hcatsync.once()
    del site.hive.tables["sales.hidden"]
    reconcile(site, status=3)
    assert "diff --fix" in site.hcatsync("errors", "retry", status=3).out
    assert states(site.target)["sales.hidden"] == "behind"


@on(SQLITE)
def test_the_tables_of_a_refused_mass_drop_are_behind(site, tmp_path):
    names = [f"sales.t{number}" for number in range(4)]
    site.create(*names)
    site.configure(pipeline={"source": LocalSpool(tmp_path / "events").source, "reconcile_every": "100ms"})
    port = listen(site.hcatsync)
    daemon = site.hcatsync.start()
    daemon.until(lambda: len(site.target.tables()) == 4, "the snapshot")
    site.hive.tables = {}
    metric = 'hcatsync_tables{sink="sqlite",state="behind"}'
    daemon.until(lambda: metrics(port).get(metric) == 4, "the metric")
    assert all("--allow-mass-drop" in reasons(site.target)[name] for name in names)

    site.diff("--fix", "--allow-mass-drop")
    daemon.until(lambda: metrics(port).get(metric) == 0, "the metric to follow another process's repair")


@on(SQLITE)
def test_an_unreadable_rename_leaves_no_table_behind_in_silence(site):
    site.create("sales.a", "sales.other")
    site.hcatsync.once()
    site.hive.rename_table("sales", "a", "sales", "z")
    site.hive.events[-1]["message"] = "{"
    site.hcatsync.once(status=3)
    assert states(site.target) == {"sales.other": "synced", "sales.z": "synced"}


@on(SQLITE)
@pytest.mark.parametrize("command", [("diff", "--fix"), ("sync",)], ids=" ".join)
@pytest.mark.parametrize("source", ["log", "folder"])
def test_a_command_does_not_overtake_the_source_where_rows_are_at_stake(site, tmp_path, command, source):
    spool = LocalSpool(tmp_path / "events")
    site.create("sales.a", "sales.other")
    site.configure(allow_data_loss=True, pipeline={"source": spool.source} if source == "folder" else {})
    site.hcatsync.once()
    site.target.insert("sales.a", id=7)
    site.hive.rename_table("sales", "a", "sales", "z")
    spool.add(site.hive.events[-1])

    with site.no_ddl():
        assert "catch up" in site.hcatsync(*command, status=1).log
    site.hcatsync.once()
    site.hcatsync(*command)
    assert site.target.rows("sales.z", "id") == [(7,)]


@on(STAND_IN)
def test_a_fix_waits_for_a_run_that_is_about_to_apply_a_rename(site):
    site.create("sales.a", "sales.other")
    site.configure(allow_data_loss=True, pipeline={"source": {"type": "notification-log", "poll": "1500ms"}})
    daemon = site.hcatsync.start()
    daemon.until(lambda: len(site.target.tables()) == 2, "the snapshot")
    site.target.insert("sales.a", id=7)

    def rename(_):
        site.hive.before.clear()
        site.hive.rename_table("sales", "a", "sales", "z")

    site.hive.before["get_all_databases"] = rename
    site.diff("--fix")
    assert site.target.rows("sales.z", "id") == [(7,)]


@on(SQLITE)
def test_explain_knows_that_a_bucketed_table_is_skipped(site):
    site.create("sales.plain")
    site.create("sales.bucketed", buckets=4)
    words = ["--format", "json", "sales.plain", "sales.bucketed", "sales.future"]
    rows = site.hcatsync("explain", *words).rows
    assert [row["sync"] for row in rows] == [True, False, True]
    assert "bucketed" in rows[1]["reason"]

    site.hive.stop()
    result = site.hcatsync("explain", *words)
    assert [row["sync"] for row in result.rows] == [True] * 3
    assert "bucketed table would be skipped" in result.log

    site.hive.start()
    site.configure(pipeline={"rules": {"bucketed": "sync"}})
    assert [row["sync"] for row in site.hcatsync("explain", *words).rows] == [True] * 3
