"""Removing head movement between frames (Richmond and Renals 2012, section 3.2)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from napari_vocaltract.anatomy import Structure
from napari_vocaltract.choices import Basis, require_choice
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.nearest import nearest_on_polylines
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.splines import SAME_POINT
from napari_vocaltract.geometry.types import Floats, Shapes
from napari_vocaltract.models.correspondence import Stack, describe_structures, stack_structure
from napari_vocaltract.models.head_pose import estimate_poses
from napari_vocaltract.progress import Progress, stage, unreported

PALATE = "hard_palate"
NEEDS: dict[Basis, str] = {
    "palate": "a hard palate or two reference points",
    "points": "two reference points",
    "palate-only": "a hard palate",
}


class Movements(Mapping[int, Rigid]):
    """Movements by frame, kept as rows of frame, degrees, x and y."""

    def __init__(self, rows: Floats) -> None:
        self.rows = rows

    @classmethod
    def of(cls, movements: Mapping[int, Rigid]) -> Movements:
        if isinstance(movements, cls):
            return movements
        return cls(
            np.array([(frame, m.degrees, m.x, m.y) for frame, m in movements.items()], float)
        )

    @cached_property
    def _places(self) -> dict[int, int]:
        return dict(zip(self, range(len(self)), strict=True))

    def __getitem__(self, frame: int) -> Rigid:
        return Rigid(*self.rows[self._places[frame], 1:].tolist())

    def __contains__(self, frame: object) -> bool:
        return frame in self._places

    def __iter__(self) -> Iterator[int]:
        return iter(self.rows[:, 0].astype(int).tolist())

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class Alignment:
    """The movement that brings each frame's head to where it is in the reference frame."""

    by: Basis
    reference: int
    movements: Mapping[int, Rigid]
    used: tuple[str, ...]
    """The structures that the movements were fitted to."""
    unaligned: tuple[int, ...]
    """Frames that have too little in common with the reference frame."""

    @property
    def greatest_turn(self) -> float:
        """In degrees, either way."""
        return float(np.abs(Movements.of(self.movements).rows[:, 1]).max())

    @property
    def is_still(self) -> bool:
        return not Movements.of(self.movements).rows[:, 1:].any()

    def apply(self, shapes: Shapes) -> Shapes:
        """Return the aligned frames. The given shapes are not changed."""
        return {
            f: self.movements[f].move(shape) for f, shape in shapes.items() if f in self.movements
        }


@dataclass(frozen=True)
class Residual:
    """A structure's root-mean-square distance from its own mean over the frames."""

    structure: str
    before: float
    after: float
    in_fit: bool
    left_out: float | None
    """The distance after a fit that does not use this structure; None if the fit needs it."""

    HEADINGS: ClassVar = ("Structure", "Before", "After", "Left out")

    def cells(self) -> list[str]:
        left_out = "" if self.left_out is None else f"{self.left_out:.2f}"
        name = f"{self.structure} (in fit)" if self.in_fit else self.structure
        return [name, f"{self.before:.2f}", f"{self.after:.2f}", left_out]


def align(
    shapes: Shapes,
    by: Basis = "palate",
    reference: int | None = None,
    structures: Mapping[str, Structure] | None = None,
    progress: Progress = unreported,
) -> Alignment:
    """Find each frame's head movement. `reference` defaults to the first frame that can serve."""
    require_choice(by, Basis, "basis")
    return _align(list(shapes), _steady_stacks(shapes, by, structures), by, reference, progress)


def alignment_residuals(
    shapes: Shapes,
    alignment: Alignment,
    structures: Mapping[str, Structure] | None = None,
    progress: Progress = unreported,
) -> list[Residual]:
    """Measure the scatter of every structure that two of the aligned frames have."""
    shapes = {frame: shapes[frame] for frame in alignment.movements}
    steady = _steady_stacks(shapes, alignment.by, structures)
    residuals = []
    described = describe_structures(shapes, structures)
    for index, (name, structure) in enumerate(described.items()):
        report = stage(progress, index, len(described))
        report(0, 1)
        stack = stack_structure(shapes, structure)
        if stack.present.sum() < 2:
            continue
        after = _scatter(stack, alignment)
        left_out: float | None = after
        if name in alignment.used:
            others = [other for other in steady if other.structure.name != name]
            left_out = None
            if _can_align(others, len(shapes)).all():
                without = _align(list(shapes), others, alignment.by, alignment.reference, report)
                left_out = None if without.unaligned else _scatter(stack, without)
        residuals.append(Residual(name, _scatter(stack), after, name in alignment.used, left_out))
    return sorted(residuals, key=lambda residual: not residual.in_fit)


def anchors(structures: Mapping[str, Structure], by: Basis) -> dict[str, Structure]:
    """Return those of the structures that an alignment goes by."""
    wanted = {
        "palate": lambda structure: structure.steady,
        "points": lambda structure: structure.steady and structure.kind == "point",
        "palate-only": lambda structure: structure.name == PALATE,
    }[by]
    return {name: structure for name, structure in structures.items() if wanted(structure)}


def _steady_stacks(shapes: Shapes, by: Basis, known: Mapping[str, Structure] | None) -> list[Stack]:
    structures = anchors(describe_structures(shapes, known), by).values()
    stacks = [stack_structure(shapes, structure) for structure in structures]
    stacks.sort(key=lambda stack: (stack.structure.name != PALATE, stack.structure.count))
    return [stack for stack in stacks if stack.present.sum() >= min(2, len(shapes))]


def _can_align(stacks: list[Stack], frames: int, within: int | None = None) -> np.ndarray:
    """Mark the frames that have a palate or two points, which frame `within` has too."""
    score = np.zeros(frames)
    for stack in stacks:
        if within is not None and not stack.present[within]:
            continue
        if stack.structure.name == PALATE:
            score[stack.present] += 2
        elif stack.structure.kind == "point":
            score[stack.present] += 1
    return score >= 2


def _align(
    frames: list[int], stacks: list[Stack], by: Basis, reference: int | None, progress: Progress
) -> Alignment:
    able = _can_align(stacks, len(frames))
    if not able.any():
        raise VocalTractError(f"aligning needs {NEEDS[by]}, traced in at least two frames")
    if reference is not None and reference not in frames:
        raise VocalTractError(f"the reference frame, {reference}, is not among the traced frames")
    home = int(able.argmax()) if reference is None else frames.index(reference)
    if not able[home]:
        raise VocalTractError(f"the reference frame needs {NEEDS[by]}")
    able = _can_align(stacks, len(frames), within=home)
    stacks = [stack for stack in stacks if stack.present[able].any()]
    points = np.concatenate([stack.points for stack in stacks], axis=1)
    if np.nanstd(points[home], axis=0).max() < SAME_POINT:
        raise VocalTractError("all that the reference frame has to align by lies in one place")
    movements = [_fit_shared(row, points[home]) for row in points[able]]
    position = int(able[:home].sum())
    if by == "palate" and len(movements) > 1:
        poses = estimate_poses([stack.points[able] for stack in stacks], movements, progress)
        back = poses[position].inverse()
        movements = [Rigid() if pose == poses[position] else pose.then(back) for pose in poses]
    movements[position] = Rigid()
    return Alignment(
        by,
        frames[home],
        dict(zip(np.array(frames)[able].tolist(), movements, strict=True)),
        tuple(stack.structure.name for stack in stacks),
        tuple(np.array(frames)[~able].tolist()),
    )


def _fit_shared(source: Floats, target: Floats) -> Rigid:
    shared = ~np.isnan(source + target)[:, 0]
    return Rigid.fit(source[shared], target[shared])


def _scatter(stack: Stack, alignment: Alignment | None = None) -> float:
    """Measure across the mean curve, because where a tracing starts and ends is not its place."""
    points = stack.points
    if alignment:
        movements = alignment.movements.values()
        points = np.array([move.apply(row) for move, row in zip(movements, points, strict=True)])
    points = points[stack.present]
    line = points.mean(axis=0)
    if len(line) > 1:
        line = np.vstack([11 * line[0] - 10 * line[1], line, 11 * line[-1] - 10 * line[-2]])
    gaps = points - (nearest_on_polylines(line[None], points).points if len(line) > 1 else line)
    return float(np.sqrt(np.square(gaps).sum(axis=-1).mean()))
