"""Owners and imported grants, through `sync`'s options and through the sink's."""

import re

import pytest
from servers.hdfs import Hdfs
from support.site import POSTGRES, REAL, SQLITE, STAND_IN, ints, on

HIVE, HDFS = "IMPORT HIVE AUTHORIZATIONS", "IMPORT HDFS AUTHORIZATIONS"
WRITE = {"INSERT", "UPDATE", "DELETE"}


def grants(site, name):
    """{role: privileges}, without the owner's."""
    found = site.target.query(
        """SELECT role, array_agg(privilege_type) FROM pg_class c, aclexplode(relacl) a,
           coalesce(nullif(a.grantee, 0)::regrole::text, 'PUBLIC') role
           WHERE c.oid = %s::regclass AND a.grantee <> relowner GROUP BY 1""",
        name,
    )
    return {role: set(privileges) for role, privileges in found}


@on(POSTGRES)
def test_hiveowner_is_mapped_and_never_a_superuser(site, member):
    owners = {"same": member, "mapped": "hive", "unknown": "nobody", "super": "postgres", "disguised": "root"}
    owners |= {"built_in": "pg_read_all_data", "stranger": "analyst"}
    for name, owner in owners.items():
        site.create(f"sales.{name}", owner=owner)
    site.configure(roles={"hive": member, "root": "postgres"})
    call = [".*", ".*", "a", "MODIFY", "STOP", "TRANSFER OWNERSHIP TO HIVEOWNER"]
    done = site.sync(*call)

    for name in owners:
        expected = ("OK", member) if name in ("same", "mapped") else ("OK WARN", "sync")
        assert (done.statuses[f"sales.{name}"], site.owner_of(f"sales.{name}")) == expected
    assert "nobody" in done.details("sales.unknown")
    assert "superuser" in done.details("sales.disguised")
    assert "member" in done.details("sales.stranger")
    assert site.target.query(f"SET ROLE {member}; SELECT * FROM sales.same") == []
    site.target.query("RESET ROLE")
    with site.no_ddl():
        site.sync(*call)

    site.alter("sales.same", ints("first id"))
    site.sync("--exists", "REPLACE")
    assert site.owner_of("sales.same") == member


@on(STAND_IN)
def test_an_owner_in_quotes_keeps_its_case_and_its_commas(site, postgres):
    role = f'"Data, {postgres.name}"'
    postgres.query(f"CREATE ROLE {role}; GRANT {role} TO sync", role="postgres")
    site.create("sales.t")
    site.hive.grant("sales", "t", "SELECT", "analyst")
    site.sync("--options", f" TRANSFER OWNERSHIP TO {role} , {HIVE.lower()}")
    assert (site.owner_of("sales.t"), grants(site, "sales.t")) == (role, {"analyst": {"SELECT"}})


@on([*POSTGRES, "hive3-foreign"])
def test_hive_grants_come_and_go(site, member):
    site.create("sales.t")
    site.hive.create_view("sales", "v", ints("id"), "select id from sales.t")
    site.hive.grant("sales", "v", "SELECT", "public", "ROLE")
    site.hive.grant("sales", "t", "SELECT", "analyst")
    site.hive.grant("sales", "t", "ALL", "loaders", "GROUP")
    for name in ("nobody", "postgres", "root"):
        site.hive.grant("sales", "t", "SELECT", name)
    site.configure(roles={"loaders": "etl", "root": "postgres"})
    site.sync()
    assert grants(site, "sales.t") == {}

    done = site.sync(".*", ".*", "a", "SKIP", "STOP", HIVE)
    assert grants(site, "sales.t") == {"analyst": {"SELECT"}, "etl": {"SELECT"} | WRITE}
    assert grants(site, "sales.v") == {"PUBLIC": {"SELECT"}}
    assert set(done.statuses["sales.t"].split()) == {"OK", "WARN"}
    assert "nobody" in done.details("sales.t") and re.search("postgres.*superuser", done.details("sales.t"))
    with site.no_ddl():
        site.sync("--options", HIVE)

    site.target.query(f"GRANT SELECT ON sales.t TO {member}")
    site.hive.revoke("sales", "t", "SELECT", "analyst")
    assert re.search("SELECT.*analyst", site.sync("--exists", "REPLACE").details("sales.t"))
    assert grants(site, "sales.t") == {member: {"SELECT"}, "etl": {"SELECT"} | WRITE}


@on(STAND_IN)
@pytest.mark.parametrize("command", [["sync"], ["diff", "--fix"]])
def test_a_grant_that_was_imported_by_hand_goes_once_hive_revokes_it(site, command):
    site.create("sales.t")
    site.hive.grant("sales", "t", "SELECT", "analyst")
    site.hive.grant("sales", "t", "INSERT", "analyst")
    site.sync("--options", HIVE)
    site.hive.revoke("sales", "t", "INSERT", "analyst")
    site.hive.grant("sales", "t", "SELECT", "etl")
    site.hcatsync(*command)
    assert grants(site, "sales.t") == {"analyst": {"SELECT"}}


@on(POSTGRES)
def test_run_takes_the_same_and_a_reconcile_revokes(site, member):
    site.create("sales.early", owner=member)
    site.hive.grant("sales", "early", "SELECT", "analyst")
    site.configure(owner="HIVEOWNER", import_grants=["hive"])
    site.hcatsync.once()
    site.create("sales.late", owner=member)
    site.hive.grant("sales", "late", "UPDATE", "etl")
    site.hcatsync.once()
    assert [site.owner_of(name) for name in ("sales.early", "sales.late")] == [member, member]
    assert grants(site, "sales.early") == {"analyst": {"SELECT"}}
    assert grants(site, "sales.late") == {"etl": {"UPDATE"}}

    site.hive.revoke("sales", "early", "SELECT", "analyst")
    site.target.query("REVOKE UPDATE ON sales.late FROM etl; ALTER TABLE sales.late OWNER TO sync")
    found = site.diff(status=3)
    assert found.statuses == {"sales.early": "DIFFERENT", "sales.late": "DIFFERENT DIFFERENT"}
    assert re.search("analyst.*SELECT", found.details("sales.early"))
    assert re.search(f"{member}.*\n.*etl.*UPDATE", found.details("sales.late"))

    site.configure(owner="HIVEOWNER", import_grants=["hive"], pipeline={"reconcile_every": "100ms"})
    site.hcatsync.start().until(lambda: grants(site, "sales.early") == {}, "the revoke")
    assert "etl lacks UPDATE" in site.diff(status=3).details("sales.late")
    assert site.owner_of("sales.late") == member
    site.diff("--fix")
    site.diff()


@on(STAND_IN)
def test_only_the_sink_that_asks_for_grants_gets_them(site, postgres_server):
    asking = postgres_server.new_database()
    site.configure({"type": "postgres", "dsn": asking.dsn, "import_grants": ["hive"]})
    for name, words in {
        "synced": ["sync"],
        "scanned": ["run", "--once"],
        "followed": ["run", "--once"],
    }.items():
        site.create(f"sales.{name}")
        site.hive.grant("sales", name, "SELECT", "analyst")
        site.hcatsync(*words)
        assert asking.query(f"SELECT * FROM sales.{name}", role="analyst") == []
        assert grants(site, f"sales.{name}") == {}
    site.diff()


@on(SQLITE)
def test_a_target_without_owners_and_grants_says_so_once(site):
    site.create("sales.t")
    site.hive.grant("sales", "t", "SELECT", "analyst")
    done = site.sync("--options", f"TRANSFER OWNERSHIP TO HIVEOWNER,{HIVE}")
    assert done.statuses == {"sales.t": "OK WARN"}
    assert "grants" in done.details("sales.t")


@on(REAL)
def test_hdfs_authorizations(site, tmp_path):
    def point_at_hdfs(name):
        """Hive cannot reach this HDFS, so it learns the location behind its back."""
        location = f"hdfs://localhost/data/{name}"
        site.server.execute(
            f"""UPDATE "SDS" SET "LOCATION" = '{location}' WHERE "LOCATION" LIKE '%/{name}'"""
        )

    def place(name, permission):
        hdfs.mkdirs(f"/data/{name}", permission)
        hdfs.webhdfs("PUT", f"/data/{name}", "SETOWNER", owner="etl", group="hadoop")
        site.create(f"sales.{name}")
        point_at_hdfs(name)

    with Hdfs(tmp_path / "hdfs") as hdfs:
        place("team", "751")
        place("open", "755")
        site.create("sales.lost")
        point_at_hdfs("lost")
        site.hive.grant("sales", "team", "SELECT", "analyst")
        site.block = site.block | {"webhdfs": {"url": f"webhdfs://localhost:{hdfs.port}", "user": "sync"}}
        site.configure(roles={"hadoop": "analyst"})

        done = site.sync(".*", ".*", "a", "SKIP", "CONTINUE", HDFS)
        assert grants(site, "sales.team") == {"etl": {"SELECT"} | WRITE, "analyst": {"SELECT"}}
        assert grants(site, "sales.open") == {
            "etl": {"SELECT"} | WRITE,
            "analyst": {"SELECT"},
            "PUBLIC": {"SELECT"},
        }
        assert done.statuses["sales.lost"] == "OK" and "sales.lost" in done.log
        with site.no_ddl():
            site.sync("--options", f"{HDFS}, {HIVE}")

        hdfs.webhdfs("PUT", "/data/team", "SETPERMISSION", permission="500")
        hdfs.webhdfs("PUT", "/data/open", "SETPERMISSION", permission="000")
        site.configure(roles={"hadoop": "analyst"}, import_grants=["hdfs", "hive"])
        site.hcatsync.once()
        assert grants(site, "sales.team") == {"etl": {"SELECT"}, "analyst": {"SELECT"}}
        assert grants(site, "sales.open") == {}

        site.configure(roles={"hadoop": "analyst"})
        site.hcatsync.once()
        assert grants(site, "sales.team") == {}
        site.sync("--options", f"{HDFS}, {HIVE}")
        hdfs.kill()

    del site.block["webhdfs"]
    site.configure(roles={"hadoop": "analyst"})
    assert "webhdfs" in site.sync().log
    assert grants(site, "sales.team") == {"etl": {"SELECT"}, "analyst": {"SELECT"}}
