"""The fence, with a real wrapper that reads by position, and the states that only PostgreSQL has."""

import contextlib

import psycopg2
import pytest
from fakes.metastore import StandInMetastore
from support.states import file_server
from support.targets import only

pytestmark = only(["foreign"])

BEFORE, AFTER = ["id int", "amount int"], ["id int", "amount int", "card_number string"]
REGION = ["region string"]
CARD = "4111111111111111"
READERS = [{"match": "*", "role": "analyst"}]
# Each would show the card number under `region`.
READS = [
    "SELECT * FROM s.rev",
    "SELECT region FROM ONLY s.rev LIMIT 1",
    "SELECT to_json(r) FROM s.rev r",
    "SELECT * FROM s.regions",
    "COPY (SELECT * FROM s.rev) TO STDOUT",
]


class Revenue:
    """The Hive table s.rev, whose one row is in a file that file_fdw reads by position."""

    def __init__(self, hive, postgres, folder):
        self.hive, self.postgres, self.file = hive, postgres, folder / "rev.csv"
        self.configure()
        self.define(BEFORE, hive.create)
        hive.sync()

    def configure(self, **options):
        files = {"filename": f"{self.file.parent}/{{table}}.csv", "format": "csv"}
        self.hive.configure(**{"server": "files", "options": files, "readers": READERS} | options)

    def define(self, columns, how=None):
        """file_fdw insists on its number of fields, so a longer row is cut short, as hdfs_fdw cuts it."""
        (how or self.hive.alter)("s.rev", columns, keys=REGION)
        self.file.write_text("1,20,EU\n" if columns == BEFORE else f"1,20,{CARD}\n")

    def block_rebuilds(self):
        self.postgres.query("CREATE MATERIALIZED VIEW s.totals AS SELECT * FROM s.rev")

    def rows(self, name="s.rev"):
        return self.postgres.query(f"SELECT * FROM {name}", role="analyst")

    def assert_fenced(self, why="", name="s.rev"):
        with pytest.raises(psycopg2.Error, match=f"hcatsync has fenced {name}.*{why}"):
            self.rows(name)


@pytest.fixture
def rev(hive, postgres):
    with file_server(postgres) as folder:
        yield Revenue(hive, postgres, folder)


def standing(postgres, name="s.rev"):
    found = "SELECT state, reason FROM hcatsync.objects WHERE target_schema || '.' || target_name = %s"
    [row] = postgres.query(found, name)
    return row


def lift_fence(postgres):
    postgres.query(*postgres.query("SELECT 'DROP STATISTICS s.' || stxname FROM pg_statistic_ext")[0])


def definition(postgres):
    return postgres.query(
        "SELECT ftoptions, relacl FROM pg_foreign_table JOIN pg_class ON oid = ftrelid WHERE relname = 'rev'"
    )


def test_no_query_shows_card_numbers_under_region(hive, postgres, rev):
    rev.block_rebuilds()
    postgres.query("CREATE VIEW s.regions AS SELECT region FROM s.rev; GRANT SELECT ON s.regions TO analyst")
    postgres.query("ALTER FOREIGN TABLE s.rev OPTIONS (ADD null 'none')")
    before = definition(postgres)
    with contextlib.closing(postgres.connect("analyst")) as session, session.cursor() as cursor:
        session.autocommit = True
        cursor.execute("PREPARE report AS SELECT * FROM s.rev; EXECUTE report")
        rev.define(AFTER)
        assert rev.rows() == [(1, 20, CARD)]
        hive.sync(status=3)
        with pytest.raises(psycopg2.Error, match="hcatsync has fenced"):
            cursor.execute("EXECUTE report")

    state, reason = standing(postgres)
    assert state == "behind" and "s.totals" in reason and "not yet" not in reason
    rev.assert_fenced("materialized view s.totals")
    reads = [(query, role) for query in READS for role in ("analyst", "sync", "postgres")]
    for query, role in [*reads, ("REFRESH MATERIALIZED VIEW s.totals", "sync")]:
        with pytest.raises(psycopg2.Error, match="hcatsync has fenced"):
            postgres.query(query, role=role)
    postgres.query("ANALYZE", role="postgres")
    assert definition(postgres) == before

    postgres.query("DROP MATERIALIZED VIEW s.totals")
    hive.sync()
    rev.file.write_text(f"1,20,{CARD},EU\n")
    assert (rev.rows(), rev.rows("s.regions")) == ([(1, 20, CARD, "EU")], [("EU",)])
    assert standing(postgres) == ("synced", None) and definition(postgres) == before


def test_the_fence_goes_when_hive_changes_back(hive, postgres, rev):
    rev.block_rebuilds()
    rev.define(AFTER)
    hive.sync(status=3)
    rev.define(BEFORE)
    hive.sync()
    assert rev.rows() == [(1, 20, "EU")] and standing(postgres) == ("synced", None)


def test_a_retry_that_changes_nothing_writes_nothing(hive, postgres, rev):
    rev.block_rebuilds()
    rev.define(AFTER)
    hive.sync(status=3)
    versions = "SELECT xmin::text FROM hcatsync.names UNION ALL SELECT xmin::text FROM pg_statistic_ext"
    before = postgres.query(versions)
    hive.sync(status=3)
    assert postgres.query(versions) == before
    [(as_dumped,)] = postgres.query("SELECT pg_get_statisticsobjdef(oid) FROM pg_statistic_ext")
    for restore in (lambda: hive.sync(status=3), lambda: postgres.query(as_dumped)):
        lift_fence(postgres)
        assert len(rev.rows()) == 1
        restore()
        rev.assert_fenced()


def test_a_table_that_still_matches_is_not_fenced(hive, postgres, rev):
    postgres.query("CREATE VIEW s.regions AS SELECT region FROM s.rev")
    hive.drop("s.rev")
    hive.sync(status=3)
    assert standing(postgres)[0] == "behind" and rev.rows() == [(1, 20, "EU")]


def test_a_table_with_no_option_is_fenced(hive, postgres):
    hive.create("s.rev", BEFORE, keys=REGION)
    hive.sync()
    postgres.query("CREATE MATERIALIZED VIEW s.totals AS SELECT * FROM s.rev WITH NO DATA")
    hive.alter("s.rev", AFTER, keys=REGION)
    hive.sync(status=3)
    with pytest.raises(psycopg2.Error, match="hcatsync has fenced"):
        postgres.query("SELECT * FROM s.rev")


@pytest.mark.parametrize(
    ("holding", "is_fenced"),
    [("SELECT * FROM s.rev", True), ("COMMENT ON FOREIGN TABLE s.rev IS 'a'", False)],
)
def test_a_fence_that_waits_for_a_lock_says_so(hive, hcatsync, postgres, rev, holding, is_fenced):
    rev.block_rebuilds()
    with contextlib.closing(postgres.connect()) as session:
        session.cursor().execute(holding)
        rev.define(AFTER)
        daemon = hcatsync.start()
        daemon.feed(hive.take())
        daemon.until(lambda: standing(postgres)[0] == "behind", "the mark")
        assert "not yet fenced" in standing(postgres)[1]
        if is_fenced:
            rev.assert_fenced()
    daemon.until(lambda: "not yet fenced" not in standing(postgres)[1], "the fence")
    rev.assert_fenced()


def test_a_definition_that_cannot_be_read_fences(hive, postgres, rev):
    hive.alter("s.rev", AFTER, keys=REGION)["message"] = '{"cut'
    hive.sync(status=3)
    rev.assert_fenced()
    rev.define(BEFORE)
    hive.sync(status=None)
    assert rev.rows() == [(1, 20, "EU")] and standing(postgres) == ("synced", None)


def test_a_rename_leaves_the_fence_behind(hive, postgres, rev):
    rev.configure(exists="skip")
    rev.define(AFTER)
    hive.sync(status=None)
    rev.assert_fenced("SKIP")
    hive.rename("s.rev", "s.sold", AFTER, keys=REGION)
    hive.sync()
    rev.file.with_name("sold.csv").write_text(f"1,20,{CARD},EU\n")
    assert rev.rows("s.sold") == [(1, 20, CARD, "EU")]
    assert postgres.query("SELECT target_name, state FROM hcatsync.objects") == [("sold", "synced")]


def test_modify_does_not_leave_another_order_unfenced(hive, postgres, rev):
    rev.configure(exists="modify")
    rev.block_rebuilds()
    rev.define(AFTER)
    hive.sync(status=None)
    assert hive.columns()["s.rev"] == ["id", "amount", "region", "card_number"]
    assert standing(postgres)[0] == "behind"
    rev.assert_fenced("another order")
    postgres.query("DROP MATERIALIZED VIEW s.totals")
    rev.define(AFTER)
    hive.sync()
    rev.file.write_text(f"1,20,{CARD},EU\n")
    assert rev.rows() == [(1, 20, CARD, "EU")] and standing(postgres) == ("synced", None)


def test_another_order_that_was_recorded_without_marks_is_fenced(hive, postgres, rev):
    rev.configure(exists="modify")
    rev.block_rebuilds()
    rev.define(AFTER)
    hive.sync(status=None)
    lift_fence(postgres)
    postgres.query(
        """UPDATE hcatsync.names SET memo = memo::jsonb - 'marks', standing = NULL, reason = NULL;
           UPDATE hcatsync.entries SET value = value::jsonb - 'reviewed' WHERE space = 'meta'"""
    )
    hive.sync(status=None)
    rev.assert_fenced("another order")


def test_an_excluded_table_is_readable_until_its_columns_change(hive, postgres, rev):
    rev.configure(rules={"exclude": ["s"]})
    hive.sync()
    assert standing(postgres)[0] == "excluded" and rev.rows() == [(1, 20, "EU")]
    rev.define(AFTER)
    hive.sync()
    assert standing(postgres)[0] == "excluded"
    rev.assert_fenced("card_number")
    rev.configure()
    hive.sync(status=None)
    assert standing(postgres)[0] == "behind"
    rev.assert_fenced()


def test_an_excluded_table_is_fenced_if_it_changes_just_before_its_drop(hive, rev):
    rev.configure(rules={"exclude": ["s"]})
    rev.define(AFTER)
    hive.drop("s.rev")
    hive.sync()
    rev.assert_fenced()


def test_a_table_on_another_server_is_behind(hive, postgres, rev):
    rev.configure(server="hive")
    hive.sync(status=None)
    state, reason = standing(postgres)
    assert state == "behind" and "`server`" in reason and rev.rows() == [(1, 20, "EU")]
    rev.configure()
    hive.sync()
    assert standing(postgres) == ("synced", None)


def test_a_table_of_a_former_prefix_is_watched_and_loses_its_readers(hive, postgres, rev):
    rev.configure(schema_prefix="new_")
    hive.sync()
    assert rev.rows() == [(1, 20, "EU")]
    rev.define(AFTER)
    hive.sync()
    rev.assert_fenced("card_number")
    assert [standing(postgres, name)[0] for name in ("s.rev", "new_s.rev")] == ["excluded", "synced"]
    rev.configure(schema_prefix="newer_", readers=[])
    hive.sync()
    granted = (
        "SELECT target_schema FROM hcatsync.objects WHERE has_table_privilege('analyst', relation, 'SELECT')"
    )
    assert postgres.query(granted) == []


def test_what_hdfs_fdw_cannot_read(hive, postgres):
    hive.configure(wrapper="hdfs_fdw")
    hive.start_with({"s.t": ["xmin int", "span interval_day_time"]})
    state, reason = standing(postgres, "s.t")
    assert state == "incomplete" and "xmin" in reason
    assert postgres.tables()["s.t"][1] == ("span", "text")
    before = postgres.query("SELECT xmin::text FROM hcatsync.names")
    hive.alter("s.t", ["xmin int", "span interval_day_time"])
    hive.sync()
    assert postgres.query("SELECT xmin::text FROM hcatsync.names") == before
    hive.alter("s.t", ["low int", "span interval_day_time"])
    hive.sync()
    assert standing(postgres, "s.t") == ("synced", None)


def test_partition_keys_after_unknown_columns_are_fenced(hive, postgres):
    hive.create("s.t", [], keys=REGION, **{"avro.schema.url": "hdfs://nn/t.avsc"})
    hive.sync()
    assert standing(postgres, "s.t")[0] == "incomplete"
    with pytest.raises(psycopg2.Error, match="hcatsync has fenced"):
        postgres.query("SELECT * FROM s.t")


def test_a_dry_run_lifts_the_fence_only_in_print(hcatsync, postgres, target):
    with StandInMetastore() as metastore:
        hcatsync.configure(target.sink(), metastore=metastore.block)
        metastore.create("s.rev", ["a int", "b int"])
        hcatsync("sync")
        postgres.query("CREATE MATERIALIZED VIEW s.totals AS SELECT * FROM s.rev WITH NO DATA")
        metastore.create("s.rev", ["b int", "a int"])
        hcatsync("sync", status=3)
        metastore.create("s.rev", ["a int", "b int"])
        script = hcatsync("diff", "--fix", "--dry-run").out
    assert script.count("DROP STATISTICS") == 1
    assert postgres.query("SELECT count(*) FROM pg_statistic_ext") == [(1,)]


@pytest.mark.parametrize("is_one_batch", [False, True])
def test_an_excluded_table_does_not_show_another_owners_table(hive, postgres, rev, is_one_batch):
    postgres.query("GRANT SELECT ON s.rev TO etl")
    rev.configure(rules={"exclude": ["s.rev"]})
    hive.sync()
    hive.drop("s.rev")
    if not is_one_batch:
        hive.sync()
    hive.create("s.rev", BEFORE, keys=REGION, owner="eve")
    hive.alter("s.rev", BEFORE, keys=REGION, owner="eve", comment="Eve's")
    hive.sync()
    rev.assert_fenced("another owner")
    assert postgres.query("SELECT has_table_privilege('etl', 's.rev', 'SELECT')") == [(False,)]


def test_an_excluded_table_that_its_owner_makes_again_stays_readable(hive, rev):
    rev.configure(rules={"exclude": ["s.rev"]})
    hive.sync()
    hive.drop("s.rev")
    rev.define(BEFORE, hive.create)
    hive.sync()
    assert rev.rows() == [(1, 20, "EU")]


@pytest.mark.parametrize("is_excluded", [False, True])
@pytest.mark.parametrize(("before", "after"), [(None, 50), (50, 500), (50, None)])
def test_another_string_size_fences_nothing(hive, postgres, rev, before, after, is_excluded):
    def define(size, status, **options):
        rev.configure(**options | ({"string_size": size} if size else {}))
        rev.define(BEFORE)
        hive.sync(status=status)

    define(before, 0)
    rev.block_rebuilds()
    if is_excluded:
        define(after, 0, rules={"exclude": ["s.rev"]})
    else:
        define(after, 3)
    assert standing(postgres)[0] == ("excluded" if is_excluded else "behind")
    assert rev.rows() == [(1, 20, "EU")]


def test_many_fences_share_their_savepoints(hive, postgres):
    """More than 64 in a transaction slow down every session of the server."""
    names = [f"s.t{number}" for number in range(100)]
    hive.start_with(dict.fromkeys(names, BEFORE))
    hive.configure(rules={"exclude": ["s.*"]})
    hive.sync()
    for name in names:
        hive.alter(name, AFTER)
    hive.sync()
    [(fences, savepoints)] = postgres.query(
        "SELECT count(*), count(DISTINCT xmin::text) FROM pg_statistic_ext"
    )
    assert fences == len(names) and savepoints < 16


def test_a_reason_names_the_command_that_mends_the_table(hcatsync, postgres, target):
    with StandInMetastore() as metastore:
        metastore.create("s.t", BEFORE)
        settings = {"metastore": metastore.block, "source": {"type": "notification-log"}}
        hcatsync.configure(target.sink(), **settings)
        hcatsync.once()
        postgres.query("CREATE MATERIALIZED VIEW s.totals AS SELECT * FROM s.t WITH NO DATA")
        metastore.alter("s.t", BEFORE[:1])
        hcatsync("sync", status=3)
        postgres.query("DROP MATERIALIZED VIEW s.totals")
        assert not hcatsync.parked() and "`diff --fix`" in standing(postgres, "s.t")[1]
        hcatsync("diff", "--fix")
        assert standing(postgres, "s.t") == ("synced", None)

        hcatsync.configure(target.sink(), rules={"exclude": ["s.t"]}, **settings)
        hcatsync.once()
        metastore.alter("s.t", BEFORE[::-1])
        hcatsync.once()
        assert "`sync` of it with `--exists MODIFY_REPLACE`" in standing(postgres, "s.t")[1]
        hcatsync("sync", "s", "t", "--exists", "MODIFY_REPLACE")
        assert postgres.query("SELECT count(*) FROM pg_statistic_ext") == [(0,)]


@pytest.mark.parametrize("rules", [None, {"exclude": ["s.rev"]}], ids=["followed", "excluded"])
def test_a_revoke_that_meets_a_lock_says_so_and_is_tried_again(hive, hcatsync, postgres, rev, rules):
    may_read = "SELECT has_table_privilege('analyst', 's.rev', 'SELECT')"
    rev.configure(readers=[], rules=rules)
    with contextlib.closing(postgres.connect()) as session, session.cursor() as cursor:
        cursor.execute("GRANT SELECT ON s.rev TO etl")
        daemon = hcatsync.start()
        daemon.until(lambda: "not yet revoked" in (standing(postgres)[1] or ""), "the reason", 20)
        assert standing(postgres)[0] == "behind"
    daemon.until(lambda: "not yet" not in (standing(postgres)[1] or ""), "the revoke")
    assert postgres.query(may_read) == [(False,)]
    assert standing(postgres)[0] == ("excluded" if rules else "synced")


def test_fenced_tables_are_dropped_together(hive, postgres):
    """A fence is no dependent of the user's, for which each table would need a query and a savepoint."""
    names = [f"s.t{number}" for number in range(50)]
    hive.start_with(dict.fromkeys(names, BEFORE))
    hive.configure(exists="skip")
    for name in names:
        hive.alter(name, AFTER)
    hive.sync(status=None)
    assert postgres.query("SELECT count(*) FROM pg_statistic_ext") == [(len(names),)]
    [(before,)] = postgres.query("SELECT txid_current()")
    for name in names:
        hive.drop(name)
    hive.sync()
    assert not postgres.tables()
    assert postgres.query("SELECT txid_current()")[0][0] - before < len(names)


def test_a_discard_leaves_the_fence_as_it_is(hive, hcatsync, postgres, rev):
    """A lock for each fence would fill the lock table when thousands of changes are discarded."""
    rev.block_rebuilds()
    rev.define(AFTER)
    hive.sync(status=3)
    fence = postgres.query("SELECT oid FROM pg_statistic_ext")
    hcatsync("errors", "discard", "--all")
    assert postgres.query("SELECT oid FROM pg_statistic_ext") == fence
    assert "discarded" in standing(postgres)[1]
    rev.assert_fenced()
