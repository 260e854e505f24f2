"""From a coil recording to whole tongues, with no picture of the speaker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from napari_vocaltract.animation.recording import Recording
from napari_vocaltract.animation.stacking import bridged, stacked
from napari_vocaltract.choices import CoilMethod
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.types import Floats, Shape
from napari_vocaltract.models.tongue.coils.adapting import CoilFit, adapt_to_coils
from napari_vocaltract.models.tongue.coils.cloud import speech_envelope, sweep_envelope
from napari_vocaltract.models.tongue.model import TongueModel
from napari_vocaltract.models.tongue.prediction import predict_tongues
from napari_vocaltract.models.tongue.tongues import Tongues
from napari_vocaltract.progress import Progress, stage, unreported
from napari_vocaltract.wording import counted, listed

_SAMPLES_A_BATCH = 1000
_OFF_COIL_MM = 2.0
_SHORTEST_SWEEP_MM = 20.0


@dataclass(frozen=True)
class Reconstruction:
    """A whole tongue for each sample of a recording, in that recording's coordinates."""

    recording: Recording
    tongues: Tongues
    fit: CoilFit
    palate: Floats | None = None
    estimated_palate: bool = False
    remarks: tuple[str, ...] = ()

    @property
    def times(self) -> Floats:
        return self.recording.times

    def shape(self, sample: int) -> Shape:
        return {"tongue": self.tongues.points[sample]}

    def notes(self) -> list[str]:
        """Say what the coils cannot determine, and how many samples to doubt."""
        coils = bridged(self.times, stacked(self.recording, self.fit.coils))
        missing = np.isnan(coils[..., 0])
        held = self.tongues.held.any(axis=1)
        gaps = np.linalg.norm(self.tongues.points[:, self.fit.model.landmarks] - coils, axis=2)
        findings = {
            "Some tongue coils are missing, and inferred from the others,": (
                missing.any(axis=1) & ~missing.all(axis=1)
            ),
            "No tongue coil is seen, so the mean tongue is given,": missing.all(axis=1),
            "The coils lie outside the model's training range": self.tongues.unusual,
            "The palate holds the tongue back": held,
            f"The palate may be misplaced: it keeps the tongue {_OFF_COIL_MM:g} mm off a coil": (
                held & (gaps > _OFF_COIL_MM).any(axis=1) & (not self.estimated_palate)
            ),
        }
        notes = self.fit.notes() + [
            f"{finding} in {samples.sum():,} of {counted(len(samples), 'sample')}."
            for finding, samples in findings.items()
            if samples.any()
        ]
        if unused := [
            c for c in tongue_coils([self.recording], only_seen=False) if c not in self.fit.coils
        ]:
            notes.append(f"Never seen, and so not used: {listed(unused)}.")
        if self.estimated_palate:
            notes.append("The palate is estimated from the coils, so the real one may be higher.")
        return [*notes, *self.remarks]


def fit_coils(
    model: TongueModel,
    recordings: Sequence[Recording],
    *,
    distances_mm: Sequence[float] | None = None,
    palate: Floats | None = None,
    method: CoilMethod = "best",
) -> CoilFit:
    """Adapt a model to the tongue coils of one session's recordings.

    `distances_mm` are the coils' measured distances from the tip, from the tip backwards.
    """
    if not isinstance(model, TongueModel):
        raise VocalTractError("tongues from coils need a tongue model, not a whole-tract model")
    names = tongue_coils(recordings)
    if len(names) < 2:
        found = f"only {names[0]}" if names else "none"
        raise VocalTractError(
            f"two or more tongue coils (T1, T2, ...) are needed; there is {found}"
        )
    glued = tongue_coils(recordings, only_seen=False)
    if distances_mm is not None and len(distances_mm) == len(glued):
        distances_mm = [distances_mm[glued.index(name)] for name in names]
    coils = np.concatenate([stacked(recording, names) for recording in recordings])
    return adapt_to_coils(
        model, coils, names, distances_mm=distances_mm, palate=palate, method=method
    )


def reconstruct(
    model: TongueModel,
    recording: Recording,
    fit: CoilFit | None = None,
    *,
    palate: Floats | None = None,
    estimated_palate: bool = False,
    distances_mm: Sequence[float] | None = None,
    method: CoilMethod = "best",
    progress: Progress = unreported,
) -> Reconstruction:
    """Return a whole tongue for every sample, under the `palate` (m, 2) if there is one.

    Without a session's `fit`, the model is adapted to this recording.
    """
    fit = fit or fit_coils(
        model, [recording], distances_mm=distances_mm, palate=palate, method=method
    )
    if not set(fit.coils) & set(recording.coils):
        raise VocalTractError(f"the recording has none of the fitted coils, {listed(fit.coils)}")
    coils = bridged(recording.times, stacked(recording, fit.coils))
    # The adapted model has learnt these coils' noise along with their movement.
    tongues = predict_tongues(fit.model, coils, 0, stage(progress, 0, 2))
    tongues = replace(tongues, unusual=fit.unusual(coils))
    keep_under_palate(tongues, fit, palate, stage(progress, 1, 2))
    return Reconstruction(recording, tongues, fit, palate, estimated_palate and palate is not None)


def keep_under_palate(
    tongues: Tongues, fit: CoilFit, palate: Floats | None, progress: Progress
) -> None:
    """Hold the tongues back, in place, where they would pass through the palate."""
    if palate is not None:
        roof = fit.roof(palate)
        for start in range(0, len(tongues.points), _SAMPLES_A_BATCH):
            progress(start, len(tongues.points))
            batch = slice(start, start + _SAMPLES_A_BATCH)
            tongues.points[batch], tongues.held[batch] = roof.keep_under(
                tongues.points[batch], fit.model.landmarks
            )
    progress(len(tongues.points), len(tongues.points))


def coil_envelope(recordings: Sequence[Recording]) -> Floats:
    """Estimate the palate, from front to back, as the highest that the tongue coils rise."""
    names = tongue_coils(recordings)
    if not names:
        raise VocalTractError("there is no tongue coil from which to estimate the palate")
    return speech_envelope(np.concatenate([stacked(each, names) for each in recordings]))


def palate_from_trace(recording: Recording) -> Floats:
    """Return the palate, from front to back, along which one of the coils was swept."""
    sweeps = {
        name: float(np.ptp(np.nanquantile(positions[:, 0], [0.02, 0.98])))
        for name, positions in recording.coils.items()
        if np.isfinite(positions).any()
    }
    if max(sweeps.values(), default=0) < _SHORTEST_SWEEP_MM:
        raise VocalTractError(
            f"no coil is swept {_SHORTEST_SWEEP_MM:g} mm from front to back, as in a palate trace"
        )
    return sweep_envelope(recording.coils[max(sweeps, key=sweeps.__getitem__)])


def tongue_coils(recordings: Sequence[Recording], only_seen: bool = True) -> list[str]:
    """Name the tongue coils from the tip backwards."""
    names = {
        name
        for recording in recordings
        for name, positions in recording.coils.items()
        if recording.role(name) == "tongue"
        and (not only_seen or np.isfinite(positions).all(axis=1).any())
    }
    return sorted(names, key=lambda name: (len(name), name))
