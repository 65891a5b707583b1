"""Keeps subscribers running where a FOR ALL TABLES publication carries tiering's own tables."""

from .._errors import Error
from . import _catalog, _cold, _schema
from ._database import Database, Session, invalid
from ._names import Named


def prepare(hot: Session, cold_store: Database | None) -> None:
    """Installs the schema in the cold store. Refuses if another subscriber could still lack it."""
    with hot.transaction():
        publication = _publication_of_all_tables(hot)
        slots = _catalog.logical_slots(hot)
    if publication is None:
        return
    try:
        _install_on(cold_store, slots)
    except Error as error:
        if slots:
            raise invalid(
                f"the publication {publication!r} is FOR ALL TABLES, so a subscriber would stop"
                f" without version {_schema.VERSION} of the schema tightwire_tiering"
                f" ({error.message}). On each PostgreSQL subscriber, run"
                " `python -m tightwire.tiering install --dsn SUBSCRIBER`."
                " Then install here with published=True (--published)"
            ) from None


def upgrade(hot: Session, cold_store: Database | None) -> None:
    """Upgrades a cold store that was prepared for an older version of the schema.

    A script that always passes `published=True` would otherwise stop it at the next upgrade.
    """
    with hot.transaction():
        is_upgrade = _schema.installed_version(hot) > 0
        if cold_store is None or not is_upgrade or _publication_of_all_tables(hot) is None:
            return
    with cold_store.connect() as cold, cold.transaction():
        is_outdated = 0 < _schema.installed_version(cold) < _schema.VERSION
    if is_outdated:
        _install_on(cold_store, slots=[])


def check_has_table(hot: Session, cold: Session, table: Named) -> None:
    """A replicated policy row holds its table's name, which the subscriber must be able to find."""
    with hot.transaction():
        publication = _publication_of_all_tables(hot)
    if publication is not None and not _cold.table_named(cold, table.schema, table.name):
        raise invalid(
            f"the publication {publication!r} is FOR ALL TABLES, so the cold store needs a table"
            f" {table.label}, or this policy would stop its subscription"
        )


def _install_on(cold_store: Database | None, slots: list[str]) -> None:
    if cold_store is None:
        raise invalid("there is no cold DSN to install it in")
    with cold_store.connect() as cold, cold.transaction():
        # A subscription writes to a table in the role of the table's owner.
        subscriptions = cold.all(
            """
            SELECT subslotname FROM pg_subscription JOIN pg_database d ON d.oid = subdbid
            WHERE datname = current_database() AND pg_has_role(subowner, current_user, 'MEMBER')
            """
        )
        if others := sorted(set(slots) - {row.subslotname for row in subscriptions}):
            raise invalid(f"the cold DSN cannot prepare the reader of slot {', '.join(others)}")
        is_current = _schema.installed_version(cold) == _schema.VERSION
        if not is_current and _publication_of_all_tables(cold) and _catalog.logical_slots(cold):
            raise invalid("the cold store publishes all tables to subscribers of its own")
        _schema.install(cold)


def _publication_of_all_tables(session: Session) -> str | None:
    name: str | None = session.one("SELECT min(pubname) FROM pg_publication WHERE puballtables")[0]
    return name
