"""Reads the golden vectors, whose form tests/vectors/README.md describes."""

import hashlib
import json

from .paths import ROOT

FOLDER = ROOT / "tests" / "vectors"


def load(name, group):
    cases = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))[group]
    assert cases
    return cases


def each(name, group):
    """Runs the decorated test once for each `case` of a group."""
    import pytest  # Not at the top: a wheel is also checked where there is no pytest.

    return pytest.mark.parametrize("case", load(name, group), ids=lambda case: case["id"])


def build(recipe):
    """The bytes that a recipe describes."""
    match recipe:
        case {"hex": digits}:
            return bytes.fromhex(digits)
        case {"text": text}:
            return text.encode()
        case {"concat": parts}:
            return b"".join(map(build, parts))
        case {"repeat": unit, "length": length}:
            unit = build(unit)
            return (unit * (length // len(unit) + 1))[:length]
        case {"seed": state, "length": length}:
            words = [word.encode() for word in recipe.get("words", [])]
            words = words or [bytes([byte]) for byte in range(256)]
            data = bytearray()
            while len(data) < length:
                state = (state * 1664525 + 1013904223) % 2**32
                data += words[(state >> 16) % len(words)]
            return bytes(data[:length])
    raise ValueError(f"unknown recipe: {recipe}")


def digest(data):
    return {"length": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def assert_bytes(data, expected):
    """`expected` is a recipe or a digest."""
    assert digest(data) == (expected if "sha256" in expected else digest(build(expected)))


def write(name, description, **groups):
    """Writes a vector file with one case to a line, so that diffs are readable."""
    sections = [f' "description": {json.dumps(description)}']
    for group, cases in groups.items():
        lines = ",\n".join(f"  {json.dumps(case)}" for case in cases)
        sections.append(f' "{group}": [\n{lines}\n ]')
    (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(sections) + "\n}\n")
