from typing import Literal, final

from typing_extensions import Buffer

from .._errors import Error

@final
class Endpoint:
    def __new__(
        cls,
        url: str,
        *,
        user: str | None,
        password: str | None,
        token: str | None,
        database: str | None,
        proxy: str | None,
        headers: list[tuple[str, str]],
        settings: list[tuple[str, str]],
        timeout_ms: int | None,
        retries: int,
        retry_for_ms: int,
        max_output: int,
    ) -> Endpoint: ...
    @property
    def address(self) -> str: ...
    @property
    def proxy(self) -> tuple[str, str | None] | None: ...

@final
class Request:
    @property
    def url(self) -> str: ...
    @property
    def headers(self) -> list[tuple[str, str]]: ...
    @property
    def body(self) -> bytes | None: ...
    @property
    def timeout_ms(self) -> int | None: ...

@final
class Retry:
    @property
    def error(self) -> Error: ...
    @property
    def delay_ms(self) -> int: ...

@final
class Done:
    @property
    def attempts(self) -> int: ...
    @property
    def query_id(self) -> str: ...
    @property
    def written_rows(self) -> int | None: ...

@final
class Call:
    def __new__(
        cls,
        endpoint: Endpoint,
        kind: Literal["insert", "query", "stream", "ping"],
        sql: str,
        settings: list[tuple[str, str]],
        params: list[tuple[str, object]],
        dedup_token: str | None,
        random: bytes,
    ) -> Call: ...
    def next_event(self) -> Request | bytes | Retry | Done | None: ...
    def receive_head(self, status: int, headers: list[tuple[str, str]]) -> None: ...
    def receive_data(self, chunk: Buffer) -> None: ...
    def receive_end(self) -> None: ...
    def receive_failure(self, how: Literal["unsent", "untrusted", "lost"], cause: str) -> None: ...
    def cancel(self) -> Request | None: ...
    @property
    def server_timezone(self) -> str | None: ...

def idle_limit_ms(keep_alive: str | None) -> int: ...
def is_gzip_file(name: str) -> bool: ...
