"""Head poses from noisy tracings of the structures that move with the skull.

Each structure's tracing error is learned from the study itself, so that it counts for as much as
it deserves, in the directions in which it is sure: a curve says much across itself and little
along itself. A movement no larger than that error is then taken for no movement at all.
Nothing here depends on the unit of length.

A pose is a row of degrees, x and y, as in `Rigid`.
"""

import numpy as np

from napari_vocaltract.geometry.curves import normals, tangents
from napari_vocaltract.geometry.gaussian import rough_kernel
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.progress import Progress, reporting, unreported

_ROUNDS = 20
# The variances of a curve's jitter, its waviness, its lying off as a whole and its ends' sliding
# along it, and of a labelled point, relative to each other.
_JITTER, _WAVES, _OFFSET, _SLIDING, _POINT = 0.5, 1.0, 1.0, 5.0, 3.0
# How far a wave reaches, in half lengths of the curve.
_WAVE_REACH = 3**-0.5
# How many frames' worth of belief that a structure is traced about as well as the first.
_PRIOR_FRAMES = 1.0
# Student's t: a structure that is far off in one frame loses its say in that frame.
_TAIL = 6.0
# A head has moved when its structures are displaced by this many times their tracing error: in
# half of the frames or, if the others are still, in a single one.
_STUDY_MOVED = 1.4
_FRAME_MOVED = 3.5
# Nothing contradicts a lone curve that is traced too high or tilted. Such errors are taken to have
# this many times the variance of its bending, which can be seen.
_UNSEEN_ERROR = 6.0


class _Anchor:
    """One steady structure in every frame, and what has been learned of its errors."""

    def __init__(self, traced: Floats, poses: Floats, size: float) -> None:
        self.present = ~np.isnan(traced[:, 0, 0])
        self.traced = np.nan_to_num(traced)
        self.trust = self.present.astype(float)
        self.template = np.average(_moved(self.traced, poses), axis=0, weights=self.trust)
        self.motions = Rigid.derivatives(self.template).reshape(-1, 3)
        self.unit_precision = np.linalg.inv(_error_pattern(self.template))
        self.variance = (size / 50) ** 2
        self._least_variance = (size * 1e-6) ** 2

    def gaps(self, poses: Floats) -> Floats:
        return (self.template - _moved(self.traced, poses)).reshape(len(poses), -1)

    def learn(self, poses: Floats, doubts: Floats, usual_variance: float) -> None:
        """Update the template, the variance and each frame's trust: the M step of EM."""
        self.template = np.average(_moved(self.traced, poses), axis=0, weights=self.trust)
        gaps, freedom = self.gaps(poses), max(int(self.present.sum()) - 1, 1)
        doubted = np.einsum(
            "fij,ij->f", doubts, self.motions.T @ self.unit_precision @ self.motions
        )
        squares = (gaps @ self.unit_precision * gaps).sum(axis=1) + doubted
        found = self.trust @ squares / (freedom * gaps.shape[1]) + self._least_variance
        prior = _PRIOR_FRAMES / (_PRIOR_FRAMES + freedom)
        self.variance = found ** (1 - prior) * usual_variance**prior
        self.trust = self.present * (_TAIL + gaps.shape[1]) / (_TAIL + squares / self.variance)

    def across(self) -> Floats:
        """Return the matrix that takes x, y, x, y, ... to a root-mean-square across the curve."""
        if len(self.template) == 1:
            return np.eye(2) / np.sqrt(2)
        count = len(self.template)
        return np.repeat(np.eye(count), 2, axis=1) * normals(self.template).ravel() / np.sqrt(count)


def estimate_poses(
    structures: list[Floats], guesses: list[Rigid], progress: Progress = unreported
) -> list[Rigid]:
    """Return the movement that takes each frame to a common head position.

    Each structure is (frames, points, 2), NaN where it is not traced; the most trusted comes
    first. `guesses` bring the frames roughly together. Still frames get one and the same movement.
    """
    points = np.concatenate(structures, axis=1)
    # Turning about the structures' own centre keeps turn and shift apart.
    centre = np.nanmean(points, axis=(0, 1))
    size = float(np.nanstd(points, axis=1).mean())
    poses = np.array([(guess.degrees, *guess.apply(centre)) for guess in guesses])
    poses[:, 1:] -= np.nanmean(_moved(points - centre, poses), axis=(0, 1))
    anchors = [_Anchor(traced - centre, poses, size) for traced in structures]
    for _ in reporting(range(_ROUNDS), progress):
        poses, doubts = _improved(anchors, poses)
        for anchor in anchors:
            anchor.learn(poses, doubts, anchors[0].variance)
    poses = _without_noise(anchors, poses, doubts)
    return [Rigid(0, *-centre).then(Rigid(*pose)) for pose in poses.tolist()]


def _moved(points: Floats, poses: Floats) -> Floats:
    moved = np.ascontiguousarray(points, float).view(complex)[..., 0]
    moved = moved * np.exp(1j * np.radians(poses[:, :1]))
    moved += poses[:, 1:2] + 1j * poses[:, 2:]
    return moved[..., None].view(float)


def _error_pattern(template: Floats) -> Floats:
    """Return the covariance of tracing errors over x, y, x, y, ..., up to a factor."""
    if len(template) == 1:
        return _POINT * np.eye(2)
    along, across = tangents(template), normals(template)
    place = np.linspace(-1, 1, len(template))
    waves, straight = rough_kernel(place, _WAVE_REACH), 1 + np.outer(place, place)
    pattern = _JITTER * np.eye(template.size)
    for kernel, way in (
        (_WAVES * waves + _OFFSET * straight, across),
        (_SLIDING * straight / 2, along),
    ):
        pattern += np.kron(kernel, np.ones((2, 2))) * np.outer(way, way)
    return pattern


def _improved(anchors: list[_Anchor], poses: Floats) -> tuple[Floats, Floats]:
    """Take a step of generalised least squares. Returns the poses and their covariances."""
    information, pull = np.zeros((len(poses), 3, 3)), np.zeros((len(poses), 3))
    for anchor in anchors:
        weighted = anchor.unit_precision @ anchor.motions / anchor.variance
        information += anchor.trust[:, None, None] * (anchor.motions.T @ weighted)
        pull += anchor.trust[:, None] * (anchor.gaps(poses) @ weighted)
    doubts = np.linalg.inv(information)
    steps = np.einsum("fij,fj->fi", doubts, pull)
    steps -= steps.mean(axis=0)  # A step shared by all would only carry the templates along.
    shifts = _moved(poses[:, None, 1:], steps)[:, 0]
    return np.column_stack([poses[:, 0] + steps[:, 0], shifts]), doubts


def _without_noise(anchors: list[_Anchor], poses: Floats, doubts: Floats) -> Floats:
    """Give the usual pose to the frames whose difference from it tracing error can explain."""
    usual = np.median(poses, axis=0)
    displaced, misfits, expected = np.zeros(len(poses)), np.zeros(len(poses)), 0.0
    for anchor in anchors:
        across = anchor.across()
        motions = across @ anchor.motions
        gaps = anchor.gaps(poses) @ across.T
        squares = np.square(gaps).sum(axis=1)
        displaced += np.square((poses - usual) @ motions.T).sum(axis=1)
        misfits += np.where(anchor.present, squares, np.median(squares[anchor.present]))
        expected += np.trace(motions @ np.median(doubts, axis=0) @ motions.T)
    if len(anchors) == 1:
        bend = np.linalg.qr(np.vander(np.arange(gaps.shape[1]), 3, increasing=True))[0][:, 2]
        expected += _UNSEEN_ERROR * np.square(gaps @ bend).mean()
    noise = max(np.median(misfits), expected)
    if np.median(displaced) > _STUDY_MOVED**2 * noise:
        return poses
    moved = displaced > _FRAME_MOVED**2 * np.maximum(noise, misfits)
    return np.where(moved[:, None], poses, usual)
