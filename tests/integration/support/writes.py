"""The events by which Hive 3 and 4 tell of writes to a table that has no partitions."""

import json

from .events import Log, table_json

COLUMNS = ["id int"]
STORED = {"transient_lastDdlTime": "1700000000", "numFiles": "1", "totalSize": "10"}
ACID = STORED | {"transactional": "true"}


def with_write_id(table, write_id):
    more = {} if write_id is None else {"19": {"i64": write_id}}
    return json.dumps(json.loads(table) | more, separators=(",", ":"))


class WriteLog(Log):
    """`before` and `after` are a table's parameters, and the other options of table_json()."""

    def change(self, name, before, after, new_name=None, write_ids=(None, None), truncates=False):
        old, new = (
            with_write_id(table_json(each, **{"columns": COLUMNS} | options), write_id)
            for each, options, write_id in zip(
                (name, new_name or name), (before, after), write_ids, strict=True
            )
        )
        flag = json.dumps(truncates)
        return self.add(
            "ALTER_TABLE", name, new_name, tableObjBeforeJson=old, tableObjAfterJson=new, isTruncateOp=flag
        )

    def create_acid(self, name):
        return self.create(name, COLUMNS, **ACID)

    def rename_acid(self, name, new_name):
        return self.change(name, ACID, ACID, new_name)

    def count_files(self, name, stored=ACID):
        return self.change(name, stored, stored | {"numFiles": "2"})

    def of_transaction(self, event_type, **body):
        """Hive 3 puts a space for each name in the row."""
        event = self.add(event_type, " . ")
        event["message"] = json.dumps({"server": "", "servicePrincipal": ""} | body, separators=(",", ":"))
        return event

    def open(self, transaction):
        return self.of_transaction("OPEN_TXN", txnIds=None, fromTxnId=transaction, toTxnId=transaction)

    def allocate(self, name, *transactions, first_write_id=1):
        database, table = name.split(".")
        write_ids = list(range(first_write_id, first_write_id + len(transactions)))
        return self.of_transaction(
            "ALLOC_WRITE_ID_EVENT",
            dbName=database,
            tableName=table,
            txnIdList=transactions,
            writeIdList=write_ids,
        )

    def commit(self, transaction):
        return self.of_transaction("COMMIT_TXN", txnid=transaction)

    def abort(self, transaction):
        return self.of_transaction("ABORT_TXN", txnid=transaction)


class Refreshes:
    """A sink that keeps its position, and tells which refreshes it was given."""

    def __init__(self, hcatsync):
        self.path = hcatsync.folder / "changes.jsonl"
        self.path.touch()
        self.sink = {"type": "exec", "command": ["sh", "-c", f"cat >> {self.path.name}"]}
        self.taken = 0

    def take(self):
        """The names, since the last call."""
        changes = [json.loads(line) for line in self.path.read_text().splitlines()]
        first, self.taken = self.taken, len(changes)
        return [
            f"{each['database']}.{each['table']}" for each in changes[first:] if each["change"] == "refresh"
        ]
