"""A project: its speakers, tracing sets and its history."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.database import create_database
from napari_vocaltract.project.history import Edit
from napari_vocaltract.project.locating import not_intact, store_places
from napari_vocaltract.project.paths import is_there, restored
from napari_vocaltract.project.recordings import (
    RecordingEntry,
    identify_recording,
    recording_places,
)
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.scans import identify_scan, scan_places
from napari_vocaltract.project.store import Store
from napari_vocaltract.project.study import Entry, Study
from napari_vocaltract.wording import listed, new_name

Level = Literal["speaker", "session", "recording", "tracing_set"]


class Project:
    """An open project file. Every change is on disk when its call returns."""

    def __init__(self, path: PathLike) -> None:
        self.store = Store(path)

    @classmethod
    def create(cls, path: PathLike) -> Self:
        """Start a project with one speaker and one tracing set."""
        create_database(path)
        return cls(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    @property
    def path(self) -> Path:
        return self.store.path

    def save_copy(self, path: PathLike, progress: Progress = unreported) -> None:
        """Write a copy that finds the same scans from its own place."""
        query = "SELECT path FROM recording UNION SELECT path FROM other_recording WHERE present"
        paths = [row["path"] for row in self.store.rows(query)]
        moved = {old: restored(old, self.path, path) for old in paths}
        self.store.copy_to(path, moved, progress)

    def missing(self) -> list[Entry]:
        """Return every speaker's scans and recordings that are not where they were. It is quick."""
        scans, recordings = self._entries()
        return [entry for entry in scans + recordings if not is_there(entry.path)]

    def altered(self, progress: Progress = unreported) -> list[Entry]:
        """Return the scans and recordings whose files have changed. It opens each one."""
        scans, recordings = self._entries()
        found = not_intact(scans, identify_scan, progress) + not_intact(
            recordings, identify_recording, progress
        )
        return [entry for entry in found if is_there(entry.path)]

    def locate(self, paths: Sequence[PathLike], progress: Progress = unreported) -> int:
        """Find missing or changed files in and below these paths, and return how many."""
        scans, recordings = self._entries()
        places = scan_places(scans, paths, progress) | recording_places(recordings, paths, progress)
        return store_places(self.store, places, "file")

    def undo(self, progress: Progress = unreported) -> Edit | None:
        return self.store.undo(progress)

    def redo(self, progress: Progress = unreported) -> Edit | None:
        return self.store.redo(progress)

    def speakers(self) -> dict[str, int]:
        return self._named("speaker")

    def tracing_sets(self) -> dict[str, int]:
        return self._named("tracing_set")

    def add_speaker(self, name: str) -> int:
        with self.store.editing("Add speaker"):
            return self.store.insert("speaker", name=new_name(name, self.speakers()))

    def rename_speaker(self, speaker: int, name: str) -> None:
        with self.store.editing("Rename speaker"):
            self.store.update("speaker", speaker, name=new_name(name, self.speakers()))

    def add_tracing_set(self, name: str) -> int:
        with self.store.editing("Add tracing set"):
            return self.store.insert("tracing_set", name=new_name(name, self.tracing_sets()))

    def study(self, speaker: str | None = None, tracing_set: str | None = None) -> Study:
        """Return one speaker's scans under one tracing set, by default the first set."""
        speakers, sets = self.speakers(), self.tracing_sets()
        if speaker is None and len(speakers) > 1:
            raise VocalTractError(f"name one of its speakers: {listed(speakers)}")
        return Study(
            self.store, _chosen("speaker", speaker, speakers), _chosen("set", tracing_set, sets)
        )

    def study_made_if_new(self, speaker: str | None, tracing_set: str | None) -> Study:
        """Like `study`, but add a speaker or a set that the project lacks."""
        if speaker and speaker not in self.speakers():
            if self.store.rows("SELECT 1 FROM session LIMIT 1") or len(self.speakers()) > 1:
                self.add_speaker(speaker)
            else:
                self.rename_speaker(self.study().speaker, speaker)
        if tracing_set and tracing_set not in self.tracing_sets():
            self.add_tracing_set(tracing_set)
        return self.study(speaker, tracing_set)

    def last_speaker(self) -> str:
        """Return the speaker whose contours were changed last."""
        query = """SELECT name FROM speaker LEFT JOIN revision ON revision.speaker = speaker.id
            ORDER BY revision.id DESC, speaker.id"""
        return self.store.rows(query)[0]["name"]

    def metadata(self, level: Level, row: int) -> dict[str, Any]:
        """Return the user's own notes on a speaker, session, recording or tracing set."""
        found = self.store.find(level, id=row)
        return json.loads(found["metadata"]) if found else {}

    def set_metadata(self, level: Level, row: int, metadata: Mapping[str, Any]) -> None:
        with self.store.editing("Change notes"):
            self.store.update(level, row, metadata=json.dumps(dict(metadata)))

    def _entries(self) -> tuple[list[ScanEntry], list[RecordingEntry]]:
        studies = [self.study(speaker) for speaker in self.speakers()]
        return (
            [scan for study in studies for scan in study.scans.all()],
            [recording for study in studies for recording in study.recordings.all()],
        )

    def _named(self, table: str) -> dict[str, int]:
        return {row["name"]: row["id"] for row in self.store.rows(f"SELECT * FROM {table}")}


def _chosen(noun: str, name: str | None, ids: Mapping[str, int]) -> int:
    if name is not None and name not in ids:
        raise VocalTractError(f"has no {noun} called {name}, only {listed(ids)}")
    return min(ids.values()) if name is None else ids[name]
