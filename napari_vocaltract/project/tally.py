"""Which frames and structures of each view are traced, kept from one question to the next."""

import json
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.project.sites import Site
from napari_vocaltract.project.store import Store

# Few rows are in another state. Asking for those lets the rest be read from an index alone.
_TRACED = """FROM tracing WHERE view = ?1 AND tracing_set = ?2 AND id NOT IN (
    SELECT id FROM tracing WHERE view = ?1 AND tracing_set = ?2 AND state != 'traced')"""


def integers_in(listed: str | None) -> NDArray[np.int64]:
    """Read SQL's `group_concat`, which is several times quicker than a row for each number."""
    return np.fromstring(listed or "", np.int64, sep=",")


class Traced(NamedTuple):
    frames: NDArray[np.intp]
    structures: frozenset[str]


class Tally:
    """A change on one picture has only that picture counted again."""

    def __init__(self, store: Store, tracing_set: int) -> None:
        self._store, self._tracing_set = store, tracing_set
        self._known: dict[int, Traced] = {}
        self._changed: set[Site] = set()
        self._version = 0
        store.committed.connect(self._forget)

    def of(self, view: int) -> Traced:
        if self._store.current_edit:
            return self._count(view)
        if (version := self._store.rows("PRAGMA data_version")[0][0]) != self._version:
            self._known, self._version = {}, version  # Another program has written.
        for site in [*self._changed]:
            if site.view in self._known:
                self._known[site.view] = self._amended(self._known[site.view], site)
            self._changed.remove(site)  # Only now, since any query can be cancelled.
        if view not in self._known:
            self._known[view] = self._count(view)
        return self._known[view]

    def _forget(self, site: Site | None) -> None:
        if site:
            self._changed.add(site)
        else:
            for view in self._store.last_views:
                self._known.pop(view, None)

    def _amended(self, old: Traced, site: Site) -> Traced:
        traced = "FROM tracing WHERE view = ? AND tracing_set = ? AND state = 'traced'"
        rows = partial(self._store.rows, f"SELECT structure {traced} AND frame = ?")
        here = {name for (name,) in rows(site.view, self._tracing_set, site.frame)}
        rows = partial(self._store.rows, f"SELECT 1 {traced} AND structure = ? LIMIT 1")
        elsewhere = {n for n in old.structures - here if rows(site.view, self._tracing_set, n)}
        frames = old.frames[old.frames != site.frame]
        if here:
            frames = np.insert(frames, np.searchsorted(frames, site.frame), site.frame)
        return Traced(frames, frozenset(here | elsewhere))

    def _count(self, view: int) -> Traced:
        query = f"SELECT group_concat(frame), json_group_array(DISTINCT structure) {_TRACED}"
        listed, names = self._store.rows(query, view, self._tracing_set)[0]
        frames = np.flatnonzero(np.bincount(integers_in(listed)))
        return Traced(frames, frozenset(json.loads(names)))
