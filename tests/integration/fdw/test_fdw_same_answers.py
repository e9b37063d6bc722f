"""Random queries give the same answer on a real Hive as on a local table of the same values.

For a longer run, add --queries N, and --query-seed N for other tables and queries.
"""

import collections
import contextlib
import functools

import psycopg2
import pytest
from support.fdw import add_server
from support.plans import SKIPS_FILES, foreign_scans
from support.random_queries import COLLATION, COLUMNS, TABLES, Generator

pytestmark = pytest.mark.servers

STRICT_TYPES = {"session.hive.strict.checks.type.safety": "true"}


def create_in_hive(warehouse, database, table, rows, folder):
    """The values travel as hex digits, so that no literal of ours is involved."""
    stored = [column for column in COLUMNS if column.name not in table.keys]
    keys = [column for column in COLUMNS if column.name in table.keys]

    def declared(columns):
        return ", ".join(f"{column.name} {column.hive_type}" for column in columns)

    def cast(column):
        text = f"decode(unhex({column.name}), 'UTF-8')"
        return f"{text} = 'true'" if column.family == "boolean" else f"CAST({text} AS {column.hive_type})"

    name = f"{database}.{table.name}"
    warehouse.query(
        f"CREATE EXTERNAL TABLE {name} (id int, {declared(stored)})"
        + (f" PARTITIONED BY ({declared(keys)})" if keys else "")
        + (r" ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' ESCAPED BY '\\'" * (table.format == "TEXTFILE"))
        + f" STORED AS {table.format} TBLPROPERTIES ('serialization.escape.crlf' = 'true')"
    )
    if not rows:
        warehouse.query(f"ALTER TABLE {name} ADD PARTITION ({table.keys[0]} = 7)")
        return
    lines = (
        [number, *(r"\N" if v is None else v.encode().hex() for v in values)] for number, *values in rows
    )
    (folder / "rows").write_text("".join("\1".join(line) + "\n" for line in lines))
    staged = ", ".join(f"{column.name} string" for column in COLUMNS)
    warehouse.query(f"CREATE EXTERNAL TABLE {name}_hex (id int, {staged}) LOCATION 'file:{folder}'")
    warehouse.query("SET hive.exec.dynamic.partition.mode=nonstrict")
    partition = f"PARTITION ({', '.join(key.name for key in keys)})" if keys else ""
    warehouse.query(
        f"INSERT INTO {name} {partition} SELECT id, {', '.join(map(cast, stored + keys))} FROM {name}_hex"
    )


@pytest.fixture(scope="module")
def hive_tables(request, tmp_path_factory):
    """Gives the database that holds TABLES in a warehouse."""

    @functools.cache
    def database_in(warehouse):
        database = warehouse.new_database()
        for table in TABLES:
            rows = table.rows(request.config.getoption("--query-seed"))
            create_in_hive(warehouse, database, table, rows, tmp_path_factory.mktemp("rows"))
        return database

    return database_in


def create_in_postgres(cursor, database, table, rows):
    columns = ", ".join(["id integer", *(f"{column.name} {column.type}" for column in COLUMNS)])
    cursor.execute(
        f"""CREATE FOREIGN TABLE {table.name} ({columns}) SERVER hive OPTIONS (database '{database}');
            CREATE TABLE {table.name}_copy ({columns})"""
    )
    for row in rows:
        cursor.execute(f"INSERT INTO {table.name}_copy VALUES %s", [tuple(table.as_stored(row))])


def answer(cursor, text, arguments, table):
    """The rows, and the plan of the run that gave them."""
    cursor.execute(f"DEALLOCATE ALL; DISCARD TEMP; PREPARE asked AS {text.replace('{t}', table, 1)}")
    call = f"asked({', '.join(arguments)})" if arguments else "asked"
    cursor.execute(f"EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) CREATE TEMP TABLE answers AS EXECUTE {call}")
    plan = cursor.fetchone()[0][0]["Plan"]
    cursor.execute("TABLE answers")
    return collections.Counter(row for (row,) in cursor), plan


def compare(cursor, query, table, tally):
    """What is wrong, if anything."""
    possible, _ = answer(cursor, query.text, query.arguments, f"{table.name}_copy")
    expected, _ = answer(cursor, query.text + query.limit, query.arguments, f"{table.name}_copy")
    try:
        got, plan = answer(cursor, query.text + query.limit, query.arguments, table.name)
    except psycopg2.Error as error:
        return f"{table.name}: {query}\n  {error}"

    scans = [scan for scan in foreign_scans(plan) if "Remote SQL" in scan]  # not one that ran its fallback
    tally["aggregates" if query.is_aggregate else "scans"] += 1
    for scan in scans:
        was_filtered = scan["Remote Statements"] == 0 or " WHERE " in scan["Remote SQL"]
        if "Relations" in scan:
            tally["aggregates in Hive"] += 1
        elif was_filtered and not query.is_aggregate and scan["Remote Rows"] == scan["Actual Rows"]:
            tally["scans that only Hive filtered"] += 1
    if got <= possible and got.total() == expected.total():
        return None
    return (
        f"{table.name}: {query}\n  sent {[scan['Remote SQL'] for scan in scans]}\n"
        f"  lacks {list(expected - got)[:4]}\n  adds {list(got - possible)[:4]}"
    )


def test_random_queries_give_the_answers_of_a_local_copy(request, fdw, each_hs2, hive_tables):
    seed = request.config.getoption("--query-seed")
    add_server(fdw, each_hs2, **SKIPS_FILES, **STRICT_TYPES)
    tally = collections.Counter()
    faults = []
    with contextlib.closing(fdw.connect("postgres")) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(
            f"""{COLLATION}; SET plan_cache_mode = force_generic_plan;
                SET timezone = 'Pacific/Apia'; SET datestyle = 'SQL, DMY'"""
        )
        generators = []
        for table in TABLES:
            create_in_postgres(cursor, hive_tables(each_hs2), table, table.rows(seed))
            generator = Generator(f"{seed} {request.node.name} {table.name}", table)
            generators += [(table, generator)] * (3 if table.row_count else 1)
        for number in range(request.config.getoption("--queries")):
            table, generator = generators[number % len(generators)]
            faults.append(compare(cursor, generator.next(), table, tally))

    print(dict(tally))
    assert not any(faults), "\n".join(filter(None, faults))
    assert tally["aggregates in Hive"] >= tally["aggregates"] / 4, tally
    assert tally["scans that only Hive filtered"] >= tally["scans"] / 3, tally
