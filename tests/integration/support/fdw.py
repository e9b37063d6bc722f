"""Fixtures for the PostgreSQL extension.

fdw          a new database with the extension; with --all, on PostgreSQL 18 too
hs2          a real HiveServer2 4.0, which starts once and is never emptied
each_hs2     4.0 and 3.1 in turn
hive_db      the name of a new database in `each_hs2`, if the test takes that, or else in `hs2`
"""

import contextlib
import fcntl
import os
import re
import uuid

import psycopg2
import pytest
from psycopg2.extensions import QuotedString
from servers.hiveserver2 import HiveServer2
from servers.postgres import Postgres, install_extension, open_folder
from servers.process import run

from .program import BUILD, IS_SANITIZED, ROOT

MODULE = BUILD / "plugins/fdw/hcatsync_fdw.so"
CRASH = re.compile(r"ERROR: AddressSanitizer|: runtime error: |was terminated by signal (6|7|8|11):")


def literal(value):
    quoted = QuotedString(str(value).lower() if isinstance(value, bool) else str(value))
    quoted.encoding = "utf-8"
    return quoted.getquoted().decode()


def options_clause(options):
    """`OPTIONS (...)`, without those that are None."""
    pairs = [f'"{name}" {literal(value)}' for name, value in options.items() if value is not None]
    return f"OPTIONS ({', '.join(pairs)})" if pairs else ""


def add_server(database, hiveserver2, name="hive", mapping=None, **options):
    """A foreign server that every role may use, and a mapping for PUBLIC with the options in `mapping`.

    `hiveserver2` is anything with a `uri`. `options` are the server's; `auth` is nosasl unless they say.
    """
    options = {"uri": hiveserver2.uri, "auth": "nosasl"} | options
    database.query(
        f"""CREATE SERVER {name} FOREIGN DATA WRAPPER hcatsync_fdw {options_clause(options)};
            GRANT USAGE ON FOREIGN SERVER {name} TO PUBLIC;
            CREATE USER MAPPING FOR PUBLIC SERVER {name} {options_clause(mapping or {})}""",
        role="postgres",
    )


class Warehouse:
    """A running HiveServer2 without SASL. query() goes through Hive's own JDBC driver."""

    def __init__(self, version, uri, query):
        self.version = version
        self.uri = uri
        self.query = query

    def new_database(self):
        name = f"test_{uuid.uuid4().hex[:12]}"
        self.query(f"CREATE DATABASE {name}")
        return name


@contextlib.contextmanager
def running_warehouse(folder, version):
    with HiveServer2(folder, version) as server, server.jdbc() as session:
        yield Warehouse(version, server.uri, session.query)


@pytest.fixture(scope="session")
def hs2(tmp_path_factory):
    with running_warehouse(tmp_path_factory.mktemp("hiveserver2"), 4) as warehouse:
        yield warehouse


@pytest.fixture(scope="session")
def hs2_3(tmp_path_factory):
    with running_warehouse(tmp_path_factory.mktemp("hiveserver2"), 3) as warehouse:
        yield warehouse


@pytest.fixture(params=["hs2", "hs2_3"])
def each_hs2(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def hive_db(request):
    return request.getfixturevalue("each_hs2" if "each_hs2" in request.fixturenames else "hs2").new_database()


def sanitizer_environment(folder):
    """The server is not built with ASan, so its library is preloaded. The server frees little at exit.

    ASan would start at the first malloc(), which one of the server's libraries calls inside gettext. That
    breaks gettext's lock, and the server hangs. So an empty library, which starts before all, starts ASan.
    """
    if not IS_SANITIZED:
        return {}
    runtime = re.search(r"/\S+/libasan\.so\S*", run(["ldd", MODULE]))
    if not runtime:
        pytest.skip("PostgreSQL can load the extension under ASan and UBSan only")
    starter = folder / "start-asan.so"
    run(
        ["cc", "-shared", "-fsanitize=address", "-Wl,-z,initfirst", "-xc", os.devnull, "-o", starter],
        umask=0o22,
    )
    return {
        "LD_PRELOAD": f"{runtime[0]} {starter}",
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
    }


@pytest.fixture(scope="session")
def system_fdw_server(tmp_path_factory):
    if not MODULE.exists():
        pytest.skip("hcatsync_fdw was not built")
    with open_folder() as destdir:
        install_extension(BUILD, destdir)
        server = Postgres(tmp_path_factory.mktemp("postgres"), extension_destdir=destdir)
        server.variables = sanitizer_environment(destdir)
        with server:
            yield server


@pytest.fixture(scope="session")
def fdw_server_18(tmp_path_factory, programs_18):
    build = BUILD / "postgresql-18"
    build.mkdir(exist_ok=True)
    options = [f"-DPG_CONFIG={programs_18}/pg_config", "-DHCATSYNC_WERROR=ON", "-DHCATSYNC_TESTS=OFF"]
    with (build / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run(["cmake", "-S", ROOT, "-B", build, *options])
        run(["cmake", "--build", build, "--target", "fdw", "-j", os.cpu_count()])
        install_extension(build)
    with Postgres(tmp_path_factory.mktemp("postgres"), programs_18) as server:
        yield server


@pytest.fixture
def fdw_server(request, postgres_version):
    """A PostgreSQL that has the extension. A crash or a sanitizer's report in its log fails the test."""
    server = request.getfixturevalue("fdw_server_18" if postgres_version else "system_fdw_server")
    start = server.log_path.stat().st_size
    yield server
    log = server.log_path.read_bytes()[start:].decode(errors="replace")
    if report := CRASH.search(log):
        server.restart()  # The next test would find it still recovering.
        pytest.fail(log[max(report.start() - 200, 0) :][:8000], pytrace=False)


@pytest.fixture
def fdw(fdw_server):
    database = fdw_server.new_database()
    database.query("CREATE EXTENSION hcatsync_fdw", role="postgres")
    yield database
    with contextlib.suppress(psycopg2.OperationalError):  # fdw_server tells of a crash
        database.drop()
