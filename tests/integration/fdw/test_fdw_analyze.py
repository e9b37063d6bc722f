"""ANALYZE of foreign tables in a real Hive."""

import contextlib
import re
from types import SimpleNamespace

import psycopg2
import pytest
from support.fdw import add_server

pytestmark = pytest.mark.servers

ROWS = 20_000
PARTS = 4
COLUMNS = "id int, colour text, part int"


def write_rows(folder, lines):
    folder.mkdir(parents=True)
    (folder / "rows.txt").write_text("".join(f"{line}\n" for line in lines))


@pytest.fixture(scope="module")
def shops():
    """For each server, the name of the database that `shop` made there."""
    return {}


@pytest.fixture
def shop(shops, each_hs2, fdw, tmp_path_factory):
    """The name of a database in Hive. Half of its items are red, a quarter blue, and a quarter NULL."""
    add_server(fdw, each_hs2)
    if each_hs2 not in shops:
        name, folder = each_hs2.new_database(), tmp_path_factory.mktemp("shop")
        colours = ["red", "red", "blue", "\\N"]
        size = ROWS // PARTS
        for part in range(PARTS):
            numbers = range(part * size, (part + 1) * size)
            write_rows(folder / f"items/part={part}", (f"{n}\x01{colours[n % 4]}" for n in numbers))
        write_rows(folder / "essays", (f"{n:x<20000}" for n in range(300)))
        write_rows(folder / "nothing", [])
        for table, columns in {
            "items": "(id int, colour string) PARTITIONED BY (part int)",
            "essays": "(body string)",
            "nothing": "(id int)",
        }.items():
            each_hs2.query(f"CREATE EXTERNAL TABLE {name}.{table} {columns} LOCATION 'file:{folder}/{table}'")
        partitions = " ".join(f"PARTITION (part={part})" for part in range(PARTS))
        each_hs2.query(f"ALTER TABLE {name}.items ADD {partitions}")
        shops[each_hs2] = name
    return shops[each_hs2]


def declare(fdw, shop, table, columns):
    fdw.query(f"CREATE FOREIGN TABLE {table} ({columns}) SERVER hive OPTIONS (database '{shop}')")


def analyze(fdw, table, role="sync", **settings):
    """The figures that ANALYZE VERBOSE reports of the first foreign table."""
    with contextlib.closing(fdw.connect(role)) as connection, connection, connection.cursor() as cursor:
        for name, value in settings.items():
            cursor.execute(f"SET {name} = %s", [value])
        cursor.execute(f"ANALYZE VERBOSE {table}")
        said = re.search(r"contains (\d+) rows, Hive sent (\d+), (\d+) rows in", "".join(connection.notices))
    return SimpleNamespace(**dict(zip(("rows", "sent", "kept"), map(int, said.groups()), strict=True)))


def estimate(fdw, query):
    return fdw.query(f"EXPLAIN (FORMAT JSON) {query}")[0][0][0]["Plan"]["Plan Rows"]


def test_a_small_table_gets_exact_statistics(fdw, shop):
    declare(fdw, shop, "items", "part int, gone int, shade text OPTIONS (column_name 'colour'), id int")
    fdw.query("ALTER TABLE items DROP COLUMN gone")
    assert vars(analyze(fdw, "items")) == {"rows": ROWS, "sent": ROWS, "kept": ROWS}
    assert fdw.query(
        "SELECT attname, null_frac, n_distinct FROM pg_stats WHERE tablename = 'items' ORDER BY 1"
    ) == [("id", 0, -1), ("part", 0, PARTS), ("shade", 0.25, 2)]
    assert estimate(fdw, "SELECT * FROM items") == ROWS
    assert estimate(fdw, "SELECT * FROM items WHERE shade = 'red'") == ROWS / 2


def test_hive_samples_a_large_table_from_end_to_end(fdw, shop):
    """The margins are over six standard deviations."""
    declare(fdw, shop, "items", COLUMNS)
    done = analyze(fdw, "items", default_statistics_target=10)
    assert done.rows == estimate(fdw, "SELECT * FROM items") == ROWS
    assert 2900 < done.sent < 3700 and done.kept == min(done.sent, 3000)
    for part in range(PARTS):
        assert estimate(fdw, f"SELECT * FROM items WHERE part = {part}") == pytest.approx(
            ROWS / PARTS, rel=0.2
        )


def test_a_sample_of_long_values_stays_within_maintenance_work_mem(fdw, shop):
    declare(fdw, shop, "essays", "body text")
    done = analyze(fdw, "essays", maintenance_work_mem="1MB")
    assert (done.rows, done.kept) == (300, 52)
    assert fdw.query("SELECT avg_width FROM pg_stats WHERE tablename = 'essays'") == [(20004,)]


def test_a_table_without_rows_or_columns(fdw, shop):
    declare(fdw, shop, "nothing", "")
    assert vars(analyze(fdw, "nothing")) == {"rows": 0, "sent": 0, "kept": 0}
    assert fdw.query("SELECT reltuples FROM pg_class WHERE relname = 'nothing'") == [(0,)]


@pytest.mark.parametrize("each_hs2", ["hs2"], indirect=True)
def test_a_foreign_child_has_its_share_of_the_parents_sample(fdw, shop):
    declare(fdw, shop, "items", COLUMNS)
    fdw.query(
        f"""CREATE TABLE stock ({COLUMNS});
            INSERT INTO stock SELECT n, 'green', 9 FROM generate_series(1, {ROWS}) n;
            ALTER TABLE items INHERIT stock"""
    )
    analyze(fdw, "stock", default_statistics_target=10)
    [(colours, shares)] = fdw.query(
        """SELECT most_common_vals::text::text[], most_common_freqs FROM pg_stats
           WHERE tablename = 'stock' AND attname = 'colour' AND inherited"""
    )
    assert 0.3 < dict(zip(colours, shares, strict=True))["green"] < 0.7


@pytest.mark.parametrize("each_hs2", ["hs2"], indirect=True)
def test_it_logs_in_as_the_owner_whoever_runs_it(fdw, shop):
    declare(fdw, shop, "nothing", "id int")
    move_mapping = "DROP USER MAPPING FOR {} SERVER hive; CREATE USER MAPPING FOR {} SERVER hive"
    fdw.query(move_mapping.format("PUBLIC", "postgres"), role="postgres")
    with pytest.raises(psycopg2.Error, match='user mapping not found for (user )?"sync"'):
        analyze(fdw, "nothing", role="postgres")
    fdw.query(move_mapping.format("postgres", "sync"), role="postgres")
    assert analyze(fdw, "nothing", role="postgres").rows == 0
