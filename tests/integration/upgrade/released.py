"""What a released hcatsync stored, put back as if it had stopped a short while ago.

record_release.py made the recording, and tests/data/upgrade/README.md says what it holds.
"""

import contextlib
import json
import re
import sqlite3
from datetime import datetime, timedelta, timezone

from support.following import Recorder
from support.program import DATA
from support.site import StandInHive
from support.targets import PostgresTarget, SqliteTarget

RECORDING = DATA / "upgrade" / "format-1"
POSTGRES = ["plain", "foreign"]
KINDS = [*POSTGRES, "sqlite"]
AGE = timedelta(days=2)
STILL_PARKED = 3  # the exit status of a run that leaves the recording's parked changes where they are
BEHIND = {"draft", "mine", "taken", "watched"}  # the tables of those changes


def unmarked_registry(old):
    """Without the time of the rows that gain a mark, or a note on the USAGE behind an imported grant."""
    changing = BEHIND | {"orders"}
    rows = old.target.registry().items()
    return {name: row | {"synced_at": None} if row["hive_table"] in changing else row for name, row in rows}


class Hive(StandInHive):
    """With the events that the stand-in does not log by itself."""

    def note(self, event_type, name, **body):
        self.events.append(self.log.add(event_type, name, **body))

    def note_constraint(self, event_type, key, table, name):
        _, rows = self.constraints["shop", table][name]
        self.note(event_type, f"shop.{table}", **{key: [json.dumps(row) for row in rows]})


def sink_of(kind, target, **options):
    grants = {"import_grants": ["hive"]} if target.has_grants else {}
    return target.sink(name=kind, **grants, **options)


def dump_sqlite(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        marks = [
            f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version")
        ]
        return "".join(f"{line}\n" for line in (*marks, *database.iterdump()))


def restore_sqlite(path, dump):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA synchronous = OFF; {dump}")


def dump_target(target):
    """Without pg_dump's comments, and the random key that it gives to psql."""
    if isinstance(target, SqliteTarget):
        return dump_sqlite(target.path)
    return re.sub(r"(?m)^(--.*|\\(un)?restrict .*|)\n", "", target.database.dump())


def dump_state(folder):
    """{file name: text}. A database is given as SQL, with `.sql` after its name."""
    databases = {f"{path.name}.sql": dump_sqlite(path) for path in folder.glob("*.db")}
    return databases | {path.name: path.read_text() for path in folder.iterdir() if path.suffix != ".db"}


class Recording:
    """Its files, with each reading of the release's clock moved so that the last is `age` ago."""

    def __init__(self, age=AGE):
        self.facts = json.loads((RECORDING / "recording.json").read_text())
        self.ended = datetime.fromisoformat(self.facts["ended"])
        self.shift = datetime.now(timezone.utc).replace(microsecond=0) - age - self.ended

    def move_milliseconds(self, found):
        """The times of Hive's events are years earlier, and stay."""
        is_ours = abs(int(found[0]) / 1000 - self.ended.timestamp()) < 3600
        return str(int(found[0]) + is_ours * (self.shift // timedelta(milliseconds=1)))

    def move_timestamp(self, found):
        return (datetime.fromisoformat(found[0]) + self.shift).isoformat(found[1])

    def text(self, name):
        text = re.sub(r"\b\d{13}\b", self.move_milliseconds, (RECORDING / name).read_text())
        return re.sub(r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d:\d\d", self.move_timestamp, text)

    def rows(self, name):
        return [json.loads(line) for line in self.text(name).splitlines()]

    def restore_hive(self, hive):
        hive.events = self.rows("events.jsonl")
        hive.log.events = list(hive.events)
        for row in self.rows("tables.jsonl"):
            key = tuple(row["name"].split("."))
            hive.tables[row["name"]] = json.dumps(row["table"])
            hive.constraints[key] = row["constraints"]
            hive.privileges[key] = set(map(tuple, row["privileges"]))

    def restore_state(self, folder):
        folder.mkdir()
        for path in (RECORDING / "state").iterdir():
            text = self.text(f"state/{path.name}")
            if path.suffix == ".sql":
                restore_sqlite(folder / path.stem, text)
            else:
                (folder / path.name).write_text(text)

    def restore_target(self, kind, place):
        """`place` is an empty PostgreSQL database, or the path for a SQLite file."""
        if kind == "sqlite":
            restore_sqlite(place, self.text("sqlite.sql"))
            return SqliteTarget(place)
        place.restore(self.text(f"{kind}.sql"))
        target = PostgresTarget(place)
        target.holds_rows = kind == "plain"
        return target


class Released:
    """The recorded pipeline, with one of its SQL sinks and its `exec` sink, whose output is in `given`."""

    def __init__(self, hcatsync, recording, kind, target, hive):
        self.hcatsync = hcatsync
        self.recording = recording
        self.kind = kind
        self.target = target
        self.hive = hive
        self.given = Recorder(hcatsync)
        self.state = hcatsync.folder / "hcatsync-state"
        recording.restore_hive(hive)
        recording.restore_state(self.state)
        self.configure()

    def configure(self, **pipeline):
        """The release was killed while it held the lease, so only its own state folder starts at once."""
        keys = {"source": {"type": "notification-log"}, "metastore": self.hive.block, "lease": "1h"}
        keys = {key: value for key, value in (keys | pipeline).items() if value}
        self.hcatsync.configure(sink_of(self.kind, self.target), self.given.sink, **keys)

    def printed(self, name):
        """What the release printed at its end, for these sinks: `errors`, `status` or `diff`."""
        rows = self.recording.rows(f"{name}.jsonl")
        return [row for row in rows if row["sink"] in (self.kind, "exec", None)]

    def dump(self):
        """All that is stored."""
        return {"target": dump_target(self.target)} | dump_state(self.state)


@contextlib.contextmanager
def restored(request, kind, age=AGE):
    """Gives a Released. `request` is pytest's, and `kind` one of KINDS."""
    hcatsync = request.getfixturevalue("hcatsync")
    place = hcatsync.folder / "target.db" if kind == "sqlite" else request.getfixturevalue("postgres")
    recording = Recording(age)
    with contextlib.closing(recording.restore_target(kind, place)) as target, Hive() as hive:
        yield Released(hcatsync, recording, kind, target, hive)
