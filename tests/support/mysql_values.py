"""MySQL values made with the standard library, and the shapes that their vectors use."""

import struct
import zlib

VITESS = "model-labelled from Vitess's source"


def framed(content, *, length=None, level=6, wbits=15):
    """A value without its dot, which may declare any `length`."""
    declared = len(content) if length is None else length
    return struct.pack("<I", declared) + zlib.compress(content, level, wbits)


def error(code, offset):
    return {"code": code, "offset": offset}


def hex_of(data):
    return {"hex": data.hex()}


def as_json(position):
    """A parsed position with its 64-bit numbers as strings."""
    entries = [entry._asdict() for entry in position.entries]
    for entry in entries:
        if "intervals" in entry:
            entry["intervals"] = [list(map(str, interval)) for interval in entry["intervals"]]
        for field in entry.keys() & {"sequence", "offset"}:
            entry[field] = str(entry[field])
    return {"flavour": position.flavour, "entries": entries}
