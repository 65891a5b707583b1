"""The exceptions. Their codes are the same in every language."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TRANSPORT_CODES = {"SERVER_ERROR", "CONNECTION_FAILED", "OUTCOME_UNKNOWN"}


class Error(Exception):
    """Anything that tightwire raises. Branch on `code`, not on the message."""

    __module__ = "tightwire"

    row: int | None = None
    """The row that is at fault, counted from 0."""
    column: str | None = None
    """The column that is at fault."""
    attempts: int | None = None
    """How many requests a client's call made before it failed."""
    query_id: str | None = None
    """The id under which the server logs the query that failed."""
    marks_in_doubt: "list[Any] | None" = None
    """If an inserter has failed, the marks of the rows that may or may not be stored."""
    marks_unsent: "list[Any] | None" = None
    """If an inserter has failed, the marks of the rows that are certainly not stored."""

    def __init__(
        self, code: str, message: str, offset: int | None = None, server_code: int | None = None
    ) -> None:
        # Pickling rebuilds an exception from `args`.
        super().__init__(code, message, offset, server_code)
        self.code = code
        self.message = message
        self.offset = offset
        self.server_code = server_code

    def __str__(self) -> str:
        place = "" if self.offset is None else f" at byte {self.offset}"
        return f"{self.code}{place}: {self.message}"


class DataError(Error, ValueError):
    """The data or an argument is bad."""

    __module__ = "tightwire"


def error_for(
    code: str, message: str, offset: int | None = None, server_code: int | None = None
) -> Error:
    """The exception of the class that belongs to `code`."""
    kind = Error if code in _TRANSPORT_CODES else DataError
    return kind(code, message, offset, server_code)
