"""`python -m tightwire.tiering`."""

import argparse
import csv
import dataclasses
import json
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from prometheus_client import CollectorRegistry, generate_latest

from .._errors import Error
from . import Chunk, Policy, Status, Tiering
from ._metrics import StatusCollector
from ._policies import EPOCH_UNITS

_UNITS = {
    "milliseconds": ("ms", "millisecond"),
    "seconds": ("s", "sec", "second"),
    "minutes": ("min", "minute"),
    "hours": ("h", "hour"),
    "days": ("d", "day"),
    "weeks": ("w", "week"),
}
# Waiting does not clear these reasons.
_NEEDS_ATTENTION = {
    "consumer_ahead",
    "consumer_missing",
    "failed",
    "has_dependents",
    "mismatch",
    "publishes_truncate",
    "slot_lost",
    "unlogged",
    "verification_failed",
}


def _duration(text: str) -> timedelta:
    if parts := re.fullmatch(r"([0-9]{1,8}(?:\.[0-9]+)?)\s*([a-z]+)", text.strip().lower()):
        for unit, spellings in _UNITS.items():
            if parts[2] in (unit, *spellings):
                return timedelta(**{unit: float(parts[1])})
    raise argparse.ArgumentTypeError(
        f"expected a number and a unit (ms, s, min, h, d or w), such as 30d, found {text!r}"
    )


def _names(text: str) -> list[str]:
    """Splits at commas. A name that holds a comma goes in double quotes."""
    return [
        name.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row
    ]


def _callback(name: str) -> Any:
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise argparse.ArgumentTypeError(f"expected module:function: {error}") from None
    if not callable(found):
        raise argparse.ArgumentTypeError(f"{name} is not a function")
    return found


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m tightwire.tiering",
        description="Drop old PostgreSQL partitions once the cold store provably has them.",
        allow_abbrev=False,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _add_shared_options(parser)

    def command(name: str, summary: str, target: str = "") -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name,
            help=summary,
            description=summary,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        if target:
            is_optional = target.endswith("?")
            sub.add_argument(target.rstrip("?"), nargs="?" if is_optional else None, default=None)
        _add_shared_options(sub)
        return sub

    def flag(sub: argparse.ArgumentParser, name: str, meaning: str) -> None:
        sub.add_argument(name, action="store_true", default=False, help=meaning)

    install = command("install", "create or upgrade the schema tightwire_tiering")
    flag(install, "--published", "all subscribers of FOR ALL TABLES have the schema already")
    command("uninstall", "remove the schema and its triggers")
    add = command("add-policy", "tier a table's partitions", "table")
    add.add_argument("--after", type=_duration, required=True, help="age at which to drop: 30d")
    add.add_argument("--slot", default=None, help="the logical replication slot")
    add.add_argument("--epoch", choices=EPOCH_UNITS, default=None, help="an integer key's unit")
    add.add_argument(
        "--ignore-columns",
        type=_names,
        action="extend",
        default=[],
        metavar="NAME,...",
        help="columns that verification leaves out",
    )
    command("remove-policy", "stop tiering a table", "table")
    command("show-policy", "list policies", "table?")
    command("tier-chunk", "drop one partition, if the gate allows", "partition")
    run = command("run", "drop all that are due, if the gate allows", "table?")
    flag(run, "--dry-run", "verify, but change nothing")
    flag(run, "--require-consumer", "exit 1 if a consumer is down, even with nothing due")
    untier = command("untier-chunk", "restore a partition from the cold store", "partition")
    flag(untier, "--allow-changed", "accept rows that differ from those dropped")
    command("forget-chunk", "stop showing a chunk that something else dropped", "partition")
    status = command("status", "show each chunk and why it stays", "table?")
    flag(status, "--prometheus", "print metrics")
    return parser


def _add_shared_options(parser: argparse.ArgumentParser) -> None:
    """These options may come before the command or after it."""
    add = parser.add_argument_group("options of every command").add_argument
    add("--dsn", help="the hot database (default: $TIGHTWIRE_DSN, then libpq's PG* variables)")
    add("--cold", metavar="DSN", help="the PostgreSQL subscriber (default: $TIGHTWIRE_COLD_DSN)")
    add("--verifier", type=_callback, metavar="MODULE:FUNCTION", help="verifies another store")
    add("--no-verify", action="store_true", help="drop on the WAL position alone")
    add(
        "--consumer",
        type=_callback,
        metavar="MODULE:FUNCTION",
        help="reports a managed feed's position",
    )
    add("--lock-timeout", type=_duration, metavar="DURATION", help="default: 100ms")
    add("--json", action="store_true", help="print JSON")


def _tiering(parser: argparse.ArgumentParser, args: argparse.Namespace) -> Tiering:
    if args.verifier and args.cold:
        parser.error("--cold and --verifier exclude each other")
    cold = args.verifier or args.cold or os.environ.get("TIGHTWIRE_COLD_DSN") or None
    if args.command == "untier-chunk" and not isinstance(cold, str):
        parser.error("untier-chunk needs --cold")
    if cold is None and not args.no_verify:
        if args.command in ("run", "tier-chunk"):
            parser.error(f"{args.command} needs --cold, --verifier or --no-verify")
        cold = _refuse_every_drop
    options = {} if args.lock_timeout is None else {"lock_timeout": args.lock_timeout}
    dsn = os.environ.get("TIGHTWIRE_DSN", "") if args.dsn is None else args.dsn
    return Tiering(dsn, cold=cold, verify=not args.no_verify, consumer=args.consumer, **options)


def _refuse_every_drop(_: Chunk) -> bool:
    """The verifier for commands that drop nothing, and so need no cold store."""
    return False


def _perform(tiering: Tiering, args: argparse.Namespace) -> int:
    match args.command:
        case "install":
            tiering.install(published=args.published)
        case "uninstall":
            tiering.uninstall()
        case "add-policy":
            options = {"epoch": args.epoch, "ignore_columns": args.ignore_columns}
            _show([tiering.add_policy(args.table, args.after, args.slot, **options)], args.json)
        case "remove-policy":
            if not tiering.remove_policy(args.table):
                print(_printable(f"{args.table} had no policy"), file=sys.stderr)
        case "show-policy":
            _show(tiering.show_policy(args.table), args.json)
        case "tier-chunk":
            chunk = tiering._tier_chunk(args.partition)
            _show([chunk], args.json)
            return int(chunk.state != "tiered")
        case "run":
            chunks, consumer_down = tiering._run(args.table, args.dry_run)
            _show(chunks, args.json)
            if args.require_consumer and consumer_down:
                raise consumer_down
            return int(any(chunk.reason in _NEEDS_ATTENTION for chunk in chunks))
        case "untier-chunk":
            rows = tiering.untier_chunk(args.partition, allow_changed=args.allow_changed)
            print(json.dumps({"rows": rows}) if args.json else f"restored {rows} rows")
        case "forget-chunk":
            tiering.forget_chunk(args.partition)
        case "status" if args.prometheus:
            registry = CollectorRegistry()
            registry.register(StatusCollector(lambda: tiering.status(args.table)))
            sys.stdout.buffer.write(generate_latest(registry))
        case "status":
            _show(tiering.status(args.table), args.json)
    return 0


def _show(results: Sequence[Policy | Chunk | Status], as_json: bool) -> None:
    if as_json:
        print(json.dumps([dataclasses.asdict(it) for it in results], default=_plain, indent=2))
        return
    for result in results:
        print(_printable(_line(result)))
        for chunk in result.chunks if isinstance(result, Status) else ():
            print(" ", _printable(_line(chunk)))


def _plain(value: date | timedelta) -> str | float:
    return value.total_seconds() if isinstance(value, timedelta) else value.isoformat()


def _policy_line(policy: Policy) -> str:
    parts = [
        f"after {str(policy.after).removesuffix(', 0:00:00')}",
        "a consumer callback" if policy.slot is None else f"slot {policy.slot}",
        policy.epoch and f"epoch in {policy.epoch}",
        policy.ignore_columns and f"ignoring {', '.join(policy.ignore_columns)}",
    ]
    return f"{policy.table}: {', '.join(part for part in parts if part)}"


def _status_line(status: Status) -> str:
    parts = [
        f"{status.pending} pending, {status.tiered} tiered",
        "caught up" if status.caught_up else "not caught up",
        "lag unknown" if status.lag_bytes is None else f"lag {status.lag_bytes} bytes",
        status.dropped > 0 and f"{status.dropped} dropped by something else",
        status.late_rows != 0 and f"late rows: {status.late_rows or 'unknown'}",
        status.last_run and f"last run {status.last_run:%Y-%m-%d %H:%M:%SZ}",
        status.last_drop and f"last drop {status.last_drop:%Y-%m-%d %H:%M:%SZ}",
        status.consumer_problem and f"consumer down: {status.consumer_problem}",
    ]
    return f"{status.table}: {', '.join(part for part in parts if part)}"


def _line(result: Policy | Chunk | Status) -> str:
    if isinstance(result, Policy):
        return _policy_line(result)
    if isinstance(result, Status):
        return _status_line(result)
    reason = f" ({result.reason})" if result.reason else ""
    return f"{result.name}: {result.state}{reason}: {result.message}"


def _printable(text: str) -> str:
    """Escapes control characters, so that a name from the database cannot act on the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def main() -> int:
    parser = _parser()
    args = parser.parse_args()
    try:
        return _perform(_tiering(parser, args), args)
    except Error as error:
        print(_printable(f"error: {error}"), file=sys.stderr)
        return 1 if error.code in ("CHECKSUM_MISMATCH", "CONSUMER_DOWN") else 2
    except BrokenPipeError:
        # Without this, Python's flush at exit would print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
