"""Asks Hive, through the extension, whom it takes each of several PostgreSQL roles for."""

import contextlib

import psycopg2
import pytest

from .fdw import add_server


class Backend:
    """One session that acts as each role in turn, so that its connections to Hive are there to be misused.

    Roles belong to the whole cluster, so all happens in one transaction, which is never committed.
    """

    def __init__(self, cursor):
        self.cursor = cursor

    def query(self, statement, role="postgres"):
        self.cursor.execute(f'SET ROLE "{role}"; {statement}')
        return self.cursor.fetchall() if self.cursor.description else None

    def add_server(self, server, database="default", **options):
        """The server `hive`, and the table `who`, whose one row has the user's `name`."""
        add_server(self, server, **options)
        self.query(
            f"""CREATE FOREIGN TABLE who (name text) SERVER hive OPTIONS (database '{database}');
                GRANT SELECT ON who TO PUBLIC"""
        )

    def alter_server(self, change):
        self.query(f"ALTER SERVER hive OPTIONS ({change})")

    def who(self, role):
        ((name,),) = self.query("SELECT name FROM who", role)
        return name

    def refusal(self, role, statement="SELECT name FROM who"):
        """All that the client is told."""
        self.cursor.execute("SAVEPOINT attempt")
        with pytest.raises(psycopg2.Error) as raised:
            self.query(statement, role)
        self.cursor.execute("ROLLBACK TO attempt")
        return raised.value.pgerror


@contextlib.contextmanager
def backend_in(database):
    """It has the role `proxied`, with the member `ann`, and `maker`, which has CREATEROLE."""
    with contextlib.closing(database.connect("postgres")) as connection:
        backend = Backend(connection.cursor())
        backend.query("CREATE ROLE proxied; CREATE ROLE ann IN ROLE proxied; CREATE ROLE maker CREATEROLE")
        yield backend
