"""Probe and head movement between a speaker's ultrasound blocks."""

from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.project.palate import stored_palate
from napari_vocaltract.project.scans import ScanEntry
from napari_vocaltract.project.study import Study


def probe_movement(study: Study, scan: ScanEntry) -> Rigid | None:
    """Return the stored movement from a scan's millimetres to its speaker's reference block."""
    row = study.store.find("transform", source=f"block:{scan.id}")
    return Rigid(row["degrees"], row["x"], row["y"]) if row else None


def palate_of(study: Study, scan: ScanEntry) -> tuple[Floats, bool] | None:
    """Return a scan's palate in its own millimetres, and whether that is only a lower bound."""
    palate = stored_palate(study, scan)
    return (palate.calibration.to_mm(palate.pixels), palate.lower_bound) if palate else None
