"""The manual's commands that export NOTIFICATION_LOG, run with the real clients."""

import os
import re
import subprocess

import pytest
from servers.mariadb import Mariadb
from servers.postgres import program
from servers.process import LOOPBACK, run
from support.events import Log
from support.program import ROOT

COMMENT = 'a "quoted" \\ é\ttab'
KEYS = {
    "EVENT_ID": "eventId",
    "EVENT_TIME": "eventTime",
    "EVENT_TYPE": "eventType",
    "CAT_NAME": "catName",
    "DB_NAME": "dbName",
    "TBL_NAME": "tableName",
    "MESSAGE": "message",
    "MESSAGE_FORMAT": "messageFormat",
}


def the_log():
    """SQL that makes it. The rows are not in the order of their ids."""
    log = Log()
    log.create_database("s")
    log.create("s.old", ["a int"])
    log.rename("s.old", "s.t", ["a int"], comment=COMMENT)
    columns = (f'"{key}" {"bigint" if key in ("EVENT_ID", "EVENT_TIME") else "text"}' for key in KEYS)
    rows = (
        ", ".join("NULL" if event.get(key) is None else f"'{event[key]}'" for key in KEYS.values())
        for event in reversed(log.events)
    )
    values = ", ".join(f"({row})" for row in rows)
    table = '"NOTIFICATION_LOG"'
    return f"CREATE TABLE {table} ({', '.join(columns)}); INSERT INTO {table} VALUES {values}"


def from_the_manual(client):
    return re.search(
        rf"^    ({client} .*?> events\.jsonl)$", (ROOT / "docs/stdin.md").read_text(), re.M | re.S
    )[1]


def exported(hcatsync, client, connection, command):
    """Runs `command` in a shell in which `client` stands for `connection`."""
    script = f'{client}() {{ command {connection} "$@"; }}\n{command}'
    subprocess.run(["bash", "-ec", script], cwd=hcatsync.folder, env=os.environ | {"LC_ALL": "C"}, check=True)
    return hcatsync.folder / "events.jsonl"


def assert_applies(hcatsync, postgres, events):
    hcatsync.configure({"type": "postgres", "dsn": postgres.dsn})
    hcatsync.once(events)
    assert {name for name in postgres.tables() if name.startswith("s.")} == {"s.t"}
    assert postgres.query("SELECT obj_description('s.t'::regclass)") == [(COMMENT,)]


def assert_explained(hcatsync, events):
    hcatsync.once(events, status=3)
    reasons = [row["reason"] for row in hcatsync.parked()]
    assert reasons and all(
        "backslashes are doubled" in reason and "mysql -BNr" in reason for reason in reasons
    )


def test_with_psql(hcatsync, postgres):
    postgres.query(the_log())
    psql = f"{program('psql')} -h {LOOPBACK} -p {postgres.server.port} -U sync"
    command = from_the_manual("psql").replace("metastore", postgres.name)
    assert_applies(hcatsync, postgres, exported(hcatsync, "psql", psql, command))
    rows = 'SELECT row_to_json(e) FROM "NOTIFICATION_LOG" e'
    copy = rf"psql -X -d {postgres.name} -c '\copy ({rows}) TO events.jsonl'"
    assert_explained(hcatsync, exported(hcatsync, "psql", psql, copy))


@pytest.mark.servers
def test_with_mysql(hcatsync, postgres, tmp_path):
    with Mariadb(tmp_path / "mariadb") as server:
        mysql = f"mariadb --no-defaults -h {LOOPBACK} -P {server.port}"
        run([*mysql.split(), "hive"], input=f"SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'; {the_log()}")
        command = from_the_manual("mysql").replace("metastore", "hive")
        assert_applies(hcatsync, postgres, exported(hcatsync, "mysql", mysql, command))
        assert_explained(hcatsync, exported(hcatsync, "mysql", mysql, command.replace("-BNr", "-BN")))
