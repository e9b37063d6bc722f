"""Input far past a limit is refused by name, in 256 MB of address space."""

import base64
import gzip
import json
import struct
import subprocess
from contextlib import suppress

import pytest
from fakes.thrift_server import RawReply
from support.events import Log
from support.program import IS_SANITIZED, PROGRAM
from support.thrift_binary import REPLY, message

MIB = 1 << 20
DEEP = 1_000_000


@pytest.fixture
def capped(hcatsync):
    """A sanitizer maps terabytes, so its builds show only the refusal."""
    hcatsync.launcher = [] if IS_SANITIZED else ["prlimit", f"--as={256 * 10**6}"]
    hcatsync.configure({"type": "dry-run", "format": "json"})
    return hcatsync


def line(event):
    return json.dumps(event).encode() + b"\n"


GOOD = line(Log().create("s.good", ["id int"]) | {"eventId": 1000})


def gzip_bomb():
    packed = gzip.compress(b'{"db":"s","table":"bad","x":"' + b" " * (300 * MIB), compresslevel=1)
    event = Log().create("s.bad", ["id int"])
    return line(event | {"message": base64.b64encode(packed).decode(), "messageFormat": "gzip(json-2.0)"})


def with_table(text):
    return line(Log().add("CREATE_TABLE", "s.bad", tableObjJson=text))


def with_parameter(key, text):
    return line(
        Log().create("s.bad", ["col array<string>"], **{key: text, "spark.sql.sources.provider": "x"})
    )


RECORDS = {
    "gzip bomb": (gzip_bomb, "32 MiB"),
    "deep record": (lambda: b'{"a":' + b"[" * DEEP + b"]" * DEEP + b"}\n", "nested"),
    "deep table": (lambda: with_table('{"1":{"rec":' * 100_000), "nested"),
    "deep type": (lambda: line(Log().create("s.bad", [("c", "array<" * 100_000)])), "nested"),
    "deep Spark schema": (lambda: with_parameter("spark.sql.sources.schema", "[" * DEEP), "nested"),
    "millions of values": (lambda: with_table('{"1":{"lst":["i32",5000000' + ",1" * 5_000_000), "values"),
    "long name": (lambda: line(Log().create("s." + "t" * MIB, ["id int"])), "384 bytes"),
}


@pytest.mark.parametrize("kind", RECORDS)
def test_a_record_past_a_limit_is_parked(capped, kind):
    make, cause = RECORDS[kind]
    result = capped.once(make() + GOOD, status=3)
    assert [row["table"] for row in result.rows] == ["good"]
    assert cause in capped.parked()[0]["reason"]


def test_an_endless_record_is_refused_before_it_ends(capped):
    daemon = capped.start()
    daemon.feed(b'{"message":"')
    for _ in range(20):
        daemon.feed(b"x" * MIB)
    daemon.until_logged("stdin line 1")
    for _ in range(0 if IS_SANITIZED else 400):
        daemon.feed(b"x" * MIB)
    daemon.feed(b'"}\n' + GOOD)
    daemon.until(lambda: '"good"' in daemon.out_path.read_text(), "the record after it")


@pytest.mark.parametrize("start", [b"", b"[", b'{"a"x'], ids=["bare", "in an array", "in an object"])
def test_an_endless_broken_line_ends_the_run(capped, start):
    daemon = capped.start()
    with suppress(BrokenPipeError):
        daemon.feed(start)
        for _ in range(20):
            daemon.feed(b"x" * MIB)
    assert daemon.wait() == 1
    assert "stdin line 1" in daemon.log


def test_large_records_within_the_limits_fit_too(capped):
    log = Log()
    for number in range(2 if IS_SANITIZED else 8):
        log.create(f"s.t{number}", ["id int"], padding="x" * (15 * MIB))
    assert len(capped.once(log.events).rows) == len(log.events)


def test_a_huge_thrift_length(capped, stand_in):
    def answer(_):
        raise RawReply(
            message(REPLY, "get_all_databases", 2, {})[:-1] + struct.pack(">bhi", 11, 0, 2**31 - 1)
        )

    stand_in.before["get_all_databases"] = answer
    capped.configure({"type": "dry-run"}, metastore=stand_in.block, retry={"give_up": "1ms"})
    assert "longer than the limit" in capped("sync", status=1).log


def test_a_yaml_alias_bomb(capped):
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]" for n in range(1, 30)]
    capped.config.write_text("\n".join(["l0: &l0 [x]", *levels]))
    assert "pipeline.yaml:1" in (log := capped("validate", status=2).log) and "anchor" in log


@pytest.mark.parametrize(("text", "cause"), [("[" * 500_000, "nested"), ("#" * 2 * MIB, "1 MiB")], ids=len)
def test_a_deep_or_huge_configuration(capped, text, cause):
    capped.config.write_text(text)
    assert cause in capped("validate", status=2).log


def test_a_configuration_that_never_ends(capped):
    command = [*capped.launcher, PROGRAM, "validate", "-c", "/dev/zero"]
    done = subprocess.run(command, env=capped.env, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "1 MiB" in done.stderr) == (2, True)


def test_a_runaway_pattern(capped):
    capped.configure({"type": "dry-run", "format": "json"}, rules={"exclude": "s.((a+)+[bc])"})
    result = capped.once(line(Log().create("s." + "a" * 300 + "_", ["id int"])) + GOOD, status=3)
    assert [row["table"] for row in result.rows] == ["good"]
    assert "runs past its limit" in result.log
