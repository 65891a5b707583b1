"""The wire formats of ClickHouse, MySQL and Venice, on one Rust core."""

from . import clickhouse
from ._errors import DataError, Error
from ._lag import lag
from ._native import VERSION as _VERSION

__version__: str = _VERSION
__all__ = ["DataError", "Error", "clickhouse", "inspect", "lag", "mysql", "vtp"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import mysql, vtp
    from ._inspect import inspect
else:

    def __getattr__(name: str) -> object:
        # These need typing, dataclasses or json, which take far longer to import than the rest.
        if name == "inspect":
            from ._inspect import inspect

            globals()[name] = inspect
        elif name in ("mysql", "vtp"):
            __import__(f"{__name__}.{name}")
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
