"""A speaker's scans, their sessions and their views."""

import json
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from sqlite3 import Row
from typing import Any

from napari_vocaltract.choices import Facing, Modality
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.calibration import checked_scale
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.geometry.volumes.plane import Plane
from napari_vocaltract.geometry.volumes.slice_choice import Slice
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.scans import Scan, find_probe_origin, find_scans, fingerprint, open_scan
from napari_vocaltract.io.slices import cut_slice
from napari_vocaltract.progress import Progress, reporting, unreported
from napari_vocaltract.project.locating import new_places
from napari_vocaltract.project.paths import resolved, stored
from napari_vocaltract.project.scan_entry import ScanEntry, Source
from napari_vocaltract.project.store import Store
from napari_vocaltract.project.tokens import Tokens
from napari_vocaltract.project.tracing import Tracing
from napari_vocaltract.wording import counted, unused_name

_KEPT_OPEN = 6
_ANY_TRACING = """SELECT 1 FROM recording JOIN view ON view.recording = recording.id
    JOIN tracing ON tracing.view = view.id WHERE session = ? LIMIT 1"""
_ENTRIES = """
    SELECT recording.*, view.id AS view_id, height, width, plane, slice,
        speaker, modality, mm_per_pixel, facing
    FROM view JOIN recording ON recording.id = view.recording
    JOIN session ON session.id = recording.session"""


def identify_scan(path: Path) -> tuple[Path, str]:
    return (scan := open_scan(path)).path, fingerprint(scan)


def scan_places(
    entries: Sequence[ScanEntry], paths: Sequence[PathLike], progress: Progress = unreported
) -> dict[int, Path]:
    return new_places(entries, paths, identify_scan, lambda path: find_scans([path]), progress)


class Scans:
    """The scans of one speaker, in the order in which they were added."""

    def __init__(self, store: Store, speaker: int) -> None:
        self._store, self._speaker = store, speaker
        # Keyed by contents, since the ids of an edit that failed are given out again.
        self._open: OrderedDict[Source, Scan] = OrderedDict()
        self._found_origins: dict[tuple, tuple[float, float] | None] = {}

    def all(self) -> list[ScanEntry]:
        query = f"{_ENTRIES} WHERE speaker = ? AND recording.view = view.id ORDER BY recording.id"
        return [self._entry(row) for row in self._store.rows(query, self._speaker)]

    def named(self, name: str) -> ScanEntry:
        matches = [entry for entry in self.all() if entry.name == name]
        if len(matches) != 1:
            raise VocalTractError(f"has {counted(len(matches), 'scan')} called {name}")
        return matches[0]

    def of_view(self, view: int) -> ScanEntry | None:
        query = f"{_ENTRIES} WHERE speaker = ? AND view.id = ?"
        return next(map(self._entry, self._store.rows(query, self._speaker, view)), None)

    def speaker_of(self, view: int) -> int | None:
        """Return the speaker of any view in the project."""
        query = f"SELECT speaker FROM ({_ENTRIES}) WHERE view_id = ?"
        return next((row[0] for row in self._store.rows(query, view)), None)

    def views(self, scan: ScanEntry) -> list[ScanEntry]:
        """Return the scan in each of its views, the midsagittal one first."""
        query = f"{_ENTRIES} WHERE recording.id = ? ORDER BY view.id"
        return [self._entry(row) for row in self._store.rows(query, scan.id)]

    def add(self, paths: Iterable[PathLike], progress: Progress = unreported) -> list[ScanEntry]:
        """Add all the scans at these paths, or none if one is bad.

        Each is labelled by its prompt or its name, and takes the labels that lie beside it.

        Scans that are added together and look alike form a session. One that the speaker has
        already, there or at a place that it has left, is not added again.
        """
        found, entries = find_scans(paths), self.all()
        names = {entry.name for entry in entries}
        sessions: dict[tuple, int] = {}
        wanted = set()
        with self._store.editing(f"Add {counted(len(found), 'scan')}"):
            for path in reporting(found, progress):
                scan = open_scan(path)
                mark, place = fingerprint(scan), stored(scan.path, self._store.path)
                same = [entry for entry in entries if entry.fingerprint == mark]
                if known := [entry for entry in same if entry.path == scan.path.resolve()]:
                    wanted.add(known[0].id)
                elif lost := [entry for entry in same if not entry.path.exists()]:
                    self._store.update("recording", lost[0].id, path=place)
                    wanted.add(lost[0].id)
                else:
                    names.add(name := unused_name(scan.name, names))
                    added = self._store.insert(
                        "recording",
                        session=self._session_for(scan, sessions),
                        path=place,
                        fingerprint=mark,
                        name=name,
                        label=scan.prompt or scan.name,
                        frames=scan.frames,
                    )
                    self._add_view(added, scan.shape, scan.plane, Slice())
                    Tokens(self._store).pick_up(added, scan.path)
                    wanted.add(added)
        return [entry for entry in self.all() if entry.id in wanted]

    def remove(self, scans: Sequence[ScanEntry], progress: Progress = unreported) -> None:
        """Take scans out of the study, with their tracings. The files are not touched."""
        with self._store.editing(f"Remove {counted(len(scans), 'scan')}"):
            for scan in reporting(scans, progress):
                for view in self.views(scan):
                    self._store.delete("tracing", view=view.view)
                self._store.delete("view", recording=scan.id)
                self._store.delete("token", recording=scan.id)
                self._store.delete("recording", id=scan.id)
            self._store.revise(self._speaker)

    def move(self, scans: Sequence[ScanEntry], speaker: int) -> None:
        """Give scans, with their tracings, to another speaker or to a session of their own."""
        with self._store.editing(f"Move {counted(len(scans), 'scan')}"):
            sessions: dict[int, int] = {}
            for scan in scans:
                if scan.session not in sessions:
                    old = self._store.rows("SELECT * FROM session WHERE id = ?", scan.session)[0]
                    new = dict(old) | {"id": None, "speaker": speaker}
                    sessions[scan.session] = self._store.insert("session", **new)
                self._store.update("recording", scan.id, session=sessions[scan.session])
            for changed in (self._speaker, speaker):
                self._store.revise(changed)

    def set_label(self, scan: ScanEntry, label: str) -> None:
        with self._store.editing("Change label", scan.site()):
            self._store.update("recording", scan.id, label=label.strip())

    def calibrate(
        self,
        *scans: ScanEntry,
        mm_per_pixel: float | None = None,
        facing: Facing | None = None,
        modality: Modality | None = None,
    ) -> None:
        """Set what is given for the scans' whole sessions. Tracings stay on their pixels."""
        if mm_per_pixel is not None:
            checked_scale(mm_per_pixel)
        given = {"mm_per_pixel": mm_per_pixel, "facing": facing, "modality": modality}
        values = {key: value for key, value in given.items() if value is not None}
        if scans and values:
            with self._store.editing("Describe scans"):
                for session in {scan.session for scan in scans}:
                    self._store.update("session", session, **values)
                    if self._store.rows(_ANY_TRACING, session):
                        self._store.revise(self._speaker)

    def probe_origin(self, scan: ScanEntry) -> tuple[float, float] | None:
        """Return the apex of an ultrasound fan in pixels: as the user set it, or as found."""
        query = "SELECT probe_x, probe_y FROM session WHERE id = ?"
        x, y = self._store.rows(query, scan.session)[0]
        if x is not None:
            return x, y
        if scan.modality != "ultrasound":
            return None
        query = "SELECT fingerprint FROM recording WHERE session = ? ORDER BY id LIMIT 1"
        key = (scan.session, *(row[0] for row in self._store.rows(query, scan.session)))
        if key not in self._found_origins:
            self._found_origins[key] = find_probe_origin(self.open(scan))
        return self._found_origins[key]

    def set_probe_origin(self, scan: ScanEntry, origin: tuple[float, float] | None) -> None:
        """Set the apex of the fan for the scan's whole session. None has it found again."""
        x, y = Tracing.through(origin).points[0].tolist() if origin else (None, None)
        with self._store.editing("Set probe origin"):
            self._store.update("session", scan.session, probe_x=x, probe_y=y)

    def midsagittal(self, scan: ScanEntry) -> Scan:
        """Return a scan as it was first opened, from which every `Slice` is measured."""
        return self.open(self.views(scan)[0])

    def choose_slice(self, scan: ScanEntry, wanted: Slice) -> ScanEntry:
        """Show another slice of a volume. Each slice keeps its own tracings."""
        plane = cut_slice(self.midsagittal(scan), wanted).plane
        seen = [view.view for view in self.views(scan) if view.slice == wanted]
        with self._store.editing("Choose slice", scan.site()):
            if seen:
                self._store.update("recording", scan.id, view=seen[0])
            else:
                self._add_view(scan.id, scan.shape, plane, wanted)
            self._store.revise(self._speaker)
        return next(view for view in self.views(scan) if view.slice == wanted)

    def is_open(self, scan: ScanEntry) -> bool:
        return scan.source in self._open

    def open(self, scan: ScanEntry) -> Scan:
        """Return the scan's pictures, or refuse a file that is not the one that was added."""
        if (key := scan.source) not in self._open:
            self._open[key] = key.open()
            if len(self._open) > _KEPT_OPEN:
                self._open.popitem(last=False)
        self._open.move_to_end(key)
        return self._open[key]

    def times(self, scan: ScanEntry) -> Floats | None:
        """Return each frame's time on the clock of the scan's sound and labels, if it is a film."""
        times = self.open(scan).times
        return None if times is None else times + Tokens(self._store).offset(scan.id)

    def _session_for(self, scan: Scan, sessions: dict[tuple, int]) -> int:
        """Return the session of the like scans among `sessions`, starting one for the first."""
        facts = {
            "modality": scan.modality,
            "mm_per_pixel": scan.mm_per_pixel,
            "facing": scan.facing,
        }
        likeness = (*facts.values(), scan.shape, scan.probe_origin)
        if likeness not in sessions:
            session = self._store.insert("session", speaker=self._speaker, name=scan.name, **facts)
            sessions[likeness] = session
        return sessions[likeness]

    def _add_view(
        self, recording: int, shape: tuple[int, int], plane: Plane | None, chosen: Slice
    ) -> None:
        view = self._store.insert(
            "view",
            recording=recording,
            height=shape[0],
            width=shape[1],
            plane=plane and json.dumps(asdict(plane)),
            slice=plane and json.dumps(asdict(chosen)),
        )
        self._store.update("recording", recording, view=view)

    def _entry(self, row: Row) -> ScanEntry:
        plane = chosen = None
        if row["plane"]:
            items = json.loads(row["plane"]).items()
            fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in items}
            plane = Plane(**fields)
            chosen = Slice(**json.loads(row["slice"]))
        return ScanEntry(
            row["id"],
            row["session"],
            row["view_id"],
            resolved(row["path"], self._store.path),
            row["fingerprint"],
            row["name"],
            row["label"],
            row["frames"],
            (row["height"], row["width"]),
            row["modality"],
            row["mm_per_pixel"],
            row["facing"],
            plane,
            chosen,
        )
