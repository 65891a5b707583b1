"""The tagged values of rows.json as Python's."""

import ipaddress
import math
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID


def natural(value):
    """What a read gives."""
    match value:
        case list():
            return list(map(natural, value))
        case {"tuple": items}:
            return tuple(map(natural, items))
        case {"map": pairs}:
            first_values = {}
            for key, item in natural(pairs):
                first_values.setdefault(key, item)
            return first_values
        case {"object": members}:
            return {name: natural(member) for name, member in members.items()}
        case dict():
            [(tag, text)] = value.items()
            return _PARSERS[tag](text)
    return value


def written(value):
    """The same value with each scalar as its usual text, and each Map as pairs."""
    match value:
        case list(items) | {"tuple": items} | {"map": items}:
            return list(map(written, items))
        case {"object": members}:
            return {name: written(member) for name, member in members.items()}
        case {"bytes": _}:
            return natural(value)
        case dict():
            return next(iter(value.values()))
    return value


def _duration(text):
    hours, minutes, seconds = map(Decimal, text.lstrip("-").split(":"))
    total = (hours * 3600 + minutes * 60 + seconds) * (-1 if text.startswith("-") else 1)
    return timedelta(microseconds=math.floor(total * 10**6))


_PARSERS = {
    "int": int,
    "float": float,
    "decimal": Decimal,
    "uuid": UUID,
    "ip": ipaddress.ip_address,
    "date": date.fromisoformat,
    "instant": datetime.fromisoformat,
    "duration": _duration,
    "bytes": bytes.fromhex,
}
