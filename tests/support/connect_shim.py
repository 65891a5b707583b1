"""Importing this lets clickhouse-connect start on ClickHouse 18.

On connecting it asks for a column of system.settings that version 18 lacks. Inserts are untouched.
"""

import urllib3

_ASKED = b"SELECT name, value, readonly FROM system.settings"
_urlopen = urllib3.PoolManager.urlopen


def _urlopen_without_readonly(self, method, url, *args, body=None, **options):
    text = body.encode() if isinstance(body, str) else body
    if isinstance(text, bytes) and text.startswith(_ASKED):
        body = text.replace(b"readonly", b"0 AS readonly", 1)
    return _urlopen(self, method, url, *args, body=body, **options)


urllib3.PoolManager.urlopen = _urlopen_without_readonly
