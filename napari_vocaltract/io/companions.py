"""The sound and the labels that lie beside a scan or a recording."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from napari_vocaltract.io.audio import is_audio
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.labels import is_labels
from napari_vocaltract.io.scans.formats import name_of

_AUDIO_FOLDERS = ("wav", "wavs", "audio", "sound", "flac")
_LABEL_FOLDERS = ("textgrid", "textgrids", "lab", "labs", "labels", "annotations")


def audio_beside(path: PathLike) -> Path | None:
    """Return the sound file of the same name, if there is one. A `.wav` comes first."""
    return _beside(Path(path), is_audio, _AUDIO_FOLDERS, ".wav")


def labels_beside(path: PathLike) -> Path | None:
    """Return the labels of the same name, if there are any. A `.TextGrid` comes first."""
    return _beside(Path(path), is_labels, _LABEL_FOLDERS + _AUDIO_FOLDERS, ".textgrid")


def _beside(
    path: Path, is_wanted: Callable[[Path], bool], folders: tuple[str, ...], best_suffix: str
) -> Path | None:
    stems = {name_of(path)} if path.is_dir() else {name_of(path), path.stem}
    folded = {stem.casefold() for stem in stems}
    for folder in _places(path.parent, folders):
        alike = [file for file in _entries(folder) if file.stem.casefold() in folded]
        alike.sort(key=lambda file: (file.stem not in stems, file.suffix.lower() != best_suffix))
        for file in alike:
            if file != path and is_wanted(file):
                return file
    return None


def _places(folder: Path, names: tuple[str, ...]) -> Iterator[Path]:
    """Yield the folder, then those with these names in it, then those next to it."""
    yield folder
    for parent in (folder, folder.resolve().parent):
        found = [entry for entry in _entries(parent) if entry.name.casefold() in names]
        yield from sorted(found, key=lambda entry: names.index(entry.name.casefold()))


def _entries(folder: Path) -> list[Path]:
    """A folder that cannot be listed holds no companion."""
    with suppress(OSError):
        return sorted(folder.iterdir(), key=str)
    return []
