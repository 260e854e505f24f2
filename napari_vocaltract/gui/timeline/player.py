"""Sound for the timeline. Where Qt has no multimedia, everything plays silently."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qtpy.QtCore import QObject, QUrl

from napari_vocaltract.io.audio import Audio, HeldAudio, write_audio


class Player(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._media: Any = None
        self._audio: Audio | None = None
        self._scratch: TemporaryDirectory | None = None
        self._from_seconds = 0.0

    @property
    def seconds(self) -> float | None:
        """Where the sound is, while it plays."""
        if self._audio and self._media and self._media.isPlaying():
            return float(self._media.position() / 1000 + self._audio.start)
        return None

    def play(self, audio: Audio, seconds: float, speed: float) -> None:
        if not self._ready():
            return
        self._from_seconds = max(seconds - audio.start, 0)
        if self._audio is None or audio != self._audio:
            self._media.setSource(QUrl.fromLocalFile(str(self._file_of(audio))))
        self._audio = audio
        self._media.setPlaybackRate(speed)
        self._seek()
        self._media.play()

    def stop(self) -> None:
        if self._media:
            self._media.pause()

    def unload(self) -> None:
        """Call this before it is deleted: Qt would then wait for a thread that waits for Python."""
        if self._media:
            self._media.setSource(QUrl())
        self._audio = None

    def _ready(self) -> bool:
        if self._media is None:
            with suppress(ImportError):  # It is slow to load, and needs libraries of the system.
                from qtpy.QtMultimedia import QAudioOutput, QMediaPlayer

                self._media = QMediaPlayer(self)
                output = QAudioOutput(self)
                # Qt's threads disconnect from these two while they hold a lock. The first time,
                # PySide then waits for Python, which may be waiting for that lock. So go first.
                for signal in (output.volumeChanged, self._media.errorChanged):
                    signal.connect(self.stop)
                    signal.disconnect(self.stop)
                self._media.setAudioOutput(output)
                # A position that is set while the file loads is forgotten.
                self._media.seekableChanged.connect(self._seek)
        return self._media is not None

    def _seek(self) -> None:
        self._media.setPosition(round(1000 * self._from_seconds))

    def _file_of(self, audio: Audio) -> Path:
        if not isinstance(audio, HeldAudio):
            return audio.path
        self._scratch = TemporaryDirectory(ignore_cleanup_errors=True)
        write_audio(path := Path(self._scratch.name, "sound.wav"), replace(audio, start=0))
        return path
