"""Histories that a target cannot always follow: events are garbled, types are odd and the rules change."""

from contextlib import contextmanager

from .events import table_json
from .history import TYPES, History

UNKNOWN = "geometry"
BROKEN_NESTED = "struct<a:"
UNTOLD = "<derived from deserializer>"  # what Hive stores for a type that only the serde knows
STORED_AS = {UNKNOWN: "string", UNTOLD: "string", BROKEN_NESTED: "variant"}


def is_incomplete(table):
    return UNTOLD in dict(table.columns).values()


class TroubledHistory(History):
    types = TYPES * 4 + list(STORED_AS)

    def __init__(self, seed):
        super().__init__(seed)
        self.excluded = []  # schemas and tables, beside `hidden`
        self.spared = set()  # names that no step picks
        self.is_pinned = False  # precious tables keep their names
        self.garbles = True  # now and then
        self.is_garbling = False
        self.forgotten = 0  # events that the log has lost
        self.clock = 0  # seconds that are added to each event's time

    # The rules

    @property
    def rules(self):
        return {"exclude": ["hidden", *self.excluded]}

    def admits(self, name):
        return super().admits(name) and not {name, name.split(".")[0]} & set(self.excluded)

    def exclude(self, rules):
        """In place of the last ones."""
        self.excluded = list(rules)
        self.unwatched |= {name for name in {*self.tables, *self.unread} if not self.admits(name)}

    def exclude_some(self):
        """At least one table that was admitted, if there is any."""
        name = self.random.choice(list(self.admitted()) or ["b.t"])
        self.exclude(["b"] if name.startswith("b.") else [name, "b.v"])

    def admit_all(self):
        self.exclude([])

    # The log

    def count(self):
        return self.forgotten + len(self.events)

    def add(self, event_type, name, new_name=None, **body):
        if event_type.endswith("_TABLE"):
            names = {name, new_name or name}
            self.remains.pop(new_name or name, None)
            self.unread = self.unread | names if self.is_garbling else self.unread - names
            self.unwatched = self.unwatched - names | {each for each in names if not self.admits(each)}
        event = super().add(
            event_type, name, new_name, **dict.fromkeys(body, "{") if self.is_garbling else body
        )
        event["eventTime"] += self.forgotten + self.clock
        return event

    def lose_events_after(self, event_id):
        """Their ids are given out again. The tables stay as they are."""
        self.forgotten += len(self.events) - event_id
        del self.events[event_id:]
        self.taken = event_id

    def publish(self, metastore):
        metastore.log, metastore.events = self, self.events
        metastore.tables = {
            name: table_json(name, table.columns, **table.options) for name, table in self.tables.items()
        }

    # The steps

    def steps(self):
        return super().steps() | {self.garble_one: 2 * self.garbles}

    def pick(self, condition=lambda table: True):
        spared = [self.tables[name].number for name in self.spared]
        return super().pick(lambda table: table.number not in spared and condition(table))

    def may_move(self, name, new_name):
        """A precious table would be left behind by a rename that hcatsync does not learn of in time."""
        is_risky = self.is_pinned or self.is_garbling
        return super().may_move(name, new_name) and not (is_risky and self.tables[name].precious)

    def remove(self, name):
        """While the log may be lost, nothing can tell hcatsync what columns a dropped table's files have."""
        table = self.tables[name]
        super().remove(name)
        if not self.is_pinned:
            self.remains[name] = table

    def drop_a_database(self):
        if not self.spared:
            super().drop_a_database()

    def garble_one(self):
        with self.setting(is_garbling=True):
            self.random.choice([self.create_one, self.alter_one, self.alter_one, self.rename_one])()

    def append_column(self, name, kind="int"):
        self.tables[name].columns.append((f"x{self.count()}", kind))
        self.move(name, name)

    @contextmanager
    def setting(self, **values):
        """Gives attributes those values for the length of a block."""
        before = {key: getattr(self, key) for key in values}
        vars(self).update(values)
        yield
        vars(self).update(before)
