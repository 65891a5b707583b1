from typing_extensions import Buffer

def report_json(
    data: Buffer,
    spelling: str | None,
    max_output: int,
    max_nodes: int,
    reader_version: int | None,
    value: int | None,
    structure: str | None,
    row: int | None,
) -> str: ...
