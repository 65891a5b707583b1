"""Installs, upgrades and removes the schema `tightwire_tiering`."""

from ._database import Session, invalid, query_file

# `sql/schema_N.sql` takes an installation from version N - 1 to N.
VERSION = 2

_OLDEST_SERVER = 15
_INSTALL_LOCK = int.from_bytes(b"tightwir")


def check_server(session: Session) -> None:
    server = session.one(
        "SELECT current_setting('server_version_num')::int / 10000 AS major,"
        " pg_is_in_recovery() AS is_standby"
    )
    if server.major < _OLDEST_SERVER:
        raise invalid(f"expected PostgreSQL {_OLDEST_SERVER} or later, found {server.major}")
    if server.is_standby:
        raise invalid("the hot database is a standby: connect to its primary")


def require_installed(session: Session) -> None:
    version = installed_version(session)
    if version == 0:
        raise invalid("tiering is not installed in this database: run install")
    if version < VERSION:
        raise invalid(
            f"expected version {VERSION} of the schema, found {version}: run install to upgrade it"
        )


def install(session: Session) -> None:
    _wait_for_other_installs(session)
    for step in range(installed_version(session) + 1, VERSION + 1):
        session.execute(query_file(f"schema_{step}"))


def uninstall(session: Session) -> None:
    _wait_for_other_installs(session)
    version = installed_version(session)
    if version == 0:
        return
    # CASCADE is only for the triggers. Any other object that depends on the schema stops this.
    if version >= 2:
        session.execute(
            """
            DROP VIEW tightwire_tiering.status, tightwire_tiering.dropped,
                tightwire_tiering.present;
            DROP FUNCTION tightwire_tiering.range_of;
            DROP TABLE tightwire_tiering.seen
            """
        )
    session.execute(
        """
        DROP FUNCTION tightwire_tiering.record_write() CASCADE;
        DROP FUNCTION tightwire_tiering.version();
        DROP TABLE tightwire_tiering.policy, tightwire_tiering.tiered,
            tightwire_tiering.mark, tightwire_tiering.dirty;
        DROP FUNCTION tightwire_tiering.discard();
        DROP SCHEMA tightwire_tiering
        """
    )


def _wait_for_other_installs(session: Session) -> None:
    session.set_local(lock_timeout="1min")
    session.execute("SELECT pg_advisory_xact_lock(%s)", [_INSTALL_LOCK])
    session.set_local(lock_timeout=session.lock_timeout_ms)


def installed_version(session: Session) -> int:
    """Returns 0 if tiering is not installed."""
    schema = session.one(
        """
        SELECT EXISTS (
            SELECT FROM pg_proc WHERE pronamespace = n.oid AND proname = 'version'
        ) AS is_ours
        FROM pg_namespace n WHERE nspname = 'tightwire_tiering'
        """
    )
    if not schema:
        return 0
    if not schema.is_ours:
        raise invalid("a schema tightwire_tiering exists, but install did not create it")
    version: int = session.one("SELECT tightwire_tiering.version()").version
    if version > VERSION:
        raise invalid(
            f"expected version {VERSION} of the schema at most, found {version}: upgrade tightwire"
        )
    return version
