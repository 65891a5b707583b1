"""Drops an old PostgreSQL partition only when the cold store provably has its rows."""

try:
    import prometheus_client as _prometheus_client  # noqa: F401
    import psycopg as _psycopg  # noqa: F401
except ImportError as _error:
    raise ImportError(
        f"tightwire.tiering needs its extra: pip install 'tightwire[tiering]' ({_error})",
        name=_error.name,
    ) from None

from ._candidate import Candidate, Comparison
from ._results import Chunk, Policy, Status
from ._tiering import Tiering

__all__ = ["Candidate", "Chunk", "Comparison", "Policy", "Status", "Tiering"]
