"""Whom a real HiveServer2 takes the user for, under each kind of login."""

import contextlib
import shutil
from pathlib import Path

import pytest
from servers.hiveserver2 import HiveServer2
from servers.kdc import Kdc
from servers.postgres import open_folder
from servers.tls import Certificate
from support.roles import backend_in

pytestmark = pytest.mark.servers

# The first is the session's user, and the second is the one that Hive's authorizer would be asked about.
WHO = "CREATE VIEW {}.who AS SELECT logged_in_user() AS name, current_user() AS checked"
PROXY_RIGHTS = {"hadoop.proxyuser.fdw.hosts": "*", "hadoop.proxyuser.fdw.users": "ann,etl"}
# Hive either becomes the user, or stays itself and gives the user's name to its authorizer, as Ranger has it.
DO_AS = {"hive.server2.enable.doAs": True}
AUTHORIZER = {
    "hive.security.authenticator.manager": "org.apache.hadoop.hive.ql.security.SessionStateUserAuthenticator"
}


@pytest.fixture(scope="module")
def publish():
    """Copies a file to where PostgreSQL's account can read it."""
    with open_folder() as folder:

        def copy(path):
            public = folder / "_".join(path.parts[-4:])
            shutil.copyfile(path, public)
            public.chmod(0o644)
            return str(public)

        yield copy


@pytest.fixture(scope="module")
def kdc(tmp_path_factory):
    with Kdc(tmp_path_factory.mktemp("kdc")) as kdc:
        yield kdc


@pytest.fixture
def realm(fdw_server, kdc, publish):
    """Tells PostgreSQL where the KDC is. Ask for it before `backend`, since that takes a restart.

    PostgreSQL also gets a ticket of the service's, which the extension must never use.
    """
    if fdw_server.variables.get("KRB5_CONFIG") != publish(kdc.krb5_conf):
        ticket = Path(kdc.kinit("fdw")["KRB5CCNAME"].removeprefix("FILE:"))
        fdw_server.variables |= {"KRB5_CONFIG": publish(kdc.krb5_conf), "KRB5CCNAME": publish(ticket)}
        fdw_server.restart()
    return kdc


@contextlib.contextmanager
def hive_with_view(tmp_path_factory, version, **options):
    with HiveServer2(tmp_path_factory.mktemp("hiveserver2"), version, **options) as server:
        with server.jdbc() as session:
            session.query(WHO.format("default"))
        yield server


@pytest.fixture(scope="module", params=[(4, DO_AS), (3, AUTHORIZER)], ids=["hive4-doas", "hive3-authorizer"])
def secured(request, tmp_path_factory, kdc):
    """It has TLS, and takes both passwords and Kerberos, the latter with encryption."""
    version, settings = request.param
    settings = settings | PROXY_RIGHTS | {"hive.server2.thrift.sasl.qop": "auth-conf"}
    with hive_with_view(tmp_path_factory, version, auth="plain", kdc=kdc, tls=True, settings=settings) as hs2:
        yield hs2


def trust_in(server, publish):
    return {"auth": None, "ca_file": server.certificate and publish(server.certificate.ca_file)}


def service_login(server, publish):
    keytab = publish(server.kdc.keytab("fdw"))
    return trust_in(server, publish) | {"keytab": keytab, "principal": server.kdc.principal("fdw")}


# ---- Without a login ----


def test_hive_sees_the_role_also_where_it_does_the_counting(backend, each_hs2, hive_db):
    each_hs2.query(WHO.format(hive_db))
    backend.add_server(each_hs2, hive_db)
    backend.query(
        "CREATE VIEW owners AS TABLE who; ALTER VIEW owners OWNER TO etl; GRANT ALL ON owners TO ann"
    )
    assert backend.query("SELECT * FROM who, owners", "ann") == [("ann", "etl")]
    assert backend.query("SELECT count(*) FROM owners WHERE name = 'etl'", "ann") == [(1,)]


def test_a_user_and_a_setting_arrive_from_another_encoding(fdw_server, hs2, hive_db):
    hs2.query(WHO.format(hive_db))
    latin1 = fdw_server.new_database("ENCODING 'LATIN1' TEMPLATE template0")
    with backend_in(latin1) as backend:
        backend.query("CREATE EXTENSION hcatsync_fdw")
        backend.add_server(hs2, hive_db, mapping={"user": "zoë"})
        assert backend.who("etl") == "zoë"
        backend.alter_server("\"session.hive.exec.reducers.max\" 'é'")
        assert "reducers.max=??'" in backend.refusal("etl")


@pytest.fixture(scope="module")
def credulous(tmp_path_factory):
    with hive_with_view(tmp_path_factory, 3, auth="none") as server:
        yield server


def test_a_server_that_takes_any_password_lets_no_role_choose_a_user(backend, credulous):
    backend.add_server(credulous, auth=None, tls=False)
    assert backend.who("ann") == "ann"
    for role in ("ann", "postgres"):
        backend.query("CREATE USER MAPPING FOR USER SERVER hive OPTIONS (user 'hive', password 'x')", role)
    for _ in range(2):
        assert "is not LDAP, PAM or CUSTOM" in backend.refusal("ann")
    assert backend.who("postgres") == "hive"


def test_the_wrong_kind_of_login_points_to_the_option(backend, credulous):
    backend.add_server(credulous, auth="nosasl")
    said = backend.refusal("ann")
    assert "`auth`" in said and "framed" not in said


# ---- Passwords and TLS ----


def test_a_password_is_checked_whenever_the_mapping_changes(backend, secured, publish):
    backend.add_server(secured, **trust_in(secured, publish))
    assert "refused the login" in backend.refusal("ann")

    own = "USER MAPPING FOR ann SERVER hive OPTIONS"
    backend.query(f"CREATE {own} (password '{secured.password}')", "ann")
    assert backend.who("ann") == "ann"
    backend.query(f"ALTER {own} (user 'lee')", "ann")
    assert backend.who("ann") == "lee"
    assert "refused the login" in backend.refusal("etl")

    if secured.version == 4:  # The session's setting stands in for the server's, which Hive reports alike.
        backend.alter_server("\"session.hive.server2.trusted.domain\" 'localhost'")
        assert "takes any password from the hosts" in backend.refusal("ann")

    backend.query(f"ALTER {own} (SET password 'hunter2')", "ann")
    said = backend.refusal("ann")
    assert "refused the login" in said and "hunter2" not in said


def test_tls_checks_the_authority_and_the_host_name(backend, secured, publish, tmp_path):
    backend.add_server(secured, auth="plain", tls=True, mapping={"password": secured.password})
    assert "certificate is not trusted" in backend.refusal("etl")
    backend.alter_server(f"ca_file '{publish(Certificate(tmp_path).ca_file)}'")
    assert "certificate is not trusted" in backend.refusal("etl")
    backend.alter_server(f"SET ca_file '{publish(secured.certificate.ca_file)}'")
    assert backend.who("etl") == "etl"
    backend.alter_server(f"SET uri 'thrift://127.0.0.1:{secured.port}'")
    assert "not for the host name 127.0.0.1" in backend.refusal("etl")
    backend.alter_server(f"SET uri '{secured.uri}', DROP ca_file, SET tls 'false'")
    assert "the server speaks TLS" in backend.refusal("etl")


# ---- Kerberos ----


def test_members_are_proxied_and_a_refusal_is_final(realm, backend, secured, publish):
    backend.add_server(secured, proxy_role="proxied", **service_login(secured, publish))
    backend.query("GRANT proxied TO etl, sync; ALTER FOREIGN TABLE who ADD checked text")
    for role in ("ann", "etl", "ann"):
        assert backend.query("TABLE who", role) == [(role, role)]
    for _ in range(2):
        assert "Failed to validate proxy privilege of fdw for sync" in backend.refusal("sync")

    backend.query("CREATE USER MAPPING FOR analyst SERVER hive OPTIONS (user 'etl')")
    assert backend.query("TABLE who", "analyst") == [("etl", "etl")]


def test_the_ticket_of_postgresql_never_makes_up_for_a_keytab(realm, backend, secured, publish):
    backend.add_server(secured, mapping={"user": "etl"}, **service_login(secured, publish))
    assert backend.who("etl") == "etl"
    backend.alter_server(f"SET keytab '{publish(realm.keytab('etl'))}'")
    assert "cannot get a Kerberos ticket with the keytab" in backend.refusal("etl")
    backend.alter_server("SET keytab '/nonexistent/fdw.keytab'")
    assert "/nonexistent/fdw.keytab: No such file" in backend.refusal("etl")
    backend.alter_server("DROP keytab, DROP principal")
    assert "refused the login" in backend.refusal("etl")


@pytest.fixture(scope="module")
def without_proxies(tmp_path_factory, kdc):
    """It takes only Kerberos, and has neither TLS nor encryption."""
    settings = PROXY_RIGHTS | {"hive.server2.allow.user.substitution": False}
    with hive_with_view(tmp_path_factory, 4, auth="kerberos", kdc=kdc, settings=settings) as server:
        yield server


def test_a_query_runs_as_the_service_only_if_its_mapping_says_so(realm, backend, without_proxies, publish):
    backend.add_server(without_proxies, proxy_role="proxied", **service_login(without_proxies, publish))
    backend.query(f"CREATE USER MAPPING FOR etl SERVER hive OPTIONS (user '{realm.principal('fdw')}')")
    assert backend.who("etl") == "fdw"
    assert "Proxy user substitution is not allowed" in backend.refusal("ann")
