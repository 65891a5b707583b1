"""Compares a chunk with the cold store."""

from collections.abc import Callable
from dataclasses import dataclass

from psycopg import sql

from .._errors import Error
from . import _catalog, _cold
from ._database import Database, Session
from ._gate import Judgement, Verification, log
from ._results import Chunk

VerifyCallback = Callable[[Chunk], bool]


@dataclass(frozen=True)
class Verdict:
    verification: Verification
    detail: str = ""
    digest: _cold.Digest | None = None


def verify(hot: Session, cold: Database | VerifyCallback, judged: Judgement) -> Verdict:
    """Holds no lock that a writer would wait for. A write meanwhile makes the chunk dirty."""
    chunk = judged.partition
    try:
        with hot.transaction():
            columns = _catalog.stored_columns(hot, judged.table.oid)
            ours = _cold.digest(hot, sql.Identifier(chunk.schema, chunk.name), columns)
        if isinstance(cold, Database):
            with _cold.reading(cold, hot) as store:
                theirs = _cold.digest(store, _cold.rows_of(store, judged.table, chunk), columns)
                _cold.flush_at_commit(store)
            problem = _difference(ours, theirs)
        else:
            problem = _ask(cold, judged.describe(ours.rows))
    except Error as error:
        return Verdict("failed", error.message)
    return problem or Verdict({"matched": chunk.facts["mark"]["id"]}, digest=ours)


def _difference(ours: _cold.Digest, theirs: _cold.Digest) -> Verdict | None:
    if theirs.rows != ours.rows:
        return Verdict("mismatched", f"expected {ours.rows} rows, found {theirs.rows}")
    if theirs != ours:
        return Verdict("mismatched", f"both have {ours.rows} rows, but not the same values")
    return None


def _ask(callback: VerifyCallback, chunk: Chunk) -> Verdict | None:
    try:
        answer: object = callback(chunk)
    except Exception as error:
        # Its text goes to the log alone: the detail is stored, and the text may hold a secret.
        log.exception("the verifying callback failed for %s", chunk.name)
        return Verdict("failed", f"the callback raised {type(error).__name__}")
    if answer is True:
        return None
    if answer is False:
        return Verdict("mismatched", "the callback returned False")
    kind = f"{type(answer).__module__}.{type(answer).__name__}".removeprefix("builtins.")
    return Verdict("failed", f"expected True or False from the callback, found {kind}")
