"""`validate --connect` with a server of hcatsync_fdw, here before a stand-in for HiveServer2."""

from types import SimpleNamespace

import pytest
from fakes.hiveserver2 import HiveSQLException, StandInHiveServer2
from support.fdw import add_server
from support.foreign_tables import complaint, run_remedy

AWKWARD = 'Data "Lake"; it\'s'
EVERYTHING = "SELECT oid FROM pg_class UNION ALL SELECT oid FROM pg_namespace ORDER BY 1"


@pytest.fixture
def hiveserver2():
    with StandInHiveServer2() as running:
        yield running


def configure(hcatsync, postgres, server="hive", **options):
    hcatsync.configure({"type": "postgres", "dsn": postgres.dsn, "server": server} | options)


@pytest.mark.parametrize("may_create_temporary", [True, False])
def test_it_runs_a_query_and_leaves_nothing(hcatsync, postgres, hiveserver2, may_create_temporary):
    add_server(postgres, hiveserver2)
    configure(hcatsync, postgres)
    if not may_create_temporary:
        postgres.query(f"REVOKE TEMPORARY ON DATABASE {postgres.name} FROM PUBLIC, sync")
    before = postgres.query(EVERYTHING)
    hcatsync("validate", "--connect")
    assert hiveserver2.calls["FetchResults"] > 0 and postgres.query(EVERYTHING) == before


def test_the_printed_sql_sets_up_an_empty_database(hcatsync, postgres, hiveserver2):
    postgres.query("DROP EXTENSION hcatsync_fdw", role="postgres")
    configure(hcatsync, postgres, AWKWARD)
    said = complaint(hcatsync)
    # Debian's server does not list what it finds under `extension_destdir`, so both cases occur.
    is_listed = postgres.query("SELECT 1 FROM pg_available_extensions WHERE name = 'hcatsync_fdw'")
    assert ("first install the extension" in said) == (not is_listed)
    run_remedy(postgres, said, {"thrift://HOST:10000": hiveserver2.uri, "'plain'": "'nosasl'"})
    hcatsync("validate", "--connect")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("DROP SERVER hive CASCADE", "there is no foreign server hive"),
        ("REVOKE USAGE ON FOREIGN SERVER hive FROM PUBLIC", "may not use the server"),
        ("DROP USER MAPPING FOR PUBLIC SERVER hive", "nobody can query"),
        (
            "DROP USER MAPPING FOR PUBLIC SERVER hive; CREATE USER MAPPING FOR analyst SERVER hive",
            "sync cannot try a query",
        ),
        ("REVOKE CREATE ON DATABASE {} FROM sync; DROP SERVER hive CASCADE", "may not create schemas"),
    ],
)
def test_the_printed_sql_adds_what_is_missing(hcatsync, postgres, hiveserver2, damage, cause):
    add_server(postgres, hiveserver2)
    postgres.query(damage.format(postgres.name), role="postgres")
    configure(hcatsync, postgres)
    said = complaint(hcatsync)
    assert cause in said
    run_remedy(postgres, said, {"thrift://HOST:10000": hiveserver2.uri, "'plain'": "'nosasl'"})
    hcatsync("validate", "--connect")


def test_a_server_that_does_not_answer_is_an_error(hcatsync, postgres):
    add_server(postgres, SimpleNamespace(uri="thrift://127.0.0.1:1"))
    configure(hcatsync, postgres)
    assert 'could not connect to server "hive"' in complaint(hcatsync)


def test_the_wrappers_own_advice_is_passed_on(hcatsync, postgres, hiveserver2):
    add_server(postgres, hiveserver2, proxy_role="etl")
    configure(hcatsync, postgres)
    assert "run GRANT etl TO sync" in complaint(hcatsync)


def test_options_that_the_wrapper_does_not_take_are_an_error(hcatsync, postgres, hiveserver2):
    add_server(postgres, hiveserver2)
    configure(hcatsync, postgres, options={"dbname": "{database}"})
    assert 'invalid option "dbname"' in complaint(hcatsync)


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        (
            "ExtendedAnalysisException: The table or view `_dummy_database`.`_dummy_table` cannot be found",
            True,
        ),
        ("HiveAccessControlException Permission denied: no [SELECT] privilege on [_dummy_database]", True),
        ("Execution Error: Vertex Input: _dummy_database._dummy_table initializer failed", False),
        ("HiveAccessControlException Permission denied: user [sync] is locked out", False),
    ],
    ids=["missing", "denied", "failed job", "other denial"],
)
def test_only_an_objection_to_the_table_passes(hcatsync, postgres, hiveserver2, answer, passes):
    def refuse(_request):
        raise HiveSQLException(answer)

    add_server(postgres, hiveserver2)
    configure(hcatsync, postgres)
    hiveserver2.before["ExecuteStatement"] = refuse
    if passes:
        assert "no row was read" in hcatsync("validate", "--connect").log
    else:
        assert answer in complaint(hcatsync)
