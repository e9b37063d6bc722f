"""Readers, owners and imported grants."""

import pytest
from support.access import grants, may, owner, table
from support.mirror import warnings
from support.targets import only

pytestmark = only(["plain", "foreign"])

COLUMNS = ["a int"]


def test_readers_go_by_the_name_and_the_settings(hive, postgres):
    hive.configure(readers=[{"match": "S.open*", "role": "analyst"}, {"match": "*", "role": "nobody"}])
    hive.create("s.open1", COLUMNS)
    hive.create("s.open2", COLUMNS)
    assert "nobody" in warnings(hive.sync())
    assert postgres.query("SELECT has_schema_privilege('analyst', 's', 'USAGE')") == [(True,)]
    hive.rename("s.open1", "s.secret", COLUMNS)
    hive.sync()
    assert (grants(postgres, "s.secret"), grants(postgres, "s.open2")) == (set(), {"analyst SELECT"})
    hive.configure(readers=[{"match": "*", "role": "public"}])
    hive.alter("s.open2", COLUMNS)
    hive.sync()
    assert grants(postgres, "s.open2") == {"PUBLIC SELECT"}


@pytest.mark.parametrize("is_announced", [True, False])
def test_a_database_that_comes_back_can_be_read_as_before(hive, postgres, target, is_announced):
    hive.start_with({"s.t": COLUMNS})
    postgres.query("GRANT USAGE ON SCHEMA s TO analyst; GRANT SELECT ON s.t TO analyst")
    hive.drop("s.t")
    for _ in range(2):
        hive.drop_database("s")
        hive.sync()
    assert (target.schemas(), target.registry()) == (set(), {})
    if is_announced:
        hive.create_database("s")
    hive.create("s.t", COLUMNS)
    hive.sync()
    assert grants(postgres) == {"analyst SELECT"}
    may_use = "SELECT has_schema_privilege(role, 's', 'USAGE') FROM unnest('{analyst,etl}'::name[]) AS role"
    assert postgres.query(may_use) == [(True,), (False,)]


def test_imported_grants_are_revoked_and_the_users_are_not(hive, hcatsync, postgres, target):
    hive.configure(roles={"hadoop": "etl"}, import_grants=["hive", "hdfs"])
    hcatsync.once(table())
    postgres.query("GRANT UPDATE ON s.t TO analyst")
    everything = table(
        hive_grants=[may("Analyst", "select", "update"), may("hadoop", "select", kind="role")],
        file_grants=[may("hadoop", "select", "delete", kind="group"), may(None, "select", kind="public")],
    )
    hcatsync.once(everything)
    expected = {"analyst SELECT", "analyst UPDATE", "etl SELECT", "etl DELETE", "PUBLIC SELECT"}
    assert grants(postgres) == expected

    before = target.fingerprint()
    hcatsync.once(everything + table())
    assert target.fingerprint() == before
    hcatsync.once(table(columns=[{"name": "first", "type": "int"}, {"name": "a", "type": "int"}]))
    assert grants(postgres) == expected

    hcatsync.once(table(file_grants=[]))
    assert grants(postgres) == {"analyst SELECT", "analyst UPDATE", "etl SELECT"}
    postgres.query("GRANT SELECT (a) ON s.t TO etl")
    hcatsync.once(table(hive_grants=[]))
    assert grants(postgres) == {"analyst UPDATE"}
    assert postgres.query("SELECT has_column_privilege('etl', 's.t', 'a', 'SELECT')") == [(True,)]


def test_a_name_from_hive_earns_no_privilege(hive, hcatsync, postgres):
    hive.configure(owner="HIVEOWNER", roles={"mapped": "postgres"}, import_grants="hive")
    names = ["postgres", "mapped", "pg_read_all_data", "public", "current_user", 'x"; --']
    log = hcatsync.once(table(owner="postgres", hive_grants=[may(name, "select") for name in names])).log
    assert (grants(postgres), owner(postgres, "s.t")) == (set(), "sync")
    assert "never selects" in log and "there is no role public" in log


@pytest.mark.parametrize("by_hive", [False, True])
def test_owner(hive, postgres, target, member, by_hive):
    hive.configure(owner="HIVEOWNER" if by_hive else member, readers=[{"match": "*", "role": member}])
    hive.create("s.t", COLUMNS, owner=member)
    hive.create("s.u", COLUMNS, owner="analyst")
    outcomes = hive.outcomes()
    assert (owner(postgres, "s.t"), owner(postgres, "s.u")) == (member, "sync" if by_hive else member)
    assert outcomes == ({("WARN", "u", None)} if by_hive else set())

    before = target.fingerprint()
    hive.alter("s.t", COLUMNS, owner=member)
    hive.sync()
    assert target.fingerprint() == before
    hive.rename("s.t", "r.t", ["first int", *COLUMNS], owner=member)
    hive.sync()
    assert owner(postgres, "r.t") == member


def test_a_remembered_grant_of_a_dropped_role_is_passed_over(hive, postgres):
    role = f"gone_{postgres.name}"
    hive.start_with({"s.t": COLUMNS})
    postgres.query(f"CREATE ROLE {role}; GRANT SELECT ON s.t TO {role}, analyst", role="postgres")
    hive.drop("s.t")
    hive.sync()
    postgres.query(f"DROP ROLE {role}", role="postgres")
    hive.start_with({"s.t": COLUMNS})
    assert grants(postgres) == {"analyst SELECT"}


def test_a_name_gets_its_owner_back(hive, postgres, member):
    hive.start_with({"s.t": COLUMNS})
    postgres.query(f"ALTER TABLE s.t OWNER TO {member}", role="postgres")
    hive.drop("s.t")
    hive.sync()
    hive.start_with({"s.t": COLUMNS})
    assert owner(postgres, "s.t") == member
