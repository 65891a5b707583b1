from typing import final

from tightwire import Error

@final
class LagStream:
    def __new__(
        cls,
        source: object,
        defaults: list[tuple[str, object]],
        partition_by: list[str],
        order_by: list[str | tuple[str, bool, bool]],
        sorted_by: list[str | tuple[str, bool, bool]],
        offset: int,
        max_state_bytes: int,
    ) -> LagStream: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...
    def __arrow_c_schema__(self) -> object: ...
    @property
    def error(self) -> Error | None: ...
