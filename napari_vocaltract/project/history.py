"""Undo and redo. Triggers keep each touched row's other version, and both swap the two."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from itertools import product

from napari_vocaltract.progress import Progress, reporting
from napari_vocaltract.project.database import EVENTS, TABLES
from napari_vocaltract.project.sites import Site

MOST_REPLACED = 100_000
"""How many tracked tracings that tracking has replaced are kept for undo, or one step's if more."""
_ROWS_A_SWAP = 5000
_LEAST_SWEPT = 500


@dataclass(frozen=True)
class Edit:
    """One undoable step."""

    id: int
    name: str
    site: Site | None


class State(IntEnum):
    """The values of an edit's column `undone`."""

    DONE = 0
    UNDONE = 1
    DISCARDED = 2
    """It can no longer be redone, and its rows wait to be swept away."""


class History:
    """The edits of one open project. What changes them must run in a transaction."""

    def __init__(self, rows: Callable[..., list[sqlite3.Row]]) -> None:
        self._rows = rows
        self._columns = {
            table: [f'"{row["name"]}"' for row in rows(f"PRAGMA table_info({table})")]
            for table in TABLES
        }

    def start_recording(self) -> None:
        """File every change under the SQL function `current_edit`."""
        for (table, columns), (event, row) in product(self._columns.items(), EVENTS):
            kept = [f"old.{column}" for column in columns] if row == "old" else ["new.id"]
            self._rows(
                f"""CREATE TEMP TRIGGER record_{event}_{table} AFTER {event} ON {table}
                WHEN NOT EXISTS (
                    SELECT 1 FROM other_{table} WHERE edit = current_edit() AND id = {row}.id)
                BEGIN
                    INSERT INTO other_{table} (edit, present, {", ".join(columns[: len(kept)])})
                    VALUES (current_edit(), {row == "old"}, {", ".join(kept)});
                END"""
            )

    def next_in(self, state: State) -> Edit | None:
        """Return the edit that would leave this state first: the next to undo, or to redo."""
        order = "DESC" if state == State.DONE else "ASC"
        query = f"SELECT * FROM edit WHERE undone = ? ORDER BY id {order} LIMIT 1"
        for row in self._rows(query, state):
            site = None if row["view"] is None else Site(row["view"], row["frame"])
            return Edit(row["id"], row["name"], site)
        return None

    def swap(self, edit: Edit, progress: Progress) -> None:
        """Exchange an edit's rows for their other versions, while `current_edit` is minus its id.

        All are taken out before any is put back, since two versions can share a key but not an id.
        """
        parts = [(table, span) for table in TABLES for span in self._spans(table, edit)]
        for putting_back, (table, (first, last)) in reporting(
            list(product((False, True), parts)), progress
        ):
            among = f"id BETWEEN {first} AND {last}"
            other = f"FROM other_{table} WHERE edit = {edit.id} AND {among}"
            if not putting_back:
                self._rows(f"DELETE FROM {table} WHERE id IN (SELECT id {other})")
                continue
            columns = ", ".join(self._columns[table])
            self._rows(f"INSERT INTO {table} SELECT {columns} {other} AND present")
            self._rows(f"DELETE {other}")
            self._rows(f"UPDATE other_{table} SET edit = -edit WHERE edit = {-edit.id} AND {among}")
        self._rows("UPDATE edit SET undone = NOT undone WHERE id = ?", edit.id)

    def discard_undone(self, rows_written: int) -> None:
        """End redo. A large step's rows go a few with each edit, so that a drag stays quick."""
        self._rows("UPDATE edit SET undone = ? WHERE undone = ?", State.DISCARDED, State.UNDONE)
        if not self.next_in(State.DISCARDED):
            return
        # The column `edit` has no type, so without the plus SQLite would pass over its index.
        ids, allowed = "SELECT +id FROM edit WHERE undone = ?", _LEAST_SWEPT + rows_written
        for table in TABLES:
            some = f"SELECT rowid FROM other_{table} WHERE edit IN ({ids}) LIMIT ?"
            sweep = f"DELETE FROM other_{table} WHERE rowid IN ({some}) RETURNING 1"
            allowed -= len(self._rows(sweep, State.DISCARDED, allowed))
        if allowed:
            self._rows("DELETE FROM edit WHERE undone = ?", State.DISCARDED)

    def forget(self) -> None:
        for table in ("edit", *(f"other_{table}" for table in TABLES)):
            self._rows(f"DELETE FROM {table}")

    def last_kept(self) -> int:
        """Return a mark after which `limit_replaced` finds what has been replaced."""
        return self._rows("SELECT IFNULL(MAX(rowid), 0) FROM other_tracing")[0][0]

    def limit_replaced(self, edit: int, last_kept: int) -> None:
        """Make room for what tracking has just replaced, out of what it replaced longest ago."""
        query = "SELECT COUNT(*) FROM other_tracing WHERE rowid > ? AND present"
        added = self._rows(query, last_kept)[0][0]
        count_in = "UPDATE edit SET replaced = replaced + ? WHERE id = ?"
        self._rows(count_in, added, edit)
        steps = self._rows("SELECT id, replaced FROM edit WHERE replaced > 0 AND NOT undone")
        excess = min(sum(replaced for _, replaced in steps) - MOST_REPLACED, 2 * added)
        for step, replaced in sorted(map(tuple, steps)):
            if (count := min(replaced, excess)) > 0 and step != edit:
                oldest = "SELECT rowid FROM other_tracing WHERE edit = ? AND present LIMIT ?"
                self._rows(f"DELETE FROM other_tracing WHERE rowid IN ({oldest})", step, count)
                self._rows(count_in, -count, step)
                excess -= count

    def _spans(self, table: str, edit: Edit) -> list[tuple[int, int]]:
        """Part an edit's rows into runs, each by its first and last id."""
        query = f"""SELECT MIN(id), MAX(id) FROM (
            SELECT id FROM other_{table} WHERE edit = ? AND id > ? ORDER BY id LIMIT ?)"""
        spans, last = [], 0
        while (span := tuple(self._rows(query, edit.id, last, _ROWS_A_SWAP)[0]))[0] is not None:
            spans.append(span)
            last = span[1]
        return spans
