"""Many frames' tracings at once, for films that are too long to read a picture at a time."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_vocaltract.anatomy import Structure
from napari_vocaltract.geometry.types import Floats, Mask
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.store import Store
from napari_vocaltract.project.tracing import POINT
from napari_vocaltract.tracing.confidence import error_of


@dataclass(frozen=True)
class Batch:
    """One structure of one scan, in the frames where it has one number of points and one origin."""

    structure: str
    tracked: bool
    frames: list[int]
    records: NDArray[np.void]
    """(frames, points), running the structure's usual way."""

    @property
    def pixels(self) -> Floats:
        return np.ascontiguousarray(self.records["xy"])

    @property
    def confidence(self) -> Floats:
        return self.records["confidence"].astype(float)

    @property
    def inferred(self) -> Mask:
        return np.ascontiguousarray(self.records["inferred"])

    @property
    def error_mm(self) -> Floats:
        """What a person traced counts as exact."""
        return error_of(self.confidence) if self.tracked else np.zeros(self.records.shape)


def read_batches(
    store: Store,
    tracing_set: int,
    scan: ScanEntry,
    frames: Sequence[int],
    structures: Mapping[str, Structure],
) -> Iterator[Batch]:
    """Yield all that is traced in these frames, in the order of `structures`."""
    query = """SELECT structure, origin = 'tracked', frame, points FROM tracing
        WHERE view = ? AND tracing_set = ? AND state = 'traced'
        AND frame IN (SELECT value FROM json_each(?))"""
    groups: dict[tuple[str, int, int], dict[int, bytes]] = defaultdict(dict)
    for name, tracked, frame, blob in store.rows(query, scan.view, tracing_set, json.dumps(frames)):
        groups[name, tracked, len(blob)][frame] = blob
    for name, structure in structures.items():
        for (_, tracked, _), blobs in (item for item in groups.items() if item[0][0] == name):
            records = np.frombuffer(b"".join(blobs.values()), POINT).reshape(len(blobs), -1).copy()
            backwards = structure.run_backwards(records["xy"], scan.facing)
            records[backwards] = records[backwards, ::-1]
            yield Batch(name, bool(tracked), list(blobs), records)
