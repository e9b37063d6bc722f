"""A stand-in for HiveServer2 without SASL, for the faults that a real one cannot be made to have.

Every table in it has the columns `id bigint` and `name string`. It evaluates no condition.
"""

import itertools
import re
import threading
from collections import Counter

from servers.process import LOOPBACK, free_port
from support.thrift_binary import REPLY, list_of, message

from .thrift_server import Listener, RawReply

OK = {1: {"rec": {1: {"i32": 0}}}}
RUNNING, FINISHED, CANCELED = 1, 2, 3
COLUMN_FIELDS = {"i64": 5, "str": 7}
# The number of each type, and the tag of its values.
TYPES = {"bigint": (4, "i64"), "string": (7, "str"), "binary": (9, "str")}


class HiveSQLException(Exception):
    """The call fails as Hive's do."""


def handle(number):
    return {"rec": {1: {"i64": number}}}


def column(tag, values):
    return {COLUMN_FIELDS[tag]: {"rec": {1: list_of(tag, values), 2: {"str": b""}}}}


def row_set(*columns):
    return {"rec": {1: {"i64": 0}, 2: list_of("rec", []), 3: list_of("rec", columns)}}


def result_schema(type_numbers):
    def description(number):
        entry = {1: {"rec": {1: {"i32": number}}}}
        return {1: {"str": "column"}, 2: {"rec": {1: list_of("rec", [entry])}}}

    return {2: {"rec": {1: list_of("rec", map(description, type_numbers))}}}


class StandInHiveServer2:
    """A table has `row_count` rows: (0, name_of(0)), (1, name_of(1)) and so on.

    `before` maps a method's name to a function of its request that runs first, and may raise or wait.
    `rewrite` maps one to a function that gets the bytes of its reply, and gives those to send.
    `calls` counts the calls that came, and `sessions` and `operations` hold those that are open.
    While `is_busy`, statements go on running.
    """

    def __init__(self):
        self.port = free_port()
        self.uri = f"thrift://{LOOPBACK}:{self.port}"
        self.listener = None
        self.row_count = 3
        self.name_of = "row {}".format
        self.is_busy = False
        self.before = {}
        self.rewrite = {}
        self.calls = Counter()
        self.numbers = itertools.count(1)
        self.sessions = {}
        self.operations = {}
        self.fetch_sizes = []
        self.ended = threading.Event()

    def __enter__(self):
        self.listener = Listener(self.port, self.answer)
        return self

    def __exit__(self, *_):
        self.ended.set()
        self.listener.stop()

    def cut(self):
        self.listener.cut()

    def hang(self, _request):
        """For `before`: the call is never answered."""
        self.ended.wait()
        raise RawReply(b"")

    def answer(self, method, sequence, arguments):
        self.calls[method] += 1
        request = arguments[1]
        try:
            self.before.get(method, lambda _: None)(request)
            reply = OK | getattr(self, method)(request)
        except HiveSQLException as error:
            reply = {1: {"rec": {1: {"i32": 3}, 5: {"str": error.args[0]}}}}
        except RawReply as raw:
            return raw.args[0]
        return self.rewrite.get(method, bytes)(message(REPLY, method, sequence, {0: {"rec": reply}}))

    def _find(self, request, known, kind):
        if request[1][1] not in known:
            raise HiveSQLException(f"Invalid {kind}Handle: {request[1][1]}")
        return known[request[1][1]]

    def _result_of(self, statement):
        """The type of each column, and the rows."""
        if statement.startswith("DESCRIBE"):
            return ["string"] * 3, iter([("id", "bigint", ""), ("name", "string", "")])
        makers = {"id": ("bigint", int), "name": ("binary", self.name_of)}  # a string is asked for as bytes
        chosen = [makers[name] for name in re.findall(r"`(\w+)`", statement.split(" FROM ")[0])]
        chosen = chosen or [makers["id"]]
        return [kind for kind, _ in chosen], ([make(i) for _, make in chosen] for i in range(self.row_count))

    # The methods of TCLIService

    def OpenSession(self, request):
        number = next(self.numbers)
        self.sessions[number] = request.get(2)
        return {2: {"i32": request[1]}, 3: handle(number)}

    def CloseSession(self, request):
        self._find(request, self.sessions, "Session")
        for number, operation in list(self.operations.items()):
            if operation["session"] == request[1][1]:
                del self.operations[number]
        del self.sessions[request[1][1]]
        return {}

    def GetInfo(self, request):
        self._find(request, self.sessions, "Session")
        return {2: {"rec": {1: {"str": "Apache Hive"}}}}

    def ExecuteStatement(self, request):
        self._find(request, self.sessions, "Session")
        number = next(self.numbers)
        types, rows = self._result_of(request[2])
        self.operations[number] = {"session": request[1][1], "types": types, "rows": rows, "state": FINISHED}
        return {2: handle(number)}

    def GetOperationStatus(self, request):
        operation = self._find(request, self.operations, "Operation")
        return {
            2: {"i32": RUNNING if self.is_busy and operation["state"] == FINISHED else operation["state"]}
        }

    def CancelOperation(self, request):
        self._find(request, self.operations, "Operation")["state"] = CANCELED
        return {}

    def CloseOperation(self, request):
        self._find(request, self.operations, "Operation")
        del self.operations[request[1][1]]
        return {}

    def GetResultSetMetadata(self, request):
        types = self._find(request, self.operations, "Operation")["types"]
        return result_schema(TYPES[kind][0] for kind in types)

    def FetchResults(self, request):
        operation = self._find(request, self.operations, "Operation")
        self.fetch_sizes.append(request[3])
        rows = list(itertools.islice(operation["rows"], request[3]))
        columns = [
            column(TYPES[kind][1], [row[i] for row in rows]) for i, kind in enumerate(operation["types"])
        ]
        return {2: {"tf": 0}, 3: row_set(*columns)}
