"""A speaker's coil recordings, and how each session's files are read."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

import numpy as np

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import FileError, UnknownRateError, VocalTractError, blaming
from napari_vocaltract.geometry.types import Floats, Shape
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.labels import Token, as_phones
from napari_vocaltract.io.palate_file import read_outlines
from napari_vocaltract.io.recordings import (
    Sensors,
    Setup,
    arrange,
    palate_beside,
    read_sensors,
)
from napari_vocaltract.progress import Progress, reporting, unreported
from napari_vocaltract.project.decisions import Decisions
from napari_vocaltract.project.locating import below, new_places
from napari_vocaltract.project.paths import resolved, stored
from napari_vocaltract.project.store import Store
from napari_vocaltract.project.tokens import Tokens
from napari_vocaltract.wording import unused_name

_KEPT_OPEN = 24
_FILES_COMPARED = 5
_MOST_POOLED = 20
_ANY_RATE = 100.0


@dataclass(frozen=True)
class RecordingEntry:
    """What the project knows of a coil recording, without opening its file."""

    id: int
    session: int
    path: Path
    fingerprint: str
    name: str
    rate: float | None
    """As the user gave it, for a file that has no times."""
    setup_json: str

    @property
    def setup(self) -> Setup:
        return Setup.from_json(self.setup_json)

    @property
    def coordinates(self) -> str:
        """The name of its coordinate frame, which the whole session shares."""
        return f"ema:{self.session}"


class Recordings:
    """The coil recordings of one speaker."""

    def __init__(self, store: Store, speaker: int) -> None:
        self._store, self._speaker = store, speaker
        self._arranged = lru_cache(_KEPT_OPEN)(self._arrange)

    def all(self) -> list[RecordingEntry]:
        query = """SELECT recording.id, session, path, fingerprint, recording.name, rate, coil_setup
            FROM recording JOIN session ON session.id = recording.session
            WHERE speaker = ? AND modality = 'ema' ORDER BY recording.id"""
        return [
            RecordingEntry(row[0], row[1], resolved(row[2], self._store.path), *row[3:])
            for row in self._store.rows(query, self._speaker)
        ]

    def named(self, name: str | None) -> RecordingEntry:
        """Return the recording of this name or, with no name, the first."""
        for entry in self.all():
            if name in (None, entry.name):
                return entry
        raise VocalTractError(f"the study has no coil recording {name or 'yet'}")

    def add(
        self,
        paths: Iterable[PathLike],
        decisions: Decisions | None = None,
        progress: Progress = unreported,
    ) -> list[RecordingEntry]:
        """Add recordings, with the labels and palate beside them; or none if one is bad.

        Files from one folder, or that come together, are one session if they have the same sensors
        and palate file: one gluing of coils, read and placed in one way. A recording that has moved
        or changed keeps its entry.
        """
        decisions, files = decisions or Decisions(), [Path(path).resolve() for path in paths]
        added: list[int] = []
        read: set[Path] = set()
        rate = None
        with self._store.editing("Add recordings"):
            for path in reporting(files, progress):
                if path not in read:
                    entries = self.all()
                    kin = [e for e in entries if e.id in added or e.path.parent == path.parent]
                    sensors, rate = decisions.read_sensors(path, kin[-1].rate if kin else rate)
                    read.update(sensors.files)
                    if entry := self._renewed(sensors, entries, decisions):
                        added.append(entry.id)
                    else:
                        session = self._session_for(sensors, rate, kin, files, decisions)
                        added.append(self._insert(sensors, session, entries))
        return [entry for entry in self.all() if entry.id in added]

    def remove(self, entry: RecordingEntry) -> None:
        with self._store.editing(f"Remove {entry.name}"):
            self._store.delete("token", recording=entry.id)
            self._store.delete("recording", id=entry.id)

    def set_setup(self, entry: RecordingEntry, setup: Setup, alone: bool = False) -> None:
        """Change how a recording's session is read or, if `alone`, give it a session of its own.

        A placement by hand and a palate loaded by hand are forgotten, because they were in the old
        coordinates; new names alone keep them.
        """
        with self._store.editing("Change coils"):
            if alone:
                session = self._start_session(entry.path, setup, entry.rate)
                self._store.update("recording", entry.id, session=session)
            elif replace(setup, coils=entry.setup.coils, doubts=entry.setup.doubts) == entry.setup:
                if setup.coils != entry.setup.coils:
                    self._store.update("session", entry.session, coil_setup=setup.to_json())
            else:
                self._store.update("session", entry.session, **_read_with(entry.path, setup))
                self._store.delete("transform", source=entry.coordinates)

    def add_outlines(self, entry: RecordingEntry, path: PathLike) -> None:
        """Give a recording's session the palate or the pharynx wall in this file."""
        found = read_outlines(path, entry.setup, entry.path.stem)
        shape = {**self.outlines(entry), **found}
        with self._store.editing("Add palate"):
            self._store.update("session", entry.session, outlines=_as_json(shape))
            if "hard_palate" in found:
                self._store.update("session", entry.session, lower_bound=False)

    def set_palate(self, entry: RecordingEntry, palate: Floats | None, estimated: bool) -> None:
        """Replace or remove the palate of a recording's session."""
        shape = {name: xy for name, xy in self.outlines(entry).items() if name != "hard_palate"}
        shape |= {} if palate is None else {"hard_palate": palate}
        with self._store.editing("Change palate"):
            self._store.update(
                "session", entry.session, outlines=_as_json(shape), lower_bound=estimated
            )

    def has_estimated_palate(self, entry: RecordingEntry) -> bool:
        return bool(self._of_session(entry, "lower_bound"))

    def coil_distances(self, entry: RecordingEntry) -> list[float] | None:
        """Return the tongue coils' millimetres from the tip, if the user has measured them."""
        return json.loads(self._of_session(entry, "coil_distances") or "null")

    def set_coil_distances(self, entry: RecordingEntry, mm: Sequence[float] | None) -> None:
        with self._store.editing("Measure coils"):
            text = json.dumps(list(mm)) if mm else None
            self._store.update("session", entry.session, coil_distances=text)

    def missed_palate(self, entry: RecordingEntry) -> list[str]:
        """Pick up a palate beside a recording that has none, or return why it cannot be used."""
        try:
            if not self.outlines(entry) and (palate := palate_beside(entry.path)):
                self.add_outlines(entry, palate)
        except FileError as error:
            return [f"The palate was left out. {error}."]
        return []

    def outlines(self, entry: RecordingEntry) -> Shape:
        """Return the session's palate, and any pharynx wall, in the recording's coordinates."""
        text = self._of_session(entry, "outlines")
        return {name: np.array(points) for name, points in json.loads(text or "{}").items()}

    def sensors(self, entry: RecordingEntry) -> Sensors:
        """Return a recording as its file has it, or refuse a file that is not the one added."""
        if not entry.path.exists():
            raise FileError(
                entry.path, "is no longer there; locate it, or load it from its new place"
            )
        sensors = read_sensors(entry.path, entry.rate)
        if _fingerprint(sensors) != entry.fingerprint:
            raise FileError(entry.path, "has changed since it was added; load it again")
        return sensors

    def open(self, entry: RecordingEntry) -> Recording:
        """Return a recording in anatomical millimetres, on the clock of its sound and labels."""
        recording, offset = self._arranged(entry), Tokens(self._store).offset(entry.id)
        return replace(recording, times=recording.times + offset) if offset else recording

    def siblings(self, entry: RecordingEntry) -> list[RecordingEntry]:
        """Return the first recordings of an entry's session, which stand for it as a whole."""
        session = [each for each in self.all() if each.session == entry.session]
        return [each for each in session if each.path.exists()][:_MOST_POOLED] or [entry]

    def of_session(self, entry: RecordingEntry) -> list[Recording]:
        return [self.open_whole(each) for each in self.siblings(entry)]

    def open_whole(self, entry: RecordingEntry) -> Recording:
        """Return a recording with its phones, and its palate if that was measured."""
        palate = (
            None if self.has_estimated_palate(entry) else self.outlines(entry).get("hard_palate")
        )
        phones = as_phones(Tokens(self._store).of(entry.id))
        return replace(self.open(entry), phones=phones, palate=palate)

    def _of_session(self, entry: RecordingEntry, column: str) -> Any:
        return self._store.rows(f"SELECT {column} FROM session WHERE id = ?", entry.session)[0][0]

    def _arrange(self, entry: RecordingEntry) -> Recording:
        with blaming(entry.path):
            return arrange(self.sensors(entry), entry.setup)

    def _renewed(
        self, sensors: Sensors, entries: list[RecordingEntry], decisions: Decisions
    ) -> RecordingEntry | None:
        """Return the entry that the study has for this file, brought up to date, if it has one."""
        row = self._row(sensors)
        for entry in entries:
            unchanged, lost = entry.fingerprint == row["fingerprint"], not entry.path.exists()
            if entry.path in sensors.files or (unchanged and lost):
                if lost or not unchanged:
                    self._store.update("recording", entry.id, **row)
                if decisions.coil_options.rate not in (None, entry.rate):
                    self._store.update("session", entry.session, rate=decisions.coil_options.rate)
                if decisions.overrides_coils:
                    self.set_setup(entry, decisions.coil_setup(sensors))
                return entry
        return None

    def _session_for(
        self,
        sensors: Sensors,
        rate: float | None,
        kin: list[RecordingEntry],
        batch: list[Path],
        decisions: Decisions,
    ) -> int:
        palate = palate_beside(sensors.path)
        suited = [e for e in kin if e.setup.suits(sensors)][::-1]
        suited = [
            e for e in {e.session: e for e in suited}.values() if palate_beside(e.path) == palate
        ]
        if suited and (not decisions.overrides_coils or suited[0].path in batch):
            return suited[0].session
        setup = decisions.coil_setup(_liveliest(sensors, batch, rate))
        for entry in suited:
            if replace(setup, pose=entry.setup.pose, doubts=entry.setup.doubts) == entry.setup:
                return entry.session
        return self._start_session(sensors.path, setup, rate)

    def _insert(self, sensors: Sensors, session: int, entries: list[RecordingEntry]) -> int:
        name = unused_name(sensors.name, {entry.name for entry in entries})
        row = {"session": session, "name": name, "label": "", **self._row(sensors)}
        added = self._store.insert("recording", **row)
        Tokens(self._store).set(added, (Token(*token) for token in sensors.tokens))
        Tokens(self._store).pick_up(added, sensors.path)
        return added

    def _row(self, sensors: Sensors) -> dict[str, str | int]:
        place = stored(sensors.path, self._store.path)
        return {"path": place, "fingerprint": _fingerprint(sensors), "frames": len(sensors.times)}

    def _start_session(self, path: Path, setup: Setup, rate: float | None) -> int:
        facts = {"speaker": self._speaker, "name": path.stem, "modality": "ema", "rate": rate}
        return self._store.insert("session", **facts, **_read_with(path, setup))


def identify_recording(path: Path) -> tuple[Path, str]:
    try:
        sensors = read_sensors(path, None)
    except UnknownRateError:
        sensors = read_sensors(path, _ANY_RATE)
    return sensors.path, _fingerprint(sensors)


def recording_places(
    entries: Sequence[RecordingEntry], paths: Sequence[PathLike], progress: Progress
) -> dict[int, Path]:
    suffixes = {entry.path.suffix.lower() for entry in entries}

    def alike(path: Path) -> list[Path]:
        return [each for each in below(path) if each.suffix.lower() in suffixes]

    return new_places(entries, paths, identify_recording, alike, progress)


def _liveliest(sensors: Sensors, batch: list[Path], rate: float | None) -> Sensors:
    """Return the one that moves most among a file and the next few like it.

    A session often starts with a bite plate or a rest, from which coils cannot be told apart.
    """
    start = batch.index(sensors.path) + 1
    candidates = [sensors]
    for path in batch[start : start + _FILES_COMPARED]:
        with suppress(FileError):
            other = read_sensors(path, rate)
            if (other.format, other.positions.keys()) == (sensors.format, sensors.positions.keys()):
                candidates.append(other)
    if sensors.roles is not None:
        return sensors
    return max(candidates, key=lambda s: sum(np.nanstd(t, 0).sum() for t in s.glimpse().values()))


def _read_with(path: Path, setup: Setup) -> dict[str, object]:
    """Return a session's columns that depend on its setup."""
    outlines = None
    with suppress(FileError):  # `missed_palate` tells the user.
        if palate := palate_beside(path):
            outlines = _as_json(read_outlines(palate, setup, path.stem))
    return {"coil_setup": setup.to_json(), "outlines": outlines, "lower_bound": False}


def _as_json(shape: Shape) -> str:
    return json.dumps({name: points.tolist() for name, points in shape.items()})


def _fingerprint(sensors: Sensors) -> str:
    digest = sha256()
    for path in sorted(sensors.files):
        with blaming(path), path.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()
