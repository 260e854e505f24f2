"""Coil points on a study's scans, from its recordings."""

from napari_vocaltract.animation.recording import usual_role
from napari_vocaltract.animation.registration.coil_points import propose_coil_points
from napari_vocaltract.animation.registration.phones import phone_scatter
from napari_vocaltract.geometry.types import Shape
from napari_vocaltract.progress import Progress, reporting, stage, unreported
from napari_vocaltract.project.modelling import aligning, driving, results
from napari_vocaltract.project.recordings import RecordingEntry
from napari_vocaltract.project.sites import Site
from napari_vocaltract.project.study import Study
from napari_vocaltract.project.tracing import Tracing
from napari_vocaltract.tracing.confidence import confidence_of
from napari_vocaltract.wording import counted

_EXPECTED_ERROR_MM = 2.0
_ROLES_ON_A_CONTOUR = ("tongue", "velum")


def propose_study_points(
    study: Study,
    replace: bool = False,
    progress: Progress = unreported,
    *,
    recording: RecordingEntry | None = None,
) -> list[str]:
    """Give every traced scan the coil points that people have not placed, and rebuild the model.

    With `replace`, only points that were dragged are kept. The coils are those of the session of
    `recording`, by default the first. Returns notes.
    """
    entry = recording or study.recordings.named(None)
    recordings = study.recordings.of_session(entry)
    coils = {name for recording in recordings for name in recording.coils}
    with study.store.editing("Propose coil points"):
        movements = results.current_alignment(study, stage(progress, 0, 4)).alignment.movements
        pictures = {p.number: p for p in aligning.modelled_pictures(study) if p.number in movements}
        shapes = results.aligned_contours(study, progress=stage(progress, 1, 4)).millimetres
        kept = {
            number: {
                name
                for name, tracing in study.tracings(picture.site).items()
                if name in coils and _stays(tracing, replace)
            }
            for number, picture in pictures.items()
        }
        model = results.stored_model(study)
        proposal = propose_coil_points(
            {
                n: {k: xy for k, xy in shape.items() if k not in coils}
                for n, shape in shapes.items()
            },
            results.phones_of(study, pictures.values()),
            recordings,
            placement=driving.stored_placement(study, entry, model) if model else None,
            fixed={
                n: {k: shapes[n][k] for k in names & shapes[n].keys()} for n, names in kept.items()
            },
        )
        for name in {name for points in proposal.points.values() for name in points}:
            if name not in study.structures():
                role = usual_role(name)
                study.add_structure(
                    name, "point", contour=role if role in _ROLES_ON_A_CONTOUR else None
                )
        count, confidence = 0, confidence_of(_EXPECTED_ERROR_MM)
        for number, points in reporting(proposal.points.items(), stage(progress, 2, 4)):
            picture = pictures[number]
            pixels = picture.scan.calibration().shape_to_pixels(
                movements[number].inverse().move(points)
            )
            new = {
                name: Tracing.through(point, confidence=confidence, origin="tracked")
                for name, point in pixels.items()
                if name not in kept[number]
            }
            study.set_tracings(picture.site, new)
            count += len(new)
        results.fit_study(study, progress=stage(progress, 3, 4))
    stayed = counted(sum(map(len, kept.values())), "point")
    return [f"Proposed {counted(count, 'point')}, and kept {stayed}.", *proposal.notes()]


def _stays(tracing: Tracing, replace: bool) -> bool:
    if tracing.state in ("not visible", "rejected"):
        return True
    return tracing.is_by_hand and (not replace or bool(tracing.pinned.any()))


class PhoneScatter:
    """Where the coils were during each picture's phone, as the model places them."""

    def __init__(
        self, study: Study, recording: RecordingEntry | None = None, progress: Progress = unreported
    ) -> None:
        entry = recording or study.recordings.named(None)
        model = results.current_model(study, progress)
        self._recordings = study.recordings.of_session(entry)
        self._placement = driving.placement(study, entry, model)
        self._movements = results.current_alignment(study).alignment.movements
        self._study, self._pictures = study, aligning.modelled_pictures(study)

    def on(self, site: Site) -> Shape:
        """Return each coil's positions in a picture's pixels, if its phone was recorded."""
        picture = self._pictures.at_site(site)
        if picture is None or picture.number not in self._movements:
            return {}
        if (phone := results.phones_of(self._study, [picture]).get(picture.number)) is None:
            return {}
        to_scan = self._placement.then(self._movements[picture.number].inverse())
        scatter = phone_scatter(self._recordings, phone)
        return picture.scan.calibration().shape_to_pixels(to_scan.move(scatter))
