"""What a user of the fault campaign does to hcatsync's tables by hand, and must find again later."""

from fnmatch import fnmatch

from .audit import USERS_COLUMN, USERS_COMMENT

REPORTER = "reporter"


class User:
    """Of one target. The role `reporter` is a reader of all tables, and `etl` of those that `match` says."""

    def __init__(self, target):
        self.target = target
        self.match = "b.*"
        self.commented = set()  # these three hold the tables' numbers
        self.revoked = set()
        self.extended = set()

    def readers(self):
        return [{"match": "*.*", "role": REPORTER}, {"match": self.match, "role": "etl"}]

    def comment(self, name, table):
        kind = "TABLE" if self.target.holds_rows else "FOREIGN TABLE"
        for what in (f"{kind} {name}", f"COLUMN {name}.id"):
            self.target.query(f"COMMENT ON {what} IS %s", USERS_COMMENT)
        self.commented.add(table.number)

    def revoke(self, name, table):
        self.target.query(f"REVOKE SELECT ON {name} FROM {REPORTER}")
        self.revoked.add(table.number)

    def add_column(self, name, table):
        """Not to a foreign table, which could then not be read."""
        if self.target.holds_rows:
            self.target.query(f"ALTER TABLE {name} ADD COLUMN IF NOT EXISTS {USERS_COLUMN} int")
            self.extended.add(table.number)

    def readable_by(self, role, names):
        may_read = "SELECT name FROM unnest(%s::text[]) name WHERE has_table_privilege(%s, name, 'SELECT')"
        return {name for (name,) in self.target.query(may_read, list(names), role)}

    def changed(self, audit):
        """The tables that `diff` must list for what the user did to them, or to an earlier namesake."""
        with_comment = (name for name in audit.matching if audit.history.tables[name].comment)
        overwritten = {name for name in with_comment if self.target.comments(name)[None] == USERS_COMMENT}
        return overwritten | (audit.held.keys() - self.readable_by(REPORTER, audit.held))

    def check(self, audit):
        names = {table.number: name for name, table in audit.history.tables.items()}
        for number in self.commented:
            if names[number] in audit.parked and not self.target.holds_rows:
                continue  # that name may still have the columns of the table that had it before
            assert self.target.comments(names[number]) == {None: USERS_COMMENT, "id": USERS_COMMENT}
        for number in self.extended:
            assert USERS_COLUMN in dict(audit.held[names[number]]), names[number]
        assert self.readable_by(REPORTER, (names[number] for number in self.revoked)) == set()

        followed = audit.having("synced") | audit.having("incomplete")
        assert self.revoked or self.readable_by(REPORTER, followed) == followed
        matched = {name for name in audit.held if fnmatch(name, self.match)}
        assert matched & followed <= self.readable_by("etl", audit.held) <= matched
