"""How the hive-acid sink reaches HiveServer2, and what it says when it cannot work there."""

import pytest
from servers.hive_client import HiveError
from servers.hive_odbc import HiveOdbc
from servers.hiveserver2 import HiveServer2
from servers.kdc import Kdc
from support.rows import Table

STAGED = {"type": "hive-acid", "staging": {"path": "stage"}}
ACID = {
    "hive.support.concurrency": "true",
    "hive.txn.manager": "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
}


def validate(program, *words, status, **options):
    program.configure(STAGED | options)
    result = program("validate", *words, status=status)
    return result.out + result.log


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({}, "give `uri` or `odbc`"),
        ({"uri": "jdbc:hive2://localhost:1"}, "expected thrift://HOST:PORT"),
        ({"odbc": "DSN=hive", "tls": True}, "`tls` does nothing beside `odbc`"),
        ({"uri": "thrift://localhost", "auth": "nosasl", "password": "x"}, "needs `auth: plain`"),
        ({"uri": "thrift://hs2.invalid", "password": "x"}, "in the clear"),
        ({"uri": "thrift://localhost", "auth": "kerberos"}, "go together"),
        ({"uri": "thrift://localhost", "ca_file": "ca.pem"}, "needs `tls: true`"),
        ({"uri": "thrift://localhost", "work_database": "a`b"}, "expected a letter"),
        (
            {"uri": "thrift://localhost", "staging": {"path": "webhdfs://localhost:1/s"}},
            "give `hive_path` too",
        ),
    ],
)
def test_options_that_cannot_work_are_named(hcatsync, options, complaint):
    assert complaint in validate(hcatsync, status=2, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"uri": "thrift://hs2.invalid", "tls": True},
        {"uri": "thrift://hs2.invalid", "tls": False},
        {"uri": "thrift://localhost"},
    ],
)
def test_a_password_is_taken_once_tls_is_decided_or_on_loopback(hcatsync, options):
    assert "in the clear" not in validate(hcatsync, status=0, password="x", **options)


@pytest.mark.parametrize(
    "uri", ["thrift://me:hunter2@localhost", "jdbc:hive2://localhost:1/;password=hunter2"]
)
def test_a_refused_uri_is_not_quoted_with_its_password(hcatsync, uri):
    assert "hunter2" not in validate(hcatsync, status=2, uri=uri)


@pytest.mark.servers
def test_a_password_over_tls_and_missing_acid_settings(hcatsync, tmp_path):
    no_acid = {
        "hive.support.concurrency": False,
        "hive.txn.manager": "org.apache.hadoop.hive.ql.lockmgr.DummyTxnManager",
    }
    with HiveServer2(tmp_path / "server", auth="plain", tls=True, settings=no_acid) as server:
        login = {"uri": server.uri, "password": server.password, "tls": True}
        trusting = login | {"ca_file": str(server.certificate.ca_file)}

        said = validate(hcatsync, "--connect", status=1, **trusting)
        assert all(f"{name}={value}" in said for name, value in ACID.items())
        assert "hive.compactor.initiator.on" in validate(
            hcatsync, "--connect", status=0, session=ACID, **trusting
        )
        assert not (tmp_path / "stage").exists()

        said = validate(hcatsync, "--connect", status=1, **trusting | {"password": "not the password"})
        assert "Error validating the login" in said and "not the password" not in said
        assert "certificate" in validate(hcatsync, "--connect", status=1, **login)


@pytest.mark.servers
def test_kerberos_and_a_setting_that_users_may_not_change(hcatsync, tmp_path):
    restricted = "hive.acid.direct.insert.enabled"
    strict = {"hive.server2.thrift.sasl.qop": "auth-conf", "hive.conf.restricted.list": restricted}
    with (
        Kdc(tmp_path / "kdc") as kdc,
        HiveServer2(tmp_path / "server", auth="kerberos", kdc=kdc, settings=strict) as server,
    ):
        hcatsync.env |= kdc.client_environment()
        assert "PLAIN" in validate(hcatsync, "--connect", status=1, uri=server.uri)

        table = Table("shop.t", id="int32")
        sink = STAGED | {"uri": server.uri}
        sink["kerberos"] = {"principal": kdc.principal("sync"), "keytab": str(kdc.keytab("sync"))}
        hcatsync.configure(sink, keys=table.keys)
        log = hcatsync.once([table.event("c", 1)], timeout=600).log
        assert f"cannot turn {restricted} off" in log
        with server.jdbc() as hive:
            assert hive.query("SELECT * FROM shop.t") == [[1]]
            with HiveOdbc(hive.query) as relay:
                hcatsync.configure(STAGED | {"odbc": relay.connection_string})
                assert f"cannot turn {restricted} off" in hcatsync.once().log


@pytest.mark.servers
@pytest.mark.parametrize("version", ["2.1.1 r1af77bbf", None])
def test_a_hive_without_merge_is_refused(hcatsync, version):
    """Its answer is a stand-in: no such Hive runs on a current Java."""

    def run(statement):
        assert statement == "SELECT version()"
        if not version:
            raise HiveError("SQLException", "SemanticException [Error 10011]: Invalid function 'version'")
        return [[version]]

    with HiveOdbc(run) as relay:
        assert "MERGE came with 2.2" in validate(
            hcatsync, "--connect", status=1, odbc=relay.connection_string
        )
