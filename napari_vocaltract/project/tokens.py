"""The labelled intervals of scans and coil recordings."""

from collections.abc import Iterable
from contextlib import suppress

from napari_vocaltract.errors import FileError, VocalTractError
from napari_vocaltract.io.companions import labels_beside
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.labels import Token, read_labels
from napari_vocaltract.project.store import Store

MAX_OFFSET_SECONDS = 3600


class Tokens:
    """Tokens by the id of a scan or a coil recording."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, recording: int) -> list[Token]:
        query = "SELECT tier, start, stop, label FROM token WHERE recording = ? ORDER BY id"
        return [Token(*row) for row in self._store.rows(query, recording)]

    def tiers(self, recording: int) -> list[str]:
        query = "SELECT tier FROM token WHERE recording = ? GROUP BY tier ORDER BY MIN(id)"
        return [row[0] for row in self._store.rows(query, recording)]

    def at(self, recording: int, time: float) -> list[str]:
        """Return the label of each tier that has an interval at this time."""
        query = """SELECT label, stop FROM token
            WHERE recording = ? AND tier = ? AND start <= ? ORDER BY start DESC LIMIT 1"""
        found = (self._store.rows(query, recording, tier, time) for tier in self.tiers(recording))
        return [label for rows in found for label, stop in rows if time < stop]

    def set(self, recording: int, tokens: Iterable[Token]) -> None:
        """Store tokens in place of those on tiers of the same names."""
        tokens = list(tokens)
        with self._store.editing("Add labels"):
            for tier in {token.tier for token in tokens}:
                self._store.delete("token", recording=recording, tier=tier)
            self._store.many(
                "INSERT INTO token (recording, tier, start, stop, label) VALUES (?, ?, ?, ?, ?)",
                ((recording, t.tier, t.start, t.stop, t.label) for t in tokens),
            )

    def offset(self, recording: int) -> float:
        """Return the seconds that put a recording's own times on the clock of its sound."""
        rows = self._store.rows("SELECT audio_offset FROM recording WHERE id = ?", recording)
        return float(rows[0][0]) if rows else 0.0

    def set_offset(self, recordings: Iterable[int], seconds: float) -> None:
        """Move frames or samples later against their sound and labels. No file is changed."""
        if not abs(seconds) <= MAX_OFFSET_SECONDS:
            raise VocalTractError(f"an audio offset is at most {MAX_OFFSET_SECONDS} s either way")
        with self._store.editing("Nudge audio"):
            for recording in recordings:
                self._store.update("recording", recording, audio_offset=seconds)

    def pick_up(self, recording: int, path: PathLike) -> None:
        """Store the labels that lie beside a file, if there are any.

        Damaged labels do not keep the file out of the study; `missed` says what is wrong with them.
        """
        tokens: list[Token] = []
        with suppress(FileError):
            if beside := labels_beside(path):
                tokens += read_labels(beside)
        self.set(recording, tokens)

    def missed(self, recording: int, path: PathLike) -> list[str]:
        """Return the reason, if there is one, why labels beside a file were not picked up."""
        try:
            if not self.tiers(recording) and (beside := labels_beside(path)):
                read_labels(beside)
        except FileError as error:
            return [f"Labels were left out. {error}."]
        return []
