"""Thrift's binary protocol, for stand-in servers. What they write is given as in TJSONProtocol."""

import struct

TYPES = {"tf": 2, "i16": 6, "i32": 8, "i64": 10, "str": 11, "rec": 12, "map": 13, "lst": 15}
NUMBERS = {2: ">b", 6: ">h", 8: ">i", 10: ">q"}
REPLY, EXCEPTION = 2, 3


def encode(tag, value):
    if tag == "str":
        data = value.encode() if isinstance(value, str) else value
        return struct.pack(">i", len(data)) + data
    if tag == "rec":
        fields = [(int(number), *item) for number, field in value.items() for item in field.items()]
        present = [struct.pack(">bh", TYPES[t], n) + encode(t, v) for n, t, v in fields if v is not None]
        return b"".join(present) + b"\0"
    if tag == "lst":
        item_tag, count, *items = value
        return struct.pack(">bi", TYPES[item_tag], count) + b"".join(encode(item_tag, i) for i in items)
    if tag == "map":
        key_tag, value_tag, count, pairs = value
        body = b"".join(encode(key_tag, k) + encode(value_tag, v) for k, v in pairs.items())
        return struct.pack(">bbi", TYPES[key_tag], TYPES[value_tag], count) + body
    return struct.pack(NUMBERS[TYPES[tag]], value)


def list_of(tag, items):
    items = list(items)
    return {"lst": [tag, len(items), *items]}


def message(kind, method, sequence, fields):
    return (
        struct.pack(">HH", 0x8001, kind)
        + encode("str", method)
        + encode("i32", sequence)
        + encode("rec", fields)
    )


def read(stream, kind):
    """A struct is read as {field id: value}. Raises struct.error at the end of the stream."""
    if kind in NUMBERS:
        return struct.unpack(NUMBERS[kind], stream.read(struct.calcsize(NUMBERS[kind])))[0]
    if kind == TYPES["str"]:
        return stream.read(read(stream, TYPES["i32"])).decode()
    if kind == TYPES["lst"]:
        item_kind, count = struct.unpack(">bi", stream.read(5))
        return [read(stream, item_kind) for _ in range(count)]
    if kind == TYPES["map"]:
        key_kind, value_kind, count = struct.unpack(">bbi", stream.read(6))
        return {read(stream, key_kind): read(stream, value_kind) for _ in range(count)}
    fields = {}
    while field_kind := read(stream, TYPES["tf"]):
        number = read(stream, TYPES["i16"])
        fields[number] = read(stream, field_kind)
    return fields


def read_call(stream):
    """(method, sequence, arguments)"""
    return [read(stream, TYPES[tag]) for tag in ("i32", "str", "i32", "rec")][1:]
