"""What tests ask about foreign tables."""

import psycopg2


def options(postgres, name):
    [(found,)] = postgres.query("SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = %s::regclass", name)
    return dict(option.split("=", 1) for option in found)


def remote_names(postgres, name):
    """The option `column_name` of each column that has it, in the table's order."""
    found = postgres.query(
        """SELECT option_value FROM pg_attribute, pg_options_to_table(attfdwoptions)
           WHERE attrelid = %s::regclass AND option_name = 'column_name' ORDER BY attnum""",
        name,
    )
    return [value for (value,) in found]


def servers(postgres):
    """{table: its server}."""
    return dict(
        postgres.query(
            """SELECT ftrelid::regclass::text, srvname
               FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver"""
        )
    )


def refusal(postgres, name):
    """Why the table cannot be queried, as far as that shows without Hive: "fenced", "detached" or None."""
    try:
        postgres.query(f"EXPLAIN VERBOSE SELECT * FROM {name}")
    except psycopg2.Error as error:
        if "hcatsync has fenced" in str(error):
            return "fenced"
        if "is detached from Hive" in str(error):
            return "detached"
        if "has no handler" not in str(error):  # as a stand-in has none
            raise
    return None


def complaint(hcatsync):
    """What `validate --connect`, which must fail, says of the sink."""
    rows = hcatsync("validate", "--connect", "--format", "json", status=1).rows
    [details] = [row["details"] for row in rows if row["status"] == "ERROR"]
    return details


def run_remedy(postgres, said, blanks):
    """Runs the SQL that a complaint ends with, once the `blanks` in it are filled in."""
    _, statements = said.split("as a superuser, run: ")
    for blank, value in blanks.items():
        statements = statements.replace(blank, value)
    postgres.query(statements, role="postgres")
