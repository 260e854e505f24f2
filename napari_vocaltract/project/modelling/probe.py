"""Probe and head movement between a speaker's ultrasound blocks."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np

from napari_vocaltract.choices import ProbeBasis, require_choice
from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.probe import Match, match_bite_planes, match_palates
from napari_vocaltract.progress import Progress, reporting, unreported
from napari_vocaltract.project.modelling.blocks import BITE_PLANE, PALATE, Block, blocks_of
from napari_vocaltract.project.scan_entry import ScanEntry
from napari_vocaltract.project.stored_results import Kind, find_result, store_result
from napari_vocaltract.project.study import Study
from napari_vocaltract.wording import listed

_KIND: Kind = "probe"
_NEEDS = {
    "palate": "a palate, traced or from a swallow",
    "bite-plane": f"a traced curve called {BITE_PLANE}",
}
_POOR_RESIDUAL_MM, _DOUBTFUL_MM = 1.0, 2.0


@dataclass(frozen=True)
class BlockMovement:
    """What brings one block to the reference block."""

    name: str
    scans: list[int]
    """Their ids."""
    movement: Rigid
    shift_mm: list[float]
    """How far the middle of the block's curve is moved forward and up."""
    residual_mm: float
    overlap_mm: float


@dataclass(frozen=True)
class ProbeCorrection:
    by: ProbeBasis
    reference: int
    """The id of a scan in the block that stays."""
    blocks: list[BlockMovement]
    notes: list[str]
    up_to_date: bool = True

    def table(self) -> list[list[str]]:
        """Return headings, and a row for each corrected block."""
        lengths = [f"{name} (mm)" for name in ("Forward", "Up", "Residual", "Overlap")]
        rows = [["Block", "Scans", "Turn (°)", *lengths]]
        for block in self.blocks:
            name = block.name + " (reference)" * (self.reference in block.scans)
            figures = [block.movement.degrees, *block.shift_mm, block.residual_mm]
            cells = [f"{figure:z.2f}" for figure in figures]
            rows.append([name, str(len(block.scans)), *cells, f"{block.overlap_mm:.0f}"])
        return rows


def correct_probe(
    study: Study,
    by: ProbeBasis = "palate",
    reference: ScanEntry | None = None,
    *,
    progress: Progress = unreported,
) -> ProbeCorrection:
    """Find and store each block's movement. The first block that can serve stays, by default."""
    survey = _survey(study)
    found = survey.fit(by, reference.id if reference else None, progress)
    store_result(study, _KIND, "Correct probe movement", survey.inputs(by), asdict(found))
    return found


def stored_correction(study: Study) -> ProbeCorrection | None:
    return _survey(study).stored


def probe_movement(study: Study, scan: ScanEntry) -> Rigid | None:
    """Return the movement from a scan's millimetres to its speaker's reference block.

    If a scale, facing or curve has changed since the correction, the movement is found afresh.
    """
    return _survey(study).movements.get(scan.id)


def palate_of(study: Study, scan: ScanEntry) -> tuple[Floats, bool] | None:
    """Return a scan's palate in its own millimetres, and whether that is only a lower bound.

    A corrected scan with no better palate borrows the reference block's.
    """
    survey = _survey(study)
    blocks, movements = survey.blocks(PALATE), survey.movements
    own = next((b for b in blocks if any(each.id == scan.id for each in b.scans)), None)
    if own and own.curve is not None and not own.lower_bound:
        seen_in = own.traced_on or scan
        return _carried(own.curve, movements.get(seen_in.id), movements.get(scan.id)), False
    if scan.id in movements:
        lenders = [(movements.get((b.traced_on or b.scans[0]).id), b) for b in blocks]
        for there, block in sorted(lenders, key=lambda pair: pair[0] != Rigid()):
            if there and block.curve is not None and not block.lower_bound:
                return _carried(block.curve, there, movements[scan.id]), False
    return (own.curve.copy(), True) if own and own.curve is not None else None


def _carried(curve: Floats, there: Rigid | None, here: Rigid | None) -> Floats:
    return there.then(here.inverse()).apply(curve) if there and here else curve.copy()


class _Survey:
    """A study's blocks and their movements at one moment, so that each scan need not seek them."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._blocks: dict[str, list[Block]] = {}

    def blocks(self, structure: str) -> list[Block]:
        if structure not in self._blocks:
            self._blocks[structure] = blocks_of(self._study, structure)
        return self._blocks[structure]

    def inputs(self, by: ProbeBasis) -> str:
        digest = blake2b(digest_size=16)
        for block in self._ultrasound(by):
            digest.update(repr(([scan.id for scan in block.scans], block.lower_bound)).encode())
            digest.update(b"" if block.curve is None else block.curve.round(6).tobytes())
        return digest.hexdigest()

    @cached_property
    def stored(self) -> ProbeCorrection | None:
        if not (row := find_result(self._study, _KIND)):
            return None
        details: dict[str, Any] = json.loads(row["details"])
        blocks = [
            BlockMovement(**block | {"movement": Rigid(**block["movement"])})
            for block in details["blocks"]
        ]
        up_to_date = row["inputs"] == self.inputs(by := details["by"])
        return ProbeCorrection(by, details["reference"], blocks, details["notes"], up_to_date)

    @cached_property
    def movements(self) -> dict[int, Rigid]:
        if found := self.stored:
            with suppress(VocalTractError):  # The reference has lost its curve.
                found = found if found.up_to_date else self.fit(found.by, found.reference)
                return {scan: block.movement for block in found.blocks for scan in block.scans}
        return {}

    def fit(
        self, by: ProbeBasis, reference: int | None, progress: Progress = unreported
    ) -> ProbeCorrection:
        blocks = self._ultrasound(by)
        if not blocks:
            raise VocalTractError("no scan is marked as ultrasound and has its scale and facing")
        able = [(b, b.curve) for b in blocks if b.curve is not None and not b.lower_bound]
        homes = [(b, c) for b, c in able if reference in (None, *(scan.id for scan in b.scans))]
        if not homes:
            which = "an ultrasound block" if reference is None else "the reference block"
            raise VocalTractError(f"{which} needs {_NEEDS[by]}")
        (home, target), movements = homes[0], []
        notes = self._notes_on_left_out(blocks, by)
        for block, curve in reporting(able, progress):
            try:
                match = (match_palates if by == "palate" else match_bite_planes)(curve, target)
            except VocalTractError as error:
                if block is home:
                    raise VocalTractError(f"in {home.name}, {error}") from error
                notes.append(f"Not corrected: {block.name}, since {error}.")
                continue
            if block is home:
                match = replace(match, movement=Rigid(), doubt_mm=0)
            movements.append(_block_movement(block, curve, match))
            notes += _doubts(block, match)
        if len(blocks) == 1:
            notes.append("There is only one block. A scan with its own tracing starts another.")
        return ProbeCorrection(
            by, reference or (home.traced_on or home.scans[0]).id, movements, notes
        )

    def _ultrasound(self, by: ProbeBasis) -> list[Block]:
        require_choice(by, ProbeBasis, "basis")
        blocks = self.blocks(PALATE if by == "palate" else BITE_PLANE)
        return [block for block in blocks if block.scans[0].modality == "ultrasound"]

    def _notes_on_left_out(self, blocks: list[Block], by: ProbeBasis) -> list[str]:
        scans = self._study.scans.all()
        reasons = {
            f"for lack of {_NEEDS[by]}": [b.name for b in blocks if b.curve is None],
            "since a palate from speech is only a lower bound": [
                block.name for block in blocks if block.lower_bound
            ],
            "for lack of a scale, facing or modality": [
                scan.name for scan in scans if scan.unknown and scan.modality != "mri"
            ],
        }
        return [
            f"Not corrected, {why}: {listed(names)}." for why, names in reasons.items() if names
        ]


def _block_movement(block: Block, curve: Floats, match: Match) -> BlockMovement:
    middle, ids = np.nanmean(curve, axis=0), [scan.id for scan in block.scans]
    shift = (match.movement.apply(middle) - middle).tolist()
    return BlockMovement(
        block.name, ids, match.movement, shift, match.residual_mm, match.overlap_mm
    )


def _doubts(block: Block, match: Match) -> list[str]:
    if match.residual_mm > _POOR_RESIDUAL_MM:
        return [f"{block.name} fits poorly. Check its tracing, scale and facing."]
    if match.doubt_mm > _DOUBTFUL_MM:
        return [
            f"The palate of {block.name} could slide by about {match.doubt_mm:.0f} mm. "
            "Trace more of it, with the ridge behind the teeth."
        ]
    return []


def _survey(study: Study) -> _Survey:
    query = "SELECT total_changes(), data_version FROM pragma_data_version"
    return _survey_at(study, (*study.store.rows(query)[0], study.store.current_edit))


@lru_cache(maxsize=1)
def _survey_at(study: Study, _moment: tuple[int, ...]) -> _Survey:
    return _Survey(study)
