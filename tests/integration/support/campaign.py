"""The stage for the fault campaign: a busy Hive, two targets with a user's belongings, and hcatsync.

PostgreSQL and the disks are real, and the metastore is a stand-in.
"""

import itertools
import json
import random
import re
import signal
import socket
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from fakes.metastore import StandInMetastore
from servers.process import LOOPBACK, free_port

from .audit import Audit, check_status, diff_of, errors_of
from .file_target import FileTarget
from .history import Belongings
from .pages import metrics
from .program import Hcatsync
from .relay import Relay
from .small_disk import SmallDisk
from .states import states
from .targets import PostgresTarget
from .troubles import TroubledHistory
from .user import User


class Tap(Relay):
    """While `trap` is set, it gets what clients send, and returns True for what it has dealt with."""

    def __init__(self, target_port):
        super().__init__(target_port)
        self.trap = None
        self.unheard = {}  # for a client, the answers that it did not get

    def send(self, data, client, server):
        trap = self.trap
        if not (trap and trap(data, client, server)):
            server.sendall(data)

    def answer(self, data, server, client):
        if client in self.unheard:
            self.unheard[client] += data
        else:
            client.sendall(data)

    def hang_up_on(self, client):
        self.unheard.setdefault(client, b"")
        with suppress(OSError):
            client.shutdown(socket.SHUT_WR)


def ends_by_itself(entry, history):
    """Whether a retry will soon apply this parked change, or discard it since the rules exclude it."""
    is_admitted = history.admits("{database}.{table}".format(**{"table": ""} | entry["change"]))
    return "lock" in entry["reason"] or entry["cause"] == "waiting" or not is_admitted


class Sink:
    """A database on the server's small disk, which hcatsync reaches through `tap`."""

    def __init__(self, name, server, tap):
        self.name = name
        self.tap = tap
        self.database = server.new_database("TABLESPACE small")
        self.target = (FileTarget if name == "foreign" else PostgresTarget)(self.database)
        self.options = {}  # those that a fault may change
        self.user = User(self.target)
        self.belongings = None
        self.viewed = {}

    def settings(self):
        dsn = self.database.dsn_for("sync", self.tap.port)
        return self.target.sink(
            name=self.name, dsn=dsn, timeout="1s", readers=self.user.readers(), **self.options
        )

    def furnish(self, history):
        self.belongings = Belongings(self.target, history)
        self.viewed = self.belongings.find_views()
        for table in history.admitted().values():
            table.precious |= table.number in {*self.belongings.rows, *self.viewed, *self.belongings.granted}

    def stored(self, space):
        if self.target.query("SELECT to_regclass('hcatsync.entries')") == [(None,)]:
            return []
        found = self.target.query("SELECT value FROM hcatsync.entries WHERE space = %s", space)
        return [json.loads(value) for (value,) in found]

    def ledger(self):
        return (self.stored("meta") or [{}])[0]

    def position(self):
        return self.ledger().get("sequence")

    def has_settled(self, history):
        ledger = self.ledger()
        if ledger.get("sequence") != len(history.events) or ledger.get("scanned_rules") != ledger["reviewed"]:
            return False
        unfinished = self.target.query("SELECT 1 FROM hcatsync.objects WHERE reason ~ 'not yet'")
        return not unfinished and not any(ends_by_itself(entry, history) for entry in self.stored("parked"))

    def audit(self, history, errors):
        in_order = not self.belongings.rows and not self.user.extended
        return Audit(self.target, history, self.settings(), errors, has_metastore=True, in_order=in_order)

    def check(self, audit):
        """A view on a foreign table stays with its name, and so may park that name.

        A string that `string_size` would cut may park a table with rows. Nothing else may.
        """
        audit.check_target()
        audit.check_causes()
        names = {table.number: name for name, table in audit.history.tables.items()}
        if self.target.holds_rows:
            filled = {number: names[number] for number in self.belongings.rows}
            assert audit.parked <= set(filled.values() if self.options.get("string_size") else ())
            assert self.belongings.find_rows() == filled
            assert self.belongings.find_views() == {number: names[number] for number in self.viewed}
        else:
            assert audit.parked <= set(self.viewed.values())
            assert self.belongings.find_views() == self.viewed
        granted = {names[number] for number in self.belongings.granted} - audit.parked
        assert {name for name in granted if not self.target.is_granted(name)} == set()
        self.user.check(audit)


class Node(Hcatsync):
    """hcatsync as on a machine of its own, with its state folder on a small disk."""

    def __init__(self, folder, stack):
        super().__init__(folder)
        self.port = free_port()
        state = folder / "hcatsync-state"
        state.mkdir()
        self.disk = stack.enter_context(SmallDisk(state, 1))
        self.launcher = self.disk.launcher
        stack.callback(self.end_daemons)

    def has_state_outage(self):
        return metrics(self.port).get('hcatsync_part_up{part="state"}') == 0

    def counts(self, sink):
        """{state: how many tables have it}, as the metrics say."""
        series = re.compile(rf'hcatsync_tables{{sink="{sink.name}",state="(\w+)"}}')
        return {found[1]: n for name, n in metrics(self.port).items() if (found := series.fullmatch(name))}

    def identity(self):
        marker = Path(self.disk.path, "format.json")
        return json.loads(marker.read_text())["node"] if marker.exists() else "not started"


class Campaign:
    def __init__(self, seed, server, folder, stack):
        self.random = random.Random(seed)
        self.history = TroubledHistory(seed)
        self.server = server
        self.tally = Counter()
        self.serials = itertools.count()
        self.next_burst_at = 0

        self.metastore = stack.enter_context(StandInMetastore())
        self.metastore_tap = stack.enter_context(Tap(self.metastore.port))
        self.sinks = [
            Sink(name, server, stack.enter_context(Tap(server.port))) for name in ("plain", "foreign")
        ]
        for sink in self.sinks:
            stack.callback(sink.database.drop)
            stack.callback(sink.target.close)
        self.random.shuffle(self.sinks)
        self.nodes = [Node(folder / name, stack) for name in ("first", "second")]
        self.daemon = None

    def configure(self, node):
        node.configure(
            *(sink.settings() for sink in self.sinks),
            source={"type": "notification-log", "poll": "50ms"},
            metastore={"uri": f"thrift://{LOOPBACK}:{self.metastore_tap.port}", "timeout": "1s"},
            rules=self.history.rules,
            max_drop_percent=100,
            batch={"events": self.random.choice([1, 3, 10000, 10000])},
            retry={"first": "20ms", "longest": "100ms"},
            lease="1s",
            top={"listen": f"{LOOPBACK}:{node.port}"},
        )

    def start(self, node):
        self.configure(node)
        return node.start()

    def restart(self):
        holders = {sink.ledger().get("lease_holder") for sink in self.sinks}
        self.daemon = self.start(self.nodes[0])
        self.await_leader(self.nodes[0], but=holders)

    @contextmanager
    def reconfiguring(self, *sinks):
        """What the block changes takes effect by a reload or by a restart, which `sinks` must act on."""
        self.settle()
        before = {sink: sink.ledger()["scanned_rules"] for sink in sinks or self.sinks}
        yield
        if self.random.random() < 0.5:
            self.configure(self.nodes[0])
            self.daemon.process.send_signal(signal.SIGHUP)
            self.tally["changes by reload"] += 1
        else:
            assert self.daemon.stop() == 0
            self.restart()
            self.tally["changes by restart"] += 1
        with self.history.setting(is_pinned=True):
            self.work_until(
                lambda: all(sink.ledger()["scanned_rules"] != old for sink, old in before.items()),
                "a reconcile",
            )
            self.settle()

    def reconcile(self):
        """A new rule sets one off, though it matches no table."""
        with self.reconfiguring():
            kept = [rule for rule in self.history.excluded if not rule.startswith("unused")]
            self.history.exclude([*kept, f"unused_{next(self.serials)}"])

    def await_leader(self, node, but=()):
        """Until a process on `node` holds the lease in both targets."""

        def leads():
            ledgers = [sink.ledger() for sink in self.sinks]
            return all(
                each.get("lease_node") == node.identity() and each.get("lease_holder") not in but
                for each in ledgers
            )

        self.daemon.until(leads, f"{node.folder.name} to lead")

    def begin(self):
        with self.history.setting(garbles=False):
            self.burst(20)
        self.restart()
        self.settle()
        for sink in self.sinks:
            sink.furnish(self.history)

    # Hive

    @contextmanager
    def in_hive(self):
        """The metastore shows what the block does to the history all at once."""
        with self.metastore.lock:
            yield self.history
            self.history.publish(self.metastore)

    def burst(self, count=None):
        with self.in_hive() as hive:
            hive.take()
            hive.grow(count or self.random.randint(1, 5))

    @contextmanager
    def new_table(self, database="a"):
        """One that Hive's other work spares for the length of the block, and that is then dropped."""
        name = f"{database}.odd_{next(self.serials)}"
        with self.in_hive() as hive:
            hive.create_one(name)
            hive.spared.add(name)
        yield name
        with self.in_hive() as hive:
            hive.spared.remove(name)
            hive.remove(name)

    def treasure(self):
        """The name of a table that the targets have as Hive has it, and that is precious from now on."""
        while not (names := sorted(self.having("synced"))):
            self.burst()
        name = self.random.choice(names)
        self.history.tables[name].precious = True
        return name

    def work_until(self, condition, what):
        """Keeps Hive busy until `condition()` holds, ever less so, since a slow machine has to catch up."""
        pauses = itertools.count(0.1, 0.05)

        def holds():
            if time.monotonic() > self.next_burst_at:
                self.next_burst_at = time.monotonic() + next(pauses)
                self.burst()
            return condition()

        self.daemon.until(holds, what)

    # What shows

    def logs(self, pattern):
        """A condition: the running process has logged a match since this call."""
        daemon, start = self.daemon, len(self.daemon.log)
        return lambda: re.search(pattern, daemon.log[start:])

    def settle(self):
        self.daemon.until(lambda: all(sink.has_settled(self.history) for sink in self.sinks), "catching up")

    def having(self, state):
        """The names that have it in both targets, once those have caught up."""
        self.settle()
        first, second = (states(sink.target) for sink in self.sinks)
        return {name for name in first if first[name] == second.get(name) == state}

    def check(self):
        """Returns an audit of each sink."""
        self.settle()
        node = self.nodes[0]
        errors, differences = errors_of(node), diff_of(node)
        audits = [sink.audit(self.history, errors) for sink in self.sinks]
        check_status(node, audits)
        for sink, audit in zip(self.sinks, audits, strict=True):
            sink.check(audit)
            audit.check_diff(differences, sink.user.changed(audit))
            self.tally.update(f"tables seen {state}" for state in audit.states.values())
        counts = [audit.counts() for audit in audits]
        self.daemon.until(
            lambda: [node.counts(sink) for sink in self.sinks] == counts, f"metrics of {counts}"
        )
        self.tally["comparisons with the model"] += 1
        return audits

    def end(self):
        """Once the user's views and rows are out of the way, only garbled events leave tables behind."""
        with self.reconfiguring():
            self.history.exclude([f"unused_{next(self.serials)}"])
        self.check()
        for sink in self.sinks:
            sink.belongings.remove()
        assert self.daemon.stop() == 0
        node = self.nodes[0]
        node.once(status=None)
        errors = errors_of(node)
        for sink in self.sinks:
            audit = sink.audit(self.history, errors)
            audit.check_target()
            assert not audit.parked and audit.having("behind") <= self.history.unread
        self.tally["events"] = self.history.count()
