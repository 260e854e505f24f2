"""The project file: transactions that are on disk at once and can be undone."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from psygnal import Signal

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.files import SQLITE_MAGIC, PathLike, checked_file, starts_with
from napari_vocaltract.project import database
from napari_vocaltract.project.database import TABLES, explaining

MOST_REPLACED = 100_000
"""How many tracked tracings that tracking has replaced are kept for undo, or one step's if more."""
_EVENTS = (("INSERT", "new"), ("UPDATE", "old"), ("DELETE", "old"))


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
    """Sent after every edit, undo and redo, and by `poll`."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).resolve()
        if not is_project(checked_file(path)):
            raise FileError(path, "is not a project")
        self.read_only = database.is_read_only(self.path)
        """If so, edits are refused, and a new alignment or model lasts until it is closed."""
        self.last_site: Site | None = None
        """The picture to which the latest change was confined, if it was."""
        self._edit = 0
        self._connection = database.connect(self.path)
        try:
            if self.read_only:
                self._refuse_changes()
            else:
                self._record_changes()
            self._seen = self._data_version()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def poll(self) -> bool:
        """Send `changed` and return True if another connection has committed. Never waits."""
        seen = self._seen
        self.rows("PRAGMA busy_timeout = 0")
        with suppress(FileError):  # It is locked, so the next call will tell.
            self._seen = seen if self._edit else self._data_version()
        self.rows(f"PRAGMA busy_timeout = {database.LOCK_WAIT_SECONDS * 1000:.0f}")
        if self._seen != seen:
            self.last_site = None
            self.changed.emit()
        return self._seen != seen

    def copy_to(self, path: PathLike, moved_paths: dict[str, str]) -> None:
        """Write a copy, history included, in which each stored path is replaced."""
        with database.new_database(path) as copy, self._reading():
            self._connection.backup(copy)
            copy.create_function("moved", 1, moved_paths.get)
            for table in ("recording", "other_recording"):
                copy.execute(f"UPDATE {table} SET path = moved(path)")

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        self._check_not_abandoned()
        with explaining(self.path):
            return self._connection.execute(query, values).fetchall()

    def many(self, query: str, rows: Iterable[Sequence[Any]]) -> None:
        self._check_not_abandoned()
        with explaining(self.path):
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
        return self.rows(query, *values.values())[0]["id"]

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

        A block inside another joins it. So does one that is `resuming` the latest step, which is
        how tracking stores its parts; it passes 0 for the first.
        """
        if self._edit:
            yield
        elif self.read_only:
            with self._transaction(site, "DEFERRED"):
                self._edit = -1
                yield
        else:
            with self._transaction(site):
                latest = self.next_undo()
                if latest and (latest.id, latest.name) == (resuming, name):
                    self._edit = latest.id
                else:
                    self._edit = self.insert("edit", name=name, **(site._asdict() if site else {}))
                changes = self._connection.total_changes
                last_kept = self.rows("SELECT IFNULL(MAX(rowid), 0) FROM other_tracing")[0][0]
                yield
                if self._connection.total_changes == changes:
                    self.rows("ROLLBACK")  # Nothing to undo, and what could be redone still can.
                    self._edit = 0
                    return
                if resuming is not None:
                    self._limit_replaced(last_kept)
                self._forget("undone = 1")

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
            self._forget("1")

    def _forget(self, edits: str) -> None:
        # The column `edit` has no type, so without the plus SQLite would pass over its index.
        ids = f"SELECT +id FROM edit WHERE {edits}"
        for table in TABLES:
            self.rows(f"DELETE FROM other_{table} WHERE edit IN ({ids})")
        self.rows(f"DELETE FROM edit WHERE {edits}")

    def _limit_replaced(self, last_kept: int) -> None:
        """Make room for what tracking has just replaced, out of what it replaced longest ago."""
        query = "SELECT COUNT(*) FROM other_tracing WHERE rowid > ? AND present"
        added = self.rows(query, last_kept)[0][0]
        self.rows("UPDATE edit SET replaced = replaced + ? WHERE id = ?", added, self._edit)
        steps = self.rows("SELECT id, replaced FROM edit WHERE replaced > 0 AND NOT undone")
        excess = min(sum(replaced for _, replaced in steps) - MOST_REPLACED, 2 * added)
        for step, replaced in sorted(map(tuple, steps)):
            if (count := min(replaced, excess)) > 0 and step != self._edit:
                oldest = "SELECT rowid FROM other_tracing WHERE edit = ? AND present LIMIT ?"
                self.rows(f"DELETE FROM other_tracing WHERE rowid IN ({oldest})", step, count)
                self.update("edit", step, replaced=replaced - count)
                excess -= count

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
        for table in TABLES:
            other = f"FROM other_{table} WHERE edit = {edit.id}"
            self.rows(f"DELETE FROM {table} WHERE id IN (SELECT id {other})")
            self.rows(f"INSERT INTO {table} SELECT {self._columns[table]} {other} AND present")
            self.rows(f"DELETE {other}")
            self.rows(f"UPDATE other_{table} SET edit = -edit WHERE edit = ?", self._edit)
        self.update("edit", edit.id, undone=undone)
        return edit

    def _record_changes(self) -> None:
        # No Python runs in this, so Ctrl+C cannot surface as an error of the database.
        self._connection.create_function("current_edit", 0, partial(getattr, self, "_edit"))
        self._columns = {}
        for table in TABLES:
            columns = [f'"{row["name"]}"' for row in self.rows(f"PRAGMA table_info({table})")]
            self._columns[table] = ", ".join(columns)
            for event, row in _EVENTS:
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

    def _refuse_changes(self) -> None:
        """Let nothing change but results that follow from the rest, and those in a copy."""
        self.rows("PRAGMA temp_store = MEMORY")
        self.rows("CREATE TEMP TABLE result AS SELECT * FROM main.result")
        for table in ("edit", *TABLES):
            for event, row in _EVENTS:
                chosen = f"WHEN {row}.kind NOT IN ('alignment', 'model', 'probe')"
                self.rows(
                    f"""CREATE TEMP TRIGGER refuse_{event}_{table} BEFORE {event} ON {table}
                    {chosen * (table == "result")} BEGIN SELECT RAISE(ABORT, 'read-only'); END"""
                )

    def _data_version(self) -> int:
        return self.rows("PRAGMA data_version")[0][0]

    def _check_not_abandoned(self) -> None:
        """A full disk ends the transaction. If an edit went on, half of it would be stored."""
        if self._edit and not self._connection.in_transaction:
            raise FileError(self.path, database.UNWRITTEN)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Hold the file still. A backup that finds it locked would wait for ever."""
        self.rows("BEGIN")
        try:
            self._data_version()
            yield
        finally:
            self._connection.rollback()

    @contextmanager
    def _transaction(self, site: Site | None = None, mode: str = "IMMEDIATE") -> Iterator[None]:
        if self.read_only and mode == "IMMEDIATE":
            raise FileError(self.path, database.READ_ONLY)
        self.rows(f"BEGIN {mode}")
        try:
            self.last_site = site
            self.rows("PRAGMA defer_foreign_keys = ON")
            yield
            self._check_not_abandoned()
            with explaining(self.path):
                self._connection.commit()
        finally:
            self._edit = 0
            self._connection.rollback()
        self.changed.emit()


def is_project(path: PathLike) -> bool:
    return starts_with(path, SQLITE_MAGIC)


def _where(key: dict[str, Any]) -> str:
    return "WHERE " + " AND ".join(f"{column} IS ?" for column in key)
