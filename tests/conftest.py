import contextlib
import re
import shutil

import pytest
from servers.postgres import Postgres, from_conda_forge
from support.mirror import Mirror
from support.program import Hcatsync
from support.targets import TARGETS

pytest_plugins = [
    "support.bigsql",
    "support.campaign_plugin",
    "support.fdw",
    "support.hive",
    "fakes.metastore",
    "support.site",
]


LONGEST_GROUPS = {"fdw", "hive_acid", "metastores", "postgres18"}  # they start first
# With --all, the tests of these files that use PostgreSQL run a second time, on version 18,
# as do all that use the extension and are not marked one_postgres.
ON_POSTGRES_18 = ["sinks/postgres/*", "conformance/*", "upgrade/*", "cli/test_sync*", "cli/test_diff*"]


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that need Hive and its kin")
    parser.addoption("--spark", action="store_true", help="also run the tests that need Spark")
    parser.addoption("--queries", type=int, default=26, metavar="N", help="random queries for each Hive")
    parser.addoption("--query-seed", type=int, default=1, metavar="N", help="for them and their tables")


def why_not_on_postgres_18(config):
    if not config.getoption("--all"):
        return "run tests/run.sh --all"
    return None if shutil.which("micromamba") else "it is installed with micromamba, which is missing"


def pytest_terminal_summary(terminalreporter, config):
    if reason := why_not_on_postgres_18(config):
        terminalreporter.write_line(f"SKIPPED the tests on PostgreSQL 18: {reason}")


def parameter(item, name):
    return item.callspec.params.get(name) if hasattr(item, "callspec") else None


def uses_postgres(item):
    uses_server = {"postgres_server", "fdw_server"}.intersection(item.fixturenames)
    return uses_server or parameter(item, "target") in ("plain", "foreign")


def group_of(item):
    """A group runs on one worker, so that each of its servers starts once."""
    if item.path.parent.name == "hive_acid":
        return "hive_acid"
    if item.get_closest_marker("spark"):
        return "spark"
    is_slow = item.get_closest_marker("servers") or parameter(item, "postgres_version")
    if is_slow and {"fdw_server", "hs2", "each_hs2"}.intersection(item.fixturenames):
        return "fdw"
    if parameter(item, "postgres_version"):
        return "postgres18"
    words = [*item.fixturenames, *re.split(r"\W", item.name)]
    shares_hive = item.get_closest_marker("servers") and {"hive3", "hive4", "each_hive"}.intersection(words)
    return "metastores" if shares_hive else item.path.stem


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    items[:] = [item for item in items if uses_postgres(item) or not parameter(item, "postgres_version")]
    items.sort(key=lambda item: group_of(item) not in LONGEST_GROUPS)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
        if item.get_closest_marker("servers") and not config.getoption("--all"):
            reason = f"{item.path.name} needs Hive or its kin: run tests/run.sh --all"
            item.add_marker(pytest.mark.skip(reason=reason))
        if item.get_closest_marker("spark") and not config.getoption("--spark"):
            item.add_marker(
                pytest.mark.skip(reason=f"{item.path.name} needs Spark: run tests/run.sh --spark")
            )


@pytest.fixture(scope="session")
def system_postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as server:
        yield server


@pytest.fixture(scope="session")
def programs_18():
    with from_conda_forge(18) as programs:
        yield programs


@pytest.fixture(scope="session")
def postgres_18(tmp_path_factory, programs_18):
    with Postgres(tmp_path_factory.mktemp("postgres"), programs_18) as server:
        yield server


@pytest.fixture(autouse=True)
def postgres_version():
    """None for the system's. pytest_generate_tests() gives some tests another."""


@pytest.fixture
def postgres_server(request, postgres_version):
    return request.getfixturevalue("postgres_18" if postgres_version else "system_postgres")


@pytest.fixture
def postgres(postgres_server):
    """A new, empty database."""
    database = postgres_server.new_database()
    yield database
    database.drop()


@pytest.fixture
def member(postgres):
    """A new role that `sync` is a member of."""
    name = f"owner_{postgres.name}"
    postgres.query(f"CREATE ROLE {name}; GRANT {name} TO sync", role="postgres")
    return name


@pytest.fixture
def hcatsync(tmp_path):
    program = Hcatsync(tmp_path)
    yield program
    program.end_daemons()


@pytest.fixture
def target(request):
    """A test that takes this runs on every SQL target, unless it is marked with `only`."""
    with contextlib.closing(TARGETS[request.param](request)) as opened:
        yield opened


@pytest.fixture
def hive(hcatsync, target):
    return Mirror(hcatsync, target)


def pytest_generate_tests(metafunc):
    marked = any(mark.args[0] == "target" for mark in metafunc.definition.iter_markers("parametrize"))
    if "target" in metafunc.fixturenames and not marked:
        metafunc.parametrize("target", list(TARGETS), indirect=True)
    is_listed = any(map(metafunc.definition.path.match, ON_POSTGRES_18))
    runs_once = metafunc.definition.get_closest_marker("one_postgres")
    runs_twice = (is_listed or "fdw_server" in metafunc.fixturenames) and not runs_once
    if runs_twice and not why_not_on_postgres_18(metafunc.config):
        metafunc.parametrize("postgres_version", [None, 18], ids=["system", "pg18"])
