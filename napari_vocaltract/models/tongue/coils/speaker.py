"""One speaker's tongue, as far as the coils on it show it."""

from dataclasses import replace

import numpy as np

from napari_vocaltract.geometry.gaussian import NINE_IN_TEN
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.coils.flesh import Flesh
from napari_vocaltract.models.tongue.coils.placement import ANYWHERE_MM2, Placement
from napari_vocaltract.models.tongue.mapping import Mapping
from napari_vocaltract.models.tongue.noise import COIL_NOISE_MM
from napari_vocaltract.models.tongue.prior import Prior

_TILT_SD, _SIZE_SD = 0.1, 0.1
"""The doubt about a placement, which the coils' own positions then narrow."""


def contour_places(flesh: Flesh, coils: Floats) -> tuple[Floats, tuple[int, ...]]:
    """Slide the model's points along the tongue until one lies on each coil, and say which."""
    points, rank = np.arange(len(flesh.along)), np.arange(len(coils))
    # Rounding each gap, not each place, keeps the points between two coils evenly spread.
    gaps = np.diff(np.interp(coils, flesh.along, points), prepend=0)
    nearest = np.rint(gaps).astype(int).cumsum()
    spare = np.clip(np.maximum.accumulate(nearest - rank), 0, len(points) - 1 - len(coils))
    landmarks = spare + rank
    root = max(flesh.length, coils[-1] + flesh.along[1])
    knots = {0: 0.0, points[-1]: root} | dict(zip(landmarks, coils, strict=True))
    return np.interp(points, *np.transpose(sorted(knots.items()))), tuple(landmarks.tolist())


def placed_prior(flesh: Flesh, placement: Placement, mean: Floats) -> tuple[Prior, tuple[int, ...]]:
    """Return the model laid on the coils' mean, and the points that the coils are on."""
    places, landmarks = contour_places(flesh, placement.places)
    prior = Prior(*flesh.at(places, placement.matrix))
    shift = (mean - prior.mean[list(landmarks)]).mean(axis=0)
    return replace(prior, mean=prior.mean + shift), landmarks


def own_prior(
    placed: Prior, landmarks: tuple[int, ...], mean: Floats, covariance: Floats, trust: float
) -> Prior:
    """Give a placed model the coils' mean and, by the share `trust`, their covariance.

    The result's `between_speakers` is what stays unknown about this speaker's mean tongue.
    """
    count, axes = placed.mean.shape
    speakers = placed.between_speakers + ANYWHERE_MM2 * np.tile(np.eye(axes), (count, count))
    gain = replace(placed, covariance=speakers).given(landmarks)[0]
    offset = mean - placed.mean[list(landmarks)]
    own = placed.mean + (offset.ravel() @ gain).reshape(count, axes)
    unknown = replace(placed, covariance=speakers + _pose_doubt(own)).given(landmarks)[1]
    gain, rest = placed.given(landmarks)
    seen = placed.columns(landmarks)
    moving = trust * covariance + (1 - trust) * placed.covariance[np.ix_(seen, seen)]
    return Prior(own, gain.T @ moving @ gain + rest, unknown)


def conditional_mapping(prior: Prior, landmarks: tuple[int, ...]) -> Mapping:
    """Return the map to the prior's likeliest contour through the landmarks."""
    usual, chords = prior.mean[list(landmarks)], len(landmarks) - 1
    size = usual.size + chords
    return Mapping(
        into=np.eye(usual.size),
        shift=-usual,
        middle=np.zeros(size),
        offset=prior.mean,
        linear=np.pad(prior.given(landmarks)[0], ((0, chords), (0, 0))),
        metric=np.eye(size),
        centres=np.zeros((0, size)),
        weights=np.zeros((0, prior.mean.size)),
    )


def band(prior: Prior, landmarks: tuple[int, ...]) -> Floats:
    """Return each point's 90% band, from unseen movement and the unknown mean tongue."""
    unknown = prior.variance_across(prior.given(landmarks)[1] + prior.between_speakers)
    return NINE_IN_TEN * np.sqrt(unknown + COIL_NOISE_MM**2)


def _pose_doubt(contour: Floats) -> Floats:
    """Return the covariance of a contour whose tilt and size are uncertain."""
    centred = contour - contour.mean(axis=0)
    modes = [_SIZE_SD * centred.ravel()]
    for one, other in zip(*np.triu_indices(contour.shape[1], 1), strict=True):
        turned = np.zeros_like(centred)
        turned[:, one], turned[:, other] = -centred[:, other], centred[:, one]
        modes.append(_TILT_SD * turned.ravel())
    return np.transpose(modes) @ np.array(modes)
