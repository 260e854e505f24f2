"""Adding files of any kind to a study, each to the scan or recording that it belongs with."""

import re
from collections.abc import Callable, Sequence
from glob import escape
from pathlib import Path

from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.io.companions import audio_beside
from napari_vocaltract.io.contours import is_contours, read_contours, recordings_in
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.labels import read_labels
from napari_vocaltract.io.recordings.outlines import is_outline
from napari_vocaltract.io.scans import is_scan
from napari_vocaltract.io.scans.formats import name_of
from napari_vocaltract.io.sorting import by_kind
from napari_vocaltract.io.sound import length_doubts
from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.decisions import Decisions
from napari_vocaltract.project.intake.importing import import_contours
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.study import Entry, Study
from napari_vocaltract.wording import counted, listed

_FILMS_LOOKED_BESIDE = 10


def add_files(
    study: Study,
    paths: Sequence[PathLike],
    shown: Entry | None = None,
    progress: Progress = unreported,
    decisions: Decisions | None = None,
    describe: Callable[..., None] = lambda *scans: None,
) -> tuple[list[ScanEntry], list[RecordingEntry]]:
    """Add scans, recordings, contours, palate traces and labels, or nothing if one is bad.

    The last three go where `decisions.to` says, or else to the scan or recording of their own name,
    to the one that comes with them, or to `shown`. `describe` can calibrate the new scans first.
    """
    decisions, files = decisions or Decisions(), by_kind(paths)
    for path in files["model"] + files["project"]:
        raise FileError(path, "is a model or a project, which cannot be added to a study")
    with study.store.editing("Open files"):
        scans = study.scans.add(files["scan"], progress) if files["scan"] else []
        describe(*scans)
        recordings = study.recordings.add(files["recording"], decisions, progress)
        arrived: list[Entry] = [*scans, *recordings]
        decisions.notes += _notes_on(study, arrived)
        if not files["contours"] and (beside := _contours_beside(scans)):
            decisions.notes.append(f"Open {listed(beside)} too, if you want those contours.")
        heard = {audio_beside(entry.path) for entry in arrived} if files["audio"] else set()
        for path in files["audio"]:
            if not any(path.samefile(each) for each in heard if each):
                raise FileError(path, "is sound, which is found beside a file of the same name")
        for path in files["labels"] + files["contours"]:
            with blaming(path):
                owner = _owner(study, path, arrived, shown, decisions)
                if path in files["labels"]:
                    _add_labels(study, path, owner, decisions)
                elif is_outline(path) and study.recordings.all():
                    _add_outline(study, path, recordings, shown, decisions)
                elif isinstance(owner, RecordingEntry):
                    _give_outline(study, path, owner, decisions)
                else:
                    _add_contours(study, path, owner, decisions, progress)
    return scans, recordings


def shared_name(path: Path, owner: Path) -> int:
    """Return the length of the owner's name if a file's name starts with it, and else 0."""
    stem = name_of(owner)
    return len(stem) * bool(re.match(rf"{re.escape(stem)}(?![^\W_])", path.name, re.IGNORECASE))


def _notes_on(study: Study, arrived: list[Entry]) -> list[str]:
    notes = []
    for entry in arrived:
        notes += study.tokens.missed(entry.id, entry.path)
        if isinstance(entry, RecordingEntry):
            notes += study.recordings.missed_palate(entry)
            if audio_beside(entry.path):
                notes += length_doubts(entry.path, study.recordings.open(entry).times)
        elif entry.frames > 1 or entry.modality != "mri":
            pictures = study.scans.open(entry)
            notes += [*pictures.notes, *length_doubts(entry.path, pictures.times)]
    return list(dict.fromkeys(notes))


def _contours_beside(scans: list[ScanEntry]) -> list[str]:
    """Name the contour files beside a few films whose names start with a film's."""
    films = [scan.path for scan in scans if scan.frames > 1][:_FILMS_LOOKED_BESIDE]
    alike = (
        path
        for film in films
        for path in film.parent.glob(f"{escape(name_of(film))}[!0-9a-zA-Z]*")
        if path.is_file() and not is_scan(path)
    )
    return [path.name for path in alike if is_contours(path)]


def _owner(
    study: Study, path: Path, arrived: list[Entry], shown: Entry | None, decisions: Decisions
) -> Entry | None:
    if decisions.to:
        return study.entry_named(decisions.to)
    entries, nearest = study.entries(), arrived[0] if len(arrived) == 1 else shown

    def likeness(entry: Entry) -> tuple[int, bool, bool]:
        beside = entry.path.parent == path.resolve().parent
        return (
            shared_name(path, entry.path),
            beside,
            nearest is not None and entry.id == nearest.id,
        )

    best = max(entries, key=likeness, default=None)
    if best and (likeness(best)[0] or len(entries) == 1):
        return best
    return next((entry for entry in entries if nearest and entry.id == nearest.id), None)


def _add_labels(study: Study, path: Path, owner: Entry | None, decisions: Decisions) -> None:
    if owner is None:
        raise VocalTractError("holds labels; say which scan or recording they belong to")
    study.tokens.set(owner.id, tokens := read_labels(path))
    decisions.notes.append(f"Gave {owner.name} {counted(len(tokens), 'label')} from {path.name}.")


def _add_outline(
    study: Study,
    path: Path,
    arrived: list[RecordingEntry],
    shown: Entry | None,
    decisions: Decisions,
) -> None:
    """Give an EMA system's palate or pharynx to the recordings that it comes with."""
    if decisions.to or not arrived:
        on_show = shown.name if isinstance(shown, RecordingEntry) else None
        arrived = [study.recordings.named(decisions.to or on_show)]
    for entry in {entry.session: entry for entry in arrived}.values():
        _give_outline(study, path, entry, decisions)


def _give_outline(study: Study, path: Path, owner: RecordingEntry, decisions: Decisions) -> None:
    study.recordings.add_outlines(owner, path)
    decisions.notes.append(f"Gave the session of {owner.name} the outline in {path.name}.")


def _add_contours(
    study: Study, path: Path, owner: ScanEntry | None, decisions: Decisions, progress: Progress
) -> None:
    scans = {scan.name: scan for scan in study.scans.all()}
    if not scans:
        raise VocalTractError("holds contours; open the scan that they belong to first")
    held, chosen = recordings_in(path), decisions.source_recording
    if held and set(held) <= scans.keys() and not decisions.to:
        owner = None  # A study's own table says where it goes.
    elif len(held) > 1 and not chosen:
        named = (name for name in held if owner and Path(name).stem == owner.name)
        chosen = next(named, None) or decisions.choose_recording(path, held)
    contours = read_contours(path, chosen)
    pictures = study.scans.open(owner).frame_names if owner else None
    stems = [Path(name).stem for name in pictures or ()]
    if path.stem in stems and list(contours.traced) == [0]:
        contours = contours.renumbered({0: stems.index(path.stem)})
    import_contours(study, contours, owner, decisions, path.name, progress=progress)
