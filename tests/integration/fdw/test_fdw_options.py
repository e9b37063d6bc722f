"""What the extension's validator takes, from whom, and what it says about the rest."""

import psycopg2
import pytest
from support.fdw import options_clause

URI = {"uri": "thrift://localhost:1"}
KEYTAB = {"keytab": "/etc/fdw.keytab"}


def server(name="s", **options):
    return f"CREATE SERVER {name} FOREIGN DATA WRAPPER hcatsync_fdw {options_clause(URI | options)}"


def mapping(**options):
    return f"CREATE USER MAPPING FOR sync SERVER hive {options_clause(options)}"


def table(**options):
    return f"CREATE FOREIGN TABLE t (a int) SERVER hive {options_clause(options)}"


def refusal(database, statement, role="postgres"):
    """All that the client is told."""
    with pytest.raises(psycopg2.Error) as raised:
        database.query(statement, role=role)
    return raised.value.pgerror


@pytest.fixture
def fdw(fdw):
    """`sync` may create servers, and use the server `hive`."""
    fdw.query(
        f"""{server("hive")}; GRANT USAGE ON FOREIGN SERVER hive TO sync;
            GRANT USAGE ON FOREIGN DATA WRAPPER hcatsync_fdw TO sync""",
        role="postgres",
    )
    return fdw


MISTAKES = {
    server(url="x"): "The options of a server are: uri, auth, tls, ca_file,",
    server(host="x"): """hdfs_fdw's name. Use the option "uri" of a server""",
    server(password="hunter2"): "It is an option of a user mapping",
    server(uri=None): '"uri": it is missing',
    server(uri=""): '"uri" is empty',
    server(uri="thrift://localhost:70000"): "from 1 to 65535",
    server(uri="thrift://me:hunter2@localhost"): "cannot hold a user or a password",
    server(uri="jdbc:hive2://localhost:1/;password=hunter2"): "expected thrift://HOST:PORT",
    server(auth="ldap"): "Use plain (for Hive's NONE, LDAP",
    server(auth="kerberos"): "auth 'kerberos' needs a \"keytab\"",
    server(auth="nosasl", **KEYTAB): "\"keytab\" needs auth 'kerberos'",
    server(principal="fdw"): '"principal" needs a "keytab"',
    server(service="hive"): '"service" needs a "keytab"',
    server(tls="maybe"): "Use true or false",
    server(tls=False, ca_file="/etc/ca.pem"): "\"ca_file\" needs tls 'true'",
    server(timeout="30"): "It has no unit",
    server(timeout="-1s"): "It is not a duration",
    server(timeout="0s"): "more than 0",
    server(timeout="99999999999999999999d"): "It is too long",
    server(**{"session.": "x"}): "Write a Hive setting after the dot",
    server(**{"session.system:user.name": "x"}): "Write a Hive setting after the dot",
    server(**{"session." + "x" * 70: "x"}): "PostgreSQL cuts a name",
    server(**{"session.hive.server2.proxy.user": "hive"}): "Name the user in a user mapping",
    mapping(username="x"): 'Use the option "user" of a user mapping',
    mapping(passwd="hunter2"): "The options of a user mapping are: user, password.",
    mapping(user="x", password=""): '"password" is empty',
    mapping(**{"session.a": "b"}): "It is an option of a server",
    table(dbname="x"): 'Use the option "database" of a foreign table',
    table(table_name="x"): 'Use the option "table" of a foreign table',
    table(table=""): '"table" is empty',
    table(column_name="x"): "It is an option of a column",
    "CREATE FOREIGN TABLE t (a int OPTIONS (name 'x')) SERVER hive": "a column are: column_name.",
    "ALTER FOREIGN DATA WRAPPER hcatsync_fdw OPTIONS (debug 'on')": "the wrapper are: none.",
    "ALTER SERVER hive OPTIONS (DROP uri)": '"uri": it is missing',
}


def test_a_mistake_is_named_and_a_password_is_not(fdw):
    for statement, complaint in MISTAKES.items():
        said = refusal(fdw, statement)
        assert complaint in said and "hunter2" not in said, statement


def test_only_a_superuser_names_a_file_a_proxy_role_or_a_setting(fdw):
    fdw.query(server("own", auth="nosasl", tls=True, timeout="1m"))
    for name in ("keytab", "ca_file", "principal", "service", "proxy_role", "session.user.name"):
        complaint = f'only a superuser may create or alter a server with the option "{name}"'
        assert complaint in refusal(fdw, server(**{name: "x"}), "sync")
        assert complaint in refusal(fdw, f"ALTER SERVER own OPTIONS (\"{name}\" 'x')", "sync")
    assert 'needs a "keytab"' in refusal(fdw, server(auth="kerberos"), "sync")


def test_the_owner_of_a_server_cannot_turn_its_keytab_to_another_use(fdw):
    fdw.query(f"{server(proxy_role='etl', **KEYTAB)}; ALTER SERVER s OWNER TO sync", role="postgres")
    for change in ("SET uri 'thrift://localhost:2'", "SET proxy_role 'sync'", "DROP proxy_role"):
        assert "only a superuser" in refusal(fdw, f"ALTER SERVER s OPTIONS ({change})", "sync")


def test_only_a_superuser_maps_a_user_without_a_password(fdw):
    complaint = "only a superuser may map a user without"
    alter = "ALTER USER MAPPING FOR sync SERVER hive OPTIONS "
    assert complaint in refusal(fdw, mapping(user="hive"), "sync")

    fdw.query(mapping(user="hive", password="x"))
    assert complaint in refusal(fdw, alter + "(DROP password)", "sync")

    fdw.query(alter + "(SET user 'guest', DROP password)", role="postgres")
    assert complaint in refusal(fdw, alter + "(SET user 'hive')", "sync")
    fdw.query(alter + "(DROP user)")


def test_every_option_survives_a_dump(fdw):
    """The files and the proxy role need not exist where the dump is restored."""
    options = {"auth": "KERBEROS", "principal": "fdw@X", "service": "hive", "proxy_role": "No such role"}
    options |= {"tls": "on", "ca_file": "/etc/ca.pem", "timeout": "90s"}
    options |= {"session.tez.queue.name": "it's", "session.hive.exec.post.hooks": ""}
    fdw.query(
        f"""{server(**options, **KEYTAB)}; ALTER SERVER s OWNER TO sync;
            CREATE USER MAPPING FOR PUBLIC SERVER s OPTIONS (user 'guest');
            {mapping(user="ann", password="a=b'c")}; {table(database="Sales", table="a b")};
            ALTER FOREIGN TABLE t ALTER a OPTIONS (column_name 'é')""",
        role="postgres",
    )
    stored = """SELECT unnest(srvoptions) FROM pg_foreign_server
                UNION SELECT unnest(umoptions) FROM pg_user_mapping
                UNION SELECT unnest(ftoptions) FROM pg_foreign_table
                UNION SELECT unnest(attfdwoptions) FROM pg_attribute ORDER BY 1"""
    restored = fdw.copy().query(stored, role="postgres")
    assert restored == fdw.query(stored, role="postgres")
    assert {("session.tez.queue.name=it's",), ("password=a=b'c",), ("column_name=é",)} < set(restored)
