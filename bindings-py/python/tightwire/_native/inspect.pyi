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
    name: str | None,
    deep: bool,
) -> str: ...
def part_json(folder: str, max_output: int, deep: bool) -> str: ...
def check_len(len: int) -> None: ...
