"""Finds the table that a user's text names. Letters are never folded to lower case."""

import re
from collections.abc import Iterable
from typing import Any, Protocol, TypeVar

from ._database import Session, invalid

# The longest valid text: a schema and a name of 63 quote marks each, escaped and quoted.
_MAX_LENGTH = 2 * (2 * 63 + 2) + 1


class Named(Protocol):
    @property
    def schema(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def label(self) -> str: ...


_Found = TypeVar("_Found", bound=Named)


def find_table(session: Session, text: str) -> Any:
    """The `oid`, `schema`, `name` and `label` of the relation, or None."""
    names = [name for _, name in _interpretations(text)]
    relations = session.all(
        """
        SELECT c.oid, nspname AS schema, relname AS name, c.oid::regclass::text AS label
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relname::text = ANY (%s)
        """,
        [names],
    )
    return pick(session, text, relations)


def require_table(session: Session, text: str) -> Any:
    if table := find_table(session, text):
        return table
    raise invalid(
        f"there is no table {text!r}: names are case-sensitive, and it may need its schema"
    )


def pick(session: Session, text: str, candidates: Iterable[_Found]) -> _Found | None:
    """The candidate that the text names, or None. Of several with one name, the last is chosen."""
    by_name = {(candidate.schema, candidate.name): candidate for candidate in candidates}
    found = {}
    for schema, name in _interpretations(text):
        places = session.search_path if schema is None else [schema]
        if key := next(((place, name) for place in places if (place, name) in by_name), None):
            found[key] = by_name[key]
    if len(found) > 1:
        labels = " or ".join(sorted(candidate.label for candidate in found.values()))
        raise invalid(f'{text!r} could be {labels}: write it as "schema"."name"')
    return next(iter(found.values()), None)


def _interpretations(text: str) -> list[tuple[str | None, str]]:
    """Each schema and name that the text can mean, taken as it is or as SQL quotes it."""
    if not isinstance(text, str):
        raise TypeError(f"expected a table's name as a str, found {type(text).__name__}")
    if len(text) > _MAX_LENGTH or re.search("[\0\ud800-\udfff]", text):
        raise invalid(f"expected a table's name, found {text[:_MAX_LENGTH]!r}")
    readings: list[tuple[str | None, str]] = [(None, name) for name in _spellings(text)]
    for dot in re.finditer(r"\.", text):
        schemas, names = _spellings(text[: dot.start()]), _spellings(text[dot.end() :])
        readings += [(schema, name) for schema in schemas for name in names]
    return readings


def _spellings(part: str) -> list[str]:
    quoted = re.fullmatch(r'"((?:[^"]|"")+)"', part)
    return [part, quoted[1].replace('""', '"')] if quoted else [part]
