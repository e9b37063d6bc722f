"""Seeded histories of a small Hive, with a model of what a target should then hold.

The names are few, so that they are reused all the time.
"""

import os
import random
from dataclasses import dataclass, field

from .events import Log

RULES = {"exclude": "hidden"}
NAMES = ["a.t", "a.u", "a.v", "a.w", "b.t", "b.u", "b.v", "hidden.t", "hidden.u"]
TYPES = ["int", "bigint", "string", "varchar(5)", "date", "decimal(9,2)"]
WIDER = {"int": "bigint", "varchar(5)": "varchar(50)", "decimal(9,2)": "decimal(12,2)"}


def seeds(count):
    """range(count), unless HCATSYNC_SEEDS holds another count, or FIRST:END."""
    return range(*map(int, os.environ.get("HCATSYNC_SEEDS", str(count)).split(":")))


@dataclass
class Table:
    number: int  # stays with it through renames
    columns: list = field(default_factory=lambda: [("id", "int")])  # `id` is never dropped
    comment: str = ""
    precious: bool = False  # later events lose nothing that is in it

    # Only a MixedHistory changes these.
    readers: list | None = None  # None until a change has said who may read it
    constraints: list = field(default_factory=list)
    is_refreshed: bool = False
    rows: dict = field(default_factory=dict)

    @property
    def options(self):
        return {"comment": self.comment} if self.comment else {}


class History(Log):
    types = TYPES

    def __init__(self, seed):
        super().__init__()
        self.random = random.Random(seed)
        self.tables = {}
        # Only a TroubledHistory has any of these names.
        self.remains = {}  # the dropped tables whose files are still there, as an external table's are
        self.unread = set()  # their last event is garbled
        self.unshown = set()  # the metastore fails to show them, or did until it was last asked
        self.discarded = set()  # the user has discarded what kept them behind
        self.entangled = set()  # they have been part of a parked rename
        self.unwatched = set()  # the rules have excluded them at some time since their last event

    def count(self):
        """How many events there have been."""
        return len(self.events)

    def admits(self, name):
        return not name.startswith("hidden.")

    def admitted(self):
        return {name: table for name, table in self.tables.items() if self.admits(name)}

    def steps(self):
        """What may happen next, each with its weight."""
        return {
            self.create_one: 5,
            self.alter_one: 6,
            self.rename_one: 4,
            self.swap_two: 2,
            self.replace_one: 1,
            self.overwrite_one: 1,
            self.drop_one: 2,
            self.refresh_one: 1,
            self.drop_a_database: 0.3,
        }

    def grow(self, count):
        """Adds at least `count` events, and returns them."""
        steps = self.steps()
        while len(self.events) < self.taken + count:
            self.random.choices(list(steps), list(steps.values()))[0]()
        return self.take()

    def pick(self, condition=lambda table: True):
        return self.random.choice([name for name, table in self.tables.items() if condition(table)] or [None])

    def pick_expendable(self):
        return self.pick(lambda table: not table.precious)

    def pick_free(self):
        return self.random.choice([name for name in NAMES if name not in self.tables] or [None])

    def may_move(self, name, new_name):
        if not name or not new_name or name == new_name:
            return False
        return not self.tables[name].precious or (self.admits(name) and self.admits(new_name))

    def move(self, name, new_name):
        table = self.tables[new_name] = self.tables.pop(name)
        self.rename(name, new_name, table.columns, **table.options)

    def remove(self, name):
        del self.tables[name]
        self.drop(name)

    def mutate(self, table):
        columns, choose = table.columns, self.random.choice
        at = self.random.randrange(len(columns))
        name, kind = columns[at]
        unused = [f"c{n}" for n in range(6) if f"c{n}" not in dict(columns)]
        harmless = ["append", "insert", "widen", "shuffle", "comment"]
        match choose(harmless if table.precious or name == "id" else [*harmless, "drop", "drop", "retype"]):
            case "append" if unused:
                columns.append((choose(unused), choose(self.types)))
            case "insert" if unused:
                columns.insert(at, (choose(unused), choose(self.types)))
            case "widen":
                columns[at] = (name, WIDER.get(kind, kind))
            case "shuffle":
                self.random.shuffle(columns)
            case "drop":
                del columns[at]
            case "retype":
                columns[at] = (name, choose(self.types))
            case _:
                table.comment = choose(["", f"as of {len(self.events)}"])

    def create_one(self, name=None):
        if name := name or self.pick_free():
            table = self.tables[name] = Table(self.count() + 1)
            for _ in range(4):
                self.mutate(table)
            self.create(name, table.columns, **table.options)

    def alter_one(self):
        if name := self.pick():
            self.mutate(self.tables[name])
            self.move(name, name)

    def rename_one(self):
        name, new_name = self.pick(), self.pick_free()
        if self.may_move(name, new_name):
            if self.random.random() < 0.3:
                self.mutate(self.tables[name])
            self.move(name, new_name)

    def swap_two(self):
        first, second = self.pick(), self.pick()
        if self.may_move(first, second) and self.may_move(second, first):
            self.move(first, "a.tmp")
            self.move(second, first)
            self.move("a.tmp", second)

    def replace_one(self):
        staged, live = self.pick(), self.pick_expendable()
        if self.may_move(staged, live):
            self.remove(live)
            self.move(staged, live)

    def overwrite_one(self):
        if name := self.pick_expendable():
            self.remove(name)
            self.create_one(name)

    def drop_one(self):
        if name := self.pick_expendable():
            self.remove(name)

    def refresh_one(self):
        if name := self.pick():
            self.add_partition(name)

    def drop_a_database(self):
        names = [name for name in self.tables if name.startswith("b.")]
        if not any(self.tables[name].precious for name in names):
            for name in names:
                self.remove(name)
            self.drop_database("b")
            self.create_database("b")


class MixedHistory(History):
    """Half of it is change JSON, and it has grants, constraints, more refreshes and, if asked, rows."""

    ROLES = ["analyst", "etl"]
    ROW_COLUMNS = [{"name": "id", "type": "int", "key": True}, {"name": "v", "type": "string"}]

    def __init__(self, seed, has_rows=False):
        super().__init__(seed)
        self.has_rows = has_rows
        self.latest = None
        self.just_granted = set()  # the numbers of the tables that were not renamed since their last grants

    def steps(self):
        more = {self.refresh_one: 4, self.grant_one: 5, self.constrain_one: 3}
        return super().steps() | more | ({self.write_a_row: 14} if self.has_rows else {})

    def pick(self, condition=lambda table: True):
        """Often the table of the last step, since the fold acts on what happens to one table."""
        again = [name for name, table in self.tables.items() if table is self.latest and condition(table)]
        name = again[0] if again and self.random.random() < 0.5 else super().pick(condition)
        self.latest = self.tables.get(name)
        return name

    def tosses_json(self):
        return self.random.random() < 0.5

    def add_change(self, kind, name, **more):
        self.events.append({"change": kind, **name_keys(name), "version": len(self.events) + 1, **more})

    def define(self, name, **more):
        table = self.tables[name]
        columns = [{"name": column, "type": kind} for column, kind in table.columns]
        self.add_change("table", name, columns=columns, owner="etl", **table.options, **more)

    def create(self, name, columns, **options):
        if self.tosses_json():
            self.define(name)
        else:
            super().create(name, columns, **options)

    def rename(self, name, new_name, columns, **options):
        table = self.tables[new_name]
        if name != new_name:
            self.just_granted.discard(table.number)
        if not self.admits(name):  # a sink has heard nothing of it
            table.readers, table.constraints, table.is_refreshed, table.rows = None, [], False, {}
        if self.tosses_json():
            self.define(new_name, **({"former": name_keys(name)} if name != new_name else {}))
        else:
            super().rename(name, new_name, columns, **options)

    def drop(self, name):
        if self.tosses_json():
            self.add_change("drop_table", name)
        else:
            super().drop(name)

    def add_partition(self, name):
        self.tables[name].is_refreshed = True
        if self.tosses_json():
            self.add_change("refresh", name)
        else:
            super().add_partition(name)

    def some_of(self, choices):
        return [choice for choice in choices if self.random.random() < 0.5]

    def grant_one(self):
        if name := self.pick():
            readers = self.tables[name].readers = self.some_of(self.ROLES)
            self.just_granted.add(self.tables[name].number)
            self.define(name, hive_grants=[{"kind": "role", "name": r, "select": True} for r in readers])

    def constrain_one(self):
        if name := self.pick():
            table = self.tables[name]
            kinds = self.some_of(["not_null", self.random.choice(["primary_key", "unique"])])
            constraints = [{"name": f"{k}_{table.number}", "kind": k, "columns": ["id"]} for k in kinds]
            table.constraints = sorted(each["name"] for each in constraints)
            self.add_change("constraints", name, constraints=constraints)

    def write_a_row(self):
        if not (name := self.pick()):
            return
        rows, key = self.tables[name].rows, self.random.choice("12")
        match self.random.choices(["write", "touch", "drop", "truncate"], [6, 2, 1, 1])[0]:
            case "truncate":
                rows.clear()
                self.add_change("truncate", name)
            case "drop":
                rows.pop(key, None)
                self.add_change("drop_row", name, columns=self.ROW_COLUMNS, values=[key, None])
            case "touch" if key in rows:
                self.add_change("row", name, columns=self.ROW_COLUMNS, values=[key, {"unchanged": True}])
            case _:
                rows[key] = f"as of {len(self.events)}"
                self.add_change("row", name, columns=self.ROW_COLUMNS, values=[key, rows[key]])

    def expected(self):
        """What replay() should give."""
        return {name: state_of(table) for name, table in self.admitted().items()}


def name_keys(name):
    return dict(zip(["database", "table"], name.split(".", 1), strict=True))


def state_of(table):
    return {key: value for key, value in vars(table).items() if key not in ("number", "precious")}


def replay(changes):
    """{name: its state} for a reader that obeys each change in turn, as the command of `exec` would."""
    tables = {}
    for change in changes:
        if "table" not in change:
            continue
        name = "{database}.{table}".format(**change)
        if "former" in change:
            tables[name] = tables.pop("{database}.{table}".format(**change["former"]))
        table = tables.setdefault(name, Table(0))
        match change:
            case {"change": "table"}:
                table.columns = [(column["name"], column["type"]) for column in change["columns"]]
                table.comment = change.get("comment", "")
                if "hive_grants" in change:
                    table.readers = sorted(grant["name"] for grant in change["hive_grants"])
            case {"change": "drop_table"}:
                del tables[name]
            case {"change": "refresh"}:
                table.is_refreshed = True
            case {"change": "constraints"}:
                table.constraints = sorted(each["name"] for each in change["constraints"])
            case {"change": "truncate"}:
                table.rows.clear()
            case {"change": "drop_row", "values": [key, *_]}:
                table.rows.pop(key, None)
            case {"change": "row", "values": [key, value]} if value != {"unchanged": True}:
                table.rows[key] = value
    return {name: state_of(table) for name, table in tables.items()}


def assert_follows(target, history, but=(), in_order=True):
    """The target holds the admitted tables and no others, apart from the names in `but`."""
    arrange = list if in_order else sorted
    expected = {name: table for name, table in history.admitted().items() if name not in but}
    found = {name: arrange(shape) for name, shape in target.tables().items() if name not in but}
    assert found == {name: arrange(target.shape(table.columns)) for name, table in expected.items()}
    assert set(target.registry()) - set(but) == set(expected)
    for name, table in expected.items():
        assert target.comments(name).get(None, "") == table.comment, name


class Belongings:
    """The rows, grants and views that a user puts on a target that has caught up with `history`."""

    VALUES = {"int": 70000, "bigint": 2**40, "string": "not a number", "varchar(5)": "007"}

    def __init__(self, target, history, has_views=True):
        self.target = target
        self.rows = {}  # these three by the table's number
        self.views = {}
        self.granted = set()
        for name, table in history.admitted().items():
            has_row, has_view, has_grant = (history.random.random() < 0.5 for _ in range(3))
            if has_row and target.holds_rows:
                values = {column: self.VALUES[kind] for column, kind in table.columns if kind in self.VALUES}
                self.rows[table.number] = values | {"id": table.number}
                target.insert(name, **self.rows[table.number])
            if has_view and has_views:
                self.views[table.number] = f"mine.on_{table.number}"
                target.create_view(
                    self.views[table.number], name, "id", *dict(table.columns[-1:]).keys() - {"id"}
                )
            if has_grant and target.has_grants:
                self.granted.add(table.number)
                target.grant(name)

    def find_rows(self):
        """{number: the table that has its row}. Fails if a row or one of its values is lost."""
        places = [
            (n, name) for name in self.target.tables() if self.rows for (n,) in self.target.rows(name, "id")
        ]
        assert sorted(number for number, _ in places) == sorted(self.rows)
        for number, name in places:
            [stored] = self.target.rows(name, *self.rows[number])
            assert all(
                v == kept or str(v) == kept
                for v, kept in zip(self.rows[number].values(), stored, strict=True)
            )
        return dict(places)

    def find_views(self):
        """{number: the table that its view reads}. Fails if a view is lost or broken."""
        return {number: self.target.source_of(view) for number, view in self.views.items()}

    def remove(self):
        for name in self.find_rows().values():
            self.target.delete_rows(name)
        for view in self.views.values():
            self.target.drop_view(view)
