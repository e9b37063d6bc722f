"""DDL through Hive's own Java client, HiveMetaStoreClient. Get one from Metastore.client().

    hive.create_database("sales")
    hive.create_table("sales", "orders", [("id", "bigint"), ("note", "string", "a comment")])
    hive.rename_table("sales", "orders", "default", "old_orders")
    hive.events(after=0), hive.catalog()

A call waits for a metastore that is down, and reconnects after a restart. What Hive refuses raises
HiveError; so does a call that a restart cuts short, and that one may or may not have taken effect.
call() reaches any other method of the client. Thrift structs are dicts keyed by field name.
"""

import json
import os
import subprocess
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import hive_structs as structs
from .hive_structs import Column, Struct
from .process import spawn

_EVENT_KEYS = "eventId eventTime eventType catName dbName tableName message messageFormat"
_MOST_EVENTS = 1_000_000  # Asked for no limit, Hive 3 sets one that MySQL's driver refuses.
_ACID_WRITER = ["HIVEFULLACIDWRITE", "HIVEMANAGEDINSERTWRITE", "HIVEBUCKET2", "EXTWRITE", "EXTREAD"]


class HiveError(Exception):
    """`kind` is the Java exception's simple name, such as NoSuchObjectException."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(f"{kind}: {message}")
        self.kind = kind


def _without_catalog(value: Any) -> Any:
    """Catalogs came with Hive 3."""
    if isinstance(value, dict):
        return {key: item for key, item in value.items() if key != "catName"}
    return [_without_catalog(item) for item in value] if isinstance(value, list | tuple) else value


class HiveClient:
    user = "etl"

    def __init__(self, command: list[str], folder: Path, version: int) -> None:
        self._version = version
        self._log_path = folder / "client.log"
        self._lock = threading.RLock()
        with self._log_path.open("ab") as log:
            self._process = spawn(
                command,
                cwd=folder,
                env=os.environ | {"HADOOP_USER_NAME": self.user},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def __enter__(self) -> "HiveClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, method: str, *arguments: Any) -> Any:
        if self._version == 2:
            arguments = _without_catalog(arguments)
        with self._lock:
            request = json.dumps({"method": method, "arguments": arguments})
            print(request, file=self._process.stdin, flush=True)
            line = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"Hive's client died:\n{self._log_path.read_text(errors='replace')[-6000:]}")
        reply = json.loads(line)
        if "error" in reply:
            raise HiveError(reply["error"], reply["message"])
        return reply["result"]

    # Databases

    def create_database(self, name: str, **fields: Any) -> None:
        """`fields` are Thrift's: description, locationUri, parameters, ownerName, catalogName."""
        self.call("createDatabase", {"name": name, "ownerName": self.user, "ownerType": "USER"} | fields)

    def alter_database(self, name: str, **fields: Any) -> None:
        self.call("alterDatabase", name, self.call("getDatabase", name) | fields)

    def drop_database(self, name: str, cascade: bool = False) -> None:
        self.call("dropDatabase", name, True, False, cascade)

    def databases(self) -> list[str]:
        return sorted(self.call("getAllDatabases"))

    # Tables and views

    def create_table(self, db: str, name: str, columns: Iterable[Column], **options: Any) -> None:
        """For the options, see hive_structs.table(). Hive 4 makes a table external unless it is ACID."""
        table = structs.table(db, name, columns, **{"owner": self.user} | options)
        if self._version < 4 or not options.get("transactional"):
            self.call("createTable", table)
            return
        with self._lock:  # Only for this call, because capabilities change what a client reads.
            self.call("setProcessorCapabilities", _ACID_WRITER)
            try:
                self.call("createTable", table)
            finally:
                self.call("setProcessorCapabilities", None)

    def create_view(self, db: str, name: str, columns: Iterable[Column], text: str, **options: Any) -> None:
        self.call("createTable", structs.view(db, name, columns, text, **{"owner": self.user} | options))

    def table(self, db: str, name: str) -> Struct:
        return self.call("getTable", db, name)

    def tables(self, db: str) -> list[str]:
        return sorted(self.call("getAllTables", db))

    def alter_table(
        self,
        db: str,
        name: str,
        *,
        columns: Iterable[Column] | None = None,
        comment: str | None = None,
        location: str | None = None,
        parameters: Mapping[str, str | None] | None = None,
        **fields: Any,
    ) -> None:
        """Replace the columns, set parameters (None removes one) or set Thrift fields, such as owner.

        Hive refuses to narrow the type at a column's position unless the metastore has
        metastore.disallow.incompatible.col.type.changes turned off.
        """
        table = self.table(db, name) | fields
        if columns is not None:
            table["sd"]["cols"] = structs.fields(columns)
        if location is not None:
            table["sd"]["location"] = location
        if comment is not None:
            table["parameters"]["comment"] = comment
        merged = table["parameters"] | dict(parameters or {})
        table["parameters"] = {key: value for key, value in merged.items() if value is not None}
        self.call("alter_table", db, name, table)

    def rename_table(self, db: str, name: str, new_db: str, new_name: str) -> None:
        self.alter_table(db, name, dbName=new_db, tableName=new_name)

    def drop_table(self, db: str, name: str) -> None:
        """Drops a view too."""
        self.call("dropTable", db, name, True, False)

    # Partitions and data

    def add_partition(self, db: str, name: str, values: Sequence[str]) -> None:
        storage = self.table(db, name)["sd"] | {"location": None}
        partition = {"dbName": db, "tableName": name, "values": values, "sd": storage, "parameters": {}}
        self.call("add_partition", partition)

    def drop_partition(self, db: str, name: str, values: Sequence[str]) -> None:
        self.call("dropPartition", db, name, values, True)

    def insert(
        self, db: str, name: str, partition: Sequence[str] | None = None, replace: bool = False
    ) -> None:
        """Report an insert, as a query engine does once it has written its files."""
        data = {"insertData": {"filesAdded": []} | ({"replace": replace} if self._version > 2 else {})}
        request = {"successful": True, "data": data, "dbName": db, "tableName": name}
        self.call("fireListenerEvent", request | {"partitionVals": partition})

    # Constraints. Each takes the flags enable, validate and rely.

    def add_primary_key(self, db: str, table: str, name: str, columns: Sequence[str], **flags: bool) -> None:
        rows = structs.constraint(db, table, columns, numbered=True, **flags)
        self.call("addPrimaryKey", [row | {"pk_name": name} for row in rows])

    def add_unique(self, db: str, table: str, name: str, columns: Sequence[str], **flags: bool) -> None:
        rows = structs.constraint(db, table, columns, numbered=True, **flags)
        self.call("addUniqueConstraint", [row | {"uk_name": name} for row in rows])

    def add_not_null(self, db: str, table: str, name: str, column: str, **flags: bool) -> None:
        (row,) = structs.constraint(db, table, [column], **flags)
        self.call("addNotNullConstraint", [row | {"nn_name": name}])

    def add_default(self, db: str, table: str, name: str, column: str, value: str, **flags: bool) -> None:
        (row,) = structs.constraint(db, table, [column], **flags)
        self.call("addDefaultConstraint", [row | {"dc_name": name, "default_value": value}])

    def add_check(self, db: str, table: str, name: str, column: str, test: str, **flags: bool) -> None:
        (row,) = structs.constraint(db, table, [column], **flags)
        self.call("addCheckConstraint", [row | {"dc_name": name, "check_expression": test}])

    def add_foreign_key(
        self,
        db: str,
        table: str,
        name: str,
        columns: Sequence[str],
        parent: tuple[str, str, Sequence[str]],
        **flags: bool,
    ) -> None:
        """`parent` is (database, table, columns), and must have that primary key."""
        rows = structs.foreign_key((db, table, columns), parent, **flags)
        self.call("addForeignKey", [row | {"fk_name": name} for row in rows])

    def drop_constraint(self, db: str, table: str, name: str) -> None:
        self.call("dropConstraint", db, table, name)

    # Privileges. A principal's `kind` is USER, ROLE or GROUP.

    def create_role(self, name: str) -> None:
        self.call("create_role", {"roleName": name, "createTime": 0, "ownerName": self.user})

    def grant(
        self, db: str, table: str, privilege: str, to: str, kind: str = "USER", grantable: bool = False
    ) -> None:
        self.call("grant_privileges", structs.privilege(db, table, privilege, to, kind, self.user, grantable))

    def revoke(self, db: str, table: str, privilege: str, holder: str, kind: str = "USER") -> None:
        self.call(
            "revoke_privileges", structs.privilege(db, table, privilege, holder, kind, self.user), False
        )

    # Reading back

    def current_event_id(self) -> int:
        return self.call("getCurrentNotificationEventId")["eventId"]

    def events(self, after: int = 0) -> list[Struct]:
        """The log's rows after an id. Hive's client raises HiveError if some of them were purged."""
        rows = self.call("getNextNotification", after, _MOST_EVENTS, None).get("events", [])
        return [{key: row.get(key) for key in _EVENT_KEYS.split()} for row in rows]

    def dump_events(self, path: Path, after: int = 0) -> None:
        """Write events() as JSON Lines."""
        lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in self.events(after))
        path.write_text("".join(lines))

    def catalog(self) -> Struct:
        """The default catalog's tables and databases, in the shape of tests/data/*/catalog.json."""
        names = self.databases()
        return {
            "tables": [structs.describe_table(self.table(db, t)) for db in names for t in self.tables(db)],
            "databases": [structs.describe_database(self.call("getDatabase", db)) for db in names],
        }
