from typing import final

from tightwire import Error

@final
class LagInput:
    def __new__(cls, streams: list[object]) -> LagInput: ...
    @property
    def columns(self) -> list[str]: ...
    def lag(
        self,
        values: list[tuple[str, object, str | None]],
        partition_by: list[str],
        order_by: list[str | tuple[str, bool, bool]],
        sorted_by: list[str | tuple[str, bool, bool]],
        offset: int,
        max_state_bytes: int,
    ) -> LagStream: ...

@final
class LagStream:
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...
    def __arrow_c_schema__(self) -> object: ...
    @property
    def error(self) -> Error | None: ...
