"""Checks the client's arguments, and puts them in the form that the core takes."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from .._errors import Error, error_for

Settings: TypeAlias = Mapping[str, str | int | float | bool | Sequence[str]]
Params: TypeAlias = Mapping[str, object]
OnRetry: TypeAlias = Callable[[Error, float], object]

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_MAX_MILLISECONDS = 2**32 - 1


def setting_pairs(settings: Settings | None) -> list[tuple[str, str]]:
    pairs = []
    for name, given in items("settings", settings):
        is_list = name == "role" and isinstance(given, list | tuple)
        if is_list and not given:
            # No `role` in the URL means the user's default roles, which is not "no roles".
            raise error_for("INVALID_ARGUMENT", "setting role must name at least one role")
        for value in given if is_list and isinstance(given, Sequence) else [given]:
            if not isinstance(value, str | int | float):
                found = type(value).__name__
                raise TypeError(f"setting {name} must be text, a number or a bool, found {found}")
            pairs.append((name, str(int(value) if isinstance(value, bool) else value)))
    return pairs


def header_pairs(headers: Mapping[str, str] | None) -> list[tuple[str, str]]:
    pairs = []
    for name, value in items("headers", headers):
        if not isinstance(value, str):
            raise TypeError(f"headers must have text values, found {type(value).__name__}")
        check_secrets(headers=name + value)
        pairs.append((name, value))
    return pairs


def items(option: str, mapping: Mapping[str, object] | None) -> list[tuple[str, object]]:
    if not isinstance(mapping, Mapping | None):
        raise TypeError(f"{option} must be a mapping, found {type(mapping).__name__}")
    return list((mapping or {}).items())


def milliseconds(option: str, seconds: float | None) -> int | None:
    if seconds is None:
        return None
    if not isinstance(seconds, int | float):
        raise TypeError(f"{option} must be a number of seconds, found {type(seconds).__name__}")
    if isinstance(seconds, bool) or not 0 < seconds < 1e9:
        message = f"{option} must be a positive number of seconds or None, found {seconds}"
        raise error_for("INVALID_ARGUMENT", message)
    return min(round(seconds * 1000), _MAX_MILLISECONDS)


def check_secrets(**options: object) -> None:
    """Python's own error for text that cannot be encoded would hold the whole secret."""
    for option, text in options.items():
        if isinstance(text, str) and _SURROGATE.search(text):
            raise error_for("INVALID_ARGUMENT", f"{option} has bytes that are not UTF-8")
