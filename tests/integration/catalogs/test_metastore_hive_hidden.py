"""Real metastores that do not show all that they have, or show more than was asked for."""

import getpass
from contextlib import contextmanager

import pytest
from support.following import ID, follow

pytestmark = pytest.mark.servers

INT_ID = [("id", "int")]
PASSWORD = "open sesame"


def synced(hcatsync, status=0):
    """The details of each row of `sync` that is an ERROR."""
    rows = hcatsync("sync", "--format", "json", status=status).rows
    return [row["details"] for row in rows if row["status"] == "ERROR"]


@pytest.fixture(scope="module")
def guarded_server(shared_hive4):
    # After a login by password, Hive judges the right to read events by its own account.
    readers = {"api_auth": True, "event_readers": [getpass.getuser()]}
    with shared_hive4.empty().second_server(authorizer=True, password=PASSWORD, **readers) as server:
        yield server
        server.kill()


@pytest.fixture
def guarded(hcatsync, postgres, hive4, guarded_server):
    """A way in to hive4 with a password and an authorizer. The pipeline has sales.a and sales.b from it."""
    guarded_server.authorize()
    hive4.client.create_database("sales")
    for name in "ab":
        hive4.client.create_table("sales", name, INT_ID)
    follow(hcatsync, postgres, {"uri": guarded_server.uri, "password": PASSWORD})
    hcatsync.once()
    assert postgres.tables() == hive4.tables()
    return guarded_server


def test_a_password(hcatsync, postgres, hive4, guarded):
    hive4.client.create_table("sales", "c", INT_ID)
    (hcatsync.folder / "password").write_text(PASSWORD + "\n")
    block = {"uri": guarded.uri, "user": "sync", "timeout": "2s"}
    follow(hcatsync, postgres, block | {"password": {"file": "password"}})
    hcatsync.once()
    assert postgres.tables() == hive4.tables()

    for login, advice in [
        ({}, "`password`"),
        ({"password": "hunter2"}, "check `user` (sync) and `password`"),
        ({"password": "hunter2", "tls": True}, "does the server use TLS?"),
    ]:
        follow(hcatsync, postgres, block | login, pipeline={"retry": {"give_up": "1ms"}})
        checked = hcatsync("validate", "--connect", "--format", "json", status=1)
        assert [row["role"] for row in checked.rows if advice in row["details"]] == ["metastore", "source"]
        assert "hunter2" not in checked.out + checked.log


def test_tables_that_an_authorizer_keeps_out_of_a_batch(hcatsync, postgres, hive4, guarded):
    hive4.client.create_table("sales", "c", INT_ID)
    guarded.authorize(unbatched=["sales.b", "sales.c"], denied=["sales.b"])
    (error,) = synced(hcatsync, status=3)
    assert "Permission denied: SELECT on sales.b" in error
    assert postgres.tables() == hive4.tables()


def test_an_unlisted_table_is_dropped_only_if_it_does_not_exist(hcatsync, postgres, hive4, guarded):
    for name in "cd":
        hive4.client.create_table("sales", name, INT_ID)
    hcatsync.once()
    hive4.client.drop_table("sales", "d")
    guarded.authorize(hidden=["sales.b", "sales.c"], unbatched=["sales.b", "sales.c"], denied=["sales.c"])
    hcatsync("diff", "--fix", status=3)
    assert postgres.tables() == dict.fromkeys(["sales.a", "sales.b", "sales.c"], ID)


def test_a_database_that_may_not_be_listed(hcatsync, postgres, hive4, guarded):
    hive4.client.create_database("stock")
    hive4.client.create_table("stock", "t", INT_ID)
    guarded.authorize(unlistable=["sales"])
    fixed = hcatsync("diff", "--fix", status=3)
    assert "Permission denied: SHOW TABLES in sales" in fixed.out + fixed.log
    assert postgres.tables() == hive4.tables()


@contextmanager
def planted(hive, databases):
    """Databases with a table `t` each. Hive's client mistakes these names too, so SQL sets them."""
    rename = """UPDATE "DBS" SET "NAME" = '{}' WHERE "NAME" = '{}'"""
    for number, name in enumerate(databases):
        hive.client.create_database(f"planted{number}")
        hive.client.create_table(f"planted{number}", "t", [(f"c{number}", "int")])
        hive.server.execute(rename.format(name, f"planted{number}"))
    try:
        yield {f"{name}.t": [(f"c{number}", "integer")] for number, name in enumerate(databases)}
    finally:
        for number, name in enumerate(databases):
            hive.server.execute(rename.format(f"planted{number}", name))


def test_names_that_hive_takes_for_patterns_or_markers(hcatsync, postgres, each_hive):
    names = ["q.r", "q_r", "qxr", "q*", "q%", "q|qxr", "c++", "c#", "wow!", "a#b", "@at", "f(x"]
    with planted(each_hive, names) as expected:
        follow(hcatsync, postgres, each_hive.block)
        hcatsync("sync")
        assert postgres.tables() == expected
        hcatsync("diff")


def test_a_remote_database(hcatsync, postgres, hive4):
    """One that spells its table in upper case, and one that cannot be reached."""
    remote = hive4.store.new_database()
    remote.query('CREATE TABLE "ORDERS" (id int)')
    url = f"jdbc:postgresql://127.0.0.1:{hive4.store.port}/{remote.name}"
    login = {"hive.sql.dbcp.username": "sync", "hive.sql.dbcp.password": "unused"}
    for name, to in (("near", url), ("gone", f"{url}_gone")):
        hive4.client.call(
            "createDataConnector", {"name": name, "type": "postgres", "url": to, "parameters": login}
        )
        hive4.client.create_database(name, type="REMOTE", connector_name=name, remote_dbname=remote.name)
    try:
        follow(hcatsync, postgres, hive4.block)
        (error,) = synced(hcatsync, status=3)
        assert "get_tables" in error
        assert postgres.tables() == {"near.orders": ID}
    finally:
        hive4.server.execute("""DELETE FROM "DBS" WHERE "NAME" IN ('near', 'gone')""")


def test_a_key_whose_column_hive_3_has_lost(hcatsync, postgres, hive3):
    def constraints():
        return postgres.query(
            "SELECT contype FROM pg_constraint WHERE conrelid = 'sales.t'::regclass ORDER BY 1"
        )

    hive = hive3.client
    hive.create_database("sales")
    hive.create_table("sales", "t", INT_ID)
    hive.add_primary_key("sales", "t", "pk", ["id"])
    follow(hcatsync, postgres, hive3.block)
    hcatsync.once()
    hive.alter_table("sales", "t", columns=[*INT_ID, ("more", "int")])
    hive.add_unique("sales", "t", "uk", ["more"])
    hcatsync.once()
    for command in ("sync", "diff"):
        assert "drop that constraint in Hive, and add it again" in hcatsync(command).log
    assert constraints() == [("p",), ("u",)]

    hive.drop_constraint("sales", "t", "pk")
    hive.add_primary_key("sales", "t", "pk", ["id"])
    assert "add it again" not in hcatsync("sync").log
    assert constraints() == [("p",), ("u",)]
