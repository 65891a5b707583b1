"""The wire formats of ClickHouse, MySQL and Venice, on one Rust core."""

from . import clickhouse, mysql, vtp
from ._errors import DataError, Error
from ._inspect import inspect
from ._lag import lag
from ._native import VERSION as _VERSION

__version__: str = _VERSION
__all__ = ["DataError", "Error", "clickhouse", "inspect", "lag", "mysql", "vtp"]
