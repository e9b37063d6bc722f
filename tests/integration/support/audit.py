"""The seventh promise as a check: a table equals the model or says that it does not, and all signs agree."""

from collections import Counter

from .file_target import FileTarget, row_of
from .states import COUNTED, reasons, states
from .troubles import STORED_AS, is_incomplete

USERS_COLUMN = "mine"
USERS_COMMENT = "a note of the user's"


class Audit:
    """A look at one target that has caught up with `history`.

    `sink` is its part of the configuration, and `errors` the rows of `errors show`.
    """

    def __init__(self, target, history, sink, errors, has_metastore=False, in_order=True):
        self.target = target
        self.history = history
        self.sink = sink
        self.has_metastore = has_metastore
        self.arrange = list if in_order or not target.holds_rows else sorted

        self.states, self.reasons = states(target), reasons(target)
        self.held = target.tables()
        self.servers = target.servers() if isinstance(target, FileTarget) else {}
        self.names = sorted({*history.tables, *self.held, *self.states})
        self.matching = {name for name in self.held if self.matches(name)}

        self.errors = [row for row in errors if row["sink"] in (None, sink.get("name", sink["type"]))]
        self.letters = {row["object"] for row in self.errors if row["change"] == "record"}
        self.parked = {name for row in self.errors for name in names_in(row)}
        self.renamed = {name for row in self.errors if len(names_in(row)) == 2 for name in names_in(row)}
        self.unlisted = {row["object"] for row in self.errors if "." not in row["object"]}

    def having(self, state):
        return {name for name in self.states if self.states[name] == state}

    def counts(self):
        """A database that cannot be listed counts as one table that is behind."""
        counted = Counter([*self.states.values(), *["behind"] * len(self.unlisted)])
        return {state: counted[state] for state in COUNTED}

    # The model

    def shape_of(self, table):
        size = self.sink.get("string_size")
        stored = ((column, STORED_AS.get(kind, kind)) for column, kind in table.columns)
        return self.target.shape((c, f"varchar({size})" if size and k == "string" else k) for c, k in stored)

    def has_columns(self, name):
        if not (table := self.history.tables.get(name)):
            return False
        columns = (column for column in self.held[name] if column[0] != USERS_COLUMN)
        return self.arrange(columns) == self.arrange(self.shape_of(table))

    def matches(self, name):
        if not self.has_columns(name):
            return False
        if self.servers and self.servers[name] != self.sink["server"]:
            return False
        return self.target.comments(name).get(None, "") in (self.history.tables[name].comment, USERS_COMMENT)

    def true_states(self, name):
        """Those that `name` may have, going by the model and the target's own catalog. None is no row."""
        history = self.history
        table, is_held = history.tables.get(name), name in self.held
        is_kept = not table and self.sink.get("on_drop") == "keep"
        if not history.admits(name):
            return {None} if not is_held else {"excluded", "kept"} if is_kept else {"excluded"}
        if not table:
            state = None if not is_held else "kept" if is_kept else "behind"
        elif name in self.matching:
            state = "incomplete" if is_incomplete(table) else "synced"
        elif not is_held and name in history.unwatched and not self.has_metastore:
            state = None  # nothing has told the pipeline of it since the rules admitted it
        else:
            state = "behind"
        if name in history.discarded:
            return {None} if not is_held else {state, "behind"} if table else {"behind", "kept"}
        if is_held and not table and name in history.entangled:
            return {"behind", "kept"}  # the rules may have discarded that rename, or it has gone elsewhere
        return {state, "behind"} if name in self.outstanding() else {state}

    def outstanding(self):
        """The names that may be behind although they match."""
        history = self.history
        dropped_unwatched = (
            set() if self.has_metastore else history.unwatched & self.held.keys() - history.tables.keys()
        )
        return self.parked | history.unread | history.unshown | dropped_unwatched

    # The checks

    def check_states(self):
        for name in self.names:
            state, reason = self.states.get(name), self.reasons.get(name)
            assert state in self.true_states(name), self.describe(name)
            assert bool(reason) == (state in COUNTED), self.describe(name)

    def check_causes(self):
        """No table is behind without a cause. Only a metastore can mend what changed unwatched."""
        unwatched = set() if self.has_metastore else self.history.unwatched
        causes = (
            self.outstanding()
            | self.history.discarded
            | unwatched
            | (self.history.entangled - self.history.tables.keys())
        )
        for name in self.having("behind"):
            assert name in causes, self.describe(name)

    def check_errors(self):
        listed = {row["object"] for row in self.errors if row["change"] == "behind"} | self.parked
        behind = self.having("behind") - self.history.discarded
        assert behind - self.letters == listed - self.letters - self.unlisted
        assert all(row["reason"] for row in self.errors)

    def check_status(self, row):
        assert {state: row[state] for state in COUNTED} == self.counts()
        assert row["parked"] == sum(each["change"] != "behind" for each in self.errors)

    def needs_attention(self):
        return bool(self.errors or self.counts()["behind"])

    def check_diff(self, rows, changed_by_hand=()):
        """It lists what is behind or excluded, but may miss what is in a database that cannot be listed."""
        ours = (row for row in rows if row["sink"] in (None, self.sink.get("name", self.sink["type"])))
        listed = {"{objschema}.{objname}".format(**row) for row in ours if row["objname"]}
        missed = {name for name in self.history.admitted() if name not in self.states}
        expected = self.having("behind") | self.having("excluded") | missed | set(changed_by_hand)
        unseen = {name for name in expected if name.split(".")[0] in self.unlisted}
        assert expected - unseen <= listed <= expected, rows

    def check_reads(self):
        """file_fdw is stricter than other wrappers, so an error of its own counts as a wrong value."""
        history = self.history
        files = history.tables | history.remains
        self.target.write_files(files)
        for name in self.held:
            answer = self.target.read(name)
            is_fenced = "hcatsync has fenced" in answer
            is_unknown = name in history.unread and (name in history.unwatched or not self.has_metastore)
            if name not in files:
                assert is_fenced or "No such file" in answer, self.describe(name)
            elif not is_fenced or (name in self.matching and not is_unknown):
                assert answer == row_of(files[name]), self.describe(name)

    def check_target(self):
        self.check_states()
        self.check_errors()
        if isinstance(self.target, FileTarget):
            self.check_reads()

    def describe(self, name):
        return (
            f"{name} is {self.states.get(name)} ({self.reasons.get(name)}); the target has "
            f"{self.held.get(name)}, and Hive {self.history.tables.get(name)}"
        )


def names_in(row):
    """The tables that a parked change keeps from their definitions. That of a rename has two."""
    if row["change"] not in ("table", "drop_table", "constraints"):
        return []
    change = row["content"]
    return ["{database}.{table}".format(**each) for each in (change, change.get("former")) if each]


def errors_of(hcatsync):
    return hcatsync("errors", "show", "--format", "json").rows


def check_status(hcatsync, audits):
    result = hcatsync("status", "--format", "json", status=3 * any(a.needs_attention() for a in audits))
    for audit, row in zip(audits, result.rows, strict=True):
        audit.check_status(row)


def diff_of(hcatsync):
    result = hcatsync("diff", "--format", "json", status=None)
    assert result.status == (3 if result.rows else 0), result.log
    return result.rows
