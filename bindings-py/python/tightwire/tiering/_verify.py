"""Compares a chunk with the cold store."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from .._errors import Error
from . import _catalog, _cold, _digest
from ._candidate import Candidate, Comparison, describe_counts, describe_values
from ._database import Database, Session
from ._gate import Decision, Verification, log

VerifyCallback = Callable[[Candidate], bool | Comparison]


@dataclass(frozen=True)
class Outcome:
    """What a verification found. If it passed, `digest` is that of the chunk's `columns`."""

    verification: Verification
    detail: str = ""
    digest: _digest.Digest | None = None
    columns: list[str] | None = None


def verify(hot: Session, cold: Database | VerifyCallback, decision: Decision) -> Outcome:
    """Holds no lock that a writer would wait for. A write meanwhile makes the chunk dirty."""
    try:
        if isinstance(cold, Database):
            return _compare_with_postgresql(hot, cold, decision)
        return _ask_callback(hot, cold, decision)
    except Error as error:
        return Outcome("failed", error.message)


def _compare_with_postgresql(hot: Session, cold_store: Database, decision: Decision) -> Outcome:
    with _cold.reading(cold_store, hot) as cold:
        _, cold_columns = _cold.rows_of(cold, decision.table, decision.partition)
    # Replication leaves generated columns out, so a plain copy of one may be all NULL.
    plain_in_cold = {column.name for column in cold_columns if not column.is_generated}
    with hot.transaction():
        columns = [
            column
            for column in _catalog.compared_columns(hot, decision.table)
            if not column.is_generated or column.name in plain_in_cold
        ]
    names = [column.name for column in columns]
    ((ours, theirs),) = _digest_both(hot, cold_store, decision, [names])
    if theirs == ours:
        return _same_values(decision, ours, names)
    if theirs.rows != ours.rows:
        return Outcome("mismatched", describe_counts(ours.rows, theirs.rows))

    def differs(groups: list[list[str]]) -> list[bool]:
        return [a != b for a, b in _digest_both(hot, cold_store, decision, groups)]

    # Hashing each column with the primary key also finds values that have swapped rows.
    key = [column.name for column in columns if column.is_in_primary_key]
    if key and any(differs([key])):
        key = []
    differing = itertools.compress(names, differs([[*key, name] for name in names]))
    return Outcome("mismatched", describe_values(ours.rows, list(differing)))


def _digest_both(
    hot: Session, cold_store: Database, decision: Decision, groups: list[list[str]]
) -> list[tuple[_digest.Digest, _digest.Digest]]:
    """The hot and the cold digest of each group of columns, from one scan of each side."""
    # The scans take turns, so that neither side waits for the other inside a transaction.
    with hot.transaction():
        ours = _digest.digests(hot, decision.partition.identifier, groups)
    with _cold.reading(cold_store, hot) as cold:
        source, _ = _cold.rows_of(cold, decision.table, decision.partition)
        theirs = _digest.digests(cold, source, groups)
        _cold.flush_at_commit(cold)
    return list(zip(ours, theirs, strict=True))


def _ask_callback(hot: Session, callback: VerifyCallback, decision: Decision) -> Outcome:
    table, chunk = decision.table, decision.partition
    with hot.transaction():
        types = {column.name: column.type for column in _catalog.compared_columns(hot, table)}
        names = list(types)
        ours = _digest.digest(hot, chunk.identifier, names)
    try:
        answer: object = callback(
            Candidate._of(decision.describe(ours.rows), table.key, types, hot)
        )
    except Exception as error:
        # Only the log gets the error's text, which may hold a secret: the detail is stored.
        log.exception("the verifier callback failed for %s", chunk.label)
        return Outcome("failed", f"the callback raised {type(error).__name__}")

    result = answer.is_equal if isinstance(answer, Comparison) else answer
    if not isinstance(result, bool):
        kind = f"{type(result).__module__}.{type(result).__name__}".removeprefix("builtins.")
        return Outcome("failed", f"expected True or False from the callback, found {kind}")
    if isinstance(answer, Comparison):
        return (
            _same_values(decision, ours, names) if result else Outcome("mismatched", answer.detail)
        )
    if not result:
        return Outcome("mismatched", "the callback returned False")
    detail = "the callback returned True, but only a comparison of values can replace that position"
    return Outcome({"matched": decision.mark_id}, detail, ours, names)


def _same_values(decision: Decision, digest: _digest.Digest, columns: list[str]) -> Outcome:
    if decision.table.ignore_columns and decision.feed_lacks_a_recorded_write():
        detail = "the feed lacks a write, which may have changed only ignored columns"
        return Outcome({"matched": decision.mark_id}, detail, digest, columns)
    return Outcome({"same_values": decision.mark_id}, "", digest, columns)
