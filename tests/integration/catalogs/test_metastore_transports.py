"""Framing, TLS, Kerberos and failover, on real metastores that share a database with a plain one."""

import time

import pytest
from servers.kdc import Kdc
from support.following import ID, follow, until_mirrored
from support.relay import Relay

pytestmark = pytest.mark.servers

ONE_TRY = {"retry": {"give_up": "1ms"}}


@pytest.fixture(scope="module")
def kdc(tmp_path_factory):
    with Kdc(tmp_path_factory.mktemp("kdc"), clock_skew=2) as server:
        yield server


def create(hive, name):
    if "sales" not in hive.client.databases():
        hive.client.create_database("sales")
    hive.client.create_table("sales", name, [("id", "int")])


def refusal(hcatsync, postgres, block):
    follow(hcatsync, postgres, block, pipeline=ONE_TRY)
    return hcatsync.once(status=1).log


def test_framed_transport_and_who_may_read_events(hcatsync, postgres, hive3):
    create(hive3, "t")
    with hive3.second_server(framed=True, api_auth=True, event_readers=["sync"]) as server:
        assert "may want `framed: true`" in refusal(hcatsync, postgres, {"uri": server.uri})

        log = refusal(hcatsync, postgres, {"uri": server.uri, "framed": True, "user": "guest"})
        assert "hive.metastore.event.db.notification.api.auth" in log
        assert "hadoop.proxyuser.guest.hosts" in log

        follow(hcatsync, postgres, {"uri": server.uri, "framed": True, "user": "sync"})
        hcatsync.once()
    assert postgres.tables() == {"sales.t": ID}


def test_tls_then_failover(hcatsync, postgres, hive4):
    create(hive4, "t")
    with hive4.second_server(tls=True, api_auth=True, event_readers=["sync"]) as server:
        block = {"uri": server.uri, "ca_file": str(server.certificate.ca_file), "user": "sync"}
        by_number = block | {"uri": f"thrift://127.0.0.1:{server.port}"}
        assert "set `tls` to true" in refusal(hcatsync, postgres, {"uri": server.uri})
        assert "is not trusted" in refusal(hcatsync, postgres, {"uri": server.uri, "tls": True})
        assert "is not for the host name 127.0.0.1" in refusal(hcatsync, postgres, by_number)
        assert "api.auth" in refusal(hcatsync, postgres, block | {"user": "guest"})

        with Relay(server.port) as first:
            follow(hcatsync, postgres, block | {"uri": f"thrift://localhost:{first.port},{server.uri}"})
            daemon = hcatsync.start()
            until_mirrored(daemon, postgres, ["sales.t"])
            assert first.sockets
        create(hive4, "u")
        until_mirrored(daemon, postgres, ["sales.t", "sales.u"])


@pytest.mark.parametrize(
    ("setting", "hint"),
    [
        ({"tls": True}, "does the server use TLS?"),
        ({"framed": True}, "may want `framed: false`"),
    ],
)
def test_a_plain_server_taken_for_another_kind(hcatsync, postgres, hive4, setting, hint):
    assert hint in refusal(hcatsync, postgres, hive4.block | setting | {"timeout": "500ms"})


@pytest.mark.parametrize(
    ("version", "qop", "tls"),
    [("hive3", "auth", False), ("hive3", "auth-int", False), ("hive4", "auth-conf", True)],
)
def test_kerberos(hcatsync, postgres, kdc, request, version, qop, tls):
    hive = request.getfixturevalue(version)
    hive.client.create_database("sales")
    wide = [(f"column_{number}", "int", "x" * 200) for number in range(400)]  # past SASL's usual buffer
    hive.client.create_table("sales", "wide", wide)
    hcatsync.env |= kdc.client_environment()
    with hive.second_server(kdc=kdc, qop=qop, tls=tls) as server:
        block = {"uri": server.uri} | ({"ca_file": str(server.certificate.ca_file)} if tls else {})
        keytab = {"keytab": str(kdc.keytab("sync"))}
        assert "`kerberos`" in refusal(hcatsync, postgres, block)
        for wrong, cause in [
            ({"principal": kdc.principal("other")}, "cannot get a Kerberos ticket with the keytab"),
            ({"service": "impala"}, "impala/localhost@EXAMPLE.TEST not found in Kerberos database"),
        ]:
            assert cause in refusal(hcatsync, postgres, block | {"kerberos": keytab | wrong})

        follow(hcatsync, postgres, block | {"kerberos": keytab | {"service": "hive/_HOST@EXAMPLE.TEST"}})
        hcatsync.once()
        assert postgres.tables() == hive.tables()
        assert not (kdc.folder / "ccache").exists()

        create(hive, "t")
        hcatsync.env |= kdc.kinit("person")
        follow(hcatsync, postgres, block | {"kerberos": {"service": "hive"}})
        hcatsync.once()
        assert postgres.tables() == hive.tables()

        if qop == "auth-conf":
            outlive_a_ticket(hcatsync, postgres, kdc, hive, server, block)


def outlive_a_ticket(hcatsync, postgres, kdc, hive, server, block):
    """Both an open connection and a new one go on working after the first ticket's end."""

    def logins():
        return sum("AS_REQ" in line and "brief@" in line for line in kdc.log().splitlines())

    life = 4
    keytab = kdc.keytab("brief", ticket_life=life)
    with Relay(server.port) as relay:
        login = {"principal": kdc.principal("brief"), "keytab": str(keytab)}
        follow(hcatsync, postgres, block | {"uri": f"thrift://localhost:{relay.port}", "kerberos": login})
        daemon = hcatsync.start()
        create(hive, "before")
        until_mirrored(daemon, postgres, hive.tables())
        time.sleep(life + 3)  # and the clock skew
        create(hive, "on_the_same_connection")
        until_mirrored(daemon, postgres, hive.tables())
        first_logins = logins()
        relay.cut()
        create(hive, "on_a_new_connection")
        until_mirrored(daemon, postgres, hive.tables())
    assert logins() > first_logins > 0
    assert "Kerberos" not in daemon.log
