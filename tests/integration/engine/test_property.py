"""Random histories give the model's target, wherever batches are cut and whatever comes twice.

HCATSYNC_SEEDS=500 runs more of them, and HCATSYNC_SEEDS=41:42 runs one.
"""

import shutil

import pytest
from support.audit import Audit, check_status, diff_of, errors_of
from support.file_target import FileTarget
from support.history import RULES, Belongings, History, MixedHistory, assert_follows, replay, seeds
from support.program import as_input
from support.targets import TARGETS
from support.troubles import TroubledHistory

# (events in a batch, how often the history is fed)
FEEDS = [(1, 1), (7, 1), (10000, 1), (7, 2)]

pytestmark = pytest.mark.parametrize("seed", seeds(2))


def start_over(hcatsync, target, seed, batch):
    target.reset()
    hcatsync.configure(target.sink(), rules=RULES, batch={"events": batch})
    return History(seed)


def audited(hcatsync, target, history, sink=None, **options):
    audit = Audit(target, history, sink or target.sink(), errors_of(hcatsync), **options)
    audit.check_target()
    check_status(hcatsync, [audit])
    return audit


def test_a_target_of_our_own(hcatsync, target, seed):
    for batch, times in FEEDS:
        history = start_over(hcatsync, target, seed, batch)
        hcatsync.once(history.grow(60) * times)
        assert_follows(target, history)
        Audit(target, history, target.sink(), errors=[]).check_states()


def test_belongings_follow_tables_that_hive_keeps(hcatsync, target, seed):
    granted = []
    for batch, times in FEEDS:
        history = start_over(hcatsync, target, seed, batch)
        hcatsync.once(history.grow(20))
        # A view that cannot follow a plain table parks its renames. The next test has those.
        belongings = Belongings(target, history, has_views=target.views_follow or not target.holds_rows)
        views_at_first = belongings.find_views()
        for table in history.admitted().values():
            table.precious = table.number in {*belongings.rows, *belongings.views, *belongings.granted}

        news = history.grow(40)
        hcatsync.once(news + history.events * (times - 1), status=0 if target.holds_rows else None)
        names = {table.number: name for name, table in history.tables.items()}
        parked = audited(hcatsync, target, history, in_order=not belongings.rows).parked
        assert_follows(target, history, but=parked, in_order=not belongings.rows)
        if target.holds_rows:
            assert not parked
            assert belongings.find_rows() == {number: names[number] for number in belongings.rows}
            assert belongings.find_views() == {number: names[number] for number in belongings.views}
        else:
            assert belongings.find_views() == views_at_first
            assert parked <= set(views_at_first.values())
        if target.has_grants:
            granted.append({name for name in history.admitted() if target.is_granted(name)})
            assert {names[number] for number in belongings.granted} - parked <= granted[-1]
    assert all(each == granted[0] for each in granted)


def test_belongings_survive_anything(hcatsync, target, seed):
    for batch, times in FEEDS:
        history = start_over(hcatsync, target, seed, batch)
        hcatsync.once(history.grow(20))
        belongings = Belongings(target, history)

        news = history.grow(40)
        hcatsync.once(news + history.events * (times - 1), status=None)
        parked = audited(hcatsync, target, history, in_order=not belongings.rows).parked
        assert_follows(target, history, but=parked, in_order=not belongings.rows)
        belongings.find_views()

        belongings.remove()
        hcatsync("errors", "retry", status=None)
        hcatsync.once()
        assert_follows(target, history, in_order=not belongings.rows)
        Audit(target, history, target.sink(), errors=[], in_order=not belongings.rows).check_states()


def feed_file(hcatsync, sink, records, batch, status=0):
    """A file is never waited for, so its batches are as long as they may be."""
    (hcatsync.folder / "records").write_bytes(as_input(records))
    source = {"type": "stdin", "path": "records"}
    hcatsync.configure(sink, source=source, rules=RULES, batch={"events": batch})
    return hcatsync.once(status=status)


def readers_of(target, name):
    may_read = "SELECT role FROM unnest(%s::name[]) role WHERE has_table_privilege(role, %s, 'SELECT')"
    return [role for (role,) in target.query(may_read, MixedHistory.ROLES, target.quoted(name))]


def constraints_of(target, name):
    if not target.has_schemas:
        not_null = """SELECT name, "notnull", pk FROM pragma_table_info(?) WHERE "notnull" OR pk"""
        indexes = "SELECT origin FROM pragma_index_list(?) ORDER BY 1"
        return target.query(not_null, name), target.query(indexes, name)
    return target.query(
        """SELECT conname, contype FROM pg_constraint WHERE conrelid = %s::regclass UNION ALL
           SELECT attname, 'n' FROM pg_attribute WHERE attrelid = %s::regclass AND attnotnull AND attnum > 0
           ORDER BY 1, 2""",
        *[target.quoted(name)] * 2,
    )


def observe(target, but):
    """{(name, aspect): value}, for all that a user can see of the tables that are not in `but`."""
    seen = {}
    for name, entry in target.registry().items():
        seen[name, "is_refreshed"] = entry.pop("refreshed_at") is not None
        seen[name, "registry"] = entry | {"synced_at": None}
    for name, columns in target.tables().items():
        seen[name, "columns"] = columns
        seen[name, "comments"] = target.comments(name)
        seen[name, "constraints"] = constraints_of(target, name)
        if target.has_grants:
            seen[name, "readers"] = readers_of(target, name)
    return {key: value for key, value in seen.items() if key[0] not in but}


def assert_has_parts(seen, history):
    """A table that comes to a name also gets the grants that the registry remembers for that name."""
    for name, table in history.admitted().items():
        assert seen[name, "is_refreshed"] == table.is_refreshed, name
        if table.readers is not None and (name, "readers") in seen:
            extra = set(seen[name, "readers"]) - set(table.readers)
            assert set(table.readers) <= set(seen[name, "readers"]), name
            assert not (extra and table.number in history.just_granted), name


@pytest.mark.parametrize(
    ("kind", "exists"),
    [
        *((kind, "modify_replace") for kind in ("plain", "foreign", "sqlite")),
        *(("sqlite", exists) for exists in ("replace", "modify", "error")),
        ("plain", "skip"),
    ],
)
def test_a_mixed_history_gives_what_batches_of_one_give(request, hcatsync, kind, exists, seed):
    """The target is looked at several times on the way, since later changes hide most differences."""
    target = TARGETS[kind](request)
    request.addfinalizer(target.close)
    sink = target.sink(exists=exists, **({"import_grants": ["hive"]} if target.has_grants else {}))
    has_model = exists in ("modify_replace", "replace")

    def stages(batch):
        target.reset()
        history = MixedHistory(seed)
        for _ in range(3):
            status = feed_file(hcatsync, sink, history.grow(30), batch, 0 if has_model else None).status
            audit = Audit(target, history, sink, errors_of(hcatsync) if status else [])
            audit.check_states()
            parked = audit.parked
            seen = observe(target, but=parked)
            if has_model and batch == 1:
                assert_follows(target, history)
                assert_has_parts(seen, history)
            yield seen | {"status": status, "parked": parked, "states": audit.states}

    one_by_one = list(stages(1))
    for batch in (7, 10000):
        for stage, seen in enumerate(stages(batch)):
            assert seen == one_by_one[stage], f"in batches of {batch}, at stage {stage}"


@pytest.mark.parametrize("batch", [1, 7, 10000])
def test_what_a_sink_passes_on_replays_to_the_model(hcatsync, seed, batch):
    history = MixedHistory(seed, has_rows=True)
    for _ in range(8):
        history.grow(30)
        changes = feed_file(hcatsync, {"type": "dry-run", "format": "json"}, history.events, batch).rows
        assert replay(changes) == history.expected()


@pytest.fixture
def readable(request, seed):
    """Foreign tables that can be queried, or else plain ones, in the target that the seed chooses."""
    if request.param == "foreign":
        target = FileTarget(request.getfixturevalue("postgres"))
    else:
        target = TARGETS[["sqlite", "plain"][seed // 4 % 2]](request)
    yield target
    target.close()


@pytest.mark.parametrize("readable", ["foreign", "with rows"], indirect=True)
def test_each_table_is_right_or_says_why_not(hcatsync, readable, stand_in, seed):
    """Events are garbled, types are odd, the rules change and the user's belongings are in the way.

    Any four seeds in a row have `on_drop` both ways, with and without a metastore.
    """
    target, sink = readable, readable.sink(on_drop=["drop", "keep"][seed % 2])
    has_metastore = (seed % 4 in (0, 3)) != target.holds_rows
    from_metastore = {"source": {"type": "notification-log"}, "metastore": stand_in.block}

    entangled = set()  # what becomes of a parked rename may depend on the cuts

    def configure(history, batch, pipeline):
        hcatsync.configure(
            sink, rules=history.rules, batch={"events": batch}, max_drop_percent=100, **pipeline
        )

    def run(history, batch):
        (hcatsync.folder / "records").write_bytes(as_input(history.grow(15)))
        history.publish(stand_in)
        from_file = {"source": {"type": "stdin", "path": "records"}}
        configure(history, batch, from_metastore if has_metastore else from_file)
        hcatsync.once(status=None)
        configure(history, batch, from_metastore)  # which `diff` needs

    def stages(batch):
        target.reset()
        shutil.rmtree(hcatsync.folder / "hcatsync-state", ignore_errors=True)
        history = TroubledHistory(seed)
        with history.setting(garbles=False):
            while len(history.admitted()) < 4:
                run(history, batch)
        belongings = Belongings(target, history)

        def look():
            options = {"has_metastore": has_metastore, "in_order": not belongings.rows}
            audit = audited(hcatsync, target, history, sink, **options)
            audit.check_causes()
            audit.check_diff(diff_of(hcatsync))
            history.entangled |= audit.renamed
            entangled.update(audit.renamed)
            return audit

        for change_rules in (
            history.admit_all,
            history.exclude_some,
            history.exclude_some,
            history.admit_all,
        ):
            change_rules()
            run(history, batch)
            audit = look()
            yield audit.states

        history.discarded = audit.having("behind")
        hcatsync("errors", "discard", "--all")
        yield look().states

        belongings.remove()
        hcatsync("diff", "--fix")
        assert not look().needs_attention()

    one_by_one = list(stages(1))
    for stage, states in enumerate(stages(10000)):
        differing = {name for name, _ in states.items() ^ one_by_one[stage].items()}
        assert differing <= entangled, f"at stage {stage}"
