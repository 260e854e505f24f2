"""Making, opening and upgrading a project's SQLite file, and putting its faults into words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.output import atomic_output

FORMAT_VERSION = 2
TABLES = (
    "speaker", "session", "recording", "view", "tracing_set", "structure", "tracing", "token",
    "transform", "revision", "result",
)  # fmt: skip
EVENTS = (("INSERT", "new"), ("UPDATE", "old"), ("DELETE", "old"))
"""What a trigger can follow, with the name that it has for the row."""
READ_ONLY = "is read-only; save a copy to change it"
UNWRITTEN = "could not be written, and the disk may be full; nothing was changed"
LOCK_WAIT_SECONDS = 5.0
_APPLICATION_ID = int.from_bytes(b"VcTr")
_CAUSES = {
    "SQLITE_BUSY": "is in use by another window or command; try again when that has finished",
    "SQLITE_FULL": "could not be written, because the disk is full; nothing was changed",
    "SQLITE_IOERR_WRITE": UNWRITTEN,
    "SQLITE_READONLY": READ_ONLY,
    "SQLITE_READONLY_DIRECTORY": READ_ONLY,
    "SQLITE_CONSTRAINT_TRIGGER": READ_ONLY,  # Only a read-only project has triggers that refuse.
    "SQLITE_READONLY_DBMOVED": "has been moved or deleted; open it from its new place",
}


def create_database(path: PathLike) -> None:
    with new_database(path) as connection:
        connection.executescript(
            f"BEGIN; PRAGMA application_id = {_APPLICATION_ID};"
            f"PRAGMA user_version = {FORMAT_VERSION};"
            + _script("schema.sql")
            + "".join(
                f"CREATE TABLE other_{table} AS SELECT 0 AS edit, 0 AS present, * FROM {table};"
                f"CREATE INDEX other_{table}_by_edit ON other_{table} (edit, id);"
                for table in TABLES
            )
            + "INSERT INTO speaker (name) VALUES ('Speaker 1');"
            "INSERT INTO tracing_set (name) VALUES ('First pass'); COMMIT;"
        )


def is_read_only(path: Path) -> bool:
    """SQLite needs the folder too, for its journal."""
    return not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def connect(path: Path) -> sqlite3.Connection:
    """Open a project at today's format version. An old one that is read-only is copied."""
    with explaining(path), ExitStack() as on_failure:
        connection = _connect(path)
        on_failure.callback(connection.close)
        if _pragma(connection, "application_id") != _APPLICATION_ID:
            raise FileError(path, "is a database, but not a project")
        if (version := _pragma(connection, "user_version")) > FORMAT_VERSION:
            raise FileError(path, "was written by a newer napari-vocaltract; upgrade to open it")
        if version < 1:
            raise FileError(path, "is damaged: it has no format version")
        if version < FORMAT_VERSION:
            if is_read_only(path):
                with closing(connection) as original:
                    connection = _connect(":memory:")
                    original.backup(connection)
            _upgrade(connection)
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA foreign_keys = ON")
        # Others can go on reading during an edit for as long as its pages stay in memory.
        connection.execute("PRAGMA cache_spill = 32768")
        on_failure.pop_all()
    return connection


@contextmanager
def explaining(path: PathLike) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        raise FileError(path, f"cannot hold the name {error.object!a}; rename it") from error
    except sqlite3.DatabaseError as error:
        state = "cannot be used" if isinstance(error, sqlite3.OperationalError) else "is damaged"
        if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
            state = "refused the change"
        cause = _CAUSES.get(getattr(error, "sqlite_errorname", ""), f"{state}: {error}")
        raise FileError(path, cause) from error


@contextmanager
def new_database(path: PathLike) -> Iterator[sqlite3.Connection]:
    if Path(path).exists():
        raise FileError(path, "exists already; choose another name for the project")
    with (
        atomic_output(path) as scratch,
        explaining(path),
        closing(_connect(scratch)) as connection,
    ):
        # SQLite would play the journal of a crashed and deleted namesake back into the new file.
        Path(f"{path}-journal").unlink(missing_ok=True)
        yield connection


def _connect(path: PathLike) -> sqlite3.Connection:
    return sqlite3.connect(
        path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )


def _upgrade(connection: sqlite3.Connection) -> None:
    connection.execute("BEGIN IMMEDIATE")
    # Read under the lock, since another process may just have upgraded the file.
    for version in range(_pragma(connection, "user_version") + 1, FORMAT_VERSION + 1):
        for statement in _script(f"upgrades/{version}.sql").split(";\n"):
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {version}")
    connection.commit()


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return connection.execute(f"PRAGMA {name}").fetchall()[0][0]


def _script(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
