"""A metastore, a target, and a pipeline between them, for `sync` and `diff`.

A test that takes `site` is marked with on(), and runs on each of those sites. A site is named
"METASTORE-TARGET"; the metastore `stand_in` needs no Java.
"""

import contextlib
import json
from collections import defaultdict

import pytest
from fakes.metastore import StandInMetastore

from .targets import TARGETS
from .thrift_binary import list_of

REAL = ["hive4-plain"]
STAND_IN = ["stand_in-plain"]
POSTGRES = STAND_IN + REAL
SQLITE = ["stand_in-sqlite"]
SITES = SQLITE + POSTGRES
FOREIGN = ["stand_in-foreign"]
PRINCIPAL_KINDS = {"USER": 1, "ROLE": 2, "GROUP": 3}


def texts(values):
    return {number: {"str": value} for number, value in values.items()}


class StandInHive(StandInMetastore):
    """The stand-in with constraints and privileges, and with the methods of HiveClient that tests here use.

    It logs no event for a constraint.
    """

    def __init__(self):
        super().__init__()
        self.definitions = {}
        self.constraints = defaultdict(dict)  # by table, then by name: the kind and its rows
        self.privileges = defaultdict(set)

    def create_database(self, name):
        """Its first table will stand for it."""

    def create_role(self, name):
        """Every role exists."""

    def drop_database(self, name):
        """It went with its last table."""

    def create_table(self, db, name, columns, partition_keys=(), **options):
        self.definitions[db, name] = options | {"keys": partition_keys}
        self.create(f"{db}.{name}", columns, **self.definitions[db, name])

    def create_view(self, db, name, columns, text):
        self.create_table(db, name, columns, kind="VIRTUAL_VIEW")

    def alter_table(self, db, name, columns, **options):
        self.definitions[db, name] |= options
        self.alter(f"{db}.{name}", columns, **self.definitions[db, name])

    def rename_table(self, db, name, new_db, new_name):
        """Only for a table with the columns that Site gives by default."""
        self.rename(f"{db}.{name}", f"{new_db}.{new_name}", ["id int"])

    def drop_table(self, db, name):
        self.drop(f"{db}.{name}")

    def retype_unlogged(self, old, new):
        for name, text in self.tables.items():
            self.tables[name] = text.replace(json.dumps(old), json.dumps(new))

    def add_rows(self, kind, db, table, name, rows):
        self.constraints[db, table][name] = (kind, rows)

    def add_primary_key(self, db, table, name, columns):
        rows = [texts({1: db, 2: table, 3: c, 5: name}) | {4: {"i32": n}} for n, c in enumerate(columns, 1)]
        self.add_rows("primary", db, table, name, rows)

    def add_unique(self, db, table, name, columns):
        rows = [texts({2: db, 3: table, 4: c, 6: name}) | {5: {"i32": n}} for n, c in enumerate(columns, 1)]
        self.add_rows("unique", db, table, name, rows)

    def add_not_null(self, db, table, name, column):
        self.add_rows("not null", db, table, name, [texts({2: db, 3: table, 4: column, 5: name})])

    def add_foreign_key(self, db, table, name, columns, parent):
        rows = [
            texts({1: parent[0], 2: parent[1], 3: key, 4: db, 5: table, 6: c, 10: name}) | {7: {"i32": n}}
            for n, (c, key) in enumerate(zip(columns, parent[2], strict=True), 1)
        ]
        self.add_rows("foreign", db, table, name, rows)

    def drop_constraint(self, db, table, name):
        del self.constraints[db, table][name]

    def grant(self, db, table, privilege, to, kind="USER"):
        self.privileges[db, table].add((privilege, to, kind))

    def revoke(self, db, table, privilege, holder, kind="USER"):
        self.privileges[db, table].remove((privilege, holder, kind))

    def rows_of(self, kind, db, table):
        found = [rows for each, rows in self.constraints[db, table].values() if each == kind]
        return {"rec": {1: list_of("rec", (row for rows in found for row in rows))}}

    def on_get_primary_keys(self, arguments):
        return self.rows_of("primary", arguments[1][1], arguments[1][2])

    def on_get_foreign_keys(self, arguments):
        return self.rows_of("foreign", arguments[1][3], arguments[1][4])

    def on_get_unique_constraints(self, arguments):
        return self.rows_of("unique", arguments[1][2], arguments[1][3])

    def on_get_not_null_constraints(self, arguments):
        return self.rows_of("not null", arguments[1][2], arguments[1][3])

    def on_list_privileges(self, arguments):
        names = texts({2: arguments[3][2], 3: arguments[3][3]})
        rows = (
            {1: {"rec": {1: {"i32": 3}} | names}, 2: {"str": to}, 3: {"i32": PRINCIPAL_KINDS[kind]}}
            | {4: {"rec": texts({1: privilege})}}
            for privilege, to, kind in sorted(self.privileges[arguments[3][2], arguments[3][3]])
        )
        return list_of("rec", rows)


def ints(names):
    """Columns of one letter each: "a b c"."""
    return [(name, "int") for name in names.split()]


def key_of(row):
    return ".".join(part for part in (row["objschema"], row["objname"], row["objattrib"]) if part)


class Outcome:
    """What a command reported. An object is "schema.table", and a part of it "schema.table.attribute"."""

    def __init__(self, result):
        self.rows = result.rows
        self.log = result.log

    @property
    def statuses(self):
        """{object: status}; the statuses of several rows are joined by spaces."""
        found = defaultdict(list)
        for row in self.rows:
            found[key_of(row)].append(row["status"])
        return {key: " ".join(statuses) for key, statuses in found.items()}

    def details(self, key):
        return "\n".join(row["details"] or "" for row in self.rows if key_of(row) == key)


class Site:
    """`hive` is the metastore's client. `server` is a real one's Metastore, else None."""

    def __init__(self, hcatsync, target, hive, block, server=None):
        self.hcatsync = hcatsync
        self.target = target
        self.hive = hive
        self.block = block
        self.server = server
        self.databases = {"default"}
        self.configure()

    def configure(self, *other_sinks, pipeline=None, **options):
        settings = {"metastore": self.block, "source": {"type": "notification-log"}} | (pipeline or {})
        self.hcatsync.configure(self.target.sink(**options), *other_sinks, **settings)

    def parts(self, name):
        """The database and the table. The database is made if need be."""
        database, table = name.split(".", 1)
        if database not in self.databases:
            self.databases.add(database)
            self.hive.create_database(database)
        return database, table

    def create(self, *names, columns=(("id", "int"),), **options):
        for name in names:
            self.hive.create_table(*self.parts(name), columns, **options)

    def alter(self, name, columns, **options):
        self.hive.alter_table(*self.parts(name), columns=columns, **options)

    def drop(self, *names):
        for name in names:
            self.hive.drop_table(*self.parts(name))

    def retype_unlogged(self, old, new):
        """Changes each column of a type behind Hive's back, so also to one that Hive would refuse."""
        if self.server:
            self.server.execute(
                f"""UPDATE "COLUMNS_V2" SET "TYPE_NAME" = '{new}' WHERE "TYPE_NAME" = '{old}'"""
            )
        else:
            self.hive.retype_unlogged(old, new)

    def sync(self, *words, status=0):
        return Outcome(self.hcatsync("sync", "--format", "json", *words, status=status))

    def diff(self, *words, status=0):
        return Outcome(self.hcatsync("diff", "--format", "json", *words, status=status))

    def columns(self, name):
        return " ".join(column for column, _ in self.target.tables()[name])

    def owner_of(self, name):
        [(owner,)] = self.target.query(
            "SELECT relowner::regrole::text FROM pg_class WHERE oid = %s::regclass", name
        )
        return owner

    @contextlib.contextmanager
    def no_ddl(self):
        """In PostgreSQL an event trigger sees each statement, also one that changes nothing or is undone."""
        database = getattr(self.target, "database", None)
        count = "SELECT last_value + is_called::int FROM public.ddl"
        if database:
            database.query(
                """CREATE SEQUENCE public.ddl;
                   CREATE FUNCTION public.count_ddl() RETURNS event_trigger SECURITY DEFINER
                       LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('public.ddl'); END $$;
                   CREATE EVENT TRIGGER count_ddl ON ddl_command_start EXECUTE FUNCTION public.count_ddl()""",
                role="postgres",
            )
        before = (self.target.fingerprint(), database and database.query(count, role="postgres"))
        yield
        assert (self.target.fingerprint(), database and database.query(count, role="postgres")) == before
        if database:
            database.query(
                "DROP FUNCTION public.count_ddl CASCADE; DROP SEQUENCE public.ddl", role="postgres"
            )


def as_parameters(names):
    return [pytest.param(name, marks=[pytest.mark.servers] * name.startswith("hive")) for name in names]


def on(names):
    """Marks a test that is for these sites."""
    return pytest.mark.parametrize("site", as_parameters(names), indirect=True)


@pytest.fixture
def site(request, hcatsync):
    metastore, kind = request.param.split("-")
    with contextlib.closing(TARGETS[kind](request)) as target:
        if metastore == "stand_in":
            with StandInHive() as hive:
                yield Site(hcatsync, target, hive, hive.block)
        else:
            real = request.getfixturevalue(metastore)
            yield Site(hcatsync, target, real.client, real.block, real.server)
