"""A speaker's coil recordings."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.io.coil_table import read_coil_table
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.project.paths import resolved, stored
from napari_vocaltract.project.store import Store
from napari_vocaltract.wording import counted

_KEPT_OPEN = 24


@dataclass(frozen=True)
class RecordingEntry:
    """What the project knows of a coil recording, without opening its file."""

    id: int
    session: int
    path: Path
    fingerprint: str
    name: str

    @property
    def coordinates(self) -> str:
        """The name of its coordinate frame, which the whole session shares."""
        return f"ema:{self.session}"


class Recordings:
    """The coil recordings of one speaker."""

    def __init__(self, store: Store, speaker: int) -> None:
        self._store, self._speaker = store, speaker
        self._read = lru_cache(_KEPT_OPEN)(self._read_checked)

    def all(self) -> list[RecordingEntry]:
        query = """SELECT recording.* FROM recording JOIN session ON session.id = recording.session
            WHERE speaker = ? AND modality = 'ema' ORDER BY recording.id"""
        return [
            RecordingEntry(
                row["id"],
                row["session"],
                resolved(row["path"], self._store.path),
                row["fingerprint"],
                row["name"],
            )
            for row in self._store.rows(query, self._speaker)
        ]

    def named(self, name: str | None) -> RecordingEntry:
        """Return the recording of this name or, with no name, the first."""
        matches = [entry for entry in self.all() if name in (None, entry.name)]
        if not matches:
            raise VocalTractError(f"the study has no coil recording {name or 'yet'}")
        return matches[-1 if name else 0]

    def add(self, paths: Iterable[PathLike]) -> list[RecordingEntry]:
        """Add recordings as one session, that is, one gluing of coils; or none if one is bad."""
        files = [Path(path).resolve() for path in paths]
        known = {(entry.path, entry.fingerprint) for entry in self.all()}
        lengths = {path: len(read_coil_table(path).times) for path in files}
        marks = {path: _fingerprint(path) for path in files}
        if fresh := [path for path in marks if (path, marks[path]) not in known]:
            with self._store.editing(f"Add {counted(len(fresh), 'recording')}"):
                session = self._store.insert(
                    "session", speaker=self._speaker, name=fresh[0].stem, modality="ema"
                )
                for path in fresh:
                    self._store.insert(
                        "recording",
                        session=session,
                        path=stored(path, self._store.path),
                        fingerprint=marks[path],
                        name=path.stem,
                        label="",
                        frames=lengths[path],
                    )
        return [entry for entry in self.all() if marks.get(entry.path) == entry.fingerprint]

    def remove(self, entry: RecordingEntry) -> None:
        with self._store.editing(f"Remove {entry.name}"):
            self._store.delete("token", recording=entry.id)
            self._store.delete("recording", id=entry.id)

    def open(self, entry: RecordingEntry) -> Recording:
        """Return a recording's samples, or refuse a file that is not the one that was added."""
        return self._read(entry)

    def _read_checked(self, entry: RecordingEntry) -> Recording:
        if _fingerprint(entry.path) != entry.fingerprint:
            raise FileError(entry.path, "has changed since it was added; add it again")
        return read_coil_table(entry.path)


def _fingerprint(path: Path) -> str:
    with blaming(path), path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
