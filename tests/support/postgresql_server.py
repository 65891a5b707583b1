"""Real PostgreSQL clusters on loopback, each in a temporary folder."""

import contextlib
import os
import pathlib
import pwd
import secrets
import shutil
import signal
import tempfile
from dataclasses import dataclass

import psycopg

from .process import free_port, run, serving

PASSWORD = secrets.token_hex(8)
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "wal_level": "logical",
    "fsync": "off",
    "autovacuum": "off",
    "shared_buffers": "32MB",
    "max_prepared_transactions": "2",
    # A subscriber starts and confirms sooner, and is not given up on while a test holds it.
    "wal_retrieve_retry_interval": "20ms",
    "wal_writer_delay": "10ms",
    "wal_sender_timeout": "0",
    "wal_receiver_timeout": "0",
}


@dataclass
class Cluster:
    port: int

    def dsn(self, database="postgres", user="postgres"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres", user="postgres"):
        return psycopg.connect(self.dsn(database, user), autocommit=True)

    def execute(self, statement):
        with self.connect() as connection:
            return connection.execute(statement)


def program(name):
    """From TIGHTWIRE_POSTGRESQL_BIN, or Debian's newest version, or the PATH."""
    debian = sorted(pathlib.Path("/usr/lib/postgresql").glob("[1-9][0-9]/bin"), reverse=True)
    folders = [os.environ.get("TIGHTWIRE_POSTGRESQL_BIN"), *debian, os.environ["PATH"]]
    found = shutil.which(name, path=os.pathsep.join(map(str, filter(None, folders))))
    assert found, f"{name} is missing: run scripts/setup/postgresql.sh"
    return found


@contextlib.contextmanager
def running(*, backup_of=None, standby=False, **settings):
    """Yields a fresh cluster, or one restored from a base backup of another."""
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder} | _unprivileged(folder)
        data = f"--pgdata={folder}/data"
        if backup_of:
            copy = [data, "--no-sync", "--checkpoint=fast", f"--dbname={backup_of.dsn()}"]
            follow = ["--write-recovery-conf"] if standby else []
            run([program("pg_basebackup"), *copy, *follow], **options)
        else:
            pathlib.Path(folder, "password").write_text(PASSWORD)
            pathlib.Path(folder, "password").chmod(0o644)
            access = ["--username=postgres", "--auth=md5", "--pwfile=password"]
            run([program("initdb"), data, *access, "--no-sync", "--no-locale", "-EUTF8"], **options)

        cluster = Cluster(free_port())
        settings = SETTINGS | settings | {"port": cluster.port}
        flags = [f"--{name}={value}" for name, value in settings.items()]
        command = [program("postgres"), "-D", f"{folder}/data", *flags]
        with serving(command, lambda: cluster.execute("SELECT"), **options) as server:
            try:
                yield cluster
            finally:
                # Unlike a kill, this also ends its children and frees its shared memory.
                server.send_signal(signal.SIGQUIT)
                server.wait()


def _unprivileged(folder):
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
