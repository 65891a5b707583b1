"""`tightwire.inspect`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from ._native.inspect import report_json

if TYPE_CHECKING:
    from typing_extensions import Buffer

Spelling = Literal[
    "raw", "hex", "base64", "decimal", "escaped", "sql", "hexdump", "hexdump-swapped"
]


class Finding(TypedDict):
    code: str
    severity: Literal["error", "warning"]
    offset: int | None
    message: str
    hint: str


class Node(TypedDict):
    label: str
    value: str
    range: list[int]
    children: list[Node]


class Content(TypedDict):
    size: int
    complete: bool
    encoding: Literal["text", "hex"]
    preview: str


class Report(TypedDict):
    version: int
    format: Literal["clickhouse", "mysql", "vitess-position", "venice", "unknown"]
    spelling: Spelling
    ok: bool
    verdict: str
    evidence: str
    size: int
    findings: list[Finding]
    content: Content | None
    audit: dict[str, Any] | None
    nodes: list[Node]
    omitted: int


def inspect(
    data: Buffer | str,
    *,
    spelling: Spelling | None = None,
    max_output: int = 1 << 30,
    max_nodes: int = 10_000,
    reader_version: int | None = None,
) -> Report:
    """Say what a body is and what is wrong with it.

    `data` is the body itself or a paste of it, such as hex, an SQL literal or a client's table.
    Bad data gives findings, not an exception.
    """
    if isinstance(data, str):
        data = data.encode(errors="surrogateescape")
    report: Report = json.loads(report_json(data, spelling, max_output, max_nodes, reader_version))
    return report
