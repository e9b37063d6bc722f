"""The extension as PostgreSQL loads it."""

from types import SimpleNamespace

from servers.postgres import program
from servers.process import free_port, run
from support.fdw import MODULE, add_server


def symbols(*arguments):
    return set(run(["nm", "--format=just-symbols", *arguments]).split())


def test_it_exports_only_what_postgresql_looks_up():
    functions = ["hcatsync_fdw_handler", "hcatsync_fdw_validator"]
    wanted = {"Pg_magic_func", *functions, *(f"pg_finfo_{name}" for name in functions)}
    assert symbols("--dynamic", "--defined-only", MODULE) - {"_PG_init"} == wanted


def test_it_calls_no_function_that_both_the_server_and_we_define():
    """The linker would silently take ours, whichever was meant."""
    called = symbols("--undefined-only", *MODULE.parent.rglob("*.o"))
    servers = called & symbols("--dynamic", "--defined-only", program("postgres"))
    assert "palloc" in servers
    assert servers & symbols("--defined-only", MODULE) == set()


def test_it_calls_nothing_that_would_end_the_backend():
    called = {name.partition("@")[0] for name in symbols("--dynamic", "--undefined-only", MODULE)}
    assert "memcpy" in called
    assert called & {"abort", "exit", "_exit", "_Exit", "__assert_fail"} == set()


def test_a_database_that_uses_it_is_restored_from_a_dump(fdw):
    add_server(fdw, SimpleNamespace(uri=f"thrift://localhost:{free_port()}"))
    fdw.query("CREATE FOREIGN TABLE orders (id int OPTIONS (column_name 'Id')) SERVER hive")
    copy = fdw.copy()
    assert "`Id`" in str(copy.query("EXPLAIN VERBOSE SELECT * FROM orders"))
    copy.drop()
