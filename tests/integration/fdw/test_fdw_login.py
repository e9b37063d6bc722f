"""Which logins the extension refuses before it connects. The servers here have a port that nobody answers."""

import socket
from types import SimpleNamespace

import psycopg2
import pytest
from support.fdw import add_server

KEYTAB = {"auth": "kerberos", "keytab": "/nonexistent/fdw.keytab"}
ADMITTED = "could not connect to server"
NO_MEMBER = 'No superuser has made it a member of "proxied"'


class Site:
    """Roles belong to the whole cluster, so all happens in one transaction, which is rolled back."""

    def __init__(self, cursor, uri):
        self.cursor = cursor
        self.closed = SimpleNamespace(uri=uri)

    def query(self, statement, role="postgres"):
        self.cursor.execute(f'SET ROLE "{role}"; {statement}; RESET ROLE')

    def add_server(self, **options):
        add_server(self, self.closed, **options)
        self.query("CREATE FOREIGN TABLE t (a int) SERVER hive; GRANT SELECT ON t TO PUBLIC")

    def answer_to(self, role, relation="t"):
        self.cursor.execute("SAVEPOINT attempt")
        with pytest.raises(psycopg2.Error) as raised:
            self.query(f"SELECT a FROM {relation}", role)
        self.cursor.execute("ROLLBACK TO attempt")
        return raised.value.pgerror


@pytest.fixture
def site(fdw):
    connection = fdw.connect("postgres")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        site = Site(connection.cursor(), f"thrift://127.0.0.1:{closed.getsockname()[1]}")
        site.query("CREATE ROLE proxied; CREATE ROLE ann IN ROLE proxied; CREATE ROLE maker CREATEROLE")
        yield site
    connection.close()


@pytest.mark.parametrize("login", [KEYTAB, {"auth": "nosasl"}], ids=["kerberos", "nosasl"])
def test_only_members_of_the_proxy_role_go_by_their_own_names(site, login):
    site.add_server(proxy_role="proxied", **login)
    assert ADMITTED in site.answer_to("ann")
    assert "run GRANT proxied TO etl." in site.answer_to("etl")
    assert NO_MEMBER in site.answer_to("postgres")

    site.query("CREATE ROLE team IN ROLE proxied; GRANT team TO etl; REVOKE proxied FROM ann")
    assert ADMITTED in site.answer_to("etl")
    assert NO_MEMBER in site.answer_to("ann")


def test_a_keytab_serves_nobody_until_a_superuser_says_whom(site):
    site.add_server(**KEYTAB)
    for role in ("ann", "postgres"):
        assert 'has no option "proxy_role"' in site.answer_to(role)
    site.query("ALTER SERVER hive OPTIONS (proxy_role 'missing')")
    assert '"missing", does not exist' in site.answer_to("ann")
    site.query("CREATE USER MAPPING FOR ann SERVER hive OPTIONS (user 'Ann')")
    assert ADMITTED in site.answer_to("ann")


def test_a_role_that_makes_roles_cannot_admit_them(site):
    site.add_server(proxy_role="proxied", **KEYTAB)
    site.query("CREATE ROLE team; CREATE ROLE hive IN ROLE team", "maker")
    site.query("GRANT proxied TO team")
    assert NO_MEMBER in site.answer_to("hive")
    assert NO_MEMBER in site.answer_to("maker")

    site.query("GRANT proxied TO maker WITH ADMIN OPTION")
    site.query("CREATE ROLE hdfs IN ROLE proxied", "maker")
    assert "after revoking the grant that it has" in site.answer_to("hdfs")


def test_a_member_that_another_role_could_rename_is_refused(site):
    site.add_server(proxy_role="proxied", **KEYTAB)
    site.query("GRANT ann TO maker WITH ADMIN OPTION")
    site.query("ALTER ROLE ann RENAME TO hive", "maker")
    assert 'Role "maker" administers it' in site.answer_to("hive")
    site.query("REVOKE hive FROM maker")
    assert ADMITTED in site.answer_to("hive")


def test_a_name_that_hive_could_take_for_another_is_refused(site):
    site.add_server()
    for name in ("hive/x", "hive@EXAMPLE.TEST", "Hive", "hive ", "hive\t", "h\u0131ve", "hive,x"):
        site.query(f'CREATE ROLE "{name}"')
        assert "Hive could take it for another user" in site.answer_to(name)
    site.query('CREATE ROLE "ann.lee-2_x"')
    assert ADMITTED in site.answer_to("ann.lee-2_x")


@pytest.mark.parametrize("login", [KEYTAB, {"auth": "nosasl"}], ids=["kerberos", "nosasl"])
def test_a_password_that_is_not_sent_buys_no_identity(site, login):
    site.add_server(tls=True, proxy_role="proxied", **login)
    site.query("CREATE USER MAPPING FOR ann SERVER hive OPTIONS (user 'hive', password 'hunter2')", "ann")
    said = site.answer_to("ann")
    assert "checks none" in said and "hunter2" not in said


def test_a_password_is_sent_only_once_tls_is_decided(site):
    site.add_server(auth=None, mapping={"user": "ann", "password": "hunter2"})
    for role in ("ann", "postgres"):
        assert "in the clear" in site.answer_to(role)
    for change in ("ADD tls 'false'", "SET tls 'true'"):
        site.query(f"ALTER SERVER hive OPTIONS ({change})")
        assert ADMITTED in site.answer_to("ann")


def test_a_role_needs_a_mapping(site):
    site.add_server()
    site.query("DROP USER MAPPING FOR PUBLIC SERVER hive")
    assert "user mapping not found" in site.answer_to("ann")
