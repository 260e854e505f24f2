"""One speaker's scans and recordings, under one tracing set."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import accumulate, groupby
from operator import itemgetter
from typing import Literal

import numpy as np

from napari_vocaltract.anatomy import STRUCTURES, Structure, standard_name, structure_for
from napari_vocaltract.errors import FileError, VocalTractError
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.io.contour_table import Contours
from napari_vocaltract.progress import Progress, reporting, unreported
from napari_vocaltract.project.gathering import gather_contours
from napari_vocaltract.project.pictures import Pictures, TracedPicture
from napari_vocaltract.project.recordings import RecordingEntry, Recordings
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.scans import Scans
from napari_vocaltract.project.selection import EVERYTHING, Selection
from napari_vocaltract.project.sites import Site
from napari_vocaltract.project.store import Store
from napari_vocaltract.project.tally import Tally
from napari_vocaltract.project.tokens import Tokens
from napari_vocaltract.project.tracing import POINT, Tracing, check_on_picture
from napari_vocaltract.wording import new_name

Entry = ScanEntry | RecordingEntry


class Study:
    """What is aligned, modelled and animated together. Get one from `Project.study`."""

    def __init__(self, store: Store, speaker: int, tracing_set: int) -> None:
        self.store, self.speaker, self.tracing_set = store, speaker, tracing_set
        self.scans = Scans(store, speaker)
        self.recordings = Recordings(store, speaker)
        self.tokens = Tokens(store)
        self._tally = Tally(store, tracing_set)

    @property
    def speaker_name(self) -> str:
        return self.store.rows("SELECT name FROM speaker WHERE id = ?", self.speaker)[0][0]

    @property
    def revision(self) -> int:
        """Changes whenever the contours that are modelled do, and changes back on undo."""
        query = "SELECT MAX(id) FROM revision WHERE speaker = ? AND IFNULL(tracing_set = ?, 1)"
        return self.store.rows(query, self.speaker, self.tracing_set)[0][0] or 0

    def structures(self) -> dict[str, Structure]:
        """Return the built-in structures and then the user's own."""
        own = {
            row["name"]: replace(
                structure_for(row["name"], 1 if row["kind"] == "point" else 2),
                steady=bool(row["steady"]),
                contour=row["contour"],
            )
            for row in self.store.rows("SELECT * FROM structure")
        }
        return STRUCTURES | own

    def structure(self, name: str) -> Structure:
        if found := self.structures().get(standard_name(name)):
            return found
        raise VocalTractError(f"the study has no structure called {name}; add it first")

    def add_structure(
        self,
        name: str,
        kind: Literal["curve", "point"] = "curve",
        *,
        steady: bool = False,
        contour: str | None = None,
    ) -> str:
        """Add a structure for all speakers and return its name.

        A `steady` one moves with the skull. A point with a `contour` slides along that curve.
        """
        known = self.structures()
        name = new_name(standard_name(name), known)
        if contour and (kind != "point" or contour not in known or known[contour].kind != "curve"):
            raise VocalTractError("only a point can slide, and only along a curve of the study")
        with self.store.editing(f"Add {name}"):
            self.store.insert("structure", name=name, kind=kind, steady=steady, contour=contour)
        return name

    def entries(self) -> list[Entry]:
        return [*self.scans.all(), *self.recordings.all()]

    def entry_named(self, name: str) -> Entry:
        """Return the scan, or else the coil recording, of this name."""
        if found := next((entry for entry in self.entries() if entry.name == name), None):
            return found
        raise VocalTractError(f"the study has no scan or recording called {name}")

    def set_offset(self, entry: Entry, seconds: float, whole_session: bool = False) -> None:
        """Move frames or samples later against their sound and labels. No file is changed."""
        alike = [each for each in self.entries() if each.session == entry.session]
        self.tokens.set_offset([each.id for each in (alike if whole_session else [entry])], seconds)

    def scan_at(self, site: Site) -> ScanEntry:
        if scan := self.scans.of_view(site.view):
            return scan
        raise VocalTractError("that picture is not in this study")

    def tracings(self, site: Site) -> dict[str, Tracing]:
        """Return one picture's tracings in every state."""
        query = "SELECT * FROM tracing WHERE view = ? AND frame = ? AND tracing_set = ?"
        return {
            row["structure"]: Tracing(
                np.frombuffer(row["points"], POINT), row["state"], row["origin"]
            )
            for row in self.store.rows(query, *site, self.tracing_set)
        }

    def set_tracings(
        self, site: Site, changes: Mapping[str, Tracing | None], action: str = "Trace"
    ) -> None:
        """Store tracings as one undo step. None makes a structure untraced again."""
        before = self.tracings(site)
        changes = {standard_name(name): new for name, new in changes.items()}
        changes = {name: new for name, new in changes.items() if new != before.get(name)}
        if not changes:
            return
        scan = self.scan_at(site)
        with self.store.editing(action, site):
            for name, new in changes.items():
                key = {**site._asdict(), "tracing_set": self.tracing_set, "structure": name}
                self.store.delete("tracing", **key)
                if new is not None:
                    _check(self.structure(name), new, scan)
                    points = new.records.tobytes()
                    tracked = new.origin == "tracked"
                    key["error_mm"] = float(new.error_mm.mean()) if tracked else None
                    self.store.insert(
                        "tracing", **key, state=new.state, origin=new.origin, points=points
                    )
            touched = [*changes.values(), *(before.get(name) for name in changes)]
            if any(each is not None and each.state == "traced" for each in touched):
                self.revise(scan)

    def revise(self, scan: ScanEntry) -> None:
        """Record that a scan's tracings change. Ultrasound does not outdate what MRI has made."""
        query = """SELECT 1 FROM session JOIN recording ON recording.session = session.id
            JOIN view ON view.recording = recording.id WHERE speaker = ? AND modality = 'mri'
            AND EXISTS (SELECT 1 FROM tracing
                WHERE view = view.id AND tracing_set = ? AND state = 'traced') LIMIT 1"""
        if scan.modality == "mri" or not self.store.rows(query, self.speaker, self.tracing_set):
            self.store.revise(self.speaker, self.tracing_set)

    def traced_frames(self, view: int, by_hand: bool = False) -> list[int]:
        """Return the frames that have a tracing; with `by_hand`, one that is not tracked."""
        people = "INDEXED BY tracings_by_people WHERE origin != 'tracked' AND"
        query = f"""SELECT DISTINCT frame FROM tracing {people if by_hand else "WHERE"}
            view = ? AND tracing_set = ? AND state = 'traced' ORDER BY frame"""
        return [row[0] for row in self.store.rows(query, view, self.tracing_set)]

    def is_traced(self, scan: ScanEntry) -> bool:
        query = """SELECT 1 FROM view CROSS JOIN tracing ON tracing.view = view.id
            WHERE recording = ? AND tracing_set = ? AND state = 'traced' LIMIT 1"""
        return bool(self.store.rows(query, scan.id, self.tracing_set))

    def has_traced_pictures(self, count: int, structure: str | None = None) -> bool:
        query = """SELECT DISTINCT frame FROM tracing WHERE view = ? AND tracing_set = ?
            AND IFNULL(structure = ?, 1) AND state = 'traced' LIMIT ?"""
        found: set[tuple[int, int]] = set()
        for scan, view in self._views():
            if structure is None or structure in self._tally.of(view).structures:
                rows = self.store.rows(query, view, self.tracing_set, structure, count)
                found.update((scan, frame) for (frame,) in rows)
            if len(found) >= count:
                return True
        return False

    def traced_counts(self) -> dict[int, tuple[int, int]]:
        """Return how many frames and structures are traced, by the scan's id."""
        counts = {}
        for scan, views in groupby(self._views(), key=itemgetter(0)):
            frames, names = zip(*(self._tally.of(view) for _, view in views), strict=True)
            if structures := set().union(*names):
                counts[scan] = len(reduce(np.union1d, frames)), len(structures)
        return counts

    def _views(self) -> list[tuple[int, int]]:
        """Return the ids of each view's scan and of the view."""
        query = """SELECT recording.id, view.id FROM session
            JOIN recording ON recording.session = session.id
            JOIN view ON view.recording = recording.id WHERE speaker = ? ORDER BY 1, 2"""
        return [(scan, view) for scan, view in self.store.rows(query, self.speaker)]

    def resume_site(self) -> Site | None:
        """Return where to take up the work: the last picture edited, or the first untraced scan."""
        query = "SELECT view, frame FROM edit WHERE undone = 0 AND view ORDER BY id DESC LIMIT 1"
        for row in self.store.rows(query):
            return Site(*row)
        return next((scan.site() for scan in self.scans.all() if not self.is_traced(scan)), None)

    def first_numbers(self) -> list[tuple[ScanEntry, int]]:
        """Return each scan with the study's number for its first frame: frames count on."""
        scans = self.scans.all()
        starts = accumulate((scan.frames for scan in scans), initial=0)
        return list(zip(scans, starts, strict=False))

    def traced_scans(self) -> list[tuple[ScanEntry, int]]:
        """Return `first_numbers`, with each volume in the slice that has most tracings; of equals,
        in the one on show."""
        views = Counter(scan for scan, _ in self._views())
        return [
            (max([scan, *self.scans.views(scan)], key=self._tracing_count), first)
            if views[scan.id] > 1
            else (scan, first)
            for scan, first in self.first_numbers()
        ]

    def pictures_where(
        self, wanted: Callable[[ScanEntry], bool] = lambda scan: True, by_hand: bool = False
    ) -> Pictures:
        """Return the traced pictures of some scans. A volume counts once, as in `traced_scans`."""
        return Pictures(
            (scan, first, self.traced_frames(scan.view, True))
            if by_hand
            else (scan, first, self._tally.of(scan.view).frames)
            for scan, first in self.traced_scans()
            if wanted(scan)
        )

    def some_pictures(
        self, most: int, session: int | None = None, by_hand: bool = False
    ) -> list[TracedPicture]:
        """Return an even sample of the traced pictures, with both ends, of one session or all."""
        return self.pictures_where(lambda scan: session in (None, scan.session), by_hand).some(most)

    def _tracing_count(self, scan: ScanEntry) -> int:
        query = """SELECT COUNT(*) FROM tracing
            WHERE view = ? AND tracing_set = ? AND state = 'traced'"""
        return self.store.rows(query, scan.view, self.tracing_set)[0][0]

    def times_of(self, pictures: Iterable[TracedPicture]) -> dict[int, float]:
        """Return the times of pictures from films. A film that is missing gives none."""
        times: dict[int, float] = {}
        for scan, group in groupby(pictures, key=lambda picture: picture.scan):
            if (known := self.times_if_known(scan)) is not None:
                times |= {picture.number: float(known[picture.frame]) for picture in group}
        return times

    def times_if_known(self, scan: ScanEntry) -> Floats | None:
        with suppress(FileError):
            return self.scans.times(scan) if scan.frames > 1 else None
        return None

    def contours(
        self,
        scan: ScanEntry | None = None,
        selection: Selection = EVERYTHING,
        progress: Progress = unreported,
    ) -> Contours:
        """Return all that is traced, running the usual way. Millimetres need every scan's scale.

        With a `scan`, return only its tracings, under its own frame numbers.
        """
        if scan:
            pictures = Pictures([(scan, 0, self._tally.of(scan.view).frames)])
            names = self.scans.open(scan).frame_names
        else:
            pictures, names = self.pictures_where(), None
        chosen = self.selected(pictures, selection)[:]
        found = self.contours_of(chosen, progress)
        return replace(found, times=self.times_of(chosen), pictures=dict(enumerate(names or ())))

    def chosen_frames(self, scan: ScanEntry, selection: Selection) -> list[int]:
        """Return the frames that a selection takes. Still scans are chosen by their own label."""
        times = self.scans.times(scan) if selection.restricts and scan.frames > 1 else None
        if times is not None:
            return np.unique(selection.frames(self.tokens.of(scan.id), times)[0]).tolist()
        wanted = not selection.labels or scan.label in selection.labels
        return list(range(scan.frames)) if wanted else []

    def selected(
        self, pictures: Pictures, selection: Selection, progress: Progress = unreported
    ) -> Pictures:
        if not selection.restricts:
            return pictures
        chosen = Pictures(
            (scan, first, np.intersect1d(frames, self.chosen_frames(scan, selection)))
            for scan, first, frames in reporting(pictures.runs, progress)
        )
        if not chosen:
            raise VocalTractError("no traced frame lies in the chosen labels")
        return chosen

    def contours_of(
        self,
        pictures: Sequence[TracedPicture],
        progress: Progress = unreported,
        names: Collection[str] | None = None,
    ) -> Contours:
        """Return what is traced on these pictures: every structure, or those `names`.

        It has no times, for which every film would have to be opened.
        """
        if not pictures:
            raise VocalTractError("nothing is traced yet")
        wanted = {n: s for n, s in self.structures().items() if names is None or n in names}
        return gather_contours(self.store, self.tracing_set, pictures, wanted, progress)


def _check(structure: Structure, tracing: Tracing, scan: ScanEntry) -> None:
    name, is_point = structure.name, structure.kind == "point"
    if tracing.state == "traced" and (len(tracing) != 1 if is_point else len(tracing) < 2):
        wanted = "exactly one point" if is_point else "at least two points"
        raise VocalTractError(f"{name} needs {wanted}, not {len(tracing)}")
    check_on_picture(tracing.points, scan.shape, f"the {name} of {scan.name}")
