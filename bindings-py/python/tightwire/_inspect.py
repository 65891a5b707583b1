"""`tightwire.inspect`."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

from ._errors import error_for
from ._native.inspect import check_len, part_json, report_json

if TYPE_CHECKING:
    from typing_extensions import Buffer

Spelling = Literal[
    "raw", "hex", "base64", "decimal", "escaped", "sql", "hexdump", "hexdump-swapped"
]
Format = Literal["clickhouse", "clickhouse-part", "mysql", "vitess-position", "venice", "unknown"]


class Finding(TypedDict):
    code: str
    severity: Literal["error", "warning"]
    offset: int | None
    message: str
    hint: str
    file: NotRequired[str]


class Node(TypedDict):
    label: str
    value: str
    range: list[int]
    children: list[Node]


class Hole(TypedDict):
    kind: Literal["missing", "unverified"]
    blocks: list[int] | None
    range: list[int]
    message: str


class Content(TypedDict):
    size: int
    complete: bool
    encoding: Literal["text", "hex"]
    preview: str
    holes: list[Hole]


class Column(TypedDict):
    name: str
    type: str | None


class BadRow(TypedDict):
    row: int
    column: str | None
    offset: int


class Rows(TypedDict):
    format: str
    columns: list[Column]
    count: int
    checked: int
    first: int
    preview: list[list[str]]
    bad: BadRow | None


class Capture(TypedDict):
    kind: Literal["request", "reply"]
    status: int | None
    statement: str | None
    format: str | None


class Value(TypedDict):
    label: str
    format: Format
    ok: bool
    verdict: str
    findings: list[Finding]
    content: Content | None


class Unexamined(TypedDict):
    size: int
    line: int


class PartFile(TypedDict):
    path: str
    size: int | None
    columns: list[str]
    blocks: int
    state: Literal["valid", "damaged", "missing", "unexpected", "unchecked"]


class Loss(TypedDict):
    column: str | None
    files: list[str]
    rows: list[list[int]] | None


class Flip(TypedDict):
    file: str
    offset: int
    bit: int


class Part(TypedDict):
    layout: Literal["wide", "compact"] | None
    rows: int | None
    blocks: int
    columns: list[Column]
    files: list[PartFile]
    lost: list[Loss]
    intact: list[list[int]] | None
    flips: list[Flip]


class Report(TypedDict):
    version: int
    format: Format
    spelling: Spelling
    ok: bool
    verdict: str
    evidence: str
    size: int
    findings: list[Finding]
    content: Content | None
    rows: Rows | None
    capture: Capture | None
    audit: dict[str, Any] | None
    nodes: list[Node]
    omitted: int
    value: int
    values: list[Value]
    unexamined: Unexamined | None
    part: NotRequired[Part]


def inspect(
    data: Buffer | str | os.PathLike[str],
    *,
    spelling: Spelling | None = None,
    max_output: int = 1 << 30,
    max_nodes: int = 10_000,
    reader_version: int | None = None,
    value: int | None = None,
    structure: str | None = None,
    row: int | None = None,
    deep: bool = False,
    name: str | None = None,
) -> Report:
    """Say what a body is and what is wrong with it.

    `data` is the body itself or a paste of it, such as hex, an SQL literal or a client's table.
    Bad data gives findings, not an exception. If the input holds several values, `values` lists
    them, and the other keys describe number `value` (from 1), or else the first faulty one.

    `structure`, such as `"id UInt32, name String"`, is what the rows are read and checked with.
    Their preview starts at `row`, counted from 1 as in the server's "at row N".

    A `Path` is a file to read, or the folder of a MergeTree part to check. A `str` is always a
    paste. For bytes that came from a file, its `name` helps to tell what they are. `deep` searches
    damaged blocks of up to 1 MiB for a flipped bit, which may take minutes. Ctrl-C stops it.
    """
    if isinstance(data, os.PathLike):
        path = os.path.realpath(data)
        if os.path.isdir(path):
            if (spelling, value, structure, row) != (None, None, None, None):
                message = "spelling, value, structure and row do not apply to a part's folder"
                raise error_for("INVALID_ARGUMENT", message, None, None)
            of_part: Report = json.loads(part_json(path, max_output, deep))
            return of_part
        name = name or os.fsencode(path).decode(errors="replace")
        with open(data, "rb") as file:
            check_len(os.fstat(file.fileno()).st_size)
            data = file.read()
    elif isinstance(data, str):
        data = data.encode(errors="surrogateescape")
    options = (spelling, max_output, max_nodes, reader_version, value, structure, row, name, deep)
    report: Report = json.loads(report_json(data, *options))
    return report
