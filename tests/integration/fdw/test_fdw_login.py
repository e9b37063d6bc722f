"""Whom the extension logs in as, and which logins it refuses. Hive is a stand-in here, or is not reached."""

import socket
from types import SimpleNamespace

import pytest
from fakes.hiveserver2 import StandInHiveServer2
from servers.process import LOOPBACK

KEYTAB = {"auth": "kerberos", "keytab": "/nonexistent/fdw.keytab"}
ADMITTED = "Connection refused"  # by `closed`, so the extension had no objection
NO_MEMBER = 'No superuser has made it a member of "proxied"'


@pytest.fixture
def stand_in():
    """Each of its tables has one row, with the name of the session's user."""

    def name_the_user(request):
        user = server.sessions[request[1][1]]
        server.name_of = lambda _: user

    with StandInHiveServer2() as server:
        server.row_count = 1
        server.before["ExecuteStatement"] = name_the_user
        yield server


@pytest.fixture
def closed():
    """A port of ours that takes no connection, for the logins that the stand-in does not have."""
    with socket.socket() as unheard:
        unheard.bind((LOOPBACK, 0))
        yield SimpleNamespace(uri=f"thrift://{LOOPBACK}:{unheard.getsockname()[1]}")


# ---- Which role asks ----


def test_hive_sees_the_role_whose_mapping_postgresql_chooses(backend, stand_in):
    backend.add_server(stand_in)
    backend.query(
        """CREATE VIEW owners AS TABLE who; ALTER VIEW owners OWNER TO etl;
           CREATE VIEW invokers WITH (security_invoker) AS TABLE who; ALTER VIEW invokers OWNER TO etl;
           CREATE FUNCTION definers() RETURNS SETOF who SECURITY DEFINER LANGUAGE sql AS 'TABLE who';
           ALTER FUNCTION definers OWNER TO sync;
           CREATE TABLE parent (name text); ALTER FOREIGN TABLE who INHERIT parent;
           CREATE VIEW parents AS TABLE parent; ALTER VIEW parents OWNER TO maker;
           GRANT SELECT ON owners, invokers, parent, parents TO PUBLIC;
           PREPARE ask AS SELECT * FROM who, owners, invokers, definers(), parents"""
    )
    for role in ("ann", "analyst", "ann", "postgres"):
        assert backend.query("EXECUTE ask", role) == [(role, "etl", role, "sync", "maker")]


def test_a_cursor_keeps_the_role_that_declared_it(backend, stand_in):
    backend.add_server(stand_in)
    backend.query("DECLARE anns CURSOR FOR TABLE who", "ann")
    assert backend.who("etl") == "etl"
    assert backend.query("FETCH anns", "etl") == [("ann",)]


def test_a_connection_serves_one_role_even_if_two_map_the_same_user(backend, stand_in):
    backend.add_server(stand_in, mapping={"user": "guest"})
    for role, sessions in (("ann", 1), ("ann", 1), ("etl", 2), ("ann", 2)):
        assert (backend.who(role), stand_in.calls["OpenSession"]) == ("guest", sessions)


def test_a_change_holds_from_the_next_statement_though_a_connection_is_open(backend, stand_in):
    backend.add_server(stand_in, proxy_role="proxied")
    assert backend.who("ann") == "ann"
    backend.query("CREATE USER MAPPING FOR ann SERVER hive OPTIONS (user 'reports')")
    assert backend.who("ann") == "reports"
    backend.query("DROP USER MAPPING FOR ann SERVER hive; ALTER ROLE ann RENAME TO anne")
    assert backend.who("anne") == "anne"
    backend.query("REVOKE proxied FROM anne")
    assert NO_MEMBER in backend.refusal("anne")
    backend.query("GRANT proxied TO anne; DROP USER MAPPING FOR PUBLIC SERVER hive")
    assert "user mapping not found" in backend.refusal("anne")


# ---- Which roles go by their own names ----


def test_only_members_of_the_proxy_role_go_by_their_own_names(backend, closed):
    backend.add_server(closed, proxy_role="proxied", **KEYTAB)
    assert ADMITTED in backend.refusal("ann")
    assert "run GRANT proxied TO etl." in backend.refusal("etl")
    assert NO_MEMBER in backend.refusal("postgres")

    backend.query("CREATE ROLE team IN ROLE proxied; GRANT team TO etl")
    assert ADMITTED in backend.refusal("etl")


def test_a_keytab_serves_nobody_until_a_superuser_says_whom(backend, closed):
    backend.add_server(closed, **KEYTAB)
    for role in ("ann", "postgres"):
        assert 'has no option "proxy_role"' in backend.refusal(role)
    backend.alter_server("proxy_role 'missing'")
    assert '"missing", does not exist' in backend.refusal("ann")
    backend.query("CREATE USER MAPPING FOR ann SERVER hive OPTIONS (user 'Ann')")
    assert ADMITTED in backend.refusal("ann")


def test_a_role_that_makes_roles_cannot_admit_them(backend, stand_in):
    backend.add_server(stand_in, proxy_role="proxied")
    backend.query("CREATE ROLE team; CREATE ROLE hive IN ROLE team", "maker")
    backend.query("GRANT proxied TO team")
    assert NO_MEMBER in backend.refusal("hive")
    assert NO_MEMBER in backend.refusal("maker")

    backend.query("GRANT proxied TO maker WITH ADMIN OPTION")
    backend.query("CREATE ROLE hdfs IN ROLE proxied", "maker")
    assert "after revoking the grant that it has" in backend.refusal("hdfs")
    assert not stand_in.calls


def test_a_member_that_another_role_administers_is_refused(backend, stand_in):
    backend.add_server(stand_in, proxy_role="proxied")
    backend.query("GRANT ann TO maker WITH ADMIN OPTION")
    backend.query("ALTER ROLE ann RENAME TO hive", "maker")
    assert 'Role "maker" administers it' in backend.refusal("hive")
    backend.query("REVOKE hive FROM maker")
    assert backend.who("hive") == "hive"


def test_a_name_that_hive_could_take_for_another_is_refused(backend, stand_in):
    backend.add_server(stand_in)
    for name in ("hive/x", "hive@EXAMPLE.TEST", "Hive", "hive ", "hive\t", "h\u0131ve", "hive,x"):
        backend.query(f'CREATE ROLE "{name}"')
        assert "Hive could take it for another user" in backend.refusal(name)
    backend.query('CREATE ROLE "ann.lee-2_x"')
    assert backend.who("ann.lee-2_x") == "ann.lee-2_x"


# ---- Passwords ----


@pytest.mark.parametrize("login", [KEYTAB, {"auth": "nosasl"}], ids=["kerberos", "nosasl"])
def test_a_password_that_is_not_sent_buys_no_identity(backend, closed, login):
    backend.add_server(closed, tls=True, proxy_role="proxied", **login)
    backend.query("CREATE USER MAPPING FOR ann SERVER hive OPTIONS (user 'hive', password 'hunter2')", "ann")
    said = backend.refusal("ann")
    assert "might not check it" in said and "hunter2" not in said


def test_a_password_is_sent_only_once_tls_is_decided(backend, closed):
    backend.add_server(closed, auth=None, mapping={"user": "ann", "password": "hunter2"})
    for role in ("ann", "postgres"):
        assert "in the clear" in backend.refusal(role)
    for change in ("ADD tls 'false'", "SET tls 'true'"):
        backend.alter_server(change)
        assert ADMITTED in backend.refusal("ann")
