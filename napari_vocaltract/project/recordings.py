"""A speaker's coil recordings, and how each session's files are read."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path

import numpy as np

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.geometry.types import Shape
from napari_vocaltract.io.contours import read_contours
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.labels import Token
from napari_vocaltract.io.recordings import (
    Sensors,
    Setup,
    arrange,
    palate_beside,
    read_palate,
    read_sensors,
)
from napari_vocaltract.io.recordings.outlines import is_outline
from napari_vocaltract.project.decisions import Decisions
from napari_vocaltract.project.paths import resolved, stored
from napari_vocaltract.project.store import Store
from napari_vocaltract.project.tokens import Tokens
from napari_vocaltract.wording import unused_name

_KEPT_OPEN = 24
_OUTLINES = ("hard_palate", "pharynx_wall")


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
        self, paths: Iterable[PathLike], decisions: Decisions | None = None
    ) -> list[RecordingEntry]:
        """Add recordings, with the labels and palate beside them; or none if one is bad.

        Files with the same sensors that come together, or from a folder that the study has
        recordings from, are one session: one gluing of coils, read and placed in one way.
        A recording that has moved or changed keeps its entry.
        """
        decisions = decisions or Decisions()
        added: list[int] = []
        read: set[Path] = set()
        rate = None
        with self._store.editing("Add recordings"):
            for path in (Path(path).resolve() for path in paths):
                if path not in read:
                    entries = self.all()
                    folder = None if decisions.overrides_coils else path.parent
                    kin = [e for e in entries if e.id in added or e.path.parent == folder]
                    sensors, rate = decisions.read_sensors(path, kin[-1].rate if kin else rate)
                    read.update(sensors.files)
                    added.append(self._add(sensors, rate, entries, kin, decisions))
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

    def set_palate(self, entry: RecordingEntry, path: PathLike) -> None:
        """Give a recording's session the palate trace in this file."""
        with self._store.editing("Add palate"):
            outlines = _outlines(path, entry.setup, entry.path.stem)
            self._store.update("session", entry.session, outlines=outlines)

    def outlines(self, entry: RecordingEntry) -> Shape:
        """Return the session's palate, and any pharynx wall, in the recording's coordinates."""
        text = self._store.rows("SELECT outlines FROM session WHERE id = ?", entry.session)[0][0]
        return {name: np.array(points) for name, points in json.loads(text or "{}").items()}

    def sensors(self, entry: RecordingEntry) -> Sensors:
        """Return a recording as its file has it, or refuse a file that is not the one added."""
        if not entry.path.exists():
            raise FileError(entry.path, "is no longer there; load it from its new place")
        sensors = read_sensors(entry.path, entry.rate)
        if _fingerprint(sensors) != entry.fingerprint:
            raise FileError(entry.path, "has changed since it was added; load it again")
        return sensors

    def open(self, entry: RecordingEntry) -> Recording:
        """Return a recording in anatomical millimetres."""
        return self._arranged(entry)

    def _arrange(self, entry: RecordingEntry) -> Recording:
        with blaming(entry.path):
            return arrange(self.sensors(entry), entry.setup)

    def _add(
        self,
        sensors: Sensors,
        rate: float | None,
        entries: list[RecordingEntry],
        kin: list[RecordingEntry],
        decisions: Decisions,
    ) -> int:
        mark = _fingerprint(sensors)
        place = stored(sensors.path, self._store.path)
        row = {"path": place, "fingerprint": mark, "frames": len(sensors.times)}
        for entry in entries:
            if entry.path in sensors.files or (
                entry.fingerprint == mark and not entry.path.exists()
            ):
                if entry.fingerprint != mark or not entry.path.exists():
                    self._store.update("recording", entry.id, **row)
                if decisions.overrides_coils:
                    self.set_setup(entry, decisions.coil_setup(sensors))
                return entry.id
        if suited := [entry for entry in kin if entry.setup.suits(sensors)]:
            session = suited[-1].session
        else:
            session = self._start_session(sensors.path, decisions.coil_setup(sensors), rate)
        name = unused_name(sensors.name, {entry.name for entry in entries})
        added = self._store.insert("recording", session=session, name=name, label="", **row)
        Tokens(self._store).set(added, (Token(*token) for token in sensors.tokens))
        Tokens(self._store).pick_up(added, sensors.path)
        return added

    def _start_session(self, path: Path, setup: Setup, rate: float | None) -> int:
        facts = {"speaker": self._speaker, "name": path.stem, "modality": "ema", "rate": rate}
        return self._store.insert("session", **facts, **_read_with(path, setup))


def _read_with(path: Path, setup: Setup) -> dict[str, str | None]:
    """Return a session's columns that depend on its setup."""
    outlines = None
    with suppress(FileError):  # Such as a file of other speakers' palates.
        if palate := palate_beside(path):
            outlines = _outlines(palate, setup, path.stem)
    return {"coil_setup": setup.to_json(), "outlines": outlines}


def _outlines(path: PathLike, setup: Setup, recording: str) -> str:
    """Read a system's own palate file as its coils are read, and any other as millimetres."""
    with blaming(path):
        if is_outline(path):
            shape: Shape = read_palate(path, setup, recording)
        else:
            shapes = read_contours(path).millimetres.values()
            shape = next((each for each in shapes if "hard_palate" in each), {})
    if not (kept := {name: shape[name].tolist() for name in _OUTLINES if name in shape}):
        raise FileError(path, "has no hard_palate in millimetres")
    return json.dumps(kept)


def _fingerprint(sensors: Sensors) -> str:
    digest = sha256()
    for path in sorted(sensors.files):
        with blaming(path), path.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()
