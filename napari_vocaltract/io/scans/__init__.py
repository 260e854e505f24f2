"""Scans of every format behind `open_scan`. A format's library loads when it is first met."""

from napari_vocaltract.io.scans.finding import find_scans, is_scan
from napari_vocaltract.io.scans.fingerprints import fingerprint
from napari_vocaltract.io.scans.formats import EXPORT_MARK
from napari_vocaltract.io.scans.grey import as_grey_levels, display_limits
from napari_vocaltract.io.scans.opening import open_scan
from napari_vocaltract.io.scans.probe import find_probe_origin
from napari_vocaltract.io.scans.scan import Scan
from napari_vocaltract.io.scans.volume import Volume

__all__ = [
    "EXPORT_MARK",
    "Scan",
    "Volume",
    "as_grey_levels",
    "display_limits",
    "find_probe_origin",
    "find_scans",
    "fingerprint",
    "is_scan",
    "open_scan",
]
