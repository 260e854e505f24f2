"""Keeping what a study writes off its own files."""

from pathlib import Path

from napari_vocaltract.io.companions import audio_beside, labels_beside
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.output import check_output
from napari_vocaltract.project.paths import resolved
from napari_vocaltract.project.study import Study


def check_study_output(study: Study, path: PathLike) -> None:
    """Refuse a path that is one of the project's scans, recordings, sounds or label files."""
    check_output(path, _inputs_near(study, check_output(path).resolve()))


def _inputs_near(study: Study, path: Path) -> list[Path]:
    """Return the project's own files that `path` could be."""
    if not path.exists():
        return []
    stored = study.store.rows("SELECT path FROM recording")
    inputs = [resolved(row["path"], study.store.path) for row in stored]
    for source in [each for each in inputs if each.stem.casefold() == path.stem.casefold()]:
        inputs += filter(None, [audio_beside(source), labels_beside(source)])
    for scan in study.scans.all():
        if scan.path.exists() and path.parent in (scan.path, scan.path.parent):
            inputs += study.scans.open(scan).files
    for entry in study.recordings.all():
        if path.stem == entry.path.stem:
            inputs += study.recordings.sensors(entry).files
    return inputs
