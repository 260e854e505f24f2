"""Which frames and structures of each view are traced, kept from one question to the next."""

import json
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.project.store import Store

# Few rows are in another state. Asking for those lets the rest be read from an index alone.
_TRACED = """FROM tracing WHERE view = ?1 AND tracing_set = ?2 AND id NOT IN (
    SELECT id FROM tracing WHERE view = ?1 AND tracing_set = ?2 AND state != 'traced')"""


class Traced(NamedTuple):
    frames: NDArray[np.intp]
    structures: frozenset[str]


class Tally:
    """A change on one picture has only that view counted again."""

    def __init__(self, store: Store, tracing_set: int) -> None:
        self._store, self._tracing_set = store, tracing_set
        self._known: dict[int, Traced] = {}
        self._version = 0
        store.changed.connect(self._forget, priority=1)  # Before anything redraws.

    def of(self, view: int) -> Traced:
        if self._store.current_edit:
            return self._count(view)
        if (version := self._store.rows("PRAGMA data_version")[0][0]) != self._version:
            self._known, self._version = {}, version  # Another program has written.
        if view not in self._known:
            self._known[view] = self._count(view)
        return self._known[view]

    def _forget(self) -> None:
        if site := self._store.last_site:
            self._known.pop(site.view, None)
        else:
            self._known.clear()

    def _count(self, view: int) -> Traced:
        query = f"SELECT group_concat(frame), json_group_array(DISTINCT structure) {_TRACED}"
        listed, names = self._store.rows(query, view, self._tracing_set)[0]
        frames = np.flatnonzero(np.bincount(np.fromstring(listed or "", np.intp, sep=",")))
        return Traced(frames, frozenset(json.loads(names)))
