"""The project file: transactions that are on disk at once and can be undone."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from psygnal import Signal

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.files import SQLITE_MAGIC, PathLike, checked_file, starts_with
from napari_vocaltract.io.output import atomic_output

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"VcTr")
_TABLES = (
    "speaker", "session", "recording", "view", "tracing_set", "structure", "tracing", "token",
    "transform", "revision", "result",
)  # fmt: skip
_UNDONE_EDITS = "(SELECT id FROM edit WHERE undone = 1)"


class Site(NamedTuple):
    """One picture: a frame of a view."""

    view: int
    frame: int


@dataclass(frozen=True)
class Edit:
    """One undoable step."""

    id: int
    name: str
    site: Site | None


class Store:
    """An open project file. All changes happen inside `editing`."""

    changed = Signal()
    """Sent after every edit, undo and redo."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).resolve()
        if not is_project(checked_file(path)):
            raise FileError(path, "is not a project")
        self._edit, self._is_copy = 0, False
        self.last_site: Site | None = None
        """The picture to which the latest change was confined, if it was."""
        with _explaining(self.path):
            self._connection = sqlite3.connect(self.path, isolation_level=None)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    @staticmethod
    def create(path: PathLike) -> None:
        """Write an empty project where there is no file yet."""
        with _new_database(path) as connection:
            connection.executescript(
                f"BEGIN; PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT_VERSION};"
                + files(__package__).joinpath("schema.sql").read_text()
                + "".join(
                    f"CREATE TABLE other_{table} AS SELECT 0 AS edit, 0 AS present, * FROM {table};"
                    f"CREATE INDEX other_{table}_by_edit ON other_{table} (edit, id);"
                    for table in _TABLES
                )
                + "INSERT INTO speaker (name) VALUES ('Speaker 1');"
                "INSERT INTO tracing_set (name) VALUES ('First pass'); COMMIT;"
            )

    def close(self) -> None:
        self._connection.close()

    def copy_to(self, path: PathLike, moved_paths: dict[str, str]) -> None:
        """Write a copy, history included, in which each stored path is replaced."""
        with _new_database(path) as copy:
            self._connection.backup(copy)
            copy.create_function("moved", 1, moved_paths.get)
            for table in ("recording", "other_recording"):
                copy.execute(f"UPDATE {table} SET path = moved(path)")

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        with _explaining(self.path):
            return self._connection.execute(query, values).fetchall()

    def many(self, query: str, rows: Iterable[Sequence[Any]]) -> None:
        with _explaining(self.path):
            self._connection.executemany(query, rows)

    @property
    def current_edit(self) -> int:
        """The id of the edit under way, or 0."""
        return self._edit

    def find(self, table: str, **key: Any) -> sqlite3.Row | None:
        return next(iter(self.rows(f"SELECT * FROM {table} {_where(key)}", *key.values())), None)

    def insert(self, table: str, **values: Any) -> int:
        """Add a row and return its id."""
        marks = ", ".join("?" * len(values))
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks}) RETURNING id"
        return int(self.rows(query, *values.values())[0]["id"])

    def update(self, table: str, row: int, **values: Any) -> None:
        settings = ", ".join(f"{column} = ?" for column in values)
        self.rows(f"UPDATE {table} SET {settings} WHERE id = ?", *values.values(), row)

    def delete(self, table: str, **key: Any) -> None:
        self.rows(f"DELETE FROM {table} {_where(key)}", *key.values())

    def put(self, table: str, key: dict[str, Any], **values: Any) -> None:
        """Add a row in place of any that has this key."""
        self.delete(table, **key)
        self.insert(table, **key, **values)

    @contextmanager
    def editing(
        self, name: str, site: Site | None = None, resuming: int | None = None
    ) -> Iterator[None]:
        """Make all changes in the block one undo step, or none if it raises.

        A block inside another joins it. So does one that is `resuming` the latest step.
        """
        if self._edit:
            yield
            return
        with self._transaction(site):
            for table in _TABLES:
                self.rows(f"DELETE FROM other_{table} WHERE edit IN {_UNDONE_EDITS}")
            self.delete("edit", undone=1)
            latest = self.next_undo()
            if latest and latest.id == resuming:
                self._edit = latest.id
            else:
                self._edit = self.insert("edit", name=name, **(site._asdict() if site else {}))
            changes = self._connection.total_changes
            yield
            if self._connection.total_changes == changes:
                self._connection.rollback()  # Nothing to undo, and what could be redone still can.

    def revise(self, speaker: int, tracing_set: int | None = None) -> None:
        """Record that the current edit changes a speaker's contours, which outdates results."""
        self.put("revision", {"speaker": speaker, "tracing_set": tracing_set})

    def next_undo(self) -> Edit | None:
        return self._first_edit("undone = 0 ORDER BY id DESC")

    def next_redo(self) -> Edit | None:
        return self._first_edit("undone = 1 ORDER BY id")

    def undo(self) -> Edit | None:
        """Take back the last edit and return it, or None if there is none."""
        with self._transaction():
            return self._swap(self.next_undo(), undone=True)

    def redo(self) -> Edit | None:
        with self._transaction():
            return self._swap(self.next_redo(), undone=False)

    def forget_history(self) -> None:
        """Make the present state the one that undo stops at."""
        with self._transaction():
            for table in ("edit", *(f"other_{table}" for table in _TABLES)):
                self.rows(f"DELETE FROM {table}")

    def _first_edit(self, condition: str) -> Edit | None:
        for row in self.rows(f"SELECT * FROM edit WHERE {condition} LIMIT 1"):
            site = None if row["view"] is None else Site(row["view"], row["frame"])
            return Edit(row["id"], row["name"], site)
        return None

    def _swap(self, edit: Edit | None, undone: bool) -> Edit | None:
        """Exchange an edit's rows for their other versions, which the triggers record afresh."""
        if edit is None:
            return None
        self._edit, self.last_site = -edit.id, edit.site
        for table in _TABLES:
            other = f"FROM other_{table} WHERE edit = {edit.id}"
            self.rows(f"DELETE FROM {table} WHERE id IN (SELECT id {other})")
            self.rows(f"INSERT INTO {table} SELECT {self._columns[table]} {other} AND present")
            self.rows(f"DELETE {other}")
            self.rows(f"UPDATE other_{table} SET edit = -edit WHERE edit = ?", self._edit)
        self.update("edit", edit.id, undone=undone)
        return edit

    def _prepare(self) -> None:
        self._connection.row_factory = sqlite3.Row
        if self.rows("PRAGMA application_id")[0][0] != _APPLICATION_ID:
            raise FileError(self.path, "is a database, but not a project")
        if (version := self.rows("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise FileError(
                self.path, "was written by a newer napari-vocaltract; upgrade to open it"
            )
        if version < FORMAT_VERSION:
            self._upgrade(version)
        self.rows("PRAGMA foreign_keys = ON")
        # No Python runs in this, so Ctrl+C cannot surface as an error of the database.
        self._connection.create_function("current_edit", 0, partial(getattr, self, "_edit"))
        self._columns = {}
        for table in _TABLES:
            columns = [f'"{row["name"]}"' for row in self.rows(f"PRAGMA table_info({table})")]
            self._columns[table] = ", ".join(columns)
            for event, row in (("INSERT", "new"), ("UPDATE", "old"), ("DELETE", "old")):
                kept = [f"old.{column}" for column in columns] if row == "old" else ["new.id"]
                self.rows(
                    f"""CREATE TEMP TRIGGER record_{event}_{table} AFTER {event} ON {table}
                    WHEN NOT EXISTS (
                        SELECT 1 FROM other_{table} WHERE edit = current_edit() AND id = {row}.id)
                    BEGIN
                        INSERT INTO other_{table} (edit, present, {", ".join(columns[: len(kept)])})
                        VALUES (current_edit(), {row == "old"}, {", ".join(kept)});
                    END"""
                )

    def _upgrade(self, version: int) -> None:
        """Bring an older file up to date in one transaction; or, if it is read-only, a copy."""
        steps = (f"upgrades/{to}.sql" for to in range(version + 1, FORMAT_VERSION + 1))
        script = "".join(files(__package__).joinpath(step).read_text() for step in steps)
        script = f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
        with _explaining(self.path):
            if os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK):
                self._connection.executescript(script)
                return
            with closing(self._connection) as original:
                self._connection = sqlite3.connect(":memory:", isolation_level=None)
                original.backup(self._connection)
            self._connection.row_factory = sqlite3.Row
            self._connection.executescript(script)
            self._is_copy = True

    @contextmanager
    def _transaction(self, site: Site | None = None) -> Iterator[None]:
        if self._is_copy:
            raise FileError(self.path, "is read-only; save a copy to change it")
        self.last_site = site
        self.rows("BEGIN IMMEDIATE")
        try:
            self.rows("PRAGMA defer_foreign_keys = ON")
            yield
            with _explaining(self.path):
                self._connection.commit()
        finally:
            self._edit = 0
            self._connection.rollback()
        self.changed.emit()


def is_project(path: PathLike) -> bool:
    return starts_with(path, SQLITE_MAGIC)


def _where(key: dict[str, Any]) -> str:
    return "WHERE " + " AND ".join(f"{column} IS ?" for column in key)


@contextmanager
def _explaining(path: PathLike) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        state = "cannot be used" if isinstance(error, sqlite3.OperationalError) else "is damaged"
        if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
            state = "refused the change"
        raise FileError(path, f"{state}: {error}") from error


@contextmanager
def _new_database(path: PathLike) -> Iterator[sqlite3.Connection]:
    if Path(path).exists():
        raise FileError(path, "exists already; choose another name for the project")
    with (
        atomic_output(path) as scratch,
        _explaining(path),
        closing(sqlite3.connect(scratch, isolation_level=None)) as connection,
    ):
        yield connection
