"""No report quotes a password, wherever it stands beside the values."""

import json

import pytest

from support import plain_blocks
from tightwire import inspect

SECRET = "hunter2"
VALUE = "0x05000000789CCB48CDC9C90700062C0215"
BLOCKS = plain_blocks.compress(b"1\ta\n")
EXCEPTION = "Code: 516. DB::Exception: Denied. (AUTHENTICATION_FAILED) (version 26.1.1.1)\n"
LINES = [
    f"http://me:{SECRET}@db:8123/",
    f"https://db/?key={SECRET}",
    f"me:{SECRET}@tcp(db:3306)/app",
    f"mysql -p{SECRET} -e",
    f"$ clickhouse-client --password {SECRET}",
    f"PGPASSWORD={SECRET} psql",
    f"X-ClickHouse-Key: {SECRET}",
    f"Authorization: Bearer {SECRET}{'0' * 32}",
    f"Cookie: id={SECRET}",
    f'connect(password="{SECRET}")',
    f"CREATE USER me IDENTIFIED BY '{SECRET}'",
    f"INSERT INTO FUNCTION s3('u', '{SECRET}')",
    f"password={'x' * 80}{SECRET}",
]
PLACES = {
    "alone": lambda line: line,
    "above a value": lambda line: f"{line}\n{VALUE}\n",
    "before values": lambda line: f"{line} {VALUE}\n" * 2,
    "in a cell": lambda line: "id\tsource\tpos\n" + f"1\t{line}\t{VALUE}\n" * 2,
    "in JSON": lambda line: json.dumps([{"source": line, "pos": VALUE}] * 2),
    "before blocks": lambda line: line.encode() + b"\n" + BLOCKS,
    "after blocks": lambda line: BLOCKS + line.encode(),
    "after a value": lambda line: bytes.fromhex(VALUE[2:]) + line.encode(),
    "above an exception": lambda line: f"{line}\n{EXCEPTION}",
}


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_is_not_quoted(place):
    for line in LINES:
        for spelling in (None, "hex"):
            report = inspect(PLACES[place](line), spelling=spelling)
            assert SECRET[:4] not in json.dumps(report), line


@pytest.mark.parametrize(
    "name", ["User_password", "api_key", "accessToken", "db.pass", "authentication_string"]
)
def test_a_column_of_secrets_is_masked_in_labels(name):
    report = inspect(f"id\t{name}\tpos\n" + f"1\t{SECRET}\t{VALUE}\n" * 2)
    assert report["values"][0]["label"] == f"id=1, {name}=***"


def test_ordinary_labels_are_left_alone():
    cells = {"keyspace": "app", "shard": "-80", "key": "7", "workflow": "password_reset"}
    report = inspect(json.dumps([cells | {"pos": VALUE}] * 2))
    assert report["values"][0]["label"].endswith(", ".join(map("=".join, cells.items())))


def test_unknown_text_is_not_quoted():
    assert SECRET not in json.dumps(inspect(SECRET))
