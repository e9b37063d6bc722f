"""What somebody revoked by hand stays revoked, and what hcatsync gave can be taken away."""

import signal

import psycopg2
import pytest
from support.access import grants, may, may_use, owner, readable_columns, table
from support.site import FOREIGN, STAND_IN, ints, on
from support.targets import only

AB = ["a int", "b int"]
ANALYST = [{"match": "*", "role": "analyst"}]
ONLY_A = "REVOKE SELECT ON s.t FROM analyst; GRANT SELECT (a) ON s.t TO analyst"


@only(["plain", "foreign"])
@pytest.mark.parametrize("is_default", [False, True])
def test_column_grants_stay_in_place_of_a_readers(hive, postgres, is_default):
    """With default privileges, the grant is there before hcatsync can give it, and on each new table."""
    if is_default:
        postgres.query("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO analyst")
    hive.configure(readers=ANALYST)
    hive.start_with({"s.t": AB})
    postgres.query(ONLY_A)

    def reads_only_a(name):
        hive.sync()
        return readable_columns(postgres, name) == {"a"} and may_use(postgres, name.split(".")[0])

    hive.alter("s.t", AB, tier="gold")
    assert reads_only_a("s.t")
    hive.alter("s.t", ["first int", *AB])
    assert reads_only_a("s.t")
    hive.rename("s.t", "r.u", AB)
    assert reads_only_a("r.u")
    hive.drop("r.u")
    hive.drop_database("r")
    hive.create("r.u", AB)
    assert reads_only_a("r.u")
    hive.create("r.staged", AB)
    hive.sync()
    hive.drop("r.u")
    hive.rename("r.staged", "r.u", AB)
    assert reads_only_a("r.u")

    hive.drop("r.u")
    hive.create("r.u", AB, owner="someone_else")
    hive.sync()
    assert readable_columns(postgres, "r.u") == set()


@only(["foreign"])
def test_a_revoke_outlasts_a_table_that_is_dropped_by_hand(hive, postgres):
    hive.configure(readers=ANALYST)
    hive.start_with({"s.t": AB})
    postgres.query(ONLY_A)
    hive.alter("s.t", AB)
    hive.sync()
    postgres.query("DROP FOREIGN TABLE s.t")
    hive.alter("s.t", AB)
    hive.sync()
    assert grants(postgres) == set()


@only(["plain"])
def test_a_grant_that_is_given_again_by_hand_is_no_longer_withheld(hive, postgres):
    hive.configure(readers=ANALYST)
    hive.start_with({"s.t": AB})
    postgres.query(ONLY_A)
    hive.alter("s.t", AB)
    hive.sync()
    postgres.query("GRANT SELECT ON s.t TO analyst")
    hive.drop("s.t")
    hive.start_with({"s.t": AB})
    assert grants(postgres) == {"analyst SELECT"}


@on(STAND_IN + FOREIGN)
@pytest.mark.parametrize("repair", [["sync"], ["diff", "--fix"]])
def test_diff_lists_a_revoke_and_only_a_person_undoes_it(site, postgres, repair):
    options = {"readers": ANALYST, "import_grants": ["hive"]}
    site.configure(**options)
    site.create("s.t")
    site.hive.grant("s", "t", "INSERT", "etl")
    site.hcatsync.once()
    postgres.query("REVOKE ALL ON s.t FROM analyst, etl; REVOKE USAGE ON SCHEMA s FROM analyst")
    site.create("s.new")
    site.hive.grant("s", "new", "INSERT", "etl")
    site.alter("s.t", ints("first id"))
    site.configure(**options, pipeline={"rules": {"exclude": "other"}})  # sets off a reconcile
    site.hcatsync.once()
    assert (grants(postgres), may_use(postgres, "s")) == (set(), False)

    listed = {row["details"] for row in site.diff(status=3).rows}
    assert listed == {
        f"{grant}, which was revoked by hand"
        for grant in ("analyst lacks SELECT", "etl lacks INSERT", "analyst lacks USAGE on the schema")
    }
    site.hcatsync(*repair)
    assert (grants(postgres), may_use(postgres, "s")) == ({"analyst SELECT", "etl INSERT"}, True)
    site.diff()


@only(["plain"])
@pytest.mark.parametrize("is_ours", [True, False])
def test_revoked_usage_outlasts_its_database(hive, postgres, is_ours):
    if not is_ours:
        postgres.query("CREATE SCHEMA s")
    hive.configure(readers=ANALYST)
    hive.start_with({"s.t": AB})
    postgres.query("REVOKE USAGE ON SCHEMA s FROM analyst")
    hive.drop("s.t")
    hive.drop_database("s")
    hive.sync()
    assert postgres.query("SELECT to_regnamespace('s') IS NULL") == [(is_ours,)]
    if not is_ours:
        postgres.query("UPDATE hcatsync.names SET gone_at = gone_at - interval '1 year'")
        hive.start_with({"other.t": AB})
    hive.start_with({"s.t": AB})
    assert (grants(postgres), may_use(postgres, "s")) == ({"analyst SELECT"}, False)


@only(["plain"])
@pytest.mark.parametrize(
    ("by_hand", "stays"),
    [
        ("", False),
        ("CREATE SCHEMA s", False),
        ("CREATE SCHEMA s; GRANT USAGE ON SCHEMA s TO analyst", True),
        ("CREATE SCHEMA s; CREATE TABLE s.mine (a int); GRANT SELECT (a) ON s.mine TO analyst", True),
    ],
)
def test_our_usage_goes_with_a_roles_last_table(hive, hcatsync, postgres, by_hand, stays):
    if by_hand:
        postgres.query(by_hand)
    hive.configure(import_grants=["hive"])
    granted = {"hive_grants": [may("analyst", "select")]}
    hcatsync.once(table(**granted) + table(table="u", **granted))
    hcatsync.once(table(hive_grants=[]))
    assert may_use(postgres, "s")
    hcatsync.once(table(table="u", hive_grants=[]))
    assert may_use(postgres, "s") == stays
    hcatsync.once(table(**granted))
    assert may_use(postgres, "s")


@only(["plain", "foreign"])
def test_our_usage_goes_when_the_last_table_leaves_the_schema(hive, postgres):
    hive.configure(readers=ANALYST)
    hive.start_with({"dropped.t": AB, "left.t": AB})
    hive.drop("dropped.t")
    hive.rename("left.t", "entered.t", AB)
    hive.sync()
    assert [may_use(postgres, each) for each in ("dropped", "left", "entered")] == [False, False, True]


@only(["plain"])
def test_a_reader_does_not_depend_on_the_usage_that_we_gave_to_public(hive, hcatsync, postgres):
    hive.configure(readers=ANALYST, import_grants=["hive"])
    hcatsync.once(table(hive_grants=[may(None, "select", kind="public")]))
    hcatsync.once(table(hive_grants=[]))
    assert (may_use(postgres, "s"), may_use(postgres, "s", "etl")) == (True, False)


@only(["plain"])
def test_an_owner_whom_hive_replaces_loses_the_table_though_the_new_one_has_no_role(hive, postgres, member):
    hive.configure(owner="HIVEOWNER")
    hive.create("s.t", AB, owner=member)
    hive.sync()
    hive.alter("s.t", AB, owner="nobody")
    hive.sync()
    assert (owner(postgres, "s.t"), may_use(postgres, "s", member)) == ("sync", False)


# ---- Another Hive owner takes a name whose table is still there ----


def hive_owner(postgres):
    return postgres.query("SELECT hive_owner FROM hcatsync.objects WHERE hive_table = 't'")[0][0]


@only(["foreign"])
@pytest.mark.parametrize("by_rename", [False, True])
def test_a_kept_table_does_not_show_another_owners_data_to_its_grantees(hive, postgres, member, by_rename):
    hive.configure(on_drop="keep", readers=[{"match": "*", "role": "etl"}])
    hive.start_with({"s.t": AB})
    postgres.query("GRANT SELECT (a) ON s.t TO analyst; GRANT INSERT ON s.t TO analyst")
    postgres.query("GRANT SELECT (b) ON s.t TO etl")
    postgres.query(f"ALTER TABLE s.t OWNER TO {member}", role="postgres")
    hive.drop("s.t")
    hive.create("s.u" if by_rename else "s.t", AB, owner="bob")
    if by_rename:
        hive.sync()
        hive.rename("s.u", "s.t", AB, owner="bob")
    assert "another owner" in hive.sync()
    assert (grants(postgres), readable_columns(postgres)) == ({"etl SELECT"}, set())
    assert owner(postgres, "s.t") == "sync"


@only(["foreign"])
@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_view_does_not_pass_to_another_owners_table(hive, postgres, target, is_renamed):
    hive.start_with({"s.t": AB})
    target.grant("s.t")
    target.create_view("mine.v", "s.t", "a")
    if is_renamed:
        hive.rename("s.t", "s.old", AB)
    else:
        hive.drop("s.t")
    hive.create("s.t", AB, owner="bob")
    reason = hive.parked()["s.t"]
    assert "another owner" in reason and "mine.v" in reason
    assert grants(postgres) == set()
    target.drop_view("mine.v")
    hive.retry()
    assert (hive_owner(postgres), grants(postgres)) == ("bob", set())


@only(["plain"])
def test_another_owner_does_not_take_over_a_dropped_tables_rows(hive, postgres, target):
    hive.start_with({"s.t": AB})
    target.insert("s.t", a=1)
    target.grant("s.t")
    hive.drop("s.t")
    hive.create("s.t", AB, owner="bob")
    assert "another owner" in hive.parked()["s.t"]
    assert (hive_owner(postgres), grants(postgres)) == ("etl", {"analyst SELECT"})
    target.delete_rows("s.t")
    hive.sync()
    assert (hive_owner(postgres), grants(postgres)) == ("bob", set())


@only(["foreign"])
def test_a_view_on_a_dropped_table_fails_while_another_owner_has_its_name(hive, postgres, target):
    hive.start_with({"s.t": AB})
    target.create_view("mine.v", "s.t", "a")
    hive.drop("s.t")
    hive.create("s.t", AB, owner="bob")
    hive.parked()
    with pytest.raises(psycopg2.Error, match="fenced"):
        postgres.query("SELECT * FROM mine.v")


@only(["foreign"])
def test_an_excluded_table_does_not_show_another_owners_data_to_its_grantees(hive, postgres, target):
    hive.start_with({"s.t": AB})
    target.grant("s.t")
    hive.configure(rules={"exclude": "s.t"})
    hive.drop("s.t")
    hive.sync()
    assert grants(postgres) == {"analyst SELECT"}
    hive.create("s.t", AB, owner="bob")
    hive.sync()
    assert grants(postgres) == set()


# ---- The settings change, and Hive says nothing ----


@only(["plain", "foreign"])
def test_a_removed_reader_loses_every_table_and_a_new_one_gains_the_followed(hive, postgres, target):
    names = ["s.followed", "s.parked", "s.kept", "s.excluded", "r.kept"]
    hive.configure(readers=ANALYST, on_drop="keep")
    hive.start_with(dict.fromkeys(names, AB))
    target.create_view("mine.v", "s.parked", "b")
    hive.alter("s.parked", ["a int"])
    hive.drop("s.kept")
    hive.drop("r.kept")
    hive.parked()

    hive.configure(readers=[{"match": "*", "role": "etl"}], on_drop="keep", rules={"exclude": "s.excluded"})
    hive.sync(status=3)
    assert {name: grants(postgres, name) for name in names} == {
        name: {"etl SELECT"} if name in ("s.followed", "s.parked") else set() for name in names
    }
    may_use_it = {
        (each, role) for each in "sr" for role in ("analyst", "etl") if may_use(postgres, each, role)
    }
    assert may_use_it == {("s", "etl")}


@only(["plain"])
def test_a_removed_reader_loses_the_tables_of_a_former_prefix(hive, postgres):
    hive.configure(readers=ANALYST)
    hive.start_with({"s.t": AB})
    hive.configure(readers=ANALYST, schema_prefix="new_")
    hive.sync(status=None)
    hive.configure(schema_prefix="new_")
    hive.sync(status=None)
    assert (grants(postgres), may_use(postgres, "s")) == (set(), False)


@only(["plain"])
def test_a_reload_revokes(hive, hcatsync, postgres):
    hive.configure(readers=ANALYST)
    hive.start_with({"s.t": AB})
    daemon = hcatsync.start()
    daemon.feed([hive.create("s.u", AB)])
    daemon.until_logged("s.u")
    hive.configure()
    daemon.process.send_signal(signal.SIGHUP)
    daemon.until(lambda: not may_use(postgres, "s"), "the revoke")
    assert grants(postgres) == grants(postgres, "s.u") == set()


@only(["plain"])
def test_imported_grants_go_with_their_option_or_their_mapping(hive, hcatsync, postgres):
    hive.configure(import_grants=["hive", "hdfs"], roles={"hadoop": "etl"})
    hcatsync.once(
        table(
            hive_grants=[may("hadoop", "select"), may("analyst", "select")],
            file_grants=[may("analyst", "select", "insert")],
        )
    )
    for options, left in [
        ({"import_grants": ["hive", "hdfs"]}, {"analyst SELECT", "analyst INSERT"}),
        ({"import_grants": ["hive"]}, {"analyst SELECT"}),
        ({}, set()),
    ]:
        hive.configure(**options)
        hive.sync()
        assert grants(postgres) == left


@on(STAND_IN)
def test_what_one_sync_gave_outlasts_a_change_of_the_options(site, postgres, member):
    site.create("s.t")
    site.hive.grant("s", "t", "INSERT", "etl")
    site.sync("--options", f"IMPORT HIVE AUTHORIZATIONS, TRANSFER OWNERSHIP TO {member}")
    site.hcatsync.once()
    site.configure(readers=ANALYST)
    site.hcatsync.once()
    assert (grants(postgres), owner(postgres, "s.t")) == ({"etl INSERT", "analyst SELECT"}, member)


@only(["plain"])
@pytest.mark.parametrize("is_replaced", [False, True])
def test_an_owner_goes_with_the_option(hive, postgres, member, is_replaced):
    heir = f"heir_{postgres.name}"
    postgres.query(f"CREATE ROLE {heir}; GRANT {heir} TO sync", role="postgres")
    hive.configure(owner=member)
    hive.start_with({"s.t": AB, "s.excluded": AB})
    hive.configure(rules={"exclude": "s.excluded"}, **({"owner": heir} if is_replaced else {}))
    hive.sync()
    assert (owner(postgres, "s.t"), owner(postgres, "s.excluded")) == (
        heir if is_replaced else "sync",
        "sync",
    )
    assert not may_use(postgres, "s", member)


@only(["plain", "foreign"])
def test_a_revoke_does_not_wait_for_a_parked_definition(hive, hcatsync, postgres, target):
    hive.configure(import_grants=["hive"])
    hcatsync.once(table(hive_grants=[may("analyst", "select")]))
    target.create_view("mine.v", "s.t", "a")
    hcatsync.once(table(columns=[{"name": "b", "type": "int"}], hive_grants=[may("etl", "select")]), status=3)
    assert grants(postgres) == set()


@only(["plain"])
def test_a_revoke_does_not_wait_for_a_parked_rename(hive, hcatsync, postgres, target):
    hive.configure(import_grants=["hive"])
    hcatsync.once(table(hive_grants=[may("analyst", "select")]))
    target.create_table("s.u", "a int")
    hcatsync.once(table(table="u", former={"database": "s", "table": "t"}, hive_grants=[]), status=3)
    assert grants(postgres) == set()


@only(["plain"])
def test_what_the_first_release_recorded(hive, postgres):
    """It listed the grants on each table, and nothing of the schema."""
    memo = '{"grants":[{"to":"analyst","kind":2,"privilege":"SELECT","grantable":false,"origin":256}]}'
    hive.configure(readers=ANALYST)
    names = ["s.t", "closed.t", "left.t"]
    hive.start_with(dict.fromkeys(names, AB))
    postgres.query("UPDATE hcatsync.names SET memo = CASE WHEN kind = 'table' THEN %s END", memo)
    postgres.query(f"{ONLY_A}; REVOKE USAGE ON SCHEMA closed FROM analyst")
    hive.configure(readers=[{"match": f"{each}.*", "role": "analyst"} for each in ("s", "closed")])
    hive.start_with({"closed.new": AB})
    assert readable_columns(postgres) == {"a"}
    assert [may_use(postgres, each) for each in ("s", "closed", "left")] == [True, False, False]
