"""The project file: transactions that are on disk at once and can be undone."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from psygnal import Signal

from napari_vocaltract.errors import FileError
from napari_vocaltract.io.files import SQLITE_MAGIC, PathLike, checked_file, starts_with
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project import database
from napari_vocaltract.project.database import EVENTS, TABLES, explaining
from napari_vocaltract.project.history import Edit, History, State
from napari_vocaltract.project.sites import Site

_PAGES_A_COPY = 2000


class Store:
    """An open project file. All changes happen inside `editing`. It serves one thread at a time."""

    committed = Signal(object)
    """Sent with `last_site` just before `changed`, for what only has to forget something."""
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
        self.last_views: set[int] = set()
        """The views whose tracings the latest change through this store may have altered."""
        self._edit = 0
        self._checkpoint: Callable[[], None] = lambda: None
        self._connection = database.connect(self.path)
        try:
            self._history = History(self.rows)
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

    @contextmanager
    def in_background(
        self, checkpoint: Callable[[], None], on_change: Callable[[Site | None], None]
    ) -> Iterator[None]:
        """For another thread: `on_change` takes the place of `changed`, whose listeners draw.

        `checkpoint` is called before each query and commit. If it raises, the edit is taken back.
        """
        self._checkpoint = checkpoint
        self.committed.connect(on_change)
        try:
            with self.changed.blocked():
                yield
        finally:
            self.committed.disconnect(on_change)
            self._checkpoint = lambda: None

    def copy_to(self, path: PathLike, moved_paths: dict[str, str], progress: Progress) -> None:
        """Write a copy, history included, in which each stored path is replaced."""
        with database.new_database(path) as copy, self._reading():
            self._connection.backup(
                copy, pages=_PAGES_A_COPY, progress=lambda _, left, all: progress(all - left, all)
            )
            copy.create_function("moved", 1, moved_paths.get)
            for table in ("recording", "other_recording"):
                copy.execute(f"UPDATE {table} SET path = moved(path)")

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        self._check_it_may_go_on()
        with explaining(self.path):
            return self._connection.execute(query, values).fetchall()

    def many(self, query: str, rows: Iterable[Sequence[Any]]) -> None:
        self._check_it_may_go_on()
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
                last_kept = self._history.last_kept()
                yield
                if not (written := self._connection.total_changes - changes):
                    self.rows("ROLLBACK")  # Nothing to undo, and what could be redone still can.
                    self._edit = 0
                    return
                if resuming is not None:
                    self._history.limit_replaced(self._edit, last_kept)
                self._history.discard_undone(written)

    def revise(self, speaker: int, tracing_set: int | None = None) -> None:
        """Record that the current edit changes a speaker's contours, which outdates results."""
        self.put("revision", {"speaker": speaker, "tracing_set": tracing_set})

    def next_undo(self) -> Edit | None:
        return self._history.next_in(State.DONE)

    def next_redo(self) -> Edit | None:
        return self._history.next_in(State.UNDONE)

    def undo(self, progress: Progress = unreported) -> Edit | None:
        """Take back the last edit and return it, or None if there is none."""
        return self._swap(State.DONE, progress)

    def redo(self, progress: Progress = unreported) -> Edit | None:
        return self._swap(State.UNDONE, progress)

    def forget_history(self) -> None:
        """Make the present state the one that undo stops at."""
        with self._transaction():
            self._history.forget()

    def _swap(self, state: State, progress: Progress) -> Edit | None:
        with self._transaction():
            if edit := self._history.next_in(state):
                self._edit, self.last_site = -edit.id, edit.site
                self._history.swap(edit, progress)
        return edit

    def _record_changes(self) -> None:
        # No Python runs in these, so Ctrl+C cannot surface as an error of the database.
        self._connection.create_function("current_edit", 0, partial(getattr, self, "_edit"))
        self._connection.create_function("note_view", 1, self.last_views.add)
        self._history.start_recording()
        for event, row in EVENTS:
            self.rows(
                f"""CREATE TEMP TRIGGER note_{event} AFTER {event} ON tracing
                BEGIN SELECT note_view({row}.view); END"""
            )

    def _refuse_changes(self) -> None:
        """Let nothing change but results that follow from the rest, and those in a copy."""
        self.rows("PRAGMA temp_store = MEMORY")
        self.rows("CREATE TEMP TABLE result AS SELECT * FROM main.result")
        for table, (event, row) in product(("edit", *TABLES), EVENTS):
            chosen = f"WHEN {row}.kind NOT IN ('alignment', 'model', 'probe')"
            self.rows(
                f"""CREATE TEMP TRIGGER refuse_{event}_{table} BEFORE {event} ON {table}
                {chosen * (table == "result")} BEGIN SELECT RAISE(ABORT, 'read-only'); END"""
            )

    def _data_version(self) -> int:
        return self.rows("PRAGMA data_version")[0][0]

    def _check_it_may_go_on(self) -> None:
        self._checkpoint()
        # A full disk ends the transaction. If an edit went on, half of it would be stored.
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
            self.last_views.clear()
            self.rows("PRAGMA defer_foreign_keys = ON")
            yield
            self._check_it_may_go_on()
            with explaining(self.path):
                self._connection.commit()
        finally:
            self._edit = 0
            self._connection.rollback()
        self.committed.emit(self.last_site)
        self.changed.emit()


def is_project(path: PathLike) -> bool:
    return starts_with(path, SQLITE_MAGIC)


def _where(key: dict[str, Any]) -> str:
    return "WHERE " + " AND ".join(f"{column} IS ?" for column in key)
